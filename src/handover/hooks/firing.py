"""When each agent's own hooks last fired, and with what outcome. `doctor` reports it."""

import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from handover.errors import HandoverError
from handover.files import decode, read_local, write_atomically
from handover.paths import LOCAL_FOLDER

_FOLDER = f"{LOCAL_FOLDER}/fired"
_SECONDS = 60
"""`doctor` shows the minute, so a hook that fires on every tool call need not write each time."""


class Firing(NamedTuple):
    time: float
    error: str
    """What went wrong in any of the hooks when it last ran."""


def note_firing(root: Path, agent: str, event: str, error: str = "") -> None:
    """Note the firing, provided that the git-ignored folder for local files has been made."""
    text = f"the {event} hook failed: {error}" if error else ""
    file = root / _FOLDER / f"{agent}.{event}"
    with suppress(OSError, HandoverError):
        note = text.encode(errors="replace")
        is_noted = read_local(file) == note and 0 <= time.time() - file.stat().st_mtime < _SECONDS
        if not is_noted and (root / LOCAL_FOLDER).is_dir():
            write_atomically(file, note, sync=False)


def worked_last_time(root: Path, agent: str, event: str) -> bool:
    """Whether one of an agent's hooks has fired here, and did not fail when it last did."""
    return read_local(root / _FOLDER / f"{agent}.{event}") == b""


def last_firing(root: Path, agent: str) -> Firing | None:
    files = sorted((root / _FOLDER).glob(f"{agent}.*"))
    notes = {file: note for file in files if (note := read_local(file)) is not None}
    if not notes:
        return None
    error = next(filter(None, notes.values()), b"")
    return Firing(max(file.stat().st_mtime for file in notes), decode(error))
