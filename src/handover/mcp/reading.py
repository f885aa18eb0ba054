"""The tools that only read. A tool's docstring is what the model is told of it."""

from typing import Annotated

from mcp.server.mcpserver import Context
from pydantic import Field

from handover.agents.sessions import current_baseline
from handover.findings import has_errors
from handover.gate.session import check_session
from handover.ledger.reading import read_state
from handover.mcp.calls import Paths, as_json, caller_of, from_root
from handover.project import Project
from handover.views import lookup
from handover.views.brief import brief as make_brief
from handover.views.search import search as search_entries

Positive = Annotated[int, Field(ge=1)]


def brief(paths: Paths = (), task: str = "", budget: Positive = 2000) -> str:
    """Open work, decisions and warnings from earlier sessions, within a budget of tokens."""
    project = Project.open()
    state = read_state(project)
    return make_brief(project, state, from_root(project, paths), task=task, budget=budget).text


def search(query: str, paths: Paths = (), limit: Positive = 20) -> str:
    """Find what earlier sessions recorded about something, such as why it is as it is."""
    project = Project.open()
    state, places = read_state(project), from_root(project, paths)
    return as_json({"items": search_entries(project, state, query, places, limit=limit)})


def backlog(paths: Paths = (), limit: Positive = 50) -> str:
    """The open to-dos with their refs, most urgent first."""
    project = Project.open()
    items = lookup.backlog(project, read_state(project), from_root(project, paths))
    return as_json({"items": items[:limit], "total": len(items)})


def check(context: Context) -> str:
    """Check that this session's work has its entry. Findings say what to do."""
    project = Project.open()
    caller = caller_of(project, context)
    findings = check_session(project, caller, current_baseline(project, caller))
    listed = [finding._asdict() for finding in findings]
    return as_json({"passed": not has_errors(findings), "findings": listed})
