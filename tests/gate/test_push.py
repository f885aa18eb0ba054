"""The push rule, in the pre-push hook and as `check --base`."""

import json
import re

import pytest

from handover.gate.push import check_base
from scratch import Scratch

SKIP = "Tidy\n\nHandover-Skip: only a comment"


def bypass(repo, path="packages/billing/invoice.py", *arguments, **options):
    repo.work(path)
    repo.commit("Round invoices to the cent", "--no-verify", *arguments, **options)


def record(repo, **fields):
    written = repo.add(**fields)
    repo.commit()
    return written


def found(repo, base="main"):
    return [(f.rule, f.level) for f in check_base(repo.project(), base)]


@pytest.fixture
def topic(pushed):
    pushed.git("switch", "-qc", "topic")
    return pushed


REFUSED = [("entry-required", "error")]


def test_a_branch_is_refused_until_it_has_an_entry(topic):
    bypass(topic)
    assert (
        "on topic: packages/billing" in topic.run("git", "push", "origin", "topic", code=1).stderr
    )
    assert record(topic).ledger == "packages/billing/HANDOVER.md"
    topic.git("push", "origin", "topic")


def test_every_ref_of_a_push_is_checked_but_tags_deletions_and_wip(topic):
    topic.git("branch", "clean")
    bypass(topic)
    topic.git("tag", "v1")
    topic.git("push", "origin", "clean", "topic", code=1)
    topic.git("push", "origin", "topic:main", code=1)
    topic.git("push", "origin", "clean", "v1", "topic:wip/idea")
    topic.git("push", "origin", ":clean")


def test_a_forced_push_of_a_branch(topic):
    topic.work()
    record(topic)
    topic.git("push", "origin", "topic")
    topic.git("commit", "--amend", "-m", "Reworded")
    topic.git("push", "-f", "origin", "topic")
    topic.git("reset", "-q", "--hard", "main")
    bypass(topic)
    topic.git("push", "-f", "origin", "topic", code=1)


def test_a_forced_push_of_the_trunk_keeps_its_entries(pushed):
    pushed.work()
    record(pushed)
    pushed.git("push")
    pushed.git("commit", "--amend", "-m", "Reworded")
    pushed.git("push", "-f")
    pushed.git("reset", "-q", "--hard", "HEAD~1")
    assert "entry-frozen" in pushed.run("git", "push", "-f", code=1).stderr


def test_a_first_push_is_checked_only_for_what_came_after_init(shop):
    origin = Scratch.create(shop.root.parent / "origin.git", "--bare")
    shop.git("remote", "add", "origin", str(origin.root))
    bypass(shop)
    shop.git("push", "origin", "main", code=1)
    shop.handover("check", "--base", "0" * 40, code=1)
    shop.git("reset", "-q", "--hard", "HEAD~1")
    shop.git("push", "origin", "main")


def test_the_hooks_leave_a_branch_from_before_init_alone(pushed):
    pushed.git("switch", "-qc", "release/1", "HEAD~1")
    pushed.work()
    pushed.commit()
    pushed.git("push", "origin", "release/1")
    pushed.git("switch", "-q", "main")
    pushed.git("rm", "-rq", ".handover", "HANDOVER_LOG.md")
    pushed.work()
    pushed.commit(code=1)


def test_an_orphan_branch_passes_the_hook_and_has_no_base_in_ci(pushed):
    pushed.git("switch", "-q", "--orphan", "pages")
    bypass(pushed, "index.html")
    pushed.git("push", "origin", "pages")
    pushed.handover("check", "--base", "main", code=3)


def test_a_direct_push_is_covered_by_the_same_authors_recent_entry(pushed):
    pushed.work()
    record(pushed)
    pushed.git("push")
    bypass(pushed)
    assert found(pushed, "origin/main") == []
    for change in ("--author=Kim Example <kim@example.com>", "--date=2090-01-01T00:00:00"):
        pushed.git("reset", "-q", "--hard", "origin/main")
        bypass(pushed, "app.py", change)
        pushed.git("push", code=1)


