import pytest

from handover.hooks.stop import ends_in_question


@pytest.mark.parametrize(
    "text",
    [
        "I changed the total. Should I update the tests too?",
        "Done.\n\n**Which rounding do you want?**\n",
        "Shall I go on? 🙂",
        "Do you want `round()`?",
        "Which do you prefer?\n\n1. Half up. It is simpler.\n2. Half to even\n   as banks do",
        "Which one?\n- **A**: up\n- **B**: down\n\nLet me know.",
        "Is that the right table? If so, I will migrate it.",
        "Should I use Postgres or SQLite? I would pick Postgres. Both work.",
        "Two questions:\n1. Which currency?\n2. Which zone?",
        "続けますか\uff1f",
    ],
)
def test_questions(text):
    assert ends_in_question(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Done. Let me know if you need anything else.",
        "Why did it fail? The total was a float. It is an integer now.",
        "What changed?\n\nThe total is rounded.",
        "The type is now `String?`",
        "```kotlin\nval name: String?\n```",
        "See https://example.com/a?b=1",
        "Changes:\n- Rounded the total\n- Added a test",
        "## What changed?\n- Rounded the total\n- Added a test",
    ],
)
def test_statements(text):
    assert not ends_in_question(text)
