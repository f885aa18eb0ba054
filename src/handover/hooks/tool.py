"""The tool hook: gives the notes about the files that a tool reads or edits.

It records the result of a check. Where plans are in use, it saves an approved one, and denies an
edit that needs one. It also serves the event before a compaction, for agents that start no session
after one.
"""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from handover.delivery import is_on
from handover.delivery.files import Touch, for_files
from handover.files import read_local
from handover.heard import Heard
from handover.hooks.call import Answer, Call
from handover.hooks.touches import touches_of
from handover.ledger.index.file import open_for_delivery
from handover.paths import CONFIG_PATH, PLANS_FOLDER


def handle(root: Path, call: Call) -> Answer:
    _forget_if_compacted(Heard(root, call.caller, call.subagent), call)
    if (status := call.dialect.exit_status(call.payload)) is not None:
        from handover.hooks.checks import record_check

        record_check(root, call, status)
    if call.dialect.proposed_plan and (proposed := call.dialect.proposed_plan(call.payload)):
        from handover.hooks.plans import save

        return save(root, call, proposed)
    touches = touches_of(root, call) if call.is_heard or call.can_refuse else []
    if call.can_refuse and any(answer := _about_plans(root, call, touches)):
        return answer
    is_wanted = touches and call.is_heard and is_on(root, "tool")
    if is_wanted and (index := open_for_delivery(str(root))):
        with closing(index), suppress(sqlite3.Error):
            heard = Heard(root, call.caller, call.subagent)
            return Answer(context=for_files(root, index, heard, touches, call.dialect.local_map))
    return Answer()


def _about_plans(root: Path, call: Call, touches: list[Touch]) -> Answer:
    config = read_local(root / CONFIG_PATH) or b""
    if b"plans" not in config and not (root / PLANS_FOLDER).is_dir():
        return Answer()
    from handover.hooks.plans import before_tool

    return before_tool(root, call, config, [touch.path for touch in touches if touch.edits])


def _forget_if_compacted(heard: Heard, call: Call) -> None:
    # Every agent's event before a compaction says whether it is `manual` or `auto`.
    trigger = call.payload.get("trigger")
    summary = call.dialect.last_summary(call.transcript)
    if trigger == "manual" or (trigger and summary is None):
        heard.forget()
    elif summary and f"summary {summary}" not in heard:
        heard.forget()
        heard.claim(f"summary {summary}")
