import json

import pytest

from handover.knowledge import store
from handover.knowledge.compact import Answer, compact
from handover.knowledge.sources import load
from handover.project import Project

BILLING_MAP = "# Billing\n\n- Retry schedules live in `packages/billing/invoice.py`.\n"


@pytest.fixture
def shop(repo):
    """Two modules, a map and an owner for billing, a contract, and uncommitted work."""
    contract = "contracts: [{when: [schema.sql], update: [docs/]}]\n"
    repo.write(".handover/config.yaml", f"modules: [packages/*]\n{contract}")
    repo.write("schema.sql", "create table invoices ();\n")
    repo.write("CODEOWNERS", "/packages/billing/ @shop/billing\n")
    repo.write("packages/billing/AGENTS.md", BILLING_MAP)
    repo.commit("Set up")
    repo.write("packages/billing/retries.py", "PAUSES = [60]\n")
    return repo


@pytest.fixture
def session(tmp_path):
    """Writes a Claude Code transcript. A step is `user: …`, `agent: …`, `edit: …` or `run: …`."""

    def write(*steps, name="session", cwd="/home/sam/shop"):
        records = []

        def record(kind, content):
            message = {"role": kind, "content": content}
            records.append({"type": kind, "sessionId": name, "cwd": cwd, "message": message})

        def call(tool, arguments, result):
            id = f"call{len(records)}"
            record("assistant", [{"type": "tool_use", "id": id, "name": tool, "input": arguments}])
            record("user", [{"type": "tool_result", "tool_use_id": id, "content": result}])

        for step in steps:
            kind, _, text = step.partition(": ")
            subject, _, rest = text.partition(" => ")
            if kind == "edit":
                call("Write", {"file_path": f"{cwd}/{subject}", "content": rest}, "Written")
            elif kind == "run":
                call("Bash", {"command": subject}, rest)
            else:
                record("user" if kind == "user" else "assistant", [{"type": "text", "text": text}])
        file = tmp_path / f"{name}.jsonl"
        file.write_text("".join(json.dumps(record) + "\n" for record in records))
        return file

    return write


@pytest.fixture
def propose(shop, session):
    """Saves a proposal with just these facts, each `kind: text`, whatever the extractor thinks."""

    def run(*facts, steps=("edit: packages/billing/retries.py => PAUSES = [60]",), **options):
        pairs = [fact.split(": ", 1) for fact in facts]
        file = session("user: Please retry webhooks.", *(f"user: {t}" for _, t in pairs), *steps)
        reply = {"facts": [{"kind": kind, "text": text, "quote": text} for kind, text in pairs]}
        project, model = Project.open(shop.root), Answer(json.dumps(reply).encode())
        return store.save(project, compact(project, [load(file)], model=model, **options))

    return run
