"""What the config file may say, and its defaults. Slow to import: hooks use a cached result.

Teammates upgrade at different times, so `parse_config` passes over the keys and rule ids that it
does not know. `check_config`, which `validate` calls, refuses them.
"""

import re
from collections.abc import Collection
from difflib import get_close_matches
from typing import Annotated, Literal

from pathspec import GitIgnoreSpec
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo, model_validator

from handover.config.settings import Config, Contract, Globs
from handover.config.yaml import Listed, load_model
from handover.findings import Setting
from handover.paths import CONFIG_PATH

FORMAT_VERSION = 1
DEFAULT_EXEMPT = [
    "*.md",
    "*.mdx",
    "*.markdown",
    "docs/",
    "*.lock",
    "*.lockb",
    "*-lock.json",
    "*-lock.yaml",
    "*.lock.json",
    "npm-shrinkwrap.json",
    "go.sum",
]
DEFAULT_BOTS = ["dependabot", "renovate"]


def translate(patterns: list[str]) -> Globs:
    """Patterns in `.gitignore` syntax, where the last match wins."""
    translated = [
        (_fixed_part(glob), pattern.regex.pattern, pattern.include)
        for glob in reversed(patterns)
        for pattern in GitIgnoreSpec.from_lines([glob]).patterns
        if pattern.regex is not None and pattern.include is not None
    ]
    return Globs(patterns, translated)


def _fixed_part(glob: str) -> str:
    return max(re.findall(r"[\w.-]+", glob.partition("[")[0]), key=len, default="")


def _path(text: str) -> str:
    path = text.strip().replace("\\", "/").removeprefix("./")
    if not path.strip("/") or ".." in path.split("/"):
        raise ValueError("Give a path inside the repository")
    return path


def _glob(text: str) -> str:
    glob = _path(text)
    translate([glob])
    return glob


def _module_glob(text: str) -> str:
    if "**" in text or text.startswith("!"):
        raise ValueError("Name the folders' depth exactly, as in 'packages/*' or 'apps/*/*'")
    return _path(text).strip("/")


def _rule(name: str, info: ValidationInfo) -> str:
    known = (info.context or {}).get("rule_ids")
    if known is not None and name not in known:
        close = get_close_matches(name, known, 1) or known
        raise ValueError(f"No rule has this id. Use {', '.join(close)}")
    return name


def _version(number: int) -> int:
    if number != FORMAT_VERSION:
        raise ValueError(f"This handover reads version {FORMAT_VERSION}. Upgrade it")
    return number


Glob = Annotated[str, AfterValidator(_glob)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _set_aside_unknown_keys(cls, section: object, info: ValidationInfo) -> object:
        """Move the unknown keys to the context's `unknown_keys`, if it has that list."""
        unknown = (info.context or {}).get("unknown_keys")
        if unknown is None or not isinstance(section, dict):
            return section
        prefix = f"{info.field_name}." if info.field_name else ""
        unknown += [f"{prefix}{key}" for key in section if key not in cls.model_fields]
        return {key: value for key, value in section.items() if key in cls.model_fields}


class ContractSection(_Section):
    when: Annotated[Listed[Glob], Field(min_length=1)]
    update: Annotated[Listed[Glob], Field(min_length=1)]


class MapsSection(_Section):
    max_lines: int = Field(default=200, gt=0)
    max_tokens: int = Field(default=4000, gt=0)


class DeliverySection(_Section):
    prompt: bool = True
    tool: bool = True


class PlansSection(_Section):
    required_for: Listed[Glob] = []


class ConfigFile(_Section):
    version: Annotated[int, AfterValidator(_version)] = FORMAT_VERSION
    trunk: str = ""
    modules: Listed[Annotated[str, AfterValidator(_module_glob)]] = []
    exempt: Listed[Glob] = DEFAULT_EXEMPT
    session_hours: float = Field(4, gt=0, le=24 * 30)
    bots: Listed[str] = DEFAULT_BOTS
    wip_branches: Listed[str] = ["wip/*"]
    required_files: Listed[Annotated[str, AfterValidator(_path)]] = []
    contracts: Listed[ContractSection] = []
    rules: dict[Annotated[str, AfterValidator(_rule)], Literal["error", "warning", "off"]] = {}
    maps: MapsSection = Field(default_factory=MapsSection)
    delivery: DeliverySection = Field(default_factory=DeliverySection)
    plans: PlansSection | None = None


def parse_config(data: bytes, source: str = CONFIG_PATH) -> Config:
    """Validate a config file's content. Empty content gives the defaults."""
    unknown_keys: list[str] = []
    file = load_model(ConfigFile, data, source, {"unknown_keys": unknown_keys})
    rules: dict[str, Setting] = {**file.rules}
    return Config(
        trunk=file.trunk.strip(),
        modules=file.modules,
        exempt=translate(file.exempt),
        session_hours=file.session_hours,
        bots=file.bots,
        wip_branches=file.wip_branches,
        required_files=file.required_files,
        contracts=[Contract(translate(c.when), translate(c.update)) for c in file.contracts],
        rules=rules,
        map_max_lines=file.maps.max_lines,
        map_max_tokens=file.maps.max_tokens,
        delivery=[event for event, is_on in file.delivery if is_on],
        plans=translate(file.plans.required_for) if file.plans else None,
        unknown_keys=unknown_keys,
    )


def check_config(data: bytes, rule_ids: Collection[str]) -> None:
    """Raise an error for any fault in a config file's content, unknown keys and rules included."""
    load_model(ConfigFile, data, CONFIG_PATH, {"rule_ids": rule_ids})
