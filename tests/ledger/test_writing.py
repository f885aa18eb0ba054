"""`add`, `amend` and `close`."""

import json
import os
import pty
import subprocess
import sys

import pytest

from handover.errors import HandoverError
from handover.ledger.drafts import read_draft
from handover.ledger.write import amend, close
from handover.model import Caller, Entry, Item
from scratch import PERSON

LEDGER = "packages/billing/HANDOVER.md"
DONE = ("--completed", "Invoices are rounded half to even.")


def newest(repo):
    return repo.state().records[0].entry


@pytest.mark.parametrize(
    ("changed", "ledger", "scope"),
    [
        (["packages/billing/a/b.py"], LEDGER, ("packages/billing/a/b.py",)),
        (["packages/billing/a.py", "Makefile"], LEDGER, ("Makefile", "packages/billing/a.py")),
        (["packages/billing/a.py", "packages/auth/NOTES.md"], LEDGER, ("packages/billing/a.py",)),
        (["tools/a/b.py", "tools/c.py"], "HANDOVER_LOG.md", ("tools/a/b.py", "tools/c.py")),
        ([f"packages/billing/a/{n}.py" for n in range(7)], LEDGER, ("packages/billing/",)),
        ([f"tools/{n}.py" for n in range(7)], "HANDOVER_LOG.md", ("tools/",)),
        ([f"src/{n}/a.py" for n in range(9)], "HANDOVER_LOG.md", ("src/",)),
        (
            ["packages/billing/a.py", "packages/auth/a.py"],
            "HANDOVER_LOG.md",
            ("packages/auth/a.py", "packages/billing/a.py"),
        ),
    ],
)
def test_the_ledger_and_scope_follow_what_changed(shop, changed, ledger, scope):
    for path in changed:
        shop.work(path)
    written = shop.add()
    assert (written.path, written.entry.scope) == (ledger, scope)
    assert shop.git("diff", "--cached", "--name-only") == ledger


def test_on_a_branch_no_ledger_is_touched(shop):
    shop.git("switch", "-qc", "fix/#12-vat")
    shop.work()
    result = shop.json("add", *DONE)
    assert result["path"].startswith(".handover/pending/")
    assert result["path"].endswith(f"-fix-12-vat-{result['id']}.md")
    assert shop.git("diff", "--cached", "--name-only") == result["path"]
    assert (newest(shop).task, newest(shop).ledger) == ("fix/#12-vat", LEDGER)


def test_flags(shop):
    flags = "--decision|Use cents.|--decision|Round late.|--why|errors add up|--todo|[LOW] Tidy."
    more = "--todo|[api] Version it.|--validated|pytest: 3 passed|--scope|invoice.py|--global"
    shop.handover("add", *DONE, *f"{flags}|{more}".split("|"), cwd="packages/billing")
    entry = newest(shop)
    assert entry.decisions == (Item("Use cents."), Item("Round late.", why="errors add up"))
    assert entry.backlog == (Item("Tidy.", priority="low"), Item("[api] Version it."))
    assert shop.git("rev-parse", "HEAD").startswith(entry.validation[0].commit or "none")
    assert entry.scope == ("packages/billing/invoice.py",)
    assert entry.id in shop.read("HANDOVER_LOG.md")


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ((), 2, "no Completed"),
        (("--completed", "WIP"), 1, "placeholder"),
        ((*DONE, "--warning", "Use ghp_" + "a1B2c3" * 6), 1, "warnings holds a secret"),
        ((*DONE, "--todo", "[hgh] Alert."), 2, "unknown priority 'hgh'"),
        ((*DONE, "--why", "because"), 2, "has no decision"),
        ((*DONE, "--closes", "k3x9q2mf.t1"), 2, "unknown ref"),
        ((*DONE, "--scope", "../elsewhere"), 2, "outside the repository"),
        ((*DONE, "--module", "packages/nope"), 2, "packages/nope is not a folder"),
        (("--from", "missing.yaml"), 2, "missing.yaml"),
        ((*DONE, "--dry-run"), 0, ""),
    ],
)
def test_bad_input_and_dry_runs_write_nothing(shop, arguments, code, message):
    assert message in shop.handover("add", *arguments, code=code).stderr
    assert shop.git("status", "--porcelain") == ""


def test_repeating_an_add_is_harmless_and_copying_an_old_entry_is_refused(shop):
    shop.work()
    assert shop.json("add", *DONE)["id"] == shop.json("add", *DONE)["id"]
    shop.add("Rates are cached.", hours_ago=9)
    assert "already" in shop.handover("add", "--completed", "Rates are cached.", code=1).stderr
    assert len(shop.state().records) == 2


