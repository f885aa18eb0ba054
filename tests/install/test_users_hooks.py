"""A user's own hook works after `init` as it did before, and `doctor` believes what hooks do."""

import sys

import pytest

from handover.install import probe

HOOK = ".git/hooks/commit-msg"
PYTHON = f"#!{sys.executable}\nimport os, pathlib, subprocess, sys\nme = pathlib.Path(__file__)\n"
NEEDS_TICKET = '#!/bin/sh\ngrep -q TICKET "$1"\n'
CHECK = "sys.exit('TICKET' not in open(sys.argv[1]).read())\n"
CALL = "sys.exit(subprocess.call(['handover', 'hook', me.name, *sys.argv[1:]]))\n"

# Each refuses a message without a ticket, and passes in silence if it is called wrongly.
# A text that starts with `->` is a link.
FRAGILE = {
    "goes by its name": {HOOK: f"{PYTHON}if me.resolve().name == 'commit-msg': {CHECK}"},
    "imports a neighbour": {
        HOOK: f"{PYTHON}try: import rules\nexcept ImportError: pass\n",
        ".git/hooks/rules.py": f"import sys\n{CHECK}",
    },
    "finds the root from its path": {
        HOOK: f"{PYTHON}if (me.parents[2] / 'README.md').exists(): {CHECK}"
    },
    "runs every file named like it": {
        HOOK: f"{PYTHON}for job in me.parent.glob('commit-msg.*'):\n"
        "    if job.suffix != '.sample': sys.exit(subprocess.call([job, sys.argv[1]]))\n",
        f"{HOOK}.ticket": NEEDS_TICKET,
    },
    "a link to a dispatcher that uses find": {
        HOOK: "-> ../../tools/dispatch",
        "tools/dispatch": '#!/bin/sh\nfor j in $(find "$0.d" -type f); do $j $1 || exit; done\n',
        f"{HOOK}.d/ticket": NEEDS_TICKET,
    },
    "a link that looks beside its target": {
        HOOK: "-> ../../tools/check",
        "tools/check": f"{PYTHON}if me.resolve().with_name('strict').exists(): {CHECK}",
        "tools/strict": "",
    },
    "hands itself on far down": {
        HOOK: "#!/bin/sh\n"
        + "# Licence\n" * 8
        + f"'''exec' {sys.executable} \"$0\" \"$@\"\n' '''\n"
        f"import sys\n{CHECK}"
    },
    "a shell script that hands over to a neighbour": {
        HOOK: '#!/bin/sh\nexec "$(dirname "$0")/ticket" "$@"\n',
        ".git/hooks/ticket": NEEDS_TICKET,
    },
}
BY_NAME = f"{PYTHON}if me.name == 'commit-msg': {CHECK}"
LEFT_ALONE = {
    "other hooks link to it": (
        ".git/hooks",
        {HOOK: BY_NAME, ".git/hooks/pre-commit": "-> commit-msg"},
    ),
    "other hooks link to a shell script": (
        ".git/hooks",
        {
            HOOK: '#!/bin/sh\n[ "${0##*/}" != commit-msg ] || grep -q TICKET "$1"\n',
            ".git/hooks/pre-push": "-> ../hooks/commit-msg",
        },
    ),
    "a tracked program": (".githooks", {".githooks/commit-msg": BY_NAME}),
    "a tracked link": (".githooks", {".githooks/commit-msg": "-> ../check", "check": BY_NAME}),
    "a shared program": ("../shared", {"../shared/commit-msg": BY_NAME}),
}


def lay_out(repo, files):
    for path, text in files.items():
        if text.startswith("->"):
            (repo.root / path).parent.mkdir(exist_ok=True)
            (repo.root / path).symlink_to(text.removeprefix("-> "))
        else:
            repo.script(path, text)
    repo.commit("Add the hooks", "--allow-empty", "--no-verify")


def assert_needs_a_ticket(repo):
    repo.git("commit", "--allow-empty", "-m", "Nothing", code=1)
    repo.git("commit", "--allow-empty", "-m", "TICKET-1")


@pytest.mark.parametrize("files", FRAGILE.values(), ids=FRAGILE)
def test_a_hook_keeps_its_name_and_neighbours(repo, files):
    lay_out(repo, files)
    mode = (repo.root / ".git/hooks").stat().st_mode
    repo.init()
    assert_needs_a_ticket(repo)
    assert repo.refuses_work()
    assert repo.init().steps == []
    assert not list(repo.root.glob(".git/hooks.*"))
    assert (repo.root / ".git/hooks").stat().st_mode == mode
    repo.uninstall()
    assert_needs_a_ticket(repo)


