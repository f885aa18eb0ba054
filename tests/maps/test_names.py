"""Functions, types and constants that a map cites and the code has lost."""

import pytest

BODY = "(order):\n    total = sum(line.price for line in order.lines)\n    return round(total, 2)\n"
CODE = f"MAX_RETRIES = 3\n\n\ndef settle_invoice{BODY}\n\nclass Ledger:\n    def post{BODY}"
CODE = CODE.replace("\n    total", "\n        total").replace("\n    return", "\n        return")


@pytest.fixture
def mapped(repo):
    repo.write("pay.py", f"from requests import HTTPAdapter\n\n{CODE}")
    repo.write("AGENTS.md", "`settle_invoice()`, `MAX_RETRIES`\n\n`Ledger.post()`, `HTTPAdapter`\n")
    repo.commit()
    return repo


def messages(findings, repo):
    return [finding.message for finding in findings(repo, "map-symbol")]


def test_a_rename_is_reported_with_its_commit_and_the_new_name(mapped, findings):
    mapped.git("mv", "pay.py", "billing.py")
    mapped.commit()
    mapped.edit("billing.py", "def settle_invoice", "# Was settle_invoice.\ndef close_order")
    mapped.write("CHANGELOG.md", "Renamed settle_invoice.\n")
    mapped.commit()
    commit = mapped.git("rev-parse", "HEAD")[:9]
    renamed = f"billing.py renamed it to `close_order` in {commit}"
    assert messages(findings, mapped) == [f"the function `settle_invoice` is gone: {renamed}"]


def test_what_the_repository_defined_is_reported_and_a_dependencys_name_is_not(mapped, findings):
    mapped.write("pay.py", "")
    found = messages(findings, mapped)
    assert {message.split("`")[1] for message in found} == {
        *("settle_invoice", "MAX_RETRIES", "Ledger", "post")
    }
    assert all(message.endswith("pay.py lost it by this change") for message in found)


@pytest.mark.parametrize(
    "line",
    [
        "`MAX_RETRIES` was removed.",
        "Old limits removed (`TIMEOUT`, `MAX_RETRIES`)",
        "Name limits plainly, e.g. `MAX_RETRIES`.",
        "`MAX_RETRIES` <!-- handover:ignore -->",
        "MAX_RETRIES, `NEVER_DEFINED`",
    ],
)
def test_a_line_that_does_not_claim_the_name_is_left_alone(mapped, findings, line):
    mapped.write("AGENTS.md", "# Map\n")
    mapped.commit()
    mapped.edit("pay.py", "MAX_RETRIES = 3", "")
    mapped.commit()
    mapped.write("AGENTS.md", f"{line}\n")
    assert messages(findings, mapped) == []
    mapped.write("AGENTS.md", "See `MAX_RETRIES`.\n")
    assert len(messages(findings, mapped)) == 1


def test_a_ban_and_a_namesake_in_another_folder_are_not_dead_names(mapped, findings):
    mapped.write("AGENTS.md", "Read the config instead of using `MAX_RETRIES`.\n")
    mapped.edit("pay.py", "class Ledger", "def round_total(): ...\nclass Ledger")
    mapped.write("shop/AGENTS.md", "Call `settle_invoice()`.\n")
    mapped.commit()
    mapped.write("pay.py", "")
    mapped.commit()
    assert [found.path for found in findings(mapped, "map-symbol")] == ["shop/AGENTS.md"]
    mapped.write("shop/AGENTS.md", "The cart has `post()` and `round_total()`.\n")
    assert findings(mapped, "map-symbol") == []


def test_check_reports_only_the_names_that_the_change_removed(mapped):
    mapped.edit("pay.py", "MAX_RETRIES = 3", "")
    mapped.commit()
    mapped.git("switch", "-qc", "topic")
    mapped.edit("pay.py", "settle_invoice", "close_order")
    mapped.edit("pay.py", "class Ledger", "class Book")
    mapped.write("ledger.py", "class Ledger: ...\n")
    mapped.git("add", "-A")
    staged = mapped.json("check", code=None)["findings"]
    mapped.commit()
    for findings in (staged, mapped.json("check", "--base", "main", code=None)["findings"]):
        [found] = [finding for finding in findings if finding["rule"] == "map-symbol"]
        assert (found["level"], found["path"], found["line"]) == ("warning", "AGENTS.md", 1)
        assert "renamed it to `close_order`" in found["message"]
