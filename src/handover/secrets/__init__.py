"""Finding secrets in text, and taking them out.

The commit hook imports this, so a rule's pattern is compiled only once a text holds one of the
rule's clues.
"""

from collections.abc import Iterable, Iterator

from handover.model import REDACTED
from handover.secrets import named, tokens
from handover.secrets.values import Span


def find_secret(text: str) -> str | None:
    """The kind of the first secret in the text, such as `GitHub token`, by the built-in rules."""
    first = min(sure_spans(text), key=lambda span: span.start, default=None)
    return first.kind if first else None


def redact(text: str) -> str:
    """Replace what is surely a secret by `[REDACTED]`."""
    return blank_out(text, sure_spans(text))


def sure_spans(text: str) -> list[Span]:
    """Where the built-in rules see secrets, without samples and quoted messages."""
    return [span for span in secret_spans(text) if span.sure]


def secret_spans(text: str) -> Iterator[Span]:
    """Where the built-in rules see secrets. Spans may overlap."""
    yield from tokens.find(text)
    yield from named.find(text)


def blank_out(text: str, spans: Iterable[Span]) -> str:
    """Replace the spans, and those that overlap as one."""
    pieces = []
    position = 0
    for span in sorted(spans):
        if span.start >= position:
            pieces += [text[position : span.start], REDACTED]
        position = max(position, span.end)
    return "".join([*pieces, text[position:]])
