"""Each sample in tests/samples/transcripts is read as its `.expected.txt` says."""

import copy
import json
import random
from contextlib import suppress
from pathlib import Path

import pytest
import zstandard

from handover.errors import HandoverError
from handover.transcripts.events import Command, Edit, Header, Message, Todo
from handover.transcripts.read import READERS, peek, read_transcript

FOLDER = Path(__file__).parents[1] / "samples" / "transcripts"
SAMPLES = sorted(path for path in FOLDER.iterdir() if ".expected" not in path.name)
each_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)


def describe(transcript):
    names = ("format", "session", "cwd", "subagent", "damaged")
    header = " ".join(f"{name}={value}" for name in names if (value := getattr(transcript, name)))
    return "\n".join([header, *(f"{e.place}: {_event(e)}" for e in transcript.events)]) + "\n"


def _event(event):
    match event:
        case Message(_, speaker, text, origin, question):
            return f"{speaker} {origin} {text!r}" + (f" to {question!r}" if question else "")
        case Command(_, command, exit_code, output):
            return f"command {command!r} exit {exit_code} {output!r}"
        case Edit(_, path, text):
            return f"edit {path} {text!r}"
        case Todo(_, text, done):
            return f"todo [{'x' if done else ' '}] {text}"


def expected(sample):
    return sample.with_suffix(".expected.txt").read_text(encoding="utf-8")


@each_sample
def test_sample(sample):
    assert describe(read_transcript(sample)) == expected(sample)


def test_every_reader_has_a_sample():
    assert {read_transcript(sample).format for sample in SAMPLES} == set(READERS)


@each_sample
@pytest.mark.parametrize(
    "save",
    [lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"), zstandard.compress],
    ids=["windows", "zstd"],
)
def test_neither_the_name_nor_the_way_of_saving_matters(sample, save, tmp_path):
    file = tmp_path / "full.jsonl"
    file.write_bytes(save(sample.read_bytes()))
    assert describe(read_transcript(file)) == expected(sample)
    assert peek(file) == peek(sample)


@each_sample
def test_peek_agrees_with_reading(sample):
    whole = read_transcript(sample)
    assert peek(sample) == Header(whole.format, whole.session, whole.cwd, whole.subagent)


def _slots(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from _slots(value[key])


@pytest.mark.parametrize(
    "sample",
    [path for path in SAMPLES if ".json" in path.suffix and "damaged" not in path.name],
    ids=lambda path: path.name,
)
def test_a_value_of_the_wrong_type_never_crashes_a_reader(sample, tmp_path):
    text = sample.read_text(encoding="utf-8")
    records = [json.loads(x) for x in (text.splitlines() if sample.suffix == ".jsonl" else [text])]
    chance = random.Random(1)
    file = tmp_path / "mutated"
    for _ in range(40):
        mutated = copy.deepcopy(records)
        for holder, key in chance.sample(list(_slots(mutated)), 4):
            holder[key] = chance.choice([None, 7, True, "\ud83d", [], [[]], {}, [{"type": []}]])
        file.write_text("".join(json.dumps(record) + "\n" for record in mutated))
        with suppress(HandoverError):
            assert describe(read_transcript(file)).encode()
