"""One source file: its functions, types and constants, and its lines without the comments."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Literal, NamedTuple

from handover.code.languages import COMMENT_LINE, Language, comment_sign_of, language_of
from handover.files import decode, encode

if TYPE_CHECKING:
    from tree_sitter import Node, Parser, Query

LARGEST_FILE = 1_000_000
"""A file of more bytes than this has no lines and no definitions, as a binary one has none."""
_LONGEST_SIGNATURE = 400
_NO_STATEMENTS = ("compound_statement", "empty_statement")
_NAME_FIELDS = ("name", "declarator", "left", "property", "type")

Kind = Literal["function", "type", "value"]


class Definition(NamedTuple):
    name: str
    """With the types around it, as in `Session.read`."""
    kind: Kind
    line: int
    """The line that has its name, counted from 1."""
    first: int
    """Its first line, with the comments and decorators above it."""
    last: int
    signature: str

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    def is_called(self, name: str) -> bool:
        """Whether `name` is its whole name, or the end of it."""
        return f".{self.name}".endswith(f".{name}")


class SourceFile:
    """A file in a language that is not known, or whose grammar is not installed, has only lines."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        is_text = len(data) <= LARGEST_FILE and b"\0" not in data
        self._data = data.removeprefix(b"\xef\xbb\xbf") if is_text else b""
        self._language = language_of(path) if self._data else None

    @cached_property
    def text(self) -> str:
        return decode(self._data)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def definitions(self) -> list[Definition]:
        """In the file's order. What is defined inside a function counts as part of that."""
        if not self._language or not self._root:
            return []
        return list(_Walk(self._language, self._data).inside(self._root, ""))

    @cached_property
    def code(self) -> list[str]:
        """The same lines as `lines`, with comments and docstrings blanked."""
        if not self._language or not self._root:
            return _without_line_comments(self.text, comment_sign_of(self.path)).split("\n")
        from tree_sitter import QueryCursor

        data = bytearray(self._data)
        for node in QueryCursor(_comments(self._language)).captures(self._root).get("it", ()):
            span = slice(node.start_byte, node.end_byte)
            data[span] = re.sub(rb"[^\n]", b" ", data[span])
        return decode(bytes(data)).split("\n")

    @property
    def is_broken(self) -> bool:
        """Whether part of it does not parse, so that some definitions may be missed."""
        return bool(self._root and self._root.has_error)

    def called(self, name: str) -> list[Definition]:
        """The definitions of exactly this name, or else those whose name ends in it."""
        ending = [definition for definition in self.definitions if definition.is_called(name)]
        return [definition for definition in ending if definition.name == name] or ending

    def around(self, line: int) -> list[Definition]:
        """The definitions that hold a line, the innermost last."""
        return [found for found in self.definitions if found.first <= line <= found.last]

    def nesting(self, definition: Definition) -> list[int]:
        """How deep each of its statements lies. Indenting one, or moving a brace, changes it."""
        depths = []
        header = encode(self.lines[definition.line - 1])
        start = definition.line - 1, header.find(encode(definition.short_name))
        waiting = [(self._root, 0)] if self._root else []
        while waiting:
            node, depth = waiting.pop()
            row = node.start_point.row
            if row < definition.last and definition.line <= node.end_point.row + 1:
                is_statement = node.type.endswith("_statement") and node.type not in _NO_STATEMENTS
                is_inside = (row, node.start_point.column) > start
                if is_statement and is_inside and self.code[row].strip():
                    depths.append(depth := depth + 1)
                waiting += ((child, depth) for child in node.named_children)
        return depths

    def own_text(self, definition: Definition) -> str:
        """A definition's text, without the functions and types in it."""
        numbers = set(range(definition.first, definition.last + 1))
        for inner in self.definitions if definition.kind == "type" else ():
            if inner.kind != "value" and definition.line < inner.line <= definition.last:
                numbers -= set(range(inner.first, inner.last + 1))
        return "\n".join(self.lines[number - 1].rstrip() for number in sorted(numbers))

    @cached_property
    def _root(self) -> "Node | None":
        parser = _parser(self._language) if self._language else None
        return parser.parse(self._data).root_node if parser else None


def _without_line_comments(text: str, sign: str) -> str:
    """A sign inside quotes, or in the middle of a word, starts no comment."""
    pattern = rf"""("[^"\n]*"|'[^'\n]*')|(?<!\S){sign}(?!!).*"""
    return re.sub(pattern, r"\1", text) if sign and sign in text else text


@cache
def _parser(language: Language) -> "Parser | None":
    import tree_sitter

    package, _, function = language.grammar.partition(":")
    try:
        grammar = getattr(import_module(package), function)()
    except ModuleNotFoundError:
        return None
    return tree_sitter.Parser(tree_sitter.Language(grammar))


