"""The agents that handover knows.

What a hook was told, in the same terms for every agent.
"""

import json
import os
from pathlib import Path
from typing import NamedTuple

from handover.agents import claude, codex, copilot, cursor, gemini, opencode
from handover.agents.base import SKILL, Agent, Dialect, Payload
from handover.errors import HandoverError
from handover.model import Caller

# A payload goes to the first that claims it, so those with the surest signs come first.
AGENTS: dict[str, Agent] = {
    "cursor": cursor,
    "gemini": gemini,
    "claude": claude,
    "codex": codex,
    "copilot": copilot,
    "opencode": opencode,
}


def agent_named(name: str) -> Agent:
    if agent := AGENTS.get(name.strip().lower()):
        return agent
    raise HandoverError(f"unknown agent {name!r}", hint=f"Use one of {', '.join(sorted(AGENTS))}.")


def agents_in(root: Path) -> list[Agent]:
    """The agents whose folders or files a repository has, by name."""
    agents = (AGENTS[name] for name in sorted(AGENTS))
    return [agent for agent in agents if any(_is_users(root / sign) for sign in agent.SIGNS)]


def _is_users(path: Path) -> bool:
    """Our skill goes into `.claude/` whichever agent is set up, so it alone is no sign."""
    held = [inner.name for pattern in ("*", "skills/*") for inner in path.glob(pattern)]
    return path.exists() and held != ["skills", SKILL]


class Call(NamedTuple):
    caller: Caller
    dialect: Dialect
    borrowed: bool
    """Whether the agent is running a hook from another agent's file."""
    folders: list[Path]
    """Where the session works, the likeliest first."""
    transcript: str
    last_words: str
    """The end of the agent's turn, if the payload has it."""
    may_block: bool
    """False if the session has no id, or the turn was cut short or has been blocked already."""


def read_call(stdin: bytes, declared: str) -> Call:
    """Cursor and Copilot run Claude's hooks too, so the payload overrules the `declared` agent."""
    payload = json.loads(stdin.decode("utf-8-sig", "replace").strip() or "{}")
    if not isinstance(payload, dict):
        raise HandoverError("the hook's payload is not a JSON object")
    dialects = {name: agent.DIALECT for name, agent in AGENTS.items() if agent.DIALECT}
    name = next((name for name in dialects if dialects[name].sent(payload)), declared or "claude")
    if name not in dialects:
        raise HandoverError(f"no hooks for agent {name!r}")
    session = _text(payload, "session_id", "sessionId", "conversation_id")
    is_whole = payload.get("status", "completed") == "completed"
    return Call(
        caller=Caller(name, session),
        dialect=dialects[name],
        borrowed=declared not in ("", name),
        folders=_folders(payload, dialects[name]),
        transcript=_text(payload, "transcript_path", "transcriptPath"),
        last_words=_text(payload, "last_assistant_message", "prompt_response"),
        may_block=bool(session) and is_whole and not payload.get("stop_hook_active"),
    )


def _text(payload: Payload, *keys: str) -> str:
    return next((text for key in keys if isinstance(text := payload.get(key), str) and text), "")


def _folders(payload: Payload, dialect: Dialect) -> list[Path]:
    roots = payload.get("workspace_roots")
    named = [
        payload.get("cwd"),
        *(roots if isinstance(roots, list) else ()),
        os.environ.get(dialect.home_variable),
    ]
    folders = [Path(name) for name in named if isinstance(name, str) and os.path.isdir(name)]
    return list(dict.fromkeys(folders)) or [Path.cwd()]
