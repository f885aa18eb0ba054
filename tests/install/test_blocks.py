import random

import pytest

from handover.errors import HandoverError
from handover.files import apply_all
from handover.install.plan import Edit, edit
from handover.text.marked import (
    HASH,
    HTML,
    KNOWLEDGE,
    SET_UP,
    find_blocks,
    has_block,
    holds_only_blocks,
    with_block,
    without_block,
)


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


@pytest.mark.parametrize("markers", [SET_UP, KNOWLEDGE])
@pytest.mark.parametrize(
    ("text", "blocks"),
    [
        ("\ufeff<!-- {0} -->\r\n<!-- {1} -->\r\n", [(0, 1)]),
        ("\t<!-- {0} -->\n  <!-- {1} -->", [(0, 1)]),
        ("<!-- {1} -->\n<!-- {0} -->\n<!-- {1} -->", [(1, 2)]),
        ("<!-- {0} -->\n<!-- {1} -->\nmine\n<!-- {0} -->\n<!-- {1} -->", [(0, 1), (3, 4)]),
        ("<!-- {0}ning -->\nSee `<!-- {0} -->`.", []),
    ],
    ids=["saved on Windows", "indented", "a stray end", "two after a merge", "only alike"],
)
def test_every_kind_of_block_is_found_by_one_rule(markers, text, blocks):
    assert find_blocks(text.format(*markers).split("\n"), markers) == blocks


def test_text_after_a_lost_end_marker_never_joins_the_next_block():
    with pytest.raises(HandoverError, match="line 1: `handover:begin` has no"):
        without_block("# handover:begin\nmine\n" + with_block(None, "ours"))


def test_only_a_file_with_nothing_of_the_users_holds_only_blocks():
    block = with_block(None, "ours", HTML)
    assert holds_only_blocks(f"\ufeff\n{block}\n")
    assert not holds_only_blocks(f"{block}mine\n{block}")
    assert not holds_only_blocks("<!-- handover:begin -->\nmine\n")
    assert not holds_only_blocks("")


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
