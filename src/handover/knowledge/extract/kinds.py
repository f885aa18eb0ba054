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
_INTENDED = frozenset(("done", "now", "should", "wish", "advice", "contrast"))
_LABEL = re.compile(r"(\w+)[:,]")
_PLACE = re.compile(
    r"\b(?:in|under|at|to|by|from|is) (?:the )?(?:`|[\w.~-]*/|[\w-]+\.[a-z])|^`?[\w.-]+[/.]\w"
)
_COMMANDMENT = re.compile(
    r"(?:^|[:;,.] |\b(?:we|you|must|should|and|but|to) )(?:never|always)\b", re.IGNORECASE
)
_SHORTCOMING = re.compile(r"n't |\b(?:is|are|do|does|will) not ", re.IGNORECASE)
_NOTHING_LEFT = re.compile(
    r"\b(?:no|nothing|none)\b(?: \w+){0,2} (?:outstanding|remain|left|open|follow)", re.IGNORECASE
)
_REQUEST = re.compile(
    r"""(?:now\ |next,?\ |let'?s\ |(?:i|we)(?:\ need|\ want|'d\ like)\ to\ )?
    (?:add|fix|implement|write|create|make|build|update|change|run|check|look|read|show|explain|tell
      |commit|push|merge|open|finish|continue|start|do|go|try|remove|delete|drop|move|rename|help
      |refactor|migrate|port|review|find|see|set\ up|clean|give|work|revert|undo
      |(?:we\ |i\ )?need)\b""",
    re.IGNORECASE | re.VERBOSE,
)


def stated_kind(statement: Statement) -> FactKind | None:
    """The kind that the wording itself announces, if it does."""
    label = _LABEL.match(statement.text)
    if label and label[1].lower() in _LABELS:
        return _LABELS[label[1].lower()]
    cues = statement.cues
    user = statement.by_user
    settled = bool(cues & {"choice", "contrast", "reversal"})
    commands = "standing" in cues and (user or bool(_COMMANDMENT.search(statement.text)))
    tests: tuple[tuple[FactKind, object], ...] = (
        ("open", is_open(statement)),
        ("warning", "caution" in cues and not (user and cues & {"standing", "must"})),
        ("rule", commands and not ("choice" in cues and "reason" in cues)),
        ("rule", user and cues & {"forbid", "must"} and not settled),
        ("decision", "choice" in cues or (user and {"reversal", "home"} <= cues)),
        ("map", "home" in cues and _PLACE.search(statement.text)),
        ("decision", "contrast" in cues and (user or cues & {"done", "reason", "intent", "now"})),
        ("decision", "reason" in cues and cues & {"done", "wish", "intent", "reversal"}),
        ("warning", "hazard" in cues or _listed_under("caution", statement)),
        ("rule", cues & {"forbid", "must"} and not cues & {"done", "hedge"}),
        ("decision", user and cues & {"reason", "should"}),
    )
    return next((kind for kind, holds in tests if holds), None)


def kind_of(statement: Statement) -> FactKind:
    """The stated kind, or else the likeliest."""
    if kind := stated_kind(statement):
        return kind
    cues = statement.cues
    if "provisional" in cues and not cues & {"done", "reason"} and not statement.by_user:
        return "open"
    amiss = cues & {"unable", "problem"} or _SHORTCOMING.search(statement.text)
    if amiss and not (cues & _INTENDED or is_chore(statement)):
        return "warning"
    return "decision"


def unlabelled(text: str) -> str:
    """A text without the `Warning:` or `TODO:` that its kind says anyway."""
    label, colon, rest = text.partition(": ")
    return as_sentence(rest) if colon and label.lower() in _LABELS.keys() - {"chosen"} else text


def is_chore(statement: Statement) -> bool:
    """Whether it asks for a piece of work or reports one, which the diff shows anyway."""
    if statement.by_user:
        return bool(_REQUEST.match(statement.text))
    reports = statement.cues & {"done", "now", "passing", "recap", "self"}
    return bool(reports or "done" in statement.context or statement.message.origin == "commit")


def is_open(statement: Statement) -> bool:
    """Whether it names work that is left to do."""
    if "open" in statement.cues:
        return not _NOTHING_LEFT.search(statement.text)
    return _listed_under("open", statement) and not statement.quote.lower().startswith("[x]")


def _listed_under(cue: str, statement: Statement) -> bool:
    context = statement.context
    return cue in context and "choice" not in context and statement.block.shape != "paragraph"
