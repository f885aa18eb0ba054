import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from handover.agents import sessions
from handover.agents.sessions import detect_caller
from handover.files import apply_all
from handover.hooks import events
from handover.install import agents
from handover.install.commands import hook_command
from handover.install.doctor import diagnose_agents
from handover.ledger.write import add
from handover.model import Caller, Entry, Item
from handover.project import Project
from handover.transcripts.recorder import BLOCK_REASON
from scratch import Scratch

INVOICE = "packages/billing/invoice.py"
WARNING = "The export drops the last cent."
NOTICE = "Unrecorded work"


class Session:
    """Sends the hooks what an agent would."""

    def __init__(self, repo, agent="claude", id="s1", declared=None):
        self.repo, self.agent, self.id, self.declared = repo, agent, id, declared or agent
        self.transcript = repo.root.parent / f"{id}.jsonl"

    def payload(self, **more):
        root, path = str(self.repo.root), str(self.transcript)
        usual = {"session_id": self.id, "cwd": root, "transcript_path": path}
        by_agent = {
            "cursor": {
                "conversation_id": self.id,
                "cursor_version": "3",
                "workspace_roots": [root],
                "transcript_path": path,
            },
            "copilot": {"sessionId": self.id, "cwd": root, "transcriptPath": path},
        }
        return json.dumps(by_agent.get(self.agent, usual) | more)

    def fire(self, event, **more):
        stdin = self.payload(**more).encode()
        return json.loads(events.run_event([event, "--agent", self.declared], stdin))

    def start(self, **more):
        return self.fire("start", **more)["hookSpecificOutput"]["additionalContext"]

    def stop(self, **more):
        return self.fire("stop", **more).get("reason", "")

    def record(self, completed="Totals are rounded to the cent."):
        add(Project.open(self.repo.root), Entry(completed), Caller(self.agent, self.id))


def edit(repo, path=INVOICE):
    repo.write(path, f"{repo.read(path)}MORE = 1\n")


@pytest.fixture
def repo(repo):
    entry = Entry("Invoices can be exported.", warnings=(Item(WARNING),))
    add(Project.open(repo.root), entry, Caller("codex", "earlier"))
    repo.commit("Adopt handover")
    return repo


@pytest.fixture
def session(repo):
    session = Session(repo)
    session.start()
    return session


@pytest.mark.parametrize(
    ("agent", "start_keys", "stop_keys"),
    [
        ("claude", ["hookSpecificOutput"], ["decision", "reason"]),
        ("codex", ["hookSpecificOutput"], ["decision", "reason"]),
        ("gemini", ["hookSpecificOutput"], ["decision", "reason"]),
        ("cursor", ["additional_context"], ["followup_message"]),
        ("copilot", ["additionalContext"], ["decision", "reason"]),
    ],
)
def test_each_agent_is_answered_in_its_own_shape(repo, agent, start_keys, stop_keys):
    session = Session(repo, agent)
    reply = session.fire("start")
    assert list(reply) == start_keys
    assert WARNING in json.dumps(reply)
    assert session.fire("prompt") == ({"continue": True} if agent == "cursor" else {})
    edit(repo)
    reply = session.fire("stop")
    assert list(reply) == stop_keys
    assert reply[stop_keys[-1]].startswith(BLOCK_REASON)
    assert "handover add --completed" in reply[stop_keys[-1]]


def test_the_brief_fits_in_bytes_with_its_notes(repo, session):
    for number in range(12):
        warnings = tuple(Item(f"警告{number}-{n}: {'請求書' * 30}") for n in range(6))
        add(
            Project.open(repo.root),
            Entry(f"Part {number} is translated.", warnings=warnings),
            Caller(),
        )
    session.fire("prompt")
    edit(repo)
    context = Session(repo, id="s2").start()
    assert context.startswith("# Handover brief")
    assert NOTICE in context
    assert 5_000 < len(context.encode()) < 9_000


