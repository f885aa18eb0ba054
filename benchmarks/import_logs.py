"""Compare what `handover import` finds in six public logs with keys/ledgers.tsv.

usage: python benchmarks/import_logs.py
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from corpus import fetched, read_table

HANDOVER = [sys.executable, "-m", "handover"]


def imported_entries(log: Path) -> list[dict]:
    with tempfile.TemporaryDirectory() as folder:
        environment = {"PATH": os.environ["PATH"], "HOME": folder}

        def run(*command: str) -> bytes:
            return subprocess.check_output(command, cwd=folder, env=environment)

        run("git", "init", "--quiet", "--initial-branch=main")
        run(*HANDOVER, "init")
        return json.loads(run(*HANDOVER, "import", str(log), "--dry-run", "--json"))["entries"]


def main() -> None:
    for key in read_table("ledgers.tsv"):
        entries = imported_entries(fetched(f"ledgers/{key['file']}"))
        # Entries come oldest first. A snapshot has no date of its own, so its key gives none.
        newest = entries[-1]
        found = {
            "entries": str(len(entries)),
            "newest": newest["time"][:10],
            "open_items_in_newest": str(len(newest["open"])),
        }
        wrong = [
            f"{column} is {value}, not {key[column]}"
            for column, value in found.items()
            if key[column] and value != key[column]
        ]
        print(f"{key['file']:30} {'; '.join(wrong) or 'as labelled'}")


if __name__ == "__main__":
    main()
