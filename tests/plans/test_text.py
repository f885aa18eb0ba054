"""What is read from a plan's Markdown, and which edits undo its approval."""

import pytest

from handover.plans.file import Plan
from handover.plans.outline import Outline
from handover.plans.seal import seal_of

TEXT = """\
Round totals
============

Keep *cents* exact in `to_cents(a_b)`, as https://example.com/a says. 2 * 3 is six.

* [ ] Round once,
  at the end
* [ ] Check the café

1. First
1. Second

|Input|Result|
|-|-|
|0.5|0|

***

~~~python
if total:
    pay()
~~~
"""
FORMATTED = """\
# Round totals

Keep _cents_ exact in `to_cents(a_b)`, as <https://example.com/a>
says. 2 \\* 3 is six.

- [ ] Round once, at the end

- [ ] Check the café

1.  First
2.  Second

| Input | Result |
| ----- | ------ |
| 0.5   | 0      |

---

```python
if total:
    pay()
```
"""
PATH = ".handover/plans/2026-03-09-round-k3x9q2mf.md"
APPROVED = Plan(PATH, TEXT).stamped(branch="topic", approved_by="Sam").sealed().text


@pytest.mark.parametrize(
    "old, new",
    [
        ("[ ] Round", "[x] Round"),
        ("[ ]", "[X]"),
        ("[ ]", "\\[ \\]"),
        ("1. First", "1. [x] First"),
        ("\n", "\r\n"),
        ("\n", "  \n"),
        ("<!-- handover", "\ufeff<!-- handover"),
        ("é", "e\u0301"),
        (TEXT, FORMATTED),
        (TEXT, TEXT.rstrip()),
    ],
)
def test_a_tick_or_a_formatter_keeps_the_approval(old, new):
    assert old in APPROVED
    assert Plan(PATH, APPROVED.replace(old, new)).status == "approved"


@pytest.mark.parametrize(
    "old, new",
    [
        ("once", "twice"),
        ("at the end", "at theend"),
        ("a_b", "a*b"),
        ("0.5", "-0.5"),
        ("    pay()", "pay()"),
        ("* [ ] Check the café\n", ""),
        ("[ ] Check the café", "[x] ~~Check the café~~"),
        ("1. First\n1. Second", "1. Second\n1. First"),
        ("***", "<!-- Also drop the table. -->"),
        ("***", "<!-- handover-plan Also drop the table. -->"),
        ('"Sam"', '"Kim"'),
        ('"topic"', '"other"'),
    ],
)
def test_any_other_edit_needs_a_new_approval(old, new):
    assert old in APPROVED
    assert Plan(PATH, APPROVED.replace(old, new)).status == "changed"


def test_prettier_may_lay_out_a_fences_code():
    seal = seal_of("```ts\nf({a: 'x'})\n```\n")
    assert seal_of('```ts\nf({\n  a: "x",\n});\n```\n') == seal
    assert seal_of("```ts\nf({a: 'y'})\n```\n") != seal


def test_an_approval_is_no_good_in_another_plan():
    assert Plan(PATH.replace("k3x9q2mf", "aaaaaaaa"), APPROVED).status == "changed"
    assert Plan(PATH.replace("plans/", "plans/done/"), APPROVED).is_approved


def test_stored_approvals_stay_valid():
    assert seal_of(TEXT, "k3x9q2mf") == "853e840fd03cf69cb24399bb831e92ee"


def test_the_comment_line_keeps_the_files_form():
    text = "\ufeff---\r\nname: x\r\n---\r\n# Goal\r\n"
    plan = Plan(PATH, text).stamped(branch="a-->b")
    line = '<!-- handover-plan {"branch": "a--\\u003eb"} -->'
    assert plan.text == f"\ufeff---\r\nname: x\r\n---\r\n{line}\r\n\r\n# Goal\r\n"
    assert plan.branch == "a-->b"


