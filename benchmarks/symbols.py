"""Measure how often `map symbols` and `map route` list a source file that a task went on to change.

usage: python benchmarks/symbols.py [--keys FOLDER] [CLONE...]

The tasks are the prompts of keys/replay/ or FOLDER, asked at each key's base commit. With clones,
they are the subjects of each one's last 60 commits that changed up to 8 source files, asked at the
commit before the first of them. A task counts if its commit changed a source file, other than a
test, that existed at that commit. The clones are not changed.
"""

import argparse
import re
from pathlib import Path

from corpus import KEYS, checked_out, clone_name, fetched, lines, read_json

from handover.code.languages import language_of
from handover.code.places import is_test
from handover.maps.route import route
from handover.project import Project
from handover.views.skeleton import skeleton

COMMITS = 60
MOST_FILES = 8


def changed_sources(clone: Path, commit: str) -> set[str]:
    paths = lines(clone, "diff", "--name-only", "--no-renames", f"{commit}^", commit)
    return {path for path in paths if language_of(path) and not is_test(path)}


def tasks_from_history(clone: Path) -> tuple[str, list[dict[str, str]]]:
    tasks = []
    for line in lines(clone, "log", "--no-merges", "--min-parents=1", "--format=%H %s"):
        commit, _, subject = line.partition(" ")
        if 0 < len(changed_sources(clone, commit)) <= MOST_FILES:
            # The `fix(parser):` of a conventional commit would give the answer away.
            tasks.append({"commit": commit, "prompt": re.sub(r"^\S+: ", "", subject)})
        if len(tasks) == COMMITS:
            break
    return f"{tasks[-1]['commit']}^", tasks


def measure(name: str, clone: Path, base: str, tasks: list[dict[str, str]]) -> list[int]:
    """Print and return the number of tasks, and the hits of each command."""
    totals = [0, 0, 0]
    with checked_out(clone, base) as copy:
        (copy / ".handover").mkdir(exist_ok=True)
        for task in tasks:
            wanted = {p for p in changed_sources(clone, task["commit"]) if (copy / p).exists()}
            if not wanted:
                continue
            listed = skeleton(Project.open(copy), task=task["prompt"]).data["symbols"]
            routed = route(Project.open(copy), [task["prompt"]]).files
            totals[0] += 1
            totals[1] += any(symbol["path"] in wanted for symbol in listed)
            totals[2] += not wanted.isdisjoint(routed)
    show(name, totals)
    return totals


def show(name: str, totals: list[int]) -> None:
    tasks, symbols, routed = totals
    print(f"{name}: {tasks} tasks, symbols {symbols / tasks:.2f}, route {routed / tasks:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keys", type=Path, default=KEYS / "replay")
    parser.add_argument("clones", type=Path, nargs="*")
    options = parser.parse_args()
    results = []
    for clone in options.clones:
        results.append(measure(clone.name, clone, *tasks_from_history(clone)))
    if not results:
        for key in map(read_json, sorted(options.keys.glob("*.json"))):
            clone = fetched(clone_name(key["repo"], key["head"]))
            results.append(measure(key["repo"], clone, key["base"], key["tasks"]))
    show("all", [sum(column) for column in zip(*results, strict=True)])


if __name__ == "__main__":
    main()
