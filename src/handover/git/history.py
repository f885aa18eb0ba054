"""Questions about commits. This is the only module that runs `git log`."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from handover.files import decode, encode
from handover.git.changes import Change, Diff, made_by_merges, read_raw
from handover.git.repo import Repo, literal

_COMMIT_FIELDS = ("%H", "%P", "%an", "%ae", "%aI", "%B")
# Each of these undoes a setting that a user may have.
_NEUTRAL = (
    *("--no-show-signature", "--no-notes", "--no-follow", "--no-color", "--no-textconv"),
    *("--no-renames", "--no-abbrev", "--root", "--encoding=UTF-8", "--ignore-submodules=dirty"),
)


class Commit(NamedTuple):
    id: str
    parents: list[str]
    author: str
    email: str
    time: datetime
    """The author date, which survives a rebase."""
    message: str
    changes: list[Change]
    """Empty for a merge, unless `with_merge_changes` has filled it in."""

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


class Worktree(NamedTuple):
    root: Path
    branch: str | None


def commits(
    repo: Repo,
    *tips: str,
    without: str | None = None,
    pathspecs: Sequence[str] = (),
    since: datetime | None = None,
    most: int | None = None,
    merges: bool = True,
    only_added: bool = False,
    changing_text: str = "",
) -> list[Commit]:
    """Return the commits that the tips reach and `without` does not, children before parents.

    `pathspecs`, `only_added` and `changing_text` narrow each commit's changes, and leave out a
    commit that then has none. `changing_text` keeps the files that gain or lose that text.
    """
    options = ["--topo-order", *_since(since)]
    if most is not None:
        options.append(f"--max-count={most}")
    if not merges:
        options.append("--no-merges")
    if only_added:
        options.append("--diff-filter=A")
    if changing_text:
        options.append(f"-S{changing_text}")
    excluded = [f"^{without}"] if without else []
    return _commits(repo, [*options, *tips, *excluded], pathspecs)


def with_ids(repo: Repo, ids: Sequence[str]) -> list[Commit]:
    """Return these commits, in the order given."""
    listed = encode("".join(f"{id}\n" for id in ids))
    return _commits(repo, ["--no-walk=unsorted", "--stdin"], stdin=listed) if ids else []


def with_merge_changes(repo: Repo, found: list[Commit]) -> list[Commit]:
    """Give each merge its changes to the files in which it differs from every parent."""
    merges = [commit.id for commit in found if len(commit.parents) > 1]
    made = made_by_merges(repo, merges) if merges else {}
    return [commit._replace(changes=made.get(commit.id, commit.changes)) for commit in found]


def paths_of(found: Iterable[Commit]) -> set[str]:
    """Return the paths that any of the commits changed."""
    return {change.path for commit in found for change in commit.changes}


def parents_of(repo: Repo, commit: str) -> list[str]:
    return repo.text("rev-parse", f"{commit}^@").split()


def merge_bases(repo: Repo, one: str, other: str) -> list[str]:
    """Return the newest commits that two share. After merges both ways there are several."""
    return (repo.ask("merge-base", "--all", one, other) or "").split()


def pattern_for(line: str) -> str:
    """Return a POSIX pattern that finds the start of a line, whatever characters it holds."""
    return re.sub(r"[][\\.*+?(){}|^$]", r"\\\g<0>", line[:200]).replace("\0", ".")


def commits_writing(
    repo: Repo, pattern: str, pathspecs: Sequence[str], since: datetime | None = None
) -> list[Commit]:
    """The commits that added or changed a line matching a POSIX pattern, oldest first.

    One that moved the line changes two files, and is left out.
    """
    if not repo.head:
        return []
    selection = ["--topo-order", "--full-history", f"-G{pattern}", *_since(since), repo.head]
    found = _commits(repo, selection, pathspecs)
    return [c for c in reversed(found) if len(c.changes) == 1 and c.changes[0].new]


def first_landed(repo: Repo, tip: str, text: str, pathspecs: Sequence[str]) -> int | None:
    """Return when a branch first had this text in these files, in seconds since the epoch."""
    selection = ["--first-parent", "--diff-merges=first-parent", f"-S{text}", tip]
    found = _log(repo, ["%ct"], selection, pathspecs)
    return int(found[-1].header[0]) if found else None


def commits_removing(
    repo: Repo, old: str, new: str, lines: Sequence[str], files: Sequence[str]
) -> list[str]:
    """Return the commits between two that edited any of these lines or files, oldest first."""
    pattern = "|".join(map(pattern_for, lines))
    selection = ["--topo-order", "--reverse", "--no-merges", f"{old}..{new}"]
    selection += [f"-G{pattern}"] if lines else []
    return [diff.header[0] for diff in _log(repo, ["%H"], selection, literal(files))]


def text_added(
    repo: Repo, tip: str, pathspecs: Sequence[str], since: datetime | None = None
) -> list[tuple[str, str]]:
    """Return each commit with the lines that it added to these files, oldest first."""
    options = ["--format=%H", "--patch", "--unified=0", "--no-ext-diff", "--text", *_NEUTRAL]
    selection = ["--topo-order", "--reverse", "--full-history", *_since(since), tip]
    patches = decode(repo.output("log", *options, *selection, "--", *pathspecs))
    _, *parts = re.split(r"(?m)^([0-9a-f]{40,})$", patches)
    return [
        (commit, "\n".join(re.findall(r"(?m)^\+(.*)", patch)))
        for commit, patch in zip(parts[::2], parts[1::2], strict=True)
    ]


def deletions(repo: Repo) -> dict[str, str]:
    """Return each path that HEAD's history deleted, with the last commit to do so, newest first."""
    found: dict[str, str] = {}
    for diff in _log(repo, ["%H"], ["--topo-order", "--diff-filter=D", "HEAD"]):
        for change in diff.changes:
            found.setdefault(change.path, diff.header[0])
    return found


