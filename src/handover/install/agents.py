"""What `init` adds to each agent's files, and how `uninstall` takes it out.

An agent gets several parts: hooks, the MCP server, instructions and the skill. Each part is a pair
of functions from a file's text to its new text, where None means that there is no such file.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from handover.agents.base import MAP_SKILL, SKILL, Agent, Dialect, McpConfig, Payload
from handover.agents.table import AGENTS, agent_named, agents_in
from handover.errors import HandoverError
from handover.files import decode
from handover.git import history
from handover.git.repo import literal
from handover.hooks.events import EVENTS, triggers_of
from handover.hooks.firing import last_firing
from handover.install import config_text
from handover.install.commands import (
    first_hook_command,
    first_server_command,
    hook_command,
    plans_hook_command,
    plugin_script,
    server_command,
)
from handover.install.config_text import Place
from handover.install.plan import Edit, Rewrite, edit, read_text, shown_path
from handover.project import Project
from handover.render import render
from handover.text import marked

NAMES = sorted(AGENTS)
INSTALL_MCP = "install the `mcp` extra, as in `pipx install --force '.[mcp]'` in handover's clone"

_SERVER = "handover"
_PLUGINS = "plugin"
_CONSTITUTION = "AGENTS.md"
_SKILL_TEMPLATES = {SKILL: "agents/skill", MAP_SKILL: "agents/map-skill"}
_OUR_HOOK = re.compile(rf"\bhandover hook ({'|'.join(EVENTS)})\b")
_IMPORT = re.compile(r"^[ \t\ufeff]*@(\./)?AGENTS\.md\s", re.MULTILINE)
_FRONT_MATTER = re.compile(r"\ufeff?---\r?\n.*?\n---\r?\n", re.DOTALL)
_BOM = "\ufeff"


class Part(NamedTuple):
    """One thing that an agent gets, and the file that holds it."""

    name: str
    file: str
    add: Rewrite
    remove: Rewrite
    renew: Rewrite | None = None
    """Replaces the command lines that an earlier release wrote, once `add` has run."""


def parts_of(agent: Agent, project: Project) -> list[Part]:
    """Return an agent's parts. No other agent shares the first, so it shows that it is set up."""
    root, dialect, mcp = project.root, agent.DIALECT, agent.MCP
    rewrites = (_with_server, _without_server, _with_renewed_server)
    server = Part("MCP server", mcp.file, *(partial(rewrite, mcp) for rewrite in rewrites))
    if dialect.handler:
        hooks = Part(
            "hooks",
            dialect.file,
            partial(_with_hooks, agent),
            partial(_without_hooks, dialect),
            partial(_with_renewed_hooks, agent),
        )
        parts = [hooks, server]
    else:
        add = partial(_with_plugin, agent.NAME)
        parts = [server, Part("plugin", dialect.file, add, marked.without_block)]
        add = partial(_with_plugin_listed, f"./{dialect.file}")
        remove = partial(_without_plugin_listed, f"./{dialect.file}")
        parts.append(Part("plugin", mcp.file, add, remove))
    add = partial(_with_constitution, project)
    parts.append(Part("instructions", _CONSTITUTION, add, marked.without_block))
    if agent.ADAPTER and not _is_constitution(project, agent.ADAPTER):
        point = partial(_with_pointer, root)
        parts.append(
            Part(f"pointer to {_CONSTITUTION}", agent.ADAPTER, point, marked.without_block)
        )
    for skill, template in _SKILL_TEMPLATES.items():
        add = partial(_with_skill, root, skill, template)
        parts += [Part("skill", file, add, _without_skill) for file in _skill_files(skill)]
    return [part._replace(file=project.followed(part.file)) for part in parts]


def _is_constitution(project: Project, name: str) -> bool:
    """Many repositories link one of their instruction files to the other."""
    files = {(project.root / project.followed(each)).resolve() for each in (name, _CONSTITUTION)}
    return len(files) == 1


def _skill_files(skill: str) -> list[str]:
    """Claude Code reads only the first folder, and Codex and Gemini CLI only the second."""
    return [f"{folder}/skills/{skill}/SKILL.md" for folder in (".claude", ".agents")]


