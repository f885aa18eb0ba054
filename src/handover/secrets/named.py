"""Secrets that the words around them give away: `PASSWORD=…`, `--token …`, `the password is …`.

A rule finds a value, and its judge says whether that is a secret. The more the place looks like a
program's input and the less like prose or code, the less the value has to look like a secret.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from handover.secrets.values import (
    Span,
    is_code,
    is_common_word,
    is_identifier,
    is_mixed,
    is_path,
    is_placeholder,
    is_random,
    is_sample,
    is_word,
)

_HARMLESS_KEY = (
    r"(?i)(?:sort|cache|primary|foreign|partition|pub(?:lic|lishable)?|idempotency|storage|object"
    r"|s3|routing|lock|dedup|page|next|cursor|continuation|feature|flag|project|hot|queue)"
    r"[_ -]?(?:key|token)"
)
_SENTENCE = (
    r"^[A-Z][a-z']*(?: [^\sA-Z]+)+$|\w[.!]$"
    r"|(?i:\b(?:must|should|cannot|not|too|least|please|required|invalid|characters)\b)"
)
_SECRET_KEY = r"(?i)secret|token|cred|(?:api|access|private|auth|signing|encryption)[_ -]?key"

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


class Found(NamedTuple):
    """A value in a place where a secret could stand. It is no placeholder."""

    value: str
    quoted: bool
    lead: str
    """What led up to the value, from the start of its first word."""
    rest: str
    """The next few characters."""

    @property
    def is_variable(self) -> bool:
        """`NAME=value`, as in a shell or a `.env` file."""
        shell = re.fullmatch(r"[A-Z0-9_]+=[\"']?", self.lead) is not None
        return shell and not is_path(self.value) and not re.match(r"[\w.]+[(\[]$", self.value)

    @property
    def is_message(self) -> bool:
        """A quoted sentence after a label, as in `Weak password: "Choose a longer one"`."""
        follows_label = self.quoted and re.search(r"(?::|=>| =)[* ]*\W{1,2}$", self.lead)
        return bool(follows_label and " " in self.value and re.search(_SENTENCE, self.value))

    @property
    def is_setting(self) -> bool:
        """Written for a program to read, as `name=value` and `name: "value"` are."""
        if self.quoted:
            return not self.lead.endswith("`") and not is_path(self.value)
        return self.lead.endswith("=") and not is_code(self.value)


class _Rule(NamedTuple):
    kind: str
    clues: tuple[str, ...]
    """The pattern goes on from the end of any of these."""
    pattern: str
    """Runs on lower-case text. The last group that takes part is the value."""
    is_secret: Callable[[Found], bool]


def find(text: str) -> Iterator[Span]:
    """The values in a text that are introduced as secrets."""
    text = text.replace("\u201c", '"').replace("\u201d", '"').replace("\u00a0", " ")
    # Through ASCII, since lower-casing some letters would change the length and shift the spans.
    lowered = text.encode("ascii", "replace").decode().lower()
    present = {"", *(need for need in _NEEDS if need in lowered)}
    for clue, rules in _BY_CLUE.items():
        if _ALSO_NEEDED.get(clue, "") not in present or clue not in lowered:
            continue
        for rule in rules:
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
    if not rule.is_secret(found):
        return None
    # Not every harmless name will do with a space: Azure calls a secret its `primary key`.
    is_cache_key = before.lower().endswith("cache ")
    is_sure = not (is_sample(value) or found.is_message or is_cache_key)
    return Span(start, end, rule.kind, is_sure)


def always(found: Found) -> bool:
    return True


def assigned_password(found: Found) -> bool:
    """`DB_PASSWORD=x`, `"password": "x"`."""
    if found.is_variable:
        return True
    names_itself = " " in found.value and "password" in found.value.lower()
    if names_itself or (is_word(found.value) and not found.lead.isupper()):
        return False
    return found.is_setting or said_password(found)


def said_password(found: Found) -> bool:
    """`The password is x`."""
    value = found.value
    if is_code(value) or is_word(value):
        return False
    ends_clause = re.match(r"[.,;]?[ \t]*(?:[\r\n]|$)|[.,;] | and ", found.rest) is not None
    is_told = re.search(r"(?::|\bis|\bwas)\s+$", found.lead) is not None
    one_word = ends_clause and is_told and re.fullmatch(r"[a-z-]{6,}", value) is not None
    several_words = re.fullmatch(r"(?:[A-Z][a-z]+){3,}|\w+(?:-\w+){3,}", value) is not None
    return found.quoted or is_mixed(value) or one_word or several_words


def argument(found: Found) -> bool:
    """`--password x`."""
    value = found.value
    is_name = re.fullmatch(r"[A-Z]+(?:_[A-Z]+)*", value) is not None
    return found.quoted or not (
        value[0] == "-" or is_name or is_path(value) or is_common_word(value)
    )


def after_p(found: Found) -> bool:
    """`mysql -px`, but neither its port `-P3306` nor Docker's `-p 8080:80`."""
    is_port = found.lead.rstrip("\"' ").endswith("-P") or re.fullmatch(
        r"[\d.]+:[\d:]+", found.value
    )
    return argument(found) and not is_port


