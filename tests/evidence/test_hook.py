"""The tool hook records a check where the payload shows its status. The shapes are the clients'."""

import json
import sys

import pytest

from handover.hooks.events import run_event
from handover.ledger import results
from handover.model import Caller


def claude(command, status=0, **response):
    call = {"tool_name": "Bash", "tool_input": {"command": command}}
    if status:
        return call | {"hook_event_name": "PostToolUseFailure", "error": f"Exit code {status}\nbad"}
    response = {"stdout": "fine", "stderr": "", "interrupted": False, **response}
    return call | {"hook_event_name": "PostToolUse", "tool_response": response}


def gemini(command, status=0, text=""):
    code = f"Exit Code: {status}\n" if status else ""
    text = text or f"Output: fine\n{code}Process Group PGID: 19"
    return {
        "hook_event_name": "AfterTool",
        "tool_name": "run_shell_command",
        "tool_input": {"command": command},
        "tool_response": {"llmContent": f"<untrusted_context>\n{text}\n</untrusted_context>"},
    }


def copilot(command, status=0, text=""):
    text = text or f"fine\n<shellId: 0 completed with exit code {status}>"
    result = {"resultType": "success", "textResultForLlm": text}
    return {
        "sessionId": "s",
        "toolName": "bash",
        "toolArgs": {"command": command},
        "toolResult": result,
    }


def opencode(command, status=0):
    return {"opencode": 1, "tool_name": "bash", "tool_input": {"command": command}, "exit": status}


def fire(repo, agent, payload, cwd=""):
    payload = {"session_id": "s", "cwd": str(repo.root / cwd), **payload}
    run_event(["tool", "--agent", agent], json.dumps(payload).encode())
    assert repo.read(f".handover/local/fired/{agent}.tool") == ""
    return [result.text for result in results.waiting(repo.project(), Caller(agent, "s")).values()]


@pytest.mark.parametrize("shape", [claude, gemini, copilot, opencode])
def test_the_last_result_of_a_check_is_kept(shop, shape):
    assert fire(shop, shape.__name__, shape("make test 2>&1")) == ["`make test`: passed"]
    assert fire(shop, shape.__name__, shape("make test", 2)) == ["`make test`: failed (exit 2)"]


def test_a_payload_that_does_not_show_the_status_records_nothing(shop):
    for agent, payload in [
        ("claude", claude("make test", backgroundTaskId="b1")),
        ("claude", claude("make test", interrupted=True)),
        ("claude", claude("make test", 1) | {"error": "Permission denied"}),
        ("claude", {"hook_event_name": "PreToolUse", "tool_input": {"command": "make test"}}),
        ("gemini", gemini("make test", text="Command moved to background (PID: 35).")),
        ("copilot", copilot("make test", text="<command started in background with shellId: 2>")),
        ("opencode", opencode("make test", None)),
        ("codex", claude("make test") | {"tool_response": "Exit code: 0\n"}),
    ]:
        assert fire(shop, agent, payload) == []


def test_a_line_whose_status_is_not_its_checks_records_nothing(shop):
    for line in [
        "ls",
        "pytest | tail",
        "pytest || true",
        "true || pytest",
        "pytest; echo done",
        "pytest &",
        "git stash && pytest && git stash pop",
        "(cd packages/auth && pytest) && ruff check",
        "cd .. && pytest",
        "cd $OTHER && pytest",
        "handover run -- pytest",
    ]:
        assert fire(shop, "gemini", gemini(line)) == [], line


def test_a_check_is_recorded_with_the_folder_that_it_ran_in(shop):
    expected = ["`cd packages/auth && pytest`: passed"]
    for line, cwd in [
        ("cd packages/auth && pytest", "packages/auth"),
        ("cd ../auth && pytest", "packages/auth"),
        ("(cd packages/auth && pytest)", ""),
        (f"cd {shop.root.as_posix()}/packages/auth && pytest", ""),
        ("pytest", "packages/auth"),
    ]:
        assert fire(shop, "claude", claude(line), cwd) == expected
        results.forget(results.waiting(shop.project(), Caller()))


def test_any_other_command_loads_neither_git_nor_the_config(shop):
    program = (
        "import sys; from handover.hooks import dispatch;"
        "dispatch.run_hook(['tool']); print('', *sys.modules)"
    )
    payload = json.dumps(claude("cat tests/test_a.py") | {"cwd": str(shop.root)})
    loaded = shop.run(sys.executable, "-c", program, stdin=payload).stdout.split()
    assert "handover.text.checks" in loaded
    assert not {"subprocess", "handover.project"} & set(loaded)


def test_attempts_at_single_tests_go_once_the_whole_command_passes(shop):
    shop.write("tests/test_a.py", "")
    others = ["pytest --runslow", "ruff check tests/test_a.py", "pytest packages/auth/login.py"]
    for line in ["pytest -x tests/test_a.py::test_one", "pytest tests -k one", *others]:
        fire(shop, "gemini", gemini(line, 1))
    assert len(fire(shop, "gemini", gemini("pytest tests -k two"))) == 6
    failed = [f"`{line}`: failed (exit 1)" for line in others]
    assert fire(shop, "gemini", gemini("pytest -q tests")) == [*failed, "`pytest -q tests`: passed"]
