"""The modules of a repository: which folders they are, what each offers, uses and is tested by.

What is in no module belongs to the root, which is described like one.
"""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import cache, cached_property
from itertools import takewhile
from shlex import quote
from typing import NamedTuple

from handover.errors import HandoverError
from handover.ledger.layout import work_in
from handover.maps.imports import Imports
from handover.maps.manifests import (
    ECOSYSTEMS,
    Ecosystem,
    go,
    has_manifest,
    npm,
    packages_in,
    python,
)
from handover.maps.manifests.package import Claim, Package, checks_among
from handover.maps.owners import Owners
from handover.maps.runners import JUST, MAKE
from handover.maps.team_commands import TeamCommands, is_for, purpose_of
from handover.maps.tree import Tree
from handover.paths import (
    OUR_FOLDER,
    ROOT,
    is_within,
    join,
    name_of,
    parent,
    shown,
    top_of,
    upwards,
)
from handover.project import MODULE_LEDGER, Project
from handover.render import listing, one_line
from handover.text.markdown import Fences
from handover.text.words import terms_of

USUAL_LAYOUTS = (
    "packages/*",
    "apps/*",
    "services/*",
    "libs/*",
    "crates/*",
    "src/features/*",
    "src/modules/*",
)
GO_LAYOUTS = ("cmd/*", "internal/*", "pkg/*")
# What project generators write where a description belongs.
_SCAFFOLDING = (
    r"(?i)\b(?:bootstrapped|generated|scaffolded|created) (?:with|by|using)\b|\bthis template\b"
    r"|^a (?:new|sample) (?:flutter|dart|command-line)|starting point for|add your description"
    r"|^(?:demo project for|welcome to your|everything you need to build|todo\b|tbd\b)"
    r"|^(?:my|an?) (?:awesome|short description|\w+ (?:starter|template))\b"
)
_SAMPLES = {"test", "tests", "testdata", "fixtures", "__fixtures__", "vendor", "node_modules"}
_EXAMPLES = r"(?i)(?:^|/)(?:examples?|samples?|demos?|playgrounds?)(?:[/-]|$)"


class Module(NamedTuple):
    folder: str
    name: str
    """Its package's name, else its folder's."""
    purpose: Claim | None
    entry_points: list[Claim]
    commands: list[Claim]
    owners: list[Claim]


class ValidationStep(NamedTuple):
    module: str
    """Its folder, or `.` for the root."""
    changed: bool
    """False for a dependent."""
    because: list[str]
    """The modules in the scope that it depends on."""
    commands: list[str]
    """To be run at the root. A module with no test of its own has the root's."""
    guessed: list[str]
    """Those of the commands that are only usual for the language, and written down nowhere."""
    repeats: bool
    """Whether earlier steps have all its commands."""


