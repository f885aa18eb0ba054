"""What a report covers: its entries, its commits, and the files that those changed."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from handover.errors import CannotTellError, HandoverError
from handover.git import changes, history, walk
from handover.git.history import Commit
from handover.git.repo import is_null
from handover.ledger import layout
from handover.ledger.index.state import Index
from handover.ledger.places import homes_of
from handover.ledger.snapshot import Record, Snapshot
from handover.paths import overlaps
from handover.project import Project
from handover.render import listing
from handover.views.branch import news_since
from handover.views.data import find_moment
from handover.views.lookup import Filter, commits_of, select


class Span(NamedTuple):
    title: str
    base: str | None
    """The commit that the work started from; None if it is as old as the repository."""
    records: list[Record]
    """Newest first."""
    commits: list[Commit]
    paths: list[str]
    ticked: Sequence[str] = ()
    """The refs of older to-dos that were ticked."""


def find_span(
    project: Project, state: Index, *, base: str = "", since: str = "", task: str = ""
) -> Span:
    """The span that the options name; else this branch, or on the trunk the last session."""
    if base and since:
        raise HandoverError("--base and --since both say where to start", hint="Give one of them.")
    span = None
    if base and not is_null(base):
        span = _after(project, state, _fork(project, base), _branch_title(project, base))
    elif since:
        span = _since(project, state, since)
    if task:
        return _task(project, state, task, span)
    return span or _branch(project, state) or _last_session(project, state)


def _fork(project: Project, base: str) -> str:
    repo = project.repo
    commit = repo.commit(base)
    if fork := repo.head and repo.merge_base(commit, repo.head):
        return fork
    raise CannotTellError(
        f"cannot tell what changed: HEAD and {base} have no merge base",
        hint="Run `git fetch --unshallow`. On GitHub Actions, check out with `fetch-depth: 0`."
        if repo.is_shallow
        else "Give a base that this branch started from.",
    )


def _branch_title(project: Project, base: str) -> str:
    named = project.repo.branch and not project.on_trunk
    return f"branch {project.repo.branch}" if named else f"changes since {base}"


def _branch(project: Project, state: Index) -> Span | None:
    """This branch's span. On the trunk, what has not been pushed, if that holds an entry."""
    repo, trunk = project.repo, project.trunk
    if project.fork_point:
        return _after(project, state, project.fork_point, _branch_title(project, trunk.name))
    if repo.head and trunk.remote and (pushed := repo.merge_base(trunk.remote, repo.head)):
        span = _after(project, state, pushed, f"unpushed work on {trunk.name}")
        return span if span.records else None
    return None


def _last_session(project: Project, state: Index) -> Span:
    length = project.config.session_length
    records = [r for r in state.records if state.records[0].entry.time - r.entry.time <= length]
    base = _before(project, records[-1]) if records else project.repo.head
    return _after(project, state, base, "the latest work", records)


def _since(project: Project, state: Index, typed: str) -> Span:
    if time := find_moment(typed):
        base = project.repo.head and walk.last_before(project.repo, project.repo.head, time)
        records = select(state, Filter(since=time))
        return _after(project, state, base, f"work since {time:%Y-%m-%d %H:%M}", records)
    if not project.repo.find_commit(typed):
        raise HandoverError(
            f"--since: {typed!r} is neither a date nor a revision",
            hint="Write 2026-03-09, today, a span such as 7d, or a branch, tag or commit.",
        )
    return _after(project, state, _fork(project, typed), f"work since {typed}")


def _task(project: Project, state: Index, task: str, within: Span | None) -> Span:
    records = select(state, Filter(task=task))
    records = [record for record in records if record.entry.task == task] or records
    if within:
        ids = {record.entry.id for record in within.records}
        records = [record for record in records if record.entry.id in ids]
    if not records:
        tasks = list(dict.fromkeys(record.entry.task for record in (within or state).records))
        hint = f"The latest are {listing(tasks, 5)}." if tasks else "There are no entries."
        raise HandoverError(f"no entry has the task {task!r}", hint=hint)
    title = f"task {listing(list(dict.fromkeys(record.entry.task for record in records)))}"
    whole = within or _branch(project, state)
    if whole and whole.records == records:
        return whole._replace(title=title)
    span = _after(project, state, _before(project, records[-1]), title, records)
    return _own_work(project, state, span)


def _own_work(project: Project, state: Index, span: Span) -> Span:
    """Return the span without the commits of other tasks that went on at the same time."""
    places = state.places
    places.follow(span.records)
    waiting = {record.block.heading: record for record in span.records}
    ours = set(waiting)
    under_way: list[Record] = []

    def entries_about(time: datetime, paths: list[str]) -> list[Record]:
        work = [path for path in paths if not layout.is_managed(path)]
        return [
            record
            for record in under_way
            if time <= record.entry.written + project.config.session_length
            and any(overlaps(p, at) for at in places.ever(places.scope(record)) for p in work)
        ]

    commits = []
    for commit in reversed(span.commits):
        changed = [change.path for change in commit.changes]
        active = entries_about(commit.time, changed)
        worth_reading = active or any(_may_add(changed, record) for record in waiting.values())
        added = _headings_added(project, commit) if worth_reading else set()
        if added & ours:
            under_way += [waiting.pop(heading) for heading in added & waiting.keys()]
            commits.append(commit)
        elif added:
            # Another task has taken over there, and what follows is its work.
            under_way[:] = [record for record in under_way if record not in active]
        elif active:
            commits.append(commit)
    paths = {change.path for commit in commits for change in commit.changes}
    under_way += waiting.values()
    uncommitted = changes.uncommitted(project.repo)
    if entries_about(datetime.now().astimezone(), uncommitted):
        paths.update(uncommitted)
    return span._replace(commits=commits[::-1], paths=sorted(paths))


def _may_add(paths: list[str], record: Record) -> bool:
    pending = (path for path in paths if layout.is_pending(path) and record.entry.id in path)
    return any(pending) or not homes_of(record).isdisjoint(paths)


def _headings_added(project: Project, commit: Commit) -> set[str]:
    """The headings of the entries that a commit added, and did not only fold or move."""
    before, after = Snapshot.around(project, commit.changes)
    return {b.heading for b in after.blocks()} - {b.heading for b in before.blocks()}


def _before(project: Project, record: Record) -> str | None:
    """The commit before the one that added an entry."""
    added = commits_of(project, record)
    return next(iter(added[0].parents), None) if added else project.repo.head


def _after(
    project: Project,
    state: Index,
    base: str | None,
    title: str,
    records: list[Record] | None = None,
) -> Span:
    """The span from a commit to the working tree; by default with the entries added since."""
    repo = project.repo
    paths, commits = set(changes.uncommitted(repo)), []
    if repo.head:
        paths.update(change.path for change in changes.between(repo, base, repo.head))
        commits = history.commits(repo, repo.head, without=base)
    news = news_since(project, state, base, paths)
    chosen = news.records if records is None else records
    return Span(title, base, chosen, commits, sorted(paths), news.ticked)