def long_argument(found: Found) -> bool:
    """`--token x`."""
    return argument(found) and len(found.value) >= 8 and not is_word(found.value)


def nearby_password(found: Found) -> bool:
    """`with password x`, where most values are the sentence's next word."""
    value = found.value
    # Not a count, a range, a path, or the name of an algorithm such as SHA-256.
    is_word_like = re.fullmatch(r"[^\W_][^/=]*", value) and re.search("[a-z].*[a-z]", value)
    return len(value) >= 7 and bool(is_word_like) and _is_unworded(value)


def assigned_key(found: Found) -> bool:
    """`API_KEY=x`, `client_secret: x`."""
    value, name = found.value, re.split(r"[\s=:]", found.lead)[0]
    is_number = re.fullmatch(r"[\d_,.]{1,11}[a-zA-Z]?", value) is not None
    if re.search(_HARMLESS_KEY, name) or is_number or " " in value:
        return False
    is_secret = re.search(_SECRET_KEY, name) is not None
    if found.is_variable:
        return len(value) >= (4 if is_secret else 8) and not is_word(value)
    if is_code(value) or is_word(value):
        return False
    if not is_secret:
        return is_random(value) and not is_identifier(value)
    ends_line = value.isalpha() and found.rest[:1] in ("", "\n")
    is_config = found.is_setting or name.isupper() or "_" in name or ends_line
    return (len(value) >= 6 and _is_unworded(value)) or (len(value) >= 12 and is_config)


def said_key(found: Found) -> bool:
    """`The API key is x`."""
    value = found.value
    if re.search(_HARMLESS_KEY, found.lead) or is_code(value):
        return False
    if not re.search(_SECRET_KEY, found.lead):
        return is_random(value) and not is_identifier(value)
    is_told = found.lead.rstrip("`'\" ").endswith(" is")
    return is_random(value) or (is_told and "_" not in value and nearby_password(found))


def suffixed_key(found: Found) -> bool:
    """`API_KEY_STAGING=x`, but not `API_KEY_ID=x`."""
    return generated(found) and not re.search(r"(?i)_(?:id|hash|sha\d*|url|name)=", found.lead)


def generated(found: Found) -> bool:
    return is_random(found.value) and not is_code(found.value)


def bearer_value(found: Found) -> bool:
    value = found.value
    return len(value) >= 8 and (_is_unworded(value) or (len(value) >= 16 and value.isalpha()))


def header_value(found: Found) -> bool:
    return not is_code(found.value) and not is_word(found.value)


def _is_unworded(value: str) -> bool:
    return not is_code(value) and (is_random(value) or (is_mixed(value) and not is_word(value)))


