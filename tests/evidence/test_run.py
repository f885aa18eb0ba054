"""`handover run` runs a command untouched, and the session's entry takes its last result."""

import json
import os
import signal
import subprocess
import sys

import pytest

from handover.agents.table import AGENTS
from handover.install.init import init
from handover.ledger import results
from handover.ledger.write import amend, close
from handover.model import Caller, Entry, Item
from scratch import PERSON

RUN = [sys.executable, "-P", "-m", "handover", "run", "--"]
posix = pytest.mark.skipif(os.name == "nt", reason="signals and terminals are POSIX's")


def kept(repo):
    return [result.text for result in results.waiting(repo.project(), PERSON).values()]


def seen(repo, command="make test", status=0, caller=PERSON):
    results.keep(repo.project(), caller, command, status, ("0123456789ab",))


def texts(written):
    return [item.text for item in written.entry.validation if not item.struck]


def test_streams_and_exit_code_pass_through_and_no_output_is_stored(shop):
    script = "cat; echo $((6*7))x; echo err >&2; exit 7"
    result = shop.handover("run", "sh", "-c", script, "--help", stdin="in\n", code=7)
    assert (result.stdout, result.stderr) == ("in\n42x\n", "err\n")
    assert kept(shop) == [f"`sh -c '{script}' --help`: failed (exit 7)"]
    assert not any(b"42x" in file.read_bytes() for file in shop.root.glob(".handover/**/*.json"))


def test_a_command_that_cannot_start_is_explained_and_not_recorded(shop):
    assert "sh -c" in shop.handover("run", "--", "make test", code=127).stderr
    assert "executable" in shop.handover("run", "--", "./README.md", code=126).stderr
    assert kept(shop) == []


def test_a_result_that_cannot_be_kept_changes_no_exit_code(shop):
    result = shop.handover("run", "--", "sh", "-c", "rm -rf .git; exit 3", code=3)
    assert "not recorded" in result.stderr


@posix
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_reaches_the_command_and_ends_us_too(shop, number):
    command = [*RUN, "sh", "-c", "echo; exec sleep 60"]
    options = {"cwd": shop.root, "stdout": subprocess.PIPE, "start_new_session": True}
    # A suite that runs in the background would hand down an ignored SIGINT.
    options["preexec_fn"] = lambda: signal.signal(number, signal.SIG_DFL)
    with subprocess.Popen(command, **options) as process:
        process.stdout.readline()
        process.send_signal(number)
    assert process.returncode == -number
    assert kept(shop)[0].endswith(f"failed (signal {number})")


@posix
def test_the_command_has_the_terminal_and_gets_ctrl_c_once(shop):
    import pty

    program = (
        "import os, signal, sys; got = []; signal.signal(2, lambda *_: got.append(1));"
        "print('ready', flush=True); input();"
        "sys.exit(10 * len(got) + sum(map(os.isatty, (0,1,2))))"
    )
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [*RUN, sys.executable, "-c", program],
        cwd=shop.root,
        preexec_fn=lambda: os.login_tty(theirs),
    )
    heard = b""
    for awaited, typed in ((b"ready\r\n", b"\x03"), (b"^C", b"\n")):
        while awaited not in heard:
            heard += os.read(ours, 100)
        os.write(ours, typed)
    assert process.wait() == 13
    os.close(ours)
    os.close(theirs)


def test_secrets_are_redacted_and_no_command_blocks_the_entry(shop):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    secrets = [f"GITHUB_TOKEN={token}", "--password", "Tr0ub4dor&3", "postgres://app:s3cr3tPw@db/x"]
    shop.handover("run", "--", "true", *secrets)
    shop.handover("run", "--", "true", "`x`\n**At:** <b>", "--password")
    shop.work()
    written = shop.add()
    assert len(texts(written)) == 2
    shop.commit()
    ledger = shop.read(written.path)
    assert not any(part in ledger for part in (token, "Tr0ub4dor", "s3cr3tPw"))
    assert shop.state().records[0].entry.validation == written.entry.validation