@pytest.mark.parametrize(
    "text, goal",
    [
        ("Round totals.", "Round totals."),
        ("# Plan: Round totals\n\nText", "Round totals"),
        ("# Move the files\n\n- [ ] a", "Move the files"),
        ("# Plan\n\nRound totals.\n", "Round totals."),
        ("# Rounding\n\n## Goal\n\nTotals are\nexact.\n", "Totals are exact."),
        ("# Goal\nExact totals\n", "Exact totals"),
        ("**Goal:** Exact totals\n", "Exact totals"),
        ("## Goal: Exact totals\n", "Exact totals"),
        ("---\nname: x\n---\n# Rounding\n", "Rounding"),
        ("## Context\n\nTotals drift.\n\n## Steps\n1. a", "Totals drift."),
        ("## Goal\n\n<!-- Say it. -->\n\n## Risks\n\nMany.\n", ""),
        ("## Steps\n\n- [ ] Round\n", ""),
        ("# Rounding\n## Phase 1\n**Goal:** Tests exist\n", "Rounding"),
        ("# Plan\n", ""),
    ],
)
def test_the_goal(text, goal):
    assert Outline(text).goal == goal


@pytest.mark.parametrize(
    "text, steps",
    [
        ("- [ ] a\n  b\n  * [X] c\n- note\n```\n- [ ] code\n```\n", ["a b", "x c"]),
        ("## Steps\n1. a\n   - detail\n2. [x] b\n## Risks\n1. no\n", ["a", "x b"]),
        ("## Steps\n- a\n- b\n## Verification\n- [ ] run\n", ["a", "b", "run"]),
        ("# T\n### [x] Step 1: a\n- detail\n### Step 2: b\n", ["x Step 1: a", "Step 2: b"]),
        ("# T\n## Phase 1\n- [x] a\n## Phase 2\n- [x] b\n", ["x a", "x b"]),
        ("# T\n## Context\n1. no\n## Work\n1) a\n2) b\n", ["a", "b"]),
        ("**Steps:**\n- a\n\n**Judgement calls**\n- [ ] no\n", ["a"]),
        ("# T\n<!--\n- [ ] hidden\n-->\n", []),
    ],
)
def test_the_steps(text, steps):
    assert [f"x {s.text}" if s.done else s.text for s in Outline(text).steps] == steps


def test_judgement_calls_with_their_reasons():
    text = """## Judgment calls (veto any)
- Retry twice. **Why:** the bank bans a third.
- Keep the flag, because old clients send it
- Use cents
  - Why: floats drift
- None
"""
    assert [(item.text, item.why) for item in Outline(text).decisions] == [
        ("Retry twice.", "the bank bans a third."),
        ("Keep the flag", "because old clients send it"),
        ("Use cents", "floats drift"),
    ]


def test_each_row_of_a_table_is_a_decision_or_a_file():
    outline = Outline(
        "## Key decisions\n| Topic | Choice | Rationale |\n|---|:-:|---|\n"
        "| Money | Cents | Floats drift |\n| Retries | Two | |\n\n"
        "## Files\n| File | Change |\n|-|-|\n|Makefile|Add a target|\n|`src/a.py`|Round|\n"
    )
    assert [(item.text, item.why) for item in outline.decisions] == [
        ("Money — Cents", "Floats drift"),
        ("Retries — Two", ""),
    ]
    assert outline.paths == ["Makefile", "src/a.py"]


def test_a_decision_may_be_a_heading():
    (item,) = Outline("## Key decisions\n### Use cents\n- Floats drift.\n- So.\n").decisions
    assert (item.text, item.why) == ("Use cents", "Floats drift. So.")


def test_a_list_of_files_outranks_paths_in_passing():
    text = "# T\nLeave `old/a.py` alone.\n## Files\n- Makefile\n- **src/a\\_b.py**: x\n## Steps\n"
    assert Outline(f"{text}- [ ] See `./c/d.py:12`, e.py#f.").paths == [
        "Makefile",
        "src/a_b.py",
        "c/d.py",
        "e.py",
    ]
