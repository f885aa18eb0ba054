"""Whatever was written is kept and shown, or something says that it is not."""

import pytest

from handover.errors import HandoverError
from handover.gate.delta import Delta
from handover.ledger import validate as checks
from handover.ledger.copies import preserves
from handover.ledger.drafts import read_draft
from handover.ledger.index.state import Index
from handover.ledger.parse import parse_entry
from handover.ledger.snapshot import Snapshot
from handover.ledger.upkeep import fold
from handover.ledger.validate import validate
from handover.ledger.write import amend
from handover.model import Entry, Item
from scratch import PERSON

LOG = "HANDOVER_LOG.md"
PENDING = ".handover/pending/copy.md"
FIRST = """\
### [2026-01-01 10:00] Agent: sam | Task: first

- **Scope**: `.`
- **Completed**: First thing works.
"""
FIELDS = "- **Scope**: `a.py`\n- **Completed**: Retries work.\n- **Warning**: The key differs.\n"


def copy(rev, fields, attributes=""):
    comment = f"<!-- handover v1 id=k3x9q2mf rev={rev} {attributes}-->"
    return FIRST.replace("\n", f"\n{comment}\n", 1) + fields


def todos(first, second):
    return f"- **Backlog**:\n  1. [{first}] One.\n  2. [{second}] Two.\n"


def only_entry(repo):
    [record] = repo.state().records
    return record.entry


def named_lines(repo):
    return [(finding.line, finding.level) for finding in validate(repo.project())]


@pytest.mark.parametrize("higher_is_pending", [True, False])
def test_a_higher_rev_that_lacks_something_is_reported_and_nothing_goes(repo, higher_is_pending):
    texts = [copy(3, "- **Warning**: From B.\n"), copy(2, "- **Warning**: From A.\n")]
    for path, text in zip(
        (PENDING, LOG) if higher_is_pending else (LOG, PENDING), texts, strict=True
    ):
        repo.write(path, text)
    assert [finding.rule for finding in fold(repo.project()).findings] == ["entry-conflict"]
    assert sorted([repo.read(LOG), repo.read(PENDING)]) == sorted(texts)


@pytest.mark.parametrize("revs", [(1, 1), (1, 2), (2, 1)])
def test_ticks_merge_at_any_rev(repo, revs):
    repo.write(LOG, copy(revs[0], todos("x", " ")))
    repo.write(PENDING, copy(revs[1], todos(" ", "x")))
    assert fold(repo.project()).findings == []
    assert [todo.done for todo in only_entry(repo).backlog] == [True, True]
    assert not (repo.root / PENDING).exists()


def test_the_older_copys_strike_attribute_and_footer_survive(repo):
    repo.write(
        LOG, copy(1, "- **Rule**: ~~Old.~~\n\n---\nAppend above.\n", 'plan-id=p1 note="a b" ')
    )
    repo.write(PENDING, "# Title\n\n" + copy(2, "- **Rule**: Old.\n- **Warning**: New.\n"))
    assert fold(repo.project()).findings == []
    entry = only_entry(repo)
    assert (entry.rules, entry.warnings) == ((Item("Old.", struck=True),), (Item("New."),))
    assert entry.attributes == ("plan-id=p1", 'note="a b"')
    assert all(text in repo.read(LOG) for text in ("Append above.", "# Title"))


def test_what_a_later_release_wrote_survives_every_rewrite(repo):
    repo.write(
        PENDING, copy(1, "- **Warning**: Key hunter2.\n- 🎲 **Risks**: Many.\n", "later=1 on ")
    )
    repo.handover("amend", "k3x9q2mf", "--strike", "w1")
    for command in ("redact --text hunter2", "fold", "archive --before 2030-01-01"):
        repo.handover(*command.split())
    entry = only_entry(repo)
    assert (entry.attributes, entry.unknown) == (("later=1", "on"), "- 🎲 **Risks**: Many.")


