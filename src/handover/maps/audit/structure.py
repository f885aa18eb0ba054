"""Modules that no map mentions, and structure that changed while its map did not."""

import re
from collections.abc import Iterator
from itertools import groupby

from handover.findings import Finding
from handover.maps.chain import ROOT_MAP, chain_among, map_in
from handover.maps.documents import Document
from handover.maps.inventory import Inventory
from handover.maps.structure import changes_since
from handover.maps.tree import is_within, name_of, parent
from handover.render import listing

_MOST_NAMED = 12


def unmapped_modules(inventory: Inventory, documents: list[Document]) -> Iterator[Finding]:
    """One finding for each folder of modules, so that fifty examples are not fifty findings."""
    maps = [document for document in documents if document.kind in ("map", "import")]
    if not maps:
        hint = "`handover map draft` writes a first one."
        yield Finding("map-module", f"the repository has no {ROOT_MAP}", hint=hint)
        return
    words = {document.path: _marked_words(document.text) for document in maps}
    exists = inventory.tree.files.__contains__

    def is_mentioned(folder: str) -> bool:
        if map_in(exists, folder):
            return True
        anywhere = {folder, f"{parent(folder)}/*", inventory.module(folder).name} - {
            name_of(folder)
        }
        # Above the module, its last name is enough, as in a tree diagram.
        return any(
            not anywhere.isdisjoint(words[d.path])
            or (is_within(folder, d.home) and name_of(folder) in words[d.path])
            for d in maps
        )

    unmapped = sorted((f for f in inventory.folders if not is_mentioned(f)), key=parent)
    for above, group in groupby(unmapped, key=parent):
        folders = list(group)
        nearest = [ROOT_MAP, *chain_among(exists, above)][-1]
        yield Finding(
            "map-module",
            f"no map mentions the module{'s' * (len(folders) > 1)} {listing(folders, _MOST_NAMED)}",
            path=inventory.tree.link_target(nearest) or nearest,
            hint="Add a line to this map, or let `handover map draft` write local ones.",
        )


def unrecorded_changes(inventory: Inventory, base: str) -> Iterator[Finding]:
    """How commands change is left to the references, which tell whether the map's still run."""
    for change in changes_since(inventory, base):
        if not change.map_changed and change.kind != "validation" and change.map in inventory.tree:
            message = f"{change.text}, and this map did not change"
            yield Finding("map-structure", message, path=change.map, hint="Is it still right?")


def _marked_words(text: str) -> set[str]:
    """Names that are set apart from prose, and every run of segments in a path."""
    words = set(re.findall(r"(?:[`*\[]|[─|] )([\w@./-]++)", text))
    for path in set(re.findall(r"[\w@.*/-]+", text)):
        parts = path.rstrip(".").split("/")[:12] if "/" in path else []
        ends = range(len(parts) + 1)
        words.update("/".join(parts[start:end]) for end in ends for start in range(end))
    return words
