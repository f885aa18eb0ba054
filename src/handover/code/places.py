"""Places in the code, and working out which of them a note is about."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from functools import lru_cache
from math import log
from typing import NamedTuple

from handover.code.cited import Cited, cited_in, is_ordinary
from handover.code.definitions import Definition, SourceFile
from handover.code.languages import language_of
from handover.code.revision import Revision, ending_with, is_prose
from handover.errors import HandoverError
from handover.model import MOST_PLACES
from handover.paths import Typed, bare, covers, join, name_of, parent, shown
from handover.text.words import Terms, terms_of

Follow = Callable[[str], list[str]]
"""Gives what a path that is missing is called now."""

_MOST_FILES = 40
"""How many files are parsed for one note: of its scope, and of those that have a name it cites."""
_IN_NAME = 1.5
_MANY_TERMS = 600
"""A definition with this many different words scores half of what a tiny one does."""
_TERMS_PER_CHANCE_MATCH = 64
"""A long definition has a few of any note's words."""
_CLEAR_LEAD = 1.15
_ENOUGH_WORDS, _ENOUGH_SHARE = 6, 0.35
_BARE_NAME = r"\w+(?:\.\w+)?"
_TESTS = (
    r"(?i:(?:^|[/._-])(?:tests?|test(?:data|fixtures)|specs?|fixtures|mocks?|examples?|vendor)"
    r"[/._-])|[a-z]Tests?[/.]|/test[A-Z]\w*/"
)


class Place(NamedTuple):
    """A definition, or without a name a file, a folder or the root."""

    path: str
    name: str = ""

    def __str__(self) -> str:
        return f"{self.path}#{self.name}" if self.name else shown(self.path)

    @classmethod
    def read(cls, written: str) -> "Place":
        """A place that was typed into a ledger may lead anywhere, so it is cut off at the root."""
        path, name, _ = Typed.read(written.strip().replace("\\", "/"))
        return cls(bare(join("/", path)), name)


class _Candidate(NamedTuple):
    place: Place
    own_terms: Terms
    """Those of its name."""
    terms: Terms


def infer(
    revision: Revision, text: str, scope: Sequence[str], changed: Sequence[Place] = ()
) -> list[Place]:
    """The places that a text names, else the definition that clearly fits its words, else none.

    `changed` are the definitions that the writer's session changed, which win a close call.
    """
    scope = [bare(path) for path in scope]
    nearby = [p for p in revision.files_under(scope, _MOST_FILES * 10) if language_of(p)]
    nearby = nearby if len(nearby) <= _MOST_FILES else [place.path for place in changed]
    cited = cited_in(text)
    files = paths_in(revision, cited, scope)
    nearby = list(dict.fromkeys([*files, *nearby]))
    terms = terms_of(text)
    names = [name for name in cited.names if not any(name_of(file) == name for file in files)]
    named = [p for name in names for p in _find_name(revision, name, nearby, scope, terms)]
    # A class that is named beside its method, or a file beside its function, adds nothing.
    places = [Place(file) for file in files] + named
    places = [p for p in dict.fromkeys(places) if not any(_holds(p, inner) for inner in named)]
    if not any(covers(scope, place.path) for place in places):
        fitting = _clear_fit(terms, _candidates(revision, nearby), set(changed))
        places += [fitting] if fitting and fitting not in places else []
    return places[:MOST_PLACES]


def paths_in(revision: Revision, cited: Cited, scope: Sequence[str]) -> list[str]:
    """The files and folders that a text cites. The words of `my docs/a.py` are no paths too."""
    found = {w: path for w in cited.paths if (path := _find_path(revision, w, scope))}
    spaced = [written for written in found if " " in written]
    return [
        path
        for written, path in found.items()
        if written in spaced or not any(written in whole for whole in spaced)
    ]


def _find_path(revision: Revision, written: str, scope: Sequence[str]) -> str | None:
    """The file or folder that a text means: from the root, from its scope, or by its ending."""
    path = join("", written)
    if not path or path.startswith(("..", "/")):
        return None
    has_shape = "/" in written or "." in written
    if revision.file(path) or ("/" in written and revision.has(path)):
        return path
    for folder in scope:
        for inside in (join(folder, path), join(parent(folder), path)):
            if has_shape and revision.file(inside):
                return inside
    if not re.search(r"\.[a-z]{1,5}$", path):
        return None
    found = ending_with(revision, path)
    found = [file for file in found if covers(scope, file)] or found
    return found[0] if len(found) == 1 else None


