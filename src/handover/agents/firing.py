"""When each agent's own hooks last fired, and with what outcome."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from handover.errors import HandoverError
from handover.files import decode
from handover.project import LOCAL_FOLDER, Project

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
