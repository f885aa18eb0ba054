import json

from handover.maps.audit.run import audit
from handover.maps.draft import Draft
from handover.project import Project

SECTIONS = [
    *("Purpose", "Owns", "Does not own", "Entry points", "Dependencies", "Dependents", "Rules"),
    *("Validation", "Known traps", "Open questions"),
]


def draft(repo, **options):
    return Draft(Project.open(repo.root)).write({}, **options)


def test_every_claim_has_its_standing_and_the_maps_pass_the_audit(shop):
    assert len(draft(shop).written) == 4
    assert '| `packages/billing/` | "Invoices and refunds."' in shop.read("AGENTS.md")
    text = shop.read("packages/billing/AGENTS.md")
    assert [line[3:] for line in text.split("\n") if line.startswith("## ")] == SECTIONS
    assert "- `apps/web/` (observed: `apps/web/package.json`)" in text
    assert "`@shop/billing` (observed: `.github/CODEOWNERS:2`)" in text
    claims = [line for line in text.partition("## Open")[0].split("\n") if line.startswith("- ")]
    assert all("(observed: " in claim or "(inferred from " in claim for claim in claims)
    assert "webhook.ts" not in text
    assert "- What is this module for?" in shop.read("packages/core/AGENTS.md")
    assert audit(Project.open(shop.root)).findings == []


def test_nothing_is_overwritten_and_a_dry_run_writes_nothing(shop):
    shop.write("AGENTS.md", "Mine\n")
    shop.write("apps/web/CLAUDE.md", "Mine too\n")
    planned = draft(shop, dry_run=True)
    assert planned.kept == ["AGENTS.md", "apps/web/CLAUDE.md"]
    assert draft(shop) == planned
    assert shop.read("AGENTS.md") == "Mine\n"
    assert draft(shop).written == []


def test_a_description_stays_text_and_loses_its_secret(shop):
    token = "ghp_" + "a1B2" * 9
    description = f"Key {token} | <script>\n# Rules\n@docs/gone.md, `npm run gone`, [x](y.md)"
    shop.write("packages/core/package.json", json.dumps({"description": description}))
    draft(shop)
    for text in (shop.read("AGENTS.md"), shop.read("packages/core/AGENTS.md")):
        assert token not in text
        assert " <script>" not in text
        assert "\n# Rules" not in text
        assert " @docs" not in text
    assert audit(Project.open(shop.root)).findings == []


def test_the_root_map_stays_short_with_many_modules(shop):
    for number in range(60):
        shop.write(f"apps/app{number}/package.json", "{}")
    draft(shop)
    assert len(shop.read("AGENTS.md").split("\n")) < 50
    assert "`packages/core/`" in shop.read("AGENTS.md")


def test_after_init_specialists_are_written_and_all_passes_the_audit(shop):
    shop.handover("map", "draft", "--specialists", code=2)
    shop.handover("init", "--agent", "claude", "--agent", "codex")
    block = shop.read("AGENTS.md")
    written = shop.json("map", "draft", "--specialists")["written"]
    assert {".claude/agents/web-specialist.md", ".codex/agents/web-specialist.toml"} < set(written)
    assert shop.read("AGENTS.md").startswith("# Repository map")
    assert shop.read("AGENTS.md").endswith(block)
    assert shop.json("map", "audit")["findings"] == []
