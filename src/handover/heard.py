"""What one context of an agent has been told, and how well each note fits its prompts.

The tool hook imports this, so it loads neither git nor the config.
"""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from zlib import crc32

from handover.errors import HandoverError
from handover.files import create_once, encode, read_local, remove_tree, write_atomically
from handover.model import Caller
from handover.paths import LOCAL_FOLDER

if TYPE_CHECKING:
    from handover.findings import Finding

SESSIONS = f"{LOCAL_FOLDER}/sessions"
_MOST_FITS = 300


def folder_of(caller: Caller) -> str:
    """Return the folder for what the hooks remember of a session."""
    safe = (c if c.isascii() and (c.isalnum() or c == "-") else "_" for c in caller.session[:100])
    return f"{SESSIONS}/{caller.agent}-{''.join(safe)}"


class Heard:
    """Each thing told is an empty file, so of several hooks that run at once only one tells it."""

    def __init__(self, root: Path, caller: Caller, subagent: str = "") -> None:
        session = root / folder_of(caller)
        self._fits = session / "fits.json"
        self._folder = session / "heard" / _file_name(subagent)

    def __contains__(self, key: str) -> bool:
        return bool(self._names) and _file_name(key) in self._names

    def claim(self, key: str) -> bool:
        """Note that something is being told. Return False if it has been already."""
        if key in self:
            return False
        # Where nothing can be written, saying it twice beats never saying it.
        with suppress(OSError, HandoverError):
            return create_once(self._folder / _file_name(key))
        return True

    def not_yet_asked(self, findings: "Iterable[Finding]") -> "list[Finding]":
        """Return those of the findings that ask about an item for the first time, and note them."""
        from handover.findings import TOUCHED

        questions = (finding for finding in findings if finding.rule == TOUCHED)
        return [asked for asked in questions if self.claim(f"asked {asked.message.split()[0]}")]

    def forget(self) -> None:
        """Start again, because the agent's context has been compacted or cleared."""
        with suppress(OSError, HandoverError):
            remove_tree(self._folder)

    def fits(self) -> dict[str, float]:
        """Return, by ref, how well the session's prompts fit each note."""
        with suppress(ValueError, TypeError, AttributeError):
            stored = json.loads(read_local(self._fits) or b"{}")
            return {ref: float(fit) for ref, fit in stored.items()}
        return {}

    def add_fits(self, fits: dict[str, float]) -> None:
        """Earlier prompts fade by half, so that "go on" does not erase the task."""
        if not fits:
            return
        merged = {ref: fit / 2 for ref, fit in self.fits().items()}
        merged |= {ref: max(fit, merged.get(ref, 0)) for ref, fit in fits.items()}
        best = sorted(merged.items(), key=lambda pair: -pair[1])[:_MOST_FITS]
        with suppress(OSError, HandoverError):
            write_atomically(self._fits, json.dumps(dict(best)).encode(), sync=False)

    @cached_property
    def _names(self) -> set[str]:
        with suppress(OSError):
            return set(os.listdir(self._folder))
        return set()


def _file_name(key: str) -> str:
    return f"{crc32(encode(key)):08x}{len(key):x}"
