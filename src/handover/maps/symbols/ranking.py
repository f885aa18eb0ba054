"""Which files and definitions matter most to a task or to some paths.

A file scores by BM25 over its path, the names that it defines and its words, and by how many other
files mention its definitions. A definition takes a share of its file's score on the same grounds.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from math import log, log1p, sqrt

from handover.code.cited import cited_in, is_ordinary
from handover.code.places import is_test
from handover.code.revision import is_prose
from handover.maps.symbols.store import Symbol, Symbols
from handover.paths import covers
from handover.text.words import subject_of, terms_of

_TEST_WORDS = terms_of("test example fixture mock spec")
_MOST_TERMS = 40

# BM25's usual constants, and what one occurrence outside the body counts for.
_SATURATION, _LENGTH_EFFECT = 1.2, 0.6
_IN_PATH, _IN_NAMES = 1.0, 0.5
_USE_EFFECT = 0.3
"""What the most used file gains over an unused one that fits a task as well."""
_TEST_SHARE = 0.4
_NEIGHBOUR_SHARE = 0.25
"""For a file outside the paths that were asked about."""
_DECAY = 0.8
"""What each definition of a file keeps of the score of the one before."""
_KIND_WEIGHTS = {"type": 1.0, "function": 1.0, "value": 0.5}


class Ranking:
    def __init__(self, symbols: Symbols, task: str = "", paths: Sequence[str] = ()) -> None:
        self._symbols, self._paths = symbols, paths
        self._sources = {source.path: source for source in symbols.sources}
        self._definers = Counter(name for s in self._sources.values() for name in s.defines)
        self._cited = {name.rpartition(".")[2] for name in cited_in(task).names}
        terms = subject_of(task) or terms_of(task)
        found = {term: symbols.occurrences(term) for term in sorted(terms)[:_MOST_TERMS]}
        self._occurrences = {term: files for term, files in found.items() if files}
        self._wants_tests = not terms_of(task).isdisjoint(_TEST_WORDS)
        self.rarity = {
            term: log(1 + (len(self._sources) - len(files) + 0.5) / (len(files) + 0.5))
            for term, files in self._occurrences.items()
        }
        """By stem, how much it says. A word of the task that no file has is left out."""

    def terms_in(self, paths: Sequence[str]) -> set[str]:
        """Return the stems of the task that any of these files has."""
        found = self._occurrences.items()
        return {term for term, files in found if not files.keys().isdisjoint(paths)}

    def share_in(self, text: str) -> float:
        """Return how much of what the task says is in a text, from 0 to 1."""
        return sum(self.rarity.get(term, 0) for term in terms_of(text)) / sum(self.rarity.values())

    @cached_property
    def files(self) -> dict[str, float]:
        """The score of each file that has one, best first."""
        fit = self._fit()
        if self._paths:
            fit |= {path: fit.get(path, 0) + 1 for path in self._inside}
        use = self._use(list(fit or self._sources))
        if self.rarity:
            scores = {path: fit[path] * (1 + _USE_EFFECT * use[path]) for path in fit}
        else:
            scores = {path: 0.1 + share for path, share in use.items()}
        if self._paths:
            scores |= self._neighbours(scores)
        asked_tests = [path for path in self._paths if is_test(f"{path}/")]
        for path in scores:
            if is_test(path) and not covers(asked_tests, path):
                scores[path] *= sqrt(_TEST_SHARE) if self._wants_tests else _TEST_SHARE
        return dict(sorted(scores.items(), key=lambda pair: (-pair[1], pair[0])))

    def definitions(self, most_files: int) -> list[Symbol]:
        """Return the definitions of the best files, best first."""
        paths = [path for path in self.files if self._sources[path].definitions][:most_files]
        defined = self._symbols.defined_in(paths)
        mentions = self._symbols.mentions(s.short_name for path in paths for s in defined[path])
        scored: list[tuple[float, Symbol]] = []
        for path in paths:
            first_of_name = {symbol.name: symbol for symbol in reversed(defined[path])}
            weights = {
                symbol: self._weight(symbol, mentions)
                for symbol in first_of_name.values()
                if self._is_wanted(symbol)
            }
            ordered = sorted(weights, key=lambda symbol: (-weights[symbol], symbol.line))
            for place, symbol in enumerate(ordered):
                share = sqrt(weights[symbol] / weights[ordered[0]]) * _DECAY**place
                scored.append((self.files[path] * share, symbol))
        return [symbol for _, symbol in sorted(scored, key=lambda pair: -pair[0])]

    def without_definitions(self, among_best: int) -> list[str]:
        """Return those of a task's best files that define nothing, as in an unknown language."""
        best = [path for path in self.files if not is_prose(path)][:among_best]
        return [path for path in best if self.rarity and not self._sources[path].definitions]

    def _fit(self) -> dict[str, float]:
        """Return how well each file that has any of the task's words fits, from 0 to 1."""
        lengths = [source.length for source in self._sources.values() if source.length]
        usual_length = sum(lengths) / len(lengths) if lengths else 1
        scores: defaultdict[str, float] = defaultdict(float)
        for term, files in self._occurrences.items():
            for path, times in files.items():
                size = self._sources[path].length / usual_length
                in_body = times["body"] / (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * size)
                scores[path] += self.rarity[term] * (
                    _saturated(in_body)
                    + _IN_NAMES * _saturated(times["names"])
                    + _IN_PATH * times["path"]
                )
        for path in scores:
            if not self._cited.isdisjoint(self._sources[path].defines):
                scores[path] *= 1.5
        best = max(scores.values(), default=1)
        return {path: score / best for path, score in scores.items()}

    def _use(self, paths: list[str]) -> dict[str, float]:
        """Return how much the rest of the code refers to each file, from 0 to 1."""
        defines = {path: self._sources[path].defines for path in paths}
        mentions = self._symbols.mentions(name for names in defines.values() for name in names)
        totals = {
            path: log1p(sum(self._references(name, mentions) for name in names))
            for path, names in defines.items()
        }
        most = max(totals.values(), default=0) or 1
        return {path: total / most for path, total in totals.items()}

    def _references(self, name: str, mentions: dict[str, int]) -> float:
        """Estimate how many other files use one definition of a name."""
        definers = self._definers[name] or 1
        others = max(0, mentions.get(name, 0) - definers) / definers
        if not is_ordinary(name):
            return others
        # A word such as `run` or `Error` is mostly something else's name, or prose.
        return sqrt(others) if name[0].isupper() else log1p(others) / 2

    @cached_property
    def _inside(self) -> set[str]:
        return {path for path in self._sources if covers(self._paths, path)}

    @cached_property
    def _used_inside(self) -> set[str]:
        """The names that the files under the paths mention and do not define."""
        own = {name for path in self._inside for name in self._sources[path].defines}
        names = self._symbols.names_in(self._inside) - own
        unique = (name for name in names if self._definers[name] == 1)
        return {name for name in unique if name[0].isupper() or not is_ordinary(name)}

    def _neighbours(self, scores: dict[str, float]) -> dict[str, float]:
        """Return the lower scores of the files outside the paths: those used, or that fit."""
        least = min((scores[path] for path in self._inside), default=1)
        found = {}
        for path, source in self._sources.items():
            used = len(self._used_inside.intersection(source.defines))
            if path not in self._inside and (used or path in scores):
                found[path] = _NEIGHBOUR_SHARE * (scores.get(path, 0) + least * _saturated(used))
        return found

    def _is_wanted(self, symbol: Symbol) -> bool:
        if not self._paths or symbol.path in self._inside or symbol.name in self._used_inside:
            return True
        return not self.rarity.keys().isdisjoint(terms_of(symbol.short_name))

    def _weight(self, symbol: Symbol, mentions: dict[str, int]) -> float:
        """Return how much a definition matters among those of its file."""
        in_name, in_body = terms_of(symbol.short_name), set(symbol.terms.split())
        fit = sum(
            rarity * (2 * (term in in_name) + (term in in_body))
            for term, rarity in self.rarity.items()
        )
        if symbol.short_name in self._cited:
            fit += sum(self.rarity.values())
        use = log1p(self._references(symbol.short_name, mentions))
        weight = (0.5 + fit + (use / 2 if symbol.is_member else use)) * _KIND_WEIGHTS[symbol.kind]
        # Rust keeps a file's tests in a module of that name.
        return weight * _TEST_SHARE**2 if is_test(f"{symbol.name}.") else weight


def _saturated(times: float) -> float:
    return times / (times + _SATURATION)
