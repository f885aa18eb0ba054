import re

import pytest

from handover.errors import HandoverError
from handover.files import shipped
from handover.views import lookup
from handover.views.lookup import page


def backlog(book):
    project, state = book.opened()
    return page(project, "backlog", {"items": lookup.backlog(project, state)})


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
