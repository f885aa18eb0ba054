import itertools
import random

from handover.knowledge.extract import conversation as shortlist
from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.pipeline import extract
from handover.knowledge.extract.stale import finished
from handover.transcripts.events import Message


def chatter(count, seed):
    chance = random.Random(seed)
    for number in range(count):
        name = "".join(chance.choices("abcdefgh", k=8))
        yield Message(f"line {seed}.{number}", "assistant", f"Let me look at `{name}.py` next.")


def test_early_facts_and_their_reversals_are_found_past_the_limit(session, monkeypatch):
    monkeypatch.setattr(shortlist, "MOST_CHARACTERS", 5000)
    transcript = session(
        "user> Never log card numbers.\nagent> We'll use Redis for the queue because it is fast.",
        *chatter(500, seed=1),
        "user> Use Postgres for the queue instead of Redis.",
        *chatter(500, seed=2),
    )
    assert sum(len(message.text) for _, message in shortlist.shortlist(transcript.events)) < 5000
    assert {fact.text for fact in extract(Conversation(transcript)).facts} == {
        "Never log card numbers.",
        "Use Postgres for the queue instead of Redis.",
    }


def test_a_users_short_rule_is_a_fact_among_many_better_worded_statements(session):
    reports = [
        f"edit> {name}.py\nagent> The `{name}_queue` now holds at most {number} jobs, because the"
        f" {name} worker cannot drain more within one lease.\nuser> Next."
        for number, name in enumerate(map("".join, itertools.product("abcdef", repeat=3)))
    ]
    rule, error = "Never log card numbers.", "A `require()` style import is forbidden."
    facts = extract(Conversation(session(f"user> {rule}\nuser> {error}", *reports))).facts
    assert [(fact.text, fact.destination) for fact in facts if fact.said_by == "user"] == [
        (rule, "AGENTS.md")
    ]


def test_part_of_one_huge_message_is_read_and_its_code_stays_code(session, monkeypatch):
    monkeypatch.setattr(shortlist, "MOST_CHARACTERS", 50_000)
    code = "Never mind the rows in this dump.\n" * 3000
    transcript = session(f"user> ```\n{code}```\nNever log card numbers.")
    assert [fact.text for fact in extract(Conversation(transcript)).facts] == [
        "Never log card numbers."
    ]


def test_any_text_gives_verbatim_quotes_of_bounded_length(session):
    chance = random.Random(7)
    pieces = [
        *"\n|`*-#>:.?!()[]",
        *(
            "\n\n",
            "\n- ",
            "\r\n",
            "```",
            "**",
            " ",
            " ",
            " ",
            "1. ",
            "A) ",
            "\t",
            "\u00a0",
            "日本語",
        ),
        *("never ", "because ", "instead of ", "option B ", "TODO: ", "cache ", "Redis ", "it "),
    ]
    for _ in range(150):
        messages = [
            Message(f"line {n}", speaker, "".join(chance.choices(pieces, k=chance.randrange(120))))
            for n, speaker in enumerate(chance.choices(["user", "assistant"], k=4))
        ]
        transcript = session(*messages)
        finished(Conversation(transcript), ["Drop the Redis cache", ""])
        for fact in extract(Conversation(transcript)).facts:
            assert 0 < len(fact.text) <= 400
            assert fact.quote in messages[int(fact.place.split()[1])].text
