"""Choosing the notes for the files that a tool reads or edits."""

import json
import os
import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from handover.delivery import notes
from handover.delivery.notes import IS_DELIVERED, MOST_AT_ONCE, OPENING, Note
from handover.files import decode
from handover.heard import Heard
from handover.ledger.index.file import IN_LIST
from handover.maps.chain import map_in
from handover.paths import join, upwards
from handover.render import listing
from handover.text.markdown import code

_ALWAYS_GIVEN = 2
"""How many of a file's notes are given whatever the prompt was."""
_GOOD_FIT = 0.7
"""A further note is given only if it fits the prompt this well: one word that few notes have."""
_MOST_FILES = 20
_LARGEST_FILE = 1_000_000


class Edit(NamedTuple):
    """Text before and after. With no old text, the whole file is replaced."""

    old: str
    new: str


class Touch(NamedTuple):
    """A file that a tool reads, or edits."""

    path: str
    """From the root."""
    edits: Sequence[Edit] = ()


def for_files(
    root: Path, index: sqlite3.Connection, heard: Heard, touches: list[Touch], loaded_map: str = ""
) -> str:
    """Return what to tell an agent that touches some files, or "".

    `loaded_map` is the name of the file that the agent loads by itself from the folders it enters.
    """
    given: list[Note] = []
    paths, closing = [], []
    for touch in touches[:_MOST_FILES]:
        about = _about(index, touch.path)
        told = {note.ref for note in about if note.ref in heard or note in given}
        unheard = [note for note in about if note.ref not in told]
        wanted = _being_edited(root, index, touch, unheard)
        # A file is introduced once, and again only when its notes have become others.
        is_new = bool(unheard) and heard.claim(f"{touch.path} {sorted(n.ref for n in about)}")
        if is_new:
            wanted += _best(about, told, heard.fits())
        wanted = [note for note in dict.fromkeys(wanted) if note.state != "gone"]
        chosen = [n for n in wanted[: MOST_AT_ONCE - len(given)] if heard.claim(n.ref)]
        rest = [note for note in unheard if note not in chosen]
        if rest and (is_new or len(chosen) < len(wanted)):
            closing.append(notes.count_of(rest, touch.path))
        if chosen or (rest and is_new):
            paths.append(code(touch.path))
        given += chosen
        closing += _unloaded_maps(root, heard, touch.path, loaded_map)
    if given:
        said = notes.as_text(root, index, f"about {listing(paths)}", given)
        return "\n".join([*said, *closing])
    return "\n".join([f"{OPENING}.", *closing]) if closing else ""


def _about(index: sqlite3.Connection, path: str) -> dict[Note, bool]:
    """Return the notes about a file, each with whether it is only about a folder above it."""
    query = f"""
        SELECT {", ".join(Note._fields)}, min(path != ?) FROM places JOIN items USING (ref)
        WHERE path {IN_LIST} AND {IS_DELIVERED} GROUP BY ref
    """
    rows = index.execute(query, [path, json.dumps(upwards(path)[:-1])])
    return {Note._make(row[:-1]): bool(row[-1]) for row in rows}


def _best(about: dict[Note, bool], told: set[str], fits: dict[str, float]) -> list[Note]:
    """Return the first few notes by kind and by fit to the prompt, and any that fit it well."""

    def rank(note: Note) -> tuple[float, str]:
        return fits.get(note.ref, 0) + note.urgency - (0.3 if about[note] else 0), note.time

    # A folder's notes would otherwise come a few at a time, with each file that is opened in it.
    folder_is_known = sum(about[note] and note.ref in told for note in about) >= _ALWAYS_GIVEN
    unheard = (note for note in about if note.ref not in told and note.state != "gone")
    ranked = sorted(unheard, key=rank, reverse=True)
    first = [note for note in ranked if not (about[note] and folder_is_known)][:_ALWAYS_GIVEN]
    return [note for note in ranked if note in first or fits.get(note.ref, 0) >= _GOOD_FIT]


def _being_edited(
    root: Path, index: sqlite3.Connection, touch: Touch, unheard: list[Note]
) -> list[Note]:
    """Return the notes whose definitions, or resting lines, the edits fall in."""
    if not touch.edits or not unheard:
        return []
    query = "SELECT ref, header, line, above, below FROM spans WHERE path = ?"
    if not (spans := index.execute(query, [touch.path]).fetchall()):
        return []
    text = ""
    with suppress(OSError), open(root / touch.path, "rb") as file:
        text = decode(file.read(_LARGEST_FILE)).replace("\r\n", "\n")
    lines = [line.strip() for line in text.split("\n")]
    edited = [found for edit in touch.edits for found in _lines_of(edit, text)]
    refs = set()
    for ref, header, line, above, below in spans:
        # Earlier edits have moved it since the index was written, so look for its header.
        numbers = (number for number, found in enumerate(lines, 1) if found == header)
        now = min(numbers, key=lambda number: abs(number - line), default=line)
        if any(first <= now + below and now - above <= last for first, last in edited):
            refs.add(ref)
    return sorted((note for note in unheard if note.ref in refs), key=lambda note: -note.urgency)


def _lines_of(edit: Edit, text: str) -> list[tuple[int, int]]:
    """Return the first and last line that an edit changes, whether it is made yet or not."""
    if not edit.old:
        return [(1, text.count("\n") + 1)]
    old, new = (side.replace("\r\n", "\n") for side in edit)
    # Tools quote unchanged lines around an edit, to say where it is.
    same_before = _same_lines(old.split("\n"), new.split("\n"))
    same_after = _same_lines(old.split("\n")[::-1], new.split("\n")[::-1])
    for side in filter(None, (old, new)):
        if (start := text.find(side)) >= 0:
            top = text.count("\n", 0, start) + 1
            first, last = top + same_before, top + side.count("\n") - same_after
            return [(min(first, last), max(first, last))]
    return []


def _same_lines(old: list[str], new: list[str]) -> int:
    """Return with how many equal lines two texts start."""
    pairs = zip(old, new, strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _unloaded_maps(root: Path, heard: Heard, path: str, loaded_map: str) -> list[str]:
    """Return a line for the nearest map below the root, unless the agent has it or was told."""

    def exists(file: str) -> bool:
        return os.path.isfile(f"{root}/{file}")

    for folder in upwards(path)[1:-1]:
        if found := map_in(exists, folder):
            is_loaded = found == path or bool(loaded_map and exists(join(folder, loaded_map)))
            if heard.claim(found) and not is_loaded:
                return [f"The map of this folder is {code(found)}."]
            break
    return []
