"""The gate's rules, and the record of a change that they judge.

The commit, push and session checks each describe their change as a `ChangeSet`, and pass it to
`judge`. So a row of `RULES` applies in all three.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from handover.findings import DEFAULT_LEVELS, TOUCHED, Finding, Setting
from handover.gate.delta import Delta
from handover.git.changes import Change
from handover.ledger import layout
from handover.ledger.snapshot import Record
from handover.model import Caller
from handover.paths import CONFIG_PATH, PLANS_FOLDER, covers, is_within, overlaps
from handover.project import Project
from handover.render import listing

if TYPE_CHECKING:
    from handover.plans.shelf import Branch

INDEX = ""
"""The revision that stands for what is staged."""
ADD_ADVICE = 'Run: handover add --completed "<what is true now that was not before>"'
SKIP_ADVICE = "If there is nothing to hand over, say why in a `Handover-Skip: reason` trailer."

# How the names of files end that define targets, such as `make test`, which a map may mention.
_TARGET_FILES = ("package.json", "makefile", "justfile", ".mk", ".just")


class ChangeSet(ABC):
    """What is being checked: the next commit, a range of commits, or a session's changes."""

    caller: Caller | None = None
    """Who is making the change, if it is not committed yet."""

    def __init__(
        self, project: Project, delta: Delta, diff: list[Change], revision: str, paths: list[str]
    ) -> None:
        self.project = project
        self.delta = delta
        """What the change did to the entries."""
        self.diff = diff
        """The files that git holds differently in `revision` than before the change."""
        self.revision = revision
        """Where to read files as the change leaves them: a commit, or `INDEX`."""
        self.narrow_to(paths)

    def narrow_to(self, paths: list[str]) -> None:
        """Set the changed paths that the rules ask about, and find the `work` among them."""
        self.paths = paths
        self.work = layout.work_in(self.project, paths)

    @abstractmethod
    def drop_excused(self) -> None:
        """Narrow the change to the paths for which none of the gate's ways out applies."""

    @abstractmethod
    def covering_entries(self) -> list[Record]:
        """Return the entries that record the work."""

    @abstractmethod
    def earlier_paths(self) -> Iterable[str]:
        """Return what else the same branch or session has changed."""

    @abstractmethod
    def files_within(self, paths: list[str]) -> list[str]:
        """Return those of these paths, or of the files in them, that exist after the change."""

    @abstractmethod
    def landed_copies(self) -> dict[str, list[Record]]:
        """Return, by id, the trunk's copies of the entries that the change touches."""

    @abstractmethod
    def starts_at(self) -> str | None:
        """Return the commit that has the code as it was before the change, if there is one."""

    def ends_at(self) -> str | None:
        """Return the commit or tree that has the code as it is left; None for the working tree."""
        return self.revision or None

    def branch(self) -> "Branch":
        """Return the line of work whose plans count for the change."""
        from handover.plans.shelf import Branch

        return Branch.current(self.project)

    # Three rules differ by what is being checked, so each kind of change has its own form.

    @abstractmethod
    def check_entry_required(self) -> Iterable[Finding]:
        """Find work that no entry records."""

    @abstractmethod
    def check_entry_stale(self) -> Iterable[Finding]:
        """Find an entry that is much older than the work which it covers."""

    @abstractmethod
    def check_entry_frozen(self) -> Iterable[Finding]:
        """Find entries that are on the trunk, and were changed or removed."""


def missing_entry(work: Sequence[str], problem: str, hint: str) -> Finding:
    return Finding("entry-required", f"{listing(list(work))} changed, and {problem}", hint=hint)


def check_scope(change: ChangeSet) -> Iterator[Finding]:
    """Each changed module should be in the scope of an entry that covers the work."""
    if not change.work or not (entries := change.covering_entries()):
        return
    scope = [path for record in entries for path in record.entry.scope]
    modules = {change.project.module_of(path) for path in change.work if not covers(scope, path)}
    record = entries[0]
    for module in sorted(modules):
        if module and not any(overlaps(module, path) for path in scope):
            message = f"{module} changed, and is outside the entry's scope"
            folder = change.project.as_arguments([module])
            hint = f"Run: handover amend {record.entry.id} --scope {folder}"
            yield Finding("scope", message, path=record.path, line=record.line, hint=hint)


def check_contracts(change: ChangeSet) -> Iterator[Finding]:
    """A change to a contract needs a change to the files that describe it."""
    for contract in change.project.config.contracts:
        triggers = [p for p in change.paths if contract.when.match(p) and not layout.is_managed(p)]
        if not triggers or any(map(contract.update.match, change.paths)):
            continue
        if not any(map(contract.update.match, change.earlier_paths())):
            wanted = " or ".join(contract.update.patterns)
            message = f"{listing(triggers)} changed, and nothing in {wanted} did"
            hint = f"Describe the change to the contract in {wanted}."
            yield Finding("contracts", message, path=triggers[0], hint=hint)


def check_required_files(change: ChangeSet) -> Iterator[Finding]:
    required = change.project.config.required_files
    present = change.files_within(required) if required else []
    for path in required:
        if not any(is_within(file, path) for file in present):
            command = f"git add {change.project.as_arguments([path])}"
            hint = f"Restore it and run `{command}`, or take it out of `required_files`."
            yield Finding("required-files", "a required file is missing", path=path, hint=hint)


