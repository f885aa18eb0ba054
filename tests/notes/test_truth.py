"""The question at the change, and the states that `verify` gives."""

import pytest

from handover.gate.commit import check_session, check_staged
from handover.gate.push import check_base
from handover.ledger.index.state import Index
from handover.ledger.write import close, confirm
from handover.model import Caller, Item
from handover.views.verify import verify

WAITS = "`retry_upload` waits 30 seconds for the bucket."
CUTS = "`Session.read` cuts the output at `LIMIT`."
PERSON = Caller()


def states(repo, *paths):
    checked = verify(Index.load(repo.project()), paths, everything=True)
    return {one.item.ref: one.state for one in checked}


def asked(findings):
    return [found.message.split()[0] for found in findings if found.rule == "knowledge-touched"]


def test_verify_names_the_commit_and_a_confirmation_starts_afresh(tools):
    waits, vague = tools.note(WAITS), tools.note("Staging forgets things.")
    assert states(tools) == {waits: "holds", vague: "unknown"}
    assert tools.json("verify")["items"] == []
    tools.edit(tools.FILE, "timeout=30", "timeout=60")
    tools.save()
    culprit = tools.git("rev-parse", "--short=10", "HEAD")
    tools.edit(tools.FILE, "self.pipe = None", "del self.pipe")
    tools.save()
    [item] = tools.json("verify")["items"]
    assert (item["ref"], item["kind"], item["state"]) == (waits, "warning", "changed")
    assert item["about"] == ["tools/session.py#retry_upload"]
    assert item["reason"].endswith(f"({culprit})")
    assert culprit in tools.handover("verify", "tools").stdout
    assert states(tools, "packages/billing/") == {vague: "unknown"}
    confirm(tools.project(), [waits], PERSON)
    assert states(tools)[waits] == "holds"
    tools.save()
    tools.edit(tools.FILE, "retry_upload", "send")
    assert states(tools)[waits] == "gone"


def test_confirming_one_item_of_an_entry_leaves_the_others_in_doubt(tools):
    id = tools.add(warnings=(Item(WAITS), Item(CUTS))).entry.id
    tools.save()
    tools.edit(tools.FILE, "timeout=30", "timeout=60")
    tools.edit(tools.FILE, "[:LIMIT]", "[-LIMIT:]")
    assert confirm(tools.project(), [f"{id}.w1"], PERSON).entry.id == id
    expected = {f"{id}.w1": "holds", f"{id}.w2": "changed"}
    assert states(tools) == expected
    tools.save()
    assert states(tools) == states(tools.clone("fresh")) == expected


def test_a_shallow_clone_cannot_tell_until_it_is_deepened(tools):
    ref = tools.note(WAITS)
    tools.edit(tools.FILE, "timeout=30", "timeout=60")
    tools.save()
    shallow = tools.clone("shallow", "--depth=1")
    assert states(shallow) == {ref: "unknown"}
    shallow.git("fetch", "-q", "--unshallow")
    assert states(shallow) == {ref: "changed"}


@pytest.mark.parametrize("level", ["warning", "error"])
@pytest.mark.parametrize("answer", [confirm, close])
def test_every_check_asks_until_it_is_answered(tools, level, answer):
    tools.configure(f"rules: {{knowledge-touched: {level}}}\n")
    waits, _ = tools.note(WAITS), tools.note(CUTS)
    tools.git("switch", "-qc", "topic")
    tools.edit(tools.FILE, "    for attempt", "    connect()\n    for attempt")
    assert asked(tools.add().findings) == [waits]

    def in_every_check():
        tools.git("add", "-A")
        found = [
            check_session(tools.project(), PERSON, None),
            check_staged(tools.project(), PERSON),
        ]
        tools.save()
        found.append(check_base(tools.project(), "main"))
        tools.git("reset", "-q", "--soft", "HEAD^")
        return [finding for findings in found for finding in findings]

    found = in_every_check()
    assert asked(found) == [waits] * 3
    assert {(f.level, f.path, f.line) for f in found} == {(level, tools.FILE, 16)}
    answer(tools.project(), [waits], PERSON)
    assert in_every_check() == []


def test_moving_and_reformatting_ask_nothing(tools):
    tools.note(WAITS)
    tools.git("mv", "tools", "shell")
    tools.edit("shell/session.py", "(timeout=30)", "(\n            timeout=30,\n        )")
    assert asked(tools.add().findings) == []


def test_work_that_was_committed_before_its_entry_is_asked_about(tools):
    ref = tools.note("Make `retry_upload` sleep.", field="backlog")
    tools.edit(tools.FILE, "return False", "return None")
    tools.save()
    [question] = tools.add().findings
    assert question.message.startswith(ref) and "done now?" in question.message
    assert f"handover close {ref}" in question.hint


def test_at_most_five_are_asked(tools):
    tools.add(warnings=tuple(Item(f"`retry_upload` has fault {n}.") for n in range(7)))
    tools.save()
    tools.edit(tools.FILE, "return False", "return None")
    findings = tools.add().findings
    assert len(asked(findings)) == 5
    assert "2 more items" in findings[-1].hint


