"""One plan's file: its Markdown, and the comment line that records its branch and approval."""

import json
import re
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from handover.errors import HandoverError
from handover.files import newline_of
from handover.ledger.blocks import conflict_line
from handover.paths import PLANS_FOLDER, name_of, parent
from handover.text.shapes import from_json

if TYPE_CHECKING:
    from handover.plans.outline import Outline

DONE_FOLDER = f"{PLANS_FOLDER}/done"
MAX_BYTES = 200_000
NOTES_HEADING = "Recorded about these files"
"""Under it, `plan new` copies what the ledger says. That is no part of what is planned."""

Status = Literal["draft", "approved", "changed", "done"]

_BOM = "\ufeff"
_STAMP = r"(?m)^<!-- handover-plan\b([^\r\n]*)"
_FRONT_MATTER = r"(?s)---\r?\n.*?\n---\r?\n"
_NOTE = r"(?m)^[-*+] +(?:Warning|Rule|Decision) `.*(?:\n +\S.*)*"
_SEALED = ("branch", "approved_by", "approved_at", "approved_in")


def is_plan(path: str) -> bool:
    name = name_of(path).lower()
    is_inside = parent(path) in (PLANS_FOLDER, DONE_FOLDER)
    return is_inside and name.endswith(".md") and name != "readme.md"


def id_of(path: str) -> str:
    """The end of a name that we gave. A file that someone named is known by its whole name."""
    stem = name_of(path)[: -len(".md")]
    ours = re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:-.*)?-([0-9a-z]{8})", stem)
    return ours[1] if ours else stem


def text_of(data: bytes, path: str) -> str:
    """Return a plan's text, or say why these bytes are none."""
    if len(data) > MAX_BYTES:
        hint = "Keep what must be agreed, and link to the rest."
        raise HandoverError(f"larger than {MAX_BYTES:,} bytes", hint=hint, path=path)
    try:
        # UTF-16 without its mark would pass for UTF-8 with a NUL after each letter.
        text = data.replace(b"\0", b"\xff").decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        hint = "Save it as UTF-8."
        raise HandoverError("not UTF-8 text", hint=hint, path=path, line=line) from error
    if conflict := conflict_line(text):
        hint = "Keep one side, and take the markers out."
        raise HandoverError("unresolved conflict", hint=hint, path=path, line=conflict)
    return text


def without_stamp(text: str) -> str:
    """Return a text that is to become a plan, without any approval that came with it."""
    plain = re.sub(r"\r\n?", "\n", text.removeprefix(_BOM))
    return re.sub(_STAMP, "", plain).strip("\n") + "\n"


class Plan:
    def __init__(self, path: str, text: str) -> None:
        self.path, self.id, self.text = path, id_of(path), text
        plain = re.sub(r"\r\n?", "\n", text.removeprefix(_BOM))
        self.body = re.sub(_STAMP, "", plain, count=1)
        """The Markdown, with each line where the file has it."""
        self.stamp = _read_stamp(plain, path)
        """`branch`, `written`, `done`, and for an approval `seal` and what that covers."""

    @property
    def branch(self) -> str:
        return self.stamp.get("branch", "")

    @property
    def seal(self) -> str:
        return self.stamp.get("seal", "")

    @property
    def is_done(self) -> bool:
        return "done" in self.stamp or parent(self.path) == DONE_FOLDER

    @cached_property
    def is_approved(self) -> bool:
        """Whether the words that it has now are the ones that were approved."""
        return bool(self.seal) and self.seal == self._due_seal()

    @property
    def status(self) -> Status:
        if self.is_done:
            return "done"
        return "approved" if self.is_approved else "changed" if self.seal else "draft"

    @cached_property
    def outline(self) -> "Outline":
        from handover.plans.outline import Outline

        return Outline(self.own_words)

    @property
    def own_words(self) -> str:
        """The Markdown without the notes that were copied from the ledger."""
        above, heading, below = self.body.partition(NOTES_HEADING)
        return above + heading + re.sub(_NOTE, lambda note: "\n" * note[0].count("\n"), below)

    def secret(self) -> tuple[str, int] | None:
        """Return the kind and the line of the first secret in it."""
        from handover.secrets import sure_spans

        first = min(sure_spans(self.body), default=None)
        return (first.kind, self.body.count("\n", 0, first.start) + 1) if first else None

    def stamped(self, **facts: str) -> "Plan":
        """Return the plan with these facts in its comment line. An empty one is taken out."""
        stamp = {name: value for name, value in (self.stamp | facts).items() if value}
        written = json.dumps(stamp, ensure_ascii=False).replace(">", "\\u003e")
        line = f"<!-- handover-plan {written} -->"
        text = self.text.removeprefix(_BOM)
        if found := re.search(_STAMP, text):
            text = text[: found.start()] + line + text[found.end() :]
        else:
            front = re.match(_FRONT_MATTER, text)
            at = front.end() if front else 0
            text = text[:at] + line + newline_of(text) * 2 + text[at:]
        return Plan(self.path, _BOM + text if self.text.startswith(_BOM) else text)

    def sealed(self) -> "Plan":
        """Return the plan with the approval in its comment line bound to its present words."""
        return self.stamped(seal=self._due_seal())

    def _due_seal(self) -> str:
        from handover.plans.seal import seal_of

        return seal_of(self.body, self.id, *(self.stamp.get(name, "") for name in _SEALED))


def _read_stamp(text: str, path: str) -> dict[str, str]:
    if not (found := re.search(_STAMP, text)):
        return {}
    stamp = from_json(dict[str, str], found[1].rstrip().removesuffix("-->"))
    if stamp is None:
        raise HandoverError(
            "the comment line is damaged",
            hint="Restore it from git history, or delete it and have the plan approved again.",
            path=path,
            line=text.count("\n", 0, found.start()) + 1,
        )
    return stamp
