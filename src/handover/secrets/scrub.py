"""Making a conversation fit to be written down: no secrets, and nobody's home folder."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from handover.secrets import blank_out, kingfisher, secret_spans
from handover.secrets.spans import Span
from handover.secrets.values import is_identifier, is_mixed, is_random

_WORD = re.compile(r"""[^\s"'`=:,;()<>\[\]]{6,}""")
# A transcript may come from another machine, so any user's folder counts. What comes before it
# tells a path from a URL such as `example.com/home/pricing`.
_HOME = re.compile(
    r"(?:(?<![\w.~/})\]-])(?:/mnt/[a-z]|/[a-z]|/var)?|(?<=file://))/(?:home|Users)/[\w.@-]*\w"
    r"|(?<!\w)[A-Za-z]:(?:\\{1,2}|/)Users(?:\\{1,2}|/)(?:[\w.-]+ [\w.-]+(?=[\\/])|[\w.-]*\w)"
    r"|(?<![\w.~/})\]-])/root(?=/)"
)


def scrub_all(texts: Iterable[str]) -> dict[str, str]:
    """Each text's scrubbed form. A value found as a secret in one is taken out of them all."""
    spans = {text: [*secret_spans(text), *kingfisher.find(text)] for text in set(texts)}
    values = {text[span.start : span.end] for text in spans for span in spans[text]}
    known = set(filter(_is_distinctive, values))
    return {
        text: shorten_homes(blank_out(text, [*found, *_repeats(text, known)]))
        for text, found in spans.items()
    }


def scrub(text: str) -> str:
    """One text without secrets and home folders."""
    return scrub_all([text])[text]


def shorten_homes(text: str) -> str:
    """`/home/sam/shop` becomes `~/shop`."""
    home = str(Path.home())
    if home in text and len(Path(home).parts) > 2:
        text = re.sub(rf"(?<![\w.-]){re.escape(home)}(?![\w-])", "~", text)
    if "/home/" in text or "Users" in text or "/root/" in text:
        return _HOME.sub("~", text)
    return text


def _is_distinctive(value: str) -> bool:
    """A password such as `postgres` is also a word, and the word must stay."""
    return (
        (is_mixed(value) or is_random(value)) and not value.isdigit() and not is_identifier(value)
    )


def _repeats(text: str, known: set[str]) -> Iterator[Span]:
    for word in _WORD.finditer(text) if known else ():
        for value in (word[0], word[0].rstrip(".!?*")):
            if value in known:
                yield Span(word.start(), word.start() + len(value), "repeated secret")
