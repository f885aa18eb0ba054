"""What a clone is set up to do: its config, hooks, attributes and ignore rules."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from handover.files import refuse_unsafe_links
from handover.git.repo import Repo, ask_anywhere

if TYPE_CHECKING:
    from dulwich.ignore import IgnoreFilterManager


def local_value(repo: Repo, key: str) -> str | None:
    return repo.ask("config", "--local", "--get", key)


def set_local_value(repo: Repo, key: str, value: str | None) -> None:
    """Set a key in the clone's own config, or remove it for None."""
    change = ["--unset-all", key] if value is None else ["--replace-all", key, value]
    repo.output("config", "--local", *change)


def common_folder(repo: Repo) -> Path:
    """The `.git` folder that all of a clone's worktrees share."""
    return (repo.root / repo.text("rev-parse", "--git-common-dir")).resolve()


def hooks_folder(repo: Repo) -> Path:
    """Where git looks for this worktree's hooks, `core.hooksPath` considered."""
    folder = repo.root / repo.text("rev-parse", "--git-path", "hooks")
    refuse_unsafe_links(folder)
    return folder.resolve()


def worktrees(repo: Repo) -> list[Path]:
    fields = repo.fields("worktree", "list", "--porcelain", "-z")
    listed = (field.removeprefix("worktree ") for field in fields if field.startswith("worktree "))
    return [repo.root, *(Path(folder).resolve() for folder in listed)]


def personal_value(repo: Repo | None, key: str) -> str:
    """Return a key's value, unless it comes from a file that a clone could have brought.

    A config may include a file of the working tree, as teams do to share aliases.
    """
    folder = repo.root if repo else Path.cwd()
    listed = ask_anywhere(folder, "config", "-z", "--show-origin", "--get-all", key)
    fields = (listed or "").split("\0")
    for origin, value in reversed(list(zip(fields[::2], fields[1::2], strict=False))):
        file = (folder / origin.removeprefix("file:")).resolve()
        if not (repo and origin.startswith("file:") and _is_in_working_tree(repo, file)):
            return value
    return ""


def _is_in_working_tree(repo: Repo, file: Path) -> bool:
    if file.is_relative_to(common_folder(repo)):
        return False
    return any(file.is_relative_to(root) for root in worktrees(repo))


def merge_attributes(repo: Repo, paths: Sequence[str]) -> dict[str, str]:
    """The merge driver that each path has, or `unspecified`."""
    fields = repo.fields("check-attr", "-z", "merge", "--", *paths)
    return dict(zip(fields[::3], fields[2::3], strict=True))


class IgnoreRules:
    """The rules of the `.gitignore` files, asked about paths that need not exist.

    A user's own excludes are left out, as they would make answers differ from CI's.
    """

    def __init__(self, repo: Repo) -> None:
        self._root = repo.root

    def ignores(self, path: str) -> bool:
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


def is_ignored(repo: Repo, path: str) -> bool:
    """Whether `git add` would pass over the path."""
    return repo.ask("check-ignore", "--quiet", "--", path) is not None
