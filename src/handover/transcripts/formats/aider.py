"""Aider: `.aider.chat.history.md`, which holds every chat of a repository, one after another."""

import re
from collections.abc import Iterator
from itertools import groupby

from handover.transcripts.events import Message
from handover.transcripts.recorder import Recorder
from handover.transcripts.source import Source

_CHAT_START = "# aider chat started at "
_REQUEST_COMMANDS = ("/ask", "/code", "/architect", "/context")
_SLASH_COMMAND = re.compile(r"/[a-z-]+(?=\s|\Z)|!")
_CONFIRMATION = re.compile(r"\? \(Y\)es/\(N\)o")
_COMMIT = re.compile(r"Commit ([0-9a-f]{7,40}) (.+)")
_UNDONE = re.compile(r"Removed: ([0-9a-f]{7,40})")
_EDIT_START = "<<<<<<< SEARCH"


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
    kind, marked = "notice", False
    for number, line in source.lines():
        # Aider ends its own lines in two spaces, unlike the agent's headings and quotations,
        # unless an editor has trimmed them all.
        marked = marked or line.endswith("  ")
        is_own = line.endswith("  ") or not marked
        if line.startswith(_CHAT_START):
            kind = "notice"
        elif is_own and line.startswith("####") and not line.startswith("#####"):
            kind, line = "notice" if _CONFIRMATION.search(line) else "user", line[5:].rstrip()
        elif line.startswith(">") and (is_own or kind == "notice") and line[1:2] in ("", " "):
            kind, line = "notice", line[2:].rstrip()
        elif not line.strip() or kind == "user":
            kind = "assistant"
        # Otherwise the kind carries on: only the first line of a long notice has the prefix.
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
    elif notice.startswith("Tokens: "):
        pass
    elif commit := _COMMIT.match(notice):
        recorder.steps.append(Message(place, "assistant", commit[2], "commit"))


def _without_edits(text: str) -> str:
    """The reply without its SEARCH/REPLACE blocks and the file names above them."""
    if _EDIT_START not in text:
        return text
    kept: list[str] = []
    editing = False
    for line in text.split("\n"):
        if line.startswith(_EDIT_START):
            editing = True
        elif not editing:
            kept.append(line)
        elif line.startswith(">>>>>>> REPLACE"):
            editing = False
    return "\n".join(kept)
