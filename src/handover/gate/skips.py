"""The ways out that excuse a whole commit: a skip trailer, or a listed bot as its author.

These need no diff, so the hooks of every turn can afford them. The others are in `excuses.py`.
"""

import re
from collections.abc import Iterable

from handover.git.history import Commit, skip_reason


def is_skipped(commit: Commit, bots: Iterable[str]) -> bool:
    if skip_reason(commit.message):
        return True
    names = {_bot_name(commit.author), commit.email.lower()} - {""}
    return any(_bot_name(bot) in names for bot in bots)


def description_skips(description: str) -> bool:
    """Whether a pull request's description gives a skip, outside its template's comments."""
    return bool(skip_reason(re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", description)))


def _bot_name(name: str) -> str:
    """Return `renovate`, for `renovate[bot]` as for `Renovate Bot`."""
    return name.lower().removesuffix("[bot]").removesuffix(" bot").removesuffix("-bot")
