"""Secrets that the words around them give away: `PASSWORD=…`, `--token …`, `the password is …`."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from handover.secrets import judges
from handover.secrets.judges import Found
from handover.secrets.spans import Span
from handover.secrets.values import is_placeholder


class _Rule(NamedTuple):
    kind: str
    clues: tuple[str, ...]
    """The pattern goes on from the end of any of these."""
    pattern: str
    """Runs on lower-case text. The last group that takes part is the value."""
    is_secret: Callable[[Found], bool]


_QUOTED = r"""\\?"([^"\n]{1,400}?)\\?"|'((?:\\.|[^'\n\\]){1,400})'|`([^`\s]{1,400})`"""
_BARE = r"""(?P<bare>[^\s"'`](?:(?![&;,]\w+=|\\n)[^\s"'`]|'(?=\w\S))*+)"""
_VALUE = rf"(?:{_QUOTED}|(?:[\"'`]|\*\*(?=\w))?{_BARE})"
_SUFFIX = r"(?:[_-]?(?:key|base|value|prod|production|staging|dev|test|live|old|new|\d+)){0,2}"
_GETS = r"""[\\"'`*\]]{0,3}[ \t]{0,20}(?:=>|:=|=(?!=)|:(?!:))(?:\*\*(?= ))?[ \t]{0,20}"""
_OWNER = r"(?:\s(?:for|of|to|on)(?:\s[^\s=:]{1,40}){1,4}?)?"
_LINK = r"(?:\s{1,4}(?:is|was|to|as|now|still|just|set|changed)){1,3}:?"
_SAID = rf"[*_`]{{0,2}}{_OWNER}(?:{_LINK}|:|'s)\s{{1,4}}"
_LINE = r"[^\n|;&]{0,200}?"
_FLAG = r"(?:\w{1,20}-){0,3}(?<!no-)"
_THEN = r"(?:=|[ \t]{1,9}(?:\\\r?\n\s{0,40})?)"
_OPAQUE = r"([\w.~+/=|:-]{6,})"
_URL_PASSWORD = r"[\w.%-]{1,100}:(?!\d+[/?#])((?:(?!://)[^\s\"']){1,200})(?<!/)@(?=[\w.-]+[:/])"
_PASSWORD_END = r"(?:(?<=pass)(?:word|wd|phrase|code)|(?<=[_-]pass)|(?<=[\w;]pwd)|(?<=_pw))"
_SCHEME = r"(?:bearer|basic|token|bot|apikey) "
_AUTHORIZATION = r"""orization[\\"'\]]{0,3} ?[:=] ?[\\"']{0,2}"""

_PASSWORDS = ("pass", "pw")
_KEYS = ("secret", "token", "key", "credential", "auth")
_NAME_CHARACTERS = "".join(filter(str.isalnum, map(chr, range(128)))) + "_-"

