"""The audit's warnings about what maps say, as opposed to what they refer to.

Maps that cost too much or repeat themselves, skills that nothing triggers, modules that no map
mentions, structure that changed without its map, and cited decisions that were superseded.
"""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import groupby

from handover import adr
from handover.findings import Finding
from handover.ledger.state import ItemState, State
from handover.maps.chain import MAP_NAMES, ROOT_MAP, chain_among, map_in, nearest_among
from handover.maps.documents import Document, imports_of, named_docs, with_imports
from handover.maps.inventory import Inventory, is_example
from handover.maps.manifests.package import dig, load_yaml
from handover.maps.owners import Owners
from handover.maps.references.markdown import front_matter, statements
from handover.maps.structure import changes_since
from handover.maps.tree import Tree
from handover.paths import is_within, name_of, parent, upwards
from handover.render import count, estimate_tokens, listing, one_line
from handover.text.words import words_of

_SHORTEST_REPETITION = 30
_TRIGGER = re.compile(
    r"(?i)\b(?:when(?:ever)?|if|before|after|while|during|any ?time|trigger\w*|invoke[sd]?"
    r"|activate[sd]?|use[d]?(?: \w+){0,2} (?:for|to|on|in|with|proactively))\b"
)
_GREETING = re.compile(r"(?i)this file (?:provides|gives|contains) (?:guidance|instructions)")

_MOST_NAMED = 12

_SHORTEST_QUOTE = 25
_HEAD = 1500
_ADR = re.compile(r"\bADR[- ]?#?(\d{1,5})\b")


def hygiene(tree: Tree, document: Document) -> Iterator[Finding]:
    if document.kind == "skill":
        yield from _trigger(document)
    elif document.kind == "map":
        yield from _size(tree, document)
        yield from _adapter(tree, document)
        yield from _repetition(tree, document)


def unmapped_modules(inventory: Inventory, documents: list[Document]) -> Iterator[Finding]:
    """One finding for each folder of modules, so that fifty examples are not fifty findings."""
    maps = [document for document in documents if document.kind in ("map", "import")]
    if not maps:
        hint = "`handover map draft` writes a first one."
        yield Finding("map-module", f"the repository has no {ROOT_MAP}", hint=hint)
        return
    words = {document.path: _marked_words(document.text) for document in maps}
    exists = inventory.tree.files.__contains__
    globs = [w for found in words.values() for w in found if re.match(r"[\w.-]+/.*\*", w)]
    families = {folder for d in maps for folder in re.findall(r"`([\w./-]+)/`", d.text)}

    def is_mentioned(folder: str) -> bool:
        if map_in(exists, folder):
            return True
        if any(fnmatchcase(folder, glob) for glob in globs):
            return True
        anywhere = {folder, inventory.name(folder)}
        anywhere.discard(name_of(folder))
        # Above the module, its last name is enough, as in a tree diagram.
        return any(
            not anywhere.isdisjoint(words[d.path])
            or (is_within(folder, d.home) and name_of(folder) in words[d.path])
            for d in maps
        )

    mentioned = set(filter(is_mentioned, inventory.folders))
    # A folder such as `examples/` stands for all its modules, unless the maps pick some out.
    picked_from = {parent(folder) for folder in mentioned if not is_example(folder)}
    unmapped = [
        folder
        for folder in sorted(inventory.folders, key=parent)
        if folder not in mentioned
        and (parent(folder) in picked_from or families.isdisjoint(upwards(folder)[1:-1]))
    ]
    for above, group in groupby(unmapped, key=parent):
        folders = list(group)
        nearest = nearest_among(exists, above)
        noun = "module" if len(folders) == 1 else "modules"
        yield Finding(
            "map-module",
            f"no map mentions the {noun} {listing(folders, _MOST_NAMED)}",
            path=inventory.tree.link_target(nearest) or nearest,
            hint="Add a line to this map, or let `handover map draft` write local ones.",
        )


