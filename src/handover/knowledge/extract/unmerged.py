"""How far a session's work had got when it ended: edited, committed, pushed or up for review."""

import re
from collections.abc import Iterator

from handover.knowledge.ending import Ending
from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.proposal import AT_THE_END, Fact, Run
from handover.knowledge.sources import relative_path
from handover.render import listing
from handover.text.words import is_negated
from handover.transcripts.events import Command, Event

UNCOMMITTED = "the edits to "

_NEW_COMMIT = re.compile(r"^\[([\w./-]+) ([0-9a-f]{7,12})\]", re.MULTILINE)
_TRUNK = r"(?:main|master|trunk|dev|develop)(?![\w/-])"
_PUSHES = re.compile(
    rf"\bgit(?: -C \S+)? push\b(?: -\S+)*(?: origin (?!HEAD|{_TRUNK}|v?\d)([\w./-]+))?"
)
_OPENS = re.compile(r"\b(?:gh pr|glab mr) create\b")
_OPENED = re.compile(r"(?i)\b(?:created|opened|is (?:up|live|open|ready))\b")
_LINK = re.compile(r"https://[\w./-]{1,200}/(?:pull|merge_requests)/(\d+)")
_MOVES_ON = re.compile(rf"\b(?:(?:gh pr|glab mr) (?:merge|close)|git (?:checkout|switch) {_TRUNK})")
_MERGED = re.compile(r"(?i)(?<!once )(?<!when )\bmerged\b")


def not_shared(ending: Ending, conversation: Conversation, runs: list[Run]) -> Iterator[Fact]:
    """Yield the edits that were not committed, or else the commit that was not pushed."""
    paths = [relative_path(edit.path, conversation.cwd) for edit in ending.uncommitted]
    # An agent's plans and memories lie outside the repository.
    paths = [path for path in paths if not path.startswith(("/", "~"))]
    events, commit = conversation.events, ending.commit
    if paths and (commit or not conversation.is_short):
        names = listing([f"`{path}`" for path in paths], 2)
        unchecked = ", and no check had run since" if runs and runs[-1].outdated else ""
        state = f"{UNCOMMITTED}{names} were not committed{unchecked}."
        yield _fact(state, paths[-1], ending.uncommitted[-1])
    elif commit and (made := _NEW_COMMIT.search(commit.output)):
        later = (e.command for e in events[events.index(commit) :] if isinstance(e, Command))
        if not any(_PUSHES.search(command) or _OPENS.search(command) for command in later):
            yield _fact(f"commit {made[2]} on `{made[1]}` was not pushed.", made[0], commit)


def under_review(conversation: Conversation) -> list[Fact]:
    """Return the last pull request, or else the last pushed branch, unless it has been merged."""
    pushed: list[Fact] = []
    for number, event in reversed(list(enumerate(conversation.events))):
        said = [s for s in conversation.by_event.get(number, ()) if s.message.origin == "prose"]
        script = event.command if isinstance(event, Command) else ""
        opens = _OPENS.search(script)
        # A sub-agent's commands are not in the transcript, but the report of them is.
        told = " ".join(s.quote for s in said if not s.by_user and _OPENED.search(s.text))
        if _MOVES_ON.search(script) or any(
            _MERGED.search(s.text) and not is_negated(s.text) for s in said
        ):
            break
        if link := _LINK.search(event.output if isinstance(event, Command) and opens else told):
            return [_fact(f"PR #{link[1]} was open and not merged: {link[0]}", link[0], event)]
        if not pushed and (push := _PUSHES.search(script)) and push[1]:
            pushed = [_fact(f"the branch `{push[1]}` was pushed and not merged.", push[0], event)]
    return pushed


def _fact(state: str, quote: str, event: Event) -> Fact:
    return Fact.new(AT_THE_END + state, kind="open", quote=quote, said_by="tool", place=event.place)
