"""The loop on Windows Python, and each thing that only Windows does."""

import json

import pytest

pytestmark = pytest.mark.windows

WARNING = "The café's export drops the last cent → round first."
TRANSCRIPT = "## User\n\nNever log the payload, it holds card details.\n\n## Assistant\n\nOk.\n"
INVOICE = "packages/billing/invoice.py"


def test_the_loop(repo):
    assert repo.python("-c", "import sys; print(sys.platform)").stdout == "win32\n"
    said = repo.handover("init", "--agent", "claude").stdout
    assert "&&" not in said
    # Windows has no such bit to set, and the host's git needs it.
    repo.run("chmod", "+x", ".git/hooks/commit-msg", ".git/hooks/pre-push")
    repo.commit("Set up handover")
    repo.handover("doctor")
    repo.git("switch", "-qc", "rounding")

    def hook(event, **more):
        payload = {"session_id": "s1", "cwd": f"Z:{repo.root}".replace("/", "\\"), **more}
        return repo.handover("hook", event, "--agent", "claude", stdin=json.dumps(payload)).stdout

    assert "Handover brief" in hook("start")
    repo.write(INVOICE, "def export(total):\r\n    return int(total)\r\n")
    assert "python.exe -P -m handover" in json.loads(hook("stop"))["reason"]
    assert "handover add" in repo.commit(code=1).stderr
    about = ["--about", r"packages\billing\invoice.py#export"]
    repo.handover("add", "--completed", "Invoices can be exported.", "--warning", WARNING, *about)
    repo.commit()
    assert WARNING in repo.handover("brief", r"packages\billing").stdout
    read = {"tool_name": "Read", "tool_input": {"file_path": f"Z:{repo.root / INVOICE}"}}
    assert "last cent" in hook("tool", session_id="s2", hook_event_name="PostToolUse", **read)

    repo.write("../chat.md", TRANSCRIPT)
    proposed = repo.handover("compact", r"..\chat.md")
    assert ".handover/local/proposals/" in proposed.stdout + proposed.stderr
    repo.handover("apply", "--all")
    repo.commit("Record the rule")
    assert "card details" in repo.handover("search", "payload").stdout
    repo.write(INVOICE, "def export(total):\r\n    return round(total)\r\n")
    assert [item["state"] for item in repo.json("verify")["items"]] == ["changed"]
    repo.git("restore", INVOICE)
    assert WARNING in repo.handover("why", f"{INVOICE}:2").stdout
    assert "Invoices can be exported." in repo.handover("report").stdout
    assert "export" in repo.handover("map", "symbols").stdout
    repo.handover("map", "audit")
    repo.handover("check", "--base", "main")

    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "rounding")
    repo.handover("fold")
    repo.handover("validate")
    assert WARNING in repo.read("packages/billing/HANDOVER.md")
    assert "\r" not in repo.read("packages/billing/HANDOVER.md")
    repo.handover("uninstall")
    assert not (repo.root / ".git/hooks/commit-msg").exists()


def test_names_that_differ_in_case(repo):
    repo.write("ops/handover.md", "# How we hand over a shift\n")
    repo.commit()
    repo.write("ops/build.py", "")
    repo.handover("add", "--completed", "The image can be built.", "--warning", WARNING)
    assert WARNING in repo.read("HANDOVER_LOG.md")
    assert WARNING in repo.handover("brief", "OPS/Build.py").stdout
    refused = repo.handover("add", "--completed", "It builds fast.", "--module", "ops", code=2)
    assert "Rename handover.md" in refused.stderr
    assert repo.read("ops/handover.md") == "# How we hand over a shift\n"


def test_a_clones_own_git_is_not_run(repo):
    repo.write("git.exe", "not a program")
    repo.handover("log", "--since", "1969-01-01")


def test_nul_is_no_terminal_and_lines_end_alike(repo):
    script = (
        "import subprocess as s, sys\n"
        "def run(*words): return s.run([sys.executable, '-m', 'handover', *words], "
        "stdin=s.DEVNULL, capture_output=True)\n"
        "print(run('add').stderr, run('validate').stdout)"
    )
    said = repo.python("-c", script, env={"GIT_EDITOR": "false"}).stdout
    assert "--completed" in said and "editor" not in said
    assert r"b'All valid.\n'" in said


def test_a_model_program_with_backslashes(repo):
    reply = {
        "facts": [{"kind": "rule", "text": "Log no payload.", "quote": "Never log the payload"}]
    }
    repo.write("../tools/reply.json", json.dumps(reply))
    repo.write("../tools/model.cmd", "@type ..\\tools\\reply.json\r\n")
    repo.write("../chat.md", TRANSCRIPT)
    said = repo.handover("compact", "../chat.md", "--refine", r"..\tools\model.cmd").stdout
    assert "Log no payload." in said


def test_a_check_is_run_and_a_plan_is_kept(repo):
    repo.write("../tools/check.cmd", "@echo 1 failed\r\n@exit /b 3\r\n")
    assert "1 failed" in repo.handover("run", "--", r"..\tools\check.cmd", code=3).stdout
    plan = repo.json(
        "plan", "new", "--from", "-", stdin="# Round\r\n\r\n## Goal\r\n\r\nRound up.\r\n"
    )
    assert plan["path"].startswith(".handover/plans/")
    assert "Round up." in repo.read(plan["path"])
