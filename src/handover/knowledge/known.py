"""Telling whether a fact is one that is already known.

Leaving out the facts that the repository has already.

Which statement of a map a new fact makes out of date.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from handover.knowledge.marks import parse_proposed
from handover.knowledge.proposal import Discard, ProposedFact
from handover.ledger.state import ItemState, State
from handover.model import REF_LETTERS
from handover.text.words import Terms, is_negated, terms_of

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


_CODE_SPAN = re.compile(r"`[^`\n]+`")


def new_facts(
    facts: list[ProposedFact], state: State, mapped: list[str]
) -> tuple[list[ProposedFact], list[Discard]]:
    """The facts that neither the ledger nor these statements of maps have, and the others."""
    items = [item for field in REF_LETTERS for item in state.items(field)]
    # What was closed or superseded may be decided afresh, but not by reading the same words again.
    recorded = {_said(item) for item in items}
    in_ledger = _among(_said(item) for item in items if item.status == "live")
    in_map = _among(mapped)
    new, known = [], []
    for fact in facts:
        if fact.text in recorded or in_ledger(fact.text):
            known.append(Discard(fact.text, "already in the ledger", fact.place))
        elif in_map(fact.text):
            known.append(Discard(fact.text, "already in a map", fact.place))
        else:
            new.append(fact)
    return new, known


def _said(item: ItemState) -> str:
    change = parse_proposed(item.item.text) if item.field == "proposed" else None
    return change.text if change else item.item.text


def _among(texts: Iterable[str]) -> Callable[[str], bool]:
    unique = list(dict.fromkeys(texts))
    known = KnownFacts(unique)
    # "It lives in `a.py`" reads much like "it lives in `b.py`", and is news all the same.
    whole = "\n".join(unique)
    return lambda text: (
        text in known and all(span.strip("`") in whole for span in _CODE_SPAN.findall(text))
    )


CODE = re.compile(r"`[^`\n]+`|\b\w+(?:[_./]\w+)+")
"""A code span, or a bare path or identifier."""

_CHANGE = re.compile(r"(?i)\b(?:instead|no longer|any ?more|moved|renamed|replac\w+|now)\b")


def replaced_statement(fact: ProposedFact, statements: list[str]) -> str:
    """The likeliest statement, or "". In doubt none: two rules that look alike may both hold."""
    best = max(statements, key=lambda statement: _likelihood(fact, statement), default="")
    return best if best and _likelihood(fact, best) else ""


def _likelihood(fact: ProposedFact, statement: str) -> float:
    (words, code), (old_words, old_code) = _parts(fact.text), _parts(statement)
    new, old = words | code, old_words | old_code
    shared = len(new & old)
    if shared < 2 or shared < 0.5 * len(old) or shared < 0.3 * len(new):
        return 0
    opposed = is_negated(fact.text) != is_negated(statement)
    # "The signer lives in `a.py`" against "in `b.py`", but not against "the parser lives in".
    same_subject = old_words <= words and len(old_words) >= 0.6 * len(words)
    changed = (
        (fact.kind == "map" and same_subject and code != old_code)
        or (opposed and (code & old_code or not (code or old_code)))
        or (_CHANGE.search(fact.text) and (code & old_code or old_words <= words))
    )
    return shared / len(new | old) if changed else 0


def _parts(text: str) -> tuple[frozenset[str], frozenset[str]]:
    """Its words and its code. A path counts once, or every line of a map would look related."""
    code = frozenset(found.strip("`/") for found in CODE.findall(text))
    return terms_of(CODE.sub("", text)), code