def is_set_up(project: Project, agent: Agent) -> bool:
    part = parts_of(agent, project)[0]
    text = read_text(project.root / part.file)
    try:
        return part.remove(text) != text
    except HandoverError:
        # Only a file that mentions us is parsed, so this one was set up and has been damaged.
        return True


def detected(project: Project) -> list[str]:
    """Name the agents that the repository seems to use, and that are not set up yet."""
    return [agent.NAME for agent in agents_in(project.root) if not is_set_up(project, agent)]


def plan_install(project: Project, names: Iterable[str], *, renew: bool = False) -> list[Edit]:
    """Plan the edits that set up these agents, and add what is new to those set up before.

    Installed command lines change only with `renew`, since Codex then asks for trust again.
    """
    agents = [agent_named(name) for name in names]
    agents += [agent for agent in AGENTS.values() if is_set_up(project, agent)]
    files: dict[Path, list[Part]] = {}
    for agent in agents:
        for part in parts_of(agent, project):
            files.setdefault(project.inside(part.file).resolve(), []).append(part)
    edits = []
    for path, parts in files.items():
        edits += edit(path, partial(_with_parts, parts, renew=renew), _purpose(parts))
    return edits


def plan_uninstall(project: Project) -> list[Edit]:
    """Plan the edits that take every agent's parts out again."""
    files: dict[Path, list[Part]] = {}
    for agent in AGENTS.values():
        for part in parts_of(agent, project):
            # Nothing was ever written through a link that leads outside.
            with suppress(HandoverError):
                files.setdefault(project.inside(part.file).resolve(), []).append(part)
    edits = []
    for path, parts in files.items():
        edits += edit(path, partial(_restored, project, path, parts), _purpose(parts))
    return edits


def next_steps(project: Project, names: Sequence[str], edits: Sequence[Edit] = ()) -> list[str]:
    """Say what the user must still do for the agents. Without names, offer the detected ones."""
    agents = [agent_named(name) for name in names]
    for name in NAMES:
        if is_set_up(project, AGENTS[name]) and not _has_run_its_hooks(
            project, AGENTS[name], edits
        ):
            agents.append(AGENTS[name])
    steps = [f"{agent.TITLE}: {agent.TRUST}." for agent in dict.fromkeys(agents) if agent.TRUST]
    if agents and not find_spec("mcp"):
        steps.insert(0, f"For the MCP server, {INSTALL_MCP}. The hooks work without it.")
    if not names:
        for name in detected(project):
            steps.append(f"Have {name} brief itself and hand over: handover init --agent {name}")
    return steps


def _has_run_its_hooks(project: Project, agent: Agent, edits: Sequence[Edit]) -> bool:
    """If not, the user has yet to trust them: the clone is new, or the hooks are."""
    file = (project.root / agent.DIALECT.file).resolve()
    is_changing = any(change.path == file for change in edits)
    return not is_changing and last_firing(project.root, agent.NAME) is not None


def _purpose(parts: list[Part]) -> str:
    return "the agent's " + " and ".join(dict.fromkeys(part.name for part in parts))


def _with_parts(parts: list[Part], text: str | None, *, renew: bool = False) -> str | None:
    for part in parts:
        text = part.add(text)
        if renew and part.renew:
            text = part.renew(text)
    return text


def _without_parts(parts: list[Part], text: str | None) -> str | None:
    for part in parts:
        text = part.remove(text)
    return text


def _restored(project: Project, path: Path, parts: list[Part], text: str | None) -> str | None:
    """Take our parts out. Only git knows whether an empty list or file was there before them."""
    rest = _without_parts(parts, text)
    if rest == text:
        return text
    with suppress(HandoverError):
        earlier = (
            old for old in _committed_texts(project, path) if _without_parts(parts, old) == old
        )
        original = next(earlier, None)
        if _without_parts(parts, _with_parts(parts, original)) == rest:
            return original
    return rest


def _committed_texts(project: Project, path: Path) -> Iterator[str | None]:
    """Yield each committed text of a file, newest first. None stands for its deletion."""
    name = shown_path(path, project.root)
    for commit in history.commits(project.repo, "HEAD", pathspecs=literal([name])):
        for blob in (change.new for change in commit.changes):
            yield decode(project.repo.blobs([blob])[blob]) if blob else None


# The texts that agents read.


