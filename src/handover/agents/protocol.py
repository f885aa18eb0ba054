"""What handover needs to know of an agent. Each agent's module fills this in."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, Protocol

from handover.model import Caller

Json = dict[str, Any]
Payload = Mapping[str, Any]
"""What an agent sends a hook on stdin."""
Event = Literal["start", "prompt", "stop"]
EVENTS: tuple[Event, ...] = ("start", "prompt", "stop")


class Dialect(NamedTuple):
    """How an agent's hooks are configured, and what they are to answer."""

    file: str
    events: Mapping[Event, str]
    """The agent's own names for them."""
    handler: Callable[[str], Json]
    """The element of an event's list that runs a shell command."""
    sent: Callable[[Payload], bool]
    """Whether a payload is this agent's, given that no agent before it in the table claimed it."""
    context: Callable[[str], Json]
    """The reply that adds text to a starting session."""
    block: Callable[[str], Json]
    """The reply that sends a stopping agent back to work, with the reason."""
    header: Payload = MappingProxyType({})
    """Top-level keys that the file must have."""
    go_on: Payload = MappingProxyType({})
    """The reply that lets a prompt through."""
    home_variable: str = ""
    """Holds the folder where the session began, if the payload's `cwd` follows the agent's `cd`."""


class McpConfig(NamedTuple):
    """Where a project lists its MCP servers."""

    file: str
    key: str
    server: Callable[[list[str]], Json]
    """The value that starts a server with this command line."""


class Subagent(NamedTuple):
    name: str
    description: str
    instructions: str


class Agent(Protocol):
    NAME: str
    TITLE: str
    SIGNS: tuple[str, ...]
    """Files and folders that show that a repository is worked on with this agent."""
    DIALECT: Dialect | None
    MCP: McpConfig
    ADAPTER: str
    """The instruction file that it reads instead of AGENTS.md, if any."""
    TRUST: str
    """What a user must still do before it runs what was installed."""

    def caller(self) -> Caller | None:
        """The agent and its session, if the environment is that of its shell."""

    def transcripts(self, root: Path) -> Iterable[Path]:
        """Files that may be sessions in the repository at `root`. Their content has the say."""

    def subagent_file(self, subagent: Subagent) -> tuple[str, str]:
        """The path and text that define a subagent."""