@cache
def _comments(language: Language) -> "Query":
    from tree_sitter import Query

    parser = _parser(language)
    assert parser and parser.language
    patterns = [f"({node_type}) @it" for node_type in language.comments.split()]
    # A string that stands alone does nothing: in Python it is a docstring.
    if "python" in language.grammar:
        patterns.append("(expression_statement . (string) @it .)")
    return Query(parser.language, " ".join(patterns))


class _Walk:
    """Finds definitions without entering the bodies of functions, which are most of a tree."""

    def __init__(self, language: Language, data: bytes) -> None:
        self.data = data
        self.kinds: dict[str, Kind] = {
            **dict.fromkeys(language.functions.split(), "function"),
            **dict.fromkeys(language.types.split(), "type"),
            **dict.fromkeys(language.values.split(), "value"),
        }
        self.wrappers = {*language.wrappers.split(), "ERROR"}
        self.extensions = language.extensions.split()
        self.preambles = {*language.comments.split(), "decorator", "attribute_item"}

    def inside(self, root: "Node", owner: str) -> Iterator[Definition]:
        waiting = [(node, owner) for node in reversed(root.named_children)]
        while waiting:
            node, owner = waiting.pop()
            kind = self.kinds.get(node.type)
            if kind or node.type in self.extensions:
                if not (named := _name_node(node)):
                    continue
                parts = (owner, self._receiver(node), self._text(named).replace("::", "."))
                owner = ".".join(filter(None, parts))
                if kind:
                    yield self._definition(node, named, owner, kind)
            if kind == "type" or node.type in self.wrappers or node.type in self.extensions:
                waiting += ((child, owner) for child in reversed(node.named_children))

    def _definition(self, node: "Node", named: "Node", name: str, kind: Kind) -> Definition:
        top = node
        while earlier := self._step_back(top):
            top = earlier
        start = self.data.rfind(b"\n", 0, named.start_byte) + 1
        opening, *rest = decode(self.data[start : self._end_of_header(node, named)]).split("\n", 1)
        signature = " ".join(f"{opening} {re.sub(COMMENT_LINE, '', ''.join(rest))}".split())
        lines = (named.start_point.row, top.start_point.row, _last_row(self._statement(node)))
        line, first, last = (row + 1 for row in lines)
        return Definition(
            name, kind, line, first, last, signature[:_LONGEST_SIGNATURE].rstrip(" {")
        )

    def _step_back(self, node: "Node") -> "Node | None":
        """The comment or decorator right above a node, or a wrapper that starts on its line."""
        above, parent = node.prev_named_sibling, node.parent
        if above and above.type in self.preambles and _last_row(above) + 1 >= node.start_point.row:
            before = self.data[above.start_byte - above.start_point.column : above.start_byte]
            return None if before.strip() else above
        if parent and parent.type in self.wrappers:
            return parent if parent.start_point.row == node.start_point.row else None
        return None

    def _statement(self, node: "Node") -> "Node":
        """Kotlin keeps a property's value beside the node that has its name."""
        return node.parent if node.parent and node.parent.type == "property_declaration" else node

    def _end_of_header(self, node: "Node", named: "Node") -> int:
        """Where a definition's body starts, or else the line with its name and parameters ends."""
        holder = node.child_by_field_name("value") or node
        if body := holder.child_by_field_name("body"):
            before = body.prev_sibling
            while before and before.type in self.preambles:
                before = before.prev_sibling
            return (before or named).end_byte
        parameters = (c for c in node.named_children if re.search("parameter|constructor$", c.type))
        end_of_line = self.data.find(b"\n", max(part.end_byte for part in (named, *parameters)))
        return end_of_line if end_of_line >= 0 else len(self.data)

    def _receiver(self, node: "Node") -> str:
        """The type that a Go method belongs to."""
        receiver = node.child_by_field_name("receiver")
        names = re.findall(r"\w+", self._text(receiver).partition("[")[0]) if receiver else []
        return names[-1] if names else ""

    def _text(self, node: "Node") -> str:
        return decode(self.data[node.start_byte : node.end_byte])


def _name_node(node: "Node") -> "Node | None":
    """Grammars nest a name to different depths: `int *f(void)` has it three nodes down."""
    if node.type.endswith("_specifier") and not node.child_by_field_name("body"):
        return None  # In C, `struct point origin` uses the type and does not define it.
    while node.named_child_count and node.type not in ("qualified_identifier", "scope_resolution"):
        if node.type.endswith(("pattern", "pattern_list")) or node.type in ("attribute", "call"):
            return None
        fields = filter(None, map(node.child_by_field_name, _NAME_FIELDS))
        node = next(fields, node.named_children[0])
    return node if re.search("identifier|name|constant|scope", node.type) else None


def _last_row(node: "Node") -> int:
    """A node that takes in its line break ends at the start of the next row."""
    return node.end_point.row - (1 if node.end_point.column == 0 else 0)
