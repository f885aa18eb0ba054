"""Finding what a session later reversed, finished or fixed, and which backlog items it finished."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.cues import cues_of
from handover.knowledge.extract.kinds import is_open, stated_kind
from handover.knowledge.extract.statements import Statement
from handover.text.words import Terms, is_negated, terms_of
from handover.transcripts.events import Todo

_GIVEN_UP = re.compile(
    r"""\b(?<!n't\ )(?<!not\ )(?<!dont\ )(?<!never\ )
    (?:instead\ of|rather\ than|no\ longer\ (?:need|use)s?|no\ more|get\ rid\ of|stop\ using
      |(?:do\ not|don'?t|won't|will\ not|not\ going\ to|let'?s\ not|can't|cannot)
        \ (?:use|need|want|go\ with)
      |drop(?:ped|ping)?|remove|removed|revert(?:ed|ing)?|undo|scrap(?:ped)?|scratch|ditch
      |forget(?:\ about)?|ignore|replace|replaced|renamed?
      |abandon(?:ed)?|roll(?:ed)?\ back|back(?:ed)?\ out|away\ from
      |(?:switch|mov|chang|migrat)(?:e|ed|ing)?(?:\ \S++){0,4}?\ from
      |(?:^|(?<=,\ ))not(?!\ (?:sure|yet|only|just)))
    \ ((?:[^\s,;:()]++\ ){0,5}?[^\s,;:()]{1,80}?)
    (?=[,;:()\u2014?!]|\.(?:\ |$)|$
      |\ (?:-|\u2014|with|to|for|in|on|from|and|but|because|since|so|as|after|anymore|then)\ )""",
    re.IGNORECASE | re.VERBOSE,
)
_FOUND_WANTING = re.compile(
    r"""(?:^|[,;:.]\ )((?:[^\s,;:]++\ ){1,5}?)
    (?:(?:is|was|are|were|has\ been|have\ been)\ (?:\w+ly\ |all\ |now\ )?
      (?:reverted|removed|dropped|gone|out\b(?!\ of)|wrong|incorrect|overkill|too\ \w+
        |not\ (?:correct|right|needed|an\ option)|a\ (?:mistake|bad\ idea))
    |(?:won't|doesn't|didn't|does\ not|did\ not|will\ not)\ work)""",
    re.IGNORECASE | re.VERBOSE,
)
_ASSIGNMENTS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"\b(?:use|using|with|chose|to) (?P<value>.{1,40}?) (?:for|as) (?P<slot>[^,;:.]{1,60})",
        r"\b(?:store|keep|put|save|run) (?P<slot>.{1,60}?) (?:in|on|as) (?P<value>[^,;:.]{1,40})",
    )
]
_DENIAL = re.compile(r"(?:\b(?:not|no|never|without|avoid|cannot)\b|n't\b)[^,;:.]{0,40}", re.I)
_REASON = re.compile(r"\b(?:because|since|so that)\b.*", re.IGNORECASE)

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

_CLAUSE_END = re.compile(r"[;.] |,? (?:but|though|although|while|except)\b|, (?:and|so) (?=\w+ )")
_NOT_DONE = frozenset(
    ("open", "provisional", "partial", "intent", "offer", "hedge", "would", "should", "unable")
)
_LASTING = frozenset(("standing", "must", "should", "forbid", "wish", "caution", "choice", "home"))
_AFTERWARDS = frozenset(("done", "now", "passing"))
_TASK_WORDS = terms_of(
    """todo add implement write create make fix update remaining next step left open item follow
    later finish start begin proceed suggested recommended high low priority missing currently
    thing work pending tomorrow session logic support handling code proper"""
)
_ASPECTS = tuple(map(terms_of, ("test", "document docs readme", "remove delete drop")))
"""Building a thing does not finish the task of testing, documenting or removing it."""
_USER_DID = re.compile(r"\b(?:I|we)(?:'ve)? (?:\w+ )?\w+ed\b|\b(?:is|are|was|were|been) ", re.I)

_SHARE = 0.75
"""Stricter than within a session: closing an item wrongly loses it for everyone."""
_REMOVAL = terms_of("remove delete drop retire replace clean")
_REMOVED = re.compile(r"(?:I |I've |I have )?(?:removed|deleted|dropped)\b", re.IGNORECASE)


class Stance(NamedTuple):
    supports: Terms
    """The terms of the claim, without its reason and whatever it gives up."""
    gives_up: tuple[Terms, ...]
    denies: Terms
    """All terms that are given up or negated."""
    slot: Terms
    value: Terms
    """In "use SQLite for the cache", the slot is the cache and the value SQLite."""


@lru_cache(maxsize=4096)
def stance_of(text: str) -> Stance:
    """Reads "use SQLite instead of Redis" as for SQLite, and giving up Redis."""
    phrases = _GIVEN_UP.findall(text) + _FOUND_WANTING.findall(text)
    gives_up = tuple(filter(None, map(terms_of, phrases)))
    denies = terms_of(" ".join(_DENIAL.findall(text))).union(*gives_up)
    claim = without_reason(text)
    found = next(filter(None, (pattern.search(claim) for pattern in _ASSIGNMENTS)), None)
    slot, value = map(terms_of, found.group("slot", "value") if found else ("", ""))
    return Stance(terms_of(claim).difference(*gives_up), gives_up, denies, slot, value)


