# A version 1 proposal with every key, as someone edited it. Never regenerate this file.
version: 1
goal: Retry failed webhook deliveries for about a day.
chosen_by: agent
notice: ''
facts:
  - id: tcvypt
    status: accepted
    kind: decision
    text: Retries are queued in Postgres.
    why: A second broker is not worth running for 40 events a minute.
    destination: entry
    quote: Queue the retries in Postgres
    said_by: user
    place: line 10
  - id: cb86e0
    status: accepted
    kind: rule
    text: Never log `event.payload`.
    destination: packages/billing/AGENTS.md
    change: semantic
    replaces: Log `event.payload` when a delivery fails.
    reviewers:
      - '@shop/billing'
    guard: true
    quote: Never log `event.payload` in billing
    said_by: user
    place: line 17
  - id: h4m2xq
    status: proposed
    kind: decision
    text: Every module sends its webhooks through billing's queue.
    destination: docs/adr/
    quote: send them all through the one queue
    said_by: user
    place: line 21
  - id: w7n0ke
    status: rejected
    kind: warning
    text: The sandbox signs with a different key.
    destination: entry
    quote: the sandbox signs with a different key
    said_by: assistant
    place: line 30
  - id: rv8h1e
    status: applied
    kind: open
    text: Alert when an event runs out of retries.
    priority: high
    destination: entry
    quote: nothing alerts us yet
    said_by: assistant
    place: line 30
closes:
  - id: p3a9zd
    status: undecided
    ref: k3x9q2mf.t1
    text: Retry failed webhooks.
    quote: Failed webhooks are now retried
    place: line 30
validation:
  - id: d21yhp
    status: accepted
    command: pytest packages/billing -q
    result: passed
    summary: 12 passed
    outdated: false
    place: line 28
scope:
  - packages/billing/
transcripts:
  - path: ~/.claude/projects/shop/4fea6a7a.jsonl
    format: claude
    session: 4fea6a7a
    damaged: 1
repository:
  branch: retry-webhooks
  head: 09b7dff909
  uncommitted:
    - packages/billing/retries.py
  uncommitted_count: 1
tokens:
  transcript: 4148
  kept: 106
unquoted: 1
discarded_count: 1
discarded:
  - text: We'll keep the retry queue in Redis.
    reason: reversed later
    place: line 7
