"""Having a program choose the facts: which program, and a long history in several calls."""

import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256
from itertools import groupby
from pathlib import Path, PurePath
from typing import NamedTuple

from handover.errors import HandoverError
from handover.files import decode, encode, read_local, remove_file
from handover.git import settings
from handover.knowledge.digest import Recorded, pages_of, prompt_for, recorded_items, reply_schema
from handover.knowledge.proposal import Closing, Discard, Extraction, Fact, default_budget
from handover.knowledge.refine import AGENTS, ask
from handover.knowledge.reply import verify_reply
from handover.paths import LOCAL_FOLDER
from handover.project import Project
from handover.render import count
from handover.transcripts.events import Transcript

SETTING = "handover.refine"
PART_CHARACTERS = 200_000
"""About 50,000 tokens. A longer digest takes several calls."""

_REPLIES = f"{LOCAL_FOLDER}/replies"
_KEPT_SECONDS = 7 * 24 * 3600


def chosen_program(project: Project | None) -> str:
    """Return the program that the user has set in git's config, or ""."""
    return settings.personal_value(project.repo if project else None, SETTING)


def suggestion(project: Project | None) -> str:
    """Return the command that sets an installed agent as the program, unless one is set."""
    installed = next(filter(shutil.which, AGENTS), None)
    if installed is None or chosen_program(project):
        return ""
    return f"git config {'' if project else '--global '}{SETTING} {installed}"


class _Page(NamedTuple):
    session: int
    text: str
    key: str


class Program(NamedTuple):
    """A program to send digests to."""

    command: str
    timeout: float
    project: Project | None = None
    """The repository whose live items the program is shown."""
    budget: int | None = None
    resumable: bool = False
    """Whether to keep the replies to a long history, so that another run need not ask again."""
    progress: Callable[[str], None] = lambda _: None

    @property
    def name(self) -> str:
        return PurePath(self.command.strip().partition(" ")[0].strip("'\"")).name

    @property
    def source(self) -> str:
        return f"{self.name}'s reply"

    def choose(self, transcripts: Sequence[Transcript]) -> Extraction:
        """Ask for the facts. Each part is shown those of the earlier parts, and may end them."""
        pages = [
            _Page(session, text, _hash(f"{self.command}\0{text}"))
            for session, transcript in enumerate(transcripts)
            for text in pages_of(transcript)
        ]
        characters = sum(len(page.text) for page in pages)
        is_long = characters > PART_CHARACTERS
        replies = _Replies(self.project if is_long and self.resumable else None)
        parts = list(_parts(pages, replies))
        budget = self.budget or default_budget(len(transcripts))
        in_ledger = recorded_items(self.project)
        found = _Findings()
        for number, part in enumerate(parts, 1):
            step = f"[{number}/{len(parts)}] " if is_long else ""
            text = "\n\n".join(page.text for page in part)
            sessions = transcripts[part[0].session : part[-1].session + 1]
            if reply := replies.to(part[0]):
                self.progress(f"{step}Answered in an earlier run.")
                found.add(verify_reply(reply, self.source, sessions))
                continue
            self.progress(f"{step}Sending the redacted digest to {self.name}…")
            share = max(budget * len(text) // max(characters, 1), min(budget, default_budget(1)))
            prompt = prompt_for(text, share, [*found.as_recorded(), *in_ledger], part=is_long)
            try:
                reply = ask(self.command, prompt, self.timeout, reply_schema())
                found.add(verify_reply(reply, self.source, sessions))
            except HandoverError as error:
                if replies.project and number > 1:
                    done = count(number - 1, "part")
                    error.hint = f"{error.hint} Run this again to go on after the {done} answered."
                raise
            replies.save(part, reply)
        return found.merged()


class _Replies:
    """The replies of the last week, each with the keys of the pages that it answers."""

    def __init__(self, project: Project | None) -> None:
        self.project = project
        self._by_key: dict[str, bytes] = {}
        for file in (project.root / _REPLIES).glob("*.txt") if project else ():
            self._load(file)

    def _load(self, file: Path) -> None:
        seal, _, rest = (read_local(file) or b"").partition(b"\n")
        keys, _, reply = rest.partition(b"\n")
        if decode(seal) != _seal(file.parent):
            return
        if time.time() - file.stat().st_mtime > _KEPT_SECONDS:
            remove_file(file)
        else:
            self._by_key |= dict.fromkeys(decode(keys).split(), reply)

    def to(self, page: _Page) -> bytes:
        return self._by_key.get(page.key, b"")

    def save(self, part: list[_Page], reply: bytes) -> None:
        if self.project:
            seal = _seal(self.project.local("replies"))
            keys = " ".join(page.key for page in part)
            self.project.write(f"{_REPLIES}/{_hash(keys)}.txt", f"{seal}\n{keys}\n{decode(reply)}")


def _hash(text: str) -> str:
    return sha256(encode(text)).hexdigest()[:24]


def _seal(folder: Path) -> str:
    """It differs by clone, so a reply that someone committed is never used."""
    return str(folder.stat().st_ino)


def _parts(pages: list[_Page], replies: _Replies) -> Iterator[list[_Page]]:
    """Group the pages that one earlier reply answers, and pack the others into calls."""
    for reply, group in groupby(pages, key=replies.to):
        part: list[_Page] = []
        size = 0
        for page in group:
            if part and not reply and size + len(page.text) > PART_CHARACTERS:
                yield part
                part, size = [], 0
            part.append(page)
            size += len(page.text)
        yield part


class _Findings:
    """The facts of the parts so far, without those that a later part ended."""

    def __init__(self) -> None:
        self._facts: dict[str, tuple[int, Fact]] = {}
        """By id, each with its rank in its own reply."""
        self._closes: list[Closing] | None = None
        self._discarded: list[Discard] = []
        self._goal = ""

    def as_recorded(self) -> list[Recorded]:
        return [Recorded(fact.id, fact.kind, fact.text) for _, fact in self._facts.values()]

    def add(self, found: Extraction) -> None:
        self._goal = found.goal or self._goal
        self._discarded += found.discarded
        if found.closes is not None:
            self._closes = self._closes or []
            self._closes += [each for each in found.closes if not self._end(each.ref, "finished")]
        for rank, fact in enumerate(found.facts):
            if replaced := self._end(fact.supersedes, "reversed later"):
                fact = fact.but(supersedes=replaced.supersedes)
            self._facts.setdefault(fact.id, (rank, fact))

    def merged(self) -> Extraction:
        """Return each part's best facts first, so that the budget cuts all parts alike."""
        ranked = sorted(self._facts.values(), key=lambda pair: pair[0])
        closes = None if self._closes is None else tuple(self._closes)
        facts = tuple(fact for _, fact in ranked)
        return Extraction(facts, tuple(self._discarded), self._goal, closes)

    def _end(self, id: str, reason: str) -> Fact | None:
        if id not in self._facts:
            return None
        _, fact = self._facts.pop(id)
        self._discarded.append(Discard.of(fact, reason))
        return fact
