"""The config that `init` proposes from what a repository holds."""

import json
from collections.abc import Sequence
from pathlib import Path

from handover.config.schema import FORMAT_VERSION, translate
from handover.gate.install.blocks import without_block
from handover.gate.install.plan import read_text
from handover.git.changes import between
from handover.maps.modules import propose_module_globs
from handover.project import Project
from handover.render import render

MAPS = ("README.md", "AGENTS.md", "CLAUDE.md", "ARCHITECTURE.md", "docs/architecture.md")
DOCS_FOLDERS = ("docs/", "doc/")
CONTRACTS = (
    *("routes/", "routers/", "routes.*", "router.*", "*.routes.*", "*.router.*", "urls.py"),
    *("schemas/", "schema.*", "schemas.*", "*.schema.*", "*.proto", "openapi.*"),
    *("dto/", "dtos/", "*.dto.*"),
    *("migrations/", "**/db/migrate/", "**/alembic/versions/"),
)
NOT_CONTRACTS = ("test/", "tests/", "__tests__/", "*.test.*", "*.spec.*", "*.md")


def propose_config(project: Project) -> str:
    """The text of a first config. Nothing in it can refuse a commit that has an entry."""
    repo = project.repo
    committed = [change.path for change in between(repo, None, repo.head)] if repo.head else []
    docs = next((d for d in DOCS_FOLDERS if any(p.startswith(d) for p in committed)), "")
    return render(
        "config.yaml.j2",
        None,
        version=FORMAT_VERSION,
        trunk=project.trunk.name,
        modules=propose_module_globs(project),
        # What is not both committed and still there, the first commit after `init` could lack.
        required_files=[p for p in MAPS if p in committed and _is_theirs(project.root / p)],
        contracts=_contract_globs(committed) if docs else [],
        docs=docs,
        quoted=lambda value: json.dumps(value, ensure_ascii=False),
    )


def _is_theirs(file: Path) -> bool:
    """Whether the file exists, and was not made only to hold our block."""
    return file.is_file() and without_block(read_text(file)) is not None


def _contract_globs(paths: Sequence[str]) -> list[str]:
    exceptions = [f"!{glob}" for glob in (*NOT_CONTRACTS, *DOCS_FOLDERS)]
    anywhere = translate(list(CONTRACTS))
    counted = translate([*CONTRACTS, *exceptions])
    alike = [path for path in paths if anywhere.match(path)]
    found = [path for path in alike if counted.match(path)]
    globs = [glob for glob in CONTRACTS if any(map(translate([glob]).match, found))]
    needed = [glob for glob in exceptions if any(map(translate([glob[1:]]).match, alike))]
    return globs + needed if globs else []
