"""The `plan` commands, and the other commands that show plans."""

import json
import shlex

import pytest

from handover import mcp
from handover.model import Item

INVOICE = "packages/billing/invoice.py"
TOKEN = "ghp_" + "Zx81Qm4Lr7Vb2Nc9Ks5Td3Wf6Hj0Pg8Ya1Ue"


def test_from_the_template_to_the_ledger(plans):
    repo = plans.repo
    made = repo.json(
        "plan", "new", "Round totals once", "--file", "invoice.py", cwd="packages/billing"
    )
    assert made["path"].startswith(".handover/plans/20") and made["path"].endswith(
        f"-topic-{made['id']}.md"
    )
    text = repo.read(made["path"])
    for part in (f"- `{INVOICE}`", "## Steps", "boundaries", "fails first", "## Risks", "veto"):
        assert part in text
    assert (made["status"], made["steps"]) == ("draft", [])

    repo.edit(made["path"], "## Steps\n", "## Steps\n\n- [ ] Round\n- [ ] Tell the auditors\n")
    repo.write(
        made["path"], repo.read(made["path"]) + "\n- Half to even. **Why:** the bank does.\n"
    )
    assert repo.json("plan", "approve")["approval"]["by"] == "Sam Example"
    repo.edit(made["path"], "[ ] Round\n", "[X] Round\n")
    assert "approved by Sam Example" in repo.handover("plan", "show").stdout

    repo.work()
    assert "1 decision and 1 to-do" in repo.handover("plan", "done").stdout
    entry = repo.state().records[0].entry
    assert [(item.text, item.why) for item in entry.decisions] == [
        ("Half to even.", "the bank does.")
    ]
    assert [item.text for item in entry.backlog] == ["Tell the auditors"]
    assert [(p["status"], p["approved"]) for p in repo.json("plan", "list")["plans"]] == [
        ("done", True)
    ]
    assert "already done" in repo.handover("plan", "done", code=2).stderr
    repo.commit()


def test_done_adds_to_the_sessions_entry(plans):
    plan, entry = plans.approved(), plans.repo.add("Totals are exact.").entry
    after = plans.done().entry.entry
    assert after.id == entry.id
    assert after.completed.endswith(f"Finished plan {plan.id} but for 2 steps: Round totals once")


def test_a_new_plan_gets_the_live_notes_about_its_files(plans):
    repo = plans.repo
    notes = [Item(text, about=(INVOICE,)) for text in ("Totals are cached.", "An old trap.")]
    other = Item("Logins expire.", about=("packages/auth/login.py",))
    entry = repo.add(
        warnings=(*notes, other), decisions=(Item("Use cents.", "Floats drift.", about=(INVOICE,)),)
    ).entry
    repo.add(closes=(Item(f"{entry.id}.w2"),))
    plan = plans.new()
    assert plan.text.endswith(
        f"- Warning `{entry.id}.w1`: Totals are cached.\n"
        f"- Decision `{entry.id}.d1`: Use cents. **Why:** Floats drift.\n"
    )
    assert [item.text for item in plan.outline.decisions] == ["Round half to even."]
    repo.write(plan.path, f"{plan.text}- [ ] An afterthought\n")
    assert repo.json("plan", "show")["steps"][-1]["text"] == "An afterthought"
    assert repo.json("search", "cached")["documents"] == []


@pytest.mark.parametrize("variable", ["CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI", "OPENCODE"])
def test_an_agent_cannot_approve(plans, variable):
    plans.new()
    refusal = plans.repo.handover("plan", "approve", env={variable: "1"}, code=1).stderr
    assert "only a person" in refusal
    assert plans.status() == "draft"


def test_an_approval_does_not_come_along_with_a_text(plans):
    copy = plans.repo.json("plan", "new", "--from", plans.approved().path)
    assert (copy["status"], copy["approval"]) == ("draft", None)


