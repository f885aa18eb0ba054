"""What users stored in format version 1 opens whole. Never regenerate these samples."""

from datetime import datetime
from pathlib import Path

import pytest

import handover
from handover import Entry, Item

SAMPLES = Path(__file__).parent / "samples" / "v1"
LEDGER = "packages/billing/HANDOVER.md"
PLACES = {
    "ledger.md": LEDGER,
    "pending.md": ".handover/pending/2026-03-11-alerts-b7r2m4wd.md",
    "archive.md": ".handover/archive/packages--fax.md",
    "config.yaml": ".handover/config.yaml",
}


@pytest.fixture
def stored(repo):
    for name, path in PLACES.items():
        repo.write(path, (SAMPLES / name).read_bytes())
    return repo


def test_the_public_names():
    assert handover.__all__ == ["Entry", "HandoverError", "Item", "read_entries"]


def test_entries(stored):
    pending, typed, written, archived = handover.read_entries(stored.root)
    assert written == Entry(
        id="k3x9q2mf",
        rev=2,
        time=datetime.fromisoformat("2026-03-09T14:05:07.250+01:00"),
        updated=datetime.fromisoformat("2026-03-09T15:00:00.500+01:00"),
        agent="codex",
        task="#118-retry-webhooks",
        author="Sam Example",
        session="01a2acfc",
        ledger=LEDGER,
        scope=("packages/billing/", "Makefile"),
        completed="Failed webhooks are retried for a day.\nPauses grow.",
        decisions=(
            Item("Retries are queued in Postgres.", why="a second broker is not worth running."),
            Item("Retries stop after an hour.", struck=True),
        ),
        rules=(Item("Never log a <payload>; `<id>` is enough."),),
        backlog=(
            Item("Alert when an event runs out of retries.", priority="high"),
            Item("Describe the retry header.", priority="low", done=True),
        ),
        warnings=(Item("The sandbox signs with another key: \n\n# see **Why:** above"),),
        validation=(Item("pytest: 41 passed", commit="0123456789"),),
        unverified=(Item("Behaviour under a clock change."),),
        proposed=(Item("Record the queue in an ADR."),),
        notes="Paired with Kim.",
        unknown="- **Mood**: good",
    )
    # Other entries hold refs to this id, so the way it is derived can never change.
    assert typed.id == "adgw3ynh"
    assert (pending.ledger, archived.ledger) == (LEDGER, "packages/fax/HANDOVER.md")
    state = stored.state()
    assert [state.item(f"k3x9q2mf.{n}").status for n in ("t1", "d1")] == ["closed", "superseded"]
    assert stored.json("validate")["findings"] == []


def test_config(stored):
    config = stored.project().config
    assert (config.trunk, config.modules, config.session_hours) == ("main", ["packages/*"], 6)
    assert (config.bots, config.wip_branches) == (["dependabot"], ["draft/*"])
    assert (config.exempt.patterns, config.required_files) == (["*.md", "docs/"], ["README.md"])
    assert [(c.when.patterns, c.update.patterns) for c in config.contracts] == [
        (["*.sql"], ["docs/"])
    ]
    assert config.rules == {"contracts": "warning", "scope": "off"}
    assert (config.map_max_lines, config.map_max_tokens) == (150, 3000)
