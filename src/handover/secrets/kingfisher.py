"""The optional scanner of the `secrets` extra, which knows hundreds more providers.

Only `Scanner.scan` is used. Kingfisher's validation and revocation calls go online.
"""

import os
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from handover.secrets.spans import Span
from handover.secrets.values import is_code, is_identifier, is_placeholder

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

SWITCH = "HANDOVER_KINGFISHER"


def find(text: str) -> Iterator[Span]:
    """What Kingfisher sees in a text; nothing if it is not installed or is switched off."""
    scanner = None if os.environ.get(SWITCH) == "off" else _scanner()
    for finding in scanner.scan(text.encode("utf-8", "replace")) if scanner else ():
        value = finding.secret
        # Invisible findings are helpers of other rules, such as user and host names.
        if not finding.visible or is_placeholder(value) or is_code(value) or is_identifier(value):
            continue
        start = text.find(value)
        while start >= 0:
            yield Span(start, start + len(value), finding.rule_name)
            start = text.find(value, start + len(value))


@cache
def _scanner() -> "Scanner | None":
    try:
        from kingfisher_sdk import Scanner
    except ImportError:
        return None
    return Scanner()
