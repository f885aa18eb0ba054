"""Parallel branches and clones lose nothing."""

import random

import pytest

from handover.errors import HandoverError
from handover.ledger.snapshot import Snapshot
from handover.ledger.upkeep import fold
from handover.ledger.write import amend
from handover.model import Entry, Item
from scratch import PERSON

LEDGER = "packages/billing/HANDOVER.md"
BACKLOG = tuple(Item(f"Carried-over task {number}.") for number in range(5))


@pytest.fixture
def plain(pushed):
    """A clone with none of our hooks or configuration."""
    return pushed.origin.clone("plain")


@pytest.fixture
def in_place(monkeypatch):
    """Amend an entry of the branch below in its own file, as the first release does."""
    monkeypatch.setattr("handover.ledger.write.branch_below", lambda project, record: None)


def branch(repo, name, start="main", module="packages/billing"):
    repo.git("switch", "-qc", name, start)
    repo.work(f"{module}/{name}.py")
    entry = repo.add(backlog=BACKLOG).entry
    repo.commit()
    repo.git("switch", "-q", "main")
    return entry


def land(repo, name, how="merge"):
    if how == "rebase":
        repo.git("rebase", "-q", "main", name)
        repo.git("switch", "-q", "main")
    repo.git("merge", "--squash" if how == "squash" else "--no-edit", name)
    if how == "squash":
        repo.commit()


def folded(repo, **options):
    result = fold(repo.project(), **options)
    repo.commit("Fold", "--allow-empty")
    return result


def every_copy(repo):
    records, problems = Snapshot.of_worktree(repo.project()).everything
    assert problems == []
    return sorted((record.entry._replace(ledger="") for record in records), key=lambda e: e.id)


def whole(*entries):
    return sorted((entry._replace(ledger="") for entry in entries), key=lambda e: e.id)


def test_twenty_branches_land_in_any_order_by_any_method_between_folds(plain):
    rng = random.Random(1)
    names = [f"topic{number}" for number in range(20)]
    entries = [branch(plain, name) for name in names]
    rng.shuffle(names)
    for number, name in enumerate(names):
        land(plain, name, rng.choice(["merge", "squash", "rebase"]))
        if number % 6 == 0:
            folded(plain)
    assert every_copy(plain) == whole(*entries)
    folded(plain)
    assert every_copy(plain) == whole(*entries)
    assert plain.git("ls-files", ".handover/pending") == ".handover/pending/.gitkeep"
    assert plain.read(LEDGER).count("### 📝") == 20


def test_a_branch_folds_only_what_has_reached_the_trunk(plain):
    landed = branch(plain, "first")
    land(plain, "first")
    own = branch(plain, "second")
    plain.git("switch", "-q", "second")
    result = folded(plain)
    assert ([move.id for move in result.moves], result.waiting) == ([landed.id], 1)
    assert [move.id for move in folded(plain, everything=True).moves] == [own.id]


@pytest.mark.parametrize("fold_between", [True, False])
@pytest.mark.parametrize("amended_on", ["lower", "upper", None])
@pytest.mark.usefixtures("in_place")
def test_a_stacked_entry_that_arrives_twice_ends_as_one_right_copy(plain, amended_on, fold_between):
    lower = branch(plain, "lower")
    upper = branch(plain, "upper", start="lower")
    if amended_on:
        plain.git("switch", "-q", amended_on)
        lower = amend(plain.project(), Entry("Rates are cached."), PERSON, ref=lower.id).entry
        plain.commit()
        plain.git("switch", "-q", "main")
    land(plain, "lower", "squash")
    if fold_between:
        folded(plain)
    plain.git("merge", "--squash", "upper", code=None)
    assert folded(plain).findings == []
    assert every_copy(plain) == whole(lower, upper)


def test_a_ticked_copy_wins_and_any_other_difference_deletes_neither(plain):
    entry = branch(plain, "topic")
    land(plain, "topic")
    [pending] = [record.path for record in plain.state().records]
    text = plain.read(pending)
    folded(plain)
    plain.write(pending, text.replace("[ ]", "[x]", 1))
    folded(plain)
    assert [item.done for item in every_copy(plain)[0].backlog] == [True, *[False] * 4]
    plain.write(pending, text.replace(entry.completed, "Something else happened."))
    assert "entry-conflict" in plain.handover("fold", code=1).stderr
    assert len(every_copy(plain)) == 2


def test_a_fold_follows_a_module_through_renames(plain):
    entry = branch(plain, "topic")
    land(plain, "topic")
    plain.git("mv", "packages/billing", "packages/invoicing")
    plain.commit()
    plain.git("mv", "packages/invoicing", "money")
    plain.commit()
    folded(plain)
    assert entry.id in plain.read("money/HANDOVER.md")
    assert not (plain.root / "packages/billing").exists()


def test_a_fold_never_recreates_a_deleted_module(plain):
    entry = branch(plain, "topic")
    land(plain, "topic")
    plain.git("rm", "-rq", "packages/billing")
    plain.write(".gitignore", "*.pyc\n")
    plain.write("packages/billing/left.pyc", "")
    plain.commit()
    folded(plain)
    [record] = plain.state().records
    assert (record.entry.id, record.archived, record.ledger) == (entry.id, True, LEDGER)
    assert not (plain.root / LEDGER).exists()


def test_a_pending_entry_cannot_name_any_file_as_its_ledger(plain):
    branch(plain, "topic")
    land(plain, "topic")
    plain.edit(plain.state().records[0].path, f"ledger={LEDGER}", "ledger=../HANDOVER.md")
    assert [move.target for move in folded(plain).moves] == [LEDGER]


