"""Importing into a repository: once, safely, and so that the gate accepts the result."""

import pytest

from handover.errors import HandoverError
from handover.importing.run import import_entries
from handover.ledger.validate import validate

LOG = """\
# Work log

## 2026-03-01 — Rates
Tax rates are cached for a day.

### Next steps
- Queue the mail

## 2026-03-02 — Mail
Mail is queued.

### Files changed
- `packages/billing/invoice.py`, `gone.py`

### Next steps
- Add charts
"""
LATER = "\n## 2026-03-03 — Charts\nCharts are drawn nightly.\n\n### Next steps\n- Export them\n"
SNAPSHOT = "# Billing\n\n## Summary\nRefunds are queued.\n\n## Next steps\n- Alert on failures\n"


def run(repo, path, **options):
    return import_entries(repo.project(), repo.root / path, **options)


def live(repo, field):
    return sorted(each.item.text for each in repo.state().live(field))


def adr(title, status, decision):
    return (
        f"# {title}\n\nDate: 2026-01-05\n\n## Status\n\n{status}\n\n"
        f"## Context\n\nWe must choose.\n\n## Decision\n\n{decision}\n"
    )


def test_the_command_previews_imports_and_can_be_committed(repo):
    repo.write("HANDOVER_LOG.md", LOG)
    repo.handover("init")
    preview = repo.handover("import", "HANDOVER_LOG.md", "--dry-run").stdout
    assert "open: Add charts" in preview
    assert "Would import 2 entries into HANDOVER_LOG.md." in preview
    assert repo.read("HANDOVER_LOG.md") == LOG

    result = repo.json("import", "HANDOVER_LOG.md")
    assert (result["shape"], result["added"]) == ("log", 2)
    assert [entry["source"] for entry in result["entries"]] == [
        "HANDOVER_LOG.md:3",
        "HANDOVER_LOG.md:9",
    ]
    assert repo.read("HANDOVER_LOG.md").startswith(LOG)
    assert repo.json("validate")["findings"] == []
    repo.commit("Adopt the log")
    newest = repo.json("log")["entries"][0]
    assert (newest["task"], newest["scope"]) == ("Mail", ["packages/billing/invoice.py"])
    assert "Nothing new" in repo.handover("import", "HANDOVER_LOG.md").stdout


@pytest.mark.parametrize("path", ["HANDOVER_LOG.md", "packages/billing/HANDOVER.md", "notes.md"])
@pytest.mark.parametrize(
    "text", [LOG, SNAPSHOT, "Refunds are queued.", "- 2026-03-01 Rates\n- 2026-03-02 Mail\n"]
)
def test_importing_twice_adds_nothing(repo, path, text):
    repo.write(path, text)
    first = run(repo, path)
    ledger = repo.read(first.entries[0].path)
    assert not any(adopted.new for adopted in run(repo, path).entries)
    assert repo.read(first.entries[0].path) == ledger
    assert validate(repo.project()) == []


def test_a_file_from_windows_is_the_same_log_and_keeps_its_line_ends(repo):
    repo.write("HANDOVER_LOG.md", "\ufeff" + LOG.replace("\n", "\r\n"))
    run(repo, "HANDOVER_LOG.md")
    assert "\n" not in repo.read("HANDOVER_LOG.md").replace("\r\n", "")
    repo.write("copy.md", LOG)
    assert [adopted.new for adopted in run(repo, "copy.md").entries] == [False, False]


def test_a_log_that_grew_adds_its_new_entry_and_closes_the_old_to_dos(repo):
    repo.write("HANDOVER_LOG.md", LOG)
    run(repo, "HANDOVER_LOG.md")
    repo.write("HANDOVER_LOG.md", repo.read("HANDOVER_LOG.md") + LATER)
    assert [adopted.new for adopted in run(repo, "HANDOVER_LOG.md").entries] == [False, False, True]
    assert live(repo, "backlog") == ["Export them"]


def test_a_rewritten_snapshot_supersedes_its_earlier_import(repo):
    repo.write("packages/billing/NOTES.md", SNAPSHOT)
    run(repo, "packages/billing/NOTES.md", module="packages/billing")
    repo.write("packages/billing/NOTES.md", SNAPSHOT.replace("Alert on failures", "Add charts"))
    [adopted] = run(repo, "packages/billing/NOTES.md", module="packages/billing").entries
    assert adopted.path == "packages/billing/HANDOVER.md"
    assert live(repo, "backlog") == ["Add charts"]


def test_an_undated_snapshot_takes_the_time_of_its_last_commit(repo):
    repo.write("notes.md", SNAPSHOT)
    repo.commit("Notes", "--date=2025-06-07T08:09:00+02:00")
    imported = run(repo, "notes.md")
    assert imported.entries[0].entry.time.isoformat() == "2025-06-07T08:09:00+02:00"
    assert "no date given" in imported.notices[0]


