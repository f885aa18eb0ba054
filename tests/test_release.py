"""All that release 0.1.0 offered still exists, and a repository that it set up works whole.

Additions pass and removals fail. Never regenerate the samples to make a test pass.
"""

import json
from pathlib import Path

import pytest
import release

from scratch import Scratch

SAMPLES = Path(__file__).parent / "samples" / "0.1.0"
PROMISES = json.loads((SAMPLES / "promises.json").read_bytes())
LEDGER = "packages/billing/HANDOVER.md"


@pytest.fixture
def upgraded(tmp_path, monkeypatch):
    """The sample repository, on a branch with a pending entry and an undecided proposal."""
    root = tmp_path / "repo"
    root.mkdir()
    monkeypatch.chdir(root)
    release.restore_repository(SAMPLES)
    return Scratch(root)


def missing(promised, found):
    """For each name, what was promised and is not found."""
    lost = {name: sorted(set(promised[name]) - set(found.get(name, ()))) for name in promised}
    return {name: values for name, values in lost.items() if values}


def like(promised, found):
    """A JSON value without the keys that were added since the release."""
    if isinstance(promised, dict):
        return {key: like(promised[key], found[key]) for key in promised if key in found}
    if isinstance(promised, list) and len(promised) == len(found):
        return [like(*pair) for pair in zip(promised, found, strict=True)]
    return found


def test_commands_and_flags():
    assert missing(PROMISES["flags"], release.flags()) == {}


def test_json_keys(upgraded):
    assert missing(PROMISES["json"], release.json_keys(PROMISES["json"])) == {}


def test_mcp_tools(upgraded):
    calls = {name: tool["call"] for name, tool in PROMISES["mcp"].items() if "call" in tool}
    tools = release.mcp_tools(calls)
    for name, promised in PROMISES["mcp"].items():
        assert set(promised["arguments"]) <= set(tools[name]["arguments"]), name
        assert set(promised.get("keys", ())) <= set(tools[name].get("keys", ())), name
        assert set(tools[name]["required"]) <= set(promised["required"]), name


def test_public_names():
    names = release.public_names()
    for name, promised in PROMISES["public names"].items():
        # Callers may pass arguments by position, so new ones must come last.
        assert names[name]["parameters"][: len(promised["parameters"])] == promised["parameters"]
        assert set(promised["attributes"]) <= set(names[name]["attributes"]), name


@pytest.mark.parametrize("file", PROMISES["hook lines"])
def test_an_agents_installed_lines_brief_it_and_ask_for_an_entry(upgraded, file):
    start, prompt, stop = PROMISES["hook lines"][file]
    payload = json.dumps({"session_id": "s1", "cwd": str(upgraded.root)})

    def reply(line):
        return upgraded.run("sh", "-c", line, stdin=payload).stdout

    assert "Handover brief" in reply(start)
    assert json.loads(reply(prompt)) in ({}, {"continue": True})
    upgraded.work("packages/auth/login.py")
    assert "handover add" in reply(stop)


def test_entries_read_as_they_did(upgraded):
    entries = release.run_json("log")["entries"]
    assert like(PROMISES["entries"], entries) == PROMISES["entries"]
    assert release.run_json("validate")["findings"] == []


def test_the_proposal_is_applied_and_the_branch_is_folded(upgraded):
    assert release.run("apply", "--all", "--completed", "Retries are queued.")[0] == 0
    assert "Never log `event.payload`" in upgraded.read("packages/billing/AGENTS.md")
    assert release.run("fold", "--all")[0] == 0
    assert not list(upgraded.root.glob(".handover/pending/*.md"))
    for text in ("Pauses are in seconds.", "in Postgres", "A webhook is tried three times."):
        assert text in upgraded.read(LEDGER)


def test_the_installed_git_hooks_run_the_gate_and_the_users_own_hooks(upgraded):
    upgraded.git("switch", "-q", "-c", "logins", "main")
    upgraded.work("packages/auth/login.py")
    assert "entry-required" in upgraded.commit(code=1).stderr
    assert release.run("add", "--completed", "Logins are counted.")[0] == 0
    assert "own commit-msg hook" in upgraded.commit().stderr
    origin = Scratch.create(upgraded.root.parent / "origin.git", "--bare")
    assert "own pre-push hook" in upgraded.git("push", origin.root.as_uri(), "HEAD")


def test_init_gives_the_users_hooks_their_names_back(upgraded):
    upgraded.write(".git/hooks/commit-msg.before-handover", '#!/bin/sh\necho "${0##*/} ran"\n')
    warnings = [
        c["name"] for c in release.run_json("doctor")["checks"] if "old name" in c["message"]
    ]
    assert warnings == ["commit-msg", "pre-push"]
    assert release.run("init")[0] == 0
    assert upgraded.commit("Nothing", "--allow-empty").stderr.endswith("commit-msg ran\n")
    assert upgraded.run(".git/hooks/pre-push").stdout == "own pre-push hook\n"
    assert "old name" not in release.run("doctor")[1]


def test_the_installed_merge_driver_keeps_both_sides(upgraded):
    for branch in ("left", "right"):
        upgraded.git("switch", "-q", "-c", branch, "main")
        release.run("add", "--completed", f"Went {branch}.", "--module", "packages/billing")
        release.run("fold", "--all")
        upgraded.commit("Note it", "--no-verify")
    upgraded.git("merge", "-q", "--no-edit", "--no-verify", "left")
    assert "Went left." in upgraded.read(LEDGER)
    assert "Went right." in upgraded.read(LEDGER)


def test_init_keeps_the_installed_lines_and_doctor_finds_no_error(upgraded):
    assert release.run("init")[0] == 0
    assert missing(PROMISES["hook lines"], release.hook_lines()) == {}
    checks = release.run_json("doctor")["checks"]
    assert [check for check in checks if check["status"] == "error"] == []


@pytest.mark.parametrize("commands", [["uninstall"], ["init", "uninstall"]], ids=" ".join)
def test_uninstall_leaves_only_what_the_user_had(upgraded, commands):
    for command in commands:
        assert release.run(command)[0] == 0
    upgraded.git("add", "-A")
    start = upgraded.git("rev-list", "--max-parents=0", "HEAD")
    changed = upgraded.git("diff", "--cached", "--name-only", start, "--", ":!packages").split()
    assert [path for path in changed if not path.startswith(".handover/")] == [
        "HANDOVER_LOG.md",
        "Makefile",
    ]
    hooks = upgraded.root / ".git/hooks"
    assert {path.name for path in hooks.iterdir() if path.suffix != ".sample"} == {
        "commit-msg",
        "pre-push",
    }
    assert upgraded.read(".git/hooks/commit-msg").startswith("#!/usr/bin/env python3\n")
    assert (hooks / "pre-push").readlink() == Path("../dispatch")
    assert "handover" not in upgraded.read(".git/config")
