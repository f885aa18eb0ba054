"""Aider: `.aider.chat.history.md`, which holds every chat of a repository, one after another."""

import re
from collections.abc import Iterator
from itertools import groupby

from handover.text.markdown import Fences
from handover.transcripts.events import Message
from handover.transcripts.recorder import Recorder
from handover.transcripts.source import Source

_CHAT_START = "# aider chat started at "
_REQUEST_COMMANDS = ("/ask", "/code", "/architect", "/context")
_SLASH_COMMAND = re.compile(r"/[a-z-]+(?=\s|\Z)|!")
_CONFIRMATION = re.compile(r"\? \(Y\)es/\(N\)o")
_COMMIT = re.compile(r"Commit ([0-9a-f]{7,40}) (.+)")
_UNDONE = re.compile(r"Removed: ([0-9a-f]{7,40})")
_FILE_NAME = re.compile(r"[\w./\\-]++(?<=\w)")


def recognises(source: Source) -> bool:
    """A chat starts near the top."""
    return f"\n{_CHAT_START}" in f"\n{source.opening}"


def read(source: Source, recorder: Recorder) -> None:
    """Read all chats as one conversation."""
    reply = ""
    for kind, group in groupby(_classified(source), key=lambda line: line[0]):
        numbered = [(f"line {number}", text) for _, number, text in group]
        place, text = numbered[0][0], "\n".join(text for _, text in numbered).strip()
        if kind == "notice":
            for place, notice in numbered:
                _notice(recorder, place, notice)
        elif kind == "assistant" and text:
            reply = text
            recorder.assistant(place, _without_edits(text))
        # In architect mode the architect's reply is logged again, as the editor's input.
        elif kind == "user" and text.split() != reply.split():
            recorder.user(place, _request(text))


def _classified(source: Source) -> Iterator[tuple[str, int, str]]:
    """Each line as the user's, the agent's or Aider's own notice, without its prefix."""
    kind, marked, unfinished = "notice", False, False
    for number, line in source.lines():
        # Aider ends its own lines in two spaces, unlike the agent's headings and quotations,
        # unless an editor has trimmed them all.
        marked = marked or line.endswith("  ")
        is_own = line.endswith("  ") or not marked
        prefix, _, text = line.rstrip().partition(" ")
        if line.startswith(_CHAT_START):
            kind, unfinished = "notice", False
        elif is_own and prefix == "####":
            kind, unfinished, line = "notice" if _CONFIRMATION.search(line) else "user", False, text
        elif unfinished:  # Only the first line of a long notice has the prefix.
            unfinished = not is_own
        elif prefix == ">" and (is_own or kind == "notice"):
            kind, unfinished, line = "notice", not is_own, text
        elif not line.strip() or kind == "user":
            kind = "assistant"
        yield kind, number, line


def _request(text: str) -> str:
    if command := _SLASH_COMMAND.match(text):
        return text[command.end() :] if command[0] in _REQUEST_COMMANDS else ""
    return "" if text == "<blank>" else text


def _notice(recorder: Recorder, place: str, notice: str) -> None:
    if notice.startswith("Applied edit to "):
        recorder.call(place, "edit", {"path": notice.removeprefix("Applied edit to ")})
    elif notice.startswith("Running "):
        recorder.call(place, "shell", {"command": notice.removeprefix("Running ")})
    elif commit := _COMMIT.match(notice):
        recorder.checkpoint(commit[1])
        recorder.steps.append(Message(place, "assistant", commit[2], "commit"))
    elif undone := _UNDONE.match(notice):
        recorder.rewind(undone[1])


def _without_edits(text: str) -> str:
    """The reply without the fenced edits that stand under a file's name."""
    fences = Fences()
    kept: list[str] = []
    editing = False
    for line in text.split("\n"):
        was_open = fences.open
        if not fences.covers(line):
            editing = False
        elif not was_open and kept and _FILE_NAME.fullmatch(kept[-1]):
            editing = True
            kept.pop()
        if not editing:
            kept.append(line)
    return "\n".join(kept)
