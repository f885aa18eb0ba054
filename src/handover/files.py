"""Reading and writing files without losing a byte, and finding the ones we ship."""

import errno
import os
import stat
import time
from pathlib import Path

from handover.errors import HandoverError


def decode(data: bytes) -> str:
    """Text that `encode` turns back into the same bytes, whatever they were."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def newline_of(text: str) -> str:
    """The line ending that additions to this text should use."""
    return "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"


def write_atomically(
    path: Path, data: bytes, *, scratch: Path | None = None, sync: bool = True
) -> None:
    """Replace a file whole or not at all, keeping its mode and any link to it.

    The temporary file goes in `scratch`, so that a killed process leaves nothing for git to see.
    What a power cut may as well lose need not wait for the disk to `sync`.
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


def shipped(folder: str) -> Path:
    """`templates` or `hooks`: inside the package when installed, else at the checkout's top."""
    package = Path(__file__).parent
    data = package / "_data"
    return (data if data.is_dir() else package.parents[1]) / folder
