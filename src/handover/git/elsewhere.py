"""What other branches have that this one lacks."""

from handover.git.repo import Repo, literal


def added_elsewhere(repo: Repo, folder: str) -> list[str]:
    """The files that were added under a folder by commits that HEAD does not have."""
    if not repo.head:
        return []
    options = ["-z", "--format=", "--name-only", "--no-renames", "--diff-filter=A"]
    commits = ["--no-show-signature", "--branches", "--remotes", "--not", "HEAD"]
    return repo.fields("log", *options, *commits, "--", *literal([folder]))
