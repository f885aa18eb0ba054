"""What has happened to an item's code: the lines that bear on it most, then and now."""

from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from math import log
from typing import NamedTuple

from handover.code.basis import locate
from handover.code.cited import cited_in, is_ordinary
from handover.code.definitions import SourceFile
from handover.code.places import is_test
from handover.code.revision import Code, is_prose
from handover.git import history
from handover.ledger.index.state import Index
from handover.render import CHARACTERS_PER_TOKEN, one_line
from handover.secrets.scrub import scrub
from handover.text.words import Terms, terms_of
from handover.views.verify import Checked

_CONTEXT = 4
"""How many lines around a relevant one are worth showing for its sake."""
_FADING = 0.8
"""What a line is worth beside its neighbour, which is one line nearer to a relevant one."""
_LONGEST_LINE = 200
_MOST_OTHER_FILES = 8
_MOST_COMMITS = 5


class Row(NamedTuple):
    """A line of a file's diff."""

    sign: str
    """`-` if it was removed, `+` if it was added, and a space if it stayed."""
    path: str
    line: int
    """In the file as it is now; for a removed line, as it was."""
    text: str


class _File(NamedTuple):
    rows: list[Row]
    terms: list[Terms]


class Evidence(NamedTuple):
    rows: list[Row]
    """Every line of the files that were looked at."""
    worth: list[float]
    """How much each of them bears on the item."""
    commits: list[str]
    """The commits that took its lines away, each with its subject."""

    def excerpt(self, tokens: int) -> str:
        """Return the most relevant lines that fit, as a diff, without secrets."""
        room = tokens * CHARACTERS_PER_TOKEN
        chosen = []
        for at in sorted(range(len(self.rows)), key=lambda at: -self.worth[at]):
            room -= min(len(self.rows[at].text), _LONGEST_LINE) + 2
            if room < 0 or not self.worth[at]:
                break
            chosen.append(at)
        lines, previous = [], None
        for at in sorted(chosen):
            row = self.rows[at]
            if previous != (row.path, at - 1):
                lines.append(f"@@ {one_line(row.path)}:{row.line}")
            lines.append(f"{row.sign}{row.text.rstrip()}")
            previous = row.path, at
        # A line is cut only after it is scrubbed, or half of a secret could pass.
        return "\n".join(line[:_LONGEST_LINE] for line in scrub("\n".join(lines)).split("\n"))


