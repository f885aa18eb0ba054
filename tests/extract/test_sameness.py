import pytest

from handover.knowledge.known import KnownFacts


def same_fact(a, b):
    return a in KnownFacts([b])


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Never log card numbers.", "never log `card numbers`"),
        ("Never log card numbers.", "Rule: do not log card numbers."),
        ("Retries are queued in Postgres.", "Queue retries in Postgres because it is deployed."),
        ("Still to do: document the retry header.", "Document the retry header"),
        ("The `maxRetries` limit is per merchant.", "The max_retries limit is per merchant"),
        ("Use Postgres for the queue.", "Decision: we decided to use Postgres for the queue."),
        ("Schlüssel werden täglich erneuert.", "schlüssel werden täglich erneuert"),
        ("Do it now.", "do it now"),
    ],
)
def test_one_fact_in_two_wordings(a, b):
    assert same_fact(a, b)
    assert same_fact(b, a)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Retries are queued in Postgres.", "Retries are queued in Redis."),
        ("Always squash commits on merge.", "Never squash commits on merge."),
        ("The gateway timeout is 5 seconds.", "The gateway timeout is 30 seconds."),
        ("Use Postgres instead of Redis.", "Use Redis instead of Postgres."),
        ("Run migrations before the deploy.", "Run migrations after the deploy."),
        (
            "Retry schedules live in `packages/billing/retries.py`",
            "Retry schedules live in `packages/billing/invoice.py`",
        ),
        ("Alert on failed webhooks.", "Failed webhooks are retried for a day with growing pauses."),
        ("Warning: the sandbox is slow.", "Warning: the sandbox signs with another key."),
        ("Add tests for the importer.", "Add tests for the exporter."),
        ("", "Anything at all."),
    ],
)
def test_different_facts_in_like_words(a, b):
    assert not same_fact(a, b)
    assert not same_fact(b, a)


def test_finds_one_among_thousands_of_like_items():
    known = KnownFacts(f"Service {n} keeps its state in Postgres." for n in range(3000))
    assert "Service 2718 keeps its state in Postgres" in known
    assert "Service 3141 keeps its state in Postgres" not in known
