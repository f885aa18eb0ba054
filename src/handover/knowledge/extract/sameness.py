"""Telling whether a fact is one that is already known."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from handover.knowledge.extract.terms import Terms, is_negated, terms_of

_REASON = re.compile(r"\b(?:because|since|so that|why)\b|[;.] ", re.IGNORECASE)
_CONTRAST = re.compile(r"\b(?:instead of|rather than)\b|, not\b", re.IGNORECASE)
_ORDER = re.compile(r"\b(?:before|after|with|without)\b")
_FILE = re.compile(r"\b[\w-]{1,60}\.[a-z]{1,5}\b")
_LABELS = terms_of("decision decided chose chosen rule warning note careful todo remaining")
_RAREST = 3


class _Gist(NamedTuple):
    terms: Terms
    """Those of the claim: before its reason, and before the alternative that it turns down."""
    negated: bool
    order: frozenset[str]
    files: frozenset[str]


class KnownFacts:
    """Texts indexed by their terms, so that `text in known` is cheap against thousands.

    In doubt a text is not known: a repeat costs less than a loss.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        self._holders: defaultdict[str, list[_Gist]] = defaultdict(list)
        for gist in set(map(_gist, texts)):
            for term in gist.terms:
                self._holders[term].append(gist)

    def __contains__(self, text: str) -> bool:
        gist = _gist(text)
        held = [self._holders[term] for term in sorted(gist.terms) if term in self._holders]
        rarest = sorted(held, key=len)[:_RAREST]
        return any(_agree(gist, known) for holders in rarest for known in holders)


def _gist(text: str) -> _Gist:
    claim = next((part for part in _REASON.split(text) if len(terms_of(part)) > 1), text)
    claim = _CONTRAST.split(claim)[0]
    terms = terms_of(claim) - _LABELS or frozenset(re.findall(r"\w+", text.lower()))
    order, files = (frozenset(pattern.findall(claim.lower())) for pattern in (_ORDER, _FILE))
    return _Gist(terms, is_negated(claim), order, files)


def _agree(a: _Gist, b: _Gist) -> bool:
    if a.negated != b.negated or _clash(a.order, b.order) or _clash(a.files, b.files):
        return False
    shared, different = a.terms & b.terms, a.terms ^ b.terms
    if _clash(a.terms, b.terms):
        numbers = any(term[0].isdigit() for term in different)
        return not numbers and len(shared) >= 5 * len(different)
    return len(shared) >= 1.5 * len(different)


def _clash(a: frozenset[str], b: frozenset[str]) -> bool:
    """Each having a word of its own is how a changed value or choice looks."""
    return not (a <= b or b <= a)
