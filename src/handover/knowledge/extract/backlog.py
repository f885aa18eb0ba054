"""Which open backlog items a session finished."""

import re
from collections.abc import Iterable

from handover.knowledge.extract.completion import Deed, Deeds, task_terms
from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.kinds import is_open
from handover.knowledge.extract.reversals import reversed_among
from handover.knowledge.extract.statements import Statement
from handover.knowledge.extract.terms import Terms, terms_of
from handover.knowledge.facts import Finished
from handover.transcripts.events import Transcript

_SHARE = 0.75
"""Stricter than within a session: closing an item wrongly loses it for everyone."""
_REMOVAL = terms_of("remove delete drop retire replace clean")
_REMOVED = re.compile(r"(?:I |I've |I have )?(?:removed|deleted|dropped)\b", re.IGNORECASE)


def finished(transcript: Transcript, todo_texts: Iterable[str]) -> list[Finished]:
    """The items that the session finished, each with the words that show it."""
    tasks = {todo: task_terms(todo) for todo in todo_texts}
    if not tasks:
        return []
    conversation = Conversation(transcript)
    deeds = Deeds(conversation)
    done = {todo: deed for todo, task in tasks.items() if (deed := deeds.that_did(task, _SHARE))}
    reports = {deed.statement for deed in done.values() if deed.statement}
    taken_back = reversed_among(reports, conversation)
    doubts = [statement for statement in conversation.statements if _is_doubt(statement)]
    return [
        Finished(todo, deed.quote, deed.place)
        for todo, deed in done.items()
        if deed.statement not in taken_back
        and (terms_of(todo) & _REMOVAL or not _REMOVED.match(deed.quote))
        and not any(_reopens(doubt, deed, tasks[todo]) for doubt in doubts)
    ]


def _is_doubt(statement: Statement) -> bool:
    return (
        is_open(statement) or "reversal" in statement.cues or {"still", "problem"} <= statement.cues
    )


def _reopens(doubt: Statement, deed: Deed, task: Terms) -> bool:
    later = doubt.event >= deed.event and doubt is not deed.statement
    return later and len(task & doubt.terms) >= 0.6 * len(task)
