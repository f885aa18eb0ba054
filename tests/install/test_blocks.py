import random

import pytest

from handover.errors import HandoverError
from handover.install.plan import Edit, apply_all, edit
from handover.text.marked import HASH, HTML, has_block, with_block, without_block


def test_a_block_comes_out_byte_for_byte():
    chance = random.Random(7)
    pieces = ["\n", "\n", "\r\n", "text", " ", "# note", "\x0c", "\udcff", "é"]
    for _ in range(3000):
        text = chance.choice(["", "\ufeff"]) + "".join(
            chance.choices(pieces, k=chance.randrange(6))
        )
        style, at = chance.choice([HASH, HTML]), chance.choice([None, 0, 1, 2])
        marked = with_block(text, "one\n\ntwo", style, at=at)
        assert has_block(marked)
        assert with_block(marked, "one\n\ntwo", style) == marked
        assert without_block(with_block(marked, "other", style)) == text


def test_a_file_made_for_the_block_goes_with_it():
    assert without_block(with_block(None, "ours")) is None


def test_lines_added_after_the_block_stay():
    assert without_block(with_block("mine", "ours") + "later\n") == "mine\n\nlater\n"


def test_a_block_keeps_the_files_line_endings():
    assert "\n" not in with_block("mine\r\n", "one\ntwo").replace("\r\n", "")


def test_a_lost_end_marker_is_named(tmp_path):
    file = tmp_path / "notes"
    file.write_text("mine\n# handover:begin\nours\nmine too\n")
    with pytest.raises(HandoverError, match="notes:2: `handover:begin` has no"):
        edit(file, without_block, "notes")


def test_a_failed_step_takes_back_the_earlier_ones(tmp_path):
    kept, locked = tmp_path / "kept", tmp_path / "locked"
    kept.write_text("old")
    locked.touch(0o444)
    steps = [
        Edit(tmp_path / "new/file", None, "new", ""),
        Edit(kept, "old", "new", ""),
        Edit(locked, "", "new", ""),
    ]
    with pytest.raises(HandoverError, match="read-only"):
        apply_all(steps)
    assert sorted(tmp_path.iterdir()) == [kept, locked]
    assert kept.read_text() == "old"
