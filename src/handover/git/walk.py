"""Questions about a few paths, whose cost must not grow with all of the history or the tree."""

from collections.abc import Collection, Iterable
from datetime import datetime
from io import BytesIO
from typing import NamedTuple

from handover.files import encode
from handover.git.changes import Change, Diff, read_raw
from handover.git.repo import Repo, literal
from handover.paths import bare

# Git tries every pathspec on every tree entry, and a command line has a length limit.
_MOST_PATHSPECS = 200


class Step(NamedTuple):
    id: str
    time: int
    """The author date, which survives a rebase, in seconds."""
    parents: list[str]


def recent(repo: Repo, tip: str, most: int, *, without: str = "") -> list[Step]:
    """The newest commits that one commit reaches and another does not, newest first."""
    options = [f"-{most}", "--ignore-missing", "--no-commit-header", "--format=%H %at %P"]
    options.append("--encoding=UTF-8")
    listed = repo.text("rev-list", *options, tip, *([f"^{without}"] if without else []))
    rows = (line.split() for line in listed.splitlines())
    return [Step(id, int(time), parents) for id, time, *parents in rows]


def only_in(repo: Repo, tip: str, other: str) -> list[str]:
    """Return the ids of the commits that one commit reaches and another does not."""
    return repo.text("rev-list", tip, f"^{other}", "--").split()


def commit_ids(repo: Repo, tip: str, most: int) -> list[str]:
    """Return the ids of the newest commits that a commit reaches, without the merges."""
    return repo.text("rev-list", f"-{most}", "--no-merges", tip).split()


def last_before(repo: Repo, tip: str, time: datetime) -> str | None:
    """Where a branch stood just before a moment; None if it had no commit yet."""
    cutoff = f"--min-age={max(0, int(time.timestamp()) - 1)}"
    return repo.text("rev-list", "-1", "--first-parent", cutoff, tip) or None


def first_after(repo: Repo, tip: str, time: datetime) -> str | None:
    """Return the first commit that a branch got from a moment on, if it has got one."""
    cutoff = f"--max-age={max(0, round(time.timestamp()))}"
    return repo.text("rev-list", "--first-parent", cutoff, tip).rpartition("\n")[2] or None


def cut_off(repo: Repo, tip: str) -> list[str]:
    """Return the commits at which a shallow clone's history ends. Each seems to add every file."""
    return repo.text("rev-list", "--max-parents=0", tip).split() if repo.is_shallow else []


def touched(
    repo: Repo, commits: Iterable[str], paths: Collection[str], *, only_deleted: bool = False
) -> dict[str, list[Change]]:
    """Return, by commit, the files that it changed under these paths, and perhaps others.

    Merges and the first commit change nothing.
    """
    options = ["--diff-filter=D"] if only_deleted else []
    diffs = read_raw(_diffs(repo, commits, paths, "--raw", *options), header_size=1)
    return {diff.header[0]: diff.changes for diff in diffs}


def diffs_with_renames(repo: Repo, commits: Iterable[str]) -> dict[str, Diff]:
    """Return, by commit, the files that it added, deleted or renamed."""
    # Only without a pathspec does git see where a file went.
    fields = _diffs(repo, commits, (), "--raw", "-M", "--diff-filter=ADR")
    return {diff.header[0]: diff for diff in read_raw(fields, header_size=1)}


def lines_changed(
    repo: Repo, commits: Iterable[str], paths: Collection[str]
) -> dict[str, dict[str, int]]:
    """By commit and file, the lines added and removed. Moving a file changes none."""
    found: dict[str, dict[str, int]] = {}
    fields = iter(_diffs(repo, commits, paths, "--numstat", "-M"))
    files: dict[str, int] = {}
    for field in fields:
        if "\t" not in field:
            files = found[field] = {}
            continue
        *counts, path = field.split("\t", 2)
        if not path:
            _, path = next(fields), next(fields)
        files[path] = sum(int(count) for count in counts if count.isdigit())
    return found


def sizes(repo: Repo, commit: str, paths: Collection[str]) -> dict[str, int]:
    """The bytes in each file of a commit under these paths, and perhaps others."""
    listed = repo.fields("ls-tree", "-r", "-z", "--long", commit, "--", *_pathspecs(paths))
    rows = (row.partition("\t") for row in listed)
    return {path: int(about.split()[3].replace("-", "0")) for about, _, path in rows}


def existing(repo: Repo, commit: str, paths: Iterable[str]) -> set[str]:
    """Those of the files and folders that a commit has."""
    if not (paths := [path for path in paths if "\n" not in path]):
        return set()
    asked = encode("".join(f"{commit}:{bare(path)}\n" for path in paths))
    answers = repo.text("cat-file", "--batch-check=%(objecttype)", stdin=asked).split("\n")
    kinds = zip(paths, answers, strict=False)
    return {path for path, kind in kinds if kind in ("blob", "tree", "commit")}


def contents(repo: Repo, files: Collection[tuple[str, str]]) -> dict[tuple[str, str], bytes]:
    """By (commit, path), what those of the files that exist hold."""
    files = [file for file in files if "\n" not in file[1]]
    asked = encode("".join(f"{commit}:{path}\n" for commit, path in files))
    answers = BytesIO(repo.output("cat-file", "--batch=%(objectsize)", "--buffer", stdin=asked))
    sizes = ((file, answers.readline().strip()) for file in files)
    return {file: answers.read(int(size) + 1)[:-1] for file, size in sizes if size.isdigit()}


def uncommitted_under(repo: Repo, paths: Collection[str]) -> list[str]:
    """The uncommitted paths under these, and perhaps others. Git skips the rest of the tree."""
    options = ["--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules"]
    return [record[3:] for record in repo.fields("status", *options, "--", *_pathspecs(paths))]


def _diffs(repo: Repo, commits: Iterable[str], paths: Collection[str], *options: str) -> list[str]:
    listed = encode("".join(f"{commit}\n" for commit in commits))
    arguments = ["diff-tree", "--stdin", "-r", "-z", "--ignore-submodules=dirty", *options]
    return repo.fields(*arguments, "--", *_pathspecs(paths), stdin=listed) if listed else []


def _pathspecs(paths: Collection[str]) -> list[str]:
    return [] if len(paths) > _MOST_PATHSPECS or "." in paths else literal(paths)
