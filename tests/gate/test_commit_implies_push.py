"""For ordinary commits, what the commit rule lets through, the push rule lets through."""

import random
from contextlib import suppress

import pytest

from handover.errors import HandoverError
from handover.findings import has_errors
from handover.gate.commit import check_staged
from handover.gate.push import check_base
from handover.ledger.upkeep import fold
from handover.ledger.write import amend
from handover.model import Caller, Entry, Item

PATHS = ["packages/billing/a.py", "packages/auth/b.py", "app.py", "schema.sql", "docs/api.md"]
CALLERS = [Caller(), Caller("claude", "one"), Caller("codex", "two")]


def act(repo, rng, caller):
    """Do one thing that a session might, sensible or not."""
    record = rng.choice(repo.state().records or [None])
    match rng.choice(
        ["work"] * 5 + ["add", "add", "copy", "amend", "edit", "drop", "fold", "undo"]
    ):
        case "work":
            repo.work(rng.choice(PATHS))
        case "add":
            repo.add(caller=caller, hours_ago=rng.choice([0, 0, 2, 9]))
        case "copy" if record:
            repo.add(record.entry.completed, caller=caller, hours_ago=rng.choice([0, 20]))
        case "amend" if record:
            news = Entry(warnings=(Item(f"Mind case {rng.random()}."),))
            amend(repo.project(), news, caller, ref=record.entry.id)
        case "edit" if record:
            repo.edit(record.path, record.entry.completed, record.entry.completed + " Or not.")
        case "drop" if record:
            repo.edit(record.path, record.block.text, "")
            if record.pending:
                (repo.root / record.path).unlink()
        case "fold":
            fold(repo.project(), everything=rng.random() < 0.5)
        case "undo":
            repo.git("checkout", "origin/main", "--", rng.choice(PATHS))


@pytest.mark.parametrize("seed", range(10))
def test_random_histories(shop, seed):
    rng = random.Random(seed)
    shop.configure("contracts: [{when: '*.sql', update: docs/}]\n")
    for path in PATHS:
        shop.work(path)
    shop.add(hours_ago=rng.choice([1, 9]))
    shop.commit("Base", "--no-verify", "--date=2026-01-01T00:00:00")
    shop.publish()
    if seed % 2:
        shop.git("switch", "-qc", "topic")
    passed = 0
    for _ in range(14):
        caller = rng.choice(CALLERS)
        shop.git("config", "user.name", rng.choice(["Sam Example"] * 3 + ["Kim Example"]))
        for _ in range(rng.randint(1, 3)):
            with suppress(HandoverError):
                act(shop, rng, caller)
        message = rng.choice(["Work"] * 5 + ["Work\n\nHandover-Skip: trivial"])
        shop.git("add", "-A")
        if has_errors(check_staged(shop.project(), caller, message)):
            shop.git("reset", "-q", "--hard")
            continue
        shop.commit(message, "--no-verify", "--allow-empty")
        passed += 1
        findings = check_base(shop.project(), "origin/main")
        assert not has_errors(findings), findings
    assert passed
