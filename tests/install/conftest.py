import os
import sys
from pathlib import Path

import pytest

from handover.git.repo import Repo
from handover.install import init
from handover.install.doctor import diagnose
from handover.project import Project
from scratch import Scratch

CHECKOUT = Path(__file__).parents[2]
TOOLS = CHECKOUT / ".cache/managers"


class Clone(Scratch):
    """A scratch repository with the steps that these tests keep taking."""

    def init(self, **options):
        return init.init(Project.open(self.root), **options)

    def uninstall(self, **options):
        return init.uninstall(Project.open(self.root), **options)

    def faults(self):
        return {c.name: c for c in diagnose(Repo(self.root)) if c.status != "ok"}

    def clone(self, name, *options):
        return Clone(super().clone(name, *options).root)

    def worktree(self, name):
        self.git("worktree", "add", "-q", "-b", "linked", f"../{name}")
        return Clone(self.root.parent / name)

    def script(self, path, text):
        self.write(path, text).chmod(0o755)

    def add_remote(self):
        remote = self.root.parent / "remote.git"
        self.git("clone", "-q", "--bare", ".", str(remote))
        self.git("remote", "add", "origin", str(remote))
        self.git("fetch", "-q", "origin")

    def work(self, *arguments, **options):
        """Change some code and try to commit it."""
        self.write("packages/billing/invoice.py", self.read("packages/billing/invoice.py") + "#\n")
        return self.commit("Change the invoice", *arguments, **{"code": None} | options)

    def add_entry(self, completed="Invoices are rounded to whole cents before they are sent."):
        self.handover("add", "--task", "rounding", "--completed", completed)

    def refuses_work(self, **options):
        result = self.work(**options)
        return result.returncode != 0 and "handover add" in result.stdout + result.stderr

    def refuses_push(self, *refs):
        result = self.run("git", "push", "origin", *refs, code=None)
        return result.returncode != 0 and "handover add" in result.stdout + result.stderr

    def files(self):
        """Everything that `init` could touch: content or link target, and mode."""
        skipped = (".handover/local/", ".git/index", ".git/objects/", ".git/logs/", ".git/refs/")
        return {
            name: os.readlink(p) if p.is_symlink() else (p.read_bytes(), p.stat().st_mode)
            for p in self.root.rglob("*")
            if (p.is_symlink() or p.is_file())
            and not (name := p.relative_to(self.root).as_posix()).startswith(skipped)
        }

    def assert_back_to(self, before):
        after = self.files()
        assert after.pop("HANDOVER_LOG.md")
        assert after == before


@pytest.fixture
def repo(repo):
    return Clone(repo.root)


@pytest.fixture
def off_path(monkeypatch):
    """Leave handover's virtual environment off PATH."""
    folders = os.environ["PATH"].split(os.pathsep)
    kept = [folder for folder in folders if not (Path(folder) / "handover").exists()]
    monkeypatch.setenv("PATH", os.pathsep.join(kept))


@pytest.fixture
def bare_python():
    """A Python that cannot import handover."""
    return sys._base_executable


@pytest.fixture
def checkout():
    return CHECKOUT


@pytest.fixture
def tools(monkeypatch, off_path):
    """Put the real hook managers and linters on PATH."""
    folders = [TOOLS / name for name in ("python/bin", "node/node_modules/.bin", "lint/bin")]
    assert all(map(Path.is_dir, folders)), "run tests/install/get-tools.sh first"
    monkeypatch.setenv("PATH", os.pathsep.join([os.environ["PATH"], *map(str, folders)]))
