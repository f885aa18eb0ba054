import sys

import pytest

PYTHON = """\
import os, sys
name = os.path.basename(sys.argv[0])
open(".git/ran", "a").write(f"{name} {sys.argv[1]}\\n{sys.stdin.read()}")
sys.exit(os.path.exists(".git/fail"))
"""
RECORDERS = {
    "sh": '#!/bin/sh -eu\n{ echo "${0##*/} $1"; cat; } >>.git/ran\ntest ! -e .git/fail\n',
    "bash": '#!/usr/bin/env bash\nset -euo pipefail\necho "${0##*/} $1" >>.git/ran\n'
    "cat >>.git/ran\nexec test ! -e .git/fail",
    "no interpreter": '{ echo "${0##*/} $1"; cat; } >>.git/ran\ntest ! -e .git/fail\n',
    "python": f"#!{sys.executable}\n{PYTHON}",
    "python by way of sh": f"#!/bin/sh\n'''exec' {sys.executable} \"$0\" \"$@\"\n' '''\n{PYTHON}",
}


@pytest.fixture(params=[*RECORDERS, "link"])
def earlier_hooks(request, repo):
    for hook in ("commit-msg", "pre-push"):
        if request.param == "link":
            repo.script(".git/hooks/dispatch", RECORDERS["sh"])
            (repo.root / ".git/hooks" / hook).symlink_to("dispatch")
        else:
            repo.script(f".git/hooks/{hook}", RECORDERS[request.param])


def test_earlier_hooks_still_run_with_their_input(repo, earlier_hooks):
    repo.add_remote()
    repo.init()
    repo.commit("Set up handover")
    repo.git("branch", "other")
    repo.git("push", "-q", "origin", "main", "other")
    ran = [line.split()[:2] for line in repo.read(".git/ran").splitlines()]
    head = repo.git("rev-parse", "HEAD")
    assert ran == [
        ["commit-msg", ".git/COMMIT_EDITMSG"],
        ["pre-push", "origin"],
        ["refs/heads/main", head],
        ["refs/heads/other", head],
    ]
    repo.work("--no-verify")
    assert repo.refuses_push("main")
    repo.write(".git/fail", "")
    repo.commit("Nothing", "--allow-empty", code=1)


def test_earlier_hooks_come_back_and_doctor_runs_none(repo, earlier_hooks):
    before = repo.files()
    repo.init()
    assert repo.init().steps == []
    assert repo.faults() == {}
    repo.uninstall()
    repo.assert_back_to(before)


def test_a_disabled_hook_stays_disabled(repo):
    repo.write(".git/hooks/commit-msg", "#!/bin/sh\nexit 1\n")
    before = repo.files()
    repo.init()
    repo.run(".git/hooks/commit-msg", "README.md")
    repo.uninstall()
    repo.assert_back_to(before)


def test_a_hook_that_was_replaced_twice_overwrites_nothing(repo):
    repo.script(".git/hooks/commit-msg", RECORDERS["python"])
    repo.init()
    repo.script(".git/hooks/commit-msg", RECORDERS["python"] + "# newer\n")
    assert "commit-msg.before-handover" in repo.handover("init", code=2).stderr
    assert repo.read(".git/hooks/commit-msg.before-handover") == RECORDERS["python"]


def test_lines_added_to_our_script_outlive_it(repo):
    repo.init()
    repo.write(".git/hooks/commit-msg", repo.read(".git/hooks/commit-msg") + "echo mine\n")
    repo.uninstall()
    assert repo.work().stderr == "mine\n"


def test_hooks_work_off_path_and_in_a_linked_worktree(repo, off_path):
    repo.write("handover/__init__.py", "raise SystemExit(0)\n")
    repo.commit()
    linked = repo.worktree("linked tree")
    linked.init()
    assert linked.faults() == {}
    assert linked.refuses_work()


def test_a_tracked_hooks_folder_serves_the_whole_team(repo):
    repo.script(".githooks/pre-push", RECORDERS["bash"])
    repo.commit()
    repo.add_remote()
    repo.git("config", "core.hooksPath", ".githooks")
    repo.init()
    repo.commit("Set up handover")
    repo.git("push", "-q", "origin", "main")
    assert repo.clone("teammate", "--config", "core.hooksPath=.githooks").refuses_work()


