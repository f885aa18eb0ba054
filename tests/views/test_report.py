import json
import random

import pytest
from markdown_it import MarkdownIt

from handover import adr
from handover.errors import HandoverError
from handover.git.history import skip_reason
from handover.knowledge.marks import with_fact
from handover.model import Item
from handover.text.markdown import code, inline
from handover.views.report.build import as_markdown, report
from handover.views.report.span import find_span


def report_of(book, **options):
    project, state = book.opened()
    data = report(project, state, find_span(project, state, **options))
    return data, as_markdown(project, data)


def texts(items):
    return [item["text"] for item in items]


def ids(data):
    return {entry["id"] for module in data["modules"] for entry in module["entries"]}


def manifest(name, *dependencies):
    needs = dict.fromkeys(dependencies, "workspace:*")
    return json.dumps({"name": name, "dependencies": needs, "scripts": {"test": "vitest"}})


def test_a_branchs_report_has_every_part(book):
    book.configure("contracts: [{when: '**/routes.py', update: docs/}]\n")
    book.write("package.json", '{"workspaces": ["packages/*"]}')
    for name, *needs in (["auth"], ["billing"], ["web", "billing"]):
        book.write(f"packages/{name}/package.json", manifest(name, *needs))
    book.write("AGENTS.md", with_fact("# Shop\n", "AGENTS.md", "Known before."))
    old = book.note(completed="Trunk work.", decisions="Use floats.", backlog=["A.", "B.", "C."])
    book.commit()
    book.branch("cents")
    book.write("packages/billing/routes.py", "ROUTES = []\n")
    book.write("packages/billing/package.json", manifest("billing", "auth"))
    book.commit("Scaffold\n\nHandover-Skip: only generated code")
    book.write("AGENTS.md", with_fact(book.read("AGENTS.md"), "AGENTS.md", "Money is in cents."))
    book.write("docs/adr/0001-cents.md", f"# 1. Store cents\n\n{adr.MARK}\n")
    book.edit("packages/billing/HANDOVER.md", "[ ] B.", "[x] B.")
    own = book.note(
        completed="Totals are exact.",
        decisions=Item("Store cents.", why="floats drift."),
        supersedes=f"{old}.d1",
        closes=f"{old}.t1",
        backlog="Migrate old rows.",
        warnings="Exports still use floats.",
        validation="vitest passed",
        unverified="Yen has no cents.",
        proposed="Name an owner.",
    )
    book.commit()
    data, text = report_of(book)
    assert ids(data) == {own}
    assert texts(data["closed"]) == ["A.", "B."]
    assert texts(data["promoted"]) == ["Money is in cents.", "Store cents"]
    assert [step["module"] for step in data["validation_scope"]] == [
        "packages/billing",
        "packages/web",
    ]
    assert [q["about"] for q in data["map_questions"] if q["changed"]] == ["dependencies"]
    for wanted in (
        "# Knowledge report: branch cents",
        "- Totals are exact.",
        "Store cents. **Why:** floats drift.",
        f"Replaces `{old}.d1`: Use floats.",
        "`packages/billing/routes.py` changed; so did `docs/adr/0001-cents.md`",
        "- [ ] Migrate old rows.",
        "Exports still use floats.",
        "vitest passed",
        "Yen has no cents.",
        "Name an owner.",
        "only generated code",
    ):
        assert wanted in text
    assert "Trunk work" not in text
    assert "outdated" not in text
    book.git("switch", "-q", "--detach")
    assert book.json("report", "--base", "main")["decisions"] == data["decisions"]


def test_on_the_trunk_by_session_date_commit_or_task(book):
    old = book.note(task="first", hours_ago=24 * 9)
    book.commit()
    book.git("tag", "v1")
    book.work()
    billing = book.note(task="#7-totals")
    book.commit()
    book.work("packages/auth/login.py")
    auth = book.note("packages/auth/", task="#8-login")
    book.commit()
    for options in ({}, {"since": "7d"}, {"since": "v1"}):
        assert ids(report_of(book, **options)[0]) == {billing, auth}
    assert ids(report_of(book, since="2020-01-01")[0]) == {old, billing, auth}
    [module] = report_of(book, task="totals")[0]["modules"]
    assert module["files"] == ["packages/billing/invoice.py"]
    with pytest.raises(HandoverError, match="The latest are #8-login"):
        report_of(book, task="nonesuch")
    with pytest.raises(HandoverError, match="neither a date nor a revision"):
        report_of(book, since="someday")


