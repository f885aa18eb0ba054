"""Judging the paths that a document names, in code spans, prose, commands, links and diagrams.

A link says exactly where its target is. Any other path may be meant from any folder, or only as
an example. So it is an error only when it is found nowhere, and history shows which file was meant.
"""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from handover.findings import Finding
from handover.maps.audit.history import Locator, Past, Removal, is_inside, tail_of, with_tail
from handover.maps.documents import Document
from handover.maps.references.markdown import closest_anchor, has_anchor
from handover.maps.references.model import (
    Diagram,
    PathReference,
    Reference,
    alternatives,
    has_extension,
    is_glob,
    path_in,
    sounds_made_up,
)
from handover.maps.tree import Listing, Tree
from handover.paths import ROOT, below, is_within, join, name_of, parent, top_of, upwards
from handover.render import listing

_NOUNS = {"link": "the link to ", "import": "the import of "}
_SILENCE = "If it is meant, put `<!-- handover:ignore -->` on the line."


class BrokenReference(NamedTuple):
    """A reference that does not resolve, and how that is told to the user."""

    reference: Reference
    finding: Finding
    replacement: str = ""
    """What to write instead of the reference's text, if there is no doubt."""


class _Rooting(NamedTuple):
    start: str
    entries: list[PathReference]
    spelt_out: bool
    """False when the start is a guess from the entries' names."""

    def fit(self, *known: Listing) -> int:
        places = (join(self.start, entry.path) for entry in self.entries)
        return sum(any(place in paths for paths in known) for place in places)


def judge_path(
    document: Document, reference: PathReference, locator: Locator
) -> BrokenReference | None:
    starts = upwards(document.folder)
    if reference.place.steps:
        folder = locator.folder_of(document, reference.place)
        if folder is None:
            return None
        starts = [folder, *starts]
    if reference.path.startswith("/"):
        # A route or an absolute path, unless it names a file that the repository had.
        starts = [""] if has_extension(reference.path) else []
    paths = [] if reference.claim == "forbidden" else alternatives(reference.path)
    judged = (_judge(document, reference._replace(path=path), starts, locator) for path in paths)
    return next(filter(None, judged), None)


def judge_link(
    document: Document, reference: PathReference, locator: Locator
) -> BrokenReference | None:
    path = reference.path
    rooted = path.startswith("/")
    from_root = join(ROOT, path.lstrip("/"))
    target = from_root if rooted else join(document.folder, path) if path else document.path
    if locator.exists(target):
        return _judge_anchor(document, reference, locator.real(target), locator.tree)
    # An agent also tries the root, whatever a browser makes of the link.
    if not is_inside(target) or locator.exists(from_root) or locator.is_generated([target]):
        return None
    if gone := locator.removed_at([target, from_root]):
        return _removed(document, reference, locator.past.removal(gone))
    # The rest may be a route of a web site, a package's name, or an example.
    only_markdown = rooted or reference.form == "import"
    is_file = path.endswith((".md", ".mdx")) if only_markdown else has_extension(path)
    if not is_file or path.endswith(".html") or not path_in(path.replace(" ", "-")):
        return None
    is_example = reference.claim == "example" and sounds_made_up(path)
    if is_example or reference.claim in ("disowned", "forbidden"):
        return None
    message = f"{_subject(reference)} is broken: there is no {target}"
    similar = locator.tree.ending_with(name_of(target))
    return surely_broken(
        document, reference, message, f"Did you mean {similar[0]}?" if len(similar) == 1 else ""
    )


def judge_diagram(
    document: Document, diagram: Diagram, locator: Locator
) -> Iterator[BrokenReference]:
    """Judge a tree diagram. The entries that exist say where it is rooted."""
    tree, past = locator.tree, locator.past
    rootings = list(_rootings(document, diagram.entries, locator))
    if any(rooting.entries and rooting.fit(tree) == len(rooting.entries) for rooting in rootings):
        return
    rooting = max(rootings, key=lambda r: (r.fit(tree, past.removed), r.fit(tree)))
    places = (join(rooting.start, entry.path) for entry in rooting.entries)
    ignored = sum(place not in tree and locator.is_generated([place]) for place in places)
    # Otherwise it may be a template, or another project's layout.
    ours = rooting.fit(tree, past.removed) > (len(rooting.entries) - ignored) / 2
    for entry, place in _missing(rooting, locator):
        if gone := locator.removed_at([place]):
            is_sure, is_likely = ours and rooting.spelt_out, ours or rooting.spelt_out
            if is_sure or (is_likely and past.was_named(document.path, entry.text, gone)):
                yield _removed(document, entry, past.removal(gone))
        elif ours and document.kind != "doc" and parent(place) in tree.folders:
            # Diagrams skip levels, and folder names in them do not always line up.
            nearby = any(is_within(p, parent(parent(place))) for p in locator.anywhere(entry.text))
            if not nearby and (found := _never_tracked(document, entry, place, locator)):
                yield found


