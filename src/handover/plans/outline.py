"""Finding the goal, steps, decisions and paths in a plan, which may be any Markdown.

The start hook imports this, so it reads lines by itself and loads no Markdown library.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from handover.model import Item
from handover.render import one_line
from handover.text.markdown import Fences

_SECTIONS = {
    "goal": r"(?:goal|objective)s?$",
    "decisions": r"(?:\w+ )?(?:judge?ment calls?|decisions?)\b|.* and decisions$",
    "files": r"(?:\w+ )?files\b",
    "context": r"(?:context|background|summary|overview)$",
    "aside": r"(?:risks?|tests?|testing|test plan|verif\w+|validation)$"
    r"|expected|behaviou?r|test that|out of scope|non-goals|open questions|alternatives",
    "steps": r".*\b(?:steps|tasks|changes|to-?dos?)$|implementation$|approach$",
}
"""By kind of section, how its heading starts. The first that fits counts."""

_HEADING = r" {0,3}(#{1,6})\s+(.*)"
_LABEL = r"\*\*([^*]{1,40}?):?\*\*:?\s*$"
_ITEM = r"(\s*)([-*+]|[0-9]{1,9}[.)])(?:\s+(.*)|$)"
_BOX = r"\\?\[\s?([xX\u2713\u2714]?)\s?\\?\](?:\s+|$)"
_NUMBERED = r"(?i)(?:(?:step|phase|task) [0-9]+|[0-9]+[.)] )"
_GOAL_LABEL = r"(?i)[*_]*goal[*_]*:[*_]*\s*(.*)"
_REASON = r"(?i)\s[*_]*(?:why|reason)[*_]*:[*_]*\s|,? (?=because )"
_REASON_COLUMN = r"(?i)why|reason|rationale"
_WORD = r"`([^`]+)`|([^\s`\[\]()<>,;\"']+)"
_LONGEST_PATH = 300
_LONGEST_REASON = 500


class Step(NamedTuple):
    text: str
    done: bool
    line: int
    details: str
    """What stands under it: nested items, or a heading's paragraphs."""


class _Block(NamedTuple):
    """A heading, a list item or a paragraph."""

    marker: str
    """Such as `##`, `-` or `3.`; "" for a paragraph."""
    depth: int
    """From 1 to 6 for a heading, and 7 or more for the rest, by indentation."""
    text: str
    ticked: bool | None
    """None if it has no checkbox."""
    line: int
    section: str = ""

    @property
    def is_heading(self) -> bool:
        return self.depth <= 6


class Outline:
    def __init__(self, text: str) -> None:
        self._blocks = [b for b in _in_sections(_blocks(text)) if b.text]

    @cached_property
    def goal(self) -> str:
        """What is labelled as the goal, else the title, else an opening paragraph."""
        # A goal under "Phase 2" is only that phase's.
        for block in takewhile(lambda block: not _is_numbered(block), self._blocks):
            if (labelled := re.match(_GOAL_LABEL, block.text)) and labelled[1]:
                return labelled[1]
            if block.section == "goal" and not block.is_heading:
                return block.text
        for block in self._blocks:
            if block.section or not (block.is_heading or not block.marker):
                break
            if title := re.sub(
                r"(?i)\A(?:implementation )?plan\s*(?:[:—]|- |$)\s*", "", block.text
            ):
                return title
        context = (b.text for b in self._blocks if b.section == "context" and not b.marker)
        return next(context, "")

    @cached_property
    def steps(self) -> list[Step]:
        """The checkboxes. Plan modes write few, so without them a list or numbered headings."""
        blocks = [block for block in self._blocks if block.section != "decisions"]
        chosen = {block for block in blocks if block.ticked is not None}
        outline = [block for block in blocks if block.section in ("steps", "")]
        if not any(block.ticked is False for block in outline):
            chosen.update(_unboxed_steps([b for b in outline if b is not blocks[0] or b.depth > 1]))
        return [
            Step(block.text, bool(block.ticked), block.line, self._under(block))
            for block in self._blocks
            if block in chosen
        ]

    @cached_property
    def decisions(self) -> list[Item]:
        """The judgement calls, each with its reason if it gives one."""
        from textwrap import shorten

        section = [block for block in self._blocks if block.section == "decisions"]
        blocks = [block for block in section if not block.is_heading]
        if headings := [b for b in section if b.is_heading and not _kind_of(b.text)]:
            return [
                Item(b.text, shorten(self._under(b), _LONGEST_REASON, placeholder="…"))
                for b in _outermost(headings)
            ]
        found = []
        for block in _outermost([block for block in blocks if block.marker]) or blocks:
            whole = f"{block.text} {self._under(block)}"
            text, *why = re.split(_REASON, one_line(whole), maxsplit=1)
            if text.strip("*_. ").lower() not in ("none", "n/a", ""):
                found.append(Item(text, "".join(why)))
        return found

    @cached_property
    def paths(self) -> list[str]:
        """The words that may be paths: those of its files and steps, or else all."""
        listed = [b.text for b in self._blocks if b.section == "files" and not b.is_heading]
        if not listed:
            return paths_in(" ".join(block.text for block in self._blocks))
        # In a list of files, a plain word such as `Makefile` is a path too.
        first_words = [word for text in listed for word in _words(text)[:1]]
        steps = [f"{step.text} {step.details}" for step in self.steps]
        return list(dict.fromkeys([*first_words, *paths_in(" ".join([*listed, *steps]))]))

    def _under(self, above: _Block) -> str:
        texts = []
        start = bisect_right(self._blocks, above.line, key=lambda block: block.line)
        for position in range(start, len(self._blocks)):
            block = self._blocks[position]
            if block.depth <= above.depth or block.ticked is not None:
                break
            texts.append(block.text)
        return " ".join(texts)


