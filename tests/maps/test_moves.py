"""Moved paths: saying where to, fixing them, and catching them at the commit."""

import json

import pytest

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


def test_fix_follows_moves_and_changes_no_other_byte(monorepo, findings):
    text = (
        "\ufeff# Map\r\n`src/{name}.ts:3` and `packages/billing/src/{name}.ts`, not "
        "`src/webhook.tsx`.\r\n[Guide](../../{guide}#first-steps)"
    )
    monorepo.write("packages/billing/AGENTS.md", text.format(name="webhook", guide="docs/guide.md"))
    monorepo.commit()
    monorepo.git("mv", "packages/billing/src/webhook.ts", "packages/billing/src/hook.ts")
    monorepo.git("mv", "docs", "manual")
    monorepo.commit()
    monorepo.git("mv", "packages/billing/src/hook.ts", "packages/billing/src/événements.ts")
    monorepo.commit()
    assert "moved to packages/billing/src/événements.ts" in findings(monorepo)[0].message
    assert len(fix(monorepo)) == 3
    expected = text.format(name="événements", guide="manual/guide.md")
    assert monorepo.read("packages/billing/AGENTS.md") == expected
    assert findings(monorepo) == []


def test_fix_follows_a_folder_that_was_moved_without_git(monorepo):
    monorepo.write("AGENTS.md", "The app is `apps/web/`.\n")
    monorepo.commit()
    (monorepo.root / "apps/web").rename(monorepo.root / "apps/store")
    assert monorepo.json("map", "audit", "--fix")["fixed"][0]["new"] == "apps/store/"
    assert monorepo.read("AGENTS.md") == "The app is `apps/store/`.\n"


def test_fix_leaves_what_was_deleted_or_went_to_two_places(monorepo, findings):
    text = "`docs/guide.md` and `packages/billing/src/webhook.ts`\n"
    monorepo.write("AGENTS.md", text)
    monorepo.commit()
    for folder in ("one", "two"):
        monorepo.write(f"{folder}/guide.md", monorepo.read("docs/guide.md"))
    monorepo.git("rm", "-q", "docs/guide.md", "packages/billing/src/webhook.ts")
    monorepo.commit()
    assert fix(monorepo) == []
    assert monorepo.read("AGENTS.md") == text
    assert "one/guide.md or two/guide.md" in findings(monorepo)[0].message


def test_the_gate_reports_only_what_the_change_broke(monorepo):
    monorepo.write(
        "AGENTS.md", "[old](gone.md) `npm run never`\n\n`docs/guide.md`\n\n`pnpm seed`\n"
    )
    monorepo.commit()
    monorepo.git("mv", "docs", "manual")
    monorepo.write("package.json", json.dumps({"scripts": {"lint": "eslint"}}))
    moved, script = broken(monorepo)
    assert (moved.line, script.line) == (3, 5)
    assert "moved to manual/guide.md by this change" in moved.message


@pytest.mark.parametrize("path", ["src/{index,webhook}.ts", "src/w*.ts", "./src/webhook.ts:3"])
def test_the_gate_finds_a_file_however_it_is_written(monorepo, path):
    monorepo.write("packages/billing/AGENTS.md", f"`{path}`\n")
    monorepo.commit()
    monorepo.git("rm", "-q", "packages/billing/src/webhook.ts")
    assert len(broken(monorepo)) == 1


def test_the_gate_reads_the_staged_map(monorepo):
    monorepo.write("AGENTS.md", "`docs/guide.md`\n")
    monorepo.commit()
    monorepo.git("mv", "docs", "manual")
    fix(monorepo)
    project = Project.open(monorepo.root)
    assert len(references_broken_by(project, changes.staged(project.repo, "HEAD"), "")) == 1
    assert broken(monorepo) == []


def test_check_refuses_a_branch_that_breaks_a_map(monorepo):
    monorepo.write("AGENTS.md", "`docs/guide.md`\n")
    monorepo.commit()
    monorepo.git("switch", "-qc", "topic")
    monorepo.git("rm", "-q", "docs/guide.md")
    monorepo.commit()
    [found] = monorepo.json("check", "--base", "main", code=1)["findings"]
    assert (found["rule"], found["path"], found["line"]) == ("map-reference", "AGENTS.md", 1)
