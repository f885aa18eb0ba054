"""Secrets that the words around them give away: `PASSWORD=…`, `--token …`, `the password is …`."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from handover.secrets.spans import Span
from handover.secrets.values import (
    is_code,
    is_identifier,
    is_mixed,
    is_placeholder,
    is_random,
    is_word,
)


class _Found(NamedTuple):
    """A value in a place where a secret could stand."""

    value: str
    quoted: bool
    lead: str
    """The match up to the value, from the start of its first word."""
    rest: str
    """The next few characters."""


class _Rule(NamedTuple):
    kind: str
    clues: tuple[str, ...]
    """The pattern goes on from the end of any of these."""
    pattern: str
    """Runs on lower-case text. The last group that takes part is the value."""
    is_secret: Callable[[_Found], bool]


_QUOTED = r"""\\?"([^"\n]{1,400}?)\\?"|'([^'\n]{1,400})'|`([^`\s]{1,400})`"""
_BARE = r"""(?P<bare>[^\s"'`](?:(?![&;,]\w+=|\\n)[^\s"'`])*+)"""
_VALUE = rf"(?:{_QUOTED}|[\"'`]?{_BARE})"
_SUFFIX = r"(?:[_-]?(?:key|base|value|prod|production|staging|dev|test|live|old|new|\d+)){0,2}"
_ASSIGNED = rf"""{_SUFFIX}[\\"'`*\]]{{0,3}}[ \t]{{0,20}}(?:=>|:=|=(?!=)|:(?!:))\**[ \t]{{0,20}}"""
_OWNER = r"(?: (?:for|of|to|on)(?: [^\s=:]{1,40}){1,4}?)?"
_SAID = rf"{_OWNER}(?: (?:is|was|to|as)(?: now| still| just| set to)?:?|:)\s{{1,4}}"
_LINE = r"[^\n|;&]{0,200}?"

_NAME_CHARACTERS = "".join(filter(str.isalnum, map(chr, range(128)))) + "_-"
_PASSWORDS = ("pass", "pwd", "_pw")
_PASSWORD_END = r"(?:(?<=pass)(?:word|wd|phrase|code)|(?<=[_-]pass)|(?<=\wpwd)|(?<=;pwd)|(?<=_pw))"
_KEYS = ("secret", "token", "key", "credential", "auth")
_HARMLESS_KEY = (
    r"(?i)(?:sort|cache|primary|foreign|partition|public|publishable|idempotency|storage|object"
    r"|s3|routing|lock|dedup|page|next|cursor|continuation)[_ -]?(?:key|token)"
)
_SECRET_KEY = r"(?i)secret|token|credential|(?:api|access|private|auth|signing|encryption)[_ -]?key"


def _any_value(found: _Found) -> bool:
    return True


def _is_setting(found: _Found) -> bool:
    """Written for a program to read, as `NAME=value` and `name: "value"` are."""
    if found.quoted:
        return "`" not in found.lead[-1:]
    return found.lead.endswith("=") and not is_code(found.value)


def _is_password(found: _Found) -> bool:
    is_message = " " in found.value and "password" in found.value.lower()
    if is_message or (is_word(found.value) and not found.lead.isupper()):
        return False
    return _is_setting(found) or _is_said_password(found)


def _is_said_password(found: _Found) -> bool:
    if is_code(found.value) or is_word(found.value):
        return False
    ends_clause = re.match(r"[.,;]?[ \t]*(?:[\r\n]|$)|[.,;] | and ", found.rest) is not None
    after_to = found.lead.rstrip().endswith((" to", " as"))
    plain = ends_clause and not after_to and found.value.islower() and len(found.value) >= 6
    several_words = re.fullmatch(r"(?:[A-Z][a-z]+){3,}|\w+(?:-\w+){3,}", found.value) is not None
    return found.quoted or is_mixed(found.value) or plain or several_words


def _is_given_password(found: _Found) -> bool:
    value = found.value
    return not (value.startswith("-") or is_code(value) or (is_word(value) and not found.quoted))


def _is_adjacent_password(found: _Found) -> bool:
    value = found.value
    return len(value) >= 6 and is_mixed(value) and not is_code(value) and not is_word(value)


def _is_key(found: _Found) -> bool:
    name = re.split(r"[\s=:]", found.lead)[0]
    if re.search(_HARMLESS_KEY, found.lead) or is_code(found.value) or " " in found.value:
        return False
    if found.value.replace("_", "").replace(",", "").isdigit() and len(found.value) < 12:
        return False
    if re.search(_SECRET_KEY, name):
        if _is_setting(found) and (name.isupper() or "secret" in name.lower()):
            return len(found.value) >= 4
        return _is_said_key(found) or (len(found.value) >= 8 and _is_unworded(found.value))
    if name.isupper():
        return len(found.value) >= 8 and _is_unworded(found.value)
    return is_random(found.value) and not is_identifier(found.value)


