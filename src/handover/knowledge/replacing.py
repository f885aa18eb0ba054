"""Which statement of a map a new fact makes out of date."""

import re

from handover.knowledge.extract.terms import is_negated, terms_of
from handover.knowledge.proposal import ProposedFact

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
