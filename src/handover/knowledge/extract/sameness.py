"""Telling whether a fact is one that is already known."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from handover.knowledge.extract.terms import Terms, is_negated, terms_of

_REASON = re.compile(r"\b(?:because|since|so that|why)\b|; |: |\. ", re.IGNORECASE)
_CONTRAST = re.compile(r"\b(?:instead of|rather than)\b|, not\b", re.IGNORECASE)
_SHARE = 0.8


class _Gist(NamedTuple):
    terms: Terms
    claim: Terms
    """The terms before the reason, and before the alternative that was turned down."""
    negated: bool


class KnownFacts:
    """Texts indexed by their terms, so that `text in known` is cheap against thousands."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._gists = [_gist(text) for text in texts]
        self._holders: defaultdict[str, list[int]] = defaultdict(list)
        for number, gist in enumerate(self._gists):
            for term in gist.terms:
                self._holders[term].append(number)

    def __contains__(self, text: str) -> bool:
        gist = _gist(text)
        shared = Counter(number for term in gist.terms for number in self._holders.get(term, ()))
        return any(_agree(gist, self._gists[number]) for number, _ in shared.most_common(50))


def same_fact(a: str, b: str) -> bool:
    """Whether two texts state the same thing. In doubt, no: a repeat costs less than a loss."""
    return a in KnownFacts([b])


def _gist(text: str) -> _Gist:
    claim = next((part for part in _REASON.split(text) if len(terms_of(part)) > 1), text)
    claim = _CONTRAST.split(claim)[0]
    return _Gist(terms_of(text), terms_of(claim), is_negated(claim))


def _agree(a: _Gist, b: _Gist) -> bool:
    if a.negated != b.negated:
        return False
    # Each claim having a word of its own is how a changed value or choice looks.
    if a.claim - b.claim and b.claim - a.claim:
        swapped = a.claim & b.terms - b.claim or b.claim & a.terms - a.claim
        numbers = any(term[0].isdigit() for term in a.claim ^ b.claim)
        alike = len(a.terms & b.terms) >= _SHARE * len(a.terms | b.terms)
        return alike and not swapped and not numbers
    shared = len(a.claim & b.claim)
    return shared >= 0.6 * max(len(a.claim), len(b.claim), 1)
