"""The keys that we keep in a clone's own git config, and the attributes that name our driver."""

import sys
from pathlib import Path
from typing import NamedTuple

from handover.gate.install.launch import PYTHON_KEY
from handover.git.repo import Repo
from handover.git.settings import local_value, set_local_value
from handover.ledger.layout import ARCHIVE, GLOBAL_LEDGER, PENDING
from handover.project import MODULE_LEDGER

DRIVER = "handover"
DRIVER_KEY = f"merge.{DRIVER}.driver"
# When a driver fails without writing, git reports a conflict and shows only our side, and
# `git add` then loses theirs. Python exits 1 for a crash too, so the file decides, not the code.
DRIVER_COMMAND = (
    "ours=$(git hash-object --no-filters %A); "
    f'"$(git config {PYTHON_KEY})" -P -m handover hook merge %O %A %B %P || '
    '{ test "$(git hash-object --no-filters %A)" = "$ours" && '
    "git merge-file -L ours -L base -L theirs %A %O %B; }"
)
ATTRIBUTES = "\n".join(
    f"{pattern} merge={DRIVER}"
    for pattern in (f"/{GLOBAL_LEDGER}", MODULE_LEDGER, f"/{PENDING}*.md", f"/{ARCHIVE}*.md")
)

_PURPOSES = {PYTHON_KEY: "the Python that hooks start", DRIVER_KEY: "the merge driver"}


class Setting(NamedTuple):
    """A key's value before and after. None means that it is not set."""

    repo: Repo
    key: str
    old: str | None
    new: str | None
    purpose: str

    @property
    def action(self) -> str:
        return "unset" if self.new is None else "set"

    @property
    def paths(self) -> list[Path]:
        return []

    def target(self, root: Path) -> str:
        return f"git config {self.key}"

    def diff(self, root: Path) -> str:
        values = (("-", self.old), ("+", self.new))
        return "\n".join(f"{sign}{self.key} = {value}" for sign, value in values if value)

    def apply(self) -> None:
        set_local_value(self.repo, self.key, self.new)

    def undo(self) -> None:
        set_local_value(self.repo, self.key, self.old)


def this_python() -> str:
    """The running interpreter. A link is not followed, since that would leave the venv."""
    python = Path(sys.executable)
    # `python3` and `python` are the same program, and the choice should not count as a change.
    plain = python.with_name("python")
    return (plain if plain.exists() and plain.samefile(python) else python).as_posix()


def plan_settings(repo: Repo) -> list[Setting]:
    return _plan(repo, {PYTHON_KEY: this_python(), DRIVER_KEY: DRIVER_COMMAND})


def plan_settings_removal(repo: Repo) -> list[Setting]:
    return _plan(repo, dict.fromkeys(_PURPOSES))


def _plan(repo: Repo, values: dict[str, str | None]) -> list[Setting]:
    settings = (
        Setting(repo, key, local_value(repo, key), value, _PURPOSES[key])
        for key, value in values.items()
    )
    return [setting for setting in settings if setting.old != setting.new]
