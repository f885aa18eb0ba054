"""Scratch repositories, driven through real git and the real command line."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from datetime import timedelta
from itertools import count
from pathlib import Path

from handover.install.init import init
from handover.ledger.state import State
from handover.ledger.write import add, now
from handover.model import Caller, Entry
from handover.project import Project

PERSON = Caller()
_COUNTER = count(1)

GIT_CONFIG = """\
[user]
name = Sam Example
email = sam@example.com
[init]
defaultBranch = main
[gc]
auto = 0
"""


def clean_environment(home):
    """Only what git and Python need, with `home` as the home folder."""
    (home / ".gitconfig").write_text(GIT_CONFIG)
    kept = {name: os.environ[name] for name in ("SYSTEMROOT", "TMPDIR") if name in os.environ}
    return kept | {
        "HOME": str(home),
        "USERPROFILE": str(home),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "GIT_CONFIG_NOSYSTEM": "1",
        # Kingfisher would compile its rules anew in every home folder.
        "HANDOVER_KINGFISHER": "off",
    }


@dataclass
class Scratch:
    root: Path

    @classmethod
    def create(cls, root, *options):
        root.mkdir(parents=True)
        scratch = cls(root)
        scratch.git("init", "-q", *options)
        return scratch

    def clone(self, name, *options):
        self.git("clone", "-q", *options, self.root.as_uri(), str(self.root.parent / name))
        return Scratch(self.root.parent / name)

    def run(self, *command, code=0, env=None, stdin="", cwd=""):
        """Run a program and require its exit code, unless `code` is None."""
        result = subprocess.run(
            command,
            cwd=self.root / cwd,
            env=os.environ | (env or {}),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
        )
        assert "Traceback" not in result.stderr, result.stderr
        assert code in (None, result.returncode), result.stdout + result.stderr
        return result

    def git(self, *arguments, **options):
        return self.run("git", *arguments, **options).stdout.strip()

    def handover(self, *arguments, **options):
        return self.run(sys.executable, "-P", "-m", "handover", *arguments, **options)

    def json(self, *arguments, **options):
        return json.loads(self.handover(*arguments, "--json", **options).stdout)

    def write(self, path, text):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return file

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def commit(self, message="Work", *arguments, **options):
        """Stage everything and commit it."""
        self.git("add", "-A")
        return self.run("git", "commit", "-q", "-m", message, *arguments, **options)

    def set_up(self):
        init(self.project())
        self.commit("Set up handover")

    def publish(self):
        """Push the current branch to a new bare `origin` beside this repository."""
        origin = Scratch.create(self.root.parent / "origin.git", "--bare")
        origin.git("config", "uploadpack.allowFilter", "true")
        self.git("remote", "add", "origin", origin.root.as_uri())
        self.git("push", "-q", "-u", "origin", "HEAD")
        origin.git("symbolic-ref", "HEAD", self.git("symbolic-ref", "HEAD"))

    @property
    def origin(self):
        return Scratch(self.root.parent / "origin.git")

    def project(self):
        return Project.open(self.root)

    def state(self):
        return State.load(self.project())

    def work(self, path="packages/billing/invoice.py"):
        """Change a file, differently each time."""
        return self.write(path, f"VALUE = {next(_COUNTER)}\n")

    def add(self, completed=None, *, hours_ago=0, caller=PERSON, module=None, **fields):
        """Write an entry without starting a process."""
        completed = completed or f"Invoices follow rule {next(_COUNTER)}."
        if hours_ago:
            fields["time"] = now() - timedelta(hours=hours_ago)
        return add(self.project(), Entry(completed, **fields), caller, module=module)

    def edit(self, path, old, new):
        text = self.read(path)
        assert old in text
        self.write(path, text.replace(old, new))

    def configure(self, text):
        self.write(".handover/config.yaml", f"trunk: main\nmodules: [packages/*]\n{text}")
