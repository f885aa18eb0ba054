"""What `compact` costs on a large transcript, against a plain `json.loads` pass over its lines.

usage: python benchmarks/compact_cost.py [SAMPLE.jsonl] [--megabytes 100]

The transcript is a Claude Code session, repeated with fresh ids and with its words varied so that
nothing can be cached. Times are CPU seconds of a whole process, the best of three.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

DEMO = Path(__file__).parents[1] / "demo" / "session.jsonl"
PLAIN = "import json, sys\nfor line in open(sys.argv[1], encoding='utf-8'): json.loads(line)"
ID_KEYS = ("uuid", "parentUuid", "id", "tool_use_id")
PROSE_KEYS = ("text", "command")


def varied(value: object, copy: int, chance: random.Random, key: str = "") -> object:
    if isinstance(value, dict):
        spoken = "content" if value.get("role") == "user" else ""
        return {k: varied(v, copy, chance, "text" if k == spoken else k) for k, v in value.items()}
    if isinstance(value, list):
        return [varied(element, copy, chance) for element in value]
    if isinstance(value, str) and key in ID_KEYS:
        return f"{value}-{copy}"
    if isinstance(value, str) and key in PROSE_KEYS:
        ending = "".join(chance.choices("bcdfgklmnprt", k=3))
        return re.sub(r"\b[a-z]{8,}\b", lambda word: word[0] + ending, value)
    return value


def generate(sample: Path, target: Path, megabytes: float) -> None:
    records = [json.loads(line) for line in sample.read_bytes().splitlines() if line.strip()]
    chance = random.Random(1)
    with target.open("w", encoding="utf-8") as file:
        copy = 0
        while file.tell() < megabytes * 1e6:
            copy += 1
            file.writelines(json.dumps(varied(record, copy, chance)) + "\n" for record in records)


def cost(*arguments: str, folder: str) -> tuple[float, float]:
    """CPU seconds, and peak memory in MB."""
    runs = []
    for _ in range(3):
        child = subprocess.Popen(
            [sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit(f"failed: {' '.join(arguments)}")
        unit = 1e6 if sys.platform == "darwin" else 1e3
        runs.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss / unit))
    return min(runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sample", nargs="?", type=Path, default=DEMO)
    parser.add_argument("--megabytes", type=float, default=100)
    options = parser.parse_args()
    seconds = []
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "session.jsonl")
        for megabytes in (options.megabytes / 10, options.megabytes):
            generate(options.sample, file, megabytes)
            plain, _ = cost("-c", PLAIN, str(file), folder=folder)
            ours, memory = cost("-m", "handover", "compact", str(file), "--dry-run", folder=folder)
            seconds.append(ours)
            print(
                f"{megabytes:5.0f} MB: json.loads {plain:.2f} s, compact {ours:.2f} s"
                f" ({ours / plain:.1f} times), {memory:.0f} MB of memory"
            )
    print(f"Ten times the conversation takes {seconds[1] / seconds[0]:.1f} times as long.")


if __name__ == "__main__":
    main()
