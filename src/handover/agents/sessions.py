"""What the hooks remember of each session, in a folder of its own under `.handover/local/`.

Which agent, and which of its sessions, runs this command.

Follows a session from hook to hook, to know which changes are its own.

When each agent's own hooks last fired, and with what outcome.
"""

import json
import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from handover.agents.table import AGENTS, Call
from handover.errors import HandoverError
from handover.files import decode
from handover.gate.baseline import Baseline, changed_since, take_baseline
from handover.model import Caller
from handover.project import LOCAL_FOLDER, Project

SESSIONS = f"{LOCAL_FOLDER}/sessions"
_FILE = "marker.json"
_VERSION = 1
_KEPT = 100


class Marker(NamedTuple):
    agent: str
    session: str
    baseline: Any
    """The gate's record of the working tree when the session began."""
    seen: float
    """When a hook last fired, in seconds since the epoch."""
    transcript: str = ""
    changes: Mapping[str, str] = MappingProxyType({})
    """The work that differed from the baseline when a hook last fired, with its fingerprints."""
    phase: Literal["unknown", "working", "waiting"] = "unknown"
    """Whether a turn is under way. Only an agent that runs the prompt hook tells us."""
    unrecorded: Sequence[str] = ()
    """What its turns have changed since it last passed the check."""
    worked: float = 0
    """When the last turn that changed something began."""
    started: bool = False
    """Whether the start hook has fired. An agent may run the prompt hook first."""
    inherited: Any = None
    """The work that an earlier session had left without an entry when this one began."""

    @property
    def caller(self) -> Caller:
        return Caller(self.agent, self.session)


def folder_of(caller: Caller) -> str:
    return f"{SESSIONS}/{caller.agent}-{re.sub(r'[^A-Za-z0-9_-]', '_', caller.session)[:100]}"


def save(project: Project, marker: Marker) -> None:
    text = json.dumps({"version": _VERSION, "marker": marker._asdict()}, default=dict)
    project.write(f"{folder_of(marker.caller)}/{_FILE}", text, sync=False)


def load(project: Project, caller: Caller) -> Marker | None:
    return _read(project.root / folder_of(caller) / _FILE)


def newest_first(project: Project, agent: str = "") -> Iterator[Marker]:
    """The markers of one agent or of all, read only as far as they are asked for."""
    return filter(None, map(_read, _files(project, agent)))


def forget_old(project: Project) -> None:
    for file in _files(project)[_KEPT:]:
        import shutil

        shutil.rmtree(project.inside(f"{SESSIONS}/{file.parent.name}"), ignore_errors=True)


def _files(project: Project, agent: str = "") -> list[Path]:
    return sorted((project.root / SESSIONS).glob(f"{agent}*/{_FILE}"), key=_modified, reverse=True)


def _modified(file: Path) -> int:
    with suppress(OSError):
        return os.stat(file).st_mtime_ns
    return 0


def _read(file: Path) -> Marker | None:
    """Markers are disposable, so one that is damaged or of another version counts as none."""
    with suppress(OSError, ValueError, TypeError, KeyError):
        stored = json.loads(file.read_bytes())
        if stored["version"] == _VERSION:
            return Marker(**stored["marker"])
    return None


_OPEN_AT_ONCE = 8


def detect_caller(project: Project) -> Caller:
    """The agent whose shell this is, or no agent for a person."""
    found = [_with_session(project, c) for agent in AGENTS.values() if (c := agent.caller())]
    if len(found) < 2:
        return found[0] if found else Caller()
    # An agent that another one launched has both sets of variables. The outer one is waiting for
    # it, so the inner one's hooks fired last.
    return max(found, key=lambda caller: _last_seen(project, caller))


def caller_of_client(project: Project, client: str, session: str) -> Caller:
    """The caller behind an MCP client of this name. Codex names the session with each call."""
    agent = next((agent for name, agent in AGENTS.items() if name in client.lower()), None)
    if agent is None:
        found = detect_caller(project)
        return found if found.agent else Caller(client)
    if session:
        return Caller(agent.NAME, session)
    found = agent.caller() or Caller(agent.NAME)
    # A server outlives `/clear`, and then has the id of a session whose last turn is over.
    marker = load(project, found)
    is_stale = marker is not None and marker.phase == "waiting"
    return _with_session(project, Caller(agent.NAME) if is_stale else found)


def _with_session(project: Project, caller: Caller) -> Caller:
    """Gemini CLI tells only its hooks the session's id, so take the latest that is in a turn."""
    if caller.session:
        return caller
    recent = list(islice(newest_first(project, caller.agent), _OPEN_AT_ONCE))
    in_a_turn = [marker for marker in recent if marker.phase != "waiting"]
    return (in_a_turn or recent)[0].caller if recent else caller


def _last_seen(project: Project, caller: Caller) -> float:
    marker = load(project, caller)
    return marker.seen if marker else 0


def current_baseline(project: Project, caller: Caller) -> Baseline | None:
    """The working tree as it was when the caller's session began, if a hook saw that."""
    marker = load(project, caller)
    return baseline_of(marker) if marker else None


def baseline_of(marker: Marker) -> Baseline:
    return Baseline(*marker.baseline)


def new_marker(project: Project, call: Call) -> Marker:
    return Marker(*call.caller, take_baseline(project), time.time(), call.transcript)


def caught_up(project: Project, marker: Marker, *, own: bool) -> Marker:
    """The marker as of now. `own` says whether what changed since the last hook is its work."""
    changes = changed_since(project, baseline_of(marker))
    fresh = differing(marker.changes, changes) if own else set()
    return marker._replace(
        seen=time.time(),
        changes=changes,
        unrecorded=sorted(changes.keys() & {*marker.unrecorded, *fresh}),
        worked=marker.seen if fresh else marker.worked,
    )


def differing(before: Mapping[str, str], after: Mapping[str, str]) -> set[str]:
    return {path for path, fingerprint in after.items() if before.get(path) != fingerprint}


def begin_turn(project: Project, call: Call) -> None:
    """Note how things stand, so that what people edited between turns is not held against it."""
    if marker := load(project, call.caller):
        # A turn that the user interrupts ends without a stop hook.
        marker = caught_up(project, marker, own=marker.phase == "working")
    else:
        marker = new_marker(project, call)
    transcript = call.transcript or marker.transcript
    save(project, marker._replace(phase="working", transcript=transcript))


_FOLDER = "fired"


class Firing(NamedTuple):
    time: float
    error: str
    """What went wrong in any of the hooks when it last ran."""


def note_firing(project: Project, agent: str, event: str, error: str) -> None:
    with suppress(OSError, HandoverError):
        project.local(_FOLDER)
        file = project.inside(f"{LOCAL_FOLDER}/{_FOLDER}/{agent}.{event}")
        file.write_bytes((error and f"the {event} hook failed: {error}").encode(errors="replace"))


def last_firing(root: Path, agent: str) -> Firing | None:
    files = sorted((root / LOCAL_FOLDER / _FOLDER).glob(f"{agent}.*"))
    if not files:
        return None
    errors = (decode(file.read_bytes()) for file in files)
    return Firing(max(file.stat().st_mtime for file in files), next(filter(None, errors), ""))
