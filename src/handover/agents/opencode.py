"""OpenCode, as its documentation describes it. It has no command hooks."""

from collections.abc import Iterable
from pathlib import Path

from handover.agents import base
from handover.agents.base import Dialect, McpConfig, Subagent
from handover.model import Caller

NAME = "opencode"
TITLE = "OpenCode"
SIGNS: tuple[str, ...] = (".opencode", "opencode.json", "opencode.jsonc")
ADAPTER = ""
TRUST = ""
MCP = McpConfig("opencode.json", "mcp", lambda command: {"type": "local", "command": command})
DIALECT: Dialect | None = None


def caller() -> Caller | None:
    return base.shell_caller(NAME, "OPENCODE")


def transcripts(root: Path) -> Iterable[Path]:
    # Sessions are in a database. `opencode export` writes one out.
    return ()


def subagent_file(subagent: Subagent) -> tuple[str, str]:
    text = base.markdown_subagent(subagent, mode="subagent")
    return f".opencode/agents/{subagent.name}.md", text
