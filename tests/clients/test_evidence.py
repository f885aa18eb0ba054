"""A check that a real client runs is recorded as observed: `make test-agents`."""

import pytest
from clients.harness import CLIENTS, Desk, install

from handover.install.init import init
from handover.ledger import results
from scratch import PERSON

pytestmark = pytest.mark.clients


@pytest.mark.parametrize("client", CLIENTS)
def test_a_check_is_recorded_where_the_payload_shows_its_status(repo, home, client):
    repo.write("Makefile", "lint:\n\t@exit 1\ncheck:\n\t@true\n")
    repo.write("packages/auth/Makefile", "test:\n\t@true\n")
    init(repo.project(), [client])
    repo.commit("Adopt handover", "--no-verify")
    lines = ["make lint", "make check | tail", "cd packages/auth && make test"]
    desk = Desk(repo, home, {client: install(client)})
    desk.session(client, *({"shell": line} for line in lines), {"text": "Shall I go on?"})
    seen = [result.text for result in results.waiting(repo.project(), PERSON).values()]
    expected = ["`make lint`: failed (exit 2)", "`cd packages/auth && make test`: passed"]
    # Codex gives its hooks a command's output alone.
    assert seen == ([] if client == "codex" else expected)
