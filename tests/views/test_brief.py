import re
import shlex
import shutil
import sys

import history
import pytest

from handover.errors import HandoverError
from handover.files import shipped
from handover.ledger.index.state import Index
from handover.model import Item
from handover.project import Project
from handover.render import estimate_tokens
from handover.views.brief.build import brief

BILLING, AUTH = "packages/billing/", "packages/auth/"


def test_a_module_gets_its_own_knowledge_and_the_whole_repositorys(book):
    book.write("AGENTS.md", "Root\n")
    book.write("packages/billing/AGENTS.md", "Billing\n")
    book.note(".", rules="Never log card numbers.")
    book.note(AUTH, warnings="Sessions expire early.")
    book.note(
        completed="Totals round half up.",
        warnings="The sandbox key differs.",
        decisions=Item("Store cents.", why="floats drift."),
        backlog=[Item("Tidy the names.", priority="low"), Item("Add alerts.", priority="high")],
        proposed="Say so in the map.",
    )
    text = book.brief("packages/billing/invoice.py").text
    wanted = ["# Handover brief", "code beats decisions", "sandbox key", "[high] Add alerts"]
    wanted += ["Tidy", "Store cents. Why: floats drift.", "Never log", "Totals round"]
    wanted += ["`AGENTS.md`", "`packages/billing/AGENTS.md`", "1 proposal", "Nothing was left"]
    assert sorted(wanted, key=text.index) == wanted
    assert "Sessions expire" not in text
    assert "Say so in the map" not in text


def test_what_has_ended_never_appears(book):
    old = book.note(
        decisions="Use floats.",
        warnings=["Flaky clock.", Item("Withdrawn.", struck=True)],
        backlog=["Closed later.", Item("Ticked.", done=True), "Still open."],
    )
    book.note(AUTH, closes=[f"{old}.t1", f"{old}.w1"], supersedes=f"{old}.d1")
    text = book.brief(BILLING).text
    assert re.findall(rf"{old}\.\w+", text) == [f"{old}.t3"]


def test_the_overview_has_global_items_top_todos_and_a_line_per_module(book):
    book.note(BILLING, AUTH, warnings="Deploy both together.")
    book.note(warnings="Only billing cares.", backlog=[f"Chore {n}." for n in range(12)])
    book.note(AUTH, backlog=Item("Rotate the key.", priority="high"))
    book.commit()
    book.write("stray.txt", "Nothing is known of this file.\n")
    made = book.brief()
    assert [item["text"] for item in made.data["warnings"]] == ["Deploy both together."]
    assert made.data["backlog"][0]["text"] == "Rotate the key."
    assert "`packages/billing`: 1 warning, 12 to-dos, 0 decisions" in made.text
    assert made.data["left_out"] == {"backlog": 3, "warnings": 1}
    assert book.brief(budget=None).data["left_out"] == {}


def test_by_default_it_is_about_what_the_branch_changed(book):
    book.note(warnings="Billing bites.")
    book.branch("folded-here")
    book.note(AUTH, completed="Older work.", warnings="Auth bites.")
    book.commit()
    book.git("branch", "-f", "main")
    book.work("packages/auth/login.py")
    own = book.note(AUTH, completed="Half of the login.")
    book.commit()
    book.handover("fold")
    made = book.brief()
    assert [item["text"] for item in made.data["warnings"]] == ["Auth bites."]
    assert [entry["id"] for entry in made.data["in_flight"]] == [own]


@pytest.mark.parametrize("task", ["fix the Billing page", "why do refunds get duplicated?"])
def test_a_task_finds_its_module_by_name_or_by_what_was_written(book, task):
    book.note(decisions="Refunds are idempotent.", warnings="The sandbox is slow.")
    book.note(AUTH, warnings="The session clock drifts.")
    text = book.brief(task=task).text
    assert "Refunds are idempotent." in text
    assert "The sandbox is slow." in text
    assert "session clock" not in text


