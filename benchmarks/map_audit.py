"""Score `handover map audit` on labelled repositories, and print the table in docs/maps.md.

usage: python benchmarks/map_audit.py [--ctxlint PROGRAM] [--runs 3]

The labels are keys/maps.json. Programs run with a throwaway home folder and, through `unshare`,
without a network.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile

from corpus import KEYS, clone_name, fetched, read_json

HANDOVER = [sys.executable, "-m", "handover", "map", "audit", "--json"]
CTXLINT_OPTIONS = ["--depth", "10", "--format", "json"]


def children_cpu():
    times = os.times()
    return times.children_user + times.children_system


def timed(command, folder, runs):
    """A command's JSON output, and the median of its CPU times, git's included."""
    seconds = []
    for _ in range(runs):
        with tempfile.TemporaryDirectory() as home:
            environment = {"PATH": os.environ["PATH"], "HOME": home, "DO_NOT_TRACK": "1"}
            start = children_cpu()
            result = subprocess.run(
                ["unshare", "-rn", *command], cwd=folder, env=environment, capture_output=True
            )
            seconds.append(children_cpu() - start)
    return json.loads(result.stdout), statistics.median(seconds)


def our_errors(output):
    return [(f["path"], f["line"]) for f in output["findings"] if f["level"] == "error"]


def ctxlint_errors(output):
    return [
        (file["path"], issue["line"])
        for file in output["files"]
        for issue in file["issues"]
        if issue["severity"] == "error" and issue["check"] in ("paths", "commands")
    ]


def row(labels, folder, tool, errors, seconds):
    def resolved(path):
        """An adapter that links to its map counts once."""
        return (folder / path).resolve()

    maps = set(map(resolved, labels["map_files"]))
    dead = {(resolved(label["file"]), label["line"]) for label in labels["dead"]}
    places = {(resolved(path), line) for path, line in errors}
    in_maps = {place for place in places if place[0] in maps}
    cells = [
        *(labels["repo"], tool, f"{len(in_maps & dead)} of {len(dead)}"),
        *(len(in_maps - dead), len(places - in_maps), f"{seconds:.1f}"),
    ]
    return f"| {' | '.join(map(str, cells))} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--ctxlint", help="the path of @yawlabs/ctxlint's program")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    tools = [("handover", HANDOVER, our_errors)]
    if options.ctxlint:
        tools.append(("ctxlint", [options.ctxlint, *CTXLINT_OPTIONS], ctxlint_errors))
    print("| Repository | Tool | Dead found | False | In other files | CPU seconds |")
    print("|---|---|---|---|---|---|")
    for labels in read_json(KEYS / "maps.json"):
        folder = fetched(clone_name(labels["repo"], labels["commit"]))
        for tool, command, errors_in in tools:
            output, seconds = timed(command, folder, options.runs)
            print(row(labels, folder, tool, errors_in(output), seconds), flush=True)


if __name__ == "__main__":
    main()
