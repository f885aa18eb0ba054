"""What the tools share: who is calling, the paths they name, and the form of an answer."""

import json
from collections.abc import Mapping, Sequence
from typing import Annotated

from mcp.server.mcpserver import Context
from pydantic import Field

from handover.agents.caller import caller_of_client
from handover.model import Caller
from handover.project import Project

Paths = Annotated[Sequence[str], Field(description="Files or folders.")]


def caller_of(project: Project, context: Context) -> Caller:
    client = context.session.client_params
    session = (context.request_context.meta or {}).get("sessionId")
    name = client.client_info.name if client else ""
    return caller_of_client(project, name, session if isinstance(session, str) else "")


def from_root(project: Project, paths: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(project.relative, paths)))


def as_json(result: Mapping[str, object]) -> str:
    return json.dumps(result, ensure_ascii=False)
