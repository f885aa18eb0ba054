"""Which parts of the repository a fact is about."""

import os
import re
from collections.abc import Iterator

from handover.knowledge.sources import relative_path
from handover.ledger import layout
from handover.project import Project
from handover.secrets.scrub import shorten_homes
from handover.transcripts.events import Edit, Transcript

_PATH = re.compile(r"(?<![\w./@-])[\w.@-]+(?:/[\w.@\[\]-]*)*")
_IDENTIFIER = re.compile(r"\b(?:[A-Za-z]+(?:_[A-Za-z0-9]+)+|[A-Za-z][a-z]+(?:[A-Z][a-z0-9]+)+)\b")


class Subjects:
    """Reads a fact against the repository and what the session edited in it."""

    def __init__(self, project: Project, transcript: Transcript) -> None:
        self._project = project
        self._start = _start_folder(project, transcript.cwd)
        texts: dict[str, list[str]] = {}
        for edit in (event for event in transcript.events if isinstance(event, Edit)):
            texts.setdefault(edit.path, []).append(edit.text)
        paths = {path: self._existing(self._from_root(path, transcript.cwd)) for path in texts}
        work = set(layout.work_in(project, filter(None, paths.values())))
        self._written = {paths[p]: "\n".join(texts[p]) for p in texts if paths[p] in work}
        self.edited = sorted(work)
        """The session's work, as far as it still exists."""

    def named(self, text: str) -> list[str]:
        """The paths and modules that a text names."""
        words = dict.fromkeys(word.rstrip(".") for word in _PATH.findall(text))
        return list(dict.fromkeys(path for word in words for path in self._meanings(word)))

    def touched(self, text: str) -> list[str]:
        """What a text names, and the edited files that use an identifier from it."""
        identifiers = set(_IDENTIFIER.findall(text))
        using = (p for p, new in self._written.items() if any(name in new for name in identifiers))
        return list(dict.fromkeys([*self.named(text), *using]))

    def _meanings(self, word: str) -> Iterator[str]:
        if "/" in word or "." in word:
            matching = [path for path in self.edited if path.endswith(f"/{word}")]
            found = self._existing(self._start + word) or self._existing(word)
            yield from [found] if found else matching if len(matching) == 1 else ()
        else:
            modules = {self._project.module_of(path) for path in self.edited}
            yield from (f"{m}/" for m in sorted(modules) if m.rpartition("/")[2] == word.lower())

    def _from_root(self, path: str, cwd: str) -> str:
        inside = relative_path(path, shorten_homes(str(self._project.root)))
        return inside if inside != path else self._start + relative_path(path, cwd)

    def _existing(self, path: str) -> str:
        """The path in its usual spelling if the repository has it, else ""."""
        path = os.path.normpath(path).replace(os.sep, "/")
        full = self._project.root / path
        if path.startswith(("/", "..")) or path == "." or not os.path.exists(full):
            return ""
        return f"{path}/" if os.path.isdir(full) else path


def _start_folder(project: Project, cwd: str) -> str:
    """Where in the repository the agent was started, with a final slash; "" for the root."""
    below = relative_path(cwd, shorten_homes(str(project.root)))
    return f"{below}/" if below != cwd and os.path.isdir(project.root / below) else ""
