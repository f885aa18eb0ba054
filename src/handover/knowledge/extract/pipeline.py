"""From a conversation to its facts: score each statement, drop the stale ones, keep the best."""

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
from handover.knowledge.proposal import Discard, Extraction, Fact, FactKind, Run
from handover.knowledge.runs import changes_code, validation_runs

_CONTENDERS = 200
_TOO_RISKY = 0.29
_MOST_DISCARDS = 30
_BEFORE_VALIDATION = 8
"""How many facts rank above those that say whether the checks passed."""
_TESTS = re.compile(r"test|spec|jest|mocha|tox|e2e")
_LONGEST_COMMAND = 120


def extract(conversation: Conversation, weights: Weights | None = None) -> Extraction:
    """Return the durable facts, most important first, and the notable dropped statements."""
    weights = weights or shipped_weights()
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

    facts = [_fact(s, kind_of(s), unlabelled(s.text)) for s in kept]
    first, rest = facts[:_BEFORE_VALIDATION], facts[_BEFORE_VALIDATION:]
    discards = [
        Discard(text=s.text, reason=dropped[s], place=s.message.place)
        for s in chances
        if s in dropped and (chances[s] >= WORTH_READING or stated_kind(s))
    ]
    discards.sort(key=lambda discard: discard.reason == "duplicate")
    return Extraction(
        facts=(*first, *_validation_facts(conversation), *rest),
        discarded=tuple(discards[:_MOST_DISCARDS]),
    )


def _fact(statement: Statement, kind: FactKind, text: str) -> Fact:
    message = statement.message
    return Fact.new(
        text, kind=kind, quote=statement.quote, said_by=message.speaker, place=message.place
    )


def _contenders(conversation: Conversation, table: Table) -> dict[Statement, float]:
    """Return the likeliest statements, best first. Only these get the costlier checks."""
    chances = {
        statement: chance(features_of(statement, conversation), table)
        for statement in conversation.statements
        if not statement.flaw
    }
    best = sorted(chances, key=chances.__getitem__, reverse=True)[:_CONTENDERS]
    return {statement: chances[statement] for statement in best}


def stale_reasons(
    statements: Collection[Statement], conversation: Conversation
) -> dict[Statement, str]:
    """Find the statements that were plainly reversed, finished or fixed later, and say which."""
    deeds = Deeds(conversation)
    taken_back = reversed_among(statements, conversation)
    reasons = {}
    for statement in statements:
        if statement in taken_back:
            reasons[statement] = "reversed later"
        elif reason := settled(statement, conversation, deeds):
            reasons[statement] = reason
    return reasons


def _stale(statements: Collection[Statement], conversation: Conversation) -> dict[Statement, str]:
    """Return `stale_reasons`, extended to the earlier wordings of each stale statement."""
    stale: dict[Statement, str] = {}
    for statement, reason in stale_reasons(statements, conversation).items():
        stale |= dict.fromkeys([statement, *_earlier_wordings(statement, conversation)], reason)
    return stale


def _earlier_wordings(stale: Statement, conversation: Conversation) -> list[Statement]:
    return [
        other
        for other, likeness in conversation.related(stale)
        if other.event < stale.event and likeness > 0.5 and stated_kind(other) == stated_kind(stale)
    ]


def _validation_facts(conversation: Conversation) -> list[Fact]:
    """Return a fact for the most telling test run, and one for the most telling other check."""
    runs = validation_runs(conversation.events)
    runs = [run for run in runs if len(run.command) <= _LONGEST_COMMAND]
    known = [run for run in runs if run.result != "unknown"]
    tests = [run for run in known if _TESTS.search(run.command)]
    others = [run for run in known if not _TESTS.search(run.command)]
    best = [max(reversed(group), key=_importance) for group in (tests, others) if group]
    facts = [
        Fact.new(run.text, kind="validation", quote=run.quote, said_by="tool", place=run.place)
        for run in best
    ]
    if not tests and any(_TESTS.search(run.command) for run in runs):
        return _claimed_result(conversation) + facts
    return facts


def _importance(run: Run) -> tuple[bool, bool, int]:
    """A current run beats an outdated one, then a failure a pass, then a wide run a narrow one."""
    # Every further argument tends to narrow a run down to some files or cases.
    narrowness = min(run.quote.count(" "), 8) // 4
    return not run.outdated, run.result == "failed" and not run.outdated, -narrowness


def _claimed_result(conversation: Conversation) -> list[Fact]:
    """Return what the agent said of the tests after its last edit. Some formats keep no more."""
    last_change = max((n for n, e in enumerate(conversation.events) if changes_code(e)), default=0)
    claims = [s for s in conversation.statements if s.flaw == "verdict" and s.event > last_change]
    return [_fact(claim, "validation", claim.text) for claim in claims[-1:]]
