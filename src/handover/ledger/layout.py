"""Where things belong: which files hold entries, which paths are work, and an entry's scope."""

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase
from itertools import takewhile

from handover.files import decode, shipped
from handover.git import changes, history
from handover.ledger.escape import escape_code
from handover.paths import OUR_FOLDER, parent
from handover.project import MODULE_LEDGER, Project

GLOBAL_LEDGER = "HANDOVER_LOG.md"
PENDING = f"{OUR_FOLDER}/pending/"
ARCHIVE = f"{OUR_FOLDER}/archive/"
PATHSPECS = (GLOBAL_LEDGER, f":(glob)**/{MODULE_LEDGER}", PENDING, ARCHIVE)
"""Selects every file that can hold entries, and a few that `holds_entries` rejects."""
MOST_LOOSE_PATHS = 6
_COMMITS_SEARCHED = 30


SETUP_FILES = (
    # Git and the hook managers
    ".gitattributes",
    ".pre-commit-config.yaml",
    "lefthook.*",
    ".lefthook.*",
    ".config/lefthook.*",
    "commit-msg",
    "*/commit-msg",
    "pre-push",
    "*/pre-push",
    "*.before-handover",
    # Agents
    "AGENTS.md",
    "CLAUDE.md",
    "GEMINI.md",
    ".mcp.json",
    "opencode.json",
    ".claude/settings.json",
    ".codex/config.toml",
    ".codex/hooks.json",
    ".codex/agents/*.toml",
    ".cursor/hooks.json",
    ".cursor/mcp.json",
    ".gemini/settings.json",
    ".github/hooks/handover.json",
    ".*/skills/handover*/SKILL.md",
    # What agents write by themselves, even in a session that only reads
    ".claude/settings.local.json",
    ".specstory/*",
    ".aider*",
)
"""Files that are no work whatever the config says, so that setting up needs no entry."""

_SETUP_NAMES = frozenset(name for name in SETUP_FILES if "*" not in name)
_SETUP_GLOBS = [(glob, max(glob.split("*"), key=len)) for glob in SETUP_FILES if "*" in glob]


def is_pending(path: str) -> bool:
    return path.startswith(PENDING)


def is_archive(path: str) -> bool:
    return path.startswith(ARCHIVE)


def holds_entries(path: str) -> bool:
    if is_pending(path) or is_archive(path):
        return path.lower().endswith(".md")
    return is_ledger(path)


def is_ledger(path: str) -> bool:
    """Whether a ledger could be at this path, which a pending entry may have made up."""
    *folders, name = path.split("/")
    outside = {"", ".", "..", ".git", OUR_FOLDER}
    return path == GLOBAL_LEDGER or (name == MODULE_LEDGER and outside.isdisjoint(folders))


def ledger_of(module: str) -> str:
    """The ledger of a module, or the global one for ""."""
    return f"{module}/{MODULE_LEDGER}" if module else GLOBAL_LEDGER


def module_of_ledger(ledger: str) -> str:
    return parent(ledger)


def archive_of(ledger: str) -> str:
    name = module_of_ledger(ledger).replace("/", "--") or "global"
    return f"{ARCHIVE}{name}.md"


def new_ledger_text(ledger: str) -> str:
    """What a ledger holds before its first entry."""
    module = module_of_ledger(ledger)
    header = shipped("templates") / ("module-ledger.md" if module else "global-ledger.md")
    return header.read_text(encoding="utf-8").replace("MODULE", escape_code(module))


def is_managed(path: str) -> bool:
    """Whether the file is handover's own."""
    return path.startswith(f"{OUR_FOLDER}/") or holds_entries(path)


def _is_setup(path: str) -> bool:
    # Looking for the fixed part first spares compiling a pattern for each glob.
    globs = (glob for glob, fixed_part in _SETUP_GLOBS if fixed_part in path)
    return path in _SETUP_NAMES or any(fnmatchcase(path, glob) for glob in globs)


def work_in(project: Project, paths: Iterable[str]) -> list[str]:
    """The changed paths that are neither ours, nor exempt, nor another working tree."""
    exempt = project.config.exempt
    work = [p for p in paths if not (is_managed(p) or _is_setup(p) or exempt.match(p))]
    return [path for path in work if not _is_worktree(project, path)]


def work_needing_plan(project: Project, paths: Iterable[str]) -> list[str]:
    """The work among these paths for which the config requires an approved plan."""
    required = project.config.plans
    return work_in(project, filter(required.match, paths)) if required else []


def _is_worktree(project: Project, path: str) -> bool:
    """Whether a path is another working tree, kept inside this one. Git lists it as one file."""
    link = f"{project.root}/{path}/.git"
    if not os.path.isfile(link):
        return False
    # A submodule has such a link too, but what it leads to shares nothing with another checkout.
    with open(link, "rb") as file:
        target = decode(file.readline()).removeprefix("gitdir:").strip()
    return (project.root / path / target / "commondir").exists()


def module_for(project: Project, paths: Iterable[str]) -> tuple[str, str]:
    """The module whose ledger records work on these paths ("" for the global one), and why."""
    paths = list(paths)
    for contract in project.config.contracts:
        if touched := next((path for path in paths if contract.when.match(path)), None):
            return "", f"{touched} is a contract"
    modules = {project.module_of(path) for path in paths} - {""}
    if len(modules) == 1:
        return modules.pop(), "the work is in one module"
    return "", "the work spans several modules" if modules else "the work is in no module"


def unrecorded_paths(project: Project, uncommitted: list[str] | None = None) -> list[str]:
    """The uncommitted work, else what was committed since the last entry, else exempt changes."""
    if uncommitted is None:
        uncommitted = changes.uncommitted(project.repo)
    if work := work_in(project, uncommitted):
        return work
    committed = sorted(history.paths_of(commits_since_last_entry(project)))
    exempt = [path for path in (*uncommitted, *committed) if not is_managed(path)]
    return work_in(project, committed) or exempt


def summarise(project: Project, paths: Iterable[str]) -> tuple[str, ...]:
    """A short scope: the paths while they are few, else their modules and folders.

    Paths that were all deleted are widened too, or the entry would be about nothing.
    """
    paths = sorted(set(paths))
    if len(paths) <= MOST_LOOSE_PATHS and any(os.path.lexists(project.root / p) for p in paths):
        return tuple(paths)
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


def _cut_to(paths: set[str], depth: int) -> set[str]:
    """Each path's folder, at most `depth` deep. A file at the root stands for itself."""
    cut = {"/".join(path.split("/")[:-1][:depth]) + "/" if "/" in path else path for path in paths}
    parents = {path: [path[: at + 1] for at, c in enumerate(path[:-1]) if c == "/"] for path in cut}
    return {path for path in cut if cut.isdisjoint(parents[path])}


def commits_since_last_entry(project: Project) -> list[history.Commit]:
    """Return the newest commits that have not landed and wrote no entry, newest first."""
    if not project.repo.head:
        return []
    landed = project.last_landed
    recent = takewhile(
        lambda commit: not any(holds_entries(change.path) for change in commit.changes),
        history.commits(project.repo, "HEAD", without=landed, most=_COMMITS_SEARCHED, merges=False),
    )
    return list(recent)
