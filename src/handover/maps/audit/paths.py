"""Judging a path in a code span, in prose or in a command.

A writer may mean it from any folder, or only as an example. So it is an error only when it is
found nowhere, and history shows which file was meant.
"""

from handover.maps.audit import verdict
from handover.maps.audit.locate import Locator, is_inside, tail_of, with_tail
from handover.maps.audit.past import Past
from handover.maps.audit.verdict import Dead
from handover.maps.chain import upwards
from handover.maps.documents import Document
from handover.maps.references.model import PathReference
from handover.maps.references.paths import alternatives, has_extension, is_glob, sounds_made_up
from handover.maps.tree import is_within, join, parent


def judge_path(document: Document, reference: PathReference, locator: Locator) -> Dead | None:
    starts = upwards(document.folder)
    if reference.place.steps:
        folder = locator.folder_of(document, reference.place)
        if folder is None:
            return None
        starts = [folder, *starts]
    if reference.path.startswith("/"):
        # A route or an absolute path, unless it names a file that the repository had.
        starts = [""] if has_extension(reference.path) else []
    paths = [] if reference.stance == "forbidden" else alternatives(reference.path)
    verdicts = (_judge(document, reference._replace(path=path), starts, locator) for path in paths)
    return next(filter(None, verdicts), None)


def never_tracked(
    document: Document, reference: PathReference, path: str, locator: Locator
) -> Dead | None:
    """The verdict on a path, from the root, whose folder exists and which git never had."""
    if not has_extension(path) and not reference.text.endswith("/"):
        return None
    if reference.stance != "plain" or sounds_made_up(reference.path) or " " in path:
        return None
    if lost := locator.lost_ignore_rule(path):
        message = f"`{reference.path}` is gone: {lost.path} stopped ignoring it {lost.when}"
        return verdict.dead(document, reference, message)
    return verdict.doubtful(document, reference, f"`{reference.path}` is not in the repository")


def _judge(
    document: Document, reference: PathReference, starts: list[str], locator: Locator
) -> Dead | None:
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
        if past.is_told_of(document, reference, past.commit_of(gone)):
            return None
        if locator.is_generated([*places, gone]):
            return None
        return _removed(document, reference, gone, past, guessed=gone not in places)
    if elsewhere or _depth(reference) == 1 or document.kind == "doc":
        return None
    # Without history, a folder that is missing too may have been removed.
    shallow = locator.past.repo.is_shallow
    housed = [place for place in places if shallow or parent(place) in locator.tree.folders]
    if not housed or locator.is_generated(places):
        return None
    return never_tracked(document, reference, housed[0], locator)


def _removed(
    document: Document, reference: PathReference, gone: str, past: Past, *, guessed: bool
) -> Dead:
    removal = past.removal(gone)
    found = verdict.removed(document, reference, removal)
    # An example of how files are named holds whether or not that file is still there.
    pattern = guessed and reference.stance == "example" and _depth(reference) == 1
    if pattern or past.was_reworded(document.path, reference.text, gone):
        return verdict.doubtful(document, reference, found.finding.message)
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
    if gone and (depth > 1 + foreign or beside):
        return gone
    if not gone and named and depth > foreign and not reference.path.startswith("/"):
        tail = tail_of(reference.path)
        similar = [path for path in with_tail(past.removed, tail) if path not in locator.tree]
        if foreign:
            similar = [path for path in similar if is_within(path, document.folder.split("/")[0])]
        near = [path for path in similar if is_within(path, document.folder)]
        gone = past.newest(near or similar) if similar else None
        if near and document.folder and document.kind == "map" and not is_glob(tail):
            return gone
    # Some file of that name was bound to be deleted some day.
    return gone if gone and past.was_named(document.path, reference.text, gone) else None


def _depth(reference: PathReference) -> int:
    """How many segments a path spells out. The more, the less likely a match by chance."""
    return max(1, sum(part.strip("*") != "" for part in tail_of(reference.path).split("/")))
