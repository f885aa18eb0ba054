"""Values that may be secrets, although no rule can be sure of it.

A conversation rarely puts a credential's name right beside its value. So a token is a suspect if
it looks random, or if it is more than a word and stands near a word for a credential. Only hashes,
ids and names from code are let through. This is too eager to refuse an entry for.
"""

import re
import string
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from handover.secrets import wordy
from handover.secrets.randomness import (
    CAMEL_CASE,
    COMMIT_OR_UUID,
    HEX,
    JOINERS,
    SHORTCUT,
    has_odd_pairs,
    holds_random,
    looks_chosen,
)
from handover.secrets.values import Span, is_code, is_placeholder, without_jargon

RANDOM = "random token"
NEAR_CREDENTIAL = "value near a credential"

# The words for credentials are looked for in lower-case text.
_PASSWORD_WORD = re.compile(
    r"pass(?:w|phrase|code)|(?:ssh|pg|store|key|require|[_/-])pass\b|\bpass(?=\W?[:=,|\"']|_)"
    r"|(?<![a-z])(?:pwd?|pin|otp|psk|creds?)(?![a-z])|secret|credential|securestring"
    r"|(?:recovery|backup|access) code|identified (?:by|with)|keystore"
    # Logging in, where a password is given without being named.
    r"|(?:log|sign)(?:ged|ed)?[ -]?(?:in|on)\b|\b(?:admin|root|account|user(?:name| ?id))\b"
    r"|wi-?fi|unlock|auth(?:enticat\w+)?\W{0,3}\(|connect\w*\(|^auth |:\d{4,5}:| -[ud] ?\S| -p[ =]"
    r"|\b(?:sudo|su|ssh|s?ftp|vpn|rdp|vnc|2fa|mfa)\b|(?:de|en)crypt"
    r"|@[a-z-]+\.[a-z.]+ (?:/|with|and) "
    r"|\| pass\b|parol|" + "|".join(wordy.TRANSLATIONS),
    re.MULTILINE,
)
_KEY_WORD = re.compile(
    r"(?<!cache.)(?<!sort.)(?<!idempotency.)(?<!primary.)(?<!public.)keys?(?![a-z])"
    r"|token(?!s|iz)|auth(?!or\b)|bearer|cookie|licen[sc]e|webhook|hmac|salt|dsn"
    r"|signature|totp|appid|密钥|令牌|秘钥|キー|トークン|ключ|токен|schlüssel|clave|chave|clé"
)

_ID_LABEL = re.compile(
    r"(?:(?<![a-z])(?:commits?|sha-?\d*|md5|hash|digest|checksum|integrity|etag|rev(?:ision)?|h1"
    r"|(?<!secret.)[gu]?u?ids?|fingerprint|version|branch|fixed in|merged in)"
    r"|(?-i:[a-z](?<!ecret)(?:Id|ID|Hash|Sha)))"
    r"(?: is| was)?[ \"'`*:=(/@-]{1,6}$",
    re.IGNORECASE,
)
_HASH_WORD = re.compile(r"sha-?\d|shasum|md5|hash|digest|checksum|commit|container|image|gist")
_PREFIXED_ID = re.compile(
    r"(?:toolu|call|msg|req|resp|ses|run|thread|asst|file|chatcmpl|cus|sub|pi|ch|evt|price|prod"
    r"|acct|org|user|sha\d+)[_-](?!.*secret)|01[0-9A-HJKMNP-TV-Z]{24}$"
)
_FILE_ENDING = re.compile(r"(?:\.(?:[a-z]{1,4}|jsonl|woff2|mp[34]))+(?![\w/@-])")
# A part of a path, of a host name, or of what stands before a host.
_PART = re.compile(r"(?:[^./@]|@(?![a-z][\w-]+\.[a-z]|[a-z]{2,}(?:/|$)))+")
_BEFORE_COMMIT = re.compile(r"\b(?:in|at|of|on|onto|from|since|after)[ `]{1,2}$")
_BEFORE_VALUE = re.compile(
    r"(?:[:=\"'\n是は\uff1a]|,(?! )|[/|] |\b(?:is|was|to|with)|pass\w*| -[pPwa])[ \t*`]{0,9}\Z"
)
_PASSPHRASE = re.compile(r"[a-z]+(?:-[a-z]+){2,}|(?:[A-Z][a-z]+){3,}")
_DIGITS = re.compile(r"\d+|\d{3,}(?:-\d{4,})+")

