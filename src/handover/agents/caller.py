"""Which agent, and which of its sessions, runs this command."""

from itertools import islice

from handover.agents import markers
from handover.agents.table import AGENTS
from handover.model import Caller
from handover.project import Project

_OPEN_AT_ONCE = 8


def detect_caller(project: Project) -> Caller:
    """The agent whose shell this is, or no agent for a person."""
    found = [_with_session(project, c) for agent in AGENTS.values() if (c := agent.caller())]
    if len(found) < 2:
        return found[0] if found else Caller()
    # An agent that another one launched has both sets of variables. The outer one is waiting for
    # it, so the inner one's hooks fired last.
    return max(found, key=lambda caller: _last_seen(project, caller))


def caller_of_client(project: Project, client: str, session: str) -> Caller:
    """The caller behind an MCP client of this name. Codex names the session with each call."""
    agent = next((agent for name, agent in AGENTS.items() if name in client.lower()), None)
    if agent is None:
        found = detect_caller(project)
        return found if found.agent else Caller(client)
    if session:
        return Caller(agent.NAME, session)
    found = agent.caller() or Caller(agent.NAME)
    # A server outlives `/clear`, and then has the id of a session whose last turn is over.
    marker = markers.load(project, found)
    is_stale = marker is not None and marker.phase == "waiting"
    return _with_session(project, Caller(agent.NAME) if is_stale else found)


def _with_session(project: Project, caller: Caller) -> Caller:
    """Gemini CLI tells only its hooks the session's id, so take the latest that is in a turn."""
    if caller.session:
        return caller
    recent = list(islice(markers.newest_first(project, caller.agent), _OPEN_AT_ONCE))
    in_a_turn = [marker for marker in recent if marker.phase != "waiting"]
    return (in_a_turn or recent)[0].caller if recent else caller


def _last_seen(project: Project, caller: Caller) -> float:
    marker = markers.load(project, caller)
    return marker.seen if marker else 0
