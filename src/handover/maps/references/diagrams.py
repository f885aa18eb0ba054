"""Tree diagrams, drawn with lines or by indentation alone."""

import re

from handover.maps.references.model import Diagram, PathReference
from handover.maps.references.paths import has_extension, path_in

_BRANCH = re.compile(r"[├└┣┗╰][─━]|[|`+\\]--")
_DRAWING = re.compile(r"[\s│├└─┃┣┗━╰|`+\\-]*+(?:[^\w\s.<*{\[(@$~/#…]{1,2} )?")
_REMARK = re.compile(r"$|\s*+[#(<←→—–:]|\s++(?://|-)|\s\s|\t")  # noqa: RUF001


def read_diagram(lines: list[str], first_line: int) -> Diagram | None:
    """The entries of a code block, if it is a diagram."""
    rows = [(number, *_split(line)) for number, line in enumerate(lines, first_line)]
    rows = [row for row in rows if row[2] and not row[2].startswith(("#", "//"))]
    names = [name for _, _, name, rest in rows if _REMARK.match(rest)]
    drawn = any(_BRANCH.search(line) for line in lines)
    pathlike = sum("/" in name or has_extension(name) for name in names)
    if not pathlike or not (drawn or pathlike >= max(2, len(rows) / 2)):
        return None
    if drawn:
        # A deeply indented row without a branch continues the remark above it.
        rows = [row for row in rows if row[1] < 8 or _BRANCH.search(lines[row[0] - first_line])]
    entries = []
    above: list[tuple[int, str | None]] = []
    for number, column, name, rest in rows:
        while above and above[-1][0] >= column:
            above.pop()
        folder = above[-1][1] if above else ""
        path = None
        # What stands under a placeholder or a remark cannot be placed either.
        if folder is not None and (
            name.endswith("/") or has_extension(name) or _REMARK.match(rest)
        ):
            path = _path(folder, name)
        if path:
            entries.append(PathReference("diagram", name, number, path))
        above.append((column, path))
    return Diagram(entries)


def _split(line: str) -> tuple[int, str, str]:
    """The column of a line's name, the name, and the rest."""
    drawing = _DRAWING.match(line)
    column = drawing.end() if drawing else 0
    name = "".join(line[column:].split(maxsplit=1)[:1])
    return len(line[:column].expandtabs(4)), name.rstrip(",:"), line[column + len(name) :].rstrip()


def _path(folder: str, name: str) -> str | None:
    if name in (".", "./", "/"):
        return folder
    # A row under a file describes its content.
    if not path_in(name) or (has_extension(folder) and not folder.endswith("/")):
        return None
    return f"{folder.rstrip('/')}/{name.lstrip('/')}".lstrip("/")
