"""Which kind of fact a statement is."""

import re

from handover.knowledge.extract.noise import as_sentence
from handover.knowledge.extract.statements import Statement
from handover.knowledge.proposal import FactKind

_LABELS: dict[str, FactKind] = {
    "decision": "decision", "decided": "decision", "chosen": "decision",
    "rule": "rule", "convention": "rule",
    "warning": "warning", "caution": "warning", "gotcha": "warning", "careful": "warning",
    "todo": "open", "open": "open",
}  # fmt: skip
_OF_A_CHOICE = {"choice", "contrast", "reason", "now", "should", "wish", "limit", "must", "forbid"}
_LABEL = re.compile(r"(\w+)[:,]")
_PLACE = re.compile(
    r"\b(?:in|under|at|to|by|from|is) (?:the )?(?:`|[\w.~-]*/|[\w-]+\.[a-z])|^`?[\w.-]+[/.]\w"
)
_COMMANDMENT = re.compile(
    r"""(?:^|[:;,.]\ |\b(?:we|you|must|should|and|but|to|please)\ )(?:never|always)\b
    (?!\ (?:mind|\w+[^e]ed|\w+[^su]s)\b)""",
    re.IGNORECASE | re.VERBOSE,
)
_ADVERB = re.compile(r"(?i)\b(?:never|always)\b")
_NOTHING_LEFT = re.compile(
    r"(?i)\b(?:no|nothing|none)\b(?: \w+){0,3} (?:outstanding|remain|left|open|follow)|^next time"
)


def stated_kind(statement: Statement) -> FactKind | None:
    """The kind that the wording itself announces, if it does."""
    label = _LABEL.match(statement.text)
    if label and label[1].lower() in _LABELS:
        return _LABELS[label[1].lower()]
    cues = statement.cues
    user = statement.by_user
    settled = bool(cues & {"choice", "contrast", "reversal"})
    commands = _commands(statement)
    tests: tuple[tuple[FactKind, object], ...] = (
        ("open", is_open(statement)),
        ("warning", "caution" in cues and not (user and cues & {"standing", "must"})),
        ("rule", commands and not ("choice" in cues and "reason" in cues)),
        ("rule", user and cues & {"forbid", "must"} and not settled),
        ("rule", user and "standing" in statement.context),
        ("decision", "choice" in cues or (user and {"reversal", "home"} <= cues)),
        ("map", "home" in cues and _PLACE.search(statement.text)),
        ("decision", "contrast" in cues and (user or cues & {"done", "reason", "intent", "now"})),
        ("decision", "reason" in cues and cues & {"done", "wish", "intent", "reversal"}),
        ("warning", "hazard" in cues or _listed_under("caution", statement)),
        ("rule", cues & {"forbid", "must"} and not cues & {"done", "hedge"}),
        ("decision", user and cues & {"reason", "should"}),
    )
    return next((kind for kind, holds in tests if holds), None)


def kind_of(statement: Statement, is_like_a_decision: bool) -> FactKind:
    """Return the stated kind. Failing that, only what has a cue to a choice can be a decision."""
    kind = stated_kind(statement)
    # In a commit or a plan, "must" and "never" tell how the new code behaves.
    if kind and (kind != "rule" or statement.message.origin not in ("commit", "plan")):
        return kind
    has_cue = kind or _OF_A_CHOICE & (statement.cues | statement.context)
    return "decision" if has_cue and is_like_a_decision else "note"


def is_standing_rule(statement: Statement) -> bool:
    """Whether the user gave it as a rule for good, in words of their own rather than pasted."""
    is_for_good = _commands(statement) or "standing" in statement.context
    return statement.is_typed and is_for_good and stated_kind(statement) == "rule"


def unlabelled(text: str) -> str:
    """A text without the `Warning:` or `TODO:` that its kind says anyway."""
    label, colon, rest = text.partition(": ")
    return as_sentence(rest) if colon and label.lower() in _LABELS.keys() - {"chosen"} else text


def is_open(statement: Statement) -> bool:
    """Whether it names work that is left to do."""
    if "open" in statement.cues:
        return not _NOTHING_LEFT.search(statement.text)
    return _listed_under("open", statement) and not statement.quote.lower().startswith("[x]")


def _commands(statement: Statement) -> bool:
    """Whether it says "never" or "always" as an order, or the user says "from now on"."""
    if _COMMANDMENT.search(statement.text):
        return True
    return statement.by_user and "standing" in statement.cues and not _ADVERB.search(statement.text)


def _listed_under(cue: str, statement: Statement) -> bool:
    context = statement.context
    return cue in context and "choice" not in context and statement.block.shape != "paragraph"