def _with_constitution(project: Project, text: str | None) -> str:
    """OpenCode reads CLAUDE.md only until there is an AGENTS.md, so one of ours points to it."""
    claudes = AGENTS["claude"].ADAPTER
    is_hidden = (
        marked.without_block(text) is None
        and not _is_constitution(project, claudes)
        and marked.without_block(read_text(project.root / claudes))
    )
    body = render(
        "agents/constitution.md.j2",
        project.root,
        skill=SKILL,
        skill_file=_skill_files(SKILL)[1],
        hidden_map=claudes if is_hidden else "",
    )
    return marked.with_block(text, body, marked.HTML)


def _with_pointer(root: Path, text: str | None) -> str | None:
    """A file that imports AGENTS.md by itself needs nothing from us."""
    if not marked.has_block(text) and _IMPORT.search(f"{text}\n"):
        return text
    return marked.with_block(text, render("agents/adapter.md.j2", root), marked.HTML)


def _with_skill(root: Path, skill: str, template: str, text: str | None) -> str:
    """Front matter must come first, so it is outside the block. A user's own skill stays."""
    if text is not None and not marked.has_block(text):
        return text
    text = text or render(f"{template}-head.md.j2", root, skill=skill)
    return marked.with_block(text, render(f"{template}.md.j2", root), marked.HTML)


def _without_skill(text: str | None) -> str | None:
    rest = marked.without_block(text)
    return None if rest != text and _FRONT_MATTER.fullmatch(rest or "") else rest


# The hooks and the server, in config files.


def _with_hooks(agent: Agent, text: str | None) -> str:
    """Add our hooks last, as Codex trusts hooks by position. One that a user adjusted stays."""
    text, dialect = _json_object(text), agent.DIALECT
    for key, value in dialect.header.items():
        text = _with_default(text, [], key, value)
    text = _with_default(text, [], "hooks", {})
    wanted: Counter[str] = Counter()
    for event, trigger in triggers_of(agent.NAME):
        name = trigger.name
        wanted[name] += 1
        text = _with_default(text, ["hooks"], name, [])
        ours = _our_handlers(config_text.value_at(text, ["hooks", name]), ["hooks", name])
        if len(list(ours)) < wanted[name]:
            command = plans_hook_command if trigger.only_for_plans else hook_command
            handler = dialect.entry(command(agent.NAME, event), trigger.matcher)
            text = config_text.append(text, ["hooks", name], handler)
    return text


def _with_renewed_hooks(agent: Agent, text: str | None) -> str:
    """Replace the lines of release 0.1.0 where they stand. A line that a user adjusted stays."""
    text = _json_object(text)
    for place in _our_handlers(config_text.load_json(text).get("hooks"), ["hooks"]):
        for event in EVENTS:
            if (
                first_hook_command(agent.NAME, event)
                not in config_text.value_at(text, place).values()
            ):
                continue
            line = hook_command(agent.NAME, event)
            for key in agent.DIALECT.command_keys:
                text = _with_default(text, place, key, line)
                if config_text.value_at(text, [*place, key]) == first_hook_command(
                    agent.NAME, event
                ):
                    text = config_text.replace(text, [*place, key], line)
    return text


def _with_plugin(agent: str, text: str | None) -> str:
    """A user's own file of that name stays."""
    if text is not None and not marked.has_block(text):
        return text
    return marked.with_block(text, plugin_script(agent, triggers_of(agent)), marked.SLASHES)


def _with_plugin_listed(path: str, text: str | None) -> str:
    text = _with_default(_json_object(text), [], _PLUGINS, [])
    is_listed = path in config_text.value_at(text, [_PLUGINS])
    return text if is_listed else config_text.append(text, [_PLUGINS], path)


def _without_plugin_listed(path: str, text: str | None) -> str | None:
    if text is None or path not in text:
        return text
    listed = config_text.load_json(_json_object(text)).get(_PLUGINS)
    if not isinstance(listed, list) or path not in listed:
        return text
    return _without_values(text, [[_PLUGINS, listed.index(path)]], {})


def _without_hooks(dialect: Dialect, text: str | None) -> str | None:
    if text is None or not _OUR_HOOK.search(text):
        return text
    handlers = _our_handlers(config_text.load_json(_json_object(text)).get("hooks"), ["hooks"])
    return _without_values(text, list(handlers), dialect.header)


