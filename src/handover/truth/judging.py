"""Having a model judge items: the digest that it reads, and the proposal made of its reply."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, BeforeValidator

from handover.code.revision import Code
from handover.config.yaml import validate_model
from handover.errors import HandoverError
from handover.knowledge import store
from handover.knowledge.asking import PART_CHARACTERS
from handover.knowledge.digest import PAGE_CHARACTERS, Page, reply_schema
from handover.knowledge.proposal import VERSION, Discard, Outcome, Proposal, Verdict
from handover.knowledge.refine import ask
from handover.knowledge.reply import find_json
from handover.ledger.index.state import Index
from handover.model import KINDS, REDACTED
from handover.output import with_progress
from handover.render import count, one_line, render
from handover.secrets.scrub import scrub
from handover.truth.evidence import Collector, Evidence, Row
from handover.views.verify import Checked

_SHORTEST_QUOTE = 8
_OUTCOMES: dict[str, Outcome] = {"true": "confirm", "false": "close", "reword": "reword"}
_SYNONYMS = {"still true": "true", "holds": "true", "done": "false", "reworded": "reword"}


class Case(NamedTuple):
    """An item to judge, and the evidence on it."""

    checked: Checked
    evidence: Evidence


def _as_answer(given: object) -> str:
    """Models also answer with a JSON boolean, or in the instructions' words."""
    word = str(given).lower().replace("_", " ")
    return _SYNONYMS.get(word, word)


_Optional = Annotated[str, BeforeValidator(lambda given: given or "")]


class _Answer(BaseModel):
    ref: str
    quote: _Optional = ""
    why: _Optional = ""
    verdict: Annotated[Literal["true", "false", "reword", "unsure"], BeforeValidator(_as_answer)]
    text: _Optional = ""


class _Reply(BaseModel):
    verdicts: list[_Answer]


def cases_of(index: Index, checked: Sequence[Checked]) -> list[Case]:
    """Return the items that have any code to show, each with its evidence."""
    with Code(index.project) as code:
        collector = Collector(index, code)
        cases = [Case(one, collector.on(one)) for one in with_progress(checked, "Reading the code")]
    return [case for case in cases if any(case.evidence.worth)]


def digest(cases: Sequence[Case], page: int | None, budget: int) -> Page:
    """Return one page, or all if `page` is None. Each page can be answered by itself."""
    texts = [_case_text(case, budget) for case in cases]
    pages = [texts] if page is None else _packed(texts, PAGE_CHARACTERS)
    number = 1 if page is None else page
    if not 1 <= number <= len(pages):
        raise HandoverError(
            f"no page {number}: the digest has {count(len(pages), 'page')}",
            hint="Start with `--page 1`.",
        )
    return Page(_framed(pages[number - 1], number, len(pages)), number, len(pages))


def ask_program(
    cases: Sequence[Case], program: str, budget: int, timeout: float, tell: Callable[[str], None]
) -> Iterator[bytes]:
    """Send the digest to a program, in as many calls as it takes, and yield each reply."""
    parts = _packed([_case_text(case, budget) for case in cases], PART_CHARACTERS)
    for number, part in enumerate(parts, 1):
        tell(f"[{number}/{len(parts)}] Sending {count(len(part), 'item')} and their code…")
        yield ask(program, _framed(part), timeout, reply_schema(_Reply))


def propose(
    index: Index, cases: Sequence[Case], replies: Iterable[bytes], name: str, source: str
) -> store.Stored:
    """Save the replies' verdicts as a proposal, after each reply, since a later call may fail."""
    proposal = _waiting_proposal(index, name)
    stored = None
    for reply in replies:
        proposal = _with_reply(proposal, cases, reply, source)
        stored = store.save(index.project, proposal)
    return stored or store.save(index.project, proposal)


