"""The validation commands that a team's maps and CI name, and those that its maps forbid."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from shlex import quote
from typing import NamedTuple

from handover.code.languages import language_of
from handover.maps.chain import chain_among
from handover.maps.documents import with_imports
from handover.maps.manifests.package import PURPOSES, Claim, dig, load_yaml, strings
from handover.maps.references.commands import read_commands
from handover.maps.references.model import NameReference, TargetReference
from handover.maps.tree import Tree
from handover.paths import ROOT, bare, is_within, join, name_of, parent, upwards
from handover.text.markdown import Fences
from handover.text.shell import simple_commands

_SCRIPTS = "js jsx mjs cjs ts tsx mts vue svelte"
_TOOLS = {
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun", "npx", "bunx", "turbo", "nx", "deno"), _SCRIPTS),
    **dict.fromkeys(("pytest", "python", "python3", "uv", "poetry", "pdm", "hatch"), "py"),
    **dict.fromkeys(("tox", "nox", "ruff", "mypy"), "py"),
    **dict.fromkeys(("gradle", "gradlew", "mvn", "mvnw"), "java kt scala groovy"),
    **dict.fromkeys(("dart", "flutter", "melos"), "dart"),
    **dict.fromkeys(("go", "golangci-lint"), "go"),
    "cargo": "rs",
    "dotnet": "cs fs vb",
    "bundle": "rb",
    **dict.fromkeys(("make", "just", "mise", "task", "bazel", "bash", "sh"), ""),
}
"""The programs that validate, each with the endings of the files that it is for, if only some."""
# These commands change files, wait, run one test, or are yet to be filled in.
_UNFIT = (
    r"[<>{}$…\[|;]|(?<!/)\.\.\.|::|\s-(?:k|t|u|run|-tests?|-ui|-help|-version|Dtest\S*)(?!\S)"
    r"|\b(?:install|add|watch|fix|write|update|accept|format|fmt|cov|coverage|playwright|cypress)\b"
)
_NEVER = r"(?i)\b(?:never|don['\u2019]t|do not|must not|avoid)\W{1,3}"
# These end the text before a code span: "never run `a` or `b`", "instead of `a`".
_FORBIDS = (
    rf"{_NEVER}(?:(?:run|us|call|invok|execut)\w* )?(?:the |a )?(?:full |bare |plain )?"
    r"(?:`[^`]*`,? \(?(?:or |and |nor |/ )?)*$|\b(?:instead of|rather than|not) $"
)
_FORBIDS_BUILDS = (
    rf"{_NEVER}(?:run(?:ning)? (?:an? |the |any )?(?:full |production )?builds?\b|build\b(?! \w))"
)
_NOT_FOR_EACH_CHANGE = r"(?i)nightly|release|deploy|publish|bench|e2e|cron"
_AFTER_EARLIER_STEP = r" --no-(?:build|restore)\b"
"""Outside CI, a command with one of these would test an old build."""
_OUR_GUESS = "(a guess"
_LONGEST_LINE = 1000


class _Mention(NamedTuple):
    command: str
    file: str
    folder: str = ROOT
    """Where CI runs it."""
    forbidden: bool = False


class TeamCommands:
    """`names` has the package's name of each module, by its folder."""

    def __init__(self, tree: Tree, names: dict[str, str]) -> None:
        self._tree, self._names = tree, names
        self._in_map = cache(self._read_map)
        self._subject = cache(self._find_subject)

    def in_maps(self, folder: str) -> list[Claim]:
        """Return what a module's own map names, and what those above it name for this module."""
        found = []
        for path in reversed(self._chain(folder)):
            for mention in self._in_map(path):
                if not mention.forbidden and self._subject(mention.command, parent(path)) == folder:
                    found.append(mention._replace(folder=self._start(mention.command, path)))
        return self._plainest(found)

    def in_ci(self, folder: str) -> list[Claim]:
        """Return the tests that CI runs for a module."""
        own = [m for m in self._in_ci if self._subject(m.command, m.folder) == folder]
        own.sort(key=lambda mention: len(mention.command.split()))
        return [claim for claim in self._plainest(own) if purpose_of(claim.text) == "test"]

    def forbids(self, folder: str, command: str) -> bool:
        """Whether a map over a module says not to run a command.

        A ban on one way to test is mostly a call for another, so it covers only the same words.
        """
        purpose = purpose_of(command)
        return any(
            mention.command == command or purpose_of(mention.command) == purpose == "build"
            for path in self._chain(folder)
            for mention in self._in_map(path)
            if mention.forbidden
        )

    def _chain(self, folder: str) -> list[str]:
        return chain_among(self._tree.files.__contains__, folder)

    def _read_map(self, path: str) -> list[_Mention]:
        files = with_imports(self._tree, [self._tree.link_target(path) or path])
        return [mention for file in files for mention in _mentions(file, self._tree.text(file))]

    @cached_property
    def _in_ci(self) -> list[_Mention]:
        found = []
        for path in [*self._tree.glob(".github/workflows/*.y*ml"), ".gitlab-ci.yml"]:
            text = self._tree.text(path)
            if "test" not in text or re.search(_NOT_FOR_EACH_CHANGE, name_of(path)):
                continue
            for folder, script in _scripts(load_yaml(text)):
                lines = re.sub(_AFTER_EARLIER_STEP, "", script).replace("\\\n", " ").split("\n")
                # After a `cd`, the later lines run somewhere else.
                if len(lines) == 1 or not any(line.strip().startswith("cd ") for line in lines):
                    found += [_Mention(" ".join(line.split()), path, folder) for line in lines]
        return [mention for mention in found if _is_fit(mention.command)]

    def _find_subject(self, command: str, home: str) -> str:
        """Return the module that a command names, or else the one that holds `home`."""
        words = [word.strip("()\"'").rpartition("=")[2] for word in command.split()]
        for word in words[1:]:
            for folder in self._names:
                if folder and self._is_named(folder, word):
                    return folder
        return next(folder for folder in upwards(home) if folder in self._names)

    def _is_named(self, folder: str, word: str) -> bool:
        """Whether a word is a path in a folder, its package's name, or a task of that package."""
        name = self._names.get(folder)
        in_folder = is_within(bare(word.removesuffix("/...")), folder)
        return in_folder or bool(name and f"{word}:".startswith(f"{name}:"))

    def _start(self, command: str, path: str) -> str:
        """Return the folder in which a map's command is meant to be run."""
        home = parent(path)
        words = command.split()
        if any(self._is_named(home, word) for word in words):
            return ROOT
        if command.startswith("./"):
            return next((up for up in upwards(home) if join(up, words[0]) in self._tree), home)
        for target in _targets(command):
            return next((up for up in upwards(home) if self._defines(up, target)), home)
        return home

    def _defines(self, folder: str, target: TargetReference) -> bool:
        file = target.runner.file_in(self._tree, folder)
        found = target.runner.definitions(self._tree, file) if file else None
        return bool(found and (found.has(target.target) or found.computed))

    def _runs(self, mention: _Mention) -> bool:
        """Whether the script and the paths that a command names are there."""
        for reference in read_commands([mention.command], 1):
            if isinstance(reference, NameReference):
                continue
            folder = join(mention.folder, "/".join(reference.place.steps))
            if isinstance(reference, TargetReference):
                is_known = reference.package or reference.maybe_program
                if not is_known and not self._defines(folder, reference):
                    return False
            elif join(folder, reference.text) not in self._tree:
                return False
        return True

    def _plainest(self, mentions: Sequence[_Mention]) -> list[Claim]:
        """Return the shortest command of each purpose, from the first file that has one."""
        by_purpose: dict[str, list[_Mention]] = {}
        for mention in mentions:
            if _is_fit(mention.command) and self._runs(mention):
                by_purpose.setdefault(purpose_of(mention.command), []).append(mention)
        claims = []
        for found in by_purpose.values():
            nearest = [mention for mention in found if mention.file == found[0].file]
            best = min(nearest, key=lambda mention: len(mention.command.split()))
            claims.append(Claim(_from_root(best), best.file))
        return claims


