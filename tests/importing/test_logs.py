"""The shapes of logs and snapshots, read without a repository."""

import re
from pathlib import Path

import pytest

from handover.errors import HandoverError
from handover.importing.labels import kind_of
from handover.importing.logs import read_log


def read(text, order=None):
    return read_log(Path("LOG.md"), text, order)


def entries(text):
    return [found.entry for found in read(text).found]


def days(text, order=None):
    return [f"{found.time:%Y-%m-%d}" for found in read(text, order).found]


def open_items(entry):
    return [todo.text for todo in entry.backlog if not todo.done]


@pytest.mark.parametrize(
    ("heading", "time", "task"),
    [
        ("## 2026-03-01", "2026-03-01T00:00:00", "Refunds are queued."),
        ("## 2026-03-01 (second run)", "2026-03-01T00:00:00", "second run"),
        ("## 2026-03-01 Session 2", "2026-03-01T00:00:00", "Session 2"),
        ("## 2026-06-20 — Refunds", "2026-06-20T00:00:00", "Refunds"),
        ("## 2026-06-20 -- Refunds", "2026-06-20T00:00:00", "Refunds"),
        ("## 2026-06-20 \ufffd Refunds", "2026-06-20T00:00:00", "Refunds"),
        ("## [2026-06-20] Refunds", "2026-06-20T00:00:00", "Refunds"),
        ("## Session: 2026-02-15 18:02", "2026-02-15T18:02:00", "Refunds are queued."),
        ("# Session Log - 2026-04-10", "2026-04-10T00:00:00", "Session Log"),
        ("## Session 7b — 2026-02-16 — Tax", "2026-02-16T00:00:00", "Session 7b — Tax"),
        ("## 2026-02-19T17:22:45+08:00 Tax", "2026-02-19T17:22:45+08:00", "Tax"),
        ("## 2026-02-19T17:22:45-05:00 Tax", "2026-02-19T17:22:45-05:00", "Tax"),
        ("## 2026-02-19T17:22-05:00 Tax", "2026-02-19T17:22:00-05:00", "Tax"),
        ("## 2026-02-19 17:22 UTC Tax", "2026-02-19T17:22:00+00:00", "Tax"),
        ("## 2026-02-19 5:22 PM Tax", "2026-02-19T17:22:00", "Tax"),
        ("## 2026-02-19 10:00-11:30 Tax", "2026-02-19T10:00:00", "Tax"),
        ("## v0.9.1 SHIPPED (2026-07-19) — tax", "2026-07-19T00:00:00", "v0.9.1 SHIPPED — tax"),
        ("## 2026-06-13/14 — Tax", "2026-06-14T00:00:00", "Tax"),
        ("## 2026-04-30 / 2026-05-16 Tax", "2026-05-16T00:00:00", "Tax"),
        ("### Wed 20 March 2024: Tax", "2024-03-20T00:00:00", "Tax"),
        ("## March 3rd, 2026 - Tax", "2026-03-03T00:00:00", "Tax"),
        ("## 3. März 2026 - Tax", "2026-03-03T00:00:00", "Tax"),
        ("## 2026/3/1 Tax", "2026-03-01T00:00:00", "Tax"),
        ("## 2026年3月1日 Tax", "2026-03-01T00:00:00", "Tax"),
        ("## 25.03.2026 Tax", "2026-03-25T00:00:00", "Tax"),
        ("## 03/25/26 Tax", "2026-03-25T00:00:00", "Tax"),
        ("## Tax\n**Date:** 2026-03-01", "2026-03-01T00:00:00", "Tax"),
        ("## Tax\n### Date\n2026-03-01", "2026-03-01T00:00:00", "Tax"),
        ("## Tax\n- Status: done\n- Shipped: 2026-03-01", "2026-03-01T00:00:00", "Tax"),
    ],
)
def test_heading_shapes(heading, time, task):
    reading = read(f"# Log\n\n{heading}\n\n**Done:**\n- Refunds are queued.\n")
    [found] = reading.found
    assert (reading.shape, found.time.isoformat(), found.entry.task) == ("log", time, task)
    assert found.entry.completed == "Refunds are queued."