def test_of_two_drafts_one_must_be_named(plans):
    first, second = plans.new(), plans.new("# Another")
    assert "any of the plans" in plans.repo.handover("plan", "approve", code=2).stderr
    plans.repo.handover("plan", "approve", first.id[:6])
    assert (plans.status(first.path), plans.status(second.id)) == ("approved", "draft")


def test_a_file_that_someone_wrote_is_a_plan_and_keeps_its_line_endings(plans):
    plans.repo.write(".handover/plans/README.md", "# Our plans\n")
    plans.repo.write(".handover/plans/My plan.md", "\ufeff# Round\r\n\r\n- [ ] Once\r\n")
    plan = plans.approve()
    assert (plan.id, plan.status) == ("My plan", "approved")
    assert plans.repo.read(plan.path).endswith("-->\r\n\r\n# Round\r\n\r\n- [ ] Once\r\n")


@pytest.mark.parametrize(
    "arguments, stdin, message",
    [
        ("show", "", "this branch has no plan\n  Start one with"),
        ("approve nope", "", "no plan has the id 'nope'\n  `handover plan list`"),
        ("new --from -", " \n", "standard input: it has no goal"),
        ("new --from -", "x" * 200_001, "standard input: larger than"),
        ("new --from gone.md", "", "gone.md: No such file"),
        ("new Goal --from -", "# Goal", "--from gives the whole plan"),
    ],
    ids=range(6),
)
def test_bad_input(plans, arguments, stdin, message):
    assert message in plans.repo.handover("plan", *arguments.split(), stdin=stdin, code=2).stderr
    assert not (plans.repo.root / ".handover/plans").exists()


def test_an_empty_template_cannot_be_approved(plans):
    plans.repo.handover("plan", "new")
    assert "it has no goal" in plans.repo.handover("plan", "approve", code=2).stderr


@pytest.mark.parametrize(
    "damage, problem",
    [
        (lambda text: text.replace("{", "", 1), ":1: the comment line is damaged"),
        (lambda text: text.replace("# Round", "<<<<<<< HEAD\n# Round"), ":3: unresolved conflict"),
        (lambda text: text.encode("utf-16"), ":1: not UTF-8"),
        (lambda text: text.replace("once", "é").encode("latin-1"), ":3: not UTF-8"),
    ],
)
def test_a_broken_plan_is_named_and_hides_no_other(plans, damage, problem):
    repo, broken, sound = plans.repo, plans.new(), plans.new("# Another")
    repo.write(broken.path, damage(broken.text))
    assert broken.path + problem in repo.handover("plan", "show", broken.id, code=2).stderr
    listed = repo.handover("plan", "list")
    assert sound.id in listed.stdout and broken.path + problem in listed.stderr
    assert broken.path + problem in repo.handover("report").stderr
    assert problem in str(plans.fire("start"))
    assert "[plan-malformed]" in repo.commit(code=1).stderr


def test_a_link_is_not_followed(plans, home):
    (home / "private.md").write_text("# Private\n")
    (plans.repo.root / plans.new().path).with_name("link.md").symlink_to(home / "private.md")
    assert "not a plain file" in plans.repo.handover("plan", "show", "link", code=2).stderr


def test_a_secret_is_refused_at_every_door(plans):
    repo = plans.repo
    refusal = repo.handover(
        "plan", "new", "--from", "-", stdin=f"# Go\n\nUse {TOKEN}", code=1
    ).stderr
    assert "standard input:3: it holds a secret" in refusal
    plan = plans.new("# Go\n")
    repo.write(plan.path, f"{plan.text}Use {TOKEN}\n")
    for said in (
        repo.handover("plan", "approve", code=1).stderr,
        repo.handover("validate", code=1).stdout,
        repo.commit("Plan\n\nHandover-Skip: only a plan", code=1).stderr,
    ):
        assert f"{plan.path}:4:" in said and "secret" in said and TOKEN not in said


