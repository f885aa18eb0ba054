import asyncio
import json
import os
import sys

import pytest
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.shared.exceptions import MCPError
from mcp.types import Implementation

from handover.agents import sessions
from handover.agents.sessions import caller_of_client
from handover.gate.baseline import Baseline
from handover.install.commands import server_command
from handover.mcp import build_server
from handover.model import Caller
from handover.project import Project

DECISION = "We keep money in whole cents because floats lost a cent on every tenth invoice."


@pytest.fixture(autouse=True)
def in_repo(repo, monkeypatch):
    monkeypatch.chdir(repo.root)


def call(tool, server=None, meta=None, **arguments):
    async def session():
        codex = Implementation(name="codex-mcp-client", version="1")
        async with Client(server or build_server(), client_info=codex) as client:
            return await client.call_tool(tool, arguments, meta=meta)

    return asyncio.run(session())


def text(tool, **arguments):
    result = call(tool, **arguments)
    assert not result.is_error, result.content[0].text
    return result.content[0].text


def data(tool, **arguments):
    return json.loads(text(tool, **arguments))


def test_the_tools_and_their_short_descriptions():
    tools = asyncio.run(build_server().list_tools())
    names = {"brief", "search", "backlog", "symbols", "add", "amend", "compact", "check"}
    names |= {"why", "show", "close", "confirm", "wrap_up", "write_plan", "show_plan"}
    assert {tool.name for tool in tools} == names
    assert all(0 < len(tool.description) < 200 for tool in tools)


def test_why_show_confirm_and_close(repo):
    path = "packages/billing/invoice.py"
    repo.work(path)
    id = data("add", completed="Totals are rounded.", warnings=["Lags."], todos=["Ship it."])["id"]
    repo.commit()
    assert [entry["id"] for entry in data("why", place=f"{path}:1")["entries"]] == [id]
    assert [entry["id"] for entry in data("show", ref="HEAD")["entries"]] == [id]
    data("confirm", refs=[f"{id}.w1"], about=["packages/billing"])
    assert data("show", ref=f"{id}.w1")["item"]["about"] == ["packages/billing/"]
    data("close", refs=[f"{id}.t1"], why="Shipped.")
    assert data("backlog")["items"] == []
    assert call("close", refs=[]).is_error
    assert f"Did you mean {path}?" in call("why", place=f"{path}c").content[0].text


def test_a_decision_may_be_a_text_alone(repo):
    data("add", completed="Totals are rounded.", decisions=["Round half up."])
    assert repo.json("log")["entries"][0]["decisions"][0]["text"] == "Round half up."


def test_a_session_from_check_to_brief(repo):
    repo.write("packages/billing/invoice.py", "TOTAL = 1\n")
    assert data("check")["findings"][0]["rule"] == "entry-required"
    written = data(
        "add",
        meta={"sessionId": "x1"},
        completed="Totals are rounded.",
        decisions=[{"text": "Money is in cents.", "why": "Floats drift."}],
        todos=["Describe the rounding.", "[high] Round refunds too."],
    )
    assert data("check") == {"passed": True, "findings": []}
    assert "Agent: codex" in repo.read(written["path"])
    assert "session=x1" in repo.read(written["path"])
    assert data("amend", warnings=["Exports lag."], strike=["t1"])["rev"] == 2
    assert data("backlog")["items"] == repo.json("backlog")["items"]
    assert [item["text"] for item in data("backlog")["items"]] == ["Round refunds too."]
    assert data("search", query="floats")["items"][0]["ref"] == f"{written['id']}.d1"
    assert (
        text("brief", paths=["packages/billing"])
        == repo.handover("brief", "packages/billing").stdout
    )


def test_compact_by_digest_and_facts(repo):
    said = [
        {"role": "user", "content": "Fix the totals."},
        {"role": "assistant", "content": DECISION},
    ]
    file = str(repo.write("chat.json", json.dumps(said)))
    assert DECISION in text("compact", transcript=file, digest=True)
    assert "whole cents" in text("compact", transcript=file)
    true = {"kind": "decision", "text": "Money is integral.", "quote": DECISION}
    invented = {"kind": "rule", "text": "Use tabs.", "quote": "We always indent with tabs."}
    proposal = text("compact", transcript=file, facts=[true, invented])
    assert proposal.startswith("Threw out 1 fact")
    assert "Money is integral." in proposal


@pytest.mark.parametrize(
    ("tool", "arguments", "complaint"),
    [
        (
            "add",
            {"completed": "Totals are rounded.", "closes": ["nosuchid.t1"]},
            "handover backlog",
        ),
        (
            "add",
            {"completed": "Totals are rounded.", "decision": "Cents."},
            "no argument 'decision'",
        ),
        ("add", {}, "completed"),
        ("amend", {"warnings": ["Exports lag."]}, "no entry to amend"),
        ("brief", {"paths": ["../.."]}, "outside the repository"),
        ("compact", {}, "no agent has left a transcript"),
        ("compact", {"transcript": "-"}, "cannot read the transcript"),
    ],
)
def test_errors_reach_the_model(repo, tool, arguments, complaint):
    result = call(tool, **arguments)
    assert result.is_error
    assert complaint in result.content[0].text
    assert repo.git("status", "--porcelain") == ""


def test_an_unknown_tool_is_an_error_of_the_protocol():
    with pytest.raises(MCPError, match="no tool 'breif'; there are brief") as failure:
        asyncio.run(build_server().call_tool("breif", {}))
    assert failure.value.code == -32602


@pytest.mark.parametrize("workspace", ["", "${workspaceFolder}", "the repository"])
def test_the_registered_command_serves_over_stdio(repo, home, workspace):
    repo.git("config", "handover.python", sys.executable)
    workspace, start = (str(repo.root), home) if " " in workspace else (workspace, repo.root)
    command, *arguments = server_command(workspace)
    variables = {"PATH": os.defpath}
    server = StdioServerParameters(command=command, args=arguments, env=variables, cwd=start)
    assert data("backlog", server=stdio_client(server))["items"] == []


def test_a_server_that_outlived_clear_speaks_for_the_new_session(repo, monkeypatch):
    project = Project.open()
    for session, phase in (("old", "waiting"), ("new", "working")):
        sessions.save(
            project, sessions.Marker("claude", session, Baseline(None, 0, 0, {}), 0, phase=phase)
        )
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "old")
    assert caller_of_client(project, "claude-code", "") == Caller("claude", "new")


def test_without_the_extra_the_command_says_how_to_get_it(repo):
    program = "import sys; sys.modules['mcp'] = None; from handover.__main__ import main; main()"
    result = repo.run(sys.executable, "-c", program, "mcp", code=2)
    assert "handover-ledger[mcp]" in result.stderr


def test_wrap_up_records_and_checks_in_one_call(repo):
    repo.work()
    facts = [{"kind": "rule", "text": "Totals are whole cents."}]
    outcome = data("wrap_up", completed="Totals are rounded.", facts=facts)
    assert outcome["passed"] and outcome["proposed"][0]["destination"] == "AGENTS.md"
    assert repo.state().record(outcome["entry"]["id"]).entry.rules[0].text == facts[0]["text"]
