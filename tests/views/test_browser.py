"""The HTML report in headless Chromium: `make test-browser`."""

import os
import re
import shutil

import history
import pytest

from handover.ledger.index.state import Index
from handover.model import Item
from handover.project import Project
from handover.views.report.html import write_html
from handover.views.report.span import find_span

pytestmark = pytest.mark.browser
CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium")


@pytest.fixture
def visit(tmp_path):
    """Open a repository's report. The page must raise no error and ask for nothing else."""
    from playwright.sync_api import sync_playwright

    assert CHROMIUM, "install chromium, or set CHROMIUM to its path"
    file, requests, errors = tmp_path / "report.html", [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)

        def visit(root, since="", **options):
            project = Project.open(root)
            index = Index.load(project)
            span = find_span(project, index, since=since) if since else None
            write_html(project, index, span, file)
            page = browser.new_page(offline=True, **options)
            page.on("request", lambda request: requests.append(request.url))
            page.on("pageerror", lambda error: errors.append(error))
            page.on("console", lambda message: errors.append(message.text))
            page.goto(file.as_uri())
            return page

        yield visit
    assert set(requests) == {file.as_uri()}
    assert errors == []


def shown(page, section):
    """The texts of the rows that the filter keeps."""
    return page.locator(f"#{section} .row:not([hidden])").all_text_contents()


def refs(page, section):
    return [re.search(r"\w{8}\.\w\d+", row)[0] for row in shown(page, section)]


def entries(page):
    return [article.get_attribute("id")[2:] for article in page.locator("article:visible").all()]


def test_a_thousand_entries_can_be_filtered_and_reached(visit, tmp_path):
    planted = history.generate(tmp_path / "shop", 1000)
    page = visit(tmp_path / "shop")
    todos = [item for item in planted if item.field == "backlog"]
    assert page.locator(".lane a").count() == page.locator("article").count() == 1000
    assert page.locator("#backlog .row").count() == sum(todo.live for todo in todos)
    replaced = sum(item.field == "decisions" and not item.live for item in planted)
    assert page.locator(".chain li").count() == replaced
    summary = f"{len(todos)} to-dos opened and {sum(not todo.live for todo in todos)} closed"
    assert page.get_by_role("img", name=summary).count() == 1

    page.get_by_label("Filter").fill("packages/TAX codex")
    shown = page.locator("article:not([hidden])").all_text_contents()
    assert shown
    assert all("packages/tax" in text and "codex" in text for text in shown)
    assert page.locator("#matches").inner_text().startswith(f"{len(shown)} of 1000 entries, ")
    assert page.locator(".lane a:not(.faint)").count() == len(shown)

    page.locator(".lane a.faint").first.dispatch_event("click")
    assert page.locator("article:target").is_visible()
    page.get_by_role("button", name="gemini").click()
    assert page.get_by_label("Agent").input_value() == "gemini"


def test_entry_text_is_only_ever_text(visit, book, hostile):
    items = [Item(text, why=text) for text in hostile]
    book.note(decisions=items, backlog=hostile, warnings=hostile, task=hostile[4], agent=hostile[6])
    page = visit(book.root)
    assert page.title() == "repo: handover report"
    assert page.locator("script").count() == 1
    assert page.locator("img, [onerror], h2:has-text('forged')").count() == 0
    assert hostile[4] in page.locator("#decisions").text_content()


