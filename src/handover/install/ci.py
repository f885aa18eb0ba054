"""The check in CI, which `init --ci` writes from the files in `docs/examples/`.

A user's own CI file is never changed, and neither is ours once it is there.
"""

import json
import re
from contextlib import suppress
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, SequenceNode

from handover.errors import HandoverError
from handover.files import shipped
from handover.git.repo import ask_anywhere
from handover.install.plan import Edit, Plan, read_text, shown_path
from handover.ledger.private import is_private
from handover.paths import OUR_FOLDER
from handover.project import Project


class Service(NamedTuple):
    title: str
    file: str
    example: str
    own_files: str
    """Matches the files in which a repository may have its CI."""
    enforce: str
    """What makes the check stop a merge."""


GITHUB = Service(
    "GitHub",
    ".github/workflows/handover.yml",
    "github-check.yml",
    ".github/workflows/*.y*ml",
    "make the `handover` job a required check",
)
GITLAB = Service(
    "GitLab",
    f"{OUR_FOLDER}/gitlab-ci.yml",
    "gitlab-ci.yml",
    ".gitlab-ci.yml",
    'turn on "Pipelines must succeed"',
)
SERVICES = {"github": GITHUB, "gitlab": GITLAB}

_PURPOSE = "the check in CI"
_INCLUDE = f"include:\n  - local: {GITLAB.file}\n"
_STAGE = "stage: test"
_PLACEHOLDER = r"(?:HOST/)?OWNER/handover|VERSION"
_RUNS_CHECK = r"(?m)^[^#\n]*(?:handover\W? check\b|uses: \S*handover\S*@)"


class Fault(NamedTuple):
    message: str
    remedy: str


def plan_ci(project: Project, name: str) -> Plan:
    """Plan the files that run the check, unless the repository runs it already."""
    if name not in SERVICES:
        raise HandoverError(f"--ci: unknown service {name!r}", hint="Give github or gitlab.")
    if is_private(project):
        raise HandoverError("CI cannot see a private ledger", hint="Leave out --ci.")
    service, plan = SERVICES[name], Plan([], [])
    file, main = project.inside(service.file), project.inside(GITLAB.own_files)
    text = read_text(file)
    if found := file_with_check(project, service):
        plan.notes.append(f"{found} has the check already, and is left as it is.")
        text = read_text(project.root / found)
    elif text is not None:
        hint = "Rename that file, or add the check to it. Nothing was written."
        raise HandoverError(f"{service.file} exists, and does not run the check", hint=hint)
    else:
        text = _filled_in(service, read_text(main) or "")
        plan.steps.append(Edit(file, None, text, _PURPOSE))
    is_ours = found in ("", service.file)
    if service is GITLAB and is_ours and not main.exists():
        plan.steps.append(Edit(main, None, _INCLUDE, f"includes {_PURPOSE}"))
    faults = _faults(project, found or service.file, text or "", will_include=not main.exists())
    plan.notes.extend(f"{fault.message}. {fault.remedy}" for fault in faults)
    return plan


def plan_ci_removal(project: Project) -> Plan:
    """Remove a check that is as `init` wrote it, unless a file of the user's includes it."""
    plan = Plan([], [])
    main = project.root / GITLAB.own_files
    included = (read_text(main) or "").replace("\r\n", "\n")
    for service in SERVICES.values():
        if found := file_with_check(project, service):
            text = read_text(project.root / found) or ""
            is_needed = found in included and included != _INCLUDE
            if found != service.file or is_needed or not _is_untouched(service, text):
                plan.notes.append(f"CI still runs the check in {found}. Remove it by hand.")
                continue
            plan.steps.append(Edit(project.root / found, text, None, _PURPOSE))
            if found in included:
                plan.steps.append(Edit(main, read_text(main), None, f"includes {_PURPOSE}"))
    return plan


def file_with_check(project: Project, service: Service) -> str:
    """Return the CI file that runs the check, or ""."""
    for file in [project.root / service.file, *sorted(project.root.glob(service.own_files))]:
        text = read_text(file) or ""
        # The workflow that folds uses the action only to install handover.
        runs_check = re.search(_RUNS_CHECK, text) and "check: false" not in text
        if runs_check or _is_untouched(service, text):
            return shown_path(file, project.root)
    return ""


