"""OpenCode. It has no command hooks, so `hooks/opencode.js` is a plugin that runs ours."""

from collections.abc import Iterable
from pathlib import Path

from handover.agents import base
from handover.agents.base import Dialect, McpConfig, Subagent
from handover.model import Caller

NAME = "opencode"
TITLE = "OpenCode"
SIGNS: tuple[str, ...] = (".opencode", "opencode.json", "opencode.jsonc")
ADAPTER = ""
TRUST = "start it again, so that it loads the plugin"
MCP = McpConfig("opencode.json", "mcp", lambda command: {"type": "local", "command": command})
DIALECT = Dialect(
    # Release 0.1.0 would take a new file in `.opencode/plugins/` for work that needs an entry.
    file=".handover/opencode.js",
    handler=None,
    sent=lambda payload: "opencode" in payload,
    local_map="AGENTS.md",
    exit_status=lambda payload: status if type(status := payload.get("exit")) is int else None,
)


def caller() -> Caller | None:
    # Our plugin sets the second variable.
    return base.shell_caller(NAME, "OPENCODE", "OPENCODE_SESSION_ID")


def transcripts(root: Path) -> Iterable[Path]:
    # Sessions are in a database. `opencode export` writes one out.
    return ()


def subagent_file(subagent: Subagent) -> tuple[str, str]:
    text = base.markdown_subagent(subagent, mode="subagent")
    return f".opencode/agents/{subagent.name}.md", text
