"""What a set of verdicts adds to the session's entry."""

from collections.abc import Iterator

from handover.knowledge.facts import FactKind
from handover.knowledge.marks import format_proposed, parse_proposed
from handover.knowledge.proposal import Choice, Closing, ProposedFact, ValidationRun
from handover.knowledge.selection import Verdicts, is_ref
from handover.ledger.state import State
from handover.model import REF_LETTERS, Entry, Field, Item

GUARD = "Guard this rule with a test or a lint check: "

_FIELDS: dict[FactKind, Field] = {
    "decision": "decisions",
    "rule": "rules",
    "map": "rules",
    "warning": "warnings",
    "open": "backlog",
    "validation": "validation",
}


def additions(state: State, verdicts: Verdicts) -> Entry:
    """The items that the ledger lacks, so that applying twice adds nothing."""
    recorded = {(field, s.item.text) for field in REF_LETTERS for s in state.items(field)}
    entry = Entry()
    for field, item, repeatable in _items(state, verdicts):
        if repeatable or (field, item.text) not in recorded:
            entry = entry.with_items(field, tuple(dict.fromkeys([*entry.items(field), item])))
    return entry


def _items(state: State, verdicts: Verdicts) -> Iterator[tuple[Field, Item, bool]]:
    """Each item, and whether an earlier entry may say the same: checks are run again."""
    told = [
        c.text for c in verdicts.accepted if isinstance(c, ProposedFact) and c.kind == "validation"
    ]
    repository = verdicts.stored.proposal.repository if verdicts.stored else None
    for choice in verdicts.accepted:
        if isinstance(choice, ValidationRun) and any(f"`{choice.command}`" in t for t in told):
            continue
        for field, item in _items_of(state, choice):
            is_run = field == "validation"
            # Commits made since the pass have not been checked.
            commit = repository.head if repository and is_run else ""
            yield field, item._replace(commit=commit), is_run and choice.status != "applied"
    for change in filter(None, (fact.promotion for fact in verdicts.deferred)):
        yield "proposed", Item(format_proposed(change), change.why), False
    yield from (("closes", link, False) for link in _settled(state, verdicts))


def _items_of(state: State, choice: Choice) -> Iterator[tuple[Field, Item]]:
    if isinstance(choice, Closing):
        if state.item(choice.ref).status == "live":
            yield "closes", Item(choice.ref)
    elif isinstance(choice, ValidationRun):
        yield "validation" if choice.is_conclusive else "unverified", Item(choice.text)
    elif choice.in_entry:
        field = _FIELDS[choice.kind]
        priority = choice.priority if field == "backlog" else "normal"
        yield field, Item(choice.text, choice.why, priority)
        if choice.guard and choice.kind == "rule":
            yield "backlog", Item(GUARD + choice.text, priority="low")


def _settled(state: State, verdicts: Verdicts) -> Iterator[Item]:
    """Links that close the `Proposed` items on which a person has now decided."""
    made = {key: fact for fact in verdicts.promoted for key in (fact.id, fact.text)}
    for waiting in state.live("proposed"):
        change = parse_proposed(waiting.item.text)
        if fact := made.get(waiting.ref) or made.get(change.text if change else ""):
            yield Item(waiting.ref, why=f"accepted into {fact.destination}")
    yield from (Item(ref, why="rejected") for ref in filter(is_ref, verdicts.rejected))