def test_archiving_leaves_the_ledgers_footer(shop):
    entry = shop.add(module="packages/billing").entry
    shop.write(LEDGER, shop.read(LEDGER) + "\nPS: mind the gap.\n\n---\nAppend above.\n")
    shop.handover("archive", "--module", "packages/billing")
    assert shop.read(LEDGER).endswith("add to it.\n\n---\nAppend above.\n")
    assert (newest(shop).id, newest(shop).remarks) == (entry.id, "PS: mind the gap.")


def test_outside_a_repository(shop):
    assert "is not a git repository" in shop.handover("add", *DONE, cwd="..", code=2).stderr


@pytest.mark.parametrize(
    "existing", [b"\xef\xbb\xbf# Notes\r\n\r\nCaf\xe9", b"# Notes\n```\nopen\n"]
)
def test_appending_keeps_every_byte_and_the_line_endings(shop, existing):
    file = shop.write(LEDGER, existing)
    entry = shop.add(module="packages/billing").entry
    added = file.read_bytes().removeprefix(existing)
    assert file.read_bytes().startswith(existing)
    assert added.count(b"\r\n") == (added.count(b"\n") if b"\r" in existing else 0)
    assert newest(shop).id == entry.id


@pytest.mark.parametrize(
    ("saved", "cause"),
    [("# Notes\n".encode("utf-16"), "not UTF-8"), (b"# Notes\rMore\r", "lone CR")],
)
def test_an_unreadable_ledger_is_reported_and_left_alone(shop, saved, cause):
    shop.write(LEDGER, saved)
    assert cause in shop.state().problems[0].message
    with pytest.raises(HandoverError, match=cause):
        shop.add(module="packages/billing")


def test_a_link_cannot_lead_a_write_outside(shop, tmp_path):
    (tmp_path / "outside").write_text("mine")
    (shop.root / LEDGER).symlink_to(tmp_path / "outside")
    with pytest.raises(HandoverError, match="is a link"):
        shop.add(module="packages/billing")


DRAFT = Entry(
    completed="Retries work 🙂",
    task="007",
    decisions=(Item("Use Postgres.", why="one less service"),),
    backlog=(Item("Alert.", priority="high"),),
)
DRAFT_DATA = {
    "completed": "Retries work 🙂",
    "task": "007",
    "decisions": [{"text": "Use Postgres.", "why": "one less service"}],
    "backlog": [{"text": "Alert.", "priority": "High"}],
}
DRAFT_FILES = {
    "a.json": json.dumps(DRAFT_DATA, indent="\t"),
    "a.yaml": "\ufeffcompleted: |\r\n  Retries work 🙂\r\ntask: 007\r\nwarnings:\r\n"
    "decision: {text: Use Postgres., why: one less service}\r\ntodo: '[high] Alert.'\r\n",
    "a.md": "### [2026-01-01 10:00] Agent: a | Task: 007\n- **Completed**: Retries work 🙂\n"
    "- **Decision**: Use Postgres. **Why:** one less service\n- **Backlog**: [high] Alert.\n",
}


@pytest.mark.parametrize("name", DRAFT_FILES)
def test_drafts_in_every_format(tmp_path, name):
    (tmp_path / name).write_bytes(DRAFT_FILES[name].encode())
    assert (
        read_draft(tmp_path / name)._replace(agent="", id="", time=DRAFT.time, zoned=True) == DRAFT
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("task: a\ncompleeted: b\n", r"draft:2: unknown key 'compleeted'\s+Did you mean"),
        ('{"task": "a",\n "backlog": [{"text": "b", "priority": "now"}]}', "draft:2: .*'now'"),
        ("task: a\ntodo: [high] b\n", "draft:2: not valid YAML"),
        ("task: a\ncompleted: Fixed #118 for good\n", "draft:2: YAML takes '#118'"),
        ("Just some words.", "draft:1: expected `key: value`"),
        ("[" * 5000, "nested too deeply"),
        ("a" * 1_000_001, "larger than"),
    ],
    ids=range(7),
)
def test_a_bad_draft_names_the_line(tmp_path, text, message):
    (tmp_path / "draft").write_text(text)
    with pytest.raises(HandoverError, match=message):
        read_draft(tmp_path / "draft")


def test_a_draft_on_standard_input_and_flags_add_up(shop):
    shop.handover("add", "--from", "-", "--todo", "Document it.", stdin=json.dumps(DRAFT_DATA))
    assert [item.text for item in newest(shop).backlog] == ["Alert.", "Document it."]


