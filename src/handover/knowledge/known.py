"""Comparing a new fact with what is known: does it repeat a statement, or replace one?

Both answers err towards no. A repeat costs less than a lost fact, and two rules that look alike may
both hold.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from handover.knowledge.proposal import Discard, Fact, parse_proposed
from handover.ledger.state import ItemState, State
from handover.model import REF_LETTERS
from handover.text.words import Terms, is_negated, terms_of

_REASON = re.compile(r"\b(?:because|since|so that|why)\b|[;.] ", re.IGNORECASE)
_CONTRAST = re.compile(r"\b(?:instead of|rather than)\b|, not\b", re.IGNORECASE)
_ORDER = re.compile(r"\b(?:before|after|with|without)\b")
_FILE = re.compile(r"\b[\w-]{1,60}\.[a-z]{1,5}\b")
_LABELS = terms_of("decision decided chose chosen rule warning note careful todo remaining")
_RAREST = 3
_CODE_SPAN = re.compile(r"`[^`\n]+`")
CODE = re.compile(r"`[^`\n]+`|\b\w+(?:[_./]\w+)+")
"""A code span, or a bare path or identifier."""
_CHANGE = re.compile(r"(?i)\b(?:instead|no longer|any ?more|moved|renamed|replac\w+|now)\b")


class _Claim(NamedTuple):
    """What a text asserts, without its reason or the alternative that it turns down."""

    terms: Terms
    negated: bool
    order: frozenset[str]
    files: frozenset[str]


class KnownFacts:
    """Texts indexed by their terms, so that `text in known` is cheap against thousands."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._holders: defaultdict[str, list[_Claim]] = defaultdict(list)
        for claim in dict.fromkeys(map(_claim_of, texts)):
            for term in claim.terms:
                self._holders[term].append(claim)

    def __contains__(self, text: str) -> bool:
        return any(self.agreeing_with(_claim_of(text)))

    def agreeing_with(self, claim: _Claim) -> Iterator[_Claim]:
        held = [self._holders[term] for term in sorted(claim.terms) if term in self._holders]
        rarest = sorted(held, key=len)[:_RAREST]
        return (known for holders in rarest for known in holders if _agree(claim, known))


def repeats_among(texts: list[str]) -> Iterator[tuple[int, int]]:
    """Yield the position of each text that an earlier one states too, and of the first such."""
    claims, known = list(map(_claim_of, texts)), KnownFacts(texts)
    first: dict[_Claim, int] = {}
    for position, claim in enumerate(claims):
        earlier = [first[other] for other in known.agreeing_with(claim) if other in first]
        if earlier:
            yield position, min(earlier)
        first.setdefault(claim, position)


def _claim_of(text: str) -> _Claim:
    claim = next((part for part in _REASON.split(text) if len(terms_of(part)) > 1), text)
    claim = _CONTRAST.split(claim)[0]
    terms = terms_of(claim) - _LABELS or frozenset(re.findall(r"\w+", text.lower()))
    order, files = (frozenset(pattern.findall(claim.lower())) for pattern in (_ORDER, _FILE))
    return _Claim(terms, is_negated(claim), order, files)


def _agree(a: _Claim, b: _Claim) -> bool:
    if a.negated != b.negated or _clash(a.order, b.order) or _clash(a.files, b.files):
        return False
    shared, different = a.terms & b.terms, a.terms ^ b.terms
    if _clash(a.terms, b.terms):
        numbers = any(term[0].isdigit() for term in different)
        return not numbers and len(shared) >= 5 * len(different)
    return len(shared) >= 1.5 * len(different)


def _clash(a: frozenset[str], b: frozenset[str]) -> bool:
    """Whether each has a word that the other lacks, which is how a changed value looks."""
    return not (a <= b or b <= a)


class Known:
    """What the ledger and the maps say already."""

    def __init__(self, state: State, map_statements: list[str]) -> None:
        self._live = live_by_ref(state)
        # A closed or superseded item may be decided again in new words, but its own are no news.
        self._recorded = {_fact_text(item) for field in REF_LETTERS for item in state.items(field)}
        self._recorded.update(line for r in state.records for line in r.entry.notes.splitlines())
        # What a session made of a to-do is told in that to-do's words, and is no repeat of it.
        live = self._live.values()
        self._in_backlog = _matcher(_fact_text(item) for item in live if item.field == "backlog")
        self._in_ledger = _matcher(_fact_text(item) for item in live if item.field != "backlog")
        self._in_map = _matcher(map_statements)

    def split(self, facts: list[Fact]) -> tuple[list[Fact], list[Discard]]:
        """Split facts into the new ones, and those that are stated already."""
        new, known = [], []
        for fact in facts:
            if fact.supersedes not in self._live:
                fact = fact.but(supersedes="")
            in_ledger = self._in_backlog if fact.kind == "open" else self._in_ledger
            # A correction reads much like what it corrects.
            if fact.text in self._recorded or (not fact.supersedes and in_ledger(fact.text)):
                known.append(Discard.of(fact, "already in the ledger"))
            elif not fact.supersedes and self._in_map(fact.text):
                known.append(Discard.of(fact, "already in a map"))
            else:
                new.append(fact)
        return new, known


def live_by_ref(state: State) -> dict[str, ItemState]:
    return {item.ref: item for field in REF_LETTERS for item in state.live(field)}


def _fact_text(item: ItemState) -> str:
    proposed = parse_proposed(item.item.text) if item.field == "proposed" else None
    return proposed.text if proposed else item.item.text


def _matcher(texts: Iterable[str]) -> Callable[[str], bool]:
    """Return a test of whether one of these texts already states a fact."""
    unique = list(dict.fromkeys(texts))
    known = KnownFacts(unique)
    whole = "\n".join(unique)

    def is_stated(text: str) -> bool:
        claim = _claim_of(text)
        extra = (claim.terms - other.terms for other in known.agreeing_with(claim))
        adds_little = any(4 * len(terms) <= len(claim.terms) for terms in extra)
        # "It lives in `a.py`" reads much like "it lives in `b.py`", and is news all the same.
        return adds_little and all(span.strip("`") in whole for span in _CODE_SPAN.findall(text))

    return is_stated


def replaced_statement(fact: Fact, statements: list[str]) -> str:
    """Return the statement of a map that the fact makes out of date, or ""."""
    best = max(statements, key=lambda statement: _likelihood(fact, statement), default="")
    return best if best and _likelihood(fact, best) else ""


def _likelihood(fact: Fact, statement: str) -> float:
    (words, code), (old_words, old_code) = _words_and_code(fact.text), _words_and_code(statement)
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


def _words_and_code(text: str) -> tuple[frozenset[str], frozenset[str]]:
    """A path counts as one term. Split into words, it would make every line look related."""
    code = frozenset(found.strip("`/") for found in CODE.findall(text))
    return terms_of(CODE.sub("", text)), code