class Inventory:
    """Each answer is worked out when first asked for, so one module costs little."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.folders = module_folders(tree)
        self._known = {ROOT, *self.folders}
        self._imports = Imports(tree)
        self._owners = Owners(tree)
        self.module = cache(self._describe)
        self._dependencies: dict[str, list[Claim]] = {}

    def holder(self, path: str) -> str:
        """The innermost module that holds a path."""
        return next(folder for folder in upwards(path) if folder in self._known)

    def named(self, typed: str) -> str:
        """The module that a user means by a folder, a package's name or a folder's last part."""
        if (folder := join(ROOT, typed.replace("\\", "/"))) in self._known:
            return folder
        matches = [f for f in self.folders if typed == self.name(f)]
        matches = matches or [f for f in self.folders if folder == name_of(f)]
        if len(matches) == 1:
            return matches[0]
        close = matches or get_close_matches(folder, self.folders, 5, 0.5) or self.folders
        raise HandoverError(
            f"{'ambiguous' if matches else 'unknown'} module {typed!r}",
            hint=f"Use one of {listing([*close, '`.` (the root)'], 8)}.",
        )

    def files(self, folder: str) -> list[str]:
        """A module's files, without those of the modules inside it."""
        return [path for path in self.tree.under(folder) if self.holder(path) == folder]

    def nested(self, folder: str) -> list[str]:
        """The modules directly inside a module."""
        return [inner for inner in self.folders if self.holder(parent(inner)) == folder]

    def name(self, folder: str) -> str:
        """Return a module's package's name, else its folder's."""
        return next((p.name for p in self._packages[folder] if p.name), name_of(folder))

    def _describe(self, folder: str) -> Module:
        packages = self._packages[folder]
        entries = [entry for package in packages for entry in package.entry_points]
        entries = entries or self._conventional_entries(folder)
        described = [Claim(package.description, package.manifest) for package in packages]
        purposes = (claim for claim in (*described, self._readme_opening(folder)) if claim)
        in_name = terms_of(f"{folder} {self.name(folder)}")
        telling = (claim for claim in purposes if terms_of(claim.text) - in_name)
        ownership = self._owners.of(folder)
        return Module(
            folder,
            self.name(folder),
            next((claim for claim in telling if not re.search(_SCAFFOLDING, claim.text)), None),
            _distinct(entry for entry in entries if self.holder(entry.text) == folder),
            _distinct(self._commands(folder)),
            [Claim(owner, ownership.evidence) for owner in ownership.owners],
        )

    def dependencies(self, folder: str) -> list[Claim]:
        """The folders of the modules that this one uses directly."""
        if folder not in self._dependencies:
            # A workspace's root lists its members, and is no user of them.
            is_user = folder != ROOT or self._root_is_package
            found = (self._declared(folder) or self._imported(folder)) if is_user else []
            self._dependencies[folder] = sorted(_distinct(found))
        return self._dependencies[folder]

    def dependents(self, folder: str) -> list[Claim]:
        """The folders of the modules that use this one directly, with examples last."""
        return self._dependents.get(folder, [])

    def reached_from(self, folders: Iterable[str]) -> list[str]:
        """Return some modules and all that they depend on, directly or through others."""
        reached = list(folders)
        for user in reached:
            reached += [used.text for used in self.dependencies(user) if used.text not in reached]
        return reached

    def in_dependency_order(self, folders: Iterable[str]) -> list[str]:
        """Each module after those that it uses. A cycle is cut where the walk closes it."""
        wanted = set(folders)
        order: dict[str, None] = {}
        entered = set()
        waiting = sorted(wanted, reverse=True)
        while waiting:
            if (folder := waiting[-1]) in entered:
                order[waiting.pop()] = None
                continue
            entered.add(folder)
            used = {claim.text for claim in self.dependencies(folder)}
            waiting += sorted(used & wanted - entered, reverse=True)
        return list(order)

    @cached_property
    def _packages(self) -> dict[str, list[Package]]:
        names = ("package.json", "pyproject.toml", "Cargo.toml", "go.mod")
        self.tree.texts(join(folder, name) for folder in self._known for name in names)
        return {folder: packages_in(self.tree, folder) for folder in (*self.folders, ROOT)}

    @cached_property
    def _folder_by_package(self) -> dict[tuple[str, str], str]:
        pairs = reversed(self._packages.items())
        return {(p.ecosystem, p.name): folder for folder, found in pairs for p in found if p.name}

    @cached_property
    def _root_is_package(self) -> bool:
        return bool(self.module(ROOT).entry_points)

    @cached_property
    def _dependents(self) -> dict[str, list[Claim]]:
        users: dict[str, list[Claim]] = {}
        for folder in (ROOT, *sorted(self.folders, key=is_example)):
            for used in self.dependencies(folder):
                users.setdefault(used.text, []).append(used._replace(text=folder))
        return users

    def _declared(self, folder: str) -> list[Claim]:
        return [
            Claim(used, package.manifest)
            for package in self._packages[folder]
            for name in package.requires
            if (used := self._folder_by_package.get((package.ecosystem, name), folder)) != folder
        ]

    def _imported(self, folder: str) -> list[Claim]:
        # The root holds the programs and also shared helpers, so an edge to it would close a
        # cycle through nearly every module.
        return [
            Claim(used, file)
            for file, imported in self._imports.of(self.files(folder) if self.folders else [])
            if (used := self.holder(imported)) not in (folder, ROOT)
        ]

    def _readme_opening(self, folder: str) -> Claim | None:
        readme = join(folder, "README.md")
        lines = self.tree.text(readme).partition("\n## ")[0].split("\n")
        fences = Fences()
        opening = "\n".join(takewhile(lambda line: not fences.covers(line), lines))
        blocks = (re.sub(r"(?m)^# .*", "", block).strip() for block in opening.split("\n\n"))
        prose = (one_line(block) for block in blocks if block[:1].isalpha() or block[:2] == "**")
        sentences = (re.split(r"(?<=\w\w[.!?]) (?=[A-Z])", text)[0] for text in prose)
        return next((Claim(text, readme) for text in sentences if text.endswith(".")), None)

    def _conventional_entries(self, folder: str) -> list[Claim]:
        names = ("__init__.py", "main.py", "mod.rs", f"{name_of(folder)}.go")
        files = (path for name in names if (path := join(folder, name)) in self.tree.files)
        named = [Claim(path, "its name", observed=False) for path in files]
        return npm.conventional_entries(self.tree, folder) + go.programs(self.tree, folder) + named

    def _commands(self, folder: str) -> list[Claim]:
        """Return what the maps say, then the manifests, then CI. A test is guessed only last."""
        team = self._team_commands
        packaged = [command for package in self._packages[folder] for command in package.commands]
        mapped = team.in_maps(folder)
        covered = {purpose_of(command.text) for command in mapped}
        if "test" in covered:
            covered.add("build")
        declared = [*self._tasks(folder), *(command for command in packaged if command.observed)]
        found = mapped + [c for c in declared if purpose_of(c.text) not in covered]
        if not _tests(found):
            found += team.in_ci(folder)
        if not _tests(found) and not (folder and self._teams_root_tests(folder)):
            guesses = [command for command in packaged if not command.observed]
            if not packaged:
                guesses = go.commands(self.tree, folder) + python.pytest_commands(self.tree, folder)
            found += [guess for guess in guesses if purpose_of(guess.text) not in covered]
        return [command for command in found if not team.forbids(folder, command.text)]

    def validation(self, folder: str) -> list[Claim]:
        """Return a module's commands, with the root's that apply if it has no test of its own."""
        own = self.module(folder).commands
        if not folder or _tests(own):
            return own
        if own:
            inherited = self._teams_root_tests(folder)
        else:
            files = self.tree.under(folder)
            inherited = [c for c in self.module(ROOT).commands if is_for(c.text, files)]
        return own + [c for c in inherited if not self._team_commands.forbids(folder, c.text)]

    def _teams_root_tests(self, folder: str) -> list[Claim]:
        """Return the test command of the root's map, or else of CI, if it can test a module."""
        team, files = self._team_commands, self.tree.under(folder)
        tests = _tests(team.in_maps(ROOT)) or team.in_ci(ROOT)
        return [command for command in tests if is_for(command.text, files)]

    @cached_property
    def _team_commands(self) -> TeamCommands:
        return TeamCommands(self.tree, {folder: self.name(folder) for folder in self._known})

    def _tasks(self, folder: str) -> Iterator[Claim]:
        for runner, program in ((MAKE, "make"), (JUST, "just")):
            if file := runner.file_in(self.tree, folder):
                place = f" -C {quote(folder)}" if runner is MAKE else f" -f {quote(file)}"
                run = program + place if folder else program
                checks = checks_among(runner.definitions(self.tree, file).targets)
                yield from (Claim(f"{run} {name}", file) for name in checks if name != "build")


