"""Claude Code: `~/.claude/projects/<slug>/<session>.jsonl`."""

import re

from handover.transcripts.events import Todo
from handover.transcripts.fields import Record, array, joined, mapping, mappings, string, texts
from handover.transcripts.recorder import Recorder, user_messages
from handover.transcripts.source import Source
from handover.transcripts.tools import Call, TodoList

_BOOKKEEPING = ("file-history-snapshot", "queue-operation", "permission-mode", "summary")
_NOT_SPEECH = ("isMeta", "isCompactSummary", "isApiErrorMessage")
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\n?")
_TASK_NUMBER = re.compile(r"Task #(\w+)")
_NOTIFIED_TASK = re.compile(r"<task-id>([^<]*)<")
_NOTIFIED_EXIT_CODE = re.compile(r"exit code (\d{1,10})\)?</summary>")
_REFUSAL = "The user doesn't want to"
_CLARIFY_BOILERPLATE = "The user wants to clarify these questions"


def recognises(source: Source) -> bool:
    """Conversation records have the speaker as their `type`, around a `message`."""
    return any(
        (record.get("type") in ("user", "assistant") and isinstance(record.get("message"), dict))
        or (record.get("type") in _BOOKKEEPING and "role" not in record)
        for record in source.opening_records
    )


def read(source: Source, recorder: Recorder) -> None:
    """Read in file order: parallel calls fork the `parentUuid` chain, and it has gaps."""
    session = _Session(recorder)
    first = next((record for record in source.opening_records if "message" in record), {})
    recorder.subagent = first.get("isSidechain") is True
    for place, record in source.records():
        kind = record.get("type")
        if record.get("isSidechain") and not recorder.subagent:
            continue
        if kind in ("user", "assistant"):
            if "content" in mapping(record.get("message")):
                session.converse(place, record)
            else:
                source.damaged += 1
        elif kind == "queue-operation":
            session.queue_operation(place, record)
        elif kind == "attachment":
            attachment = mapping(record.get("attachment"))
            if attachment.get("type") == "queued_command":
                session.queue(place, joined(attachment.get("prompt")))


class _Session:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.queued: dict[str, Call] = {}
        self.tasks: dict[str, str] = {}

    def converse(self, place: str, record: Record) -> None:
        recorder = self.recorder
        recorder.session = recorder.session or string(record.get("sessionId"))
        recorder.cwd = recorder.cwd or string(record.get("cwd"))
        message = record["message"]
        if any(map(record.get, _NOT_SPEECH)) or message.get("model") == "<synthetic>":
            return
        content = message["content"]
        if record["type"] == "user":
            self._user(place, record, content)
            return
        for text in texts(content):
            recorder.assistant(place, text)
        for block in mappings(content):
            if block.get("type") == "tool_use":
                self._call(place, block)

    def queue_operation(self, place: str, record: Record) -> None:
        text = joined(record.get("content"))
        if record.get("operation") == "enqueue":
            self.queue(place, text)
        elif record.get("operation") == "popAll":  # The user took it back to edit it.
            self._unqueue(text)

    def queue(self, place: str, text: str) -> None:
        """Text typed while the agent works. It may come again, and then the later copy counts."""
        self._unqueue(text)
        self._notice_background_result(text)
        if not text.startswith('{"'):
            held = self.queued[text.strip()] = Call(events=[*user_messages(place, text)])
            self.recorder.steps.append(held)

    def _unqueue(self, text: str) -> None:
        if self.queued and (held := self.queued.pop(text.strip(), None)):
            held.cancel()

    def _user(self, place: str, record: Record, content: object) -> None:
        results = [block for block in mappings(content) if block.get("type") == "tool_result"]
        for block in results:
            self._result(place, block, mapping(record.get("toolUseResult")))
        if results and len(results) == len(array(content)):  # As most records are.
            return
        typed = []
        for text in texts(content):
            self._unqueue(text)
            self._notice_background_result(text)
            typed += user_messages(place, text)
        if not typed or _is_from_harness(record):
            return
        # Two prompts under one parent are the only trace that a rewind leaves.
        if not results and (parent := string(record.get("parentUuid"))):
            self.recorder.rewind(parent)
            self.recorder.checkpoint(parent)
        self.recorder.steps += typed

    def _call(self, place: str, block: Record) -> None:
        name, arguments = string(block.get("name")), mapping(block.get("input"))
        call = self.recorder.call(place, name, arguments, string(block.get("id")))
        if name == "TaskCreate":
            subject, done = string(arguments.get("subject")), False
        elif name == "TaskUpdate" and "status" in arguments:
            subject = self.tasks.get(str(arguments.get("taskId")), "")
            done = arguments["status"] in ("completed", "deleted")
        else:
            return
        if subject:
            call.events.append(TodoList((Todo(place, subject, done),), partial=True))
            self.recorder.steps.append(call)

    def _result(self, place: str, block: Record, details: Record) -> None:
        call = self.recorder.answered(string(block.get("tool_use_id")))
        output = joined(block.get("content"))
        if block.get("is_error"):
            self._failure(place, call, output)
        elif task := string(details.get("backgroundTaskId")):
            self.recorder.expect(task, call)
        elif call.name == "askuserquestion":
            for question, answer in _answers(details, output):
                self.recorder.user(place, answer, "answer", question)
        elif call.name == "taskcreate":
            if (number := _TASK_NUMBER.match(output)) and isinstance(
                created := next(iter(call.events), None), TodoList
            ):
                self.tasks[number[1]] = created.items[0].text
        elif details.get("persistedOutputPath") or details.get("interrupted"):
            # The result shows only the start of the output, or the command never reached its end.
            call.settle(None if details.get("interrupted") else 0, string(details.get("stdout")))
        else:
            call.settle(0, output)

    def _failure(self, place: str, call: Call, output: str) -> None:
        if status := _EXIT_CODE.match(output):
            call.settle(int(status[1]), output[status.end() :])
            return
        call.cancel()
        reason = output.partition("the user said:")[2].strip() if _REFUSAL in output[:80] else ""
        if not reason.startswith(_CLARIFY_BOILERPLATE):
            reason = reason.partition("\n\nNote: The user's next message")[0]
            self.recorder.user(place, reason, "rejection")

    def _notice_background_result(self, text: str) -> None:
        if text.startswith("<task-notification>") and (task := _NOTIFIED_TASK.search(text)):
            call = self.recorder.answered(task[1])
            if status := _NOTIFIED_EXIT_CODE.search(text):
                call.settle(int(status[1]), "")


def _is_from_harness(record: Record) -> bool:
    origin = mapping(record.get("origin")).get("kind", "human")
    return origin != "human" or record.get("promptSource") == "system"


def _answers(details: Record, output: str) -> list[tuple[str, str]]:
    if answers := mapping(details.get("answers")):
        return [(question, ", ".join(texts(answer))) for question, answer in answers.items()]
    return re.findall(r'"([^"]+)"="([^"]*)"', output)
