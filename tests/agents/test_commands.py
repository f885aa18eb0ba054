"""The installed command lines, run by each shell that an agent may use."""

import json
import os
import shutil
import sys
import tomllib
from pathlib import Path

import pytest

from handover.agents.table import AGENTS
from handover.install import commands
from handover.install.commands import first_hook_command, hook_command, server_command
from handover.install.init import init, uninstall
from scratch import Scratch

TOOLS = Path(__file__).parents[2] / ".cache/managers"
PWSH = [str(TOOLS / "powershell/bin/pwsh"), "-NoProfile", "-NonInteractive", "-Command"]
each_shell = pytest.mark.parametrize(
    "shell",
    [["sh", "-c"], ["bash", "-c"], pytest.param(PWSH, marks=pytest.mark.managers)],
    ids=["sh", "bash", "pwsh"],
)


@pytest.fixture
def fire(shop, shell, monkeypatch):
    """Run the start hook's line, where only the git config can lead to handover."""
    folders = os.environ["PATH"].split(os.pathsep)
    kept = [folder for folder in folders if not shutil.which("handover", path=folder)]
    monkeypatch.setenv("PATH", os.pathsep.join(kept))
    monkeypatch.setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
    monkeypatch.setenv("POWERSHELL_UPDATECHECK", "Off")

    def fire(repo=shop, at=shop, **options):
        payload = json.dumps({"session_id": "s1", "cwd": str(at.root)})
        return repo.run(*shell, hook_command("claude", "start"), stdin=payload, **options).stdout

    return fire


@each_shell
def test_a_line_finds_a_python_with_any_path(shop, fire, tmp_path):
    python = shop.write(
        tmp_path / "Program Files (x86)/it's $é/python",
        f'#!/bin/sh\nexec "{sys.executable}" "$@"\n',
    )
    python.chmod(0o755)
    shop.git("config", "handover.python", str(python))
    assert "Handover brief" in fire(cwd="packages/auth")


@each_shell
@pytest.mark.parametrize("python", ["", "/gone/python", sys._base_executable])
def test_a_line_falls_back_on_path_and_then_passes(shop, fire, python):
    shop.git("config", "handover.python", python)
    assert fire() == ""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    assert "Handover brief" in fire(env={"PATH": path})


@each_shell
def test_a_line_passes_when_git_itself_fails(shop, fire):
    shop.write(".git/config", "[broken")
    assert fire() == ""


@each_shell
def test_a_line_in_a_linked_worktree_can_answer_for_another_tree(shop, fire):
    shop.git("worktree", "add", "-q", "-b", "linked", "../linked")
    linked = Scratch(shop.root.parent / "linked")
    linked.commit("Move on", "--allow-empty")
    fire(linked, at=shop)
    [marker] = shop.root.glob(".handover/local/sessions/*/marker.json")
    assert shop.git("rev-parse", "HEAD") in marker.read_text()


def test_installed_lines_change_only_when_asked(repo, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("handover.install.agents.hook_command", first_hook_command)
        earlier.setattr(
            "handover.install.agents.server_command", lambda *_: commands.first_server_command()
        )
        init(repo.project(), list(AGENTS))
    repo.edit(".cursor/hooks.json", "stop --agent cursor || true", "stop --agent cursor || :")
    assert init(repo.project()).steps == []

    assert repo.json("init", "--renew-commands")["changes"]
    assert init(repo.project(), renew=True).steps == []
    [copilot] = json.loads(repo.read(".github/hooks/handover.json"))["hooks"]["agentStop"]
    assert copilot["bash"] == copilot["powershell"] == hook_command("copilot", "stop")
    server = tomllib.loads(repo.read(".codex/config.toml"))["mcp_servers"]["handover"]
    assert [server["command"], *server["args"]] == server_command()
    left = repo.git(
        "grep", "--untracked", "-lE", r'python\)\\" -P -m handover hook|"command": "sh"'
    )
    assert left == ".cursor/hooks.json"
    uninstall(repo.project())
    assert repo.git("status", "--porcelain") == "?? HANDOVER_LOG.md"
