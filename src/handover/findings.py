"""What a check found. Validation, the gate and the map audit all report in this one shape."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

Level = Literal["error", "warning", "question"]
Setting = Literal["error", "warning", "question", "off"]

TOUCHED = "knowledge-touched"
"""The rule that asks about an item whose code a change rewrote. Its message starts with the ref."""


class Finding(NamedTuple):
    rule: str
    message: str
    level: Level = "error"
    path: str | None = None
    line: int | None = None
    hint: str = ""

    @property
    def place(self) -> str:
        """`path:line`, or as much of it as is known."""
        return ":".join(str(part) for part in (self.path, self.line) if part)


def has_errors(findings: Iterable[Finding]) -> bool:
    return any(finding.level == "error" for finding in findings)


DEFAULT_LEVELS: dict[str, Setting] = {
    # Ledgers
    "entry-malformed": "error",
    "entry-conflict": "error",
    "entry-substance": "error",
    "entry-secret": "error",
    "plan-malformed": "error",
    "unknown-ref": "warning",
    "ledger-text": "warning",
    "decision-reason": "warning",
    "files-only": "warning",
    TOUCHED: "warning",
    # Maps
    "map-reference": "error",
    "map-unresolved": "warning",
    "map-symbol": "warning",
    "map-history": "warning",
    "map-module": "warning",
    "map-structure": "warning",
    "map-decision": "question",
    "map-size": "warning",
    "map-adapter": "warning",
    "map-repetition": "warning",
    "map-skill": "warning",
}
"""The rules for ledgers and maps. Those of the gate are in its own table, `gate.rules.RULES`."""
