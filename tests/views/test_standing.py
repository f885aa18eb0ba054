"""What the report and CI tell a reviewer of the notes about a branch's changes."""

import pytest

from handover.model import Item

CODE = (
    "def charge(amount):\n    fee = 1\n    return amount + fee\n\n\ndef refund():\n    return 0\n"
)
CHARGE = ("pay.py#charge",)


@pytest.fixture
def notes(shop):
    """Return an entry's id, on a branch that has rewritten `charge` and recorded that."""
    shop.write("pay.py", CODE)
    entry = shop.add(
        hours_ago=30,
        decisions=(Item("Charges carry a flat fee.", why="It is simple.", about=CHARGE),),
        rules=(Item("Refunds never fail.", about=("pay.py#refund",)),),
        warnings=(Item("The fee is in cents.", about=CHARGE), Item("Staging is slow.")),
        backlog=(Item("Make the fee a setting.", about=CHARGE),),
        scope=("packages/",),
    ).entry
    shop.commit()
    shop.git("switch", "-qc", "topic")
    shop.edit("pay.py", "fee = 1", "fee = amount // 100")
    shop.add("The fee is a share of the amount.")
    shop.commit()
    return entry.id


def answers(shop):
    return {n["ref"].partition(".")[2]: n["answer"] for n in shop.json("report")["standing"]}


def test_each_note_about_the_changed_code_has_the_branchs_answer(shop, notes):
    assert answers(shop) == {"d1": "not answered", "w1": "not answered"}
    assert shop.handover("report").stdout.count("not answered") == 2
    shop.handover("confirm", f"{notes}.w1")
    shop.handover("close", f"{notes}.d1", f"{notes}.w2", f"{notes}.t1", "--why", "Not any more.")
    shop.commit()
    assert answers(shop) == {"d1": "closed", "w1": "still true"}
    report = shop.handover("report").stdout
    retired = report.partition("## Retired")[2].partition("\n## ")[0]
    assert report.count("flat fee") == 1
    assert len(shop.json("report")["retired"]) == 2
    assert "Staging is slow." in retired
    assert "**Why:** Not any more." in retired
    assert "a setting" in report.partition("## Backlog closed")[2]


def test_ci_annotates_the_changed_line_once_for_each_note(shop, notes):
    shop.handover("confirm", f"{notes}.w1")
    shop.commit()
    lines = shop.handover("check", "--base", "main", "--format", "github").stdout.splitlines()
    for ref, level in (("d1", "warning"), ("w1", "notice")):
        [line] = [line for line in lines if f"::{notes}.{ref}" in line]
        assert line.startswith(f"::{level} file=pay.py,line=2,")
    assert "This branch: still true." in line


def test_the_report_has_no_line_that_only_says_no(shop, notes):
    report = shop.handover("report").stdout
    assert "No." not in report
    assert "Map maintenance" not in report


def test_a_guessed_replacement_is_not_reported_as_fact(shop, notes):
    decisions = (Item("Fees are a share of charges."), Item("Mail is queued."))
    shop.add(decisions=decisions, supersedes=(Item(f"{notes}.d1"),))
    report = shop.handover("report").stdout
    assert f"May replace `{notes}.d1`" in report and "Replaces" not in report


def test_a_hash_in_a_folders_name_starts_no_definition(shop):
    shop.write("C#/pay.py", CODE)
    shop.write("C#/AGENTS.md", "# Payments\n")
    entry = shop.add(hours_ago=30, rules=(Item("Fees are flat.", about=("C#/pay.py#charge",)),))
    shop.commit()
    ref = f"{entry.entry.id}.r1"
    shop.git("switch", "-qc", "topic")
    shop.edit("C#/pay.py", "fee = 1", "fee = 2")
    assert shop.json("promote", ref)["files"] == ["C#/AGENTS.md"]
    assert answers(shop) == {"r1": "still true"}