def test_a_pending_file_with_an_open_fence_stays_and_the_others_fold(repo):
    repo.write(".handover/pending/1.md", f"{FIRST}- **Validation**:\n```\nmake\n")
    repo.write(PENDING, FIRST.replace("first", "second") + "- **Validation**:\n```\nmake\n```\n")
    result = fold(repo.project())
    assert ([m.source for m in result.moves], len(result.findings)) == ([PENDING], 1)
    assert len(repo.state().records) == 2


def test_a_rewrite_that_would_not_read_back_is_not_saved(repo):
    repo.write(".handover/archive/global.md", "# Archive\n```\n")
    text = f"{FIRST}- **Validation**:\n```\nmake\n```\n"
    repo.write(LOG, text)
    refusal = repo.handover("archive", "--before", "2030-01-01", code=2).stderr
    assert "global.md:2: the file would not read back" in refusal
    assert repo.read(LOG) == text


@pytest.mark.parametrize("task", ["", "a-ticket"])
def test_a_stacked_branch_that_amends_merges_after_a_fold(shop, task):
    shop.git("switch", "-qc", "lower")
    shop.work()
    lower = shop.add(task=task).entry
    shop.commit()
    shop.git("switch", "-qc", "upper")
    shop.work()
    follow_up = amend(shop.project(), Entry("Retries raise an alert."), PERSON).entry
    shop.commit()
    again = amend(shop.project(), Entry(warnings=(Item("It is loud."),)), PERSON).entry
    assert lower.id != follow_up.id == again.id
    shop.commit()
    shop.git("switch", "-q", "main")
    shop.git("merge", "--no-ff", "--no-edit", "lower")
    fold(shop.project())
    shop.commit()
    shop.git("switch", "-q", "upper")
    shop.handover("check", "--base", "main")
    shop.git("merge", "--no-edit", "main")


@pytest.mark.parametrize(
    "heading",
    [
        "### 📝 [Dec 3, 2026 14:05] Agent: sam | Task: retry",
        "### [2026-12-03 14:05] sam | Task: retry",
        "### [2026-12-03 14:05] Agent\uff1asam | Task\uff1aretry",
        "#### Thu 2026-12-03 14:05 Agent: sam | Task: retry",
        "###[2026-12-03 14:05] Agent: sam | Task: retry",
        "   ### [2026-12-03 14:05] Agent: sam | Task: retry",
        "**[2026-12-03 14:05] Agent: sam | Task: retry**",
        "- [2026-12-03 14:05] Agent: sam | Task: retry",
        "## 2026-12-03 14:05 Agente: sam | Tarea: reintento",
        "### Agent: sam | Task: retry",
    ],
)
@pytest.mark.parametrize("position", ["first", "last"])
def test_a_mistyped_heading_is_named_and_joins_nothing(repo, heading, position):
    typed = f"{heading}\n\n{FIELDS}"
    repo.write(LOG, f"{typed}\n{FIRST}" if position == "first" else f"{FIRST}\n{typed}")
    assert named_lines(repo) == [(1 if position == "first" else 6, "error")]
    entry = only_entry(repo)
    assert (entry.completed, entry.warnings, entry.remarks) == ("First thing works.", (), "")


@pytest.mark.parametrize("heading", ["", "**Retries**", "### Retries"])
def test_fields_without_a_heading_are_named(repo, heading):
    repo.write(LOG, f"{FIRST}\n{heading}\n{FIELDS}")
    assert 7 in dict(named_lines(repo))
    assert only_entry(repo).warnings == ()


def test_an_entry_is_not_amended_while_another_could_join_it(repo):
    repo.write(LOG, f"{FIRST}\n{FIELDS}")
    with pytest.raises(HandoverError, match="heading is mistyped or missing"):
        amend(repo.project(), Entry("More works."), PERSON, ref=only_entry(repo).id)


def test_a_fault_behind_a_mistyped_label_leaves_the_entry_readable(repo):
    repo.write(LOG, f"{FIRST}- **Todo**\uff1a[hgh priority] Tidy.\n")
    assert only_entry(repo).task == "first"
    assert named_lines(repo) == [(5, "warning")]


