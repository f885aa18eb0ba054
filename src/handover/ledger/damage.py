"""Faults of a whole file that keep its entries from being read right."""

import re

from handover.findings import Finding


def damage(path: str, text: str) -> list[Finding]:
    findings = [found] if (found := unreadable(path, text)) else []
    if line := conflict_line(text):
        hint = "Run: handover fold"
        findings.append(Finding("entry-conflict", "unresolved conflict", "error", path, line, hint))
    return findings


def unreadable(path: str, text: str) -> Finding | None:
    """A file in which no line can be made out, and to which nothing may be appended."""
    if "\0" in text[:8]:
        return Finding("entry-malformed", "not UTF-8 text", "error", path, 1, "Save it as UTF-8.")
    if "\n" not in text and "\r" in text:
        hint = "Save it with LF or CRLF line endings."
        return Finding("entry-malformed", "its lines end in a lone CR", "error", path, 1, hint)
    return None


def conflict_line(text: str) -> int | None:
    """The line of the first merge conflict marker."""
    found = re.search(r"(?m)^<{7}(?: |\r?$)", text) if "<<<<<<<" in text else None
    return text.count("\n", 0, found.start()) + 1 if found else None
