"""Marked blocks in a user's file, which come out again byte for byte.

A file's text is None when there is no such file. Errors start with `:line:`, and `plan.edit`
puts the file's name before them.
"""

from typing import NamedTuple

from handover.errors import HandoverError
from handover.files import newline_of

BEGIN = "handover:begin"
END = "handover:end"
HASH = "# {}"
HTML = "<!-- {} -->"

_BOM = "\ufeff"
_NOTICE = "v1 (managed by `handover init`)"
# A file that was empty or lacked its last newline must come back so.
_UNTERMINATED = "(no final newline before)"


class _Span(NamedTuple):
    begin: int
    end: int
    """The lines that hold the two markers."""


def has_block(text: str | None) -> bool:
    return any(_is_marker(line, BEGIN) for line in _split(text or "")[1])


def with_block(text: str | None, body: str, style: str = HASH, *, at: int | None = None) -> str:
    """The text with our block holding `body`: where it is already, else as `insert_block` says."""
    bom, lines = _split(text or "")
    span = _find(lines)
    if span is None:
        return insert_block(text, body, style, at=at)
    newline = newline_of(lines[span.begin])
    lines[span.begin + 1 : span.end] = [line + newline for line in body.splitlines()]
    return bom + "".join(lines)


def insert_block(
    text: str | None, body: str, style: str = HASH, *, at: int | None = None, indent: int = 0
) -> str:
    """The text with one more block, after `at` lines or else at the end."""
    bom, lines = _split(text or "")
    newline = newline_of(text or "")
    before, after = (lines, []) if at is None else (lines[:at], lines[at:])
    unterminated = text is not None and not after and not text.endswith("\n")
    # At the end of a file, a blank line sets the block apart.
    gap = newline * (1 + unterminated) if before and not after else ""
    block = [
        style.format(f"{BEGIN} {_NOTICE}"),
        *body.splitlines(),
        style.format(f"{END} {_UNTERMINATED}" if unterminated else END),
    ]
    added = [f"{' ' * indent if line else ''}{line}{newline}" for line in block]
    return bom + "".join([*before, gap, *added, *after])


def without_block(text: str | None) -> str | None:
    """The text without any block of ours, or None if the file was made for them."""
    bom, lines = _split(text or "")
    span = _find(lines)
    if span is None:
        return text
    before, after = lines[: span.begin], lines[span.end + 1 :]
    unterminated = _UNTERMINATED in lines[span.end]
    if not after and len(before) > 1 and not before[-1].strip("\r\n"):
        before.pop()
    rest = without_block(bom + "".join(before + after))
    if unterminated and not after:
        return (rest or "").removesuffix("\n").removesuffix("\r")
    return rest or None


def _split(text: str) -> tuple[str, list[str]]:
    # `str.splitlines` also splits at form feeds and the like, which no other tool counts.
    *lines, last = text.removeprefix(_BOM).split("\n")
    bom = _BOM if text.startswith(_BOM) else ""
    return bom, [f"{line}\n" for line in lines] + ([last] if last else [])


def _is_marker(line: str, marker: str) -> bool:
    return line.lstrip().startswith((f"# {marker}", f"<!-- {marker}"))


def _find(lines: list[str]) -> _Span | None:
    """The last block, since blocks come out in the reverse of the order they went in."""
    begins = [number for number, line in enumerate(lines) if _is_marker(line, BEGIN)]
    if not begins:
        return None
    for number in range(begins[-1], len(lines)):
        if _is_marker(lines[number], END):
            return _Span(begins[-1], number)
    raise HandoverError(
        f":{begins[-1] + 1}: `{BEGIN}` has no `{END}` line after it",
        hint="Put the end marker back, or delete the block by hand.",
    )
