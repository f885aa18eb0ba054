"""Passwords that are made of plain words, as in `login: admin / swordfish`.

Nothing about such a value gives it away, so it is found by its place: after its name, in a call or
a command that logs in, in a table's column, or as the answer to a request for it.
"""

import re
from collections.abc import Iterator
from itertools import chain

from handover.secrets.randomness import has_odd_pairs
from handover.secrets.values import is_code, is_common_word, is_mixed, is_placeholder, is_word
from handover.text.words import STOP_WORDS

Place = tuple[int, int]

# "Password" in other languages.
TRANSLATIONS = (
    "kennwort", "mot de passe", "senha", "wachtwoord", "heslo", "salasana",
    "contraseña", "hasło", "lösenord", "şifre", "mật khẩu", "пароль", "密码", "密碼", "口令",
    "パスワード", "비밀번호",
)  # fmt: skip
NO_PASSWORD = re.compile(
    r"""(?x) [~^\#@v+]? \d [\d.,_/+*TZx-]* (?:[a-zA-Z]{1,3}|%)? \+?  # a number, a date or a version
    | [\w-]+ @?v? \d+ (?:\.[\dx]+)+                                 # a package with its version
    | --[\w-]+ | @[\w./-]+ | [\w.+-]+@[\w-]+\.[a-z.]+               # an option or an address
    | [A-Z]+-\d+ | \w{8}\.[a-z]\d+                                  # a ticket or an item's ref
    | [a-z]+ (?:_[a-z]+\d{0,2})+ | [A-Z][A-Z\d]* (?:_[A-Z\d]+)+     # a variable
    """
)

# Names are looked for in lower-case text, and only in a text that has one of the clues.
_CLUES = ("pass", "pw", "secret", "login", "cred", "auth=(", *TRANSLATIONS)
_NAME = re.compile(
    r"pass(?:w[a-z]+|phrase)|_pass\b|\bpwd?\b|_secret\w*|secret_\w+|login|cred(?:ential)?s"
    r"|auth(?==\()|" + "|".join(TRANSLATIONS)
)
_OWNER = r"(?:\ (?:for|of|on|from|für|pour|para|voor|d[aeou])(?:\ [^\s=:]{1,40}){1,4}?)?"
_AFTER_NAME = re.compile(
    r"""(?xm)(?:
        [^\n]{0,40}? \s{0,20} (?: \bvalue["']?\s?[:=] | <value> | --(?:body|value)[ =] )
      | ["']\]?, (?=\s?["'])                                 # define("NAME", "value")
      | \W{0,3} ["'][\w.@-]+["'], (?=\s?["'][^"']+["']\s?\)) # auth=("user", "value")
      | [^\n.]{0,30}? (?::|\ (?:is|are|as|with)) \ \S+ \ /(?=\ ) # login is user / value
      | (?::|\ (?:is|are)) \ (?:admin|root|\S+@\S+?) [/:]    # login is admin/value
      | (?<![a-z\d_]) \s?[:=是は\uff1a]+                     # after a name in another script
      | (?:\ (?:ist|lautet|est|es|é|is|:))? (?=\ \S+$)       # the last word of its line
    ) \ ?["'`]? (?P<value>[A-Za-z][\w-]{4,60}) (?=["'`<]|[.,]?(?:$|\s))"""
)
_STATED = re.compile(
    rf"""(?xm) {_OWNER} (?: :? \ (?:is|was|ist|lautet|est|es|é) (?:\ (?:now|still|just))?
      | \ to | : ) \ ["'`]?
    (?P<value> [A-Za-z][\w-]{{5,60}} | [a-z]{{3,}} (?:\ [a-z]{{3,}}){{3,7}} )
    (?= ["'`] | [.,;!]? $ | [.,;!]\  | \ [(-]
      | \ (?:and|but|so|for|on|if|now|today|yesterday)\b )"""
)
# In a program's syntax a value may be any word, though `becoming` would describe one in prose.
_IN_SYNTAX = re.compile(
    r"(?:(?:pass(?:word|wd|phrase)?|(?<![a-z])pwd?|psk)=|(?<![\w-])--?\w*pass(?:word)? )"
    r"(?P<value>[a-z][a-z-]{5,60})(?![^\s;&\"'`])"
)
_GROUPS_OF_FOUR = re.compile(r"\b(?:[a-z]{4} ){3}[a-z]{4}\b")
_REACH = 120

