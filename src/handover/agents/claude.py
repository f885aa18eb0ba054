"""Claude Code."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from handover.agents import base
from handover.agents.base import Dialect, McpConfig, Payload, ProposedPlan, Subagent, Switch
from handover.model import Caller
from handover.system import is_terminal

NAME = "claude"
TITLE = "Claude Code"
SIGNS: tuple[str, ...] = (".claude", "CLAUDE.md")
ADAPTER = "CLAUDE.md"
TRUST = "start it at the repository's root, accept the folder, and approve the MCP server"
MCP = McpConfig(".mcp.json", "mcpServers", base.stdio_server)

_SESSION = "CLAUDE_CODE_SESSION_ID"
_STDERR = 2
_NO_PLAIN_SUCCESS = ("interrupted", "backgroundTaskId", "returnCodeInterpretation")


def _sent(payload: Payload) -> bool:
    return base.names_session(_SESSION, payload)


def _switches(root: Path) -> list[Switch]:
    home = base.data_folder("CLAUDE_CONFIG_DIR", ".claude")
    files = [root / ".claude/settings.local.json", root / ".claude/settings.json"]
    return [Switch("disableAllHooks", [*files, home / "settings.json"], bool)]


def _proposed_plan(payload: Payload) -> ProposedPlan | None:
    """The tool has a response only if it ran, which a rejection prevents."""
    response = payload.get("tool_response")
    if payload.get("tool_name") != "ExitPlanMode" or not isinstance(response, dict):
        return None
    text = response.get("plan")
    # A subagent's plan goes to the agent that started it, and is no plan of the user's.
    if not isinstance(text, str) or response.get("isAgent") or not text.strip():
        return None
    return ProposedPlan(text, approved=not response.get("awaitingLeaderApproval"))


def _exit_status(payload: Payload) -> int | None:
    """A command that succeeds has no status. Nor has one that goes on in the background."""
    if payload.get("tool_name") not in ("Bash", "PowerShell"):
        return None
    if "error" in payload:
        found = re.match(r"Exit code (\d{1,10})\b", str(payload["error"]))
        return int(found[1]) if found and not payload.get("is_interrupt") else None
    response = payload.get("tool_response")
    if not isinstance(response, dict) or "stdout" not in response:
        return None
    return None if any(map(response.get, _NO_PLAIN_SUCCESS)) else 0


def _opening_plan(payload: Payload) -> str | None:
    """Approving with "clear context" runs no hook. The plan is the next session's first message."""
    with suppress(OSError, ValueError), open(str(payload.get("transcript_path")), "rb") as file:
        for record in map(json.loads, file):
            if record.get("type") == "user":
                # A forked session starts with a copy of its parent's records.
                is_own = record.get("sessionId") == payload.get("session_id")
                return str(record.get("planContent") or "") if is_own else ""
    return None


DIALECT = Dialect(
    file=".claude/settings.json",
    handler=base.nested_handler,
    sent=_sent,
    local_map="CLAUDE.md",
    proposed_plan=_proposed_plan,
    opening_plan=_opening_plan,
    switches=_switches,
    exit_status=_exit_status,
    home_variable="CLAUDE_PROJECT_DIR",
)


def caller() -> Caller | None:
    found = base.shell_caller(NAME, "CLAUDECODE", _SESSION)
    # The editor extension sets CLAUDECODE in people's terminals too. The agent's shell has none.
    return None if found and not found.session and is_terminal(_STDERR) else found


def transcripts(root: Path) -> Iterator[Path]:
    projects = base.data_folder("CLAUDE_CONFIG_DIR", ".claude") / "projects"
    for folder in base.project_folders(projects, root):
        # Subagents' files are in folders below; older versions put them here, as `agent-*`.
        yield from (file for file in folder.glob("*.jsonl") if not file.name.startswith("agent-"))


def subagent_file(subagent: Subagent) -> tuple[str, str]:
    text = base.markdown_subagent(subagent, name=subagent.name)
    return f".claude/agents/{subagent.name}.md", text
