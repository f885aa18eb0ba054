"""Splitting a Markdown message into sentences that remember where they stood."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

Shape = Literal["paragraph", "item", "row"]

_FENCE = re.compile(r"\s*(```|~~~)")
_HEADING = re.compile(r"\s{0,3}#{1,6}\s+(.*)|\*\*([^*]{0,99}[^*.!])\*\*:?\s*$")
_ITEM = re.compile(r"(\s*)(?:[-*+\u2022]|\d{1,3}[.)])\s+")
_RULE = re.compile(r"[\s|:*_=\u2500-]*$")
# Code spans are matched so that a full stop inside one is passed over. A clause that starts a
# new point, as in "..., and never log it", counts as a sentence.
_BREAK = re.compile(
    r"""`[^`\n]{0,200}`
    |(?P<stop>[.!?](?<!"\.\.\.)(?<!e\.g\.)(?<!i\.e\.)(?<!\ vs\.)(?<!\ etc\.)[*_"')]{0,3})\s+
    |(?P<join>)(?:;|,\ and|,\ but|,\ also)\ (?=(?:also\ )?
      (?:(?:never|always)\ (?!\w+s\b)|(?:we|I)\ still\ |TODO|watch\ out|be\ careful|note\ that))""",
    re.VERBOSE,
)
_WRAPPED_WIDTH = 55


class Block(NamedTuple):
    """A paragraph, list item or table row."""

    start: int
    end: int
    shape: Shape
    heading: str
    lead: str
    """What introduces it: a line that ends in a colon, the outer item, or a table's header."""


def blocks_of(text: str) -> list[Block]:
    """The prose of a message, without code, quotations and headings."""
    blocks: list[Block] = []
    heading = lead = outer = previous = ""
    for start, line in _prose_lines(text):
        end = start + len(line)
        if _RULE.match(line):
            line = ""
        elif found := _HEADING.match(line):
            heading, lead, line = (found[1] or found[2]).strip("*: "), "", ""
        elif line.lstrip().startswith("|"):
            if previous.lstrip().startswith("|") or _under_rule(text, start):
                blocks.append(Block(start, end, "row", heading, lead))
            else:
                lead = line
        elif found := _ITEM.match(line):
            nested = len(found[1]) > 1
            blocks.append(
                Block(start + found.end(), end, "item", heading, (nested and outer) or lead)
            )
            outer = outer if nested else line[found.end() :]
        elif blocks and _continues(previous, line):
            blocks[-1] = blocks[-1]._replace(end=end)
            lead = text[blocks[-1].start : end] if line.endswith(":") else lead
        else:
            blocks.append(Block(end - len(line.lstrip()), end, "paragraph", heading, ""))
            lead, outer = line if line.rstrip("*").endswith(":") else "", ""
        previous = line
    return blocks


def sentence_spans(text: str, block: Block) -> list[tuple[int, int]]:
    """Where each sentence of a block starts and ends."""
    spans, start = [], block.start
    if block.shape != "row":
        for found in _BREAK.finditer(text, block.start, block.end):
            if found.lastgroup:
                spans.append((start, found.end(found.lastgroup)))
                start = found.end()
    return [*spans, (start, block.end)] if start < block.end else spans


def _prose_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line with its offset. Code and quoted lines come out blank."""
    offset, fence = 0, ""
    for line in text.split("\n"):
        marker = _FENCE.match(line)
        hidden = bool(fence or marker) or line.lstrip().startswith(">")
        if marker and line.count(marker[1]) == 1:
            fence = "" if marker[1] == fence else fence or marker[1]
        yield offset, "" if hidden else line.rstrip()
        offset += len(line) + 1


def _under_rule(text: str, start: int) -> bool:
    return text[max(start - 6, 0) : start].rstrip("\r\n |:").endswith("-")


def _continues(previous: str, line: str) -> bool:
    """Commit messages are wrapped by hand, while in chat a new line is a new thought."""
    if not previous or previous.endswith((":", "|")):
        return False
    unfinished = len(previous) >= _WRAPPED_WIDTH and previous[-1] not in ".!?"
    return (line.lstrip()[0].islower() and previous[-1] not in ".!?") or (
        unfinished and len(previous) <= 80
    )
