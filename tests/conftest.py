import os

import pytest

from scratch import Scratch, clean_environment


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """A throwaway home folder, and an environment without any agent's or git's variables."""
    folder = tmp_path_factory.mktemp("home")
    environment = clean_environment(folder)
    for name in os.environ.keys() - environment.keys() - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def empty_repo(tmp_path):
    """A repository on `main` with no commits."""
    return Scratch.create(tmp_path / "repo")


@pytest.fixture
def repo(empty_repo):
    """A repository with one commit, two modules' worth of code, and no handover files."""
    empty_repo.write("README.md", "# Shop\n")
    empty_repo.write("packages/billing/invoice.py", "TOTAL = 0\n")
    empty_repo.write("packages/auth/login.py", "USER = None\n")
    empty_repo.commit("Start")
    return empty_repo


@pytest.fixture
def shop(repo):
    """`repo` with handover set up and committed, and its hooks installed."""
    repo.set_up()
    return repo


@pytest.fixture
def pushed(shop):
    """`shop`, with its trunk pushed to a bare `origin`."""
    shop.publish()
    return shop
