"""The lists of commands in `--help`: by job, and each with a whole sentence."""

from typing import Any

from typer.core import TyperGroup

JOBS = {
    "handover": {
        "Every day": ("brief", "why", "plan", "run", "add", "amend", "close", "wrap-up", "report"),
        "Look things up": ("search", "backlog", "log", "show"),
        "Keep notes and maps true": ("verify", "confirm", "promote", "map"),
        "Learn from a transcript": ("compact", "review", "apply"),
        "Set up": ("init", "doctor", "import", "uninstall"),
        "Look after the ledger": ("check", "validate", "fold", "archive", "redact"),
        "For git and agents to call": ("hook", "mcp"),
    },
    "map": {
        "Start a task": ("route", "symbols", "packet"),
        "Look after the maps": ("audit", "draft"),
    },
    "plan": {
        "From draft to done": ("new", "approve", "done"),
        "Look things up": ("show", "list"),
    },
}
"""For the command line and each group in it, the commands under each heading."""


class ByJob(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        formatter.write("\nCommands:\n")
        for job, names in JOBS[self.name or ""].items():
            formatter.write(f"\n{job}\n")
            with formatter.indentation():
                formatter.write_dl([(name.ljust(width), self._summary(name)) for name in names])

    def _summary(self, name: str) -> str:
        """Return the first sentence of a command's help. A narrow terminal wraps it."""
        words = " ".join((self.commands[name].help or "").split())
        return words.partition(". ")[0].removesuffix(".") + "."
