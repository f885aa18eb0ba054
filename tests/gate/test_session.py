"""The session rule, which the stop hook and plain `check` apply."""

import os
import time

import pytest

from handover.gate.baseline import WorkingTree
from handover.gate.commit import check_session
from handover.ledger.write import amend
from handover.model import Caller, Entry

AGENT = Caller("claude", "session-one")


def take_baseline(project):
    return WorkingTree(project).baseline()


def changed_since(project, baseline):
    return WorkingTree(project).work_since(baseline)


def problems(repo, baseline):
    return [f.message for f in check_session(repo.project(), AGENT, baseline)]


def test_changes_from_before_the_session_are_not_its_work_even_once_committed(shop):
    shop.work()
    baseline = take_baseline(shop.project())
    assert problems(shop, baseline) == []
    shop.commit("Work", "--no-verify")
    assert problems(shop, baseline) == []


def test_work_needs_an_entry_whether_committed_or_not_with_the_same_fingerprint(shop):
    baseline = take_baseline(shop.project())
    shop.work("new.py")
    uncommitted = changed_since(shop.project(), baseline)
    shop.commit("Work", "--no-verify")
    assert changed_since(shop.project(), baseline) == uncommitted
    assert problems(shop, baseline) == ["new.py changed, and this session has no entry"]
    shop.add(caller=AGENT)
    assert problems(shop, baseline) == []


def test_switching_branches_and_merging_are_not_work(shop):
    shop.git("switch", "-qc", "other")
    shop.work()
    shop.commit("Work", "--no-verify")
    shop.git("switch", "-q", "main")
    baseline = take_baseline(shop.project())
    for command in (["switch", "other"], ["switch", "main"], ["merge", "--no-ff", "other"]):
        shop.git(*command)
        assert changed_since(shop.project(), baseline) == {}


def test_work_after_the_entry_needs_an_amendment(shop):
    baseline = take_baseline(shop.project())
    file = shop.work()
    entry = shop.add(caller=AGENT).entry
    os.utime(file, (time.time() + 5,) * 2)
    assert problems(shop, baseline) == [
        f"packages/billing/invoice.py changed after entry {entry.id} was last written"
    ]
    os.utime(file)
    amend(shop.project(), Entry("Credit notes are rounded too."), AGENT)
    assert problems(shop, baseline) == []


def test_a_deletion_after_the_entry_is_more_work(shop):
    baseline = take_baseline(shop.project())
    shop.work()
    (shop.root / "packages/auth/login.py").unlink()
    shop.add(caller=AGENT)
    assert problems(shop, baseline) == []
    os.utime(shop.root / "packages/auth", (time.time() + 60,) * 2)
    assert "packages/auth/login.py changed after" in problems(shop, baseline)[0]


@pytest.mark.parametrize("writer", [Caller("codex", "earlier"), Caller()])
def test_an_entry_from_before_the_session_does_not_count(shop, writer):
    shop.add(caller=writer, hours_ago=1)
    baseline = take_baseline(shop.project())
    shop.work()
    assert "this session has no entry" in problems(shop, baseline)[0]


def test_plain_check_covers_what_is_uncommitted(shop):
    shop.handover("check")
    shop.work("new.py")
    assert shop.json("check", code=1)["findings"][0]["rule"] == "entry-required"
    shop.add()
    shop.handover("check")


@pytest.mark.parametrize("is_frozen", [False, True])
def test_still_true_covers_a_follow_up_and_adds_no_words(pushed, is_frozen):
    baseline = take_baseline(pushed.project())
    pushed.work()
    entry = pushed.add(caller=AGENT).entry
    if is_frozen:
        pushed.commit()
        pushed.git("push")
    file = pushed.work()
    assert "changed after" in problems(pushed, baseline)[0]
    session = {"CLAUDE_CODE_SESSION_ID": AGENT.session}
    pushed.handover("amend", "--still-true", "--dry-run", env=session)
    assert problems(pushed, baseline)
    pushed.handover("amend", "--still-true", env=session)
    assert problems(pushed, baseline) == []
    [record] = pushed.state().records
    assert list(record.entry.texts()) == list(entry.texts())
    assert record.entry.rev == (1 if is_frozen else 2)
    pushed.commit()
    pushed.git("push")
    os.utime(file, (time.time() + 5,) * 2)
    assert "changed after" in problems(pushed, baseline)[0]


def test_still_true_cannot_borrow_another_sessions_entry(shop):
    shop.git("switch", "-qc", "topic")
    entry = shop.add(caller=Caller("codex", "earlier")).entry
    shop.work()
    session = {"CLAUDE_CODE_SESSION_ID": AGENT.session}
    assert "no entry" in shop.handover("amend", "--still-true", env=session, code=2).stderr
    shop.handover("amend", entry.id, "--still-true", env=session, code=1)
