"""The dialogues of `review` and `review --ledger`, and the report that they share with `apply`.

Questions go to stderr, and what was written to stdout.
"""

import sys
from contextlib import suppress
from pathlib import Path
from textwrap import indent

from handover.agents.sessions import detect_caller
from handover.errors import HandoverError
from handover.knowledge.apply import NO_COMPLETED, Applied, apply_decisions
from handover.knowledge.context import Context
from handover.knowledge.proposal import Choice, Closing, Fact, Status, Verdict
from handover.knowledge.review import Decisions, Review, is_ref
from handover.knowledge.store import shown_path
from handover.ledger.index.state import Index
from handover.ledger.private import why_not_staged
from handover.model import KINDS
from handover.output import DIFF, FINDINGS, describe, show, tell
from handover.project import Project
from handover.render import count, one_line
from handover.secrets import find_secret
from handover.truth.tidying import Question, Tidying, can_promote

_STATUSES: dict[str, Status] = {
    "accept": "accepted",
    "reject": "rejected",
    "propose": "proposed",
    "skip": "undecided",
}
_KEYS = {"redirect": "d", "still true": "t", "reword": "w"}


def run_review(project: Project, file: Path | None, completed: str) -> None:
    """Ask about each undecided fact, and then apply the decisions."""
    review = Review(project, file)
    try:
        for number, choice in enumerate(review.undecided, 1):
            tell(f"\n[{number}/{len(review.undecided)}] {_describe(choice)}")
            _show_context(review.context(choice))
            if not _decide(review, choice):
                break
        decisions = review.decisions()
        if not decisions.is_empty:
            _confirm_and_apply(project, decisions, completed)
        else:
            show("Nothing to apply." if review.undecided else "Nothing to review.")
    except EOFError as error:
        raise HandoverError(
            "the input ended before the review did; nothing was applied",
            hint="Decisions on a proposal's facts are saved. Run `handover review` in a terminal, "
            "or use `handover apply --accept ID…`.",
        ) from error


def run_ledger_review(project: Project, completed: str) -> None:
    """Ask about each item that needs a look, and then write all the answers as one entry."""
    tidying = Tidying(Index.load(project))
    questions = list(tidying.questions())
    try:
        for number, question in enumerate(questions, 1):
            tell(f"\n[{number}/{len(questions)}] {_describe_question(question)}")
            if evidence := tidying.evidence(question):
                tell(indent(evidence, "    "))
            if not _answer(tidying, question):
                break
        if tidying.decisions.is_empty:
            show("Nothing to write." if questions else "No item needs a look.")
        else:
            _confirm_and_apply(project, tidying.decisions, completed)
    except EOFError as error:
        raise HandoverError(
            "the input ended before the review did; nothing was written",
            hint="Run this in a terminal, or use `handover confirm`, `close` and `promote`.",
        ) from error


def _answer(tidying: Tidying, question: Question) -> bool:
    """Ask until the user has answered. Return False if they quit."""
    item = question.item
    actions = ["still true", "close", "reword"]
    if tidying.can_merge(question):
        actions.append("merge")
    if can_promote(item):
        actions.append("promote")
    while (action := _choose(actions)) not in ("skip", "quit"):
        try:
            _record_answer(tidying, question, action)
            return True
        except HandoverError as error:
            tell(str(error))
    return action != "quit"


def _record_answer(tidying: Tidying, question: Question, action: str) -> None:
    item = question.item
    if action == "still true":
        tidying.answer(item, "confirm")
    elif action == "close":
        tidying.answer(item, "close", _ask_for_text("Why (optional): "))
    elif action == "reword":
        rewording = _ask_for_text("New wording: ", item.item.text)
        if rewording in ("", one_line(item.item.text)):
            raise HandoverError("the wording is as it was")
        tidying.answer(item, "reword", rewording=rewording)
    elif action == "merge" and question.twin:
        tidying.merge(item, question.twin)
    else:
        tidying.promote(item, _ask("To (empty for the nearest map, adr, or a map or its folder): "))


def _ask_for_text(question: str, typed: str = "") -> str:
    """Refuse a secret at once. Refused with the entry, it would cost every other answer."""
    if kind := find_secret(text := _ask(question, typed)):
        raise HandoverError(f"that holds a secret ({kind})", hint="Say where it is kept instead.")
    return text


def _describe_question(question: Question) -> str:
    found = question.item
    lines = [f"{found.ref}, {KINDS[found.field].noun}, {found.record.entry.time:%Y-%m-%d}"]
    lines.append(found.item.text)
    if found.item.why:
        lines.append(f"why: {found.item.why}")
    return "\n  ".join(map(one_line, [*lines, *question.reasons]))


def _decide(review: Review, original: Choice) -> bool:
    """Ask until the user decides. Return False if they quit."""
    choice = original
    while (action := _ask_action(choice)) not in (*_STATUSES, "quit"):
        assert isinstance(choice, Fact)
        try:
            choice = _edited(choice) if action == "edit" else _redirected(review, choice)
            tell(_describe(choice))
        except HandoverError as error:
            tell(str(error))
    review.record(original, choice, _STATUSES.get(action, "undecided"))
    return action != "quit"


def _ask_action(choice: Choice) -> str:
    actions = ["accept", "reject"]
    if isinstance(choice, Fact):
        actions += ["edit", "redirect"]
        if choice.is_promoted and not is_ref(choice.id):
            actions.append("propose")
    return _choose(actions)


