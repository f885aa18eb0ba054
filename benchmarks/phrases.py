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
_DECISIONS = [
    ("Cache {topic} reads for {n} minutes.", "they are most of the load and seldom change."),
    ("Queue {topic} jobs in Postgres.", "a broker is not worth running for {n}0 jobs a minute."),
    ("Keep {topic} history for {n} months.", "support has never needed to look further back."),
    ("Make {topic} writes idempotent by request id.", "mobile clients resend on every timeout."),
    ("Soft-delete {topic} rows.", "finance reconciles against them for {n} weeks."),
    ("Check {topic} limits in the database.", "two workers raced past the check in Python."),
    ("Version the {topic} payload in a header.", "{n} partners cannot change their URLs."),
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

    def decision(self):
        return tuple(map(self._fill, self.random.choice(_DECISIONS)))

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
