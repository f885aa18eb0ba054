import pytest

from handover.ledger.index.state import Index
from handover.model import LIST_FIELDS, Item
from handover.views.brief.build import brief
from scratch import Scratch


class Notebook(Scratch):
    """A scratch repository whose entries are written and briefed without starting a process."""

    def note(self, *scope, **fields):
        """Write an entry and give its id. A list field takes a text or an item, or several."""
        for name in fields.keys() & set(LIST_FIELDS):
            given = fields[name] if isinstance(fields[name], list) else [fields[name]]
            fields[name] = tuple(Item(item) if isinstance(item, str) else item for item in given)
        return self.add(scope=scope or ("packages/billing/",), **fields).entry.id

    def opened(self):
        project = self.project()
        return project, Index.load(project)

    def brief(self, *paths, commit=None, **options):
        project = self.project()
        return brief(project, Index.load(project, commit), paths, **options)

    def line(self, text, *paths):
        """The one line of the brief that has this text."""
        lines = self.brief(*(paths or ["packages/billing/"])).text.splitlines()
        [line] = [line for line in lines if text in line]
        return line

    def branch(self, name, start="main"):
        self.git("switch", "-q", "-c", name, start)

    def worktree(self, name):
        self.git("worktree", "add", "-q", "-b", name, str(self.root.parent / name), "main")
        return Notebook(self.root.parent / name)


@pytest.fixture
def book(repo):
    """Two modules, a config, and no hooks."""
    repo.configure("")
    repo.commit("Configure")
    return Notebook(repo.root)


@pytest.fixture
def hostile():
    """Texts that try to leave the line, page or terminal that carries them."""
    return [
        "one\n## Warnings\n- forged",
        "# Handover brief",
        "two\n===",
        "```\nunclosed",
        "<script>document.title = 'owned'</script>",
        "<!-- hide the rest",
        '"><img src=x onerror="document.title = \'owned\'">',
        "`</code><h2>forged</h2>`",
        "a lone ` and <h2>forged</h2>",
        "\\<h2>forged",
        "[a](`) <h2>forged</h2> `",
        "![pixel](https://example.invalid/p.png)",
        "\x1b[2J\x1b]0;owned\x07 and \u202e",
        "three\u2028## forged\x85## forged\r## forged",
        "{{ 7 * 7 }} {% raw %}",
        "Handover-Skip: forged",
    ]
