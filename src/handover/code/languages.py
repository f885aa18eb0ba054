"""The languages whose definitions are known: one row each, in the node types of its grammar."""

from typing import NamedTuple

from handover.paths import name_of

COMMENT_LINE = r"(?m)^[ \t]*+(?://|/\*|\*/|[*#] ).*"
"""A line that is a comment in any of them, for when parsing would cost too much."""


class Language(NamedTuple):
    grammar: str
    """`package:function`, where the function gives the tree-sitter grammar."""
    suffixes: str
    functions: str
    types: str
    """Classes, modules and the like. They are searched for the definitions inside them."""
    values: str
    """Constants, variables and fields."""
    wrappers: str
    """Nodes that define nothing themselves, and may hold definitions."""
    extensions: str = ""
    """Blocks that add to a type which is defined elsewhere."""
    comments: str = "comment"


_JAVASCRIPT = Language(
    "tree_sitter_javascript:language",
    suffixes="js jsx mjs cjs",
    functions="function_declaration generator_function_declaration method_definition",
    types="class_declaration",
    values="variable_declarator field_definition",
    wrappers="export_statement lexical_declaration variable_declaration class_body "
    "expression_statement assignment_expression call_expression arguments object",
)
_TYPESCRIPT = _JAVASCRIPT._replace(
    grammar="tree_sitter_typescript:language_typescript",
    suffixes="ts mts cts",
    functions=f"{_JAVASCRIPT.functions} function_signature method_signature "
    "abstract_method_signature",
    types="class_declaration abstract_class_declaration interface_declaration enum_declaration "
    "type_alias_declaration internal_module",
    values="variable_declarator public_field_definition",
    wrappers=f"{_JAVASCRIPT.wrappers} ambient_declaration interface_body statement_block "
    "satisfies_expression as_expression",
)
_C = Language(
    "tree_sitter_c:language",
    suffixes="c",
    functions="function_definition preproc_function_def",
    types="struct_specifier union_specifier enum_specifier type_definition",
    values="declaration preproc_def",
    wrappers="preproc_if preproc_ifdef preproc_else preproc_elif linkage_specification "
    "declaration_list",
)

LANGUAGES = (
    Language(
        "tree_sitter_python:language",
        suffixes="py pyi",
        functions="function_definition",
        types="class_definition type_alias_statement",
        values="assignment",
        wrappers="decorated_definition expression_statement block if_statement elif_clause "
        "else_clause try_statement except_clause",
    ),
    _JAVASCRIPT,
    _TYPESCRIPT,
    _TYPESCRIPT._replace(grammar="tree_sitter_typescript:language_tsx", suffixes="tsx"),
    Language(
        "tree_sitter_go:language",
        suffixes="go",
        functions="function_declaration method_declaration method_elem",
        types="type_spec type_alias",
        values="const_spec var_spec",
        wrappers="type_declaration const_declaration var_declaration var_spec_list interface_type",
    ),
    Language(
        "tree_sitter_rust:language",
        suffixes="rs",
        functions="function_item function_signature_item macro_definition",
        types="struct_item enum_item union_item trait_item type_item mod_item",
        values="const_item static_item",
        wrappers="declaration_list foreign_mod_item",
        extensions="impl_item",
        comments="line_comment block_comment",
    ),
    Language(
        "tree_sitter_java:language",
        suffixes="java",
        functions="method_declaration constructor_declaration",
        types="class_declaration interface_declaration enum_declaration record_declaration "
        "annotation_type_declaration",
        values="field_declaration constant_declaration",
        wrappers="class_body interface_body enum_body enum_body_declarations",
        comments="line_comment block_comment",
    ),
    # The grammars from here on come with the extra `languages`.
    Language(
        "tree_sitter_c_sharp:language",
        suffixes="cs",
        functions="method_declaration constructor_declaration",
        types="class_declaration interface_declaration struct_declaration enum_declaration "
        "record_declaration delegate_declaration",
        values="property_declaration variable_declarator",
        wrappers="namespace_declaration file_scoped_namespace_declaration declaration_list "
        "field_declaration variable_declaration preproc_if preproc_else",
    ),
    Language(
        "tree_sitter_ruby:language",
        suffixes="rb rake",
        functions="method singleton_method",
        types="class module",
        values="assignment",
        wrappers="body_statement singleton_class",
    ),
    Language(
        "tree_sitter_php:language_php",
        suffixes="php",
        functions="function_definition method_declaration",
        types="class_declaration interface_declaration trait_declaration enum_declaration",
        values="const_element",
        wrappers="namespace_definition compound_statement declaration_list const_declaration "
        "enum_declaration_list",
    ),
    _C,
    _C._replace(
        grammar="tree_sitter_cpp:language",
        suffixes="cc cpp cxx h hh hpp hxx",
        types=f"{_C.types} class_specifier alias_declaration",
        values=f"{_C.values} field_declaration",
        wrappers=f"{_C.wrappers} namespace_definition template_declaration field_declaration_list",
    ),
    Language(
        "tree_sitter_kotlin:language",
        suffixes="kt kts",
        functions="function_declaration",
        types="class_declaration object_declaration type_alias",
        values="variable_declaration",
        wrappers="class_body enum_class_body companion_object property_declaration",
        comments="line_comment block_comment",
    ),
)
_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes.split()}


def language_of(path: str) -> Language | None:
    stem, _, suffix = name_of(path).rpartition(".")
    return _BY_SUFFIX.get(suffix.lower()) if stem else None


_COMMENT_SIGNS = {
    "#": "yaml yml toml ini cfg conf env sh bash zsh tf mk rb ex exs pl r makefile dockerfile",
    "//": "swift dart scala groovy gradle proto jsonc scss cs kt php c h cpp",
    "--": "sql lua hs",
}


def comment_sign_of(path: str) -> str:
    """Return what starts a line's comment in a file that has no grammar here, or ""."""
    suffix = name_of(path).rpartition(".")[2].lower()
    return next((sign for sign, known in _COMMENT_SIGNS.items() if suffix in known.split()), "")
