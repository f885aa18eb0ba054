"""How far the work had got in git when the session ended."""

import pytest

from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.pipeline import extract
from handover.knowledge.proposal import AT_THE_END
from handover.transcripts.events import Command

START = "user> Add retries.\nedit> retries.py\nagent> Done."
LINK = "https://example.com/shop/billing/pull/12"
COMMIT = Command("line 7", "git commit -m Retry", 0, "[retries 4be91c0] Retry\n 1 file changed")
PUSH = "run> git push -u origin retries"
OPEN = Command("line 9", "gh pr create --fill", 0, LINK)
TALK = [f"agent> Read part {number} of the module." for number in range(70)]


def states(transcript):
    texts = [fact.text for fact in extract(Conversation(transcript)).facts]
    return [text.removeprefix(AT_THE_END) for text in texts if text.startswith(AT_THE_END)]


@pytest.mark.parametrize(
    ("end", "expected"),
    [
        (TALK, ["the edits to `retries.py` were not committed."]),
        (
            [COMMIT, "run> pytest\nedit> alerts.py"],
            ["the edits to `alerts.py` were not committed, and no check had run since."],
        ),
        (
            [COMMIT, "agent> Say if you want this pushed."],
            ["commit 4be91c0 on `retries` was not pushed."],
        ),
        ([COMMIT], ["commit 4be91c0 on `retries` was not pushed."]),
        ([COMMIT, PUSH], ["the branch `retries` was pushed and not merged."]),
        (
            [COMMIT, "run> git -c push.default=simple push origin -u retries"],
            ["the branch `retries` was pushed and not merged."],
        ),
        (
            [COMMIT, Command("line 8", "git push origin retries", 1, "rejected")],
            ["commit 4be91c0 on `retries` was not pushed."],
        ),
        (
            [COMMIT, "edit> alerts.py", Command("line 8", "git commit -am Alert", 1, "refused")],
            ["the edits to `alerts.py` were not committed."],
        ),
        ([COMMIT, PUSH, OPEN], [f"PR #12 was open and not merged: {LINK}"]),
        (
            [f"agent> Opened {LINK}. It is not merged.", COMMIT],
            [
                "commit 4be91c0 on `retries` was not pushed.",
                f"PR #12 was open and not merged: {LINK}",
            ],
        ),
    ],
)
def test_says_which_step_was_not_taken(session, end, expected):
    assert states(session(START, *end)) == expected


@pytest.mark.parametrize(
    "end",
    [
        [],
        [COMMIT, "run> git push"],
        [COMMIT, "run> git push origin main"],
        [COMMIT, "run> git push origin cli-v1.2.0"],
        [COMMIT, "run> git push origin --tags"],
        [COMMIT, "run> git push origin --delete retries"],
        [COMMIT, "run> git push origin retries:main"],
        [COMMIT, "user> I pushed it, thanks."],
        [COMMIT, "edit> alerts.py\nuser> I committed that myself, thanks."],
        ['run> grep -rn "git push origin release" docs'],
        [COMMIT, PUSH, "run> git checkout -q main && git merge retries && git push"],
        [COMMIT, PUSH, OPEN, "run> gh -R shop/billing pr merge 12"],
        [COMMIT, PUSH, OPEN, Command("line 10", "gh pr view --json state", 0, '"MERGED"')],
        [COMMIT, PUSH, OPEN, "user> I closed the PR."],
        [f"agent> The retry was created last year in {LINK} to handle timeouts."],
        [COMMIT, PUSH, OPEN, "run> gh pr merge 12 --squash"],
        [COMMIT, PUSH, OPEN, "run> git checkout main && git pull"],
        [COMMIT, PUSH, OPEN, "user> merged, thanks"],
        [f"user> Someone opened {LINK}, what is it?\nagent> It adds refunds."],
        [Command("line 7", "git commit -m Retry", 1, "the hook failed")],
    ],
)
def test_says_nothing_of_a_chore_or_of_work_that_landed(session, end):
    assert states(session(START, *end)) == []
