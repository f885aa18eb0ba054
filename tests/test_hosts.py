"""Git's rarer settings, and the habits of Windows and macOS that can be shown on any system.

The rest of Windows is in `windows/`.
"""

import json
import unicodedata

import pytest

from handover.agents.base import project_folders
from handover.git import changes, history
from handover.knowledge.reply import find_json
from handover.knowledge.sources import relative_path
from handover.model import Item

WARNING = "The export drops the last cent."


@pytest.mark.parametrize("operation", ["cherry-pick", "revert"])
def test_a_conflict_can_be_concluded_under_reftable(shop, operation):
    if shop.run("git", "refs", "migrate", "--ref-format=reftable", code=None).returncode:
        pytest.skip("needs git 2.48")
    for _ in range(3):
        shop.work()
        shop.commit("Try", "-n")
    shop.git(operation, "HEAD~" if operation == "revert" else "HEAD~2", code=1)
    shop.git("checkout", "--theirs", ".")
    shop.git("add", "-A")
    assert history.operation_in_progress(shop.project().repo) == operation
    shop.git(operation, "--continue", env={"GIT_EDITOR": "true"})


@pytest.mark.parametrize("setting", ["submodule.lib.ignore", "diff.ignoreSubmodules"])
def test_a_submodule_that_is_set_to_be_ignored_is_still_work(shop, setting):
    def bump():
        shop.git("update-index", "--add", "--cacheinfo", f"160000,{shop.git('rev-parse', '@')},lib")
        shop.git("commit", "-qn", "--allow-empty", "-m", "Move the library")

    shop.write(".gitmodules", '[submodule "lib"]\npath = lib\nurl = ./lib\n')
    shop.git("add", ".gitmodules")
    bump()
    shop.git("config", setting, "all")
    shop.git("switch", "-qc", "bump")
    bump()
    assert "lib" in shop.handover("check", "--base", "main", code=1).stdout


def test_a_repository_of_another_user_gets_gits_own_remedy(repo):
    said = repo.handover("brief", code=2, env={"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}).stderr
    assert "safe.directory" in said and "git init" not in said


def test_a_log_in_utf_16_changes_nothing(shop):
    shop.git("config", "i18n.logOutputEncoding", "UTF-16")
    shop.work()
    shop.add(warnings=(Item(WARNING),))
    shop.commit()
    shop.work()
    shop.commit()
    for command in (["brief", "packages"], ["why", "packages/billing/invoice.py:1"], ["report"]):
        assert WARNING in shop.handover(*command).stdout


def test_lists_longer_than_a_command_line(repo):
    git = repo.project().repo
    many = [f"{'x' * 200}{number}" for number in range(15_000)]
    assert changes.stage(git, [], [*many, "README.md"])
    assert repo.git("diff", "--cached", "--name-only") == "README.md"
    assert len(history.with_ids(git, [git.head] * 80_000)) == 1


def test_the_commit_hook_finds_a_message_that_it_is_not_given(shop):
    shop.write(".git/hooks/commit-msg", "#!/bin/sh\nexec handover hook commit-msg\n")
    shop.work()
    assert "handover add" in shop.commit(code=1).stderr
    shop.commit("Try\n\nHandover-Skip: an experiment")


def test_no_ledger_is_made_beside_a_file_that_differs_only_in_case(shop):
    shop.git("switch", "-qc", "rounding")
    shop.work()
    shop.add("Totals are rounded.")
    shop.write("packages/billing/handover.md", "# How we hand over a shift\n")
    shop.commit()
    shop.git("switch", "-q", "main")
    shop.git("merge", "-q", "rounding")
    shop.handover("fold")
    shop.work()
    assert "handover.md" in shop.handover("add", "--completed", "Totals have a currency.").stdout
    assert shop.read("HANDOVER_LOG.md").count("Totals ") == 2
    assert shop.read("packages/billing/handover.md") == "# How we hand over a shift\n"


def test_an_accent_that_is_typed_apart_finds_its_folder(repo):
    repo.write("café/menu.py", "")
    assert repo.project().relative(unicodedata.normalize("NFD", "café"), repo.root) == "café/"


def test_a_drive_letters_case_does_not_matter(home):
    (folder := home / "projects/c--work-shop").mkdir(parents=True)
    assert list(project_folders(folder.parent, r"C:\work\shop")) == [folder]
    assert relative_path(r"c:\work\Shop\a.py", r"C:\Work") == "Shop/a.py"
    assert relative_path("/work/a.py", "/Work") == "/work/a.py"


def test_files_that_windows_powershell_wrote(shop):
    assert find_json(json.dumps({"facts": []}).encode("utf-16"), "reply") == {"facts": []}
    shop.git("switch", "-qc", "rounding")
    shop.work()
    shop.commit("Work", "-n")
    file = shop.write("../description", "Handover-Skip: an experiment\r\n".encode("utf-16"))
    shop.handover("check", "--base", "main", "--description", str(file))