_RULES = (
    _Rule("password", ("://",), r"[^\s/:]{0,100}:([^\s/]{1,200})@(?=[\w\[$<{])", always),
    _Rule("password", ("://",), _URL_PASSWORD, always),
    _Rule("token", ("://",), r"([\w-]{20,200}):?@", generated),
    _Rule(
        "password",
        _PASSWORDS,
        f"d?{_PASSWORD_END}{_SUFFIX}{_GETS}{_VALUE}",
        assigned_password,
    ),
    _Rule(
        "password",
        _PASSWORDS,
        f"(?:word|phrase|code|(?<= pw)d?){_SAID}{_VALUE}",
        said_password,
    ),
    _Rule(
        "password",
        ("pass",),
        rf"(?:word|phrase)(?:_[a-z]+=| [-|] | ){_VALUE}",
        nearby_password,
    ),
    _Rule("password", ("pass",), r"word>([^<\s]{1,400})</", always),
    _Rule(
        "password",
        _PASSWORDS,
        rf"(?<![a-z]pass)(?<![a-z] pass)d?(?:=|: |(?<=, pass) ){_VALUE}",
        nearby_password,
    ),
    _Rule(
        "password",
        ("cred",),
        rf"(?:s|entials)(?: are|:) [\w.@-]+ ?[/:] ?{_VALUE}",
        nearby_password,
    ),
    _Rule(
        "password",
        ("use ",),
        rf"{_VALUE}(?= (?:as|for) (?:\w+ ){{0,2}}password)",
        said_password,
    ),
    _Rule("password", ("--",), f"{_FLAG}pass(?:word|wd|phrase)?{_THEN}{_VALUE}", argument),
    _Rule("password", ("mysql", "mariadb"), f"{_LINE} -p(?! ){_VALUE}", after_p),
    _Rule("password", ("sshpass", " login"), f"{_LINE} -p ?{_VALUE}", after_p),
    _Rule("password", ("echo ",), rf"(?:-n )?{_VALUE} ?\|{_LINE}--password-stdin", always),
    _Rule("password", ("redis-cli",), f"{_LINE} -a {_VALUE}", argument),
    _Rule("password", ("curl ",), rf"{_LINE}(?:-u|--user)[ =]?[\"']?[^\s:]*:{_BARE}", always),
    _Rule("password", ("identified by", "password"), r" '([^'\s]{1,400})'", always),
    _Rule("key or token", _KEYS, f"s?{_SUFFIX}{_GETS}{_VALUE}", assigned_key),
    _Rule("key or token", _KEYS, f"(?:{_SAID}| [-|] | ){_VALUE}", said_key),
    _Rule("key or token", _KEYS, r">([^<\s]{1,400})</", said_key),
    _Rule("key or token", ("secret", "token", "key"), rf"_\w{{1,40}}={_VALUE}", suffixed_key),
    _Rule(
        "key or token",
        ("--",),
        f"{_FLAG}(?:token|secret|api-?key|(?:access|secret)-key){_THEN}{_VALUE}",
        long_argument,
    ),
    _Rule("session cookie", ("cookie: ",), r"[^\n=]{1,60}=([\w%.+/=-]{16,})", generated),
    _Rule("signed URL", ("sig",), r"(?:nature)?=([\w%+/=-]{24,})", generated),
    _Rule("bearer token", ("bearer ",), _OPAQUE, bearer_value),
    _Rule("authorization header", ("auth",), _AUTHORIZATION + _SCHEME + _OPAQUE, header_value),
    _Rule("authorization header", ("auth",), _AUTHORIZATION + _OPAQUE, generated),
)
_CLUES = dict.fromkeys(clue for rule in _RULES for clue in rule.clues)
# Looking for a clue takes a pass over the text, and most texts lack what these rules also need.
_ALSO_NEEDED = {
    **dict.fromkeys(("mysql", "mariadb", "sshpass", " login", "redis-cli"), " -"),
    **dict.fromkeys(("use ", "echo ", "password"), "pass"),
    **dict.fromkeys(("://", "cookie: ", "curl "), ":"),
    "sig": "=",
}
_NEEDS = set(_ALSO_NEEDED.values())
_BY_CLUE = {clue: [rule for rule in _RULES if clue in rule.clues] for clue in _CLUES}
