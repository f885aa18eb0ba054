"""A clone's files are data: its links lead no write astray, and its local state breaks nothing."""

import ast
import json
import re
from pathlib import Path

import pytest

import handover
from handover import files
from handover.errors import HandoverError

SOURCE = Path(handover.__file__).parent
WRITING_METHODS = {
    *("write_text", "write_bytes", "mkdir", "touch", "unlink", "rmdir", "rename", "chmod"),
    *("symlink_to", "hardlink_to", "FileLock", "rmtree"),
}
WRITING_FUNCTIONS = {
    "os": {"replace", "remove", "removedirs", "makedirs", "symlink", "link", "utime", "truncate"},
    "shutil": {"copy", "copy2", "copyfile", "copytree", "move"},
}
TRANSCRIPT = "## User\n\nNever log the payload, it holds card details.\n\n## Assistant\n\nOk.\n"
MARKER = ".handover/local/sessions/claude-s1/marker.json"
AGENT = {"CLAUDE_CODE_SESSION_ID": "s1", "CLAUDECODE": "1"}


def writes(call):
    *owner, name = ast.unparse(call.func).split(".")
    if name in WRITING_METHODS or name in WRITING_FUNCTIONS.get("".join(owner), ()):
        return True
    if name == "replace":
        # Unlike a text's, a path's takes one argument.
        return len(call.args) == 1 and not call.keywords
    arguments = " ".join(map(ast.unparse, [*call.args, *call.keywords]))
    if owner == ["sqlite3"] and name == "connect":
        return not re.search(r"mode=ro|prepare_file\(|^':memory:'", arguments)
    for_writing = re.search(r"'[rbt]*[wax+][rbt+]*'|O_(WRONLY|RDWR|CREAT)", arguments)
    return name == "open" and bool(for_writing) and "os.devnull" not in arguments


def test_only_one_module_changes_the_disk():
    found = {
        f"{file.relative_to(SOURCE)}:{node.lineno}"
        for file in SOURCE.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Call) and writes(node)
    }
    assert {place for place in found if not place.startswith("files.py:")} == set()
    assert found


def lock(path):
    with files.locked(path):
        pass


@pytest.mark.parametrize("target", ["../outside", ".git", "nested/.GIT"])
@pytest.mark.parametrize(
    "change",
    [
        lambda path: files.write_atomically(path, b""),
        lambda path: files.write_output(path, b""),
        lambda path: files.move(path, path.with_name("new")),
        files.create_once,
        files.make_executable,
        files.make_folder,
        files.prepare_file,
        files.remove_file,
        files.remove_tree,
        lock,
    ],
)
def test_no_change_follows_a_link_out_of_the_working_tree(empty_repo, change, target):
    victim = empty_repo.write(f"{target}/victim", "precious")
    (empty_repo.root / "link").symlink_to(target)
    with pytest.raises(HandoverError, match="link leads outside"):
        change(empty_repo.root / "link/victim")
    assert victim.read_text() == "precious"


def test_a_link_into_another_repository_leads_outside(repo):
    other = repo.clone("other")
    (repo.root / "link").symlink_to(other.root)
    with pytest.raises(HandoverError, match="leads outside"):
        files.write_atomically(repo.root / "link/README.md", b"")


def test_a_link_within_the_tree_is_followed_but_not_to_local_state(repo):
    (repo.root / "CLAUDE.md").symlink_to("README.md")
    repo.project().write("CLAUDE.md", "New")
    (repo.project().local() / "ledger.lock").symlink_to("../../README.md")
    refusal = repo.handover("add", "--completed", "Invoices are rounded.", code=2).stderr
    assert ".handover/local/ledger.lock is a link" in refusal
    assert repo.read("README.md") == "New"


@pytest.mark.parametrize(
    ("link", "command"),
    [
        ("report.html", ["report", "--html", "report.html"]),
        (".handover/local/passes.json", ["compact", "../talk.md"]),
    ],
)
def test_a_command_names_the_link_that_it_refuses(repo, link, command):
    repo.write("../talk.md", TRANSCRIPT)
    repo.project().local()
    (repo.root / link).symlink_to(repo.root.parent / "victim")
    assert f"{link} leads outside" in repo.handover(*command, code=2).stderr
    assert not (repo.root.parent / "victim").exists()


def test_hooks_are_not_installed_through_a_link_in_the_working_tree(repo):
    outside = repo.write("../outside/keep", "").parent
    (repo.root / ".githooks").symlink_to(outside)
    repo.git("config", "core.hooksPath", ".githooks")
    repo.handover("init", code=2)
    assert [file.name for file in outside.iterdir()] == ["keep"]


def start(repo):
    payload = {"session_id": "s1", "cwd": str(repo.root), "source": "startup"}
    return repo.handover("hook", "start", "--agent", "claude", stdin=json.dumps(payload)).stdout


def test_a_marker_with_any_value_of_the_wrong_shape_counts_as_none(shop):
    from handover.agents import sessions
    from handover.model import Caller

    start(shop)
    project, caller = shop.project(), Caller("claude", "s1")
    assert sessions.load(project, caller)
    stored = json.loads(shop.read(MARKER))
    for key in stored["marker"]:
        for wrong in (-5, 1e300, "\0", [[]], {"a": []}):
            shop.write(MARKER, json.dumps(stored | {"marker": stored["marker"] | {key: wrong}}))
            assert sessions.load(project, caller) is None, (key, wrong)
    shop.write(MARKER, "[" * 100_000)
    shop.handover("check", env=AGENT)


def test_files_and_folders_in_each_others_places_are_discarded(shop):
    shop.write("../talk.md", TRANSCRIPT)
    files.remove_tree(shop.root / ".handover/local")
    for folder in ("sessions", "proposals", "fired"):
        shop.write(f".handover/local/{folder}", "a file")
    for file in ("ledger.lock", "passes.json", "config.cache", ".gitignore"):
        shop.write(f".handover/local/{file}/inside", "")
    assert "Handover brief" in start(shop)
    shop.handover("compact", "../talk.md")
    shop.handover("add", "--completed", "Invoices are rounded.")
    assert (shop.root / MARKER).is_file()


@pytest.mark.parametrize("module", ["my app", "-x", "$(touch run)"])
def test_a_printed_command_works_when_pasted_in_any_folder(shop, module):
    shop.work(f"{module}/app.py")
    lock_file = shop.write(".git/index.lock", "")
    arguments = [f"--module=../{module}", "--completed", "The app starts."]
    advice = shop.handover("add", *arguments, cwd="packages").stderr
    lock_file.unlink()
    shop.run("sh", "-c", re.search("run: (.*)", advice)[1], cwd="packages")
    assert shop.git("diff", "--cached", "--name-only") == f"{module}/HANDOVER.md"