def test_an_agent_is_asked_once_within_the_block_and_never_blocked_for_it(tools, agent):
    ref = tools.note(WAITS)
    agent.start()
    tools.edit(tools.FILE, "timeout=30", "timeout=60")
    assert f"handover confirm {ref}" in agent.fire("stop")
    assert asked(tools.add(caller=Caller("claude", agent.id)).findings) == []
    assert agent.fire("stop") == ""


def test_the_commit_hook_asks_only_where_the_rule_refuses(tools):
    tools.set_up()
    ref = tools.note(WAITS)
    tools.edit(tools.FILE, "timeout=30", "timeout=60")
    tools.add()
    assert ref not in tools.commit().stderr
    tools.configure("rules: {knowledge-touched: error}\n")
    tools.edit(tools.FILE, "timeout=60", "timeout=90")
    assert f"handover confirm {ref}" in tools.commit(code=1).stderr


def test_verify_gives_no_all_clear_for_what_it_did_not_look_at(tools):
    ref = tools.note(WAITS)
    tools.edit(tools.FILE, "timeout=30", "timeout=60")
    tools.save()
    assert ref in tools.handover("verify", f"{tools.FILE}#retry_upload").stdout
    assert "tool does not exist" in tools.handover("verify", "tool").stderr
    shallow = tools.clone("shallow", "--depth=1").handover("verify")
    assert "lacks the history to check 1 item" in shallow.stderr
    assert "that could be checked" in shallow.stdout


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (WAITS, "=30", "=60"),
        (
            "`retry_upload` hangs if closed.",
            "    for a",
            "    if closed:\n        raise Closed\n    for a",
        ),
    ],
)
def test_only_the_commit_that_rewrote_the_code_is_named(tools, text, old, new):
    tools.note(text)
    tools.edit(tools.FILE, "upload(timeout", "upload( timeout")
    tools.save("Reformat")
    tools.edit(tools.FILE, old, new)
    assert tools.json("verify")["items"][0]["reason"].endswith("(not committed)")
    tools.save()
    culprit = tools.git("rev-parse", "HEAD")
    tools.edit(tools.FILE, "2000", "3000")
    tools.save()
    assert tools.json("verify")["items"][0]["commits"] == [culprit]


def test_no_lookup_gives_a_gone_item_as_fact(tools):
    ref = tools.note("Make `retry_upload` sleep.", field="backlog")
    tools.edit(tools.FILE, "retry_upload", "send")
    for command in (["show", ref], ["search", "sleep"], ["backlog"], ["why", tools.FILE]):
        printed = tools.handover(*command).stdout
        assert "About: tools/session.py#send" in printed and "gone: `retry_upload`" in printed


def test_removing_a_definition_that_had_moved_is_asked_about(tools):
    ref = tools.note(WAITS)
    kept, _, moved = tools.read(tools.FILE).partition("def retry_upload")
    tools.write(tools.FILE, kept)
    tools.write("net.py", f"def retry_upload{moved}")
    assert asked(tools.add().findings) == []
    tools.save()
    tools.write("net.py", "")
    assert asked(tools.add().findings) == [ref]


def test_promoting_a_doubtful_item_says_so(tools):
    ref = tools.note(WAITS)
    tools.edit(tools.FILE, "retry_upload", "send")
    assert "marked: gone" in tools.handover("promote", ref, "--dry-run").stderr


@pytest.mark.parametrize("is_pruned", [False, True])
def test_a_rebase_is_followed(tools, is_pruned):
    tools.git("switch", "-qc", "topic")
    tools.note(WAITS)
    tools.edit(tools.FILE, "timeout=30", "timeout=60")
    tools.save()
    assert states(tools)
    tools.git("rebase", "-q", "--force-rebase", "main", env={"GIT_COMMITTER_NAME": "Kim"})
    if is_pruned:
        tools.git("reflog", "expire", "--expire=now", "--all")
        tools.git("gc", "-q", "--prune=now")
    [checked] = verify(Index.load(tools.project()))
    assert [checked.origin, *checked.commits] == tools.git("rev-parse", "HEAD^", "HEAD").split()


@pytest.mark.parametrize("is_committed", [False, True])
def test_what_was_gone_holds_again_when_it_turns_up_in_another_file(tools, is_committed):
    ref = tools.note(WAITS)
    kept, _, moved = tools.read(tools.FILE).partition("def retry_upload")
    tools.write(tools.FILE, kept)
    assert states(tools) == {ref: "gone"}
    tools.write("net.py", f"def retry_upload{moved}")
    if is_committed:
        tools.save()
    assert states(tools) == {ref: "holds"}


@pytest.mark.parametrize(
    ("place", "state"),
    [
        (".env", "unknown"),
        ("tools/session.py#raed", "unknown"),
        ("old.py#retry_upload", "holds"),
        ("run.lua#start", "holds"),
        ("tools/session.py:7", "holds"),
        ("tools/session.py::read", "holds"),
        ("session.py", "holds"),
        ("retry_upload", "holds"),
    ],
)
def test_a_place_that_was_never_committed_is_not_said_to_be_removed(tools, place, state):
    tools.write("run.lua", "function start() end\n")
    fields = f"- Scope: tools/\n- Completed: It runs.\n- Warning: Slow. **About:** `{place}`\n"
    tools.write("HANDOVER_LOG.md", f"### [2026-03-09 14:05] Agent: sam | Task: run\n{fields}")
    tools.save()
    assert list(states(tools).values()) == [state]
