#!/usr/bin/env python3
"""Fit the extractor's weight table to labelled transcripts, and measure it on those left out.

usage: train.py CORPUS [--write]

CORPUS is the folder that score.py takes. Each transcript is scored with weights fitted to the
others. --write then fits all of them and replaces the table in the package.
Needs scikit-learn, which the product does not.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from score import line, states, tally, within_budget
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.features import Features, features_of
from handover.knowledge.extract.pipeline import extract
from handover.transcripts.events import Transcript
from handover.transcripts.read import read_transcript

TABLE = Path(__file__).parents[1] / "src/handover/knowledge/extract/weights.json"
REGULARISATION = 0.06
STALE_COST = 2


class Example(NamedTuple):
    features: Features
    durable: bool
    weight: float


class Labelled(NamedTuple):
    transcript: Transcript
    labels: dict
    examples: list[Example]


def load(key: Path) -> Labelled:
    labels = json.loads(key.read_text(encoding="utf-8"))
    path = next(path for path in key.parent.glob(f"{labels['id']}.*") if path != key)
    transcript = read_transcript(path)
    return Labelled(transcript, labels, list(examples(Conversation(transcript), labels)))


def examples(conversation: Conversation, labels: dict) -> Iterable[Example]:
    """One for each statement. A long session, or a fact said ten times, must not drown the rest."""
    facts = [fact for fact in labels["facts"] if fact["kind"] != "validation"]
    stated = {
        statement: [n for n, fact in enumerate(facts) if states(statement.text, fact)]
        for statement in conversation.statements
        if not statement.flaw
    }
    times = Counter(n for numbers in stated.values() for n in numbers)
    for statement, numbers in stated.items():
        stale = any(states(statement.text, label) for label in labels["stale"])
        worth = max((facts[n]["weight"] / times[n] ** 0.5 for n in numbers), default=1)
        weight = (STALE_COST if stale else worth) * (200 / len(stated)) ** 0.5
        yield Example(features_of(statement, conversation), bool(numbers) and not stale, weight)


def fit(corpus: Iterable[Labelled]) -> dict[str, float]:
    features, durable, weights = zip(*(e for each in corpus for e in each.examples), strict=True)
    columns = DictVectorizer(sparse=False)
    model = LogisticRegression(C=REGULARISATION, max_iter=1000)
    model.fit(columns.fit_transform(features), durable, sample_weight=weights)
    table = dict(zip(columns.feature_names_, model.coef_[0], strict=True))
    table["bias"] = model.intercept_[0]
    return {name: round(float(weight), 2) for name, weight in sorted(table.items())}


def measure(labelled: Labelled, weights: dict[str, float]) -> Counter[str]:
    facts = extract(labelled.transcript, weights).facts
    return tally(within_budget([{"text": fact.text} for fact in facts]), labelled.labels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path, help="the folder of transcripts and labels")
    parser.add_argument("--write", action="store_true", help="replace the shipped table")
    options = parser.parse_args()
    corpus = [load(key) for key in sorted(options.corpus.glob("*.labels.json"))]
    if len(corpus) < 2:
        parser.error(f"{options.corpus} holds fewer than two *.labels.json files")
    total: Counter[str] = Counter()
    for left_out in corpus:
        count = measure(left_out, fit(each for each in corpus if each is not left_out))
        total += count
        print(line(left_out.labels["id"], count))
    print(line("left out", total))
    if options.write:
        TABLE.write_text(json.dumps(fit(corpus), indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
