from handover.knowledge.compact import compact
from handover.transcripts.events import Message, Transcript


def test_the_goal_is_a_request_and_not_a_greeting_or_an_answer():
    events = (
        Message("line 1", "user", "Hi there"),
        Message("line 2", "user", "Stay on the current branch", "answer", "Which branch?"),
        Message("line 3", "user", "Retry failed webhooks for a day."),
    )
    transcript = Transcript("session.jsonl", "claude", events, characters=100)
    assert compact(None, [transcript]).goal == "Retry failed webhooks for a day."
