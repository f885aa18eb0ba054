"""Every view finds an item by its own places."""

import pytest

from handover.model import Item
from handover.views import lookup
from handover.views.brief.build import SHORT_BUDGET
from handover.views.packet import packet
from handover.views.search import search

LOGIN, INVOICE = "packages/auth/login.py", "packages/billing/invoice.py"


def about(text, *places, **details):
    return Item(text, about=places, **details)


@pytest.fixture
def astray(book):
    """An entry of billing whose items are about a file of auth."""
    book.write(LOGIN, "def limit():\n    return 3\n")
    book.commit()
    warning, todo = about("Raising it is futile.", f"{LOGIN}#limit"), about("Lift it.", LOGIN)
    return book.note(INVOICE, warnings=warning, backlog=[todo, Item("Round totals.")])


def refs(items):
    return [item["ref"].partition(".")[2] for item in items]


def test_an_item_is_found_by_its_own_place_and_by_its_entrys_scope(book, astray):
    project, state = book.opened()
    assert refs(book.brief(LOGIN).data["backlog"]) == ["t1"]
    assert refs(book.brief(INVOICE).data["backlog"]) == ["t2", "t1"]
    assert refs(lookup.backlog(state, ["packages/auth/"])) == ["t1"]
    assert refs(search(state, "futile", [LOGIN])) == ["w1"]
    assert search(state, "round", [LOGIN]) == []
    assert refs(packet(project, state, "packages/auth", "Log in", 2000).data["warnings"]) == ["w1"]
    [entry] = book.json("log", LOGIN)["entries"]
    assert [todo["about"] for todo in entry["backlog"]] == [[LOGIN], []]


def test_a_place_follows_its_file(book, astray):
    book.commit()
    book.git("mv", LOGIN, "signin.py")
    for _ in ("staged", "committed"):
        for name in ("signin.py", LOGIN):
            [warning] = book.brief(name).data["warnings"]
            assert warning["about"] == ["signin.py#limit"]
        book.commit("Move", "--allow-empty")


def test_another_branchs_item_is_found_by_its_own_place(book):
    book.branch("theirs")
    book.note(warnings=about("Keys rotate.", LOGIN))
    book.commit()
    book.git("switch", "-q", "main")
    assert "[unmerged, on `theirs`]" in book.line("Keys rotate.", LOGIN)


def test_a_files_brief_says_why_each_item_is_shown_and_puts_the_nearest_first(book):
    book.write("packages/billing/tax.py", "")
    book.note("packages/auth/", warnings=about("One.", INVOICE))
    book.note(INVOICE, warnings=["Two.", about("Three.", LOGIN)])
    book.note("packages/billing/", warnings="Four.")
    book.note("packages/billing/tax.py", warnings="Five.")
    book.note("packages/auth/", warnings=about("Six.", "."))
    made = book.brief(INVOICE)
    assert [(item["text"], item["shown_because"]) for item in made.data["warnings"]] == [
        ("One.", f"about `{INVOICE}`"),
        ("Two.", f"from work on `{INVOICE}`"),
        ("Four.", "for `packages/billing/`"),
        ("Three.", f"about `{LOGIN}`, from work on `{INVOICE}`"),
        ("Five.", "same module"),
        ("Six.", "for the whole repository"),
    ]
    assert f"; about `{INVOICE}`)" in made.text


def test_an_items_state_replaces_the_marks_of_its_entrys_scope(book):
    id = book.note("gone.py", warnings=[about(text, INVOICE) for text in ("Holds.", "Changed.")])
    project, state = book.opened()
    update = "UPDATE items SET state = ?, reason = 'rewritten in 1a2b3c4' WHERE ref = ?"
    state.database.run_for_each(update, [("holds", f"{id}.w1"), ("changed", f"{id}.w2")])
    marks = [lookup.show(project, state, f"{id}.w{n}")["item"]["marks"] for n in (1, 2)]
    assert marks == [[], ["changed: rewritten in 1a2b3c4"]]


def test_the_last_line_is_true(book):
    def last_line(*paths, **options):
        return book.brief(*paths, **options).text.splitlines()[-1]

    book.note(warnings=[f"Trap {n}." for n in range(5)], rules="Cents only.")
    book.commit()
    assert last_line() == "Left out: 5 warnings, 1 rule. See `handover brief --all`."
    assert len(book.brief(budget=None).data["warnings"]) == 5
    assert last_line(budget=None) == "Nothing was left out."
    assert last_line(LOGIN) == "Nothing is recorded for these paths."
    book.work(LOGIN)
    assert last_line() == "Nothing is recorded for these paths. `handover brief .` covers the rest."
    book.work(INVOICE)
    assert last_line().startswith("Nothing was left out about these changes.")
    book.write("HANDOVER_LOG.md", "### 📝 [2026-13-45 10:00] Agent: sam | Task: x\n")
    assert last_line(LOGIN) == "Left out: what could not be read. See `handover validate`."


def test_a_short_brief_leaves_what_is_about_a_file_to_the_tool_hook(book):
    book.note(".", rules="Never log card numbers.")
    book.note(warnings=["The sandbox differs.", about("Staging forgets uploads.", ".")])
    book.note("packages/billing/", "packages/auth/", decisions="Deploy both together.")
    book.note(backlog=[*(f"Chore {n}." for n in range(20)), Item("Alert.", priority="high")])
    book.commit()
    book.branch("feature")
    book.work(LOGIN)
    book.note(LOGIN, warnings=about("Half done.", LOGIN))
    made = book.brief(short=True, budget=SHORT_BUDGET)
    texts = {
        name: [i["text"] for i in made.data[name]] for name in ("warnings", "rules", "backlog")
    }
    assert texts["warnings"] == ["Half done.", "Staging forgets uploads."]
    assert texts["rules"] == ["Never log card numbers."]
    assert texts["backlog"][:2] == ["Alert.", "Chore 0."]
    assert made.data["left_out"] == {"warnings": 1, "backlog": 11, "decisions": 1}
