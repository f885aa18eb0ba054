"""A ledger that git ignores works, and none of it reaches a commit."""

import pytest

REMARK = "A private remark."


@pytest.mark.parametrize("branch", ["main", "topic"])
@pytest.mark.parametrize(
    "ignored",
    [
        ".handover/ HANDOVER_LOG.md HANDOVER.md",
        ".handover/ HANDOVER_LOG.md",
        ".handover/",
        "HANDOVER_LOG.md",
    ],
)
def test_the_whole_loop_works_and_publishes_nothing(repo, ignored, branch):
    repo.publish()
    repo.write(".git/info/exclude", ignored.replace(" ", "\n"))
    assert "stays private" in repo.handover("init").stdout
    repo.git("checkout", "-qB", branch)
    repo.work()
    assert "no entry" in repo.run("git", "commit", "-am", "Round", code=1).stderr

    added = repo.handover("add", "--completed", "Invoices are rounded.", "--warning", REMARK)
    assert "git ignores" in added.stderr
    repo.handover("amend", "--todo", "Round refunds too.")
    assert repo.git("diff", "--cached", "--name-only") == ""
    repo.handover("check")
    repo.commit("Round")
    repo.git("push", "-q", "origin", "HEAD")
    repo.handover("fold", "--all")
    repo.git("add", "-A")

    repo.run("git", "grep", "--cached", REMARK, code=1)
    brief = repo.handover("brief", "packages/billing").stdout
    assert REMARK in brief
    assert "Round refunds too." in brief


def test_apply_says_that_git_ignores_the_entry(repo):
    repo.write(".git/info/exclude", ".handover/\nHANDOVER_LOG.md\nHANDOVER.md\ntalk.md\n")
    repo.handover("init")
    repo.work()
    repo.write("talk.md", "## User\n\nNever log card numbers.\n\n## Assistant\n\nUnderstood.\n")
    repo.handover("compact", "talk.md")
    applied = repo.handover("apply", "--all", "--propose", "--completed", "Logs are clean.")
    assert "git ignores" in applied.stderr
    assert "git add" not in applied.stderr


def test_doctor_accepts_a_private_ledger(repo):
    repo.write(".git/info/exclude", ".handover/\nHANDOVER_LOG.md\n")
    repo.handover("init")
    assert repo.git("status", "--porcelain") == ""
    assert "the ledger is private" in repo.handover("doctor").stdout


def test_an_ignored_entry_of_a_shared_ledger_is_read_and_covers_no_commit(shop):
    shop.write(".git/info/exclude", ".handover/\n")
    shop.git("switch", "-qc", "topic")
    shop.work()
    assert not shop.json("add", "--completed", "Invoices are rounded.")["staged"]
    assert len(shop.state().records) == 1
    assert "git add --force .handover/pending/" in shop.commit(code=1).stderr


def test_a_ledger_in_an_ignored_folder_is_someone_elses(shop):
    shop.work()
    path = shop.add().path
    shop.write(".gitignore", "vendor/\n")
    (shop.root / path).rename(shop.write("vendor/lib/HANDOVER.md", ""))
    assert shop.state().records == []
