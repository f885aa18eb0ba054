"""What has happened to an entry's scope since it was written."""

from collections.abc import Sequence

from handover.ledger.cache import Cache
from handover.ledger.state import ItemState
from handover.render import count, listing
from handover.views.places import Places, plain
from handover.views.since import History, Since, work_within


def marks(
    places: Places, items: Sequence[ItemState], uncommitted: Sequence[str] = ()
) -> dict[str, list[str]]:
    """By ref, the words that tell how an item has aged."""
    places.follow(item.record for item in items)
    answers = _since(places, items)
    found: dict[str, list[str]] = {}
    for item in items:
        scope, since = places.scope(item.record), answers[item.ref]
        words = found[item.ref] = []
        if places.gone(item.record):
            words.append("scope is gone")
        elif moved := set(places.now(scope)) - {*map(plain, scope), places.module(item.record)}:
            words.append(f"scope moved to {listing(sorted(moved), 2)}")
        if item.field == "validation":
            # Until its entry is committed, what is uncommitted is the work that was validated.
            settled = since.committed or item.record.path not in uncommitted
            edited = settled and work_within(places.project, uncommitted, places.ever(scope))
            if since.commits or edited:
                words.append("outdated by later work")
        elif since.much and places.now(scope):
            words.append(f"scope changed much since, in {count(since.commits, 'commit')}")
    return found


def _since(places: Places, items: Sequence[ItemState]) -> dict[str, Since]:
    if not places.tip or not items:
        return {item.ref: Since(0, False, False) for item in items}
    store = Cache(places.project)
    saved = store.load("ageing")
    key = f"{places.tip} {places.project.config.exempt.patterns}"
    known = saved["items"] if saved.get("key") == key else {}
    questions = {item.ref: _question(places, item) for item in items}
    if unknown := [item for item in items if questions[item.ref] not in known]:
        answers = History(places, places.tip, unknown).answers()
        known |= {questions[ref]: since for ref, since in answers.items()}
        store.save("ageing", {"key": key, "items": known})
    return {ref: Since(*known[question]) for ref, question in questions.items()}


def _question(places: Places, item: ItemState) -> str:
    """All that an item's answer depends on, at one commit."""
    entry = item.record.entry
    scope = places.ever(places.scope(item.record))
    return f"{item.ref} {entry.written} {item.item.commit} {item.record.path} {scope}"
