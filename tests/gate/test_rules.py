"""Every row of the table of rules reaches every check, the config and the docs."""

from pathlib import Path

import pytest

from handover.config.schema import check_config
from handover.findings import Finding
from handover.gate import rules
from handover.gate.commit import check_session, check_staged
from handover.gate.push import check_base
from handover.gate.rules import LEVELS, RULES, Rule
from scratch import PERSON

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def topic(shop):
    shop.git("switch", "-qc", "topic")
    return shop


def in_every_check(repo, message="Work"):
    """Return what the session, commit and push checks find in the same work."""
    repo.work()
    repo.git("add", "-A")
    found = [
        check_session(repo.project(), PERSON, None),
        check_staged(repo.project(), PERSON, message),
    ]
    repo.commit(message, "--no-verify")
    found.append(check_base(repo.project(), "main"))
    return [[(finding.rule, finding.level) for finding in findings] for findings in found]


def objecting(rule):
    return rule._replace(check=lambda change: [Finding(rule.id, path) for path in change.work])


def test_every_row_is_applied_by_every_check_at_its_level(topic, monkeypatch):
    monkeypatch.setattr(rules, "RULES", list(map(objecting, RULES)))
    expected = [(rule.id, rule.level) for rule in RULES if rule.level != "off"]
    assert in_every_check(topic) == [expected] * 3


def test_every_row_can_be_set_in_the_config(shop, monkeypatch):
    text = "rules:\n" + "".join(f"  {rule.id}: off\n" for rule in RULES)
    check_config(text.encode(), LEVELS)
    shop.configure(text)
    shop.commit()
    shop.git("switch", "-qc", "topic")
    monkeypatch.setattr(rules, "RULES", list(map(objecting, RULES)))
    assert in_every_check(shop) == [[], [], []]


def test_a_new_row_gets_the_ways_out(topic, monkeypatch):
    rule = objecting(Rule("new-rule", "error", list, excusable=True))
    monkeypatch.setattr(rules, "RULES", [rule])
    monkeypatch.setitem(LEVELS, rule.id, rule.level)
    uncommitted, *committed = in_every_check(topic, "Tidy\n\nHandover-Skip: only a comment")
    assert uncommitted == [("new-rule", "error")]
    assert committed == [[], []]


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.id)
def test_every_row_is_in_the_docs_with_its_level(rule):
    docs = "".join((DOCS / page).read_text(encoding="utf-8") for page in ("gate.md", "maps.md"))
    assert f"| `{rule.id}` | {rule.level} |" in docs
