"""The branches of the default remote, as they were last fetched."""

from datetime import datetime

from handover.git.repo import Repo


def recent_branches(repo: Repo, trunk: str, since: datetime) -> list[str]:
    """Return the refs of its branches that have a commit since a moment, newest first."""
    if not (remote := _default_remote(repo, trunk)):
        return []
    folder = f"refs/remotes/{remote}/"
    options = ["--sort=-committerdate", "--format=%(refname) %(committerdate:unix)"]
    rows = (
        row.split(" ") for row in repo.text("for-each-ref", *options, folder).split("\n") if row
    )
    others = ((ref, time) for ref, time in rows if ref.removeprefix(folder) not in ("HEAD", trunk))
    return [ref for ref, time in others if time and int(time) >= since.timestamp()]


def _default_remote(repo: Repo, trunk: str) -> str | None:
    """The one that the trunk follows, else `origin`, else the only one."""
    names = repo.text("remote").split()
    if len(names) < 2:
        return next(iter(names), None)
    preferred = (repo.ask("config", f"branch.{trunk}.remote"), "origin")
    return next((name for name in preferred if name in names), None)
