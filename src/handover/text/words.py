"""Splitting text into words and reducing them to stems, for everything that compares texts.

Hooks import this module, so its patterns and libraries are loaded on first use. `ledger.ids.gist`
does not use it, because stored ids must not change when these rules do.
"""

import re
import sys
from collections.abc import Callable
from functools import cache, lru_cache

Terms = frozenset[str]

FILLER_WORDS = frozenset(
    """a about an and are as at be by did do does for from how in into is it of on or our should
    that the this to was we what when where which why with""".split()  # noqa: SIM905
)
"""These say nothing even in a short query, where `up` or `before` can."""
STOP_WORDS = FILLER_WORDS | frozenset(
    """above actually after again all already also always am another any because been before being
    below both but can cannot could doing done dont each either else etc even ever every get gets
    go going got had has have he her here his however i if instead its just let lets like may me
    might more most much must my need needs never no nor not now off ok okay once one only onto
    other out over own per please rather really same shall she since so some still such sure than
    thanks their them then there these they those though through too under until up us use used
    uses using very via want well were whether while who will within without would yes yet you
    your""".split()  # noqa: SIM905
)
"""These do not say what a sentence is about."""
TASK_WORDS = frozenset(
    """add bug change check code commit file fix help implement improve look make new push run
    support test thing try update work""".split()  # noqa: SIM905
)
"""Any request may have these, so they do not say what it is about either."""
UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
"""Thai, Lao, Myanmar, Khmer, kana, Han and Hangul do not end every word with a space."""

# One capital stays with its word, as in `OAuth`, unless it is the `I` of an interface.
_HUMP = r"(?<=[a-z])(?=[A-Z])|(?:(?<=[0-9])|(?<=[A-Z]{2})|(?<=\bI))(?=[A-Z][a-z]{2})"
_WORD = r"[^\W_]+"
_NEGATED_VERB = r"(?i)\b[a-z]+n['\u2019]t\b"
_CLITIC = r"(?<=\w)['\u2019][a-z]{1,2}\b"
_NEGATION = r"(?i)\b(?:not|no|never|cannot|avoid|dont)\b|n['\u2019]t\b"


def words_of(text: str) -> list[str]:
    """Return the lower-case words, without accents. `maxRetries` and `max_retries` are both two."""
    if not text.isascii():
        import unicodedata

        decomposed = unicodedata.normalize("NFKD", text)
        text = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", decomposed))
    if not text.islower():
        text = re.sub(_HUMP, " ", text)
    return re.findall(_WORD, text.casefold())


def camel_case_names(text: str) -> list[str]:
    """Return the names that `words_of` takes apart at their capitals."""
    names = re.findall("[A-Za-z0-9]+", text)
    return [name for name in names if not name.islower() and re.search(_HUMP, name)]


def stem(word: str) -> str:
    """Return what the forms of a lower-case English word share: `retri` for `retry`."""
    if len(word) <= 2:
        return word
    # Porter's rules leave `queue` whole, though they make `queu` of `queued`.
    return _stemmer()(word).replace("queue", "queu")


@cache
def _stemmer() -> Callable[[str], str]:
    if sys.version_info >= (3, 15):
        # PyStemmer has no wheels there. These are the same rules in Python, and keep state.
        from snowballstemmer import stemmer

        return lambda word: stemmer("porter").stemWord(word)
    from Stemmer import Stemmer  # type: ignore[import-not-found]

    stem_word: Callable[[str], str] = Stemmer("porter").stemWord
    return stem_word


def terms_of(text: str) -> Terms:
    """Return the stems of the words that say what a text is about."""
    return frozenset().union(*map(_terms_of_chunk, text.split()))


def subject_of(task: str) -> Terms:
    """Return the stems that say what a request is about."""
    return terms_of(task) - terms_of(" ".join(TASK_WORDS))


@lru_cache(maxsize=1 << 16)
def _terms_of_chunk(chunk: str) -> tuple[str, ...]:
    if not chunk.isalnum():
        chunk = re.sub(_CLITIC, "", re.sub(_NEGATED_VERB, "", chunk))
    words = [word for word in words_of(chunk) if len(word) > 1 or word.isdigit()]
    return tuple(stem(word) for word in words if word not in STOP_WORDS)


def is_negated(text: str) -> bool:
    """Whether a text denies or forbids something."""
    return bool(re.search(_NEGATION, text))


def is_english(text: str) -> bool:
    """Whether prose has its share of English's small words. A few words count as English."""
    words = re.findall(rf"{UNSPACED}|[^\W\d_]+", text.lower())
    small = sum(len(word) > 2 and word in STOP_WORDS for word in words)
    return len(words) < 25 or small >= 0.05 * len(words)