def test_a_shallow_clone_without_the_base_says_so(book):
    book.branch("feature")
    book.work()
    book.commit()
    clone = book.clone("shallow", "--depth=1", "--no-single-branch")
    assert "unshallow" in clone.handover("report", "--base", "origin/main", code=3).stderr


def test_it_fits_a_pull_request_and_says_what_it_left_out(book):
    book.branch("huge")
    decisions = [f"Decision {n} {'is long and ' * 16}ends here." for n in range(400)]
    book.note(decisions=decisions, warnings="The only warning.", completed="All of it.")
    data, text = report_of(book)
    assert len(text.replace("\n", "\r\n")) <= 65_536
    assert "The only warning." in text
    assert "All of it." in text
    assert f"{400 - text.count('ends here.')} lines" in text.splitlines()[-1]
    assert len(data["decisions"]) == 400


def structure(markdown):
    """The blocks, tags and images that a renderer finds."""
    tokens = MarkdownIt("commonmark").parse(markdown)
    inner = [child.type for token in tokens for child in token.children or ()]
    return [token.type for token in tokens] + [t for t in inner if t in ("html_inline", "image")]


def test_entry_text_forges_nothing_in_a_brief_or_a_report(book, hostile):
    book.branch("feature")
    book.note(decisions=[Item(text, why=text) for text in hostile], task="<h1>x", agent="a`b")
    forged = book.brief(".").text, report_of(book)[1]
    book.git("rm", "-rqf", ".handover/pending")
    book.note(decisions=[Item("Plain.", why="plain.")] * len(hostile))
    for text, plain in zip(forged, (book.brief(".").text, report_of(book)[1]), strict=True):
        assert structure(text) == structure(plain)
        assert text.replace("\n", "").isprintable()
        assert skip_reason(text) is None


def test_any_text_stays_one_line_of_text():
    pieces = [*'`\\<>[]()!#*-+_=~|:.\n "', "``", "<b>", "](", "![", "1.", "a", "<!--", "    "]
    chance = random.Random(6)
    for _ in range(1500):
        one, two = ("".join(chance.choices(pieces, k=7)) + chance.choice(["", "a"]) for _ in "12")
        line = f"- {inline(one)} why {inline(two)} {code(one)} end"
        assert structure(line) == structure("- plain"), (one, two)


def test_ordinary_text_is_left_as_it_was_typed():
    text = r"Keep `Vec<T>` for n < 5 in C:\temp, *really*; see [the docs](https://example.com/a)."
    assert inline(text) == text


def test_the_html_page_escapes_entry_text_and_overwrites_no_ledger(book, hostile):
    book.note(decisions=hostile, task="</title><script>", agent='"onmouseover="x')
    book.handover("report", "--html", "out/report.html")
    html = book.read("out/report.html")
    assert html.count("<script") == 1
    assert not any(forged in html for forged in ("<img", "<h2>forged", '"onmouseover', "\x1b"))
    book.handover("report", "--html", "packages/billing/HANDOVER.md", code=2)


def test_the_html_page_replaces_only_another_page(book):
    book.handover("report", "--html", "packages/billing/invoice.py", code=2)
    book.write("report.html", "Old.")
    book.handover("report", "--html", "report.html")
    assert "<html" in book.read("report.html")


def test_a_task_keeps_its_own_commits_however_late_and_none_of_the_next_tasks(book):
    book.work("packages/billing/late.py")
    book.note(task="late", hours_ago=30)
    book.commit()
    for task in ("totals", "taxes"):
        book.note(task=task)
        for step in ("first", "second"):
            book.work(f"packages/billing/{task}_{step}.py")
            book.commit()
    expected = {"late": ["late"], "totals": ["totals_first", "totals_second"]}
    for task, names in expected.items():
        [module] = report_of(book, task=task)[0]["modules"]
        assert module["files"] == [f"packages/billing/{name}.py" for name in names]


def test_completed_is_a_bullet_a_point_whether_listed_or_wrapped(book):
    wrapped = "Failed webhooks are now retried for a whole day, with pauses that\ngrow each time."
    book.note(completed=f"- Totals round\n  \n* Taxes too\n{wrapped}")
    lines = report_of(book)[1].split("billing`\n\n")[1].split("\n\n")[0].splitlines()
    assert lines[0].startswith("- Totals round (")
    assert lines[1:] == ["- Taxes too", f"- {' '.join(wrapped.split())}"]