_SYMBOLS = "!@#$%^&*+~"
_SHORTEST = 4
_LONGEST = 400
"""A longer token is judged by its start."""
_REACH = 120
"""How many characters before a token count as near it."""
_REACH_IN_TABLE = 800
_REACH_AFTER = 50

# A text's outline has one letter for each class of character, and is far quicker to search.
_CLASSES = {
    "a": string.ascii_lowercase,
    "A": string.ascii_uppercase,
    "0": string.digits + _SYMBOLS,
    "_": JOINERS,
    "-": "-",
}
_CLASS_OF = {character: name for name, members in _CLASSES.items() for character in members}
_OUTLINE = "".join(_CLASS_OF.get(chr(code), " ") for code in range(256)).encode()
_UNUSUAL = (b"0", b"aA", b"AA", b"a" * 16)
"""A digit or a symbol, a capital inside a word, and more letters than a word has."""


class _Token(NamedTuple):
    """A run of letters, digits and symbols, in its text."""

    text: str
    start: int
    end: int

    @property
    def value(self) -> str:
        return self.text[self.start : self.end]

    def before(self, reach: int) -> str:
        return self.text[max(self.start - reach, 0) : self.start]

    def after(self, reach: int) -> str:
        """What follows on the same line."""
        return self.text[self.end : self.end + reach].partition("\n")[0]

    @property
    def is_given_as_value(self) -> bool:
        return bool(_BEFORE_VALUE.search(self.before(20)))

    @property
    def is_labelled_as_id(self) -> bool:
        return bool(_ID_LABEL.search(self.before(24)))


def find(text: str, asked: str = "") -> Iterator[Span]:
    """Return the suspects in a text. `asked` is the end of the message that it replies to."""
    context = f"{asked}\n{text}" if asked else text
    offset = len(context) - len(text)
    for start, end in _unusual_tokens(text):
        token = _Token(context, start + offset, end + offset)
        if random := _random_part(token):
            yield Span(random.start - offset, random.end - offset, RANDOM, sure=False)
        # Of a path or a URL, only the last part can be a value.
        token = token._replace(start=token.start + token.value.rfind("/") + 1)
        if _is_near_credential(token):
            yield Span(token.start - offset, end, NEAR_CREDENTIAL, sure=False)
    for start, end in wordy.find(text, asked):
        yield Span(start, end, NEAR_CREDENTIAL, sure=False)


def _unusual_tokens(text: str) -> Iterator[tuple[int, int]]:
    """Return the places of the tokens that are more than words, without punctuation around them."""
    outline = text.encode("ascii", "replace").translate(_OUTLINE)
    marks = [mark for mark in _UNUSUAL if mark in outline]
    if b"-a" in outline:
        marks.append(b"-a++-a")  # Three words joined, as in a passphrase.
    ends = {found.end() for mark in marks for found in re.finditer(mark + b"[^ ]*", outline)}
    for end in ends:
        start = outline.rfind(b" ", 0, end) + 1
        token = text[start:end].rstrip(".*")
        end = start + len(token)
        start = end - len(token.lstrip("*~&"))
        if end - start >= _SHORTEST:
            yield start, end


def _random_part(token: _Token) -> _Token | None:
    """Return what is random in a token, without the plain parts of a path or URL around it."""
    if not holds_random(token.value[:_LONGEST]):
        return None
    if looks_chosen(token.value):
        return None if token.is_labelled_as_id or token.after(1) == "(" else token
    parts = [part for part in _PART.finditer(token.value) if not _is_plain(part[0])]
    if not parts:
        return token
    random = _Token(token.text, token.start + parts[0].start(), token.start + parts[-1].end())
    if random.is_labelled_as_id or _PREFIXED_ID.match(random.value):
        return None
    if _FILE_ENDING.match(token.text, random.end):
        return None
    if HEX.fullmatch(random.value):
        line = random.before(_REACH).rpartition("\n")[2] + random.after(_REACH_AFTER)
        if _HASH_WORD.search(line.lower()):
            return None
    return random


