"""A ledger that git ignores, which is how one keeps private notes in someone else's project.

Its entries are read from disk, are never staged, and go only into files that git ignores.
"""

from handover.git.changes import files_at, ignored_among
from handover.ledger import layout
from handover.project import Project
from handover.render import listing

_A_PENDING_FILE = f"{layout.PENDING}entry.md"


def is_private(project: Project) -> bool:
    """Whether the global ledger is untracked, and git ignores it or the pending entries."""
    ignored = ignored_among(project.repo, [layout.GLOBAL_LEDGER, _A_PENDING_FILE])
    if layout.GLOBAL_LEDGER in ignored:
        return True
    return bool(ignored) and not files_at(project.repo, "", [layout.GLOBAL_LEDGER])


def why_not_staged(project: Project, paths: list[str]) -> str:
    """Tell the user about files that were written and not staged."""
    ignored = ignored_among(project.repo, paths)
    if shared := [path for path in paths if path not in ignored]:
        return f"Not staged. Before you commit, run: git add {project.as_arguments(shared)}"
    return f"Not staged, because git ignores {listing(paths)}. It stays in this working tree."