def is_example(folder: str) -> bool:
    """Whether a module only shows how the others are used."""
    return bool(re.search(_EXAMPLES, folder))


def validation_scope(inventory: Inventory, paths: Iterable[str]) -> list[ValidationStep]:
    """The steps for changed paths. Ledgers and exempt files need none."""
    return steps_for(inventory, set(map(inventory.holder, work_in(inventory.tree.project, paths))))


def steps_for(inventory: Inventory, changed: set[str]) -> list[ValidationStep]:
    """The changed modules, their dependents, then dependent examples, each in dependency order."""
    affected = sorted(changed)
    for folder in affected:
        affected += [
            user.text for user in inventory.dependents(folder) if user.text not in affected
        ]
    order = inventory.in_dependency_order(affected)
    steps, run = [], set[str]()
    for folder in sorted(order, key=lambda f: 0 if f in changed else 1 + is_example(f)):
        used = [shown(c.text) for c in inventory.dependencies(folder) if c.text in affected]
        claims = inventory.validation(folder)
        commands = [claim.text for claim in claims]
        guessed = [claim.text for claim in claims if not claim.observed]
        repeats = bool(commands) and run.issuperset(commands)
        steps.append(
            ValidationStep(shown(folder), folder in changed, used, commands, guessed, repeats)
        )
        run.update(commands)
    return steps


