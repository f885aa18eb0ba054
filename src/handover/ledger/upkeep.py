"""Moving and cleaning entries that are already written.

`fold` moves pending entries into their ledgers, and settles copies and conflicts on the way.
`archive` moves entries out of a ledger. `redact` takes a secret out, even of a frozen entry.
"""

from collections.abc import Callable, Sequence
from datetime import date
from typing import NamedTuple

from handover import secrets
from handover.errors import HandoverError
from handover.files import decode
from handover.findings import Finding
from handover.git import changes
from handover.git.moves import where_now
from handover.ledger import layout
from handover.ledger.blocks import Block, conflict_line
from handover.ledger.copies import preserves
from handover.ledger.format import reformat, restamp
from handover.ledger.heading import MalformedError
from handover.ledger.ids import gist
from handover.ledger.merge import UnmergeableError, merge, sides_of
from handover.ledger.parse import parse_entry
from handover.ledger.session import ids_at
from handover.ledger.snapshot import Record
from handover.ledger.state import State
from handover.ledger.store import Edit, editing, module_exists
from handover.model import REDACTED, Entry
from handover.paths import is_within
from handover.project import Project
from handover.system import namesake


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
        unsettled += _open_fences(edit)
        stuck = {finding.path for finding in unsettled}
        reading = edit.snapshot.read(b for b in edit.snapshot.blocks() if b.path not in stuck)
        state = State(*reading)
        ready, waiting = _due_entries(project, state, reading.records, everything)
        moves: list[Move] = []
        dropped: list[Move] = []
        homes: dict[str, str] = {}
        for id, copies in ready.items():
            best = state.by_id[id]
            keeper = min(copies, key=lambda r: (r.pending, not r.archived, -r.entry.rev))
            if keeper.pending and keeper.ledger not in homes:
                homes[keeper.ledger] = _target_of(project, keeper)
            target = homes[keeper.ledger] if keeper.pending else keeper.path
            if target not in stuck and (not keeper.pending or edit.may_append_to(target)):
                _keep_one_copy(edit, best, keeper, copies, target)
                if keeper.pending:
                    moves.append(Move(id, keeper.path, target))
                dropped += [Move(id, r.path, target) for r in copies if r is not keeper]
        edit.save()
    return Folded(moves, settled, dropped, waiting, [*unsettled, *state.problems])


