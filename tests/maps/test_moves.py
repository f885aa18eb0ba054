"""Moved paths: saying where to, fixing them, and catching them at the commit."""

import json

from handover.git import changes
from handover.maps.audit.run import fix_moved_paths
from handover.maps.broken import references_broken_by
from handover.project import Project


def fix(repo):
    return fix_moved_paths(Project.open(repo.root))


def broken(repo):
    repo.git("add", "-A")
    project = Project.open(repo.root)
    return references_broken_by(project, changes.staged(project.repo, "HEAD"), "")


def test_fix_follows_moves_and_changes_no_other_byte(shop, findings):
    text = (
        "\ufeff# Map\r\n`src/{name}.ts:3` and `packages/billing/src/{name}.ts`, not "
        "`src/webhook.tsx`.\r\n[Guide](../../{guide}#first-steps)"
    )
    shop.write("packages/billing/AGENTS.md", text.format(name="webhook", guide="docs/guide.md"))
    shop.commit()
    shop.git("mv", "packages/billing/src/webhook.ts", "packages/billing/src/hook.ts")
    shop.git("mv", "docs", "manual")
    shop.commit()
    shop.git("mv", "packages/billing/src/hook.ts", "packages/billing/src/événements.ts")
    shop.commit()
    assert "moved to packages/billing/src/événements.ts" in findings(shop)[0].message
    assert len(fix(shop)) == 3
    expected = text.format(name="événements", guide="manual/guide.md")
    assert shop.read("packages/billing/AGENTS.md") == expected
    assert findings(shop) == []


def test_fix_follows_a_folder_that_was_moved_without_git(shop):
    shop.write("AGENTS.md", "The app is `apps/web/`.\n")
    shop.commit()
    (shop.root / "apps/web").rename(shop.root / "apps/store")
    assert shop.json("map", "audit", "--fix")["fixed"][0]["new"] == "apps/store/"
    assert shop.read("AGENTS.md") == "The app is `apps/store/`.\n"


def test_fix_leaves_what_was_deleted_or_went_to_two_places(shop, findings):
    text = "`docs/guide.md` and `packages/billing/src/webhook.ts`\n"
    shop.write("AGENTS.md", text)
    shop.commit()
    for folder in ("one", "two"):
        shop.write(f"{folder}/guide.md", shop.read("docs/guide.md"))
    shop.git("rm", "-q", "docs/guide.md", "packages/billing/src/webhook.ts")
    shop.commit()
    assert fix(shop) == []
    assert shop.read("AGENTS.md") == text
    assert "one/guide.md or two/guide.md" in findings(shop)[0].message


def test_the_gate_reports_only_what_the_change_broke(shop):
    shop.write("AGENTS.md", "[old](gone.md) `npm run never`\n\n`docs/guide.md`\n\n`pnpm seed`\n")
    shop.commit()
    shop.git("mv", "docs", "manual")
    shop.write("package.json", json.dumps({"scripts": {"lint": "eslint"}}))
    moved, script = broken(shop)
    assert (moved.line, script.line) == (3, 5)
    assert "moved to manual/guide.md by this change" in moved.message


def test_the_gate_reads_the_staged_map(shop):
    shop.write("AGENTS.md", "`docs/guide.md`\n")
    shop.commit()
    shop.git("mv", "docs", "manual")
    fix(shop)
    project = Project.open(shop.root)
    assert len(references_broken_by(project, changes.staged(project.repo, "HEAD"), "")) == 1
    assert broken(shop) == []


def test_check_refuses_a_branch_that_breaks_a_map(shop):
    shop.write("AGENTS.md", "`docs/guide.md`\n")
    shop.commit()
    shop.git("switch", "-qc", "topic")
    shop.git("rm", "-q", "docs/guide.md")
    shop.commit()
    [found] = shop.json("check", "--base", "main", code=1)["findings"]
    assert (found["rule"], found["path"], found["line"]) == ("map-reference", "AGENTS.md", 1)
