"""Structural, semantic and hygiene findings."""

import json

import pytest

RULE = "- Amounts are whole cents, and never floating point.\n"


def test_a_module_that_no_map_mentions(monorepo, findings):
    monorepo.write("AGENTS.md", "The core of it is `@shop/billing`.\n")
    monorepo.write("apps/web/CLAUDE.md", "# Web\n")
    [found] = findings(monorepo, "map-module")
    assert found.message == "no map mentions the module packages/core"


@pytest.mark.parametrize(
    ("line", "missing"),
    [
        ("Libraries are in `packages/`.", 0),
        ("`packages/*ing/`, `packages/c*`", 0),
        ("`packages/` has `packages/billing/`.", 1),
    ],
)
def test_a_folder_or_a_glob_mentions_a_family_of_modules(monorepo, findings, line, missing):
    monorepo.write("AGENTS.md", f"`apps/web/` is the shop. {line}\n")
    assert len(findings(monorepo, "map-module")) == missing


def test_structure_that_changed_while_the_map_did_not(monorepo, findings):
    monorepo.write("packages/core/AGENTS.md", "# Core\n")
    monorepo.commit()
    monorepo.git("switch", "-qc", "topic")
    manifest = {"name": "@shop/core", "main": "api.ts", "dependencies": {"@shop/web": "*"}}
    monorepo.write("packages/core/package.json", json.dumps(manifest))
    monorepo.write("packages/core/api.ts", "")
    monorepo.write(
        ".github/CODEOWNERS", monorepo.read(".github/CODEOWNERS") + "packages/core @kim\n"
    )
    monorepo.commit()
    assert [f.message.partition(",")[0] for f in findings(monorepo, "map-structure", "main")] == [
        "the owners of packages/core changed (added @kim; removed @shop/all)",
        "the entry points of packages/core changed "
        "(added packages/core/api.ts; removed packages/core/src/index.ts)",
        "the dependencies of packages/core changed (added apps/web)",
    ]
    monorepo.write("packages/core/AGENTS.md", "# Core\n\nStart at `api.ts`.\n")
    assert findings(monorepo, "map-structure", "main") == []


def test_a_superseded_decision_is_a_question_for_the_owner(monorepo):
    decision = ["--decision", "Queue retries in Postgres", "--why", "No second broker"]
    old = monorepo.json("add", "--completed", "Failed webhooks are retried.", *decision)["id"]
    text = f"# Billing\n\nThe queue is a table ({old}.d1).\n\nSee ../../docs/adr/0001-cents.md.\n"
    monorepo.write("packages/billing/AGENTS.md", text)
    monorepo.write("docs/adr/0001-cents.md", "# Cents\n\n## Status\n\nSuperseded by 0002\n")
    monorepo.handover("add", "--completed", "Retries moved to Redis.", "--supersedes", f"{old}.d1")
    found = [
        f for f in monorepo.json("map", "audit", "--fix")["findings"] if f["level"] == "question"
    ]
    assert [f["line"] for f in found] == [3, 5]
    assert all("@shop/billing" in f["message"] for f in found)
    assert monorepo.read("packages/billing/AGENTS.md") == text


def test_an_adr_may_be_cited_by_its_number(monorepo, findings):
    monorepo.write("docs/adr/0001-cents.md", "# Cents\n\n**Status:** Superseded by ADR-0012\n")
    monorepo.write("docs/adr/0012-decimals.md", "# Decimals\n\n**Status:** Accepted\n")
    monorepo.write("AGENTS.md", "ADR 12 holds.\nADR 1 is superseded.\nUse cents (ADR-0001).\n")
    assert [found.line for found in findings(monorepo, "map-decision")] == [3]


def test_an_oversized_map_is_told_with_the_cost_of_its_chain(monorepo, findings):
    monorepo.write(".handover/config.yaml", "maps: {max_lines: 5}\n")
    monorepo.write("AGENTS.md", "@docs/rules.md\n\n")
    monorepo.write("docs/rules.md", "x" * 400)
    monorepo.write("apps/web/AGENTS.md", "one\n" * 6)
    [found] = findings(monorepo, "map-size")
    assert "about 110 tokens from 3 files" in found.message
    monorepo.write("apps/web/AGENTS.md", "one\n" * 6 + "<!-- handover:ignore map-size -->\n")
    assert findings(monorepo, "map-size") == []


@pytest.mark.parametrize(
    ("agents", "claude", "lines"),
    [
        (RULE, "# Claude\n\nRead `AGENTS.md` first.\n\n@AGENTS.md\n", []),
        (RULE, "@AGENTS.md\n\n- Always use tabs.\n", [3]),
        (RULE, "@AGENTS.md\nAlways use tabs.\n", [2]),
        ("See CLAUDE.md.\n", RULE, []),
    ],
)
def test_an_adapter_with_rules_of_its_own(monorepo, findings, agents, claude, lines):
    monorepo.write("AGENTS.md", agents)
    monorepo.write("CLAUDE.md", claude)
    monorepo.write("apps/web/CLAUDE.md", "- A map, as there is no other here.\n")
    assert [found.line for found in findings(monorepo, "map-adapter")] == lines


def test_a_local_map_that_repeats_the_root(monorepo, findings):
    monorepo.write("AGENTS.md", f"## Rules\n\n{RULE}")
    monorepo.write("apps/web/AGENTS.md", f"## Rules\n\n- Use the grid.\n{RULE}")
    assert [found.place for found in findings(monorepo, "map-repetition")] == [
        "apps/web/AGENTS.md:4"
    ]


@pytest.mark.parametrize(
    ("fields", "warned"),
    [
        ("description: Deploys the shop.", True),
        ("name: deploy", True),
        ("description: >\n  Deploys the shop. Use when\n  asked to release.", False),
        ("description: Steps: build, ship. Use for releases.", False),
        ("description: Deploys.\ndisable-model-invocation: true", False),
    ],
)
def test_a_skill_without_a_trigger(monorepo, findings, fields, warned):
    monorepo.write(".claude/skills/deploy/SKILL.md", f"---\n{fields}\n---\nRun it.\n")
    assert bool(findings(monorepo, "map-skill")) == warned


def test_the_config_sets_levels_and_errors_set_the_exit_code(monorepo):
    monorepo.write("AGENTS.md", "[x](gone.md)\n")
    assert "AGENTS.md:1: error" in monorepo.handover("map", "audit", code=1).stdout
    monorepo.write(".handover/config.yaml", "rules: {map-reference: warning, map-module: off}\n")
    assert [f["level"] for f in monorepo.json("map", "audit")["findings"]] == ["warning"]