@pytest.mark.parametrize(
    "text",
    [
        "> **2026-03-01 — Tax**\n> Rates are cached.\n\n> **2026-03-02 — Mail**\n> Mail is queued.",
        "# Log\n\n- 2026-03-01: Rates are cached.\n- **2026-03-02** Mail is queued.\n",
        "| Date | Work |\n|---|---|\n| 2026-03-01 | Rates are cached. |\n"
        "| 2026-03-02 | Mail is queued. |\n",
        "# Log\n\n**ENTRY TIMESTAMP:** 2026-03-01\n\nRates are cached.\n\n"
        "**ENTRY TIMESTAMP:** 2026-03-02\n\nMail is queued.\n",
        "2026-03-01\n----------\nRates are cached.\n\n2026-03-02\n----------\nMail is queued.\n",
        "2026-03-01\nRates are cached.\n\n2026-03-02\nMail is queued.\n",
        "# Log\n## 2026-03-01\nRates are cached.\n### 2026-03-02\nMail is queued.\n",
        "# Log (2026-03-05)\n## March\n### 2026-03-02\nMail is queued.\n"
        "### 2026-03-01\nRates are cached.\n",
        "## 2026-03-01\nRates are cached.\n```\n\n## 2026-03-02\nMail is queued.\n",
    ],
)
def test_entry_boundaries(text):
    assert days(text) == ["2026-03-01", "2026-03-02"]
    assert [entry.completed for entry in entries(text)] == ["Rates are cached.", "Mail is queued."]


def test_a_to_do_that_mentions_a_session_is_no_entry():
    text = (
        "## Log\n### 2026-03-01 (Session 1)\nRates are cached for a day, in Redis.\n"
        "### 2026-03-02 (Session 2)\nMail is queued, and sent by a worker.\n"
        "## Next up\n### Sync (from session 1)\n- Retry it.\n"
    )
    assert days(text) == ["2026-03-01", "2026-03-02"]


def test_examples_in_fences_and_comments_are_no_entries():
    text = "```\n## 2026-01-01\n```\n<!--\n## 2026-01-02\n-->\n## 2026-03-01\nRates are cached.\n"
    assert days(text) == ["2026-03-01"]


@pytest.mark.parametrize(
    ("text", "oldest_first"),
    [
        ("## 2026-03-01 a\nx\n## 2026-03-02 b\nx\n## 2026-03-02 c\nx\n", "abc"),
        ("## 2026-03-02 c\nx\n## 2026-03-02 b\nx\n## 2026-03-01 a\nx\n", "abc"),
        ("Newest first.\n## 2026-03-02 b\nx\n## 2026-03-02 a\nx\n", "ab"),
        ("## 2026-03-02 Session 2\nx\n## 2026-03-02 Session 1\nx\n", "Session 1Session 2"),
        ("## 2026-03-09 c\nx\n## 2026-03-01 a\nx\n## 2026-03-02 b\nx\n", "abc"),
        ("## 2026-03-01 09:00 a\nx\n## 2026-03-01 b\nx\n## 2026-03-02 c\nx\n", "abc"),
    ],
)
def test_position_and_direction_settle_ties(text, oldest_first):
    found = read(text).found
    assert "".join(each.entry.task for each in found) == oldest_first
    assert len({each.time for each in found}) == len(found)


def test_an_ambiguous_date_is_a_message():
    text = "# Log\n\n## 01/02/2026\nRates are cached.\n"
    with pytest.raises(HandoverError, match=r"LOG.md:3: the date '01/02/2026' is ambiguous"):
        read(text)
    assert days(text, "day-first") == ["2026-02-01"]
    assert days(text, "month-first") == ["2026-01-02"]
    assert days(text + "## 13/02/2026\nMail is queued.\n") == ["2026-02-01", "2026-02-13"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("## 2026-02-30\nRates.\n", "LOG.md:1: '2026-02-30' is not a date"),
        ("## March 3\nRates.\n## March 4\nMail.\n", "LOG.md:1: .* has no year"),
        ("# Log\n\n", "no text to import"),
    ],
)
def test_what_cannot_be_read_is_named(text, message):
    with pytest.raises(HandoverError, match=message):
        read(text)


