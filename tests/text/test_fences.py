import pytest

from handover.knowledge.extract.statements import statements_of
from handover.text.markdown import Fences, code_blocks
from handover.transcripts.events import Message
from handover.transcripts.tools import unwrap

BLOCKS = [
    "```\nsample\n```",
    "~~~sh\nsample\n```\nsample\n~~~~",
    "````md\n```\nWarning: the sample\nis no fact.\n```\n````",
    "```\n```python\nsample\n```\r",
    "```\n    ```\nsample\n```",
    "     ```\n     sample\n     ```",
    "1. ```sh\n   sample\n   ```",
]


@pytest.mark.parametrize("block", BLOCKS)
def test_every_reader_sees_the_same_block(block):
    text = f"The queue is slow.\n{block}\nThe cache is fast."
    lines = text.split("\n")
    (found,) = code_blocks(lines)
    assert (found.start, found.end, found.closed) == (1, len(lines) - 1, True)
    statements = statements_of(Message("line 1", "user", text), 0, "")
    assert [statement.text for statement in statements] == [lines[0], lines[-1]]
    assert unwrap(text) == text.replace("\r", "")


def test_a_code_span_opens_no_block():
    assert code_blocks(["```a``` is a span", "and so is ```b```"]) == []


def test_an_underline_in_a_traceback_hides_nothing_after_it():
    fences = Fences()
    assert [fences.covers(line) for line in ("    ~~~~^^", "KeyError: 1")] == [True, False]
