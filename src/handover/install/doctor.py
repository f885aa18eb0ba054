"""`doctor`: proof that this clone is set up, with a remedy for each fault."""

import subprocess
import time
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Literal, NamedTuple

from handover.agents.base import Agent
from handover.agents.table import AGENTS
from handover.config.schema import check_config
from handover.errors import HandoverError
from handover.gate.rules import LEVELS
from handover.git import settings
from handover.git.changes import ignored_among
from handover.git.repo import Repo
from handover.hooks.events import SWITCH, switched_off
from handover.hooks.firing import last_firing
from handover.install import ci
from handover.install.agents import INSTALL_MCP, NAMES, Part, detected, is_set_up, parts_of
from handover.install.commands import DRIVER, DRIVER_COMMAND, DRIVER_KEY, PYTHON_KEY
from handover.install.config_text import setting_in
from handover.install.git_hooks import Hooks, find_hooks, lacking_executable_bit
from handover.install.init import KEEP_PATH, is_present
from handover.install.managers import HOOKS
from handover.install.plan import edit, shown_path
from handover.install.probe import RUN_INIT, find_fault
from handover.ledger.layout import GLOBAL_LEDGER, PENDING
from handover.ledger.private import is_private
from handover.paths import CONFIG_PATH
from handover.project import MODULE_LEDGER, Project
from handover.render import listing


class Check(NamedTuple):
    name: str
    """A stable id, such as `commit-msg` or `merge-driver`."""
    status: Literal["ok", "warning", "error"]
    message: str
    remedy: str = ""

    def __str__(self) -> str:
        line = f"{self.status:<8}{self.name}: {self.message}"
        return f"{line}\n{'':<8}{self.remedy}" if self.remedy else line


def diagnose(repo: Repo) -> list[Check]:
    """Check the files, trunk, interpreter, git hooks, merge driver and agents."""
    try:
        project = Project(repo)
    except HandoverError as error:
        return [Check("config", "error", error.message, error.hint)]
    hooks = find_hooks(project)
    python = _check_python(project)
    return [
        *_check_config(project),
        _check_files(project),
        _check_trunk(project),
        python,
        *(_check_hook(project, hooks, hook, python) for hook in HOOKS),
        *_check_hook_modes(project),
        *_check_jujutsu(project),
        _check_merge_driver(project),
        *_check_ci(project),
        *diagnose_agents(project),
    ]


def _check_config(project: Project) -> Iterator[Check]:
    """Name a key or a rule that this release does not know. Other commands ignore it."""
    file = project.root / CONFIG_PATH
    try:
        check_config(file.read_bytes() if file.is_file() else b"", LEVELS)
    except HandoverError as error:
        yield Check("config", "error", error.message, error.hint)


def _check_files(project: Project) -> Check:
    if is_private(project) and is_present(project, CONFIG_PATH):
        return Check("files", "ok", "the ledger is private: git ignores it, and it is never staged")
    paths = (CONFIG_PATH, GLOBAL_LEDGER, KEEP_PATH)
    if missing := [path for path in paths if not is_present(project, path)]:
        return Check("files", "error", f"missing: {listing(missing)}", RUN_INIT)
    if ignored := sorted(ignored_among(project.repo, paths)):
        command = f"git check-ignore -v {project.as_arguments(ignored)}"
        remedy = f"Remove the rules that `{command}` shows."
        return Check("files", "error", f"git ignores {listing(ignored)}", remedy)
    return Check("files", "ok", "the config, the global ledger and pending/ are in place")


def _check_trunk(project: Project) -> Check:
    name = project.trunk.name
    if project.repo.head and not project.trunk.tips:
        remedy = f"Fetch it, or correct `trunk` in {CONFIG_PATH}."
        return Check("trunk", "warning", f"this clone has no branch {name!r}", remedy)
    if project.repo.is_shallow:
        message = "this clone is shallow, so a branch may not reach back to the trunk"
        return Check("trunk", "warning", message, "Run `git fetch --unshallow`.")
    return Check("trunk", "ok", f"the trunk is {name}")


def _check_python(project: Project) -> Check:
    python = settings.local_value(project.repo, PYTHON_KEY)
    if python is None:
        return Check("python", "error", "`init` has not been run in this clone", RUN_INIT)
    try:
        ping = [python, "-P", "-m", "handover", "hook", "ping"]
        answer = subprocess.run(ping, capture_output=True, stdin=subprocess.DEVNULL).stdout
    except OSError:
        answer = b""
    if answer.strip() != b"handover":
        return Check("python", "error", f"{python} no longer runs handover", RUN_INIT)
    return Check("python", "ok", f"{python} runs handover")


def _check_hook(project: Project, hooks: Hooks, hook: str, python: Check) -> Check:
    if fault := find_fault(project, hooks, hook, python_works=python.status == "ok"):
        return Check(hook, fault.status, fault.message, fault.remedy)
    name = shown_path(hooks.folder / hook, project.root)
    return Check(hook, "ok", f"git runs {name}, and it reaches handover")


