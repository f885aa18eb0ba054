"""Turning text into the words of the search index, and what a person typed into a query."""

import re
import unicodedata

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
