import re
from datetime import timedelta

import pytest

from handover.errors import HandoverError
from handover.ledger.write import now
from handover.model import Item
from handover.views.lookup import show
from handover.views.why import why

PAY = "packages/billing/pay.py"
CODE = """\
def charge(amount):
    return round(amount * 100)


def refund(amount):
    return -amount
"""


def ask(book, place, **options):
    return why(*book.opened(), place, **options)


def behind(book, place):
    """The ids of the entries behind a place, each with how it is linked to its commit."""
    return [(id, c["link"]) for c in ask(book, place)["commits"] for id in c["entries"]]


def commit_earlier(book, message, hours, *options):
    time = (now() - timedelta(hours=hours)).isoformat(timespec="seconds")
    book.commit(message, *options, env={"GIT_AUTHOR_DATE": time, "GIT_COMMITTER_DATE": time})


@pytest.fixture
def paid(book, monkeypatch):
    """A file of two functions, committed long ago with no entry."""
    monkeypatch.chdir(book.root)
    book.write(PAY, CODE)
    commit_earlier(book, "Take payments\n\nThe provider wants cents.", 500)
    return book


def round_down(book):
    book.edit(PAY, "round(amount * 100)", "int(amount * 100 + TOLERANCE_FOR_FLOATS)")


def decide(book, **fields):
    decision = Item("Round down.", "Never overcharge.", about=(f"{PAY}#charge",))
    return book.note(PAY, decisions=decision, **fields)


def test_a_line_leads_to_its_commit_entry_and_decision(paid):
    round_down(paid)
    id = decide(paid, completed="Charges round down.")
    paid.commit("Round down")
    found = paid.json("why", "pay.py:2", cwd="packages/billing")
    assert [item["ref"] for item in found["items"]] == [f"{id}.d1"]
    assert [entry["id"] for entry in found["entries"]] == [id]
    assert [commit["id"] for commit in found["commits"]] == [paid.git("rev-parse", "HEAD")]
    text = paid.handover("why", f"{PAY}#charge").stdout
    assert re.search(r"(?s)Never overcharge.*Round down.*Charges round down.*wants cents", text)
    assert text.count("Never overcharge") == 1


def test_a_line_with_no_entry_has_its_commits_message(paid):
    round_down(paid)
    decide(paid)
    paid.commit()
    found = ask(paid, f"{PAY}:6")
    assert (found["items"], found["entries"]) == ([], [])
    assert found["commits"][0]["body"] == "The provider wants cents."


@pytest.mark.parametrize("landing", ["squash", "rebase", "merge"])
@pytest.mark.parametrize("order", ["together", "entry first", "entry last"])
def test_however_a_branch_lands_and_after_a_fold_and_a_rename(paid, landing, order):
    paid.branch("feature")
    if order == "entry first":
        id = decide(paid, hours_ago=72)
        commit_earlier(paid, "Record", 72)
    round_down(paid)
    if order == "together":
        id = decide(paid, hours_ago=48)
    commit_earlier(paid, "Round down", 48)
    if order == "entry last":
        id = decide(paid, hours_ago=24)
        commit_earlier(paid, "Record", 24)
    assert behind(paid, f"{PAY}:2") == [(id, "commit" if order == "together" else "branch")]
    paid.git("switch", "-q", "main")
    paid.work("packages/auth/login.py")
    paid.note("packages/auth/")
    paid.commit("Other work")
    if landing == "rebase":
        paid.git("rebase", "main", "feature")
        paid.git("switch", "-q", "main")
    paid.git(
        "merge", {"squash": "--squash", "rebase": "--ff", "merge": "--no-ff"}[landing], "feature"
    )
    paid.commit("Land", "--allow-empty")
    paid.git("branch", "-D", "feature")
    paid.handover("fold")
    paid.git("mv", PAY, "packages/billing/zählen.py")
    paid.commit("Fold and rename")
    assert [found for found, _ in behind(paid, "packages/billing/zählen.py:2")] == [id]
    assert ask(paid, "packages/billing/zählen.py#charge")["items"][0]["ref"] == f"{id}.d1"
    assert show(*paid.opened(), "HEAD")["commit"]["link"] != "commit"


def test_a_squash_of_several_entries_gives_those_about_the_file(paid):
    round_down(paid)
    id = decide(paid)
    paid.work("packages/auth/login.py")
    other = paid.note("packages/auth/")
    paid.commit()
    assert behind(paid, f"{PAY}:2") == [(id, "commit")]
    assert [entry["id"] for entry in paid.json("show", "HEAD")["entries"]] == [other, id]


def test_an_entry_committed_later_in_the_session_wins_over_an_earlier_one(paid):
    paid.edit(PAY, "-amount", "0 - amount")
    paid.note(PAY)
    paid.commit()
    round_down(paid)
    paid.commit("Round down")
    id = decide(paid)
    paid.commit("Record")
    assert behind(paid, f"{PAY}:2") == [(id, "session")]
    assert "from the same session" in paid.handover("show", "HEAD~").stdout


