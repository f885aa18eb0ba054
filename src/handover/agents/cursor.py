"""Cursor, as its documentation describes it."""

from collections.abc import Iterator
from pathlib import Path

from handover.agents import base
from handover.agents.base import Dialect, Json, McpConfig, Subagent
from handover.model import Caller

NAME = "cursor"
TITLE = "Cursor"
SIGNS: tuple[str, ...] = (".cursor", ".cursorrules")
ADAPTER = ""
TRUST = "trust the workspace and approve the MCP server; scripts pass --trust --approve-mcps"


def _server(command: list[str]) -> Json:
    return {"type": "stdio", **base.stdio_server(command)}


MCP = McpConfig(".cursor/mcp.json", "mcpServers", _server, "${workspaceFolder}")
DIALECT = Dialect(
    file=".cursor/hooks.json",
    header={"version": 1},
    handler=lambda command: {"command": command, "timeout": base.TIMEOUT_SECONDS},
    sent=lambda payload: "cursor_version" in payload or "conversation_id" in payload,
    local_map="AGENTS.md",
)


def caller() -> Caller | None:
    return base.shell_caller(NAME, "CURSOR_AGENT", "CURSOR_CONVERSATION_ID")


def transcripts(root: Path) -> Iterator[Path]:
    # The files do not name their folder, so `shop-admin` could not be told from `shop/admin`.
    # Only the root's own slug counts.
    for folder in (base.data_folder("CURSOR_DATA_DIR", ".cursor") / "projects").glob("*"):
        if _words(folder.name) == _words(root):
            yield from folder.glob("agent-transcripts/*.jsonl")
            yield from folder.glob("agent-transcripts/*/*.jsonl")


def _words(path: Path | str) -> list[str]:
    """Cursor drops a slug's leading and doubled dashes, and lowers the drive letter."""
    return base.slug(path).lower().replace("-", " ").split()


def subagent_file(subagent: Subagent) -> tuple[str, str]:
    text = base.markdown_subagent(subagent, name=subagent.name)
    return f".cursor/agents/{subagent.name}.md", text