def _is_plain(part: str) -> bool:
    """Whether a part of a path or a host name is words, a number or a version."""
    shaped = re.fullmatch(r"[a-z_-]+\d?|[A-Z][a-z]{2,}|[\d-]+|~", part)
    return bool(shaped) and not has_odd_pairs(part, least=4, share=0.4)


def _is_near_credential(token: _Token) -> bool:
    value = token.value[:_LONGEST]
    is_passphrase = _is_passphrase(token)
    if len(value) < _SHORTEST or token.after(1) == "(" or (_is_name(value) and not is_passphrase):
        return False
    # In a table, the word is in the header.
    line = token.before(_REACH).rpartition("\n")[2]
    in_table = "|" in line or "\t" in line or ("," in line and " " not in line)
    around = f"{token.before(_REACH_IN_TABLE if in_table else _REACH)} {token.after(_REACH_AFTER)}"
    around = re.sub("(?<=[a-z])(?=Key|Pass|Pw)", " ", around).lower()
    if _PASSWORD_WORD.search(around):
        could_be_secret = is_passphrase or _could_be_password(token)
    else:
        could_be_secret = bool(_KEY_WORD.search(around)) and _could_be_key(token)
    return could_be_secret and not token.is_labelled_as_id


@lru_cache(maxsize=1 << 12)
def _is_name(value: str) -> bool:
    """Whether a token is a word, a name from code, a path or a placeholder."""
    if _DIGITS.fullmatch(value) or looks_chosen(value):
        return False
    if is_placeholder(value) or wordy.NO_PASSWORD.fullmatch(value) or _FILE_ENDING.search(value):
        return True
    if is_code(value) or CAMEL_CASE.fullmatch(value) or SHORTCUT.fullmatch(value):
        return True
    has_digit_or_symbol = re.search(r"[\d!@#$%^&*+~]", without_jargon(value.rstrip("!")))
    return not has_digit_or_symbol and not has_odd_pairs(value, least=3, share=0.42)


def _is_passphrase(token: _Token) -> bool:
    """Whether it is three or more joined words, given as a value and not as a name from code."""
    if not _PASSPHRASE.fullmatch(token.value) or token.before(1) == "`":
        return False
    return token.is_given_as_value and not wordy.is_prose_or_code(token.value)


def _could_be_password(token: _Token) -> bool:
    value = token.value
    if _DIGITS.fullmatch(value):
        is_pin = re.search(r"(?i)\b(?:pin|passcode|otp)\b\D*$", token.before(40))
        return bool(is_pin) or (len(value) >= 6 and token.is_given_as_value)
    if COMMIT_OR_UUID.fullmatch(value) and len(value) > 12:
        return _could_be_key(token)
    # Short commit hashes and names such as `us-east-1` are common near any word.
    if re.fullmatch(r"[0-9a-f]{7,12}|[a-z\d]+(?:-[a-z\d]+)+", value):
        return token.is_given_as_value or _could_be_key(token)
    return len(value) >= 6


def _could_be_key(token: _Token) -> bool:
    value = token.value
    if COMMIT_OR_UUID.fullmatch(value):
        if len(value) <= 12:
            return token.is_given_as_value
        return not _BEFORE_COMMIT.search(token.before(8))
    if len(value) >= 16 and HEX.fullmatch(value):
        return True
    if len(value) >= 8 and has_odd_pairs(without_jargon(value), least=4, share=0.35):
        return True
    is_mixed = re.search(r"\d", value) and re.search("[A-Za-z]", value)
    return len(value) >= 12 and bool(is_mixed) and token.is_given_as_value
