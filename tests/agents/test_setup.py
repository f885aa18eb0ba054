import json
import random
import tomllib

import pytest

from handover.agents.base import Subagent
from handover.agents.table import AGENTS
from handover.config.yaml import parse_yaml
from handover.errors import HandoverError
from handover.files import apply_all
from handover.install import agents, config_text
from handover.install.commands import hook_command
from handover.install.doctor import diagnose_agents
from handover.project import Project

SETTINGS = ".claude/settings.json"
OWN_HOOK = {"matcher": "", "hooks": [{"type": "command", "command": "say done"}]}
USERS_FILES = [
    (SETTINGS, '{\n    "permissions": {"allow": ["Bash(ls)", "Read"]},\n    "é": 1.50\n}'),
    (SETTINGS, '\ufeff{\r\n\t"model": "x"\r\n}\r\n'),
    (SETTINGS, json.dumps({"hooks": {"Stop": [OWN_HOOK]}})),
    (SETTINGS, "{}\n"),
    (SETTINGS, '{"model": "x", "hooks": {"Stop": []}}'),
    (".mcp.json", '{"mcpServers": {}}\n'),
    (".mcp.json", '{"docs": {"url": "http://docs"}}\n'),
    ("GEMINI.md", ""),
    (".codex/hooks.json", json.dumps({"hooks": {"Stop": [OWN_HOOK]}}, indent=2)),
    (".gemini/settings.json", '{\n  /* a "b */\n  "url": "http://a" // why\n}\n'),
    (".gemini/settings.json", "{\n  // nothing yet\n}\n"),
    (".cursor/hooks.json", '{"version": 1, "hooks": {"stop": [{"command": "say done"}]}}\n'),
    (".mcp.json", '{"mcpServers": {"handover": {"command": "mine"}}}\n'),
    ("opencode.json", '{\n  "mcp": {\n    "other": {"type": "local"}\n  }\n}\n'),
    (".codex/config.toml", "# mine\r\nmodel = 'x'\r\n\r\n[mcp_servers.other]\r\ncommand = 'y'\r\n"),
    ("opencode.json", '{"plugin": ["mine"]}\n'),
    (".codex/config.toml", "\ufeffmodel = 'x'"),
    ("AGENTS.md", "# Shop\r\n\r\nRun the tests."),
    ("CLAUDE.md", "Be brief.\n"),
    (".agents/skills/handover-wrap-up/SKILL.md", "---\nname: mine\n---\n"),
]


def install(repo, *names):
    apply_all(agents.plan_install(Project.open(repo.root), names or agents.NAMES))


def uninstall(repo):
    apply_all(agents.plan_uninstall(Project.open(repo.root)))


def checks(repo):
    return {check.name: check for check in diagnose_agents(Project.open(repo.root))}


@pytest.mark.parametrize(("path", "text"), USERS_FILES)
def test_uninstall_gives_back_the_users_bytes(repo, path, text):
    repo.write(path, text)
    repo.commit()
    install(repo)
    assert agents.plan_install(Project.open(repo.root), agents.NAMES) == []
    assert "\r" not in text or "\n" not in repo.read(path).replace("\r\n", "")
    uninstall(repo)
    assert repo.read(path) == text
    assert repo.git("status", "--porcelain") == ""


def test_uninstall_finds_the_users_empty_file_in_history(repo):
    repo.write(SETTINGS, '{"hooks": {}}')
    repo.write(".mcp.json", "{}")
    repo.commit()
    install(repo, "claude")
    repo.write(".mcp.json", json.dumps(json.loads(repo.read(".mcp.json")) | {"later": 1}))
    repo.commit()
    uninstall(repo)
    assert repo.read(SETTINGS) == '{"hooks": {}}'
    assert json.loads(repo.read(".mcp.json")) == {"later": 1}


def test_our_hooks_follow_the_users_and_hold_no_path(repo):
    repo.write(".codex/hooks.json", json.dumps({"hooks": {"Stop": [OWN_HOOK]}}))
    install(repo, "codex")
    # Codex trusts this entry by its hash: a change here turns the hook off for every user.
    command = (
        r'git -c "alias.handover=!unset GIT_DIR; IFS=; eval $\(git config handover.python\)'
        " -P -m handover hook stop --agent codex 2>/dev/null"
        ' || handover hook stop --agent codex || true" handover ; exit 0'
    )
    ours = {"hooks": [{"type": "command", "command": command, "timeout": 30}]}
    assert json.loads(repo.read(".codex/hooks.json"))["hooks"]["Stop"] == [OWN_HOOK, ours]
    assert tomllib.loads(repo.read(".codex/config.toml"))["mcp_servers"]["handover"]["args"]


