"""When each agent's own hooks last fired, and with what outcome. `doctor` reports it."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from handover.errors import HandoverError
from handover.files import decode, inside

_FOLDER = ".handover/local/fired"


class Firing(NamedTuple):
    time: float
    error: str
    """What went wrong in any of the hooks when it last ran."""


def note_firing(root: Path, agent: str, event: str, error: str = "") -> None:
    """Note the firing, provided that the git-ignored folder for local files has been made."""
    text = f"the {event} hook failed: {error}" if error else ""
    with suppress(OSError, HandoverError):
        file = inside(root, f"{_FOLDER}/{agent}.{event}")
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(text.encode(errors="replace"))


def last_firing(root: Path, agent: str) -> Firing | None:
    files = sorted((root / _FOLDER).glob(f"{agent}.*"))
    if not files:
        return None
    errors = (decode(file.read_bytes()) for file in files)
    return Firing(max(file.stat().st_mtime for file in files), next(filter(None, errors), ""))