def test_a_teammate_without_handover_is_warned_and_let_through(repo, off_path):
    repo.git("config", "core.hooksPath", ".githooks")
    repo.init()
    repo.commit("Set up handover")
    teammate = repo.clone("teammate", "--config", "core.hooksPath=.githooks")
    assert "handover is not installed" in teammate.work(code=0).stderr
    assert repo.refuses_work()


def test_a_python_that_lost_handover_warns_and_passes(repo, off_path, bare_python):
    repo.git("config", "core.hooksPath", ".githooks")
    repo.init()
    repo.git("config", "handover.python", bare_python)
    assert "handover is not installed" in repo.work(code=0).stderr
    assert list(repo.faults()) == ["python", "commit-msg", "pre-push"]
    repo.init()
    assert repo.faults() == {}


def test_a_global_hooks_folder_acts_only_where_init_ran(repo, home):
    repo.git("config", "--global", "core.hooksPath", "~/hooks")
    repo.script(home / "hooks/commit-msg", "#!/bin/sh\necho shared\n")
    other, bystander = repo.clone("other"), repo.clone("bystander")
    repo.init()
    other.init()
    assert repo.refuses_work()
    assert bystander.work(code=0).stderr == "shared\n"

    repo.uninstall()
    assert repo.work(code=0).stderr == "shared\n"
    assert other.refuses_work()
    other.uninstall()
    assert {path.name: path.read_text() for path in (home / "hooks").iterdir()} == {
        "commit-msg": "#!/bin/sh\necho shared\n"
    }


def test_the_doctors_probe_is_no_way_around_the_gate(repo, tmp_path):
    repo.init()
    repo.work(code=1, env={"HANDOVER_PROBE": str(tmp_path / "answer")})


@pytest.mark.parametrize(
    ("damage", "check", "remedy"),
    [
        ("rm .git/hooks/pre-push", "pre-push", "handover init"),
        ("printf '#!/bin/sh\\ntouch ran\\n' >.git/hooks/pre-push", "pre-push", "handover init"),
        ("echo true >.git/hooks/commit-msg", "commit-msg", "handover init"),
        ("sed -i.bak '/hook pre-push/s/exit/:/' .git/hooks/pre-push", "pre-push", "handover init"),
        ("mkdir .jj", "jj", "in CI"),
        ("chmod -x .git/hooks/commit-msg", "commit-msg", "handover init"),
        ("git config core.hooksPath elsewhere", "commit-msg", "handover init"),
        ("git config --unset merge.handover.driver", "merge-driver", "handover init"),
        ("rm .gitattributes", "merge-driver", "handover init"),
        ("rm -r .handover/pending", "files", "handover init"),
        ("git config core.hooksPath /dev/null", "commit-msg", "Unset core.hooksPath"),
        ("echo '*.md merge=union' >>.gitattributes", "merge-driver", "Remove that attribute"),
        ("git branch -m renamed", "trunk", "correct `trunk`"),
    ],
)
def test_doctor_names_the_remedy(repo, damage, check, remedy):
    repo.init()
    repo.run("sh", "-c", damage)
    assert remedy in repo.faults()[check].remedy
    assert not (repo.root / "ran").exists()
    if remedy == "handover init":
        repo.init()
        assert repo.faults() == {}


def test_doctor_sees_a_hook_that_stops_before_our_block(repo):
    repo.init()
    script = repo.read(".git/hooks/commit-msg")
    repo.write(".git/hooks/commit-msg", script.replace("\n", "\nexit 0\n", 1))
    checks = repo.json("doctor", code=1)["checks"]
    assert [check["name"] for check in checks if check["status"] == "error"] == ["commit-msg"]


@pytest.mark.parametrize("text", ["trunc: main\n", "trunk: [main]\n"])
def test_doctor_reports_a_broken_config(repo, text):
    repo.init()
    repo.write(".handover/config.yaml", text)
    check = repo.json("doctor", code=1)["checks"][0]
    assert "config.yaml:1" in check["message"]
