"""The repository's skeleton: the signatures that matter most, within a token budget."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from handover.errors import HandoverError
from handover.maps.symbols.ranking import Ranking
from handover.maps.symbols.store import Symbol, Symbols
from handover.maps.tree import Tree
from handover.paths import bare
from handover.project import Project
from handover.render import CHARACTERS_PER_TOKEN, estimate_tokens, printable, render
from handover.secrets import redact
from handover.views.budget import Budget, fit, shortlist

BUDGET = 1000
_LONGEST_SIGNATURE = 140
_LEAST_TOKENS_A_FILE = 10
_TOKENS_A_BARE_PATH = 200
"""How much of the budget earns one of the best files a mention even without definitions."""


class Skeleton(NamedTuple):
    text: str
    data: dict[str, Any]
    """The same content, for `--json`."""


def skeleton(
    project: Project, typed_paths: Sequence[str] = (), task: str = "", budget: int = BUDGET
) -> Skeleton:
    """Return the best definitions for a task and some paths, or with neither the most used."""
    tree = Tree.of_worktree(project)
    paths = [_existing(tree, typed) for typed in typed_paths]
    symbols = Symbols(tree)
    ranking = Ranking(symbols, task, [path for path in paths if path])
    ranked = ranking.definitions(most_files=max(1, budget // _LEAST_TOKENS_A_FILE))
    room = Budget(characters=budget * CHARACTERS_PER_TOKEN)
    likely = shortlist(ranked, lambda symbol: min(len(symbol.signature), _LONGEST_SIGNATURE), room)
    unparsed = ranking.without_definitions(budget // _TOKENS_A_BARE_PATH)
    total = sum(source.definitions for source in symbols.sources)

    def build(kept: list[dict[str, Any]]) -> Skeleton:
        files: dict[str, list[dict[str, Any]]] = {}
        for row in kept:
            files.setdefault(row["path"], []).append(row)
        for rows in files.values():
            rows.sort(key=lambda row: row["line"])
        data = {
            "symbols": [row for rows in files.values() for row in rows],
            "other_files": unparsed,
            "left_out": total - len(kept),
            "unmatched": bool(task.strip()) and not ranking.rarity,
        }
        text = printable(render("maps/symbols.txt.j2", project.root, **data, files=files))
        return Skeleton(text, data | {"tokens": estimate_tokens(text), "text": text})

    made = build(fit(list(map(symbol_data, likely)), lambda kept: build(kept).text, room))
    if ranked and not made.data["symbols"]:
        raise HandoverError(
            f"a budget of {budget} tokens holds no signature", hint="Give `--budget 100` or more."
        )
    return made


def symbol_data(symbol: Symbol) -> dict[str, Any]:
    """Return a definition as it is shown. A constant's line may hold a secret."""
    # A signature that was wrapped over lines still has their spaces and last comma.
    signature = re.sub(
        r"(?<=[(\[]) |(?<=\w<) |,? (?=[)\]])|, (?=>)| =$", "", redact(symbol.signature)
    )
    signature = re.sub(r"[(\[]$", r"\g<0>…", signature)
    if len(signature) > _LONGEST_SIGNATURE:
        # Type parameters say less than the parameters that they would push out.
        type_parameters = rf"\b({re.escape(symbol.short_name)}(?: = )?)<(?:[^<>]|<[^<>]*>)*>"
        signature = re.sub(type_parameters, r"\1<…>", signature, count=1)
    if len(signature) > _LONGEST_SIGNATURE:
        signature = f"{signature[: _LONGEST_SIGNATURE - 1]}…"
    return {"path": symbol.path, "name": symbol.name, "line": symbol.line, "signature": signature}


def _existing(tree: Tree, typed: str) -> str:
    path = bare(tree.project.relative(typed))
    if path not in tree:
        raise HandoverError(
            f"{typed}: no such file or folder, or git ignores it",
            hint='Give paths, and a task\'s words with `--task "…"`.',
        )
    return path