def test_fold_moves_what_is_done_and_landed_and_search_and_why_still_find_it(plans):
    repo, plan = plans.repo, plans.approved()
    repo.work()
    plans.done()
    repo.commit()
    assert repo.json("fold")["plans"] == []
    repo.git("switch", "-qc", "parallel", "main")
    other = plans.new("# Another")
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "topic")
    moved = plan.path.replace("plans/", "plans/done/")
    assert repo.json("fold", "--dry-run")["plans"][0]["target"] == moved
    assert f"Moved plan {plan.id}" in repo.handover("fold").stdout
    repo.commit()
    repo.git("merge", "-q", "--no-edit", "parallel")
    assert (repo.root / other.path).is_file() and not (repo.root / plan.path).exists()

    (found,) = repo.json("search", "auditors")["documents"]
    assert (found["path"], found["kind"], found["status"]) == (moved, "plan", "done")
    assert [named["path"] for named in repo.json("why", INVOICE)["plans"]] == [moved]
    assert "Plans that name it" in repo.handover("why", f"{INVOICE}:1").stdout
    assert repo.json("why", "packages/auth/login.py")["plans"] == []


def test_search_takes_no_section_for_a_plans_title(plans):
    plans.new("## Goal\n\nRound once\n\n## Steps\n\n- [ ] Tell the auditors\n")
    (found,) = plans.repo.json("search", "auditors")["documents"]
    assert found["heading"] == "Steps"


def test_the_report_sets_the_plan_beside_the_work(plans):
    repo, plan = plans.repo, plans.approved()
    repo.edit(plan.path, "[ ] Round", "[x] Round")
    repo.work()
    repo.work("packages/auth/login.py")
    text = repo.handover("report").stdout
    assert "## Plan: Round totals once" in text and "1 of 2 steps done" in text
    assert f"- [x] Round in `{INVOICE}`\n- [ ] Tell the auditors" in text
    assert "**Changed, and not named in the plan:** `packages/auth/login.py`\n" in text
    repo.edit(plan.path, "auditors", "press")
    assert "**changed since it was approved**" in repo.handover("report").stdout


def test_jobs_follow_the_modules_dependencies(plans):
    repo = plans.repo
    uses = {"core": [], "client": ["core"], "web": ["client"], "cli": ["core"]}
    for name, used in uses.items():
        manifest = {"name": name, "dependencies": dict.fromkeys(used, "*")}
        repo.write(f"packages/{name}/package.json", json.dumps(manifest))
    plans.new(
        "# Rates\n- [ ] Show it in `packages/web/rate.ts`\n"
        "- [ ] Add the user's `--rate` to the CLI\n"
        "- [ ] Compute it\n  - in packages/core/rate.ts\n"
        "- [x] Fix `packages/auth/`\n- [ ] Announce it\n"
    )
    shown = repo.json("plan", "show", "--jobs")
    assert [(job["stage"], job["module"], job["after"]) for job in shown["jobs"]] == [
        (1, "packages/core", []),
        (2, "packages/cli", ["packages/core"]),
        (2, "packages/web", ["packages/core"]),
    ]
    assert shown["other_steps"] == ["Announce it"]
    assert "Stage 2: these can run side by side" in repo.handover("plan", "show", "--jobs").stdout
    packet = repo.handover(*shlex.split(shown["jobs"][1]["command"])[1:]).stdout
    assert "Add the user's `--rate` to the CLI" in packet


def test_mcp_writes_and_reads_and_cannot_approve(plans, monkeypatch):
    monkeypatch.chdir(plans.repo.root)
    id = json.loads(mcp.write_plan(plans.TEXT))["id"]
    approved = plans.approve()
    assert json.loads(mcp.write_plan(plans.TEXT.replace("[ ]", "[x]"), id))["status"] == "approved"
    assert json.loads(mcp.write_plan("# Drop the table", id))["status"] == "changed"
    assert json.loads(mcp.show_plan())["text"] == "# Drop the table\n"
    other = json.loads(mcp.write_plan("# Another"))["id"]
    assert json.loads(mcp.write_plan(approved.text, other))["status"] == "draft"
