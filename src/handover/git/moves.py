"""Where a file or a folder went. The brief, `fold` and the map audit all ask here.

Git knows only of files, so a folder goes wherever a third or more of its files went.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from handover.files import encode
from handover.git import changes, walk
from handover.git.changes import Change
from handover.git.repo import Repo
from handover.paths import OUR_FOLDER, is_within, name_of, parent, upwards

MOST_HOPS = 10
"""Through how many moves a path is followed."""
_COMMITS_SEARCHED = 20_000
_COMMITS_SEARCHED_FIRST = 1000
_LARGEST_HASHED = 1_000_000

Departures = dict[str, list[str]]
"""Where each file that one change removed may be, likeliest first. Empty if it was deleted."""

Hops = dict[str, list[str] | None]
"""Where each path went next. Empty if it was deleted, and None if history never had it."""


def destinations(path: str, newest_first: Sequence[Departures]) -> list[str] | None:
    """Return where these changes took a file or folder, or None if none of them removed it.

    The change that emptied a folder decides. If that one took it nowhere, the folder may have
    moved a few files at a time, and all the changes are counted together.
    """
    removals = [files for change in newest_first if (files := _leaving(path, change))]
    if not removals:
        return None
    if path in removals[0]:
        return removals[0][path][:1]
    all_removed = {file: places for files in reversed(removals) for file, places in files.items()}
    return _new_folders(path, removals[0]) or _new_folders(path, all_removed)


def follow(path: str, next_places: Callable[[str], list[str]]) -> list[str]:
    """Return where a series of moves ends. `next_places` gives `[place]` for one that stayed."""
    places = [path]
    for _ in range(MOST_HOPS):
        further = list(dict.fromkeys(new for place in places for new in next_places(place)))
        if further == places:
            break
        places = further
    return places


def where_now(repo: Repo, path: str, exists: Callable[[str], bool]) -> list[str]:
    """Return where a path is in the working tree, its main place first."""

    def next_places(place: str) -> list[str]:
        if exists(place) or not repo.head:
            return [place]
        if walk.existing(repo, repo.head, [place]):
            return destinations(place, [uncommitted_departures(repo, repo.head)]) or []
        return hops_in_history(repo, repo.head, {place})[place] or []

    return list(filter(exists, follow(path, next_places)))


def hops_in_history(repo: Repo, tip: str, paths: set[str]) -> Hops:
    """Return where each of the paths, which a commit does not have, went next."""
    commits = walk.commit_ids(repo, tip, _COMMITS_SEARCHED)
    # Most moves are recent, and the rest of a long history takes seconds.
    hops = _hops_among(repo, commits[:_COMMITS_SEARCHED_FIRST], paths)
    untraced = {path for path in paths if not hops[path]}
    if untraced and len(commits) > _COMMITS_SEARCHED_FIRST:
        hops |= _hops_among(repo, commits, untraced)
    return hops


def departures_by(repo: Repo, commits: Iterable[str]) -> dict[str, Departures]:
    """Return the departures of each commit, in one run of git."""
    diffs = walk.diffs_with_renames(repo, commits)
    return {commit: _departures(diff.changes, diff.renames) for commit, diff in diffs.items()}


def uncommitted_departures(repo: Repo, commit: str) -> Departures:
    """Return the departures from a commit to the working tree, staged or not."""
    diff = changes.worktree_diff_with_renames(repo, commit)
    departures = _departures(diff.changes, diff.renames)
    deleted = [change for change in diff.changes if departures.get(change.path) == []]
    if deleted:
        # Git does not see a plain `mv` until it is staged.
        departures |= exact_departures([*deleted, *_untracked(repo)])
    return departures


def exact_departures(made: Sequence[Change]) -> Departures:
    """Return the departures of a change without asking git: only an unedited file has moved."""
    removed = [change for change in made if change.old and not change.new]
    copies_removed = Counter(change.old for change in removed)
    added = {change.new: change.path for change in made if not change.old}
    renames = {
        change.path: added[change.old]
        for change in removed
        if copies_removed[change.old] == 1 and change.old in added
    }
    return _departures(made, renames)


def _departures(made: Sequence[Change], renames: dict[str, str]) -> Departures:
    """Add the rivals that each rename passed over: new files of the same name or content."""
    added = {change.path: change.new for change in made if not change.old}
    by_name, by_blob = defaultdict(set), defaultdict(set)
    for path in added.keys() - renames.values():
        by_name[name_of(path)].add(path)
        if blob := added[path]:
            by_blob[blob].add(path)
    departures: Departures = {c.path: [] for c in made if c.old and not c.new}
    for old, new in renames.items():
        departures[old] = [new, *sorted(by_name[name_of(old)] | by_blob[added[new] or ""])]
    return departures


def _untracked(repo: Repo) -> list[Change]:
    """Return the untracked files as additions, but for links, empty files and large ones."""
    paths = []
    for path in repo.fields("ls-files", "-z", "--others", "--exclude-standard"):
        file = repo.root / path
        is_plain = path.isprintable() and file.is_file() and not file.is_symlink()
        if is_plain and 0 < file.stat().st_size <= _LARGEST_HASHED:
            paths.append(path)
    listed = encode("".join(f"./{path}\n" for path in paths))
    blobs = (repo.ask("hash-object", "--stdin-paths", stdin=listed) or "").split()
    return [Change(path, None, blob) for path, blob in zip(paths, blobs, strict=False)]


def _hops_among(repo: Repo, commits: list[str], paths: set[str]) -> Hops:
    removing: dict[str, dict[str, None]] = {path: {} for path in paths}
    for commit, deleted in walk.touched(repo, commits, paths, only_deleted=True).items():
        for change in deleted:
            for path in paths.intersection(upwards(change.path)):
                removing[path][commit] = None
    departures = departures_by(repo, {commit for found in removing.values() for commit in found})
    return {
        path: destinations(path, [departures[commit] for commit in removing[path]])
        for path in paths
    }


def _leaving(path: str, departures: Departures) -> Departures:
    """Return the departures from a path, without the moves inside it."""
    inside = f"{path}/"
    return {
        file: places
        for file, places in departures.items()
        if file == path or (file.startswith(inside) and not (places and is_within(places[0], path)))
    }


def _new_folders(folder: str, files: Departures) -> list[str]:
    """Return the folders that each took a third or more of the files, largest share first."""
    shares = Counter(_new_folder(folder, old, places[0]) for old, places in files.items() if places)
    return [
        new
        for new, share in shares.most_common()
        # A ledger that was archived does not take its module along.
        if share * 3 >= len(files) and not is_within(new, OUR_FOLDER)
    ]


def _new_folder(folder: str, old: str, new: str) -> str:
    """Return where one file's move suggests that its folder went. The root is too wide for that."""
    tail = old.removeprefix(folder)
    if new.endswith(tail):
        return new.removesuffix(tail)
    return parent(new) or new
