"""Print Aider's repository map of the current folder, to time it beside `handover map symbols`.

usage: PYTHON_WITH_AIDER benchmarks/aider_map.py WORDS

Tokens are estimated as handover does, so no model is loaded. Aider leaves a `.aider.tags.cache.*`
folder: delete it, and `.handover/local/`, before a cold run.
"""

import os
import subprocess
import sys
from types import SimpleNamespace

from aider.repomap import RepoMap

listed = subprocess.run(["git", "ls-files", "-z"], capture_output=True, text=True, check=True)
files = [os.path.abspath(path) for path in listed.stdout.split("\0") if os.path.isfile(path)]


def read_text(path: str) -> str:
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.read()


io = SimpleNamespace(read_text=read_text, tool_output=print, tool_warning=print, tool_error=print)
model = SimpleNamespace(token_count=lambda text: len(text) / 4)
repository = RepoMap(map_tokens=1000, root=os.getcwd(), main_model=model, io=io, map_mul_no_files=1)
print(repository.get_repo_map([], files, mentioned_idents=set(sys.argv[1].split())))