def without_reason(text: str) -> str:
    """The text up to its "because"."""
    return _REASON.sub("", text) or text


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
    if len(new.supports) > 2 and conversation.overlap(new.supports, statement.terms) > 0.8:
        return False  # It says the same again.
    least = (0.0 if kind == "decision" else 0.15) + (0.0 if user else 0.15)
    return likeness >= least and any(
        conversation.overlap(thing, old.supports) >= 0.6 and not thing & old.denies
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


class Deed(NamedTuple):
    """Words that say something was done."""

    terms: Terms
    quote: str
    place: str
    event: int
    statement: Statement | None = None


class Deeds:
    """Everything the session says it did, indexed by term."""

    def __init__(self, conversation: Conversation) -> None:
        self._by_term: defaultdict[str, list[Deed]] = defaultdict(list)
        for deed in sorted(_deeds(conversation), key=lambda deed: deed.event):
            for term in deed.terms:
                self._by_term[term].append(deed)

    def that_did(self, task: Terms, share: float, after: int = -1) -> Deed | None:
        """The latest deed that names at least a share of the task's terms."""
        shared = Counter(
            deed
            for term in sorted(task)
            for deed in self._by_term.get(term, [])[-50:]
            if deed.event > after
        )
        least = len(task) if len(task) <= 3 else max(share * len(task), 3)
        aspects = [aspect for aspect in _ASPECTS if aspect & task]
        enough = [
            deed
            for deed, count in shared.items()
            if count >= least and all(aspect & deed.terms for aspect in aspects)
        ]
        return max(enough, key=lambda deed: (shared[deed], deed.event), default=None)


def task_terms(text: str) -> Terms:
    """What a to-do is about, without its reason and the words that any to-do has."""
    return terms_of(without_reason(text)) - _TASK_WORDS


def _deeds(conversation: Conversation) -> Iterator[Deed]:
    ticks = {e.text: (n, e) for n, e in enumerate(conversation.events) if isinstance(e, Todo)}
    for number, todo in ticks.values():
        if todo.done:
            yield Deed(terms_of(todo.text), todo.text, todo.place, number)
    for statement in conversation.statements:
        if statement.flaw not in ("question", "offer", "code") and (
            terms := _done_terms(statement)
        ):
            yield Deed(terms, statement.quote, statement.message.place, statement.event, statement)


def _done_terms(statement: Statement) -> Terms:
    """The terms of the clauses that report finished work."""
    message = statement.message
    if message.origin == "plan" or "open" in statement.context or statement.quote.startswith("[ ]"):
        return frozenset()
    implied = message.origin == "commit" or "done" in statement.context
    if not implied and not statement.cues & _AFTERWARDS:
        return frozenset()
    if statement.by_user and not _USER_DID.search(statement.text):
        return frozenset()
    # "Now" also starts an order, and an announcement.
    marks = {"done"} if statement.by_user or statement.flaw == "narration" else _AFTERWARDS
    terms: set[str] = set()
    for clause in _CLAUSE_END.split(statement.text):
        cues = cues_of(clause)
        denied = cues & _NOT_DONE or is_negated(clause[:60].replace("no longer", ""))
        if (implied or cues & marks) and not denied:
            terms |= terms_of(clause)
    return frozenset(terms)


def _is_fault(statement: Statement) -> bool:
    """Whether it describes how things stood before some work, and teaches nothing lasting."""
    if statement.cues & (_LASTING | _AFTERWARDS | {"contrast"}):
        return False
    return "problem" in statement.cues | statement.context


def settled(statement: Statement, conversation: Conversation, deeds: Deeds) -> str:
    """`finished` or `fixed` if the session went on to deal with it, or else nothing."""
    event, task = statement.event, task_terms(statement.text)
    if is_open(statement):
        return "finished" if deeds.that_did(task, 0.6, event) else ""
    if not _is_fault(statement):
        return ""
    acted_on = conversation.edits_between(event, conversation.next_prompt(event)) > 0
    in_passing = acted_on and "hazard" not in statement.cues
    return "fixed" if in_passing or deeds.that_did(task, 0.5, event) else ""


def finished(conversation: Conversation, todo_texts: Iterable[str]) -> dict[str, Deed]:
    """The items that the session finished, each with the words that show it."""
    tasks = {todo: task_terms(todo) for todo in todo_texts}
    deeds = Deeds(conversation)
    done = {todo: deed for todo, task in tasks.items() if (deed := deeds.that_did(task, _SHARE))}
    reports = {deed.statement for deed in done.values() if deed.statement}
    taken_back = reversed_among(reports, conversation)
    doubts = [statement for statement in conversation.statements if _is_doubt(statement)]
    return {
        todo: deed
        for todo, deed in done.items()
        if deed.statement not in taken_back
        and (terms_of(todo) & _REMOVAL or not _REMOVED.match(deed.quote))
        and not any(_reopens(doubt, deed, tasks[todo]) for doubt in doubts)
    }


def _is_doubt(statement: Statement) -> bool:
    return (
        is_open(statement) or "reversal" in statement.cues or {"still", "problem"} <= statement.cues
    )


def _reopens(doubt: Statement, deed: Deed, task: Terms) -> bool:
    later = doubt.event >= deed.event and doubt is not deed.statement
    return later and len(task & doubt.terms) >= 0.6 * len(task)
