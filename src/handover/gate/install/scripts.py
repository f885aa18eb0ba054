"""Our block in one hook script, beside whatever the script already does."""

import os
import re
import shlex
from enum import Enum, auto
from functools import partial
from pathlib import Path

from handover.errors import HandoverError
from handover.files import shipped
from handover.gate.install.blocks import has_block, with_block, without_block
from handover.gate.install.launch import PYTHON_KEY
from handover.gate.install.local_config import this_python
from handover.gate.install.plan import Edit, Move, Step, edit, read_text

EARLIER = "before-handover"

_HEADER = "#!/bin/sh\n# Created by `handover init`.\n"
_SHELL = re.compile(r"#! *(?:\S*/)?(?:env +(?:-\S+ +)*)?(?:a|ba|da|k|z)?sh\s")


class Reach(Enum):
    """Who else sees a hook script."""

    CLONE = auto()
    """Nobody: it may name this machine's Python, which saves asking git on every commit."""
    TEAM = auto()
    """It is tracked, so it holds no machine's path."""
    MACHINE = auto()
    """Other repositories run it too, so it acts only where `init` was run."""


def plan_script(path: Path, hook: str, reach: Reach, *, sourced: bool = False) -> list[Step]:
    """Make the script at `path` run our hook first. A manager hands a `sourced` one to `sh`."""
    purpose = f"the {hook} hook"
    text = None if path.is_symlink() else read_text(path)
    if text is not None and has_block(text):
        body = _body(hook, reach, _called_by(path, hook))
        change = partial(with_block, body=body)
        if sourced or os.access(path, os.X_OK):
            return [*edit(path, change, purpose)]
        return [Edit(path, text, change(text), purpose, executable=True)]
    if text is not None and _is_shell(text) and (sourced or os.access(path, os.X_OK)):
        # Staying in place keeps the script's name and folder, which it may depend on.
        return [Edit(path, text, with_block(text, _body(hook, reach), at=_top(text)), purpose)]
    if not os.path.lexists(path):
        return [_new_script(path, _body(hook, reach), purpose)]
    # Links often lead to one dispatcher that goes by the name it was called by, so they keep it.
    earlier = _places_aside(path, hook)[path.is_symlink()]
    if taken := _earlier_of(path, hook):
        raise HandoverError(
            f"{path} has replaced handover's hook, and {taken} holds the hook from before that",
            hint="Delete the one that you no longer need, then run this again.",
        )
    return [
        Move(path, earlier, f"your {hook} hook, which still runs"),
        _new_script(path, _body(hook, reach, earlier.relative_to(path.parent)), purpose),
    ]


def plan_script_removal(path: Path, hook: str) -> list[Step]:
    """Take our block out of a script, and bring back the one that we moved aside."""
    purpose = f"the {hook} hook"
    if path.is_symlink() or not has_block(read_text(path)):
        return []
    [change] = edit(path, without_block, purpose)
    earlier = _called_by(path, hook)
    if change.new is not None and change.new.splitlines() != _HEADER.splitlines():
        # Someone has added lines to our script, so it stays and must still call the earlier one.
        return [change._replace(new=f"{change.new}{_call(earlier)}") if earlier else change]
    steps: list[Step] = [change._replace(new=None, executable=True)]
    if earlier:
        steps.append(Move(path.parent / earlier, path, f"your {hook} hook"))
    return steps


def _new_script(path: Path, body: str, purpose: str) -> Edit:
    return Edit(path, None, with_block(_HEADER, body), purpose, executable=True)


def _body(hook: str, reach: Reach, earlier: Path | None = None) -> str:
    ours = "".join(
        (shipped("hooks") / f"{name}.sh").read_text("utf-8") for name in ("launch", hook)
    )
    recorded = f"handover_python=$(git config {PYTHON_KEY})"
    body = {
        Reach.CLONE: f"handover_python={shlex.quote(this_python())}\n{ours}",
        Reach.TEAM: f"{recorded} || :\n{ours}",
        Reach.MACHINE: f"if {recorded}; then\n{ours}fi\n",
    }[reach]
    return body + _call(earlier) if earlier else body


def _call(earlier: Path) -> str:
    script = f'"${{0%/*}}/{earlier.as_posix()}"'
    return f'if [ -x {script} ]; then {script} "$@" || exit; fi\n'


def _places_aside(path: Path, hook: str) -> tuple[Path, Path]:
    """Where an earlier file goes, and where an earlier link goes."""
    return path.with_name(f"{hook}.{EARLIER}"), path.parent / EARLIER / hook


def _earlier_of(path: Path, hook: str) -> Path | None:
    found = (place for place in _places_aside(path, hook) if os.path.lexists(place))
    return next((place.relative_to(path.parent) for place in found), None)


def _called_by(path: Path, hook: str) -> Path | None:
    """The earlier hook, if this script is the one that took its place."""
    earlier = _earlier_of(path, hook)
    return earlier if earlier and earlier.as_posix() in (read_text(path) or "") else None


def _is_shell(text: str) -> bool:
    # Some scripts in other languages start as `sh`, only to hand themselves to their interpreter.
    hands_on = any("exec" in line and "$0" in line for line in text.split("\n")[:5])
    return not hands_on and (_is_plain(text) or _SHELL.match(text) is not None)


def _is_plain(text: str) -> bool:
    """Text that names no interpreter, which git and husky give to `sh`."""
    return not text.startswith("#!") and "\0" not in text


def _top(text: str) -> int:
    """How many lines must stay above our block."""
    lines = text.split("\n")
    # Husky before version 9 starts the script afresh from the line that loads it.
    loads_husky = (n for n, line in enumerate(lines[:5], 1) if "_/husky.sh" in line)
    return next(loads_husky, int(text.startswith("#!")))
