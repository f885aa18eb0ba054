"""What `apply` leaves in maps and ADRs, and how to read it back.

The report imports this too, so it loads no pydantic.
"""

import re
from itertools import pairwise

from handover import adr
from handover.errors import HandoverError
from handover.files import newline_of
from handover.ledger.escape import escape, escape_imports, unescape
from handover.render import one_line
from handover.text.marked import HTML, KNOWLEDGE, Block, find_blocks

SECTION_START = HTML.format(KNOWLEDGE.begin)
SECTION_END = HTML.format(KNOWLEDGE.end)

_HEADING = "## Learned in earlier sessions"
_BULLET = re.compile(r"[-*+] +(?=\S)")


def adr_title(text: str) -> str | None:
    """Return the title of an ADR that `apply` wrote, or None for any other text."""
    if not adr.has_mark(text):
        return None
    heading = re.search(r"(?m)^\ufeff?# +(?:\d+\. +)?(.+)", text)
    return unescape(heading[1].strip()) if heading else ""


def section_facts(text: str) -> list[str]:
    """Return the facts in a map's marked sections. A merge can leave more than one."""
    lines = text.split("\n")
    try:
        return list(_bullets(lines, find_blocks(lines, KNOWLEDGE)).values())
    except HandoverError:
        return []


def statements_in(text: str) -> list[str]:
    """Return a map's paragraphs and list items, each as one line."""
    from markdown_it import MarkdownIt

    tokens = MarkdownIt("commonmark").disable("inline").parse(text.removeprefix("\ufeff"))
    paragraphs = (inner for outer, inner in pairwise(tokens) if outer.type == "paragraph_open")
    return [unescape(one_line(paragraph.content)) for paragraph in paragraphs]


def with_fact(text: str, path: str, fact: str, replaces: str = "") -> str:
    """Return a map's text with a fact in its marked section. Nothing outside it changes."""
    newline = newline_of(text)
    if not _sections(text.split("\n"), path):
        if text:
            text += newline if text.endswith("\n") else newline * 2
        text += newline.join([SECTION_START, "", _HEADING, "", "", SECTION_END, ""])
    lines = text.split("\n")
    sections = _sections(lines, path)
    bullets = _bullets(lines, sections)
    if one_line(fact) in bullets.values():
        return text
    end = sections[0].end
    last = end if lines[end - 1].strip() else end - 1
    place = next((at for at, old in bullets.items() if old == replaces), range(last, last))
    carriage_return = newline.removesuffix("\n")
    lines[place.start : place.stop] = [f"- {as_markdown(fact)}{carriage_return}"]
    return "\n".join(lines)


def as_markdown(text: str) -> str:
    """Return text as one line of Markdown that opens no block, tag or import."""
    return escape_imports(escape(one_line(text)))


def _sections(lines: list[str], path: str) -> list[Block]:
    try:
        return find_blocks(lines, KNOWLEDGE)
    except HandoverError as error:
        error.path = path
        raise


def _bullets(lines: list[str], sections: list[Block]) -> dict[range, str]:
    """Return each bullet's text by the lines that it takes, since a formatter may wrap it."""
    bullets = {}
    for begin, end in sections:
        for first in range(begin + 1, end):
            if marker := _BULLET.match(lines[first]):
                stop = first + 1
                while stop < end and lines[stop].startswith(" "):
                    stop += 1
                text = " ".join(lines[first:stop])[marker.end() :]
                bullets[range(first, stop)] = unescape(one_line(text))
    return bullets
