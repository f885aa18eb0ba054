"""What handover needs to know of an agent, and the conventions that several agents share.

Each agent's module fits `Agent`. What each calls a hook's event is in `hooks/events.py`.
"""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol

from handover.model import Caller

Json = dict[str, Any]
Payload = Mapping[str, Any]
"""What an agent sends a hook on stdin."""

TIMEOUT_SECONDS = 30
# Codex may show a model nothing of a skill but its name.
SKILL = "handover-wrap-up"
MAP_SKILL = "handover-map"

# Slugs longer than this are cut and given a hash.
_LONGEST_SLUG = 200


class Switch(NamedTuple):
    """A setting with which a user turns an agent's hooks off."""

    key: str
    """With dots between nested keys."""
    files: list[Path]
    """Where it may be set. The first that sets it wins."""
    is_off: Callable[[object], bool]


class ProposedPlan(NamedTuple):
    """What an agent left its plan mode with."""

    text: str
    approved: bool
    """False if the agent was let go on without asking a person."""


class Dialect(NamedTuple):
    """How an agent's hooks are configured, and how to recognise its payloads."""

    file: str
    handler: Callable[[str], Json] | None
    """The element of an event's list that runs a shell command. None if `file` is a plugin."""
    sent: Callable[[Payload], bool]
    """Whether a payload is this agent's, given that no agent before it in the table claimed it."""
    header: Payload = MappingProxyType({})
    """Top-level keys that the file must have."""
    home_variable: str = ""
    """Holds the folder where the session began, if the payload's `cwd` follows the agent's `cd`."""
    command_keys: tuple[str, ...] = ("command",)
    """The keys of a handler that hold its command line."""
    local_map: str = ""
    """The instruction file that the agent loads by itself from each folder that it reads in."""
    last_summary: Callable[[str], str | None] = lambda transcript: None
    """Part of a transcript's latest compaction summary, or "" for none. None if it cannot tell."""
    proposed_plan: Callable[[Payload], ProposedPlan | None] | None = None
    """If it has a plan mode that tells a hook, the plan of a payload. A rejected one is none."""
    opening_plan: Callable[[Payload], str | None] | None = None
    """The approved plan that a session began with, or "". None if it cannot tell yet."""
    switches: Callable[[Path], list[Switch]] = lambda root: []
    """From a repository's root, the settings that can turn the hooks off there."""
    exit_status: Callable[[Payload], int | None] = lambda payload: None
    """How a shell command ended, if this is the payload after one and shows it."""

    def entry(self, command: str, matcher: str = "") -> Json:
        """Return the element of an event's list that runs a command, for the tools that match."""
        assert self.handler
        return {"matcher": matcher, **self.handler(command)} if matcher else self.handler(command)


class McpConfig(NamedTuple):
    """Where a project lists its MCP servers."""

    file: str
    key: str
    server: Callable[[list[str]], Json]
    """The value that starts a server with this command line."""
    workspace: str = ""
    """What the agent replaces with the project's folder, if it may start a server elsewhere."""


class Subagent(NamedTuple):
    name: str
    description: str
    instructions: str


class Agent(Protocol):
    NAME: str
    TITLE: str
    SIGNS: tuple[str, ...]
    """Files and folders that show that a repository is worked on with this agent."""
    DIALECT: Dialect
    MCP: McpConfig
    ADAPTER: str
    """The instruction file that it reads instead of AGENTS.md, if any."""
    TRUST: str
    """What a user must still do before it runs what was installed."""

    def caller(self) -> Caller | None:
        """The agent and its session, if the environment is that of its shell."""

    def transcripts(self, root: Path) -> Iterable[Path]:
        """Files that may be sessions in the repository at `root`. Their content decides."""

    def subagent_file(self, subagent: Subagent) -> tuple[str, str]:
        """The path and text that define a subagent."""


def nested_handler(command: str, timeout: int = TIMEOUT_SECONDS) -> Json:
    return {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}


def stdio_server(command: list[str]) -> Json:
    return {"command": command[0], "args": command[1:]}


def names_session(variable: str, payload: Payload) -> bool:
    """Whether an environment variable holds the payload's session id."""
    return variable in os.environ and os.environ[variable] == payload.get("session_id")


def shell_caller(agent: str, flag: str, *session_variables: str) -> Caller | None:
    """The caller, if the agent's shell has set any of the variables."""
    session = next(filter(None, map(os.environ.get, session_variables)), "")
    return Caller(agent, session) if session or os.environ.get(flag) else None


def data_folder(variable: str, default: str) -> Path:
    """The folder that a variable names, or else one in the user's home."""
    return Path(os.environ.get(variable) or Path.home() / default).expanduser()


def slug(folder: Path | str) -> str:
    """A path as agents spell it in a folder's name. Different paths can have the same slug."""
    return re.sub(r"[^A-Za-z0-9]", "-", str(folder))


def project_folders(projects: Path, root: Path) -> Iterator[Path]:
    """The folders in `projects` whose slug is that of `root`, or may be that of one under it."""
    # On Windows, an editor writes the drive letter in lower case.
    start = slug(root)[:_LONGEST_SLUG].lower()
    for folder in projects.glob("*"):
        if f"{folder.name}-".lower().startswith(f"{start}-"):
            yield folder


def markdown_subagent(subagent: Subagent, **fields: str) -> str:
    """Front matter and instructions. A JSON string is a YAML string too, whatever it holds."""
    fields |= {"description": subagent.description}
    lines = [f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in fields.items()]
    return "\n".join(["---", *lines, "---", "", subagent.instructions.strip(), ""])


def is_part_of(folder: Path, root: Path) -> bool:
    """Whether a folder is in this working tree, and not in a worktree or clone kept inside it."""
    if not folder.is_absolute() or not (folder := folder.resolve()).is_relative_to(root):
        return False
    between = [folder, *folder.parents][: len(folder.parts) - len(root.parts)]
    return not any((outer / ".git").exists() for outer in between)
