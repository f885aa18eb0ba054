"""Score `handover compact` against labelled transcripts.

usage: python benchmarks/score.py [FOLDER | --unseen] [--handover COMMAND] [--show ID]
                                [--candidates]

It scores the corpus, or a FOLDER of <id>.<ext> transcripts beside <id>.labels.json. Facts count in
the order proposed, each cut to 400 characters, until 4,000 characters (1,000 tokens) are spent.

retention  weighted share of the labelled durable facts that some proposed fact states
precision  share of the proposed facts that state a labelled one
stale      share of the labelled reversed, finished or fixed statements that were proposed anyway
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from corpus import Labelled, labelled_transcripts

HANDOVER = [sys.executable, "-m", "handover"]
BUDGET_CHARS = 4000
FACT_CHARS = 400


def fold(text: str) -> str:
    return " ".join(re.sub(r"[`*]", "", text).replace("\u2019", "'").lower().split())


def states(text: str, label: dict) -> bool:
    folded = fold(text)
    return any(all(fold(term) in folded for term in terms) for terms in label["match"])


def within_budget(facts: list[dict]) -> list[str]:
    kept: list[str] = []
    spent = 0
    for fact in facts:
        text = fact["text"][:FACT_CHARS]
        spent += len(text)
        if spent > BUDGET_CHARS:
            break
        kept.append(text)
    return kept


def found(label: dict, texts: list[str]) -> bool:
    return any(states(text, label) for text in texts)


def tally(texts: list[str], labels: dict) -> Counter[str]:
    facts, stale = labels["facts"], labels["stale"]
    return Counter(
        weight=sum(fact["weight"] for fact in facts),
        retained=sum(fact["weight"] for fact in facts if found(fact, texts)),
        proposed=len(texts),
        useful=sum(any(states(text, fact) for fact in facts) for text in texts),
        stale=len(stale),
        leaked=sum(found(label, texts) for label in stale),
    )


def rates(count: Counter[str]) -> tuple[float, float, float]:
    pairs = ("retained", "weight"), ("useful", "proposed"), ("leaked", "stale")
    retention, precision, stale = (count[part] / max(count[whole], 1) for part, whole in pairs)
    return retention, precision, stale


def line(name: str, count: Counter[str]) -> str:
    retention, precision, stale = rates(count)
    return f"{name:13} retention {retention:.2f}  precision {precision:.2f}  stale {stale:.2f}"


def propose(command: list[str], transcript: Path, candidates: bool) -> list[str]:
    arguments = ["compact", str(transcript.resolve()), "--json", "--dry-run", "--budget", "1000"]
    # Inside a repository, compact would leave out what that repository's ledger already says.
    with tempfile.TemporaryDirectory() as empty:
        environment = {"PATH": os.environ["PATH"], "HOME": empty}
        run = subprocess.run(
            command + arguments, cwd=empty, env=environment, capture_output=True, text=True
        )
    if run.returncode:
        sys.exit(f"{transcript.name}: exit {run.returncode}: {run.stderr.strip()}")
    proposal = json.loads(run.stdout)
    return within_budget(proposal["facts"] + (proposal["candidates"] if candidates else []))


def explain(texts: list[str], labels: dict) -> None:
    for text in texts:
        if any(states(text, label) for label in labels["stale"]):
            verdict = "STALE "
        else:
            verdict = "useful" if any(states(text, fact) for fact in labels["facts"]) else "noise "
        print(f"  {verdict} {text}")
    for fact in labels["facts"]:
        if not found(fact, texts):
            print(f"  MISSED ({fact['kind']}, weight {fact['weight']}) {fact['statement']}")


def score(corpus: list[Labelled], command: list[str], show: bool, candidates: bool) -> Counter[str]:
    total: Counter[str] = Counter()
    for transcript, labels in corpus:
        texts = propose(command, transcript, candidates)
        count = tally(texts, labels)
        total += count
        print(line(labels["id"], count))
        if show:
            explain(texts, labels)
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, nargs="?", help="your own transcripts and labels")
    parser.add_argument("--handover", type=shlex.split, default=HANDOVER, help="the command to run")
    parser.add_argument("--show", metavar="ID", help="explain one transcript, fact by fact")
    parser.add_argument("--candidates", action="store_true", help="count them after the facts")
    parser.add_argument("--unseen", action="store_true", help="the set that nothing was tuned on")
    options = parser.parse_args()
    corpus = labelled_transcripts(options.folder, "unseen" if options.unseen else "transcripts")
    if options.show:
        corpus = [each for each in corpus if each.labels["id"] == options.show]
        if not corpus:
            parser.error(f"no transcript has the id {options.show!r}")
    print(line("all", score(corpus, options.handover, bool(options.show), options.candidates)))


if __name__ == "__main__":
    main()
