"""Cleaning up the ledger in one sitting: which items to ask about, and what each answer writes."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from posixpath import commonpath
from typing import NamedTuple

from handover.code.revision import Code
from handover.errors import HandoverError
from handover.knowledge.known import repeats_among
from handover.knowledge.proposal import ENTRY, Fact, Outcome, Verdict
from handover.knowledge.review import Decisions, destination_of
from handover.knowledge.routing import Router
from handover.ledger.index.state import Index
from handover.ledger.state import ItemState
from handover.maps.chain import nearest_map
from handover.model import KINDS, PLACED_FIELDS, fields_with
from handover.paths import bare, split_place
from handover.render import count
from handover.truth.evidence import Collector
from handover.views.verify import Checked, verify

OLD_DAYS = 90
"""After this long without a confirmation, a to-do or an unverified claim is asked about."""
_EVIDENCE_TOKENS = 300
_PROMOTABLE = tuple(field for field in fields_with("knowledge", "caution") if KINDS[field].placed)


class Question(NamedTuple):
    item: ItemState
    reasons: list[str]
    """Why it is asked about."""
    checked: Checked | None = None
    twin: ItemState | None = None
    """A newer item that says much the same."""


class Tidying:
    """The questions of one sitting, and the answers so far."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self.decisions = Decisions(None, [], [], [], [])

    def questions(self) -> Iterator[Question]:
        """Yield what `verify` flags, then near-duplicates, then old to-dos and claims."""
        flagged = {checked.item.ref: checked for checked in verify(self._index)}
        twins = dict(_twins(self._index))
        ages = dict(_old(self._index))
        for item in self._index.find(dict.fromkeys([*flagged, *twins, *ages])):
            checked, reasons = flagged.get(item.ref), []
            if checked:
                reasons.append(f"{checked.state}: {checked.reason}")
            if item.ref in twins:
                reasons.append(f"much like {twins[item.ref].ref}: {twins[item.ref].item.text}")
            if item.ref in ages:
                reasons.append(f"open for {count(ages[item.ref], 'day')}")
            yield Question(item, reasons, checked, twins.get(item.ref))

    def evidence(self, question: Question) -> str:
        """Return the commits and the lines of code that bear on an item, if its code changed."""
        if not question.checked:
            return ""
        with Code(self._index.project) as code:
            found = Collector(self._index, code).on(question.checked)
        return "\n".join([*found.commits, found.excerpt(_EVIDENCE_TOKENS)]).strip("\n")

    def answer(self, item: ItemState, outcome: Outcome, why: str = "", rewording: str = "") -> None:
        verdict = Verdict.new(item.ref, outcome, text=item.item.text, why=why, rewording=rewording)
        self.decisions.accepted.append(verdict)

    def can_merge(self, question: Question) -> bool:
        """Whether the item has a twin that stays. Closing both would lose what they say."""
        answers = (each for each in self.decisions.accepted if isinstance(each, Verdict))
        closed = {each.ref for each in answers if each.outcome == "close"}
        return question.twin is not None and question.twin.ref not in closed

    def merge(self, item: ItemState, twin: ItemState) -> None:
        self.answer(item, "close", f"merged into {twin.ref}")

    def promote(self, item: ItemState, typed: str = "") -> None:
        """Copy an item to `adr`, a map, or by default the map nearest to its code."""
        project = self._index.project
        if item.status != "live":
            raise HandoverError(f"{item.ref} is {item.status}", hint="Promote a live item.")
        if not can_promote(item):
            hint = "Only a decision, a rule or a warning belongs in a map or an ADR."
            if item.field == "proposed":
                hint = f"Accept it: handover apply --accept {item.ref}"
            raise HandoverError(f"{item.ref} cannot be promoted", hint=hint)
        destination = destination_of(project, typed) if typed else self._nearest_map(item)
        if destination == ENTRY:
            raise HandoverError("it is in an entry already", hint="Name a map, or `adr`.")
        fact = Fact.new(item.item.text, id=item.ref, kind="map", why=item.item.why)
        self.decisions.promoted.append(Router(project).send(fact, destination))
        self.answer(item, "confirm", f"promoted to {destination}")

    def _nearest_map(self, item: ItemState) -> str:
        places = self._index.places
        paths = [bare(split_place(place)[0]) for place in item.about]
        paths = paths or places.now(places.scope(item.record))
        return nearest_map(self._index.project, commonpath(paths) if paths else "")


def can_promote(item: ItemState) -> bool:
    return item.field in _PROMOTABLE


def _twins(index: Index) -> Iterator[tuple[str, ItemState]]:
    """Pair an item's ref with the newest of its kind that repeats it, unless it was kept since."""
    for field in PLACED_FIELDS:
        items = index.live(field)
        for older, newer in repeats_among([found.item.text for found in items]):
            item, twin = items[older], items[newer]
            if not item.confirmed_by or _last_looked_at(item) < twin.record.entry.written:
                yield item.ref, twin


def _old(index: Index) -> Iterator[tuple[str, int]]:
    """Yield the refs of old to-dos and unverified claims with their days, the oldest first."""
    now = datetime.now().astimezone()
    items = [*index.live("backlog"), *index.live("unverified")]
    for item in sorted(items, key=_last_looked_at):
        if now - _last_looked_at(item) > timedelta(days=OLD_DAYS):
            yield item.ref, (now - item.record.entry.time).days


def _last_looked_at(item: ItemState) -> datetime:
    return max([item.record.entry.time, *(record.entry.written for record in item.confirmed_by)])
