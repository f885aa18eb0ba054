"""From transcripts to a proposal. Whoever chose the facts, this is the way they go."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict

from handover.git import changes
from handover.knowledge.choosing import Model, choose
from handover.knowledge.extract.backlog import finished
from handover.knowledge.extract.runs import validation_runs
from handover.knowledge.facts import Discard
from handover.knowledge.novelty import new_facts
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
from handover.project import Project
from handover.render import CHARACTERS_PER_TOKEN, estimate_tokens, one_line, printable
from handover.secrets import redact
from handover.secrets.scrub import scrub_all, shorten_homes
from handover.transcripts.events import Message, Transcript

_MOST_RUNS = 8
_MOST_DISCARDS = 40
_MOST_PATHS = 20
_SHOWN_CHARACTERS = 240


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
        goal=_abridged(chosen.goal or _goal(whole)),
        chosen_by=chosen.by,
        notice=printable(chosen.notice),
        unquoted=chosen.unquoted,
        validation=_runs(whole),
        transcripts=[_source(transcript) for transcript in transcripts],
    )
    if project:
        state, subjects = State.of(project), Subjects(project, whole)
        router = Router(project, subjects)
        facts, known = new_facts(facts, state, router.mapped())
        discarded = known + discarded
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
    """The facts with their ids, each once."""
    unique: dict[str, ProposedFact] = {}
    for fact in facts:
        # Scrubbed once more: rewording can bring a secret's name and its value together.
        said = fact.model_dump(include={"text", "why", "quote"})
        clean = scrub_all(said.values())
        words = {name: printable(clean[text]) for name, text in said.items()}
        id = short_id(words["text"])
        unique.setdefault(id, fact.but(id=id, **words))
    return list(unique.values())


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
            text=printable(redact(todo.item.text)),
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
    """The user's first request that is more than a greeting. An answer to a question is none."""
    messages = (event for event in transcript.events if isinstance(event, Message))
    said = (m.text for m in messages if m.speaker == "user" and m.origin == "prose")
    return next((text for text in said if len(text[:200].split()) > 3), "")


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


def _discarded(discard: Discard) -> Discarded:
    return Discarded(**asdict(discard) | {"text": _abridged(discard.text)})