def surely_broken(
    document: Document, reference: Reference, message: str, hint: str = ""
) -> BrokenReference:
    """A reference that is surely broken."""
    finding = Finding("map-reference", message, "error", document.path, reference.line, hint)
    return BrokenReference(reference, finding)


def _judge(
    document: Document, reference: PathReference, starts: list[str], locator: Locator
) -> BrokenReference | None:
    places = [join(start, reference.path.lstrip("/")) for start in starts]
    if any(map(locator.exists, places)) or not any(map(is_inside, places)):
        return None
    elsewhere = locator.anywhere(reference.path)
    if elsewhere:
        gone = _displaced(document, reference, places, elsewhere, locator)
    else:
        gone = _meant(document, reference, places, locator)
    if gone:
        past = locator.past
        if past.reports_removal(document, reference, past.commit_of(gone)):
            return None
        # An example that was written after the removal never meant this repository's file.
        if reference.claim == "example" and not past.was_named(document.path, reference.text, gone):
            return None
        if locator.is_generated([*places, gone]):
            return None
        return _judge_removed(document, reference, gone, past, guessed=gone not in places)
    if elsewhere or _depth(reference) == 1 or document.kind == "doc":
        return None
    # Without history, a folder that is missing too may have been removed.
    shallow = locator.past.repo.is_shallow
    housed = [place for place in places if shallow or _is_housed(place, locator.tree)]
    if not housed or locator.is_generated(places):
        return None
    return _never_tracked(document, reference, housed[0], locator)


def _never_tracked(
    document: Document, reference: PathReference, path: str, locator: Locator
) -> BrokenReference | None:
    """Judge a path, from the root, whose folder exists and which git never had."""
    if not has_extension(path) and not reference.text.endswith("/"):
        return None
    if reference.claim != "plain" or sounds_made_up(reference.path) or " " in path:
        return None
    if lost := locator.lost_ignore_rule(path):
        message = f"`{reference.path}` is gone: {lost.path} stopped ignoring it {lost.when}"
        return surely_broken(document, reference, message)
    return _doubtful(document, reference, f"`{reference.path}` is not in the repository")


def _is_housed(path: str, tree: Tree) -> bool:
    """Whether a missing path's folder exists, or at least its first two folders."""
    return parent(path) in tree.folders or "/".join(path.split("/")[:2]) in tree.folders


def _judge_removed(
    document: Document, reference: PathReference, gone: str, past: Past, *, guessed: bool
) -> BrokenReference:
    removal = past.removal(gone)
    found = _removed(document, reference, removal)
    # An example of how files are named holds whether or not that file is still there.
    pattern = guessed and reference.claim == "example" and _depth(reference) == 1
    if pattern or past.was_reworded(document.path, reference.text, gone):
        return _doubtful(document, reference, found.finding.message)
    rivals = past.removed.ending_with(tail_of(reference.path)) if guessed else []
    if found.replacement and any(past.removal(p).moved_to != removal.moved_to for p in rivals):
        return found._replace(finding=found.finding._replace(hint=""), replacement="")
    return found


def _displaced(
    document: Document,
    reference: PathReference,
    places: list[str],
    elsewhere: list[str],
    locator: Locator,
) -> str | None:
    """The removed path that a reference meant, though other paths end the same way."""
    if _depth(reference) == 1 and not (reference.form == "argument" and "/" in reference.path):
        # A name alone still leads the reader to a file, unless that has left the map's folder.
        if document.kind != "map" or any(is_within(path, document.folder) for path in elsewhere):
            return None
        places = places[:1]
    gone = locator.removed_at(places)
    return gone if gone and locator.past.was_named(document.path, reference.text, gone) else None


def _meant(
    document: Document, reference: PathReference, places: list[str], locator: Locator
) -> str | None:
    """The removed path that a reference surely meant."""
    past, depth = locator.past, _depth(reference)
    named = has_extension(reference.path) or reference.path.endswith("/")
    # Docs also describe their readers' projects, where any name may occur.
    foreign = document.kind == "doc"
    gone = locator.removed_at(places[:1] if foreign and depth == 1 else places)
    beside = gone == places[0] and document.kind == "map" and named
    # With this many segments, a path does not match a removed one by chance.
    telling_depth = 3 if foreign else 2
    if gone and (depth >= telling_depth or beside):
        return gone
    if not gone and named and depth >= telling_depth - 1 and not reference.path.startswith("/"):
        tail = tail_of(reference.path)
        similar = [path for path in with_tail(past.removed, tail) if path not in locator.tree]
        if foreign:
            similar = [path for path in similar if is_within(path, top_of(document.folder))]
        near = [path for path in similar if is_within(path, document.folder)]
        gone = past.newest(near or similar) if similar else None
        if near and document.folder and document.kind == "map" and not is_glob(tail):
            return gone
    # Some file of that name was bound to be deleted some day.
    return gone if gone and past.was_named(document.path, reference.text, gone) else None


