"""What a check found. Validation, the gate and the map audit all report in this one shape."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

Level = Literal["error", "warning", "question"]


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
