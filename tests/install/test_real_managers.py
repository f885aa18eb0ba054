"""The real husky, lefthook and pre-commit, with handover off PATH."""

import json
import sys

import pytest
from ruamel.yaml import YAML

pytestmark = [pytest.mark.managers, pytest.mark.usefixtures("tools")]

THEIRS = "echo ran >>.git/ran"
MANAGERS = {
    "husky": (".husky/commit-msg", f"{THEIRS}\n", "husky"),
    "lefthook": (
        "lefthook.yml",
        f"commit-msg:\n  jobs:\n    - run: {THEIRS}\n",
        "lefthook install",
    ),
    "lefthook-toml": (
        "lefthook.toml",
        f'[commit-msg.commands.theirs]\nrun = "{THEIRS}"\n',
        "lefthook install",
    ),
    "pre-commit": (
        ".pre-commit-config.yaml",
        "repos:\n- repo: local\n  hooks:\n  - {id: theirs, name: theirs, language: system,\n"
        f"     entry: sh -c '{THEIRS}', stages: [commit-msg]}}\n",
        "pre-commit install -t commit-msg -t pre-push",
    ),
}


@pytest.fixture(params=MANAGERS)
def install(request, repo):
    """Commit the manager's config, and give the command that installs its hooks."""
    path, text, command = MANAGERS[request.param]
    repo.write(path, text)
    repo.commit()
    repo.add_remote()
    return command.split()


@pytest.mark.parametrize("order", ["manager first", "handover first"])
def test_both_hooks_run_beside_the_managers_own(repo, install, order):
    if order == "manager first":
        repo.run(*install)
    repo.init()
    if order == "handover first":
        repo.run(*install)
    assert repo.faults() == {}
    assert not (repo.root / ".git/ran").exists()
    repo.commit("Set up handover")
    assert repo.read(".git/ran") == "ran\n"
    repo.git("push", "-qu", "origin", "main")
    assert repo.init().steps == []

    refusal = repo.work(code=1)
    assert (refusal.stdout + refusal.stderr).count("[entry-required]") == 1
    repo.git("switch", "-qc", "unrecorded")
    repo.work("--no-verify")
    repo.git("switch", "-qc", "a-recorded", "main")
    repo.add_entry()
    repo.work(code=0)
    assert repo.refuses_push("a-recorded", "unrecorded")
    repo.git("push", "-qu", "origin", "a-recorded")
    # The current branch now has nothing to push, which makes lefthook skip ordinary commands.
    assert repo.refuses_push("unrecorded")

    repo.uninstall()
    repo.git("switch", "-qc", "afterwards")
    repo.write(".git/ran", "")
    repo.work(code=0)
    assert repo.read(".git/ran") == "ran\n"
    assert not any(b"handover" in f.read_bytes() for f in (repo.root / ".git/hooks").iterdir())


def test_a_teammate_needs_only_the_manager(repo, install, checkout):
    repo.init()
    repo.commit("Set up handover")
    teammate = repo.clone("team mate")
    teammate.run(*install)
    passed = teammate.work(code=0)
    assert "handover is not installed" in passed.stdout + passed.stderr
    teammate.git("config", "handover.python", repo.git("config", "handover.python"))
    assert teammate.refuses_push("HEAD:refs/heads/unrecorded")
    assert teammate.refuses_work()
    assert teammate.faults().keys() == {"merge-driver"}


def test_doctor_sees_that_husky_is_off_in_a_new_worktree(repo):
    repo.run("husky")
    repo.init()
    repo.commit("Set up handover")
    linked = repo.worktree("linked")
    assert "npx husky" in linked.faults()["commit-msg"].remedy
    linked.run("husky")
    assert linked.refuses_work()


@pytest.mark.parametrize(("manager", "switch"), [("husky", "HUSKY"), ("lefthook", "LEFTHOOK")])
def test_doctor_sees_a_manager_that_is_switched_off(repo, monkeypatch, manager, switch):
    path, text, command = MANAGERS[manager]
    repo.write(path, text)
    repo.run(*command.split())
    repo.init()
    monkeypatch.setenv(switch, "0")
    assert f"{switch}=0" in repo.faults()["commit-msg"].remedy


@pytest.mark.parametrize(
    ("local", "variables"),
    [
        ("", {"LEFTHOOK_EXCLUDE": "lint,handover"}),
        ("commit-msg: {skip: true}", {}),
        ("commit-msg: {commands: {handover: {skip: true}}}", {}),
    ],
)
def test_doctor_sees_that_lefthook_skips_us(repo, monkeypatch, local, variables):
    path, text, command = MANAGERS["lefthook"]
    repo.write(path, text)
    repo.run(*command.split())
    repo.init()
    repo.write("lefthook-local.yml", local)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert not repo.refuses_work()
    assert repo.faults()["commit-msg"].message == "lefthook skips handover"


def test_the_published_hooks_are_valid(repo, checkout):
    repo.run("pre-commit", "validate-manifest", str(checkout / ".pre-commit-hooks.yaml"))


def test_the_published_hook_works_under_a_top_level_filter(repo, checkout):
    [hook, _] = YAML(typ="safe").load(checkout / ".pre-commit-hooks.yaml")
    # pre-commit would install handover, and this one is installed already.
    hook |= {"language": "system", "entry": f"{sys.executable} -m {hook['entry']}"}
    config = {"files": "^packages/", "repos": [{"repo": "local", "hooks": [hook]}]}
    repo.write(".pre-commit-config.yaml", json.dumps(config))
    repo.add_entry()
    repo.commit("Adopt handover")
    repo.run("pre-commit", "install", "--hook-type", "commit-msg")
    repo.git("switch", "-qc", "rounding")
    assert repo.refuses_work()
    repo.add_entry("Totals are rounded half up.")
    repo.work(code=0)
