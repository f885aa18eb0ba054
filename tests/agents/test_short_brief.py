import json

import pytest

from handover.agents.table import AGENTS
from handover.hooks.events import run_event
from handover.hooks.firing import note_firing
from handover.model import Item

WARNING = "Billing and auth deploy together."


@pytest.mark.parametrize(
    ("agent", "fired", "error", "installed", "short"),
    [
        ("claude", "claude", "", True, True),
        ("claude", "codex", "", True, False),
        ("claude", "claude", "KeyError", True, False),
        ("claude", "claude", "", False, False),
        ("cursor", "cursor", "", True, False),
    ],
)
def test_the_brief_is_short_only_if_the_tool_hook_will_say_the_rest(
    repo, agent, fired, error, installed, short
):
    repo.add(scope=("packages/billing/", "packages/auth/"), warnings=(Item(WARNING),))
    repo.write(AGENTS[agent].DIALECT.file, json.dumps(["handover hook tool"] * installed))
    repo.commit()
    note_firing(repo.root, fired, "tool", error)
    session = "conversation_id" if agent == "cursor" else "session_id"
    payload = {session: "s1", "cwd": str(repo.root), "workspace_roots": [str(repo.root)]}
    reply = run_event(["start", "--agent", agent], json.dumps(payload).encode())
    assert "Handover brief" in reply
    assert (WARNING not in reply, "come when you open it" in reply) == (short, short)
