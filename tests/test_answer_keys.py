"""The answer keys in benchmarks/keys/ and their list of sources agree. No source is needed."""

from pathlib import PurePath

import pytest
from corpus import KEYS, read_json, read_table


def listed(folder):
    files = [PurePath(row["file"]) for row in read_table("sources.tsv")]
    return [file for file in files if file.parent.name == folder]


@pytest.mark.parametrize("name", ["transcripts", "unseen"])
def test_every_transcript_has_one_key_and_one_source(name):
    ids = [read_json(key)["id"] for key in KEYS.glob(f"{name}/*.labels.json")]
    assert sorted(ids) == sorted(file.stem for file in listed(name))


def test_every_log_has_one_key_and_one_source():
    names = [row["file"] for row in read_table("ledgers.tsv")]
    assert sorted(names) == sorted(file.name for file in listed("ledgers"))
