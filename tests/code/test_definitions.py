import pytest

from handover.code.definitions import LARGEST_FILE, SourceFile
from handover.code.languages import LANGUAGES, language_of

SAMPLES = {
    "a.py": (
        "LIMIT: int = 3\na, b = 1, 2\nos.sep = 1\nclass Session:\n  size = 1\n  @cache\n"
        "  async def read(self):\n    inner = 1\nif x:\n  def other(): ...\n",
        "LIMIT Session Session.size Session.read other",
    ),
    "a.js": (
        "export const LIMIT = 3, {a} = b;\nclass Session { size = 1; read() { let inner } }\n"
        "function* other() {}\nexport default tool({ async handler() {} })\n",
        "LIMIT Session Session.size Session.read other handler",
    ),
    "a.ts": (
        "export type Id = string;\ninterface Store { get(id: Id): void }\nenum Mode { A }\n"
        "export abstract class Session { private size = 1; read(): void {} }\n",
        "Id Store Store.get Mode Session Session.size Session.read",
    ),
    "a.tsx": ("export const Page = () => <p>it's</p>;\nfunction other() {}\n", "Page other"),
    "a.go": (
        "package p\nconst (\n Limit = 3\n)\nvar size int\ntype Session[T any] struct{ n int }\n"
        "func (s *Session[T]) Read() { inner := 1 }\nfunc other() {}\n",
        "Limit size Session Session.Read other",
    ),
    "a.rs": (
        "const LIMIT: u8 = 3;\npub struct Session<T>(T);\n"
        "impl<T> Read for Session<T> { fn read() {} }\n"
        "mod tests { fn other() {} }\n",
        "LIMIT Session Session.read tests tests.other",
    ),
    "A.java": (
        "class Session { static final int LIMIT = 3; Session() {} void read() { int inner; } }\n",
        "Session Session.LIMIT Session.Session Session.read",
    ),
    "a.cs": (
        "namespace N { class Session { const int Limit = 3; int Size { get; } void Read() {} } }\n",
        "Session Session.Limit Session.Size Session.Read",
    ),
    "b.cs": ("namespace N;\nclass Session { void Read() {} }\n", "Session Session.Read"),
    "a.rb": (
        "module Shop\n class Session\n  LIMIT = 3\n"
        "  def read; end\n  def self.open; end\n end\nend\n",
        "Shop Shop.Session Shop.Session.LIMIT Shop.Session.read Shop.Session.open",
    ),
    "a.php": (
        "<?php\nclass Session { const LIMIT = 3; function read() {} }\nfunction other() {}\n",
        "Session Session.LIMIT Session.read other",
    ),
    "a.c": (
        "#define LIMIT 3\nstruct point { int x; };\ntypedef int id;\nstruct point origin = {0};\n"
        "static char *read_all(void) { int inner; }\n",
        "LIMIT point id origin read_all",
    ),
    "a.cpp": (
        "namespace n { class Session { int size; void open() {} };\nint& Session::read() {} }\n",
        "Session Session.size Session.open Session.read",
    ),
    "a.kt": (
        "const val LIMIT = 3\nclass Session {\n  fun read() { val inner = 1 }\n}\nfun other() {}\n",
        "LIMIT Session Session.read other",
    ),
}


def source(path, text):
    return SourceFile(path, text.encode())


def test_every_language_has_a_sample():
    assert set(map(language_of, SAMPLES)) == set(LANGUAGES)


@pytest.mark.parametrize("path", SAMPLES)
def test_definitions(path):
    text, names = SAMPLES[path]
    assert [found.name for found in source(path, text).definitions] == names.split()
    assert source(path, text).code == text.split("\n")


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_definition_takes_in_its_comments_and_decorators(ending):
    text = "\ufeffA = 1  # of A\n# Reads.\n@cache\n"
    text += 'def read(\n  n,\n) -> int:\n  """Doc."""\n  return n\n'
    file = source("a.py", text.replace("\n", ending))
    [read] = file.called("read")
    assert (read.first, read.line, read.last) == (2, 4, 8)
    assert read.signature == "def read( n, ) -> int:"
    assert [line.strip() for line in file.code if line.strip()][::5] == ["A = 1", "return n"]


@pytest.mark.parametrize(
    ("path", "data"),
    [
        ("a.zig", b"fn read() void {}"),
        ("a.py", b"def read(): ...\0"),
        ("a.py", b"def read(): ...\n" + b"#" * LARGEST_FILE),
        ("a.py", b")))(((\xff"),
        ("a.js", b"f(" * 20_000),
    ],
    ids=["unknown", "binary", "huge", "broken", "deep"],
)
def test_other_files_have_no_definitions(path, data):
    assert SourceFile(path, data).definitions == []
