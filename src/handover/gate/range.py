"""The push rule: the work in a range of commits needs an entry that its base lacks.

Nothing here reads a clock, so a check gives the same answer whenever it is run.
"""

from collections.abc import Iterator
from datetime import timedelta

from handover.errors import CannotTellError
from handover.findings import Finding
from handover.gate import frozen, rules
from handover.gate.cover import session_commits
from handover.gate.delta import Delta
from handover.gate.excuses import answerable
from handover.git import changes, history
from handover.git.history import Commit
from handover.ledger import layout, quality, scope
from handover.ledger.add import PERSON
from handover.ledger.format import format_entry
from handover.ledger.session import Session
from handover.ledger.snapshot import Record, Snapshot
from handover.ledger.store import pending_path
from handover.model import Entry
from handover.project import Project


class Range:
    """The commits that `head` has and `base` lacks. No base means all of history.

    A `direct` range goes straight onto the trunk, replacing `base` as its tip.
    """

    def __init__(self, project: Project, base: str | None, head: str, *, direct: bool) -> None:
        repo = project.repo
        self.project, self.base, self.head, self.direct = project, base, head, direct
        self.fork = repo.merge_base(base, head) if base else None
        if base and not self.fork:
            raise _no_merge_base(project)
        self.commits = history.commits(repo, head, *([f"^{base}"] if base else []))
        self.net = changes.between(repo, self.fork, head)
        after = Snapshot.of_commit(project, head)
        self.delta = Delta(after.before(self.net), after)
        self.tip = self.delta.before if base == self.fork else Snapshot.of_commit(project, base)

    def check(self, *, skipped: bool = False, task: str = "") -> list[Finding]:
        """With `skipped`, no entry is needed. Given a `task`, a refusal offers one to paste."""
        project = self.project
        landed = self.tip.copies_of(record.entry for record in self.delta.written)
        findings = [*self.delta.findings(), *self._check_frozen(landed)]
        if not skipped:
            commits = answerable(project, self.commits)
            touched = {change.path for commit in commits for change in commit.changes}
            paths = [change.path for change in self.net if change.path in touched]
            findings += self._check_work(layout.work_in(project, paths), commits, landed, task)
            findings += rules.check_contracts(project, paths, lambda: self._related_paths(commits))
        findings += rules.check_required_files(project, self.head)
        findings += rules.check_maps(project, self.net, self.head)
        return project.config.graded(findings)

    def _check_frozen(self, landed: dict[str, list[Record]]) -> Iterator[Finding]:
        # A forced push to the trunk would also take away what only the old tip has.
        rewrites = self.direct and self.base != self.fork
        delta = Delta(self.tip, self.delta.after) if rewrites else self.delta
        messages = [commit.message for commit in self.commits]
        yield from frozen.check_frozen(delta, delta.lost, self.tip, messages)
        yield from frozen.check_arrivals(delta, landed)

    def _check_work(
        self, work: list[str], commits: list[Commit], landed: dict[str, list[Record]], task: str
    ) -> list[Finding]:
        paths = set(work)
        commits = [c for c in commits if any(change.path in paths for change in c.changes)]
        if not commits:
            return []
        known = {*landed, *self.delta.old}
        new = (record for record in self.delta.written if record.entry.id not in known)
        if entries := list(filter(self.delta.is_sound, new)):
            return [
                *self._check_age(entries, commits),
                *rules.check_scope(self.project, work, entries),
            ]
        if self.direct and all(map(self._leans_on_an_entry, commits)):
            return []
        hint = f"Run: {rules.ADD_COMMAND}\nThen commit the entry. {rules.SKIP_ADVICE}"
        if task:
            hint += self._entry_to_paste(work, commits, task)
        return [rules.entry_required(work, "there is no new entry for it", hint)]

    def _check_age(self, entries: list[Record], commits: list[Commit]) -> Iterator[Finding]:
        newest = max(entries, key=lambda record: record.entry.written)
        last = max(commits, key=lambda commit: commit.time)
        if last.time - newest.entry.written > self._session_of(last).length:
            message = f"work went on long after this entry was written, up to {last.id[:7]}"
            hint = f'Bring it up to date: handover amend {newest.entry.id} --completed "…"'
            yield quality.about(newest, "entry-stale", message, hint)

    def _leans_on_an_entry(self, commit: Commit) -> bool:
        session = self._session_of(commit)
        nearby = self.delta.after.mentioning(*session.dates())
        return any(session.owns(r.entry) and self.delta.is_sound(r) for r in nearby)

    def _related_paths(self, commits: list[Commit]) -> list[str]:
        """All that the range touched, and on the trunk what the same sessions pushed before."""
        related = list(self.commits)
        if self.direct and self.fork:
            for first in {commit.author: commit for commit in commits}.values():
                related += session_commits(self.project, self._session_of(first), self.fork)
        return [change.path for commit in related for change in commit.changes]

    def _session_of(self, commit: Commit) -> Session:
        length = timedelta(hours=self.project.config.session_hours)
        return Session(commit.author, "", commit.time, length)

    def _entry_to_paste(self, work: list[str], commits: list[Commit], task: str) -> str:
        subjects = dict.fromkeys(commit.subject for commit in reversed(commits[:10]))
        entry = Entry(
            completed="; ".join(subjects),
            task=task,
            agent=PERSON,
            time=max(commit.time for commit in commits),
            scope=scope.summarise(self.project, work),
        )
        path = pending_path(entry)
        return f"\nWithout the tool, save this as {path} and say why:\n\n{format_entry(entry)}"


def _no_merge_base(project: Project) -> CannotTellError:
    if project.repo.is_shallow:
        return CannotTellError(
            "cannot tell what changed: this shallow clone has no merge base",
            hint="Run `git fetch --unshallow`. On GitHub Actions, check out with `fetch-depth: 0`.",
        )
    return CannotTellError(
        "cannot tell what changed: the histories are unrelated and have no merge base",
        hint="Give a base that this branch started from.",
    )
