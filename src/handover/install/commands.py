"""Every way in which an installed file starts handover.

Each tries the Python that `init` recorded in the clone's git config, and all but the merge driver
then try PATH. `-P` keeps a folder named `handover` in the repository from being imported instead.
Users' repositories hold these texts, so a change here must leave the installed ones working.
"""

import json
import shlex
import sys
from collections.abc import Sequence
from enum import Enum, auto
from pathlib import Path

from handover.files import shipped
from handover.hooks.events import Trigger
from handover.paths import CONFIG_PATH, REQUIRES_PLANS

PYTHON_KEY = "handover.python"
"""The local git config key under which `init` records its interpreter."""


_RECORDED_PYTHON = f'"$(git config {PYTHON_KEY})"'
# In a linked worktree git sets it for an alias, and a session may be in several trees.
_FORGET_GIT_DIR = "unset GIT_DIR"

DRIVER = "handover"
DRIVER_KEY = f"merge.{DRIVER}.driver"
# When a driver fails without writing, git reports a conflict and shows only our side, and
# `git add` then loses theirs. Python exits 1 for a crash too, so the file decides, not the code.
DRIVER_COMMAND = (
    "ours=$(git hash-object --no-filters %A); "
    f"{_RECORDED_PYTHON} -P -m handover hook merge %O %A %B %P || "
    '{ test "$(git hash-object --no-filters %A)" = "$ours" && '
    "git merge-file -L ours -L base -L theirs %A %O %B; }"
)


class Reach(Enum):
    """Who else sees a hook script."""

    CLONE = auto()
    """Nobody: it may name this machine's Python, which saves asking git on every commit."""
    TEAM = auto()
    """It is tracked, so it holds no machine's path."""
    MACHINE = auto()
    """Other repositories run it too, so it acts only where `init` was run."""


def this_python() -> str:
    """Return the running interpreter. A link is not followed: that would leave the venv."""
    python = Path(sys.executable)
    # `python3` and `python` are the same program, and the choice should not count as a change.
    plain = python.with_name("python")
    return (plain if plain.exists() and plain.samefile(python) else python).as_posix()


def hook_block(hook: str, reach: Reach) -> str:
    """Return the lines that run the gate in a git hook script. They are in `hooks/*.sh`."""
    lines = _shipped_lines("launch.sh") + _shipped_lines(f"{hook}.sh")
    ask_git = f"handover_python=$(git config {PYTHON_KEY})"
    match reach:
        case Reach.CLONE:
            return f"handover_python={shlex.quote(this_python())}\n{lines}"
        case Reach.TEAM:
            return f"{ask_git} || :\n{lines}"
        case Reach.MACHINE:
            return f"if {ask_git}; then\n{lines}fi\n"


def gate_line(hook: str) -> str:
    """Return the line of a hook's block that runs the gate and stops at a refusal."""
    lines = _shipped_lines(f"{hook}.sh").split("\n")
    return next(line.strip() for line in lines if "handover_run" in line)


def earlier_hook_lines(file_name: str) -> str:
    """Return the lines that run the user's own hook, which has this name beside ours."""
    return f"handover_earlier={file_name}\n{_shipped_lines('earlier.sh')}"


def manager_command(arguments: str) -> str:
    """Return the line of `sh` with which a hook manager runs `handover ARGUMENTS`.

    It has no single quote, so that it can be put between two. Without handover it warns and passes.
    """
    return (
        f"python=$(git config {PYTHON_KEY}); "
        f'if "$python" -P -c "import handover" 2>/dev/null; '
        f'then "$python" -P -m handover {arguments}; '
        f"elif command -v handover >/dev/null; then handover {arguments}; "
        'else echo "handover is not installed, so its hook was skipped" >&2; fi'
    )


def hook_command(agent: str, event: str) -> str:
    """Return the line with which an agent runs a hook. It means the same to sh, PowerShell and cmd.

    It always exits 0: Gemini CLI takes a failure for a block, and Copilot CLI denies the tool.
    Never change it, since Codex turns off a hook whose entry has changed.
    """
    return _in_any_shell(_hook_alias(agent, event))


def plans_hook_command(agent: str, event: str) -> str:
    """Return a hook's line that starts no Python unless the config may require a plan."""
    return _in_any_shell(_hook_alias(agent, event, only_for_plans=True))


def _in_any_shell(alias: str) -> str:
    # cmd knows no `;`, and hands the last words to the alias, whose `true` ignores them.
    return f'git -c "{alias}" handover ; exit 0'


def first_hook_command(agent: str, event: str) -> str:
    """Return the line that release 0.1.0 installed, which needs a POSIX shell."""
    hook = f"handover hook {event} --agent {agent}"
    return f"{_RECORDED_PYTHON} -P -m {hook} 2>/dev/null || {hook} || true"


def plugin_script(agent: str, triggers: Sequence[tuple[str, Trigger]]) -> str:
    """Return the plugin that runs these hooks for an agent that has no command hooks."""
    hooks = {
        trigger.name: {
            "alias": _hook_alias(agent, event, trigger.only_for_plans),
            "tools": trigger.matcher,
        }
        for event, trigger in triggers
    }
    return f"{_shipped_lines(f'{agent}.js')}\nconst HOOKS = {json.dumps(hooks, indent=2)}\n"


def server_command(workspace: str = "") -> list[str]:
    """Return the command with which an agent starts the MCP server, through git's own `sh`."""
    name, *arguments = first_server_command()
    if not workspace:
        return ["git", "-c", f"alias.sh=!{_FORGET_GIT_DIR}; exec sh", name, *arguments]
    # Unlike `git -C`, this goes on if the agent has not filled in the folder.
    alias = f'alias.sh=!{_FORGET_GIT_DIR}; test -d "$1" && cd "$1"; shift; exec sh'
    return ["git", "-c", alias, name, workspace, *arguments]


def first_server_command() -> list[str]:
    """Return the command that release 0.1.0 installed. That release knows ours by its last word."""
    recorded = f"test -x {_RECORDED_PYTHON} && exec {_RECORDED_PYTHON} -P -m handover mcp"
    return ["sh", "-c", f"{recorded}; exec handover mcp"]


def _hook_alias(agent: str, event: str, only_for_plans: bool = False) -> str:
    """Return a git alias that runs a hook. Git has `sh` even where the agent has none."""
    hook = f"handover hook {event} --agent {agent}"
    # Outer shells would run `$(…)` themselves, so only `eval` sees that. PowerShell 5 loses inner
    # quotes, so an empty IFS keeps the path whole. Gemini CLI would expand any `$NAME`.
    python = f"IFS=; eval $\\(git config {PYTHON_KEY}\\)"
    if only_for_plans:
        python = f"grep -qs {REQUIRES_PLANS} {CONFIG_PATH} || exit 0; {python}"
    return f"alias.handover=!{_FORGET_GIT_DIR}; {python} -P -m {hook} 2>/dev/null || {hook} || true"


def _shipped_lines(name: str) -> str:
    return (shipped("hooks") / name).read_text("utf-8")
