"""Routing a task, and the packet for whoever is to do it."""

import pytest

from handover.errors import HandoverError
from handover.ledger.index.state import Index
from handover.ledger.write import add
from handover.maps.route import route
from handover.model import Caller, Entry, Item
from handover.project import Project
from handover.views.packet import packet


def routed(repo, *arguments, base=None):
    return route(Project.open(repo.root), arguments, base)


def record(repo, module, **fields):
    entry = Entry(f"Reworked the part {fields}.", scope=(f"{module}/",), **fields)
    add(Project.open(repo.root), entry, Caller())
    return Index.load(Project.open(repo.root))


def packed(repo, module, budget=2000):
    project = Project.open(repo.root)
    return packet(project, Index.load(project), module, "Add partial refunds", budget)


@pytest.mark.parametrize(
    "arguments",
    [
        ["retry failed webhooks"],
        ["fix", "the", "invoice", "docs"],
        ["packages/billing/src/new.ts"],
        ["packages/billing"],
        ["fix the web crash at `packages/billing/src/index.ts:3`, for read/write and /api/web"],
    ],
)
def test_words_and_paths_lead_to_the_module(monorepo, arguments):
    monorepo.write("AGENTS.md", "# Shop\n")
    monorepo.write("packages/billing/AGENTS.md", "# Billing\n")
    found = routed(monorepo, *arguments)
    [owner] = found.modules
    assert (owner.module, owner.owners) == ("packages/billing", ["@shop/billing"])
    assert (owner.dependencies, owner.dependents) == (["packages/core"], ["apps/web"])
    assert found.maps == ["AGENTS.md", "packages/billing/AGENTS.md"]


@pytest.mark.parametrize(
    ("task", "written"), [("logging", "log"), ("validation", "validate"), ("expiries", "expiry")]
)
def test_a_word_finds_its_other_forms(monorepo, task, written):
    monorepo.write("packages/core/src/extra.ts", f"export function {written}() {{}}\n")
    monorepo.commit()
    assert routed(monorepo, task).modules[0].module == "packages/core"


def test_a_base_gives_changed_modules_then_dependents_in_order(monorepo):
    monorepo.git("switch", "-qc", "topic")
    monorepo.write("packages/core/src/index.ts", "export {}\n")
    monorepo.commit()
    steps = monorepo.json("map", "route", "--base", "main")["validation"]
    assert [step["module"] for step in steps] == ["packages/core", "packages/billing", "apps/web"]
    assert steps[0]["commands"] == ["pnpm -C packages/core run test"]
    assert (
        "3. apps/web (uses packages/billing)"
        in monorepo.handover("map", "route", "--base", "main").stdout
    )


def test_words_that_match_nothing_name_no_module(monorepo):
    assert routed(monorepo, "quantum zebras").modules == []
    with pytest.raises(HandoverError, match="nothing to route"):
        routed(monorepo)
    with pytest.raises(HandoverError, match="unknown revision"):
        routed(monorepo, base="nope")


def test_a_packet_has_only_the_modules_live_knowledge(monorepo):
    [old] = record(monorepo, "packages/billing", decisions=(Item("Use floats", "Easy"),)).live(
        "decisions"
    )
    new = (Item("Use cents", "Floats round"),)
    record(monorepo, "packages/billing", decisions=new, supersedes=(Item(old.ref),))
    record(monorepo, "apps/web", warnings=(Item("The grid is slow"),))
    text = packed(monorepo, "@shop/billing").text
    for wanted in ("partial refunds", "Use cents", "packages/core/src/index.ts", "-C apps/web"):
        assert wanted in text
    assert "Use floats" not in text
    assert "The grid" not in text


def test_a_packet_keeps_to_its_budget_and_says_what_it_left_out(monorepo):
    record(monorepo, "packages/billing", warnings=tuple(Item(f"Trap {n} " * 20) for n in range(40)))
    made = packed(monorepo, "billing", budget=600)
    assert 500 < len(made.text) / 4 <= 600
    assert made.data["left_out"]["warnings"] + len(made.data["warnings"]) == 40
    assert "Left out" in made.text
    with pytest.raises(HandoverError, match="cannot hold"):
        packed(monorepo, "billing", budget=50)


def test_the_expected_result_is_what_add_takes(monorepo):
    monorepo.write(".handover/config.yaml", "modules: [packages/*]\n")
    text = monorepo.handover("map", "packet", "packages/billing", "--task", "Add refunds").stdout
    result = text.partition("```yaml\n")[2].partition("```")[0]
    result = result.replace("What is true now that was not before.", "Refunds can be partial.")
    assert (
        monorepo.json("add", "--from", "-", stdin=result)["path"] == "packages/billing/HANDOVER.md"
    )


def test_an_unknown_module_is_refused_with_the_likely_ones(monorepo):
    with pytest.raises(HandoverError, match="packages/billing"):
        packed(monorepo, "packages/biling")


def test_a_packet_has_the_signatures_that_neighbours_really_use(monorepo):
    core = "export function toCents(n: number) {}\nexport function parse() {}\n"
    monorepo.write("packages/core/src/index.ts", core)
    billing = "import {\n  toCents,\n} from '@shop/core'\nimport { parse } from 'yaml'\n"
    billing += "export class Invoice {\n  refund(cents: number) {}\n  unused() {}\n}\n"
    monorepo.write("packages/billing/src/index.ts", billing)
    web = "import * as billing from '@shop/billing'\nnew billing.Invoice().refund(1)\n"
    monorepo.write("apps/web/src/index.ts", web)
    made = packed(monorepo, "billing")
    assert [row["name"] for row in made.data["uses"]] == ["toCents"]
    assert [row["name"] for row in made.data["offers"]] == ["Invoice.refund", "Invoice"]
    assert "  - `Invoice: refund(cents: number)`\n" in made.text
    assert "  - `export function toCents(n: number)`\n" in made.text


@pytest.mark.parametrize(
    ("provided", "using"),
    [
        (
            {"Cents.java": "package shop;\nclass Cents {}\nclass Refund {}\nclass Idle {}"},
            {"Pay.java": "import shop.Cents;\nimport shop.Refund;"},
        ),
        (
            {"Cents.cs": "namespace Shop;\nclass Cents {}\nclass Refund {}\nclass Idle {}"},
            {"Usings.cs": "global using Shop;", "Pay.cs": "class Pay { Cents a; Refund b; }"},
        ),
    ],
)
def test_a_neighbour_is_known_by_its_namespace_and_the_tasks_names_lead(monorepo, provided, using):
    for module, files in (("core", provided), ("billing", using)):
        for name, text in files.items():
            monorepo.write(f"packages/{module}/{name}", text)
    assert [row["name"] for row in packed(monorepo, "billing").data["uses"]] == ["Refund", "Cents"]
