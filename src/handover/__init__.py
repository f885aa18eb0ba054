"""A git-native handover ledger for coding agents.

The names in `__all__` are the whole public Python API. To write or check, use the commands and
their `--json` output.
"""

from pathlib import Path

from handover.errors import HandoverError
from handover.model import Entry, Item

__all__ = ["Entry", "HandoverError", "Item", "read_entries"]


def read_entries(folder: str | Path = ".") -> list[Entry]:
    """The readable entries of the repository around a folder, newest first."""
    # Every hook imports this package, and most need only some of these modules.
    from handover.ledger.state import State
    from handover.project import Project

    records = State.load(Project.open(Path(folder))).records
    return [record.entry._replace(ledger=record.ledger) for record in records]
