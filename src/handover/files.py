"""Reading and writing files without losing a byte, and finding the ones we ship.

This is the only code that changes the disk. A clone can bring links that lead anywhere, so every
change starts with `refuse_unsafe_links`.
"""

import errno
import os
import stat
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Protocol

from handover.errors import HandoverError
from handover.paths import LOCAL_FOLDER

LOCK_SECONDS = 120


def decode(data: bytes) -> str:
    """Text that `encode` turns back into the same bytes, whatever they were."""
    return data.decode("utf-8", "surrogateescape")


def decode_saved(data: bytes) -> str:
    """Text to read and not write back, in UTF-8 or in the UTF-16 of Windows PowerShell's `>`."""
    is_wide = data.startswith((b"\xff\xfe", b"\xfe\xff"))
    return data.decode("utf-16" if is_wide else "utf-8-sig", "replace")


def read_input(source: str | Path, most: int) -> tuple[bytes, str]:
    """Read a file, or standard input for `-`, to one byte past a limit. Also return its name."""
    if source == "-":
        return sys.stdin.buffer.read(most + 1), "standard input"
    with open(source, "rb") as file:
        return file.read(most + 1), str(source)


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def newline_of(text: str) -> str:
    """The line ending that additions to this text should use."""
    return "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"


def refuse_unsafe_links(path: Path) -> None:
    """Refuse a path that a link in a working tree leads out of that tree, or into a `.git`.

    No link is followed to local state, which would overwrite some other file of the repository.
    """
    path = path.absolute()
    for link in _links_along(str(path)):
        if not (root := _working_tree_of(link)):
            continue
        target = Path(os.path.realpath(path))
        if not target.is_relative_to(root) or _is_gits(target.relative_to(root)):
            problem = "leads outside the working tree"
        elif _local_places(path):
            problem = f"is a link, which {LOCAL_FOLDER}/ must not hold"
        elif os.path.islink(target):
            problem = "is a link that leads in a circle"
        else:
            continue
        name = os.path.relpath(Path(os.path.realpath(link.parent), link.name), root)
        raise HandoverError(f"{name} {problem}", hint="Delete the link, or make it a real file.")


def _links_along(path: str) -> Iterator[Path]:
    """Yield the path and the folders above it, where they are links. Strings are quicker here."""
    while (above := os.path.dirname(path)) != path:
        if os.path.islink(path):
            yield Path(path)
        path = above


def _working_tree_of(link: Path) -> Path | None:
    """Return the working tree that holds a link. One in a `.git` folder is the user's own."""
    folder = Path(os.path.realpath(link.parent))
    for above in (folder, *folder.parents):
        if os.path.lexists(above / ".git"):
            return None if _is_gits(folder.relative_to(above)) else above
    return None


def _is_gits(path: Path) -> bool:
    # Some file systems ignore case.
    return any(part.lower() == ".git" for part in path.parts)


def _local_places(path: Path) -> list[Path]:
    """Return the steps from a working tree's local folder down to a path; none if it is outside."""
    places = []
    for place in (path, *path.parents):
        if place.name == "..":
            break
        places.append(place)
        is_local = place.as_posix().endswith(f"/{LOCAL_FOLDER}")
        if is_local and os.path.lexists(place.parent.parent / ".git"):
            return places[::-1]
    return []


def prepare_file(path: Path) -> Path:
    """Make a path safe to write to, and its folder exist. For libraries that open it themselves."""
    _prepare(path, is_folder=False)
    return path


def make_folder(path: Path) -> Path:
    _prepare(path, is_folder=True)
    return path


def _prepare(path: Path, *, is_folder: bool) -> None:
    refuse_unsafe_links(path)
    if is_folder:
        is_ready = os.path.isdir(path)
    else:
        is_new = not os.path.lexists(path)
        is_ready = os.path.isdir(path.parent) if is_new else os.path.isfile(path)
    if is_ready:
        return
    with _naming_failure(path):
        for place in _local_places(path.absolute()):
            # Local state is disposable, so a file in a folder's place goes, and the reverse.
            has_right_kind = (
                place.is_dir if is_folder or place != path.absolute() else place.is_file
            )
            if place.exists() and not has_right_kind():
                remove_tree(place)
        (path if is_folder else path.resolve().parent).mkdir(parents=True, exist_ok=True)


