"""The check of a range of commits: in the pre-push hook, and in CI as `check --base`.

The work in a range needs an entry that its base lacks. Nothing here reads a clock, so a check gives
the same answer whenever it is run.
"""

import json
import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from handover.errors import CannotTellError, HandoverError
from handover.findings import Finding
from handover.gate import rules
from handover.gate.commit import predates_handover, session_commits
from handover.gate.delta import Delta, check_arrivals, check_frozen
from handover.gate.excuses import Excuses
from handover.gate.rules import ChangeSet, judge
from handover.gate.skips import description_skips
from handover.git import changes, history
from handover.git.changes import Change
from handover.git.history import Commit
from handover.git.repo import Repo, is_null, literal
from handover.ledger import layout
from handover.ledger.layout import GLOBAL_LEDGER
from handover.ledger.private import is_private
from handover.ledger.session import Session
from handover.ledger.snapshot import Record, Snapshot
from handover.ledger.validate import about
from handover.model import Entry
from handover.paths import CONFIG_PATH
from handover.project import Project, parse_config

if TYPE_CHECKING:
    from handover.plans.shelf import Branch

_BRANCHES = "refs/heads/"
_MERGE_QUEUE = "gh-readonly-queue/"
"""On such a branch GitHub builds what the trunk is about to become."""


class Range(ChangeSet):
    """The commits that `head` has and `base` lacks. No base means all of history.

    A `direct` range goes straight onto the trunk, replacing `base` as its tip. A `skipped` one
    needs no entry. Given a `task`, a refusal offers an entry to paste.
    """

    def __init__(
        self,
        project: Project,
        base: str | None,
        head: str,
        *,
        direct: bool,
        skipped: bool = False,
        task: str = "",
    ) -> None:
        repo = project.repo
        self.base, self.direct, self.skipped, self.task = base, direct, skipped, task
        self.fork = repo.merge_base(base, head) if base else None
        if base and not self.fork:
            raise _no_merge_base(project)
        diff = changes.between(repo, self.fork, head)
        self.commits = _commits_with_all_changes(repo, base, head, diff)
        self._unexcused = self.commits
        after = Snapshot.of_commit(project, head)
        delta = Delta(after.before(diff), after)
        self._at_base = delta.before if base == self.fork else Snapshot.of_commit(project, base)
        super().__init__(project, delta, diff, head, [file.path for file in diff])

    def drop_excused(self) -> None:
        carried = [record.entry.id for record, _ in self.delta.already_landed(self._landed)]
        excuses = Excuses(self.project, carried)
        self._unexcused = [] if self.skipped else excuses.unexcused(self.commits)
        touched = history.paths_of(self._unexcused)
        self.narrow_to([path for path in self.paths if path in touched])

    def covering_entries(self) -> list[Record]:
        known = {*self._landed, *self.delta.old}
        new = (record for record in self.delta.written if record.entry.id not in known)
        return list(filter(self.delta.has_substance, new))

    def earlier_paths(self) -> set[str]:
        """Return all that the range touched, and on the trunk what its sessions pushed before."""
        related = list(self.commits)
        if self.direct and self.fork:
            for first in {commit.author: commit for commit in self.commits}.values():
                related += session_commits(self.project, self._session_of(first), self.fork)
        return history.paths_of(related)

    def files_within(self, paths: list[str]) -> list[str]:
        found = changes.between(self.project.repo, None, self.revision, literal(paths))
        return [file.path for file in found]

    def landed_copies(self) -> dict[str, list[Record]]:
        return self._landed

    def starts_at(self) -> str | None:
        return self.fork

    def branch(self) -> "Branch":
        from handover.plans.shelf import Branch

        repo = self.project.repo
        name = repo.branch if self.revision == repo.head and not self.project.on_trunk else None
        is_trunk = self.direct or (name or "").startswith(_MERGE_QUEUE)
        landed = list(dict.fromkeys(filter(None, [self.base, self.fork])))
        return Branch(name, self.revision, landed, is_trunk)

    def check_entry_required(self) -> Iterator[Finding]:
        if not self.work or self.covering_entries():
            return
        commits = self._commits_with_work()
        if self.direct and all(map(self._session_has_an_entry, commits)):
            return
        hint = f"{rules.ADD_ADVICE}\nThen commit the entry. {rules.SKIP_ADVICE}"
        if self.task and commits:
            hint += self._entry_to_paste(commits)
        yield rules.missing_entry(self.work, "there is no new entry for it", hint)

    def check_entry_stale(self) -> Iterator[Finding]:
        commits = self._commits_with_work()
        if not commits or not (entries := self.covering_entries()):
            return
        newest = max(entries, key=lambda record: record.entry.written)
        last = max(commits, key=lambda commit: commit.time)
        if last.time - newest.entry.written > self._session_of(last).length:
            message = f"work went on long after this entry was written, up to {last.id[:7]}"
            hint = f'Bring it up to date: handover amend {newest.entry.id} --completed "…"'
            yield about(newest, "entry-stale", message, hint)

    def check_entry_frozen(self) -> Iterator[Finding]:
        # A forced push to the trunk would also take away what only the old tip has.
        is_forced = self.direct and self.base != self.fork
        delta = Delta(self._at_base, self.delta.after) if is_forced else self.delta
        if delta.lost:
            reverted = Excuses(self.project).reverted_by(self.commits)
            yield from check_frozen(delta, delta.lost, self._at_base, reverted)
        yield from check_arrivals(delta, self._landed)

    @cached_property
    def _landed(self) -> dict[str, list[Record]]:
        return self._at_base.copies_of(record.entry for record in self.delta.written)

    def _commits_with_work(self) -> list[Commit]:
        work = set(self.work)
        return [c for c in self._unexcused if any(file.path in work for file in c.changes)]

    def _session_of(self, commit: Commit) -> Session:
        return Session(commit.author, "", commit.time, self.project.config.session_length)

    def _session_has_an_entry(self, commit: Commit) -> bool:
        own = self._session_of(commit).entries_in(self.delta.after)
        return any(map(self.delta.has_substance, own))

    def _entry_to_paste(self, commits: list[Commit]) -> str:
        # The hook offers none, and so need not load the code that writes entries.
        from handover.ledger.format import format_entry
        from handover.ledger.store import pending_path
        from handover.ledger.write import PERSON

        subjects = dict.fromkeys(commit.subject for commit in reversed(commits[:10]))
        entry = Entry(
            completed="; ".join(subjects),
            task=self.task,
            agent=PERSON,
            time=max(commit.time for commit in commits),
            scope=layout.summarise(self.project, self.work),
        )
        path = pending_path(entry)
        return f"\nWithout the tool, save this as {path} and say why:\n\n{format_entry(entry)}"


