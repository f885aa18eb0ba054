"""The start hook: records the session's baseline, and gives the agent the brief."""

import shlex
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from handover.agents import markers, sessions
from handover.agents.markers import Marker
from handover.agents.payload import Call
from handover.agents.table import AGENTS
from handover.agents.wording import code, if_not_on_path, some_paths
from handover.errors import HandoverError
from handover.ledger.state import State
from handover.model import Caller
from handover.project import Project
from handover.views.brief import brief
from handover.views.reading import read_state

# Claude Code and Codex cut a hook's context at about 10,000.
MAX_BYTES = 8_900


class Leftover(NamedTuple):
    """Work that a session did not record."""

    agent: str
    session: str
    paths: Sequence[str]
    since: float
    """An entry written after this time is taken to record it."""


def start(project: Project, call: Call) -> str:
    """The context for a session that starts, resumes, or has been compacted."""
    state = read_state(project)
    notes = [if_not_on_path()]
    # A checkout that cannot be written to still has a brief.
    with suppress(HandoverError, OSError):
        notes.insert(0, _recovery_note(project, _record_start(project, call, state)))
    added = "".join(f"\n{note}\n" for note in notes if note)
    text = brief(project, state, max_bytes=MAX_BYTES - len(added.encode())).text
    title, _, rest = text.partition("\n")
    return f"{title}\n{added}{rest}"


def _record_start(project: Project, call: Call, state: State) -> Leftover | None:
    """Save the session's marker, and give what an earlier session left unrecorded."""
    if marker := markers.load(project, call.caller):
        # The baseline stays. So does the path: at a resume, Gemini CLI gives a temporary one.
        marker = marker._replace(transcript=marker.transcript or call.transcript)
        leftover = _inherited(project, marker, state)
    else:
        last = next(markers.newest_first(project), None)
        leftover = last and (_left_by(project, last, state) or _inherited(project, last, state))
        marker = sessions.new_marker(project, call)
    markers.save(project, marker._replace(inherited=leftover))
    markers.forget_old(project)
    return leftover


def _left_by(project: Project, marker: Marker, state: State) -> Leftover | None:
    if marker.phase == "waiting" and not marker.unrecorded:
        return None
    # A crash or a usage limit ends a turn without a stop hook.
    marker = sessions.caught_up(project, marker, own=marker.phase != "waiting")
    leftover = Leftover(marker.agent, marker.session, marker.unrecorded, marker.worked)
    return leftover if leftover.paths and not _is_recorded(project, leftover, state) else None


def _inherited(project: Project, marker: Marker, state: State) -> Leftover | None:
    """What is still left of the work that this session found unrecorded."""
    leftover = marker.inherited and Leftover(*marker.inherited)
    if not leftover or _is_recorded(project, leftover, state):
        return None
    owner = markers.load(project, Caller(leftover.agent, leftover.session))
    changes = sessions.caught_up(project, owner, own=False).changes if owner else {}
    paths = [path for path in leftover.paths if path in changes]
    return leftover._replace(paths=paths) if paths else None


def _is_recorded(project: Project, leftover: Leftover, state: State) -> bool:
    # An entry typed by hand has no author, and its time stops at the minute.
    return any(
        entry.written.timestamp() + (0 if entry.author else 60) >= leftover.since
        and entry.author in ("", project.repo.author)
        for entry in (record.entry for record in state.records)
    )


def _recovery_note(project: Project, leftover: Leftover | None) -> str:
    owner = leftover and markers.load(project, Caller(leftover.agent, leftover.session))
    if not leftover or not owner:
        return ""
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(owner.seen))
    # With no file named, `compact` would read the new session's own transcript.
    transcript = shlex.quote(owner.transcript) if owner.transcript else "TRANSCRIPT"
    finding = "" if owner.transcript else " (`handover compact --list` finds the file)"
    return (
        f"**Unrecorded work.** The last session to change files ({AGENTS[owner.agent].TITLE}, "
        f"{when}) left no entry, unless it is still running. It changed "
        f"{some_paths(leftover.paths)}. {code(f'handover compact {transcript}')}{finding} recovers "
        'what it decided and left open, and `handover apply --all --propose --completed "…"` '
        "then records that."
    )