def _is_said_key(found: _Found) -> bool:
    if re.search(_HARMLESS_KEY, found.lead) or is_code(found.value):
        return False
    if is_identifier(found.value) and not re.search(_SECRET_KEY, found.lead):
        return False
    return is_random(found.value)


def _is_flag_value(found: _Found) -> bool:
    return _is_given_password(found) and len(found.value) >= 8


def _is_header_value(found: _Found) -> bool:
    return len(found.value) >= 8 and not is_code(found.value) and _is_unworded(found.value)


def _is_unworded(value: str) -> bool:
    return is_random(value) or (is_mixed(value) and not is_word(value))


_RULES = (
    _Rule(
        "password in a URL", ("://",), r"[^\s/:]{0,100}:([^\s/]{1,200})@(?=[\w\[$<{])", _any_value
    ),
    _Rule(
        "password in a URL",
        ("://",),
        r"[\w.%-]{1,100}:(?!\d+[/?#])((?:(?!://)[^\s\"']){1,200})(?<!/)@(?=[\w.-]+[:/])",
        _any_value,
    ),
    _Rule("token in a URL", ("://",), r"([\w-]{20,200}):?@", lambda found: is_random(found.value)),
    _Rule("password", _PASSWORDS, _PASSWORD_END + _ASSIGNED + _VALUE, _is_password),
    _Rule("password", ("password", "passphrase", "passcode"), _SAID + _VALUE, _is_said_password),
    _Rule("password", ("password ", "passphrase "), _VALUE, _is_adjacent_password),
    _Rule(
        "password",
        ("--",),
        rf"(?:\w{{1,20}}-){{0,3}}(?<!no-)pass(?:word|wd|phrase)?[ =]{_VALUE}",
        _is_given_password,
    ),
    _Rule("password", ("mysql", "mariadb"), rf"{_LINE} -p(?! ){_VALUE}", _is_given_password),
    _Rule("password", ("sshpass", " login"), rf"{_LINE} -p ?{_VALUE}", _is_given_password),
    _Rule("password", ("redis-cli",), rf"{_LINE} -a {_VALUE}", _is_given_password),
    _Rule("password", ("curl ",), rf"{_LINE}(?:-u|--user)[ =]?[\"']?[^\s:]*:{_BARE}", _any_value),
    _Rule("password", ("identified by ", " password "), r"'([^'\s]{1,400})'", _is_given_password),
    _Rule("key or token", _KEYS, f"s?{_ASSIGNED}{_VALUE}", _is_key),
    _Rule("key or token", _KEYS, f"(?:{_SAID}| ){_VALUE}", _is_said_key),
    _Rule(
        "key or token",
        ("--",),
        rf"(?:\w{{1,20}}-){{0,3}}(?:token|secret|api-?key|(?:access|secret)-key)[ =]{_VALUE}",
        _is_flag_value,
    ),
    _Rule("session cookie", ("cookie: ",), r"[^\n=]{1,60}=([\w%.+/=-]{16,})", _is_header_value),
    _Rule("signed URL", ("sig=", "signature="), r"([\w%+/=-]{24,})", _is_header_value),
    _Rule("bearer token", ("bearer ",), r"([\w.~+/=|:-]+)", _is_header_value),
    _Rule(
        "authorization header",
        ("authorization",),
        r"""[\\"'\]]{0,3} ?[:=] ?[\\"']{0,2}(?:bearer|basic|token|bot|apikey) ([\w.~+/=|:-]{6,})""",
        lambda found: not is_code(found.value) and not is_word(found.value),
    ),
)


def find(text: str) -> Iterator[Span]:
    """The values in a text that are introduced as secrets."""
    # Through ASCII, since lower-casing some letters would change the length and shift the spans.
    lowered = text.encode("ascii", "replace").decode().lower()
    for rule in _RULES:
        for clue in rule.clues:
            if clue in lowered:
                matches = re.finditer(re.escape(clue) + rule.pattern, lowered)
                yield from filter(None, (_judge(rule, match, text) for match in matches))


def _judge(rule: _Rule, match: re.Match[str], text: str) -> Span | None:
    start, end = match.span(match.lastindex or 0)
    quoted = match.lastgroup != "bare" and text[start - 1] in "\"'`"
    value = text[start:end]
    if is_placeholder(value):
        return None
    if not quoted:
        value = value.rstrip(".,;:)]}>*\\")
        end = start + len(value)
    before = text[max(0, match.start() - 40) : match.start()]
    word_start = len(before.rstrip(_NAME_CHARACTERS))
    lead = before[word_start:] + text[match.start() : start]
    found = _Found(value, quoted, lead, text[end : end + 8])
    if is_placeholder(value) or not rule.is_secret(found):
        return None
    return Span(start, end, rule.kind)
