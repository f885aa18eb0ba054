"""Each fact must read well alone."""

import pytest

from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.pipeline import extract


@pytest.mark.parametrize(
    ("script", "texts"),
    [
        (
            "user> ok so never use **floats** for money. They lose cents.",
            ["Never use floats for money. They lose cents."],
        ),
        (
            "user> Never edit [the schema](/srv/shop/db/schema.sql) or `/srv/shop/db/*.lock`",
            ["Never edit the schema or `db/*.lock`."],
        ),
        (
            "user> Never deploy on Fridays. Careful: staging shares the production mail server.",
            ["Never deploy on Fridays.", "Staging shares the production mail server."],
        ),
        (
            "user> We chose SQLite because it needs no server, and never log session tokens.",
            ["Never log session tokens.", "We chose SQLite because it needs no server."],
        ),
        (
            "commit> fix(db): use keyset pagination because offsets time out on large tables",
            ["Use keyset pagination because offsets time out on large tables."],
        ),
        (
            "answer> Which database should hold the sessions? => Postgres (Recommended)",
            ["Which database should hold the sessions? Postgres."],
        ),
        (
            "agent> Pick one:\nA) Keep sessions in cookies\nB) Keep sessions in Postgres\nuser> B",
            ["Chosen: Keep sessions in Postgres."],
        ),
        (
            "agent> Next steps:\r\n\r\n1. Backfill the `region` column\r\n",
            ["Next steps: Backfill the `region` column."],
        ),
        (
            "agent> Warning: large files (e.g. videos) silently break `Config.Load. Twice`.",
            ["Large files (e.g. videos) silently break `Config.Load. Twice`."],
        ),
        (
            "user> Don't use Redis for the cache. Use Postgres instead, because we already run it.",
            ["Don't use Redis for the cache. Use Postgres instead, because we already run it."],
        ),
        (
            "agent> I decided to keep the signer because it is safe. The signer lives in `a.py`.",
            ["I decided to keep the signer because it is safe.", "The signer lives in `a.py`."],
        ),
        (
            "answer> Should drafts be kept per user or per team? Both work. Which one? => Per team",
            ["Should drafts be kept per user or per team? Per team."],
        ),
        (
            'user> Never end a title with "..." in the sidebar.',
            ['Never end a title with "..." in the sidebar.'],
        ),
        ("answer> Where should drafts be kept? => let's do 2, because it is cheaper", []),
        ("agent> 1. Key by hash\n2. Key by name\nuser> Option 1 doesn't work for us.", []),
        ("agent> There are two options:\n- Use polling because it is simple\n- Use a socket", []),
        ("agent> I'm using the release skill because you asked for a tag.", []),
        ("agent> The fixtures must match the schema, so I'm converting them.", []),
        ("agent> The user says that the export never finishes.", []),
        ("agent> Pushed commit `4be91c0` to the release branch instead.", []),
        ("agent> Remaining files:\n- `src/cart/totals.py`", []),
        ("user> does the importer always need a token", []),
        ("user> You wrote: we must never cache the prices.", []),
        ("agent> **Never run the seed script twice.**", ["Never run the seed script twice."]),
        (
            "agent> A) In cookies\nB) In Postgres\nuser> Is option B slow?\nagent> No.",
            [],
        ),
        ("user> That must never happen again.", []),
        ("user> Let's go with option B because it is simpler.", []),
        ("user> should we never cache the prices", []),
        ("agent> Let me check the cache, because it must be the cause.", []),
        ("agent> ```\n# Never call this twice because it deadlocks\n```", []),
        ("agent> > Never call the gateway twice because it deadlocks", []),
    ],
)
def test_wording(session, script, texts):
    facts = extract(Conversation(session(script, cwd="/srv/shop"))).facts
    assert sorted(fact.text for fact in facts) == texts


def test_says_where_things_live(session):
    [fact] = extract(
        Conversation(session("agent> The retry schedule lives in `billing/retries.py`."))
    ).facts
    assert fact.kind == "map"
