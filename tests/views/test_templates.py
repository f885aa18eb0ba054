import re

import pytest

from handover.errors import HandoverError
from handover.files import shipped
from handover.knowledge.proposal import Fact
from handover.render import render
from handover.views import lookup
from handover.views.lookup import page


def backlog(book):
    project, state = book.opened()
    return page(project, "backlog", {"items": lookup.backlog(state)})


def test_an_override_replaces_a_view(book):
    book.note(backlog="Add alerts.")
    book.write(".handover/templates/backlog.txt.j2", "\ufeffTODO {{ items[0].text }}\r\n")
    assert backlog(book) == "TODO Add alerts.\n"


@pytest.mark.parametrize(
    "fault", ["{% if %}", "{{ nonesuch }}", "{{ 1 / 0 }}", "{{ wrap.__globals__['os'].name }}"]
)
def test_a_fault_is_named_by_file_and_line_even_in_a_part(book, fault):
    book.note()
    book.write(".handover/templates/parts.txt.j2", f"\n{fault}\n")
    with pytest.raises(HandoverError, match=re.escape(".handover/templates/parts.txt.j2:2: ")):
        page(book.project(), "log", {"entries": []})


def test_a_link_cannot_print_a_file_from_outside(book, tmp_path):
    (tmp_path / "private").write_text("Not for the brief.")
    (book.root / ".handover/templates").mkdir()
    (book.root / ".handover/templates/brief.md.j2").symlink_to(tmp_path / "private")
    with pytest.raises(HandoverError, match="leads outside"):
        book.brief()


def test_every_template_is_documented():
    folder = shipped("templates")
    docs = (folder.parent / "docs/templates.md").read_text(encoding="utf-8")
    names = [file.relative_to(folder).as_posix() for file in folder.rglob("*.j2")]
    assert [name for name in names if f"`{name}`" not in docs] == []


@pytest.mark.parametrize("reach", ["fact.model_dump()", "fact.parse_file('x')", "fact.but()"])
def test_a_template_gets_a_records_values_and_none_of_its_methods(book, reach):
    fact = Fact.new("Store cents.", kind="decision", why="Floats drift.")
    book.write(".handover/templates/values.j2", "{{ fact.kind }}: {{ fact.statement }}")
    book.write(".handover/templates/methods.j2", f"{{{{ {reach} }}}}")
    assert render("values.j2", book.root, fact=fact) == "decision: Store cents. Why: Floats drift."
    with pytest.raises(HandoverError, match="has no attribute"):
        render("methods.j2", book.root, fact=fact)


def test_no_live_object_can_be_handed_to_a_template(book):
    for live in (book.root, book.project(), [{"nested": book.root}], book.root.read_text):
        with pytest.raises(TypeError, match="cannot be given"):
            render("log.txt.j2", None, entries=live)
