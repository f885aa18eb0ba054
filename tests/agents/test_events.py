"""Every row of the table of events reaches every agent, set-up, the help, doctor and the docs."""

import json
import sys
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest

from handover.agents.table import AGENTS
from handover.files import apply_all
from handover.hooks.call import Answer
from handover.hooks.events import EVENTS, Event, Trigger, run_event, triggers_of
from handover.install import agents
from handover.install.commands import hook_command, plans_hook_command
from handover.install.doctor import diagnose_agents

DOCS = Path(__file__).parents[2] / "docs"


def installed(repo, agent):
    apply_all(agents.plan_install(repo.project(), [agent]))
    return json.loads(repo.read(AGENTS[agent].DIALECT.file))["hooks"]


def fire(repo, event, agent, **more):
    payload = json.dumps({"cwd": str(repo.root), **more})
    return json.loads(run_event([event, "--agent", agent], payload.encode()))


@pytest.mark.parametrize("name", EVENTS)
def test_a_row_has_a_handler_speaks_for_every_agent_and_is_described(empty_repo, name):
    assert callable(import_module(EVENTS[name].module).handle)
    assert sorted(EVENTS[name].triggers) == sorted(AGENTS)
    assert f"{name} --agent NAME" in empty_repo.handover("hook", "--help").stdout
    assert f"| `{name}` |" in (DOCS / "agents.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("agent", [name for name in AGENTS if AGENTS[name].DIALECT.handler])
def test_every_trigger_is_installed_and_doctor_shows_its_failure(shop, agent, monkeypatch):
    hooks = installed(shop, agent)
    for event, trigger in triggers_of(agent):
        command = (plans_hook_command if trigger.only_for_plans else hook_command)(agent, event)
        assert json.dumps(command) in json.dumps(hooks[trigger.name])
        monkeypatch.setattr(f"{EVENTS[event].module}.handle", lambda *_: 1 / 0)
        assert fire(shop, event, agent, hook_event_name=trigger.name) == trigger.go_on
        assert f"the {event} hook failed" in str(diagnose_agents(shop.project()))
        monkeypatch.setattr(f"{EVENTS[event].module}.handle", lambda *_: Answer())
        fire(shop, event, agent)


def test_one_new_row_can_serve_two_of_an_agents_events(shop, monkeypatch):
    before = Trigger("Before", "Edit", block=lambda event, text: {event: text})
    after = Trigger("After", "Read|Edit", context=lambda event, text: {event: text})
    handler = SimpleNamespace(handle=lambda root, call: Answer("A note.", "A reason."))
    monkeypatch.setitem(sys.modules, "new_handler", handler)
    monkeypatch.setitem(EVENTS, "stop", Event("", "new_handler", {"claude": [before, after]}))
    hooks = installed(shop, "claude")
    assert [hooks[name][0]["matcher"] for name in ("Before", "After")] == ["Edit", "Read|Edit"]
    assert fire(shop, "stop", "claude", hook_event_name="Before") == {"Before": "A reason."}
    assert fire(shop, "stop", "claude", hook_event_name="After") == {"After": "A note."}


def test_dispatch_itself_loads_no_other_handler_and_runs_no_git(shop):
    program = (
        "import sys, types; from handover.hooks import dispatch;"
        "from handover.hooks.call import Answer;"
        "handler = types.SimpleNamespace(handle=lambda root, call: Answer(root.name));"
        "sys.modules['handover.hooks.start'] = handler;"
        "dispatch.run_hook(['start']); print('', *sys.modules)"
    )
    output = shop.run(sys.executable, "-c", program).stdout
    assert '"additionalContext": "repo"' in output
    unwanted = {"subprocess", "handover.project", "handover.hooks.prompt", "handover.hooks.stop"}
    assert not unwanted & set(output.split())


def test_a_later_releases_event_gets_an_empty_reply(shop):
    assert fire(shop, "from-the-future", "claude") == {}