def test_an_undated_entry_borrows_a_date_and_says_so():
    text = "## Session 1 2026-03-01\nRates.\n## Session 2\nMail.\n## Session 3 2026-03-05\nTax.\n"
    assert days(text) == ["2026-03-01", "2026-03-01", "2026-03-05"]
    assert read(text).notices[0].startswith("LOG.md:3: an entry without a date")


@pytest.mark.parametrize(
    "field",
    [
        "### Next Steps\n- Alert on failures\n- Document the header",
        "### ⏭️ 3. Immediate next steps (ordered)\n1. Alert on failures\n2. Document the header",
        "**TODO**:\n* [ ] Alert on failures\n* [x] Queue refunds\n* [ ] Document the header",
        "**Next:**\n\n+ Alert on\n  failures\n+ Document the header",
        "**Remaining Risks / TODO**\n- Alert on failures\n- ~~Queue~~\n- Document the header",
        "- **What I left undone:**\n  - Alert on failures\n  - Document the header\n"
        "- **Pick up here:** read the queue first",
        "4) NOT done — next session\n- Alert on failures\n- Document the header",
        "Next steps:\n- Alert on failures\n- Document the header",
        "### 下一步计划\n- Alert on failures\n- Document the header",
        "### Next\n#### Soon\n- Alert on failures\n#### Tests\n- Document the header",
        "### Next\n#### 1. Alert on failures\n#### 2. Document the header",
        "### Backlog\n| # | Item |\n|---|---|\n"
        "| 1 | Alert on failures |\n| 2 | Document the header |",
    ],
)
def test_only_the_newest_to_dos_are_open(field):
    old, new = entries(
        f"## 2026-03-01\nRates are cached.\n\n{field}\n## 2026-03-02\nMail is queued.\n\n{field}\n"
    )
    assert open_items(new) == ["Alert on failures", "Document the header"]
    assert old.backlog == ()
    assert "Document the header" in old.notes


@pytest.mark.parametrize("nothing", ["None", "- None.", "**None**. All is merged.", "Nema", "N/A"])
def test_an_empty_field_has_no_items(nothing):
    [entry] = entries(f"## 2026-03-01\nRates are cached.\n### Open Questions\n{nothing}\n")
    assert entry.backlog == ()


def test_a_sentence_that_starts_with_none_is_an_item():
    [entry] = entries("## 2026-03-01\nRates.\n### Notes\n- None of the mocks know about VAT.\n")
    assert entry.warnings[0].text == "None of the mocks know about VAT."


def test_fields_find_their_places_and_the_rest_stays_as_notes():
    [entry] = entries(
        "## 2026-04-29 · Alex → Blake\n"
        "### Summary\n- Refunds are queued:\n  - by card\n  - by bank\n"
        "### Key Decisions\n- Use Postgres. **Why:** one less service.\n"
        "### Known Limitations\nThe sandbox signs\nwith another key.\n"
        "### Verification Performed\n- `make test` passes\n"
        "### Next\n- [High] Alert on failures\n- Optional: tidy the logs\n"
        "### Weather\nIt rained.\n```sh\n# not a heading\n```\n"
    )
    assert entry.agent == "Alex"
    assert entry.completed == "Refunds are queued: by card; by bank"
    assert [(item.text, item.why) for item in entry.decisions] == [
        ("Use Postgres.", "one less service.")
    ]
    assert [item.text for item in entry.warnings] == ["The sandbox signs with another key."]
    assert [item.text for item in entry.validation] == ["`make test` passes"]
    assert [todo.priority for todo in entry.backlog] == ["high", "low"]
    assert entry.notes == "**Weather**\nIt rained.\n\n# not a heading"


def test_a_list_above_the_log_belongs_to_the_newest_entry():
    old, new = entries(
        "# Log\nWrite daily.\n## TODO\n- [ ] Add charts\n## Days\n"
        "### 2026-03-02\nMail is queued.\n### 2026-03-01\nRates are cached.\n"
    )
    assert (open_items(old), open_items(new)) == ([], ["Add charts"])
    assert "Write daily." in new.notes