def _check_hook_modes(project: Project) -> Iterator[Check]:
    if scripts := lacking_executable_bit(project):
        message = f"Linux and macOS will not run {listing(scripts)}, which git has as plain files"
        remedy = f"Run `git add --chmod=+x {project.as_arguments(scripts)}`, and commit."
        yield Check("hook-mode", "warning", message, remedy)


def _check_ci(project: Project) -> Iterator[Check]:
    for service in ci.SERVICES.values():
        if path := ci.file_with_check(project, service):
            faults = [Check("ci", "warning", *fault) for fault in ci.faults_of(project, path)]
            yield from faults or [Check("ci", "ok", f"{path} has the check")]
    for name in ci.lacking_check(project):
        yield Check("ci", "ok", f"found no check in CI; `handover init --ci {name}` writes one")


def _check_jujutsu(project: Project) -> Iterator[Check]:
    if (project.root / ".jj").is_dir():
        message = "jj runs no git hooks, and the stop hook misses what `jj commit` has committed"
        yield Check("jj", "warning", message, "Enforce entries in CI: `handover init --ci NAME`.")


def _check_merge_driver(project: Project) -> Check:
    if is_private(project):
        return Check("merge-driver", "ok", "a private ledger is never merged")
    paths = (GLOBAL_LEDGER, f"module/{MODULE_LEDGER}", f"{PENDING}entry.md")
    for path, driver in settings.merge_attributes(project.repo, paths).items():
        if driver == "unspecified":
            return Check("merge-driver", "error", f"no attribute names it for {path}", RUN_INIT)
        if driver != DRIVER:
            return Check(
                "merge-driver",
                "error",
                f"{path} has merge={driver}, which can splice or lose entries",
                "Remove that attribute from .gitattributes or .git/info/attributes.",
            )
    if settings.local_value(project.repo, DRIVER_KEY) != DRIVER_COMMAND:
        return Check("merge-driver", "error", f"git config lacks our {DRIVER_KEY}", RUN_INIT)
    return Check("merge-driver", "ok", "ledgers merge entry by entry")


def diagnose_agents(project: Project) -> list[Check]:
    """Check each agent that is set up, and name those that the repository seems to use."""
    agents = [AGENTS[name] for name in NAMES if is_set_up(project, AGENTS[name])]
    checks = [check for agent in agents for check in _check_agent(project, agent)]
    for name in detected(project):
        message = f"{AGENTS[name].TITLE} is not set up; `handover init --agent {name}` does that"
        checks.append(Check(name, "ok", message))
    if agents and not find_spec("mcp"):
        remedy = f"To use it, {INSTALL_MCP}."
        checks.append(Check("mcp", "warning", "the MCP server cannot start", remedy))
    return checks


def _check_agent(project: Project, agent: Agent) -> Iterator[Check]:
    yield _check_parts(project, agent)
    yield _check_firing(project, agent)


def _check_parts(project: Project, agent: Agent) -> Check:
    parts = parts_of(agent, project)
    try:
        stale = [part for part in parts if edit(project.root / part.file, part.add, part.name)]
    except HandoverError as error:
        return Check(agent.NAME, "error", f"{agent.TITLE}: {error.message}", error.hint)
    message = f"{agent.TITLE} has {_part_names([part for part in parts if part not in stale])}"
    if not stale:
        return Check(agent.NAME, "ok", message)
    message += f"; missing or out of date: {', '.join(f'{p.name} in {p.file}' for p in stale)}"
    return Check(agent.NAME, "warning", message, f"Run `handover init --agent {agent.NAME}`.")


def _part_names(parts: list[Part]) -> str:
    return ", ".join(dict.fromkeys(part.name for part in parts)) or "nothing"


def _check_firing(project: Project, agent: Agent) -> Check:
    name, subject = f"{agent.NAME}-hooks", f"{agent.TITLE}'s hooks"
    if switched_off():
        return Check(name, "warning", f"{subject} are switched off", f"Unset {SWITCH}.")
    for switch in agent.DIALECT.switches(project.root):
        found = setting_in(switch.files, switch.key)
        if found and switch.is_off(found.value):
            remedy = f"Remove `{switch.key}` from {shown_path(found.file, project.root)}."
            return Check(name, "warning", f"{subject} are switched off", remedy)
    firing = last_firing(project.root, agent.NAME)
    if firing is None:
        return Check(name, "warning", f"{subject} have never fired here", f"Next, {agent.TRUST}.")
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(firing.time))
    if firing.error:
        message = f"{subject} last fired at {when}, and {firing.error}"
        return Check(name, "warning", message, "`handover check` should show the same fault.")
    return Check(name, "ok", f"{subject} last fired at {when}")