def _commits_with_all_changes(
    repo: Repo, base: str | None, head: str, diff: list[Change]
) -> list[Commit]:
    """Return a range's commits, so that each path of its diff is among the changes of one."""
    commits = history.with_merge_changes(repo, history.commits(repo, head, without=base))
    touched = history.paths_of(commits)
    merges = [commit for commit in commits if len(commit.parents) > 1]
    # A merge that throws away what the base did, as `merge -s ours` does, shows no change itself.
    dropped = [file for file in diff if file.path not in touched]
    if base and merges and dropped and len(history.merge_bases(repo, base, head)) == 1:
        merges[0].changes.extend(dropped)
    return commits


class Update(NamedTuple):
    """One ref of a push. An id of zeros stands for a ref that does not exist."""

    local: str
    remote_ref: str
    remote: str


def pushed_refs(stdin: str) -> list[Update]:
    """Read git's input to the hook. The pre-commit framework withholds it, and sets variables."""
    rows = (line.rsplit(" ", 3) for line in stdin.splitlines())
    updates = [Update(*row[1:]) for row in rows if len(row) == 4]
    if updates or not (ref := os.environ.get("PRE_COMMIT_REMOTE_BRANCH")):
        return updates
    local = os.environ.get("PRE_COMMIT_TO_REF") or os.environ.get("PRE_COMMIT_LOCAL_BRANCH", "HEAD")
    return [Update(local, ref, "0")]


