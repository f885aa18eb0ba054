"""The report, the brief and the gate tell observed from claimed, and from outdated."""

import os

import pytest

from handover.gate.commit import check_session, check_staged
from handover.gate.push import check_base
from handover.ledger.fingerprint import Code
from handover.ledger.index.state import Index
from handover.ledger.write import amend
from handover.model import Entry, Item
from handover.views.brief.build import brief
from handover.views.report.build import as_markdown, report
from handover.views.report.span import find_span
from handover.views.validation import CHANGED
from scratch import PERSON


def check(repo, module, status=0):
    options = {"env": {"STATUS": str(status)}, "code": None}
    repo.handover("run", "--", "make", "-C", f"packages/{module}", "test", **options)


def report_of(repo, **span):
    project = repo.project()
    state = Index.load(project)
    return report(project, state, find_span(project, state, **span))


def marks(repo, **span):
    return [run["marks"] for run in report_of(repo, **span)["validation"]]


def missing(repo):
    steps = report_of(repo)["validation_scope"]
    return {step["module"]: [gap["state"] for gap in step["missing"]] for step in steps}


def brief_of(repo, **options):
    return brief(repo.project(), Index.load(repo.project()), **options).text


def test_the_report_and_the_brief_tell_the_three_apart(topic):
    topic.work()
    check(topic, "shop")
    topic.work()
    check(topic, "billing")
    topic.add(validation=(Item("`make -C packages/shop test`: passed, 412 tests"),))
    lines = as_markdown(topic.project(), report_of(topic)).partition("## Validation")[2].split("\n")
    current, outdated, claimed = lines[2:5]
    assert current.startswith("- **Observed:** `make -C packages/billing test`: passed")
    assert CHANGED not in current
    assert outdated.startswith("- **Observed:** `make -C packages/shop test`: passed")
    assert CHANGED in outdated
    assert claimed.startswith("- **Claimed:**")
    gap = "- `packages/shop`: `make -C packages/shop test` ran on code that has changed since"
    assert gap in lines
    lines = [line for line in brief_of(topic).split("\n") if "`: passed" in line]
    assert [("[observed]" in line, "[claimed]" in line, CHANGED in line) for line in lines] == [
        (True, False, False),
        (True, False, True),
        (False, True, False),
    ]


def test_the_report_lists_the_modules_and_dependents_that_were_not_seen_to_pass(topic):
    topic.work()
    topic.add(validation=(Item("`make -C packages/billing test`: passed"),))
    assert missing(topic) == {"packages/billing": ["unseen"], "packages/shop": ["unseen"]}
    topic.handover("run", "make", "test", cwd="packages/billing")
    check(topic, "shop", status=1)
    assert "2 observed results in no entry yet (1 failed)" in topic.handover("report").stderr
    amend(topic.project(), Entry(), PERSON)
    assert missing(topic) == {"packages/billing": [], "packages/shop": ["failed"]}
    check(topic, "shop")
    amend(topic.project(), Entry(), PERSON)
    assert missing(topic) == {"packages/billing": [], "packages/shop": []}


def test_a_result_holds_through_a_commit_a_rebase_and_a_squash_until_its_code_changes(topic):
    topic.work()
    topic.work("packages/billing/new é.py")
    check(topic, "billing")
    topic.handover("run", "true")
    topic.add()
    topic.commit()
    topic.write("README.md", "# Prose is no code\n")
    topic.commit()
    assert marks(topic) == [[], []]
    topic.git("switch", "-q", "main")
    topic.work("packages/auth/login.py")
    topic.commit("Other work", "--no-verify")
    topic.git("rebase", "-q", "main", "topic")
    # A command that names no module ran on all of them.
    assert marks(topic) == [[CHANGED], []]
    topic.git("switch", "-q", "main")
    topic.git("merge", "-q", "--squash", "topic")
    topic.commit()
    clone = topic.clone("clone", "--depth=2")
    assert marks(clone, base="HEAD~") == [[CHANGED], []]
    clone.work("packages/billing/other.py")
    assert marks(clone, base="HEAD~") == [[CHANGED], [CHANGED]]
    clone.git("clean", "-fdq", "packages")
    assert marks(clone, base="HEAD~") == [[CHANGED], []]


