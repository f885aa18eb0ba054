"""Writing a plan, approving it, finishing it, and moving it out of the way."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC
from typing import NamedTuple

from handover import secrets
from handover.errors import HandoverError, RefusedError
from handover.files import FileChange, all_or_nothing, apply_all, locked
from handover.git import changes
from handover.ledger.ids import random_id
from handover.ledger.index.nearby import Distance, within
from handover.ledger.index.state import Index
from handover.ledger.session import session_record
from handover.ledger.upkeep import Move
from handover.ledger.write import Written, add, amend, now
from handover.maps.tree import Tree
from handover.model import KINDS, Caller, Entry, Field, Item
from handover.paths import PLANS_FOLDER, name_of, parent
from handover.plans.file import DONE_FOLDER, NOTES_HEADING, Plan, text_of, without_stamp
from handover.plans.named import named_paths
from handover.plans.shelf import find_plan, own_plans, read_plans
from handover.project import Project
from handover.render import count, listing, one_line, render
from handover.text.markdown import code, inline

_KEEP_FILE = f"{PLANS_FOLDER}/.gitkeep"
_NOTE_FIELDS: tuple[Field, ...] = ("warnings", "rules", "decisions")
_MOST_NOTES = 20


class Saved(NamedTuple):
    plan: Plan
    staged: bool
    notes: Sequence[str] = ()
    """The refs of the items that were copied into it."""
    entry: Written | None = None
    """The entry that took its decisions and unticked steps."""


def template(project: Project, goal: str = "", files: Sequence[str] = ()) -> str:
    """Return the text of a plan that has yet to be filled in."""
    return render("plan.md.j2", project.root, goal=one_line(goal), files=files, code=code)


def new(project: Project, text: str, *, source: str = "the plan", needs_goal: bool = True) -> Saved:
    """Save a text as a draft, followed by what the ledger says about the files that it names."""
    plan = _draft(project, text, source)
    if needs_goal:
        _require_goal(plan, source)
    _refuse_secret(project, Plan(source, text))
    paths = named_paths(plan.outline.paths, project.root, Tree.of_worktree(project))
    refs, notes = _notes_about(project, paths, plan.body) if paths else ([], "")
    with _writing(project):
        return _save(project, None, Plan(plan.path, plan.text + notes))._replace(notes=refs)


def rewrite(project: Project, id: str, text: str) -> Saved:
    """Replace a plan's Markdown. Its approval lasts only if nothing but ticks has changed."""
    with _writing(project):
        old = _unfinished(find_plan(project, id))
        plan = Plan(old.path, _checked(text, "the plan")).stamped(**old.stamp)
        _require_goal(plan, "the plan")
        _refuse_secret(project, plan)
        return _save(project, old, plan)


def approve(project: Project, id: str, caller: Caller) -> Saved:
    """Record that the caller approves a plan's present text, for this branch."""
    if caller.agent:
        raise RefusedError(
            f"only a person can approve a plan, and this is {caller.agent}'s shell",
            hint=f"Ask the user to read it, and to run `handover plan approve {id}".rstrip()
            + "` in a terminal of their own.",
        )
    with _writing(project):
        own = own_plans(project).plans
        waiting = [plan.id for plan in own if plan.status in ("draft", "changed")]
        old = _unfinished(find_plan(project, id or _only(waiting, "approve")))
        _require_goal(old, old.path)
        _refuse_secret(project, old)
        stands = old.is_approved and old.branch == (project.repo.branch or "")
        is_own = old.id in (plan.id for plan in own)
        return _save(project, old, old if stands and is_own else _approved(project, old))


def capture(project: Project, text: str, agent: str, *, approved: bool) -> Saved:
    """Save what came out of an agent's plan mode. It replaces this branch's plan of that goal.

    Nobody is there to be refused, so a secret is redacted.
    """
    if project.config.level("entry-secret") != "off":
        text = secrets.redact(text)
    plan = _draft(project, text, "the plan")
    with _writing(project):
        unfinished = (old for old in own_plans(project).plans if not old.is_done)
        old = next((old for old in unfinished if _subject(old) == _subject(plan)), None)
        if old:
            plan = Plan(old.path, without_stamp(plan.text)).stamped(**old.stamp)
        if old and plan.is_approved:
            # The same words, and the file may have ticks.
            return _save(project, old, old)
        return _save(project, old, _approved(project, plan, agent) if approved else plan)


def _subject(plan: Plan) -> str | list[str]:
    """Return what tells a plan from another: its goal, or without one its steps."""
    return plan.outline.goal or [step.text for step in plan.outline.steps] or plan.body.split()


def finish(project: Project, id: str, caller: Caller) -> Saved:
    """Mark a plan as done. The session's entry gets its decisions, and its open steps as to-dos."""
    with _writing(project):
        if not id:
            id = _only([plan.id for plan in own_plans(project).plans if not plan.is_done], "done")
        old = _unfinished(find_plan(project, id))
        _refuse_secret(project, old)
        plan, outline = old.stamped(done=_time()), old.outline
        left = tuple(Item(step.text) for step in outline.steps if not step.done)
        rest = f" but for {count(len(left), 'step')}" if left else ""
        completed = f"Finished plan {plan.id}{rest}: {outline.goal or 'it had no goal'}"
        draft = Entry(completed, decisions=tuple(outline.decisions), backlog=left)
        with all_or_nothing([project.change(plan.path, old.text, plan.text)]):
            has_entry = session_record(project, Index.load(project, seconds=0), caller)
            entry = amend(project, draft, caller) if has_entry else add(project, draft, caller)
        return Saved(plan, changes.stage(project.repo, [plan.path]), entry=entry)