def test_the_budget_holds_and_no_item_is_cut(book):
    warnings = [f"Warning {n}: {'請求書 ' * (n % 7)}ends here." for n in range(40)]
    book.note(warnings=["Endless " * 2000, *warnings], decisions="Store cents.")
    project, state = book.opened()
    for budget in (45, 60, 100, 249, 250, 400, 2000):
        made = brief(project, state, [BILLING], budget=budget)
        assert estimate_tokens(made.text) <= budget
        shown = re.findall(r"Warning \d+.*", made.text)
        assert all("ends here." in line for line in shown)
        assert len(shown) + made.data["left_out"]["warnings"] == 41
    assert len(shown) == 40
    assert len(brief(project, state, [BILLING], max_bytes=1500).text.encode()) <= 1500
    with pytest.raises(HandoverError, match="too small"):
        brief(project, state, [BILLING], budget=5)


def test_it_ends_with_a_command_that_shows_the_rest(book):
    book.note(warnings=[f"Warning number {n} of many." for n in range(60)])
    short = book.handover("brief", ".", "--budget", "300", cwd="packages/billing").stdout
    command = re.fullmatch(r"Left out: \d+ warnings.* See `handover (.*)`\.", short.split("\n")[-2])
    assert book.handover(*shlex.split(command[1])).stdout.count("of many") == 60


def test_as_of_a_commit(book):
    old = book.note(decisions="Use floats.")
    book.commit()
    book.note(decisions="Store cents.", supersedes=f"{old}.d1")
    book.write("AGENTS.md", "Came later\n")
    book.git("mv", "packages/billing", "packages/money")
    book.commit()
    then = book.json("brief", BILLING, "--at", "HEAD~1")
    assert [(item["text"], item["marks"]) for item in then["decisions"]] == [("Use floats.", [])]
    assert then["maps"] == []
    assert "unknown revision" in book.handover("brief", "--at", "nowhere", code=2).stderr


def test_a_repository_without_commits_or_entries_is_left_untouched(empty_repo):
    assert "Nothing is recorded yet." in empty_repo.handover("brief").stdout
    assert "Nothing found." in empty_repo.handover("search", "anything").stdout
    assert "0 entries" in empty_repo.handover("report").stdout
    assert [path.name for path in empty_repo.root.iterdir()] == [".git"]


def test_a_malformed_entry_is_reported_and_the_rest_is_briefed(book):
    book.note(warnings="Still here.")
    book.write("HANDOVER_LOG.md", "### 📝 [2026-13-45 10:00] Agent: sam | Task: x\n")
    result = book.handover("brief", BILLING)
    assert "Still here." in result.stdout
    assert "HANDOVER_LOG.md:1: warning" in result.stderr


def test_the_shipped_template_gives_the_built_in_layout_and_can_be_changed(book):
    book.note(warnings=[f"Warning {n}." for n in range(30)], decisions="Store cents.")
    built_in = book.brief(BILLING).text
    shutil.copytree(shipped("templates"), book.root / ".handover/templates")
    assert book.handover("brief", BILLING).stdout == built_in
    book.edit(".handover/templates/brief.md.j2", "- {{ line }}", "* {{ line }} {{ 'x' * 80 }}")
    changed = book.handover("brief", BILLING, "--budget", "300").stdout
    assert "* `" in changed
    assert estimate_tokens(changed) <= 300


def test_the_start_hooks_path_loads_no_heavy_library(book):
    book.note(warnings="Light.")
    script = (
        "import sys\nfrom handover.project import Project"
        "\nfrom handover.ledger.index import state; from handover.views.brief import build"
        "\np = Project.open(); assert 'Light' in build.brief(p, state.Index.load(p), ['.']).text"
        "\nprint(*{'typer', 'pydantic', 'jinja2', 'dataclasses', 'Stemmer'} & set(sys.modules))"
    )
    assert book.run(sys.executable, "-c", script).stdout.split() == []


def test_six_months_of_planted_items(tmp_path):
    planted = history.generate(tmp_path / "shop", 1000)
    project = Project.open(tmp_path / "shop")
    state = Index.load(project)
    assert len(state.records) == 1000
    for module in history.MODULES:
        text = brief(project, state, [f"{module}/"]).text
        live = [item for item in planted if item.live and module in item.modules]
        vital = [p for p in live if p.field == "warnings" or p.item.priority == "high"]
        assert vital
        assert [p.ref for p in vital if p.ref not in text or p.item.text not in text] == []
        assert set(re.findall(r"`(\w{8}\.\w\d)`", text)) <= {item.ref for item in live}
        assert estimate_tokens(text) <= 2000