def test_a_hook_sees_later_neighbours_and_keeps_what_it_writes(repo):
    log = "open(me.with_name('log'), 'a').write(f\"{me.with_name('later').exists()} \")\n"
    repo.script(HOOK, PYTHON + log)
    repo.init()
    repo.commit("Set up handover")
    repo.write(".git/hooks/later", "")
    repo.worktree("linked tree").commit("Nothing", "--allow-empty")
    assert repo.read(".git/hooks/log") == "False True "


def test_a_hook_runs_once_after_our_script_was_extended_removed_and_installed_again(repo):
    repo.script(HOOK, f"{PYTHON}print('theirs')\n")
    repo.init()
    repo.write(HOOK, repo.read(HOOK) + "echo added\n")
    repo.uninstall()
    repo.init()
    assert repo.init().steps == []
    assert sorted(repo.commit("Set up handover").stderr.split()) == ["added", "theirs"]


@pytest.mark.parametrize(("folder", "files"), LEFT_ALONE.values(), ids=LEFT_ALONE)
def test_a_hook_that_cannot_be_chained_is_left_alone_with_advice(repo, folder, files):
    lay_out(repo, files)
    repo.git("config", "core.hooksPath", folder)
    before = repo.read(f"{folder}/commit-msg")
    [note] = repo.init().notes
    assert "`handover hook commit-msg FILE`" in note
    assert repo.read(f"{folder}/commit-msg") == before
    assert_needs_a_ticket(repo)
    assert "`handover hook commit-msg FILE`" in repo.faults()["commit-msg"].remedy


@pytest.mark.parametrize("hook", ["commit-msg", "pre-push"])
def test_taking_the_advice_satisfies_init_and_doctor(repo, hook):
    repo.script(f".githooks/{hook}", PYTHON + CALL.replace("me.name", repr(hook)))
    repo.git("config", "core.hooksPath", ".githooks")
    assert repo.init().notes == []
    assert repo.faults() == {}
    assert repo.refuses_work()


def test_a_hook_that_an_earlier_release_renamed_in_a_tracked_folder_is_named(repo):
    repo.git("config", "core.hooksPath", ".githooks")
    repo.init()
    earlier = '"${0%/*}/commit-msg.before-handover"'
    call = f'if [ -x {earlier} ]; then {earlier} "$@" || exit; fi\n'
    repo.edit(".githooks/commit-msg", "# handover:end", f"{call}# handover:end")
    repo.script(".githooks/commit-msg.before-handover", BY_NAME)
    outcome = repo.init()
    assert outcome.steps == []
    assert "without its old name" in outcome.notes[0]
    assert repo.faults()["commit-msg"].status == "warning"
    repo.uninstall()
    assert repo.read(".githooks/commit-msg") == BY_NAME


def wrap(repo, hook, place, wrapper):
    """Do as a tool that moves the present hook to `place`, and installs its own."""
    (repo.root / place).parent.mkdir(exist_ok=True)
    (repo.root / ".git/hooks" / hook).rename(repo.root / place)
    repo.script(f".git/hooks/{hook}", wrapper)


@pytest.mark.parametrize("hook", ["commit-msg", "pre-push"])
@pytest.mark.parametrize(
    "place", [".git/hooks/{}.saved", ".git/hooks/{}.d/10", ".git/hooks.old/{}"]
)
def test_doctor_follows_a_tool_that_wraps_our_hook(repo, hook, place):
    repo.init()
    place = place.format(hook)
    wrap(repo, hook, place, f"{PYTHON}sys.exit(subprocess.call(['{place}', *sys.argv[1:]]))\n")
    assert repo.faults() == {}


@pytest.mark.parametrize("hook", ["commit-msg", "pre-push"])
@pytest.mark.parametrize(
    ("wrapper", "status", "complaint"),
    [
        ('"$0.saved" "$@" || true', "error", "passes when handover refuses"),
        ('# "$0.saved" "$@"; handover hook commit-msg', "error", "does not call handover"),
        ('echo no ticket; exit 1; "$0.saved" "$@"', "warning", "failed before it reached"),
        ('sleep 60; "$0.saved" "$@"', "warning", "seconds before it reached"),
    ],
)
def test_doctor_sees_a_wrapper_that_defeats_the_gate(
    repo, monkeypatch, hook, wrapper, status, complaint
):
    repo.init()
    wrap(repo, hook, f".git/hooks/{hook}.saved", f"#!/bin/sh\n{wrapper}\n")
    if "sleep" in wrapper:
        monkeypatch.setattr(probe, "TIMEOUT_SECONDS", 0.2)
    fault = repo.faults()[hook]
    assert fault.status == status
    assert complaint in fault.message


def test_uninstall_empties_a_wrapped_script_and_leaves_it_for_its_caller(repo):
    repo.init()
    wrap(repo, "commit-msg", f"{HOOK}.saved", '#!/bin/sh\n"$0.saved" "$@"\n')
    repo.uninstall()
    assert repo.work(code=0).stderr == ""
