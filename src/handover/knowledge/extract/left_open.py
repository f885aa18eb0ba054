"""The work that a session left open, from how it ended."""

import re
from collections.abc import Iterator
from textwrap import shorten

from handover.knowledge.ending import Ending, ending_of
from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.kinds import is_open, stated_kind, unlabelled
from handover.knowledge.extract.stale import Deeds, task_terms
from handover.knowledge.extract.statements import Statement
from handover.knowledge.known import CODE
from handover.knowledge.proposal import Fact, Run
from handover.knowledge.sources import relative_path
from handover.render import listing
from handover.transcripts.events import Command

UNANSWERED = "Asked for at the end of the session, and not finished: "
UNCOMMITTED = "Edited after the session's last commit, and not committed: "

_MOST_OF_A_SORT = 3
_LONGEST = 300
_MOST_SAID = 4
_PUT_OFF = re.compile(
    r"""\bleft\ (?:unaddressed|unfixed|open|for)\b|\bfor\ (?:later|next\ time)\b
    |\bshould\b.*\bat\ some\ point
    |\b(?:is|are|as|for|in|to|worth)\ (?:an?\ )?follow-?up\b(?!\ (?!PR|issue|task|if|and|but)\w)
    |\b(?:in|as|for|to|worth|\u2014)\ (?:a\ )?(?:separate|later|future)
        \ (?:PR|feature|issue|ticket|task|look|phase|session|work)\b
    |(?<!if\ )(?<!was\ )\b(?:deferred|postponed)\b(?!\ (?!to|until|pending|for)\w)
    |\b(?:add|do|fix)\ (?:it|this)\ later
    |\bas\ (?:a\ )?placeholder""",
    re.IGNORECASE | re.VERBOSE,
)
_ADMITS = re.compile(
    r"""\bI(?:\ (?:did|have|could)(?:n't|\ not)|'ve\ not|\ was(?:n't\ |\ not\ |\ un)able\ to)
        \ (?!need|change|touch|modif|find|see)
    |(?<!no\ )\b(?:uncommitted|unmerged|unpushed|still\ (?:running|pending|fail\w+))\b
    |(?:n't|\bnot)\ (?:been\ )?(?:committed|pushed|merged|deployed|addressed|fixed|covered|run)\b
    |\b(?:you(?:'ll|\ will|\ may|\ might|\ still)\ (?:need|want)\ to|worth\ an?\ )
    |^(?:after|once|before)\ [^,]{0,50}\b(?:merg|deploy|releas|land|ship)[^,]{0,30},
    |^ready\ for\b|\w+s\ to\ go\b
    |\bready\ (?:for|to)\ (?:`|manual|implement|merge|(?:your\ )?review)""",
    re.IGNORECASE | re.VERBOSE,
)
_NO_TASK = re.compile(r"(?i)^or\b|\banything else\b")
_NEXT = re.compile(r"(?i)\b(?:next|follow-?up|remaining)\b")
_AN_OPTION = re.compile(r"\bOption \w\b|^\(\w\) ")
_WAITS_FOR_GIT = re.compile(r"(?i)\b(?:un)?(?:commit|push|merg|stag)")
_PUBLISHES = re.compile(r"\b(?:git (?:commit|push)|gh pr merge)\b")


def left_open(conversation: Conversation, runs: list[Run], deeds: Deeds) -> list[Fact]:
    """Return an `open` fact for each thing that the end of the session shows to be undone."""
    ending = ending_of(conversation.events)
    return [
        *_unanswered(ending, conversation),
        *_failing(runs),
        *list(_unticked(ending, conversation, deeds))[:_MOST_OF_A_SORT],
        *_said_to_be_left(conversation, deeds),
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
    asked = [s for s in last_turn if s.flaw == "question" and s.event in conversation.replies]
    questions = [s for s in asked if not _NO_TASK.search(s.text)]
    if questions and len((last := questions[-1]).terms) >= 6:
        yield last.as_fact("open", f"The agent's last question got no answer: {last.text}")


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


def _said_to_be_left(conversation: Conversation, deeds: Deeds) -> list[Fact]:
    """Return the latest things that were put off or admitted to be undone, and not done since."""
    commands = [(n, e) for n, e in enumerate(conversation.events) if isinstance(e, Command)]
    published = next((n for n, e in reversed(commands) if _PUBLISHES.search(e.command)), -1)
    found: list[Statement] = []
    # The sort keeps the order within a message, where a list starts with what matters most.
    for statement in sorted(conversation.statements, key=lambda statement: -statement.event):
        if not _is_left(statement, conversation):
            continue
        event, text = statement.event, statement.text
        was_published = event < published and _WAITS_FOR_GIT.search(text)
        if was_published or deeds.that_did(task_terms(text), 0.35, event):
            continue
        if all(conversation.overlap(other.terms, statement.terms) < 0.5 for other in found):
            found.append(statement)
        if len(found) == _MOST_SAID:
            break
    return [statement.as_fact("open", unlabelled(statement.text)) for statement in found]


def _is_left(statement: Statement, conversation: Conversation) -> bool:
    """What is put off stays so. Anything else counts only if the session's work was over."""
    event = statement.event
    is_reply = event in conversation.replies
    turns, words = conversation.turns_after(event), CODE.sub("`", statement.text)
    if statement.flaw == "offer":
        return is_reply and turns == 0 and len(statement.terms) > 3 and bool(_NEXT.search(words))
    if statement.flaw or statement.quote.endswith(":") or _AN_OPTION.search(words):
        return False
    if (statement.is_typed or is_reply) and _PUT_OFF.search(words):
        return len(statement.terms) > 3
    if statement.by_user or not (is_reply or statement.message.origin == "commit"):
        return False
    if turns > 3 or conversation.edits_between(event, len(conversation.events)):
        return False
    is_named = is_open(statement) and "done" not in statement.cues
    return is_named or (is_reply and bool(_ADMITS.search(words)))


def _uncommitted(ending: Ending, cwd: str) -> Iterator[Fact]:
    paths = [relative_path(edit.path, cwd) for edit in ending.uncommitted]
    # An agent's plans and memories lie outside the repository.
    if paths := [path for path in paths if not path.startswith(("/", "~"))]:
        text = f"{UNCOMMITTED}{listing([f'`{path}`' for path in paths], 4)}."
        last = ending.uncommitted[-1]
        yield Fact.new(text, kind="open", quote=paths[-1], said_by="tool", place=last.place)