def test_examples_and_free_form_logs_are_not_named(repo):
    example = FIRST.replace("[2026-01-01", "[Jan 1")
    free_form = "## 2026-03-02 - Agent: claude\nCompleted: a lot\n| 2026-03-02 | Task: a |\n"
    repo.write(
        LOG, f"```\n{example}```\n<!--\n{example}-->\n{free_form}\n{FIRST}- **Ticket**: X-1\n"
    )
    assert named_lines(repo) == []


@pytest.mark.parametrize(
    "heading", ["## 2026-12-03 retry", "### 03.12.2026 - sam", "### Dec 3rd, 2026", "# 3 Dec 2026"]
)
def test_a_free_form_entry_below_ours_is_named(repo, heading):
    repo.write(LOG, f"{FIRST}\n{heading}\n\nRetries work.\n")
    assert named_lines(repo) == [(6, "warning")]


@pytest.mark.parametrize("label", ["Warnign", "Warnung", "Decison"])
def test_a_misspelt_label_is_named_however_short_its_text(repo, label):
    repo.write(LOG, f"{FIRST}- **{label}**: key differs\n")
    assert named_lines(repo) == [(5, "warning")]


def test_entries_between_two_unclosed_fences_are_named(repo):
    repo.write(LOG, f"{FIRST}```\n{FIRST.replace('first', 'second')}```\n")
    assert named_lines(repo) == [(6, "warning")]


@pytest.mark.parametrize(
    "line",
    [
        "- **Warning**\uff1aSlow.",
        "- **Warning\uff1a** Slow.",
        "- Warning\uff1aSlow.",
        "- ⚠️ **Warning** Slow.",
        "- **Warning** - Slow.",
        "Warning:Slow.",
    ],
)
def test_a_mistyped_label_is_read_and_the_first_releases_id_stays(line):
    parsed = parse_entry(f"{FIRST}{line}\n")
    assert (parsed.entry.completed, parsed.doubts) == ("First thing works.", [])
    assert parsed.entry.warnings == (Item("Slow."),)
    assert parsed.entry.id == parse_entry(f"{FIRST}{line}\n", literal=True).entry.id


@pytest.mark.parametrize(
    "line",
    [
        "- **Advertencia**: Slow.",
        "- **Warnign**: Slow.",
        "- 警告\uff1aSlow.",
        "- Предупреждение: Slow.",
        "- ⚠️ Slow.",
    ],
)
def test_an_unknown_label_is_named_and_kept_apart(repo, line):
    repo.write(LOG, f"{FIRST}{line}\n")
    assert named_lines(repo) == [(5, "warning")]
    assert (only_entry(repo).completed, only_entry(repo).unknown) == ("First thing works.", line)


def test_a_label_is_named_and_not_read_where_that_would_move_a_ref(repo):
    repo.write(LOG, f"{FIRST}- **Warning**\uff1aOne.\n- **Warning**: Two.\n")
    assert only_entry(repo).warnings == (Item("Two."),)
    assert named_lines(repo) == [(5, "warning")]


def test_the_refs_that_the_first_release_gave_to_a_joined_entry_resolve(repo):
    repo.write(LOG, f"{FIRST}\n**[2026-12-03 14:05] Agent: sam | Task: retry**\n\n{FIELDS}")
    assert repo.json("show", "nw3k29bm.w1")["item"]["text"] == "The key differs."


@pytest.mark.parametrize(
    ("text", "cut"),
    [
        ("completed: Alerts go to #billing now.", "#billing"),
        ("completed: See issue # 118.", "#"),
        ("completed: #118 is fixed.", "#118"),
        ("warning: # of retries is 3.", "#"),
        ("warnings:\n  - #ops is loud.", "#ops"),
        ("completed: The colour is\n  #ff0000 now.", "#ff0000"),
        ("decisions:\n  - text: A.\n    why: asked in #ops", "#ops"),
        ("completed: &mut borrows are gone.", "&mut"),
    ],
)
def test_yaml_that_would_drop_words_is_refused(tmp_path, text, cut):
    (tmp_path / "draft").write_text(f"task: a\n{text}\n")
    with pytest.raises(HandoverError, match=f"draft:{text.count(chr(10)) + 2}: YAML takes '{cut}'"):
        read_draft(tmp_path / "draft")


