"""Marked blocks: our lines inside a user's file, between two comments.

Taking a block out gives back the file as it was, byte for byte. A text of None means that there
is no such file. Errors carry a line, and the caller adds the path.
"""

import re
from contextlib import suppress
from typing import NamedTuple

from handover.errors import HandoverError
from handover.files import newline_of


class Markers(NamedTuple):
    """The words that start the comments around one kind of block."""

    begin: str
    end: str


class Block(NamedTuple):
    """The indexes of the two lines that hold a block's markers."""

    begin: int
    end: int


SET_UP = Markers("handover:begin", "handover:end")
"""Around what `init` writes."""
KNOWLEDGE = Markers("handover:knowledge start", "handover:knowledge end")
"""Around the facts that `apply` adds to a map."""

HASH = "# {}"
SLASHES = "// {}"
HTML = "<!-- {} -->"

_BOM = "\ufeff"
_NOTICE = "v1 (managed by `handover init`)"
# A file that was empty or lacked its last newline must come back so.
_NO_FINAL_NEWLINE = "(no final newline before)"


def find_blocks(lines: list[str], markers: Markers = SET_UP) -> list[Block]:
    """Return every block, in order. A block that never ends is an error."""
    blocks = []
    begin = None
    for index, line in enumerate(lines):
        if _is_marker(line, markers.begin):
            if begin is not None:
                break
            begin = index
        elif begin is not None and _is_marker(line, markers.end):
            blocks.append(Block(begin, index))
            begin = None
    if begin is not None:
        raise HandoverError(
            f"`{markers.begin}` has no `{markers.end}` line after it",
            hint="Put the end marker back, or delete the block by hand.",
            line=begin + 1,
        )
    return blocks


def has_block(text: str | None) -> bool:
    """Say whether a block of `init` begins in the text."""
    return any(_is_marker(line, SET_UP.begin) for line in (text or "").split("\n"))


def holds_only_blocks(text: str) -> bool:
    """Say whether the text has a block of `init`, and nothing else but white space."""
    with suppress(HandoverError):
        return has_block(text) and not (without_block(text) or "").removeprefix(_BOM).strip()
    return False


def with_block(text: str | None, body: str, style: str = HASH, *, at: int | None = None) -> str:
    """Put `body` into the text's block, or into a new one if it has none."""
    bom, lines = _split(text or "")
    blocks = find_blocks(lines)
    if not blocks:
        return insert_block(text, body, style, at=at)
    # A merge can leave two. Working from the last keeps the indexes of the others right.
    for block in reversed(blocks):
        newline = newline_of(lines[block.begin])
        lines[block.begin + 1 : block.end] = [line + newline for line in body.splitlines()]
    return bom + "".join(lines)


def insert_block(
    text: str | None, body: str, style: str = HASH, *, at: int | None = None, indent: int = 0
) -> str:
    """Add one more block, after `at` lines or else at the end."""
    bom, lines = _split(text or "")
    newline = newline_of(text or "")
    before, after = (lines, []) if at is None else (lines[:at], lines[at:])
    lacks_newline = text is not None and not after and not text.endswith("\n")
    if before and not after:
        # At the end of a file, a blank line sets the block apart.
        before.append(newline * 2 if lacks_newline else newline)
    end = f"{SET_UP.end} {_NO_FINAL_NEWLINE}" if lacks_newline else SET_UP.end
    block = [style.format(f"{SET_UP.begin} {_NOTICE}"), *body.splitlines(), style.format(end)]
    added = [" " * indent + line + newline if line else newline for line in block]
    return bom + "".join([*before, *added, *after])


def without_block(text: str | None) -> str | None:
    """Take out every block of `init`. Return None if the file was made only for them."""
    bom, lines = _split(text or "")
    blocks = find_blocks(lines)
    if not blocks:
        return text
    # Blocks come out in the reverse of the order in which they went in.
    last = blocks[-1]
    before, after = lines[: last.begin], lines[last.end + 1 :]
    if not after and len(before) > 1 and not before[-1].strip("\r\n"):
        before.pop()
    rest = without_block(bom + "".join(before + after))
    if not after and _NO_FINAL_NEWLINE in lines[last.end]:
        return (rest or "").removesuffix("\n").removesuffix("\r")
    return rest or None


def _split(text: str) -> tuple[str, list[str]]:
    """Return the byte order mark, if any, and the lines with their endings."""
    # `str.splitlines` also splits at form feeds and the like, which no other tool counts.
    bom = _BOM if text.startswith(_BOM) else ""
    return bom, re.findall(r"[^\n]*\n|[^\n]+", text.removeprefix(_BOM))


def _is_marker(line: str, marker: str) -> bool:
    return marker in line and re.match(rf"{_BOM}?\s*(#|//|<!--) {marker}\b", line) is not None
