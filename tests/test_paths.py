"""Path arithmetic gives one answer, however the root or a folder is spelt."""

import pytest

from handover.paths import PathSet, below, covers, is_within, join, overlaps, upwards


@pytest.mark.parametrize("root", ["", ".", "./", "/"])
def test_the_root_holds_everything(root):
    assert covers([root], "src/a.py")
    assert overlaps("src", root)
    assert PathSet([root]).overlaps("src")
    assert PathSet(["src"]).overlaps(root)
    assert upwards(root) == [""]


@pytest.mark.parametrize("folder", ["src/pay", "src/pay/", "./src/pay", "/src/pay/"])
def test_a_folder_holds_its_files_and_not_its_neighbours(folder):
    assert upwards(folder) == ["src/pay", "src", ""]
    assert is_within("src/pay/a.py", folder)
    assert not is_within("src", folder)
    for path, expected in {"src": True, "src/pay/a.py": True, "src/payroll": False}.items():
        assert overlaps(path, folder) == PathSet([folder]).overlaps(path) == expected


def test_join_and_below_undo_each_other():
    for folder, path in [("", "a/b"), ("a", "b/c"), ("a", ""), ("", "")]:
        assert below(folder, join(folder, path)) == path
    assert join("a", "../../b") == "../b"
