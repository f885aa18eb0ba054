"""What `compact` costs on a large transcript, against a plain `json.loads` pass over its lines.

usage: python benchmarks/compact_cost.py [--megabytes 100] [--runs 3] [tools] [mixed] [talk]

It generates Claude Code sessions of three kinds, with no sentence twice so that nothing can be
cached. In `tools`, as in real sessions, about 2% of the bytes are conversation and the rest is tool
output; in `mixed` a tenth are conversation, and in `talk` most. Times are CPU seconds of a whole
process, the best run.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

PLAIN = "import json, sys\nfor line in open(sys.argv[1], encoding='utf-8'): json.loads(line)"
READ = "import sys, handover.transcripts.read as read\nread.read_transcript(sys.argv[1])"
# Tool calls, and sentences of the agent, in each turn.
KINDS = {"tools": (12, 14), "mixed": (12, 100), "talk": (0, 40)}
SENTENCES = (
    "I\u2019ll read the {0} and then check how the {1} uses it.",
    "The {0} now calls `{1}_{2}` before it writes the {2}.",
    "We keep the {0} in `src/{1}/{2}.py` because the {1} cannot hold a lock.",
    "Never run the {0} against the {1}, or the {2} is charged twice.",
    "The {0} still needs a test for an empty {1}.",
    "Let me look at the {0} of the {1} next.",
    "That leaves the {0}, the {1} and the {2} as they were.",
)


class Session:
    """A made-up session, a turn at a time."""

    def __init__(self, calls: int, sentences: int) -> None:
        self.calls, self.sentences = calls, sentences
        self.chance = random.Random(1)
        syllables = [first + second for first in "bdklmnprst" for second in "aeiou"]
        self.words = ["".join(self.chance.choices(syllables, k=3)) for _ in range(5000)]
        self.code = [
            f'    {self.word()} = {self.word()}.get("{self.word()}")\n' for _ in range(999)
        ]
        self.count = 0

    def word(self) -> str:
        return self.chance.choice(self.words)

    def prose(self, sentences: int) -> str:
        shapes = self.chance.choices(SENTENCES, k=sentences)
        return " ".join(shape.format(*self.chance.choices(self.words, k=3)) for shape in shapes)

    def turn(self) -> Iterator[dict]:
        yield self.record("user", self.prose(2))
        for number in range(self.calls):
            yield from self.call(number)
        yield self.record("assistant", [{"type": "text", "text": self.prose(self.sentences)}])

    def call(self, number: int) -> Iterator[dict]:
        path = f"/home/sam/shop/src/{self.word()}/{self.word()}.py"
        output = "".join(self.chance.choices(self.code, k=50))
        name, arguments = [
            ("Read", {"file_path": path}),
            ("Bash", {"command": f"grep -rn {self.word()} src"}),
            ("Edit", {"file_path": path, "new_string": output[:300]}),
            ("Bash", {"command": f"pytest tests/test_{self.word()}.py 2>&1 | tail -50"}),
        ][number % 4]
        call = f"toolu_{self.count}"
        use = {"type": "tool_use", "id": call, "name": name, "input": arguments}
        result = {"type": "tool_result", "tool_use_id": call, "content": f"{output}3 passed"}
        yield self.record("assistant", [use])
        yield self.record("user", [result]) | {"toolUseResult": {"stdout": output}}

    def record(self, role: str, content: object) -> dict:
        self.count += 1
        return {
            "parentUuid": f"{self.count - 1:036}",
            "uuid": f"{self.count:036}",
            "cwd": "/home/sam/shop",
            "sessionId": "benchmark",
            "gitBranch": "main",
            "timestamp": "2026-03-09T14:05:00.000Z",
            "type": role,
            "message": {"role": role, "content": content},
        }


def generate(kind: str, target: Path, megabytes: float) -> None:
    session = Session(*KINDS[kind])
    with target.open("w", encoding="utf-8") as file:
        while file.tell() < megabytes * 1e6:
            file.writelines(json.dumps(each, ensure_ascii=False) + "\n" for each in session.turn())


def cost(arguments: list[str], folder: str) -> tuple[float, float]:
    """CPU seconds, and peak memory in MB."""
    # The optional secret scanner has a cost of its own, and is not part of a default install.
    environment = os.environ | {"HOME": folder, "HANDOVER_KINGFISHER": "off"}
    child = subprocess.Popen(
        [sys.executable, *arguments], cwd=folder, env=environment, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(arguments)}")
    unit = 1e6 if sys.platform == "darwin" else 1e3
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / unit


def measure(kind: str, megabytes: float, runs: int) -> float:
    """Print one row of the table, and give the seconds that the whole command took."""
    programs = (["-c", PLAIN], ["-c", READ], ["-m", "handover", "compact", "--dry-run", "--json"])
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "session.jsonl")
        generate(kind, file, megabytes)
        # In turns, so that a busy spell of the machine slows them all.
        rounds = [[cost([*each, str(file)], folder) for each in programs] for _ in range(runs)]
    (plain, _), *ours = map(min, zip(*rounds, strict=True))
    cells = [kind, f"{megabytes:g} MB", f"{plain:.2f} s"]
    for seconds, memory in ours:
        cells.append(f"{seconds:.2f} s ({seconds / plain:.1f} times), {memory:.0f} MB")
    print(f"| {' | '.join(cells)} |", flush=True)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kinds", nargs="*", default=list(KINDS), help="by default, all")
    parser.add_argument("--megabytes", type=float, default=100)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    print("| Session | Size | `json.loads` | Reading | Whole `compact` |\n|---|---|---|---|---|")
    growth = {}
    for kind in options.kinds:
        small = measure(kind, options.megabytes / 10, options.runs)
        growth[kind] = measure(kind, options.megabytes, options.runs) / small
    for kind, factor in growth.items():
        print(f"{kind}: ten times the session takes {factor:.1f} times as long")


if __name__ == "__main__":
    main()
