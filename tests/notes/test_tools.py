"""Each agent's tool calls, as its client sends them, lead to the notes about their files."""

import json

import pytest

from handover.delivery.files import Edit
from handover.delivery.notes import OPENING
from handover.hooks.call import read_call
from handover.hooks.events import run_event
from handover.hooks.touches import touches_of
from handover.transcripts.recorder import typed_by_user

FILE = "tools/session.py"
LOGIN = "packages/auth/login.py"
CUTS = "Raising `LIMIT` changes nothing: the pipe cuts the output first."
PATCH = f"*** Begin Patch\n*** Update File: {FILE}\n@@ class\n a\n-b\n+c\n*** End Patch\n"
CHANGE = [Edit("b", "c")]

READS = {
    "claude": {"hook_event_name": "PostToolUse", "tool_input": {"file_path": FILE}},
    "codex": {
        "hook_event_name": "PostToolUse",
        "turn_id": "t",
        "tool_input": {"command": f"nl {FILE}"},
    },
    "gemini": {"hook_event_name": "AfterTool", "tool_input": {"file_path": FILE}},
    "cursor": {
        "hook_event_name": "postToolUse",
        "cursor_version": "3",
        "tool_input": {"path": FILE},
    },
    "copilot": {
        "timestamp": 1,
        "toolName": "view",
        "toolArgs": json.dumps({"path": FILE}),
        "toolResult": {},
    },
    "opencode": {"opencode": 1, "tool_input": {"filePath": FILE}},
}
COMPACTIONS = {
    "claude": ("start", {"source": "compact"}),
    "codex": ("start", {"source": "clear"}),
    "gemini": ("tool", {"hook_event_name": "PreCompress", "trigger": "manual"}),
    "cursor": ("tool", {"hook_event_name": "preCompact", "trigger": "auto"}),
    "copilot": ("tool", {"trigger": "auto"}),
    "opencode": ("start", {"source": "compact"}),
}


def fire(repo, event, agent, payload):
    payload = {"session_id": "one", "cwd": str(repo.root)} | payload
    return run_event([event, "--agent", agent], json.dumps(payload).encode())


def touches(repo, arguments, **more):
    payload = json.dumps({"cwd": str(repo.root), "tool_input": arguments} | more)
    return dict(touches_of(repo.root, read_call(payload.encode(), "claude")))


@pytest.fixture
def noted(tools, agent):
    tools.note(CUTS)
    agent.start()
    return tools


@pytest.mark.parametrize("name", READS)
def test_a_note_comes_once_and_again_after_a_compaction(noted, name):
    assert CUTS in fire(noted, "tool", name, READS[name])
    assert fire(noted, "tool", name, READS[name]) == "{}"
    event, payload = COMPACTIONS[name]
    fire(noted, event, name, payload)
    assert CUTS in fire(noted, "tool", name, READS[name])


def test_gemini_forgets_only_when_its_transcript_shows_a_new_summary(noted, tmp_path):
    transcript = {"transcript_path": str(noted.write(tmp_path / "session.jsonl", "{}\n"))}
    before_request = {"hook_event_name": "PreCompress", "trigger": "auto"} | transcript
    heard = []
    for summary in ("", "", "one", "one", "two"):
        fire(noted, "tool", "gemini", before_request)
        if summary:
            with open(transcript["transcript_path"], "a") as file:
                print(json.dumps(f"<state_snapshot>{summary}</state_snapshot>"), file=file)
        heard.append(CUTS in fire(noted, "tool", "gemini", READS["gemini"] | transcript))
    assert heard == [True, False, True, False, True]


def test_a_note_is_not_spent_on_an_event_whose_reply_the_model_never_gets(noted):
    cursor = READS["cursor"]
    prompt = {"cursor_version": "3", "prompt": "Raise `LIMIT` in tools/session.py"}
    assert fire(noted, "prompt", "cursor", prompt) == '{"continue": true}'
    assert fire(noted, "tool", "claude", cursor | {"hook_event_name": "preToolUse"}) == "{}"
    assert CUTS in fire(noted, "tool", "cursor", cursor)


