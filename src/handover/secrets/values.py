"""Telling a secret value from the placeholders, code and words that stand in the same places."""

import re
from typing import NamedTuple

_PLACEHOLDER = r"""(?ix)
    \$(?: [{(] | env: | [a-z_]+$ | (?-i:[A-Z_][A-Z0-9_]*)\b | \d$ ) | < | \{ | \#\{ | %[s(] | %\w+%
  | \[ [a-z ._-]* \] | (?:x{3,}|\W+)$ | .{0,12} (?: \.\.\. | \u2026 | \*\*\* | [_-]x{3,} )$
  | (?:your|some|example|placeholder|redacted|insert|replace)(?:[ _-][a-z _-]*)?$
  | (?:my[_-]?)?(?:pass(?:word|wd|phrase)?|pwd?|token|(?:api[_-]?)?key|value|x)$
  | (?:true|false|yes|no|on|off|none|null|nil|undefined|str|string|bytes|int|number|bool)$
  | n?(?:var)?(?:char|binary|string)2?\(\d+\)?$
  | (?:op|vault|arn|env|file|https?):
"""
_CODE = r"""(?x)
    (?:await\ |[&*!])? [A-Za-z_][\w.:]* [(\[] (?: ["'\]):\[] | [A-Za-z_][\w.]* (?:[,)\]=(]|$) | $ )
  | [A-Za-z_]+ (?: (?:\??\.|::|->) [A-Za-z_]\w* )+ !?$
  | [a-z]+ (?: _[a-z]+ )+ = \w+ $
  | [A-Z]+ (?: _[A-Z0-9]+ )+ $
  | (?: [a-z_]+_ )? (?:password|secret|token|key) (?: _[a-z_]+ | [A-Z][A-Za-z]+ )? $
  | (?!my) [a-z]+ (?:[A-Z][a-z]+)* (?:Password|Secret|Token|Key) $
  | [\w.]* (?:Private|Public) Key (?:Types)? \(? $
"""
_WORDS = """
    a above absent again also always an any bad below blank both broken but by can clear correct
    default different elsewhere empty every fine first for from given gone good here hidden in
    incorrect inside invalid is it its just kept known last leaked long lost must needs never
    new no not now null of ok okay old on one only or out plain plaintext present prompt public
    put random read ready reset right safe same secret secure sent set short shown still strong
    taken that the then there this to too unique unknown unset up valid via weak what when where
    which will with written wrong yours stale private insecure unsafe text hash field input
    flag flags option options at as or if are was has takes reads  argument done fail skip either
    ascii stdin
"""
_JARGON = (
    r"(?:argon2\w{0,2}|[bs]crypt|pbkdf2|md5|(?:hmac-)?sha-?|[hre]s|aes-?|base|utf-?|oauth|uuid ?v)"
    r"\d{0,3}(?:url)?|\d+\+?-?(?:bit|byte|char|character|digit|min|minute|hour|day)s?"
)
_NUMBERED_JARGON = (
    r"(?i)(?:sha-?|[hre]s|aes-?|rsa-?)(?:128|256|384|512|2048|4096)|sha-?1|md5|argon2(?:id)?"
    r"|pbkdf2|base(?:32|64)|utf-?(?:8(?:mb4)?|16)|oauth2|auth0|1password|(?:ed|x)25519|x509|[il]1[08]n"
    r"|\b(?:k8s|e2e|2fa|s3|ec2)|ipv[46]|(?:int|float)(?:32|64)|(?:python|sqlite|boto)3|psycopg2"
    r"|x86(?:_64)?|(?:arm|amd|aarch)64"
)
_SAMPLE_MARK = r"EXAMPLE|x{8}|X{8}|(?i:[_-](?:example|your|placeholder)(?:[_-]|$))"
_SAMPLE_WORDS = """
    a admin api change changeit changeme dev development dummy example fake guest here in insecure
    key local me minioadmin mysecretpassword mysql not only pass password placeholder postgres prod
    production real root sample secret test testing token
"""
_ENDINGS = ("ed", "ing", "ly", "ble", "al", "ive", "ous", "ory", "ary", "ent", "ant", "ion", "ic")


class Span(NamedTuple):
    """The place of a secret in a text."""

    start: int
    end: int
    kind: str
    sure: bool = True
    """False for what may be harmless. That is hidden from a model, but allowed in an entry."""


def is_placeholder(value: str) -> bool:
    """`$TOKEN`, `<password>`, `your-key-here`, `***`, `[REDACTED]`, `true`."""
    return not value or re.match(_PLACEHOLDER, value) is not None


def is_code(value: str) -> bool:
    """`getenv("KEY")`, `self.password`, `DB_PASSWORD`, `newToken`, or a path."""
    if is_path(value):
        return True
    last = value.rpartition(".")[2]
    return re.match(_CODE, value) is not None and not (is_random(last) and len(last) > 26)


def is_path(value: str) -> bool:
    """`/run/secrets/db`, `~/.ssh/id_ed25519`."""
    return re.fullmatch(r"(?:~|\.\.?|/[a-z.]+|/Users)/[\w./-]*", value) is not None


def is_common_word(value: str) -> bool:
    return value.lower() in _WORDS.split()


def is_word(value: str) -> bool:
    """What prose says of a password: `wrong`, `hashed`, `case-sensitive`, `URL-encoded`, `8`."""
    first, _, last = value.lower().rpartition("-")
    if value.isdigit():
        return len(value) < 4
    if re.fullmatch(_JARGON, value.lower()):
        return True
    if "-" in first or (is_mixed(first) and not re.fullmatch(_JARGON, first)):
        return False
    return is_common_word(last) or (last.isalpha() and last.endswith(_ENDINGS))


def is_sample(value: str) -> bool:
    """A value that manuals and local set-ups use: `changeme`, `dummy-key`, `AKIA…EXAMPLE`."""
    if re.search(_SAMPLE_MARK, value):
        return True
    return set(re.split("[ _-]", value.lower())) <= set(_SAMPLE_WORDS.split())


def without_jargon(value: str) -> str:
    """Leave out the technical names that have digits, such as `SHA256` and `OAuth2`."""
    return re.sub(_NUMBERED_JARGON, "", value)


def is_mixed(value: str) -> bool:
    """More than words: it has a digit, or a symbol that does not join words."""
    return len(value) >= 4 and re.search(r"[\d!@#$%^&*+=~]", value) is not None


def is_random(value: str) -> bool:
    """Generated rather than named: letters and digits, or the two cases, keep alternating."""
    if len(value) < 16:
        return False
    in_words = sum(map(len, re.findall(r"[a-z]{3,}|[_.-]", value)))
    changes = len(re.findall(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])", value))
    humps = len(re.findall("[a-z][A-Z]", value))
    return changes >= 5 or (changes + humps >= 2 and in_words < len(value) / 2)


def is_identifier(value: str) -> bool:
    """A commit hash or a UUID."""
    return re.fullmatch(r"[0-9a-f]{40}|[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4,12}){4}", value) is not None
