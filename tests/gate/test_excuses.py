"""A commit is judged by its diff: what it merges, reverts or backports, and releases, pass."""

import pytest

from handover.findings import has_errors
from handover.gate.commit import check_staged
from handover.gate.push import check_base
from handover.gate.release import is_release
from scratch import PERSON

LINES = "".join(f"line {number}\n" for number in range(1, 21))


@pytest.fixture
def repo(shop):
    """On `topic`, which has just left `main`. The hooks are off, so that anything can be made."""
    shop.git("config", "core.hooksPath", "no-hooks")
    shop.write("app.py", LINES)
    shop.commit()
    shop.git("switch", "-qc", "topic")
    return shop


def change(repo, old, new, message="Work", path="app.py"):
    repo.edit(path, f"{old}\n", f"{new}\n")
    repo.commit(message)
    return repo.git("rev-parse", "HEAD")


def on_main(repo, *arguments):
    repo.git("switch", "-q", "main")
    commit = change(repo, *arguments)
    repo.git("switch", "-q", "topic")
    return commit


def passes(repo, message="Work"):
    """Commit everything, and return whether the commit check and the push check both let it."""
    repo.git("add", "-A")
    at_commit = not has_errors(check_staged(repo.project(), PERSON, message))
    repo.commit(message, "--allow-empty")
    assert at_commit == (not has_errors(check_base(repo.project(), "main")))
    return at_commit


def nothing(repo):
    pass


def new_file(repo):
    repo.work("new.py")


def new_line(repo):
    repo.write("app.py", repo.read("app.py") + "a new feature\n")


def lost_line(repo):
    repo.edit("app.py", "line 10\n", "")


def swapped_lines(repo):
    repo.edit("app.py", "line 10\nline 11\n", "line 11\nline 10\n")


def moved_file(repo):
    repo.git("mv", "packages/auth/login.py", "packages/auth/signin.py")


EXTRAS = [nothing, new_file, new_line, lost_line, swapped_lines, moved_file]
SKIP = "Tidy\n\nHandover-Skip: only a comment"


@pytest.mark.parametrize("extra", EXTRAS)
def test_a_revert_excuses_only_what_it_reverts(repo, extra):
    reverted = on_main(repo, "line 2", "second")
    on_main(repo, "line 18", "a later change")
    repo.git("merge", "-q", "main")
    repo.git("revert", "--no-commit", reverted)
    extra(repo)
    assert passes(repo, f"Revert\n\nThis reverts commit {reverted}.") == (extra is nothing)


@pytest.mark.parametrize("extra", EXTRAS)
def test_a_merge_excuses_only_what_it_merges(repo, extra):
    change(repo, "line 2", "second", SKIP)
    on_main(repo, "line 18", "from the trunk")
    repo.git("merge", "--no-commit", "main")
    extra(repo)
    assert passes(repo) == (extra is nothing)


@pytest.mark.parametrize("extra", [nothing, new_file])
def test_settling_a_merges_conflict_is_no_new_work(repo, extra):
    change(repo, "line 2", "ours", SKIP)
    on_main(repo, "line 2", "theirs")
    repo.git("merge", "main", code=1)
    repo.write("app.py", LINES.replace("line 2\n", "ours and theirs\n"))
    extra(repo)
    assert passes(repo) == (extra is nothing)


@pytest.mark.parametrize(("settled", "expected"), [("line 2", True), ("a new feature", False)])
def test_a_revert_that_conflicts_may_only_bring_old_lines_back(repo, settled, expected):
    reverted = on_main(repo, "line 2", "second")
    on_main(repo, "second", "third")
    repo.git("merge", "-q", "main")
    repo.edit("app.py", "third", settled)
    assert passes(repo, f"This reverts commit {reverted}.") == expected


@pytest.mark.parametrize("mover", ["main", "topic"])
def test_a_merge_follows_a_file_that_one_side_moved(repo, mover):
    repo.git("switch", "-q", mover)
    repo.git("mv", "app.py", "shop.py")
    repo.commit(SKIP)
    repo.git("switch", "-q", "topic" if mover == "main" else "main")
    change(repo, "line 2", "second", SKIP)
    repo.git("switch", "-q", "topic")
    repo.git("merge", "--no-commit", "main")
    assert passes(repo)


def test_a_merge_that_throws_the_trunks_work_away_needs_an_entry(repo):
    repo.work("README.md")
    repo.commit()
    on_main(repo, "line 2", "from the trunk")
    repo.git("merge", "--no-edit", "-s", "ours", "main")
    assert "app.py changed" in check_base(repo.project(), "main")[0].message


def test_several_reverts_pass_squashed_and_so_does_the_revert_of_a_merge(repo):
    first = change(repo, "line 2", "second")
    repo.git("switch", "-q", "main")
    repo.git("merge", "--no-ff", "--no-edit", "topic")
    merge, second = repo.git("rev-parse", "HEAD"), change(repo, "line 9", "ninth")
    for named in (first, merge):
        repo.git("switch", "-qC", "topic", "main")
        repo.write("app.py", LINES)
        assert passes(repo, f"This reverts commit {named}.\n    This reverts commit {second}.")


def test_reverting_a_commit_that_was_made_up_for_it_excuses_nothing(repo):
    repo.git("switch", "-qc", "aside")
    change(repo, "line 2", "a new feature")
    made_up = change(repo, "a new feature", "line 2")
    repo.git("switch", "-q", "topic")
    repo.edit("app.py", "line 2\n", "a new feature\n")
    assert not passes(repo, f"This reverts commit {made_up}.")


