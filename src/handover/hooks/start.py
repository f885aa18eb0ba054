"""The start hook: records the session's baseline, and gives the agent the brief.

Finds the work that an earlier session left without an entry, and says how to recover it.
"""

import shlex
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from handover.agents import sessions
from handover.agents.sessions import Marker
from handover.agents.table import AGENTS, Call
from handover.errors import HandoverError
from handover.hooks.stop import code, if_not_on_path, some_paths
from handover.ledger.state import State, read_state
from handover.model import Caller
from handover.project import Project
from handover.views.brief.build import brief


class Leftover(NamedTuple):
    agent: str
    session: str
    paths: Sequence[str]
    since: float
    """An entry written after this time is taken to record the work."""

    @property
    def caller(self) -> Caller:
        return Caller(self.agent, self.session)


# Claude Code and Codex cut a hook's context at about 10,000.
MAX_BYTES = 8_900


def start(project: Project, call: Call) -> str:
    """The context for a session that starts, resumes, or has been compacted."""
    state = read_state(project)
    notes = [if_not_on_path()]
    # A checkout that cannot be written to still has a brief.
    with suppress(HandoverError, OSError):
        if leftover := _record_start(project, call, state):
            notes.insert(0, recovery_note(project, leftover))
    added = "".join(f"\n{note}\n" for note in notes if note)
    text = brief(project, state, max_bytes=MAX_BYTES - len(added.encode())).text
    # Transcript readers know the brief by its first line.
    title, _, rest = text.partition("\n")
    return f"{title}\n{added}{rest}"


def _record_start(project: Project, call: Call, state: State) -> Leftover | None:
    """Save the session's marker, and give what an earlier session left unrecorded."""
    marker = sessions.load(project, call.caller) or sessions.new_marker(project, call)
    if marker.started:
        leftover = inherited(project, marker, state)
    else:
        leftover = left_before(project, call.caller, state)
    # At a resume, Gemini CLI gives the path of a temporary transcript.
    transcript = marker.transcript or call.transcript
    sessions.save(project, marker._replace(started=True, inherited=leftover, transcript=transcript))
    sessions.forget_old(project)
    return leftover


_MOST_SESSIONS = 5
_LONGEST_COMMAND_SECONDS = 600


def left_before(project: Project, caller: Caller, state: State) -> Leftover | None:
    """The latest unrecorded work of a session other than the caller's."""
    others = (marker for marker in sessions.newest_first(project) if marker.caller != caller)
    examined_until = 0.0
    for marker in islice(others, _MOST_SESSIONS):
        if marker.seen < examined_until:
            break
        if leftover := _left_by(project, marker, state) or inherited(project, marker, state):
            return leftover
        # That session looked at the ones before it, when later changes were not yet in the way.
        if marker.started:
            examined_until = max(examined_until, sessions.baseline_of(marker).time)
    return None


def inherited(project: Project, marker: Marker, state: State) -> Leftover | None:
    """What is still left of the work that this session found unrecorded when it began."""
    leftover = Leftover(*marker.inherited) if marker.inherited else None
    if not leftover or _is_recorded(project, leftover, state):
        return None
    owner = sessions.load(project, leftover.caller)
    changes = sessions.caught_up(project, owner, own=False).changes if owner else {}
    paths = [path for path in leftover.paths if path in changes]
    return leftover._replace(paths=paths) if paths else None


def recovery_note(project: Project, leftover: Leftover) -> str:
    owner = sessions.load(project, leftover.caller)
    if owner is None:
        return ""
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(owner.seen))
    # With no file named, `compact` would read the new session's own transcript.
    transcript = shlex.quote(owner.transcript) if owner.transcript else "TRANSCRIPT"
    finding = "" if owner.transcript else " (`handover compact --list` finds the file)"
    return (
        f"**Unrecorded work.** The last session to change files ({AGENTS[owner.agent].TITLE}, "
        f"{when}) left no entry, unless it is still running. It changed "
        f"{some_paths(leftover.paths)}. {code(f'handover compact {transcript}')}{finding} recovers "
        "what it decided and left open, and "
        '`handover apply --accept ID… --propose --completed "…"` records the facts that hold.'
    )


def _left_by(project: Project, marker: Marker, state: State) -> Leftover | None:
    if marker.phase == "waiting" and not marker.unrecorded:
        return None
    # A crash or a usage limit ends a turn without a stop hook.
    now = sessions.caught_up(project, marker, own=marker.phase != "waiting")
    paths = [
        path
        for path in now.unrecorded
        if path in marker.unrecorded or not _changed_after(marker, project.root / path)
    ]
    leftover = Leftover(marker.agent, marker.session, paths, now.worked)
    return leftover if paths and not _is_recorded(project, leftover, state) else None


def _changed_after(marker: Marker, file: Path) -> bool:
    """Whether someone else must have changed a file, as the session had long gone quiet."""
    with suppress(OSError):
        if marker.transcript:
            last_sign = max(marker.seen, Path(marker.transcript).stat().st_mtime)
            return file.lstat().st_mtime > last_sign + _LONGEST_COMMAND_SECONDS
    return False


def _is_recorded(project: Project, leftover: Leftover, state: State) -> bool:
    # An entry typed by hand has no author, and its time stops at the minute.
    return any(
        entry.written.timestamp() + (0 if entry.author else 60) >= leftover.since
        and entry.author in ("", project.repo.author)
        for entry in (record.entry for record in state.records)
    )
