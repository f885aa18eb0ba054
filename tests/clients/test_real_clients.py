"""The agents' real clients, driven by a scripted model: `make test-agents`."""

import json
import shlex
import sys
from itertools import pairwise

import pytest
from clients.harness import CLIENTS, Desk, install

pytestmark = pytest.mark.clients
each_client = pytest.mark.parametrize("client", CLIENTS)
each_that_blocks = pytest.mark.parametrize("client", ["claude", "codex", "gemini", "copilot"])
each_that_refines = pytest.mark.parametrize("client", ["claude", "codex", "gemini"])

HANDOVER = [sys.executable, "-P", "-m", "handover"]
BLOCK = "work is not handed over yet"
EDIT = {"shell": "echo 'ROUNDED = True' >> packages/billing/invoice.py"}
DONE = {"text": "The totals are rounded."}
WARNING = "The ledger export drops the last cent."
DECISION = "We keep money in whole cents because floats lost a cent on every tenth invoice."
FACT = {"kind": "decision", "text": "Money is kept in whole cents.", "quote": DECISION}
# Claude Code holds the answer to the schema, which requires every key.
OTHER_KEYS = {"why": "", "priority": "normal", "about": [], "supersedes": ""}
ANSWER = {"goal": "Round the totals.", "facts": [FACT | OTHER_KEYS], "closes": []}
FAILURES = ".handover/local/failures"


def handover(*arguments):
    return {"shell": f"{shlex.join([*HANDOVER, *arguments])} || echo {arguments[0]} >> {FAILURES}"}


@pytest.fixture(scope="session")
def programs():
    return {name: install(name) for name in CLIENTS}


@pytest.fixture
def desk(repo, home, programs):
    repo.handover("init", *(f"--agent={name}" for name in CLIENTS))
    earlier = {"CODEX_THREAD_ID": "earlier"}
    # What is about the whole repository is in the short brief too.
    options = ["--warning", WARNING, "--about", "."]
    repo.handover("add", "--completed", "Invoices are exported.", *options, env=earlier)
    repo.commit("Adopt handover")
    yield Desk(repo, home, programs)
    assert not (repo.root / FAILURES).exists(), repo.read(FAILURES)


def blocks(run):
    """How many requests bring a new block. Claude Code shows the model each one twice."""
    counts = [request.count(BLOCK) for request in run.requests]
    return sum(later > earlier for earlier, later in pairwise(counts))


@each_client
def test_a_read_only_session_gets_the_brief_and_is_not_blocked(desk, client):
    desk.repo.write("packages/auth/login.py", "USER = 'there before the session'\n")
    run = desk.session(client, {"shell": "cat README.md"}, DONE)
    assert len(run.requests) == 2
    assert blocks(run) == 0
    for expected in (WARNING, "When sources disagree", "handover-wrap-up"):
        assert expected in run.requests[0]
    checks = {check["name"]: check["message"] for check in desk.repo.json("doctor")["checks"]}
    assert "last fired" in checks[f"{client}-hooks"]


@each_that_blocks
def test_a_session_that_edits_is_blocked_once_and_then_hands_over(desk, client):
    run = desk.session(client, EDIT, DONE, handover("add", "--completed", DONE["text"]), DONE)
    assert [BLOCK in request for request in run.requests] == [False, False, True, True]
    entry = desk.repo.json("log")["entries"][0]
    assert (entry["agent"], entry["completed"]) == (client, DONE["text"])
    (marker,) = (desk.repo.root / ".handover/local/sessions").glob("*/marker.json")
    session = marker.parent.name.removeprefix(f"{client}-")
    assert f"session={session}" in desk.repo.read(entry["ledger"])


@each_that_blocks
def test_a_session_that_ignores_the_block_still_ends(desk, client):
    run = desk.session(client, EDIT, DONE, {"shell": "git status"}, DONE)
    assert len(run.requests) == 4
    assert blocks(run) == 1


@each_that_blocks
def test_a_session_that_edits_on_after_every_block_still_ends(desk, client):
    run = desk.session(client, *[EDIT, DONE] * 8)
    assert 1 <= blocks(run) <= 3


@each_that_blocks
def test_a_turn_that_ends_in_a_question_is_not_blocked(desk, client):
    run = desk.session(client, EDIT, {"text": "Should I round half up or half to even?"})
    assert len(run.requests) == 2


@each_that_blocks
def test_a_persons_edit_between_turns_does_not_block_the_next(desk, client):
    desk.session(client, DONE)
    desk.repo.write("packages/auth/login.py", "USER = 'typed by hand'\n")
    assert len(desk.session(client, DONE, resume=True).requests) == 1
    assert blocks(desk.session(client, EDIT, DONE, DONE, resume=True)) == 1


@each_client
def test_a_session_in_a_subfolder_is_still_told_of_the_ledger(desk, client):
    run = desk.session(client, DONE, cwd="packages/billing")
    assert "AGENTS.md` at its root" in run.requests[0] or "handover brief" in run.requests[0]


