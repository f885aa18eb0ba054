"""The ways to choose a pass's facts: our extractor, the running agent, or an agent program."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from itertools import zip_longest
from pathlib import PurePath
from typing import NamedTuple

from handover.errors import HandoverError
from handover.knowledge.extract.completion import Deeds, settled
from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.pipeline import extract
from handover.knowledge.extract.reversals import reversed_among
from handover.knowledge.extract.sameness import KnownFacts
from handover.knowledge.extract.statements import Statement
from handover.knowledge.facts import Discard, Extraction, Fact
from handover.knowledge.proposal import OFFLINE, ProposedFact
from handover.knowledge.sources import joined
from handover.render import count
from handover.secrets.scrub import scrub
from handover.transcripts.events import Transcript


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
    from handover.knowledge.reply import verify_reply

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