def test_one_set_of_changes_is_blocked_once(repo, session):
    edit(repo)
    assert INVOICE in session.stop()
    assert not session.stop()
    session.fire("prompt")
    repo.commit()
    assert not session.stop()


def test_an_entry_lets_the_session_go_until_work_goes_on(repo, session):
    edit(repo)
    session.record()
    assert not session.stop()
    edit(repo)
    os.utime(repo.root / INVOICE, (2**32, 2**32))
    assert "handover amend" in session.stop()


def test_committed_work_counts(repo, session):
    edit(repo)
    repo.commit()
    assert session.stop()


def test_changes_from_before_the_session_or_between_turns_do_not_block(repo):
    edit(repo)
    session = Session(repo)
    session.start()
    assert not session.stop()
    edit(repo, "packages/auth/login.py")
    session.fire("prompt")
    edit(repo, "README.md")
    assert not session.stop()
    assert NOTICE not in Session(repo, id="s2").start()


def test_a_session_first_seen_at_its_stop_is_watched_from_then(repo):
    session = Session(repo)
    edit(repo)
    assert not session.stop()
    edit(repo)
    assert session.stop()


@pytest.mark.parametrize(
    "more",
    [
        {"last_assistant_message": "Shall I round up?"},
        {"prompt_response": "Shall I round up?"},
        {"stop_hook_active": True},
        {"status": "aborted"},
    ],
)
def test_some_turns_are_never_blocked(repo, session, more):
    edit(repo)
    assert not session.stop(**more)
    assert not session.stop()
    edit(repo)
    assert session.stop()


def test_a_question_is_read_from_the_transcript_if_the_payload_lacks_it(repo):
    session = Session(repo, "cursor")
    session.fire("start")
    said = {"role": "assistant", "message": {"content": [{"type": "text", "text": "Round up?"}]}}
    session.transcript.write_text(json.dumps(said))
    edit(repo)
    assert session.fire("stop") == {}


def test_ignored_blocks_run_out_and_an_entry_renews_them(repo, session):
    def turn():
        edit(repo)
        os.utime(repo.root / INVOICE, (2**32, 2**32))
        return bool(session.stop())

    assert [turn() for _ in range(5)] == [True, True, True, False, False]
    os.utime(repo.root / INVOICE, (0, 0))
    session.record()
    assert not session.stop()
    assert turn()


@pytest.mark.parametrize("source", ["resume", "compact"])
def test_a_later_start_keeps_the_baseline_and_the_transcript(repo, session, source):
    edit(repo)
    context = session.start(source=source, transcript_path="/temporary")
    assert WARNING in context
    assert NOTICE not in context
    marker = sessions.load(Project.open(repo.root), Caller("claude", "s1"))
    assert marker.transcript == str(session.transcript)
    assert session.stop()


def test_of_two_hooks_that_fire_at_once_one_blocks(repo):
    twins = [Session(repo, "cursor", declared=name) for name in ("cursor", "claude")]
    twins[0].fire("start")
    edit(repo)
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda twin: list(twin.fire("stop")), twins))
    assert sorted(replies) == [[], ["followup_message"]]


def test_a_borrowed_hook_leaves_the_brief_to_the_agents_own(repo):
    borrowed = Session(repo, "copilot", declared="claude")
    assert "additionalContext" in borrowed.fire("start")
    apply_all(agents.plan_install(Project.open(repo.root), ["copilot"]))
    assert "additionalContext" in Session(repo, "copilot").fire("start")
    assert borrowed.fire("start") == {}


def test_the_next_session_learns_of_work_that_a_crash_left(repo, session):
    session.fire("prompt")
    edit(repo)
    second = Session(repo, "codex", "s2")
    context = second.start()
    assert f"`handover compact {session.transcript}`" in context
    assert INVOICE in context
    assert not second.stop()
    assert NOTICE in second.start(source="compact")
    assert NOTICE in Session(repo, "gemini", "s3").start()
    second.record()
    assert NOTICE not in Session(repo, id="s4").start()