@cache
def purpose_of(command: str) -> str:
    """Return `test`, `lint`, `types`, `check` or `build`, or "" for any other command line."""
    commands = (each.from_program for each in simple_commands(command))
    found = {_purpose_of_words(words) for words in commands if words[:1] != ["cd"]}
    return next((purpose for purpose in ("test", *PURPOSES) if purpose in found), "")


def _purpose_of_words(words: list[str]) -> str:
    if words[1:2] == ["analyze"] and words[0] in ("dart", "flutter", "melos"):
        return "lint"
    if "nx" in words:
        words = [word.partition(":")[2] or word for word in words]
    for word in words:
        # `./scripts/test.sh` and `:app:test` both test, and the folder `app/tests` does not.
        task = re.sub(r"^:(?:.*:)?|^.*/(?=.*\.sh$)|\.sh$", "", word)
        for purpose, pattern in PURPOSES.items():
            if re.fullmatch(pattern, task):
                return purpose
    return ""


def is_for(command: str, files: Sequence[str]) -> bool:
    """Whether a command's program could validate any of these files."""
    endings = _TOOLS.get(_program(command), "").split()
    return not endings or any(path.rpartition(".")[2] in endings for path in files)


def _program(command: str) -> str:
    programs = (each.from_program[0] for each in simple_commands(command) if each.from_program)
    return next((name_of(program) for program in programs if program != "cd"), "")


