"""What is installed for each agent, as changes to files' texts that can be made and undone.

The texts that agents read: our block in AGENTS.md, the files that point to it, the skill.

Our hooks and our MCP server in an agent's config files. None stands for no file.

The agents' share of `init` and `uninstall`.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial, reduce
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from handover.agents.base import EVENTS, SKILL, Agent, Dialect, McpConfig, Payload
from handover.agents.sessions import last_firing
from handover.agents.table import AGENTS, agent_named, agents_in
from handover.errors import HandoverError
from handover.files import decode
from handover.git import history
from handover.git.repo import literal
from handover.install import config_text
from handover.install.commands import hook_command, server_command
from handover.install.config_text import Place
from handover.install.plan import Edit, edit, name_of, read_text
from handover.project import Project
from handover.render import render
from handover.text import marked
from handover.text.marked import without_block

Rewrite = Callable[[str | None], str | None]


class Part(NamedTuple):
    name: str
    file: str
    add: Rewrite
    remove: Rewrite


def parts_of(agent: Agent, root: Path) -> list[Part]:
    """An agent's parts. The first is in a file of its own, and so shows that it was set up."""
    parts = []
    if dialect := agent.DIALECT:
        add = partial(with_hooks, agent.NAME, dialect)
        parts.append(Part("hooks", dialect.file, add, partial(without_hooks, dialect)))
    add = partial(with_server, agent.MCP)
    parts.append(Part("MCP server", agent.MCP.file, add, partial(without_server, agent.MCP)))
    add = partial(with_constitution, root)
    parts.append(Part("instructions", CONSTITUTION, add, without_block))
    # Many repositories link one of these files to the other.
    if agent.ADAPTER and (root / agent.ADAPTER).resolve() != (root / CONSTITUTION).resolve():
        point = partial(with_pointer, root)
        parts.append(Part(f"pointer to {CONSTITUTION}", agent.ADAPTER, point, without_block))
    add = partial(with_skill, root)
    return parts + [Part("skill", file, add, without_skill) for file in SKILL_FILES]


CONSTITUTION = "AGENTS.md"
# Claude Code reads only the first folder, and Codex and Gemini CLI only the second.
SKILL_FILES = (f".claude/skills/{SKILL}/SKILL.md", f".agents/skills/{SKILL}/SKILL.md")

_IMPORT = re.compile(r"^[ \t\ufeff]*@(\./)?AGENTS\.md\s", re.MULTILINE)
_FRONT_MATTER = re.compile(r"\ufeff?---\r?\n.*?\n---\r?\n", re.DOTALL)


def with_constitution(root: Path, text: str | None) -> str:
    body = render("agents/constitution.md.j2", root, skill=SKILL, skill_file=SKILL_FILES[1])
    return marked.with_block(text, body, marked.HTML)


def with_pointer(root: Path, text: str | None) -> str | None:
    """A file that imports AGENTS.md by itself needs nothing from us."""
    if not marked.has_block(text) and _IMPORT.search(f"{text}\n"):
        return text
    return marked.with_block(text, render("agents/adapter.md.j2", root), marked.HTML)


def with_skill(root: Path, text: str | None) -> str:
    """Front matter must come first, so it is outside the block. A user's own skill stays."""
    if text is not None and not marked.has_block(text):
        return text
    text = text or render("agents/skill-head.md.j2", root, skill=SKILL)
    return marked.with_block(text, render("agents/skill.md.j2", root), marked.HTML)


def without_skill(text: str | None) -> str | None:
    rest = marked.without_block(text)
    return None if rest != text and _FRONT_MATTER.fullmatch(rest or "") else rest


SERVER = "handover"

_OUR_HOOK = re.compile(rf"\bhandover hook ({'|'.join(EVENTS)})\b")
_BOM = "\ufeff"


def with_hooks(agent: str, dialect: Dialect, text: str | None) -> str:
    """Ours go last, as Codex trusts hooks by position. One that a user has adjusted stays so."""
    text = _json_object(text)
    for key, value in dialect.header.items():
        text = _with_default(text, [], key, value)
    text = _with_default(text, [], "hooks", {})
    for event, name in dialect.events.items():
        text = _with_default(text, ["hooks"], name, [])
        if not any(_our_handlers(config_text.value_at(text, ["hooks", name]), ["hooks", name])):
            handler = dialect.handler(hook_command(agent, event))
            text = config_text.append(text, ["hooks", name], handler)
    return text


def without_hooks(dialect: Dialect, text: str | None) -> str | None:
    if text is None or not _OUR_HOOK.search(text):
        return text
    handlers = _our_handlers(config_text.load_json(_json_object(text)).get("hooks"), ["hooks"])
    return _without(text, list(handlers), dialect.header)


def with_server(config: McpConfig, text: str | None) -> str:
    """A server that already has our name is the user's choice, and stays."""
    server = config.server(server_command())
    if config.file.endswith(".toml"):
        return config_text.with_table(text or "", config.key, SERVER, server)
    text = _with_default(_json_object(text), [], config.key, {})
    return _with_default(text, [config.key], SERVER, server)


def without_server(config: McpConfig, text: str | None) -> str | None:
    if text is None or SERVER not in text:
        return text
    is_toml = config.file.endswith(".toml")
    servers = (
        config_text.load_toml(text) if is_toml else config_text.load_json(_json_object(text))
    ).get(config.key)
    server = servers.get(SERVER) if isinstance(servers, dict) else None
    if server_command()[-1] not in _strings(server):
        return text
    if is_toml:
        return config_text.without_table(text, config.key, SERVER) or None
    return _without(text, [[config.key, SERVER]], {})


def _strings(server: object) -> list[object]:
    """The words of a server's command line, whichever key holds them."""
    lists = server.values() if isinstance(server, dict) else ()
    return [word for words in lists if isinstance(words, list) for word in words]


def _json_object(text: str | None) -> str:
    if text is None or not text.removeprefix(_BOM).strip():
        return "{}\n"
    if not isinstance(config_text.load_json(text), dict):
        raise _wrong_shape("the file", "an object")
    return text


def _with_default(text: str, place: Place, key: str, value: object) -> str:
    holder = config_text.value_at(text, place)
    if key not in holder:
        return config_text.append(text, place, value, key)
    if isinstance(value, dict | list) and not isinstance(holder[key], type(value)):
        raise _wrong_shape(f"`{key}`", "an object" if isinstance(value, dict) else "a list")
    return text


def _wrong_shape(what: str, wanted: str) -> HandoverError:
    return HandoverError(f"{what} is not {wanted}", hint="Fix the file and run this again.")


def _our_handlers(value: object, place: Place) -> Iterator[Place]:
    """Where the objects that run our hooks are, at any depth."""
    if isinstance(value, dict):
        if any(isinstance(part, str) and _OUR_HOOK.search(part) for part in value.values()):
            yield place
            return
        for key, part in value.items():
            yield from _our_handlers(part, [*place, key])
    elif isinstance(value, list):
        for position, part in enumerate(value):
            yield from _our_handlers(part, [*place, position])


def _without(text: str, places: list[Place], header: Payload) -> str | None:
    """The text without these values, nor the lists, objects or file that held only them."""
    # From the last, so that the positions of the others hold.
    for place in reversed(places):
        while place[1:] and len(config_text.value_at(text, place[:-1])) == 1:
            place = place[:-1]
        text = config_text.remove(text, place)
    return None if places and config_text.load_json(text) == header and "/" not in text else text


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
