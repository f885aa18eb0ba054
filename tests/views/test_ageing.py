import shutil
from datetime import timedelta

import pytest

from handover.git import walk
from handover.ledger.write import now
from handover.views.ageing import RecentCommits

INVOICE = "packages/billing/invoice.py"


def program(name, lines=40):
    return "".join(f"{name}_{n} = compute({n}, 'a line of usual length')\n" for n in range(lines))


def test_a_renamed_module_keeps_its_knowledge_wherever_that_is_filed(book):
    book.note(warnings="In its ledger.")
    book.note("packages/billing/", "packages/auth/", warnings="In the global ledger.")
    book.branch("feature")
    book.note(warnings="Still pending.")
    book.commit()
    for old, new in (("billing", "money"), ("money", "pä yments")):
        book.git("mv", f"packages/{old}", f"packages/{new}")
        for _ in ("staged", "committed"):
            made = book.brief(f"packages/{new}/")
            assert len(made.data["warnings"]) == 3
            assert "gone" not in made.text
            book.commit("Rename", "--allow-empty")
    assert len(book.brief("packages/billing/").data["warnings"]) == 3
    assert len(book.json("log", "packages/pä yments")["entries"]) == 3


def test_a_file_is_followed_through_a_move_with_edits(book):
    book.write("tools/sync.py", program("sync"))
    book.note("tools/sync.py", warnings="Needs the VPN.")
    book.commit()
    book.git("mv", "tools/sync.py", "mirror.py")
    book.write("mirror.py", program("sync", 42))
    book.commit()
    assert book.line("VPN", "mirror.py").endswith("; scope moved to mirror.py)")


def test_one_salvaged_file_does_not_carry_a_deleted_folders_knowledge(book):
    for name in "abcd":
        book.write(f"legacy/{name}.py", program(name))
    book.note("legacy/", warnings="Old trap.")
    book.commit()
    book.git("mv", "legacy/a.py", "packages/auth/a.py")
    book.git("rm", "-rq", "legacy")
    book.commit()
    assert "Old trap" not in book.brief("packages/auth/").text
    assert "scope is gone" in book.line("Old trap", ".")


def test_ignored_leftovers_do_not_keep_a_folder_alive(book):
    book.write(".gitignore", "__pycache__\n")
    for folder in ("tools", "legacy"):
        book.write(f"{folder}/run.py", program(folder))
        book.note(f"{folder}/", warnings=f"About {folder}.")
    book.commit()
    book.git("mv", "tools", "scripts")
    book.git("rm", "-rq", "legacy")
    book.commit()
    for folder in ("tools", "legacy"):
        book.write(f"{folder}/__pycache__/run.pyc", "")
    book.write("fresh/src/new.py", "")
    book.note("fresh/", "packages/", warnings="Not committed yet.")
    assert "scope moved to scripts" in book.line("About tools", "scripts/")
    assert "scope is gone" in book.line("About legacy", ".")
    assert "scope" not in book.line("Not committed yet", "fresh/")


def test_a_path_that_comes_back_is_no_longer_gone(book):
    book.note(INVOICE, warnings="Rounds twice.")
    book.commit()
    book.git("rm", "-q", INVOICE)
    book.commit()
    assert "scope is gone" in book.line("Rounds twice")
    book.git("revert", "--no-edit", "HEAD")
    assert "gone" not in book.line("Rounds twice")


def test_neither_a_sparse_checkout_nor_words_nor_a_pattern_are_gone(book):
    book.note(warnings="Hidden.")
    typed = "### [2026-01-05 10:00] Agent: sam | Task: {0}\n- Scope: `{0}`\n- Completed: Typed.\n"
    scopes = ("the public API", "packages/auth/**/*.py")
    book.write("HANDOVER_LOG.md", "".join(typed.format(s) + "- Warning: Typed.\n" for s in scopes))
    book.commit()
    book.git("sparse-checkout", "set", "packages/auth", ".handover")
    assert [item["marks"] for item in book.brief(".").data["warnings"]] == [[], [], []]
    assert len(book.brief("packages/auth/").data["warnings"]) == 1


def test_a_scope_that_git_would_refuse_as_a_path_does_no_harm(book):
    book.git("init", "-q", "vendor")
    book.git("-C", "vendor", "commit", "-q", "--allow-empty", "-m", "Start")
    (book.root / "link").symlink_to("packages")
    scopes = ["vendor/x.py", "link/auth", "../out", "/etc", ":(top)x", ".git/hooks", "x" * 5000]
    typed = "### [2020-01-05 10:00] Agent: a | Task: t{}\n- Scope: `{}`\n- Completed: Done.\n"
    entries = (typed.format(*pair) + "- Warning: Odd.\n" for pair in enumerate(scopes))
    book.write("HANDOVER_LOG.md", "".join(entries))
    book.commit()
    assert len(book.brief(".").data["warnings"]) == len(scopes)
    assert len(book.brief(commit=book.git("rev-parse", "HEAD")).data["warnings"]) == len(scopes)


def test_a_scope_has_changed_much_after_many_commits(book):
    book.note(decisions="Store cents.")
    book.note("packages/auth/", decisions="Hash with argon2.")
    book.write("packages/billing/big.py", program("big", 200))
    book.commit()
    for number in range(1, 11):
        assert number not in (2, 10) or "changed much" not in book.line("Store cents")
        book.work()
        book.commit()
    assert "changed much since, in 10 commits" in book.line("Store cents")
    assert "changed much" not in book.line("argon2", "packages/auth/")


