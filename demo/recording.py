"""Draw a terminal session as an SVG that plays by itself, as an image in a README must."""

import textwrap
from collections.abc import Iterator
from html import escape
from typing import NamedTuple

COLUMNS = 100
ROWS = 24
LINE_HEIGHT = 19
SECONDS = {"command": 1.2, "output": 0.35}
SECONDS_AT_END = 3

STYLE = """
text { font: 13px ui-monospace, Menlo, Consolas, monospace; fill: #c9d1d9; white-space: pre }
.title { fill: #79c0ff; font-weight: bold }
.command { fill: #7ee787 }
"""


class Scene(NamedTuple):
    title: str
    lines: list[str]


def as_svg(scenes: list[Scene]) -> str:
    """Show one scene at a time. A command appears, and then all its output."""
    shown = []
    clock = 0.0
    for scene in scenes:
        rows = [("title", scene.title, clock)]
        appears = clock
        for kind, text in _rows(scene.lines):
            if text.startswith("$ "):
                appears = clock
            elif kind != rows[-1][0]:
                appears += SECONDS["command"]
            rows.append((kind, text, appears))
            clock += SECONDS[kind]
        clock += SECONDS_AT_END
        shown += [(number, *row, clock) for number, row in enumerate(rows, start=1)]
    width, height = COLUMNS * 8 + 24, (ROWS + 2) * LINE_HEIGHT
    texts = (
        f'<text x="16" y="{number * LINE_HEIGHT + 6}" class="{kind}" opacity="0">{escape(text)}'
        f'<animate attributeName="opacity" calcMode="discrete" values="0;1;0" dur="{clock:.0f}s" '
        f'keyTimes="0;{start / clock:.4f};{end / clock:.4f}" repeatCount="indefinite"/></text>\n'
        for number, kind, text, start, end in shown
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}">\n'
        f'<style>{STYLE}</style>\n<rect width="100%" height="100%" rx="8" fill="#0d1117"/>\n'
        f"{''.join(texts)}</svg>\n"
    )


def _rows(lines: list[str]) -> list[tuple[str, str]]:
    """Return the rows that fit on the screen, each marked as part of a command or of output."""
    rows = list(_wrapped(lines))
    return rows if len(rows) <= ROWS else [*rows[: ROWS - 1], ("output", "…")]


def _wrapped(lines: list[str]) -> Iterator[tuple[str, str]]:
    continues = False
    for line in lines:
        kind = "command" if continues or line.startswith("$ ") else "output"
        continues = kind == "command" and line.endswith("\\")
        for text in textwrap.wrap(line, COLUMNS, subsequent_indent="  "):
            yield kind, text
