"""From transcripts to a proposal.

The facts are chosen by the extractor, or by a model whose quotes are then checked. Either way they
are scrubbed, compared with what the repository knows, cut to the budget and given destinations.
"""

import math
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple, Protocol

from handover.config.yaml import MAX_BYTES
from handover.errors import HandoverError
from handover.files import read_input
from handover.git import changes
from handover.knowledge import store
from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.left_open import UNANSWERED
from handover.knowledge.extract.pipeline import extract, stale_reasons
from handover.knowledge.extract.stale import Deeds, finished
from handover.knowledge.extract.statements import Statement
from handover.knowledge.known import Known, KnownFacts, live_by_ref
from handover.knowledge.proposal import (
    AT_THE_END,
    OFFLINE,
    VERSION,
    Closing,
    Discard,
    Extraction,
    Fact,
    Proposal,
    RepositoryState,
    Source,
    Tokens,
    default_budget,
    short_id,
)
from handover.knowledge.reply import NO_QUOTE, verify_reply
from handover.knowledge.routing import Router, route_without_repository
from handover.knowledge.runs import validation_runs
from handover.knowledge.sources import joined, with_distinct_places
from handover.ledger.layout import summarise
from handover.ledger.state import State
from handover.output import with_progress, working
from handover.project import Project
from handover.render import CHARACTERS_PER_TOKEN, count, estimate_tokens, one_line, printable
from handover.secrets import redact
from handover.secrets.scrub import scrub, scrub_all, shorten_homes
from handover.text.words import is_english
from handover.transcripts.events import Message, Transcript

_WORD = r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+"
_MOST_RUNS = 8
_MOST_DISCARDS = 40
_MOST_PATHS = 20
_SHOWN_CHARACTERS = 240


class Model(Protocol):
    """A model that chooses the facts: an `Answer`, or an `asking.Program`."""

    @property
    def name(self) -> str: ...

    @property
    def source(self) -> str:
        """What to call its reply in a message."""

    def choose(self, transcripts: Sequence[Transcript]) -> Extraction: ...


class Answer(NamedTuple):
    """The reply of the agent that is running."""

    reply: bytes
    source: str = "the reply"
    name: str = "agent"

    @classmethod
    def read(cls, file: str) -> "Answer":
        """Read the reply in a file, `-` being standard input."""
        return cls(*read_input(file, MAX_BYTES))

    def choose(self, transcripts: Sequence[Transcript]) -> Extraction:
        return verify_reply(self.reply, self.source, transcripts)


class _Sessions:
    """The transcripts of one pass, apart and joined, and the repository that they are for."""

    def __init__(self, transcripts: Sequence[Transcript], project: Project | None) -> None:
        self.repo = project.repo if project else None
        self.each = with_distinct_places(transcripts)
        self.whole = joined(self.each)

    @cached_property
    def conversation(self) -> Conversation:
        """The analysis of the whole. It is the costly step, and a model's pass may not need it."""
        return Conversation(self.whole)


def compact_and_save(
    project: Project | None,
    transcripts: Sequence[Transcript],
    budget: int | None = None,
    model: Model | None = None,
    *,
    ongoing: bool = False,
    dry_run: bool = False,
) -> tuple[Proposal, Path | None]:
    """Return the proposal, and its file. It has none in a dry run or outside a repository."""
    proposal = compact(project, transcripts, budget, model, ongoing=ongoing)
    if project is None or dry_run:
        return proposal, None
    return store.save(project, proposal)


