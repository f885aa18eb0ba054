"""Which definitions of one module another module really uses."""

import re
from collections import Counter

from handover.code.cited import is_ordinary
from handover.code.languages import language_of
from handover.code.places import is_test
from handover.maps.inventory import Inventory
from handover.maps.symbols.store import NAME, Symbol, Symbols
from handover.paths import below, name_of

# An import statement of any of the languages, with the names in its braces or brackets.
_IMPORT = (
    r"(?m)^[ \t]*+(?:(?:pub )?(?:import|from|use|using|#include)\b|export (?:type )?[{*]"
    r"|(?:const|let|var) [^=;]{1,500}= require\b)(?:[^\n{(]|\{[^{}]*+\}|\([^()]*+\))*+"
)
# Java, Kotlin, C# and PHP import by these names, which need not be those of a folder.
_NAMESPACE = r"(?m)^(?:package|namespace) ([\w.\\]+)"


def used_from(symbols: Symbols, inventory: Inventory, user: str, provider: str) -> list[Symbol]:
    """Return what the user's files import or call of the provider, the most used first."""
    offered = [path for path in _code_of(inventory, provider) if not is_test(below(provider, path))]
    candidates = {s.name: s for found in symbols.defined_in(offered).values() for s in found}
    own_files = _code_of(inventory, user)
    own = {symbol.name for found in symbols.defined_in(own_files).values() for symbol in found}
    by_short_name: dict[str, list[Symbol]] = {}
    for name in candidates.keys() - own:
        by_short_name.setdefault(candidates[name].short_name, []).append(candidates[name])
    marks = {_spelling(name_of(provider)), _spelling(name_of(inventory.name(provider)))}
    for text in inventory.tree.texts(offered).values():
        marks.update(map(_spelling, re.findall(_NAMESPACE, text)))
    texts = inventory.tree.texts(own_files).values()
    everywhere = [found for text in texts for found in re.findall(r"(?m)^global (using .*)", text)]
    uses: Counter[Symbol] = Counter()
    for text in texts:
        spelt = {found: _spelling(found) for found in (*_imports(text), *everywhere)}
        imports = [found for found in spelt if any(mark in spelt[found] for mark in marks)]
        if not imports:
            continue
        imported = set(NAME.findall(" ".join(imports)))
        reached = _names_reached(text, imported, is_open=_brings_in_everything(imports))
        members = set(re.findall(r"(?:\.|::)(\w+)", text))
        for name in by_short_name.keys() & (reached | members):
            for symbol in by_short_name[name]:
                outermost = symbol.name.partition(".")[0]
                if outermost in reached and (not symbol.is_member or name in members):
                    uses[symbol] += 1
    return sorted(uses, key=lambda s: (s.is_member, -uses[s], s.path, s.line))


def _code_of(inventory: Inventory, folder: str) -> list[str]:
    return list(filter(language_of, inventory.files(folder)))


def _imports(text: str) -> list[str]:
    """Return a file's import statements. Go puts several in one pair of brackets."""
    found: list[str] = []
    for statement in re.findall(_IMPORT, text):
        found += statement.split("\n") if re.match(r"\s*import \(", statement) else [statement]
    return found


def _spelling(text: str) -> str:
    """Return a text's words with single spaces around them, so that `shop-core` is `shop_core`."""
    return f" {' '.join(re.findall(r'[a-z0-9]+', text.lower()))} "


def _brings_in_everything(imports: list[str]) -> bool:
    """Whether names come in unlisted, as by a wildcard, C#'s `using` or C's `#include`."""
    return any(re.search(r"[.: ]\*;?\s*$|^\s*(?:using|#include)", found) for found in imports)


def _names_reached(text: str, imported: set[str], *, is_open: bool) -> set[str]:
    """Return the names that a file imports, or writes after one that it imports."""
    qualified = re.findall(r"\b(\w+)(?=(?:\.|::)(\w+))", text)
    reached = imported | {name for owner, name in qualified if owner in imported}
    if is_open:
        reached |= {n for n in NAME.findall(text) if n[0].isupper() or not is_ordinary(n)}
    return reached
