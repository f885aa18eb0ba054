"""Input that is not a good transcript, or not in a file, and the limits."""

import io
import json
import os
import sys

import pytest
import zstandard

from handover.errors import HandoverError
from handover.transcripts.events import Header
from handover.transcripts.read import peek, read_transcript
from handover.transcripts.recorder import BLOCK_REASON

PROMPT = b'{"type": "user", "cwd": "/shop", "message": {"content": "Queue the refunds."}}\n'


@pytest.fixture
def saved(tmp_path):
    def save(data):
        file = tmp_path / "session.jsonl"
        file.write_bytes(data)
        return file

    return save


BAD = {
    "the transcript is empty": b" \n",
    "1: not a transcript in any known format": b"# Shop\n\nUser: sam\n",
    ":1: not a transcript": b'{"name": "shop"}',
    "not a transcript in": bytes(range(256)),
    "not a transcript": PROMPT.decode().encode("utf-16"),
    "json transcript holds no messages": b'{"messages": []}',
    "claude transcript holds no messages": b'{"type": "summary"}\n',
    r"holds no messages \(damaged lines skipped: 1\)": b'{"type": "summary"}\n{"type": "us',
    "session.jsonl:3: the JSON is broken or cut off": b'{\n "messages": [\n  {"role": "us',
    "session.jsonl:2: the JSON is nested more deeply": PROMPT + b'{"a":' * 1_000_000,
    "session.jsonl: the JSON is nested more deeply": b'[{"a":' * 1_000_000,
    "the compressed file is damaged": b"\x28\xb5\x2f\xfd" + b"\xff" * 20,
}


@pytest.mark.parametrize("message", BAD)
def test_bad_input_is_one_clear_error(saved, message):
    with pytest.raises(HandoverError, match=message) as raised:
        read_transcript(saved(BAD[message]))
    assert raised.value.hint


def test_a_missing_file_or_a_folder(tmp_path):
    for path in (tmp_path, tmp_path / "gone"):
        with pytest.raises(HandoverError, match="cannot read the transcript"):
            read_transcript(path)
        assert peek(path) is None


@pytest.mark.parametrize(
    ("limit", "data", "message"),
    [
        ("source.MAX_SIZE", PROMPT * 20_000, "the transcript is larger than the limit of 1 MB"),
        ("source.MAX_SIZE", zstandard.compress(PROMPT * 20_000), "the transcript is larger"),
        ("source.MAX_PIECE", PROMPT + b"x" * 2_000_000, "session.jsonl:2: the line is larger"),
        (
            "source.MAX_PIECE",
            b"[\n" + b'{"role": "user"},\n' * 100_000,
            "the JSON document is larger",
        ),
    ],
    ids=["file", "decompressed", "line", "document"],
)
def test_input_past_a_limit_is_refused(saved, monkeypatch, limit, data, message):
    monkeypatch.setattr(f"handover.transcripts.{limit}", 1024 * 1024)
    with pytest.raises(HandoverError, match=message):
        read_transcript(saved(data))


def test_a_compressed_file_that_was_cut_off_is_not_taken_for_whole(saved):
    lines = b"".join(PROMPT.replace(b"Queue", b"%d" % n**5) for n in range(9000))
    with pytest.raises(HandoverError, match="the compressed file is damaged"):
        read_transcript(saved(zstandard.compress(lines)[:-100]))


@pytest.mark.parametrize("pack", [bytes, zstandard.compress])
def test_standard_input(monkeypatch, pack):
    reading, writing = os.pipe()
    os.write(writing, pack(PROMPT))
    os.close(writing)
    with open(reading, "rb") as pipe:
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(pipe))
        transcript = read_transcript("-")
    assert (transcript.source, transcript.characters) == ("standard input", len(PROMPT))
    assert transcript.events[0].text == "Queue the refunds."


def test_a_chat_that_quotes_a_record_is_still_a_chat(saved):
    chat = b"## User\nWhat is this?\n```\n" + PROMPT + b"```\n## Assistant\nA prompt.\n"
    assert read_transcript(saved(chat)).format == "markdown"


