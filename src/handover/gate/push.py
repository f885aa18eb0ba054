"""Choosing the range and the config for the push rule: in the pre-push hook, and in CI."""

import json
import os
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from handover.config.settings import CONFIG_PATH
from handover.errors import CannotTellError, HandoverError
from handover.findings import Finding
from handover.gate.excuses import description_skips, predates_handover
from handover.gate.range import Range
from handover.git import history
from handover.ledger.layout import GLOBAL_LEDGER
from handover.project import Project, parse_config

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
