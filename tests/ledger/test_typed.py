"""Entries as people and other agents type them."""

from datetime import UTC, datetime

import pytest

from handover.ledger.blocks import outline
from handover.ledger.heading import MalformedError
from handover.ledger.parse import parse_entry
from handover.model import Item

CLEAN = """\
### 📝 [2026-03-09 14:05 +0000] Agent: codex | Task: #118-retry

- 🎯 **Scope**: `src/billing/`, `app.py`
- ✅ **Completed**: Failed webhooks are retried.
- 💡 **Decision & Rationale**:
  - Queue in Postgres. **Why:** no second broker.
- ⏳ **Unfinished Work (Backlog for Next Agent)**:
  1. [ ] [High Priority] Alert on exhaustion.
  2. [x] Describe the header.
- ⚠️ **Warning**: The sandbox key differs.
"""
STYLES = {
    "crlf and bom": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "trailing spaces": CLEAN.replace("\n", "  \n"),
    "tabs": CLEAN.replace("\n  ", "\n\t"),
    "blank lines": CLEAN.replace("\n", "\n\n"),
    "no-break spaces": CLEAN.replace(": ", ":\u00a0"),
    "indented heading": f" {CLEAN}",
    "half in code spans": CLEAN.replace("`app.py`", "app.py"),
    "flush": """\
## [2026-03-09 14:05] AGENT: codex | TASK: #118-retry
* **scope:** src/billing/, app.py
* **completed:**
  * Failed webhooks are retried.
* **decision:** Queue in Postgres.
* **why:** no second broker.
* **backlog:**
1. [ ] [high] Alert on exhaustion.
2. [X] Describe the header.
* **warnings:** The sandbox key differs.
* **Not verified:** None
""",
    "no bullets": """\
# 2026-03-09T14:05:00Z - **Agent:** codex | **Task:** #118-retry

**Scope**: `src\\billing\\`, `./app.py`

**Completed**:

Failed webhooks are retried.

**Decisions**:
- Queue in Postgres.
  - **Why**: no second broker.

**Unfinished work**:
- **[High Priority]** Alert on exhaustion.
- [x] Describe the header.

Warning: The sandbox key differs.
""",
    "headings": """\
## 📝 [2026-03-09 2:05 PM UTC] Agent: codex | Task: #118-retry
### Scope
- `src/billing/`
- `app.py`
### ✅ Completed
Failed webhooks are retried.
### Decision and rationale
Queue in Postgres. **Why:** no second broker.
### Backlog
- [ ] [High Priority] Alert on exhaustion.
- [x] Describe the header.
### Warnings
- The sandbox key differs.
""",
}


def entries_in(text):
    return [parse_entry(block.text).entry for block in outline("HANDOVER.md", text).blocks]


def test_the_clean_entry():
    [entry] = entries_in(CLEAN)
    assert entry.time == datetime(2026, 3, 9, 14, 5, tzinfo=UTC)
    assert (entry.agent, entry.task) == ("codex", "#118-retry")
    assert entry.scope == ("src/billing/", "app.py")
    assert entry.completed == "Failed webhooks are retried."
    assert entry.decisions == (Item("Queue in Postgres.", why="no second broker."),)
    assert entry.backlog == (
        Item("Alert on exhaustion.", priority="high"),
        Item("Describe the header.", done=True),
    )
    assert entry.warnings == (Item("The sandbox key differs."),)


@pytest.mark.parametrize("style", STYLES)
def test_every_style_reads_like_the_clean_one_and_has_its_id(style):
    [entry] = entries_in(STYLES[style])
    assert [entry._replace(zoned=True)] == entries_in(CLEAN)


def test_a_bold_start_does_not_make_a_flush_item_a_field():
    items = "- [ ] **Auth**: rotate keys.\n- **Tax**: check rates.\n"
    [entry] = entries_in(CLEAN + "- **Backlog**:\n" + items)
    assert [item.text for item in entry.backlog[2:]] == [
        "**Auth**: rotate keys.",
        "**Tax**: check rates.",
    ]


@pytest.mark.parametrize("label", ["- {}:", "{}:", "- **{}**:", "**{}:**"])
def test_an_unknown_label_in_the_entrys_own_style_is_a_field(label):
    values = {"Scope": "a", "Ticket": "X-1", "Completed": "Logout works.", "Backlog": "\n1. Tidy."}
    values |= {"Reviewer": "Kim", "Warning": "~~Slow.~~ Now it hangs."}
    lines = [f"{label.format(name)} {value}" for name, value in values.items()]
    [entry] = entries_in("\n".join([CLEAN.partition("\n")[0], *lines]))
    assert (entry.scope, entry.completed) == (("a",), "Logout works.")
    assert (entry.backlog, entry.warnings) == ((Item("Tidy."),), (Item(values["Warning"]),))
    assert entry.unknown == f"{lines[1]}\n{lines[4]}"


def test_unknown_fields_and_what_follows_the_entry_are_set_apart():
    unknown = "- **Reviewed by**:  Kim\n  - twice"
    parsed = parse_entry(f"{CLEAN}{unknown}\n- **Rules**: Never block.\n\nPS.\n\n---\nA footer.\n")
    entry = parsed.entry
    assert (entry.unknown, entry.rules) == (unknown, (Item("Never block."),))
    assert (entry.remarks, parsed.footer) == ("PS.", "\n---\nA footer.\n")


@pytest.mark.parametrize("wrapper", ["```md\n{}```\n", "~~~~\n{}~~~~\n", "<!--\n{}-->\n"])
def test_an_example_is_not_an_entry(wrapper):
    assert len(entries_in(wrapper.format(CLEAN) + CLEAN)) == 1


@pytest.mark.parametrize("opener", ["```\n", "<!-- never closed\n", "- a list\n  ```\n"])
def test_what_never_closes_hides_nothing(opener):
    marked = CLEAN.replace("\n", "\n<!-- handover v1 id=k3x9q2mf -->\n", 1)
    assert len(entries_in(opener + marked + CLEAN)) == 2


def test_free_form_headings_are_not_entries():
    assert (
        entries_in(
            "# Notes\n## 2026-03-01 (second run)\n## 2026-03-02 - Agent: claude\n## 📝 Ideas\n"
        )
        == []
    )


@pytest.mark.parametrize(
    ("old", "new", "message", "offset"),
    [
        ("2026-03-09", "09/03/2026", "YYYY-MM-DD", 0),
        ("2026-03-09", "2026-02-30", "is not a time", 0),
        (" 14:05 +0000", "", "no time of day", 0),
        ("+0000", "CST", "ambiguous", 0),
        (" | Task: #118-retry", "", "Task: TASK", 0),
        ("Failed webhooks are retried.", "", "no Completed", 0),
        ("High Priority", "Hgh Priority", "unknown priority 'Hgh'", 7),
        ("retry\n", "retry\n<!-- handover v2 id=k3x9q2mf -->\n", "format version 2", 1),
        ("retry\n", "retry\n<!-- handover v1 id=k3x9q2mf rev=x -->\n", "damaged", 1),
    ],
)
def test_a_malformed_entry_names_its_fault_and_line(old, new, message, offset):
    with pytest.raises(MalformedError, match=message) as caught:
        entries_in(CLEAN.replace(old, new))
    assert caught.value.offset == offset


def test_a_required_label_that_is_almost_right_is_named(repo):
    heading = "### [2026-03-09 14:05] Agent: sam | Task: pay"
    repo.write("HANDOVER_LOG.md", f"{heading}\n- Scope\uff1a`.`\n- Completed: Refunds work.\n")
    assert "Scope label is mistyped" in repo.handover("validate", code=1).stdout
