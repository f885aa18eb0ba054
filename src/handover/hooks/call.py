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

    @property
    def transcript(self) -> str:
        return _text(self.payload, "transcript_path", "transcriptPath")

    @property
    def last_words(self) -> str:
        """The end of the agent's turn, if the payload has it."""
        return _text(self.payload, "last_assistant_message", "prompt_response")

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
        folders = [Path(name) for name in named if isinstance(name, str) and os.path.isdir(name)]
        roots = dict.fromkeys(map(_root_of, folders or [Path.cwd()]))
        return [root for root in roots if root and _keeps_a_ledger(root)]


def read_call(stdin: bytes, declared: str) -> Call:
    """Cursor and Copilot run Claude's hooks too, so the payload overrules the `declared` agent."""
    payload = json.loads(stdin.decode("utf-8-sig", "replace").strip() or "{}")
    if not isinstance(payload, dict):
        raise HandoverError("the hook's payload is not a JSON object")
    dialects = {name: agent.DIALECT for name, agent in AGENTS.items() if agent.DIALECT}
    senders = (name for name, dialect in dialects.items() if dialect.sent(payload))
    name = next(senders, declared or "claude")
    if name not in dialects:
        raise HandoverError(f"no hooks for agent {name!r}")
    caller = Caller(name, _text(payload, "session_id", "sessionId", "conversation_id"))
    return Call(caller, dialects[name], payload, borrowed=declared not in ("", name))


def _text(payload: Payload, *keys: str) -> str:
    """Return the first text that the payload has under any of the keys."""
    for key in keys:
        if isinstance(text := payload.get(key), str) and text:
            return text
    return ""


def _root_of(folder: Path) -> Path | None:
    folder = folder.resolve()
    return next((outer for outer in (folder, *folder.parents) if (outer / ".git").exists()), None)


def _keeps_a_ledger(root: Path) -> bool:
    return any((root / name).exists() for name in _SIGNS_OF_A_LEDGER)