def test_on_a_terminal_the_editor_opens_and_a_rejected_draft_is_kept(shop):
    def add_with(editor):
        _, terminal = pty.openpty()
        command = [sys.executable, "-m", "handover", "add"]
        environment = os.environ | {"EDITOR": editor, "TERM": "xterm"}
        return subprocess.run(command, cwd=shop.root, stdin=terminal, env=environment).returncode

    shop.work()
    assert add_with("sed -i.bak 's/Warning\\*\\*: /&Rates are cached./'") == 2
    assert add_with("sed -i.bak 's/Completed\\*\\*: /&VAT is charged./'") == 0
    entry = newest(shop)
    assert (entry.completed, entry.notes) == ("VAT is charged.", "")
    assert (entry.warnings, entry.scope) == (
        (Item("Rates are cached."),),
        ("packages/billing/invoice.py",),
    )


def test_amending_appends_and_strikes_so_that_refs_hold(shop):
    shop.work()
    first = shop.add("Invoices are rounded.", backlog=(Item("Alert."), Item("Tidy."))).entry
    shop.work("packages/auth/login.py")
    additions = Entry("Logins expire.", backlog=(Item("Tidy."), Item("Measure.")))
    for _ in range(2):
        amend(shop.project(), additions, PERSON, strike=["t1"])
    entry = newest(shop)
    assert (entry.id, entry.rev, entry.time) == (first.id, 2, first.time)
    assert entry.updated > entry.time
    assert entry.completed == "Invoices are rounded.\nLogins expire."
    assert entry.scope == ("packages/billing/invoice.py", "packages/auth/login.py")
    assert [todo.ref for todo in shop.state().backlog()] == [f"{entry.id}.t2", f"{entry.id}.t3"]


def test_amending_a_typed_entry_keeps_its_id_and_all_that_is_unknown(shop):
    typed = "## [2026-01-05 09:30] Agent: Kim | Task: vat\nScope: a\nCompleted: See <https://a.b>\n"
    shop.write(LEDGER, f"Intro\r\n{typed}**Mood**:  good \n\nA footer.\n## Later\nMore\n")
    id = newest(shop).id
    amend(shop.project(), Entry("Rates are cached."), PERSON, ref=id)
    assert f"id={id} rev=2" in shop.read(LEDGER)
    assert shop.read(LEDGER).startswith("Intro\r\n")
    kept = shop.read(LEDGER).replace("\r", "")
    assert "Scope: a\nCompleted: See <https://a.b>\n**Mood**:  good \n" in kept
    assert kept.endswith("Rates are cached.\n\nA footer.\n## Later\nMore\n")
    assert newest(shop).completed == "See <https://a.b>\nRates are cached."


@pytest.mark.parametrize("writer", [Caller("codex", "one"), PERSON])
def test_another_sessions_entry_is_not_amended_by_default(shop, writer):
    shop.add(caller=writer)
    with pytest.raises(HandoverError, match="no entry to amend"):
        amend(shop.project(), Entry("Rates are cached."), Caller("codex", "two"))


def test_closing_writes_an_entry_or_joins_the_sessions(shop):
    shop.work()
    old = shop.add(hours_ago=9, backlog=(Item("Alert."), Item("Tidy.", priority="high"))).entry
    first = close(shop.project(), [f"{old.id[:5]}.t1"], PERSON)
    assert first.path == LEDGER
    assert [todo.text for todo in first.open_items] == ["Tidy."]
    assert shop.json("close", f"{old.id}.t2", "--why", "not needed")["id"] == first.entry.id
    assert shop.state().backlog() == []
    assert "already closed" in shop.handover("close", f"{old.id}.t2", code=2).stderr
    assert f"{old.id}.t1, " in shop.handover("close", f"{old.id}.t3", code=2).stderr


def test_validate_names_the_file_the_line_and_the_remedy(shop):
    shop.handover("validate")
    shop.write(LEDGER, "Intro\n\n### [2026-01-05 09:30] Agent: Kim | Task: vat\nScope: a\n")
    [finding] = shop.json("validate", code=1)["findings"]
    assert (finding["rule"], finding["path"], finding["line"]) == ("entry-malformed", LEDGER, 3)
    assert "**Completed**" in finding["hint"]
    shop.handover("validate", "HANDOVER_LOG.md")


def test_work_that_only_deletes_is_scoped_to_what_is_left(shop):
    (shop.root / "packages/billing/invoice.py").unlink()
    assert shop.add(module="").entry.scope == ("packages/billing/",)
