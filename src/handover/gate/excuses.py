"""The ways out: commits that need no entry."""

import re
from collections.abc import Iterable

from handover.git import history
from handover.git.history import Commit
from handover.project import Project


def is_excused(project: Project, message: str, author: str, email: str = "") -> bool:
    """Whether a commit is a skip, a revert or a listed bot's."""
    if history.skip_reason(message):
        return True
    unquoted = "\n".join(line for line in message.split("\n") if not line.startswith("    "))
    if any(map(project.repo.find_commit, history.reverted_commits(unquoted))):
        return True
    names = {_bot_name(author), email.lower()} - {""}
    return any(_bot_name(bot) in names for bot in project.config.bots)


def unexcused_commits(project: Project, commits: Iterable[Commit]) -> list[Commit]:
    """Return the commits that need an entry if they hold work."""
    return [
        commit
        for commit in commits
        if len(commit.parents) < 2
        and not is_excused(project, commit.message, commit.author, commit.email)
    ]


def description_skips(description: str) -> bool:
    """Whether a pull request's description gives a skip, outside its template's comments."""
    return bool(history.skip_reason(re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", description)))


def _bot_name(name: str) -> str:
    """Return `renovate`, for `renovate[bot]` as for `Renovate Bot`."""
    return name.lower().removesuffix("[bot]").removesuffix(" bot").removesuffix("-bot")