def reflog_length(repo: Repo) -> int:
    return int(repo.ask("rev-list", "--walk-reflogs", "--count", "HEAD") or 0)


def head_at(repo: Repo, time: float) -> tuple[str | None, int]:
    """Return what HEAD was at a time, and how long its reflog was then.

    For a working tree that was made later, that is the commit from which it started.
    """
    selection = ["--walk-reflogs", "--no-patch", "--date=unix", "HEAD"]
    steps = [diff.header for diff in _log(repo, ["%H", "%gd"], selection)] if repo.head else []
    # The reflog counts whole seconds, and its file's own time is finer.
    file = repo.git_dir / "logs/HEAD"
    if not steps or (file.exists() and file.stat().st_mtime < time):
        return repo.head, len(steps)
    earlier = [id for id, name in steps if int(name.strip("HEAD@{}")) < int(time)]
    return (earlier[0], len(earlier)) if earlier else (steps[-1][0], 1)


def made_since(repo: Repo, length: int) -> list[Commit]:
    """Return what `git commit` made in this working tree since HEAD's reflog had this length.

    The newest is first. Commits that a pull, a rebase or a checkout brought are not among them.
    """
    steps = reflog_length(repo) - length
    if steps <= 0:
        return []
    reflog = _log(repo, ["%H", "%gs"], ["--walk-reflogs", "--no-patch", f"-{steps}", "HEAD"])
    made = [
        commit
        for commit, action in (diff.header for diff in reflog)
        if action.startswith(("commit:", "commit (initial):", "commit (amend):", "commit (merge):"))
    ]
    return with_merge_changes(repo, with_ids(repo, made))


def added_elsewhere(repo: Repo, folder: str) -> list[str]:
    """Return the files that were added under a folder by commits that HEAD does not have."""
    if not repo.head:
        return []
    selection = ["--diff-filter=A", "--branches", "--remotes", "--not", "HEAD"]
    found = _log(repo, ["%H"], selection, literal([folder]))
    return [change.path for diff in found for change in diff.changes]


