"""What a document can refer to."""

from typing import Literal, NamedTuple

from handover.maps.runners import Runner

Form = Literal["span", "prose", "argument", "diagram", "link", "import"]
Stance = Literal["plain", "tentative", "example", "disowned", "forbidden"]
"""`tentative`: it may be yet to be made. `forbidden`: it must not be made. `disowned`: words nearby
say that something is gone, planned or not to be used, though they may be about something else.
"""


class Place(NamedTuple):
    """Where a command runs, as far as the document says."""

    steps: tuple[str, ...] = ()
    """The arguments of each `cd` so far."""
    certain: bool = False
    """False when the `cd` belongs to an earlier command, which the reader may not have run."""


class PathReference(NamedTuple):
    form: Form
    text: str
    """The path as it is written, without a line number or an anchor."""
    line: int
    path: str
    """The path to look for. In a diagram, it starts at the diagram's top."""
    anchor: str = ""
    place: Place = Place()
    stance: Stance = "plain"


class TargetReference(NamedTuple):
    runner: Runner
    text: str
    """The command, as far as the target."""
    line: int
    target: str
    place: Place = Place()
    package: str = ""
    """The workspace package that the command selects; `*` for any."""
    maybe_program: bool = False
    """`pnpm vitest` runs a script if there is one, else an installed program."""
    stance: Stance = "plain"


class Diagram(NamedTuple):
    entries: list[PathReference]


Reference = PathReference | TargetReference