def test_a_crash_is_noticed_behind_a_waiting_session_and_after_an_early_prompt_hook(repo, session):
    crashed, new = Session(repo, "codex", "s2"), Session(repo, id="s3")
    crashed.start()
    crashed.fire("prompt")
    edit(repo)
    session.fire("prompt")
    session.stop()
    new.fire("prompt")
    assert f"compact {crashed.transcript}" in new.start()


def test_edits_long_after_an_interrupted_turn_are_not_put_down_to_it(repo, session):
    session.fire("prompt")
    session.transcript.touch()
    edit(repo)
    os.utime(repo.root / INVOICE, (2**32, 2**32))
    assert NOTICE not in Session(repo, id="s2").start()


def test_work_that_was_recorded_or_thrown_away_needs_no_recovery(repo, session):
    edit(repo)
    session.record()
    assert NOTICE not in Session(repo, id="s2").start()
    repo.commit()
    edit(repo, "packages/auth/login.py")
    assert NOTICE in Session(repo, id="s3").start()
    repo.git("restore", ".")
    assert NOTICE not in Session(repo, id="s4").start()


def test_the_agent_may_have_left_the_repository(repo, session, home, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo.root))
    edit(repo)
    assert session.stop(cwd=str(home))


def test_the_switch(repo, session, monkeypatch):
    monkeypatch.setenv("HANDOVER_HOOKS", "off")
    edit(repo)
    assert session.fire("stop") == session.fire("start") == {}


def test_the_start_hook_needs_no_payload(repo, session):
    assert "# Handover brief" in repo.handover("hook", "start", stdin="").stdout


@pytest.mark.parametrize("stdin", ["", "not json", "[]", '{"session_id": 7, "cwd": {}}'])
def test_a_bad_payload_blocks_nothing(repo, session, stdin):
    edit(repo)
    assert repo.handover("hook", "stop", "--agent", "claude", stdin=stdin).stdout == "{}"


@pytest.mark.parametrize(
    "path", [".handover/config.yaml", f"{sessions.SESSIONS}/claude-s1/marker.json"]
)
def test_a_damaged_file_of_ours_blocks_nothing(repo, session, path):
    edit(repo)
    repo.write(path, "{[")
    assert session.fire("stop") == {}


def test_a_failure_blocks_nothing_and_doctor_shows_it(repo, session, monkeypatch):
    apply_all(agents.plan_install(Project.open(repo.root), ["claude"]))
    assert "hooks last fired at 2" in diagnose_agents(Project.open(repo.root))[1].message
    monkeypatch.setattr("handover.gate.commit.check_session", lambda *_: 1 / 0)
    edit(repo)
    assert session.fire("stop") == {}
    assert (
        "the stop hook failed: ZeroDivisionError"
        in diagnose_agents(Project.open(repo.root))[1].message
    )


def test_a_repository_without_a_ledger_is_left_alone(tmp_path):
    other = Scratch.create(tmp_path / "other")
    assert Session(other).fire("start") == {}
    assert not (other.root / ".handover").exists()


def test_a_session_id_cannot_choose_where_its_marker_goes(repo):
    Session(repo, id="../../../x").start()
    assert repo.git("status", "--porcelain") == ""


def test_the_installed_line_finds_handover_or_passes(repo, tmp_path):
    def run():
        line = hook_command("gemini", "start")
        path = {"PATH": os.defpath}
        return repo.run("sh", "-c", line, stdin=Session(repo).payload(), env=path).stdout

    assert run() == ""
    repo.git("config", "handover.python", sys.executable)
    assert WARNING in run()


@pytest.mark.parametrize("event", ["start", "prompt", "stop"])
def test_hooks_import_nothing_slow(repo, session, event):
    edit(repo)
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "handover",
        "hook",
        event,
        "--agent=claude",
    ]
    repo.write(".handover/config.yaml", "")
    session.fire("prompt")
    edit(repo)
    result = repo.run(*command, stdin=session.payload(last_assistant_message="Rounded."))
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "handover.agents.sessions" in imported
    assert not imported & {"typer", "pydantic", "dataclasses", "dulwich", "ruamel.yaml"}


