"""GitHub Copilot CLI."""

import re
from collections.abc import Iterator
from pathlib import Path

from handover.agents import base
from handover.agents.base import Dialect, Json, McpConfig, Payload, Subagent, Switch
from handover.model import Caller

NAME = "copilot"
TITLE = "Copilot CLI"
SIGNS: tuple[str, ...] = (
    ".github/copilot-instructions.md",
    ".github/copilot",
    ".github/instructions",
    ".github/agents",
    ".github/hooks",
)
ADAPTER = ""
TRUST = (
    "trust the folder; for `copilot -p` in one that is not trusted, set "
    "GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS and GITHUB_COPILOT_PROMPT_MODE_WORKSPACE_MCP"
)
MCP = McpConfig(".mcp.json", "mcpServers", base.stdio_server)

_COMMAND_KEYS = ("bash", "powershell")


def _handler(command: str) -> Json:
    commands = dict.fromkeys(_COMMAND_KEYS, command)
    return {"type": "command", **commands, "timeoutSec": base.TIMEOUT_SECONDS}


def _sent(payload: Payload) -> bool:
    # It sends camelCase to its own hooks, and Claude's keys plus a timestamp to Claude's.
    return "sessionId" in payload or "timestamp" in payload


def _switches(root: Path) -> list[Switch]:
    folder = root / ".github/copilot"
    home = base.data_folder("COPILOT_HOME", ".copilot")
    settings = [folder / "settings.local.json", folder / "settings.json", home / "settings.json"]
    # In a file of hooks, the key turns off that file alone.
    own = [root / ".github/hooks/handover.json"]
    return [Switch("disableAllHooks", files, bool) for files in (settings, own)]


def _exit_status(payload: Payload) -> int | None:
    result = payload.get("toolResult")
    if payload.get("toolName") not in ("bash", "powershell") or not isinstance(result, dict):
        return None
    last_line = str(result.get("textResultForLlm")).rstrip().rpartition("\n")[2]
    found = re.fullmatch(
        r"<(?:exited|shellId: \S+ completed) with exit code (\d{1,10})>", last_line
    )
    return int(found[1]) if found else None


DIALECT = Dialect(
    file=".github/hooks/handover.json",
    header={"version": 1},
    handler=_handler,
    sent=_sent,
    command_keys=_COMMAND_KEYS,
    switches=_switches,
    exit_status=_exit_status,
)


def caller() -> Caller | None:
    return base.shell_caller(NAME, "COPILOT_CLI", "COPILOT_AGENT_SESSION_ID")


def transcripts(root: Path) -> Iterator[Path]:
    sessions = base.data_folder("COPILOT_HOME", ".copilot") / "session-state"
    yield from sessions.glob("*/events.jsonl")
    yield from sessions.glob("*.jsonl")


def subagent_file(subagent: Subagent) -> tuple[str, str]:
    text = base.markdown_subagent(subagent, name=subagent.name)
    return f".github/agents/{subagent.name}.agent.md", text