def test_each_agent_gets_its_own_shape(repo):
    install(repo)
    gemini = json.loads(repo.read(".gemini/settings.json"))
    assert gemini["hooks"]["AfterAgent"][0]["hooks"][0]["timeout"] == 30_000
    assert "handover" in gemini["mcpServers"]
    cursor = json.loads(repo.read(".cursor/hooks.json"))
    assert cursor["version"] == 1
    assert cursor["hooks"]["stop"][0]["command"] == hook_command("cursor", "stop")
    copilot = json.loads(repo.read(".github/hooks/handover.json"))
    assert copilot["hooks"]["agentStop"][0]["bash"] == hook_command("copilot", "stop")
    assert json.loads(repo.read("opencode.json"))["mcp"]["handover"]["type"] == "local"
    assert "\n@AGENTS.md\n" in repo.read("CLAUDE.md")
    assert repo.read("CLAUDE.md") == repo.read("GEMINI.md")


def test_the_skill_is_in_both_folders_with_the_words_of_the_task(repo):
    install(repo, "opencode")
    skill = repo.read(".claude/skills/handover-wrap-up/SKILL.md")
    assert skill == repo.read(".agents/skills/handover-wrap-up/SKILL.md")
    head = parse_yaml(skill.split("---")[1].encode(), "the skill")
    assert head["name"] == "handover-wrap-up"
    assert all(word in head["description"] for word in ("finish", "commit", "hand over", "wrap up"))


def test_what_a_user_adds_or_adjusts_later_survives(repo):
    install(repo, "claude", "codex")
    settings = json.loads(repo.read(SETTINGS))
    settings["hooks"]["Stop"][0]["hooks"][0]["timeout"] = 99
    settings["hooks"]["Stop"][0]["hooks"] += OWN_HOOK["hooks"]
    repo.write(SETTINGS, json.dumps(settings))
    repo.write(".codex/config.toml", repo.read(".codex/config.toml") + "a=1\n[tui]\nbell = true\n")
    assert agents.plan_install(Project.open(repo.root), []) == []
    uninstall(repo)
    assert json.loads(repo.read(SETTINGS)) == {"hooks": {"Stop": [{"hooks": OWN_HOOK["hooks"]}]}}
    assert tomllib.loads(repo.read(".codex/config.toml")) == {"tui": {"bell": True}}


def test_a_file_that_already_leads_to_agents_md_gets_no_pointer(repo):
    repo.write("AGENTS.md", "# Shop\n")
    repo.write("GEMINI.md", "@./AGENTS.md")
    (repo.root / "CLAUDE.md").symlink_to("AGENTS.md")
    install(repo, "claude", "gemini")
    assert repo.read("GEMINI.md") == "@./AGENTS.md"
    assert "@AGENTS.md" not in repo.read("CLAUDE.md")
    uninstall(repo)
    assert repo.read("CLAUDE.md") == "# Shop\n"


@pytest.mark.parametrize(
    ("path", "text", "complaint"),
    [
        (SETTINGS, '{\n"a": 1,\n}', r"settings.json:\d: not valid JSON"),
        (SETTINGS, "[]", "the file is not an object"),
        (SETTINGS, '{"hooks": {"Stop": {}}}', "`Stop` is not a list"),
        (".codex/config.toml", "model = ", "config.toml: not valid TOML"),
        (".codex/config.toml", "mcp_servers = {a = {}}", "written inline"),
    ],
)
def test_a_file_that_cannot_be_merged_is_named_and_left(repo, path, text, complaint):
    repo.write(path, text)
    with pytest.raises(HandoverError, match=complaint):
        install(repo)
    assert agents.plan_uninstall(Project.open(repo.root)) == []


def test_nothing_is_written_through_a_link_that_leads_outside(repo, home):
    (home / "settings").mkdir()
    (repo.root / ".claude").symlink_to(home / "settings")
    with pytest.raises(HandoverError, match="leads outside"):
        install(repo, "claude")
    assert agents.plan_uninstall(Project.open(repo.root)) == []


def test_agents_with_folders_are_offered_until_they_are_set_up(repo):
    repo.write(".cursor/rules/a.mdc", "")
    repo.write("GEMINI.md", "")
    assert agents.detected(Project.open(repo.root)) == ["cursor", "gemini"]
    install(repo, "cursor")
    assert agents.detected(Project.open(repo.root)) == ["gemini"]
    assert "trust the workspace" in agents.next_steps(Project.open(repo.root), [])[0]
    with pytest.raises(HandoverError, match="unknown agent 'clippy'"):
        install(repo, "clippy")


def test_doctor_says_what_is_installed_and_what_is_not(repo):
    install(repo, "codex")
    assert checks(repo)["codex"].message == "Codex has hooks, MCP server, instructions, skill"
    assert "trust the folder" in checks(repo)["codex-hooks"].remedy
    (repo.root / "AGENTS.md").unlink()
    assert "instructions in AGENTS.md" in checks(repo)["codex"].message
    repo.write(".codex/hooks.json", repo.read(".codex/hooks.json") + "}")
    assert checks(repo)["codex"].status == "error"


