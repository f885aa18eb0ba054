"""Generate a repository with six months of handover entries, the same for the same seed.

    python benchmarks/history.py FOLDER [--entries 1000] [--files 0] [--seed 1]

Each entry arrives as a pending file in the commit of its work, and a weekly commit folds them.
Later entries close and supersede earlier items, and one module is renamed half way. `generate`
returns what became of every item, worked out here and not by the code that is being measured.
"""

import argparse
import random
import subprocess
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from phrases import TOPICS, Writer

from handover.ledger.format import format_entry
from handover.model import REF_LETTERS, Entry, Item

MODULES = [f"packages/{name}" for name in TOPICS]
RENAMED_FROM, RENAMED_TO = "packages/mailer", "packages/notifications"
AGENTS = ["claude", "claude", "codex", "codex", "gemini", "cursor"]
SPAN = timedelta(days=182)
SETUP = {
    "README.md": "# Shop\n",
    "AGENTS.md": "# Shop\n\nEach folder in `packages/` is a module.\n",
    "HANDOVER_LOG.md": "# Handover log\n",
    ".handover/config.yaml": "modules: [packages/*]\n",
    ".handover/.gitignore": "local/\n",
    ".handover/pending/.gitkeep": "",
}


@dataclass
class Planted:
    """An item. Its modules go by the names that they have at the end."""

    ref: str
    field: str
    item: Item
    modules: list[str]
    live: bool = True


@dataclass
class History:
    random: random.Random
    planted: list[Planted] = field(default_factory=list)
    live: dict[tuple[str, str], list[Planted]] = field(default_factory=dict)
    answers: dict[Item, list] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    pending: dict[str, Entry] = field(default_factory=dict)
    stream: list[bytes] = field(default_factory=list)
    renamed: bool = False

    def folder(self, module):
        return RENAMED_FROM if module == RENAMED_TO and not self.renamed else module

    def commit(self, time, message, changes):
        """Changes map a path to its new text, or to None to delete it."""
        who = f"Sam Example <sam@example.com> {int(time.timestamp())} +0000"
        self.stream += [f"commit refs/heads/main\ncommitter {who}\n".encode(), _data(message)]
        for path, text in changes.items():
            if text is None:
                del self.files[path]
                self.stream.append(f"D {path}\n".encode())
            else:
                self.files[path] = text
                self.stream += [f"M 100644 inline {path}\n".encode(), _data(text)]

    def work(self, time):
        """One session: mostly in one module, sometimes in two."""
        modules = self.random.sample(MODULES, 2 if self.random.random() < 0.06 else 1)
        entry = self.entry(time, modules)
        path = f".handover/pending/{time:%Y-%m-%d}-{entry.task}-{entry.id}.md"
        self.pending[path] = entry
        changes = {path: format_entry(entry)}
        for module in modules:
            source = f"{self.folder(module)}/part{self.random.randrange(4)}.py"
            changes[source] = self.files[source] + f"{entry.id.upper()} = True\n"
        self.commit(time + timedelta(seconds=30), entry.completed, changes)
        self.plant(entry, modules)

    def entry(self, time, modules):
        chance, write = self.random.random, Writer(self.random, modules[0].rpartition("/")[2])
        priority = self.random.choice(["high", "normal", "normal", "low"])
        decisions, supersedes = self.decide(modules[0], write) if chance() < 0.5 else ((), ())
        closes = self.end(modules[0], "backlog", 0.5) + self.end(modules[0], "warnings", 0.13)
        home = f"{self.folder(modules[0])}/HANDOVER.md" if len(modules) == 1 else "HANDOVER_LOG.md"
        return Entry(
            id="".join(self.random.choices("abcdefghjkmnpqrstvwxyz", k=8)),
            time=time,
            agent=self.random.choice(AGENTS),
            author="Sam Example",
            task=write.task(),
            completed=write.completed(),
            scope=tuple(f"{self.folder(module)}/" for module in modules),
            ledger=home,
            decisions=decisions,
            rules=(Item(write.rule()),) * (chance() < 0.05),
            backlog=(Item(write.todo(), priority=priority),) * (chance() < 0.65),
            warnings=(Item(write.warning()),) * (chance() < 0.22),
            validation=(Item(f"`pytest {self.folder(modules[0])}` passed"),) * (chance() < 0.6),
            unverified=(Item(write.unverified()),) * (chance() < 0.04),
            closes=closes,
            supersedes=supersedes,
        )

    def decide(self, module, write):
        """A new decision, or the next answer to an old one, and what that supersedes."""
        live = self.live.get((module, "decisions"), [])
        unsettled = [planted for planted in live if self.answers[planted.item]]
        if unsettled and self.random.random() < 0.45:
            live.remove(old := self.random.choice(unsettled))
            old.live = False
            (answer, *later), supersedes = self.answers[old.item], (Item(old.ref),)
        else:
            (answer, *later), supersedes = write.decisions(), ()
        self.answers[Item(*answer)] = later
        return (Item(*answer),), supersedes

    def end(self, module, kind, likelihood):
        """Perhaps the ref of one of the module's live items, which is then live no more."""
        live = self.live.get((module, kind))
        if not live or self.random.random() >= likelihood:
            return ()
        planted = live.pop(self.random.randrange(len(live)))
        planted.live = False
        return (Item(planted.ref),)

    def plant(self, entry, modules):
        for kind, letter in REF_LETTERS.items():
            for position, item in enumerate(entry.items(kind), 1):
                planted = Planted(f"{entry.id}.{letter}{position}", kind, item, modules)
                self.planted.append(planted)
                self.live.setdefault((modules[0], kind), []).append(planted)

    def fold(self, time):
        changes = dict.fromkeys(self.pending)
        for entry in self.pending.values():
            text = changes.get(entry.ledger) or self.files.get(entry.ledger, "# Handover\n")
            changes[entry.ledger] = f"{text}\n{format_entry(entry._replace(ledger=''))}"
        self.pending = {}
        self.commit(time, "Fold pending entries", changes)

    def rename(self, time):
        self.fold(time)
        old = {p: text for p, text in self.files.items() if p.startswith(f"{RENAMED_FROM}/")}
        new = {path.replace(RENAMED_FROM, RENAMED_TO): text for path, text in old.items()}
        self.commit(time, "Rename the mailer", dict.fromkeys(old) | new)
        self.renamed = True


