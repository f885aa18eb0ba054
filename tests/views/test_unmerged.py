import time

BILLING = "packages/billing/"


def test_worktrees_see_each_others_uncommitted_entries(book):
    first = book.note(backlog=["Add alerts.", "Write docs."])
    book.commit()
    sibling = book.worktree("parallel")
    sibling.note(warnings="Key rotated.", decisions="Store cents.", closes=f"{first}.t1")
    sibling.note("packages/auth/", warnings="Elsewhere.")
    book.note(warnings="From the trunk.")
    assert "[unmerged, on `parallel`]" in book.line("Key rotated.")
    assert "[unmerged, on `parallel`]" in book.line("Store cents.")
    assert "[closed on `parallel`, unmerged]" in book.line("Add alerts.")
    assert [todo["text"] for todo in book.brief(BILLING).data["backlog"]] == ["Write docs."]
    assert "Elsewhere" not in book.brief(BILLING).text
    assert "[unmerged, on `main`]" in sibling.line("From the trunk.")
    sibling.commit()
    assert "unmerged" in book.line("Key rotated.")
    sibling.root.rename(sibling.root.with_name("lost"))
    assert "unmerged" in book.line("Key rotated.")


def test_a_squash_merged_branch_is_not_unmerged(book):
    book.branch("feature")
    book.note(warnings="Key rotated.")
    book.commit()
    book.git("switch", "-q", "main")
    book.git("branch", "stale")
    assert "[unmerged, on `feature`]" in book.line("Key rotated.")
    book.git("merge", "--squash", "feature")
    book.commit("Squashed")
    assert "unmerged" not in book.line("Key rotated.")
    book.handover("fold")
    book.commit()
    assert "unmerged" not in book.line("Key rotated.")
    book.git("switch", "-q", "stale")
    assert "[unmerged, on `main`]" in book.line("Key rotated.")


def test_a_checkbox_ticked_on_another_branch(book):
    book.note(backlog="Add alerts.", warnings="Known here.")
    book.commit()
    book.branch("feature")
    book.edit("packages/billing/HANDOVER.md", "[ ] Add", "[x] Add")
    book.commit()
    book.git("switch", "-q", "main")
    assert "[closed on `feature`, unmerged]" in book.line("Add alerts.")
    assert "unmerged" not in book.line("Known here.")


def test_rivals_are_flagged_until_one_decision_replaces_both(book):
    old = book.note(decisions="Queue in memory.")
    book.commit()
    ids = {}
    for name in ("redis", "postgres"):
        book.branch(name)
        ids[name] = book.note(decisions=f"Queue in {name}.", supersedes=f"{old}.d1")
        book.commit()
    assert f"rival of `{ids['redis']}.d1`" in book.line("Queue in postgres")
    book.git("merge", "-q", "--no-edit", "redis")
    assert f"rival of `{ids['postgres']}.d1`" in book.line("Queue in redis")
    assert "Queue in memory" not in book.brief(BILLING).text
    book.note(decisions="Queue in SQS.", supersedes=[f"{id}.d1" for id in ids.values()])
    assert "rival" not in book.brief(BILLING).text


def test_the_same_replacement_twice_is_no_rivalry(book):
    old = book.note(decisions="Queue in memory.")
    for text in ("Queue in Redis.", "queue in redis"):
        book.note(decisions=text, supersedes=f"{old}.d1")
    assert "rival" not in book.brief(BILLING).text


def test_no_hook_tells_of_a_trunk_that_was_only_fetched(book):
    book.publish()
    book.note(".", warnings="Key rotated.")
    book.commit()
    book.git("push", "-q")
    book.git("reset", "-q", "--hard", "HEAD^")
    assert "Key rotated." in book.handover("brief").stdout
    started = book.handover("hook", "start", "--agent", "claude", stdin='{"session_id": "s"}')
    assert "Handover brief" in started.stdout
    assert "rotated" not in started.stdout


def test_the_command_but_no_hook_tells_of_recent_fetched_branches(book):
    book.publish()
    for name, days in (("recent", 1), ("abandoned", 30)):
        book.branch(name)
        book.work(f"{BILLING}only_on_{name}.py")
        book.note(f"{BILLING}only_on_{name}.py", warnings=f"Key rotated on {name}.")
        book.commit(env={"GIT_COMMITTER_DATE": f"{int(time.time()) - days * 86400} +0000"})
        book.git("switch", "-q", "main")
        book.git("push", "-q", "origin", name)
        book.git("branch", "-D", name)
    text = book.handover("brief", BILLING).stdout
    assert "[unmerged, on `origin/recent`] Key rotated on recent." in text
    assert "abandoned" not in text
    started = book.handover("hook", "start", "--agent", "claude", stdin='{"session_id": "s"}')
    assert "Handover brief" in started.stdout
    assert "rotated" not in started.stdout
    stored = b"".join(file.read_bytes() for file in book.root.glob(".handover/local/index-*"))
    assert stored
    assert b"rotated" not in stored
    assert b"only_on" not in stored
    book.git("remote", "rename", "origin", "fork")
    book.git("remote", "add", "origin", "unused")
    book.git("config", "branch.main.remote", "origin")
    assert "rotated" not in book.handover("brief", BILLING).stdout