def fold_plans(project: Project, *, everything: bool = False, dry_run: bool = False) -> list[Move]:
    """Move the finished plans that have reached the trunk; with `everything`, the branch's too."""
    due = [p for p in read_plans(project).plans if p.is_done and parent(p.path) != DONE_FOLDER]
    if due and not (everything or project.on_trunk):
        tips = project.trunk.tips
        due = [plan for plan in due if any(_is_done_at(project, tip, plan) for tip in tips)]
    moves = {plan: Move(plan.id, plan.path, f"{DONE_FOLDER}/{name_of(plan.path)}") for plan in due}
    moves = {plan: to for plan, to in moves.items() if not (project.root / to.target).exists()}
    if moves and not dry_run:
        # Without a file that stays, git takes this for a rename of the folder, and at a merge
        # moves other branches' new plans as well.
        steps = [FileChange(project.inside(_KEEP_FILE), None, "")]
        for plan, move in moves.items():
            steps += [project.change(move.target, None, plan.text)]
            steps += [project.change(move.source, plan.text, None)]
        with _writing(project):
            apply_all(steps)
        targets = [_KEEP_FILE, *(move.target for move in moves.values())]
        changes.stage(project.repo, targets, [move.source for move in moves.values()])
    return list(moves.values())


def _is_done_at(project: Project, commit: str, plan: Plan) -> bool:
    files = changes.files_at(project.repo, commit, [f":(literal){plan.path}"])
    return any(copy.is_done for copy in read_plans(project, files).plans)


@contextmanager
def _writing(project: Project) -> Iterator[None]:
    with locked(project.local() / "plans.lock"):
        yield


def _save(project: Project, old: Plan | None, plan: Plan) -> Saved:
    text_of(plan.text.encode(errors="replace"), plan.path)
    if plan is not old:
        project.write(plan.path, plan.text)
    return Saved(plan, changes.stage(project.repo, [plan.path]))


def _time() -> str:
    return now().astimezone(UTC).isoformat(timespec="milliseconds")


def _checked(text: str, source: str) -> str:
    return without_stamp(text_of(text.encode(errors="replace"), source))


def _draft(project: Project, text: str, source: str) -> Plan:
    """Name a plan for its branch, or on the trunk for its goal."""
    body, branch = _checked(text, source), project.repo.branch or ""
    task = branch if branch and not project.on_trunk else Plan(source, body).outline.goal
    slug = "-".join(re.findall(r"[a-z0-9]+", task.lower()))[:40].strip("-")
    name = "-".join(filter(None, (f"{now():%Y-%m-%d}", slug, random_id())))
    return Plan(f"{PLANS_FOLDER}/{name}.md", body).stamped(branch=branch, written=_time())


def _approved(project: Project, plan: Plan, agent: str = "") -> Plan:
    return plan.stamped(
        branch=project.repo.branch or "",
        approved_by=project.repo.author,
        approved_at=_time(),
        approved_in=agent,
    ).sealed()


def _only(ids: list[str], command: str) -> str:
    if len(ids) > 1:
        hint = f"See `handover plan list`, and name one: `handover plan {command} {ids[0]}`."
        raise HandoverError(f"this could mean any of the plans {listing(ids, 5)}", hint=hint)
    return "".join(ids)


def _unfinished(plan: Plan) -> Plan:
    if plan.is_done:
        hint = 'Start another with `handover plan new "GOAL"`. Nothing was written.'
        raise HandoverError(f"plan {plan.id} is already done", hint=hint, path=plan.path)
    return plan


def _require_goal(plan: Plan, place: str) -> None:
    if not plan.outline.goal:
        hint = "Say what is to be true afterwards, in a `# Title` or under `## Goal`."
        raise HandoverError("it has no goal", hint=hint, path=place)


def _refuse_secret(project: Project, plan: Plan) -> None:
    if project.config.level("entry-secret") != "off" and (secret := plan.secret()):
        raise RefusedError(
            f"it holds a secret ({secret[0]}); nothing was written",
            hint="Say where the secret is kept instead, and run the command again.",
            path=plan.path,
            line=secret[1],
        )


def _notes_about(project: Project, paths: list[str], body: str) -> tuple[list[str], str]:
    """Return the refs of the live items about some paths, and a section that lists them."""
    index = Index.load(project)
    nearby = within(index, paths)
    ranked = [
        ((near.distance, _NOTE_FIELDS.index(item.field)), item)
        for item in index.summaries(nearby.ids(), _NOTE_FIELDS)
        if (near := nearby.of(item)) and near.distance <= Distance.FOLDER and item.ref not in body
    ]
    items = [item for _, item in sorted(ranked, key=lambda pair: pair[0])]
    lines = [
        f"- {KINDS[item.field].noun.capitalize()} `{item.ref}`: {inline(item.text)}"
        + (f" **Why:** {inline(item.why)}" if item.why else "")
        for item in items[:_MOST_NOTES]
    ]
    if rest := items[_MOST_NOTES:]:
        lines.append(f"\n`handover brief PATH --all` has {len(rest)} more.")
    section = "\n".join([f"\n## {NOTES_HEADING}\n", *lines, ""]) if lines else ""
    return [item.ref for item in items[:_MOST_NOTES]], secrets.redact(section)