class Collector:
    """Collects the evidence on items. Those that share a file and an origin share its diff."""

    def __init__(self, index: Index, code: Code) -> None:
        self._index, self._code = index, code
        self._now = code.at(index.places.commit)
        self._files: dict[tuple[str, str, str], _File] = {}

    def on(self, checked: Checked) -> Evidence:
        commits = [
            commit
            for id in checked.commits[-_MOST_COMMITS:]
            for commit in history.commits(self._index.project.repo, id, most=1)
        ]
        text = f"{checked.item.item.text} {checked.item.item.why}"
        own = self._own_files(checked)
        others = self._other_paths(checked, text, commits)
        paths = [(p, p) for p in others if not any(p in pair for pair in own)][:_MOST_OTHER_FILES]
        files = {pair: self._diff(checked.origin, *pair) for pair in (*own, *paths)}
        weights = _weights(terms_of(text), list(files.values()))
        resting = {line.text for anchor in checked.anchors for line in anchor.lines}
        rows, worth = [], []
        for pair, file in files.items():
            rows += file.rows
            worth += _worth(file, weights, resting, own.get(pair))
        return Evidence(rows, worth, [f"{c.id[:10]} {scrub(c.subject)}" for c in commits])

    def _own_files(self, checked: Checked) -> dict[tuple[str, str], set[tuple[bool, int]]]:
        """By old and new path, the lines of the item's definitions, as (is old, number)."""
        then = self._code.at(checked.origin or self._index.project.repo.head)
        files: dict[tuple[str, str], set[tuple[bool, int]]] = {}
        for anchor in checked.anchors:
            place = locate(anchor, self._now, self._index.follow) or anchor.place
            lines = files.setdefault((anchor.path, place.path), set())
            lines.update((True, n) for n in _lines_of(then.file(anchor.path), anchor.name))
            lines.update((False, n) for n in _lines_of(self._now.file(place.path), place.name))
        return files

    def _other_paths(self, checked: Checked, text: str, commits: list[history.Commit]) -> list[str]:
        """Return where the code may have gone, or be used: by its names, commits and scope."""
        words = {name.rpartition(".")[2] for name in cited_in(text).names}
        words |= {anchor.name.rpartition(".")[2] for anchor in checked.anchors if anchor.name}
        votes: Counter[str] = Counter()
        for word in sorted(word for word in words if not is_ordinary(word)):
            paths = self._now.files_with(word)
            votes.update(dict.fromkeys(paths, 3 if len(paths) <= _MOST_OTHER_FILES else 1))
        for commit in commits:
            is_focused = len(commit.changes) <= 2 * _MOST_OTHER_FILES
            votes.update({change.path: 2 if is_focused else 1 for change in commit.changes})
        scope = self._index.places.ever(self._index.places.scope(checked.item.record))
        votes.update(self._now.files_under(scope, _MOST_OTHER_FILES))
        return [path for path, _ in votes.most_common() if not is_test(path) and not is_prose(path)]

    def _diff(self, origin: str, old_path: str, new_path: str) -> _File:
        if (key := (origin, old_path, new_path)) not in self._files:
            then = self._code.at(origin or self._index.project.repo.head)
            old, new = then.file(old_path), self._now.file(new_path)
            rows = list(_rows(new_path, old.lines if old else [], new.lines if new else []))
            self._files[key] = _File(rows, [terms_of(row.text[:_LONGEST_LINE]) for row in rows])
        return self._files[key]


def _lines_of(file: SourceFile | None, name: str) -> Iterator[int]:
    for definition in file.called(name) if file and name else ():
        yield from range(definition.first, definition.last + 1)


def _rows(path: str, old: list[str], new: list[str]) -> Iterator[Row]:
    """Yield a whole file's diff, without blank lines. Indentation is no difference."""
    matcher = SequenceMatcher(None, [line.strip() for line in old], [line.strip() for line in new])
    for change, old_start, old_end, start, end in matcher.get_opcodes():
        if change != "equal":
            removed = range(old_start, old_end)
            yield from (Row("-", path, at + 1, old[at]) for at in removed if old[at].strip())
        sign = " " if change == "equal" else "+"
        yield from (Row(sign, path, at + 1, new[at]) for at in range(start, end) if new[at].strip())


def _weights(terms: Terms, files: list[_File]) -> dict[str, float]:
    """Return what each of an item's words is worth: the more, the fewer lines have it."""
    counts = Counter(term for file in files for line in file.terms for term in line & terms)
    total = sum(len(file.rows) for file in files)
    return {term: log(1 + total / count) for term, count in counts.items()}


def _worth(
    file: _File,
    weights: dict[str, float],
    resting: set[str],
    defining: set[tuple[bool, int]] | None,
) -> list[float]:
    """Rate each line. `defining` is None for a file that the item is not known to be about."""
    strongest = max(weights.values(), default=1)
    own = []
    for row, terms in zip(file.rows, file.terms, strict=True):
        worth = sum(weights.get(term, 0) for term in sorted(terms)) / strongest
        if defining is None:
            # What stayed or went elsewhere says little. What was added may be the new home.
            worth *= {"+": 0.7, " ": 0.4, "-": 0.2}[row.sign]
        elif row.text.strip() in resting:
            worth += 2
        elif (row.sign == "-", row.line) in defining:
            # The present code decides, and the old only shows what the item meant.
            worth += {"+": 1.2, " ": 0.9, "-": 0.4}[row.sign]
        elif row.sign == "-":
            worth *= 0.5
        own.append(worth)
    return [
        max(
            own[near] * _FADING ** abs(near - at)
            for near in range(max(at - _CONTEXT, 0), min(at + _CONTEXT + 1, len(own)))
        )
        for at in range(len(own))
    ]
