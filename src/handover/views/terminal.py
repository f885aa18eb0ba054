"""Pages for a terminal: coloured and wrapped on one, and plain anywhere else."""

import os
import textwrap

from handover.project import Project
from handover.render import one_line, printable, render
from handover.views.data import Data

_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "blue": 34, "cyan": 36}
_NARROWEST = 30


def page(
    project: Project, name: str, data: Data, *, colour: bool = False, width: int | None = None
) -> str:
    """The text of `log`, `backlog`, `show` or `search`. Only its own colours reach the terminal."""
    # No entry can guess this, so it can stand for an escape until all real ones are gone.
    escape = f"[{os.urandom(8).hex()}]"

    def style(text: object, *names: str) -> str:
        codes = ";".join(str(_CODES[name]) for name in names)
        return f"{escape}{codes}m{text}{escape}0m" if colour and codes else str(text)

    def wrap(text: str, indent: int) -> str:
        """Text that starts at this column and never goes left of it, so it forges no row."""
        lines = [one_line(line) for line in text.splitlines() if line.strip()]
        if width:
            room = max(_NARROWEST, width - indent)
            wrapper = textwrap.TextWrapper(room, break_long_words=False, break_on_hyphens=False)
            lines = [part for line in lines for part in wrapper.wrap(line)]
        return f"\n{' ' * indent}".join(lines)

    text = render(f"{name}.txt.j2", project.root, **data, style=style, wrap=wrap)
    return printable(text).replace(escape, "\x1b[")
