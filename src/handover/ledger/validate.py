"""Checking the files that hold entries, and each entry in them.

A good entry can be read, says something, says it once, and holds no secret.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from handover.files import decode
from handover.findings import Finding
from handover.ledger import layout
from handover.ledger.blocks import Block, damage, unreadable
from handover.ledger.heading import EXAMPLE
from handover.ledger.ids import gist, refs_in
from handover.ledger.snapshot import Record, Snapshot
from handover.ledger.state import State
from handover.model import LINK_FIELDS, LIST_FIELDS, REF_LETTERS, Entry
from handover.project import Project

RECENT_ENTRIES = 20
"""An entry is recent until its file has this many newer ones."""
LINK_VERBS = {"closes": "Closed", "confirms": "Confirmed"}
"""How Completed starts in an entry that `close` or `confirm` had to write."""

_FILLER = re.compile(
    r"an?|add(?:ed)?|as|asdf|bar|change[ds]?|code|commit|completed|did|done|edits|entry|etc|files?"
    r"|fill|fix(?:e[ds]|me)?|foo|here|in|later|made|me|minor|misc|more|na|none|nothing|ok|pending"
    r"|placeholder|progress|small|some|stuff|tb[acd]|temp|test|text|the|things|this|todo"
    r"|update[ds]?|various|wip|work|(.)\1*"
)
_TOUCHED = {"and", "created", "deleted", "edited", "modified", "removed", "to", "touched"}
# What our own hints and the ledger's header show in place of real words.
_SAMPLES = ("what is true now that was not before", "what you did and why", "lorem ipsum")
_GIVES_REASON = r"(?i)\b(?:because|since|so|as|why|reason|due to|otherwise|to avoid|to keep)\b"
_PATH = r"`[^`\s]+`|(?<!\S)[^\s/.]*[/.][^\s,;]*\w"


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


def is_placeholder(text: str) -> bool:
    """Whether a Completed text says nothing."""
    words = re.findall(r"[^\W_]+", text.lower())
    if " ".join(words).startswith(_SAMPLES) or re.fullmatch(r"\s*<[^<>]*>\s*", text):
        return True
    return all(map(_FILLER.fullmatch, words))


def only_links(entry: Entry) -> bool:
    """Whether an entry only closes or confirms items, and so describes no work."""
    if not (entry.closes or entry.confirms) or any(map(entry.items, REF_LETTERS)):
        return False
    written_for_link = rf"(?:{'|'.join(LINK_VERBS.values())}) \w+\.\w+(?: at [0-9a-f]+)?: "
    return all(re.match(written_for_link, line) for line in entry.completed.split("\n"))


def first_secret(entry: Entry) -> tuple[str, str] | None:
    """(field, kind of secret)."""
    from handover.secrets import find_secret

    found = ((field, find_secret(text)) for field, text in entry.texts() if text)
    return next(((field, kind) for field, kind in found if kind), None)


def check_entry(record: Record) -> Iterator[Finding]:
    """What can be seen from the entry alone."""
    entry = record.entry
    if is_placeholder(entry.completed):
        message = f"Completed is a placeholder: {entry.completed[:60]!r}"
        yield about(record, "entry-substance", message, "Say what is true now that was not before.")
    elif _only_lists_files(entry.completed):
        hint = "Git has the list of files. Say what is true now that was not before."
        yield about(record, "files-only", "Completed only lists files", hint)
    if secret := first_secret(entry):
        message = f"{secret[0]} holds a secret ({secret[1]})"
        yield about(record, "entry-secret", message, f"Run: handover redact {entry.id}")
    for ref, decision in entry.numbered("decisions"):
        if not (decision.why or decision.struck or re.search(_GIVES_REASON, decision.text)):
            hint = "Give the reason with `--why`, or after `**Why:**`."
            yield about(record, "decision-reason", f"decision {ref} has no reason", hint)


def check_links(record: Record, entries: dict[str, Record]) -> Iterator[Finding]:
    """Closes and Supersedes must name things that `entries` has."""
    for field in LINK_FIELDS:
        for link in (link for link in record.entry.items(field) if not link.struck):
            refs = refs_in(link)
            for ref in (ref for ref in refs or [link.text] if not _exists(ref, entries)):
                message = f"{field.capitalize()} names {ref[:60]!r}, which no entry here has"
                yield about(record, "unknown-ref", message, "`handover backlog` shows the refs.")


def check_originality(record: Record, snapshot: Snapshot, new_ids: set[str]) -> Iterator[Finding]:
    """An entry must say something that no recent entry before it says."""
    if other := original_of(record.entry, snapshot, new_ids):
        message = f"the entry is a copy of {other.entry.id} at {other.path}:{other.line}"
        hint = f'Say what is new: handover amend {record.entry.id} --completed "…"'
        yield about(record, "entry-substance", message, hint)


def original_of(entry: Entry, snapshot: Snapshot, new_ids: set[str]) -> Record | None:
    """The recent entry that already says all that this one does."""
    words = re.findall(r"[^\W_]+", entry.completed)[1:9] or [entry.completed[1:]]
    paths = [path for path, text in snapshot.texts().items() if all(w in text for w in words)]
    recent = (b for found in snapshot.outlines(paths).values() for b in _newest(found.blocks))
    others = (b for b in recent if all(w in b.text for w in words))
    for other in snapshot.read(others).records:
        earlier = (other.entry.time, other.entry.id) < (entry.time, entry.id)
        # A copy can be backdated, so time decides only between two new or two old entries.
        is_new, other_is_new = entry.id in new_ids, other.entry.id in new_ids
        came_first = earlier if is_new == other_is_new else is_new
        if other.entry.id != entry.id and came_first and _claims(entry) <= _claims(other.entry):
            return other
    return None


def about(record: Record, rule: str, message: str, hint: str) -> Finding:
    return Finding(rule, message, path=record.path, line=record.line, hint=hint)


def _only_lists_files(text: str) -> bool:
    rest, paths = re.subn(_PATH, " ", text)
    words = set(re.findall(r"[^\W\d_]+", rest.lower())) - _TOUCHED
    return paths > 0 and all(map(_FILLER.fullmatch, words))


def _exists(ref: str, entries: dict[str, Record]) -> bool:
    record = entries.get(ref.partition(".")[0])
    if record is None or "." not in ref:
        return record is not None
    return any(ref == known for field in REF_LETTERS for known, _ in record.entry.numbered(field))


def _newest(blocks: list[Block]) -> list[Block]:
    if not blocks or layout.is_archive(blocks[0].path):
        return []
    first, last = (re.findall(r"[0-9]+", blocks[end].text[:80])[:5] for end in (0, -1))
    return blocks[:RECENT_ENTRIES] if first > last else blocks[-RECENT_ENTRIES:]


def _claims(entry: Entry) -> set[str]:
    texts = [item.text for field in LIST_FIELDS for item in entry.items(field)]
    said = (entry.completed, entry.notes, *texts)
    return {gist(text).casefold().rstrip(".!") for text in said if text}


def _undecodable_line(text: str) -> int | None:
    try:
        text.encode("utf-8")
    except UnicodeEncodeError as error:
        return text.count("\n", 0, error.start) + 1
    return None