def test_fields_at_the_entries_own_level():
    old, new = entries(
        "## 2026-03-01\nRates are cached.\n## Next\n- Queue mail\n"
        "## 2026-03-02\nMail is queued.\n## Next\n- Add charts\n"
    )
    assert (open_items(old), open_items(new)) == ([], ["Add charts"])


def test_a_snapshot_is_one_entry_with_its_current_list():
    reading = read(
        "# Billing\n**Last updated:** 2026-03-04\n"
        "## Iteration 1 update\n### Next Steps\n- Queue refunds\n"
        "## Summary\nRefunds are queued.\n## Layout\nOne worker.\n## Next Steps\n1. Add charts\n"
    )
    [found] = reading.found
    assert (reading.shape, f"{found.time:%F}") == ("snapshot", "2026-03-04")
    assert (found.entry.task, found.entry.completed) == ("Billing", "Refunds are queued.")
    assert open_items(found.entry) == ["Add charts"]
    assert "Queue refunds" in found.entry.notes


LABELS = {
    "time": "Date|Session|Last Updated|Ngày|Ngày hoàn thành|Ngày bắt đầu|Sesión|時間|最終更新",
    "agent": "Agent|By",
    "task": "Task|Task ID|Focus|Focus area|Current Goal|Context|Mục tiêu|Scope|Phạm vi (Scope)",
    "files": "Files Changed|Files Modified|What I touched|Scope thay đổi|本轮涉及文件",
    "completed": "Completed|Summary|Work done|Changes|Code Changes|Fixes Applied|What Changed"
    "|What Was Finished|What Was Just Changed|Đã hoàn thành|Kết quả|已修復問題",
    "decisions": "Key Decisions|Design Decisions|Key Architectural Decisions|Quyết định & Lý do"
    "|Decisiones del usuario|设计结论|Decision & Rationale",
    "why": "Why|Root cause|Root causes and resolutions|Causa raíz|Причина",
    "backlog": "Next Steps|Next|Immediate Next Steps|Next expected work|Next Agent TODO (ordered)"
    "|TODO|To-do|Remaining Risks / TODO|Remaining holds|NOT done — next session|What I left undone"
    "|Open items deferred|Pick up here|Notes for Next Chat|Open Questions|Việc dang dở|Pendiente"
    "|Pendientes|下一步|下一阶段建议|Follow-ups|What's next?|Next steps for the next agent",
    "warnings": "Notes|Active Blockers|Known Limitations|Issues encountered|Lưu ý đặc biệt"
    "|Important Notes for Next Session|部署提醒|既知の落とし穴と対処",
    "validation": "Verification|Verification Performed|Verified outcome|Validation|Tests"
    "|Final Status|Kết quả kiểm thử|验证结果",
    "git": "Commits|Branch|Git Snapshot At Handoff|Uncommitted changes|Nhánh git",
    None: "Next.js upgrade|Test runner rewrite|Architecture",
}


@pytest.mark.parametrize("kind", LABELS)
def test_label_synonyms(kind):
    labels = LABELS[kind].split("|")
    assert {label: kind_of(label) for label in labels} == dict.fromkeys(labels, kind)


def test_a_superseded_record_in_a_file_of_decisions_is_struck():
    record = "## ADR-{0}\n- **Date:** 2026-03-0{0}\n- **Status:** {1}\n- **Decision:** Use {2}.\n"
    text = record.format(1, "Superseded by ADR-2", "files") + record.format(2, "Accepted", "SQLite")
    assert [(d.text, d.struck) for entry in entries(text) for d in entry.decisions] == [
        ("Use files.", True),
        ("Use SQLite.", False),
    ]


def test_a_snapshot_may_be_dated_by_its_name():
    [found] = read_log(Path("HANDOFF-2026-03-01.md"), "Refunds are queued.", None).found
    assert f"{found.time:%F}" == "2026-03-01"


