"""Making a conversation fit to be shown or sent: no secrets, and nobody's home folder."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from handover.secrets import blank_out, secret_spans, suspects
from handover.secrets.values import (
    Span,
    is_code,
    is_identifier,
    is_mixed,
    is_placeholder,
    is_random,
    is_sample,
)

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

SWITCH = "HANDOVER_KINGFISHER"

_FEW = 100
_SHORT_REPLY = 200
_WORD = re.compile(r"""[^\s"'`=:,;()<>\[\]]{6,}""")
# A transcript may come from another machine, so any user's folder counts. What comes before it
# tells a path from a URL such as `example.com/home/pricing`.
_HOME = re.compile(
    r"(?:(?<![\w.~/})\]-])(?:/mnt/[a-z]|/[a-z]|/var)?|(?<=file://))/(?:home|Users)/[\w.@-]*\w"
    r"|(?<!\w)[A-Za-z]:(?:\\{1,2}|/)Users(?:\\{1,2}|/)(?:[\w.-]+ [\w.-]+(?=[\\/])|[\w.-]*\w)"
    r"|(?<![\w.~/})\]-])/root(?=/)"
)


def scrub_all(
    texts: Iterable[str], known: set[str] | None = None, *, only_sure: bool = False
) -> dict[str, str]:
    """Return each text's scrubbed form. A value found as a secret in one is taken out of them all.

    The texts come in the order in which they were said. `known` has the values found in earlier
    texts, and gains those found here. `only_sure` is for text that is kept rather than sent.
    """
    spans: dict[str, list[Span]] = {}
    scanner = None if os.environ.get(SWITCH) == "off" else _scanner()
    previous = ""
    for text in texts:
        if text not in spans:
            spans[text] = _spans(text, previous, scanner, only_sure)
        previous = text or previous
    known = set() if known is None else known
    for text, found in spans.items():
        for span in found:
            if _is_distinctive(value := text[span.start : span.end], span):
                known.add(value)
    if known:
        for text, found in spans.items():
            found += _repeats(text, known)
    home = _own_home()
    return {
        text: _shorten_homes(blank_out(text, found) if found else text, home)
        for text, found in spans.items()
    }


def scrub(text: str) -> str:
    """One text without secrets and home folders."""
    return scrub_all([text])[text]


def scrub_quickly(text: str) -> str:
    """Like `scrub`, by the built-in rules alone. Kingfisher takes seconds to start."""
    return shorten_homes(blank_out(text, _spans(text, "", None, only_sure=False)))


def shorten_homes(text: str) -> str:
    """`/home/sam/shop` becomes `~/shop`."""
    return _shorten_homes(text, _own_home())


def _own_home() -> str:
    return os.path.expanduser("~").rstrip("/\\")


def _shorten_homes(text: str, home: str) -> str:
    if "/" not in text and "\\" not in text:
        return text
    if home in text and len(Path(home).parts) > 2:
        text = re.sub(rf"(?<![\w.-]){re.escape(home)}(?![\w-])", "~", text)
    if "/home/" in text or "Users" in text or "/root/" in text:
        return _HOME.sub("~", text)
    return text


def _kingfisher_spans(scanner: "Scanner", text: str) -> Iterator[Span]:
    """Return what Kingfisher, the scanner of the `secrets` extra, sees in a text."""
    # Only `scan` is used. Kingfisher's validation and revocation calls go online.
    for finding in scanner.scan(text.encode("utf-8", "replace")):
        value = finding.secret
        # Invisible findings are helpers of other rules, such as user and host names.
        if not finding.visible or is_placeholder(value) or is_code(value) or is_identifier(value):
            continue
        start = text.find(value)
        while start >= 0:
            yield Span(start, start + len(value), finding.rule_name, sure=not is_sample(value))
            start = text.find(value, start + len(value))


@cache
def _scanner() -> "Scanner | None":
    try:
        from kingfisher_sdk import Scanner
    except ImportError:
        return None
    return Scanner()


def _spans(text: str, previous: str, scanner: "Scanner | None", only_sure: bool) -> list[Span]:
    spans = list(secret_spans(text))
    if scanner:
        spans += _kingfisher_spans(scanner, text)
    if only_sure:
        return [span for span in spans if span.sure]
    # "What is the password?" is answered by the value alone.
    asked = previous[-_SHORT_REPLY:] if len(text) < _SHORT_REPLY else ""
    return [*spans, *suspects.find(text, asked)]


def _is_distinctive(value: str, span: Span) -> bool:
    """Whether to remove a value everywhere. A password such as `postgres` is also a word."""
    # A random token is found again wherever it stands, unless it is labelled as an id there.
    if span.kind == suspects.RANDOM or len(value) < 6 or value.isdigit():
        return False
    if is_identifier(value):
        return span.sure
    return is_mixed(value) or is_random(value)


def _repeats(text: str, known: set[str]) -> Iterator[Span]:
    """Where a known value stands again, unless it is part of a longer word."""
    # Looking for each value is far quicker than going through the words, until there are many.
    values = known if len(known) <= _FEW else known & _words(text)
    for value in filter(text.__contains__, values):
        for match in re.finditer(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", text):
            yield Span(*match.span(), "repeated secret")


def _words(text: str) -> set[str]:
    words = _WORD.findall(text)
    return {*words, *(word.strip(".!?*") for word in words), *re.findall(r"\w{6,}", text)}
