"""Finds the transcripts of the sessions that were held in this repository."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from handover.agents import sessions
from handover.agents.base import is_part_of
from handover.agents.sessions import detect_caller
from handover.agents.table import AGENTS
from handover.errors import HandoverError
from handover.model import Caller
from handover.project import Project
from handover.transcripts.read import peek, read_transcript

_SPECSTORY = "specstory"
# A session that was opened and closed without a word is never larger than this.
_LARGEST_BLANK = 256 * 1024


class Found(NamedTuple):
    path: Path
    agent: str
    session: str
    modified: float


def find_transcripts(project: Project) -> list[Found]:
    """One transcript for each session, newest first, without those of subagents."""
    # A hook was told where these are, wherever the agent keeps its files.
    recorded = {
        Path(m.transcript): m.caller for m in sessions.newest_first(project) if m.transcript
    }
    candidates = {path: Caller(agent) for path, agent in _candidates(project.root)} | recorded
    found = [
        transcript
        for path, caller in candidates.items()
        if (transcript := _confirmed(path, caller, project.root))
    ]
    found.sort(key=lambda transcript: (transcript.path in recorded, *_merit(transcript)))
    best = {transcript.session or transcript.path: transcript for transcript in found}
    return sorted(best.values(), key=lambda transcript: transcript.modified, reverse=True)


def default_transcript(project: Project, caller: Caller | None = None) -> Found:
    """The calling session's own transcript if there is one, or else the newest."""
    caller = caller or detect_caller(project)
    marker = sessions.load(project, caller)
    if marker and (own := _confirmed(Path(marker.transcript), caller, project.root)):
        return own
    found = find_transcripts(project)
    found.sort(key=lambda transcript: not caller.session or transcript.session != caller.session)
    for transcript in found:
        if not _is_blank(transcript.path):
            return transcript
    raise HandoverError(
        f"no agent has left a transcript of a session in {project.root}",
        hint="Name one: `handover compact FILE`. OpenCode writes one with `opencode export`.",
    )


def _candidates(root: Path) -> Iterator[tuple[Path, str]]:
    for agent in AGENTS.values():
        yield from ((path, agent.NAME) for path in agent.transcripts(root))
    yield root / os.environ.get("AIDER_CHAT_HISTORY_FILE", ".aider.chat.history.md"), "aider"
    # SpecStory writes into the folder that the editor has open, which may be a module.
    for folders in ("", "*/", "*/*/"):
        for path in root.glob(f"{folders}.specstory/history/*.md"):
            if is_part_of(path.parent, root):
                yield path, _SPECSTORY


def _confirmed(path: Path, caller: Caller, root: Path) -> Found | None:
    """The file as a transcript, unless it says that it is a subagent's or from elsewhere."""
    header = peek(path) if os.path.isfile(path) else None
    if header is None or header.subagent:
        return None
    if header.cwd and not caller.session and not is_part_of(Path(header.cwd), root):
        return None
    # Cursor has the session's id only in the file's name.
    session = caller.session or header.session or (path.stem if header.format == "cursor" else "")
    return Found(path, caller.agent, session, path.stat().st_mtime)


def _merit(transcript: Found) -> tuple[bool, float]:
    """Of one session's files, the agent's own newest is best, and then SpecStory's longest."""
    if transcript.agent == _SPECSTORY:
        return False, transcript.path.stat().st_size
    return True, transcript.modified


def _is_blank(path: Path) -> bool:
    if path.stat().st_size > _LARGEST_BLANK:
        return False
    try:
        read_transcript(path)
    except HandoverError:
        return True
    return False
