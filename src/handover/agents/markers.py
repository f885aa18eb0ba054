"""What the hooks remember of each session, in a folder of its own under `.handover/local/`."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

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
