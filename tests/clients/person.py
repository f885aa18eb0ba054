"""A person at a terminal, who runs the command in the arguments and answers what it shows.

Standard input has a JSON list of pairs: words to wait for, and the keys to press then.
"""

import json
import os
import pty
import re
import select
import sys
import termios
import time

PATIENCE = 150
ESCAPES = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*"


def wait_for(terminal, words):
    """Screens are drawn with cursor moves in place of spaces, so white space is ignored."""
    shown, deadline = "", time.monotonic() + PATIENCE
    while "".join(words.split()) not in "".join(re.sub(ESCAPES, "", shown).split()):
        if time.monotonic() > deadline:
            sys.exit(f"never saw {words!r} in:\n{re.sub(ESCAPES, ' ', shown)[-4000:]}")
        if select.select([terminal], [], [], 1)[0]:
            shown += os.read(terminal, 65536).decode(errors="replace")


def main():
    dialogue = json.load(sys.stdin)
    child, terminal = pty.fork()
    if not child:
        termios.tcsetwinsize(0, (60, 160))
        os.execvp(sys.argv[1], sys.argv[1:])
    for words, keys in dialogue:
        wait_for(terminal, words)
        for key in keys:
            # A dialog takes no key until it has settled, and takes quick ones for a paste.
            time.sleep(2)
            os.write(terminal, key.encode())


if __name__ == "__main__":
    main()