_RULES = (
    _Rule("password", ("://",), r"[^\s/:]{0,100}:([^\s/]{1,200})@(?=[\w\[$<{])", judges.always),
    _Rule("password", ("://",), _URL_PASSWORD, judges.always),
    _Rule("token", ("://",), r"([\w-]{20,200}):?@", judges.generated),
    _Rule(
        "password",
        _PASSWORDS,
        f"d?{_PASSWORD_END}{_SUFFIX}{_GETS}{_VALUE}",
        judges.assigned_password,
    ),
    _Rule(
        "password",
        _PASSWORDS,
        f"(?:word|phrase|code|(?<= pw)d?){_SAID}{_VALUE}",
        judges.said_password,
    ),
    _Rule(
        "password",
        ("pass",),
        rf"(?:word|phrase)(?:_[a-z]+=| [-|] | ){_VALUE}",
        judges.nearby_password,
    ),
    _Rule("password", ("pass",), r"word>([^<\s]{1,400})</", judges.always),
    _Rule(
        "password",
        _PASSWORDS,
        rf"(?<![a-z]pass)(?<![a-z] pass)d?(?:=|: |(?<=, pass) ){_VALUE}",
        judges.nearby_password,
    ),
    _Rule(
        "password",
        ("cred",),
        rf"(?:s|entials)(?: are|:) [\w.@-]+ ?[/:] ?{_VALUE}",
        judges.nearby_password,
    ),
    _Rule(
        "password",
        ("use ",),
        rf"{_VALUE}(?= (?:as|for) (?:\w+ ){{0,2}}password)",
        judges.said_password,
    ),
    _Rule("password", ("--",), f"{_FLAG}pass(?:word|wd|phrase)?{_THEN}{_VALUE}", judges.argument),
    _Rule("password", ("mysql", "mariadb"), f"{_LINE} -p(?! ){_VALUE}", judges.after_p),
    _Rule("password", ("sshpass", " login"), f"{_LINE} -p ?{_VALUE}", judges.after_p),
    _Rule("password", ("echo ",), rf"(?:-n )?{_VALUE} ?\|{_LINE}--password-stdin", judges.always),
    _Rule("password", ("redis-cli",), f"{_LINE} -a {_VALUE}", judges.argument),
    _Rule(
        "password", ("curl ",), rf"{_LINE}(?:-u|--user)[ =]?[\"']?[^\s:]*:{_BARE}", judges.always
    ),
    _Rule("password", ("identified by", "password"), r" '([^'\s]{1,400})'", judges.always),
    _Rule("key or token", _KEYS, f"s?{_SUFFIX}{_GETS}{_VALUE}", judges.assigned_key),
    _Rule("key or token", _KEYS, f"(?:{_SAID}| [-|] | ){_VALUE}", judges.said_key),
    _Rule("key or token", _KEYS, r">([^<\s]{1,400})</", judges.said_key),
    _Rule(
        "key or token", ("secret", "token", "key"), rf"_\w{{1,40}}={_VALUE}", judges.suffixed_key
    ),
    _Rule(
        "key or token",
        ("--",),
        f"{_FLAG}(?:token|secret|api-?key|(?:access|secret)-key){_THEN}{_VALUE}",
        judges.long_argument,
    ),
    _Rule("session cookie", ("cookie: ",), r"[^\n=]{1,60}=([\w%.+/=-]{16,})", judges.generated),
    _Rule("signed URL", ("sig",), r"(?:nature)?=([\w%+/=-]{24,})", judges.generated),
    _Rule("bearer token", ("bearer ",), _OPAQUE, judges.bearer_value),
    _Rule(
        "authorization header", ("auth",), _AUTHORIZATION + _SCHEME + _OPAQUE, judges.header_value
    ),
    _Rule("authorization header", ("auth",), _AUTHORIZATION + _OPAQUE, judges.generated),
)
_CLUES = dict.fromkeys(clue for rule in _RULES for clue in rule.clues)
_BY_CLUE = {clue: [rule for rule in _RULES if clue in rule.clues] for clue in _CLUES}


def find(text: str) -> Iterator[Span]:
    """The values in a text that are introduced as secrets."""
    text = text.replace("\u201c", '"').replace("\u201d", '"').replace("\u00a0", " ")
    # Through ASCII, since lower-casing some letters would change the length and shift the spans.
    lowered = text.encode("ascii", "replace").decode().lower()
    for clue in filter(lowered.__contains__, _BY_CLUE):
        for rule in _BY_CLUE[clue]:
            for match in re.finditer(re.escape(clue) + rule.pattern, lowered):
                if span := _judge(rule, match, text):
                    yield span


def _judge(rule: _Rule, match: re.Match[str], text: str) -> Span | None:
    start, end = match.span(match.lastindex or 0)
    quoted = match.lastgroup != "bare" and text[start - 1] in "\"'`"
    whole = text[start:end]
    value = whole if quoted else whole.rstrip(".,;:)]}>*\\")
    if is_placeholder(whole) or is_placeholder(value):
        return None
    end = start + len(value)
    before = text[max(0, match.start() - 40) : match.start()]
    lead = before[len(before.rstrip(_NAME_CHARACTERS)) :] + text[match.start() : start]
    found = Found(value, quoted, lead, text[end : end + 8])
    return Span(start, end, rule.kind) if rule.is_secret(found) else None
