"""What the hooks remember of each session, and which session is running a command.

Each session has a folder under `.handover/local/sessions/`, with its marker in it.
"""

import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from types import MappingProxyType
from typing import Literal, NamedTuple

from handover.agents.table import AGENTS
from handover.files import read_local, remove_tree
from handover.gate.baseline import Baseline, WorkingTree
from handover.git import history
from handover.heard import SESSIONS, folder_of
from handover.model import Caller
from handover.project import Project
from handover.text.shapes import from_json

_FILE = "marker.json"
_VERSION = 1
_KEPT = 100
_OPEN_AT_ONCE = 8


class Leftover(NamedTuple):
    """Work that a session left without an entry."""

    agent: str
    session: str
    paths: Sequence[str]
    since: float
    """An entry written after this time is taken to record the work."""

    @property
    def caller(self) -> Caller:
        return Caller(self.agent, self.session)


class Marker(NamedTuple):
    agent: str
    session: str
    baseline: Baseline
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
    inherited: Leftover | None = None
    """The work that an earlier session had left without an entry when this one began."""
    loops: int = 0
    """Cursor's count of blocked stops, as of the last stop."""

    @property
    def caller(self) -> Caller:
        return Caller(self.agent, self.session)

    @classmethod
    def begin(cls, tree: WorkingTree, caller: Caller, transcript: str) -> "Marker":
        """Return the marker of a session that has changed nothing yet."""
        return cls(caller.agent, caller.session, tree.baseline(), time.time(), transcript)

    def caught_up(self, tree: WorkingTree, *, own: bool) -> "Marker":
        """Return the marker as of now. `own` says if the session made the changes since `seen`."""
        changes = tree.work_since(self.baseline)
        fresh = self.differing(changes) if own else set()
        return self._replace(
            seen=time.time(),
            changes=changes,
            unrecorded=sorted(changes.keys() & {*self.unrecorded, *fresh}),
            worked=self.seen if fresh else self.worked,
        )

    def differing(self, changes: Mapping[str, str]) -> set[str]:
        """Return the paths whose fingerprints are not those that the last hook saw."""
        return {path for path in changes if self.changes.get(path) != changes[path]}


class _Stored(NamedTuple):
    version: int
    marker: Marker


def save(project: Project, marker: Marker) -> None:
    text = json.dumps({"version": _VERSION, "marker": marker._asdict()}, default=dict)
    project.write(f"{folder_of(marker.caller)}/{_FILE}", text, sync=False)


def load(project: Project, caller: Caller) -> Marker | None:
    return _read(project.root / folder_of(caller) / _FILE)


def load_from_other_trees(project: Project, caller: Caller) -> Marker | None:
    """Return the latest marker that a session has in the repository's other working trees."""
    trees = history.other_worktrees(project.repo)
    markers = filter(None, (_read(tree.root / folder_of(caller) / _FILE) for tree in trees))
    return max(markers, key=lambda marker: marker.seen, default=None)


def current_baseline(project: Project, caller: Caller) -> Baseline | None:
    """Return the working tree as it was when the caller's session began, if a hook saw that."""
    marker = load(project, caller)
    return marker.baseline if marker else None


def newest_first(project: Project, agent: str = "") -> Iterator[Marker]:
    """The markers of one agent or of all, read only as far as they are asked for."""
    return filter(None, map(_read, _files(project, agent)))


def forget_old(project: Project) -> None:
    for file in _files(project)[_KEPT:]:
        remove_tree(file.parent)


def _files(project: Project, agent: str = "") -> list[Path]:
    return sorted((project.root / SESSIONS).glob(f"{agent}*/{_FILE}"), key=_modified, reverse=True)


def _modified(file: Path) -> int:
    with suppress(OSError):
        return os.stat(file).st_mtime_ns
    return 0


def _read(file: Path) -> Marker | None:
    """Markers are disposable, so one that is damaged or of another version counts as none."""
    stored = from_json(_Stored, read_local(file))
    if not stored or stored.version != _VERSION or stored.marker.agent not in AGENTS:
        return None
    return stored.marker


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
    if in_a_turn:
        return in_a_turn[0].caller
    return recent[0].caller if recent else caller


def _last_seen(project: Project, caller: Caller) -> float:
    marker = load(project, caller)
    return marker.seen if marker else 0
