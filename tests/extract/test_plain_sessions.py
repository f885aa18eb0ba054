"""Short sessions must give exactly the right facts: each expected one once, and nothing else."""

import pytest

from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.pipeline import extract
from handover.transcripts.events import Message

SESSIONS = {
    "labelled": (
        """
        user> Please add caching to the pricing service.
        agent> Decision: cache prices in Redis because it is already deployed.
        agent> TODO: add a test for cache expiry.
        user> Actually, don't use Redis. Use an in-process LRU because we can't add a network hop.
        agent> Understood. I switched from Redis to an in-process LRU.
        user> Rule: never log customer card numbers.
        agent> Noted. I added a test for cache expiry.
        agent> Warning: the staging price feed silently returns stale data after midnight.
        user> Good. Anything left?
        agent> Still to do: document the cache size setting in `docs/pricing.md`.
        """,
        {"decision": "LRU", "rule": "card numbers", "warning": "price feed", "open": "cache size"},
    ),
    "terse and lower case": (
        """
        user> need an export job for invoices
        agent> I'll write the export as CSV because the finance team opens it in Excel.
        user> no, use parquet instead, csv loses the decimal precision
        agent> Switched the export to Parquet.
        user> also dont ever commit the generated files
        agent> Got it, I won't commit the generated files. I still need to add a date filter.
        user> ok do the filter
        agent> Added the date filter. Careful: the warehouse API drops rows without a currency.
        user> thx. we still need to schedule the job in cron, not today
        agent> Sounds good.
        """,
        {"decision": "parquet", "rule": "generated", "warning": "warehouse", "open": "cron"},
    ),
    "prose": (
        """
        user> We need background jobs for sending emails. What do you suggest?
        agent> Let me look at the project first.
        agent> We'll use Celery for the job queue since the team knows it.
        user> On second thought, let's go with RQ for the job queue. It is far simpler to operate.
        agent> Done, the worker now runs on RQ. The retry policy is not implemented yet.
        user> All timestamps must be stored in UTC. Now finish the retry policy.
        agent> The retry policy is implemented and the tests pass.
        agent> One thing to watch out for: the SMTP sandbox rejects attachments over 1 MB.
        user> Great, thanks. That's all for today.
        agent> You're welcome! The unsubscribe link still needs to be added to the footer.
        """,
        {"decision": "RQ", "rule": "UTC", "warning": "SMTP", "open": "unsubscribe"},
    ),
    "markdown summary": (
        """
        user> Add rate limiting to the public API.
        agent> I'll start by reading the middleware.
        edit> api/limits.py
        agent> I went with a fixed window counter because it is the simplest to reason about.

        Next steps:
        - Return a `Retry-After` header on 429 responses
        - Add per-customer overrides in the admin panel
        user> A fixed window is wrong for us, bursts get through. Replace it with a token bucket.
        edit> api/limits.py
        agent> ## Summary
        - Replaced the fixed window counter with a token bucket, so that bursts are smoothed.
        - Added the `Retry-After` header on 429 responses.

        ## Caveats
        - The load balancer strips `X-Forwarded-For`, so every client looks like one address.
        user> From now on, every new endpoint needs a limit in `limits.yaml`.
        agent> Will do.
        """,
        {
            "decision": "token bucket",
            "rule": "limits.yaml",
            "warning": "load balancer",
            "open": "overrides",
        },
    ),
    "options and tools": (
        """
        user> Where should uploads go?
        agent> Two options:

        **Option A:** Store uploads on the local disk, because it needs no credentials.
        **Option B:** Store uploads in S3 with signed URLs.

        Which do you prefer?
        user> Go with option B, because the web servers are replaced on every deploy.
        todo> Validate the content type of uploads
        agent> We still have to validate the content type of uploads.
        Virus scanning is left for later.
        edit> app/uploads.py
        ticked> Validate the content type of uploads
        agent> Heads up: MinIO ignores bucket policies in the dev container.
        user> Fine. Always run `make schema` after changing a model.
        agent> Understood, I will always run `make schema` after changing a model.
        """,
        {"decision": "S3", "rule": "make schema", "warning": "MinIO", "open": "Virus"},
    ),
    "a value that changes": (
        """
        user> Let's use a 30 second timeout for the payment gateway.
        agent> I set the gateway timeout to 30 seconds.
        agent> The checkout test is failing because the fixture has no currency.
        edit> tests/fixtures.py
        agent> Fixed the fixture, and the checkout test passes now.
        user> Change of plan: use a 5 second timeout for the payment gateway, since people leave.
        agent> The timeout is now 5 seconds.
        user> Do not edit anything under `vendor/`.
        agent> Okay. Note that refunds only work against the live gateway.
        We haven't written the runbook yet.
        """,
        {"decision": "5 second", "rule": "vendor/", "warning": "refunds", "open": "runbook"},
    ),
    "everything at the end": (
        """
        user> Migrate the search page to the new client, please.
        agent> I decided to keep the old client as a fallback. TODO: update the search snapshots.
        user> Drop the fallback, we don't need it.
        edit> web/search.ts
        agent> Removed the fallback and updated the search snapshots.
        user> We chose cursor pagination over offsets because results shift while people page.
        Never call the index from the browser.
        agent> Makes sense. Be aware that the index takes ten minutes to see new products.
        Remaining: port the autocomplete box.
        """,
        {"decision": "cursor", "rule": "browser", "warning": "ten minutes", "open": "autocomplete"},
    ),
    "the agent changes its mind": (
        """
        user> The importer is too slow, can you speed it up?
        agent> I'll use a thread pool because the files are independent.
        I still need to add a progress bar.
        edit> importer.py
        agent> The thread pool didn't work. I switched to a process pool because of the GIL.
        edit> importer.py
        commit> Add a progress bar to the importer
        user> Nice. Remember: migrations must never be edited once merged.
        agent> Understood. Running the importer twice will silently duplicate every order.
        user> OK. The Windows build is still to do, leave it for next time.
        """,
        {"decision": "process pool", "rule": "migrations", "warning": "twice", "open": "Windows"},
    ),
    "the reason comes in the reply": (
        """
        user> I need to add session storage to the app.
        agent> Let's store sessions in Redis because it is fast.
        user> Hmm, wait. We don't have Redis in production. Let's go with signed cookies instead.
        agent> You're right. We'll use signed cookies, because production has no Redis instance.
        user> Important: never put the user's email in the cookie.
        agent> Gotcha: Safari drops cookies larger than 4 KB without any error.
        agent> TODO: write the logout handler.
        agent> The logout handler is done now.
        agent> Key rotation is still not implemented; that is left for the next session.
        """,
        {"decision": "because", "rule": "email", "warning": "Safari", "open": "rotation"},
    ),
    "the user does the talking": (
        """
        user> Build the CLI
        agent> I'll use argparse since it needs no dependency.
        user> Use click, not argparse, because we need shell completion.
        agent> Done. I've switched to click and added the config file. Tests are still missing.
        user> All commands must exit with code 2 on bad input.
        agent> Updated. Wrote the tests; all 14 pass.
        user> The `seed` command truncates every table without asking.
        user> ok. we should publish to PyPI at some point
        """,
        {"decision": "click", "rule": "code 2", "warning": "seed", "open": "PyPI"},
    ),
}