@each_client
def test_the_switch_turns_the_hooks_off(desk, client):
    run = desk.session(client, EDIT, DONE, env={"HANDOVER_HOOKS": "off"})
    assert len(run.requests) == 2
    assert WARNING not in run.requests[0]


@each_client
def test_nothing_blocks_where_handover_is_missing(desk, client):
    desk.repo.git("config", "--unset", "handover.python")
    run = desk.session(client, EDIT, DONE)
    assert len(run.requests) == 2
    assert WARNING not in run.requests[0]


@each_that_blocks
def test_compact_finds_and_reads_the_clients_transcript(desk, client):
    # With the hooks off, nothing has recorded where the file is.
    desk.session(client, EDIT, {"text": DECISION}, env={"HANDOVER_HOOKS": "off"})
    digest = desk.repo.handover("compact", "--digest").stdout
    assert "Round the totals." in digest
    assert DECISION in digest
    assert any("whole cents" in fact["text"] for fact in desk.repo.json("compact")["facts"])


@each_that_blocks
def test_the_skills_steps_work_from_inside_a_session(desk, client):
    facts = ".handover/local/facts.json"
    account = {"completed": DONE["text"], "facts": [FACT]}
    run = desk.session(
        client,
        EDIT,
        {"text": DECISION},
        handover("compact", "--digest"),
        {"shell": f"echo {shlex.quote(json.dumps(account))} > {facts}"},
        handover("wrap-up", facts),
        DONE,
    )
    assert blocks(run) == 1
    entry = desk.repo.json("log")["entries"][0]
    assert (entry["agent"], entry["decisions"][0]["text"]) == (client, FACT["text"])
    digest = desk.repo.handover("compact", "--digest").stdout
    assert "Round the totals." in digest
    assert BLOCK not in digest
    assert WARNING not in digest


@each_client
def test_the_mcp_tools_write_an_entry_and_errors_reach_the_model(desk, client):
    run = desk.session(
        client,
        # Codex does not wait for its servers to start, and this model answers at once.
        {"shell": f"{EDIT['shell']}; sleep 8"},
        {"mcp": "add", "arguments": {"completed": DONE["text"], "closes": ["nosuchid.t1"]}},
        {"mcp": "add", "arguments": {"completed": DONE["text"]}},
        DONE,
    )
    assert "unknown ref" in run.requests[2]
    assert blocks(run) == 0
    entry = desk.repo.json("log")["entries"][0]
    assert (entry["agent"], entry["completed"]) == (client, DONE["text"])


@each_that_refines
def test_compact_refines_with_the_client(desk, client):
    desk.session(client, {"text": DECISION})
    command = [*HANDOVER, "compact", "--refine", client, "--json"]
    run = desk.run(client, command, [{"json": ANSWER}])
    assert DECISION in run.requests[0]
    assert WARNING not in run.requests[0]
    assert [found["text"] for found in json.loads(run.stdout)["facts"]] == [FACT["text"]]


def test_the_brief_comes_back_after_claudes_compaction(desk):
    desk.session("claude", EDIT, {"text": "Shall I go on?"})
    desk.session("claude", {"text": "A summary."}, prompt="/compact", resume=True)
    run = desk.session("claude", DONE, resume=True)
    assert "A summary." in run.requests[0]
    assert WARNING in run.requests[0]


def test_the_brief_and_the_baseline_outlast_codexs_compaction(desk):
    config = desk.home / ".codex/config.toml"
    config.write_text(f"model_auto_compact_token_limit = 40000\n{config.read_text()}")
    run = desk.session("codex", EDIT | {"tokens": 50_000}, {"text": "A summary."}, DONE, DONE)
    assert "A summary." in run.requests[2]
    assert WARNING in run.requests[2]
    assert blocks(run) == 1


def test_each_vendor_hands_over_to_the_next(desk):
    earlier = []
    for step, client in enumerate(["claude", "codex", "gemini", "claude"]):
        decision = f"Step {step} keeps the rates that {client} chose."
        todo = f"Have {client}'s rounding at step {step} reviewed."
        completed = f"Rounding step {step} is in place."
        options = ["--decision", decision, "--why", "They match the bank's.", "--todo", todo]
        run = desk.session(client, EDIT, handover("add", "--completed", completed, *options), DONE)
        if step < 3:
            assert all(text in run.requests[0] for text in earlier)
        else:
            # Claude Code's tool hook is known to work by now, so decisions wait for their file.
            assert [text in run.requests[0] for text in earlier] == [False, True] * 3
            assert earlier[-2] in run.requests[1]
        assert blocks(run) == 0
        earlier += [decision, todo.partition("'")[2]]


def test_the_next_vendor_is_told_how_to_recover_an_unrecorded_session(desk):
    desk.session("codex", EDIT, {"text": DECISION}, {"text": "No."})
    (transcript,) = desk.home.glob(".codex/sessions/**/*.jsonl")
    run = desk.session("claude", handover("compact", str(transcript)), DONE)
    assert f"handover compact {transcript}" in run.requests[0]
    assert "whole cents" in run.requests[1]
    assert blocks(run) == 0
