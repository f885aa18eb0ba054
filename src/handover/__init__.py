"""A git-native handover ledger for coding agents.

The names in `__all__` are the whole public Python API. To write or check, use the commands and
their `--json` output.
"""

from handover.errors import HandoverError

# Every hook loads this module first, so it imports nothing slow: not even `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from os import PathLike

    from handover.model import Entry, Item

__all__ = ["Entry", "HandoverError", "Item", "read_entries"]


def __getattr__(name: str) -> object:
    """Load `Entry` and `Item` on first use."""
    if name not in __all__:
        raise AttributeError(f"module 'handover' has no attribute {name!r}")
    from handover import model

    return getattr(model, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def read_entries(folder: "str | PathLike[str]" = ".") -> "list[Entry]":
    """The readable entries of the repository around a folder, newest first."""
    from pathlib import Path

    from handover.ledger.state import State
    from handover.project import Project

    records = State.load(Project.open(Path(folder))).records
    return [record.entry._replace(ledger=record.ledger) for record in records]
