"""What an agent tells a hook and what the hook answers, in the same terms for every agent.

Nothing here runs git or loads the config, so a handler pays for those only if it needs them.
"""

import json
import os
from pathlib import Path
from typing import NamedTuple

from handover.agents.base import Dialect, Payload
from handover.agents.table import AGENTS
from handover.errors import HandoverError
from handover.model import Caller

_SIGNS_OF_A_LEDGER = (".handover", "HANDOVER_LOG.md")


class Answer(NamedTuple):
    """What a handler has to say. With neither text, the agent just goes on."""

    context: str = ""
    """Text for the model to read."""
    block: str = ""
    """Why the agent may not do what it is about to."""


class Call(NamedTuple):
    caller: Caller
    dialect: Dialect
    payload: Payload
    borrowed: bool
    """Whether the agent is running a hook from another agent's file."""
    is_heard: bool = True
    """Whether the model gets the context with which this event is answered."""
    can_refuse: bool = False
    """Whether an answer to this event can stop what the agent is about to do."""

    @property
    def event(self) -> str:
        """The agent's name for the event, if the payload shows it."""
        if "toolName" in self.payload:
            # Copilot CLI names no event to its own hooks.
            return "postToolUse" if "toolResult" in self.payload else "preToolUse"
        return first_text(self.payload, "hook_event_name")

    @property
    def subagent(self) -> str:
        """The id of the subagent that is calling, if the payload tells it from its parent."""
        return first_text(self.payload, "agent_id", "agentId", "subagent_id")

    @property
    def transcript(self) -> str:
        return first_text(self.payload, "transcript_path", "transcriptPath")

    @property
    def last_words(self) -> str:
        """The end of the agent's turn, if the payload has it."""
        return first_text(self.payload, "last_assistant_message", "prompt_response")

    @property
    def loops(self) -> int:
        """How often a stop hook has sent the agent back in this conversation, if it counts that."""
        count = self.payload.get("loop_count")
        return count if isinstance(count, int) else 0

    @property
    def may_block(self) -> bool:
        """False if the session has no id, or the turn was cut short or has been blocked already."""
        if not self.caller.session or self.payload.get("stop_hook_active"):
            return False
        return bool(self.payload.get("status", "completed") == "completed")

    def roots(self) -> list[Path]:
        """Return the working trees with a ledger that the session is in, the likeliest first."""
        workspace = self.payload.get("workspace_roots")
        named = [
            self.payload.get("cwd"),
            *(workspace if isinstance(workspace, list) else ()),
            os.environ.get(self.dialect.home_variable),
        ]
        paths = [native_path(name) for name in named if isinstance(name, str)]
        folders = [Path(path) for path in paths if os.path.isdir(path)]
        roots = dict.fromkeys(map(_root_of, folders or [Path.cwd()]))
        return [root for root in roots if root and _keeps_a_ledger(root)]


def read_call(stdin: bytes, declared: str) -> Call:
    """Cursor and Copilot run Claude's hooks too, so the payload overrules the `declared` agent."""
    payload = json.loads(stdin.decode("utf-8-sig", "replace").strip() or "{}")
    if not isinstance(payload, dict):
        raise HandoverError("the hook's payload is not a JSON object")
    senders = (name for name, agent in AGENTS.items() if agent.DIALECT.sent(payload))
    name = next(senders, declared or "claude")
    if name not in AGENTS:
        raise HandoverError(f"no hooks for agent {name!r}")
    caller = Caller(name, first_text(payload, "session_id", "sessionId", "conversation_id"))
    return Call(caller, AGENTS[name].DIALECT, payload, borrowed=declared not in ("", name))


def first_text(payload: Payload, *keys: str) -> str:
    """Return the first text that the payload has under any of the keys."""
    for key in keys:
        if isinstance(text := payload.get(key), str) and text:
            return text
    return ""


def native_path(path: str) -> str:
    """Return a path from a payload as this system reads it."""
    path = path.replace("\\", "/")
    # On Windows, Cursor writes a drive as `/c:/` and Git Bash as `/c/`.
    if os.name == "nt" and path[:1] == "/" and path[2:3] in (":", "/"):
        return f"{path[1]}:{path[2:].removeprefix(':')}"
    return path


def _root_of(folder: Path) -> Path | None:
    folder = folder.resolve()
    return next((outer for outer in (folder, *folder.parents) if (outer / ".git").exists()), None)


def _keeps_a_ledger(root: Path) -> bool:
    return any((root / name).exists() for name in _SIGNS_OF_A_LEDGER)