def check_maps(change: ChangeSet) -> list[Finding]:
    """Find the references in maps that the change broke."""
    if not any(map(_may_break_a_reference, change.diff)):
        return []
    from handover.maps.broken import references_broken_by

    return references_broken_by(change.project, change.diff, change.revision)


def check_map_symbols(change: ChangeSet) -> list[Finding]:
    """Find the functions, types and constants that maps cite and the change removed."""
    from handover.code.languages import language_of

    edits = [file for file in change.diff if file.old and language_of(file.path)]
    if not edits:
        return []
    from handover.maps.lost_names import names_lost_by

    return names_lost_by(change.project, edits, change.revision)


def _may_break_a_reference(file: Change) -> bool:
    """Only a removed file or a removed target can."""
    if layout.is_pending(file.path):
        return False
    return file.new is None or (file.old is not None and file.path.lower().endswith(_TARGET_FILES))


def check_knowledge(change: ChangeSet) -> list[Finding]:
    """Ask about the items whose code the change rewrote."""
    if all(map(layout.is_managed, change.paths)):
        return []
    from handover.gate.touched import check_touched

    return check_touched(change, change.project.config.rules.get(TOUCHED) == "error")


def check_plan_required(change: ChangeSet) -> list[Finding]:
    """Work on the paths that the config names needs an approved plan."""
    if not (work := layout.work_needing_plan(change.project, change.work)):
        return []
    from handover.gate.plans import check_required

    return check_required(change, work)


def check_plan_files(change: ChangeSet, rule: str) -> list[Finding]:
    if not any(path.startswith(PLANS_FOLDER) for path in change.paths):
        return []
    from handover.gate.plans import check_files

    return check_files(change, rule)


def check_validation(change: ChangeSet) -> list[Finding]:
    """Find the changed modules and their dependents whose checks were not seen to pass."""
    if not change.work:
        return []
    from handover.gate.validation import find_unchecked

    return list(find_unchecked(change))


def check_config(change: ChangeSet) -> Iterator[Finding]:
    """Name the settings that are ignored. They are a later release's, or misspelt."""
    config = change.project.config
    unknown_rules = [f"rules.{rule}" for rule in config.rules if rule not in LEVELS]
    if unknown := [*config.unknown_keys, *unknown_rules]:
        message = f"ignoring {listing(unknown)}, which this handover does not know"
        hint = "Upgrade handover. If it is a typo, `handover validate` gives the line."
        yield Finding("config-unknown", message, path=CONFIG_PATH, hint=hint)


class Rule(NamedTuple):
    id: str
    level: Setting
    """The default, which the config's `rules` key overrides."""
    check: Callable[[ChangeSet], Iterable[Finding]]
    excusable: bool = False
    """Whether the ways out apply, such as a skip. Such a rule looks at `paths` or `work`."""
    reads_code: bool = False
    """Such a rule is too slow for every commit, so the commit hook runs it only if it refuses."""


RULES = [
    Rule("entry-frozen", "error", lambda change: change.check_entry_frozen()),
    Rule("plan-malformed", "error", lambda change: check_plan_files(change, "plan-malformed")),
    Rule("entry-secret", "error", lambda change: check_plan_files(change, "entry-secret")),
    Rule("plan-required", "error", check_plan_required, excusable=True),
    Rule("entry-required", "error", lambda change: change.check_entry_required(), excusable=True),
    Rule("entry-stale", "warning", lambda change: change.check_entry_stale(), excusable=True),
    Rule("scope", "warning", check_scope, excusable=True),
    Rule("contracts", "error", check_contracts, excusable=True),
    Rule(TOUCHED, DEFAULT_LEVELS[TOUCHED], check_knowledge, excusable=True, reads_code=True),
    Rule("validation-missing", "off", check_validation, excusable=True, reads_code=True),
    Rule("required-files", "error", check_required_files),
    Rule("map-reference", DEFAULT_LEVELS["map-reference"], check_maps),
    Rule("map-symbol", DEFAULT_LEVELS["map-symbol"], check_map_symbols, reads_code=True),
    Rule("config-unknown", "warning", check_config),
]

LEVELS = DEFAULT_LEVELS | {rule.id: rule.level for rule in RULES}
"""The default level of every rule: the ledger's, the maps' and the gate's."""


def judge(change: ChangeSet, *, quickly: bool = False) -> list[Finding]:
    """Validate the entries that a change touches, and apply every rule that is not turned off."""
    config = change.project.config
    rules = [rule for rule in RULES if config.level(rule.id, LEVELS) != "off"]
    if quickly:
        rules = [r for r in rules if not r.reads_code or config.level(r.id, LEVELS) == "error"]
    found = {rule.id: list(rule.check(change)) for rule in rules}
    # Looking for excuses takes several runs of git, and most changes need none.
    if objecting := [rule for rule in rules if rule.excusable and found[rule.id]]:
        change.drop_excused()
        found |= {rule.id: list(rule.check(change)) for rule in objecting}
    findings = change.delta.findings() + change.delta.conflicts_with(change.landed_copies())
    for rule in rules:
        findings += found[rule.id]
    return config.graded(findings, LEVELS)
