"""The agents' share of `init` and `uninstall`."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial, reduce
from importlib.util import find_spec
from pathlib import Path

from handover.agents.firing import last_firing
from handover.agents.install.parts import Part, Rewrite, parts_of
from handover.agents.protocol import Agent
from handover.agents.table import AGENTS, agent_named, agents_in
from handover.errors import HandoverError
from handover.files import decode
from handover.gate.install.plan import Edit, edit, name_of, read_text
from handover.git import history
from handover.git.repo import literal
from handover.project import Project

NAMES = sorted(AGENTS)
INSTALL_MCP = "install the `mcp` extra, as in `pipx install --force '.[mcp]'` in handover's clone"


def detected(project: Project) -> list[str]:
    """The agents that the repository seems to use, and that are not set up yet."""
    return [agent.NAME for agent in agents_in(project.root) if not is_set_up(project, agent)]


def is_set_up(project: Project, agent: Agent) -> bool:
    part = parts_of(agent, project.root)[0]
    text = read_text(project.root / part.file)
    try:
        return part.remove(text) != text
    except HandoverError:
        # Only a file that mentions us is parsed, so this one was set up and has been damaged.
        return True


def plan_install(project: Project, names: Iterable[str]) -> list[Edit]:
    """The edits that set up these agents, and bring up to date those that were set up before."""
    agents = [agent_named(name) for name in names]
    agents += [agent for agent in AGENTS.values() if is_set_up(project, agent)]
    files: dict[Path, list[Part]] = {}
    for agent in agents:
        for part in parts_of(agent, project.root):
            files.setdefault(project.inside(part.file).resolve(), []).append(part)
    return [e for path, parts in files.items() for e in _edit(path, parts, partial(_added, parts))]


def plan_uninstall(project: Project) -> list[Edit]:
    """The edits that take every agent's parts out again."""
    files: dict[Path, list[Part]] = {}
    for agent in AGENTS.values():
        for part in parts_of(agent, project.root):
            # Nothing was ever written through a link that leads outside.
            with suppress(HandoverError):
                files.setdefault(project.inside(part.file).resolve(), []).append(part)
    return [
        change
        for path, parts in files.items()
        for change in _edit(path, parts, partial(_restored, project, path, parts))
    ]


def next_steps(project: Project, names: Iterable[str]) -> list[str]:
    """What the user must still do before these agents run what was installed."""
    # A new clone has the files already, and its user has yet to trust them.
    untried = (name for name in NAMES if not last_firing(project.root, name))
    cloned = (AGENTS[name] for name in untried if is_set_up(project, AGENTS[name]))
    agents = list(dict.fromkeys([*map(agent_named, names), *cloned]))
    steps = [f"{agent.TITLE}: {agent.TRUST}." for agent in agents if agent.TRUST]
    if agents and not find_spec("mcp"):
        steps.append(f"For the MCP server, {INSTALL_MCP}.")
    return steps


def _edit(path: Path, parts: list[Part], rewrite: Rewrite) -> list[Edit]:
    purpose = " and ".join(dict.fromkeys(part.name for part in parts))
    return edit(path, rewrite, f"the agent's {purpose}")


def _added(parts: list[Part], text: str | None) -> str | None:
    return reduce(lambda result, part: part.add(result), parts, text)


def _removed(parts: list[Part], text: str | None) -> str | None:
    return reduce(lambda result, part: part.remove(result), parts, text)


def _restored(project: Project, path: Path, parts: list[Part], text: str | None) -> str | None:
    """A file without our parts. Only git knows whether an empty list or file was there before."""
    rest = _removed(parts, text)
    if rest == text:
        return text
    with suppress(HandoverError):
        earlier = (old for old in _committed(project, path) if _removed(parts, old) == old)
        original = next(earlier, None)
        if _removed(parts, _added(parts, original)) == rest:
            return original
    return rest


def _committed(project: Project, path: Path) -> Iterator[str | None]:
    """Each committed text of a file, newest first. None stands for its deletion."""
    name = name_of(path, project.root)
    for commit in history.commits(project.repo, "HEAD", "--", *literal([name])):
        for blob in (change.new for change in commit.changes):
            yield decode(project.repo.blobs([blob])[blob]) if blob else None
