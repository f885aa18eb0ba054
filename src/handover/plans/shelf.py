"""The plans in the working tree or a commit, and which of them are a branch's own."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from handover.errors import HandoverError
from handover.findings import Finding
from handover.git.changes import FileMap, files_at
from handover.git.repo import tips_of
from handover.paths import PLANS_FOLDER, parent
from handover.plans.file import DONE_FOLDER, MAX_BYTES, Plan, id_of, is_plan, text_of
from handover.project import Project
from handover.render import listing


class Shelf(NamedTuple):
    plans: list[Plan]
    """Newest first."""
    problems: list[HandoverError]
    """One for each file that cannot be read."""


class Branch(NamedTuple):
    """A line of work, which may have plans of its own."""

    name: str | None
    """None if it is known only by its commit, as in CI."""
    head: str | None
    landed: list[str]
    """Commits that hold what is on the trunk already."""
    is_trunk: bool

    @classmethod
    def current(cls, project: Project) -> "Branch":
        repo, trunk = project.repo, project.trunk
        landed = (
            [trunk.remote or repo.head] if project.on_trunk else [*trunk.tips, project.fork_point]
        )
        commits = list(dict.fromkeys(filter(None, landed)))
        return cls(repo.branch, repo.head, commits, project.on_trunk)


def plan_files(project: Project, revision: str | None = None) -> FileMap:
    """Return the plans' files in a commit or tree, in the index (""), or on disk (None)."""
    if revision is not None:
        files = files_at(project.repo, revision, [PLANS_FOLDER])
        return {path: blob for path, blob in files.items() if is_plan(path)}
    paths: list[str] = []
    for folder in (PLANS_FOLDER, DONE_FOLDER):
        with suppress(OSError):
            paths += (f"{folder}/{name}" for name in os.listdir(project.root / folder))
    return dict.fromkeys(filter(is_plan, sorted(paths)))


def read_plans(project: Project, files: FileMap | None = None) -> Shelf:
    """Read these files, by default all that are on disk."""
    files = plan_files(project) if files is None else files
    blobs = project.repo.blobs(filter(None, files.values()))
    shelf = Shelf([], [])
    for path, blob in files.items():
        try:
            data = blobs[blob] if blob else _from_disk(project, path)
            shelf.plans.append(Plan(path, text_of(data, path)))
        except HandoverError as problem:
            shelf.problems.append(problem)
    shelf.plans.sort(key=lambda plan: (plan.stamp.get("written", ""), plan.path), reverse=True)
    return shelf


def _from_disk(project: Project, path: str) -> bytes:
    file = project.root / path
    # A link may lead anywhere on the machine, and git stores only the link.
    if os.path.realpath(file) != os.path.normpath(file) or not file.is_file():
        raise HandoverError("not a plain file", hint="Put the plan itself there.", path=path)
    with file.open("rb") as opened:
        return opened.read(MAX_BYTES + 1)


def own_plans(project: Project, branch: Branch | None = None, revision: str | None = None) -> Shelf:
    """Return the plans of a branch, by default the current one, as `revision` has them."""
    if not (files := plan_files(project, revision)):
        return Shelf([], [])
    branch = branch or Branch.current(project)
    landed = [plan_files(project, commit) for commit in branch.landed]
    # The trunk's finished plans are most of all there are, and need not be read.
    folded = {path for there in landed for path in there if parent(path) == DONE_FOLDER}
    shelf = read_plans(project, {path: files[path] for path in files if path not in folded})
    earlier = [copy for there in landed for copy in _copies(project, there, shelf.plans)]
    own = [plan for plan in shelf.plans if _is_own(project, branch, plan, earlier)]
    return shelf._replace(plans=own)


def _copies(project: Project, files: FileMap, plans: Iterable[Plan]) -> list[Plan]:
    ids = {plan.id for plan in plans}
    return read_plans(project, {path: files[path] for path in files if id_of(path) in ids}).plans


def _is_own(project: Project, branch: Branch, plan: Plan, earlier: list[Plan]) -> bool:
    """An approval is spent once it has landed, and until then is of the branch that it names."""
    made_on_trunk = plan.branch in ("", project.trunk.name)
    if landed := [copy for copy in earlier if (copy.id, copy.seal) == (plan.id, plan.seal)]:
        # Work that goes straight to the trunk lands a commit at a time.
        return branch.is_trunk and made_on_trunk and not any(copy.is_done for copy in landed)
    # People plan first and branch afterwards.
    if made_on_trunk or plan.branch == branch.name:
        return True
    if not (tips := tips_of(project.repo, plan.branch)):
        # Its branch has been renamed, or is in a fork.
        return True
    holders = [tip for tip in tips if _copies(project, plan_files(project, tip), [plan])]
    if branch.is_trunk:
        # Its branch is being merged or squashed.
        return bool(holders)
    if branch.name or not (head := branch.head):
        return False
    return not holders or any(project.repo.merge_base(tip, head) in (tip, head) for tip in holders)


def find_plan(project: Project, typed: str = "") -> Plan:
    """Return the plan with an id or path. By default, this branch's newest unfinished one."""
    if not typed:
        own, problems = own_plans(project)
        if problems and all(plan.is_done for plan in own):
            raise problems[0]
        if not own:
            hint = 'Start one with `handover plan new "GOAL"`, or name one of `handover plan list`.'
            raise HandoverError("this branch has no plan", hint=hint)
        return min(own, key=lambda plan: plan.is_done)
    files = plan_files(project)
    wanted = id_of(typed.replace("\\", "/")) if typed.lower().endswith(".md") else typed
    paths = [path for path in files if id_of(path) == wanted]
    paths = paths or [path for path in files if id_of(path).startswith(wanted.lower())]
    if len(paths) > 1:
        hint = "Give the whole id. If two files have it, delete one."
        raise HandoverError(f"{typed!r} fits several plans: {listing(paths)}", hint=hint)
    if not paths:
        hint = f"`handover plan list` shows those in {PLANS_FOLDER}/ on this branch."
        raise HandoverError(f"no plan has the id {typed!r}", hint=hint)
    return Plan(paths[0], text_of(_from_disk(project, paths[0]), paths[0]))


def check_plans(shelf: Shelf) -> Iterator[Finding]:
    """Find the files that cannot be read, and the secrets in the others."""
    for error in shelf.problems:
        yield Finding(
            "plan-malformed", error.problem, "error", error.path, error.line or None, error.hint
        )
    for plan in shelf.plans:
        if secret := plan.secret():
            kind, line = secret
            hint = "Say where the secret is kept instead. If it was ever pushed, revoke it."
            message = f"the plan holds a secret ({kind})"
            yield Finding("entry-secret", message, "error", plan.path, line, hint)
