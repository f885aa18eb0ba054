import json
from dataclasses import dataclass

import pytest

from handover.hooks.events import run_event
from handover.model import Item
from scratch import Scratch

SESSION = """\
LIMIT = 2000


class Session:
    def read(self, size):
        output = self.pipe.read(size)
        output = output[:LIMIT]
        return output.decode("utf-8")

    def close(self):
        self.pipe.close()
        self.pipe = None


def retry_upload(bucket, attempts):
    for attempt in range(attempts):
        if bucket.upload(timeout=30):
            return True
    return False
"""


class Project(Scratch):
    FILE = "tools/session.py"

    def note(self, text, *about, field="warnings", scope=("packages/billing/",)):
        """Commit an entry with one item, and return its ref."""
        entry = self.add(scope=scope, **{field: (Item(text, about=about),)}).entry
        self.save()
        return next(entry.numbered(field))[0]

    def save(self, message="Work"):
        self.commit(message, "--no-verify")


@dataclass
class Agent:
    repo: Project
    id: str = "one"

    def fire(self, event, **payload):
        payload |= {"session_id": self.id, "cwd": str(self.repo.root)}
        reply = json.loads(run_event([event, "--agent", "claude"], json.dumps(payload).encode()))
        context = reply.get("hookSpecificOutput", {}).get("additionalContext", "")
        return reply.get("reason", context)

    def start(self, source="startup"):
        return self.fire("start", hook_event_name="SessionStart", source=source)

    def prompt(self, text):
        return self.fire("prompt", hook_event_name="UserPromptSubmit", prompt=text)

    def read(self, path=Project.FILE, **more):
        return self._tool("PostToolUse", "Read", path, {}, more)

    def edit(self, old, new, path=Project.FILE):
        return self._tool("PreToolUse", "Edit", path, {"old_string": old, "new_string": new}, {})

    def _tool(self, event, name, path, given, more):
        given |= {"file_path": str(self.repo.root / path)}
        return self.fire("tool", hook_event_name=event, tool_name=name, tool_input=given, **more)


@pytest.fixture
def tools(repo):
    """`repo` with handover's config and a committed `tools/session.py`."""
    project = Project(repo.root)
    project.configure("")
    project.write(Project.FILE, SESSION)
    project.save()
    return project


@pytest.fixture
def agent(tools):
    return Agent(tools)
