"""A proposal for reading: as Markdown, and as the JSON of `compact --json`."""

from pathlib import Path

from handover.knowledge.marks import as_markdown as inline
from handover.knowledge.proposal import ENTRY, OFFLINE, Proposal, ProposedFact
from handover.render import render


def as_json(proposal: Proposal) -> dict[str, object]:
    """The proposal with every key present. A fact's `text` includes its reason."""
    facts = [fact.model_dump() | {"text": fact.statement} for fact in proposal.facts]
    return proposal.model_dump(exclude={"version"}) | {"facts": facts}


def as_markdown(proposal: Proposal, root: Path | None) -> str:
    """The proposal by destination. `root` is the repository whose template may override ours."""
    unresolved = [fact for fact in proposal.facts if _is_unresolved(fact)]
    destinations: dict[str, list[ProposedFact]] = {ENTRY: []}
    for fact in proposal.facts:
        if not _is_unresolved(fact):
            destinations.setdefault(fact.destination, []).append(fact)
    tokens = proposal.tokens
    return render(
        "proposal.md.j2",
        root,
        proposal=proposal,
        offline=proposal.chosen_by == OFFLINE,
        destinations={place: facts for place, facts in destinations.items() if facts},
        unresolved=unresolved,
        failing=[run for run in proposal.validation if run.result == "failed" and not run.outdated],
        share=f"{tokens.kept / max(tokens.transcript, 1):.2%}",
        inline=inline,
    )


def _is_unresolved(fact: ProposedFact) -> bool:
    return fact.kind == "open" and fact.destination == ENTRY
