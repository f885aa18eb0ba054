"""The help, colour and progress, as a person at a terminal gets them."""

import os
import re
import subprocess
import sys
from contextlib import suppress

import pytest
from typer.main import get_command

from handover.cli.app import build_app
from handover.cli.help import JOBS
from handover.model import Item

HANDOVER = [sys.executable, "-P", "-m", "handover"]


def on_a_terminal(repo, *command, **variables):
    """Return all that a command writes to a terminal."""
    ours, theirs = pytest.importorskip("pty").openpty()
    streams = {"stdin": subprocess.DEVNULL, "stdout": theirs, "stderr": theirs}
    written = b""
    with subprocess.Popen(command, cwd=repo.root, env=os.environ | variables, **streams):
        os.close(theirs)
        # Linux ends a terminal's output with an error.
        with suppress(OSError):
            while data := os.read(ours, 4096):
                written += data
    os.close(ours)
    return written.decode().replace("\r\n", "\n")


def groups(command):
    if children := getattr(command, "commands", None):
        yield command
        for child in children.values():
            yield from groups(child)


@pytest.mark.parametrize("width", [50, 80])
def test_every_command_is_listed_once_under_a_job_with_a_whole_sentence(width):
    found = list(groups(get_command(build_app())))
    assert [group.name for group in found] == list(JOBS)
    for group in found:
        listed = [name for names in JOBS[group.name].values() for name in names]
        assert sorted(listed) == sorted(group.commands)
        text = group.get_help(group.context_class(group, terminal_width=width))
        words = " ".join(text.replace("-\n", "-\0").split()).replace("\0 ", "")
        for name, command in group.commands.items():
            sentence = re.match(r".*?\.(?= |$)", " ".join(command.help.split()))[0]
            assert f" {name} {sentence}" in words


def test_the_daily_commands_come_first(empty_repo):
    assert "\nCommands:\n\nEvery day\n  brief " in empty_repo.handover("--help").stdout


@pytest.mark.parametrize(
    ("command", "coloured"),
    [
        ("check", "\x1b[31merror\x1b[0m: "),
        ("doctor", "\x1b[32mok\x1b[0m "),
        ("brief", "\x1b[1m## Warnings\x1b[0m"),
        ("show nothing", "\x1b[31mhandover:\x1b[0m"),
    ],
)
def test_colour_is_all_that_a_terminal_adds(shop, command, coloured):
    shop.add(scope=(".",), warnings=(Item("Mind the \x1b[5mgap."),), hours_ago=48)
    shop.commit()
    shop.work()
    text = on_a_terminal(shop, *HANDOVER, *command.split())
    assert coloured in text
    piped = shop.handover(*command.split(), code=None)
    # On a slow machine there may be progress too.
    assert re.sub(r"\x1b\[(0|1|2|3\d)m|\r.*\r", "", text) == piped.stdout + piped.stderr
    assert "\x1b[5m" not in text


def test_no_color_json_and_hooks_get_no_colour(shop):
    shop.work()
    shop.git("add", "-A")
    for text in (
        on_a_terminal(shop, *HANDOVER, "check", NO_COLOR="1"),
        on_a_terminal(shop, *HANDOVER, "check", TERM="dumb"),
        on_a_terminal(shop, *HANDOVER, "check", "--json"),
        on_a_terminal(shop, "git", "commit", "-m", "Work"),
    ):
        assert "entry-required" in text
        assert "\x1b" not in text


def test_long_work_shows_progress_on_a_terminal_and_leaves_no_trace(empty_repo):
    program = """if True:
        import time
        from handover import output
        output.use_terminal()
        output._SECONDS_BEFORE_PROGRESS = 0
        with output.working("Outer"):
            for step in output.with_progress(range(1200), "Counting"):
                while step == 1000 and output._terminals and output._progress._drawn < 30:
                    time.sleep(0.01)
            output.tell("A note.")
        output.show("Done.")
    """
    text = on_a_terminal(empty_repo, sys.executable, "-c", program)
    assert re.search(r"\rCounting: 1,000 of 1,200 \(\d+ s\)", text)
    assert [line.rpartition("\r")[2] for line in text.split("\n")] == ["A note.", "Done.", ""]
    assert empty_repo.run(sys.executable, "-c", program).stderr == "A note.\n"