def test_the_trunks_work_merged_into_a_branch_is_not_the_branchs(topic):
    topic.work("README.md")
    topic.commit()
    topic.git("switch", "-q", "main")
    topic.work()
    record(topic)
    topic.git("push")
    topic.git("switch", "-q", "topic")
    topic.git("merge", "--no-edit", "main")
    topic.git("push", "origin", "topic")
    bypass(topic)
    assert found(topic) == REFUSED


def test_a_squashed_entry_does_not_stand_for_more_work(topic):
    topic.work()
    record(topic)
    topic.git("switch", "-q", "main")
    topic.git("merge", "--squash", "topic")
    topic.commit()
    topic.git("switch", "-q", "topic")
    bypass(topic)
    assert found(topic) == REFUSED


def test_one_skip_excuses_only_its_own_commit(topic):
    topic.work()
    topic.commit(SKIP)
    assert found(topic) == []
    bypass(topic, "app.py")
    assert "app.py changed" in topic.handover("check", "--base", "main", code=1).stdout


def test_work_that_was_undone_needs_no_entry(topic):
    bypass(topic, "app.py")
    topic.git("rm", "app.py")
    topic.commit("Undo", "--no-verify")
    assert found(topic) == []


@pytest.mark.parametrize(
    ("author", "expected"),
    [("dependabot[bot]", []), ("Renovate Bot", []), ("dependabot fan", REFUSED)],
)
def test_bots(topic, author, expected):
    bypass(topic, "requirements.txt", f"--author={author} <bot@example.com>")
    assert found(topic) == expected


@pytest.mark.parametrize(
    ("body", "code"), [("Handover-Skip: a typo\r\n", 0), ("<!--\nHandover-Skip: why\n-->", 1)]
)
def test_a_skip_in_the_pull_requests_description(topic, tmp_path, body, code):
    bypass(topic)
    (tmp_path / "body").write_text(body)
    topic.handover("check", "--base", "main", "--description", str(tmp_path / "body"), code=code)
    (tmp_path / "event").write_text(json.dumps({"pull_request": {"body": body}}))
    event = {"GITHUB_EVENT_PATH": str(tmp_path / "event")}
    topic.handover("check", "--base", "main", env=event, code=code)


def test_a_change_cannot_loosen_its_own_config(topic):
    topic.configure("exempt: ['*']\nrules: {entry-required: off}\n")
    topic.work()
    topic.commit()
    assert found(topic) == REFUSED
    topic.git("push", "origin", "topic", code=1)


def test_the_refusal_in_ci_offers_an_entry_that_passes(topic):
    bypass(topic)
    refusal = topic.handover("check", "--base", "main", code=1).stdout
    path, entry = re.search(r"(?s)save this as (\S+) .*?\n\n(###.*)", refusal).groups()
    topic.write(path, entry)
    topic.commit()
    assert found(topic) == []


def test_github_annotations_are_one_line_each(topic):
    bypass(topic)
    output = topic.handover("check", "--base", "main", "--format", "github", code=1).stdout
    assert re.fullmatch(r"::error title=handover entry-required::packages/.*%0A.*\n", output)


def test_work_long_after_the_entry_is_a_warning(topic):
    topic.work()
    record(topic, hours_ago=48)
    assert found(topic) == [("entry-stale", "warning")]


def test_a_shallow_clone_cannot_tell(topic):
    bypass(topic)
    topic.git("push", "--no-verify", "origin", "topic")
    for name, options in (("one", []), ("both", ["--no-single-branch"])):
        clone = topic.origin.clone(name, "--depth=1", "--branch=topic", *options)
        assert "--unshallow" in clone.handover("check", "--base", "origin/main", code=3).stderr


def test_an_unknown_base_is_bad_input(topic):
    assert "unknown revision 'nope'" in topic.handover("check", "--base", "nope", code=2).stderr


def test_contracts_hold_across_a_branch(pushed):
    pushed.configure("contracts: [{when: '*.sql', update: docs/}]\n")
    pushed.commit()
    pushed.git("switch", "-qc", "topic")
    pushed.add()
    bypass(pushed, "schema.sql")
    assert found(pushed) == [("contracts", "error")]
    bypass(pushed, "docs/schema.md")
    assert found(pushed) == []
