"""Every rule's id and default level. The config's `rules` key overrides the levels."""

from typing import Literal

Setting = Literal["error", "warning", "question", "off"]

DEFAULT_LEVELS: dict[str, Setting] = {
    # Ledgers
    "entry-malformed": "error",
    "entry-conflict": "error",
    "entry-substance": "error",
    "entry-secret": "error",
    "unknown-ref": "warning",
    "ledger-text": "warning",
    "decision-reason": "warning",
    "files-only": "warning",
    # The gate
    "entry-required": "error",
    "entry-frozen": "error",
    "required-files": "error",
    "contracts": "error",
    "entry-stale": "warning",
    "scope": "warning",
    # Maps
    "map-reference": "error",
    "map-unresolved": "warning",
    "map-history": "warning",
    "map-module": "warning",
    "map-structure": "warning",
    "map-decision": "question",
    "map-size": "warning",
    "map-adapter": "warning",
    "map-repetition": "warning",
    "map-skill": "warning",
}
