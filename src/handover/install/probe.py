"""Finding out whether a git hook reaches handover, by having git run it.

With the probe's variable set, handover answers into a file and fails, so a hook stops there. What
a hook runs before that is the user's, and gets a harmless input: a copy of the last commit's
message, or a push of nothing.
"""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Literal, NamedTuple

from handover.files import write_atomically
from handover.git.repo import Repo
from handover.hooks.dispatch import PROBE
from handover.install import managers
from handover.install.commands import gate_line
from handover.install.git_hooks import Hooks, files_in
from handover.install.managers import LEFTHOOK, MANAGERS, Manager
from handover.install.plan import read_text, shown_path
from handover.install.scripts import calls_handover, how_to_call, how_to_restore, misnamed_hook
from handover.project import Project
from handover.render import one_line
from handover.system import end_with_children, find_program
from handover.text.marked import has_block

RUN_INIT = "Run `handover init`."
TIMEOUT_SECONDS = 20


class Fault(NamedTuple):
    message: str
    remedy: str
    status: Literal["warning", "error"] = "error"


class _Trial(NamedTuple):
    answered: bool
    code: int | None
    """None if the hook ran out of time."""
    output: str


def find_fault(project: Project, hooks: Hooks, hook: str, *, python_works: bool) -> Fault | None:
    """Return the first thing that keeps git from getting to handover, or from heeding it."""
    if fault := _why_git_skips(project, hooks, hook):
        return fault
    script = hooks.script_of(hook)
    if has_block(read_text(script.path)):
        return _fault_of_block(project, hooks, hook)
    # A manager would go on to run the project's other jobs, so its config must do as proof.
    for manager in MANAGERS:
        if manager.generated(hooks.folder / hook) and not how_to_call(script, project.root):
            return _fault_of_manager(project, manager, hook, python_works)
    return _fault_of_users_hook(project, hooks, hook)


def _why_git_skips(project: Project, hooks: Hooks, hook: str) -> Fault | None:
    first = hooks.folder / hook
    name = shown_path(first, project.root)
    if hooks.are_disabled:
        message = f"git runs no hooks, because core.hooksPath is {hooks.folder}"
        return Fault(message, "Unset core.hooksPath, then run `handover init`.")
    if not first.exists():
        if hooks.husky_is_active and hooks.script_of(hook).path != first:
            return Fault(f"husky has not generated {name} in this worktree", "Run `npx husky`.")
        return Fault(f"there is no {name}", RUN_INIT)
    if not os.access(first, os.X_OK):
        is_ours = has_block(read_text(first)) and not first.is_symlink()
        remedy = RUN_INIT if is_ours else f"Run `chmod +x {shlex.quote(name)}`."
        return Fault(f"{name} is not executable", remedy)
    return None


def _fault_of_block(project: Project, hooks: Hooks, hook: str) -> Fault | None:
    script = hooks.script_of(hook)
    first, name = (shown_path(path, project.root) for path in (hooks.folder / hook, script.path))
    alone = script.path if script.path.suffix == ".legacy" else None
    trial = _try_hook(project.repo, hook, alone)
    if not trial.answered:
        return Fault(
            f"git runs {first}, but handover does not answer",
            f"{RUN_INIT} If that changes nothing, something stops the hook before "
            f"handover's block in {name}, as HUSKY=0 does.",
        )
    if trial.code == 0:
        return _ignores_refusal(first)
    # The block answers above the line that runs the gate, so the answer cannot vouch for that line.
    if gate_line(hook) not in map(one_line, (read_text(script.path) or "").split("\n")):
        return Fault(f"the line that runs the gate was changed in {name}", RUN_INIT)
    if earlier := misnamed_hook(script):
        message = (
            f"your own hook runs as {shown_path(earlier, project.root)}, "
            "without its old name or neighbours"
        )
        return Fault(message, how_to_restore(script), "warning")
    return None


