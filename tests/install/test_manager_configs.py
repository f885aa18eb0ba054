"""What we write for the hook managers. `test_real_managers.py` has the managers run it."""

import tomllib

import pytest
from ruamel.yaml import YAML

from handover.errors import HandoverError

LEFTHOOK = {
    "only comments": "# EXAMPLE USAGE:\n# pre-push:\n",
    "other hooks": "pre-commit:\n  commands:\n    lint:\n      run: make lint",
    "commands": "commit-msg:  # ours\n    commands:\n        # first\n        lint: {run: x}\n",
    "jobs": "---\npre-push:\n  parallel: true\n  jobs:\n  - run: make test\n",
    "empty keys": "commit-msg:\npre-push:\n  commands:\n\ncolors: false\n",
    "windows": "\ufeffpre-push:\r\n  commands:\r\n    test:\r\n      run: make test\r\n",
}
PRE_COMMIT = {
    "flush": "repos:\n- repo: meta\n  hooks:\n  - id: identity\nfail_fast: true\n",
    "sample": "# See\nrepos:\n-   repo: meta\n    hooks:\n    -   id: identity\n",
    "indented": "exclude: x\nrepos:\n  # Ours\n  - repo: meta\n    hooks: [{id: identity}]",
    "empty": "repos:\n",
    "brackets": "repos: []",
}


def load(text):
    return YAML(typ="safe").load(text)


@pytest.mark.parametrize("text", LEFTHOOK.values(), ids=LEFTHOOK)
def test_lefthook_gets_a_command_for_each_hook(repo, text):
    repo.write("lefthook.yml", text)
    repo.init()
    config = load(repo.read("lefthook.yml"))
    assert 'hook commit-msg "{1}"' in config["commit-msg"]["commands"]["handover"]["run"]
    assert config["pre-push"]["commands"]["handover"]["use_stdin"] is True
    assert repo.init().steps == []
    repo.uninstall()
    assert repo.read("lefthook.yml") == text


def test_lefthook_in_toml(repo):
    text = '[pre-push.commands.test]\nrun = "make test"\n'
    repo.write("lefthook.toml", text)
    repo.init()
    assert list(tomllib.loads(repo.read("lefthook.toml"))["pre-push"]["commands"]) == [
        "test",
        "handover",
    ]
    repo.uninstall()
    assert repo.read("lefthook.toml") == text


@pytest.mark.parametrize("text", PRE_COMMIT.values(), ids=PRE_COMMIT)
def test_pre_commit_gets_a_hook_for_each_stage(repo, text):
    repo.write(".pre-commit-config.yaml", text)
    repo.init()
    repos = load(repo.read(".pre-commit-config.yaml"))["repos"]
    assert sorted(r["hooks"][0]["stages"] for r in repos[:2]) == [["commit-msg"], ["pre-push"]]
    assert repos[2:] == (load(text)["repos"] or [])
    assert repo.init().steps == []
    repo.uninstall()
    assert repo.read(".pre-commit-config.yaml") == text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("lefthook.json", '{"colors": false}\n'),
        ("lefthook.yml", "commit-msg: {commands: {lint: {run: x}}}\n"),
        ("lefthook.yml", "pre-push: &both\n  commands:\n    a: {run: x}\ncommit-msg: *both\n"),
        ("lefthook.yml", b"# caf\xe9\ncommit-msg: [\n"),
        (".pre-commit-config.yaml", "repos: [{repo: meta}]\n"),
    ],
)
def test_a_config_that_cannot_be_added_to_is_left_alone(repo, name, text):
    before = repo.write(name, text).read_bytes()
    assert f"{name} is written in a way" in repo.init().as_text()
    assert (repo.root / name).read_bytes() == before
    assert repo.faults() == {}


def test_uninstall_does_not_orphan_a_users_command(repo):
    repo.write("lefthook.yml", "pre-commit:\n  commands:\n    lint: {run: x}\n")
    repo.init()
    repo.write("lefthook.yml", repo.read("lefthook.yml") + "    test: {run: y}\n")
    with pytest.raises(HandoverError, match=r"lefthook.yml:\d+: other settings depend"):
        repo.uninstall()


def test_husky_scripts_get_the_block_and_the_gate_holds_before_husky_is_installed(repo):
    repo.write(".husky/commit-msg", "npx commitlint --edit $1\n")
    before = repo.files()
    repo.init()
    assert repo.read(".husky/commit-msg").endswith("# handover:end\nnpx commitlint --edit $1\n")
    assert repo.faults() == {}
    repo.uninstall()
    repo.assert_back_to(before)


def test_husky_8_is_loaded_before_the_block(repo):
    loader = '#!/usr/bin/env sh\n. "$(dirname -- "$0")/_/husky.sh"\n'
    repo.script(".husky/pre-push", f"{loader}\nnpm test\n")
    repo.git("config", "core.hooksPath", ".husky")
    repo.init()
    assert repo.read(".husky/pre-push").startswith(f"{loader}# handover:begin")
