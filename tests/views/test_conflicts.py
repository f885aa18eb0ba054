"""Decisions about one definition whose authors could not have seen each other's."""

from datetime import timedelta

import pytest

from handover.ledger.index.state import Index
from handover.ledger.write import now
from handover.model import Item
from handover.views.conflicts import possible_conflicts

CODE = "def charge(amount):\n    return amount\n\n\ndef refund(amount):\n    return -amount\n"
RETRY, NEVER = "Retry a failed charge three times.", "Never retry a charge."


@pytest.fixture
def repo(shop):
    shop.git("config", "core.hooksPath", "no-hooks")
    shop.write("pay.py", CODE)
    shop.commit(env={"GIT_COMMITTER_DATE": ago(9)})
    return shop


def ago(hours):
    return (now() - timedelta(hours=hours)).isoformat(timespec="seconds")


def decide(repo, branch, text, start="main", about="pay.py#charge", hours=2):
    repo.git("switch", "-qc", branch, start)
    decision = Item(text, why="It is safer.", about=(about,))
    entry = repo.add(decisions=(decision,), hours_ago=hours, scope=("pay.py",)).entry
    repo.commit(env={"GIT_COMMITTER_DATE": ago(hours)})
    return f"{entry.id}.d1"


def land(repo, branch, how="merge", hours=0):
    dated = {"GIT_COMMITTER_DATE": ago(hours)}
    if how == "rebase":
        repo.git("rebase", "--force-rebase", "main", branch, env=dated)
    repo.git("switch", "-q", "main")
    option = {"merge": "--no-ff", "squash": "--squash", "rebase": "--ff-only"}[how]
    repo.git("merge", "--no-edit", option, branch, env=dated)
    if how == "squash":
        repo.commit(env=dated)


def flagged(repo):
    return set(possible_conflicts(Index.load(repo.project())))


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
def test_parallel_branches_conflict_and_one_after_the_other_does_not(repo, how):
    refs = {decide(repo, "one", RETRY, hours=6), decide(repo, "two", NEVER, hours=5)}
    land(repo, "one", how, hours=4)
    land(repo, "two", how, hours=3)
    assert flagged(repo) == refs
    decide(repo, "three", "Log each charge.", hours=2)
    land(repo, "three", how)
    assert flagged(repo) == refs


@pytest.mark.parametrize("second", [{"text": RETRY}, {"text": NEVER, "about": "pay.py#refund"}])
def test_the_same_words_or_another_definition_are_no_conflict(repo, second):
    decide(repo, "one", RETRY)
    decide(repo, "two", **second)
    land(repo, "one")
    land(repo, "two")
    assert flagged(repo) == set()


def test_two_entries_of_one_branch_are_no_conflict_after_a_rebase(repo):
    decide(repo, "one", RETRY, hours=3)
    repo.add(decisions=(Item(NEVER, about=("pay.py#charge",)),), hours_ago=2)
    assert flagged(repo) == set()
    repo.commit()
    land(repo, "one", "rebase")
    assert flagged(repo) == set()


@pytest.mark.parametrize("command", ["close", "confirm"])
def test_the_views_show_it_from_before_the_merge_until_it_is_settled(repo, command):
    first, second = decide(repo, "one", RETRY), decide(repo, "two", NEVER)
    land(repo, "one", hours=1)
    repo.git("switch", "-q", "two")
    assert f"**Possibly in conflict** with `{first}`" in repo.handover("report").stdout
    assert f"possibly in conflict with `{first}`" in repo.handover("brief", "pay.py").stdout
    annotations = repo.handover("check", "--base", "main", "--format", "github").stdout
    assert "::notice file=pay.py,line=1,title=handover possible-conflict::" in annotations
    land(repo, "two", hours=1)
    assert f"possibly in conflict with `{second}`" in repo.handover("brief").stdout
    assert f"possibly in conflict with {second}" in repo.handover("show", first).stdout
    assert "Possibly in conflict, about pay.py#charge" in repo.handover("verify").stdout
    [pair] = repo.json("verify", "pay.py")["conflicts"]
    assert {item["ref"] for item in pair["items"]} == {first, second}
    assert repo.json("verify", "packages")["conflicts"] == []
    repo.handover(command, first)
    assert flagged(repo) == set()
