"""The one or two facts that say whether the work was left passing its checks."""

import re

from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.runs import changes_code, validation_runs
from handover.knowledge.facts import Fact, Run
from handover.transcripts.events import Transcript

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