@contextmanager
def _naming_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HandoverError(
            f"{path}: cannot write: {error.strerror}",
            hint="The file is as it was. Check its permissions and the free disk space.",
        ) from error


def read_local(path: Path) -> bytes | None:
    """Return a file of local state, or None for anything but a readable file that is no link."""
    with suppress(OSError, HandoverError):
        refuse_unsafe_links(path)
        if path.is_file():
            return path.read_bytes()
    return None


def write_atomically(
    path: Path, data: bytes, *, scratch: Path | None = None, sync: bool = True
) -> None:
    """Replace a file whole or not at all, keeping its mode and any link to it.

    The temporary file goes in `scratch`, so that a killed process leaves nothing for git to see.
    Turn `sync` off for a file that a power cut may lose, such as a cache.
    """
    target = prepare_file(path).resolve()
    temporary = (make_folder(scratch) if scratch else target.parent) / f".{os.urandom(6).hex()}.tmp"
    with _naming_failure(path):
        mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else None
        # A rename would replace a read-only file without complaint.
        if mode is not None and not mode & stat.S_IWUSR:
            raise PermissionError(errno.EACCES, "the file is read-only")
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


def _replace(source: Path, target: Path) -> None:
    # Windows refuses while any reader has the target open.
    for pause in (0.05, 0.2, 1) if os.name == "nt" else ():
        try:
            return os.replace(source, target)
        except PermissionError:
            time.sleep(pause)
    return os.replace(source, target)


def write_output(path: Path, data: bytes) -> None:
    """Write to a path that the user named, which may be a pipe or a device such as /dev/stdout."""
    refuse_unsafe_links(path)
    if path.exists() and not path.is_file():
        with _naming_failure(path):
            path.write_bytes(data)
    else:
        write_atomically(path, data)


def create_once(path: Path) -> bool:
    """Create an empty file. Of several processes that try, only one is told True."""
    try:
        prepare_file(path).touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def make_executable(path: Path) -> None:
    """Let whoever may read a file run it."""
    refuse_unsafe_links(path)
    mode = stat.S_IMODE(path.stat().st_mode)
    path.chmod(mode | (mode & 0o444) >> 2)


def move(source: Path, destination: Path) -> None:
    """Move a file, or a link, which still leads to the same file afterwards."""
    refuse_unsafe_links(source.parent)
    make_folder(destination.parent)
    link = os.readlink(source) if source.is_symlink() else None
    if link is None or os.path.isabs(link):
        source.rename(destination)
    else:
        destination.symlink_to(os.path.relpath(source.parent / link, destination.parent))
        source.unlink()
    remove_empty_folders(source.parent)


def remove_file(path: Path) -> None:
    """Remove a file if it is there. Of a link, only the link goes."""
    refuse_unsafe_links(path.parent)
    path.unlink(missing_ok=True)


def remove_tree(path: Path) -> None:
    """Remove a file, or as much of a folder as can be removed. No link in it is followed."""
    if path.is_symlink() or not path.is_dir():
        remove_file(path)
        return
    import shutil

    refuse_unsafe_links(path)
    shutil.rmtree(path, ignore_errors=True)


def remove_empty_folders(folder: Path) -> None:
    """Remove a folder that has become empty, and its empty parents, as git does."""
    refuse_unsafe_links(folder)
    with suppress(OSError):
        os.removedirs(folder)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold a lock that other commands wait for. The OS frees it if the holder dies."""
    from filelock import FileLock, Timeout

    try:
        lock = FileLock(prepare_file(path)).acquire(timeout=LOCK_SECONDS)
    except Timeout as error:
        raise HandoverError(
            f"another handover command has been writing for {LOCK_SECONDS} seconds",
            hint="Wait for it or end it, then run this again. Nothing was written.",
        ) from error
    with lock:
        yield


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
        remove_file(self.path)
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
    """A folder such as `templates`: inside the package when installed, else in the checkout."""
    package = Path(__file__).parent
    data = package / "_data"
    return (data if data.is_dir() else package.parents[1]) / folder
