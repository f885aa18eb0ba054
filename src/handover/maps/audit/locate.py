"""Finding what a path in a document means, in all the ways that writers mean one."""

from collections.abc import Iterable
from functools import cached_property

from handover.git.ignore import IgnoreRules
from handover.maps.audit.past import Past, Removal
from handover.maps.chain import upwards
from handover.maps.documents import Document
from handover.maps.references.model import Place
from handover.maps.references.paths import has_extension, is_glob
from handover.maps.tree import Paths, is_within, join, parent

# Imports and site links leave out the ending, and TypeScript imports `a.ts` as `a.js`.
_ENDINGS = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".py", ".rs", ".go", ".md", ".mdx")
_MOST_LINKS = 8


class Locator:
    """Looks for paths in the repository as it is, and as it was."""

    def __init__(self, past: Past) -> None:
        self.tree = past.tree
        self.past = past

    def exists(self, path: str) -> bool:
        """Whether a path or glob from the root names something, or something we cannot see into."""
        if path in self.tree or (is_glob(path) and self.tree.glob(path)):
            return True
        if any(form in self.tree.files for form in _other_endings(path)):
            return True
        return self.real(path) in self.tree or self._is_opaque(path)

    def real(self, path: str) -> str:
        """A path with the symbolic links among its folders followed."""
        for _ in range(_MOST_LINKS):
            link = next((above for above in upwards(path)[1:] if above in self.tree.files), None)
            if not link or (target := self.tree.link_target(link)) is None:
                break
            path = join(target, path[len(link) + 1 :])
        return path

    def anywhere(self, path: str) -> list[str]:
        """What has these last segments, as in "in `ui/`, edit `theme.go`"."""
        tail = tail_of(path)
        return [
            found for form in (tail, *_other_endings(tail)) for found in with_tail(self.tree, form)
        ]

    def removed_at(self, places: list[str]) -> str | None:
        """What the first of these paths or globs from the root used to name."""
        removed = self.past.removed
        for place in filter(is_inside, places):
            found = removed.glob(place) if is_glob(place) else [place] if place in removed else []
            if gone := [path for path in found if path not in self.tree]:
                return self.past.newest(gone)
        return None

    def lost_ignore_rule(self, path: str) -> Removal | None:
        """The removal of a rule that ignored just this path: all that git knew of a built file."""
        losses = (
            where
            for where, rule in self._lost_ignore_rules
            if is_within(path, parent(where.path)) and f"/{path}".endswith(f"/{rule}")
        )
        return next(losses, None)

    def is_generated(self, paths: Iterable[str]) -> bool:
        """Whether git would ignore any of these paths."""
        return any(self._ignored.cover(path.replace("*", "x")) for path in paths if is_inside(path))

    def folder_of(self, document: Document, place: Place) -> str | None:
        """Where a series of `cd` leads, if that is a folder of the repository."""
        folder: str | None = None
        for step in place.steps:
            starts = [] if folder is None else [folder]
            # Writers often give each `cd` from the top, as if the earlier ones had not been run.
            places = (join(start, step) for start in (*starts, *upwards(document.folder)))
            folder = next((path for path in places if path in self.tree.folders), None)
            if folder is None:
                break
        return folder

    def _is_opaque(self, path: str) -> bool:
        above = upwards(path)
        return ".git" in above or not set(self.tree.submodules).isdisjoint(above)

    @cached_property
    def _lost_ignore_rules(self) -> list[tuple[Removal, str]]:
        files = [*self.tree.ending_with(".gitignore"), *self.past.removed.ending_with(".gitignore")]
        return [
            (edit.where, rule.strip("/"))
            for edit in self.past.edits(files)
            for rule in set(edit.old.split("\n")) - set(edit.new.split("\n"))
        ]

    @cached_property
    def _ignored(self) -> IgnoreRules:
        return IgnoreRules(self.tree.project.repo)


def is_inside(path: str) -> bool:
    return bool(path) and path.partition("/")[0] not in ("..", "")


def tail_of(path: str) -> str:
    """A path without the `./`, `../` or `/` that say where it starts."""
    return "/".join(part for part in join("", path).split("/") if part not in ("", ".."))


def with_tail(paths: Paths, tail: str) -> list[str]:
    """What a path or glob names, starting in any folder."""
    return paths.glob(f"**/{tail}") if is_glob(tail) else paths.ending_with(tail)


def _other_endings(path: str) -> list[str]:
    if path.endswith((".js", ".jsx")):
        return [f"{path.rpartition('.')[0]}{ending}" for ending in (".ts", ".tsx")]
    return [] if has_extension(path) or is_glob(path) else [path + ending for ending in _ENDINGS]