@pytest.mark.parametrize("style", SESSIONS)
def test_gives_exactly_the_right_facts(session, style):
    script, expected = SESSIONS[style]
    facts = extract(Conversation(session(script))).facts
    said = sorted((fact.kind, fact.text) for fact in facts)
    assert [kind for kind, _ in said] == sorted(expected), said
    assert all(expected[kind].lower() in text.lower() for kind, text in said), said


@pytest.mark.parametrize("style", SESSIONS)
def test_every_quote_is_verbatim_at_its_place(session, style):
    transcript = session(SESSIONS[style][0])
    messages = {event.place: event for event in transcript.events if isinstance(event, Message)}
    for fact in extract(Conversation(transcript)).facts:
        assert fact.quote in messages[fact.place].text
        assert fact.said_by == messages[fact.place].speaker


def test_says_what_was_dropped_and_why(session):
    discarded = extract(Conversation(session(SESSIONS["labelled"][0]))).discarded
    reasons = {discard.text: discard.reason for discard in discarded}
    assert (
        reasons["Decision: cache prices in Redis because it is already deployed."]
        == "reversed later"
    )
    assert reasons["TODO: add a test for cache expiry."] == "finished"


@pytest.mark.parametrize(
    "script",
    [
        "",
        "user> hi\nagent> Hello! How can I help?",
        """
        user> Fix the typo in the README.
        agent> Let me look at the file.
        edit> README.md
        agent> Done. I fixed the typo in the README. Let me know if you need anything else.
        user> Thanks, that's all.
        """,
    ],
)
def test_small_talk_and_chores_leave_nothing(session, script):
    assert extract(Conversation(session(script))).facts == ()
