"""What the hooks remember of each session, in a folder of its own under `.handover/local/`."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from handover.model import Caller
from handover.project import LOCAL_FOLDER, Project

SESSIONS = f"{LOCAL_FOLDER}/sessions"
_FILE = "marker.json"
_VERSION = 1


class Marker(NamedTuple):
    agent: str
    session: str
    baseline: Any
    """The gate's record of the working tree when the session began."""
    seen: float
    """When a hook last fired, in seconds since the epoch."""
    transcript: str = ""

    @property
    def caller(self) -> Caller:
        return Caller(self.agent, self.session)


def folder_of(caller: Caller) -> str:
    return f"{SESSIONS}/{caller.agent}-{re.sub(r'[^A-Za-z0-9_-]', '_', caller.session)[:100]}"


def save(project: Project, marker: Marker) -> None:
    text = json.dumps({"version": _VERSION, "marker": marker._asdict()})
    project.write(f"{folder_of(marker.caller)}/{_FILE}", text)


def load(project: Project, caller: Caller) -> Marker | None:
    return _read(project.root / folder_of(caller) / _FILE)


def newest_first(project: Project, agent: str = "") -> Iterator[Marker]:
    """The markers of one agent or of all, read only as far as they are asked for."""
    files = (project.root / SESSIONS).glob(f"{agent}*/{_FILE}")
    return filter(None, map(_read, sorted(files, key=_modified, reverse=True)))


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