def meant(revision: Revision, place: Place, scope: list[str]) -> Place:
    """Return the place for a bare file name or definition that was typed into a ledger."""
    if revision.has(place.path):
        return place
    if path := _find_path(revision, place.path, scope):
        return place._replace(path=path)
    is_a_name = not place.name and re.fullmatch(_BARE_NAME, place.path)
    found = _find_name(revision, place.path, [], scope, frozenset()) if is_a_name else []
    return found[0] if len(found) == 1 else place


def checked(revision: Revision, place: Place, follow: Follow = lambda _: []) -> Place:
    """Return a place that someone typed, with its definition's whole name. Raise if there is none.

    In a file whose definitions are not known, a name stands for the whole file.
    """
    file = revision.file(place.path)
    if not place.name and revision.has(place.path):
        return place
    if file and (found := file.called(place.name)):
        return Place(place.path, found[0].name) if len({d.name for d in found}) == 1 else place
    if (
        file
        and (not file.definitions or file.is_broken)
        and (not file.text or place.name in file.text)
    ):
        return Place(place.path)
    moved = [] if revision.has(place.path) else follow(place.path)
    close = place._replace(path=moved[0]) if moved else _nearest(revision, place)
    problem = f"{place.path} defines no {place.name}" if file else f"{place} does not exist"
    hint = f"Did you mean {close}?" if close else "Give a file, a folder, `.` or FILE#NAME."
    raise HandoverError(problem, hint=hint)


def spelt(revision: Revision, place: Place) -> str:
    """Return a place as an entry writes it, where a folder ends in a slash."""
    if place.name or not place.path or revision.file(place.path) or not revision.has(place.path):
        return str(place)
    is_link = revision.files_under([place.path], 1) == [place.path]
    return place.path if is_link else f"{place.path}/"


def changed_definitions(before: Revision, after: Revision, paths: Sequence[str]) -> list[Place]:
    """Return the definitions in these files that are new, or whose own lines differ."""
    changed = []
    for path in [path for path in paths if language_of(path)][:_MOST_FILES]:
        old, new = (_texts(revision.file(path)) for revision in (before, after))
        changed += [Place(path, name) for name, text in new if (name, text) not in old]
    return changed


def _texts(file: SourceFile | None) -> list[tuple[str, str]]:
    return [(found.name, file.own_text(found)) for found in file.definitions] if file else []


def _nearest(revision: Revision, place: Place) -> Place | None:
    """The place whose spelling is closest to one that does not exist."""
    if file := revision.file(place.path):
        names = {d.short_name: d.name for d in file.definitions}
        names |= {d.name: d.name for d in file.definitions}
        close = get_close_matches(place.name, names, 1, cutoff=0.4)
        return Place(place.path, names[close[0]]) if close else None
    typed = name_of(place.path).lstrip("#")
    if not place.name and re.fullmatch(_BARE_NAME, typed):
        files = sorted(revision.files_with(typed.rpartition(".")[2]), key=is_test)
        for candidate in _defining(revision, typed, typed.rpartition(".")[2], files):
            return candidate.place
    folder = parent(place.path)
    while folder and not revision.has(folder):
        folder = parent(folder)
    files = revision.files_named(name_of(place.path)) or revision.files_under([folder], 5000)
    close = get_close_matches(place.path, {*files, *map(parent, files)} - {""}, 1, cutoff=0.4)
    return Place(close[0], place.name) if close else None


def is_test(path: str) -> bool:
    """Tests and examples repeat the names and words of the code that they are about."""
    return bool(re.search(_TESTS, path))


def _find_name(
    revision: Revision, name: str, nearby: list[str], scope: list[str], terms: Terms
) -> list[Place]:
    """The definition of a name: near the entry's scope if it is there, else anywhere."""
    word = name.rpartition(".")[2]
    found = _defining(revision, name, word, nearby)
    if not found and not _is_local(revision, name, nearby):
        files = sorted(filter(language_of, revision.files_with(word)), key=is_test)
        found = _defining(revision, name, word, files[: _MOST_FILES * 5])
        found = [candidate for candidate in found if covers(scope, candidate.place.path)] or found
        if is_ordinary(name) and len({candidate.place for candidate in found}) > 1:
            return []
    found = [candidate for candidate in found if not is_test(candidate.place.path)] or found
    if len(found) < 2:
        return [candidate.place for candidate in found]
    ranked = _ranked(terms, found)
    return list(dict.fromkeys(place for score, place in ranked[:2] if score == ranked[0][0]))


