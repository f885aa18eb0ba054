"""Where the index is, and opening it for a hook that cannot wait.

The tool hook runs on every tool call, so this module imports nothing of ours and little else.
"""

import os
import sqlite3
import zlib

FOLDER = ".handover/local"
PREFIX = "index-"
TIP = "tip"
"""In `answers`, the commit that HEAD was at the last update."""
IN_LIST = "IN (SELECT value FROM json_each(?))"
"""In a query, tests for one of the texts of a JSON array. `Database` takes a list or a set."""
_PACKAGE = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
_MAKERS = ("", "git", "text", "code", "ledger", "ledger/index")
"""The packages whose code decides what the index holds."""


def path_of(root: str) -> str:
    """Return the index's path, which differs for each working tree and each release.

    A file that was committed, copied or left by another release has another name, so it is never
    opened. No clone or copy can choose the inode and change time of the folder's `.gitignore`.
    """
    anchor = os.lstat(f"{root}/{FOLDER}/.gitignore")
    return f"{root}/{FOLDER}/{PREFIX}{anchor.st_ino:x}-{anchor.st_ctime_ns:x}-{_release():x}.db"


def open_for_reading(root: str) -> sqlite3.Connection | None:
    """Open the index as it is. Return None if it is missing, foreign, damaged or being written.

    All queries see one version of it, and writers wait until the connection is closed. A query
    raises `sqlite3.Error` if it comes upon damage deeper in the file.
    """
    try:
        connection = connect_read_only(path_of(root))
    except (OSError, sqlite3.Error):
        return None
    try:
        connection.execute("BEGIN")
        connection.execute("SELECT 1 FROM items LIMIT 1").fetchall()
    except sqlite3.Error:
        connection.close()
        return None
    return connection


def open_for_delivery(root: str) -> sqlite3.Connection | None:
    """A worktree that a session makes and enters has no index yet, so the main one's stands in."""
    if connection := open_for_reading(root):
        return connection
    try:
        with open(f"{root}/.git", "rb") as link:
            git_dir = os.fsdecode(link.read(5000)).removeprefix("gitdir:").strip()
    except OSError:
        return None
    main, found, _ = git_dir.rpartition("/.git/worktrees/")
    return open_for_reading(os.path.join(root, main)) if found else None


def stamp_of(path: str) -> str:
    """Return a text that changes whenever a file does."""
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return ""
    return f"{found.st_mtime_ns} {found.st_ctime_ns} {found.st_size}"


def connect_read_only(path: str) -> sqlite3.Connection:
    escaped = path.replace("%", "%25").replace("?", "%3f").replace("#", "%23")
    return sqlite3.connect(f"file:{escaped}?mode=ro", timeout=0, isolation_level=None, uri=True)


def _release() -> int:
    """Return a checksum of the code, which two installations of one release share."""
    checksum = 0
    for package in _MAKERS:
        for name in sorted(os.listdir(f"{_PACKAGE}/{package}")):
            if name.endswith((".py", ".sql")):
                with open(f"{_PACKAGE}/{package}/{name}", "rb", buffering=0) as module:
                    checksum = zlib.crc32(module.read(), checksum)
    return checksum