def unrecorded_changes(inventory: Inventory, base: str) -> Iterator[Finding]:
    """How commands change is left to the references, which tell whether the map's still run."""
    for change in changes_since(inventory, base):
        if not change.map_changed and change.kind != "validation" and change.map in inventory.tree:
            message = f"{change.text}, and this map did not change"
            yield Finding("map-structure", message, path=change.map, hint="Is it still right?")


def superseded_decisions(tree: Tree, documents: list[Document]) -> Iterator[Finding]:
    state = State.load(tree.project)
    items = (*state.items("decisions"), *state.items("rules"))
    ended = [item for item in items if item.status in ("superseded", "struck")]
    owners = Owners(tree)
    for document in (d for d in documents if d.kind != "doc"):
        asked = ", ".join(owners.of(document.path).owners) or "the map's owner"
        for line, news in (*_in_ledger(document, ended), *_in_records(tree, document)):
            yield Finding(
                "map-decision",
                f"{news}. For {asked}: does this line still hold?",
                path=document.path,
                line=line,
            )


def _size(tree: Tree, document: Document) -> Iterator[Finding]:
    config = tree.project.config
    lines, tokens = len(document.text.splitlines()), estimate_tokens(document.text)
    if lines > config.map_max_lines or tokens > config.map_max_tokens:
        above = chain_among(tree.files.__contains__, document.folder)
        chain = {*with_imports(tree, [document.path, *(tree.link_target(p) or p for p in above)])}
        cost = sum(estimate_tokens(tree.text(path)) for path in chain)
        yield Finding(
            "map-size",
            f"{lines} lines and about {tokens:,} tokens, against a budget of "
            f"{config.map_max_lines} and {config.map_max_tokens:,}; a session here loads about "
            f"{cost:,} tokens from {count(len(chain), 'file')}",
            path=document.path,
            hint="Move detail to a doc that the map links to, or to a local map.",
        )


def _adapter(tree: Tree, document: Document) -> Iterator[Finding]:
    main = map_in(tree.files.__contains__, document.folder)
    if not main or main == document.path or name_of(document.path) not in MAP_NAMES:
        return
    # The map may itself be a link to this file, or no more than a pointer to it.
    if document.path in (tree.link_target(main), *imports_of(tree, main)):
        return
    shared = {_wording(text) for _, text in statements(tree.text(main))}
    own = [
        line
        for line, text in statements(re.sub(r"(?m)^@\S+[ \t]*$", "", document.text))
        if name_of(main) not in text and _wording(text) not in shared and not _GREETING.match(text)
    ]
    if own and not all(name_of(document.path) in text for _, text in statements(tree.text(main))):
        yield Finding(
            "map-adapter",
            f"this adapter has {count(len(own), 'rule')} of its own, which other agents never see",
            path=document.path,
            line=own[0],
            hint=f"Move what it says to {main}, and leave `@{name_of(main)}` here.",
        )


def _repetition(tree: Tree, document: Document) -> Iterator[Finding]:
    root = map_in(tree.files.__contains__, "")
    if not root or not document.folder or name_of(document.path) not in MAP_NAMES:
        return
    said = {_wording(text) for _, text in statements(tree.text(tree.link_target(root) or root))}
    repeated = [
        line
        for line, text in statements(document.text)
        if len(text) >= _SHORTEST_REPETITION
        and _wording(text) in said
        and not _GREETING.match(text)
    ]
    if repeated:
        yield Finding(
            "map-repetition",
            f"repeats {count(len(repeated), 'statement')} of {root}, which is always loaded too",
            path=document.path,
            line=repeated[0],
            hint="Keep only what is particular to this folder.",
        )


