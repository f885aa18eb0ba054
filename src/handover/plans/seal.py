"""The checksum with which an approval is bound to a plan's words.

Ticks, line endings and what a Markdown formatter changes do not count. Stored approvals depend on
every rule here, so none may change.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby

from handover.files import encode
from handover.ledger.ids import without_link_marks
from handover.text.markdown import Fences

_MARKER = r"(?:[-*+]|[0-9]{1,9}[.)])(?:\s+|$)"
_BOX = r"\\?\[\s?[xX\u2713\u2714]?\s?\\?\](?:\s+|$)"
_OPENING = rf"[\s>]*+(?:(?:#{{1,6}}\s+|(?P<item>{_MARKER}))(?:{_BOX})?)?"
# A line across the page, below a heading, or below a table's head.
_RULE = r"[-=*_|:\s]*"
_CODE_SPAN = r"(`[^`]+`)"
_REFORMATTED = r"(?:[jt]sx?|(?:java|type)script|json[c5]?|s?css|html|graphql|markdown|md)\b"
"""Prettier lays out a fence's code in these languages. In the others, layout may be meaning."""


def seal_of(text: str, *facts: str) -> str:
    """Return the checksum of a text, together with the facts of its approval."""
    from hashlib import sha256

    pieces = [*facts, *_wording(unicodedata.normalize("NFC", text))]
    return sha256(encode("\0".join(pieces))).hexdigest()[:32]


def _wording(text: str) -> Iterator[str]:
    for is_code, lines in groupby(_lines(text), key=lambda line: line[0]):
        joined = "\n".join(line for _, line in lines)
        if words := _code(joined) if is_code else _words(joined):
            yield words


def _lines(text: str) -> Iterator[tuple[bool, str]]:
    """Yield whether each line is code, and the line without its layout."""
    fences = Fences()
    for line in text.split("\n"):
        was_open, indent = fences.open, fences.indent
        if fences.covers(line):
            if not was_open:
                yield True, line.partition(fences.open)[2].strip()
            elif fences.open:
                yield True, (line[:indent].lstrip() + line[indent:]).rstrip()
            else:
                yield False, ""
        elif not re.fullmatch(_RULE, line) and (opening := re.match(_OPENING, line)):
            bullet = "• " if opening["item"] else ""
            yield False, bullet + line[opening.end() :].rstrip().removesuffix("\\")


def _code(block: str) -> str:
    if not re.match(_REFORMATTED, block):
        return block
    bare_arrows = re.sub(r"\((\w+)\)(?=\s*=>)", r" \1", block)
    return " ".join(re.findall(r"\w+|[^\s,;'\"]", bare_arrows))


def _words(prose: str) -> str:
    parts = re.split(_CODE_SPAN, prose)
    for at in range(0, len(parts), 2):
        unescaped = re.sub(r"\\(?=[^\w\s]|_)", "", parts[at])
        parts[at] = without_link_marks(unescaped).replace("_", "*").replace("|", " ")
    return " ".join("".join(parts).split())
