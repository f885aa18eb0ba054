"""Pieces of text that several hooks give an agent."""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from handover.render import listing, one_line, printable

_LONGEST_PATH = 160


def code(text: str) -> str:
    """Text as one Markdown code span, which a file's name cannot break out of."""
    inside = printable(one_line(text)).replace("`", "'")
    return f"`{inside}`"


def some_paths(paths: Sequence[str]) -> str:
    return listing([code(path[-_LONGEST_PATH:]) for path in paths], most=5)


def if_not_on_path() -> str:
    """Codex runs commands in a login shell, which can lose the PATH that its hooks have."""
    command = shlex.join([Path(sys.executable).as_posix(), "-P", "-m", "handover"])
    needs_call = sys.platform == "win32" and command.startswith("'")
    remark = " In PowerShell, put `&` before it." if needs_call else ""
    return f"Where `handover` is not on PATH, {code(command)} is the same command.{remark}"