def paths_in(text: str) -> list[str]:
    """Return the words of a text that have a slash or a dot in them, without `:12` or `#name`."""
    return list(dict.fromkeys(word for word in _words(text) if re.search(r"/|\.\w", word)))


def _words(text: str) -> list[str]:
    words = []
    for span, word in re.findall(_WORD, text):
        plain = re.sub(r"\A\*\*(?=\w)|(?<=[\w:])\*\*:?\Z", "", word.replace("\\_", "_"))
        # A span may be one path with a space in it, or a command with several.
        words += [span, *span.split()] if span else [plain.rstrip(".:!?")]
    paths = (word.replace("\\", "/") for word in words if 0 < len(word) <= _LONGEST_PATH)
    return [re.sub(r"(?:(?<=\w\w):|#)[^/]*$", "", path).removeprefix("./") for path in paths]


def _unboxed_steps(blocks: list[_Block]) -> list[_Block]:
    headings = list(filter(_is_numbered, blocks))
    if headings:
        # Ticked boxes under the headings are the steps, as they were before the last was ticked.
        has_boxes = any(b.ticked and not b.is_heading for b in blocks)
        return [] if has_boxes else _outermost(headings)
    items = [block for block in blocks if block.marker and not block.is_heading]
    listed = [item for item in items if item.section == "steps"]
    return _outermost(listed or [item for item in items if item.marker[0].isdigit()])


def _is_numbered(block: _Block) -> bool:
    return block.is_heading and bool(re.match(_NUMBERED, block.text))


def _outermost(blocks: list[_Block]) -> list[_Block]:
    depth = min((block.depth for block in blocks), default=0)
    return [block for block in blocks if block.depth == depth]


def _blocks(text: str) -> list[_Block]:
    blocks: list[_Block] = []
    is_open = False
    columns: list[str] = []
    for number, line in enumerate(_prose_lines(text), 1):
        if line.lstrip().startswith("|"):
            cells = [one_line(cell) for cell in re.split(r"(?<!\\)\|", line.strip().strip("|"))]
            if columns and line.strip("|-: "):
                blocks.append(_Block("", 7, _row(columns, cells), None, number))
            columns, is_open = columns or cells, False
            continue
        columns = []
        if is_open and not blocks[-1].marker and re.fullmatch(r"=+|--+", line):
            depth = 1 if "=" in line else 2
            blocks[-1] = blocks[-1]._replace(marker="#" * depth, depth=depth)
        if not line.strip("-=*_ "):
            is_open = False
            continue
        block = _block_at(line, number)
        if is_open and not block.marker:
            blocks[-1] = blocks[-1]._replace(text=f"{blocks[-1].text} {block.text}".strip())
        else:
            blocks.append(block)
        is_open = not block.is_heading
    return blocks


def _row(columns: list[str], cells: list[str]) -> str:
    """Return a table's row as a sentence, with its reason marked as in a list."""
    has_reason = len(cells) > 1 and re.search(_REASON_COLUMN, columns[-1])
    why = cells.pop() if has_reason else ""
    return " — ".join(filter(None, cells)) + (f" **Why:** {why}" if why else "")


def _prose_lines(text: str) -> list[str]:
    """Return the lines, of which those in code, comments and front matter are empty."""
    fences = Fences()
    lines = ["" if fences.covers(line) else line.rstrip() for line in text.split("\n")]
    hidden = r"(?s)\A---\n.*?\n---(?=\n)|(?<!`)<!--(?:(?!<!--).)*?-->"
    return re.sub(hidden, lambda found: "\n" * found[0].count("\n"), "\n".join(lines)).split("\n")


def _block_at(line: str, number: int) -> _Block:
    line = line.expandtabs(4)
    if heading := re.match(_HEADING, line):
        marker, depth, text = heading[1], len(heading[1]), heading[2]
    elif (label := re.match(_LABEL, line)) and _kind_of(label[1]):
        marker, depth, text = "#", 6, label[1]
    elif item := re.match(_ITEM, line):
        marker, depth, text = item[2], 7 + len(item[1]) // 2, item[3] or ""
    else:
        return _Block("", 7 + (len(line) - len(line.lstrip())) // 2, one_line(line), None, number)
    if box := re.match(_BOX, text):
        return _Block(marker, depth, one_line(text[box.end() :]), bool(box[1]), number)
    return _Block(marker, depth, one_line(text), None, number)


def _in_sections(blocks: list[_Block]) -> Iterator[_Block]:
    """Give each block the kind of the nearest heading above it that has one."""
    above: list[_Block] = []
    for block in blocks:
        if block.is_heading:
            above = [heading for heading in above if heading.depth < block.depth]
            # A title such as "Move the files" is about the work, and starts no section.
            is_title = block.depth == 1 and block is blocks[0] and " " in block.text
            own = "" if is_title or re.match(_NUMBERED, block.text) else _kind_of(block.text)
            above.append(block._replace(section=own or (above[-1].section if above else "")))
        yield block._replace(section=above[-1].section if above else "")


def _kind_of(heading: str) -> str:
    words = re.sub(r"\A[\W_]+|\s*\(.*|[\W_]+\Z", "", heading.lower()[:100])
    return next((kind for kind, start in _SECTIONS.items() if re.match(start, words)), "")
