"""The push rule: the work in a range of commits needs an entry that its base lacks.

Nothing here reads a clock, so a check gives the same answer whenever it is run.

Choosing the range and the config for the push rule: in the pre-push hook, and in CI.
"""

import json
import os
from collections.abc import Iterator
from datetime import timedelta
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from handover.config.settings import CONFIG_PATH
from handover.errors import CannotTellError, HandoverError
from handover.findings import Finding
from handover.gate import rules
from handover.gate.commit import session_commits
from handover.gate.delta import Delta, check_arrivals, check_frozen
from handover.gate.rules import answerable, description_skips, predates_handover
from handover.git import changes, history
from handover.git.history import Commit
from handover.ledger import layout, validate
from handover.ledger.format import format_entry
from handover.ledger.layout import GLOBAL_LEDGER
from handover.ledger.session import Session
from handover.ledger.snapshot import Record, Snapshot
from handover.ledger.store import pending_path
from handover.ledger.write import PERSON
from handover.model import Entry
from handover.project import Project, parse_config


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
        yield from check_frozen(delta, delta.lost, self.tip, messages)
        yield from check_arrivals(delta, landed)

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
            yield validate.about(newest, "entry-stale", message, hint)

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
            scope=layout.summarise(self.project, work),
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


_BRANCHES = "refs/heads/"


class Update(NamedTuple):
    """One ref of a push. An id of zeros stands for a ref that does not exist."""

    local: str
    remote_ref: str
    remote: str


def pushed_refs(stdin: str) -> list[Update]:
    """From git's input to the hook. The pre-commit framework keeps that, and sets variables."""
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
    return findings


def check_base(project: Project, ref: str, description: str | None = None) -> list[Finding]:
    """Check HEAD against a base, by the base's config, so that a change cannot loosen its own."""
    repo = project.repo
    head = repo.commit("HEAD")
    skipped = description_skips(_pull_request_text() if description is None else description)
    # A hosted service gives zeros as the base of a branch's first push.
    if len(ref) >= 40 and not ref.strip("0"):
        first = _since_adoption(project, head)
        return first.check(skipped=skipped, task=project.trunk.name) if first else []
    base = _resolve_base(project, ref)
    project = _configured_by(project, base, default=True)
    direct = project.on_trunk and repo.merge_base(base, head) == base
    task = os.environ.get("GITHUB_HEAD_REF") or repo.branch or head[:7]
    return Range(project, base, head, direct=direct).check(skipped=skipped, task=task)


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
        return Range(project, base, head, direct=direct).check()
    first = _since_adoption(project, head)
    return first.check() if first else []


def _since_adoption(project: Project, head: str) -> Range | None:
    """With no base, what was committed before the project used handover needs no entry."""
    selection = ["--diff-filter=A", head, "--", CONFIG_PATH, GLOBAL_LEDGER]
    if not (adding := history.commits(project.repo, *selection)):
        return None
    base = project.repo.find_commit(f"{adding[-1].id}^")
    return Range(project, base, head, direct=True)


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


def _configured_by(project: Project, base: str, *, default: bool) -> Project:
    """The project under the base's config; without one, under the `default` config or its own."""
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
