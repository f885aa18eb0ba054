"""The lines of code that a note rests on, and whether a later revision still has them.

Lines are compared as tokens, without comments, layout and the punctuation that formatters change.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from math import log
from typing import Any, Literal, NamedTuple

from handover.code.cited import Cited, cited_in, is_ordinary
from handover.code.definitions import Definition, SourceFile
from handover.code.languages import language_of
from handover.code.places import Follow, Place, is_test, meant, paths_in
from handover.code.revision import Revision
from handover.paths import bare, name_of
from handover.text.words import Terms, terms_of

Truth = Literal["holds", "changed", "gone", "unknown"]

_TOKEN = re.compile(r"\w+|[^\w\s,;(){}'\"`\\]")
_MOST_FILES = 20
_SMALL_FILE = 40
"""A file of at most this many lines and no definitions, or such a type, is one piece."""
_RESTING_LINES = 5
_FEWEST_TO_KNOW_IT_BY = 3
_REWRITTEN_SHARE = 0.35
"""Of the resting lines' weight: about two of five lines."""
_LEAST_WEIGHT = 0.1
_WORDS_WITHOUT_PLACE = 3
"""How many words a line must share with a note that is only known to be about its scope."""


class Line(NamedTuple):
    tokens: str
    in_context: str
    """With the token before and the one after, which a line keeps when it is wrapped anew."""
    weight: float
    cites: str
    """The name or value of the note that it holds, if any."""
    text: str
    is_unique: bool
    """Whether its file had it only once. Only then is finding it elsewhere a move."""


class Anchor(NamedTuple):
    path: str
    name: str
    lines: list[Line]
    mentions: dict[str, int]
    """For a note that reports a fault or a gap, how often its definition had each of its words."""
    header: str | None = None
    """The tokens of the line that has its definition's name."""
    existed: bool = True
    """False for a place that was mistyped, is ignored by git, or went before it was committed."""

    @property
    def place(self) -> Place:
        return Place(self.path, self.name)


class Basis(NamedTuple):
    """What a note rested on when it was written. It holds only what JSON can."""

    anchors: list[Anchor]
    names: dict[str, str]
    """Each name that the text cites and the code had, with a file that had it."""
    paths: list[str]
    """The paths that the text cites and that existed."""
    is_placed: bool
    """False for a note that is only about its entry's scope."""

    @classmethod
    def from_json(cls, stored: list[Any]) -> "Basis":
        rows, *rest = stored
        anchors = (Anchor._make(row) for row in rows)
        return cls([a._replace(lines=list(map(Line._make, a.lines))) for a in anchors], *rest)


class Rewrite(NamedTuple):
    place: Place
    line: int | None
    """The first that is new. None if the place was removed, or the line is not known."""


class Span(NamedTuple):
    """Where a definition or a resting line is, for a hook that cannot parse the file."""

    path: str
    short_name: str
    header: str
    """The text of the line that has its name, by which it is found again after an edit above it."""
    line: int
    above: int
    below: int


class Verdict(NamedTuple):
    state: Truth
    reason: str
    places: list[Place]
    """Where its places are now."""
    files: set[str]
    """The files on which this verdict depends."""
    lost: list[str]
    """The lines or the name that are no longer there."""


def basis_of(
    revision: Revision,
    text: str,
    places: Sequence[Place],
    scope: Sequence[str],
    *,
    is_fault: bool = False,
) -> Basis:
    """Without places, a note may still rest on lines of a file that its scope lists.

    A note that `is_fault`, as a warning or a to-do is, can also be ended by adding code.
    """
    cited, terms, scope = cited_in(text), terms_of(text), [bare(path) for path in scope]
    anchors = [
        _anchor(revision, there, terms, cited)
        if (there := _as_it_was(revision, meant(revision, place, scope)))
        else Anchor(*place, [], {}, existed=False)
        for place in places
    ]
    if is_fault:
        anchors = [a._replace(mentions=_mentions(revision, a.place, terms)) for a in anchors]
    if not places:
        listed = map(Place, scope[:_MOST_FILES])
        found = (_anchor(revision, file, terms, cited, _WORDS_WITHOUT_PLACE) for file in listed)
        anchors = sorted((a for a in found if a.lines), key=lambda a: _weight(a.lines))[-1:]
    paths = paths_in(revision, cited, scope)
    near = [*(anchor.path for anchor in anchors), *scope[:_MOST_FILES]]
    names = {}
    for name in set(cited.names).difference(map(name_of, paths)):
        word = _last_part(name)
        is_defined = any(_last_part(anchor.name) == word for anchor in anchors)
        if (is_defined or not is_ordinary(word)) and (file := _file_with(revision, word, near)):
            names[word] = file
    return Basis(anchors, dict(sorted(names.items())), paths, bool(places))


