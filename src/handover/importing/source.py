"""Reads a source file as lines that know if they are headings or code, and says what it holds."""

import re
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from handover.errors import HandoverError
from handover.ledger.blocks import conflict_line
from handover.model import Entry
from handover.secrets import redact
from handover.text.markdown import opening_fence

MAX_BYTES = 5 * 1024 * 1024
Shape = Literal["log", "snapshot", "adr"]
BULLET = re.compile(r"([ \t]*+)(?:[-*+•]|[0-9]{1,3}[.)])[ \t]+")
RULE = re.compile(r"\s*+[-*_=─━═][-*_=─━═ ]{2,}+\s*$")
_BANNER = re.compile(r"(?P<marks>([-=~─━═])\2++) ?(?<!^~~)(?P<title>[^ ].{0,200}?) ?\2{2,}")
_MOST_UNCLOSED_FENCES = 5


class Line(NamedTuple):
    number: int
    text: str
    """For a heading, without its marks."""
    level: int = 0
    """Of a heading; 0 for any other line."""
    code: bool = False
    raw: str = ""
    """As the file has it."""

    @property
    def blank(self) -> bool:
        return not self.text.strip()

    @property
    def indent(self) -> int:
        return len(self.text) - len(self.text.lstrip())

    def uncovered(self) -> "Line":
        """What a line of code would be outside its fence."""
        marks, _, title = self.text.partition(" ")
        if set(marks) == {"#"}:
            return Line(self.number, title, len(marks))
        return _as_banner(Line(self.number, self.text))


class Found(NamedTuple):
    """An entry in a source. It has an id only if it was written in our format."""

    entry: Entry
    file: Path
    line: int
    time: datetime | None
    """As written, so perhaps without a zone; None if the source gives no date."""
    identity: tuple[str, ...] = ()
    """The words that make it the same entry on a later import."""
    latest: bool = False
    """It is the present state of its file: a log's newest entry, a snapshot or an ADR."""


class Reading(NamedTuple):
    shape: Shape
    found: list[Found]
    """Oldest first."""
    notices: list[str]
    split: Line | None = None
    """The first of the lines at which a log was split."""
    unplaced: tuple[str, ...] = ()
    """The label of each section that fits no field, and so went to the notes."""


def read_text(file: Path) -> str:
    """A source's text, with Unix line ends."""
    try:
        with file.open(encoding="utf-8-sig", errors="replace") as stream:
            text = stream.read(MAX_BYTES + 1)
    except OSError as error:
        hint = "Give a Markdown log or snapshot, or a folder of ADRs."
        raise HandoverError(f"{file}: cannot read: {error.strerror}", hint=hint) from None
    if len(text) > MAX_BYTES:
        message = f"{file} is larger than the limit of {MAX_BYTES // 1024**2} MB"
        raise HandoverError(message, hint="Split it, and import the parts oldest first.")
    if "\0" in text:
        raise HandoverError(f"{file}:1: not UTF-8 text", hint="Save it as UTF-8.")
    if line := conflict_line(text):
        raise HandoverError(f"{file}:{line}: unresolved merge conflict", hint="Resolve it first.")
    return text


def read_lines(text: str) -> list[Line]:
    """The lines of a text, with those of comments and horizontal rules left blank."""
    raw, tokens = _parse(text)
    lines = [Line(number, line.rstrip(), raw=line) for number, line in enumerate(raw, 1)]
    # People put `---` under a paragraph as a rule, so it underlines only where `#` is not used.
    underlined = not any(token.markup.startswith("#") for token in tokens)
    for position, token in enumerate(tokens):
        start, end = token.map or (0, 0)
        if token.type == "fence":
            lines[start:end] = [line._replace(code=True) for line in lines[start:end]]
        elif token.type == "html_block" and _is_comment(token.content.strip()):
            lines[start:end] = [line._replace(text="") for line in lines[start:end]]
        elif token.type == "heading_open" and not token.level:
            title = tokens[position + 1].content
            is_underlined = underlined and end - start == 2 and raw[end - 1].strip() != "---"
            if title and (token.markup.startswith("#") or is_underlined):
                lines[start] = lines[start]._replace(text=title, level=int(token.tag[1]))
    return [line if line.code else _as_banner(_without_rule(line)) for line in lines]


def _without_rule(line: Line) -> Line:
    return line._replace(text="", level=0) if RULE.match(line.text) else line


def _as_banner(line: Line) -> Line:
    """Plain-text logs frame their headings: `=== Session 4 ===` is one of level 3."""
    banner = _BANNER.fullmatch(line.text)
    if not banner or line.level:
        return line
    return line._replace(text=banner["title"], level=min(len(banner["marks"]), 6))


def _parse(text: str) -> tuple[list[str], list[Token]]:
    """A fence that never closes would hide all later entries, so its line is left out."""
    parser = MarkdownIt("commonmark").disable(["inline", "reference"])
    raw = text.split("\n")
    for _ in range(_MOST_UNCLOSED_FENCES):
        tokens = parser.parse("\n".join([*raw, ""]))
        if not tokens or tokens[-1].type != "fence":
            break
        start, end = tokens[-1].map or (0, 0)
        if tokens[-1].content.count("\n") == end - start - 2:
            break
        raw[start] = ""
    return raw, tokens


def _is_comment(html: str) -> bool:
    return html.startswith("<!--") and html.endswith("-->")


def end_of_section(lines: list[Line], start: int) -> int:
    """The position of the first heading after the one at `start` that is not below it."""
    following = range(start + 1, len(lines))
    return next((at for at in following if 0 < lines[at].level <= lines[start].level), len(lines))


def dedented(lines: list[Line]) -> list[Line]:
    """Remove the indentation that all the lines share."""
    indent = min((line.indent for line in lines if not line.blank), default=0)
    return [line._replace(text=line.text[indent:]) for line in lines] if indent else lines


def as_text(lines: list[Line]) -> str:
    """Lines as the text of a note, without the marks that an entry would have to escape."""
    return re.sub(r"\n{3,}", "\n\n", "\n".join(map(_as_note, lines))).strip()


def _as_note(line: Line) -> str:
    if line.level:
        return f"**{plain(line.text)}**"
    if line.code:
        return "" if opening_fence(line.text.lstrip()) else line.text
    return re.sub(r"^([ \t]*+)[-*+][ \t]+", r"\1• ", line.text)


def plain(text: str) -> str:
    """A heading or label without emphasis."""
    return text.replace("**", "").strip(" \t*_")


def clip(text: str, most: int) -> str:
    """Text cut to a length, between words if it has spaces."""
    if len(text) <= most:
        return text
    start = redact(text)[:most]  # Half a secret would no longer be recognised.
    return f"{start.rpartition(' ')[0] or start[:-1]}…"
