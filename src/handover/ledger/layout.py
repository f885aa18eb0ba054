"""Which files hold entries, and which paths count as work."""

from collections.abc import Iterable

from handover.project import MODULE_LEDGER, OUR_FOLDER, Project

GLOBAL_LEDGER = "HANDOVER_LOG.md"
PENDING = f"{OUR_FOLDER}/pending/"
ARCHIVE = f"{OUR_FOLDER}/archive/"
PATHSPECS = (GLOBAL_LEDGER, f":(glob)**/{MODULE_LEDGER}", PENDING, ARCHIVE)
"""Selects every file that can hold entries, and a few that `holds_entries` rejects."""


def is_pending(path: str) -> bool:
    return path.startswith(PENDING)


def is_archive(path: str) -> bool:
    return path.startswith(ARCHIVE)


def holds_entries(path: str) -> bool:
    if is_pending(path) or is_archive(path):
        return path.lower().endswith(".md")
    return path == GLOBAL_LEDGER or path.rpartition("/")[2] == MODULE_LEDGER


def ledger_of(module: str) -> str:
    """The ledger of a module, or the global one for ""."""
    return f"{module}/{MODULE_LEDGER}" if module else GLOBAL_LEDGER


def module_of_ledger(ledger: str) -> str:
    return ledger.rpartition("/")[0]


def archive_of(ledger: str) -> str:
    name = module_of_ledger(ledger).replace("/", "--") or "global"
    return f"{ARCHIVE}{name}.md"


def is_managed(path: str) -> bool:
    """Whether the file is handover's own."""
    return path.startswith(f"{OUR_FOLDER}/") or holds_entries(path)


def work_in(project: Project, paths: Iterable[str]) -> list[str]:
    """The changed paths that are neither ours nor exempt."""
    return [p for p in paths if not is_managed(p) and not project.config.exempt.match(p)]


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


def overlaps(one: str, other: str) -> bool:
    """Whether two paths are the same, or one holds the other."""
    one, other = f"{one.rstrip('/')}/", f"{other.rstrip('/')}/"
    return "./" in (one, other) or one.startswith(other) or other.startswith(one)
