import json

import pytest

from handover.agents.table import AGENTS
from handover.hooks.events import run_event
from handover.hooks.firing import note_firing
from handover.model import Item

WARNING = "Billing and auth deploy together."


def is_short(repo, agent="claude", *, fired=None, error="", installed=True):
    repo.add(scope=("packages/billing/", "packages/auth/"), warnings=(Item(WARNING),))
    repo.write(AGENTS[agent].DIALECT.file, json.dumps(["handover hook tool"] * installed))
    repo.commit()
    note_firing(repo.root, fired or agent, "tool", error)
    session = "conversation_id" if agent == "cursor" else "session_id"
    payload = {session: "s1", "cwd": str(repo.root), "workspace_roots": [str(repo.root)]}
    reply = run_event(["start", "--agent", agent], json.dumps(payload).encode())
    assert "Handover brief" in reply
    assert (WARNING in reply) != ("come when you open it" in reply)
    return WARNING not in reply


def test_the_brief_is_short_once_the_tool_hook_has_fired(repo):
    assert is_short(repo)


@pytest.mark.parametrize(
    "doubt", [{"fired": "codex"}, {"error": "KeyError"}, {"installed": False}, {"agent": "cursor"}]
)
def test_it_is_whole_if_the_tool_hook_may_not_say_the_rest(repo, doubt):
    assert not is_short(repo, **doubt)


def test_it_is_whole_if_delivery_is_off(repo):
    repo.configure("delivery: {tool: false}\n")
    assert not is_short(repo)