def test_an_edit_during_the_run_outdates_it_and_a_report_that_it_leaves_does_not(topic):
    topic.handover("run", "--", "sh", "-c", "echo 'X = 1' >> packages/auth/login.py")
    topic.handover("run", "--", "sh", "-c", "echo 97 > coverage.xml")
    topic.add()
    assert marks(topic) == [[], [CHANGED]]


@pytest.mark.skipif(os.name == "nt", reason="needs links")
def test_committing_any_kind_of_change_keeps_the_fingerprint(topic):
    topic.git("config", "core.autocrlf", "true")
    start = Code.on_disk(topic.project()).fingerprint(topic.project(), [])
    topic.write("-crlf\n.py", "A = 1\r\n")
    (topic.root / "link.py").symlink_to("nowhere")
    (topic.root / "packages/auth/login.py").unlink()
    topic.write("packages/auth/login.py/now_a_folder.py", "")
    topic.git("mv", "packages/billing/invoice.py", "packages/billing/bill.py")
    topic.git("clone", "-q", ".", "inner")
    before = Code.on_disk(topic.project()).fingerprint(topic.project(), [])
    topic.commit("Work", "--no-verify")
    assert Code("HEAD").fingerprint(topic.project(), []) == before != start


def test_the_whole_brief_has_every_validation(topic):
    topic.work()
    topic.add(validation=tuple(Item(f"Check {number} passed.") for number in range(5)))
    assert brief_of(topic).count("[claimed]") == 3
    assert "Left out: 2 validations." in brief_of(topic)
    assert brief_of(topic, budget=None).count("[claimed]") == 5


def test_the_brief_keeps_a_failure_and_the_newest_runs(topic):
    topic.work()
    check(topic, "billing", status=1)
    topic.add(validation=tuple(Item(f"Check {number} passed.") for number in range(5)))
    text = brief_of(topic)
    assert "`make -C packages/billing test`: failed" in text
    assert [number for number in range(5) if f"Check {number}" in text] == [3, 4]


def test_the_rule_is_off_until_it_is_set_and_then_the_same_in_every_check(topic):
    def found():
        topic.git("add", "-A")
        checks = [
            check_session(topic.project(), PERSON, None),
            check_staged(topic.project(), PERSON),
        ]
        topic.commit("Work", "--no-verify")
        checks.append(check_base(topic.project(), "main"))
        topic.git("reset", "-q", "--soft", "HEAD~")
        assert checks[0] == checks[1] == checks[2]
        return checks[0]

    topic.work()
    topic.add(validation=(Item("`make -C packages/billing test`: passed"),))
    assert found() == []
    topic.git("switch", "-q", "main")
    topic.configure("rules: {validation-missing: error}\n")
    topic.git("commit", "-qm", "Require checks", "--no-verify", ".handover/config.yaml")
    topic.git("switch", "-qC", "topic")
    check(topic, "billing")
    amend(topic.project(), Entry(), PERSON)
    [finding] = found()
    assert finding.message == (
        "packages/shop depends on packages/billing, "
        "and nobody was seen to run `make -C packages/shop test`"
    )
    assert "handover run -- make -C packages/shop test" in finding.hint
    check(topic, "shop", status=1)
    assert check_staged(topic.project(), PERSON)[0].message.endswith("shop test` failed")
    check(topic, "shop")
    [finding] = check_staged(topic.project(), PERSON)
    assert finding.message.endswith("and its results are in no entry yet")
    assert "handover amend" in finding.hint and "handover run" not in finding.hint
    amend(topic.project(), Entry(), PERSON)
    assert found() == []
    topic.work()
    amend(topic.project(), Entry("Refunds are rounded too."), PERSON)
    assert ["has changed since" in finding.message for finding in found()] == [True, True]
    topic.commit("Work", code=1)
    topic.commit("Work\n\nHandover-Skip: only a comment")
