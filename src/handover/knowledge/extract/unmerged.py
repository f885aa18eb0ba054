"""How far a session's work had got when it ended: edited, committed, pushed or up for review."""

import re
from collections.abc import Iterator

from handover.git import changes
from handover.git.repo import Repo
from handover.knowledge.ending import NEW_COMMIT, Ending, GitStep
from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.proposal import AT_THE_END, Fact, Run
from handover.knowledge.sources import relative_path
from handover.render import listing
from handover.text.words import is_negated
from handover.transcripts.events import Event

_TRUNKS = {"main", "master", "trunk", "dev", "develop"}
_BRANCH = re.compile(r"(?!HEAD|.*v?\d+\.\d)[\w./-]+")
_LINK = re.compile(r"https://[\w./-]{1,200}/(?:pull|merge_requests)/(\d+)")
_SUPPOSES = re.compile(r"(?i)\b(?:if|once|when|after)\b|\?")
_OPENED = re.compile(r"(?:Opened|Created)\b|.*\bPR\b.{0,20}\b(?:created|opened|is (?:up|open))")


def not_shared(
    ending: Ending, conversation: Conversation, runs: list[Run], repo: Repo | None
) -> Iterator[Fact]:
    """Yield the edits not committed, or else the commit not pushed, unless git knows better."""
    edits = {relative_path(edit.path, conversation.cwd): edit for edit in ending.uncommitted}
    # An agent's plans and memories lie outside the repository.
    paths = [path for path in edits if not path.startswith(("/", "~"))]
    if paths and repo:
        dirty = [f"/{path}" for path in changes.uncommitted(repo)]
        paths = [path for path in paths if any(each.endswith(f"/{path}") for each in dirty)]
    commit = ending.commit
    if paths and (commit or not conversation.is_short):
        last = edits[paths[-1]]
        told = _last_told(conversation, "committed", "pushed", "merged")
        if told < conversation.events.index(last):
            names = listing([f"`{path}`" for path in paths], 2)
            since = ", and no check had run since" if runs and runs[-1].outdated else ""
            yield _fact(f"the edits to {names} were not committed{since}.", paths[-1], last)
    elif commit and (made := NEW_COMMIT.findall(commit.event.output)):
        branch, id = made[-1]
        pushes = [step.number for step in ending.steps if step.action in ("push", "pr create")]
        pushed = max([*pushes, _last_told(conversation, "pushed", "merged")])
        if pushed < commit.number and (repo is None or _may_be_unpushed(id, repo)):
            yield _fact(f"commit {id} on `{branch}` was not pushed.", id, commit.event)


def under_review(ending: Ending, conversation: Conversation) -> Iterator[Fact]:
    """Yield the last pull request, or else the last pushed branch, unless it has landed."""
    landed = [step.number for step in ending.steps if _lands(step)]
    since = max([*landed, _last_told(conversation, "merged", "closed the")])
    steps = [step for step in ending.steps if step.number > since]
    texts = {step.number: step.event.output for step in steps if step.action == "pr create"}
    # A sub-agent's commands are not in the transcript, but the report of them is.
    reports = (s for s in conversation.statements if s.event > since and not s.by_user)
    texts |= {s.event: s.quote for s in reports if "://" in s.quote and _OPENED.match(s.text)}
    for number in sorted(texts, reverse=True):
        if link := _LINK.search(texts[number]):
            state = f"PR #{link[1]} was open and not merged: {link[0]}"
            yield _fact(state, link[0], conversation.events[number])
            return
    for step in [step for step in steps if step.action == "push"][-1:]:
        for name in step.names[1:2]:
            if _BRANCH.fullmatch(name) and not {"-d", "--delete"}.intersection(step.arguments):
                yield _fact(f"the branch `{name}` was pushed and not merged.", name, step.event)


def _may_be_unpushed(commit: str, repo: Repo) -> bool:
    """One that this clone lacks may be on another machine. Git lists none that a remote has."""
    listed = repo.ask("rev-list", "-1", commit, "--not", "--remotes")
    return listed != "" and bool(repo.ask("remote"))


def _lands(step: GitStep) -> bool:
    if step.action in ("checkout", "switch", "push"):
        return not _TRUNKS.isdisjoint(step.names[-1:])
    return step.action in ("pr merge", "pr close") or "MERGED" in step.event.output


def _last_told(conversation: Conversation, *verbs: str) -> int:
    """Return where someone last said that such a step was taken."""
    told = re.compile(rf"(?i)\b(?:{'|'.join(verbs)})\b")
    for statement in reversed(conversation.statements):
        text = statement.text if statement.message.origin == "prose" else ""
        if told.search(text) and not is_negated(text) and not _SUPPOSES.search(text):
            return statement.event
    return -1


def _fact(state: str, quote: str, event: Event) -> Fact:
    return Fact.new(AT_THE_END + state, kind="open", quote=quote, said_by="tool", place=event.place)
