import pytest

LEDGER = "HANDOVER_LOG.md"
OURS, THEIRS = "Sessions expire after an idle hour.", "Refunds go back to the original card."


@pytest.fixture
def diverged(repo):
    """A clone that has fetched an entry appended on trunk, having appended its own."""
    repo.init()
    repo.commit("Set up handover")
    clone = repo.clone("clone")
    clone.init()
    for side, completed in ((repo, THEIRS), (clone, OURS)):
        side.handover("add", "--global", "--task", "notes", "--completed", completed)
        side.commit()
    clone.git("fetch", "-q")
    return clone


def test_appends_on_both_sides_merge(diverged, off_path):
    diverged.git("merge", "--no-edit", "origin/main")
    assert {entry["completed"] for entry in diverged.json("log")["entries"]} == {OURS, THEIRS}


@pytest.mark.parametrize("fault", ["gone", "lacks handover", "killed"])
def test_a_driver_that_cannot_run_leaves_markers(diverged, bare_python, fault):
    diverged.script(".git/killed", "#!/bin/sh\nkill -9 $$\n")
    pythons = {"gone": "/gone/python", "lacks handover": bare_python, "killed": ".git/killed"}
    diverged.git("config", "handover.python", pythons[fault])
    diverged.git("merge", "origin/main", code=1)
    ledger = diverged.read(LEDGER)
    assert ledger.index("<<<<<<<") < ledger.index(OURS) < ledger.index(THEIRS)


def test_markers_that_the_driver_left_are_not_merged_again(repo):
    repo.write(LEDGER, "# Notes\n")
    repo.init()
    repo.commit("Set up handover")
    for branch in ("theirs", "ours"):
        repo.git("switch", "-qc", branch, "main")
        repo.write(LEDGER, f"# Notes, {branch}\n")
        repo.commit()
    repo.git("merge", "theirs", code=1)
    ledger = repo.read(LEDGER)
    assert [ledger.count(text) for text in ("<<<<<<<", "Notes, ours", "Notes, theirs")] == [1, 1, 1]
