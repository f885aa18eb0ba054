"""The files of commits, the index and the working tree: comparing, listing, staging, searching.

Only plumbing commands compare them, because users' settings change what `git diff` prints.
"""

import os
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from handover.files import encode, write_atomically
from handover.git.repo import GitError, Repo, literal

FileMap = dict[str, str | None]
"""Path to blob id, or to None for a file that is read from disk."""

LINK_MODE = "120000"
EXECUTABLE_MODE = "100755"
_SUBMODULE_MODE = "160000"
_PATHS_AT_ONCE = 200

# Each of these undoes a setting that a user may have.
_GREP = ("grep", "-F", "-I", "--no-color", "--no-line-number", "--no-column")


class Change(NamedTuple):
    """One path, with its blob id on each side; None where the path does not exist."""

    path: str
    old: str | None
    new: str | None


class Diff(NamedTuple):
    """What git printed about one commit, or about one comparison."""

    header: list[str]
    changes: list[Change]
    """A rename is a deletion and an addition."""
    renames: dict[str, str]
    """Old path to new path, if git was asked to look for renames."""


class Listed(NamedTuple):
    path: str
    blob: str | None
    """None for an untracked file."""
    hidden: bool = False
    """Tracked, and left out of the working tree by a sparse checkout."""


def between(repo: Repo, old: str | None, new: str, pathspecs: Sequence[str] = ()) -> list[Change]:
    """Return the changes from one commit (None: from nothing) to another."""
    base = old or repo.empty_tree
    return _diff(repo, "diff-tree", "-r", "--no-renames", base, new, "--", *pathspecs).changes


def between_with_renames(repo: Repo, old: str | None, new: str | None) -> Diff:
    """Return the changes from one commit to another, and the renames among them."""
    return _diff(repo, "diff-tree", "-r", "-M", old or repo.empty_tree, new or repo.empty_tree)