@pytest.mark.parametrize(
    ("environment", "caller"),
    [
        ({}, Caller()),
        ({"CLAUDE_PROJECT_DIR": "/a"}, Caller()),
        ({"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "c"}, Caller("claude", "c")),
        ({"CODEX_THREAD_ID": "x"}, Caller("codex", "x")),
        ({"GEMINI_CLI": "1"}, Caller("gemini")),
        ({"CURSOR_AGENT": "1", "CLAUDECODE": "1"}, Caller("cursor")),
        ({"COPILOT_CLI": "1", "COPILOT_AGENT_SESSION_ID": "p"}, Caller("copilot", "p")),
        ({"OPENCODE": "1"}, Caller("opencode")),
    ],
)
def test_the_caller_is_known_by_its_shell(repo, monkeypatch, environment, caller):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert detect_caller(Project.open(repo.root)) == caller


def test_geminis_session_is_the_one_in_a_turn_even_under_another_agent(repo, session, monkeypatch):
    working, waiting = Session(repo, "gemini", "g1"), Session(repo, "gemini", "g2")
    working.fire("prompt")
    waiting.fire("prompt")
    waiting.stop()
    monkeypatch.setenv("GEMINI_CLI", "1")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", session.id)
    assert detect_caller(Project.open(repo.root)) == Caller("gemini", "g1")


def worktree_of(repo):
    repo.git("worktree", "add", "-q", ".claude/worktrees/w", "-b", "w")
    return Scratch(repo.root / ".claude/worktrees/w")


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize("is_new", [False, True])
def test_a_session_that_enters_a_worktree_is_judged_there(repo, session, is_new, committed):
    inner = None if is_new else worktree_of(repo)
    session.fire("prompt")
    inner = inner or worktree_of(repo)
    edit(inner)
    if committed:
        inner.commit()
    assert INVOICE in session.stop(cwd=str(inner.root))


def test_what_was_in_a_worktree_before_the_turn_is_not_the_sessions(repo, session):
    inner = worktree_of(repo)
    edit(inner, "packages/auth/login.py")
    inner.commit()
    edit(inner)
    session.fire("prompt")
    assert not session.stop(cwd=str(inner.root))


def test_a_nested_worktree_is_not_the_outer_trees_work(repo, session):
    edit(worktree_of(repo))
    assert not session.stop()
    repo.handover("check")
    repo.git("add", "-A")
    repo.handover("check", "--staged")
    Scratch.create(repo.root / "new-app").work("main.py")
    assert "new-app" in session.stop()


@pytest.mark.parametrize(("trailer", "blocked"), [("Handover-Skip: a typo", False), ("", True)])
def test_a_skip_counts_for_a_follow_up_to_recorded_work(repo, session, trailer, blocked):
    edit(repo)
    session.record()
    repo.commit()
    edit(repo)
    os.utime(repo.root / INVOICE, (2**32, 2**32))
    repo.commit(f"Fix a typo\n\n{trailer}")
    assert bool(session.stop()) == blocked
    edit(repo)
    os.utime(repo.root / INVOICE, (2**32, 2**32))
    assert "--still-true" in session.stop()


def test_work_inside_a_merge_commit_counts(repo, session):
    repo.git("switch", "-qc", "other")
    edit(repo, "README.md")
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.git("merge", "--no-ff", "--no-commit", "other")
    edit(repo)
    repo.commit()
    assert INVOICE in session.stop()


def test_cursor_is_sent_back_once_in_a_turn(repo):
    session = Session(repo, "cursor")
    session.fire("start")
    blocked = []
    for count in (0, 1, 1):
        edit(repo)
        blocked.append("followup_message" in session.fire("stop", loop_count=count))
    assert blocked == [True, False, True]
