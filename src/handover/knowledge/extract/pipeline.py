"""From a transcript to its facts: score each statement, drop the stale ones, choose the best.

The one or two facts that say whether the work was left passing its checks.
"""

import re
from collections.abc import Collection

from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.kinds import kind_of, stated_kind, unlabelled
from handover.knowledge.extract.score import (
    WORTH_READING,
    Hindsight,
    Table,
    Weights,
    chance,
    choose,
    features_of,
    shipped_weights,
)
from handover.knowledge.extract.stale import Deeds, reversed_among, settled
from handover.knowledge.extract.statements import Statement
from handover.knowledge.proposal import Discard, Extraction, Fact, Run
from handover.knowledge.runs import changes_code, validation_runs
from handover.transcripts.events import Transcript

_CONTENDERS = 200
_TOO_RISKY = 0.29
_MOST_DISCARDS = 30
_BEFORE_VALIDATION = 8


def extract(transcript: Transcript, weights: Weights | None = None) -> Extraction:
    """The durable facts, most important first, and the notable statements that were dropped."""
    weights = weights or shipped_weights()
    conversation = Conversation(transcript)
    chances = _contenders(conversation, weights.durable)
    hindsight = Hindsight(conversation)
    risks = {s: chance(hindsight.features_of(s), weights.stale) for s in chances}

    dropped = _stale(chances, conversation)
    overtaken = {s for s, risk in risks.items() if risk > _TOO_RISKY}
    scores = {
        s: 0.0 if s in overtaken else chances[s] * (1 - risks[s])
        for s in chances
        if s not in dropped
    }
    kept, repeats = choose(scores, conversation)
    dropped = dict.fromkeys(overtaken.difference(kept), "probably overtaken later") | dropped
    dropped |= dict.fromkeys(repeats, "duplicate")

    facts = [
        Fact(kind_of(s), unlabelled(s.text), s.quote, s.message.speaker, s.message.place)
        for s in kept
    ]
    facts[_BEFORE_VALIDATION:_BEFORE_VALIDATION] = validation_facts(transcript, conversation)
    discards = [
        Discard(s.text, dropped[s], s.message.place)
        for s in chances
        if s in dropped and (chances[s] >= WORTH_READING or stated_kind(s))
    ]
    discards.sort(key=lambda discard: discard.reason == "duplicate")
    return Extraction(tuple(facts), tuple(discards[:_MOST_DISCARDS]))


def _contenders(conversation: Conversation, table: Table) -> dict[Statement, float]:
    """The likeliest statements, best first. Only these get the costlier checks."""
    chances = {
        statement: chance(features_of(statement, conversation), table)
        for statement in conversation.statements
        if not statement.flaw
    }
    best = sorted(chances, key=chances.__getitem__, reverse=True)[:_CONTENDERS]
    return {statement: chances[statement] for statement in best}


def _stale(statements: Collection[Statement], conversation: Conversation) -> dict[Statement, str]:
    """What the session plainly reversed, finished or fixed, in all its earlier wordings."""
    deeds = Deeds(conversation)
    taken_back = reversed_among(statements, conversation)
    stale: dict[Statement, str] = {}
    for statement in statements:
        why = (
            "reversed later" if statement in taken_back else settled(statement, conversation, deeds)
        )
        if why:
            stale |= dict.fromkeys([statement, *_earlier_wordings(statement, conversation)], why)
    return stale


def _earlier_wordings(stale: Statement, conversation: Conversation) -> list[Statement]:
    return [
        other
        for other, likeness in conversation.related(stale)
        if other.event < stale.event and likeness > 0.5 and stated_kind(other) == stated_kind(stale)
    ]


_TESTS = re.compile(r"test|spec|jest|mocha|tox|e2e")
_LONGEST_COMMAND = 120


def validation_facts(transcript: Transcript, conversation: Conversation) -> list[Fact]:
    """The last and widest test run, and likewise for the other checks."""
    runs = [run for run in validation_runs(transcript) if len(run.command) <= _LONGEST_COMMAND]
    known = [run for run in runs if run.result != "unknown"]
    tests = [run for run in known if _TESTS.search(run.command)]
    others = [run for run in known if not _TESTS.search(run.command)]
    best = [max(reversed(sort), key=_standing) for sort in (tests, others) if sort]
    facts = [Fact("validation", _worded(run), run.quote, "tool", run.place) for run in best]
    silent = not tests and any(_TESTS.search(run.command) for run in runs)
    return _reported(conversation) + facts if silent else facts


def _standing(run: Run) -> tuple[bool, bool, int]:
    # Every further argument tends to narrow a run down to some files or cases.
    narrowness = min(run.quote.count(" "), 8) // 4
    return not run.outdated, run.result == "failed" and not run.outdated, -narrowness


def _worded(run: Run) -> str:
    summary = f" ({run.summary})" if run.summary else ""
    caveat = ", but code was edited after that" if run.outdated else ""
    return f"`{run.command}` {run.result} on its last run{summary}{caveat}."


def _reported(conversation: Conversation) -> list[Fact]:
    """Some formats keep no results, which leaves the agent's own word after its last edit."""
    last_change = max((n for n, e in enumerate(conversation.events) if changes_code(e)), default=0)
    return [
        Fact("validation", claim.text, claim.quote, "assistant", claim.message.place)
        for claim in conversation.statements
        if claim.flaw == "verdict" and claim.event > last_change
    ][-1:]