def test_real_comments_and_quoted_hashes_pass(tmp_path):
    text = '# Draft\ncompleted: "See #1" # a\nwarnings: # b\n  # c\n  - C# is slow.  # d\n  #- e\n'
    (tmp_path / "draft").write_text(f"{text}notes: |\n  In #ops.\n")
    assert read_draft(tmp_path / "draft") == Entry(
        "See #1", warnings=(Item("C# is slow."),), notes="In #ops."
    )


def test_a_repeated_json_key_is_refused(tmp_path):
    (tmp_path / "draft").write_text('{"warning": "One.", "warning": "Two."}')
    with pytest.raises(HandoverError, match="duplicate key"):
        read_draft(tmp_path / "draft")


@pytest.mark.parametrize(
    ("before", "after", "same"),
    [
        ("See https://a.example/b now.", "See <https://a.example/b> now.", True),
        ("Ask kim@a.example.", "Ask [kim@a.example](mailto:kim@a.example).", True),
        ("a < b & c", "a &lt; b &amp; c", True),
        ("x\n  |a|b|\n  |-|-|", "x\n  | a   | b   |\n  | --- | --- |", True),
        ("See www.a.example now.", "See <www.a.example> now.", True),
        ("Two:\n  \\- a\n  \\- b", "Two: \\- a \\- b", True),
        ("a - b", "a + b", False),
        ("a < b", "a > b", False),
        ("See https://a.example", "See [https://a.example](https://b.example)", False),
    ],
)
def test_a_formatters_changes_are_no_edit(before, after, same):
    old, new = (parse_entry(copy(1, f"- **Warning**: {text}\n")).entry for text in (before, after))
    assert preserves(new, old) == same


def test_a_typed_entrys_refs_survive_a_formatter(shop):
    shop.write(LOG, FIRST.replace("works.", "follows https://a.example now.") + todos(" ", " "))
    id = only_entry(shop).id
    shop.handover("close", f"{id}.t1")
    shop.commit()
    shop.edit(LOG, "https://a.example", "<https://a.example>")
    shop.commit()
    for state in (shop.state(), Index.load(shop.project())):
        assert [todo.item.text for todo in state.backlog()] == ["Two."]
    assert [todo["text"] for todo in shop.json("brief")["backlog"]] == ["Two."]
    assert shop.json("show", f"{id}.t1")["item"]["status"] == "closed"
    assert named_lines(shop) == []


def test_the_same_words_may_describe_work_in_another_module(shop):
    for module in ("packages/billing", "packages/auth"):
        shop.add("The SDK is at its latest release.", module=module, hours_ago=30)
    shop.work()
    shop.commit()
    assert len(shop.state().records) == 2


def test_the_same_words_need_a_scope_that_is_or_was_code(shop):
    shop.add("The dead code is gone.", scope=("packages/billing",), hours_ago=30)
    with pytest.raises(HandoverError):
        shop.add("The dead code is gone.", scope=("nowhere",))
    shop.git("rm", "-rq", "packages/auth")
    shop.add("The dead code is gone.", scope=("packages/auth",))
    assert len(shop.state().records) == 2


def test_checking_many_new_entries_compares_each_a_few_times(shop, monkeypatch):
    texts = {f"{PENDING}{n}.md": FIRST.replace("First", f"Number {n}") for n in range(200)}
    texts["a/HANDOVER.md"] = FIRST.replace("First", "Number 7").replace("10:00", "11:00")
    claims, compared = checks._claims, []
    monkeypatch.setattr(checks, "_claims", lambda entry: compared.append(1) or claims(entry))
    before, after = (Snapshot.of_texts(shop.project(), files) for files in ({}, texts))
    assert [finding.path for finding in Delta(before, after).findings()] == ["a/HANDOVER.md"]
    assert len(compared) < 5 * len(texts)
