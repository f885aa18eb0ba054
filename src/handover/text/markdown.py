"""Follows fenced code through Markdown that is read a line at a time.

Putting an entry's text into a brief or a report, where it must stay one line of text.

Unlike `ledger.escape` this need not be undone, so it favours whoever reads the source.
"""

import re

from handover.render import one_line, printable

_FENCE = re.compile(r" {0,3}(`{3,}+(?=[^`]*$)|~{3,})")


class Fences:
    """Knows whether the lines fed so far left a fence open."""

    def __init__(self) -> None:
        self.open = ""

    def covers(self, line: str) -> bool:
        """Take the next line, and say whether it is a fence or inside one."""
        fence = _FENCE.match(line)
        if not self.open:
            self.open = fence[1] if fence else ""
            return bool(fence)
        if fence and fence[1].startswith(self.open) and not line[fence.end() :].strip():
            self.open = ""
        return True


_CODE_SPAN = r"((?<![`\\])`[^`]+`(?!`))"
# What could open a span, a tag or an image, or let a link's target swallow the next span.
_ACTIVE = r"\\(?![\w ])|\\(?=_)|`|<(?=[^\s=0-9])|(?<=!)\[|\](?=\((?![^\s`()]*+\)))"
_OPENS_BLOCK = r"\A([0-9]{1,9}(?=[.)](?: |$))|(?=#+(?: |$)|[-*+_=][-*_= ]*$|[-*+] |>|~~~|\[))"
_WRAPPED = 55
"""A shorter line was ended on purpose."""


def inline(text: str) -> str:
    """One line that opens no block, tag or image. Code spans, emphasis and links survive."""
    parts = re.split(_CODE_SPAN, printable(one_line(text)))
    parts[::2] = [re.sub(_ACTIVE, r"\\\g<0>", part) for part in parts[::2]]
    return re.sub(_OPENS_BLOCK, r"\1\\", "".join(parts))


def code(text: str) -> str:
    """A code span, whatever backticks the text holds."""
    line = printable(one_line(text))
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if len(fence) > 1 or not line else f"`{line}`"


def points(text: str) -> list[str]:
    """A text's lines without their bullets. One that an editor wrapped is whole again."""
    found: list[list[str]] = []
    for line in filter(None, map(str.strip, text.splitlines())):
        bare, last = re.sub(r"\A[-*+] +", "", line), found[-1][-1] if found else ""
        if bare == line and len(last) >= _WRAPPED and not last.endswith((".", "!", "?", ":")):
            found[-1].append(line)
        else:
            found.append([bare])
    return list(map(" ".join, found))


HELPERS = {"inline": inline, "code": code, "points": points}
"""What Markdown templates are given beside their data."""
