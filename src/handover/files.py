"""Reading and writing files without losing a byte, and finding the ones we ship."""

import errno
import os
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Protocol

from handover.errors import HandoverError


def decode(data: bytes) -> str:
    """Text that `encode` turns back into the same bytes, whatever they were."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def newline_of(text: str) -> str:
    """The line ending that additions to this text should use."""
    return "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"


def inside(root: Path, path: str) -> Path:
    """Return the file to write for a path, which a link must not lead out of the working tree."""
    full = root / path
    target = full.resolve()
    if not target.is_relative_to(root) or target.is_relative_to(root / ".git"):
        raise HandoverError(
            f"{path} leads outside the working tree", hint="Replace the link with a real file."
        )
    return full


def write_atomically(
    path: Path, data: bytes, *, scratch: Path | None = None, sync: bool = True
) -> None:
    """Replace a file whole or not at all, keeping its mode and any link to it.

    The temporary file goes in `scratch`, so that a killed process leaves nothing for git to see.
    Turn `sync` off for a file that a power cut may lose, such as a cache.
    """
    target = path.resolve()
    temporary = (scratch or target.parent) / f".{os.urandom(6).hex()}.tmp"
    try:
        mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else None
        # A rename would replace a read-only file without complaint.
        if mode is not None and not mode & stat.S_IWUSR:
            raise PermissionError(errno.EACCES, "the file is read-only")
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary.open("xb") as file:
                file.write(data)
                file.flush()
                if sync:
                    os.fsync(file.fileno())
            if mode is not None:
                temporary.chmod(mode)
            _replace(temporary, target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise HandoverError(
            f"{path}: cannot write: {error.strerror}",
            hint="The file is as it was. Check its permissions and the free disk space.",
        ) from error


def _replace(source: Path, target: Path) -> None:
    # Windows refuses while any reader has the target open.
    for pause in (0.05, 0.2, 1) if os.name == "nt" else ():
        try:
            return os.replace(source, target)
        except PermissionError:
            time.sleep(pause)
    return os.replace(source, target)


class Reversible(Protocol):
    """A change that can be taken back."""

    def apply(self) -> None: ...

    def undo(self) -> None: ...


class FileChange:
    """A file's text before and after. None means that there is no such file."""

    def __init__(
        self, path: Path, old: str | None, new: str | None, *, scratch: Path | None = None
    ) -> None:
        self.path, self.old, self.new = path, old, new
        self._scratch = scratch

    def apply(self) -> None:
        self._become(self.new)

    def undo(self) -> None:
        self._become(self.old)

    def _become(self, text: str | None) -> None:
        if text is None:
            self.remove()
        else:
            self.write(text)

    def write(self, text: str) -> None:
        write_atomically(self.path, encode(text), scratch=self._scratch)

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
        remove_empty_folders(self.path.parent)


@contextmanager
def all_or_nothing(changes: Iterable[Reversible]) -> Iterator[None]:
    """Make the changes in order. Take them back if one fails, or if the `with` block does."""
    with ExitStack() as rollback:
        for change in changes:
            change.apply()
            rollback.callback(change.undo)
        yield
        rollback.pop_all()


def apply_all(changes: Iterable[Reversible]) -> None:
    """Make every change, or none."""
    with all_or_nothing(changes):
        pass


def remove_empty_folders(folder: Path) -> None:
    """Remove a folder that has become empty, and its empty parents, as git does."""
    with suppress(OSError):
        os.removedirs(folder)


def unified_diff(old: str | None, new: str | None, old_name: str, new_name: str) -> str:
    """Return the difference between two texts of a file. None means that there is no file."""
    import difflib

    lines = difflib.unified_diff(
        (old or "").splitlines(),
        (new or "").splitlines(),
        "/dev/null" if old is None else old_name,
        "/dev/null" if new is None else new_name,
        lineterm="",
    )
    return "\n".join(lines)


@cache
def source_version(*packages: str) -> str:
    """Return a text that changes with any module of these packages. "" is the top one.

    A cache that is keyed by it is discarded by an upgrade, and by a developer's edit too.
    """
    stamps = []
    for package in packages:
        with os.scandir(Path(__file__).parent / package) as files:
            modules = [file.stat() for file in files if file.name.endswith(".py")]
        stamps += [(module.st_mtime_ns, module.st_size) for module in modules]
    return f"{hash(tuple(sorted(stamps))):x}"


def shipped(folder: str) -> Path:
    """`templates` or `hooks`: inside the package when installed, else at the checkout's top."""
    package = Path(__file__).parent
    data = package / "_data"
    return (data if data.is_dir() else package.parents[1]) / folder
