"""Maps that cost too much or say things twice, and skills that nothing will trigger."""

import re
from collections.abc import Iterator

from handover.findings import Finding
from handover.maps.chain import MAP_NAMES, chain_among, map_in
from handover.maps.documents import Document, imports_of, with_imports
from handover.maps.manifests.package import dig, load_yaml
from handover.maps.references.markdown import front_matter, statements
from handover.maps.tree import Tree, name_of
from handover.render import count, estimate_tokens

_SHORTEST_REPETITION = 30
_TRIGGER = re.compile(
    r"(?i)\b(?:when(?:ever)?|if|before|after|while|during|any ?time|trigger\w*|invoke[sd]?"
    r"|activate[sd]?|use[d]?(?: \w+){0,2} (?:for|to|on|in|with|proactively))\b"
)
_GREETING = re.compile(r"(?i)this file (?:provides|gives|contains) (?:guidance|instructions)")


def hygiene(tree: Tree, document: Document) -> Iterator[Finding]:
    if document.kind == "skill":
        yield from _trigger(document)
    elif document.kind == "map":
        yield from _size(tree, document)
        yield from _adapter(tree, document)
        yield from _repetition(tree, document)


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
    shared = {_gist(text) for _, text in statements(tree.text(main))}
    own = [
        line
        for line, text in statements(re.sub(r"(?m)^@\S+[ \t]*$", "", document.text))
        if name_of(main) not in text and _gist(text) not in shared and not _GREETING.match(text)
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
    said = {_gist(text) for _, text in statements(tree.text(tree.link_target(root) or root))}
    repeated = [
        line
        for line, text in statements(document.text)
        if len(text) >= _SHORTEST_REPETITION and _gist(text) in said and not _GREETING.match(text)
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


def _gist(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))