def _trigger(document: Document) -> Iterator[Finding]:
    head = front_matter(document.text).removesuffix("---")
    # Agents forgive what YAML does not, such as a colon in an unquoted value.
    fields = load_yaml(head) or dict(re.findall(r"(?m)^([\w-]+): *(.*)", head))
    description = dig(str, fields, "description")
    manual = dig(str, fields, "disable-model-invocation") == "true"
    # The words looked for are English.
    foreign = sum(not letter.isascii() for letter in description if letter.isalpha()) > 2
    if not (manual or foreign or _TRIGGER.search(description) or dig(str, fields, "when_to_use")):
        yield Finding(
            "map-skill",
            "the description does not say when to use the skill"
            if description
            else "the skill has no description",
            path=document.path,
            line=head.partition("\ndescription:")[0].count("\n") + 2 if description else 1,
            hint='Agents choose a skill by its description. Add "Use when …".',
        )


def _wording(text: str) -> str:
    return " ".join(words_of(text))


def _marked_words(text: str) -> set[str]:
    """Names that are set apart from prose, and every run of segments in a path."""
    words = set(re.findall(r"(?:[`*\[]|[─|] )([\w@./-]++)", text))
    for path in set(re.findall(r"[\w@.*/-]+", text)):
        parts = path.rstrip(".").split("/")[:12] if "/" in path else []
        ends = range(len(parts) + 1)
        words.update("/".join(parts[start:end]) for end in ends for start in range(end))
    return words


def _in_ledger(document: Document, ended: list[ItemState]) -> Iterator[tuple[int, str]]:
    """A map cites a decision by its ref, by its entry's id, or word for word."""
    for state in ended:
        quote = one_line(state.item.text).rstrip(".")
        ref = rf"\b{re.escape(state.record.entry.id)}(?:\.{state.ref.partition('.')[2]})?\b(?!\.\w)"
        found = re.search(ref, document.text) if state.record.entry.id in document.text else None
        at = found.start() if found else -1
        if at < 0 and len(quote) >= _SHORTEST_QUOTE:
            at = document.text.find(quote)
        if at < 0:
            continue
        line = document.text.count("\n", 0, at) + 1
        later = state.ended_by[-1].entry if state.ended_by else None
        if not later:
            yield line, f'{state.ref} ("{quote}") was struck out'
        elif later.id not in document.line(line):
            yield line, f'{state.ref} ("{quote}") was superseded by {later.id} on {later.time:%F}'


def _in_records(tree: Tree, document: Document) -> Iterator[tuple[int, str]]:
    """An ADR, cited by its file or its number, says in its status that it has been superseded."""
    cited = {(path, name_of(path)) for path in named_docs(tree, document.path)}
    cited |= {
        (path, found[0])
        for found in _ADR.finditer(document.text)
        for path in _numbered(tree, found[1])
    }
    first: dict[str, int] = {}
    ended = sorted(pair for pair in cited if _is_withdrawn(tree, pair[0]))
    for number, line in enumerate(document.text.split("\n"), 1):
        for path, words in ended:
            if re.search(rf"{re.escape(words)}\b", line) and not _admits_withdrawal(line):
                first.setdefault(path, number)
    return ((number, f"{path} has been superseded or withdrawn") for path, number in first.items())


def _is_withdrawn(tree: Tree, path: str) -> bool:
    """Of a document that is no numbered record only the head counts: it may list old decisions."""
    text = tree.text(path)
    return adr.is_withdrawn(text if adr.number_of(name_of(path)) else text[:_HEAD])


def _admits_withdrawal(line: str) -> bool:
    return adr.says_withdrawn(line) or bool(re.search("(?i)supersede|deprecat", line))


def _numbered(tree: Tree, number: str) -> list[str]:
    """The ADR that has a number, unless several have."""
    found = []
    for path in tree.files:
        if path.endswith(".md") and name_of(parent(path)).lower() in adr.FOLDER_NAMES:
            own = adr.number_of(name_of(path))
            if own and own.value == int(number):
                found.append(path)
    return found if len(found) == 1 else []
