"""The ways to choose a pass's facts: our extractor, the running agent, or an agent program.

From transcripts to a proposal. Whoever chose the facts, this is the way they go.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from itertools import zip_longest
from pathlib import PurePath
from typing import NamedTuple

from handover.errors import HandoverError
from handover.git import changes
from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.pipeline import extract
from handover.knowledge.extract.stale import Deeds, finished, reversed_among, settled
from handover.knowledge.extract.statements import Statement
from handover.knowledge.known import KnownFacts, new_facts
from handover.knowledge.proposal import (
    BUDGET,
    OFFLINE,
    VERSION,
    Closing,
    Discard,
    Discarded,
    Extraction,
    Fact,
    Proposal,
    ProposedFact,
    RepositoryState,
    Source,
    Tokens,
    ValidationRun,
    short_id,
)
from handover.knowledge.routing import Router, Subjects, route_without_repository
from handover.knowledge.runs import validation_runs
from handover.knowledge.sources import joined, with_distinct_places
from handover.ledger.layout import summarise
from handover.ledger.state import State
from handover.project import Project
from handover.render import CHARACTERS_PER_TOKEN, count, estimate_tokens, one_line, printable
from handover.secrets import redact
from handover.secrets.scrub import scrub, scrub_all, shorten_homes
from handover.transcripts.events import Message, Transcript


class Model(NamedTuple):
    """A model that chooses the facts."""

    name: str
    source: str
    """What to call its reply in a message."""
    reply: Callable[[], bytes]


class Chosen(NamedTuple):
    facts: list[ProposedFact]
    """Most important first, without ids and destinations so far."""
    discarded: list[Discard]
    by: str = OFFLINE
    goal: str = ""
    unquoted: int = 0
    notice: str = ""


def running_agent(reply: bytes, source: str = "the reply") -> Model:
    """The agent that read the digest and has answered."""
    return Model("agent", source, lambda: reply)


def agent_program(program: str, prompt: str, timeout: float) -> Model:
    """An agent program that is yet to be asked."""
    from handover.knowledge.refine import ask

    name = PurePath([*program.split(), ""][0].strip("'\"")).name
    return Model(name, f"{name}'s reply", lambda: ask(program, prompt, timeout))


def choose(transcripts: Sequence[Transcript], model: Model | None) -> Chosen:
    """The model's facts. With no model or no usable reply, the extractor's."""
    if model is None:
        return _offline(transcripts)
    from handover.knowledge.digest import verify_reply

    try:
        goal, facts, thrown_out = verify_reply(model.reply(), model.source, joined(transcripts))
    except HandoverError as error:
        notice = scrub(f"{error.message.rstrip('.')}. {error.hint}".strip())
        return _offline(transcripts)._replace(notice=notice)
    if facts or not thrown_out:
        return Chosen(facts, thrown_out, model.name, goal, len(thrown_out))
    offline = _offline(transcripts)
    return offline._replace(
        discarded=[*thrown_out, *offline.discarded],
        unquoted=len(thrown_out),
        notice=f"{model.source}: of {count(len(thrown_out), 'fact')}, none has a true quote.",
    )


def _offline(transcripts: Sequence[Transcript]) -> Chosen:
    extractions = [extract(transcript) for transcript in transcripts]
    facts, discarded = extractions[0].facts, extractions[0].discarded
    if len(transcripts) > 1:
        facts, discarded = _merged(extractions, joined(transcripts))
    return Chosen([ProposedFact(id="?", **asdict(fact)) for fact in facts], list(discarded))


def _merged(
    extractions: list[Extraction], whole: Transcript
) -> tuple[tuple[Fact, ...], tuple[Discard, ...]]:
    """Each session's best facts in turn, without those that a later session overtook or repeats."""
    dropped = _overtaken([fact for found in extractions[:-1] for fact in found.facts], whole)
    sessions: list[list[Fact]] = []
    for extraction in reversed(extractions):
        later = KnownFacts(fact.text for facts in sessions for fact in facts)
        repeats = (fact for fact in extraction.facts if fact.text in later)
        dropped |= {fact: Discard(fact.text, "duplicate", fact.place) for fact in repeats}
        sessions.append([fact for fact in extraction.facts if fact not in dropped])
    facts = tuple(fact for rank in zip_longest(*sessions) for fact in rank if fact)
    return facts, (*dropped.values(), *(d for found in extractions for d in found.discarded))


def _overtaken(facts: list[Fact], whole: Transcript) -> dict[Fact, Discard]:
    """The facts that a later session plainly reversed, finished or fixed.

    The extractor's guess at what is probably stale is left out: it is learned within one session,
    and across several it would drop early facts for their age.
    """
    conversation = Conversation(whole)
    by_place: dict[str, list[Statement]] = {}
    for statement in conversation.statements:
        by_place.setdefault(statement.message.place, []).append(statement)
    sources = {
        statement: fact
        for fact in facts
        for statement in by_place.get(fact.place, ())
        if fact.quote in statement.quote or statement.quote in fact.quote
    }
    deeds, taken_back = Deeds(conversation), reversed_among(sources, conversation)
    return {
        fact: Discard(fact.text, reason, fact.place)
        for said, fact in sources.items()
        if (
            reason := "reversed later" if said in taken_back else settled(said, conversation, deeds)
        )
    }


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