def judge(basis: Basis, now: Revision, follow: Follow) -> Verdict:
    """Compare what a note rested on with the code as it is now."""
    found = [(anchor, locate(anchor, now, follow)) for anchor in basis.anchors]
    places = list(dict.fromkeys(place for _, place in found if place))
    files = {*basis.paths, *(place.path for place in places), *(a.path for a in basis.anchors)}
    for path in basis.paths:
        if not _paths_now(path, now, follow):
            return Verdict("gone", f"`{path}` no longer exists", places, files, [])
    for name, was_in in basis.names.items():
        file = _file_with(now, name, [was_in, *(place.path for place in places)])
        files.add(file or was_in)
        if not file:
            return Verdict("gone", f"`{name}` is nowhere in the code", places, files, [name])
    for anchor, place in found:
        if not anchor.existed:
            continue
        lost = _lost(anchor, now.file(place.path), place.name) if place else anchor.lines
        if reason := _rewritten(anchor, place, lost):
            return Verdict("changed", reason, places, files, [line.text for line in lost])
        if place and _has_grown(anchor, _mentions(now, place, anchor.mentions)):
            return Verdict("changed", f"`{place}` has new code on its subject", places, files, [])
    if any(anchor.lines for anchor in basis.anchors):
        return Verdict("holds", "the lines that it rests on are as they were", places, files, [])
    missing = (f"`{a.place}` was not in its commit" for a in basis.anchors if not a.existed)
    return Verdict("unknown", next(missing, "it rests on no lines of code"), places, files, [])


def spans_of(basis: Basis, places: list[Place], now: Revision) -> Iterator[Span]:
    """Return the lines whose edit makes a note matter: its definitions, else its resting lines."""
    resting = {line.text for anchor in basis.anchors for line in anchor.lines}
    for path, name in places:
        if not (file := now.file(path)):
            continue
        for found in file.called(name) if name else ():
            header = file.lines[found.line - 1].strip()
            extent = found.line - found.first, found.last - found.line
            yield Span(path, found.short_name, header, found.line, *extent)
        for number, line in enumerate(() if name else file.lines, 1):
            if line.strip() in resting:
                yield Span(path, "", line.strip(), number, 0, 0)


def rewrite_of(basis: Basis, before: Revision, after: Revision, follow: Follow) -> Rewrite | None:
    """Return where one change edited a note's code, other than by formatting or moving it.

    Any edit of a function, a value or a short type counts. In a long type or a file it must be to
    one of the resting lines, or add code on the note's subject.
    """
    for anchor in basis.anchors:
        was = locate(anchor, before, follow)
        old = before.file(was.path) if was else None
        if not was or not old or (anchor.name and not was.name):
            continue
        place = locate(anchor._replace(path=was.path, name=was.name), after, follow)
        new = after.file(place.path) if place else None
        if not place or not new or (was.name and not place.name):
            return Rewrite(was, None)
        olds, news = (old.called(was.name), new.called(place.name)) if was.name else (None, None)
        is_one_piece = all(map(_is_one_piece, olds)) if olds else _is_small(old)
        if is_one_piece and news != []:
            differs = _shape(old, olds) != _shape(new, news)
        else:
            differs = not set(_lost(anchor, new, place.name)) <= set(_lost(anchor, old, was.name))
            had = anchor._replace(mentions=_mentions(before, was, anchor.mentions))
            differs = differs or _has_grown(had, _mentions(after, place, anchor.mentions))
        if differs:
            return Rewrite(place, first_new_line(old, new, news))
    return None


def _as_it_was(revision: Revision, place: Place) -> Place | None:
    """Where a place was in the commit of its note, whose branch may have moved it on."""
    file = revision.file(place.path)
    # Its writer may have had a grammar that is not installed here.
    if file and (not file.definitions or file.is_broken) and not file.called(place.name):
        return Place(place.path)
    if place.name:
        found = locate(Anchor(*place, [], {}), revision, lambda _: [])
        return found if found and found.name else None
    return place if revision.has(place.path) else None


def _shape(file: SourceFile, definitions: list[Definition] | None) -> tuple[list[str], list[int]]:
    depths = [depth for found in definitions or () for depth in file.nesting(found)]
    return tokens_of(file, definitions), depths


