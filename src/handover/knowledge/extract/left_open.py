"""The work that a session left open, from how it ended."""

import re
from collections.abc import Iterator

from handover.git.repo import Repo
from handover.knowledge.ending import Ending, ending_of
from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.kinds import is_open, stated_kind, unlabelled
from handover.knowledge.extract.noise import without_markup
from handover.knowledge.extract.stale import Deeds, task_terms
from handover.knowledge.extract.statements import Statement
from handover.knowledge.extract.unmerged import not_shared, under_review
from handover.knowledge.known import CODE
from handover.knowledge.proposal import Fact, Run
from handover.render import shortened

UNANSWERED = "Asked for at the end of the session, and not finished: "

_MOST_OF_A_SORT = 3
_LONGEST = 300
_MOST_SAID = 4
_RECENT_TURNS = 6
_PUT_OFF = re.compile(
    r"""\bleft\ (?:unaddressed|unfixed|open|for)\b|\bfor\ (?:later|next\ time)\b
    |\bshould\b.*\bat\ some\ point
    |\b(?:is|are|as|for|in|to|worth)\ (?:an?\ )?follow-?up\b(?!\ (?!PR|issue|task|if|and|but)\w)
    |\b(?:in|as|for|to|worth|\u2014)\ (?:a\ )?(?:separate|later|future)
        \ (?:PR|feature|issue|ticket|task|look|phase|session|work)\b
    |(?<!if\ )(?<!was\ |now\ |not\ )\b(?:deferred|postponed|tabled)\b
        (?!\ (?!to|until|pending|for)[\w`])""",
    re.IGNORECASE | re.VERBOSE,
)
_ADMITS = re.compile(
    r"""\bI(?:\ (?:did|have|could)(?:n't|\ not)|'ve\ not|\ was(?:n't\ |\ not\ |\ un)able\ to)
        \ (?:yet\ )?(?:run|test|verif|check|deploy|commit|push|merge|fix|add|implement|get\ to)
    |\bstill\ (?:running|pending|fail)
    |(?:\b(?:is|are|remains?|still)|'s|\u2014)\ un(?:committed|pushed)
    |\b(?:is|are|was|were|has|have)(?:n't|\ not)\ (?:been\ |yet\ )*
        (?:committed|pushed|merged|deployed|addressed|fixed|covered|run)\b
    |\b(?:you(?:'ll|\ will|\ may|\ might|\ still)\ (?:need|want)\ to|worth\ an?\ )
    |^(?:after|once|before)\ [^,]{0,50}\b(?:merg|deploy|releas|land|ship)[^,]{0,30},
    |\bready\ (?:for|to)\ (?:`|manual|implement|merge|(?:your\ )?review)""",
    re.IGNORECASE | re.VERBOSE,
)
_PASTED = re.compile(r"[/\u23bf]|\W*\d{2,4}[-:]\d\d")
"""A slash command, its echo, or a line of a log."""
_NO_TASK = re.compile(r"(?i)^or\b|\banything else\b")
_NEXT = re.compile(r"(?i)\b(?:next|follow-?up|remaining)\b")
_TEST_PLAN = re.compile(r"(?i)test|verif")
_MANUAL_STEP = re.compile(r"(?i)\W*manual.{20}")
_AN_OPTION = re.compile(r"\bOption \w\b|^\(\w\) ")
_WAITS_FOR_GIT = re.compile(r"(?i)\b(?:un)?(?:commit|push|merg|stag)")
_ANNOUNCES = re.compile(r"\b[Ll]et me\b|:$")


def left_open(
    conversation: Conversation, runs: list[Run], deeds: Deeds, repo: Repo | None
) -> list[Fact]:
    """Return a fact for each thing that the end of the session shows to be undone."""
    ending = ending_of(conversation.events)
    publishing = (s.number for s in ending.steps if s.action in ("commit", "push", "pr merge"))
    published = max(publishing, default=-1)
    return [
        *_unanswered(ending, conversation, published),
        *_failing(runs),
        *list(_unticked(ending, conversation, deeds))[:_MOST_OF_A_SORT],
        *_said_to_be_left(conversation, deeds, published),
        *_left_to_check(conversation),
        *not_shared(ending, conversation, runs, repo),
        *under_review(ending, conversation),
    ]


def _unanswered(ending: Ending, conversation: Conversation, published: int) -> Iterator[Fact]:
    """Yield the request that the agent was cut off from, or else its own last question."""
    last = conversation.last_prompt(len(conversation.events))
    prompts = [last]
    if not ending.request:
        if published > last or not _ends_at_work(conversation):
            yield from _last_question(conversation)
            return
        # "Go ahead" means the request before it.
        if not conversation.edits_between(before := conversation.last_prompt(last - 1), last):
            prompts.append(before)
    for prompt in prompts:
        said = [s for s in conversation.by_event[prompt] if s.by_user and "choice" not in s.cues]
        # A rule or a warning is no request, and is a fact of its own.
        own = [s for s in said if stated_kind(s) in (None, "decision")]
        asked = [s for s in own if s.flaw in ("", "question") and not _PASTED.match(s.quote)]
        text = shortened(" ".join(s.text for s in asked[:2]), _LONGEST)
        if conversation.replies and len(task_terms(text)) >= 2:
            yield asked[0].as_fact("open", UNANSWERED + text)
            return


def _ends_at_work(conversation: Conversation) -> bool:
    """Whether the agent's last words announce a step."""
    return any(
        s.flaw == "narration" and _ANNOUNCES.search(s.quote) for s in conversation.statements[-1:]
    )


def _last_question(conversation: Conversation) -> Iterator[Fact]:
    last_turn = [s for s in conversation.statements if conversation.turns_after(s.event) == 0]
    asked = [s for s in last_turn if s.flaw == "question" and s.event in conversation.replies]
    questions = [s for s in asked if not _NO_TASK.search(s.text)]
    if questions and len((last := questions[-1]).terms) >= 6:
        yield last.as_fact("open", f"The agent's last question got no answer: {last.text}")


def _failing(runs: list[Run]) -> Iterator[Fact]:
    """Only the very last result counts, since a fix is often checked by another command."""
    for run in [run for run in runs if run.result != "unknown"][-1:]:
        if run.result == "failed" and not run.outdated:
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
            text = shortened(todo.text, _LONGEST)
            yield Fact.new(
                text, kind="open", quote=todo.text, said_by="assistant", place=todo.place
            )


def _left_to_check(conversation: Conversation) -> Iterator[Fact]:
    """Yield the checks that the latest plan or pull request leaves to a person."""
    items = [s for s in conversation.statements if _is_for_a_person(s) and "passing" not in s.cues]
    checks = [without_markup(s.quote).rstrip(".:") for s in items if s.event == items[-1].event]
    if checks and conversation.turns_after(items[-1].event) <= _RECENT_TURNS:
        text = f"Planned, and not shown done: {'; '.join(checks)}."
        yield items[-1].as_fact("unverified", shortened(text, _LONGEST))


def _is_for_a_person(item: Statement) -> bool:
    if item.message.origin == "commit":
        return item.quote.startswith("[ ]") and bool(_TEST_PLAN.search(item.block.heading))
    return item.message.origin == "plan" and bool(_MANUAL_STEP.match(item.quote))


def _said_to_be_left(conversation: Conversation, deeds: Deeds, published: int) -> list[Fact]:
    """Return the latest things that were put off or admitted to be undone, and not done since."""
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
    is_named = is_open(statement) and (turns == 0 or "done" not in statement.cues)
    return is_named or (is_reply and "choice" not in statement.cues and bool(_ADMITS.search(words)))
