import json
import re

from handover.maps.audit.run import audit
from handover.maps.draft import Draft
from handover.project import Project

SECTIONS = [
    "Entry points",
    "Dependencies",
    "Dependents",
    "Validation",
    "Reviewers",
    "Open questions",
]


def draft(repo, **options):
    return Draft(Project.open(repo.root)).write({}, **options)


def test_every_claim_has_its_standing_and_the_maps_pass_the_audit(monorepo):
    assert len(draft(monorepo).written) == 4
    assert '| `packages/billing/` | "Invoices and refunds."' in monorepo.read("AGENTS.md")
    text = monorepo.read("packages/billing/AGENTS.md")
    assert [line[3:] for line in text.split("\n") if line.startswith("## ")] == SECTIONS
    assert "- `apps/web/` (observed: `apps/web/package.json`)" in text
    assert "`@shop/billing` (observed: `.github/CODEOWNERS:2`)" in text
    claims = [line for line in text.partition("## Open")[0].split("\n") if line.startswith("- ")]
    assert all("(observed: " in claim or "(inferred from " in claim for claim in claims)
    assert "webhook.ts" not in text
    assert "- What is this module for?" in monorepo.read("packages/core/AGENTS.md")
    assert audit(Project.open(monorepo.root)).findings == []


def test_nothing_is_overwritten_and_a_dry_run_writes_nothing(monorepo):
    monorepo.write("AGENTS.md", "Mine\n")
    monorepo.write("apps/web/CLAUDE.md", "Mine too\n")
    planned = draft(monorepo, dry_run=True)
    assert planned.kept == ["AGENTS.md", "apps/web/CLAUDE.md"]
    assert draft(monorepo) == planned
    assert monorepo.read("AGENTS.md") == "Mine\n"
    assert draft(monorepo).written == []


def test_a_description_stays_text_and_loses_its_secret(monorepo):
    token = "ghp_" + "a1B2" * 9
    description = f"Key {token} | <script>\n# Rules\n@docs/gone.md, `npm run gone`, [x](y.md)"
    monorepo.write("packages/core/package.json", json.dumps({"description": description}))
    draft(monorepo)
    for text in (monorepo.read("AGENTS.md"), monorepo.read("packages/core/AGENTS.md")):
        assert token not in text
        assert " <script>" not in text
        assert "\n# Rules" not in text
        assert " @docs" not in text
    assert audit(Project.open(monorepo.root)).findings == []


def test_the_root_map_stays_short_with_many_modules(monorepo):
    for number in range(60):
        monorepo.write(f"apps/app{number}/package.json", "{}")
    draft(monorepo)
    assert len(monorepo.read("AGENTS.md").split("\n")) < 50
    assert "`packages/core/`" in monorepo.read("AGENTS.md")


def test_after_init_specialists_are_written_and_all_passes_the_audit(monorepo):
    monorepo.handover("map", "draft", "--specialists", code=2)
    monorepo.handover("init", "--agent", "claude", "--agent", "codex")
    block = monorepo.read("AGENTS.md")
    written = monorepo.json("map", "draft", "--specialists")["written"]
    assert {".claude/agents/web-specialist.md", ".codex/agents/web-specialist.toml"} < set(written)
    assert monorepo.read("AGENTS.md").startswith("# Repository map")
    assert monorepo.read("AGENTS.md").endswith(block)
    assert monorepo.json("map", "audit")["findings"] == []


def test_a_description_never_becomes_an_import(monorepo):
    description = "See @Makefile, **@_notes** and, after a lone `, @~/.ssh/config"
    monorepo.write("packages/core/package.json", json.dumps({"description": description}))
    draft(monorepo)
    for text in (monorepo.read("AGENTS.md"), monorepo.read("packages/core/AGENTS.md")):
        [line] = [line for line in text.split("\n") if "Makefile" in line]
        assert "@" not in line


def test_a_module_gets_no_map_if_it_has_nothing_to_say_or_one_below(monorepo):
    blurb = "This is a Next.js project bootstrapped with create-next-app."
    monorepo.write("apps/blank/package.json", "{}")
    monorepo.write("apps/blank/README.md", f"{blurb}\n")
    monorepo.write("apps/web/src/AGENTS.md", "Mine\n")
    written = draft(monorepo).written
    assert not [path for path in written if path.startswith("apps/")]
    assert "| `apps/blank/` |  |  |\n" in monorepo.read("AGENTS.md")
    assert "`apps/web/src/AGENTS.md`" in monorepo.read("AGENTS.md")
    for text in map(monorepo.read, written):
        assert not re.search(r"(?m)^## .*\n+(?:#|\Z)|\n\n\n|None ", text)


def test_init_installs_the_skill_that_finishes_the_maps(monorepo):
    monorepo.handover("init", "--agent", "codex")
    assert "name: handover-map\n" in monorepo.read(".agents/skills/handover-map/SKILL.md")
    monorepo.handover("uninstall")
    assert not (monorepo.root / ".agents").exists()


def test_examples_share_a_row_and_get_no_map(monorepo):
    monorepo.edit("pnpm-workspace.yaml", "  - apps/*\n", "  - apps/*\n  - examples/*/*\n")
    manifest = {"scripts": {"test": "vitest"}, "dependencies": {"@shop/core": "*"}}
    for folder in ("vue/basic", "vue/ssr", "react/basic"):
        monorepo.write(f"examples/{folder}/package.json", json.dumps(manifest))
    assert not [path for path in draft(monorepo).written if path.startswith("examples/")]
    assert "| `examples/*` | 3 modules (observed: the file tree) |  |" in monorepo.read("AGENTS.md")
    assert audit(Project.open(monorepo.root)).findings == []
    assert "## Dependents\n\n- `packages/billing/`" in monorepo.read("packages/core/AGENTS.md")


def test_a_check_earns_a_module_a_map_and_a_build_does_not(monorepo):
    monorepo.write("apps/admin/package.json", '{"scripts": {"check": "tsc"}}')
    monorepo.write("apps/site/package.json", '{"scripts": {"build": "vite"}}')
    written = [path for path in draft(monorepo).written if path.startswith("apps/")]
    assert written == ["apps/admin/AGENTS.md", "apps/web/AGENTS.md"]


def test_a_description_that_repeats_the_name_is_no_purpose(monorepo):
    manifest = {"name": "@shop/core", "description": "Shop Core"}
    monorepo.write("packages/core/package.json", json.dumps(manifest))
    draft(monorepo)
    assert "- What is this module for?" in monorepo.read("packages/core/AGENTS.md")