def _fault_of_manager(
    project: Project, manager: Manager, hook: str, python_works: bool
) -> Fault | None:
    config = manager.config_in(project.root)
    if config is None or not managers.is_registered(config, hook):
        return Fault(f"{manager.name} runs this hook, and does not call handover", RUN_INIT)
    if not python_works:
        return Fault(f"{manager.name} cannot start handover", RUN_INIT)
    if switch := managers.switch_that_skips(manager, project.root, hook):
        return Fault(f"{manager.name} skips handover", f"Remove {switch}.")
    if manager is LEFTHOOK:
        # Asking for help goes all the way to lefthook, and runs none of the repository's jobs.
        _, output = _run(project.repo, ["git", "hook", "run", hook, "--", "--help"], {})
        if "help" not in output:
            return Fault("git does not start lefthook", "Install lefthook, and unset LEFTHOOK=0.")
    return None


def _fault_of_users_hook(project: Project, hooks: Hooks, hook: str) -> Fault | None:
    """Judge a hook without our block. It may call handover itself, or through other scripts."""
    script = hooks.script_of(hook)
    name = shown_path(script.path, project.root)
    absent = Fault(f"{name} does not call handover", how_to_call(script, project.root) or RUN_INIT)
    expected = _may_reach_handover(project, hooks, hook)
    # Such a hook often runs the tests or deploys, so it is not started on the off chance.
    if hook == "pre-push" and not expected:
        return absent
    trial = _try_hook(project.repo, hook, script.path if script.path.suffix == ".legacy" else None)
    if trial.answered:
        return _ignores_refusal(name) if trial.code == 0 else None
    if trial.code == 0 or not expected:
        return absent
    how = f"took over {TIMEOUT_SECONDS} seconds" if trial.code is None else "failed"
    last_words = one_line(trial.output.strip().rpartition("\n")[2])
    return Fault(
        f"cannot tell: {name} {how} before it reached handover. {last_words}".strip(),
        "Have it call handover before its other work.",
        "warning",
    )


def _ignores_refusal(name: str) -> Fault:
    return Fault(
        f"{name} reaches handover, but passes when handover refuses",
        "Have it fail when that call fails, as `|| exit` does.",
    )


def _may_reach_handover(project: Project, hooks: Hooks, hook: str) -> bool:
    """Say whether a script among the hooks, or a tracked file, seems to run our hook."""
    home = hooks.script_of(hook).path.parent
    # A tool that takes over the hooks may keep the old ones in a folder such as `hooks.old`.
    folders = [path for path in home.parent.glob("*") if path.name.startswith(home.name)]
    files = [file for folder in folders for file in files_in(folder) if os.access(file, os.R_OK)]
    if any(calls_handover(read_text(file), hook) for file in files):
        return True
    pattern = f"handover(_run)?[^[:alnum:]]+hook[^[:alnum:]]+{hook}"
    return project.repo.ask("grep", "-qIE", pattern, "--", ":!*.md") is not None


def _try_hook(repo: Repo, hook: str, script: Path | None) -> _Trial:
    """Have git run the hook, or only `script` where a manager would go on to run its others."""
    with tempfile.TemporaryDirectory() as folder:
        answer, message = Path(folder, "answer"), Path(folder, "message")
        last = (
            repo.output("cat-file", "commit", repo.head).partition(b"\n\n")[2] if repo.head else b""
        )
        write_atomically(message, last or b"Check the hooks\n", sync=False)
        arguments = [message.as_posix()] if hook == "commit-msg" else [".", "."]
        program = [script.as_posix()] if script else ["git", "hook", "run", hook, "--"]
        code, output = _run(repo, [*program, *arguments], {PROBE: answer.as_posix()})
        return _Trial((read_text(answer) or "").strip() == "handover", code, output)


def _run(repo: Repo, command: list[str], variables: dict[str, str]) -> tuple[int | None, str]:
    """Return a command's exit code, or None if it ran out of time, and all that it printed."""
    # An alias is run by git's own shell, which Windows has nowhere else.
    alias = [find_program("git"), "-c", f"alias.run-hook=!{shlex.join(command)}", "run-hook"]
    with tempfile.TemporaryFile() as output:
        # In a session of its own it has no terminal to ask questions on.
        process = subprocess.Popen(
            alias,
            cwd=repo.root,
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            code: int | None = process.wait(TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            code = None
        finally:
            if process.poll() is None:
                end_with_children(process, gently=True)
        output.seek(0)
        return code, output.read().decode(errors="replace")
