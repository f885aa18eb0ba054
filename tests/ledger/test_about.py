"""Items say which code they are about, and later entries confirm them."""

import pytest

from handover.ledger.copies import preserves
from handover.ledger.parse import parse_entry
from handover.model import Item

HEADING = "### [2026-03-09 14:05] Agent: kim | Task: vat\n- Scope: a\n- Completed: VAT is due.\n"
DONE = ("--completed", "VAT is due.")
INVOICE = "packages/billing/invoice.py"


def warned(text):
    return parse_entry(f"{HEADING}- Warning: {text}\n").entry


def test_each_place_goes_to_the_item_before_it(shop):
    flags = ["--warning", "One.", "--decision", "Two.", "--about", INVOICE, "--why", "it is."]
    flags += ["--about", ".", "--warning", "Three.", "--about", "README.md"]
    entry = shop.json("show", shop.json("add", *DONE, *flags)["id"])["entry"]
    assert [item["about"] for item in entry["decisions"]] == [[INVOICE, "."]]
    assert [item["about"] for item in entry["warnings"]] == [[], ["README.md"]]


def test_a_draft_may_give_places(shop):
    shop.handover("add", *DONE, "--from", "-", stdin=f"todo: {{text: One., about: {INVOICE}}}")
    assert shop.state().records[0].entry.backlog == (Item("One.", about=(INVOICE,)),)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--about", "."], "has no item"),
        (["--validated", "make: ok", "--about", "."], "cannot be about"),
        (["--rule", "One.", *["--about", "."] * 4], "4 places"),
    ],
)
def test_a_misplaced_about_is_refused(repo, flags, message):
    assert message in repo.handover("add", *DONE, *flags, code=2).stderr


@pytest.mark.parametrize(
    ("typed", "item"),
    [
        ("Slow. **About**: a.py, src/", Item("Slow.", about=("a.py", "src/"))),
        ("Slow. **About:** `a.py` **Why:** big.", Item("Slow.", "big.", about=("a.py",))),
        ("\n  - Slow.\n    - **About:** `a.py`.", Item("Slow.", about=("a.py",))),
        ("Slow. **About:** ten seconds.", Item("Slow. **About:** ten seconds.")),
    ],
)
def test_places_as_people_type_them(typed, item):
    assert warned(typed).warnings == (item,)


def test_places_are_frozen_but_an_older_releases_rewrite_is_no_edit():
    placed = warned("Slow. **About:** `a.py`")
    assert not preserves(warned("Slow. **About:** `b.py`"), placed)
    assert not preserves(warned("Slow."), placed)
    assert preserves(placed, warned("Slow. **About&#58;** `a.py`"))


def test_a_confirmation_corrects_the_places_and_covers_no_work(shop):
    id = shop.add(hours_ago=99, warnings=(Item("Slow.", about=("README.md",)),)).entry.id
    shop.commit()
    written = shop.json("confirm", f"{id}.w1", "--about", INVOICE)
    item = shop.state().item(f"{id}.w1")
    [confirmation] = item.confirmed_by
    assert (item.status, item.about, confirmation.entry.id) == ("live", (INVOICE,), written["id"])
    assert shop.git("rev-parse", "--short=10", "HEAD") in confirmation.entry.completed
    shop.commit()
    shop.work()
    assert "entry-required" in shop.commit(code=1).stderr
    shop.handover("amend", *DONE)
    shop.commit()
