"""What a reviewer should know of older notes: those about the changed code, and those retired."""

from collections.abc import Iterator
from typing import NamedTuple

from handover.findings import TOUCHED, Finding
from handover.ledger.ids import refs_in, refs_linked_by
from handover.ledger.index.state import Index
from handover.ledger.state import ItemState
from handover.ledger.touched import touched
from handover.model import KINDS, LINK_FIELDS, PLACED_FIELDS, REF_LETTERS, Field
from handover.paths import split_place
from handover.render import one_line
from handover.views.branch import read_unmerged
from handover.views.conflicts import Conflict, possible_conflicts
from handover.views.data import Data, placed_item_data
from handover.views.report.span import Span, find_span

NOT_ANSWERED = "not answered"
_STANDING_FIELDS = [field for field in PLACED_FIELDS if KINDS[field].role != "work"]
_ANSWERS: dict[Field, str] = {
    "supersedes": "superseded",
    "closes": "closed",
    "confirms": "still true",
}


class Answer(NamedTuple):
    """What one of a span's entries said of an item."""

    verdict: str
    entry: str | None = None
    why: str = ""


class Standing(NamedTuple):
    """A note about code that the span changed."""

    item: ItemState
    place: str
    path: str
    line: int | None
    answer: Answer

    def data(self) -> Data:
        where = {"place": self.place, "changed_path": self.path, "changed_line": self.line}
        return _answered_data(self.item, self.answer) | where


class Review:
    """The notes that a span bears on."""

    def __init__(self, state: Index, span: Span) -> None:
        self.state, self.span = state, span
        self._own = {record.entry.id for record in span.records}
        self._answered = list(self._find_answered())

    def standing(self) -> list[Standing]:
        """Return the decisions, rules and warnings about the changed code, the unanswered first."""
        if not self.span.base:
            return []
        found = {}
        for item, (place, line) in touched(self.state, self.span.paths, self.span.base, None):
            found[item.ref] = Standing(item, str(place), place.path, line, Answer(NOT_ANSWERED))
        for item, answer in self._answered:
            if item.ref not in found and (where := self._changed_place(item)):
                found[item.ref] = Standing(item, *where, answer)
        return [one for one in found.values() if one.item.field in _STANDING_FIELDS]

    def retired(self) -> list[Data]:
        """Return the older items, other than to-dos, that the span closed or superseded."""
        return [
            _answered_data(item, answer)
            for item, answer in self._answered
            if item.status != "live" and item.field != "backlog"
        ]

    def conflicts(self) -> dict[str, list[Conflict]]:
        """Return, by ref, the possible conflicts of the span's decisions."""
        if not any(record.entry.decisions for record in self.span.records):
            return {}
        unmerged = read_unmerged(self.state.project, self.state)
        found = possible_conflicts(self.state, unmerged, self._own)
        return {ref: found[ref] for ref in found if ref.partition(".")[0] in self._own}

    def annotations(self) -> list[Finding]:
        """Return the notes and the possible conflicts as findings on the changed lines."""
        found = []
        for item, place, path, line, answer in self.standing():
            note = f'{item.ref}, a {KINDS[item.field].noun} about {place}: "{item.item.text}"'
            hint = one_line(f"This branch: {answer.verdict}. {answer.why}")
            found.append(Finding(TOUCHED, one_line(note), "question", path, line, hint))
        for ref, conflicts in self.conflicts().items():
            for other, place in conflicts:
                message = f"{ref} is possibly in conflict with {other}: both are about {place}"
                hint = f"Compare `handover show {other}`. Supersede one, or confirm that both hold."
                path, line = self._first_changed_line(place)
                found.append(Finding("possible-conflict", message, "question", path, line, hint))
        return found

    def _find_answered(self) -> Iterator[tuple[ItemState, Answer]]:
        """Yield the older items that the span's entries end or confirm."""
        refs = (ref for r in self.span.records for ref in refs_linked_by(r.entry, *LINK_FIELDS))
        ids = {ref.partition(".")[0] for ref in refs} - self._own
        older = self.state.records_of(ids)[::-1]
        for field in REF_LETTERS:
            for item in self.state.items(field, older):
                if answer := self._answer_to(item):
                    yield item, answer

    def _answer_to(self, item: ItemState) -> Answer | None:
        for record in self.span.records:
            for field, verdict in _ANSWERS.items():
                for link in record.entry.items(field):
                    if {item.ref, item.record.entry.id}.intersection(refs_in(link)):
                        return Answer(verdict, record.entry.id, link.why)
        return None

    def _changed_place(self, item: ItemState) -> tuple[str, str, int | None] | None:
        """Return one of an item's places that is in a changed file, with its path and line."""
        for place in item.about or item.record.entry.scope:
            if split_place(place)[0] in self.span.paths:
                return place, *self._first_changed_line(place)
        return None

    def _first_changed_line(self, written: str) -> tuple[str, int | None]:
        from handover.code.basis import first_new_line
        from handover.code.places import Place
        from handover.code.revision import Code

        path, name = Place.read(written)
        with Code(self.state.project) as code:
            old = code.at(self.span.base).file(path) if self.span.base else None
            new = code.at(None).file(path)
        if not new:
            return path, None
        definitions = new.called(name) if name else []
        line = first_new_line(old, new, definitions or None) if old else None
        return path, line or next((found.line for found in definitions), None)


def with_annotations(state: Index, base: str, findings: list[Finding]) -> list[Finding]:
    """Return a check's findings, and then what else a reviewer should see on the changed lines."""
    project = state.project
    # The first push of a branch has no base.
    if not project.repo.find_commit(base):
        return findings
    # A question's message starts with its item's ref.
    asked = tuple(f"{f.message.split()[0]}," for f in findings if f.rule == TOUCHED)
    more = Review(state, find_span(project, state, base=base)).annotations()
    if project.config.rules.get(TOUCHED) == "off":
        more = [finding for finding in more if finding.rule != TOUCHED]
    return findings + [finding for finding in more if not finding.message.startswith(asked)]


def _answered_data(item: ItemState, answer: Answer) -> Data:
    said = {"answer": answer.verdict, "answered_by": answer.entry, "answer_why": answer.why}
    return placed_item_data(item) | said
