"""When files were deleted, and where they went."""

from collections import Counter
from collections.abc import Iterable

from handover.git import changes
from handover.git.changes import Change
from handover.git.repo import Repo


def deletions(repo: Repo) -> dict[str, str]:
    """Every path that the history of HEAD ever deleted, with the last commit to do so."""
    options = ["-z", "--no-renames", "--diff-filter=D", "--name-status", "--topo-order"]
    neutral = ["--no-show-signature", "--no-notes", "--no-follow", "--no-color"]
    found: dict[str, str] = {}
    commit = ""
    fields = iter(repo.fields("log", "--format=%H", *options, *neutral, "HEAD", "--"))
    for field in fields:
        if field.strip() == "D":
            found.setdefault(next(fields), commit)
        else:
            commit = field.strip()
    return found


def moves_by(repo: Repo, commit: str) -> dict[str, list[str]]:
    """For the files that a commit (or, for "", the index) moved: where each may have gone."""
    if commit:
        ends = (f"{commit}^", commit)
        return moves_in(changes.between(repo, *ends), changes.renames(repo, *ends))
    options = ["--cached", "-z", "-M", "--diff-filter=R", "--name-status"]
    fields = repo.fields("diff-index", *options, "HEAD", "--")
    return moves_in(
        changes.staged(repo, "HEAD"), dict(zip(fields[1::3], fields[2::3], strict=True))
    )


def moves_in(made: Iterable[Change], renames: dict[str, str]) -> dict[str, list[str]]:
    """Git's renames, with the rivals that it passed over: added files of equal name or content."""
    made = list(made)
    claimed = set(renames.values())
    blobs = {change.path: change.new for change in made if not change.old}
    rivals: dict[str | None, list[str]] = {}
    for path in blobs.keys() - claimed:
        for likeness in (blobs[path], path.rpartition("/")[2]):
            rivals.setdefault(likeness, []).append(path)
    return {
        old: [
            new,
            *sorted({*rivals.get(blobs.get(new), []), *rivals.get(old.rpartition("/")[2], [])}),
        ]
        for old, new in renames.items()
    }


def exact_renames(made: Iterable[Change]) -> dict[str, str]:
    """Old path to new, where one file went and one with the same content came."""
    made = list(made)
    gone = Counter(change.old for change in made if not change.new)
    came = {change.new: change.path for change in made if not change.old}
    return {
        change.path: came[change.old]
        for change in made
        if not change.new and gone[change.old] == 1 and change.old in came
    }


def lacking(repo: Repo, blobs: list[str]) -> set[str]:
    """Those of the blobs that this clone does not have."""
    names = "".join(f"{blob}\n" for blob in blobs).encode()
    answers = repo.text("cat-file", "--batch-check", stdin=names).split("\n") if blobs else []
    return {answer.split()[0] for answer in answers if answer.endswith(" missing")}
