"""The words that say what a statement is about, and telling when two statements are one.

Turning text into the words of the search index, and what a person typed into a query.
"""

import re
import unicodedata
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


# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul do not end every word with a space.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_HUMP = r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"
_FILLER = (
    "a about an and are as at be by did do does for from how in into is it of on or our "
    "should that the this to was we what when where which why with"
)
_MOST_TERMS = 40


def words(text: str) -> str:
    """`retryWebhook` as `retry webhook`, and a character a word where there are no spaces."""
    return _folded(re.sub(_HUMP, " ", text))


def identifiers(text: str) -> str:
    """The names that `words` takes apart, whole."""
    names = re.findall(r"[A-Za-z0-9]+", text)
    return " ".join(name for name in names if not name.islower() and re.search(_HUMP, name))


def terms(typed: str) -> list[str]:
    """An FTS5 expression for each word. Punctuation is dropped, so it is never syntax."""
    runs = re.sub(f"([{_UNSPACED}]+)", r" \1 ", unicodedata.normalize("NFKC", typed)).split()
    pieces = [piece for run in runs for piece in _pairs(run) if re.search(r"[^\W_]", piece)]
    telling = [piece for piece in pieces if piece.lower() not in _FILLER.split()]
    return list(dict.fromkeys(map(_term, telling or pieces)))[:_MOST_TERMS]


def _pairs(run: str) -> list[str]:
    if len(run) > 2 and re.match(f"[{_UNSPACED}]", run):
        return [run[start : start + 2] for start in range(len(run) - 1)]
    return [run]


def _term(piece: str) -> str:
    spellings = dict.fromkeys([words(piece), _folded(piece)])
    ending = "*" if len(piece) >= 3 and piece[-1].isalpha() else ""
    phrases = (re.sub(r'["\x00]', " ", spelling) for spelling in spellings)
    return "(" + " OR ".join(f'"{phrase}"{ending}' for phrase in phrases) + ")"


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    # SQLite takes no lone surrogates, which stand for bytes that were not UTF-8.
    text = unicodedata.normalize("NFKC", text.encode("utf-8", "replace").decode()).casefold()
    return re.sub(f"([{_UNSPACED}])", r" \1 ", text)
