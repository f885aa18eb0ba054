"""The tools that write. A tool's docstring is what the model is told of it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from mcp.server.mcpserver import Context
from pydantic import Field

from handover.agents.discovery import default_transcript
from handover.knowledge import sources, store
from handover.knowledge.choosing import running_agent
from handover.knowledge.compact import compact as make_proposal
from handover.knowledge.digest import digest as make_digest
from handover.knowledge.present import as_markdown
from handover.ledger.add import add as add_entry
from handover.ledger.amend import amend as amend_entry
from handover.ledger.drafts import DecisionData, draft_from_data
from handover.mcp.calls import Paths, as_json, caller_of, from_root
from handover.model import Entry
from handover.project import Project
from handover.render import count

Texts = Sequence[str]
Decisions = Sequence[DecisionData | str]
Completed = Annotated[str, Field(description="What is true now that was not before.")]
Todos = Annotated[Texts, Field(description="Each may start with [high] or [low].")]
Validated = Annotated[Texts, Field(description="Commands that you ran, with their results.")]
Refs = Annotated[Texts, Field(description="Refs of items, such as k3x9q2mf.t2.")]


def add(
    context: Context,
    completed: Completed,
    task: str = "",
    scope: Paths = (),
    decisions: Decisions = (),
    todos: Todos = (),
    warnings: Texts = (),
    rules: Texts = (),
    validated: Validated = (),
    unverified: Texts = (),
    proposed: Texts = (),
    closes: Refs = (),
    supersedes: Refs = (),
) -> str:
    """Write an entry for the work just done. Task and scope are inferred."""
    project = Project.open()
    draft = _draft(project, locals(), "context", "project")
    return as_json(add_entry(project, draft, caller_of(project, context)).summary())


def amend(
    context: Context,
    ref: Annotated[str, Field(description="The entry. By default, this session's.")] = "",
    completed: Completed = "",
    scope: Paths = (),
    decisions: Decisions = (),
    todos: Todos = (),
    warnings: Texts = (),
    rules: Texts = (),
    validated: Validated = (),
    unverified: Texts = (),
    proposed: Texts = (),
    closes: Refs = (),
    supersedes: Refs = (),
    strike: Refs = (),
) -> str:
    """Add to an entry, or strike its items through."""
    project = Project.open()
    additions = _draft(project, locals(), "context", "project", "ref", "strike")
    caller = caller_of(project, context)
    written = amend_entry(project, additions, caller, ref=ref or None, strike=strike)
    return as_json(written.summary())


def compact(
    context: Context,
    transcript: Annotated[str, Field(description="A file. By default, this session's.")] = "",
    digest: bool = False,
    page: int = 1,
    facts: Annotated[Sequence[dict[str, Any]], Field(description="As the digest asks.")] = (),
) -> str:
    """Propose the lasting facts of a session. For the best ones, read its `digest` first and
    answer with `facts`. Then record them with add or amend.
    """
    project = Project.open()
    # Joined to a folder, `-` cannot mean standard input, which carries the protocol.
    named = transcript and Path.cwd() / Path(transcript).expanduser()
    loaded = [sources.load(named or default_transcript(project, caller_of(project, context)).path)]
    if digest:
        return make_digest(loaded, page).text
    model = running_agent(as_json({"facts": facts}).encode(), "facts") if facts else None
    proposal = store.save(project, make_proposal(project, loaded, None, model)).proposal
    text = as_markdown(proposal, project.root)
    if proposal.notice:
        return f"Your facts were not used: {proposal.notice}\n\n{text}"
    if proposal.unquoted:
        return f"Threw out {count(proposal.unquoted, 'fact')} with no exact quote.\n\n{text}"
    return text


def _draft(project: Project, arguments: Mapping[str, object], *others: str) -> Entry:
    """The draft in a tool's arguments, which are named as the keys of `add --from` are."""
    fields = {name: value for name, value in arguments.items() if value and name not in others}
    draft = draft_from_data(fields)
    return draft._replace(scope=from_root(project, draft.scope))