def append_in_both(one, other, *, existing):
    if existing:
        one.add(module="packages/billing", backlog=BACKLOG)
        one.commit()
        one.git("push", "-q")
        other.git("pull", "-q")
    before = every_copy(one)
    entries = []
    for repo in (one, other, one, other):
        entries.append(repo.add(module="packages/billing", backlog=BACKLOG).entry)
        repo.commit()
    one.git("push", "-q")
    return whole(*before, *entries)


@pytest.mark.parametrize("existing", [True, False])
@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
def test_two_clones_that_append_on_the_trunk_merge_through_the_driver(pushed, plain, how, existing):
    expected = append_in_both(plain, pushed, existing=existing)
    pushed.git("pull", "--no-edit", how)
    assert every_copy(pushed) == expected
    pushed.git("push")


@pytest.mark.parametrize("style", ["merge", "diff3"])
@pytest.mark.parametrize("committed", [True, False])
def test_without_the_driver_fold_settles_the_markers(pushed, plain, style, committed):
    expected = append_in_both(pushed, plain, existing=True)
    plain.git("-c", f"merge.conflictStyle={style}", "pull", "--no-rebase", code=1)
    assert "<<<<<<<" in plain.read(LEDGER)
    assert "handover fold" in plain.handover("validate", code=1).stdout
    with pytest.raises(HandoverError, match="unresolved conflict"):
        plain.add(module="packages/billing")
    if committed:
        plain.commit()
    assert fold(plain.project()).settled == [LEDGER]
    assert every_copy(plain) == expected
    assert plain.git("ls-files", "--unmerged") == ""


TYPED = "### [2026-01-05 09:30] Agent: Kim | Task: vat\nScope: a\nCompleted: VAT is due.\n"


def test_what_was_typed_during_a_conflict_survives_the_fold(pushed, plain):
    expected = append_in_both(pushed, plain, existing=True)
    plain.git("pull", "--no-rebase", code=1)
    plain.write(LEDGER, f"{plain.read(LEDGER)}\n{TYPED}")
    fold(plain.project())
    assert [entry for entry in every_copy(plain) if entry.agent != "Kim"] == expected
    assert TYPED in plain.read(LEDGER)


def test_a_typed_pending_file_is_folded_whole(shop):
    shop.write(".handover/pending/vat.md", f"# About VAT\n\n{TYPED}\n## Links\nSee the wiki.\n")
    shop.commit()
    folded(shop)
    assert not (shop.root / ".handover/pending/vat.md").exists()
    assert shop.read("HANDOVER_LOG.md").endswith("# About VAT\n\n## Links\nSee the wiki.\n")


@pytest.mark.usefixtures("in_place")
def test_the_driver_does_not_drop_one_of_two_amendments(shop):
    shop.git("switch", "-qc", "one")
    entry = shop.add().entry
    shop.commit()
    shop.git("branch", "other")
    for name, texts in (("one", ["Rates drift."]), ("other", ["Keys expire.", "Locks leak."])):
        shop.git("switch", "-q", name)
        for text in texts:
            path = amend(shop.project(), Entry(warnings=(Item(text),)), PERSON, ref=entry.id).path
        shop.commit()
    shop.git("merge", "one", code=1)
    assert all(text in shop.read(path) for text in ("Rates drift.", "Locks leak."))


def test_when_the_drivers_program_is_missing_git_still_leaves_markers(pushed, plain):
    expected = append_in_both(plain, pushed, existing=True)
    pushed.git("config", "handover.python", "/nonexistent/python")
    pushed.git("pull", "--no-rebase", env={"PATH": "/usr/bin:/bin"}, code=1)
    assert "<<<<<<<" in pushed.read(LEDGER)
    fold(pushed.project())
    assert every_copy(pushed) == expected


def test_the_driver_keeps_an_archiving_a_tick_and_an_edited_header(pushed, plain):
    old = pushed.add(hours_ago=900, module="packages/billing").entry
    kept = pushed.add(module="packages/billing", backlog=BACKLOG).entry
    pushed.commit()
    pushed.git("push", "-q")
    plain.git("pull", "-q")
    plain.handover("archive", "--before", f"{kept.time:%Y-%m-%d}")
    plain.edit(LEDGER, "newest entry last", "kept by the billing team")
    plain.commit()
    plain.git("push", "-q")
    pushed.edit(LEDGER, "1. [ ]", "1. [x]")
    new = pushed.add(module="packages/billing").entry
    pushed.commit()
    pushed.git("pull", "--no-rebase", "--no-edit")
    ticked = kept._replace(backlog=(BACKLOG[0]._replace(done=True), *BACKLOG[1:]))
    assert every_copy(pushed) == whole(old, ticked, new)
    assert "kept by the billing team" in pushed.read(LEDGER)
    assert old.id not in pushed.read(LEDGER)


def test_the_driver_leaves_a_real_disagreement_to_a_person(pushed, plain):
    for repo, words in ((plain, "Their words"), (pushed, "Our words")):
        repo.edit("HANDOVER_LOG.md", "# Handover log", f"# {words}")
        repo.commit()
    plain.git("push", "-q")
    pushed.git("pull", "--no-rebase", code=1)
    conflicted = pushed.read("HANDOVER_LOG.md")
    assert "Their words" in conflicted
    assert "Our words" in conflicted
    assert "by hand" in pushed.handover("fold", code=1).stderr
    assert pushed.read("HANDOVER_LOG.md") == conflicted
