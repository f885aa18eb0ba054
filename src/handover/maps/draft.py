"""The first maps of a repository, from its inventory. Nothing that exists is replaced."""

import os
import re
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from handover.files import decode, newline_of
from handover.ledger.escape import escape_code, escape_imports, escape_inline
from handover.ledger.state import State
from handover.maps.chain import MAP_NAMES, ROOT_MAP, chain_among, map_in
from handover.maps.documents import is_foreign
from handover.maps.inventory import Inventory, is_example
from handover.maps.manifests.package import Claim
from handover.maps.references.markdown import read_references
from handover.maps.references.model import NameReference
from handover.maps.team_commands import purpose_of
from handover.maps.tree import Tree
from handover.model import Field
from handover.paths import ROOT, below, join, name_of, parent, top_of, upwards
from handover.project import Project
from handover.render import one_line, render
from handover.secrets import redact
from handover.text.marked import holds_only_blocks

_MOST_ROWS = 40
_MOST_ITEMS = 8
_LONGEST_QUOTE = 200


class Specialist(NamedTuple):
    """A subagent for one module."""

    name: str
    description: str
    instructions: str


class Drafted(NamedTuple):
    written: list[str]
    kept: list[str]
    """Files that were already there, and are as they were."""


class Draft:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.inventory = Inventory(Tree.of_worktree(project))
        self._state = State.load(project)

    def write(self, more: Mapping[str, str], *, dry_run: bool = False) -> Drafted:
        """Write the maps that are missing, and those of `more` (path to text) that are."""
        files = {self._maps[ROOT]: self._root()}
        files |= {path: self._local(folder) for folder, path in self._maps.items() if folder}
        files |= more
        new = {path: text for path, text in files.items() if not self._exists(path)}
        if block := self._lone_block():
            drafted = f"{files[ROOT_MAP]}\n".replace("\n", newline_of(block))
            new[ROOT_MAP] = drafted + block.removeprefix("\ufeff")
        for path in new:
            self.project.inside(path)
        if not dry_run:
            for path, text in new.items():
                self.project.write(path, text)
        return Drafted([path for path in files if path in new], [p for p in files if p not in new])

    def specialists(self) -> list[Specialist]:
        """One for each module, named after its folder, or its whole path if that is taken."""
        folders = self.inventory.folders
        taken = Counter(_slug(name_of(folder)) for folder in folders)
        return [
            self._specialist(f, _slug(name_of(f) if taken[_slug(name_of(f))] == 1 else f))
            for f in folders
        ]

    def _exists(self, path: str) -> bool:
        return path in self.inventory.tree or os.path.lexists(self.project.root / path)

    @cached_property
    def _maps(self) -> dict[str, str]:
        """The map of the root, and of each module that has one or has something to say in one."""
        found = {ROOT: map_in(self._exists, ROOT) or ROOT_MAP}
        for folder in self.inventory.folders:
            if existing := map_in(self._exists, folder) or self._map_below(folder):
                found[folder] = existing
            elif self._has_something_to_say(folder):
                found[folder] = join(folder, ROOT_MAP)
        return found

    def _map_below(self, folder: str) -> str | None:
        """Return a map inside a module, such as `src/AGENTS.md`, which serves as the module's."""
        inside = (path for path in self.inventory.files(folder) if name_of(path) in MAP_NAMES)
        own = [path for path in inside if not is_foreign(below(folder, path))]
        return min(own, key=lambda path: path.count("/"), default=None)

    def _has_something_to_say(self, folder: str) -> bool:
        """Whether a module has notes, or is no example and has a purpose, a check or dependents."""
        if self._recorded("rules", folder) or self._recorded("warnings", folder):
            return True
        inventory = self.inventory
        module = inventory.module(folder)
        is_checked = any(purpose_of(command.text) != "build" for command in module.commands)
        is_known = is_checked or module.purpose or inventory.dependents(folder)
        return bool(is_known) and not is_example(folder)

    def _lone_block(self) -> str:
        """The root map's text if it is only the block that `init` wrote, which is no map yet."""
        file = self.project.root / ROOT_MAP
        text = decode(file.read_bytes()) if file.is_file() and not file.is_symlink() else ""
        return text if holds_only_blocks(text) else ""

    def _root(self) -> str:
        inventory = self.inventory
        families = self._families()
        grouped = {folder for members in families.values() for folder in members}
        alone = [folder for folder in inventory.folders if folder not in grouped]
        return self._render(
            "root.md.j2",
            ROOT,
            rows=[(inventory.module(folder), self._maps.get(folder, "")) for folder in alone],
            grouped={
                family: (len(members), not self._maps.keys().isdisjoint(members))
                for family, members in sorted(families.items())
            },
        )

    def _families(self) -> dict[str, list[str]]:
        """Return the modules that share a row of the root's table, by the folder that holds them.

        Examples always do. So do others while the table is long, those with the fewest maps first.
        """
        families: dict[str, list[str]] = {}
        for folder in self.inventory.folders:
            outermost = next(filter(is_example, reversed(upwards(parent(folder)))), parent(folder))
            families.setdefault(outermost, []).append(folder)

        def worth(family: str) -> tuple[bool, float, int]:
            members = families[family]
            mapped = len(self._maps.keys() & members) / len(members)
            return not is_example(family), mapped, -len(members)

        rows, shared = len(self.inventory.folders), {}
        for family in sorted(families, key=worth):
            if family and len(families[family]) > 1 and (is_example(family) or rows > _MOST_ROWS):
                shared[family] = families[family]
                rows -= len(families[family]) - 1
        return shared

    def _local(self, folder: str) -> str:
        inventory = self.inventory
        by_default = inventory.module(ROOT).owners
        return self._render(
            "local.md.j2",
            folder,
            reviewers=[each for each in inventory.module(folder).owners if each not in by_default],
            is_validated=any(command.observed for command in inventory.validation(folder)),
            nested=inventory.nested(folder),
            dependencies=inventory.dependencies(folder),
            dependents=inventory.dependents(folder),
            rules=self._recorded("rules", folder),
            traps=self._recorded("warnings", folder),
        )

    def _specialist(self, folder: str, name: str) -> Specialist:
        maps = {self._maps[place] for place in (ROOT, folder) if place in self._maps}
        maps.update(chain_among(self._exists, folder))
        return Specialist(
            f"{name or 'module'}-specialist",
            f"Works in the module {one_line(folder)}. Use when a task is confined to that folder.",
            self._render("specialist.md.j2", folder, maps=sorted(maps, key=lambda m: m.count("/"))),
        )

    def _recorded(self, field: Field, folder: str) -> list[Claim]:
        live = (state for state in self._state.live(field) if state.record.module == folder)
        return [Claim(state.item.text, state.ref) for state in live]

    def _render(self, template: str, folder: str, **context: object) -> str:
        inner = (below(folder, file) for file in self.inventory.files(folder))
        own = sorted({top_of(file) for file in inner if "/" in file and file[0] != "."})
        text = render(
            f"maps/{template}",
            self.project.root,
            module=self.inventory.module(folder),
            folders=own,
            most=_MOST_ITEMS,
            code=_code,
            quote=_quote,
            **context,
        )
        return escape_imports(redact(text))


def _slug(text: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", text.lower()))


def _code(text: str) -> str:
    return f"`{escape_code(text)}`"


def _quote(text: str) -> str:
    """Someone's words as one line of text. What they refer to is not a claim of the map's."""
    line = re.sub(r"!?\[([^\[\]]*)\]\([^()]*\)", r"\1", redact(one_line(text)))
    if len(line) > _LONGEST_QUOTE:
        line = f"{line[:_LONGEST_QUOTE].rsplit(' ', 1)[0]} …"
    refers = any(not isinstance(r, NameReference) for r in read_references(line).references)
    quoted = escape_inline(line, also="|")
    return f'"{quoted}"{" <!-- handover:ignore -->" if refers else ""}'