def _with_reply(proposal: Proposal, cases: Sequence[Case], reply: bytes, source: str) -> Proposal:
    """Add a reply's verdicts to a proposal. One that fails its check is listed as discarded."""
    document = find_json(reply, source)
    if isinstance(document, list):
        document = {"verdicts": document}
    if not isinstance(document, dict):
        raise HandoverError(f"{source}: not a JSON object with `verdicts`")
    by_ref = {case.checked.item.ref: case for case in cases}
    verdicts = {verdict.ref: verdict for verdict in proposal.verdicts}
    discarded = list(proposal.discarded)
    for answer in validate_model(_Reply, document, source).verdicts:
        ref = answer.ref.strip("`[] ").lower()
        if ref in by_ref:
            verdicts.pop(ref, None)
        result = _checked(answer, by_ref[ref]) if ref in by_ref else "it is not in the digest"
        if isinstance(result, Verdict):
            verdicts[ref] = result
        else:
            discarded.append(Discard(text=scrub(ref)[:60], reason=result))
    return proposal.but(
        verdicts=list(verdicts.values()), discarded=discarded, discarded_count=len(discarded)
    )


def _waiting_proposal(index: Index, chosen_by: str) -> Proposal:
    """Return a proposal with the earlier verdicts that still wait, so that pages add up."""
    earlier = store.find_for_sessions(index.project, [])
    verdicts = [v for v in earlier.verdicts if v.status != "applied"] if earlier else []
    live = {item.ref for item in index.find(v.ref for v in verdicts) if item.status == "live"}
    waiting = [verdict for verdict in verdicts if verdict.ref in live]
    return Proposal(version=VERSION, chosen_by=chosen_by, verdicts=waiting)


def _checked(answer: _Answer, case: Case) -> Verdict | str:
    """Return the verdict, or the reason to discard it."""
    if answer.verdict == "unsure":
        return "the model could not tell"
    if answer.verdict == "reword" and not answer.text.strip():
        return "it gives no new wording"
    rows = _rows_quoted(answer.quote, case.evidence)
    if not rows:
        return "its quote is not in the item's code"
    row = next((row for row in rows if row.sign != "-"), rows[0])
    if row.sign == "-" and answer.verdict != "false":
        return "it quotes a removed line, which cannot show what is true"
    return Verdict.new(
        case.checked.item.ref,
        _OUTCOMES[answer.verdict],
        text=scrub(case.checked.item.item.text),
        rewording=scrub(answer.text.strip()) if answer.verdict == "reword" else "",
        why=scrub(one_line(answer.why)),
        quote=scrub(row.text.strip())[:300],
        place=f"{row.path}:{row.line}" + (", removed" if row.sign == "-" else ""),
    )


def _rows_quoted(quote: str, evidence: Evidence) -> list[Row]:
    """Find the rows with a quote's longest line, the most relevant first. Spacing is ignored."""
    lines = (
        re.sub(r"^\s*[-+]", "", line) for line in re.split(rf"\n|{re.escape(REDACTED)}", quote)
    )
    wanted = max(("".join(line.split()) for line in lines), key=len)
    if not re.search(r"\w", wanted):
        return []
    found = []
    for row, worth in zip(evidence.rows, evidence.worth, strict=True):
        text = "".join(row.text.split())
        if wanted == text or (len(wanted) >= _SHORTEST_QUOTE and wanted in text):
            found.append((worth, row))
    return [row for _, row in sorted(found, key=lambda pair: -pair[0])]


def _case_text(case: Case, budget: int) -> str:
    found, item = case.checked.item, case.checked.item.item
    lines = [
        f"{KINDS[found.field].noun}, {found.record.entry.time:%Y-%m-%d}: {one_line(item.text)}"
    ]
    if item.why:
        lines.append(f"why: {one_line(item.why)}")
    if found.about:
        lines.append(f"about: {one_line(', '.join(found.about))}")
    lines.append(f"a program found: {one_line(case.checked.reason)}")
    lines += [f"commit: {commit}" for commit in case.evidence.commits]
    text = scrub("\n".join(lines)) + f"\n\n{case.evidence.excerpt(budget)}"
    # Otherwise a note or a line of code could close its tag and go on as instructions.
    text = re.sub(r"(?i)<(?=\s{0,9}/?\s{0,9}ledger-item)", "< \\\\", text)
    return f'<ledger-item ref="{found.ref}">\n{text}\n</ledger-item>'


def _packed(texts: list[str], characters: int) -> list[list[str]]:
    pages: list[list[str]] = [[]]
    for text in texts:
        if pages[-1] and sum(map(len, pages[-1])) + len(text) > characters:
            pages.append([])
        pages[-1].append(text)
    return pages


def _framed(items: list[str], number: int = 1, pages: int = 1) -> str:
    schema = reply_schema(_Reply)
    return render("judge.md.j2", None, items=items, number=number, pages=pages, schema=schema)
