"""The symbol map: what it ranks first, its budget, and what it parses again."""

import pytest

from handover.errors import HandoverError
from handover.maps.route import route
from handover.maps.symbols import store
from handover.views.skeleton import skeleton


@pytest.fixture
def code(shop):
    shop.write("money.py", "def to_cents(amount):\n    return round(amount * 100)\n")
    shop.write("mail.py", "def send_receipt(order):\n    'Retry if the relay bounces it.'\n")
    shop.write("tests/test_mail.py", "def test_receipt():\n    'The relay bounces it.'\n")
    for name in "abc":
        shop.write(f"packages/{name}/api.py", f"def pay_{name}(n):\n    return to_cents(n)\n")
    return shop


def names(repo, *paths, **options):
    return [row["name"] for row in skeleton(repo.project(), paths, **options).data["symbols"]]


def test_the_most_used_comes_first_unless_a_task_or_a_path_says_otherwise(code):
    assert names(code)[0] == "to_cents"
    assert names(code, task="receipts bounce") == ["send_receipt", "test_receipt"]
    assert names(code, "packages/b") == ["pay_b", "to_cents"]
    assert "No file has the task's words" in skeleton(code.project(), task="zebra").text


def test_a_file_that_fits_is_named_even_in_an_unknown_language(code):
    code.write("lib/receipt.dart", "void bounceReceipt() {}\n")
    made = skeleton(code.project(), task="receipts bounce")
    assert made.data["other_files"] == ["lib/receipt.dart"]
    assert "no definitions that handover reads: lib/receipt.dart\n" in made.text


def test_it_prints_signatures_without_bodies_or_secrets(code):
    token = "ghp_" + "a1B2" * 9
    code.write("keys.py", f"GITHUB = '{token}'\n")
    data = code.json("map", "symbols")
    first = {
        "path": "money.py",
        "name": "to_cents",
        "line": 1,
        "signature": "def to_cents(amount):",
    }
    assert data["symbols"][0] == first
    assert "GITHUB" in data["text"]
    assert token not in str(data)
    assert "return" not in data["text"]


def test_it_keeps_to_its_budget_and_counts_the_rest(code):
    code.write("many.py", "".join(f"def step_{n}(first, second): ...\n" for n in range(300)))
    everything = skeleton(code.project(), budget=100_000).data
    made = skeleton(code.project(), budget=200).data
    assert 150 < made["tokens"] <= 200
    assert made["left_out"] + len(made["symbols"]) == len(everything["symbols"])
    with pytest.raises(HandoverError, match="holds no signature"):
        skeleton(code.project(), budget=2)
    with pytest.raises(HandoverError, match="no such file"):
        skeleton(code.project(), ["nowhere"])


def test_only_changed_files_are_parsed_again(code, monkeypatch):
    names(code)
    parsed, parse = [], store._parse
    monkeypatch.setattr(store, "_parse", lambda *file: parsed.append(file[0]) or parse(*file))
    code.edit("mail.py", "send_receipt", "mail_receipt")
    (code.root / "money.py").touch()
    (code.root / "packages/a/api.py").unlink()
    found = names(code)
    assert parsed == ["mail.py"]
    assert "mail_receipt" in found
    assert not {"send_receipt", "pay_a"} & set(found)


def test_route_names_the_same_files_and_the_docs_of_the_area(code):
    code.write("docs/receipts.md", "# Receipts\n\nThe relay bounces some.\n")
    code.write("docs/plans/receipts.md", "# Receipts\n\nThe relay bounces some.\n")
    code.write("docs/install.md", "# Install\n")
    found = route(code.project(), ["receipts bounce"])
    assert (found.files[0], found.docs) == ("mail.py", ["docs/receipts.md"])


def test_a_path_gets_the_docs_that_are_named_for_it_or_cite_it(code):
    code.write("docs/mail.md", "# Mail\n")
    code.write("docs/contact.md", "# Mail us\n\nMail, mail, mail.\n")
    assert route(code.project(), ["mail.py"]).docs == ["docs/mail.md"]


@pytest.mark.parametrize(
    ("path", "text", "signature"),
    [
        (
            "a.kt",
            "data class Page(\n  /** Its place. */\n  val n: Int,\n) {\n}",
            "data class Page(val n: Int)",
        ),
        ("a.ts", "declare function get(\n  key: Key,\n): T", "declare function get(key: Key): T"),
        ("a.ts", f"function get<{'T = Map<A, B>, ' * 12}>(key: T) {{}}", "function get<…>(key: T)"),
        ("a.py", "PAGES = [\n    1,\n]", "PAGES = […"),
    ],
)
def test_a_signature_over_several_lines_keeps_its_parameters(repo, path, text, signature):
    repo.write(path, f"{text}\n")
    assert skeleton(repo.project(), [path]).data["symbols"][0]["signature"] == signature


def test_files_that_the_clone_lacks_are_not_asked_for(code):
    code.write("AGENTS.md", "`never_defined`\n")
    code.write("media/logo.png", "large")
    code.commit("Add a logo\n\nHandover-Skip: only a picture")
    blob = code.git("rev-parse", "HEAD:media/logo.png")
    code.git("sparse-checkout", "set", "packages")
    (code.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert names(code)[0] == "to_cents"
    code.handover("map", "audit")
