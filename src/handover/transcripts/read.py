"""Reads a transcript of any known format, which it recognises by content."""

from pathlib import Path
from typing import Protocol

from handover.errors import HandoverError
from handover.transcripts.events import Header, Message, Transcript
from handover.transcripts.formats import (
    aider,
    claude,
    claude_export,
    cline,
    codex,
    copilot,
    cursor,
    gemini,
    opencode,
    pi,
    plain_json,
    plain_markdown,
    specstory,
    vscode,
)
from handover.transcripts.recorder import Recorder, clean_text
from handover.transcripts.source import Source, open_source, open_start


class Reader(Protocol):
    """What each module in `formats` provides."""

    def recognises(self, source: Source) -> bool:
        """Whether the opening of the file is in this format."""

    def read(self, source: Source, recorder: Recorder) -> None:
        """Tell the recorder what happened in the session."""


# The first reader that recognises a file gets it, so the general ones come last.
READERS: dict[str, Reader] = {
    "specstory": specstory,
    "aider": aider,
    "codex": codex,
    "copilot": copilot,
    "claude": claude,
    "cursor": cursor,
    "gemini": gemini,
    "opencode": opencode,
    "pi": pi,
    "vscode": vscode,
    "cline": cline,
    "claude-export": claude_export,
    "json": plain_json,
    "markdown": plain_markdown,
}


def read_transcript(source: Path | str) -> Transcript:
    """Read one session from a file, or from standard input if `source` is `-`."""
    with open_source(source) as opened:
        name, recorder = _record(opened)
        events = recorder.events()
        if not any(isinstance(event, Message) for event in events):
            skipped = f" (damaged lines skipped: {opened.damaged})" if opened.damaged else ""
            raise HandoverError(
                f"{opened.name}: this {name} transcript holds no messages{skipped}",
                hint="Choose a session in which something was said: `handover compact --list`",
            )
        return Transcript(
            source=opened.name,
            format=name,
            events=events,
            characters=opened.characters,
            damaged=opened.damaged,
            session=clean_text(recorder.session),
            cwd=clean_text(recorder.cwd),
            subagent=recorder.subagent,
        )


def peek(path: Path) -> Header | None:
    """What a file's first lines say about its session; None if it is no readable transcript."""
    try:
        name, recorder = _record(open_start(path))
    except HandoverError:
        return None
    return Header(name, clean_text(recorder.session), clean_text(recorder.cwd), recorder.subagent)


def _record(source: Source) -> tuple[str, Recorder]:
    if not source.opening.strip():
        raise HandoverError(
            f"{source.name}: the transcript is empty",
            hint="`handover compact --list` shows this repository's transcripts.",
        )
    for name, reader in READERS.items():
        if reader.recognises(source):
            recorder = Recorder()
            reader.read(source, recorder)
            return name, recorder
    raise HandoverError(
        f"{source.name}:1: not a transcript in any known format",
        hint="Give a session of Claude Code, Codex, Gemini CLI, Cursor, Copilot, OpenCode, Cline, "
        "Roo Code, pi, Aider or SpecStory, role/content JSON or a Markdown chat, in UTF-8.",
    )
