"""The commit rule, through the installed hook wherever git's own behaviour matters."""

import pytest

from handover.gate.commit import check_staged
from handover.model import Caller, Item
from scratch import PERSON, Scratch

AGENT = Caller("claude", "session-one")
LEDGER = "packages/billing/HANDOVER.md"


def found(repo, caller=PERSON, message=""):
    repo.git("add", "-A")
    return [(f.rule, f.level) for f in check_staged(repo.project(), caller, message)]


REFUSED = [("entry-required", "error")]


def test_work_is_refused_until_it_has_an_entry_which_later_commits_share(shop):
    shop.work()
    refusal = shop.commit(code=1).stderr
    assert "packages/billing/invoice.py" in refusal
    assert "handover add --completed" in refusal
    assert "--no-verify" not in refusal
    shop.handover("add", "--completed", "Invoices are rounded half to even.")
    shop.commit()
    shop.work()
    assert shop.commit().stderr == ""


@pytest.mark.parametrize("path", ["README.md", "docs/a/b.png", "uv.lock", "web/package-lock.json"])
def test_exempt_files_need_no_entry(shop, path):
    shop.work(path)
    assert found(shop) == []


@pytest.mark.parametrize("path", ["größe/naïve ü.py", "caf\udce9.py", 'a "b"\n*.py'])
def test_unusual_paths_are_work_and_fit_in_a_scope(shop, path):
    shop.work(path)
    shop.commit(code=1)
    shop.handover("add", "--completed", "The odd file has a home.")
    shop.commit()
    assert shop.state().records[0].entry.scope == (path,)


def test_commit_all_sees_what_it_stages(shop):
    shop.work()
    shop.git("commit", "-am", "Work", code=1)
    shop.add()
    shop.git("commit", "-am", "Work")


def test_commit_of_a_path_leaves_the_staged_entry_out(shop):
    shop.work()
    shop.add()
    refusal = shop.run("git", "commit", "-m", "Work", "packages/billing/invoice.py", code=1)
    assert f"git add {LEDGER}" in refusal.stderr
    shop.git("commit", "-m", "Work", "packages/billing")


def test_amending_a_commit(shop):
    shop.work()
    shop.git("commit", "-a", "--amend", "--no-edit", code=1)
    shop.add()
    shop.commit()
    shop.work()
    shop.git("commit", "-a", "--amend", "--no-edit")


def test_first_commit(empty_repo):
    empty_repo.handover("init")
    empty_repo.work("app.py")
    empty_repo.commit(code=1)
    assert empty_repo.add().path == "HANDOVER_LOG.md"
    empty_repo.commit()


def linked_worktree(shop):
    shop.git("worktree", "add", "-q", "../linked")
    return Scratch(shop.root.parent / "linked")


def detached(shop):
    shop.git("checkout", "-q", "--detach")
    return shop


def split_index(shop):
    shop.git("update-index", "--split-index")
    return shop


def sparse_index(shop):
    shop.git("sparse-checkout", "set", "--sparse-index", "packages/billing")
    assert not (shop.root / ".handover/config.yaml").exists()
    return shop


def sparse_branch(shop):
    shop.git("switch", "-qc", "topic")
    return sparse_index(shop)


def cloned(shop, *options):
    shop.add(hours_ago=50, module="packages/auth")
    shop.commit()
    shop.publish()
    clone = shop.origin.clone("clone", *options)
    clone.handover("init")
    return clone


def partial_clone(shop):
    return cloned(shop, "--filter=blob:none", "--sparse")


def autocrlf(shop):
    return cloned(shop, "--config", "core.autocrlf=true")


def shallow_clone(shop):
    return cloned(shop, "--depth=1")


@pytest.mark.parametrize(
    "arrange",
    [linked_worktree, detached, split_index, sparse_index, sparse_branch, autocrlf, shallow_clone],
)
def test_checkouts_of_every_kind(shop, arrange):
    repo = arrange(shop)
    here = "packages/billing"
    repo.work()
    repo.git("commit", "-am", "Work", cwd=here, code=1)
    repo.handover("add", "--completed", "Invoices are rounded half to even.", cwd=here)
    repo.git("commit", "-am", "Work", cwd=here)
    repo.work()
    repo.git("commit", "-am", "More", cwd=here)
    assert repo.state().records[0].ledger == LEDGER
    assert repo.git("status", "--porcelain") == ""


