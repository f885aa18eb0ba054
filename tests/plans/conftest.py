import json

import pytest

from handover.hooks.events import run_event
from handover.plans import write
from handover.plans.shelf import find_plan
from scratch import PERSON

PLAN = """\
# Round totals once

## Files

- `packages/billing/invoice.py`: the _rounding_

## Steps

- [ ] Round in `packages/billing/invoice.py`
- [ ] Tell the auditors, who want to know
  before the month ends

## Judgement calls

- Round half to even. **Why:** the bank does.
"""


class Plans:
    """Drives the plans of a scratch repository, without starting a process."""

    TEXT = PLAN

    def __init__(self, repo):
        self.repo = repo

    def new(self, text=PLAN):
        return write.new(self.repo.project(), text).plan

    def approve(self, id=""):
        return write.approve(self.repo.project(), id, PERSON).plan

    def approved(self, text=PLAN):
        return self.approve(self.new(text).id)

    def done(self, id=""):
        return write.finish(self.repo.project(), id, PERSON)

    def status(self, id=""):
        return find_plan(self.repo.project(), id).status

    def fire(self, event="tool", agent="claude", **payload):
        payload = {"cwd": str(self.repo.root), "session_id": "one"} | payload
        return json.loads(run_event([event, "--agent", agent], json.dumps(payload).encode()))

    def denial(self, tool="Edit", **arguments):
        """Return why Claude Code may not use a tool, by default to edit the invoices."""
        edit = {"file_path": "packages/billing/invoice.py", "old_string": "0", "new_string": "1"}
        reply = self.fire(
            hook_event_name="PreToolUse", tool_name=tool, tool_input=arguments or edit
        )
        return reply.get("hookSpecificOutput", {}).get("permissionDecisionReason", "")


@pytest.fixture
def plans(shop):
    """On a branch of a repository that requires no plan."""
    shop.git("switch", "-qc", "topic")
    return Plans(shop)


@pytest.fixture
def required(shop):
    """On a branch of a repository that requires a plan for billing."""
    shop.configure("plans:\n  required_for: [packages/billing/]\n")
    shop.commit("Require plans")
    shop.git("switch", "-qc", "topic")
    return Plans(shop)