@working("Looking for facts")
def compact(
    project: Project | None,
    transcripts: Sequence[Transcript],
    budget: int | None = None,
    model: Model | None = None,
    *,
    ongoing: bool = False,
) -> Proposal:
    """Make the proposal for transcripts from `sources.load`, oldest first. It writes nothing.

    An `ongoing` session is the caller's own, which is still to answer its user and to commit.
    """
    sessions = _Sessions(transcripts, project)
    whole = sessions.whole
    proposal, closes = _ask_model(model, sessions) if model else (_draft(_extract(sessions)), None)
    facts, candidates = _scrubbed(proposal.facts), _scrubbed(proposal.candidates)
    discarded = proposal.discarded
    if ongoing:
        facts = [fact for fact in facts if not fact.text.startswith((UNANSWERED, AT_THE_END))]
    route = route_without_repository
    if project:
        state, router = State.load(project), Router(project, whole.events, whole.cwd)
        known = Known(state, router.map_statements())
        facts, repeated = known.split(facts)
        candidates, _ = known.split(candidates)
        discarded = repeated + discarded
        route = router.route
        proposal = proposal.but(
            closes=_closings(closes, sessions, state),
            scope=list(summarise(project, router.edited)) if router.edited else [],
            repository=_repository(project),
        )
    budget = budget or default_budget(len(transcripts))
    facts, over_budget = _cut_to_budget(facts, budget)
    kept = estimate_tokens("".join(fact.statement for fact in facts))
    ids = {fact.id for fact in facts}
    candidates, _ = _cut_to_budget([c for c in candidates if c.id not in ids], 2 * budget - kept)
    discarded = discarded + over_budget
    runs = {run.id: run for run in validation_runs(whole.events)}
    is_offline = proposal.chosen_by == OFFLINE
    return proposal.but(
        goal=_abridged(proposal.goal or _goal(whole)),
        facts=[fact if is_offline and not fact.is_promoted else route(fact) for fact in facts],
        candidates=candidates,
        english=not is_offline or _is_english(sessions.conversation),
        validation=list(runs.values())[-_MOST_RUNS:],
        transcripts=[_source(transcript) for transcript in sessions.each],
        tokens=Tokens(transcript=math.ceil(whole.characters / CHARACTERS_PER_TOKEN), kept=kept),
        discarded=[each.but(text=_abridged(each.text)) for each in discarded[:_MOST_DISCARDS]],
        discarded_count=len(discarded),
    )


def _draft(found: Extraction) -> Proposal:
    return Proposal(
        version=VERSION,
        goal=found.goal,
        facts=list(found.facts),
        candidates=list(found.candidates),
        discarded=list(found.discarded),
    )


def _ask_model(model: Model, sessions: _Sessions) -> tuple[Proposal, Sequence[Closing] | None]:
    """Draft a proposal from the model's reply, and return the items that the reply closes."""
    try:
        found = model.choose(sessions.each)
    except HandoverError as error:
        notice = scrub(f"{error.message.rstrip('.')}. {error.hint.strip()}".strip())
        return _without_model(sessions, notice, []), ()
    unquoted = [discard for discard in found.discarded if discard.reason == NO_QUOTE]
    if unquoted and not found.facts and not found.closes:
        notice = f"{model.source}: of {count(len(unquoted), 'fact')}, none quotes the conversation."
        return _without_model(sessions, notice, unquoted), ()
    return _draft(found).but(chosen_by=model.name, unquoted=len(unquoted)), found.closes


def _without_model(sessions: _Sessions, notice: str, unquoted: list[Discard]) -> Proposal:
    """Offer the extractor's facts as candidates only: the user expects a model's under `facts`."""
    offline = _draft(_extract(sessions))
    return offline.but(
        facts=[],
        candidates=[*offline.facts, *offline.candidates],
        discarded=[*unquoted, *offline.discarded],
        unquoted=len(unquoted),
        notice=printable(notice),
    )


def _extract(sessions: _Sessions) -> Extraction:
    if len(sessions.each) == 1:
        return extract(sessions.conversation, repo=sessions.repo)
    extractions = [
        extract(
            Conversation(transcript), repo=sessions.repo, is_last=transcript is sessions.each[-1]
        )
        for transcript in with_progress(sessions.each, "Looking for facts in sessions")
    ]
    return _merged(extractions, sessions.conversation)


def _merged(extractions: list[Extraction], whole: Conversation) -> Extraction:
    """Take each session's best facts in turn, without those that a later one ends or repeats."""
    earlier = [fact for extraction in extractions[:-1] for fact in extraction.facts]
    dropped = _ended_later(earlier, whole)
    kept: list[list[Fact]] = []
    for extraction in reversed(extractions):
        said_later = KnownFacts(fact.text for facts in kept for fact in facts)
        for fact in extraction.facts:
            if fact.text in said_later:
                dropped[fact.id, fact.place] = Discard.of(fact, "duplicate")
        kept.append([fact for fact in extraction.facts if (fact.id, fact.place) not in dropped])
    facts = [fact for same_rank in zip_longest(*kept) for fact in same_rank if fact]
    discarded = [discard for extraction in extractions for discard in extraction.discarded]
    ranks = zip_longest(*(extraction.candidates for extraction in reversed(extractions)))
    candidates = [fact for same_rank in ranks for fact in same_rank if fact]
    return Extraction(tuple(facts), (*dropped.values(), *discarded), candidates=tuple(candidates))


