"""Import, the knowledge pass and the map audit share one idea of an ADR."""

import pytest

from handover import adr


@pytest.mark.parametrize(
    ("head", "withdrawn"),
    [
        ("Status: Obsolete", True),
        ("* **Status**: Rejected", True),
        ("| Status | Superseded |", True),
        ("## Status\n\n<!-- or accepted -->\nDeprecated", True),
        ("Status\n------\n\nRetired\n\nContext\n-------", True),
        ("Status: Accepted\n\nSuperseded by ADR-2", True),
        ("Status: Accepted\n\nSuperseded by: none", False),
        ("Status: Superseded in part by ADR-2", False),
        ("## Status\n\nAccepted <!-- proposed, rejected, superseded -->", False),
        ("```\nStatus: Deprecated\n```", False),
        ("## Context\n\nStatus: rejected is what the bank answers.", False),
    ],
)
def test_which_records_are_withdrawn(head, withdrawn):
    assert adr.is_withdrawn(f"# Cents\n\n{head}\n\n## Decision\n\nStore cents.\n") is withdrawn


@pytest.mark.parametrize(
    ("folder", "name", "status", "withdrawn"),
    [
        ("docs/decision-records", "0001-cents.md", "Obsolete", True),
        ("Decisions", "ADR_001_cents.md", "Rejected", True),
        ("docs/adr", "0001-cents.md", "Superseded in part", False),
    ],
)
def test_import_and_the_audit_agree(repo, folder, name, status, withdrawn):
    repo.write(f"{folder}/{name}", f"# Cents\n\nStatus: {status}\n\n## Decision\n\nStore cents.\n")
    repo.write("AGENTS.md", "Use cents (ADR-1).\n")
    repo.handover("import", folder)
    rules = [finding["rule"] for finding in repo.json("map", "audit")["findings"]]
    assert ("map-decision" in rules) is withdrawn
    assert (repo.state().live("decisions") == []) is withdrawn


def test_the_next_number_keeps_the_style_and_ignores_dates():
    assert adr.next_number([]) == ("", "0001")
    assert adr.next_number(["ADR-009-a.md", "2026-03-01-b.md", "README.md"]) == ("ADR-", "010")


def test_a_record_that_quotes_our_mark_is_not_ours():
    assert adr.has_mark(f"# Cents\r\n\r\n{adr.MARK}\r\n")
    assert not adr.has_mark(f"# Marks\n\nWe keep `{adr.MARK}` in generated records.\n")
