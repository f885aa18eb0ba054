"""A repository's ignore rules, asked about paths that need not exist."""

from functools import cached_property
from typing import TYPE_CHECKING

from handover.git.repo import Repo

if TYPE_CHECKING:
    from dulwich.ignore import IgnoreFilterManager


class IgnoreRules:
    """The `.gitignore` files only: a user's own excludes would make answers differ from CI's."""

    def __init__(self, repo: Repo) -> None:
        self._root = repo.root

    def cover(self, path: str) -> bool:
        """Whether git would ignore a file or a folder at this path from the root."""
        try:
            return any(self._manager.is_ignored(form) for form in (path, f"{path}/"))
        except (OSError, ValueError):
            # Not a name that a file could have.
            return False

    @cached_property
    def _manager(self) -> "IgnoreFilterManager":
        from dulwich.ignore import IgnoreFilterManager

        return IgnoreFilterManager(str(self._root), [], ignorecase=False)
