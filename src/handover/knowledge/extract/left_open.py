"""The work that a session left open, from how it ended."""

import re
from collections.abc import Iterator
from textwrap import shorten

from handover.knowledge.ending import Ending, ending_of
from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.kinds import is_open, stated_kind, unlabelled
from handover.knowledge.extract.stale import Deeds, task_terms
from handover.knowledge.proposal import Fact, Run
from handover.knowledge.sources import relative_path
from handover.render import listing

UNANSWERED = "Asked for at the end of the session, and not finished: "
UNCOMMITTED = "Edited after the session's last commit, and not committed: "

_MOST_OF_A_SORT = 3
_LONGEST = 300
_ADMITS = re.compile(
    r"""\bI\ (?:did|have|could)(?:n't|\ not)\ (?!need|change|touch|find|see)
    |\b(?:uncommitted|unmerged|unpushed|still\ (?:running|pending|fail\w+))\b
    |(?:n't|\bnot)\ (?:been\ )?(?:committed|pushed|merged|deployed)\b""",
    re.IGNORECASE | re.VERBOSE,
)


def left_open(conversation: Conversation, runs: list[Run], deeds: Deeds) -> list[Fact]:
    """Return an `open` fact for each thing that the end of the session shows to be undone."""
    ending = ending_of(conversation.events)
    return [
        *_unanswered(ending, conversation),
        *_failing(runs),
        *list(_unticked(ending, conversation, deeds))[:_MOST_OF_A_SORT],
        *list(_admitted(conversation, deeds))[-_MOST_OF_A_SORT:],
        *_uncommitted(ending, conversation.cwd),
    ]


def _unanswered(ending: Ending, conversation: Conversation) -> Iterator[Fact]:
    """Yield the user's last request, or the agent's last question, if nothing answered it."""
    last_turn = [s for s in conversation.statements if conversation.turns_after(s.event) == 0]
    if ending.request:
        # A rule or a warning is no request, and is a fact of its own.
        own = [s for s in last_turn if s.by_user and stated_kind(s) in (None, "decision")]
        asked = [s for s in own if s.flaw in ("", "question", "errand") and "choice" not in s.cues]
        text = shorten(" ".join(s.text for s in asked[:2]), _LONGEST, placeholder="…")
        if conversation.replies and len(task_terms(text)) >= 2:
            yield asked[0].as_fact("open", UNANSWERED + text)
        return
    questions = [s for s in last_turn if s.flaw == "question" and s.event in conversation.replies]
    if questions and len(questions[-1].terms) >= 6:
        yield questions[-1].as_fact(
            "open", f"The agent's last question got no answer: {questions[-1].text}"
        )


def _failing(runs: list[Run]) -> Iterator[Fact]:
    """Only the very last result counts, since a fix is often checked by another command."""
    for run in [run for run in runs if run.result != "unknown"][-1:]:
        if run.result == "failed":
            text = f"The last check did not pass: {run.text}."
            yield Fact.new(text, kind="open", quote=run.quote, said_by="tool", place=run.place)


def _unticked(ending: Ending, conversation: Conversation, deeds: Deeds) -> Iterator[Fact]:
    for todo in ending.todos:
        event = conversation.events.index(todo)
        # Agents abandon a list when the user moves on to something else.
        was_abandoned = conversation.edits_between(
            conversation.next_prompt(event), len(conversation.events)
        )
        if not was_abandoned and not deeds.that_did(task_terms(todo.text), 0.6, event):
            text = shorten(todo.text, _LONGEST, placeholder="…") or todo.text[:_LONGEST]
            yield Fact.new(
                text, kind="open", quote=todo.text, said_by="assistant", place=todo.place
            )


def _admitted(conversation: Conversation, deeds: Deeds) -> Iterator[Fact]:
    """Yield what the agent's last replies say is left, unless more was edited afterwards."""
    end = len(conversation.events)
    for statement in conversation.statements:
        event = statement.event
        if statement.flaw or event not in conversation.replies:
            continue
        if conversation.turns_after(event) > 1 or conversation.edits_between(event, end):
            continue
        is_undone = _ADMITS.search(statement.text) or (
            is_open(statement) and "done" not in statement.cues
        )
        if is_undone and not deeds.that_did(task_terms(statement.text), 0.35, event):
            yield statement.as_fact("open", unlabelled(statement.text))


def _uncommitted(ending: Ending, cwd: str) -> Iterator[Fact]:
    paths = [relative_path(edit.path, cwd) for edit in ending.uncommitted]
    # An agent's plans and memories lie outside the repository.
    if paths := [path for path in paths if not path.startswith(("/", "~"))]:
        text = f"{UNCOMMITTED}{listing([f'`{path}`' for path in paths], 4)}."
        last = ending.uncommitted[-1]
        yield Fact.new(text, kind="open", quote=paths[-1], said_by="tool", place=last.place)
