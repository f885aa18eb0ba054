"""A package as any ecosystem describes it, and reading manifests that may hold anything."""

import json
import re
import tomllib
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeVar
from xml.etree.ElementTree import Element, ParseError, fromstring

from handover.maps.tree import Tree

Kind = TypeVar("Kind", str, list[Any], dict[str, Any])

PURPOSES = {
    "check": r"check|verify",
    "lint": r"(?:golangci-|test:)?(?:es)?lint|clippy|vet|ruff",
    "types": r"type-?check|(?:check-|test:)types|tsc|mypy|pyright",
    "test": r"tests?|test[:-](?:unit|lib|ci|run|all)|\w*UnitTest|(?:py|vi|nex|unit)test|jest|rspec"
    r"|tox",
    "build": r"build",
}
"""What a script, a target or a tool is for, by its name. They are run in this order."""


class Claim(NamedTuple):
    """A statement about the code, and the file that it rests on."""

    text: str
    evidence: str
    observed: bool = True
    """False when it follows only from a convention."""


class Package(NamedTuple):
    ecosystem: str
    manifest: str
    name: str
    description: str
    requires: list[str]
    """The names of the packages that it depends on, for development too."""
    entry_points: list[Claim]
    """Files, from the root."""
    commands: list[Claim]
    """What validates it, to be run at the root."""


def checks_among(tasks: Iterable[str]) -> list[str]:
    """Return the script or target with the plainest name for each purpose."""
    by_length = sorted(tasks, key=len)
    found = ([t for t in by_length if re.fullmatch(names, t)] for names in PURPOSES.values())
    return [tasks[0] for tasks in found if tasks]


def load(tree: Tree, path: str) -> dict[str, Any]:
    """A JSON or TOML manifest. A missing one is empty, as is a template that does not parse."""
    parse = tomllib.loads if path.endswith(".toml") else json.loads
    try:
        return dig(dict, parse(tree.text(path)))
    except (ValueError, RecursionError):
        return {}


def load_yaml(text: str) -> object:
    """Another tool's YAML, with every scalar as text. None if it does not parse."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        return YAML(typ="base").load(text)
    except (YAMLError, RecursionError):
        return None


def load_xml(tree: Tree, path: str) -> Element:
    """Return an XML manifest's root element, which is empty if it does not parse."""
    try:
        return fromstring(tree.text(path))
    except (ParseError, ValueError):
        return Element("")


def dig(kind: type[Kind], document: object, *keys: str) -> Kind:
    """The value under these keys if it is of this kind, else an empty one."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, kind) else kind()


def strings(document: object) -> list[str]:
    """Every string value in a document, at any depth."""
    if isinstance(document, dict):
        document = list(document.values())
    if isinstance(document, list):
        return [text for value in document for text in strings(value)]
    return [document] if isinstance(document, str) else []


def workspace_globs(workspace: object) -> list[str]:
    """The `members` and `exclude` of a uv or Cargo workspace."""
    members, excluded = (strings(dig(list, workspace, key)) for key in ("members", "exclude"))
    return [*members, *(f"!{glob}" for glob in excluded)]
