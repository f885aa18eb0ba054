"""Which modules a command line checks, and whether it does the job of a module's own command."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from handover.code.languages import language_of
from handover.ledger.results import Outcome
from handover.maps.inventory import Inventory, ValidationStep
from handover.maps.team_commands import is_for, purpose_of
from handover.paths import ROOT, bare, below, covers, is_within, join, name_of
from handover.text.checks import is_check
from handover.text.shell import simple_commands

_SHELLS = ("sh", "bash", "zsh")
_NAMES_A_PACKAGE = r"-[wpF]|-pl|--(?:workspace|filter|package|scope|projects?)|workspace"
_NARROWS = (
    r"-(?:k|t|run|Dtest)|--(?:lf|last-failed|tests|grep|testNamePattern|deselect|ignore|changed"
    r"|onlyChanged|co|dry-run|no-run)|.*::.*"
)
_WHOLE_PARTS = ("", "src", "lib", "test", "tests", "spec", "__tests__")
"""A command that names only these folders of a module still checks all of it."""
_DESCENDS = (
    r"pytest|ruff|mypy|pyright|eslint|turbo|gradlew?|mvnw?|dotnet|run-many|foreach"
    r"|-r|-ws|--(?:recursive|workspaces|workspace|all)|.*\.\.\."
)
"""Words of a command that goes on into the modules below its folder."""


class Gap(NamedTuple):
    """A module's check that was not seen to pass on the code as it is."""

    command: str
    """Empty if nothing says how the module is checked."""
    state: Literal["unseen", "outdated", "failed"]

    @property
    def text(self) -> str:
        check = f"`{self.command}`" if self.command else "a check of it"
        return {
            "unseen": f"nobody was seen to run {check}",
            "outdated": f"{check} was last seen on code that has changed since",
            "failed": f"{check} failed",
        }[self.state]

    @property
    def remedy(self) -> str:
        """The command line, for the root, that would fill the gap."""
        commands = simple_commands(self.command)
        if len(commands) > 1 or any(each.words != each.from_program for each in commands):
            return f"handover run -- sh -c {shlex.quote(self.command)}"
        return f"handover run -- {self.command or 'COMMAND'}"


class _Part(NamedTuple):
    """One program of a command line."""

    folder: str
    words: list[str]

    @property
    def line(self) -> str:
        """As a shell would take it, without the program's folder."""
        return shlex.join([name_of(self.words[0]), *self.words[1:]])

    @property
    def arguments(self) -> list[str]:
        """Its words after the first, with `--name=value` as two."""
        return [half for word in self.words[1:] for half in word.split("=", 1)]

    @property
    def paths(self) -> dict[str, str]:
        """For each argument, the path from the root that it would name."""
        return {word: join(self.folder, word.removesuffix("...")) for word in self.arguments}