def _is_local(revision: Revision, name: str, nearby: list[str]) -> bool:
    """An ordinary word that the nearby code uses is its variable, not a far definition."""
    files = filter(None, map(revision.file, nearby))
    as_variable = rf"\b{re.escape(name)}\b(?!\()"
    return is_ordinary(name) and any(re.search(as_variable, file.text) for file in files)


def _defining(revision: Revision, name: str, word: str, paths: list[str]) -> list[_Candidate]:
    files = [file for file in map(revision.file, paths) if file and word in file.text]
    # Only a few files are parsed, so those come first where it may follow a keyword or a type.
    declared = re.compile(rf"(?m)(?:^|\w[ *&]+){re.escape(word)}\b")
    files.sort(key=lambda file: not declared.search(file.text))
    found = []
    for file in files[:_MOST_FILES]:
        # `session.read` may be the function `read` of the module `session`, or an object's method.
        owner = name.rpartition(".")[0].rpartition(".")[2].lower()
        fits = file.called(name) or [
            definition
            for definition in file.called(word)
            if owner in ("self", "this", name_of(file.path).partition(".")[0].lower())
            or definition.name.lower().endswith(f"{owner}.{word.lower()}")
        ]
        found += [_candidate(file, definition) for definition in fits]
    return found


def _holds(outer: Place, inner: Place) -> bool:
    within = not outer.name or inner.name.startswith(f"{outer.name}.")
    return outer != inner and outer.path == inner.path and within


def _candidates(revision: Revision, paths: list[str]) -> list[_Candidate]:
    paths = [path for path in paths if not is_prose(path)]
    files = filter(None, map(revision.file, [p for p in paths if not is_test(p)] or paths))
    return [candidate for file in files for candidate in _candidates_in(file)]


@lru_cache(maxsize=256)
def _candidates_in(file: SourceFile) -> list[_Candidate]:
    found = (d for d in file.definitions if not is_test(f"{d.name}."))
    return [_candidate(file, definition) for definition in found]


def _candidate(file: SourceFile, definition: Definition) -> _Candidate:
    place = Place(file.path, definition.name)
    return _Candidate(place, terms_of(definition.name), terms_of(file.own_text(definition)))


def _ranked(terms: Terms, candidates: list[_Candidate]) -> list[tuple[float, Place]]:
    """Best first. A rare word counts for more, as does one in the name, or one of few."""
    counts = Counter(term for candidate in candidates for term in terms & candidate.terms)
    weights = {term: log(1 + (len(candidates) + 2) / count) for term, count in counts.items()}
    scores: dict[Place, float] = {}
    for place, own_terms, all_terms in candidates:
        shared = sorted(terms & all_terms)
        score = sum(weights[term] * (_IN_NAME if term in own_terms else 1) for term in shared)
        scores[place] = max(scores.get(place, 0), score / (1 + len(all_terms) / _MANY_TERMS))
    return sorted(((score, place) for place, score in scores.items()), reverse=True)


def _clear_fit(terms: Terms, candidates: list[_Candidate], edited: set[Place]) -> Place | None:
    """The definition that has many of the words and leads the rest, or the other edited ones."""
    ranked = _ranked(terms, candidates)
    contenders = [place for score, place in ranked if score * _CLEAR_LEAD > ranked[0][0]]
    contenders = [place for place in contenders if place in edited] or contenders
    if len(contenders) != 1:
        return None
    best = [candidate for candidate in candidates if candidate.place == contenders[0]]
    shared = max(len(terms & candidate.terms) for candidate in best)
    # "Charges" names `charge` as surely as one more shared word would.
    is_named = terms_of(best[0].place.name.rpartition(".")[2]) <= terms
    by_chance = len(best[0].terms) // _TERMS_PER_CHANCE_MATCH
    enough = max(2 + by_chance, min(_ENOUGH_WORDS, len(terms) * _ENOUGH_SHARE) - is_named)
    return contenders[0] if shared >= enough else None
