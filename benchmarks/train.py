"""Fit the extractor's weight tables to labelled transcripts, and measure it on those left out.

usage: python benchmarks/train.py [FOLDER] [--write]

It takes the same transcripts as score.py. Each transcript is scored with weights fitted to the
others. --write then fits all of them and replaces the tables in the package.
Needs scikit-learn, which the product does not.
"""

import argparse
import json
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from corpus import Labelled, labelled_transcripts
from score import line, states, tally, within_budget
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.pipeline import extract
from handover.knowledge.extract.score import Features, Hindsight, Weights, features_of
from handover.knowledge.extract.statements import Statement
from handover.transcripts.read import read_transcript

TABLES = Path(__file__).parents[1] / "src/handover/knowledge/extract/weights.json"
STALE_COST = 2


class Example(NamedTuple):
    features: Features
    answer: bool
    weight: float


class Sample(NamedTuple):
    conversation: Conversation
    labels: dict
    durable: list[Example]
    stale: list[Example]


def load(labelled: Labelled) -> Sample:
    path, labels = labelled
    conversation = Conversation(read_transcript(path))
    return Sample(conversation, labels, *examples(conversation, labels))


def examples(conversation: Conversation, labels: dict) -> tuple[list[Example], list[Example]]:
    """Durable statements against all others, and stale statements against durable ones."""
    facts = [fact for fact in labels["facts"] if fact["kind"] != "validation"]
    statements = [statement for statement in conversation.statements if not statement.flaw]
    worth, staleness = shares(statements, facts), shares(statements, labels["stale"])
    hindsight = Hindsight(conversation)
    # A long session must not drown the others.
    scale = (200 / max(len(statements), 1)) ** 0.5
    durable, stale = [], []
    for statement in statements:
        gone = statement in staleness
        weight = STALE_COST if gone else worth.get(statement, 1)
        features = features_of(statement, conversation)
        durable.append(Example(features, statement in worth and not gone, weight * scale))
        if gone or statement in worth:
            weight = staleness[statement] if gone else worth[statement] / 2
            stale.append(Example(hindsight.features_of(statement), gone, weight))
    return durable, stale


def shares(statements: list[Statement], labels: list[dict]) -> dict[Statement, float]:
    """The statements that state a label. One that is said ten times does not count tenfold."""
    found: dict[Statement, float] = {}
    for label in labels:
        stating = [statement for statement in statements if states(statement.text, label)]
        for statement in stating:
            share = label.get("weight", 1) / len(stating) ** 0.5
            found[statement] = max(found.get(statement, 0), share)
    return found


def fit(corpus: list[Sample]) -> Weights:
    return Weights(
        durable=regress([example for each in corpus for example in each.durable], freedom=0.06),
        stale=regress([example for each in corpus for example in each.stale], freedom=0.5),
    )


def regress(examples: list[Example], freedom: float) -> dict[str, float]:
    features, answers, weights = zip(*examples, strict=True)
    columns = DictVectorizer(sparse=False)
    model = LogisticRegression(C=freedom, max_iter=1000)
    model.fit(columns.fit_transform(features), answers, sample_weight=weights)
    table = dict(zip(columns.feature_names_, model.coef_[0], strict=True))
    table["bias"] = model.intercept_[0]
    return {name: round(float(weight), 2) for name, weight in sorted(table.items())}


def measure(sample: Sample, weights: Weights) -> Counter[str]:
    facts = extract(sample.conversation, weights).facts
    return tally(within_budget([{"text": fact.text} for fact in facts]), sample.labels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, nargs="?", help="your own transcripts and labels")
    parser.add_argument("--write", action="store_true", help="replace the shipped tables")
    options = parser.parse_args()
    corpus = [load(labelled) for labelled in labelled_transcripts(options.folder)]
    if len(corpus) < 2:
        parser.error("leaving one transcript out needs at least two")
    total: Counter[str] = Counter()
    for left_out in corpus:
        count = measure(left_out, fit([each for each in corpus if each is not left_out]))
        total += count
        print(line(left_out.labels["id"], count))
    print(line("left out", total))
    if options.write:
        TABLES.write_text(json.dumps(fit(corpus)._asdict(), indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