def test_a_partial_clone_appends_to_the_ledger_that_it_has_not_fetched(shop):
    clone = partial_clone(shop)
    clone.work("tool.py")
    clone.git("add", "tool.py")
    clone.git("commit", "-m", "Work", code=1)
    clone.add(module="packages/auth")
    clone.git("commit", "-m", "Work")
    assert clone.git("show", "HEAD:packages/auth/HANDOVER.md").count("### 📝") == 2


def test_a_submodule_moving_is_work_and_its_own_commits_are_not_gated(shop):
    library = Scratch.create(shop.root.parent / "library")
    library.work("lib.py")
    library.commit()
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.root), "vendor")
    shop.add(hours_ago=9)
    shop.commit()
    inside = Scratch(shop.root / "vendor")
    inside.work("lib.py")
    assert found(shop) == []
    inside.commit()
    shop.commit(code=1)


def test_a_trunk_with_another_name(repo):
    repo.git("branch", "-m", "stable")
    repo.set_up()
    repo.work()
    assert repo.add().path == LEDGER
    repo.commit()
    repo.git("switch", "-qc", "main")
    repo.work()
    repo.commit(code=1)


def test_merges_rebases_cherry_picks_and_reverts_pass(shop):
    shop.git("branch", "topic")
    shop.work()
    shop.add(hours_ago=30)
    shop.commit()
    landed = shop.git("rev-parse", "HEAD")
    shop.git("switch", "-q", "topic")
    shop.work()
    shop.commit("Try\n\nHandover-Skip: an experiment")
    for command in (["merge", "main"], ["cherry-pick", landed], ["rebase", "main"]):
        shop.git(*command, code=1)
        shop.work()
        shop.commit()
        shop.git("rebase", "--abort", code=None)
        shop.git("reset", "-q", "--hard", "topic@{1}" if command[0] != "rebase" else "HEAD")
    shop.git("switch", "-q", "main")
    shop.git("revert", "--no-commit", landed)
    shop.git("commit", "--no-edit")


@pytest.mark.parametrize(
    ("entry", "caller", "expected"),
    [
        ({"hours_ago": 3}, PERSON, []),
        ({"hours_ago": 5}, PERSON, REFUSED),
        ({"hours_ago": -5}, PERSON, REFUSED),
        ({"caller": AGENT}, AGENT, []),
        ({"caller": AGENT}, PERSON, []),
        ({}, AGENT, []),
        ({"caller": AGENT}, Caller("claude", "session-two"), REFUSED),
    ],
)
def test_whose_entry_it_is(shop, entry, caller, expected):
    shop.add(scope=("packages/",), **entry)
    shop.commit()
    shop.work()
    assert found(shop, caller) == expected


def test_another_authors_entry_does_not_count(shop):
    shop.add()
    shop.commit()
    shop.git("config", "user.name", "Kim Example")
    shop.work()
    assert found(shop) == REFUSED


def test_a_branch_needs_an_entry_that_the_trunk_lacks(shop):
    shop.add()
    shop.commit()
    shop.git("switch", "-qc", "topic")
    shop.work()
    assert found(shop) == REFUSED


def test_on_a_branch_an_older_entry_passes_for_a_person_only(shop):
    shop.git("switch", "-qc", "topic")
    shop.work()
    entry = shop.add(hours_ago=100).entry
    shop.commit()
    shop.work()
    assert found(shop) == [("entry-stale", "warning")]
    assert found(shop, AGENT) == REFUSED
    shop.handover("amend", entry.id, "--completed", "Credit notes are rounded too.")
    assert found(shop, AGENT) == []


