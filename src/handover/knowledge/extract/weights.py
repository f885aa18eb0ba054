"""The two learned tables: how likely a statement is to be durable, and to have gone stale."""

import json
import math
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

Table = Mapping[str, float]


class Weights(NamedTuple):
    durable: Table
    stale: Table


@cache
def shipped_weights() -> Weights:
    """The tables that benchmarks/train.py wrote."""
    return Weights(**json.loads(files(__package__).joinpath("weights.json").read_bytes()))


def chance(features: Mapping[str, float], table: Table) -> float:
    """Logistic regression."""
    terms = (table.get(name, 0.0) * value for name, value in features.items())
    return 1 / (1 + math.exp(-table["bias"] - math.fsum(terms)))