def faults_of(project: Project, path: str) -> list[Fault]:
    """Return what keeps the check in this file from running."""
    return _faults(project, path, read_text(project.root / path) or "", will_include=False)


def lacking_check(project: Project) -> list[str]:
    """Name the services that the repository seems to use, if none runs the check."""
    if is_private(project) or any(file_with_check(project, s) for s in SERVICES.values()):
        return []
    host = _place_of(project.repo.ask("remote", "get-url", "origin") or "").partition("/")[0]
    return [
        name
        for name, service in SERVICES.items()
        if name in host or any(project.root.glob(service.own_files))
    ]


def _faults(project: Project, path: str, text: str, *, will_include: bool) -> list[Fault]:
    faults = []
    if "OWNER/handover" in text:
        remedy = "Replace its words in capitals with the repository and the tag that you use."
        faults.append(Fault(f"{path} does not say where to get handover", remedy))
    main = read_text(project.root / GITLAB.own_files) or ""
    if path == GITLAB.file and path not in main and not will_include:
        remedy = f"Add `- local: {path}` under its `include:`."
        faults.append(Fault(f"{GITLAB.own_files} does not include the check", remedy))
    return faults


def _example(service: Service) -> str:
    return (shipped("docs/examples") / service.example).read_text("utf-8")


def _filled_in(service: Service, gitlab_config: str) -> str:
    text = _example(service)
    stages = _stages(gitlab_config)
    if stages and "test" not in stages:
        text = text.replace(_STAGE, f"stage: {json.dumps(stages[0])}")
    place, commit = _own_source()
    # An action can only come from GitHub.
    if not (place and commit) or (service is GITHUB and not place.startswith("github.com/")):
        return text
    place = place.removeprefix("github.com/") if service is GITHUB else place
    return re.sub(_PLACEHOLDER, lambda found: commit if found[0] == "VERSION" else place, text)


def _is_untouched(service: Service, text: str) -> bool:
    fixed_parts = re.split(f"{_PLACEHOLDER}|{_STAGE}", _example(service))
    pattern = ".+".join(map(re.escape, fixed_parts))
    return re.fullmatch(pattern, text.replace("\r\n", "\n")) is not None


def _stages(config: str) -> list[str]:
    """Return the stages that a GitLab config lists. Its own tags keep it from being loaded."""
    with suppress(YAMLError):
        for top in YAML().compose_all(config):
            for key, node in top.value if isinstance(top, MappingNode) else ():
                if key.value == "stages" and isinstance(node, SequenceNode):
                    return [stage.value for stage in node.value if isinstance(stage.value, str)]
    return []


def _own_source() -> tuple[str, str]:
    """Return the repository and the commit that this handover was installed from, if known."""
    origin = json.loads(distribution("handover-ledger").read_text("direct_url.json") or "{}")
    url, commit = origin.get("url", ""), origin.get("vcs_info", {}).get("commit_id", "")
    clone = Path(url2pathname(urlsplit(url).path))
    if url.startswith("file:") and (clone / ".git").exists():
        url = ask_anywhere(clone, "remote", "get-url", "origin") or ""
        # CI cannot fetch a commit that was never pushed.
        commit = ask_anywhere(clone, "merge-base", commit or "HEAD", "origin/HEAD") or ""
    return _place_of(url.strip()), commit.strip()


def _place_of(url: str) -> str:
    """Return `host/owner/name` for a remote's URL, without any user or token. "" for a folder."""
    web = r"https://(?:[^/]*@)?([\w.:-]+)/"
    ssh = r"(?:ssh://)?[\w.-]+@([\w.-]+)(?::\d+/|[:/])"
    found = re.fullmatch(rf"(?:{web}|{ssh})([\w./-]+?)(?:\.git)?/?", url)
    return f"{found[1] or found[2]}/{found[3]}" if found else ""
