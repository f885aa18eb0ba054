from handover.views.search import search_everywhere

RECORD = """\
# 2. Queue in Postgres

## Status

{status}

## Decision

Webhooks are retried from `packages/billing/queue.py`,
as Redis lost jobs.
"""


def places(book, words, *paths):
    found = search_everywhere(*book.opened(), words, paths)["documents"]
    return [f"{passage['path']}:{passage['line']}" for passage in found]


def test_search_helps_before_the_first_entry(book):
    book.write(
        "AGENTS.md", "\ufeff# Shop\r\n\r\n- Run make.\r\n- Never retry a webhook by hand.\r\n"
    )
    book.write("docs/adr/0002-queue.md", RECORD.format(status="Superseded by 3"))
    book.write("docs/adr/template.md", RECORD.format(status="Proposed"))
    book.write("docs/other.md", "Retry webhooks.")
    assert sorted(places(book, "retry webhooks")) == ["AGENTS.md:4", "docs/adr/0002-queue.md:9"]
    text = book.handover("search", "redis", "postgres").stdout
    assert "docs/adr/0002-queue.md:9  ADR  withdrawn  2. Queue in Postgres > Decision" in text
    assert "Nothing" not in text
    assert "These have some" in book.handover("search", "redis", "kafka").stdout


def test_a_path_keeps_the_maps_above_it_and_the_records_that_name_it(book):
    book.write("packages/auth/AGENTS.md", "Redis holds the sessions.")
    book.write(".adr-dir", "doc/choices\n")
    book.write("doc/choices/0002-queue.md", RECORD.format(status="Accepted"))
    assert places(book, "redis", "packages/auth/login.py") == ["packages/auth/AGENTS.md:1"]
    assert places(book, "redis", "packages/billing/") == ["doc/choices/0002-queue.md:9"]


def test_our_own_instructions_and_weaker_matches_are_left_out(book):
    block = "<!-- handover:begin -->\nRun the brief.\n<!-- handover:end -->\n"
    book.write("AGENTS.md", f"{block}\nRedis holds the sessions.\n")
    book.note(decisions="Queue in Redis.")
    assert places(book, "brief") == places(book, "redis queue") == []
    assert places(book, "redis") == ["AGENTS.md:5"]
