"""The HTML report in headless Chromium: `make test-browser`."""

import os
import shutil

import history
import pytest

from handover.ledger.index.state import Index
from handover.model import Item
from handover.project import Project
from handover.views.report.html import write_html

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

        def visit(root, **options):
            project = Project.open(root)
            write_html(project, Index.load(project), None, file)
            page = browser.new_page(offline=True, **options)
            page.on("request", lambda request: requests.append(request.url))
            page.on("pageerror", lambda error: errors.append(error))
            page.on("console", lambda message: errors.append(message.text))
            page.goto(file.as_uri())
            return page

        yield visit
    assert set(requests) == {file.as_uri()}
    assert errors == []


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
    assert page.locator("#matches").inner_text() == f"{len(shown)} of 1000 entries"
    assert page.locator(".lane a:not(.faint)").count() == len(shown)

    page.locator(".lane a.faint").first.dispatch_event("click")
    assert page.locator("article:target").is_visible()
    page.get_by_role("button", name="gemini").click()
    assert page.get_by_label("Filter").input_value() == "gemini"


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
