"""Why some code is as it is: the items about it, and the commits and entries that made it."""

from collections import Counter, defaultdict
from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from handover.code.definitions import SourceFile
from handover.code.places import Place, checked, spelt
from handover.code.revision import Code, Revision
from handover.errors import HandoverError
from handover.git import changes, history
from handover.git.blame import Hunk, blame
from handover.git.history import Commit
from handover.git.repo import Repo, literal
from handover.ledger.index.nearby import Distance, Nearby, within
from handover.ledger.index.state import Index
from handover.ledger.state import ItemState
from handover.model import PLACED_FIELDS
from handover.paths import bare, is_within, overlaps
from handover.project import Project
from handover.render import count
from handover.views import ageing
from handover.views.accounts import Account, Accounts, commit_data
from handover.views.data import Data, current_item_data, entry_data
from handover.views.plans import plan_data, plans_naming

DEFAULT_LIMIT = 10


class _Asked(NamedTuple):
    """The code that was asked about."""

    path: str
    title: str
    names: list[str] | None = None
    """The definitions that it is, or lies in. None for a whole file or folder."""
    lines: Collection[int] = ()
    """A folder, or a file that is not text, has none."""


class _Change(NamedTuple):
    commit: Commit
    paths: Collection[str]
    """What the code's files were called then."""
    lines: int | None


def why(project: Project, state: Index, typed: str, limit: int = DEFAULT_LIMIT) -> Data:
    """Explain `PATH`, `PATH:LINE` or `PATH#NAME`, with at most `limit` items and commits."""
    with Code(project) as code:
        asked = _read_place(state, code.worktree, typed)
    made, uncommitted = _changes_to(project.repo, asked, limit)
    finder = Accounts(state, [change.commit for change in made[:limit]])
    now = datetime.now().astimezone()
    in_flight = finder.in_no_commit(project.repo.author, now, [asked.path]) if uncommitted else []
    accounts: list[Account] = [*in_flight]
    commits = []
    for commit, paths, lines in made[:limit]:
        own = finder.of_work(commit, paths)
        accounts += own
        details = {"lines": lines, "cut_off": finder.is_cut_off(commit)}
        commits.append(commit_data(commit, own) | details)
    records = {account.record.entry.id: account.record for account in accounts}
    items = _items_about(state, asked, records.keys())
    marks = ageing.marks(state, [item for item in items[:limit] if item.status == "live"])
    return {
        "place": asked.title,
        "definitions": asked.names or [],
        "items": [
            current_item_data(state.places, item) | {"marks": marks.get(item.ref, [])}
            for item in items[:limit]
        ],
        "entries": [entry_data(state, record) for record in records.values()],
        "commits": commits,
        "plans": list(
            map(plan_data, plans_naming(project, state.places.ever([asked.path]))[:limit])
        ),
        "uncommitted": {"lines": uncommitted, "entries": [a.record.entry.id for a in in_flight]},
        "more_items": len(items) > limit,
        "more_commits": len(made) > limit,
    }


def _read_place(state: Index, revision: Revision, typed: str) -> _Asked:
    if not typed.strip() or "\0" in typed:
        raise HandoverError(f"{typed!r} is no place", hint="Give PATH, PATH:LINE or PATH#NAME.")
    path, name, numbered = state.project.read_place(typed)
    place = checked(revision, Place(bare(path), name), state.follow)
    file = revision.file(place.path)
    if numbered:
        return _lines_of(place.path, file, numbered[0], numbered[-1])
    if file and place.name:
        found = file.called(place.name)
        lines = {line for each in found for line in range(each.first, each.last + 1)}
        return _Asked(place.path, str(place), list(dict.fromkeys(d.name for d in found)), lines)
    whole = range(1, _length(file) + 1) if file and file.text else ()
    return _Asked(place.path or ".", spelt(revision, place), lines=whole)


def _lines_of(path: str, file: SourceFile | None, first: int, last: int) -> _Asked:
    if not file or not file.text:
        hint = "Ask without a line: it is a folder, or a file that is empty, binary or huge."
        raise HandoverError(f"{path or '.'} has no lines to ask about", hint=hint)
    if first < 1 or last > _length(file):
        hint = f"It has {count(_length(file), 'line')}, counted from 1."
        raise HandoverError(f"{path} has no line {last if first else 0}", hint=hint)
    touched = [d for d in file.definitions if d.first <= last and first <= d.last]
    names = [d.name for d in touched if not any(o.name.startswith(f"{d.name}.") for o in touched)]
    title = f"{path}:{first}" if first == last else f"{path}:{first}-{last}"
    return _Asked(path, title, names if file.definitions else None, range(first, last + 1))


def _length(file: SourceFile) -> int:
    return len(file.lines) - file.text.endswith("\n")


def _changes_to(repo: Repo, asked: _Asked, limit: int) -> tuple[list[_Change], int]:
    """Return the commits that made the code, newest first, and how many lines are uncommitted."""
    if not asked.lines:
        return _latest_changes(repo, asked.path, limit + 1), 0
    if repo.head and changes.list_files(repo, literal([asked.path])):
        hunks = blame(repo, asked.path)
    else:
        hunks = [Hunk(None, asked.path, range(1, max(asked.lines) + 1))]
    lines: Counter[str | None] = Counter()
    paths: defaultdict[str | None, set[str]] = defaultdict(set)
    for hunk in hunks:
        if shared := sum(line in asked.lines for line in hunk.lines):
            lines[hunk.commit] += shared
            paths[hunk.commit].add(hunk.path)
    commits = history.with_ids(repo, [id for id in lines if id][: limit + 1])
    return [_Change(c, paths[c.id], lines[c.id]) for c in commits], lines[None]


def _latest_changes(repo: Repo, path: str, most: int) -> list[_Change]:
    if not repo.head:
        return []
    log = history.commits(repo, repo.head, pathspecs=literal([path]), most=most, merges=False)
    whole = history.with_ids(repo, [commit.id for commit in log])
    return [
        _Change(commit, history.paths_of([narrowed]), None)
        for commit, narrowed in zip(whole, log, strict=True)
    ]


def _items_about(state: Index, asked: _Asked, behind: Collection[str]) -> list[ItemState]:
    """Live items first; then the nearest, those of the entries behind the code, and the newest."""
    nearby = within(state, [asked.path])
    records = state.records_of(nearby.ids())
    ranked = [
        ((item.status != "live", distance, record.entry.id not in behind), item)
        for record in records
        for field in PLACED_FIELDS
        for item in state.items(field, [record])
        if item.status != "struck" and (distance := _distance(asked, item, nearby)) is not None
    ]
    return [item for _, item in sorted(ranked, key=lambda pair: pair[0])]


def _distance(asked: _Asked, item: ItemState, nearby: Nearby) -> int | None:
    """0 for the definition, 1 for the file and 2 for a folder above. None if it is elsewhere."""
    if not item.about:
        near = nearby.entries.get(item.record.entry.id)
        return None if near is None else 1 if near.distance == Distance.PATH else 2
    found = []
    for place in map(Place.read, item.about):
        if not place.path or not overlaps(place.path, asked.path):
            continue
        if not place.name:
            found.append(1 if is_within(place.path, asked.path) else 2)
        elif asked.names is None or any(_are_nested(place.name, name) for name in asked.names):
            found.append(0)
    return min(found, default=None)


def _are_nested(one: str, other: str) -> bool:
    """Whether two names are one definition, or one holds the other. `read` is in `Session.read`."""
    return f".{one}." in f".{other}." or one.startswith(f"{other}.")
