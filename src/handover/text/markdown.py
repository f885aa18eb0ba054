"""Finding fenced code in Markdown, and putting users' text into Markdown safely.

Unlike `ledger.escape`, the escaping here is never undone, so it favours a readable source.
Hooks import this module, so its patterns are compiled on first use.
"""

import re
from typing import NamedTuple

from handover.render import one_line, printable

_FENCE = r"`{3,}+(?=[^`]*$)|~{3,}"
_MARGIN = r"\A[ \t]*+(?:(?:[-*+]|[0-9]{1,9}[.)]) +)?"

_CODE_SPAN = r"((?<![`\\])`[^`]+`(?!`))"
# What could open a span, a tag or an image, or let a link's target swallow the next span.
_ACTIVE = r"\\(?![\w ])|\\(?=_)|`|<(?=[^\s=0-9])|(?<=!)\[|\](?=\((?![^\s`()]*+\)))"
_OPENS_BLOCK = r"\A([0-9]{1,9}(?=[.)](?: |$))|(?=#+(?: |$)|[-*+_=][-*_= ]*$|[-*+] |>|~~~|\[))"
_WRAPPED = 55
"""A shorter line was ended on purpose."""


def opening_fence(line: str) -> str:
    """Return the backticks or tildes with which a line opens a code block, or ""."""
    found = re.match(_FENCE, line) if line.startswith(("```", "~~~")) else None
    return found[0] if found else ""


def closing_fence(fence: str, indent: int = 0) -> str:
    """Return the pattern of a line that closes a block: no shorter a fence, and nothing else."""
    margin = rf"[ \t]{{0,{indent + 3}}}" if indent else " {0,3}"
    return rf"{margin}{fence}{fence[0]}*[ \t\r]*(?=\n|\Z)"


class Fences:
    """Follows fenced code through Markdown that is read a line at a time."""

    def __init__(self) -> None:
        self.open = ""
        """The fence of the block that the lines so far have left open."""
        self.indent = 0

    def covers(self, line: str) -> bool:
        """Take the next line, and say whether it is a fence or inside a block."""
        # A fence indented this far is in a list item or is itself code, and ends with either.
        if self.indent > 3 and line[:1].strip() and not line.startswith(self.open):
            self.open, self.indent = "", 0
        if self.open:
            if self.open in line and re.match(closing_fence(self.open, self.indent), line):
                self.open, self.indent = "", 0
            return True
        if "```" in line or "~~~" in line:
            text = re.sub(_MARGIN, "", line)
            self.open = opening_fence(text)
            self.indent = len(line) - len(text) if self.open else 0
        return bool(self.open)


class CodeBlock(NamedTuple):
    """A fenced block. `start` and `end` are positions among the lines, and include the fences."""

    start: int
    end: int
    language: str
    code: list[str]
    closed: bool


def code_blocks(lines: list[str]) -> list[CodeBlock]:
    """Return the fenced blocks among some lines."""
    blocks: list[CodeBlock] = []
    fences = Fences()
    for number, line in enumerate(lines):
        was_open = fences.open
        if not fences.covers(line):
            continue
        if not was_open:
            language = line.partition(fences.open)[2].strip()
            blocks.append(CodeBlock(number, number + 1, language, [], closed=False))
            continue
        if fences.open:
            blocks[-1].code.append(line)
        blocks[-1] = blocks[-1]._replace(end=number + 1, closed=not fences.open)
    return blocks


def without_comments(text: str) -> str:
    """Return Markdown with its comments left blank, so that each line keeps its number."""
    return re.sub(r"(?s)<!--.*?(?:-->|\Z)", lambda comment: "\n" * comment[0].count("\n"), text)


def inline(text: str) -> str:
    """One line that opens no block, tag or image. Code spans, emphasis and links survive."""
    # Compiling a pattern slows the tool hook, so each is used only on text that it could match.
    line = printable(one_line(text))
    parts = re.split(_CODE_SPAN, line) if "`" in line else [line]
    parts[::2] = [_escape_active(part) for part in parts[::2]]
    line = "".join(parts)
    return line if line[:1].isalpha() else re.sub(_OPENS_BLOCK, r"\1\\", line)


def _escape_active(text: str) -> str:
    return text if set(text).isdisjoint("\\`<[]") else re.sub(_ACTIVE, r"\\\g<0>", text)


def code(text: str) -> str:
    """A code span, whatever backticks the text holds."""
    line = printable(one_line(text))
    longest = max(map(len, re.findall("`+", line))) if "`" in line else 0
    fence = "`" * (longest + 1)
    return f"{fence} {line} {fence}" if len(fence) > 1 or not line else f"`{line}`"


def points(text: str) -> list[str]:
    """Return a text's lines without their bullets. A line that an editor wrapped is whole again."""
    found: list[list[str]] = []
    previous = ""
    for line in filter(None, map(str.strip, text.splitlines())):
        bare = re.sub(r"\A[-*+] +", "", line)
        was_wrapped = len(previous) >= _WRAPPED and not previous.endswith((".", "!", "?", ":"))
        if was_wrapped and bare == line:
            found[-1].append(line)
        else:
            found.append([bare])
        previous = bare
    return [" ".join(lines) for lines in found]


HELPERS = {"inline": inline, "code": code, "points": points}
"""What Markdown templates are given beside their data."""