def _data(text):
    data = text.encode()
    return b"data %d\n%s\n" % (len(data), data)


def generate(root, entries=1000, *, files=0, seed=1, end=datetime(2026, 6, 30, tzinfo=UTC)):
    """Create the repository, on `main` and clean, with `files` more files spread over it."""
    history = History(random.Random(seed))
    start = folded = end - SPAN
    sources = [f"{history.folder(module)}/part{n}.py" for module in MODULES for n in range(4)]
    filler = (f"{history.folder(MODULES[n % 20])}/data/{n // 2000}/{n}.py" for n in range(files))
    history.commit(start, "Start", SETUP | {path: f"# {path}\n" for path in (*sources, *filler)})
    for number in range(entries):
        time = (start + SPAN * (number + 1) / entries).replace(second=0, microsecond=0)
        if number == entries // 2:
            history.rename(time)
        elif time - folded >= timedelta(days=7) and number < entries - 1:
            history.fold(folded := time)
        history.work(time)

    Path(root).mkdir(parents=True)
    for command, stdin in (
        ("init --quiet --initial-branch=main", b""),
        ("fast-import --quiet", b"".join(history.stream)),
        ("reset --quiet --hard", b""),
    ):
        subprocess.run(["git", *command.split()], cwd=root, input=stdin, check=True)
    return history.planted


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--entries", type=int, default=1000)
    parser.add_argument("--files", type=int, default=0)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    generate(given.folder, given.entries, files=given.files, seed=given.seed, end=datetime.now(UTC))
