"""Conventions that several agents share, most of them begun by Claude Code."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from handover.agents.protocol import Json, Payload, Subagent
from handover.model import Caller

TIMEOUT_SECONDS = 30
# Codex may show a model nothing of a skill but its name.
SKILL = "handover-wrap-up"

# Slugs longer than this are cut and given a hash.
_LONGEST_SLUG = 200


def nested_handler(command: str, timeout: int = TIMEOUT_SECONDS) -> Json:
    return {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}


def nested_context(text: str) -> Json:
    return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}


def block_decision(reason: str) -> Json:
    return {"decision": "block", "reason": reason}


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
    start = slug(root)[:_LONGEST_SLUG]
    for folder in projects.glob("*"):
        if folder.name == start or folder.name.startswith(f"{start}-"):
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