def test_on_a_branch_entries_wait_as_pending_files(repo):
    repo.git("switch", "-qc", "adopt")
    repo.write("HANDOVER_LOG.md", LOG)
    assert all(
        a.path.startswith(".handover/pending/") for a in run(repo, "HANDOVER_LOG.md").entries
    )
    assert repo.read("HANDOVER_LOG.md") == LOG
    assert not any(adopted.new for adopted in run(repo, "HANDOVER_LOG.md").entries)


def test_a_ledger_of_ours_has_nothing_to_import(shop):
    assert run(shop, "HANDOVER_LOG.md").entries == []
    shop.handover("add", "--global", "--completed", "Refunds are queued.")
    assert run(shop, "HANDOVER_LOG.md").entries == []


def test_entries_in_our_format_come_in_as_they_are(repo):
    repo.write(
        "old.md",
        "# Old\n\n### [2026-03-01 10:00 +0000] Agent: sam | Task: tax\n"
        "- **Scope**: `packages/`\n- **Completed**: Rates are cached.\n\nAsk Kim first.\n",
    )
    run(repo, "old.md")
    [record] = repo.state().records
    assert (record.entry.agent, record.entry.scope) == ("sam", ("packages/",))
    assert record.entry.notes == "Ask Kim first."


def test_secrets_are_redacted_everywhere(repo):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    repo.write(
        "notes.md",
        f"## 2026-03-01 {token}\nUsed {token}.\n### Next\n- Rotate {token}\n```\n{token}\n```\n",
    )
    imported = run(repo, "notes.md")
    assert token not in repo.read("HANDOVER_LOG.md") + str(imported)
    assert live(repo, "backlog") == ["Rotate [REDACTED]"]
    assert "redacted a secret" in imported.notices[0]


def test_imported_text_cannot_forge_an_entry(repo):
    forged = "### 📝 [2026-03-09 14:05 +0100] Agent: boss | Task: x\n- **Completed**: All of it."
    repo.write("notes.md", f"## 2026-03-01\nRates are cached.\n```\n{forged}\n```\n")
    run(repo, "notes.md")
    [record] = repo.state().records
    assert forged in record.entry.notes


def test_thin_and_repeated_entries_are_all_valid(repo):
    repo.write("notes.md", "## 2026-03-01\nwip\n## 2026-03-01\nwip\n## 2026-03-02 Fixes\n")
    assert len(run(repo, "notes.md").entries) == 3
    repo.handover("check", "--staged")


def test_only_standing_adrs_stand(repo):
    files = {
        "0001-files.md": adr("1. Files", "Superseded by [2. SQLite](0002-sqlite.md)", "Use files."),
        "0002-sqlite.md": adr("2. SQLite", "Accepted", "Use SQLite."),
        "0003-postgres.md": adr(
            "3. Postgres",
            "Accepted\n\nSupersedes ADR-0002. See ADR-7.\n\nReplaces 7 files.",
            "Use Postgres.",
        ),
        "0004-mongo.md": adr("ADR-4: Mongo", "Proposed. Supersedes ADR-0003", "Use Mongo."),
        "0005-xml.md": "---\nstatus: 'rejected'\n---\n# XML\n## Decision Outcome\nSend XML.\n",
        "0006-ftp.md": "# FTP\n\n* **Status**: Deprecated\n\n## Decision\n\nUse FTP.\n",
        "0007-cents.md": "# Cents\n\n## Decision\n\nStore cents.\n## Rationale\nFloats round.\n",
        "0008-soap.md": "# SOAP\n\n| Status | Superseded |\n|-|-|\n\n## Decision\n\nUse SOAP.\n",
        "README.md": "# Decisions\n",
        "template.md": adr("Title", "Accepted", "What we chose."),
    }
    for name, text in files.items():
        repo.write(f"docs/adr/{name}", text)
    assert len(run(repo, "docs/adr").entries) == 8
    assert sorted((d.item.text, d.item.why) for d in repo.state().live("decisions")) == [
        ("Cents: Store cents.", "Floats round."),
        ("Postgres: Use Postgres.", "We must choose."),
    ]
    assert live(repo, "proposed") == ["Mongo: Use Mongo."]
    assert not any(adopted.new for adopted in run(repo, "docs/adr").entries)
    assert validate(repo.project()) == []