def propose_module_globs(project: Project) -> list[str]:
    """Globs for the config's `modules`, from workspace manifests and the usual layouts."""
    return proposed_globs(Tree.of_worktree(project))


def module_folders(tree: Tree) -> list[str]:
    """The configured modules, or those that `init` would propose, and folders with a ledger."""
    globs = tree.project.config.modules or proposed_globs(tree)
    folders = {folder for glob in globs for folder in _folders(tree, glob)}
    folders.update(parent(ledger) for ledger in tree.ending_with(MODULE_LEDGER))
    return sorted(folder for folder in folders if top_of(folder) not in ("", OUR_FOLDER))


def proposed_globs(tree: Tree) -> list[str]:
    globs = [glob for ecosystem in ECOSYSTEMS for glob in _workspace(tree, ecosystem)]
    layouts = USUAL_LAYOUTS + (GO_LAYOUTS if "go.mod" in tree.files else ())
    for glob in (*layouts, *_lone_packages(tree)):
        # A workspace that says which of these folders count knows best.
        is_declared = any(is_within(known, parent(glob) or glob) for known in globs)
        if _folders(tree, glob) and not is_declared:
            globs.append(glob)
    covered = {folder for glob in globs if "*" in glob for folder in _folders(tree, glob)}
    return [glob for glob in dict.fromkeys(globs) if glob not in covered]


def _folders(tree: Tree, glob: str) -> list[str]:
    return [path for path in tree.glob(glob) if path and path in tree.folders]


def _workspace(tree: Tree, ecosystem: Ecosystem) -> Iterator[str]:
    """The workspace's globs, spelt out where the config's simpler syntax cannot say the same."""
    declared = ecosystem.members(tree)
    left_out = {
        folder for glob in declared if glob[:1] == "!" for folder in tree.glob(join(ROOT, glob[1:]))
    }
    spelt_out = set()
    for glob in (join(ROOT, glob) for glob in declared if glob[:1] != "!"):
        matches = _folders(tree, glob)
        members = {f for f in matches if f not in left_out and has_manifest(tree, f, ecosystem)}
        if "**" in glob:
            spelt_out |= {folder for folder in members if _SAMPLES.isdisjoint(folder.split("/"))}
        elif "*" in glob and len(members) > len(matches) / 2:
            yield glob
        else:
            spelt_out |= members
    for folder in sorted(spelt_out):
        siblings = _folders(tree, f"{parent(folder)}/*")
        whole = len(siblings) > 1 and spelt_out.issuperset(siblings)
        yield f"{parent(folder)}/*" if whole else folder


def _lone_packages(tree: Tree) -> list[str]:
    """Top-level folders with a manifest of their own, as in `backend/` beside `frontend/`."""
    return [
        folder
        for folder in _folders(tree, "[!.]*")
        if name_of(folder) not in _SAMPLES
        and any(has_manifest(tree, folder, ecosystem) for ecosystem in ECOSYSTEMS)
    ]


def _distinct(claims: Iterable[Claim]) -> list[Claim]:
    """The first claim of each text."""
    first: dict[str, Claim] = {}
    for claim in claims:
        first.setdefault(claim.text, claim)
    return list(first.values())


def _tests(commands: list[Claim]) -> list[Claim]:
    return [command for command in commands if purpose_of(command.text) == "test"]