def _due_entries(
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


def _keep_one_copy(
    edit: Edit, best: Record, keeper: Record, copies: list[Record], target: str
) -> None:
    """Leave one copy, with the best one's text, in `target`."""
    entry = best.entry._replace(ledger=keeper.ledger if layout.is_archive(target) else "")
    text = restamp(best.block.text, entry)
    # Each copy may have a footer or a title around it, which must not go with the copy.
    for copy in copies:
        share, around = _share_of_file(edit, copy) if copy.pending else (copy.block, "")
        footer = parse_entry(copy.block.text).footer.strip()
        if gist(footer) not in gist(text):
            text += f"\n{footer}\n"
        folded = "" if keeper.pending else edit.snapshot.texts([target])[target]
        if around and (copy is keeper or gist(around) not in gist(text + folded)):
            text += f"\n---\n\n{around}\n"
        if copy is not keeper or keeper.pending:
            edit.remove(share)
    if keeper.pending:
        edit.append(target, text)
    elif gist(text) != gist(keeper.block.text):
        edit.replace(keeper.block, text)


def _share_of_file(edit: Edit, record: Record) -> tuple[Block, str]:
    """A pending entry's share of its file, and what else that holds: a title, say."""
    text, block = edit.snapshot.texts([record.path])[record.path], record.block
    starts = [other.start for other in edit.snapshot.blocks([record.path])]
    start = 0 if block.start == starts[0] else block.start
    end = next((later for later in starts if later > block.start), len(text))
    around = (text[start : block.start] + text[block.end : end]).replace("\r\n", "\n")
    return block._replace(start=start, text=text[start:end]), around.strip("\ufeff \t\n")


def _target_of(project: Project, record: Record) -> str:
    """Return the file for a pending entry: its ledger, wherever that went, or else the archive."""

    def exists(path: str) -> bool:
        return module_exists(project, path) or (project.root / path).is_file()

    places = where_now(project.repo, record.module, exists)
    if not places:
        return layout.archive_of(record.ledger)
    is_folder = module_exists(project, places[0])
    ledger = layout.ledger_of(places[0] if is_folder else project.module_of(places[0]))
    return layout.GLOBAL_LEDGER if namesake(project.root / ledger) else ledger


def _open_fences(edit: Edit) -> list[Finding]:
    """Find the pending files whose open code fence would hide the entries folded after them."""
    pending = edit.snapshot.outlines(filter(layout.is_pending, edit.snapshot.files))
    hint = "Close it, then run `handover fold` again. Until then the file stays pending."
    return [
        Finding("ledger-text", "unclosed code fence", "error", path, found.unclosed_fence, hint)
        for path, found in pending.items()
        if found.unclosed_fence
    ]


def _settle_conflicts(edit: Edit) -> tuple[list[str], list[Finding]]:
    project = edit.project
    bases = changes.conflict_bases(project.repo, layout.PATHSPECS)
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


def archive(
    project: Project,
    *,
    before: date | None = None,
    module: str | None = None,
    dry_run: bool = False,
) -> list[Move]:
    """Archive the entries that are older than a date, in a module, or both."""
    if before is None and module is None:
        raise HandoverError("nothing to archive", hint="Give --before DATE or --module PATH.")

    def chosen(record: Record) -> bool:
        in_module = module is None or _belongs_to(record, module)
        old = before is None or record.entry.time.date() < before
        return in_module and old and not record.pending and not record.archived

    with editing(project, dry_run=dry_run) as edit:
        records = list(filter(chosen, edit.snapshot.everything.records))
        if module and not records and not (project.root / module).is_dir():
            raise HandoverError(f"{module} is not a folder", hint="Give a module's folder.")
        moves = [Move(r.entry.id, r.path, layout.archive_of(r.ledger)) for r in records]
        for record, move in zip(records, moves, strict=True):
            entry = record.entry._replace(ledger=record.ledger)
            parsed = parse_entry(record.block.text)
            edit.append(move.target, restamp(parsed.fields + parsed.remarks, entry))
            edit.replace(record.block, parsed.footer.strip())
        edit.save()
    return moves


class Redacted(NamedTuple):
    id: str
    path: str


def redact(
    project: Project, ref: str | None = None, texts: Sequence[str] = (), *, dry_run: bool = False
) -> list[Redacted]:
    """Replace `texts`, or else whatever looks like a secret, in one entry or in all."""
    if not all(text.strip() for text in texts):
        raise HandoverError("the text to redact is empty", hint="Give the secret itself.")

    def clean(text: str) -> str:
        for secret in texts:
            text = text.replace(secret, REDACTED)
        return text if texts or not secrets.find_secret(text) else secrets.redact(text)

    done = []
    with editing(project, dry_run=dry_run) as edit:
        records = edit.snapshot.everything.records
        id = State(records).record(ref).entry.id if ref else None
        for record in (record for record in records if id in (None, record.entry.id)):
            if (entry := record.entry.with_texts(clean)) != record.entry:
                edit.replace(record.block, _redacted_text(record, entry, clean))
                done.append(Redacted(entry.id, record.path))
        edit.save()
        edit.update_index()
    return done


def _redacted_text(record: Record, entry: Entry, clean: Callable[[str], str]) -> str:
    """The entry as it was typed where that works; Markdown's escapes can disguise the secret."""
    in_place = restamp(clean(record.block.text), entry)
    try:
        result = parse_entry(in_place).entry
        if preserves(result, entry) and preserves(entry, result):
            return in_place
    except MalformedError:
        pass
    return reformat(record.block.text, entry)


def _belongs_to(record: Record, module: str) -> bool:
    """Whether an entry is in a module or one inside it. The global ledger has none inside."""
    return is_within(record.module, module) if module else not record.module
