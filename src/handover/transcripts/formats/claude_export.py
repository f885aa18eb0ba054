"""Claude Code's `/export`: the terminal's screen as text, wrapped and without Markdown."""

import re
from collections.abc import Iterator
from itertools import pairwise
from textwrap import dedent

from handover.transcripts.recorder import Recorder
from handover.transcripts.source import Source

_USER, _AGENT, _RESULT = (">", "\u276f"), ("\u23fa", "\u25cf"), "\u23bf"
_NOTICES = "\u2722\u2733\u2736\u273b\u273d\u2234\u203b\u256d\u2570\u2500\u2550!"
"""The marks of thinking, timings, recaps, boxes, rules and the user's own shell commands."""
_BANNER = re.compile(r"\bClaude Code(?: v\d|!)")
_PROMPT = re.compile("^[>\u276f][ \xa0]", re.MULTILINE)
_REPLY = re.compile("^[\u23fa\u25cf]", re.MULTILINE)
_TOOL = re.compile(r"([A-Z]\w*(?: [A-Z]\w*)?|.{1,99} \(MCP\))\((.*)\)(?: timeout: .*)?", re.DOTALL)
_TOOL_NAMES = {"Update": "edit", "Create": "write"}
_FOLDED = re.compile(r"^.*\(ctrl\+\w to (?:expand|see all)\).*\n?", re.MULTILINE)
_EXIT_CODE = re.compile(r"Error: Exit code (\d{1,10})\s*")
_NOT_RUN = ("Interrupted", "User rejected", "Tool use rejected", "No (tell Claude")
_FEEDBACK = re.compile(r"rejected with user message:|the user said:")
_PLAN_FILE = re.compile(r"\APlan saved to:.{0,500}?/plan\s+to\s+edit", re.DOTALL)
_TODO = re.compile("^ *([\u2610\u2612]) (.+)", re.MULTILINE)
_ANSWER = re.compile("\u00b7 (.{1,2000}?) \u2192 (.+)")
_INSIDE_ITEM = re.compile("\n(?! *[\u00b7\u2610\u2612]) *")
_OWN_LINE = re.compile(" *(?:[-*\u00b7\u2610\u2612|] |\\|-|\\d+[.)] )")
_TABLE_RULE = re.compile("^ *[\u250c\u251c\u2514][\u2500-\u253c]+$", re.MULTILINE)
_NARROWEST = 70


def recognises(source: Source) -> bool:
    """The agent's bullet opens a line, under the banner or with a prompt and a tool's result."""
    opening = source.opening
    if _BANNER.search(opening, 0, 500) and not opening.lstrip().startswith(("#", "{", "[")):
        return bool(_REPLY.search(opening))
    return bool(_PROMPT.match(opening.lstrip()) and _REPLY.search(opening))


def read(source: Source, recorder: Recorder) -> None:
    """Read prompts, replies and tools. Thinking and notices have marks of their own."""
    for place, mark, text in _blocks(source):
        head, *results = _FOLDED.sub("", text).split(_RESULT)
        head = head.strip()
        result = dedent(f"     {results[0].lstrip()}").strip() if results else ""
        if mark in _USER:
            _prompt(recorder, place, _unwrapped(head))
        elif mark in _AGENT:
            _step(recorder, place, head, result)
        elif head.startswith("Plan to implement"):
            recorder.call(place, "exitplanmode", {"plan": _unwrapped(head.partition("\n")[2])})
        for each in results:
            if len(said := _FEEDBACK.split(each, maxsplit=1)) > 1:
                recorder.user(place, " ".join(said[1].split()), "rejection")


def _blocks(source: Source) -> Iterator[tuple[str, str, str]]:
    """Yield each mark in the first column, with the text up to the next one."""
    place = mark = ""
    lines: list[str] = []
    for number, line in source.lines():
        line = line.replace("\xa0", " ").rstrip()
        if mark == "\u256d" and line.startswith("\u2502"):
            lines.append(line[2:-1].rstrip())
        elif line.startswith((*_USER, *_AGENT, *_NOTICES)):
            yield place, mark, "\n".join(lines)
            place, mark, lines = f"line {number}", line[0], [line[1:].strip(" \u2500\u256e")]
        else:
            lines.append(line.removeprefix("  "))
    yield place, mark, "\n".join(lines)


def _prompt(recorder: Recorder, place: str, text: str) -> None:
    if text.startswith("/"):
        # `/plan add retries` carries a request, `/model opus` only a setting.
        request = text.partition(" ")[2]
        text = request if " " in request and not request.startswith("is running") else ""
    recorder.user(place, text)


def _step(recorder: Recorder, place: str, head: str, result: str) -> None:
    if tool := _TOOL.fullmatch(head):
        _call(recorder, place, tool[1], tool[2], result)
    elif head.startswith("User approved Claude's plan"):
        recorder.call(place, "exitplanmode", {"plan": _unwrapped(_PLAN_FILE.sub("", result))})
    elif head.startswith("User answered Claude's questions"):
        for question, answer in _ANSWER.findall(_INSIDE_ITEM.sub(" ", result)):
            recorder.user(place, answer, "answer", question)
    elif head == "Update Todos":
        boxes = _TODO.findall(_INSIDE_ITEM.sub(" ", result))
        todos = [
            {"content": text, "status": box == "\u2612" and "completed"} for box, text in boxes
        ]
        recorder.call(place, "todowrite", {"todos": todos})
    elif not result or head.count(" ") > 5:  # A few words above a result are a tool's title.
        recorder.assistant(place, _unwrapped(head))


def _call(recorder: Recorder, place: str, name: str, argument: str, result: str) -> None:
    lines = [line.strip() for line in argument.split("\n")]
    arguments = {"command": " ".join(lines), "path": "".join(lines)}
    call = recorder.call(place, _TOOL_NAMES.get(name, name), arguments)
    if failure := _EXIT_CODE.match(result):
        call.settle(int(failure[1]), result[failure.end() :])
    elif result.startswith(_NOT_RUN) or (name != "Bash" and result.startswith("Error")):
        call.cancel()
    elif result and not result.startswith("Running"):
        call.settle(None if result.startswith("Error") else 0, result)


def _unwrapped(text: str) -> str:
    """Join each line to the one above if its first word would not have fitted there."""
    lines = _TABLE_RULE.sub("|---|", text).replace("\u2502", "|").split("\n")
    width = max(_NARROWEST, *(len(line) for line in lines if not line.startswith("|")))
    pieces = [lines[0]]
    for above, line in pairwise(lines):
        words = line.split()
        is_wrapped = words and len(above) + len(words[0]) + 2 >= width and above[-1:] != "|"
        pieces.append(
            f" {line.lstrip()}" if is_wrapped and not _OWN_LINE.match(line) else f"\n{line}"
        )
    return "".join(pieces)
