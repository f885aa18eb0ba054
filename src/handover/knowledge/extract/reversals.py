"""Noticing that a later statement takes an earlier one back."""

import re
from collections.abc import Iterable

from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.kinds import is_open, stated_kind
from handover.knowledge.extract.stance import stance_of
from handover.knowledge.extract.statements import Statement

_UNDO = re.compile(
    r"""(?<!n't\ )(?<!not\ )\b(?:revert|undo|roll\ back|back\ out)
    \ (?:all\ (?:of\ )?)?(?:this|that|these|those|it)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_CHANGE = re.compile(
    r"""\binstead\b(?!\ of)|^\W*(?:actually|no,|nope|correction|scratch\ that)
    |\b(?:switch(?:ed|ing)?|change|make\ (?:it|that))\ (?:(?:\S+\ ){0,3}to\b|\d)""",
    re.IGNORECASE | re.VERBOSE,
)
_GIVING_UP = re.compile(
    r"^(?:Switch|Drop|Scrap|Abandon)|(?:n't| not) work\b|\b(?:dropped|abandoned)\b"
)


def reversed_among(statements: Iterable[Statement], conversation: Conversation) -> set[Statement]:
    """Those of the statements that something said later takes back."""
    undone_turns = {
        conversation.last_working_turn(statement.event)
        for statement in conversation.statements
        if statement.by_user and _UNDO.search(statement.quote)
    }
    return {
        statement
        for statement in statements
        if (conversation.turn(statement.event) in undone_turns and _reports_work(statement))
        or _is_contradicted(statement, conversation)
    }


def _reports_work(statement: Statement) -> bool:
    """When work is undone, what the attempt taught still holds."""
    return not statement.by_user and not statement.cues & {"caution", "hazard", "standing", "open"}


def _is_contradicted(statement: Statement, conversation: Conversation) -> bool:
    return any(
        _gives_up(later, statement, likeness, conversation)
        or _replaces(later, statement, likeness, conversation)
        or _reassigns(later, statement, likeness)
        for later, likeness in _later(statement, conversation).items()
        if _is_firm(later)
    )


def _later(statement: Statement, conversation: Conversation) -> dict[Statement, float]:
    """Later statements on the same subject, and the user's next words whatever they are about."""
    prompt = conversation.next_prompt(statement.event)
    later = dict.fromkeys(conversation.by_event.get(prompt, [])[:3], 0.0)
    related = conversation.related(statement)
    return later | {other: likeness for other, likeness in related if other.event > statement.event}


def _is_firm(later: Statement) -> bool:
    if later.flaw in ("question", "offer", "code", "not chosen") or later.cues & {"hedge", "would"}:
        return False
    if later.by_user:
        return True
    acted = later.cues & {"done", "now", "choice", "reversal"} or later.message.origin == "commit"
    return bool(acted or _GIVING_UP.search(later.text)) and not is_open(later)


def _gives_up(
    later: Statement, statement: Statement, likeness: float, conversation: Conversation
) -> bool:
    """The later one names what this one stands for: "drop the cache", "instead of Redis"."""
    old, new = stance_of(statement.text), stance_of(later.text)
    user = later.by_user
    kind = stated_kind(statement)
    if kind in ("rule", "warning") and not (user and likeness > 0.3):
        return False
    if len(new.supports) > 2 and conversation.cover(new.supports, statement.terms) > 0.8:
        return False  # It says the same again.
    least = (0.0 if kind == "decision" else 0.15) + (0.0 if user else 0.15)
    return likeness >= least and any(
        conversation.cover(thing, old.supports) >= 0.6 and not thing & old.denies
        for thing in new.gives_up
    )


def _replaces(
    later: Statement, statement: Statement, likeness: float, conversation: Conversation
) -> bool:
    """The later one changes course without naming the old one: "actually, use SQLite instead"."""
    new = stance_of(later.text)
    opening = conversation.by_event[later.event][0]
    markers = [later, opening] if later.by_user and opening.flaw else [later]
    if new.gives_up or not any(_CHANGE.search(s.quote) or "reversal" in s.cues for s in markers):
        return False
    kind = stated_kind(statement)
    if kind == "open" or len(new.supports - statement.terms) == 0:
        return False
    user = later.by_user
    if likeness > (0.2 if user and kind in ("decision", None) else 0.4):
        return user or later.event > conversation.next_prompt(statement.event) or kind == "decision"
    answers = later.event == conversation.next_prompt(statement.event)
    terse = len(new.supports) <= 3
    return answers and terse and kind == "decision" and bool(later.cues & {"choice", "contrast"})


def _reassigns(later: Statement, statement: Statement, likeness: float) -> bool:
    """The same matter is settled again, with another choice or another number."""
    if stated_kind(statement) not in ("decision", "rule") or "negation" in later.cues:
        return False
    old, new = stance_of(statement.text), stance_of(later.text)
    if old.slot and old.slot == new.slot and old.value and new.value:
        return old.value.isdisjoint(later.terms)
    gone, come = old.supports - new.supports, new.supports - old.supports
    return likeness > 0.45 and any(map(str.isdigit, gone)) and any(map(str.isdigit, come))
