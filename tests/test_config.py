import pytest

from handover.config.schema import check_config, parse_config
from handover.errors import HandoverError
from handover.gate.rules import LEVELS

CLEAN = "trunk: stable\nmodules:\n  - packages/*\nsession_hours: 2.5\nrules:\n  scope: off\n"


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n  - packages/*", " .\\packages\\*\\").encode() + b"bots:\n",
    ],
)
def test_a_config_as_people_save_it_reads_like_a_clean_one(saved):
    assert parse_config(saved) == parse_config(CLEAN.encode())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("trunk: a\nmodule: b\n", r"yaml:2: unknown key 'module'\s+Did you mean 'modules'"),
        ("\nsession_hours: soon\n", "yaml:2: session_hours: cannot use 'soon'"),
        (
            "rules:\n  scope: off\n  scop: off\n",
            r"yaml:3: .*'scop'\s+No rule has this id. Use scope",
        ),
        ("rules:\n  scope: loud\n", r"yaml:2: .*'loud'\s+.*'error', 'warning' or 'off'"),
        ("contracts:\n  - when: a\n    updat: b\n", "yaml:3: unknown key 'contracts.updat'"),
        ("exempt:\n  - *.md\n", r"yaml:2: not valid YAML.*\s+.*quote values"),
        ("trunk: a\ntrunk: b\n", "yaml:2: not valid YAML: found duplicate key"),
        ("modules: [src/**]\n", "yaml:1: modules: cannot use"),
        ("rules:\n\tscope: off\n", "not tabs"),
        ("version: 2\n", "Upgrade"),
    ],
)
def test_a_broken_config_names_the_line_and_the_remedy(text, message):
    with pytest.raises(HandoverError, match=message):
        check_config(text.encode(), LEVELS)


def test_globs_are_those_of_gitignore():
    exempt = parse_config(b"exempt: ['*.md', '!SPEC.md', /docs/]").exempt
    paths = ["a/b.md", "a/SPEC.md", "docs/a/b.py", "a/docs/b.py", "a.mdx"]
    assert [exempt.match(path) for path in paths] == [True, False, True, False, False]


def test_the_cache_follows_the_file_and_survives_damage(repo):
    repo.configure("contracts: [{when: a, update: b}]\n")
    first = repo.project().config
    assert repo.project().config.contracts[0].when.match("a")
    repo.configure("session_hours: 1\n")
    assert repo.project().config != first
    repo.write(".handover/local/config.cache", repo.read(".handover/local/config.cache")[:-9])
    assert repo.project().config.session_hours == 1


def test_a_broken_config_stops_the_commit_with_one_message(shop):
    shop.configure("session_hours: soon\n")
    assert ".handover/config.yaml:3: session_hours" in shop.commit(code=1).stderr


def test_a_later_releases_settings_stop_no_hook_and_validate_names_them_all(pushed):
    pushed.configure(
        "reviews: {required_for: [src/]}\n"
        "maps: {max_lines: 9, symbols: true}\n"
        "contracts: [{when: a, update: b, within: 3}]\n"
        "rules: {from-the-future: error, scope: off}\n"
    )
    unknown = ["reviews", "maps.symbols", "contracts.within", "from-the-future"]
    config = pushed.project().config
    assert sorted(config.unknown_keys) == sorted(unknown[:3])
    assert (config.map_max_lines, config.level("scope", LEVELS)) == (9, "off")
    assert "Handover brief" in pushed.handover("hook", "start").stdout
    pushed.work()
    assert "[entry-required]" in pushed.commit(code=1).stderr
    pushed.handover("add", "--completed", "Invoices are rounded half to even.")
    assert "warning: ignoring reviews" in pushed.commit().stderr
    pushed.git("push")
    refusal = pushed.handover("validate", code=2).stderr
    assert [name for name in unknown if name not in refusal] == []
