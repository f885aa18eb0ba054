import sys

import pytest

from handover.errors import HandoverError
from handover.install.agents import NAMES
from handover.project import Project

CONFIG = ".handover/config.yaml"


def test_the_printed_commands_lead_a_newcomer_through(repo):
    repo.add_remote()
    said = repo.handover("init", cwd="packages").stdout
    assert "Created HANDOVER_LOG.md" in said and "Handover-Skip" not in said
    repo.run("sh", "-c", said.partition("Commit this: ")[2].splitlines()[0], cwd="packages")
    assert repo.git("status", "--porcelain") == ""
    repo.git("push", "-q", "origin", "main")
    assert repo.refuses_work()
    repo.add_entry()
    repo.work(code=0)


def test_running_it_again_changes_nothing(repo):
    repo.init()
    before = repo.files()
    assert repo.handover("init").stdout == "Nothing to change.\n"
    assert repo.files() == before


def test_every_agents_files_can_be_committed_and_taken_out(repo):
    repo.add_remote()
    repo.handover("init", *(f"--agent={name}" for name in NAMES))
    repo.commit("Set up handover")
    repo.git("push", "-q", "origin", "main")
    repo.handover("uninstall")
    assert repo.git("diff", "--name-only", "HEAD~") == "HANDOVER_LOG.md"


def test_the_help_names_every_agent(repo):
    described = repo.handover("init", "--help").stdout
    assert [name for name in NAMES if name not in described] == []


def test_it_works_before_the_first_commit(empty_repo):
    empty_repo.git("switch", "-qc", "stable")
    empty_repo.handover("init")
    empty_repo.commit("Set up handover")
    assert Project.open(empty_repo.root).config.trunk == "stable"


def test_a_dry_run_shows_the_change_and_makes_none(repo):
    before = repo.files()
    result = repo.json("init", "--dry-run")
    changes = {change["target"]: change for change in result["changes"]}
    assert changes[CONFIG]["action"] == "create"
    assert '+trunk: "main"' in changes[CONFIG]["diff"]
    assert "+/HANDOVER_LOG.md merge=handover" in repo.init(dry_run=True).as_text()
    assert repo.files() == before


def test_a_fresh_clone_gets_only_the_local_parts(repo):
    repo.init()
    repo.commit("Set up handover")
    clone = repo.clone("clone", "--config", "core.autocrlf=true")
    assert {fault.remedy for fault in clone.faults().values()} == {"Run `handover init`."}
    assert not any("Commit" in step for step in clone.init().next_steps)
    assert clone.git("status", "--porcelain") == ""
    assert clone.faults() == {}


def test_files_that_a_sparse_checkout_hides_are_not_created(repo):
    repo.init()
    repo.commit("Set up handover")
    clone = repo.clone("clone")
    clone.git("sparse-checkout", "set", "--no-cone", "/packages/")
    targets = [step.target(clone.root) for step in clone.init().steps]
    assert [target for target in targets if not target.startswith((".git/", "git "))] == []
    assert clone.faults() == {}


def test_a_ledger_deleted_by_mistake_comes_back_whole(repo):
    repo.write("HANDOVER_LOG.md", "# Our notes\n")
    repo.commit()
    (repo.root / "HANDOVER_LOG.md").unlink()
    repo.init()
    assert repo.read("HANDOVER_LOG.md") == "# Our notes\n"


@pytest.mark.parametrize("path", ["HANDOVER_LOG.md", "HANDOVER.md", "packages/auth/HANDOVER.md"])
def test_a_free_form_ledger_is_left_alone(repo, path):
    notes = b"\xef\xbb\xbf# Where we are\r\n\r\n## 3 March\r\nCaf\xe9 login is half done."
    repo.write(path, notes)
    assert f"handover import {path}" in repo.init().as_text()
    repo.commit("Set up handover")
    repo.uninstall()
    assert (repo.root / path).read_bytes() == notes


def test_the_config_is_proposed_from_what_is_committed(repo):
    for path in ("docs/api.md", "app/routes/pay.py", "db/migrations/1.sql", "tests/routes/a.py"):
        repo.write(path, "x\n")
    repo.commit("Long ago", "--date=2020-01-01T00:00")
    repo.write("AGENTS.md", "Not committed yet.\n")
    repo.init()
    config = Project.open(repo.root).config
    assert (config.modules, config.required_files) == (["packages/*"], ["README.md"])
    [contract] = config.contracts
    assert contract.when.patterns == ["routes/", "migrations/", "!tests/"]
    assert contract.update.patterns == ["docs/"]

    repo.write("app/routes/pay.py", "y\n")
    repo.add_entry()
    assert "[contracts]" in repo.commit().stderr


def test_no_contract_is_proposed_without_docs(repo):
    repo.write("app/routes/pay.py", "x\n")
    repo.commit()
    repo.init()
    assert Project.open(repo.root).config.contracts == []


