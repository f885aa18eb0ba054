"""Telling an agent the few notes that bear on its prompt, or on the file that it opens.

The tool hook runs this on every tool call. So it only reads the index as it is: it runs no git,
parses no code and waits for nothing.
"""

from pathlib import Path

from handover.files import read_local
from handover.paths import CONFIG_PATH


def is_on(root: Path, event: str) -> bool:
    """Whether the config lets a hook deliver. It is loaded only if it mentions delivery at all."""
    if b"delivery" not in (read_local(root / CONFIG_PATH) or b""):
        return True
    from handover.project import Project

    return event in Project.open(root).config.delivery