def test_an_agent_named_in_the_heading():
    assert entries("## 2026-03-01 Agent: Codex CLI - Rates\nCached.")[0].agent == "Codex CLI"


def log_of(heading, body="Done:\n- Step {n} works.\n", title=""):
    return title + "\n".join(f"{heading}\n{body}".format(n=n) for n in (1, 2, 3))


@pytest.mark.parametrize("title", ["", "# Progress\n\nOne entry for each run.\n\n"])
@pytest.mark.parametrize(
    "heading",
    [
        "---\n[Session {n} — Cart — 2026-02-0{n}]",
        "=== Session: 2026-02-01 (Session {n}) ===",
        "==========\nSESSION {n} - 2026-02-0{n}\n==========",
        "Progress Update - 2026-02-0{n} (verification)",
        "Thu Feb {n} 10:00:00 UTC 2026",
        "@@ shift 2026-02-0{n} @@",
        "Task: step {n}\nDate: 2026-02-0{n}",
        "## Session {n}: cart\n## Date: 2026-02-0{n}",
        "## Session {n}: cart\n\n### Date: 2026-02-0{n}",
        "=====\n=====\n\nSession: cart\nDate: 2026-02-0{n}\n=====",
        "## US-00{n} - Cart",
        "**Iteration {n}**",
        "WS{n} - Cart",
        "### 会话 #{n}",
        "## The cart, take {n}",
    ],
)
def test_any_repeating_heading_starts_entries(title, heading):
    found = entries(log_of(heading, title=title))
    assert [entry.completed for entry in found] == [f"Step {n} works." for n in (1, 2, 3)]


@pytest.mark.parametrize(
    "text",
    [
        log_of("## {n}. Install part {n}", "Run the script.\n", "# Setting up\n"),
        log_of("## Phase {n}", "We looked at the queue.\n") + "## Summary\nAll is queued.\n",
        "2026-02-01 - Created.\n2026-02-02 - Updated.\n\n## Layout\n" + "- One worker.\n" * 20,
        "**Updated:** 2026-02-01\n\n## Summary\nAll is queued.\n\n**Updated:** 2026-02-01\n",
    ],
)
def test_what_repeats_in_a_snapshot_starts_no_entry(text):
    assert read(text).shape == "snapshot"


@pytest.mark.parametrize(
    "other",
    [
        "# Progress\n# Started: 2026-01-31T10:00:00Z\n# Task file: cart\n\n",
        "# Log\n## Where we are\n**Last updated:** 2026-02-03\n## Sessions\n",
        "### [Date] - [Topic]\n**Done:** [What was done]\n",
        "### Status\n**Completed:** the cart\n",
    ],
)
def test_sections_around_a_log_are_no_entries(other):
    log = log_of("### Session {n}: 2026-02-0{n}")
    assert len(entries(other + log)) == len(entries(log + other)) == 3


def test_sections_around_an_undated_log_are_no_entries():
    text = "## Conventions\nUse cents.\n" + log_of("## US-{n}") + "## Ideas\nCharts.\n"
    assert [entry.task for entry in entries(text)] == ["US-1", "US-2", "US-3"]


def test_earlier_sessions_may_be_kept_in_short_under_a_heading():
    text = "## Session 4 (2026-02-04)\nMail is queued.\n## Before\n" + log_of("### Session {n}")
    assert len(entries(text + "## Stack\n" + "- One worker and one queue.\n" * 9)) == 4


def test_a_decision_log_may_change_its_style():
    record = "## Decision\n{0}Use {1}.\n## Rationale\nGood.\n\n"
    first = "".join(record.format(f"2026-01-0{n} - ", n) for n in (1, 2))
    later = "".join(f"[2026-02-0{n}] - Storage\n\n" + record.format("", n) for n in (3, 4, 5))
    assert [len(entry.decisions) for entry in entries(first + later)] == [1] * 5


def test_the_tasks_of_a_session_are_no_entries():
    tasks = "### T-{n}1\nDone: Rates.\n### T-{n}2\nDone: Mail.\n"
    assert len(entries(log_of("## Session {n}", tasks))) == 3


