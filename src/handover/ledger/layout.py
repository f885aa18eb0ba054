"""Which files hold entries, and which paths count as work."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from handover.files import shipped
from handover.ledger.escape import escape_code
from handover.project import MODULE_LEDGER, OUR_FOLDER, Project

GLOBAL_LEDGER = "HANDOVER_LOG.md"
PENDING = f"{OUR_FOLDER}/pending/"
ARCHIVE = f"{OUR_FOLDER}/archive/"
PATHSPECS = (GLOBAL_LEDGER, f":(glob)**/{MODULE_LEDGER}", PENDING, ARCHIVE)
"""Selects every file that can hold entries, and a few that `holds_entries` rejects."""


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
    return ledger.rpartition("/")[0]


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
    """The changed paths that are neither ours nor exempt."""
    exempt = project.config.exempt
    return [p for p in paths if not (is_managed(p) or _is_setup(p) or exempt.match(p))]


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