def _depth(reference: PathReference) -> int:
    """How many segments a path spells out. The more, the less likely a match by chance."""
    return max(1, sum(part.strip("*") != "" for part in tail_of(reference.path).split("/")))


def _judge_anchor(
    document: Document, reference: PathReference, target: str, tree: Tree
) -> BrokenReference | None:
    if not reference.anchor or not target.endswith(".md") or target not in tree.files:
        return None
    text = tree.text(tree.link_target(target) or target)
    if not text or has_anchor(text, reference.anchor):
        return None
    closest = closest_anchor(text, reference.anchor)
    link = f"{reference.text}#{reference.anchor}"
    message = f"the link to `{link}` is broken: {target} has no such heading"
    return surely_broken(
        document, reference, message, f"Did you mean `#{closest}`?" if closest else ""
    )


def _rootings(
    document: Document, entries: list[PathReference], locator: Locator
) -> Iterator[_Rooting]:
    folders = upwards(document.folder)
    yield from (_Rooting(start, entries, True) for start in folders)
    if entries and all(is_within(e.path, top := entries[0].path.rstrip("/")) for e in entries):
        # The top line may be the name of the repository or the package.
        inner = [entry._replace(path=entry.path[len(top) + 1 :]) for entry in entries[1:]]
        yield _Rooting(document.folder, inner, document.kind == "map")
        yield _Rooting("", inner, False)
    for entry in entries[:3]:
        tail = tail_of(entry.path)
        for found in locator.tree.ending_with(tail)[:50]:
            yield _Rooting(found.removesuffix(tail).rstrip("/"), entries, False)


def _missing(rooting: _Rooting, locator: Locator) -> Iterator[tuple[PathReference, str]]:
    """The entries that do not exist, without those inside one that does not."""
    missing: set[str] = set()
    for entry in rooting.entries:
        places = (join(rooting.start, path) for path in alternatives(entry.path))
        place = next((place for place in places if not locator.exists(place)), None)
        if place and missing.isdisjoint(upwards(place)):
            missing.add(place)
            if not locator.is_generated([place]):
                yield entry, place


def _doubtful(document: Document, reference: Reference, message: str) -> BrokenReference:
    """A reference that may be an example, a file made at run time, or another repository's."""
    finding = Finding("map-unresolved", message, "warning", document.path, reference.line, _SILENCE)
    return BrokenReference(reference, finding)


def _subject(reference: PathReference) -> str:
    text = reference.path if reference.form == "diagram" else reference.text
    return f"{_NOUNS.get(reference.form, '')}`{text}`"


def _removed(document: Document, reference: PathReference, removal: Removal) -> BrokenReference:
    """A path that existed, with the commit that took it and its new place."""
    places = removal.moved_to
    actual = "it" if removal.path == reference.path.strip("/") else removal.path
    moved = f"moved to {' or '.join(places) if len(places) < 3 else listing(list(places))}"
    what = f"{moved if places else 'was removed'} {removal.when}"
    if is_glob(reference.path):
        message = f"{_subject(reference)} matches nothing: its last match, {removal.path}, {what}"
        return surely_broken(document, reference, message)
    verb = "is broken" if reference.form in _NOUNS else "is gone"
    found = surely_broken(document, reference, f"{_subject(reference)} {verb}: {actual} {what}")
    if len(places) != 1 or not (new := _rewritten(document, reference, removal.path, places[0])):
        return found
    hint = f"`handover map audit --fix` changes it to `{new}`."
    return BrokenReference(reference, found.finding._replace(hint=hint), new)


def _rewritten(document: Document, reference: PathReference, old: str, new: str) -> str:
    """The new place, written the way that the old one was."""
    text = reference.text
    slash = "/" if text.endswith("/") else ""
    bare = text.strip("/").removeprefix("./")
    if "{" in text or path_in(new) != new or (slash and has_extension(new)):
        return ""
    if text.startswith("/") and reference.form != "diagram":
        return f"/{new}{slash}"
    dot = "./" if text.startswith("./") else ""
    beside = join(document.folder, text) == old
    if beside and (reference.form in _NOUNS or text.startswith("../")):
        path = posixpath.relpath(new, document.folder or ".")
        return f"{'' if path.startswith('../') else dot}{path}{slash}"
    start = old.removesuffix(bare).rstrip("/")
    in_place = reference.form != "diagram" or parent(new) == parent(old)
    if old.endswith(bare) and is_within(new, start) and in_place:
        return f"{dot}{below(start, new)}{slash}"
    # A diagram would have to be redrawn, and a command may run in another folder.
    return f"{new}{slash}" if reference.form in ("span", "prose") else ""