_QUOTED = re.compile(r"""(["'])(?:[\w.-]+:)?(?P<value>[A-Za-z][\w-]{5,60})\1(?!\s?[:\]])""")
# Backticks mostly hold names from code, so there a word such as `is` must lead up to the value.
_QUOTED_NEARBY = re.compile(
    r"(?:pass(?:word|phrase)|\b(?:pwd?|psk|creds)\b|credentials|(?:encrypted|signed)(?= with))"
    r"""[^\n]{0,50}?(?:(?<![\w\[])["']|\b(?:is|was|to|with|value) `)"""
    r"""(?!pass|cred)(?P<value>[a-z][a-z-]{5,60})["'`](?!\s?[:\]])"""
)
# What takes a password as an argument or on its input, without naming it.
_LOGS_IN = re.compile(
    r"(?:sign|log_?in|auth(?:enticate)?|connect(?:ion)?|credentials?|hmac(?:\.new)?|hashpw|crypt"
    r"|crypt\.hash(?:sync)?|wifi\.begin|password)\((?P<arguments>[^\n]{1,200})"
)
_PIPED = re.compile(r"echo (?P<arguments>[^\n|]{1,200})\| ?(?:sudo -s|(?:sudo )?\w*passwd)")
_AFTER_USER = re.compile(
    r" -(?:[uUD]|-user(?:name)?)[ =]?[^\s%:]+(?:[%:]|(?: [^\n|;&]{0,60}?)? -[pPwa] ?)"
    r"""["']?(?P<value>[A-Za-z][\w-]{4,60})(?![^\s"'])"""
)
# `user:value@host`, without the scheme of a URL.
_BEFORE_HOST = re.compile(
    r"(?<![\w/.-])[\w.-]+[:/](?!/)(?P<value>[^\s:/@]{6,})@(?!sha\d)(?://)?[a-z][\w.-]+(?P<port>[:/(])?"
)
_SEED_PHRASE = re.compile(
    r"(?:mnemonic|seed|recovery phrase)[^\n]{0,40}?[:=\n]\W{0,9}"
    r"(?P<value>[a-z]{3,8}(?: [a-z]{3,8}){11,23})"
)
_PASSWORD = r"(?:pass ?(?:word|phrase)|credentials|creds)\b"
_TABLE = re.compile(r"(?m)^(?P<header>\|.*)\n\|[ :|-]+\n(?P<rows>(?:\|.*\n?)+)")
_COLUMN = re.compile(r"\| *[*`]*(?:\w+ )?(?:pass(?:word|phrase)?|pwd?|secret)[*`]* *(?=\|)")
_REQUEST = re.compile(
    r"\b(?:what(?:'s| is| are)|share|give|provide|send|paste|tell|enter|need) (?:\S+ ){0,4}"
    rf"{_PASSWORD}|{_PASSWORD}(?: for [^\n]{{1,40}})?:(?: *\Z|[`\"'])"
)
_ANSWER = re.compile(
    r"""(?i)\s*(?:(?:sure|ok|yes)\W+)?(?:.{0,20}\b(?:it'?s|it is|try) |\S+ ?/ ?)?["'`]?"""
    r"""(?P<value>\w[\w-]{4,}(?: [\w-]+){0,7})["'`]?\.?\s*"""
)
_REPLIES = ("continue", "proceed", "cancel", "check", "sorry", "later", "ignore")


def find(text: str, asked: str = "") -> Iterator[Place]:
    """Return the places of such passwords. `asked` is the end of the message before the text."""
    lowered = _lower(text)
    yield from _before_hosts(text)
    yield from _seed_phrases(lowered)
    yield from _after_names(text, lowered)
    places = (
        _arguments(text, lowered),
        _quoted(lowered),
        _cells(text, lowered),
        _answer(text, asked),
    )
    for found in chain(*places):
        if not any(map(is_prose_or_code, found["value"].split())):
            yield found.span("value")