def _is_fit(command: str) -> bool:
    """Whether a command validates a whole module, as it is written."""
    if len(command) > _LONGEST_LINE or re.search(_UNFIT, command):
        return False
    program = _program(command)
    if program not in _TOOLS and not command.startswith("./"):
        return False
    # Alone, most of these words only name a tool.
    if command == program and program not in ("pytest", "tox", "nox"):
        return False
    names_a_file = any(map(language_of, command.split()))
    return not names_a_file and purpose_of(command) not in ("", "build")


def _targets(command: str) -> list[TargetReference]:
    return [found for found in read_commands([command], 1) if isinstance(found, TargetReference)]


def _from_root(mention: _Mention) -> str:
    command = mention.command
    if mention.folder:
        return f"(cd {quote(mention.folder)} && {command})"
    return f"({command})" if command.startswith("cd ") else command


def _mentions(path: str, text: str) -> Iterator[_Mention]:
    """Yield the commands in a map's code blocks and code spans."""
    fences = Fences()
    for line in text.split("\n"):
        if fences.covers(line):
            command, _, comment = line.strip().removeprefix("$ ").partition(" #")
            forbidden = bool(re.search(r"(?i)\b(?:never|don't|do not)\b", comment))
            if forbidden or _is_fit(command):
                yield _Mention(" ".join(command.split()), path, forbidden=forbidden)
        elif len(line) <= _LONGEST_LINE and _OUR_GUESS not in line:
            if re.search(_FORBIDS_BUILDS, line):
                yield _Mention("build", path, forbidden=True)
            for span in re.finditer(r"`([^`]+)`", line):
                forbidden = bool(re.search(_FORBIDS, line[: span.start()].replace("*", "")))
                if forbidden or _is_fit(span[1]):
                    yield _Mention(span[1].strip(), path, forbidden=forbidden)


def _scripts(config: object) -> Iterator[tuple[str, str]]:
    """Yield each script of a GitHub workflow or a GitLab pipeline, with the folder it runs in."""
    default = ("defaults", "run", "working-directory")
    for job in dig(dict, config, "jobs").values():
        for step in dig(list, job, "steps"):
            inherited = dig(str, job, *default) or dig(str, config, *default)
            if "$" not in (folder := dig(str, step, "working-directory") or inherited):
                yield bare(folder), dig(str, step, "run").strip()
    for job in dig(dict, config).values():
        yield ROOT, "\n".join(strings(dig(dict, job).get("script")))