def unmerged_files(
    repo: Repo, tips: Sequence[str], without: Sequence[str], pathspecs: Sequence[str], most: int
) -> dict[str, dict[str, str | None]]:
    """Return, by branch, the last blob of each file changed by commits that `without` lack.

    The tip `--branches` stands for every local branch. Only the `most` newest commits are read.
    """
    selection = ["--full-history", f"-{most}", *tips, "--not", *without]
    found: dict[str, dict[str, str | None]] = {}
    for diff in _log(repo, ["%S"], selection, pathspecs):
        files = found.setdefault(re.sub(r"^refs/(?:heads|remotes)/", "", diff.header[0]), {})
        for change in diff.changes:
            files.setdefault(change.path, change.new)
    return found


def branches_with(repo: Repo, path: str) -> list[str]:
    """Return the names of the branches, here or on a remote, whose tip has a file."""
    refs = repo.text("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes").split()
    missing = repo.missing_blobs([f"{ref}:{path}" for ref in refs])
    present = (ref for ref in refs if f"{ref}:{path}" not in missing)
    return [re.sub(r"^refs/(?:heads|remotes/[^/]+)/", "", ref) for ref in present]


def other_worktrees(repo: Repo) -> list[Worktree]:
    """The repository's working trees but this one."""
    if not any((repo.git_dir / name).exists() for name in ("worktrees", "commondir")):
        return []
    found: list[Worktree] = []
    for line in repo.fields("worktree", "list", "--porcelain", "-z"):
        key, _, value = line.partition(" ")
        if key == "worktree":
            found.append(Worktree(Path(value), None))
        elif key == "branch":
            found[-1] = found[-1]._replace(branch=value.removeprefix("refs/heads/"))
    return [worktree for worktree in found if worktree.root != repo.root]


def operation_in_progress(repo: Repo) -> str | None:
    """`merge`, `rebase`, `cherry-pick` or `revert`, while one waits for a commit."""
    markers = {
        "MERGE_HEAD": "merge",
        "rebase-merge": "rebase",
        "rebase-apply": "rebase",
        "CHERRY_PICK_HEAD": "cherry-pick",
        "REVERT_HEAD": "revert",
    }
    for marker, name in markers.items():
        if marker in repo.pending_heads or (repo.git_dir / marker).is_dir():
            return name
    return None


def named_by(repo: Repo, head: str) -> list[str]:
    """Return the commits that `MERGE_HEAD` or the like names while an operation is in progress."""
    return repo.pending_heads.get(head, [])


def skip_reason(message: str) -> str | None:
    """The reason given by a `Handover-Skip:` line of a commit message or pull request.

    `git merge --squash` quotes the messages that it joins, indented; those excuse only themselves.
    """
    if "handover-skip" not in message.lower():
        return None
    found = re.search(r"(?im)^ {0,3}Handover-Skip:[ \t]*(\S.*)", message)
    return found[1].strip() if found else None


def _commits(
    repo: Repo, selection: list[str], pathspecs: Sequence[str] = (), stdin: bytes = b""
) -> list[Commit]:
    found = []
    for diff in _log(repo, _COMMIT_FIELDS, selection, pathspecs, stdin):
        id, parents, author, email, time, message = diff.header
        when = datetime.fromisoformat(time)
        found.append(Commit(id, parents.split(), author, email, when, message, diff.changes))
    return found


def _log(
    repo: Repo,
    header: Sequence[str],
    selection: list[str],
    pathspecs: Sequence[str] = (),
    stdin: bytes = b"",
) -> list[Diff]:
    """Run `git log`. Each commit's header has these placeholders of `--format`."""
    options = [f"--format={'%x00'.join(header)}", "--raw", "-z", *_NEUTRAL]
    fields = repo.fields("log", *options, *selection, "--", *pathspecs, stdin=stdin)
    return read_raw(fields, len(header))


def _since(time: datetime | None) -> list[str]:
    return [f"--max-age={max(0, int(time.timestamp()))}"] if time else []
