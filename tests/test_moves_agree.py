"""`brief`, `fold` and `map audit` give one answer to where a folder went."""

import pytest

from handover.model import Item

OLD, NEW = "packages/old", "packages/new"


def move(repo, names, folder=NEW):
    (repo.root / folder).mkdir(exist_ok=True)
    repo.git("mv", *(f"{OLD}/{name}.py" for name in names), folder)


def two_of_five(repo):
    move(repo, "ab")
    repo.git("rm", "-rq", OLD)
    repo.commit()


def one_of_five(repo):
    move(repo, "a")
    repo.git("rm", "-rq", OLD)
    repo.commit()


def after_a_clear_out(repo):
    repo.git("rm", "-q", *(f"{OLD}/{name}.py" for name in "abcd"))
    repo.commit()
    move(repo, "e")
    repo.commit()


def bit_by_bit(repo):
    for names in ("ab", "cd"):
        move(repo, names)
        repo.commit()
    repo.git("rm", "-rq", OLD)
    repo.commit()


def without_git(repo):
    (repo.root / OLD).rename(repo.root / NEW)


@pytest.mark.parametrize(
    ("change", "moved"),
    [
        (two_of_five, True),
        (one_of_five, False),
        (after_a_clear_out, True),
        (bit_by_bit, True),
        (without_git, True),
    ],
)
def test_every_command_follows_a_folder_or_none_does(repo, change, moved):
    for name in "abcde":
        repo.write(f"{OLD}/{name}.py", f"{name} = '{name * 200}'\n")
    repo.write("AGENTS.md", f"The code is in `{OLD}/`.\n")
    repo.commit()
    repo.git("switch", "-qc", "topic")
    repo.add(scope=(f"{OLD}/",), module=OLD, warnings=(Item("An old trap."),))
    repo.commit()
    change(repo)

    assert ("An old trap" in repo.handover("brief", NEW).stdout) == moved
    assert (f"moved to {NEW}" in repo.handover("map", "audit", code=1).stdout) == moved
    repo.handover("fold", "--all")
    assert (repo.root / NEW / "HANDOVER.md").exists() == moved