@pytest.mark.parametrize(
    ("name", "path", "text"),
    [
        ("claude", ".claude/settings.local.json", '\ufeff{"disableAllHooks": true}'),
        ("claude", SETTINGS, '{"disableAllHooks": true}'),
        ("claude", "~/.claude/settings.json", '{"disableAllHooks": true}'),
        ("codex", ".codex/config.toml", "[features]\nhooks = false\n"),
        ("codex", "~/.codex/config.toml", "features.codex_hooks = false\n"),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"enabled": false}} // slow'),
        (
            "gemini",
            "~/.gemini/settings.json",
            json.dumps({"hooksConfig": {"disabled": [hook_command("gemini", "stop")]}}),
        ),
        ("copilot", ".github/hooks/handover.json", '{"disableAllHooks": true}'),
        ("copilot", ".github/copilot/settings.json", '{"disableAllHooks": true}'),
    ],
)
def test_doctor_names_the_setting_that_switches_an_agents_hooks_off(repo, home, name, path, text):
    file = repo.write(path.replace("~", str(home)), text)
    install(repo, name)
    check = checks(repo)[f"{name}-hooks"]
    assert (check.status, check.message.endswith("switched off")) == ("warning", True)
    assert file.name in check.remedy


@pytest.mark.parametrize("local", ['{"disableAllHooks": false}', "not JSON", "[]"])
def test_only_the_strongest_readable_setting_switches_hooks_off(repo, home, local):
    repo.write(home / SETTINGS, '{"disableAllHooks": true}')
    repo.write(".claude/settings.local.json", local)
    install(repo, "claude")
    assert ("switched off" in checks(repo)["claude-hooks"].message) == ("false" not in local)


@pytest.mark.parametrize("name", AGENTS)
def test_a_subagent_definition_keeps_any_text(name):
    subagent = Subagent("billing", 'Owns: "totals"\n---', 'Run """x""" in C:\\a\n')
    path, text = AGENTS[name].subagent_file(subagent)
    if path.endswith(".toml"):
        fields = tomllib.loads(text)
        assert fields["developer_instructions"] == subagent.instructions
    else:
        fields = parse_yaml(text.partition("\n---\n")[0].encode(), path)
        assert text.endswith(subagent.instructions)
    assert fields["description"] == subagent.description


def test_json_edits_agree_with_the_parser_and_undo_exactly():
    chance = random.Random(5)

    def value(depth):
        if depth == 0:
            return chance.choice([1.5, None, 'a"//,:{', "]/*", "\\"])
        parts = [value(chance.randrange(depth)) for _ in range(chance.randrange(4))]
        return chance.choice([parts, {f"k:{number}": part for number, part in enumerate(parts)}])

    for _ in range(300):
        inner, added = [value(3) for _ in range(chance.randrange(3))], value(2)
        text = json.dumps({"a": value(3), "b": inner}, indent=chance.choice([None, 2, "\t"]))
        longer = config_text.append(text, ["b"], added)
        assert json.loads(longer)["b"] == [*inner, added]
        assert config_text.remove(longer, ["b", len(inner)]) == text
        assert json.loads(config_text.remove(text, ["a"])) == {"b": inner}


def test_servers_without_a_wrapper_stay_so(repo):
    repo.write(".mcp.json", '{"docs": {"command": "docs-server"}}')
    install(repo, "copilot")
    assert list(json.loads(repo.read(".mcp.json"))) == ["docs", "handover"]


def test_an_agents_md_of_ours_points_to_the_claude_md_that_it_hides(repo):
    repo.write("CLAUDE.md", "Be brief.\n")
    install(repo, "opencode")
    assert "instructions are in `CLAUDE.md`" in repo.read("AGENTS.md")
    repo.write("AGENTS.md", "Be thorough.\n" + repo.read("AGENTS.md"))
    install(repo, "opencode")
    assert "CLAUDE.md" not in repo.read("AGENTS.md")


@pytest.mark.parametrize(("link", "file"), [("CLAUDE.md", "AGENTS.md"), ("AGENTS.md", "CLAUDE.md")])
def test_links_stay_links_in_a_clone_that_has_them_as_text(repo, link, file):
    repo.write(file, "# Shop\n")
    repo.write(".agents/skills/deploy/SKILL.md", "Deploy.\n")
    repo.write(".claude/settings.json", "{}")
    (repo.root / link).symlink_to(file)
    (repo.root / ".claude/skills").symlink_to("../.agents/skills")
    repo.commit()
    clone = repo.clone("clone", "--config", "core.symlinks=false")
    install(clone, "claude")
    assert (clone.read(link), clone.read(".claude/skills")) == (file, "../.agents/skills")
    assert "handover brief" in clone.read(file) and "@AGENTS.md" not in clone.read(file)
    assert checks(clone)["claude"].status == "ok"
    with pytest.raises(HandoverError, match=f"{link} is a link to {file}"):
        clone.project().write(link, "Anything")
    uninstall(clone)
    assert clone.git("status", "--porcelain") == ""
