import random

import pytest

from handover.text.shell import simple_commands


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("a 1 && b|c; d &\ne", [["a", "1"], ["b"], ["c"], ["d"], ["e"]]),
        ("""a 'b; c' "d \\"e\\"" f\\ g '' ';'""", [["a", "b; c", 'd "e"', "f g", "", ";"]]),
        ("a \\\n  b", [["a", "b"]]),
        ("a $'b\\nit\\'s'", [["a", "b\nit's"]]),
        ("# it's a note\ncat a.md#top # more", [["cat", "a.md#top"]]),
        ("a 2>&1 >out b", [["a", "b"]]),
        ("(cd web && make) | tail", [["cd", "web"], ["make"], ["tail"]]),
        ('a "$(b "c d")" <(e)', [["b", "c d"], ["e"], ["a", '$(b "c d")', "<(e)"]]),
        ("cat <<eof\nit's no command\neof\nb", [["cat"], ["b"]]),
        ("cat <<-'END-1' | b\n\tc\n\tEND-1\nd", [["cat"], ["b"], ["d"]]),
        ("cat <<EOF\r\nb\r\nEOF\r\nc\r\n", [["cat"], ["c"]]),
        ("echo '<<EOF'\nb", [["echo", "<<EOF"], ["b"]]),
        ("grep a <<< word\nb", [["grep", "a"], ["b"]]),
        ('a "$(cat <<\'EOF\'\n1) "it\'s"\nEOF\n)" b', [["cat"], ["a", '1) "it\'s"', "b"]]),
        ("a\nb 'never closed", [["a"]]),
        ("$(" * 5000, []),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_words(script, words):
    assert [command.words for command in simple_commands(script)] == words


def test_a_command_keeps_its_spelling_its_files_and_its_operator():
    first, second = simple_commands("(CI=1 sudo psql -c 'a b' < in.sql 2>> log) ||\n b <<X\nc\nX")
    assert first.typed == "CI=1 sudo psql -c 'a b'"
    assert first.from_program == ["psql", "-c", "a b"]
    assert (first.reads, first.writes, first.operator) == (["in.sql"], ["log"], "||")
    assert second.input == "c\n"


def test_any_text_can_be_split():
    chance = random.Random(1)
    pieces = [*"ab2 \n\r\t\"'\\$()<>&|;#`-", "<<", "$(", "\u00a0", "cat "]
    for _ in range(3000):
        script = "".join(chance.choices(pieces, k=12))
        assert all(command.typed in script for command in simple_commands(script))
