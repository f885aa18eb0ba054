"""Which open backlog items a session finished."""

from collections.abc import Iterable

from handover.knowledge.extract.sameness import same_fact
from handover.knowledge.facts import Finished
from handover.transcripts.events import Todo, Transcript


def finished(transcript: Transcript, todo_texts: Iterable[str]) -> list[Finished]:
    """The items that the session finished, each with the words that show it."""
    ticked = [event for event in transcript.events if isinstance(event, Todo) and event.done]
    return [
        Finished(todo, event.text, event.place)
        for todo in todo_texts
        for event in [event for event in ticked if same_fact(todo, event.text)][-1:]
    ]
