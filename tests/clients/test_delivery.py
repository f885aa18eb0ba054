"""A note reaches the model's request, through each real client: `make test-agents`."""

import pytest
from clients.harness import CLIENTS, Desk, install

from handover.delivery.notes import OPENING
from handover.install.init import init
from handover.model import Item

pytestmark = pytest.mark.clients
each_client = pytest.mark.parametrize("client", CLIENTS)

FILE = "tools/session.py"
CODE = "def read(pipe):\n    return pipe.read(2000)\n\n\ndef close(pipe):\n    pipe.close()\n"
NOTE = "A larger size changes nothing, as the pipe cuts the output first."
DONE = {"text": "Shall I go on?"}


@pytest.fixture
def desk(repo, home, client):
    """A client in a repository whose start brief does not hold the note."""
    repo.write(FILE, CODE)
    init(repo.project(), [client])
    repo.commit("Adopt handover", "--no-verify")
    repo.add(scope=("packages/billing/",), warnings=(Item(NOTE, about=(f"{FILE}#read",)),))
    repo.commit("Add a note", "--no-verify")
    repo.add(scope=("packages/auth/",))
    repo.commit("Add a later entry", "--no-verify")
    repo.write(f".handover/local/fired/{client}.tool", "")
    return Desk(repo, home, {client: install(client)})


def times_heard(run):
    return [request.count(NOTE) for request in run.requests]


@each_client
def test_a_read_brings_the_note_once(desk, client):
    read = {"read": str(desk.repo.root / FILE)}
    run = desk.session(client, read, {"shell": f"cat {FILE}"}, DONE)
    assert times_heard(run) == [0, 1, 1]


@each_client
def test_a_shell_read_brings_the_note(desk, client):
    run = desk.session(client, {"shell": "cd tools && sed -n '1,20p' session.py"}, DONE)
    assert times_heard(run) == [0, 1]


@each_client
def test_an_edit_brings_the_note(desk, client):
    lines = ["    return pipe.read(2000)", "    return pipe.read(9000)"]
    run = desk.session(client, {"edit": [str(desk.repo.root / FILE), *lines]}, DONE)
    assert times_heard(run)[:2] == [0, 1]


@each_client
def test_a_prompt_brings_the_note_and_compact_leaves_it_out(desk, client):
    run = desk.session(client, DONE, prompt=f"Raise the size in {FILE}.")
    assert times_heard(run) == [1]
    if client != "opencode":
        digest = desk.repo.handover("compact", "--digest").stdout
        assert "Raise the size" in digest
        assert OPENING not in digest


@pytest.mark.parametrize("client", ["copilot"])
def test_copilot_hears_a_note_once_although_it_runs_claudes_hooks_too(desk, client):
    init(desk.repo.project(), ["claude"])
    run = desk.session(client, {"read": str(desk.repo.root / FILE)}, DONE)
    assert times_heard(run) == [0, 1]
    run = desk.session(client, DONE, prompt=f"Raise the size in {FILE}.")
    assert times_heard(run) == [1]


@pytest.mark.parametrize("client", ["claude"])
def test_a_subagent_hears_what_its_parent_has_heard(desk, client):
    read = {"read": str(desk.repo.root / FILE)}
    task = {"description": "Look", "prompt": "Look at it.", "run_in_background": False}
    run = desk.session(client, read, {"tool": "Agent", "arguments": task}, read, DONE, DONE)
    assert times_heard(run)[:4] == [0, 1, 0, 1]


@pytest.mark.parametrize("client", ["claude"])
def test_the_note_comes_again_after_claudes_compaction(desk, client):
    cat = {"shell": f"cat {FILE}"}
    desk.session(client, cat, DONE)
    desk.session(client, {"text": "A summary."}, prompt="/compact", resume=True)
    before, after = times_heard(desk.session(client, cat, DONE, resume=True))
    assert after == before + 1


@pytest.mark.parametrize("client", ["gemini"])
def test_the_note_comes_again_after_geminis_compaction(desk, client):
    cat = {"shell": f"cat {FILE}"}
    desk.session(client, cat, {"text": "A long answer. " * 2000 + DONE["text"]})
    desk.session(client, DONE, resume=True)
    run = desk.session(client, {"shell": "true", "tokens": 900_000}, cat, DONE, resume=True)
    assert "<state_snapshot>" in run.requests[1].replace("\\u003c", "<")
    assert times_heard(run) == [1, 0, 1]
