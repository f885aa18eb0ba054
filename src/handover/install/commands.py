"""How a tracked file starts handover, without holding any machine's path.

The command lines that agents' config files hold.

They are tracked, so they name no machine's path: they try the interpreter that `init` recorded,
then PATH. They use no shell variable, because Gemini CLI expands those as it reads its settings.

The keys that we keep in a clone's own git config, and the attributes that name our driver.
"""

import sys
from pathlib import Path
from typing import NamedTuple

from handover.agents.base import Event
from handover.git.repo import Repo
from handover.git.settings import local_value, set_local_value
from handover.ledger.layout import ARCHIVE, GLOBAL_LEDGER, PENDING
from handover.project import MODULE_LEDGER

PYTHON_KEY = "handover.python"
"""The local git config key under which `init` records its interpreter."""

MISSING = "handover is not installed, so its hook was skipped"


def shell_command(arguments: str) -> str:
    """One line of `sh`, with no single quote in it, that runs `handover ARGUMENTS`.

    It tries the recorded interpreter, then PATH, and otherwise warns on stderr and exits 0.
    `-P` keeps a folder named `handover` in the repository from being imported instead.
    """
    return (
        f"python=$(git config {PYTHON_KEY}); "
        f'if "$python" -P -c "import handover" 2>/dev/null; '
        f'then "$python" -P -m handover {arguments}; '
        f"elif command -v handover >/dev/null; then handover {arguments}; "
        f'else echo "{MISSING}" >&2; fi'
    )


_PYTHON = f'"$(git config {PYTHON_KEY})"'


def hook_command(agent: str, event: Event) -> str:
    """Never change this line: Codex turns off a hook whose entry has changed."""
    hook = f"handover hook {event} --agent {agent}"
    # Gemini CLI takes "command not found" for a block, and would retry without end.
    return f"{_PYTHON} -P -m {hook} 2>/dev/null || {hook} || true"


def server_command() -> list[str]:
    script = f"test -x {_PYTHON} && exec {_PYTHON} -P -m handover mcp; exec handover mcp"
    return ["sh", "-c", script]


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
