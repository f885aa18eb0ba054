"""From transcripts to a proposal. Whoever chose the facts, this is the way they go."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from textwrap import shorten

from handover.git import changes
from handover.knowledge.choosing import Model, choose
from handover.knowledge.extract.backlog import finished
from handover.knowledge.extract.runs import validation_runs
from handover.knowledge.extract.sameness import KnownFacts
from handover.knowledge.facts import Discard
from handover.knowledge.marks import parse_proposed
from handover.knowledge.proposal import (
    BUDGET,
    VERSION,
    Closing,
    Discarded,
    Proposal,
    ProposedFact,
    RepositoryState,
    Source,
    Tokens,
    ValidationRun,
    short_id,
)
from handover.knowledge.routing import Router, route_without_repository
from handover.knowledge.sources import joined, with_distinct_places
from handover.knowledge.subjects import Subjects
from handover.ledger.scope import summarise
from handover.ledger.state import State
from handover.model import REF_LETTERS
from handover.project import Project
from handover.render import CHARACTERS_PER_TOKEN, estimate_tokens, one_line, printable
from handover.secrets.scrub import shorten_homes
from handover.transcripts.events import Message, Transcript

_CODE_SPAN = re.compile(r"`[^`\n]+`")
_MOST_RUNS = 8
_MOST_DISCARDS = 40
_MOST_PATHS = 20
_GOAL_CHARACTERS = 240


def compact(
    project: Project | None,
    transcripts: Sequence[Transcript],
    budget: int | None = None,
    model: Model | None = None,
) -> Proposal:
    """The proposal for transcripts from `sources.load`, oldest first. It writes nothing."""
    transcripts = with_distinct_places(transcripts)
    whole = joined(transcripts)
    chosen = choose(transcripts, model)
    facts, discarded = _identified(chosen.facts), list(chosen.discarded)
    proposal = Proposal(
        version=VERSION,
        goal=shorten(
            printable(chosen.goal or _goal(whole))[:2000], _GOAL_CHARACTERS, placeholder="…"
        ),
        chosen_by=chosen.by,
        notice=printable(chosen.notice),
        unquoted=chosen.unquoted,
        validation=_runs(whole),
        transcripts=[_source(transcript) for transcript in transcripts],
    )
    if project:
        state, subjects = State.of(project), Subjects(project, whole)
        router = Router(project, subjects)
        facts = _new(facts, _recorded(state), "already in the ledger", discarded)
        facts = _new(facts, router.mapped(), "already in a map", discarded)
        proposal = proposal.but(
            closes=_closings(whole, state),
            scope=list(summarise(project, subjects.edited)) if subjects.edited else [],
            repository=_repository(project),
        )
    facts = _within(budget or BUDGET * len(transcripts), facts, discarded)
    return proposal.but(
        facts=[router.route(fact) if project else route_without_repository(fact) for fact in facts],
        tokens=Tokens(
            transcript=-(-whole.characters // CHARACTERS_PER_TOKEN),
            kept=estimate_tokens("".join(fact.statement for fact in facts)),
        ),
        discarded=[_discarded(discard) for discard in discarded[:_MOST_DISCARDS]],
        discarded_count=len(discarded),
    )


def _identified(facts: Iterable[ProposedFact]) -> list[ProposedFact]:
    """Printable facts with their ids, each once."""
    unique: dict[str, ProposedFact] = {}
    for fact in facts:
        words = {name: printable(getattr(fact, name)) for name in ("text", "why", "quote")}
        id = short_id(words["text"])
        unique.setdefault(id, fact.but(id=id, **words))
    return list(unique.values())


def _recorded(state: State) -> Iterator[str]:
    """All that the ledger has said, since what was closed or struck must not come back either."""
    for field in REF_LETTERS:
        for item in (found.item for found in state.items(field)):
            change = parse_proposed(item.text) if field == "proposed" else None
            yield change.text if change else item.text


def _new(
    facts: list[ProposedFact], texts: Iterable[str], reason: str, discarded: list[Discard]
) -> list[ProposedFact]:
    exact = set(texts)
    known = KnownFacts(sorted(exact))
    # "It lives in `a.py`" reads much like "it lives in `b.py`", and is news all the same.
    code = {span for text in exact for span in _CODE_SPAN.findall(text)}
    alike = (fact for fact in facts if fact.text in exact or fact.text in known)
    old = [fact for fact in alike if code.issuperset(_CODE_SPAN.findall(fact.text))]
    discarded[:0] = [Discard(fact.text, reason, fact.place) for fact in old]
    return [fact for fact in facts if fact not in old]


def _within(budget: int, facts: list[ProposedFact], discarded: list[Discard]) -> list[ProposedFact]:
    kept = []
    room = budget * CHARACTERS_PER_TOKEN
    for fact in facts:
        if len(fact.statement) <= room:
            room -= len(fact.statement)
            kept.append(fact)
        else:
            discarded.append(Discard(fact.text, "over the budget", fact.place))
    return kept


def _closings(transcript: Transcript, state: State) -> list[Closing]:
    todos = state.backlog()
    texts = [todo.item.text for todo in todos]
    evidence = {found.todo: found for found in finished(transcript, texts)} if todos else {}
    return [
        Closing(
            id=short_id("close", todo.ref),
            ref=todo.ref,
            text=printable(todo.item.text),
            quote=printable(found.quote),
            place=found.place,
        )
        for todo in todos
        if (found := evidence.get(todo.item.text))
    ]


def _runs(transcript: Transcript) -> list[ValidationRun]:
    runs = {short_id("run", run.command): run for run in validation_runs(transcript)}
    return [
        ValidationRun(
            id=id,
            command=printable(run.command),
            result=run.result,
            summary=run.summary,
            outdated=run.outdated,
            place=run.place,
        )
        for id, run in list(runs.items())[-_MOST_RUNS:]
    ]


def _goal(transcript: Transcript) -> str:
    """The user's first words that are more than a greeting."""
    said = (e.text for e in transcript.events if isinstance(e, Message) and e.speaker == "user")
    return next((text for text in said if len(text[:200].split()) > 3), "")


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


def _discarded(discard: Discard) -> Discarded:
    return Discarded(**asdict(discard) | {"text": one_line(printable(discard.text))[:300]})