@pytest.mark.parametrize("indent", [None, 2])
def test_peek_needs_only_the_start_of_a_document(saved, indent):
    document = {"sessionId": "g-1", "projectHash": "h", "kind": "subagent", "messages": [{}] * 9}
    cut_off = json.dumps(document, indent=indent).encode()[:-10]
    assert peek(saved(cut_off)) == Header("gemini", "g-1", "", subagent=True)


def test_peek_tells_a_sub_agent_of_claude(saved):
    record = PROMPT.replace(b'"cwd"', b'"isSidechain": true, "cwd"')
    assert peek(saved(record)) == Header("claude", "", "/shop", subagent=True)
    assert peek(saved(b"# Shop\n")) is None


def test_several_compressed_frames_are_one_file(saved):
    frames = zstandard.compress(PROMPT) + zstandard.compress(PROMPT.replace(b"Queue", b"Test"))
    assert len(read_transcript(saved(frames)).events) == 2


def test_a_reverted_codex_thread_inherits_the_turns_it_kept(tmp_path):
    def rollout(path, base, *prompts):
        items = ({"type": "message", "role": "user", "content": text} for text in prompts)
        records = [{"type": "session_meta", "payload": {"id": "t1", "history_base": base}}]
        records += ({"type": "response_item", "payload": item} for item in items)
        file = tmp_path / "sessions" / path
        file.parent.mkdir(parents=True)
        file.write_text("\n".join(json.dumps(r | {"ordinal": n}) for n, r in enumerate(records)))
        return file

    rollout("2026/03/01/rollout-t1.jsonl", None, "Queue the refunds.", "Use Redis.")
    base = {"thread_id": "t1", "end_ordinal_exclusive": 2}
    later = rollout("2026/03/02/rollout-t1_r2.jsonl", base, "Use Postgres.")
    assert [(event.place, event.text) for event in read_transcript(later).events] == [
        ("line 2 of rollout-t1.jsonl", "Queue the refunds."),
        ("line 2", "Use Postgres."),
    ]


@pytest.mark.parametrize("indent", [None, 0, 2])
def test_an_array_of_records_reads_like_their_lines(saved, indent):
    records = [json.loads(PROMPT), {"type": "assistant", "message": {"content": "Queued."}}]
    transcript = read_transcript(saved(json.dumps(records, indent=indent).encode()))
    assert (transcript.format, transcript.cwd, transcript.damaged) == ("claude", "/shop", 0)
    assert [event.text for event in transcript.events] == ["Queue the refunds.", "Queued."]


def test_only_our_stop_hook_is_left_out_of_what_starts_with_our_name(saved):
    typed = "handover: never deploy on Fridays."
    chat = [{"role": "user", "content": text} for text in (typed, f"{BLOCK_REASON}\n\nAdd one.")]
    transcript = read_transcript(saved(json.dumps(chat).encode()))
    assert [event.text for event in transcript.events] == [typed]


def test_odd_lines_read_the_same_late_in_a_long_file(saved, monkeypatch):
    odd = [b"half \\ud83d", b"raw\ttab", b"\xff"]
    lines = [PROMPT.replace(b"refunds", words) for words in odd]
    file = saved(b"".join([PROMPT, *lines, PROMPT.strip(), lines[0], b"[]\n{}\n", PROMPT[:30]]))
    early = read_transcript(file)
    monkeypatch.setattr("handover.transcripts.source._QUICKLY_AFTER", 0)
    assert read_transcript(file) == early
    assert (len(early.events), early.damaged) == (6, 2)


@pytest.mark.parametrize(
    "chat",
    [
        "> **User:** Hello.\n\n> **Assistant:** Hi.\n",
        "[10:02] User: Hello.\n[10:03] Assistant: Hi.\n",
        "## User - 2026-03-09 10:02\nHello.\n## Assistant - 2026-03-09 10:03\nHi.\n",
        '{"history": [{"role": "user", "content": "Hello."}, {"role": "ai", "content": "Hi."}]}',
        '[{"role": "user", "content": "Hello."},\n{"role": "ai", "content": "Hi."}\n]',
        '[{"cut": 1}]}\n{"role": "user", "content": "Hello."}\n{"role": "ai", "content": "Hi."}',
    ],
)
def test_a_chat_is_read_as_people_save_it(saved, chat):
    events = read_transcript(saved(chat.encode())).events
    assert [(e.speaker, e.text) for e in events] == [("user", "Hello."), ("assistant", "Hi.")]
