"""The docs say what the code does."""

import runpy
from pathlib import Path

from handover.config.schema import ConfigFile
from handover.gate.rules import LEVELS

DOCS = Path(__file__).parents[1] / "docs"


def read(*names):
    return "".join((DOCS / name).read_text(encoding="utf-8") for name in names)


def test_the_command_reference_is_current():
    assert read("commands.md") == runpy.run_path(DOCS / "commands.py")["page"](), "run `make docs`"


def test_every_rule_and_config_key_is_described():
    assert [rule for rule in LEVELS if f"`{rule}`" not in read("gate.md", "maps.md")] == []
    assert [key for key in ConfigFile.model_fields if f"`{key}" not in read("config.md")] == []
