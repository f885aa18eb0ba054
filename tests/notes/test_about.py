"""An item knows its code: when it is written, and when an older one is read."""

import pytest

from handover.errors import HandoverError
from handover.ledger.index.state import Index
from handover.ledger.write import confirm
from handover.model import Caller

READ = "tools/session.py#Session.read"
TYPED = """\
### 📝 [2026-03-09 14:05 +0000] Agent: sam | Task: limits

- **Scope**: `packages/billing/`
- **Completed**: Invoices are exported through the shell.
- **Warning**: `Session.read` cuts long output.
"""


def about(repo, ref):
    return list(Index.load(repo.project()).item(ref).about)


def test_add_infers_prints_and_stores_a_place(tools):
    tools.work()
    flags = ["--warning", "`Session.read` cuts it.", "--todo", "Staging forgets uploads."]
    printed = tools.handover("add", "--completed", "Invoices are exported.", *flags).stdout
    assert f".w1 is about {READ}" in printed
    assert tools.read("packages/billing/HANDOVER.md").count("**About:**") == 1


def test_a_typed_place_is_taken_from_the_folder_that_one_is_in(tools):
    flags = ["--completed", "Output is cut.", "--rule", "Keep it short."]
    added = tools.json("add", *flags, "--about", "session.py#read", "--about", ".", cwd="tools")
    assert added["about"] == {f"{added['id']}.r1": [READ, "."]}


@pytest.mark.parametrize(
    ("place", "said"),
    [("tools/session.py#raed", f"Did you mean {READ}?"), ("../x.py", "outside the repository")],
)
def test_a_wrong_place_is_refused(tools, place, said):
    with pytest.raises(HandoverError) as error:
        tools.note("It is slow.", place)
    assert said in str(error.value)
    assert not tools.state().records


def test_an_older_item_is_placed_as_of_its_commit_and_follows_its_code(tools):
    tools.write("HANDOVER_LOG.md", TYPED)
    tools.save()
    tools.git("mv", "tools", "shell")
    tools.write("other.py", "class Session:\n    def read(self): ...\n")
    tools.save()
    [warning] = tools.json("brief", "shell/session.py")["warnings"]
    assert warning["about"] == ["shell/session.py#Session.read"]


def test_a_place_follows_its_definition_and_a_confirmation_starts_from_there(tools):
    ref = tools.note("`retry_upload` waits 30 seconds.")
    assert about(tools, ref) == ["tools/session.py#retry_upload"]
    kept, _, moved = tools.read(tools.FILE).partition("def retry_upload")
    tools.write(tools.FILE, kept)
    tools.write("net.py", f"def retry_upload{moved}")
    tools.save()
    assert about(tools, ref) == ["net.py#retry_upload"]
    [link] = confirm(tools.project(), [ref], Caller()).entry.confirms
    assert link.about == ("net.py#retry_upload",)


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("tools/session.py:7", READ),
        ("tools/session.py:7-11", "tools/session.py#Session"),
        ("tools/session.py:2", "tools/session.py"),
        ("tools/session.py::Session::read", READ),
        ("tools/session.py#read()", READ),
        ("c#sharp.yaml", "c#sharp.yaml"),
        ("link.py", "link.py"),
    ],
)
def test_a_place_may_be_typed_as_other_tools_print_it(tools, typed, stored):
    tools.write("c#sharp.yaml", "a: 1\n")
    (tools.root / "link.py").symlink_to(tools.FILE)
    assert about(tools, tools.note("It is slow.", typed)) == [stored]


@pytest.mark.parametrize("path", ["my tools/café a.py", "app/(shop)/[id]/+page.ts", "app/$id.tsx"])
def test_an_odd_path_in_the_text_is_found_whole(tools, path):
    tools.write(path, "x = 1\n")
    assert about(tools, tools.note(f"`{path}` is generated.")) == [path]


def test_writing_says_only_what_is_new(tools):
    ref = tools.note("Make `retry_upload` sleep.", field="backlog")
    printed = tools.handover("amend", "--warning", "Staging forgets things.").stdout
    assert printed.splitlines()[1:] == [f"  {ref[:8]}.w1 is about the entry's scope"]
    printed = tools.handover("confirm", ref, "--about", READ).stdout
    assert printed.splitlines()[1:] == [f"  confirms {ref}, about {READ}"]


def test_the_old_name_of_a_file_leads_to_the_new(tools):
    tools.git("mv", tools.FILE, "pipe.py")
    tools.save()
    assert "Did you mean pipe.py?" in tools.handover("why", tools.FILE, code=2).stderr