def test_a_frozen_entry_goes_only_with_its_work(repo):
    repo.git("switch", "-q", "main")
    path = repo.add(module="packages/auth").path
    recorded = change(repo, "line 2", "second")
    repo.git("switch", "-qC", "topic")
    repo.git("rm", path)
    assert not passes(repo, f"This reverts commit {recorded}.")


@pytest.mark.parametrize("extra", [nothing, new_file, new_line])
@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
def test_a_backport_that_carries_its_entry_passes(repo, how, extra):
    repo.git("branch", "release")
    change(repo, "line 2", "second")
    repo.add()
    change(repo, "line 9", "ninth", "More")
    repo.git("switch", "-q", "main")
    repo.git("merge", how, "topic")
    repo.commit("Land", "--allow-empty")
    repo.git("switch", "-qc", "backport", "release")
    repo.git("cherry-pick", "release..topic")
    extra(repo)
    assert passes(repo) == (extra is nothing)


def test_a_backport_by_hand_passes_with_its_entry_and_not_without(repo):
    repo.git("switch", "-q", "main")
    path = repo.add().path
    change(repo, "line 2", "second")
    for branch, files in (("with", ["app.py", path]), ("without", ["app.py"])):
        repo.git("switch", "-qc", branch, "topic")
        repo.git("checkout", "main", "--", *files)
        assert passes(repo) == (branch == "with")


def test_a_backport_may_be_adapted_where_it_conflicts(repo):
    change(repo, "line 2", "as released", SKIP)
    repo.git("switch", "-q", "main")
    repo.add()
    fix = change(repo, "line 2", "fixed")
    repo.git("switch", "-q", "topic")
    repo.git("cherry-pick", fix, code=1)
    repo.write("app.py", LINES.replace("line 2\n", "as released, and fixed\n"))
    assert passes(repo)


@pytest.mark.parametrize("extra", [nothing, new_file, new_line])
def test_a_release_commit_passes_alone(repo, extra):
    repo.git("switch", "-q", "main")
    repo.write("package.json", '{"name":"shop","version":"1.0.0"}')
    repo.commit()
    repo.git("switch", "-qC", "topic")
    repo.edit("package.json", "1.0.0", "1.0.1")
    repo.write("CHANGES.rst", "1.0.1\n=====\n")
    extra(repo)
    repo.handover("check", code=0 if extra is nothing else 1)
    assert passes(repo, "Version Packages") == (extra is nothing)


def only_a_release(files, old="1.2.0", new="1.3.0"):
    return is_release(
        list(files),
        lambda path: files[path].replace("@@", old),
        lambda path: files[path].replace("@@", new),
    )


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": '[project]\r\nname = "a"\r\nversion = "@@"\r\n'},
        {"a/__init__.py": "__version__ = '@@'", "docs.py": "release = '@@'"},
        {"a.py": '__version__: str = "@@"'},
        {"VERSION": "@@\n"},
        {"version.go": 'const Version = "v@@"'},
        {"lib/a/version.rb": 'VERSION = "@@".freeze'},
        {"CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(a VERSION @@)"},
        {"pom.xml": "<parent><version>3.0.0</version></parent><version>@@</version>"},
        {"a.csproj": "<VersionPrefix>@@</VersionPrefix>"},
        {"Chart.yaml": "version: 0.1.0\nappVersion: '@@'"},
        {"build.gradle": "plugins {\n  id 'a' version '2.0'\n}\nversion '@@'"},
        {"a/package.json": '{"version": "@@"}', "b/package.json": '{"dependencies": {"a": "^@@"}}'},
    ],
)
def test_the_forms_of_a_release(files):
    assert only_a_release(files)
    assert only_a_release(files, "1.3.0-SNAPSHOT", "1.3.0rc1")


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": "TIMEOUT = @@"},
        {"a.py": "MIN_TLS_VERSION = @@"},
        {"a.py": 'if version >= "@@":'},
        {"a.py": 'if version == "@@":'},
        {"requirements.txt": "requests==@@"},
        {"package.json": '{"version": "2.0.0", "dependencies": {"a": "@@"}}'},
        {"Cargo.toml": '[dependencies]\nserde = { version = "@@" }'},
        {"Cargo.toml": '[dependencies.serde]\nversion = "@@"'},
        {"pom.xml": "<dependencies><dependency><version>@@</version></dependency></dependencies>"},
        {"ci.yml": "  with:\n    version: @@\n"},
        {"ci.yml": "python-version: @@"},
        {"VERSION": "@@", "run.sh": "only its mode has changed"},
    ],
)
def test_other_numbers_are_work(files):
    assert not only_a_release(files)


def test_a_version_may_be_a_tuple():
    assert only_a_release({"a.py": "VERSION = (@@)"}, "1, 2, 0", "1, 3, 0")
    assert not only_a_release({"a.py": "MIN_VERSION = (@@)"}, "1, 2, 0", "1, 3, 0")


def test_a_release_does_not_cover_another_number():
    old = {"VERSION": "1.2.0", "a.py": "TIMEOUT = 1.5"}
    new = {"VERSION": "1.3.0", "a.py": "TIMEOUT = 2.5"}
    assert not is_release(list(old), old.get, new.get)