def _is_one_piece(definition: Definition) -> bool:
    return definition.kind != "type" or definition.last - definition.line < _SMALL_FILE


def _is_small(file: SourceFile) -> bool:
    return not file.definitions and len(file.lines) <= _SMALL_FILE


def first_new_line(old: SourceFile, new: SourceFile, within: list[Definition] | None) -> int:
    """Return the first line of some definitions, or of a file, that the old file lacks."""
    known = {"", *_normal_lines(old)}
    first, last = (within[0].line, within[-1].last) if within else (1, len(new.lines))
    numbers = range(first, last + 1)
    return next((n for n in numbers if _normal_lines(new)[n - 1] not in known), first)


def tokens_of(file: SourceFile, definitions: Iterable[Definition] | None = None) -> list[str]:
    """The code of some definitions, or of a whole file, in the form in which it is compared."""
    return " ".join(_lines_in(file, definitions)).split()


@lru_cache(maxsize=256)
def _normal_lines(file: SourceFile) -> list[str]:
    return list(map(_normal, file.code))


def _normal(line: str) -> str:
    return " ".join(_TOKEN.findall(line))


@lru_cache(maxsize=256)
def _line_terms(file: SourceFile) -> tuple[list[Terms], Counter[str]]:
    """Each line's words, and in how many lines each word is."""
    terms = list(map(terms_of, file.lines))
    return terms, Counter(term for line in terms for term in line)


def _anchor(
    revision: Revision, place: Place, terms: Terms, cited: Cited, least_shared: int = 0
) -> Anchor:
    """The few lines of a place that share the most, and the rarest, words with a note."""
    if not (file := revision.file(place.path)):
        return Anchor(*place, [], {})
    normal, (line_terms, counts) = _normal_lines(file), _line_terms(file)
    definitions = file.called(place.name) if place.name else []
    spans = [range(found.first - 1, found.last) for found in definitions] or [range(len(normal))]
    rows = [row for span in spans for row in span if normal[row]]
    headers = {found.line - 1 for found in file.definitions if found.kind != "value"}
    marks = [mark for mark in map(_last_part, cited.names) if mark != _last_part(place.name)]
    marks_by_tokens = {f" {_normal(mark)} ": mark for mark in (*marks, *cited.values)}
    copies = Counter(normal)
    padded = ["", *(normal[row] for row in rows), ""]
    lines = []
    for row, before, after in zip(rows, padded, padded[2:], strict=False):
        cites = next(
            (m for tokens, m in marks_by_tokens.items() if tokens in f" {normal[row]} "), ""
        )
        # A header has the note's words only because the note names it.
        is_header = row in headers and len(rows) > 1
        shared = terms & line_terms[row]
        if cites or (len(shared) >= least_shared and not is_header):
            weight = _LEAST_WEIGHT + sum(log(1 + len(normal) / counts[t]) for t in sorted(shared))
            context = " ".join([*before.split()[-1:], normal[row], *after.split()[:1]])
            weight *= 2 if cites else 1
            text, is_unique = file.lines[row].strip(), copies[normal[row]] == 1
            lines.append(Line(normal[row], context, weight, cites, text, is_unique))
    lines.sort(key=lambda line: (line.weight, len(line.tokens)), reverse=True)
    header = normal[definitions[0].line - 1] if definitions else None
    return Anchor(*place, lines[:_RESTING_LINES], {}, header)


def _file_with(revision: Revision, word: str, likely: Iterable[str]) -> str | None:
    """A file whose code has the word. Searching everything is the last resort."""

    def has_it(path: str) -> bool:
        file = revision.file(path)
        return bool(file and word in file.text and word in " ".join(_normal_lines(file)).split())

    found = next(filter(has_it, likely), None)
    return found or next(filter(has_it, revision.files_with(word)), None)


def _paths_now(path: str, now: Revision, follow: Follow) -> list[str]:
    """Git loses a file that was much edited as it moved, but its name may still be unique."""
    if now.has(path):
        return [path]
    if moved := [new for new in follow(path) if now.has(new)]:
        return moved
    namesakes = now.files_named(name_of(path))
    return namesakes if len(namesakes) == 1 else []


