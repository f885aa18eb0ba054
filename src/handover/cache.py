"""Disposable answers in `.handover/local/cache/`. They are data, and never run."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from handover.errors import HandoverError
from handover.files import encode, source_version, write_atomically
from handover.project import OUR_FOLDER, Project

_SOURCES = ("", "git", "ledger", "text", "views")
"""The packages whose code decides what a cache holds, and in what shape."""


def digest(text: str) -> str:
    from hashlib import blake2b

    return blake2b(encode(text), digest_size=12).hexdigest()


class Cache:
    """Named caches. None is kept if the repository is read-only or does not use handover."""

    def __init__(self, project: Project) -> None:
        self.folder: Path | None = None
        self.seal = ""
        """It differs by clone, time zone and code, so a stale or committed cache is never used."""
        with suppress(OSError, HandoverError):
            if (project.root / OUR_FOLDER).is_dir():
                folder = project.local("cache")
                code = source_version(*_SOURCES)
                self.seal = f"{folder.stat().st_ino} {code} {time.tzname} {time.timezone}"
                self.folder = folder

    def file(self, name: str) -> Path | None:
        """Where the cache of that name goes, if anywhere."""
        return self.folder / name if self.folder and not (self.folder / name).is_symlink() else None

    def load(self, name: str) -> dict[str, Any]:
        """What was last saved under this name, or nothing."""
        with suppress(OSError, ValueError):
            if file := self.file(f"{name}.json"):
                with file.open("rb") as opened:
                    if opened.readline() == f"{self.seal}\n".encode():
                        return dict(json.load(opened))
        return {}

    def save(self, name: str, value: dict[str, Any]) -> None:
        with suppress(HandoverError):
            if file := self.file(f"{name}.json"):
                text = json.dumps(value, separators=(",", ":"))
                write_atomically(file, f"{self.seal}\n{text}".encode(), sync=False)
