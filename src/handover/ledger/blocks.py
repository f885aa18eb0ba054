"""Finding the entries in a file without reading their fields, and the damage that hides them.

This goes by line patterns, because a Markdown parser needs seconds for a long ledger.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from handover.findings import Finding
from handover.text.markdown import closing_fence, opening_fence

# Only lines that start in the first column matter: anything indented belongs to a list item.
_LANDMARK = re.compile(
    r"\n\ufeff?(?:( ?#{1,6})[ \t]([^\n]*)|(```+|~~~+)([^\n]*)|<!--(?! handover ))"
)
_ENTRY_HEADING = re.compile(
    r"(?i)\W*+[0-9].{0,60}?\bagent[*_ ]*:.{0,500}?\btask[*_ ]*:"
    # Near misses are reported as malformed. Other dated headings belong to a free-form log.
    r"|\W{0,9}?\[[0-9].{0,60}?\bagent[*_ ]*:|\W{0,9}?📝\W{0,9}?\[[0-9]"
)
_MARKED = re.compile(r"\s*<!-- handover v[0-9]")


class Block(NamedTuple):
    """The text of one entry: from its heading to the next that is not below it."""

    path: str
    line: int
    start: int
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def heading(self) -> str:
        """The entry's first line, which stays as it is wherever the entry goes."""
        return self.text.partition("\n")[0].strip("\ufeff\r ")


class Outline(NamedTuple):
    blocks: list[Block]
    unclosed_fence: int | None
    """The line of a code fence that never closes. It hides nothing."""


def outline(path: str, text: str) -> Outline:
    """Split a file. A heading inside a closed fence or comment is an example, not an entry."""
    blocks: list[Block] = []
    unclosed: list[int] = []
    line, counted = 1, 0
    for start, end in _spans(text, unclosed):
        line += text.count("\n", counted, start)
        counted = start
        blocks.append(Block(path, line, start, text[start:end]))
    return Outline(blocks, text.count("\n", 0, unclosed[0]) + 1 if unclosed else None)


def looks_like_heading(line: str) -> bool:
    """Whether a line has enough of the signs of an entry's heading to have been meant as one."""
    if "YYYY" in line or line.lstrip().startswith("|"):
        return False
    signs = (
        r"[0-9]{4}|[0-9][:./-][0-9]",
        r"\[[^\]]{0,20}[0-9][^\]]{0,40}\](?!\()|\A\W*[0-9][0-9./ -]{6,12}[0-9]:[0-9]{2}",
        r"(?i)\bagent[*_ ]*[:\uff1a=]",
        r"(?i)\btask[*_ ]*[:\uff1a=]",
        r"[|\uff5c]",
        "📝",
    )
    return sum(1 for sign in signs if re.search(sign, line[:300])) >= 3


def _spans(text: str, unclosed: list[int]) -> Iterator[tuple[int, int]]:
    start, level = None, 0
    for position, depth, is_entry in _headings(text, unclosed):
        if start is not None and (is_entry or depth <= level):
            yield start, position
            start = None
        if is_entry:
            start, level = position, depth
    if start is not None:
        yield start, len(text)


def _headings(text: str, unclosed: list[int]) -> Iterator[tuple[int, int, bool]]:
    """(position, level, whether it opens an entry). Collects the unclosed fences it passes."""
    padded = f"\n{text}"
    hidden_until = 0
    hopeless: set[str] = set()
    for found in _LANDMARK.finditer(padded):
        if found.start() < hidden_until:
            continue
        hashes, title, fence, info = found.groups()
        if hashes:
            is_entry = _ENTRY_HEADING.match(title) or _MARKED.match(padded, found.end())
            yield found.start(1) - 1, len(hashes.lstrip()), bool(is_entry)
        elif not fence:
            hidden_until = _end_of_comment(padded, found.end())
        elif opening_fence(fence + info):
            closer = re.compile("\n" + closing_fence(fence))
            if fence not in hopeless and (closed := closer.search(padded, found.end())):
                hidden_until = closed.end()
            else:
                hopeless.add(fence)
                unclosed.append(found.start())


def _end_of_comment(text: str, start: int) -> int:
    """An unclosed comment must not borrow the end of the next one."""
    following = text.find("<!--", start)
    return text.find("-->", start, following if following >= 0 else len(text))


def damage(path: str, text: str) -> list[Finding]:
    findings = [found] if (found := unreadable(path, text)) else []
    if line := conflict_line(text):
        hint = "Run: handover fold"
        findings.append(Finding("entry-conflict", "unresolved conflict", "error", path, line, hint))
    return findings


def unreadable(path: str, text: str) -> Finding | None:
    """A file in which no line can be made out, and to which nothing may be appended."""
    if "\0" in text[:8]:
        return Finding("entry-malformed", "not UTF-8 text", "error", path, 1, "Save it as UTF-8.")
    if "\n" not in text and "\r" in text:
        hint = "Save it with LF or CRLF line endings."
        return Finding("entry-malformed", "its lines end in a lone CR", "error", path, 1, hint)
    return None


def conflict_line(text: str) -> int | None:
    """The line of the first merge conflict marker."""
    found = re.search(r"(?m)^<{7}(?: |\r?$)", text) if "<<<<<<<" in text else None
    return text.count("\n", 0, found.start()) + 1 if found else None
