"""What a parent agent hands a specialist: a task in one module, within a token budget."""

from bisect import bisect_right
from itertools import chain, zip_longest
from typing import Any, NamedTuple

from handover.errors import HandoverError
from handover.ledger.state import ItemState, State
from handover.maps.chain import chain_among
from handover.maps.inventory import Inventory, label
from handover.maps.scope import commands_for, steps_for
from handover.maps.tree import Tree, parent
from handover.model import Field
from handover.project import Project
from handover.render import estimate_tokens, render
from handover.views.markdown import code, inline
from handover.views.places import Places

DEFAULT_BUDGET = 2000

Sections = dict[str, list[dict[str, Any]]]

_KNOWLEDGE: tuple[Field, ...] = ("warnings", "rules", "decisions")
_MOST_ENTRY_POINTS = 3


class Packet(NamedTuple):
    text: str
    data: dict[str, Any]
    """The same content, for `--json`."""


def packet(
    project: Project, state: State, module: str, task: str, budget: int = DEFAULT_BUDGET
) -> Packet:
    """The objective, scope, commands and result always; of the rest, as much as fits."""
    if not task.strip():
        raise HandoverError("the task is empty", hint="Say what the specialist is to achieve.")
    inventory = Inventory(Tree.of_worktree(project))
    folder = inventory.named(module)
    fixed = _fixed(project, inventory, folder) | {"objective": task.strip()}
    sections = _knowledge(project, state, folder) | _neighbours(inventory, folder)
    # Each section gives up its last items first, so that none crowds out another.
    turns = zip_longest(*([name] * len(items) for name, items in sections.items()))
    order = [name for name in chain.from_iterable(turns) if name]

    def build(kept: int) -> Packet:
        shown = {name: items[: order[:kept].count(name)] for name, items in sections.items()}
        left_out = {name: order[kept:].count(name) for name in sections if name in order[kept:]}
        data = fixed | shown | {"left_out": left_out}
        text = render("maps/packet.md.j2", project.root, **data, code=code, inline=inline)
        return Packet(text, data | {"tokens": estimate_tokens(text), "text": text})

    if (whole := build(len(order))).data["tokens"] <= budget:
        return whole
    fitting = bisect_right(range(len(order)), budget, key=lambda kept: build(kept).data["tokens"])
    if not fitting:
        raise HandoverError(
            f"a budget of {budget} tokens cannot hold the objective, scope and commands",
            hint=f"Give `--budget {build(0).data['tokens']}` or more.",
        )
    return build(fitting - 1)


def _fixed(project: Project, inventory: Inventory, folder: str) -> dict[str, Any]:
    files = inventory.files(folder)
    contracts = (c for c in project.config.contracts if any(map(c.when.match, files)))
    return {
        "module": label(folder),
        "maps": chain_among(inventory.tree.files.__contains__, folder),
        "scope": [f"{folder}/" if folder else "."],
        "excluded": sorted(
            {f"{parent(f)}/*" if not folder and parent(f) else f for f in inventory.nested(folder)}
        ),
        "entry_points": _entry_points(inventory, folder),
        "contracts": [{"when": c.when.patterns, "update": c.update.patterns} for c in contracts],
        "validation": commands_for(inventory, folder),
    }


def _knowledge(project: Project, state: State, folder: str) -> Sections:
    records = Places(project).about(state.records, [label(folder)])
    return {field: [_item(found) for found in state.live(field, records)] for field in _KNOWLEDGE}


def _item(state: ItemState) -> dict[str, Any]:
    return {"ref": state.ref, "text": state.item.text, "why": state.item.why}


def _neighbours(inventory: Inventory, folder: str) -> Sections:
    direct = {label(user.text) for user in inventory.dependents(folder)}
    return {
        "dependencies": [
            {"module": label(used.text), "entry_points": _entry_points(inventory, used.text)}
            for used in inventory.dependencies(folder)
        ],
        "dependents": [
            {"module": step.module, "direct": step.module in direct, "validation": step.commands}
            for step in steps_for(inventory, {folder})
            if not step.changed
        ],
    }


def _entry_points(inventory: Inventory, folder: str) -> list[str]:
    return [entry.text for entry in inventory.module(folder).entry_points[:_MOST_ENTRY_POINTS]]
