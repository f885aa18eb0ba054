"""Follows fenced code through Markdown that is read a line at a time."""

import re

_FENCE = re.compile(r" {0,3}(`{3,}+(?=[^`]*$)|~{3,})")


class Fences:
    """Knows whether the lines fed so far left a fence open."""

    def __init__(self) -> None:
        self.open = ""

    def covers(self, line: str) -> bool:
        """Take the next line, and say whether it is a fence or inside one."""
        fence = _FENCE.match(line)
        if not self.open:
            self.open = fence[1] if fence else ""
            return bool(fence)
        if fence and fence[1].startswith(self.open) and not line[fence.end() :].strip():
            self.open = ""
        return True
