"""Checking the files that hold entries, and each entry in them.

A good entry can be read, says something, says it once, and holds no secret.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from handover.files import decode
from handover.findings import Finding
from handover.git import history
from handover.git.repo import literal
from handover.ledger import layout
from handover.ledger.blocks import Block, damage, looks_like_heading, unreadable
from handover.ledger.heading import EXAMPLE
from handover.ledger.ids import former_id, gist, refs_in
from handover.ledger.parse import parse_entry
from handover.ledger.snapshot import MOST_SEARCHED, Record, Snapshot
from handover.model import LINK_FIELDS, LIST_FIELDS, REF_LETTERS, Entry
from handover.paths import overlaps
from handover.project import Project
from handover.text.markdown import Fences

RECENT_ENTRIES = 20
"""An entry is recent until its file has this many newer ones."""
LINK_VERBS = {"closes": "Closed", "confirms": "Confirmed"}
"""How Completed starts in an entry that `close` or `confirm` had to write."""

_FILLER_WORDS = """
    an add added as asdf bar change changed changes code commit completed did done edits entry etc
    file files fill fix fixed fixes fixme foo here in later made me minor misc more na none nothing
    ok pending placeholder progress small some stuff tba tbc tbd temp test text the things this todo
    update updated updates various wip work
"""
_FILLER = frozenset(_FILLER_WORDS.split())
_TOUCHED = {"and", "created", "deleted", "edited", "modified", "removed", "to", "touched"}
# What our own hints and the ledger's header show in place of real words.
_SAMPLES = ("what is true now that was not before", "what you did and why", "lorem ipsum")
_GIVES_REASON = r"(?i)\b(?:because|since|so|as|why|reason|due to|otherwise|to avoid|to keep)\b"
# A heading with a day: `2026-03-01`, `1.3.2026`, `1 March 2026` or `March 1st, 2026`.
_DATED = r"#+ .{0,40}?(?:\d{4}(?:\W\d\d?){2}|(?:\d\d?\W){2}\d{4}|\b\d\d?\w{0,2}\W+(?:\w+ )?20\d\d)"
_PATH = r"`[^`\s]+`|(?<!\S)[^\s/.]*[/.][^\s,;]*\w"


def validate(project: Project, files: Sequence[Path] = ()) -> list[Finding]:
    """All findings in file order: for the given files, whatever their names, or for every one."""

    given = {project.relative(str(file)): decode(file.read_bytes()) for file in files}
    snapshot = Snapshot.of_worktree(project)
    if given:
        snapshot = Snapshot.of_texts(project, snapshot.texts() | given)
    # The gate uses the rest of this module on every commit, and needs no state.
    from handover.ledger.state import State

    state = State(*snapshot.everything)
    findings = list(dict.fromkeys([*state.problems, *check_files(snapshot, snapshot.files)]))
    findings += check_loose_text(snapshot, snapshot.files)
    findings += check_links(state.records, snapshot)
    for record in state.records:
        findings += check_entry(record)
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


def check_loose_text(snapshot: Snapshot, paths: Iterable[str]) -> Iterator[Finding]:
    """Find what was meant as an entry in the text between entries, where no reader looks."""
    for path, text in snapshot.texts(paths).items():
        start, line = 0, 1
        for block in (*snapshot.blocks([path]), Block(path, 0, len(text), "")):
            if start < block.start:
                loose = text[start : block.start]
                # Above the first entry, dated headings are the notes from before `init`.
                yield from _mistyped_entries(path, line, loose, follows_entry=start > 0)
            start, line = block.end, block.line + block.text.count("\n")


def _mistyped_entries(
    path: str, first_line: int, text: str, *, follows_entry: bool
) -> Iterator[Finding]:
    if not re.search(r"(?i)[|\uff5c]|📝|task|scope", text) and not (follows_entry and "#" in text):
        return
    text = re.sub(r"(?s)<!--.*?-->", lambda comment: "\n" * comment[0].count("\n"), text)
    fences = Fences()
    lines = ["" if fences.covers(line) else line for line in text.split("\n")]
    headings = [at for at, line in enumerate(lines) if looks_like_heading(line)]
    hint = f"Start an entry, in the first column, with: {EXAMPLE}"
    for start, end in pairwise([-1, *headings, len(lines)]):
        labels = {
            found[1].lower(): at
            for at in reversed(range(start + 1, end))
            if (found := re.match(r"(?i)\W*(scope|completed)[*_ ]*(?:[:\uff1a]|\s*$)", lines[at]))
        }
        # A free-form log has headings and labels of its own, so only both are sure to be ours.
        if start >= 0:
            rule = "entry-malformed" if len(labels) == 2 else "ledger-text"
            message = f"{lines[start].strip()[:70]!r} looks like an entry's heading, but is not one"
            yield Finding(rule, message, "error", path, first_line + start, hint)
        elif len(labels) == 2:
            message = "these fields are in no entry, so nothing shows them"
            yield Finding(
                "ledger-text", message, "error", path, first_line + min(labels.values()), hint
            )
        elif follows_entry and (dated := [n for n in range(end) if re.match(_DATED, lines[n])]):
            message = f"{lines[dated[0]][:70]!r} starts no entry, so nothing shows its text"
            yield Finding("ledger-text", message, "error", path, first_line + dated[0], hint)


def is_placeholder(text: str) -> bool:
    """Whether a Completed text says nothing."""
    words = re.findall(r"[^\W_]+", text.lower())
    if " ".join(words).startswith(_SAMPLES) or re.fullmatch(r"\s*<[^<>]*>\s*", text):
        return True
    return all(map(_is_filler, words))


def _is_filler(word: str) -> bool:
    """Whether a word is filler, or one character repeated, as `xxx` is."""
    return word in _FILLER or len(set(word)) == 1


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
    for doubt in parse_entry(record.block.text).doubts:
        rule = "entry-malformed" if doubt.hides_entry else "ledger-text"
        line = record.line + doubt.offset
        yield Finding(rule, doubt.message, "error", record.path, line, doubt.hint)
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


def check_links(records: Iterable[Record], snapshot: Snapshot) -> Iterator[Finding]:
    """The links of these records must name things that the snapshot has."""
    links = [
        (record, field, ref)
        for record in records
        for field in LINK_FIELDS
        for link in record.entry.items(field)
        if not link.struck
        for ref in refs_in(link) or [link.text]
    ]
    known = _refs_in_entries({ref.partition(".")[0] for _, _, ref in links}, snapshot)
    for record, field, ref in links:
        if ref not in known:
            message = f"{field.capitalize()} names {ref[:60]!r}, which no entry here has"
            yield about(record, "unknown-ref", message, "`handover backlog` shows the refs.")


def _refs_in_entries(ids: set[str], snapshot: Snapshot) -> set[str]:
    """Return the ids and refs of those of the entries that the snapshot has."""
    found = snapshot.mentioning(*(f"id={id}" for id in ids)) if len(ids) <= MOST_SEARCHED else []
    if not ids <= {record.entry.id for record in found}:
        # A typed entry does not spell out its id.
        found = snapshot.everything.records
    known: set[str] = set()
    for record in found:
        for id in ids.intersection([record.entry.id, former_id(record.entry)]):
            known.add(id)
            for entry in (record.entry, parse_entry(record.block.text, literal=True).entry):
                named = entry._replace(id=id)
                known.update(ref for field in REF_LETTERS for ref, _ in named.numbered(field))
    return known


class Originals:
    """Finds the recent entry that a new one only repeats, at a cost that is linear in the new."""

    def __init__(self, snapshot: Snapshot, new_ids: set[str]) -> None:
        self._snapshot, self._new_ids = snapshot, new_ids
        self._found: dict[str, Record | None] = {}

    def check(self, record: Record) -> Iterator[Finding]:
        """An entry must say something that no recent entry about the same code says."""
        if other := self.original_of(record.entry):
            message = f"the entry is a copy of {other.entry.id} at {other.path}:{other.line}"
            hint = f'Say what is new: handover amend {record.entry.id} --completed "…"'
            yield about(record, "entry-substance", message, hint)

    def original_of(self, entry: Entry) -> Record | None:
        """Return the recent entry that already says all that this one does."""
        if entry.id not in self._found:
            claims = _claims(entry)
            if len(self._new_ids) > MOST_SEARCHED:
                others = min((self._by_claim.get(claim, []) for claim in claims), key=len)
            else:
                others = self._recent(
                    re.findall(r"[^\W_]+", entry.completed)[1:9] or [entry.completed[1:]]
                )
            earlier = (other for other in others if self._came_first(other.entry, entry))
            alike = (other for other in earlier if claims <= _claims(other.entry))
            originals = (other for other in alike if not self._is_about_other_code(entry, other))
            self._found[entry.id] = next(originals, None)
        return self._found[entry.id]

    @cached_property
    def _by_claim(self) -> dict[str, list[Record]]:
        records: dict[str, list[Record]] = {}
        for record in sorted(self._recent([]), key=lambda r: (r.entry.time, r.entry.id)):
            for claim in _claims(record.entry):
                records.setdefault(claim, []).append(record)
        return records

    def _recent(self, words: list[str]) -> list[Record]:
        """Return the recent entries that have all the words. Only those are parsed."""
        snapshot = self._snapshot
        paths = [path for path, text in snapshot.texts().items() if all(w in text for w in words)]
        recent = (b for found in snapshot.outlines(paths).values() for b in _newest(found.blocks))
        return snapshot.read(b for b in recent if all(w in b.text for w in words)).records

    def _came_first(self, other: Entry, entry: Entry) -> bool:
        # A copy can be backdated, so time decides only between two new or two old entries.
        is_new, other_is_new = entry.id in self._new_ids, other.id in self._new_ids
        if is_new != other_is_new:
            return is_new
        return (other.time, other.id) < (entry.time, entry.id)

    def _is_about_other_code(self, entry: Entry, other: Record) -> bool:
        """The same job may be done in two modules, and be told in the same words."""
        if any(overlaps(one, two) for one in entry.scope for two in other.entry.scope):
            return False
        project = self._snapshot.project
        paths = [path for path in entry.scope if not path.startswith("/") and ".." not in path]
        if any(os.path.exists(project.root / path) for path in paths):
            return True
        # The work may have deleted the code, or be on a branch that is not checked out.
        return bool(
            paths and history.commits(project.repo, "--all", pathspecs=literal(paths), most=1)
        )


def about(record: Record, rule: str, message: str, hint: str) -> Finding:
    return Finding(rule, message, path=record.path, line=record.line, hint=hint)


def _only_lists_files(text: str) -> bool:
    rest, paths = re.subn(_PATH, " ", text)
    words = set(re.findall(r"[^\W\d_]+", rest.lower())) - _TOUCHED
    return paths > 0 and all(map(_is_filler, words))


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
