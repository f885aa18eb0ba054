"""Which modules a command line checks, and whether it does the job of a module's own command."""

import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from handover.code.languages import language_of
from handover.ledger.results import Outcome
from handover.maps.inventory import Inventory, ValidationStep
from handover.maps.team_commands import is_for, purpose_of
from handover.paths import ROOT, bare, below, covers, is_within, join, name_of
from handover.text.checks import is_check, unwrapped
from handover.text.shell import simple_commands, with_folders

_SHELLS = ("sh", "bash", "zsh")
_NAMES_A_PACKAGE = r"-[wpF]|-pl|--(?:workspace|filter|package|scope|projects?)|workspace"
_PICKS_TESTS = r"-(?:k|t|run|Dtest)|--(?:lf|last-failed|tests|grep|testNamePattern)|.*::.*"
_LEAVES_OUT = r"--(?:ignore|exclude|deselect).*"
_MANNER = r"""(?x)(?<!\S)(?:
    -[vqxsB]+ | -r[aAfEsxXpP]+ | -[nj]\ ?(?:[0-9]+|auto) | -p\ no:\S+ | -D\ ?warnings | --run
  | --?(?:no-)?(?:verbose|quiet|silent|colou?r|header|progress|nocapture|capture|ci|race|strict
      |cov(?:er(?:age)?)?|cache|daemon|locked|frozen|offline|fail-?fast|bail|exitfirst|runInBand
      |disable-warnings|stacktrace|batch-mode|all-targets|all-features|noEmit|pretty)(?:=\S*)?
  | --?(?:tb|maxfail|durations|timeout|count|jobs|parallel|maxWorkers|max-warnings|console
      |reporters?|output-format|junit-?xml|cov-[\w-]+|coverprofile|watch(?:All)?)[=\ ]\S+
)(?!\S)"""
"""Arguments that change how a check runs or reports. Any other may leave some of it out."""
_LEADS_ON = r"--|run|exec|check|discover|-C|--(?:dir|directory|prefix|cwd|manifest-path)"
"""Words that only lead to a command's task or folder."""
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
        return _arguments(self.words)

    @property
    def paths(self) -> dict[str, str]:
        """For each argument, the path from the root that it would name."""
        return {word: join(self.folder, word.removesuffix("...")) for word in self.arguments}


class Coverage:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory

    def folders_under_test(self, line: str) -> list[str]:
        """Return the modules that a line is aimed at and all that they use; none for everything."""
        found = {module for part in _parts(line) for module in self._subjects(part)}
        if ROOT not in found:
            found.update(self._inventory.reached_from(found))
        return [] if ROOT in found else sorted(found)

    def includes(self, line: str, other: str) -> bool:
        """Whether the other line is the same command, narrowed to some files or tests."""
        match list(_parts(line)), list(_parts(other)):
            case [whole], [part] if whole.folder == part.folder:
                named, narrow = self._named_paths(whole), self._named_paths(part)
                words = {w for w in whole.words if w[:1] != "-" and whole.paths.get(w) not in named}
                is_inside = not named or (bool(narrow) and all(covers(named, p) for p in narrow))
                picks = any(re.fullmatch(_PICKS_TESTS, word) for word in part.arguments)
                is_part = picks or bool(self._pieces(part, whole))
                is_whole = not self._unknown_arguments(whole)
                return words <= {*part.words} and is_inside and is_part and is_whole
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
        if not is_check(part.words) or self._unknown_arguments(part) - {*wanted.arguments}:
            return False
        if any(not is_within(module, piece) for piece in self._pieces(part, wanted)):
            return False
        subjects = self._subjects(part)
        if subjects & {module, *self._subjects(wanted)}:
            return True
        descends = any(re.fullmatch(_DESCENDS, name_of(word)) for word in part.words)
        reaches = any(is_within(module, top) for top in self._named_paths(part) or subjects)
        return descends and reaches and is_for(part.line, self._inventory.tree.under(module))

    def _unknown_arguments(self, part: _Part) -> set[str]:
        """Return the arguments that say neither which task to run, nor where, nor how."""
        inventory, arguments = self._inventory, _arguments(unwrapped(part.words))
        known = {word for word, path in part.paths.items() if path in inventory.tree}
        names = {inventory.name(folder) for folder in inventory.folders}
        return {
            word
            for word in set(arguments) - known
            if word.partition(":")[0] not in names
            and not re.fullmatch(f"{_LEADS_ON}|{_NAMES_A_PACKAGE}|{_DESCENDS}", word)
            and not purpose_of(shlex.quote(word))
        }

    def _pieces(self, part: _Part, wanted: _Part) -> list[str]:
        """Return the paths that only this part names, and that are less than a whole module."""
        paths = set(self._named_paths(part)) - set(self._named_paths(wanted))
        return [p for p in paths if below(self._inventory.holder(p), p) not in _WHOLE_PARTS]

    def _named_paths(self, part: _Part) -> list[str]:
        """Return the folders and source files among the arguments. Other files are settings."""
        tree = self._inventory.tree
        paths = (path.partition("::")[0] for word, path in part.paths.items() if word)
        return [p for p in paths if p in tree.folders or (p in tree and language_of(p))]

    def _subjects(self, part: _Part) -> set[str]:
        """Return the modules that a part names by path or by package, or else the one it is in."""
        inventory, arguments = self._inventory, part.arguments
        if any(re.fullmatch(_LEAVES_OUT, word) for word in arguments):
            # A path that it names may be the very one that it does not check.
            return {ROOT}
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


def _arguments(words: list[str]) -> list[str]:
    """Return the words after the first that may say what is checked, with `--name=value` as two."""
    # `pytest -x` stops at a failure, but `gradle -x test` leaves the tests out.
    is_gradle = any("gradle" in word for word in words[:1])
    rest = ("--exclude" if is_gradle and word == "-x" else word for word in words[1:])
    # No argument holds a NUL, so that can stand for a space within one.
    line = re.sub(_MANNER, "", " ".join(word.replace(" ", "\0") for word in rest))
    return [half for word in line.split() for half in word.replace("\0", " ").split("=", 1)]


def _parts(line: str, start: str = ROOT) -> Iterator[_Part]:
    """Yield the programs that must all have passed if the line did."""
    commands = simple_commands(line)
    if any(c.operator not in ("", "&&") or c.nested or c.words[0] == "!" for c in commands):
        return
    for command, folder in with_folders(commands, start, join):
        match words := command.from_program:
            case [shell, *_, flag, script] if name_of(shell) in _SHELLS and flag.endswith("c"):
                yield from _parts(script, folder)
            case [_, *_] if not folder.startswith(("..", "/", "~")):
                yield _Part(folder, words)