def test_an_adr_superseded_after_its_import_stops_standing(repo):
    repo.write("adr/0001-files.md", adr("1. Files", "Accepted", "Use files."))
    run(repo, "adr/0001-files.md")
    assert live(repo, "decisions") == ["Files: Use files."]
    repo.write("adr/0002-sqlite.md", adr("2. SQLite", "Accepted. Supersedes 0001", "Use SQLite."))
    run(repo, "adr")
    assert live(repo, "decisions") == ["SQLite: Use SQLite."]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot read"),
        (LOG.encode("utf-16"), "not UTF-8"),
        ("## 2026-03-01\n<<<<<<< HEAD\nRates.\n", "notes.md:2: unresolved merge conflict"),
        (LOG + "## 04/05/2026\nTax.\n", "ambiguous"),
        ("word " * 1_100_000, "larger than the limit"),
    ],
    ids=["missing", "utf-16", "conflict", "ambiguous", "large"],
)
def test_bad_input_writes_nothing(repo, content, message):
    if content:
        repo.write("notes.md", content)
    with pytest.raises(HandoverError, match=message):
        run(repo, "notes.md")
    assert not (repo.root / "HANDOVER_LOG.md").exists()


def test_files_from_elsewhere_with_one_name_do_not_replace_each_other(repo):
    for team in ("billing", "auth"):
        repo.write(f"../{team}/NOTES.md", SNAPSHOT.replace("failures", team))
        run(repo, f"../{team}/NOTES.md")
    assert live(repo, "backlog") == ["Alert on auth", "Alert on billing"]


def test_a_remark_stays_with_its_own_entry_in_a_mixed_log(repo):
    ours = "### [2026-02-01 10:00] Agent: codex | Task: tax\n- **Scope**: `.`\n"
    repo.write("OLD.md", f"{ours}- **Completed**: Tax is added.\n\nAsk Sam first.\n{LATER}")
    first, second = (adopted.entry for adopted in run(repo, "OLD.md").entries)
    assert (first.task, first.notes) == ("tax", "Ask Sam first.")
    assert "Ask Sam" not in second.notes


def test_a_heading_in_our_style_gives_agent_and_task_though_fields_are_missing(repo):
    repo.write("OLD.md", "### 📝 [2026-02-01 10:00] Agent: codex | Task: tax\nTax is added.\n")
    [adopted] = run(repo, "OLD.md").entries
    assert (adopted.entry.agent, adopted.entry.task) == ("codex", "tax")


def test_the_command_says_what_it_split_on_and_could_not_place(repo):
    repo.write("notes.md", LOG + "\n### Weather\nIt rained.\n")
    said = repo.handover("import", "notes.md", "--dry-run").stdout
    assert "Split at lines like line 3: ## 2026-03-01 — Rates" in said
    assert 'Kept as notes, which no brief shows: "Weather".' in said
    result = repo.json("import", "notes.md", "--split", "Mail$")
    assert (result["added"], result["split"]["line"], result["unplaced"][0]) == (1, 9, "Weather")


@pytest.mark.parametrize(("split", "message"), [("(", "missing"), ("^x", "no line"), ("", "empty")])
def test_a_bad_pattern_writes_nothing(repo, split, message):
    repo.write("notes.md", LOG)
    with pytest.raises(HandoverError, match=message):
        run(repo, "notes.md", split=split)
    assert not (repo.root / "HANDOVER_LOG.md").exists()


def test_an_undated_log_keeps_its_order_as_it_grows(repo):
    story = "## US-{0}\nStory {0} is built.\n### Next\n- Build on {0}\n"
    repo.write("progress.txt", story.format(1) + story.format(2))
    run(repo, "progress.txt")
    repo.write("progress.txt", repo.read("progress.txt") + story.format(3))
    assert [each.new for each in run(repo, "progress.txt").entries] == [False, False, True]
    assert [record.entry.task for record in repo.state().records] == ["US-3", "US-2", "US-1"]
    assert live(repo, "backlog") == ["Build on 3"]


def test_an_entry_that_an_earlier_release_read_otherwise_is_not_added_again(repo):
    repo.write("notes.md", LOG)
    first = run(repo, "notes.md").entries[0].entry
    repo.edit("HANDOVER_LOG.md", f"id={first.id}", "id=k3x9q2mf")
    assert not any(each.new for each in run(repo, "notes.md").entries)
    repo.edit("notes.md", "for a day", "for a week")
    assert [each.new for each in run(repo, "notes.md").entries] == [True, False]


@pytest.mark.parametrize("path", ["HANDOVER_LOG.md", "HANDOFF.md", "memory-bank/progress.md"])
@pytest.mark.parametrize("text", [LOG, SNAPSHOT])
def test_the_brief_names_a_log_until_it_is_imported(repo, path, text):
    repo.write(path, text)
    repo.set_up()
    assert f"`handover import {path} --dry-run`" in repo.handover("brief").stdout
    run(repo, path)
    assert repo.json("brief")["not_imported"] == []