def locate(anchor: Anchor, now: Revision, follow: Follow) -> Place | None:
    """A place follows its file through renames, and a definition to another file or name.

    A definition that is nowhere leaves its file.
    """
    paths = _paths_now(anchor.path, now, follow)
    whole = Place(paths[0]) if paths else None
    if not anchor.name:
        return whole
    files = list(filter(None, map(now.file, paths)))
    for file in files:
        if found := file.called(anchor.name):
            return Place(file.path, found[0].name)
    word = _last_part(anchor.name)
    for file in files:
        # A syntax error above a definition hides it from the parser.
        if file.is_broken and anchor.header in _normal_lines(file):
            return Place(file.path, anchor.name)
    renamed = [(file, d) for file in files for d in file.definitions]
    moved = [(file, d) for file in _code_with(now, word) for d in file.called(word)]
    found_there = _most_alike(anchor, moved + [p for p in renamed if p[1].kind != "type"], 0.5)
    return found_there or _moved_and_renamed(anchor, now) or whole


def _moved_and_renamed(anchor: Anchor, now: Revision) -> Place | None:
    """With neither its file nor its name to go by, it must have all of several lines."""
    if len(anchor.lines) < _FEWEST_TO_KNOW_IT_BY:
        return None
    word = max((token for line in anchor.lines for token in line.tokens.split()), key=len)
    found = [(f, d) for f in _code_with(now, word) for d in f.definitions if d.kind == "function"]
    return _most_alike(anchor, found, 1)


def _code_with(now: Revision, word: str) -> list[SourceFile]:
    paths = sorted(filter(language_of, now.files_with(word)), key=is_test)[:_MOST_FILES]
    return list(filter(None, map(now.file, paths)))


def _most_alike(
    anchor: Anchor, found: list[tuple[SourceFile, Definition]], least: float
) -> Place | None:
    ranked = [(_likeness(anchor, file, d), Place(file.path, d.name)) for file, d in found]
    likeness, place = max(ranked, default=(0, None))
    return place if likeness >= least else None


def _likeness(anchor: Anchor, file: SourceFile, definition: Definition) -> float:
    """The share of an anchor's lines that a definition has, and more if it has its name."""
    code = _joined(tokens_of(file, [definition]))
    likeness = sum(f" {line.tokens} " in code for line in anchor.lines) / max(len(anchor.lines), 1)
    if definition.short_name == _last_part(anchor.name):
        likeness += 0.2 if is_ordinary(definition.short_name) else 0.5
    return likeness


def _rewritten(anchor: Anchor, place: Place | None, lost: list[Line]) -> str:
    """How an anchor's code was rewritten, or "" if it was not."""
    if not place or (anchor.name and not place.name):
        return f"`{anchor.place}` was removed"
    if cited := next((line.cites for line in lost if line.cites), ""):
        return f"the line of `{place}` with `{cited}` was rewritten"
    is_half = len(lost) * 2 >= len(anchor.lines)
    if lost and (is_half or _weight(lost) >= _weight(anchor.lines) * _REWRITTEN_SHARE):
        return f"{len(lost)} of the {len(anchor.lines)} lines that it rests on in `{place}` changed"
    return ""


def _mentions(revision: Revision, place: Place, terms: Collection[str]) -> dict[str, int]:
    """Return how often a definition's code has each of some words. Formatting cannot change it."""
    if not terms or not place.name or not (file := revision.file(place.path)):
        return {}
    tokens = tokens_of(file, file.called(place.name))
    counts = Counter(term for token in tokens for term in terms_of(token))
    return {term: counts[term] for term in sorted(terms)}


def _has_grown(anchor: Anchor, mentions: dict[str, int]) -> bool:
    """Whether a definition has gained two of a note's words, and a quarter of what it had."""
    added = (Counter(mentions) - Counter(anchor.mentions)).total()
    return added >= max(2, sum(anchor.mentions.values()) / 4)


def _lost(anchor: Anchor, file: SourceFile | None, name: str) -> list[Line]:
    """Return the resting lines that a file lacks, where the anchor's definition has this name."""
    if not file:
        return anchor.lines
    anywhere = _lines_in(file)
    inside = _lines_in(file, file.called(name) or None) if name else anywhere

    def is_kept(line: Line) -> bool:
        lines = anywhere if line.is_unique else inside
        return line.tokens in lines or f" {line.in_context} " in _joined(lines)

    return [line for line in anchor.lines if not is_kept(line)]


def _lines_in(file: SourceFile, definitions: Iterable[Definition] | None = None) -> list[str]:
    lines = _normal_lines(file)
    if definitions is not None:
        lines = [line for found in definitions for line in lines[found.first - 1 : found.last]]
    return list(filter(None, lines))


def _weight(lines: list[Line]) -> float:
    return sum(line.weight for line in lines)


def _joined(tokens: list[str]) -> str:
    return " ".join(["", *tokens, ""])


def _last_part(name: str) -> str:
    return name.rpartition(".")[2]
