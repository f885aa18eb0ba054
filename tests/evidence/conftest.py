import json

import pytest


@pytest.fixture
def topic(repo):
    """A branch of a repository with three modules, of which `shop` uses `billing`."""
    repo.write("package.json", '{"workspaces": ["packages/*"]}')
    for name in ("auth", "billing", "shop"):
        uses = {"billing": "*"} if name == "shop" else {}
        repo.write(
            f"packages/{name}/package.json", json.dumps({"name": name, "dependencies": uses})
        )
        repo.write(f"packages/{name}/Makefile", "test:\n\t@exit $${STATUS:-0}\n")
    repo.commit()
    repo.set_up()
    repo.git("switch", "-qc", "topic")
    return repo