@pytest.mark.parametrize(
    ("command", "paths"),
    [
        (f"sed -n '1,200p' {FILE} | head; wc -l <{LOGIN}", [FILE, LOGIN]),
        ("cd packages && cd auth && cat ./login.py ../../README.md", [LOGIN, "README.md"]),
        (["bash", "-lc", f"rg -n 'a b' {FILE}"], [FILE]),
        (f"pytest {FILE}::test_it --config={LOGIN}", [FILE, LOGIN]),
        (f"git show HEAD:{FILE}; echo $(cat {LOGIN})", [FILE, LOGIN]),
        ("cat tools/*.py", [FILE]),
        (f"cat >tools/new.py <<EOF\n{LOGIN}\nEOF", ["tools/new.py"]),
        (f"git commit -m 'Mend {FILE} at last'; ls tools >/dev/null", []),
        (f"handover brief {FILE}", []),
        ("cat ../home/x /etc/passwd 'open", []),
    ],
)
def test_a_command_touches_the_files_that_it_names(tools, command, paths):
    assert list(touches(tools, {"command": command})) == paths


def test_a_command_runs_where_the_payload_says(tools):
    assert list(touches(tools, {"command": "cat session.py", "dir_path": "tools"})) == [FILE]
    after_cd = {"cwd": str(tools.root / "tools"), "tool_response": {}}
    assert list(touches(tools, {"command": "cd tools && cat session.py"}, **after_cd)) == [FILE]
    powershell = {"command": r"Get-Content .\tools\session.py"}
    assert list(touches(tools, powershell, tool_name="PowerShell")) == [FILE]


@pytest.mark.parametrize(
    ("arguments", "edits"),
    [
        ({"file_path": FILE, "old_string": "b", "new_string": "c"}, CHANGE),
        ({"filePath": r"tools\session.py", "oldString": "b", "newString": "c"}, CHANGE),
        ({"path": FILE, "command": "str_replace", "old_str": "b", "new_str": "c"}, CHANGE),
        ({"file_path": FILE, "edits": [{"old_string": "b", "new_string": "c"}] * 2}, CHANGE * 2),
        ({"file_path": FILE, "content": PATCH}, [Edit("", "")]),
        ({"command": PATCH}, [Edit("a\nb", "a\nc")]),
        ({"command": f"apply_patch <<'EOF'\n{PATCH}EOF"}, [Edit("a\nb", "a\nc")]),
        (PATCH.replace("\n", "\r\n"), [Edit("a\nb", "a\nc")]),
        ({"include": [FILE, "nothing.py"]}, []),
    ],
)
def test_an_edit_is_read_in_every_agents_spelling(tools, arguments, edits):
    assert touches(tools, arguments) == {FILE: edits}


def test_a_link_counts_as_the_file_that_it_leads_to(tools, tmp_path):
    (tmp_path / "linked").symlink_to(tools.root)
    (tools.root / "outside").symlink_to(tmp_path)
    assert list(touches(tools, {"file_path": str(tmp_path / "linked" / FILE)})) == [FILE]
    assert touches(tools, {"file_path": "outside/x.py"}) == {}


@pytest.mark.parametrize(
    "arguments", [None, 3, [], "{", {"file_path": 3}, {"path": "\0", "edits": [1]}]
)
def test_odd_arguments_touch_nothing(tools, arguments):
    assert touches(tools, arguments) == {}


def test_delivered_notes_are_not_read_back_as_the_users_words():
    notes = f"{OPENING} that fit this request.\n- Warning `k3x9q2mf.w1`: {CUTS}"
    assert typed_by_user(notes) == ""
    assert typed_by_user(f"Raise the limit.\n\n{notes}") == "Raise the limit."