def test_an_entry_of_the_first_commit_or_from_before_the_window_ages_too(book, monkeypatch):
    typed = "### [2020-01-05 10:00] Agent: a | Task: t\n- Scope: `packages/`\n- Completed: Done.\n"
    book.write("HANDOVER_LOG.md", f"{typed}- Decision: Store cents.\n")
    book.git("switch", "-q", "--orphan", "fresh")
    book.write("packages/billing/big.py", program("big", 200))
    book.commit()
    for _ in range(12):
        book.work()
        book.commit()
    book.note(".")
    book.commit()
    assert "in 12 commits" in book.line("Store cents")
    book.commit("Move on", "--allow-empty")
    monkeypatch.setattr("handover.views.ageing.WINDOW", 12)
    assert "in 10 commits" in book.line("Store cents")


def test_or_after_one_rewrite_but_not_its_own(book):
    book.write(INVOICE, program("first", 600))
    book.note(INVOICE, decisions="Store cents.")
    book.commit()
    book.write(INVOICE, program("first", 630))
    book.commit()
    assert "changed much" not in book.line("Store cents")
    book.write(INVOICE, program("second", 40))
    book.commit()
    assert "changed much" in book.line("Store cents")


@pytest.mark.parametrize("landing", ["trunk", "branch", "squash", "fold"])
def test_only_later_work_in_its_scope_outdates_a_validation(book, landing):
    if landing != "trunk":
        book.branch("feature")
    book.work()
    book.note(validation="pytest passed")
    assert "outdated" not in book.line("pytest passed")
    book.commit()
    if landing in ("squash", "fold"):
        book.git("switch", "-q", "main")
        book.git("merge", "--squash", "feature")
        book.commit("Squashed")
    if landing == "fold":
        book.handover("fold")
    book.work("packages/auth/login.py")
    book.write("packages/billing/README.md", "Prose is no work.\n")
    book.commit()
    assert "outdated" not in book.line("pytest passed")
    book.work()
    assert "outdated" in book.line("pytest passed")
    book.note()
    book.commit()
    assert "outdated" in book.line("pytest passed")


@pytest.mark.parametrize("typed", [False, True])
def test_an_entrys_own_commit_is_not_mistaken_for_an_earlier_one_to_its_ledger(book, typed):
    ledger = "packages/billing/HANDOVER.md"
    book.note()
    book.commit("Someone else's", f"--date={now() + timedelta(seconds=30):%c}")
    if typed:
        heading = f"### [{now():%Y-%m-%d %H:%M}] Agent: a | Task: t\n- Scope: packages/billing/\n"
        fields = "- Completed: Done.\n- Decision: Store cents.\n- Validation: pytest passed\n"
        book.write(ledger, f"{book.read(ledger)}\n{heading}{fields}")
    else:
        book.note(decisions="Store cents.", validation="pytest passed")
    book.write(INVOICE, program("big", 600))
    book.commit("Its own", f"--date={now() + timedelta(seconds=40):%c}")
    made = book.brief("packages/billing/").data
    assert [item["marks"] for item in made["decisions"] + made["validation"]] == [[], []]


def test_a_partial_clone_that_is_offline_still_has_its_brief(book):
    for number in range(3):
        book.work()
        book.note(validation=f"Run {number} passed")
        book.commit()
    book.git("config", "uploadpack.allowFilter", "true")
    clone = book.clone("partial", "--filter=blob:none")
    clone.git("remote", "set-url", "origin", (book.root / "absent").as_uri())
    runs = clone.json("brief", "packages/billing")["validation"]
    assert [bool(run["marks"]) for run in runs] == [False, True, True]


def test_renaming_a_module_does_not_make_its_knowledge_young_again(book):
    book.note(decisions="Store cents.")
    book.commit()
    book.write(INVOICE, program("big", 600))
    book.commit()
    book.git("mv", "packages/billing", "packages/money")
    book.commit()
    assert "changed much" in book.line("Store cents", "packages/money/")


@pytest.mark.parametrize(
    ("ledger", "scope", "briefed"),
    [
        ("HANDOVER_LOG.md", "whole repo", [True, True]),
        ("HANDOVER_LOG.md", "Repository-wide", [True, True]),
        ("HANDOVER_LOG.md", "Billing", [True, False]),
        ("packages/billing/HANDOVER.md", "invoice.py", [True, False]),
        ("packages/billing/HANDOVER.md", "all", [True, False]),
    ],
)
def test_a_scope_is_read_as_the_person_who_typed_it_meant_it(book, ledger, scope, briefed):
    heading = "### [2026-01-05 10:00] Agent: sam | Task: t\n"
    book.write(ledger, f"{heading}- Scope: {scope}\n- Completed: Done.\n- Warning: Typed.\n")
    found = [book.brief(path).data["warnings"] for path in (INVOICE, "packages/auth/")]
    assert list(map(bool, found)) == briefed
    assert found[0][0]["marks"] == []


def test_remembered_commits_say_what_git_says_and_spare_asking_it(book, monkeypatch):
    def learn():
        project, state = book.opened()
        recent = RecentCommits(state.places, project.repo.head, 3)
        paths = {INVOICE, "packages/auth"}
        facts = recent.files_changed(paths), recent.lines_changed(recent.steps, paths)
        recent.save()
        return list(recent.steps.values()), facts

    for move in ["", "", "", "", "commit --amend -qm Other", "", "reset -q --hard HEAD~2", ""]:
        if move:
            book.git(*move.split())
        else:
            book.work()
            book.commit()
        remembered = learn()
        shutil.rmtree(book.root / ".handover/local")
        assert learn() == remembered
    asked, touched = [], walk.touched
    monkeypatch.setattr(walk, "touched", lambda *given: asked.append(given[1]) or touched(*given))
    book.commit("One more", "--allow-empty")
    learn()
    assert asked == [[book.git("rev-parse", "HEAD")]]
