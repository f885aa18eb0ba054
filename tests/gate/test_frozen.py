"""What may and may not happen to an entry that is on the trunk."""

import pytest

from handover.gate.commit import check_staged
from handover.gate.push import check_base
from handover.model import Item
from scratch import PERSON

LEDGER = "packages/billing/HANDOVER.md"
TYPED = """
### [2026-01-05 09:30] Agent: Kim | Task: vat
- **Scope**: packages/billing
- **Completed**: VAT comes from the rates service at rates.internal.

Ask for the key at vault.internal.
"""


@pytest.fixture
def landed(pushed):
    pushed.work()
    pushed.add("Invoices are *always* rounded down.", backlog=(Item("Round credit notes."),))
    pushed.write(LEDGER, pushed.read(LEDGER) + TYPED)
    pushed.commit()
    pushed.git("push", "-q")
    return pushed


def rules_broken(repo, message="Edit"):
    """The same at the commit and at the push."""
    repo.git("add", "-A")
    staged = {f.rule for f in check_staged(repo.project(), PERSON, message) if f.level == "error"}
    repo.commit(message, "--no-verify")
    assert staged == {
        f.rule for f in check_base(repo.project(), "origin/main") if f.level == "error"
    }
    return staged


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("[ ]", "[x]"),
        ("rounded down", "[REDACTED]"),
        ("rates.internal", "[REDACTED]"),
        ("\n- ", "\n* "),
        ("\n", "\r\n"),
        ("*always* rounded", "_always_\n  rounded"),
        ("\n<!--", "\n\n<!--"),
        ("vault.internal.\n", "vault.internal.\n\nMore.\n\n## Notes\nFree text.\n"),
    ],
)
def test_allowed_edits(landed, old, new):
    landed.edit(LEDGER, old, new)
    assert rules_broken(landed) == set()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("rounded down", "rounded up"),
        ("rounded down", "[REDACTED] up"),
        ("rates.internal", "rates.example"),
        ("vault.internal", "vault.example"),
        ("rev=1", "rev=2"),
        ("Sam Example", "Kim Example"),
        ("  1. [ ] Round credit notes.\n", ""),
        ("Round credit notes.", "~~Round credit notes.~~"),
        ("[ ] ", "[ ] [Low Priority] "),
        (TYPED, ""),
        (TYPED, f"\n```{TYPED}```\n"),
    ],
)
def test_forbidden_edits(landed, old, new):
    landed.edit(LEDGER, old, new)
    assert rules_broken(landed, "Edit\n\nHandover-Skip: no excuse for this") == {"entry-frozen"}


def test_a_higher_rev_elsewhere_cannot_override_a_frozen_entry(landed):
    text = landed.read(LEDGER).partition(TYPED)[0]
    forged = text[text.index("### ") :].replace("rev=1", "rev=2").replace("down", "up")
    landed.write(".handover/pending/forged.md", forged)
    assert rules_broken(landed) == {"entry-conflict", "entry-frozen"}


def test_moving_with_the_module(landed):
    landed.git("mv", "packages/billing", "packages/invoicing")
    landed.add()
    assert rules_broken(landed) == set()


def test_deleting_a_module_needs_its_entries_archived(landed):
    landed.git("rm", "-rq", "packages/billing")
    landed.add()
    assert rules_broken(landed) == {"entry-frozen"}
    landed.git("reset", "-q", "--hard", "origin/main")
    landed.handover("archive", "--module", "packages/billing")
    landed.git("rm", "-rqf", "packages/billing")
    assert landed.add().path == "HANDOVER_LOG.md"
    assert rules_broken(landed) == set()
    assert [record.ledger for record in landed.state().records].count(LEDGER) == 2


def test_redacting(landed):
    result = landed.handover("redact", "--text", "rates.internal", "--text", "vault.internal")
    assert "history still has" in result.stderr
    assert ".internal" not in landed.read(LEDGER)
    assert rules_broken(landed) == set()


def test_a_revert_may_remove_only_what_its_commit_added(landed):
    landed.work("packages/auth/login.py")
    landed.add()
    landed.commit()
    landed.git("push", "-q")
    second = landed.git("rev-parse", "HEAD")
    landed.git("revert", "--no-edit", second)
    assert check_base(landed.project(), "origin/main") == []
    landed.git("rm", "-q", LEDGER)
    assert rules_broken(landed, f"This reverts commit {second}.") == {"entry-frozen"}


def test_amending_a_frozen_entry_writes_a_follow_up(landed):
    before = landed.read(LEDGER)
    frozen = landed.state().records[0].entry
    result = landed.json("amend", "--warning", "Totals drift by a cent.", "--strike", "t1")
    assert result["id"] != frozen.id
    assert landed.read(LEDGER).startswith(before)
    assert landed.state().item(f"{frozen.id}.t1").status == "closed"
    assert rules_broken(landed) == set()


def test_with_no_remote_a_session_on_the_trunk_may_amend_but_not_rewrite_its_own(shop):
    shop.work()
    entry = shop.add("Invoices are rounded down.").entry
    shop.commit()
    assert shop.json("amend", "--todo", "Round credit notes.")["id"] == entry.id
    shop.commit()
    shop.handover("check", "--base", "HEAD~1")
    shop.edit(LEDGER, "down", "up")
    assert "entry-frozen" in shop.commit(code=1).stderr


@pytest.mark.parametrize(("squashed", "code"), [("2090-01-01", 0), ("2020-01-01", 1)])
def test_a_stacked_branch_may_keep_an_amendment_from_before_the_squash(pushed, squashed, code):
    pushed.git("switch", "-qc", "lower")
    path = pushed.add("The key is hunter2xyz.", backlog=(Item("Rotate it."),)).path
    pushed.commit()
    # With no branch below it in sight, the entry is amended in place.
    pushed.git("tag", "lower")
    pushed.git("branch", "-m", "upper")
    pushed.handover("amend", "--todo", "Tell the team.")
    pushed.commit()
    pushed.git("switch", "-q", "main")
    pushed.git("merge", "--squash", "lower")
    pushed.edit(path, "hunter2xyz", "[REDACTED]")
    pushed.edit(path, "[ ]", "[x]")
    pushed.commit(env={"GIT_COMMITTER_DATE": f"{squashed}T00:00:00"})
    pushed.git("push", "-q")
    pushed.git("switch", "-q", "upper")
    pushed.git("merge", "--no-edit", "main")
    assert "hunter2xyz" not in pushed.read(path)
    assert [todo.item.text for todo in pushed.state().backlog()] == ["Tell the team."]
    pushed.git("push", "origin", "upper", code=code)


def test_an_unpushed_entry_is_not_frozen(pushed):
    pushed.work()
    pushed.add("Invoices are rounded down.", hours_ago=30)
    pushed.commit()
    pushed.edit(LEDGER, "down", "up")
    assert rules_broken(pushed) == set()