class Coverage:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory

    def folders_under_test(self, line: str) -> list[str]:
        """Return the modules that a line is aimed at and all that they use; none for everything."""
        found = sorted({module for part in _parts(line) for module in self._subjects(part)})
        if ROOT not in found:
            for module in found:
                used = self._inventory.dependencies(module)
                found += [claim.text for claim in used if claim.text not in found]
        return [] if ROOT in found else sorted(found)

    def includes(self, line: str, other: str) -> bool:
        """Whether the other line is the same command, narrowed to some files or tests."""
        match list(_parts(line)), list(_parts(other)):
            case [whole], [part] if whole.folder == part.folder:
                named, narrow = self._named_paths(whole), self._named_paths(part)
                words = {w for w in whole.words if w[:1] != "-" and whole.paths.get(w) not in named}
                is_inside = not named or (bool(narrow) and all(covers(named, p) for p in narrow))
                is_part = self._is_narrower(part, whole) and not _selects(whole.arguments)
                return words <= {*part.words} and is_inside and is_part
        return False

    def gaps(self, step: ValidationStep, seen: Sequence[tuple[Outcome, bool]]) -> list[Gap]:
        """Compare a step with outcomes, oldest first, each with whether it is of today's code."""
        module, found = bare(step.module), []
        for command in step.commands or [""]:
            runs = [pair for pair in seen if self._does_the_job(pair[0].command, module, command)]
            current = {outcome.command: outcome.passed for outcome, is_fresh in runs if is_fresh}
            # Another command's success does not make up for the failure of the module's own.
            own = [ok for line, ok in current.items() if not command or _is_same(line, command)]
            if not current:
                found.append(Gap(command, "outdated" if runs else "unseen"))
            elif not all(own or [*current.values()][-1:]):
                found.append(Gap(command, "failed"))
        return found

    def _does_the_job(self, line: str, module: str, command: str) -> bool:
        """Whether a line checks a module as its `command` does. Without one, any way will do."""
        parts = list(_parts(line))
        if not command:
            return any(self._subjects(part) & {module, ROOT} for part in parts)
        wanted = list(_parts(command))
        return bool(wanted) and all(
            any(part == each or self._stands_in(part, each, module) for part in parts)
            for each in wanted
        )

    def _stands_in(self, part: _Part, wanted: _Part, module: str) -> bool:
        """Whether a part is a check of the same kind as the wanted one, and of no less code."""
        if not (purpose := purpose_of(part.line)) or purpose != purpose_of(wanted.line):
            return False
        if not is_check(part.words) or self._is_narrower(part, wanted):
            return False
        subjects = self._subjects(part)
        if subjects & {module, *self._subjects(wanted)}:
            return True
        descends = any(re.fullmatch(_DESCENDS, name_of(word)) for word in part.words)
        reaches = any(is_within(module, top) for top in self._named_paths(part) or subjects)
        return descends and reaches and is_for(part.line, self._inventory.tree.under(module))

    def _is_narrower(self, part: _Part, wanted: _Part) -> bool:
        if _selects(word for word in part.arguments if word not in wanted.arguments):
            return True
        paths = set(self._named_paths(part)) - set(self._named_paths(wanted))
        return any(below(self._inventory.holder(path), path) not in _WHOLE_PARTS for path in paths)

    def _named_paths(self, part: _Part) -> list[str]:
        """Return the folders and source files among the arguments. Other files are settings."""
        tree = self._inventory.tree
        paths = (path.partition("::")[0] for word, path in part.paths.items() if word)
        return [p for p in paths if p in tree.folders or (p in tree and language_of(p))]

    def _subjects(self, part: _Part) -> set[str]:
        """Return the modules that a part names by path or by package, or else the one it is in."""
        inventory, arguments = self._inventory, part.arguments
        # The `test` of `make test` is no path, though there may be such a folder.
        paths = (p for word, p in part.paths.items() if "/" in word or p in inventory.folders)
        files = (path.partition("::")[0] for path in paths)
        found = {inventory.holder(path) for path in files if path in inventory.tree}
        names = {name for flag, name in pairwise(arguments) if re.fullmatch(_NAMES_A_PACKAGE, flag)}
        # Gradle's `:app:test` is a task of the project `:app`.
        names.update(word.rpartition(":")[0] for word in arguments if word.startswith(":"))
        if "nx" in part.words:
            names.update(word.partition(":")[0] for word in arguments)
        if names:
            found.update(folder for folder in inventory.folders if inventory.name(folder) in names)
        return found or {inventory.holder(part.folder)}


def _is_same(line: str, other: str) -> bool:
    return list(_parts(line)) == list(_parts(other))


def _selects(arguments: Iterable[str]) -> bool:
    """Whether the arguments leave some tests out."""
    return any(re.fullmatch(_NARROWS, word) for word in arguments)


def _parts(line: str, folder: str = ROOT) -> Iterator[_Part]:
    """Yield the programs that must all have passed if the line did."""
    commands = simple_commands(line)
    if any(command.operator not in ("", "&&") or command.nested for command in commands):
        return
    for words in filter(None, (command.from_program for command in commands)):
        if words[0] == "cd":
            folder = join(folder, words[-1])
        elif name_of(words[0]) in _SHELLS and words[-2:-1] in (["-c"], ["-lc"], ["-ec"]):
            yield from _parts(words[-1], folder)
        elif not folder.startswith(("..", "/")):
            yield _Part(folder, words)
