"""Which branch is the trunk, and where it stands here and on the remote."""

from typing import NamedTuple

from handover.git.repo import Repo

USUAL_NAMES = ("main", "master", "trunk", "develop")


class Trunk(NamedTuple):
    name: str
    local: str | None
    """The commit at the local branch's tip, if there is such a branch."""
    remote: str | None
    """The commit at its tip on the remote, as last fetched."""

    @property
    def tips(self) -> list[str]:
        """The remote's first."""
        return list(dict.fromkeys(tip for tip in (self.remote, self.local) if tip))


def find_trunk(repo: Repo, configured: str = "") -> Trunk:
    """The configured trunk, else the remote's default branch, else one with a usual name."""
    name = configured or _guess_name(repo)
    local_ref = f"refs/heads/{name}"
    refs = _refs(repo, "upstream", local_ref, f"refs/remotes/*/{name}")
    local, upstream = refs.pop(local_ref, (None, ""))
    # A pattern also matches the refs below it, such as `main/old`.
    remotes = [ref for ref in refs if ref.split("/", 3)[3:] == [name] and "/remotes/" in ref]
    remotes.sort(key=lambda ref: (ref != upstream, not ref.startswith("refs/remotes/origin/")))
    return Trunk(name, local, refs[remotes[0]][0] if remotes else None)


def _guess_name(repo: Repo) -> str:
    refs = _refs(repo, "symref", "refs/heads", "refs/remotes")
    heads = sorted((ref for ref in refs if refs[ref][1]), key=lambda ref: "/origin/" not in ref)
    if heads:
        return refs[heads[0]][1].split("/", 3)[3]
    names = {ref.split("/", 2 if ref.startswith("refs/heads/") else 3)[-1] for ref in refs}
    preferred = repo.ask("config", "init.defaultBranch")
    candidates = (name for name in (*USUAL_NAMES, preferred) if name and name in names)
    return next(candidates, repo.branch or USUAL_NAMES[0])


def _refs(repo: Repo, detail: str, *patterns: str) -> dict[str, tuple[str, str]]:
    listed = repo.text("for-each-ref", f"--format=%(refname) %(objectname) %({detail})", *patterns)
    rows = (line.split(" ") for line in listed.split("\n") if line)
    return {ref: (commit, extra) for ref, commit, extra in rows}
