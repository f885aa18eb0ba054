"""Which open backlog items a session finished."""

from collections.abc import Iterable

from handover.knowledge.extract.completion import Deeds, task_terms
from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.kinds import is_open
from handover.knowledge.extract.reversals import is_reversed
from handover.knowledge.facts import Finished
from handover.transcripts.events import Transcript

_SHARE = 0.75
"""Stricter than within a session: closing an item wrongly loses it for everyone."""


def finished(transcript: Transcript, todo_texts: Iterable[str]) -> list[Finished]:
    """The items that the session finished, each with the words that show it."""
    tasks = {todo: task_terms(todo) for todo in todo_texts}
    if not tasks:
        return []
    conversation = Conversation(transcript)
    deeds = Deeds(conversation)
    still_open = [s for s in conversation.statements if is_open(s) or "reversal" in s.cues]
    found = []
    for todo, task in tasks.items():
        deed = deeds.that_did(task, _SHARE)
        if not deed or (deed.statement and is_reversed(deed.statement, conversation)):
            continue
        reopened = any(
            later.event >= deed.event
            and later is not deed.statement
            and len(task & later.terms) >= _SHARE * len(task)
            for later in still_open
        )
        if not reopened:
            found.append(Finished(todo, deed.quote, deed.place))
    return found
