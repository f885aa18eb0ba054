"""The words that say what a statement is about, and telling when two statements are one."""

import re
from functools import lru_cache

Terms = frozenset[str]

_WORD = re.compile(r"[^\W_]+(?:['\u2019][a-z]+)?")
_PARTS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ENDING = re.compile(r"(?:ations?|ions?|ing|ed|es|(?<!s)s|e|ly)$")
_DOUBLED = re.compile(r"([bdgmnprt])\1$")
_NEGATION = re.compile(r"\b(?:not|no|never|cannot|avoid|dont)\b|n['\u2019]t\b", re.IGNORECASE)
_STOP_WORDS = frozenset(
    """a about above actually after again all already also always am an and another any are as at
    be because been before being below both but by can cannot could did do does doing done dont
    each either else etc even ever every for from get gets go going got had has have he her here
    his how however i if in instead into is it its just let lets like may me might more most much
    must my need needs never no nor not now of off ok okay on once one only onto or other our out
    over own per please rather really same shall she should since so some still such sure than
    thanks that the their them then there these they this those though through to too under until
    up us use used uses using very via want was we well were what when where whether which while
    who why will with within without would yes yet you your""".split()  # noqa: SIM905
)


def terms_of(text: str) -> Terms:
    """The stems of a text's content words. `maxRetries` and `max_retries` give the same ones."""
    return frozenset().union(*map(_chunk_terms, text.split()))


@lru_cache(maxsize=1 << 16)
def _chunk_terms(chunk: str) -> tuple[str, ...]:
    stems = []
    for word in _WORD.findall(chunk):
        word, _, clitic = word.replace("\u2019", "'").partition("'")
        parts = _PARTS.findall(word) if word.isascii() and word.isalpha() else [word]
        if clitic != "t":
            stems += [_stem(part) for part in map(str.lower, parts) if _has_content(part)]
    return tuple(stems)


def _has_content(word: str) -> bool:
    return word not in _STOP_WORDS and (len(word) > 1 or word.isdigit())


def _stem(word: str) -> str:
    if word.endswith(("ies", "ied")) and len(word) > 4:
        return word[:-3] + "y"
    stem = _DOUBLED.sub(r"\1", _ENDING.sub("", word))
    return stem if len(stem) > 1 else word


def is_negated(text: str) -> bool:
    """Whether a text denies or forbids something."""
    return bool(_NEGATION.search(text))
