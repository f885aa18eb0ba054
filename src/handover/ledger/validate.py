"""Checking every file that holds entries."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from handover.files import decode
from handover.findings import Finding
from handover.ledger import layout
from handover.ledger.damage import damage, unreadable
from handover.ledger.heading import EXAMPLE
from handover.ledger.quality import check_entry, check_links
from handover.ledger.snapshot import Snapshot
from handover.ledger.state import State
from handover.project import Project


def validate(project: Project, files: Sequence[Path] = ()) -> list[Finding]:
    """All findings in file order: for the given files, whatever their names, or for every one."""
    given = {project.relative(str(file)): decode(file.read_bytes()) for file in files}
    snapshot = Snapshot.of_worktree(project)
    if given:
        snapshot = Snapshot.of_texts(project, snapshot.texts() | given)
    state = State(*snapshot.everything)
    findings = list(dict.fromkeys([*state.problems, *check_files(snapshot, snapshot.files)]))
    for record in state.records:
        findings += [*check_entry(record), *check_links(record, state.by_id)]
    findings.sort(key=lambda finding: (finding.path or "", finding.line or 0))
    return project.config.graded(f for f in findings if not given or f.path in given)


def check_files(snapshot: Snapshot, paths: Iterable[str]) -> Iterator[Finding]:
    """What is wrong with files as wholes. A ledger with no entries is fine: many are free-form."""
    for path, text in snapshot.texts(paths).items():
        blocks, unclosed_fence = snapshot.outlines([path])[path]
        yield from damage(path, text)
        if not unreadable(path, text) and (line := _undecodable_line(text)):
            yield Finding("ledger-text", "not UTF-8 text", "error", path, line, "Save it as UTF-8.")
        if unclosed_fence:
            hint = "Close it: the next fence would close it instead and hide the entries between."
            yield Finding("ledger-text", "unclosed code fence", "error", path, unclosed_fence, hint)
        if layout.is_pending(path) and not blocks and not path.lower().endswith("/readme.md"):
            hint = f"Start it, in the first column, with: {EXAMPLE}"
            yield Finding("entry-malformed", "the file holds no entry", "error", path, 1, hint)


def _undecodable_line(text: str) -> int | None:
    try:
        text.encode("utf-8")
    except UnicodeEncodeError as error:
        return text.count("\n", 0, error.start) + 1
    return None
