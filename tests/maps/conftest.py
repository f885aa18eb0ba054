import json

import pytest

from handover.maps.audit.run import audit
from handover.project import Project


@pytest.fixture
def monorepo(empty_repo):
    """A pnpm workspace in which web uses billing, and billing uses core."""

    def package(folder, uses=(), **more):
        manifest = {
            "name": f"@shop/{folder.split('/')[1]}",
            "main": "src/index.ts",
            "scripts": {"test": "vitest"},
            "dependencies": {f"@shop/{name}": "workspace:*" for name in uses},
        }
        empty_repo.write(f"{folder}/package.json", json.dumps(manifest | more))
        empty_repo.write(f"{folder}/src/index.ts", f"export const name = '{folder}'\n")

    empty_repo.write("package.json", json.dumps({"scripts": {"lint": "eslint", "seed": "node"}}))
    empty_repo.write("pnpm-workspace.yaml", "packages:\n  - packages/*\n  - apps/*\n")
    empty_repo.write(".gitignore", "dist/\n")
    empty_repo.write(".github/CODEOWNERS", "* @shop/all\n/packages/billing/ @shop/billing\n")
    package("packages/core")
    package("packages/billing", ["core"], description="Invoices and refunds.")
    package("apps/web", ["billing"], scripts={"test": "vitest", "dev": "vite"})
    empty_repo.write("packages/billing/src/webhook.ts", "export const retries = 3\n")
    empty_repo.write("docs/guide.md", "# Guide\n\n## First steps\n")
    empty_repo.commit("Start")
    return empty_repo


@pytest.fixture
def findings():
    """Audit a repository, and give the findings of one rule."""

    def run(repo, rule="map-reference", base=None):
        return [f for f in audit(Project.open(repo.root), base).findings if f.rule == rule]

    return run
