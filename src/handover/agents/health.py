"""The agents' share of `doctor`: what is installed for each, and when its hooks last fired."""

import time
from collections.abc import Iterator
from importlib.util import find_spec

from handover.agents.firing import last_firing
from handover.agents.hooks import SWITCH, switched_off
from handover.agents.install.parts import Part, parts_of
from handover.agents.protocol import Agent
from handover.agents.setup import INSTALL_MCP, NAMES, detected, is_set_up
from handover.agents.table import AGENTS
from handover.errors import HandoverError
from handover.gate.install.checks import Check
from handover.gate.install.plan import edit
from handover.project import Project


def diagnose(project: Project) -> list[Check]:
    """A check or two for each agent that is set up, or that the repository seems to use."""
    agents = [AGENTS[name] for name in NAMES if is_set_up(project, AGENTS[name])]
    checks = [check for agent in agents for check in _checks(project, agent)]
    for name in detected(project):
        message = f"{AGENTS[name].TITLE} is not set up; `handover init --agent {name}` does that"
        checks.append(Check(name, "ok", message))
    if agents and not find_spec("mcp"):
        remedy = f"To use it, {INSTALL_MCP}."
        checks.append(Check("mcp", "warning", "the MCP server cannot start", remedy))
    return checks


def _checks(project: Project, agent: Agent) -> Iterator[Check]:
    yield _installed(project, agent)
    if agent.DIALECT:
        yield _fired(project, agent)


def _installed(project: Project, agent: Agent) -> Check:
    parts = parts_of(agent, project.root)
    try:
        stale = [part for part in parts if edit(project.root / part.file, part.add, part.name)]
    except HandoverError as error:
        return Check(agent.NAME, "error", f"{agent.TITLE}: {error.message}", error.hint)
    message = f"{agent.TITLE} has {_named([part for part in parts if part not in stale])}"
    if not stale:
        return Check(agent.NAME, "ok", message)
    message += f"; missing or out of date: {', '.join(f'{p.name} in {p.file}' for p in stale)}"
    return Check(agent.NAME, "warning", message, f"Run `handover init --agent {agent.NAME}`.")


def _named(parts: list[Part]) -> str:
    return ", ".join(dict.fromkeys(part.name for part in parts)) or "nothing"


def _fired(project: Project, agent: Agent) -> Check:
    name, subject = f"{agent.NAME}-hooks", f"{agent.TITLE}'s hooks"
    if switched_off():
        return Check(name, "warning", f"{subject} are switched off", f"Unset {SWITCH}.")
    firing = last_firing(project.root, agent.NAME)
    if firing is None:
        return Check(name, "warning", f"{subject} have never fired here", f"Next, {agent.TRUST}.")
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(firing.time))
    if firing.error:
        message = f"{subject} last fired at {when}, and {firing.error}"
        return Check(name, "warning", message, "`handover check` should show the same fault.")
    return Check(name, "ok", f"{subject} last fired at {when}")
