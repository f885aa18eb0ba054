"""Validated settings, in a form that hooks can load without YAML, pydantic or a glob library."""

import json
import re
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import NamedTuple

from handover.findings import DEFAULT_LEVELS, Finding, Setting


class Globs(NamedTuple):
    """Patterns in `.gitignore` syntax, translated to regular expressions."""

    patterns: list[str]
    translated: list[tuple[str, str, bool]]
    """(text that any match holds, expression, verdict); the first that matches decides."""

    def match(self, path: str) -> bool:
        for fixed_part, regex, verdict in self.translated:
            # Looking for the fixed part first spares compiling most expressions.
            if fixed_part in path and re.search(regex, path):
                return verdict
        return False


class Contract(NamedTuple):
    """When a path matching `when` changes, one matching `update` must change too."""

    when: Globs
    update: Globs


class Config(NamedTuple):
    trunk: str
    modules: list[str]
    exempt: Globs
    session_hours: float
    bots: list[str]
    wip_branches: list[str]
    required_files: list[str]
    contracts: list[Contract]
    rules: dict[str, Setting]
    map_max_lines: int
    map_max_tokens: int
    delivery: list[str]
    """The hooks that deliver notes unasked."""
    plans: Globs | None
    """The paths on which work needs an approved plan. None if the config has no `plans`."""
    unknown_keys: list[str]
    """Keys that were ignored. A later release may know them."""

    @property
    def session_length(self) -> timedelta:
        return timedelta(hours=self.session_hours)

    def level(self, rule: str, defaults: Mapping[str, Setting] = DEFAULT_LEVELS) -> Setting:
        return self.rules.get(rule, defaults[rule])

    def enforces(self, rule: str) -> bool:
        return self.level(rule) == "error"

    def graded(
        self, findings: Iterable[Finding], defaults: Mapping[str, Setting] = DEFAULT_LEVELS
    ) -> list[Finding]:
        """The findings at the levels that are set for their rules, without those turned off."""
        return [
            finding._replace(level=level)
            for finding in findings
            if (level := self.level(finding.rule, defaults)) != "off"
        ]

    def to_json(self) -> str:
        return json.dumps(self._asdict())