def is_prose_or_code(value: str) -> bool:
    if value.lower() in STOP_WORDS or is_common_word(value) or is_word(value):
        return True
    return is_placeholder(value) or is_code(value) or bool(NO_PASSWORD.fullmatch(value))


def _lower(text: str) -> str:
    """Text without curly apostrophes is mostly ASCII, and quicker. A dotted I lowers to two."""
    return text.replace("\u2019", "'").replace("\u0130", "I").lower()


def _after_names(text: str, lowered: str) -> Iterator[Place]:
    if not any(map(lowered.__contains__, _CLUES)):
        return
    for found in _IN_SYNTAX.finditer(lowered):
        if not (is_common_word(found["value"]) or is_placeholder(found["value"])):
            yield found.span("value")
    for name in _NAME.finditer(lowered):
        given = _AFTER_NAME.match(text, name.end())
        if given and not is_prose_or_code(given["value"]):
            yield given.span("value")
        stated = _STATED.match(text, name.end()) if _is_password(name[0]) else None
        if stated and not _is_sentence(stated["value"]):
            yield stated.span("value")
        grouped = _GROUPS_OF_FOUR.search(text, name.end(), name.end() + _REACH)
        if grouped and has_odd_pairs(grouped[0].replace(" ", "-"), least=4, share=0):
            yield grouped.span()


def _is_password(name: str) -> bool:
    """What is said of a login or a secret is seldom its value."""
    return name.startswith("p") or name in TRANSLATIONS


def _is_sentence(value: str) -> bool:
    """Tell `hashed` and `read from the vault` from `purple otter climbs ladders`."""
    first, *others = value.split()
    if not others:
        return is_prose_or_code(first)
    return first.endswith(("ed", "ly")) or not STOP_WORDS.isdisjoint([first, *others])


def _before_hosts(text: str) -> Iterator[Place]:
    for found in _BEFORE_HOST.finditer(text) if "@" in text else ():
        # Without a port or a path it may be `actions/checkout@main`.
        is_login = found["port"] or is_mixed(found["value"])
        if is_login and not is_placeholder(found["value"]):
            yield found.span("value")


def _seed_phrases(lowered: str) -> Iterator[Place]:
    if any(map(lowered.__contains__, ("mnemonic", "seed", "recovery"))):
        for found in _SEED_PHRASE.finditer(lowered):
            # A wallet's word list has few of the small words that hold a sentence together.
            words = found["value"].split()
            if sum(word in STOP_WORDS for word in words) <= len(words) / 6:
                yield found.span("value")


def _arguments(text: str, lowered: str) -> Iterator[re.Match[str]]:
    """Yield what calls and commands that log in are given."""
    if " -" in text:
        yield from _AFTER_USER.finditer(text)
    if '"' in text or "'" in text:
        for pattern, clue in ((_LOGS_IN, "("), (_PIPED, "echo ")):
            for call in pattern.finditer(lowered) if clue in lowered else ():
                yield from _QUOTED.finditer(text, *call.span("arguments"))


def _quoted(lowered: str) -> Iterator[re.Match[str]]:
    """Yield the quoted words that closely follow a word for a password."""
    if any(map(lowered.__contains__, ("pass", "pw", "psk", "cred", "ed with"))):
        yield from _QUOTED_NEARBY.finditer(lowered)


def _cells(text: str, lowered: str) -> Iterator[re.Match[str]]:
    """Yield the cells below a table's `Password` header."""
    for table in _TABLE.finditer(lowered) if "|" in text else ():
        if header := _COLUMN.search(table["header"]):
            bars = table["header"].count("|", 0, header.end())
            cell = re.compile(rf"(?m)^(?:[^|\n]*\|){{{bars}}} *`?(?P<value>[\w-]{{5,}})`? *\|")
            yield from cell.finditer(text, *table.span("rows"))


def _answer(text: str, asked: str) -> Iterator[re.Match[str]]:
    """Yield a reply of a few bare words to a request for a password."""
    reply = _ANSWER.fullmatch(text) if asked and _REQUEST.search(_lower(asked)) else None
    if reply and not reply["value"].lower().startswith(_REPLIES):
        yield reply
