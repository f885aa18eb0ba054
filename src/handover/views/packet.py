"""What a parent agent hands a specialist: a task in one module, within a token budget."""

from itertools import chain, zip_longest
from typing import Any, NamedTuple

from handover.errors import HandoverError
from handover.ledger.index.nearby import around
from handover.ledger.index.state import Index, Summary
from handover.maps.chain import chain_among
from handover.maps.inventory import Inventory, steps_for
from handover.maps.symbols.store import Symbol, Symbols
from handover.maps.symbols.usage import used_from
from handover.maps.tree import Tree
from handover.model import Field
from handover.paths import parent, shown
from handover.project import Project
from handover.render import CHARACTERS_PER_TOKEN, estimate_tokens, render
from handover.text.markdown import code, inline
from handover.text.words import subject_of, terms_of
from handover.views.budget import Budget, fit
from handover.views.skeleton import symbol_data

Sections = dict[str, list[dict[str, Any]]]
Line = tuple[str, dict[str, Any]]

_KNOWLEDGE: tuple[Field, ...] = ("warnings", "rules", "decisions")
_MOST_ENTRY_POINTS = 3


class Packet(NamedTuple):
    text: str
    data: dict[str, Any]
    """The same content, for `--json`."""


def packet(project: Project, state: Index, module: str, task: str, budget: int) -> Packet:
    """The objective, scope, commands and result always; of the rest, as much as fits."""
    if not task.strip():
        raise HandoverError("the task is empty", hint="Say what the specialist is to achieve.")
    inventory = Inventory(Tree.of_worktree(project))
    folder = inventory.named(module)
    fixed = _always_included(project, inventory, folder) | {"objective": task.strip()}
    sections = _knowledge(state, folder) | _neighbours(inventory, folder)
    sections |= _signatures(inventory, folder, task)
    # The sections take turns, so that none crowds out another.
    turns = zip_longest(*([(name, item) for item in items] for name, items in sections.items()))
    ranked = [line for line in chain.from_iterable(turns) if line]

    def build(kept: list[Line]) -> Packet:
        shown = {name: [item for section, item in kept if section == name] for name in sections}
        left_out = {n: missing for n in sections if (missing := len(sections[n]) - len(shown[n]))}
        data = fixed | shown | {"left_out": left_out}
        text = render("maps/packet.md.j2", project.root, **data, code=code, inline=inline)
        return Packet(text, data | {"tokens": estimate_tokens(text), "text": text})

    room = Budget(characters=budget * CHARACTERS_PER_TOKEN)
    made = build(fit(ranked, lambda kept: build(kept).text, room))
    if not room.allows(made.text):
        raise HandoverError(
            f"a budget of {budget} tokens cannot hold the objective, scope and commands",
            hint=f"Give `--budget {estimate_tokens(made.text)}` or more.",
        )
    return made


def _always_included(project: Project, inventory: Inventory, folder: str) -> dict[str, Any]:
    files = inventory.files(folder)
    contracts = (c for c in project.config.contracts if any(map(c.when.match, files)))
    return {
        "module": shown(folder),
        "maps": chain_among(lambda path: path in inventory.tree.files, folder),
        "scope": [f"{folder}/" if folder else "."],
        "excluded": sorted(
            {f"{parent(f)}/*" if not folder and parent(f) else f for f in inventory.nested(folder)}
        ),
        "entry_points": _entry_points(inventory, folder),
        "contracts": [{"when": c.when.patterns, "update": c.update.patterns} for c in contracts],
        "validation": [command.text for command in inventory.validation(folder)],
        "guessed": [c.text for c in inventory.validation(folder) if not c.observed],
    }


def _knowledge(state: Index, folder: str) -> Sections:
    """The live items that bear on a module, the nearest first."""
    nearby = around(state, state.places.ever([shown(folder)]))
    near = [(found, item) for item in state.summaries(nearby.ids()) if (found := nearby.of(item))]
    items = [item for _, item in sorted(near, key=lambda pair: pair[0].distance)]
    return {field: [_item(item) for item in items if item.field == field] for field in _KNOWLEDGE}


def _item(item: Summary) -> dict[str, Any]:
    return {"ref": item.ref, "text": item.text, "why": item.why}


def _neighbours(inventory: Inventory, folder: str) -> Sections:
    direct = {shown(user.text) for user in inventory.dependents(folder)}
    return {
        "dependencies": [
            {"module": shown(used.text), "entry_points": _entry_points(inventory, used.text)}
            for used in inventory.dependencies(folder)
        ],
        "dependents": [
            {
                "module": step.module,
                "direct": step.module in direct,
                "validation": step.commands,
                "guessed": step.guessed,
                "repeats": step.repeats,
            }
            for step in steps_for(inventory, {folder})
            if not step.changed
        ],
    }


def _signatures(inventory: Inventory, folder: str, task: str) -> Sections:
    """Return the definitions that a module uses of its dependencies, and its dependents of it.

    Those named with the task's words come first, then the most used.
    """
    providers = [claim.text for claim in inventory.dependencies(folder)]
    users = [claim.text for claim in inventory.dependents(folder)]
    if not providers and not users:
        return {"uses": [], "offers": []}
    symbols = Symbols(inventory.tree)
    by_provider = [used_from(symbols, inventory, folder, provider) for provider in providers]
    offered: dict[Symbol, list[str]] = {}
    for user in users:
        for symbol in used_from(symbols, inventory, user, folder):
            offered.setdefault(symbol, []).append(shown(user))
    widest_first = sorted(offered, key=lambda symbol: (symbol.is_member, -len(offered[symbol])))
    used = [symbol for symbol in chain.from_iterable(zip_longest(*by_provider)) if symbol]
    terms = subject_of(task)
    for found in (used, widest_first):
        found.sort(key=lambda symbol: -len(terms & terms_of(symbol.short_name)))
    return {
        "uses": list(map(symbol_data, used)),
        "offers": [symbol_data(symbol) | {"used_by": offered[symbol]} for symbol in widest_first],
    }


def _entry_points(inventory: Inventory, folder: str) -> list[str]:
    return [entry.text for entry in inventory.module(folder).entry_points[:_MOST_ENTRY_POINTS]]
