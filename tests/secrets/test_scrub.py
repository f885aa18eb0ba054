import pytest

from handover.secrets import redact
from handover.secrets.scrub import SWITCH, scrub, scrub_all


def test_a_secret_that_was_named_once_goes_wherever_it_is_repeated():
    value = "tr0ub" + "4dor"
    clean = scrub_all([f"DB_PASSWORD={value}", f"I tried `{value}` and then {value}."])
    assert sorted(clean.values()) == [
        "DB_PASSWORD=[REDACTED]",
        "I tried `[REDACTED]` and then [REDACTED].",
    ]


def test_a_password_that_is_also_a_word_leaves_the_word():
    assert scrub_all(["DB_PASSWORD=postgres", "Use postgres."])["Use postgres."] == "Use postgres."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("See /home/sam/shop/a.py.", "See ~/shop/a.py."),
        ("cd /Users/sam.example && ls", "cd ~ && ls"),
        ("file:///Users/sam/shop", "file://~/shop"),
        (r"C:\Users\Sam Example\shop", r"~\shop"),
        (r'"C:\\Users\\sam\\shop"', r'"~\\shop"'),
        ("/mnt/c/Users/sam/shop and /root/.ssh", "~/shop and ~/.ssh"),
        ("https://example.com/home/pricing", "https://example.com/home/pricing"),
        ("src/pages/home/index.tsx, ./home/a", "src/pages/home/index.tsx, ./home/a"),
    ],
)
def test_home_folders_are_shortened(text, expected):
    assert scrub(text) == expected


def test_our_own_home_is_shortened_wherever_it_is(home):
    assert scrub(f"{home}/shop and {home}-other") == f"~/shop and {home}-other"


def test_kingfisher_finds_a_provider_that_the_built_in_rules_lack(monkeypatch, pytestconfig):
    pytest.importorskip("kingfisher_sdk")
    monkeypatch.delenv(SWITCH, raising=False)
    # Compiling the rules takes a quarter of a minute, so they outlive the throwaway home.
    monkeypatch.setenv("KF_RULE_CACHE_DIR", str(pytestconfig.cache.mkdir("kingfisher")))
    text = "Deploy with pu" + "l-" + "3f2b8c1e7a4d4e6b9c0a5d1e2f3a4b5c6d7e8f90 please."
    assert redact(text) == text
    assert scrub(text) == "Deploy with [REDACTED] please."


@pytest.mark.parametrize("others", [0, 200])
@pytest.mark.parametrize("place", ["{}", "try **{}**", "sam/{}@db", "(sam:{})"])
def test_a_known_secret_goes_whatever_stands_around_it(place, others):
    value = "tr0ub" + "4dor"
    known = {value, *(f"other{number}" for number in range(others))}
    text = place.format(value)
    assert scrub_all([text], known)[text] == place.format("[REDACTED]")
