"""Play docs/tutorial.md in a scratch repository, with the `handover` on PATH.

    python demo/play.py            print each command and its output
    python demo/play.py --check    and fail if the page shows any other output
    python demo/play.py --write    put the output in the page, and record it as docs/demo.svg

Ids, commits and times differ from run to run, so the page has fixed ones in their place.
"""

import argparse
import difflib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import recording

DEMO = Path(__file__).parent
PAGE = DEMO.parent / "docs/tutorial.md"
RECORDING = DEMO.parent / "docs/demo.svg"
BLOCK = re.compile(r"(?ms)^## ([^\n]+)$|^```console\n(.*?)^```$")
COMMAND = re.compile(r"(?m)^\$ ((?:.*\\\n)*.*)$")
REFUSED = "# refused"
IDS = ["k3x9q2mf", "p7d2hq4m", "c4nw8e1r", "v5ty1b8z"]
FIXED = {
    r"\d{4}-\d\d-\d\d": "2026-03-09",
    r"(?<=2026-03-09 )\d\d:\d\d": "14:05",
    r"(?<=2026-03-09T)\d\d:\d\d:\d\d": "14:05:00",
    r" sec=[\d.]+": "",
    r"(?<= at )[0-9a-f]{7,}\b": "4be1c07d92",
    r"(?<=proposals/)\w{8}": "b720ycpv",
}


class Shop:
    """A copy of the sample project, with a throwaway home and none of the caller's variables."""

    def __init__(self, home: Path) -> None:
        self.root = Path(shutil.copytree(DEMO, home / "demo")) / "shop"
        (home / ".gitconfig").write_text("[user]\nname = Sam Example\nemail = sam@example.com\n")
        # Agents' programs on PATH would change what `init` suggests.
        (home / "bin").mkdir()
        for name in ("handover", "git"):
            (home / "bin" / name).symlink_to(shutil.which(name) or sys.exit(f"No {name} on PATH."))
        (home / "bin/python3").symlink_to(os.path.realpath(sys.executable))
        self.environment = {
            "HOME": str(home),
            "PATH": f"{home}/bin:/bin",
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "GIT_CONFIG_NOSYSTEM": "1",
            "HANDOVER_KINGFISHER": "off",
        }
        self.shown_ids: dict[str, str] = {}

    def run(self, command: str) -> str:
        """Run a command of the page, and return its output as the page shows it."""
        for real, shown in self.shown_ids.items():
            command = command.replace(shown, real)
        result = subprocess.run(
            command,
            shell=True,
            cwd=self.root,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        if result.returncode != (1 if command.endswith(REFUSED) else 0):
            sys.exit(f"$ {command}\n{result.stdout}exit code {result.returncode}")
        return self._as_shown(result.stdout)

    def _as_shown(self, output: str) -> str:
        for path in self.root.glob(".handover/pending/*.md"):
            self.shown_ids.setdefault(path.stem[-8:], IDS[len(self.shown_ids)])
        for real, shown in self.shown_ids.items():
            output = output.replace(real, shown)
        for pattern, shown in FIXED.items():
            output = re.sub(pattern, shown, output)
        return output


def play(page: str, shop: Shop) -> str:
    """Run the page's commands, print them, and return the page with their output."""

    def replace(found: re.Match[str]) -> str:
        heading, block = found.groups()
        if heading:
            print(f"\n━━ {heading}")
            return found[0]
        shown = ""
        for command in COMMAND.findall(block):
            step = f"$ {command}\n{shop.run(command)}"
            print(f"\n{step}", end="", flush=True)
            shown += step
        return f"```console\n{shown}```"

    return BLOCK.sub(replace, page)


def scenes(page: str) -> list[recording.Scene]:
    """The numbered sections, each with its commands and their output."""
    found: list[recording.Scene] = []
    for heading, block in BLOCK.findall(page):
        if heading:
            found.append(recording.Scene(heading, []))
        else:
            found[-1].lines.extend(block.splitlines())
    return [scene for scene in found if scene.title[0].isdigit()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    page = PAGE.read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as home:
        played = play(page, Shop(Path(home)))
    if options.write:
        PAGE.write_text(played, encoding="utf-8")
        RECORDING.write_text(recording.as_svg(scenes(played)), encoding="utf-8")
    elif options.check and played != page:
        changes = difflib.unified_diff(page.splitlines(True), played.splitlines(True))
        sys.exit(f"{''.join(changes)}\nThe tutorial is out of date. Run `make docs`.")


if __name__ == "__main__":
    main()
