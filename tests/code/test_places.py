import pytest

from handover.code.places import Place, changed_definitions, checked, infer
from handover.errors import HandoverError

ELSEWHERE = ["packages/billing/"]
READ = "tools/session.py#Session.read"


@pytest.fixture(params=["commit", "working tree"])
def revision(request, tools, open_code):
    tools.write("tests/test_session.py", "def retry_upload(): ...\n")
    tools.commit()
    return open_code().at("HEAD" if request.param == "commit" else None)


@pytest.mark.parametrize(
    ("text", "scope", "expected"),
    [
        ("`Session.read` cuts the output.", ELSEWHERE, [READ]),
        ("In `Session`, `Session::read` cuts it.", ELSEWHERE, [READ]),
        ("Raising `LIMIT` changes nothing.", ELSEWHERE, ["tools/session.py#LIMIT"]),
        ("retry_upload never ends.", ELSEWHERE, ["tools/session.py#retry_upload"]),
        ("close() leaks.", ELSEWHERE, ["tools/session.py#Session.close"]),
        ("See tools/session.py.", ELSEWHERE, ["tools/session.py"]),
        ("session.py:12 is slow.", ELSEWHERE, ["tools/session.py"]),
        ("`read` in tools/session.py cuts.", ELSEWHERE, [READ]),
        (f"`{READ}` cuts.", ELSEWHERE, [READ]),
        ("tools/session.py#read cuts.", ELSEWHERE, [READ]),
        ("`session.py::Session::read` cuts.", ELSEWHERE, [READ]),
        ("All of tools/ is slow.", ELSEWHERE, ["tools"]),
        ("Long output is cut.", ["tools/"], [READ]),
        ("Uploads are attempted with a backoff.", ["tools/"], ["tools/session.py#retry_upload"]),
        ("Staging forgets uploads.", ["tools/"], []),
        ("Reads must decode late, or Windows users lose accents.", ["tools/"], [READ]),
        ("We read and close every Session.", ELSEWHERE, []),
        ("`os.read` and/or https://example.com/tools/session.py", ELSEWHERE, []),
        ("`../../etc/passwd` and `/etc/passwd`", ELSEWHERE, []),
    ],
)
def test_inference(revision, text, scope, expected):
    assert list(map(str, infer(revision, text, scope))) == expected


def test_a_close_call_goes_to_the_definition_that_the_session_changed(tools, open_code):
    twins = (
        "def first(rate):\n    return round(rate)\n\ndef second(rate):\n    return round(rate)\n"
    )
    tools.write("tax.py", twins)
    tools.commit()
    tools.write("tax.py", twins + "    # done\n    pass\n")
    code = open_code()
    changed = changed_definitions(code.at("HEAD"), code.worktree, ["tax.py"])
    assert changed == [Place("tax.py", "second")]
    assert infer(code.worktree, "Rates are rounded.", ["tax.py"]) == []
    assert infer(code.worktree, "Rates are rounded.", ["tax.py"], changed) == changed


def test_a_typed_place_gets_its_whole_name(revision):
    assert str(checked(revision, Place.read("tools/session.py#read"))) == READ
    assert str(checked(revision, Place.read("."))) == "."
    assert str(checked(revision, Place.read("README.md#Shop"))) == "README.md"


@pytest.mark.parametrize(
    ("typed", "suggested"),
    [
        ("tools/session.py#raed", READ),
        ("tools/sesion.py", "tools/session.py"),
        ("session.py#read", "tools/session.py#read"),
        ("tool/", "tools"),
        ("Session.read", READ),
        ("#retry_upload", "tools/session.py#retry_upload"),
    ],
)
def test_a_place_that_does_not_exist_names_the_nearest(revision, typed, suggested):
    with pytest.raises(HandoverError) as error:
        checked(revision, Place.read(typed))
    assert error.value.hint == f"Did you mean {suggested}?"


def test_a_link_is_not_read(tools, open_code, tmp_path):
    (tmp_path / "outside.py").write_text("def secret(): ...\n")
    (tools.root / "link.py").symlink_to(tmp_path / "outside.py")
    assert open_code().worktree.file("link.py") is None


def test_a_long_definition_needs_more_of_the_words(tools, open_code):
    body = "".join(f"    {a}{b}x = 1\n" for a in "bcdfghjklm" for b in "bcdfghjklmnp")
    tools.write("api.py", f"def request(node, array):\n{body}")
    assert infer(open_code().worktree, "Node has no arrays.", ["api.py"]) == []


def test_a_name_that_one_commit_lacks_is_still_looked_for_in_another(tools, open_code):
    tools.edit("tools/session.py", "retry_upload", "send")
    tools.commit()
    code = open_code()
    assert code.at("HEAD").files_with("retry_upload") == []
    assert code.at("HEAD^").files_with("retry_upload") == ["tools/session.py"]