def made_by_merges(repo: Repo, merges: Sequence[str]) -> dict[str, list[Change]]:
    """Return, by merge, its changes to its first parent in the files that no parent has so."""
    options = ["--stdin", "-c", "-r", "--raw", "-z", "--no-renames", "--always"]
    options.append("--ignore-submodules=dirty")
    output = repo.text("diff-tree", *options, stdin="".join(f"{id}\n" for id in merges).encode())
    found: dict[str, list[Change]] = {}
    fields = iter(output.split("\0")[:-1])
    for field in fields:
        if not field.startswith("::"):
            made = found[field.strip()] = []
            continue
        # A mode for each parent and for the result, as many ids, and the status.
        words = field.split()
        old, *_, new = (id if id.strip("0") else None for id in words[len(words) // 2 : -1])
        made.append(Change(next(fields), old, new))
    return found


def staged(repo: Repo, since: str | None, pathspecs: Sequence[str] = ()) -> list[Change]:
    """Return the changes from a commit (None: from nothing) to the index."""
    options = ["--cached", "--no-renames", "--ita-invisible-in-index"]
    return _diff(repo, "diff-index", *options, since or repo.empty_tree, "--", *pathspecs).changes


def uncommitted(repo: Repo) -> list[str]:
    """Paths that are staged, modified, deleted or untracked."""
    options = ["--untracked-files=all", "--no-renames", "--ignore-submodules=dirty"]
    records = repo.fields("status", "--porcelain", "-z", *options)
    return sorted({record[3:] for record in records})


def on_disk(repo: Repo, paths: Sequence[str]) -> list[Change]:
    """Return how committing these uncommitted paths would change HEAD. No object is written."""
    if not paths:
        return []
    tracked = _diff(repo, "diff-index", "--no-renames", repo.head or repo.empty_tree, "--").changes
    old = {change.path: change.old for change in tracked}
    # Git lists a repository inside this one as a folder.
    files = {path.rstrip("/"): repo.root / path for path in paths}
    plain = [path for path, file in files.items() if file.is_file() and not file.is_symlink()]
    new: dict[str, str | None] = {}
    for start in range(0, len(plain), _PATHS_AT_ONCE):
        batch = plain[start : start + _PATHS_AT_ONCE]
        new.update(zip(batch, repo.text("hash-object", "--", *batch).split(), strict=True))
    for path, file in files.items():
        if file.is_symlink():
            new[path] = repo.text("hash-object", "--stdin", stdin=encode(os.readlink(file)))
        elif path not in new and (file / ".git").exists():
            new[path] = repo.ask("-C", path, "rev-parse", "HEAD")
    return [Change(path, old.get(path), new.get(path)) for path in files]


def worktree_diff_with_renames(repo: Repo, commit: str) -> Diff:
    """Return the tracked files that were added, deleted or renamed since a commit."""
    return _diff(repo, "diff-index", "-M", "--diff-filter=ADR", commit, "--")


def read_raw(fields: Iterable[str], header_size: int) -> list[Diff]:
    """Parse git's `--raw -z` output, in which each commit starts with so many header fields."""
    diffs = [] if header_size else [Diff([], [], {})]
    remaining = iter(fields)
    for field in remaining:
        if not field.startswith((":", "\n:")):
            diffs.append(Diff([field.strip(), *islice(remaining, header_size - 1)], [], {}))
            continue
        _, _, old_id, new_id, status = field.split()
        old = old_id if old_id.strip("0") else None
        new = new_id if new_id.strip("0") else None
        path = next(remaining)
        if status[0] == "R":
            new_path = diffs[-1].renames[path] = next(remaining)
            diffs[-1].changes.extend([Change(path, old, None), Change(new_path, None, new)])
        else:
            diffs[-1].changes.append(Change(path, old, new))
    return diffs


def _diff(repo: Repo, command: str, *arguments: str) -> Diff:
    fields = repo.fields(command, "--raw", "-z", "--ignore-submodules=dirty", *arguments)
    return read_raw(fields, header_size=0)[0]


def files_at(repo: Repo, revision: str, pathspecs: Sequence[str] = ()) -> FileMap:
    """Return the files of a commit, or of the index when `revision` is ""."""
    if revision:
        return {change.path: change.new for change in between(repo, None, revision, pathspecs)}
    return {file.path: file.blob for file in list_files(repo, pathspecs)}


def files_before(files: FileMap, made: Iterable[Change]) -> FileMap:
    """Return the files as they were before these changes. Cheaper than listing a tree."""
    old = {change.path: change.old for change in made}
    kept = {path: blob for path, blob in files.items() if path not in old}
    return kept | {path: blob for path, blob in old.items() if blob}


def list_files(
    repo: Repo,
    pathspecs: Sequence[str] = (),
    *,
    untracked: bool = False,
    unignored: Sequence[str] = (),
) -> list[Listed]:
    """The files in the index, and on request those neither tracked nor ignored.

    What matches one of the `unignored` patterns is listed whatever the ignore rules say.
    """
    options = ["--others", "--exclude-standard"] if untracked else []
    options += [f"--exclude=!{pattern}" for pattern in unignored]
    files: dict[str, Listed] = {}
    for record in repo.fields("ls-files", "-z", "-t", "--stage", *options, "--", *pathspecs):
        if record.startswith("? "):
            files[record[2:]] = Listed(record[2:], None)
            continue
        description, _, path = record.partition("\t")
        tag, mode, blob, _ = description.split()
        if mode != _SUBMODULE_MODE:
            files[path] = Listed(path, blob, hidden=tag == "S")
    return list(files.values())


def staged_mode(repo: Repo, path: str) -> str:
    """Return a file's mode in the index, or "". A disk may lack links and executable bits."""
    return repo.text("ls-files", "--stage", "--", *literal([path])).partition(" ")[0]


def conflict_bases(repo: Repo, pathspecs: Sequence[str]) -> dict[str, bytes]:
    """For each path in conflict, what it held before the two sides changed it."""
    bases = {}
    for record in repo.fields("ls-files", "-z", "--unmerged", "--", *pathspecs):
        description, _, path = record.partition("\t")
        _, blob, stage = description.split()
        if stage == "1":
            bases[path] = repo.blobs([blob])[blob]
    return bases


def ignored_among(repo: Repo, paths: Sequence[str]) -> set[str]:
    """Return the paths that `git add` would pass over. A tracked file is never among them."""
    asked = _listed(f"./{path}" for path in paths)
    found = repo.ask("check-ignore", "-z", "--stdin", stdin=asked) if paths else None
    return {path.removeprefix("./") for path in (found or "").split("\0")[:-1]}


def stage(repo: Repo, written: Sequence[str], removed: Sequence[str] = ()) -> bool:
    """Stage files, and return whether all were: git may ignore some, or `.git` be read-only."""
    ignored = ignored_among(repo, written)
    # `--force` is for a tracked file in an ignored folder.
    add = ["add", "--force", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul"]
    remove = ["update-index", "--force-remove", "-z", "--stdin"]
    # Detached, because a git that is killed along with us leaves `index.lock` behind.
    try:
        if wanted := [path for path in written if path not in ignored]:
            repo.output(*add, stdin=_listed(literal(wanted)), detached=True)
        if removed:
            repo.output(*remove, stdin=_listed(removed), detached=True)
    except GitError:
        return False
    return not ignored


def _listed(paths: Iterable[str]) -> bytes:
    """Return paths as git's input. A command line holds only 32,767 characters on Windows."""
    return encode("".join(f"{path}\0" for path in paths))


def merge_lines(repo: Repo, base: Path, ours: Path, theirs: Path) -> bool:
    """Git's own merge of three files, into `ours`. Returns whether it left conflict markers."""
    labels = ["-L", "ours", "-L", "base", "-L", "theirs"]
    files = (str(file.resolve()) for file in (ours, base, theirs))
    return repo.ask("merge-file", *labels, *files) is None


def would_conflict(repo: Repo, base: bytes, ours: bytes, theirs: bytes) -> bool:
    """Whether git's merge of three texts leaves a conflict."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("base", "ours", "theirs")]
        for file, data in zip(files, (base, ours, theirs), strict=True):
            write_atomically(file, data, sync=False)
        return merge_lines(repo, *files)


def lines_of(repo: Repo, revision: str, file_names: Iterable[str]) -> set[str]:
    """Return the lines of the files of these names, in a commit or for "" in the index."""
    import glob

    globs = [f":(glob)**/{glob.escape(name)}" for name in file_names]
    found = repo.ask(*_GREP, "-h", "-e", "", revision or "--cached", "--", *globs)
    return set(found.split("\n")) if found else set()


def staged_tree(repo: Repo) -> str | None:
    """Return the id of a tree that holds what is staged; None if git cannot write one."""
    return repo.ask("write-tree")


def files_with_any_word(
    repo: Repo, words: Iterable[str], revision: str | None, pathspecs: Sequence[str] = ()
) -> list[str]:
    """Return the files with any of the words: of a commit, the index ("") or the disk (None)."""
    patterns = encode("".join(f"{word}\n" for word in sorted(words)))
    if not patterns:
        return []
    where = "--untracked" if revision is None else revision or "--cached"
    options = ["-l", "-z", "-w", "-f", "-", where]
    found = repo.ask(*_GREP, *options, "--", *pathspecs, stdin=patterns) or ""
    return [path.removeprefix(f"{revision}:") for path in found.split("\0")[:-1]]
