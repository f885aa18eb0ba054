import pytest

from handover.transcripts.tools import published_texts, unwrap


@pytest.mark.parametrize(
    ("command", "texts"),
    [
        ("git add . && git -C shop commit -qm 'Queue refunds' && git push", ["Queue refunds"]),
        ('git commit --message="Use \\`cents\\`"; echo -m no', ["Use `cents`"]),
        ("git commit -m $'Queue refunds\\n\\nIt times out.'", ["Queue refunds\n\nIt times out."]),
        ("git commit -F - <<'EOF'\nQueue refunds\n\nIt's slow\nat night.\nEOF\ngit log", [
            "Queue refunds\n\nIt's slow at night."
        ]),
        ('gh pr create --title "Refunds" \\\n --body "$(cat <<EOF\n## Why\nIt is\nslow.\nEOF\n)"', [
            "Refunds\n\n## Why\nIt is slow."
        ]),
        ("cat > body.md <<'X'\nIt is slow.\nX\ngh pr edit 7 --body-file body.md", ["It is slow."]),
        ("gh api repos/a/b/pulls/7/comments/1/replies -f body='Kept: it is slow.'", [
            "Kept: it is slow."
        ]),
        ("git commit -m one\ngit commit -m two", ["one", "two"]),
        ("git commit --amend --no-edit", []),
        ('git commit -m "$MESSAGE"', []),
        ("echo 'git commit -m quoted'", []),
        ("cat > notes.sh <<'EOF'\ngit commit -m 'only written down'\nEOF", []),
        ("git commit -m 'never closed", []),
    ],
)  # fmt: skip
def test_published_texts(command, texts):
    assert published_texts(command) == texts


def test_unwrapping_keeps_lists_and_code_and_drops_trailers():
    text = "Why\n\n- one that\n  wraps\n- two\n```\na\nb\n```\n\nReviewed-by: Sam <s@example.com>"
    assert unwrap(text) == "Why\n\n- one that wraps\n- two\n```\na\nb\n```"
