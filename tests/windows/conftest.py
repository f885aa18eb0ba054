"""Windows Python and Windows wheels under Wine, with the host's git in place of Git for Windows.

That gives Windows' paths, code page, locks and names that ignore case. Git's hooks run in the
host's `sh`, and find a `handover` on PATH that starts the Windows one.
"""

import ast
import io
import os
import re
import secrets
import shutil
import subprocess
import zipfile
from contextlib import suppress
from pathlib import Path
from socketserver import StreamRequestHandler, ThreadingTCPServer
from threading import Lock, Thread

import pytest

from scratch import Scratch, clean_environment

TOOLS = Path(__file__).parents[2] / ".cache/windows"
PYTHON = TOOLS / "python/python.exe"
SECRET = secrets.token_hex()
WINE = {
    "WINEPREFIX": str(TOOLS / "prefix"),
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "mscoree,mshtml=",
    "WINEPATH": f"Z:{TOOLS}/bin;Z:{TOOLS}/python;Z:{TOOLS}/python/Library/bin",
}


def on_host(text):
    """Return a text with the host's spelling of the Windows paths in it."""
    drives = {"Z": "", "C": f"{TOOLS}/prefix/drive_c"}
    path = r"\b([CZ]):([\\/][^'\"]*)"
    return re.sub(path, lambda found: drives[found[1]] + found[2].replace("\\", "/"), text)


class HostGit(StreamRequestHandler):
    """Runs one command for `git.py`. A reply is pieces of stream 1 or 2, then 0 and the code."""

    def handle(self):
        secret, folder, arguments, variables = ast.literal_eval(self.rfile.readline().decode())
        assert secret == SECRET
        self.lock = Lock()
        git = subprocess.Popen(
            ["git", *(arguments if "config" in arguments else map(on_host, arguments))],
            cwd=on_host(folder),
            env=os.environ | {name: on_host(value) for name, value in variables.items()},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
        )
        Thread(target=self.feed, args=[git.stdin], daemon=True).start()
        errors = Thread(target=lambda: self.send(2, git.stderr.read()))
        errors.start()
        if {"rev-parse", "worktree"} & set(arguments):
            self.send(1, re.sub(rb"(?m)(^|worktree )/", rb"\1Z:/", git.stdout.read()))
        while data := git.stdout.read(65536):
            self.send(1, data)
        errors.join()
        self.wfile.write(b"\0" + (git.wait() % 256).to_bytes(4))

    def feed(self, stdin):
        with suppress(OSError, ValueError), stdin:
            while data := self.rfile.read1():
                stdin.write(data)

    def send(self, stream, data):
        with self.lock:
            self.wfile.write(bytes([stream]) + len(data).to_bytes(4) + data)


def write_programs():
    """A Windows program can be a launcher, the line that names its Python, and a zip file."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.write(Path(__file__).with_name("git.py"), "__main__.py")
    launcher = (TOOLS / "python/Lib/site-packages/distlib/t64.exe").read_bytes()
    programs = Scratch(TOOLS / "bin")
    programs.write("git.exe", launcher + f'#!"Z:{PYTHON}" -IS\n'.encode() + archive.getvalue())
    # Windows Python under Wine needs pipes for its streams.
    script = f'cat | wine "{PYTHON}" -P -m handover "$@" 2>&1 | cat'
    programs.write("handover", f"#!/bin/bash\nset -o pipefail\n{script}\n").chmod(0o755)


@pytest.fixture(scope="session")
def wine():
    """Return the variables under which Windows programs run, and keep Wine up meanwhile."""
    assert PYTHON.exists() and shutil.which("wine"), "run `make test-windows`"
    write_programs()
    variables = clean_environment(TOOLS / "home") | WINE
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with (
        ThreadingTCPServer(("127.0.0.1", 0), HostGit) as server,
        subprocess.Popen(["wine", "cmd"], env=variables, cwd=TOOLS, **pipes) as shell,
    ):
        shell.stdout.readline()
        Thread(target=server.serve_forever, daemon=True).start()
        yield WINE | {"HOST_GIT": f"{server.server_address[1]} {SECRET}"}
        server.shutdown()


class Windows(Scratch):
    """A scratch repository in which `handover` is the Windows one."""

    def python(self, *arguments, **options):
        return self.run("wine", str(PYTHON), "-P", *arguments, **options)

    def handover(self, *arguments, **options):
        return self.python("-m", "handover", *arguments, **options)


@pytest.fixture
def repo(repo, wine, monkeypatch):
    for name, value in wine.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("PATH", f"{TOOLS / 'bin'}:{os.environ['PATH']}")
    return Windows(repo.root)