@pytest.mark.parametrize("trunk", ["1.10", "release/#1", 'sta"ble', "größe"])
def test_any_trunk_name_survives_the_config(repo, trunk):
    repo.git("branch", "-m", trunk)
    repo.init()
    assert Project.open(repo.root).config.trunk == trunk


@pytest.mark.parametrize(
    ("arguments", "config", "message"),
    [([], "version: 1\ntrunk: [main]\n", "config.yaml:2"), (["--agent", "clod"], "", "clod")],
)
def test_bad_input_leaves_nothing_half_written(repo, arguments, config, message):
    repo.write(CONFIG, config)
    before = repo.files()
    assert message in repo.handover("init", *arguments, code=2).stderr
    assert repo.files() == before


def test_a_file_that_cannot_be_written_leaves_nothing_half_written(repo):
    repo.write(".git/hooks/pre-push", "#!/bin/sh\n").chmod(0o555)
    before = repo.files()
    with pytest.raises(HandoverError, match="pre-push: cannot write"):
        repo.init()
    assert repo.files() == before


@pytest.mark.parametrize(
    ("ignored", "effect", "faults"),
    [("*.yaml", "your team would not get it", ["files"]), (".handover/", "stays private", [])],
)
def test_an_ignored_config_is_pointed_out(repo, ignored, effect, faults):
    repo.write(".gitignore", f"{ignored}\n")
    report = repo.init().as_text()
    assert effect in report
    assert "git check-ignore" in report
    assert list(repo.faults()) == faults


def test_no_tracked_file_holds_this_machines_path(repo):
    repo.git("config", "core.hooksPath", ".githooks")
    repo.write(".husky/pre-push", "true\n")
    repo.write("lefthook.yml", "")
    repo.write(".pre-commit-config.yaml", "repos:\n- repo: meta\n  hooks:\n  - id: identity\n")
    repo.init()
    repo.commit("Set up handover")
    for path in (sys.prefix, str(repo.root)):
        repo.git("grep", "-F", path, code=1)


def test_uninstall_restores_what_was_there(repo):
    repo.write(".gitattributes", b"*.png binary\r\n*.md text")
    before = repo.files()
    repo.init()
    installed = repo.files()
    assert "Would remove .git/hooks/commit-msg" in repo.handover("uninstall", "--dry-run").stdout
    assert repo.files() == installed
    assert repo.json("uninstall")["changes"]
    repo.assert_back_to(before)
    assert not (repo.root / ".handover").exists()
    assert repo.uninstall().steps == []


def test_uninstall_leaves_entries_and_an_edited_config(repo):
    repo.init()
    repo.write(CONFIG, repo.read(CONFIG) + "session_hours: 8\n")
    repo.commit("Set up handover")
    repo.git("switch", "-qc", "rounding")
    repo.add_entry()
    repo.work(code=0)
    assert f"Kept {CONFIG}" in repo.uninstall().as_text()
    assert len(repo.json("log")["entries"]) == 1
    assert repo.git("diff", "--name-only").split() == [".gitattributes", ".handover/.gitignore"]


def test_it_ends_with_what_the_repository_can_have_today(repo, home):
    assert repo.handover("init", "--agent=claude").stdout.endswith('"what you did"\n')
    repo.uninstall()
    repo.write("docs/DEVLOG.md", "## 2026-01-05\n\nLogins work.\n")
    repo.write("packages/auth/AGENTS.md", "Start in `gone.py`.\n")
    repo.write(".aider.chat.history.md", "# aider chat started at 2026-01-05 10:00:00\n\n#### Hi\n")
    repo.git("remote", "add", "origin", "git@gitlab.example.com:shop/shop.git")
    commands = [offer.rpartition(": ")[2] for offer in repo.json("init")["notes"]]
    commands = [command for command in commands if command.startswith("handover ")]
    assert [command.split()[1:3] for command in commands] == [
        *(["import", "docs/DEVLOG.md"], ["compact", "--since"]),
        *(["map", "audit"], ["init", "--ci"]),
    ]
    for command in commands:
        repo.run(*command.split())


def test_tracked_hooks_keep_their_line_endings_and_executable_bit(repo):
    repo.git("config", "core.hooksPath", "git hooks")
    repo.git("config", "core.fileMode", "false")
    commit = repo.init().next_steps[0].partition(": ")[2]
    assert "--chmod=+x" in repo.faults()["hook-mode"].remedy
    repo.run("sh", "-c", commit)
    assert repo.faults() == {}
    clone = repo.clone("clone", "--config", "core.autocrlf=true")
    clone.init()
    assert clone.git("status", "--porcelain") == ""
    clone.git("config", "core.hooksPath", "git hooks")
    assert clone.refuses_work()
