"""The one or two facts that say whether the work was left passing its checks."""

import re

from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.runs import validation_runs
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
    return _reported(conversation) if runs and not known else facts


def _standing(run: Run) -> tuple[bool, bool, int]:
    # Every further argument tends to narrow a run down to some files or cases.
    return not run.outdated, run.result == "failed", -(min(run.quote.count(" "), 8) // 4)


def _worded(run: Run) -> str:
    summary = f" ({run.summary})" if run.summary else ""
    caveat = ", but code was edited after that" if run.outdated else ""
    return f"`{run.command}` {run.result} on its last run{summary}{caveat}."


def _reported(conversation: Conversation) -> list[Fact]:
    """Some formats keep no results, which leaves the agent's own word after its last edit."""
    end = len(conversation.events)
    return [
        Fact("validation", claim.text, claim.quote, "assistant", claim.message.place)
        for claim in conversation.statements
        if claim.flaw == "verdict" and not conversation.edits_between(claim.event, end)
    ][-1:]
