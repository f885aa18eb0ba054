"""The docs say what the code does."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

from handover.config.schema import ConfigFile
from handover.gate.rules import LEVELS

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"


def read(*names):
    return "".join((DOCS / name).read_text(encoding="utf-8") for name in names)


def test_the_command_reference_is_current():
    assert read("commands.md") == runpy.run_path(DOCS / "commands.py")["page"](), "run `make docs`"


def test_every_rule_and_config_key_is_described():
    assert [rule for rule in LEVELS if f"`{rule}`" not in read("gate.md", "maps.md")] == []
    assert [key for key in ConfigFile.model_fields if f"`{key}" not in read("config.md")] == []


def test_the_tutorial_shows_what_its_commands_print():
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    command = [sys.executable, ROOT / "demo/play.py", "--check"]
    played = subprocess.run(command, env={"PATH": path}, capture_output=True, text=True)
    assert played.returncode == 0, played.stderr


def test_the_readme_quotes_the_tutorial():
    quoted = re.findall(r"(?m)^> (.*) …$", read("../README.md"))
    assert quoted and all(line in read("tutorial.md") for line in quoted)
