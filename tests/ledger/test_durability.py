"""Concurrent writers, crashes and failing disks."""

import os
import random
import resource
import signal
import subprocess
import sys
import time

import pytest

from handover.errors import HandoverError
from handover.ledger.upkeep import fold
from handover.ledger.validate import validate

LEDGER = "packages/billing/HANDOVER.md"

# One start-up serves all the writers, so that the kills land inside `add` and not in imports.
WRITERS = """
import os, sys, filelock
from handover.ledger.write import add
from handover.model import Caller, Entry
from handover.project import Project
for writer in range(32):
    if os.fork() == 0:
        os.setsid()
        os.write(1, f"pid {os.getpid()}\\n".encode())
        for number in range(2):
            draft = Entry(f"Writer {writer} finished part {number}.", scope=("packages/billing/",))
            os.write(1, f"id {add(Project.open(), draft, Caller()).entry.id}\\n".encode())
        os._exit(0)
sys.stdin.read()
"""


def test_32_writers_with_random_kills_lose_and_tear_nothing(shop):
    rng = random.Random(7)
    shop.project()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", WRITERS], cwd=shop.root, **pipes) as parent:
        writers, acknowledged, kills = [], set(), 0
        while kills < 12:
            kind, value = parent.stdout.readline().split()
            if kind == "pid":
                writers.append(int(value))
                continue
            acknowledged.add(value)
            time.sleep(rng.random() / 50)
            # The parent has not reaped them yet, so these ids are still theirs.
            os.killpg(writers.pop(rng.randrange(len(writers))), signal.SIGKILL)
            kills += 1
        parent.stdin.close()
        acknowledged |= {line.split()[1] for line in parent.stdout if line.startswith("id")}
    assert len(acknowledged) >= 40
    assert acknowledged <= shop.state().by_id.keys()
    assert validate(shop.project()) == []
    assert shop.add(module="packages/billing").staged
    assert shop.git("status", "--porcelain") == f"A  {LEDGER}"


def test_a_full_disk_leaves_the_ledger_as_it_was(shop):
    shop.add(module="packages/billing")
    before = shop.read(LEDGER)
    limit = len(before.encode()) + 20
    arguments = ["add", "--completed", "Rates are cached.", "--module", "packages/billing"]
    result = subprocess.run(
        [sys.executable, "-B", "-m", "handover", *arguments],
        cwd=shop.root,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert result.returncode == 2
    assert "HANDOVER.md: cannot write" in result.stderr
    assert shop.read(LEDGER) == before
    assert not list(shop.root.rglob("*.tmp"))


def test_a_read_only_ledger_undoes_the_whole_fold(shop):
    shop.git("switch", "-qc", "topic")
    shop.add(module="packages/billing")
    shop.add(module="")
    shop.commit()
    (shop.root / "HANDOVER_LOG.md").chmod(0o444)
    with pytest.raises(HandoverError, match="read-only"):
        fold(shop.project(), everything=True)
    assert shop.git("status", "--porcelain") == ""


def test_when_git_will_not_stage_the_entry_is_still_written(shop):
    shop.write(".git/index.lock", "")
    result = shop.handover("add", "--completed", "Rates are cached.", "--global")
    assert "git add HANDOVER_LOG.md" in result.stderr
    assert "Rates are cached." in shop.read("HANDOVER_LOG.md")
