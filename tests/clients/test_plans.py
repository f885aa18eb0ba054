"""Plan mode and the denial of an edit, through the real clients: `make test-agents`."""

import json
import shlex
import sys
from pathlib import Path

import pytest
from clients.harness import CLIENTS, DUMMY_KEY, Desk, install

from handover.install.init import init
from handover.plans import write
from handover.plans.shelf import read_plans
from scratch import PERSON

pytestmark = pytest.mark.clients
each_client = pytest.mark.parametrize("client", CLIENTS)

FILE = "packages/billing/invoice.py"
PLAN = "# Round totals once\n\n## Steps\n\n1. Round at the end\n2. Tell the auditors\n"
DENIAL = "needs an approved plan"
DONE = {"text": "Shall I go on?"}
ENTER, ESCAPE = "\r", "\x1b"


@pytest.fixture
def desk(repo, home, client):
    repo.configure("plans:\n  required_for: [packages/billing/]\n")
    init(repo.project(), [client])
    repo.commit("Adopt handover", "--no-verify")
    repo.git("switch", "-qc", "topic")
    return Desk(repo, home, {client: install(client)})


def read_and_edit(desk):
    file = str(desk.repo.root / FILE)
    return {"read": file}, {"edit": [file, "TOTAL = 0", "TOTAL = 1"]}


def statuses(desk):
    return [plan.status for plan in read_plans(desk.repo.project()).plans]


@each_client
def test_an_edit_waits_for_a_persons_approval(desk, client):
    plan = write.new(desk.repo.project(), PLAN).plan
    approve = {"shell": shlex.join([sys.executable, "-m", "handover", "plan", "approve"])}
    run = desk.session(client, approve, *read_and_edit(desk), DONE)
    assert "only a person can approve" in run.requests[1]
    assert [DENIAL in request for request in run.requests] == [False, False, False, True]
    assert f"handover plan approve {plan.id}" in run.requests[3]
    assert desk.repo.read(FILE) == "TOTAL = 0\n"

    write.approve(desk.repo.project(), "", PERSON)
    run = desk.session(client, *read_and_edit(desk), DONE)
    assert "[ ] Tell the auditors" in run.requests[0]
    assert desk.repo.read(FILE) == "TOTAL = 1\n"


@each_client
def test_a_redirection_is_denied_too(desk, client):
    run = desk.session(client, {"shell": f"echo 'TOTAL = 1' > {FILE}"}, DONE)
    assert DENIAL in run.requests[1]
    assert desk.repo.read(FILE) == "TOTAL = 0\n"


@pytest.mark.parametrize("client", ["claude"])
def test_the_plan_returns_after_a_compaction(desk, client):
    desk.session(client, DONE)
    write.new(desk.repo.project(), PLAN)
    desk.session(client, {"text": "A summary."}, prompt="/compact", resume=True)
    assert "[ ] Tell the auditors" in desk.session(client, DONE, resume=True).requests[0]


def at_a_terminal(desk, client, arguments, replies, dialogue):
    person = [sys.executable, "-P", str(Path(__file__).with_name("person.py"))]
    command = [*person, client, *arguments]
    return desk.run(client, command, replies, json.dumps(dialogue), env={"TERM": "xterm-256color"})


def answer_claudes_plan(desk, key, later_replies, ending):
    welcomed = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [DUMMY_KEY]},
        "projects": {str(desk.repo.root): {"hasTrustDialogAccepted": True}},
    }
    (desk.home / ".claude.json").write_text(json.dumps(welcomed))
    arguments = ["--permission-mode", "plan", "--strict-mcp-config", "--name", "Test", "Plan it."]
    content = {"file_path": f"{desk.home}/FOUND", "content": PLAN}
    replies = [
        {"tool": "Write", "arguments": content, "find": r"\.claude/plans/[\w-]+\.md"},
        {"tool": "ExitPlanMode", "arguments": {}},
        *later_replies,
    ]
    return at_a_terminal(desk, "claude", arguments, replies, [["proceed?", [key]], [ending, []]])


@pytest.mark.parametrize("client", ["claude"])
@pytest.mark.parametrize("key, expected", [(ENTER, ["approved"]), (ESCAPE, [])], ids=["yes", "no"])
def test_claudes_plan_mode(desk, client, key, expected):
    run = answer_claudes_plan(desk, key, [DONE], DONE["text"] if expected else "Rejected")
    assert statuses(desk) == expected
    assert ("handover saved this plan" in run.requests[-1]) == bool(expected)


@pytest.mark.parametrize("client", ["claude"])
def test_claudes_approval_that_clears_the_context(desk, client):
    desk.repo.write(".claude/settings.local.json", '{"showClearContextOnPlanAccept": true}')
    # The new session's first request is for its title.
    answer_claudes_plan(
        desk, ENTER, [{"text": "A title"}, *read_and_edit(desk), DONE], DONE["text"]
    )
    assert statuses(desk) == ["approved"]
    assert desk.repo.read(FILE) == "TOTAL = 1\n"


def geminis_planning(desk):
    """Return the arguments and the replies with which Gemini CLI writes a plan and offers it."""
    file = desk.home / ".gemini/tmp/repo/session/plans/round.md"
    replies = [
        {"tool": "write_file", "arguments": {"file_path": str(file), "content": PLAN}},
        {"tool": "exit_plan_mode", "arguments": {"plan_filename": file.name}},
        DONE,
    ]
    return ["--approval-mode", "plan", "--session-id", "session"], replies


@pytest.mark.parametrize("client", ["gemini"])
@pytest.mark.parametrize(
    "keys, expected", [([ENTER], ["approved"]), (["3", "No", ENTER], [])], ids=["yes", "no"]
)
def test_geminis_plan_mode(desk, client, keys, expected):
    arguments, replies = geminis_planning(desk)
    dialogue = [["accept edits", keys], [DONE["text"], []]]
    run = at_a_terminal(desk, client, [*arguments, "-i", "Plan it."], replies, dialogue)
    assert ("Plan approved." if expected else "Plan rejected.") in run.requests[-1]
    assert statuses(desk) == expected


@pytest.mark.parametrize("client", ["gemini"])
def test_headless_gemini_cannot_approve_its_own_plan(desk, client):
    arguments, replies = geminis_planning(desk)
    run = desk.run(client, [client, *arguments], replies, "Plan it.")
    assert "Plan approved." in run.requests[-1]
    assert statuses(desk) == ["draft"]