def _choose(actions: list[str]) -> str:
    keys = {_KEYS.get(action, action[0]): action for action in [*actions, "skip", "quit"]}
    menu = ", ".join(_with_key(action, key) for key, action in keys.items())
    while True:
        answer = _ask(f"{menu}? ").lower()
        if answer in keys or answer in keys.values():
            return keys.get(answer, answer)


def _with_key(action: str, key: str) -> str:
    """Mark the key in an action's name, at the start of a word if it can be."""
    at = f" {action}".find(f" {key}")
    at = action.index(key) if at < 0 else at
    return f"{action[:at]}[{key}]{action[at + 1 :]}"


def _edited(fact: Fact) -> Fact:
    text = _ask("Text (empty keeps it): ", fact.text) or fact.text
    why = _ask("Why (optional): ", fact.why) if fact.kind == "decision" and _is_terminal() else ""
    return fact.but(text=text, why=why or fact.why)


def _redirected(review: Review, fact: Fact) -> Fact:
    typed = _ask("To (entry, adr, or a map or its folder): ")
    return review.redirect(fact, typed) if typed else fact


def _confirm_and_apply(project: Project, decisions: Decisions, completed: str) -> None:
    caller = detect_caller(project)
    preview = apply_decisions(project, caller, decisions, completed, dry_run=True)
    while preview.written and preview.written.entry.completed == NO_COMPLETED:
        completed = _ask("\nThis session has no entry yet. What was completed? ")
        preview = apply_decisions(project, caller, decisions, completed, dry_run=True)
    tell(f"\n{preview.diff}")
    if preview.diff and _ask("Write this? [Y/n] ").lower() not in ("", "y", "yes"):
        waiting = " The decisions on the proposal wait for `handover apply`."
        tell(f"Nothing was written.{waiting if decisions.stored else ''}")
    else:
        show_applied(apply_decisions(project, caller, decisions, completed))


def _describe(choice: Choice) -> str:
    if isinstance(choice, Closing):
        evidence = f'  evidence: "{one_line(choice.quote)}" ({choice.place})'
        return f"close {choice.ref}\n  {one_line(choice.text)}\n{evidence}"
    if isinstance(choice, Verdict):
        said = {"new wording": choice.rewording, "why": choice.why}
        said["evidence"] = f'"{choice.quote}" ({choice.place})'
        lines = [f"{choice.outcome} {choice.ref}", choice.text]
        lines += [f"{name}: {value}" for name, value in said.items() if value]
        return "\n  ".join(map(one_line, lines))
    if not isinstance(choice, Fact):
        return f"validation -> entry\n  {one_line(choice.text)}"
    destination = choice.destination
    if choice.in_entry and choice.is_promoted and not is_ref(choice.id):
        destination = f"entry and {destination}"
    quote = "these words" if choice.is_verbatim else f'"{choice.quote}"'
    details = {
        "evidence": f"{quote} ({choice.said_by}, {choice.place})" if choice.quote else "",
        "proposed by": choice.place if is_ref(choice.id) else "",
        "about": ", ".join(choice.about),
        "supersedes": choice.supersedes,
        "change": choice.change,
        "replaces": choice.replaces,
        "reviewer": ", ".join(choice.reviewers),
        "also": "a to-do to guard the rule with a test" if choice.guard else "",
    }
    lines = [f"{choice.kind} -> {destination}", one_line(choice.statement)]
    lines += [f"{name}: {one_line(value)}" for name, value in details.items() if value]
    return "\n  ".join(lines)


def _show_context(context: Context) -> None:
    for title, lines in (("exchange", context.exchange), ("said later", context.later)):
        if lines:
            tell("\n    ".join([f"  {title}:", *lines]))


def _is_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _ask(question: str, typed: str = "") -> str:
    """Read a line. In a terminal it starts as `typed`, ready to be edited."""
    if _is_terminal():
        # Windows has no readline.
        with suppress(ImportError):
            import readline

            readline.set_startup_hook(lambda: readline.insert_text(one_line(typed)))
        return input(question).strip()
    print(question, end="", file=sys.stderr, flush=True)
    return input().strip()


def show_applied(applied: Applied, dry_run: bool = False) -> None:
    """Print the diff for a dry run, and otherwise a line for each file."""
    written = applied.written
    if applied.decisions.stored and applied.decisions.accepted:
        tell(f"From {shown_path(applied.decisions.stored.file)}:")
    if not applied.diff:
        rejected = applied.decisions.rejected
        lead = f"Rejected {len(rejected)}. " if rejected else ""
        show(f"{lead}Nothing to write: whatever was accepted is in place.")
    elif dry_run:
        show(applied.diff, DIFF)
    else:
        if written:
            show(f"Wrote {written.entry.id} to {written.path} ({written.reason}).")
        for path, change in applied.files.items():
            show(f"{'Created' if change.old is None else 'Updated'} {path}.")
    for note in applied.notes:
        tell(note)
    if written is None or dry_run:
        return
    if deferred := applied.decisions.deferred:
        tell(f"{count(len(deferred), 'map or ADR change')} proposed, for `handover review`.")
    if not written.staged:
        tell(why_not_staged(Project.open(), [written.path]))
    for finding in written.findings:
        tell(describe(finding), FINDINGS)
