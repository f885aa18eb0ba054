"""Changes to several files are made together or not at all."""

import pytest

from handover import files
from handover.files import FileChange, all_or_nothing


def test_a_failure_in_the_block_takes_back_every_change(tmp_path):
    changed, removed, added = tmp_path / "changed", tmp_path / "removed", tmp_path / "new/added"
    changed.write_text("old")
    removed.write_text("kept")
    changes = [
        FileChange(changed, "old", "new"),
        FileChange(removed, "kept", None),
        FileChange(added, None, "new"),
    ]
    with pytest.raises(KeyboardInterrupt), all_or_nothing(changes):
        assert (changed.read_text(), removed.exists(), added.read_text()) == ("new", False, "new")
        raise KeyboardInterrupt
    left = {file.name: file.read_text() for file in tmp_path.iterdir()}
    assert left == {"changed": "old", "removed": "kept"}


def test_editing_a_module_in_place_changes_the_source_version(tmp_path):
    module = tmp_path / "model.py"
    module.write_text("FIELDS = 1")
    before = files.source_version.__wrapped__(str(tmp_path))
    module.write_text("FIELDS = 1, 2")
    assert files.source_version.__wrapped__(str(tmp_path)) != before
