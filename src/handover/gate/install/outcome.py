"""What `init` or `uninstall` did or would do, for people and as JSON."""

from pathlib import Path
from typing import NamedTuple

from handover.gate.install.plan import Step

_DONE = {"create": "Created", "update": "Updated", "remove": "Removed", "move": "Moved"}


class Outcome(NamedTuple):
    root: Path
    steps: list[Step]
    notes: list[str]
    next_steps: list[str]
    dry_run: bool

    def as_json(self) -> dict[str, object]:
        changes = [
            {
                "action": step.action,
                "target": step.target(self.root),
                "purpose": step.purpose,
                "diff": step.diff(self.root),
            }
            for step in self.steps
        ]
        return {
            "dry_run": self.dry_run,
            "changes": changes,
            "notes": self.notes,
            "next": self.next_steps,
        }

    def as_text(self) -> str:
        parts = ["\n".join(map(self._describe, self.steps)).rstrip() or "Nothing to change."]
        if self.notes:
            parts.append("\n".join(self.notes))
        if self.next_steps:
            parts.append("\n  ".join(["Next:", *self.next_steps]))
        return "\n\n".join(parts)

    def _describe(self, step: Step) -> str:
        subject = f"{step.target(self.root)} ({step.purpose})"
        if self.dry_run:
            return f"Would {step.action} {subject}\n{step.diff(self.root)}\n"
        return f"{_DONE.get(step.action, step.action.capitalize()):<7} {subject}"