@pytest.mark.parametrize(
    ("message", "hours", "options"),
    [
        ("Round down", 100, ()),
        ("Round down", 0, ("--author", "Kim <kim@example.com>")),
        ("Round down\n\nHandover-Skip: trivial", 0, ()),
    ],
)
def test_other_work_on_the_file_is_not_taken_for_the_reason(paid, message, hours, options):
    round_down(paid)
    commit_earlier(paid, message, hours, *options)
    paid.edit(PAY, "-amount", "0 - amount")
    paid.note(PAY)
    paid.commit()
    assert behind(paid, f"{PAY}:2") == []


def test_a_sessions_entry_about_everything_explains_no_other_commit(paid):
    round_down(paid)
    paid.commit()
    paid.note(".", decisions="We write British English.")
    paid.commit()
    assert behind(paid, f"{PAY}:2") == []


def test_formatting_and_moving_a_function_hide_nothing(paid):
    round_down(paid)
    id = decide(paid)
    paid.commit()
    paid.edit(PAY, "int(amount", "int(\n        amount")
    paid.commit("Format")
    paid.write(".git-blame-ignore-revs", paid.git("rev-parse", "HEAD"))
    paid.git("config", "blame.ignoreRevsFile", "missing")
    assert {c["subject"] for c in ask(paid, f"{PAY}:2-3")["commits"]} == {"Work"}
    paid.git("reset", "-q", "--hard", "HEAD~")
    paid.write(".git-blame-ignore-revs", "")
    charge, refund = paid.read(PAY).split("\n\n\n")
    paid.write(PAY, refund)
    paid.write("lib/money.py", "class Till:\n" + re.sub("(?m)^", "    ", charge) + "\n")
    paid.commit("Move")
    assert behind(paid, "lib/money.py:3") == [(id, "commit")]


def test_uncommitted_lines_and_a_ledger_that_git_ignores(paid):
    paid.write(".git/info/exclude", "HANDOVER*.md\n.handover/pending/\n")
    round_down(paid)
    id = decide(paid)
    assert ask(paid, f"{PAY}:2")["uncommitted"] == {"lines": 1, "entries": [id]}
    paid.commit()
    assert behind(paid, f"{PAY}:2") == [(id, "session")]
    paid.write("new.py", "A = 1\n")
    assert "Not committed yet" in paid.handover("why", "new.py").stdout


def test_live_items_come_first_and_the_limit_is_told(paid):
    old = decide(paid)
    new = paid.note(decisions="Ask the bank.", supersedes=f"{old}.d1")
    paid.note(PAY, warnings=Item("Refunds are slow.", about=(f"{PAY}#refund",)))
    assert [item["ref"] for item in ask(paid, f"{PAY}:2")["items"]] == [f"{new}.d1", f"{old}.d1"]
    assert len(ask(paid, PAY)["items"]) == len(ask(paid, "packages")["items"]) == 3
    assert ask(paid, PAY, limit=2)["more_items"]


@pytest.mark.parametrize("suffix", [":2", ":2:11", ":2:11:", "#L2", ":2-1", "#L1-L2", "#charge"])
def test_the_ways_to_name_a_line(paid, suffix):
    assert ask(paid, PAY + suffix)["definitions"] == ["charge"]


def test_folders_binary_files_and_odd_names(paid):
    paid.write("assets/logo.png", b"\0PNG")
    paid.write('assets/a "b":2', "text")
    id = paid.note("assets/")
    paid.commit()
    for place in ("assets", "assets/logo.png", 'assets/a "b":2'):
        assert behind(paid, place) == [(id, "commit")]


@pytest.mark.parametrize(
    ("place", "said"),
    [
        ("packages/billing/pey.py:2", f"Did you mean {PAY}?"),
        (f"{PAY}#chrage", f"Did you mean {PAY}#charge?"),
        (f"{PAY}:7", "It has 6 lines"),
        (f"{PAY}:0", "has no line 0"),
        ("packages:3", "has no lines"),
        ("../elsewhere.py", "outside the repository"),
        ("", "is no place"),
    ],
)
def test_a_wrong_place_is_a_clear_error(paid, place, said):
    with pytest.raises(HandoverError, match=re.escape(said)):
        ask(paid, place)


def test_a_shallow_clone_does_not_credit_every_entry_to_its_first_commit(paid):
    decide(paid)
    paid.commit()
    clone = paid.clone("shallow", "--depth=1")
    assert clone.json("why", f"{PAY}:2")["entries"] == []
    assert "git fetch --unshallow" in clone.handover("why", PAY).stdout
    assert "git fetch --unshallow" in clone.handover("show", "HEAD").stdout


def test_show_takes_a_merge_a_tag_and_another_branchs_commit(paid):
    paid.branch("feature")
    id = decide(paid)
    paid.commit()
    paid.git("switch", "-q", "main")
    assert "Never overcharge" in paid.handover("show", "feature").stdout
    paid.git("merge", "--no-ff", "--no-edit", "feature")
    paid.git("tag", "v1.2")
    assert [entry["id"] for entry in show(*paid.opened(), "v1.2")["entries"]] == [id]
    assert "wants cents" in paid.handover("show", "HEAD~").stdout
    assert "No commit has that name" in paid.handover("show", "nowhere", code=2).stderr
