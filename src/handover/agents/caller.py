"""Which agent, and which of its sessions, runs this command."""

from handover.agents import markers
from handover.agents.table import AGENTS
from handover.model import Caller
from handover.project import Project


def detect_caller(project: Project) -> Caller:
    """The agent whose shell this is, or no agent for a person."""
    found = [with_session(project, c) for agent in AGENTS.values() if (c := agent.caller())]
    if len(found) < 2:
        return found[0] if found else Caller()
    # An agent that another one launched has both sets of variables. The outer one is waiting for
    # it, so the inner one's hooks fired last.
    return max(found, key=lambda caller: _last_seen(project, caller))


def with_session(project: Project, caller: Caller) -> Caller:
    """Gemini CLI tells only its hooks the session's id, so take that of the last hook to fire."""
    if caller.session or not caller.agent:
        return caller
    latest = next(markers.newest_first(project, caller.agent), None)
    return latest.caller if latest else caller


def _last_seen(project: Project, caller: Caller) -> float:
    marker = markers.load(project, caller)
    return marker.seen if marker else 0
