import pytest

from handover.code.basis import basis_of, judge, rewrite_of
from handover.code.places import infer

FILE = "tools/session.py"
CUTS = "`Session.read` cuts long output at `LIMIT`."
RETRIES = "`retry_upload` waits 30 seconds for the bucket."


@pytest.fixture
def outcome(open_code):
    """(state, whether the change asks about it, places) of a note on HEAD, in the working tree."""

    def outcome(text):
        code = open_code()
        before, now = code.at("HEAD"), code.worktree
        basis = basis_of(before, text, infer(before, text, ["tools/"]), ["tools/"], is_fault=True)
        verdict = judge(basis, now, lambda path: [])
        asks = bool(rewrite_of(basis, before, now, lambda path: []))
        return verdict.state, asks, [str(place) for place in verdict.places]

    return outcome


@pytest.mark.parametrize(
    ("old", "new", "state", "asks"),
    [
        ("self.pipe = None", "del self.pipe", "holds", False),
        ("# Long output is cut before anyone sees it.", "# Cut.", "holds", False),
        ('decode("utf-8")', "decode(\n            'utf-8',\n        )", "holds", False),
        ("output[:LIMIT]", "output[\n            :LIMIT\n        ]", "holds", False),
        ("\n", "\r\n", "holds", False),
        ("size):\n", 'size):\n        """Read."""\n', "holds", False),
        ("size):\n", "size):\n        self.flush()\n", "holds", True),
        ("output[:LIMIT]", "output[:LIMIT] if short else output", "changed", True),
        ("LIMIT = 2000", "LIMIT = 20000", "changed", True),
        ("LIMIT", "MOST", "gone", True),
    ],
)
def test_an_edit(tools, outcome, old, new, state, asks):
    tools.edit(FILE, old, new)
    assert outcome(CUTS)[:2] == (state, asks)


def test_one_line_is_enough_if_it_held_a_cited_value(tools, outcome):
    tools.edit(FILE, "timeout=30", "timeout=60")
    assert outcome(RETRIES)[0] == "changed"


def test_half_of_a_short_function_is_enough(tools, outcome):
    tools.edit(FILE, "self.pipe = None", "self.reset()")
    assert outcome("`Session.close` closes twice.")[0] == "changed"


def test_a_fault_can_be_mended_by_new_lines_alone(tools, outcome):
    guard = "    if bucket.is_closed:\n        raise ClosedError\n    for attempt"
    tools.edit(FILE, "    for attempt", guard)
    assert outcome("`retry_upload` hangs on a closed bucket.")[0] == "changed"
    assert outcome("`retry_upload` never logs.")[0] == "holds"


def test_a_definition_is_followed_into_another_file(tools, outcome):
    kept, _, moved = tools.read(FILE).partition("def retry_upload")
    tools.write(FILE, kept)
    tools.write("net/upload.py", f"def retry_upload{moved}")
    assert outcome(RETRIES) == ("holds", False, ["net/upload.py#retry_upload"])


def test_a_renamed_definition_is_followed_by_its_lines(tools, outcome):
    tools.edit(FILE, "def retry_upload", "def send")
    assert outcome("Uploads are attempted with a backoff.")[2] == [f"{FILE}#send"]


def test_a_name_that_lives_on_only_in_comments_and_prose_is_gone(tools, outcome):
    tools.write(FILE, "# retry_upload was here\n")
    tools.write("CHANGELOG.md", "Removed retry_upload\n")
    assert outcome(RETRIES)[0] == "gone"


def test_a_cited_file_is_gone_unless_it_moved(tools, outcome):
    tools.git("mv", "tools", "shell")
    assert outcome("tools/session.py cuts output.") == ("holds", False, ["shell/session.py"])
    tools.git("rm", "-qf", "shell/session.py")
    assert outcome("tools/session.py cuts output.")[0] == "gone"


def test_a_name_that_never_existed_is_not_gone(outcome):
    assert outcome("Staging has no `STRIPE_KEY`.") == ("unknown", False, [])


def test_a_definition_that_moved_and_was_renamed_is_followed(tools, outcome):
    kept, _, moved = tools.read(FILE).partition("def retry_upload")
    tools.write(FILE, kept)
    tools.write("net/upload.py", f"def send{moved}")
    assert outcome(RETRIES) == ("gone", True, ["net/upload.py#send"])


def test_a_syntax_error_elsewhere_in_the_file_changes_nothing(tools, outcome):
    tools.edit(FILE, "def read(self, size):", "def read(self, size:")
    assert outcome(RETRIES) == ("holds", False, [f"{FILE}#retry_upload"])


def test_indenting_a_statement_into_a_loop_is_an_edit(tools, outcome):
    tools.edit(FILE, "    return False", "        return False")
    assert outcome(RETRIES)[1]


@pytest.mark.parametrize(
    ("path", "before", "after", "asks"),
    [
        ("db.yaml", "pool: 5\n", "# Pool\npool: 5  # keep\n", False),
        ("db.yaml", "pool: 'a #1'\n", "pool: 'a #2'\n", True),
        ("db.sql", "DROP pool;\n", "DROP pool; -- old\n", False),
        (
            "db.js",
            "function pool() {\nif (a) b()\n}",
            "function pool() {\nif (a) {\nb();\n}\n}",
            False,
        ),
        (
            "db.js",
            "function pool() {\nif (a) { b() } c()\n}",
            "function pool() {\nif (a) { b(); c() }\n}",
            True,
        ),
        ("db.js", "function pool() { return a }", "function pool() {\n  return a;\n}", False),
    ],
)
def test_comments_and_layout_in_other_files(tools, outcome, path, before, after, asks):
    tools.write(path, before)
    tools.commit()
    tools.write(path, after)
    assert outcome(f"`pool` in {path} is small.")[1] == asks


@pytest.mark.parametrize(("padding", "asks_for_any_edit"), [(0, True), (40, False)])
def test_a_class_whose_fault_is_mended_by_new_lines(tools, outcome, padding, asks_for_any_edit):
    tools.edit(FILE, "    def close", "\n" * padding + "    def close")
    tools.commit("Work", "--allow-empty")
    tools.edit(
        FILE, "size):\n", "size):\n        self.lock.acquire()\n        self.lock.release()\n"
    )
    assert outcome("`Session` takes no lock.")[1]
    assert outcome("`Session` is slow.")[1] == asks_for_any_edit
