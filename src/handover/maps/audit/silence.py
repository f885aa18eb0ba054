"""`<!-- handover:ignore -->`, the comment that silences a finding."""

import re

from handover.findings import Finding

_COMMENT = re.compile(r"(?:<!--|#|//) ?handover:ignore\b(?!-)")


class Silences:
    """A comment covers its own line, or the next with text if it stands alone.

    A word after it picks the finding with that rule id or reference. ` -- ` starts a reason.
    """

    def __init__(self, text: str) -> None:
        self._by_line: dict[int, list[str]] = {}
        waiting: list[str] = []
        for number, line in enumerate(text.split("\n"), 1):
            if comment := _COMMENT.search(line):
                rest = line[comment.end() :].partition("-->")[0]
                waiting.append(re.split(r"^:|\s--\s", rest)[0].strip(" `"))
            if waiting and (line[: comment.start()] if comment else line).strip():
                self._by_line[number], waiting = waiting, []
        self._by_line[0] = [*waiting, *(pick for picks in self._by_line.values() for pick in picks)]

    def cover(self, finding: Finding) -> bool:
        """A finding about a whole file is silenced by its rule id, on any line."""
        if finding.line is None:
            return finding.rule in self._by_line[0]
        picks = self._by_line.get(finding.line, [])
        return any(pick in ("", finding.rule) or f"{pick}`" in finding.message for pick in picks)