def test_the_entry_takes_each_last_result_once_with_failures_first(shop):
    seen(shop, "make lint", 2)
    seen(shop, "make test", 1)
    seen(shop, "make test")
    shop.handover("add", "--completed", "Totals are rounded.", "--dry-run")
    written = shop.add(validation=(Item("412 passed"),))
    assert texts(written) == ["`make lint`: failed (exit 2)", "`make test`: passed", "412 passed"]
    assert [run["observed"] for run in shop.json("log")["entries"][0]["validation"]] == [
        True,
        True,
        False,
    ]
    assert texts(shop.add()) == []


def test_amend_alone_takes_a_new_result_and_strikes_the_old(shop):
    seen(shop, status=1)
    shop.add()
    for _ in range(2):
        seen(shop)
        entry = amend(shop.project(), Entry(), PERSON).entry
        assert [(item.text, item.struck) for item in entry.validation] == [
            ("`make test`: failed (exit 1)", True),
            ("`make test`: passed", False),
        ]
    assert entry.rev == 2


def test_a_repeated_add_and_wrap_up_take_results_and_close_does_not(shop):
    shop.work()
    first = shop.add("Totals are rounded.", backlog=(Item("Round refunds."),)).entry
    seen(shop)
    close(shop.project(), [f"{first.id}.t1"], PERSON)
    assert len(kept(shop)) == 1
    again = shop.add("Totals are rounded.")
    assert (again.entry.id, texts(again)) == (first.id, ["`make test`: passed"])
    seen(shop, "make lint")
    shop.handover("wrap-up", stdin="{}")
    assert shop.state().records[0].entry.validation[1].text == "`make lint`: passed"


def test_an_entry_that_only_closes_takes_no_result_and_so_covers_no_work(shop):
    old = shop.add(backlog=(Item("Round refunds."),), hours_ago=48).entry
    close(shop.project(), [f"{old.id}.t1"], PERSON)
    seen(shop)
    assert texts(amend(shop.project(), Entry(), PERSON)) == []
    assert texts(shop.add()) == ["`make test`: passed"]


def test_another_session_or_branch_does_not_take_a_result(shop):
    one, other = Caller("claude", "one"), Caller("claude", "other")
    shop.git("switch", "-qc", "first")
    shop.commit("Empty", "--allow-empty")
    seen(shop, caller=one)
    assert texts(shop.add(caller=other)) == []
    shop.git("switch", "-qc", "beside", "main")
    assert texts(shop.add(caller=one)) == []
    shop.git("switch", "-qc", "above", "first")
    assert texts(shop.add(caller=one)) == ["`make test`: passed"]


def test_no_door_turns_a_claim_into_an_observation(shop):
    seen(shop)
    path = shop.add("Totals are rounded.").path
    real = shop.read(path)
    line = real.rpartition("**Validation**: ")[2].strip()
    assert line.endswith(" observed 0123456789ab`")
    for claim in (line, line.replace(":**", "&#58;**"), f"x\n  - {line}"):
        shop.handover("amend", "--validated", claim)
    shop.handover(
        "amend", "--from", "-", stdin=json.dumps({"validated": {"text": "x", "why": line}})
    )
    copy = real[real.index("### ") :].replace("make test", "make all").replace("Totals", "Taxes")
    shop.handover("add", "--from", "-", stdin=copy)
    facts = [{"kind": "validation", "text": line.replace("test", "lint")}]
    shop.handover("wrap-up", stdin=json.dumps({"facts": facts}))
    refused = json.dumps({"validated": {"text": "x", "observed": True}})
    shop.handover("amend", "--from", "-", stdin=refused, code=2)
    runs = [run.item for run in shop.state().items("validation")]
    assert len(runs) == 7
    assert [run.text for run in runs if run.observed] == ["`make test`: passed"]


def test_nothing_that_init_writes_approves_a_command(repo):
    init(repo.project(), list(AGENTS))
    settings = [f for f in repo.root.rglob("*") if f.suffix in (".json", ".toml", ".js")]
    assert len(settings) > 5
    for file in settings:
        assert not any(word in file.read_text() for word in ("handover run", "allow", "trust"))
    assert not any("allowed-tools" in f.read_text() for f in repo.root.rglob("SKILL.md"))