def _ended_later(facts: list[Fact], whole: Conversation) -> dict[tuple[str, str], Discard]:
    """Find the facts that a later session reversed, finished or fixed, by id and place."""
    by_place: dict[str, list[Statement]] = {}
    for statement in whole.statements:
        by_place.setdefault(statement.message.place, []).append(statement)
    fact_of = {
        statement: fact
        for fact in facts
        for statement in by_place.get(fact.place, ())
        if fact.quote in statement.quote or statement.quote in fact.quote
    }
    ended = {}
    for statement, reason in stale_reasons(fact_of, whole, Deeds(whole)).items():
        fact = fact_of[statement]
        ended[fact.id, fact.place] = Discard.of(fact, reason)
    return ended


def _scrubbed(facts: Iterable[Fact]) -> list[Fact]:
    """Scrub the facts once more, since rewording can bring a secret's name and value together.

    The id follows the scrubbed text, and of two facts with one text the first is kept.
    """
    unique: dict[str, Fact] = {}
    for fact in facts:
        clean = scrub_all([fact.text, fact.why, fact.quote])
        text, why, quote = (printable(clean[said]) for said in (fact.text, fact.why, fact.quote))
        id = short_id(text)
        about = [printable(place) for place in fact.about]
        unique.setdefault(id, fact.but(id=id, text=text, why=why, quote=quote, about=about))
    return list(unique.values())


def _cut_to_budget(facts: list[Fact], budget: int) -> tuple[list[Fact], list[Discard]]:
    kept, over = [], []
    room = budget * CHARACTERS_PER_TOKEN
    for fact in facts:
        if len(fact.statement) <= room:
            room -= len(fact.statement)
            kept.append(fact)
        else:
            over.append(Discard.of(fact, "over the budget"))
    return kept, over


def _closings(named: Sequence[Closing] | None, sessions: _Sessions, state: State) -> list[Closing]:
    """Return the live items that a model has named, or else the to-dos that seem finished."""
    if named is None:
        todos = state.backlog()
        deeds = finished(sessions.conversation, [todo.item.text for todo in todos]) if todos else {}
        named = [
            Closing.new(todo.ref, quote=deed.quote, place=deed.place)
            for todo in todos
            if (deed := deeds.get(todo.item.text))
        ]
    live = live_by_ref(state) if named else {}
    return [
        closing.but(text=printable(redact(live[ref].item.text)), quote=printable(closing.quote))
        for ref, closing in {closing.ref: closing for closing in named}.items()
        if ref in live
    ]


def _is_english(conversation: Conversation) -> bool:
    """Agents often answer in English whatever the user writes, so each speaker is tested."""
    prose = [statement for statement in conversation.statements if statement.flaw != "code"]
    users = " ".join(statement.text for statement in prose if statement.by_user)
    agents = " ".join(statement.text for statement in prose if not statement.by_user)
    return is_english(users) and is_english(agents)


def _goal(transcript: Transcript) -> str:
    """Return the user's first request that is more than a greeting or an answer to a question."""
    messages = (event for event in transcript.events if isinstance(event, Message))
    said = (m.text for m in messages if m.speaker == "user" and m.origin == "prose")
    # Some scripts put no spaces between words.
    return next((text for text in said if len(re.findall(_WORD, text[:200])) > 3), "")


def _abridged(text: str) -> str:
    line = one_line(printable(redact(text)[: _SHOWN_CHARACTERS * 10]).replace("```", " "))
    cut = line[:_SHOWN_CHARACTERS]
    return line if line == cut else f"{cut.rpartition(' ')[0] or cut}…"


def _source(transcript: Transcript) -> Source:
    return Source(
        path=printable(shorten_homes(transcript.source)),
        format=transcript.format,
        session=printable(transcript.session),
        damaged=transcript.damaged,
    )


def _repository(project: Project) -> RepositoryState:
    uncommitted = changes.uncommitted(project.repo)
    return RepositoryState(
        branch=printable(project.repo.branch or ""),
        head=(project.repo.head or "")[:10],
        uncommitted=[printable(path) for path in uncommitted[:_MOST_PATHS]],
        uncommitted_count=len(uncommitted),
    )
