"""An agent ends its task in at most two commands."""

import json

import pytest

from handover.render import estimate_tokens, render

PAY = "packages/billing/pay.py"
FACTS = [
    {"kind": "decision", "text": "Retries are queued in Postgres.", "why": "We run it already."},
    {"kind": "rule", "text": "Card numbers stay out of the logs.", "about": [PAY]},
    {"kind": "map", "text": f"Charging lives in `{PAY}`."},
    {"kind": "todo", "text": "Alert on dead letters.", "priority": "high", "why": None},
    {"kind": "validation", "text": "`pytest`: 12 passed"},
    {"kind": "unverified", "text": "No real gateway was tried."},
]


@pytest.fixture
def earlier(shop):
    """The id of a committed entry, whose warning is about code that has since been rewritten."""
    shop.write(PAY, "def charge(amount):\n    timeout = 30\n    return send(amount, timeout)\n")
    warning = ["--warning", "`charge` gives up after a timeout of 30.", "--about", f"{PAY}#charge"]
    added = shop.json("add", "--completed", "Cards are charged.", *warning, "--todo", "Retry it.")
    (shop.root / "packages/billing/invoice.py").unlink()
    shop.commit()
    shop.git("switch", "-qc", "retries")
    shop.write(PAY, "def charge(amount):\n    return retried(send, amount, limit=30)\n")
    return added["id"]


def wrap_up(shop, code=0, **account):
    return shop.handover("wrap-up", stdin=json.dumps(account), code=code)


def test_two_commands_record_ask_and_check_within_1500_tokens(shop, earlier):
    account = {"completed": "Charges are retried.", "facts": FACTS, "closes": [f"{earlier}.t1"]}
    first = wrap_up(shop, **account).stdout
    assert f"{earlier}.w1" in first and first.endswith("The check passed.\n")
    assert first.count("packages/billing/AGENTS.md:3") == 1
    second = wrap_up(shop, confirms=[f"{earlier}.w1"]).stdout
    assert "knowledge-touched" in first and "knowledge-touched" not in second
    assert second.splitlines()[1:] == [f"  confirms {earlier}.w1", "The check passed."]

    entry = shop.state().records[0].entry
    assert [item.text for item in entry.closes + entry.confirms] == [
        f"{earlier}.t1",
        f"{earlier}.w1",
    ]
    assert (len(entry.proposed), entry.rules[0].about) == (2, (PAY,))
    assert (entry.backlog[0].priority, len(entry.unverified)) == ("high", 1)
    assert "Card numbers" not in shop.read("packages/billing/AGENTS.md")
    skill = render("agents/skill.md.j2", None)
    assert estimate_tokens(skill + json.dumps(account) + first + second) <= 1500


def test_facts_in_the_words_of_a_finished_to_do_are_kept(shop):
    added = shop.json("add", "--completed", "Cards are charged.", "--todo", "Queue the refunds.")
    facts = [
        {"kind": "decision", "text": "Refunds are queued."},
        {"kind": "open", "text": "Drain the refund queue."},
        {"kind": "open", "text": "Queue refunds"},
    ]
    wrap_up(shop, facts=facts, closes=[f"{added['id']}.t1"])
    state = shop.state()
    live = [*state.live("decisions"), *state.live("backlog")]
    assert [each.item.text for each in live] == ["Refunds are queued.", "Drain the refund queue."]


def test_the_same_call_again_adds_nothing(shop):
    wrap_up(shop, completed="Webhooks are retried.", facts=FACTS[:4])
    before = shop.state().records[0].entry
    wrap_up(shop, completed="Webhooks are retried.", facts=FACTS[:4])
    assert shop.state().records[0].entry == before


@pytest.mark.parametrize(
    ("account", "message"),
    [
        ({"facts": FACTS}, 'Give "completed"'),
        ({"completed": "Webhooks are retried.", "confirms": ["nosuch.w1"]}, "unknown ref"),
        ({"completed": "Webhooks are retried.", "fact": FACTS}, "unknown key 'fact'"),
        ({"completed": "Retried.", "facts": [FACTS[0] | {"reason": "Cheap."}]}, "unknown key"),
    ],
)
def test_a_bad_account_is_named_and_nothing_is_written(shop, account, message):
    assert message in wrap_up(shop, code=2, **account).stderr
    assert shop.state().records == []


def test_a_map_that_the_work_broke_fails_the_check_and_is_named_once(shop):
    # The check judges maps by what is staged.
    shop.git("rm", "--quiet", "packages/billing/invoice.py")
    shown = wrap_up(shop, code=1, completed="Invoices are gone.").stdout
    assert shown.count("packages/billing/AGENTS.md:3") == 1 and "The check failed." in shown


def test_a_folder_may_have_a_hash_in_its_name(shop):
    shop.write("C#/pay.py", "def charge():\n    pass\n")
    fact = {"kind": "warning", "text": "Charges are not retried.", "about": ["C#/pay.py#charge"]}
    wrap_up(shop, completed="Cards can be charged.", facts=[fact])
    assert shop.state().records[0].entry.warnings[0].about == ("C#/pay.py#charge",)
