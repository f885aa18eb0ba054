"""Telling a generated token from a word, a name from code, a commit hash or an id."""

import re
from functools import lru_cache
from itertools import pairwise

from handover.secrets.values import is_placeholder, is_random, without_jargon

JOINERS = "-_./"
HEX = re.compile(r"(?:0x)?(?:[0-9a-f]+|[0-9A-F]+)")
COMMIT_OR_UUID = re.compile(
    r"(?<![^\W_])"
    r"(?:[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|[0-9a-f]{40}|[0-9a-f]{7,12})"
    r"(?![^\W_])"
)
SHORTCUT = re.compile(r"(?i)(?:(?:cmd|ctrl|shift|alt|opt|meta)\+)+\w{1,9}")

_ENTRY_ID = re.compile(r"[a-z0-9]{8}(?:\.[a-z]\d+)?")
CAMEL_CASE = re.compile(r"[A-Za-z][a-z]{2,}(?:[A-Z][a-z]+){2,}")
# What people choose, as password rules demand. Few names in code look like this.
_CHOSEN_PASSWORD = re.compile(
    r"""(?x)(?=.{8})(?:
        (?=.*[A-Za-z]{3}) (?=.*\d) (?=.+[!\#$%&*]) [^/.]+      # Summer2024!
      | (?:[a-z]{5,} | [a-z]*(?:[A-Z][a-z]+)+) \d{2,4}         # sunflower88, BlueSky42
      | (?:[A-Z][a-z]+[._-]){1,3} (?:\d{4} | [A-Z][a-z]+\d+)   # Tiger_2025, Harbour.Light5
      | [A-Z][a-z]+ [_-] [a-z]+ \d+                            # Kestrel-prod2
      | [A-Za-z]+ (?:[01345]+[a-z]+[A-Za-z]*)+ \d*             # Wint3rTime
    )"""
)
# Two digits for letters in one word, as in `s3cr3t`.
_LEET = re.compile(r"(?=.{8})[A-Za-z_-]*(?:[a-z]+[01345]){2}[a-z][\w-]*")
# Things that are numbered: `python311`, `ResNet50`, `error404`, `Float32Array`.
_NUMBERED_NAME = re.compile(
    r"(?:^|\.|(?=[A-Z]))(?i:python|node|java|jdk|postgres(?:ql)?|mysql|windows|ubuntu|debian"
    r"|(?:many)?linux|(?:res)?net|cuda|office|server|studio|u?int|b?float|decimal|vector|conv|pool"
    r"|norm|error|status|issue|ticket|phase|step|session|sprint|version|release|build|line|port"
    r"|latin|cha|log|neo|v|py|web|html|mp|h)[._-]?\d"
)

# Each letter, with those that commonly follow it in English words and in names from code.
_FOLLOWERS = """
    a:bcdfgiklmnprstuvwxy b:aeijlorsuy c:acehiklortu d:abdegilorsu e:abcdefgilmnopqrstvwxy
    f:aefilortu g:aeghilnorsu h:aeiortu i:abcdefglmnoprstvxz j:aeosu k:aeis l:adeilostuy
    m:abeilmopsu n:acdefgiklnostuvy o:abcdfgiklmnoprstuvw p:aehiloprstuy q:lu r:acdefgiklmnoprstuvy
    s:acehiklmopqstuy t:acehilmoprstuy u:abcdefgilmnprst v:aeio w:aehinors x:ceipt y:eimnpst z:ei
"""
_COMMON_PAIRS = frozenset(row[0] + second for row in _FOLLOWERS.split() for second in row[2:])


@lru_cache(maxsize=1 << 12)
def holds_random(token: str) -> bool:
    """Whether a token, or a piece of it, looks generated or chosen, and is no hash or id."""
    if SHORTCUT.fullmatch(token) or _ENTRY_ID.fullmatch(token):
        return False
    if looks_chosen(token):
        return True
    token = COMMIT_OR_UUID.sub("", without_jargon(token))
    pieces = {token, *re.split(f"[{JOINERS}]", token)}
    return any(_is_generated(piece) for piece in pieces if len(piece) >= 8)


def looks_chosen(token: str) -> bool:
    """Whether a token has the shape of a password that a person made up."""
    if len(token) < 40 and _LEET.fullmatch(token) and not HEX.fullmatch(token.replace("-", "")):
        return not _NUMBERED_NAME.search(token)
    if not _CHOSEN_PASSWORD.fullmatch(token) or is_placeholder(token):
        return False
    is_name = _NUMBERED_NAME.search(token) or without_jargon(token) != token or HEX.fullmatch(token)
    return not is_name or bool(re.search("[!#$%&*]", token))


def _is_generated(piece: str) -> bool:
    if CAMEL_CASE.fullmatch(piece):
        return False
    if len(piece) >= 16 and HEX.fullmatch(piece):
        return not piece.isdigit()
    return (piece.isalnum() and is_random(piece)) or has_odd_pairs(piece, least=5, share=0.47)


def has_odd_pairs(token: str, least: int, share: float) -> bool:
    """Whether enough neighbouring characters would not stand together in a word or a number.

    In a random token most pairs are odd. In a name from code, only those between its words are.
    """
    pairs = [(a, b) for a, b in pairwise(token) if a not in JOINERS and b not in JOINERS]
    odd = 0
    for first, second in pairs:
        pair = first + second
        is_usual = pair.lower() in _COMMON_PAIRS or first == second or pair.isdigit()
        if not is_usual or (first.islower() and second.isupper()):
            odd += 1
    return odd >= max(least, share * len(pairs))