def test_session_numbers_order_a_log_that_grew_at_both_ends():
    text = "".join(f"== Session {n} (2026-02-03) ==\nStep {n}.\n" for n in (6, 3, 2, 1, 4, 5))
    assert [entry.task for entry in entries(text)] == [f"Session {n}" for n in range(1, 7)]


@pytest.mark.parametrize("pattern", ["^(Rates|Mail)", "^---$"])
def test_a_pattern_overrides_the_split(pattern):
    text = "---\nRates\n## 2026-03-01\nA.\n## 2026-03-02\nB.\n\n---\nMail\nC.\n"
    reading = read_log(Path("LOG.md"), text, None, re.compile(pattern))
    assert [found.entry.task for found in reading.found] == ["Rates", "Mail"]


def test_unticked_boxes_are_open_under_any_label_of_the_newest_entry():
    body = "### Work\n- [x] Cart {n}\n  - [ ] Tax {n}\n### Ideas\n- [ ] Mail {n}\n### Next\nRest.\n"
    *_, older, newest = entries(log_of("## 2026-03-0{n}", body))
    assert open_items(newest) == ["Rest.", "Tax 3", "Mail 3"]
    assert "Tax 3" not in newest.completed
    assert older.backlog == ()
    assert "Mail 2" in older.notes


@pytest.mark.parametrize(
    "record",
    [
        "## Decision\n\n[2026-02-0{n} 10:00] - Use {n}.\n\n## Rationale\n\nGood {n}.\n",
        "### Decision (Code)\n[2026-02-0{n} 10:00] - Use {n}.\n\n**Why:**\nGood {n}.\n**How**\nSo",
        "## Decision 00{n}\n### Title\nUse {n}.\n### Why\n- Good {n}.\n",
        "## D-{n}: Storage\n**Decision:** Use {n}.\n\n**Why:**\n- Good {n}.\n",
        "## {n}. Use {n}.\nGood {n}.\n",
        "### 2026-02-0{n} — Use {n}.\n**Reason:** Good {n}.\n",
        "## 2026-02-0{n}\n### Decision: Use {n}.\n* **Impact:** None.\n* **Why:** Good {n}.\n",
        "## 2026-02-0{n}\n- Use {n}. Begründung: Good {n}.\n",
        "## Решение: Use {n}.\n\n* **Обоснование:** Good {n}.\n",
        "## Storage {n}\n**Decision.** Use {n}.\n\n**Rationale.** Good {n}.\n",
    ],
)
def test_a_reason_stays_with_its_decision(record):
    found = entries(log_of(record, "", "# Decision log\n\n"))
    decisions = [[(item.text, item.why) for item in entry.decisions] for entry in found]
    assert decisions == [[(f"Use {n}.", f"Good {n}.")] for n in (1, 2, 3)]


def test_the_columns_of_a_table_are_fields():
    top = "| Date | Decision | Why |\n|-|-|-|\n"
    found = entries(top + "".join(f"| 2026-02-0{n} | Use {n}. | Good {n}. |\n" for n in (1, 2)))
    assert [(d.text, d.why) for d in found[1].decisions] == [("Use 2.", "Good 2.")]


@pytest.mark.parametrize("title", ["# Decision log", "# Billing", "## 2026-03-01 Billing"])
def test_a_title_is_never_a_decision(title):
    [entry] = entries(f"{title}\n### Summary\nCents are stored.\n### Why\nFloats drift.\n")
    assert entry.decisions == ()
    assert "Floats drift." in entry.notes


def test_many_dated_lines_in_one_entry_are_a_warning():
    text = "# Log\nOn 2026-03-01 we met.\nBy 2026-03-02 it ran.\nFrom 2026-03-03 it paid.\n"
    assert read(text).notices[0].startswith("warning: LOG.md:2: 3 dated lines became one entry")


def test_an_entry_in_a_fence_is_a_warning():
    text = "## 2026-03-01\n```\nmake\n## 2026-03-02\nMail.\n```\n## 2026-03-03\nTax.\n"
    assert read(text).notices[0].startswith("warning: LOG.md:4: a code fence holds 1 line")
