"""Fit the extractor's weight tables to labelled statements, and measure them.

usage: python benchmarks/train.py [--write]

The sessions are split five ways by repository, and each part is measured with weights fitted to the
others. --write then fits all of them and replaces the tables in the package.
Needs scikit-learn, which the product does not.

keys/statements.tsv has a label `ID:verdict:weight` for each statement that is not plain noise. The
verdict is `stale`, `garbled`, or the kind of one that is worth keeping. The weight is 1 to 3 if it
tells one of the session's main facts, and otherwise 0. ID comes from the statement's place and
words, so a statement that is cut otherwise loses its label. The script says how many did.
"""

import argparse
import json
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from corpus import fetched, read_table
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.pipeline import extract
from handover.knowledge.extract.score import Features, Table, Weights, features_of
from handover.knowledge.proposal import short_id
from handover.transcripts.read import read_transcript

TABLES = Path(__file__).parents[1] / "src/handover/knowledge/extract/weights.json"
COSTS = {"stale": 2.5, "garbled": 2.5, "open": 1.5}
"""How much worse it is to get such a statement wrong."""


class Label(NamedTuple):
    kind: str = ""
    weight: int = 0

    @property
    def is_kept(self) -> bool:
        return self.kind not in ("", "stale", "garbled")


class Session(NamedTuple):
    repository: str
    conversation: Conversation
    labels: dict[str, Label]
    examples: list[tuple[Features, Label]]


def load() -> list[Session]:
    repositories = {row["file"]: row["repository"] for row in read_table("sources.tsv")}
    sessions, lost = [], 0
    for row in read_table("statements.tsv"):
        conversation = Conversation(read_transcript(fetched(row["file"])))
        parts = (label.split(":") for label in row["labels"].split())
        labels = {id: Label(kind, int(weight)) for id, kind, weight in parts}
        ids = {s: short_id(s.message.place, s.quote) for s in conversation.statements}
        lost += len(labels.keys() - ids.values())
        examples = [
            (features_of(statement, conversation), labels.get(id, Label()))
            for statement, id in ids.items()
            if not statement.flaw
        ]
        sessions.append(Session(repositories[row["file"]], conversation, labels, examples))
    print(f"{len(sessions)} sessions; {lost} labels belong to no statement")
    return sessions


def fit(sessions: list[Session]) -> Weights:
    examples = [example for session in sessions for example in session.examples]
    features, labels = zip(*examples, strict=True)
    costs = [COSTS.get(label.kind, 1) * (1 + label.weight / 2) for label in labels]
    worth = regress(features, [label.is_kept for label in labels], costs, freedom=0.05)
    features, labels = zip(*(each for each in examples if each[1].is_kept), strict=True)
    decision = regress(features, [label.kind == "decision" for label in labels], None, freedom=0.07)
    return Weights(worth, decision)


def regress(features, answers, costs, freedom: float) -> Table:
    """The penalty takes most weights to nearly zero, and those are left out."""
    columns = DictVectorizer(sparse=False)
    model = LogisticRegression(C=freedom, l1_ratio=1, solver="liblinear", random_state=0)
    model.fit(columns.fit_transform(features), answers, sample_weight=costs)
    weights = zip(columns.feature_names_, model.coef_[0].round(2).tolist(), strict=True)
    return {
        "bias": round(model.intercept_[0], 2),
        **{name: w for name, w in weights if abs(w) > 0.07},
    }


def measure(session: Session, weights: Weights) -> Counter[str]:
    """Count the facts that are statements. The others come from what the agent ran."""
    count: Counter[str] = Counter()
    for fact in extract(session.conversation, weights).facts:
        if fact.said_by != "tool":
            label = session.labels.get(short_id(fact.place, fact.quote), Label())
            count.update(facts=1, kept=label.is_kept, stale=label.kind == "stale")
            count.update(same_kind=label.kind == fact.kind)
    return count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--write", action="store_true", help="replace the shipped tables")
    options = parser.parse_args()
    sessions = load()
    total: Counter[str] = Counter()
    for seen, left_out in GroupKFold(5).split(sessions, groups=[s.repository for s in sessions]):
        weights = fit([sessions[number] for number in seen])
        for number in left_out:
            total.update(measure(sessions[number], weights))
    print(
        f"left out: {total['facts'] / len(sessions):.1f} facts a session"
        f"  worth keeping {total['kept'] / total['facts']:.2f}"
        f"  stale {total['stale'] / total['facts']:.2f}"
        f"  labelled kind {total['same_kind'] / total['kept']:.2f}"
    )
    if options.write:
        tables = json.dumps(fit(sessions)._asdict(), indent=0)
        TABLES.write_text(f"{tables}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