def check_push(project: Project, updates: list[Update]) -> list[Finding]:
    """Check every branch of a push. Tags, deletions and work-in-progress branches pass."""
    findings: list[Finding] = []
    for update in updates:
        branch = update.remote_ref.removeprefix(_BRANCHES)
        is_wip = any(fnmatchcase(branch, glob) for glob in project.config.wip_branches)
        if update.remote_ref.startswith(_BRANCHES) and update.local.strip("0") and not is_wip:
            found = _check_update(project, update, branch)
            findings += (f._replace(message=f"on {branch}: {f.message}") for f in found)
    # No commit holds a private ledger's entries.
    return [] if findings and is_private(project) else findings


def check_base(project: Project, ref: str, description: str | None = None) -> list[Finding]:
    """Check HEAD against a base, by the base's config, so that a change cannot loosen its own."""
    repo = project.repo
    head = repo.commit("HEAD")
    skipped = description_skips(_pull_request_text() if description is None else description)
    if is_null(ref):
        return _check_since_init(project, head, skipped=skipped, task=project.trunk.name)
    base = _resolve_base(project, ref)
    project = _configured_by(project, base, default=True)
    direct = project.on_trunk and repo.merge_base(base, head) == base
    # CI checks out no branch, and names it in a variable.
    names = map(os.environ.get, ("GITHUB_HEAD_REF", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"))
    task = next(filter(None, names), repo.branch or head[:7])
    return judge(Range(project, base, head, direct=direct, skipped=skipped, task=task))


def _check_update(project: Project, update: Update, branch: str) -> list[Finding]:
    repo, trunk = project.repo, project.trunk
    head = repo.commit(update.local)
    if predates_handover(project, head):
        return []
    direct = branch == trunk.name
    if direct:
        base = repo.find_commit(update.remote) if update.remote.strip("0") else None
        base = base or trunk.remote
    else:
        base = trunk.remote or trunk.local
        project = _configured_by(project, base, default=False) if base else project
    # An orphan branch, such as a site's pages, has nothing to do with the trunk.
    if base and (repo.merge_base(base, head) or repo.is_shallow):
        return judge(Range(project, base, head, direct=direct))
    return _check_since_init(project, head)


def _check_since_init(
    project: Project, head: str, *, skipped: bool = False, task: str = ""
) -> list[Finding]:
    """With no base, what was committed before the project used handover needs no entry."""
    ours = [CONFIG_PATH, GLOBAL_LEDGER]
    if not (adding := history.commits(project.repo, head, pathspecs=ours, only_added=True)):
        return []
    base = project.repo.find_commit(f"{adding[-1].id}^")
    return judge(Range(project, base, head, direct=True, skipped=skipped, task=task))


def _resolve_base(project: Project, ref: str) -> str:
    try:
        return project.repo.commit(ref)
    except HandoverError as error:
        if not project.repo.is_shallow:
            raise
        raise CannotTellError(
            f"cannot tell what changed: this shallow clone does not have {ref!r}",
            hint="Fetch the base and all history: `git fetch --unshallow`, or `fetch-depth: 0`.",
        ) from error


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


def _configured_by(project: Project, base: str, *, default: bool) -> Project:
    """Return the project under the base's config, else under the `default` config or its own."""
    data = project.repo.file_at(base, CONFIG_PATH)
    own = project.root / CONFIG_PATH
    if not default and (data is None or (own.is_file() and own.read_bytes() == data)):
        return project
    config = parse_config(data or b"", f"{base[:7]}:{CONFIG_PATH}")
    return Project(project.repo, config if data else config._replace(trunk=project.config.trunk))


def _pull_request_text() -> str:
    """The description of the pull request that GitHub Actions or GitLab CI is checking."""
    if event := os.environ.get("GITHUB_EVENT_PATH"):
        try:
            payload = json.loads(Path(event).read_bytes())
        except ValueError as error:
            hint = "Unset GITHUB_EVENT_PATH, or give --description."
            raise HandoverError(f"{event}: not a GitHub event: {error}", hint=hint) from error
        return str((payload.get("pull_request") or {}).get("body") or "")
    return os.environ.get("CI_MERGE_REQUEST_DESCRIPTION", "")