def _our_handlers(value: object, place: Place) -> Iterator[Place]:
    """Yield the places of the objects that run our hooks, at any depth."""
    if isinstance(value, dict):
        if any(isinstance(part, str) and _OUR_HOOK.search(part) for part in value.values()):
            yield place
            return
        for key, part in value.items():
            yield from _our_handlers(part, [*place, key])
    elif isinstance(value, list):
        for position, part in enumerate(value):
            yield from _our_handlers(part, [*place, position])


def _with_server(config: McpConfig, text: str | None) -> str:
    """A server that already has our name is the user's choice, and stays."""
    server = config.server(server_command(config.workspace))
    if config.file.endswith(".toml"):
        return config_text.with_table(text or "", config.key, _SERVER, server)
    text = _json_object(text)
    if _is_flat(config, text):
        return _with_default(text, [], _SERVER, server)
    text = _with_default(text, [], config.key, {})
    return _with_default(text, [config.key], _SERVER, server)


def _is_flat(config: McpConfig, text: str) -> bool:
    """Copilot CLI also takes servers at the top of the file, and a mixture might hide those."""
    top = config_text.load_json(text)
    servers = (value for value in top.values() if isinstance(value, dict))
    return (
        config == AGENTS["copilot"].MCP
        and config.key not in top
        and any("command" in server or "url" in server for server in servers)
    )


def _with_renewed_server(config: McpConfig, text: str | None) -> str | None:
    """Replace the server of release 0.1.0, unless the user has adjusted it."""
    load = config_text.load_toml if config.file.endswith(".toml") else config_text.load_json
    if load(text or "").get(config.key, {}).get(_SERVER) != config.server(first_server_command()):
        return text
    return _with_server(config, _without_server(config, text))


def _without_server(config: McpConfig, text: str | None) -> str | None:
    if text is None or _SERVER not in text:
        return text
    if config.file.endswith(".toml"):
        if _has_our_server(config_text.load_toml(text).get(config.key)):
            return config_text.without_table(text, config.key, _SERVER) or None
    elif _has_our_server(config_text.load_json(_json_object(text)).get(config.key)):
        return _without_values(text, [[config.key, _SERVER]], {})
    elif _has_our_server(config_text.load_json(text)):
        return _without_values(text, [[_SERVER]], {})
    return text


def _has_our_server(servers: object) -> bool:
    """Say whether the server with our name has our command line, under whichever key."""
    server = servers.get(_SERVER) if isinstance(servers, dict) else None
    values = server.values() if isinstance(server, dict) else ()
    return any(isinstance(words, list) and server_command()[-1] in words for words in values)


def _json_object(text: str | None) -> str:
    """Return the text, which must hold an object. A missing or blank file holds an empty one."""
    if text is None or not text.removeprefix(_BOM).strip():
        return "{}\n"
    if not isinstance(config_text.load_json(text), dict):
        raise _wrong_shape("the file", "an object")
    return text


def _with_default(text: str, place: Place, key: str, value: object) -> str:
    """Add a key to the object at `place`, unless it has it."""
    holder = config_text.value_at(text, place)
    if key not in holder:
        return config_text.append(text, place, value, key)
    if isinstance(value, dict | list) and not isinstance(holder[key], type(value)):
        raise _wrong_shape(f"`{key}`", "an object" if isinstance(value, dict) else "a list")
    return text


def _wrong_shape(what: str, wanted: str) -> HandoverError:
    return HandoverError(f"{what} is not {wanted}", hint="Fix the file and run this again.")


def _holds_one_value(holder: Collection[object]) -> bool:
    """A group's `matcher` means nothing without its hooks, so it does not count."""
    return len([member for member in holder if member != "matcher"]) == 1


def _without_values(text: str, places: list[Place], header: Payload) -> str | None:
    """Remove these values, and the lists, objects or file that held only them."""
    # From the last, so that the positions of the others hold.
    for place in reversed(places):
        while len(place) > 1 and _holds_one_value(config_text.value_at(text, place[:-1])):
            place = place[:-1]
        text = config_text.remove(text, place)
    has_comments = "/" in text
    if places and not has_comments and config_text.load_json(text) == header:
        return None
    return text
