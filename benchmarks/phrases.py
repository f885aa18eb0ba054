"""Sentences for generated entries, about an invented web shop."""

TOPICS = {
    "auth": ["session", "refresh token", "password reset", "passkey"],
    "billing": ["invoice", "credit note", "dunning run", "proration"],
    "cart": ["cart line", "saved cart", "cart merge", "quantity limit"],
    "catalog": ["product", "variant", "category tree", "attribute"],
    "checkout": ["checkout step", "address check", "guest order", "order total"],
    "coupons": ["coupon", "redemption", "campaign", "gift card"],
    "exports": ["CSV export", "export job", "download link", "column mapping"],
    "fraud": ["risk score", "block list", "manual review", "chargeback"],
    "inventory": ["stock level", "reservation", "backorder", "stocktake"],
    "media": ["thumbnail", "upload", "image variant", "signed URL"],
    "notifications": ["receipt email", "digest", "bounce", "push message"],
    "orders": ["order", "cancellation", "order event", "split order"],
    "payments": ["capture", "refund", "payout", "card mandate"],
    "pricing": ["price list", "exchange rate", "sale price", "price tier"],
    "returns": ["return request", "return label", "restock", "exchange"],
    "reviews": ["review", "rating", "moderation flag", "seller reply"],
    "search": ["search query", "synonym", "facet", "reindex"],
    "shipping": ["shipment", "carrier rate", "tracking event", "pickup point"],
    "tax": ["tax rate", "VAT number", "exemption", "tax report"],
    "webhooks": ["webhook", "delivery attempt", "signing key", "endpoint"],
}
_WORK = {
    "retry": "Failed {topic} writes are retried {n} times with growing pauses.",
    "paginate": "The {topic} list is paged by cursor, {n}0 rows at a time.",
    "audit": "Every {topic} change is written to the audit log with its author.",
    "speed-up": "The {topic} lookup makes one query where it made {n}.",
    "validate": "Bad {topic} input gets a 422 that names the field.",
    "backfill": "Old {topic} rows were backfilled in batches of {n}00.",
    "metrics": "The {topic} handler reports latency and errors by tenant.",
}
# Each list is one question, and the answers that it was given in turn.
_DECISIONS = [
    [
        ("Cache {topic} reads for {n} minutes.", "they are most of the load and seldom change."),
        ("Clear the {topic} cache on write.", "customers saw stale values after an edit."),
        ("Drop the {topic} cache.", "with the new index a read takes {n} ms."),
    ],
    [
        ("Run {topic} jobs in the request.", "they take under {n}0 ms."),
        ("Queue {topic} jobs in Postgres.", "a broker is not worth it for {n}0 jobs a minute."),
        ("Give {topic} jobs their own worker.", "a backlog delayed everything behind it."),
    ],
    [
        ("Keep {topic} history for {n} months.", "support never looks further back."),
        ("Move old {topic} history to cold storage.", "the auditors want seven years of it."),
    ],
    [
        ("Check {topic} limits in Python.", "the rules change every few weeks."),
        ("Check {topic} limits in the database.", "two workers raced past the check."),
    ],
    [
        ("Version the {topic} API in the URL.", "it is easiest to route."),
        ("Version the {topic} API in a header.", "{n} partners cannot change their URLs."),
    ],
    [("Make {topic} writes idempotent.", "mobile clients resend on every timeout.")],
    [("Soft-delete {topic} rows.", "finance reconciles against them for {n} weeks.")],
]
_TODOS = [
    "Alert when the {topic} queue is {n} minutes behind.",
    "Add an index on `{name}.updated_at`.",
    "Remove the `legacy_{name}` flag once all tenants have moved.",
    "Test two concurrent updates of one {topic}.",
    "Describe the {topic} errors in the API reference.",
    "Rate-limit {topic} calls to {n}0 a second per tenant.",
    "Move the nightly {topic} cleanup off the primary.",
]
_WARNINGS = [
    "The {topic} tests share one database; run them with `-n 0`.",
    "`{name}.created_at` is in local time for rows before migration {n}4.",
    "The sandbox drops {topic} calls after {n} seconds, without an error.",
    "Renaming `{name}_id` breaks the warehouse sync, which reads it directly.",
    "The {topic} replica lags by up to {n} seconds; read your own writes from the primary.",
]
_RULES = ["Never write to `{name}` outside its repository class.", "Log no {topic} payloads."]
_UNVERIFIED = ["The {topic} migration was not run on production-sized data."]


class Writer:
    """The sentences of one entry, all on one topic of one module."""

    def __init__(self, random, module):
        self.random = random
        self.topic = random.choice(TOPICS[module])
        self.work = random.choice(list(_WORK))

    def task(self):
        return f"{self.work}-{self.topic.lower().replace(' ', '-')}"

    def completed(self):
        return self._fill(_WORK[self.work])

    def decisions(self):
        """A decision with its reason, and those that may come to supersede it."""
        return [tuple(map(self._fill, pair)) for pair in self.random.choice(_DECISIONS)]

    def todo(self):
        return self._fill(self.random.choice(_TODOS))

    def warning(self):
        return self._fill(self.random.choice(_WARNINGS))

    def rule(self):
        return self._fill(self.random.choice(_RULES))

    def unverified(self):
        return self._fill(self.random.choice(_UNVERIFIED))

    def _fill(self, sentence):
        name = self.topic.lower().replace(" ", "_")
        return sentence.format(topic=self.topic, name=name, n=self.random.randint(2, 9))
