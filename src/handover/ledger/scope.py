"""Working out an entry's scope from what changed."""

from collections.abc import Iterable
from itertools import takewhile

from handover.git import changes, history
from handover.ledger import layout
from handover.project import Project

MOST_LOOSE_PATHS = 6
_COMMITS_SEARCHED = 30


def unrecorded_paths(project: Project, uncommitted: list[str] | None = None) -> list[str]:
    """The uncommitted work, else what was committed since the last entry, else exempt changes."""
    if uncommitted is None:
        uncommitted = changes.uncommitted(project.repo)
    if work := layout.work_in(project, uncommitted):
        return work
    committed = _committed_since_last_entry(project)
    exempt = [path for path in (*uncommitted, *committed) if not layout.is_managed(path)]
    return layout.work_in(project, committed) or exempt


def summarise(project: Project, paths: Iterable[str]) -> tuple[str, ...]:
    """A short scope that covers the paths: their modules, and folders for the rest."""
    modules, loose = set[str](), set[str]()
    for path in paths:
        if module := project.module_of(path):
            modules.add(f"{module}/")
        else:
            loose.add(path)
    depth = max((path.count("/") for path in loose), default=0)
    shortened = _cut_to(loose, depth)
    while len(shortened) > MOST_LOOSE_PATHS and depth > 1:
        depth -= 1
        shortened = _cut_to(loose, depth)
    if len(shortened) > MOST_LOOSE_PATHS * 3:
        return (".",)
    return tuple(sorted(modules | shortened)) or (".",)


def covers(scope: Iterable[str], path: str) -> bool:
    return any(f"{path}/".startswith(f"{held.rstrip('/')}/") or held == "." for held in scope)


def _cut_to(paths: set[str], depth: int) -> set[str]:
    """Each path's folder, at most `depth` deep. A file at the root stands for itself."""
    cut = {"/".join(path.split("/")[:-1][:depth]) + "/" if "/" in path else path for path in paths}
    parents = {path: [path[: at + 1] for at, c in enumerate(path[:-1]) if c == "/"] for path in cut}
    return {path for path in cut if cut.isdisjoint(parents[path])}


def _committed_since_last_entry(project: Project) -> list[str]:
    if not project.repo.head:
        return []
    landed = project.trunk.remote if project.on_trunk else project.fork_point
    selection = [f"--max-count={_COMMITS_SEARCHED}", "HEAD", *([f"^{landed}"] if landed else [])]
    recent = takewhile(
        lambda commit: not any(layout.holds_entries(change.path) for change in commit.changes),
        history.commits(project.repo, "--no-merges", *selection),
    )
    return sorted({change.path for commit in recent for change in commit.changes})
