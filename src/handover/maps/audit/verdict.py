"""A reference that does not resolve, and how that is told to the user."""

import posixpath
from typing import NamedTuple

from handover.findings import Finding
from handover.maps.audit.past import Removal
from handover.maps.documents import Document
from handover.maps.references.model import PathReference, Reference
from handover.maps.references.paths import is_glob, path_in
from handover.maps.tree import is_within, join, parent
from handover.render import listing

_NOUNS = {"link": "the link to ", "import": "the import of "}
_SILENCE = "If it is meant, put `<!-- handover:ignore -->` on the line."


class Dead(NamedTuple):
    reference: Reference
    finding: Finding
    replacement: str = ""
    """What to write instead of the reference's text, if there is no doubt."""


def dead(document: Document, reference: Reference, message: str, hint: str = "") -> Dead:
    """A reference that is surely broken."""
    finding = Finding("map-reference", message, "error", document.path, reference.line, hint)
    return Dead(reference, finding)


def doubtful(document: Document, reference: Reference, message: str) -> Dead:
    """A reference that may be an example, a file made at run time, or another repository's."""
    finding = Finding("map-unresolved", message, "warning", document.path, reference.line, _SILENCE)
    return Dead(reference, finding)


def subject(reference: PathReference) -> str:
    shown = reference.path if reference.form == "diagram" else reference.text
    return f"{_NOUNS.get(reference.form, '')}`{shown}`"


def removed(document: Document, reference: PathReference, removal: Removal) -> Dead:
    """A path that existed, with the commit that took it and its new place."""
    places = removal.moved_to
    actual = "it" if removal.path == reference.path.strip("/") else removal.path
    moved = f"moved to {' or '.join(places) if len(places) < 3 else listing(list(places))}"
    what = f"{moved if places else 'was removed'} {removal.when}"
    if is_glob(reference.path):
        message = f"{subject(reference)} matches nothing: its last match, {removal.path}, {what}"
        return dead(document, reference, message)
    verb = "is broken" if reference.form in _NOUNS else "is gone"
    found = dead(document, reference, f"{subject(reference)} {verb}: {actual} {what}")
    if len(places) != 1 or not (new := _rewritten(document, reference, removal.path, places[0])):
        return found
    hint = f"`handover map audit --fix` changes it to `{new}`."
    return Dead(reference, found.finding._replace(hint=hint), new)


def _rewritten(document: Document, reference: PathReference, old: str, new: str) -> str:
    """The new place, written the way that the old one was."""
    text = reference.text
    slash = "/" if text.endswith("/") else ""
    bare = text.strip("/").removeprefix("./")
    if "{" in text or path_in(new) != new:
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
        return f"{dot}{new.removeprefix(start).lstrip('/')}{slash}"
    # A diagram would have to be redrawn, and a command may run in another folder.
    return f"{new}{slash}" if reference.form in ("span", "prose") else ""