def test_it_follows_the_colour_scheme_and_fits_a_phone(visit, book):
    book.note(f"packages/{'long' * 30}/", warnings="x" * 300, task="y" * 100, agent="z" * 60)
    backgrounds = set()
    for scheme in ("light", "dark"):
        page = visit(book.root, color_scheme=scheme, viewport={"width": 340, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 340
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_an_empty_ledger_has_a_page(visit, book):
    assert "No entries yet" in visit(book.root).inner_text("main")


def test_proposals_are_counted_and_those_settled_are_told_apart(visit, book):
    id = book.note(proposed=["Document the retries.", "Never log cards.", "Rename the module."])
    book.handover("apply", "--accept", f"{id}.p2", "--reject", f"{id}.p3")
    page = visit(book.root)
    assert re.search(r"1\s+proposal waiting", page.inner_text("nav"))
    assert refs(page, "proposals") == [f"{id}.p1", f"{id}.p2", f"{id}.p3"]
    assert page.locator("#proposals .tag").all_text_contents() == [
        "waiting",
        "accepted",
        "rejected",
    ]
    [command] = page.locator("#proposals code", has_text="--accept").all_text_contents()
    book.handover(*command.split()[1:])
    assert re.search(r"0\s+proposals waiting", visit(book.root).inner_text("nav"))


def test_what_verify_lists_needs_a_look(visit, book):
    code = "def charge(amount):\n    return amount * 100\n\n\ndef refund_all():\n    return 1\n"
    book.write("pay.py", code)
    warning = Item("`refund_all` is slow.", about=("pay.py#refund_all",))
    id = book.note("pay.py", warnings=warning, decisions=Item("Cents.", about=("pay.py#charge",)))
    book.commit()
    assert visit(book.root).locator("#look").count() == 0
    book.write("pay.py", code.partition("\n\n")[0] + "\n")
    book.commit()
    [listed] = book.json("verify")["items"]
    for page in (visit(book.root), visit(book.root, since="HEAD~")):
        [row] = shown(page, "look")
        assert row.split()[0] == listed["state"] == "gone"
        assert listed["reason"].replace("`", "") in row
        assert f"handover confirm {id}.w1" in row
    assert "gone" in shown(visit(book.root), "warnings")[0]


def test_decisions_that_may_conflict_need_a_look(visit, book):
    book.write("pay.py", "def charge(amount):\n    return amount * 100\n")
    book.commit()
    for name in ("up", "down"):
        book.branch(name)
        book.note("pay.py", decisions=Item(f"Round {name}.", about=("pay.py#charge",)))
        book.commit()
    book.git("merge", "-q", "--no-edit", "up")
    rows = shown(visit(book.root), "look")
    assert [row.strip().startswith("possibly in conflict") for row in rows] == [True, True]


def test_the_view_survives_a_reload_the_back_button_and_sharing(visit, book):
    wanted = book.note(completed="Tax & duty are due.", agent="codex")
    other = book.note(completed="Tax & duty are shown.", agent="claude")
    page = visit(book.root)
    page.get_by_label("Filter").press_sequentially("tax & duty")
    page.get_by_label("Agent").select_option("codex")
    page.reload()
    assert entries(page) == [wanted]
    page.locator("article").get_by_role("link", name=wanted).click()
    assert f"#e-{wanted}" in page.url

    shared = visit(book.root)
    shared.goto(page.url)
    shared.reload()
    assert entries(shared) == [wanted]
    assert shared.locator("article.current").get_attribute("id") == f"e-{wanted}"

    page.locator(".lane a.faint").dispatch_event("click")
    assert entries(page) == [other, wanted]
    for steps, words, ids in ((2, "tax & duty", [wanted]), (1, "tax & duty", [other, wanted])):
        for _ in range(steps):
            page.go_back()
        page.locator("article:visible").nth(len(ids) - 1).wait_for()
        assert (page.get_by_label("Filter").input_value(), entries(page)) == (words, ids)
    page.go_back()
    page.locator("#clear").wait_for(state="hidden")
    assert page.get_by_label("Filter").input_value() == ""


def test_a_module_has_the_items_that_backlog_lists_for_it(visit, book):
    book.work("packages/api/routes.py")
    book.work("packages/api-gateway/proxy.py")
    both = book.note("packages/api/", "packages/billing/", backlog="Ship both.")
    book.note("packages/api-gateway/", backlog="Tell packages/apis.")
    book.note(backlog=[Item("Add a route.", about=("packages/api/routes.py",)), "Bill it."])
    page = visit(book.root)
    page.locator(f"#e-{both}").get_by_role("button", name="packages/api").click()
    listed = [todo["ref"] for todo in book.json("backlog", "packages/api")["items"]]
    assert len(listed) == 2
    assert sorted(refs(page, "backlog")) == sorted(listed)
    assert entries(page) == [entry["id"] for entry in book.json("log", "packages/api")["entries"]]
    page.get_by_role("button", name="global").click()
    assert entries(page) == [both]


def test_agent_priority_and_dates_are_matched_exactly(visit, book):
    old = book.note(agent="cursor", hours_ago=24 * 20, backlog=Item("Page it.", priority="high"))
    new = book.note(agent="cursor-cli", backlog="Set the cursor limit higher.")
    page = visit(book.root)
    page.get_by_role("button", name="cursor 1").click()
    assert entries(page) == [old]
    page.get_by_role("button", name="Clear").click()
    page.get_by_label("Priority").select_option("high")
    assert (entries(page), refs(page, "backlog")) == ([old], [f"{old}.t1"])
    page.get_by_role("button", name="Last 7 days").click()
    assert page.inner_text("#matches") == "Nothing matches"
    page.get_by_label("Priority").select_option("")
    assert entries(page) == [new]
    day = book.json("show", old)["entry"]["time"][:10]
    page.get_by_label("From", exact=True).fill(day)
    page.get_by_label("To", exact=True).fill(day)
    assert entries(page) == [old]


def test_which_decision_replaced_another_is_never_guessed(visit, book):
    old = book.note(decisions="Queue jobs in memory.")
    new = book.note(decisions=["Log the queue of jobs.", "Use Redis."], supersedes=f"{old}.d1")
    rows = shown(visit(book.root), "decisions")
    assert not any("Replaced" in row for row in rows)
    assert f"superseded by {new} Queue jobs in memory." in rows[2]


def test_an_entry_says_all_that_show_says(visit, book):
    old = book.note(decisions="Queue in memory.", backlog="Add alerts.", warnings="It lags.")
    new = book.note(
        decisions=Item("Queue in Redis.", "Restarts lose jobs."),
        backlog=[Item("Page someone.", priority="high"), Item("Tidy up.", priority="low")],
        closes=f"{old}.t1",
        supersedes=f"{old}.d1",
        confirms=f"{old}.w1",
        notes="See the runbook.",
    )
    page = visit(book.root)
    for id in (old, new):
        printed = book.handover("show", id).stdout.partition("\nCommits")[0]
        on_page = page.locator(f"#e-{id}").text_content()
        assert [word for word in re.findall(r"[^\s()]+", printed) if word not in on_page] == []
    page.locator(f"#e-{new}").get_by_role("link", name=f"{old}.t1").click()
    assert page.locator("article:target").get_attribute("id") == f"e-{old}"


def test_the_page_says_what_it_leaves_out_and_when_it_was_made(visit, book):
    path = book.add(hours_ago=24 * 20).path
    book.write(path, book.read(path) + "\n### [2026-13-45 10:00] | Agent: codex | Task: broken\n")
    text = visit(book.root, since="7d").inner_text("body")
    assert "No entries for work since" in text
    assert "No entries yet" not in text
    assert "leaves out 1 other entry" in text
    assert re.search(r"Made \d{4}-\d\d-\d\d \d\d:\d\d UTC", text)
    assert re.search(rf"(?s)could not be read.*{path}:\d+", visit(book.root).inner_text("aside"))
    book.handover("report", "--html", "page.html", env={"TZ": "IST-5:30"})
    assert "UTC+05:30</time>" in book.read("page.html")


def test_the_count_is_of_all_matches(visit, book):
    id = book.note(backlog=["Add alerts.", "Write docs."], decisions="Use Redis.")
    page = visit(book.root)
    page.get_by_label("Filter").fill(f"{id}.t")
    assert page.inner_text("#matches") == "1 of 1 entries, 2 to-dos"
    page.get_by_label("Filter").fill("kafka")
    assert page.inner_text("#matches") == "Nothing matches"


@pytest.mark.parametrize("below", [0, 9])
def test_tapping_the_newest_dot_on_a_phone_leads_to_its_entry(visit, book, below):
    *_, newest = (book.note(hours_ago=hours) for hours in (24 * 200, 3, 2, 1))
    page = visit(book.root, viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True)
    dot = page.locator(f".lane a[href='#e-{newest}']").bounding_box()
    page.touchscreen.tap(dot["x"] + dot["width"] / 2, dot["y"] + dot["height"] / 2 + below)
    assert page.locator("article:target").get_attribute("id") == f"e-{newest}"
