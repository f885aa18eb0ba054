"""Programs, terminals and file names, where Windows or macOS differs from Linux."""

import errno
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from subprocess import Popen

# This is `subprocess.CREATE_NEW_PROCESS_GROUP`. The tool hook must not pay for that import.
NEW_GROUP = 0x200 if sys.platform == "win32" else 0
"""As `creationflags`, does on Windows what `start_new_session` does elsewhere."""


def find_program(name: str) -> str:
    """Return what to start for a program's name, which is looked up in PATH alone.

    Windows would try the current folder first, which a clone fills, and miss npm's `.cmd` files.
    """
    if sys.platform != "win32" or os.path.dirname(name):
        return name
    suffixes = [""] if os.path.splitext(name)[1] else []
    suffixes += [".exe", ".cmd", ".bat"]
    for folder in filter(os.path.isabs, os.get_exec_path()):
        for suffix in suffixes:
            if os.path.isfile(file := os.path.join(folder, name + suffix)):
                return file
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)


def end_with_children(process: "Popen[bytes]", *, gently: bool = False) -> None:
    """End a process that has a session of its own, and its children. `gently` lets them tidy up."""
    if sys.platform == "win32":
        import subprocess

        with suppress(OSError):
            command = [find_program("taskkill"), "/T", "/F", "/PID", str(process.pid)]
            subprocess.run(command, capture_output=True)
    else:
        import signal

        os.killpg(process.pid, signal.SIGTERM if gently else signal.SIGKILL)
    process.kill()
    process.wait()


def is_terminal(descriptor: int) -> bool:
    """Say whether a person is at this end of a stream. To `isatty`, Windows' NUL is one too."""
    if sys.platform == "win32" and os.isatty(descriptor):
        import ctypes
        import msvcrt

        handle, mode = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor)), ctypes.c_ulong()
        return bool(ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(mode)))
    return os.isatty(descriptor)


def namesake(file: Path) -> str:
    """Return the name that a file's folder has in its place, differing only in case or accents."""
    with suppress(OSError):
        names = [_composed(name) for name in os.listdir(file.parent)]
        if (wanted := _composed(file.name)) not in names:
            return next((name for name in names if name.lower() == wanted.lower()), "")
    return ""


def is_file_as_spelled(file: Path) -> bool:
    """Like `is_file`, also on a disk that would answer for `handover.md` as for `HANDOVER.md`."""
    return os.path.isfile(file) and not namesake(file)


def as_git_spells(root: Path, path: str) -> str:
    """Return a path in the case that it has on disk, and with whole letters for accents."""
    if os.path.lexists(root / _composed(path)):
        path = _composed(path)
    if not os.path.lexists(root / path):
        return path
    parts: list[str] = []
    for part in path.split("/"):
        parts.append(namesake(root.joinpath(*parts, part)) or part)
    return "/".join(parts)


def _composed(name: str) -> str:
    """macOS may give a letter and its accent apart. Git joins them."""
    if name.isascii():
        return name
    from unicodedata import normalize

    return normalize("NFC", name)