def test_a_typed_entry_counts(shop):
    shop.work()
    typed = "## [2026-01-05 9:30] agent: Kim | task: vat\n* **scope:** packages/billing\n"
    shop.write(LEDGER, typed + "* **completed:** VAT is charged by the buyer's country.\n")
    assert found(shop) == []


@pytest.mark.parametrize(
    "addition",
    [
        "\n",
        "\nSome loose words.\n",
        "\n### [2026-12-01 10:00] Agent: a | Task: t\n- **Scope**: a\n- **Completed**: TODO\n",
        "\n### [2026-12-01 10:00] Agent: a | Task: t\n- **Scope**: a\n- **Completed**:\n",
        "\n### [2020-12-01 10:00] Agent: a | Task: t\nScope: a\nCompleted: vat is due\n",
    ],
)
def test_touching_the_ledger_is_not_an_entry(shop, addition):
    shop.work()
    shop.add("Vat is due.", hours_ago=9)
    shop.commit()
    shop.work()
    shop.write(LEDGER, shop.read(LEDGER) + addition)
    assert REFUSED[0] in found(shop)


def test_a_fold_or_a_tick_is_not_an_entry(shop):
    shop.git("switch", "-qc", "topic")
    shop.work()
    shop.add(hours_ago=9, backlog=(Item("Round credit notes."),))
    shop.commit()
    shop.git("switch", "-q", "main")
    shop.git("merge", "topic")
    shop.handover("fold")
    shop.edit(LEDGER, "[ ]", "[x]")
    assert found(shop) == []
    shop.work()
    assert found(shop) == REFUSED


def test_a_skip_needs_a_reason_and_the_verbose_diff_gives_none(shop):
    shop.work()
    assert found(shop, message="Fix\n\nHandover-Skip: a typo") == []
    assert found(shop, message="Fix\n\nHandover-Skip:\n") == REFUSED
    assert found(shop, message="Squashed:\n\n    Fix\n\n    Handover-Skip: a typo") == REFUSED
    assert found(shop, message="This reverts commit 1234567.") == REFUSED
    scissors = f"# {'-' * 24} >8 {'-' * 24}"
    assert found(shop, message=f"Fix\n{scissors}\n Handover-Skip: in the diff") == REFUSED


def test_removing_a_branchs_only_entry_is_refused(shop):
    shop.git("switch", "-qc", "topic")
    shop.work()
    path = shop.add().path
    shop.commit()
    shop.git("rm", path)
    assert found(shop) == REFUSED


def test_contracts_and_required_files(shop):
    shop.configure("required_files: [README.md]\ncontracts: [{when: '*.sql', update: docs/}]\n")
    shop.work("schema.sql")
    assert shop.add().ledger == "HANDOVER_LOG.md"
    assert found(shop) == [("contracts", "error")]
    shop.work("docs/schema.md")
    shop.commit()
    shop.work("schema.sql")
    assert found(shop) == []
    shop.git("rm", "README.md")
    assert found(shop) == [("required-files", "error")]


def test_warnings_and_their_levels(shop):
    shop.work()
    shop.add("Changed `invoice.py` and tax/rates.py", decisions=(Item("Use decimals."),))
    shop.work("packages/auth/login.py")
    rules = ["files-only", "decision-reason", "scope"]
    assert found(shop) == [(rule, "warning") for rule in rules]
    shop.configure("rules:\n  scope: error\n  files-only: off\n")
    assert found(shop) == [("decision-reason", "warning"), ("scope", "error")]


def test_the_hook_imports_no_heavy_library(shop):
    shop.work()
    shop.add()
    imported = shop.commit(env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "handover.gate.commit" in imported
    for library in ("typer", "pydantic", "ruamel", "jinja2", "dulwich", "pathspec", "dataclasses"):
        assert f" {library}" not in imported


@pytest.mark.parametrize("name", ["Zoë O'Neil-Smith", "李 Wei", "Sam -- Example", "sam"])
def test_an_author_of_any_name_shares_an_entry_between_commits(shop, name):
    shop.git("config", "user.name", name)
    shop.add(scope=("packages/",))
    shop.commit()
    shop.work()
    assert found(shop) == []
