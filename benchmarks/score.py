#!/usr/bin/env python3
"""Score `handover compact` against labelled transcripts.

usage: score.py CORPUS [--handover COMMAND] [--show ID]

CORPUS holds <id>.<ext> transcripts beside <id>.labels.json. Facts count in the order proposed,
each cut to 400 characters, until 4,000 characters (about 1,000 tokens) are spent.

retention  weighted share of the labelled durable facts that some proposed fact states
precision  share of the proposed facts that state a labelled one
stale      share of the labelled reversed, finished or fixed statements that were proposed anyway
"""

import argparse
import json
import re
import shlex
import subprocess
from collections import Counter
from pathlib import Path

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


def propose(command: list[str], transcript: Path) -> list[str]:
    arguments = ["compact", str(transcript.resolve()), "--json", "--dry-run", "--budget", "1000"]
    run = subprocess.run(command + arguments, capture_output=True, text=True, check=False)
    if run.returncode:
        print(f"{transcript.name}: exit {run.returncode}: {run.stderr.strip()[-200:]}")
        return []
    return within_budget(json.loads(run.stdout)["facts"])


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


def score(corpus: Path, command: list[str], show: str | None = None) -> Counter[str]:
    total: Counter[str] = Counter()
    for key in sorted(corpus.glob(f"{show or '*'}.labels.json")):
        labels = json.loads(key.read_text(encoding="utf-8"))
        transcript = next(path for path in corpus.glob(f"{labels['id']}.*") if path != key)
        texts = propose(command, transcript)
        count = tally(texts, labels)
        total += count
        print(line(labels["id"], count))
        if show:
            explain(texts, labels)
    return total


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path, help="the folder of transcripts and labels")
    parser.add_argument("--handover", default="handover", help="the command to run")
    parser.add_argument("--show", metavar="ID", help="explain one transcript, fact by fact")
    options = parser.parse_args()
    print(line("all", score(options.corpus, shlex.split(options.handover), options.show)))
