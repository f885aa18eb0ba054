"""From a conversation to its facts: score each statement, drop the stale ones, keep the best.

Only the likely ones become facts. The others that are worth a look become candidates.
"""

import re
from collections.abc import Collection

from handover.git.repo import Repo
from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.kinds import is_standing_rule, kind_of, stated_kind, unlabelled
from handover.knowledge.extract.left_open import left_open
from handover.knowledge.extract.score import (
    Weights,
    chance,
    contenders,
    features_of,
    rank,
    shipped_weights,
)
from handover.knowledge.extract.stale import Deeds, reversed_among, settled
from handover.knowledge.extract.statements import Statement
from handover.knowledge.known import KnownFacts
from handover.knowledge.proposal import Discard, Extraction, Fact, Run
from handover.knowledge.runs import validation_runs
from handover.maps.chain import ROOT_MAP

_LIKELY, _LIKELY_NOTE, _WORTH_READING = 0.54, 0.68, 0.2
"""The scores that make a fact, a fact of no clear kind, and a candidate."""
_MOST_FACTS = 10
_MOST_DISCARDS = 30
_TESTS = re.compile(r"test|spec|jest|mocha|tox|e2e")
_LONGEST_COMMAND = 120


def extract(
    conversation: Conversation,
    weights: Weights | None = None,
    *,
    repo: Repo | None = None,
    is_last: bool = True,
) -> Extraction:
    """Return the facts and the candidates, best first, and the notable dropped statements.

    Unless it `is_last`, what it left open is only a candidate: the next usually picks that up.
    """
    weights = weights or shipped_weights()
    scored = contenders(conversation, weights.worth)
    # A user's rule is often too short to score, and is the last thing to lose.
    scored |= {s: 1.0 for s in conversation.statements if not s.flaw and is_standing_rule(s)}
    chances = {s: score for s, score in scored.items() if score >= _WORTH_READING or stated_kind(s)}
    deeds = Deeds(conversation)
    dropped = stale_reasons(chances, conversation, deeds)
    worth, repeats = rank({s: chances[s] for s in chances if s not in dropped}, conversation)
    dropped |= dict.fromkeys(repeats, "duplicate")

    runs = validation_runs(conversation.events)
    open_work = left_open(conversation, runs, deeds, repo if is_last else None)
    known = KnownFacts(fact.text for fact in open_work)
    quotes = {fact.quote for fact in open_work}
    facts: list[Fact] = []
    candidates = [] if is_last else [fact for fact in open_work if fact.said_by != "tool"]
    for statement, score in worth.items():
        if statement.quote in quotes or statement.text in known:
            continue
        fact = _fact(statement, conversation, weights)
        is_likely = score >= (_LIKELY_NOTE if fact.kind == "note" else _LIKELY)
        if conversation.is_short:
            is_likely = stated_kind(statement) is not None
        if is_likely and len(facts) < _MOST_FACTS:
            facts.append(fact)
        elif score >= _WORTH_READING or stated_kind(statement):
            candidates.append(fact)
    discards = [
        Discard(text=s.text, reason=dropped[s], place=s.message.place)
        for s in chances
        if s in dropped
    ]
    discards.sort(key=lambda discard: discard.reason == "duplicate")
    return Extraction(
        facts=(*facts, *(open_work if is_last else ()), *_passed_tests(runs)),
        discarded=tuple(discards[:_MOST_DISCARDS]),
        candidates=tuple(candidates),
    )


def _fact(statement: Statement, conversation: Conversation, weights: Weights) -> Fact:
    """A guess goes only into the entry, unless the user gave it as a standing rule."""
    is_like_a_decision = chance(features_of(statement, conversation), weights.decision) > 0.4
    fact = statement.as_fact(kind_of(statement, is_like_a_decision), unlabelled(statement.text))
    return fact.but(destination=ROOT_MAP) if is_standing_rule(statement) else fact


def stale_reasons(
    statements: Collection[Statement], conversation: Conversation, deeds: Deeds
) -> dict[Statement, str]:
    """Find the statements that were plainly reversed, finished or fixed later, and say which."""
    taken_back = reversed_among(statements, conversation)
    reasons = {}
    for statement in statements:
        if statement in taken_back:
            reasons[statement] = "reversed later"
        elif reason := settled(statement, conversation, deeds):
            reasons[statement] = reason
    return reasons


def _passed_tests(runs: list[Run]) -> list[Fact]:
    """Return a fact for the widest test run that passed on the code as the session left it."""
    passed = [run for run in runs if run.result == "passed" and not run.outdated]
    tests = [r for r in passed if _TESTS.search(r.command) and len(r.command) <= _LONGEST_COMMAND]
    if not tests:
        return []
    # Every further argument tends to narrow a run down to some files or cases.
    run = min(reversed(tests), key=lambda run: min(run.quote.count(" "), 8) // 4)
    return [Fact.new(run.text, kind="validation", quote=run.quote, said_by="tool", place=run.place)]
