"""Moving pending entries into their ledgers, and settling copies and conflicts on the way."""

from collections import Counter
from typing import NamedTuple

from handover.files import decode
from handover.findings import Finding
from handover.git import changes, history, index
from handover.git.repo import literal
from handover.ledger import layout
from handover.ledger.blocks import Block
from handover.ledger.damage import conflict_line
from handover.ledger.format import restamp
from handover.ledger.merge import UnmergeableError, merge, sides_of
from handover.ledger.session import ids_at
from handover.ledger.snapshot import Record
from handover.ledger.state import State
from handover.ledger.store import Edit, editing, module_exists
from handover.project import Project


class Move(NamedTuple):
    id: str
    source: str
    target: str


class Folded(NamedTuple):
    moves: list[Move]
    settled: list[str]
    """Files whose conflict markers were resolved."""
    dropped: list[Move]
    """Spare copies, each with the file that has the copy kept."""
    waiting: int
    """Pending entries that have not reached the trunk."""
    findings: list[Finding]
    """What was left untouched for a person."""


def fold(project: Project, *, everything: bool = False, dry_run: bool = False) -> Folded:
    """Fold the entries that have reached the trunk; with `everything`, the branch's own too."""
    with editing(project, dry_run=dry_run) as edit:
        settled, unsettled = _settle_conflicts(edit)
        stuck = {finding.path for finding in unsettled}
        reading = edit.snapshot.read(b for b in edit.snapshot.blocks() if b.path not in stuck)
        state = State(*reading)
        ready, waiting = _ready(project, state, reading.records, everything)
        moves: list[Move] = []
        dropped: list[Move] = []
        homes: dict[str, str] = {}
        for id, copies in ready.items():
            best = state.by_id[id]
            keeper = min(copies, key=lambda r: (r.pending, not r.archived, -r.entry.rev))
            if keeper.pending and keeper.ledger not in homes:
                homes[keeper.ledger] = _home(project, keeper)
            target = homes[keeper.ledger] if keeper.pending else keeper.path
            if target not in stuck:
                _gather(edit, best, keeper, copies, target)
                moves += [Move(id, keeper.path, target)] if keeper.pending else []
                dropped += [Move(id, r.path, target) for r in copies if r is not keeper]
        if not dry_run:
            edit.save()
    return Folded(moves, settled, dropped, waiting, [*unsettled, *state.problems])


def _ready(
    project: Project, state: State, records: list[Record], everything: bool
) -> tuple[dict[str, list[Record]], int]:
    """The copies of each entry that needs folding, oldest entry first; and how many must wait."""
    copies: dict[str, list[Record]] = {record.entry.id: [] for record in reversed(state.records)}
    for record in records:
        copies[record.entry.id].append(record)
    disputed = {(problem.path, problem.line) for problem in state.problems}
    due = {
        id: group
        for id, group in copies.items()
        if (len(group) > 1 or group[0].pending)
        and not any((record.path, record.line) in disputed for record in group)
    }
    if everything or project.on_trunk:
        return due, 0
    landed = ids_at(project, project.trunk.tips, [group[0] for group in due.values()])
    return {id: group for id, group in due.items() if id in landed}, len(due) - len(landed)


def _gather(edit: Edit, best: Record, keeper: Record, copies: list[Record], target: str) -> None:
    """Leave one copy, with the best one's text, in `target`."""
    entry = best.entry._replace(ledger=keeper.ledger if layout.is_archive(target) else "")
    text = restamp(best.block.text, entry)
    if keeper.pending:
        around = _around(edit, keeper)[1]
        edit.append(target, f"{text}\n---\n\n{around}\n" if around else text)
    elif keeper is not best:
        edit.replace(keeper.block, text)
    for copy in copies:
        if copy is not keeper or keeper.pending:
            edit.remove(_around(edit, copy)[0] if copy.pending else copy.block)


def _around(edit: Edit, record: Record) -> tuple[Block, str]:
    """A pending entry's share of its file, and what else that holds: a title, say."""
    text, block = edit.snapshot.texts([record.path])[record.path], record.block
    starts = [other.start for other in edit.snapshot.blocks([record.path])]
    start = 0 if block.start == starts[0] else block.start
    end = next((later for later in starts if later > block.start), len(text))
    around = (text[start : block.start] + text[block.end : end]).replace("\r\n", "\n")
    return block._replace(start=start, text=text[start:end]), around.strip("\ufeff \t\n")


def _home(project: Project, record: Record) -> str:
    """The file for a pending entry: its ledger, wherever that went, or else the archive."""
    module: str | None = record.module
    seen = set()
    while module is not None and module not in seen and not module_exists(project, module):
        seen.add(module)
        module = _moved_to(project, module)
    if module is None or module in seen:
        return layout.archive_of(record.ledger)
    return layout.ledger_of(module)


def _moved_to(project: Project, module: str) -> str | None:
    """Where most of a vanished folder's files went, in the commit that emptied it."""
    repo = project.repo
    selection = ["-1", "--full-history", "--diff-filter=D", "HEAD", "--", *literal([f"{module}/"])]
    uncommitted = changes.staged(repo, repo.head, literal([f"{module}/"]))
    if uncommitted and repo.head:
        gone, renamed = uncommitted, changes.renames(repo, repo.head)
    elif repo.head and (last := history.commits(repo, "--no-merges", *selection)):
        gone, renamed = last[0].changes, changes.renames(repo, last[0].parents[0], last[0].id)
    else:
        return None
    homes = Counter(
        renamed[change.path].removesuffix(change.path.removeprefix(module))
        for change in gone
        if renamed.get(change.path, "").endswith(change.path.removeprefix(module))
    )
    return next((home for home, files in homes.most_common(1) if files * 2 >= len(gone)), None)


def _settle_conflicts(edit: Edit) -> tuple[list[str], list[Finding]]:
    project = edit.project
    bases = index.conflict_bases(project.repo, layout.PATHSPECS)
    settled, findings = [], []
    for path, text in edit.snapshot.texts().items():
        if not (line := conflict_line(text)):
            continue
        try:
            merged = merge(project, path, decode(bases.get(path, b"")), *sides_of(text))
            if conflict_line(merged):
                raise UnmergeableError("the conflict markers are incomplete")
        except UnmergeableError as error:
            hint = "Resolve this conflict by hand, then run `handover fold` again."
            findings.append(Finding("entry-conflict", str(error), "error", path, line, hint))
        else:
            edit.rewrite(path, merged)
            settled.append(path)
    return settled, findings
