"""Paths, globs, links, imports and diagrams: what is an error, and what must never be one."""

import pytest

WEBHOOK = "packages/billing/src/webhook.ts"


def remove(repo, *paths):
    repo.commit("Write the map")
    repo.git("rm", "-rq", *paths)
    repo.commit("Remove")
    return repo.git("rev-parse", "HEAD")[:9]


@pytest.mark.parametrize(
    "text",
    [
        f"See `{WEBHOOK}`.",
        f"See `{WEBHOOK}:12`.",
        f"See {WEBHOOK}, then the rest.",
        f"See `/{WEBHOOK}`.",
        "In billing, edit `src/webhook.ts`.",
        "Retries are in `webhook.ts`.",
        "See `packages/*/src/web*.ts`.",
        "See `packages/billing/src/{index,webhook}.ts`.",
        f"Never edit `{WEBHOOK}` by hand.",
        f"A handler, e.g. `{WEBHOOK}`.",
        f"[The handler]({WEBHOOK})",
        f'<a href="{WEBHOOK}">handler</a>',
        f"@{WEBHOOK}",
        f"| Retries |\n|---|\n| `{WEBHOOK}` |",
        f"```bash title=run\nnpx tsx {WEBHOOK} --once\n```",
        "```sh\ncd packages/billing\nnpx tsx \\\n  ./src/webhook.ts\n```",
        "```\nshop/\n├── docs/\n└── packages/\n    └── billing/src/\n        └── webhook.ts\n```",
        "```\npackages/billing/\n  src/    # sources\n    index.ts\n    webhook.ts\n```",
    ],
)
def test_a_removed_file_is_an_error_that_names_the_commit(monorepo, findings, text):
    monorepo.write("AGENTS.md", f"# Map\n\n{text}\n")
    assert findings(monorepo) == []
    commit = remove(monorepo, WEBHOOK)
    [found] = findings(monorepo)
    assert (found.level, found.path) == ("error", "AGENTS.md")
    assert commit in found.message
    assert "web" in monorepo.read("AGENTS.md").split("\n")[found.line - 1]


def test_what_only_looks_dead_is_no_error(monorepo, findings):
    for path in ("dist/app.js", "origin/main", "api/orders", "tsconfig.json", "old/notes.txt"):
        monorepo.write(path, path)
    monorepo.git("add", "-f", "dist")
    remove(monorepo, "dist", "origin", "api", "tsconfig.json", "old")
    monorepo.write("packages/billing/tsconfig.json", "{}")
    monorepo.write(
        "packages/billing/AGENTS.md",
        """\
The build writes `dist/app.js` and `.git/shop/cache/`. See `docs/guide.md` or `/docs/guide.md`.
Import `@shop/core`, `example.com/x/y.go` or `./src/index.js`; keys are in `~/.shop/config.toml`.
Each package has a `src/index.ts` and a `src/<name>/view.ts`, with `.snap` files and `**/*.ts`.
It is read/write and sync/async, on `/api/orders`. Upstream's `core/src/io.rs` does the same.
Do not create `old/notes.txt`. The file `old/notes.txt` was removed. Ask @sam or sam@example.com.
Run `shop load <old/notes.txt>`.
See [the site](https://example.com/gone.md), [a page](/pricing) and [issues](../../../../issues).

```python
task = "old/notes.txt"
```

```
example-package/
  package.json
  vite.config.ts
  worker.ts
  public/
```
""",
    )
    assert findings(monorepo) == []


def test_a_path_that_never_existed_is_only_a_warning(monorepo, findings):
    monorepo.write(
        "AGENTS.md", "See `docs/setup.md`, `docs/my-page.md` and e.g. `docs/hello.md`.\n"
    )
    assert findings(monorepo) == []
    [found] = findings(monorepo, "map-unresolved")
    assert "docs/setup.md" in found.message


def test_a_name_of_the_kind_that_examples_use_counts_once_it_was_real(monorepo, findings):
    monorepo.write("src/foo.py", "")
    monorepo.write("docs/my notes.md", "Notes")
    monorepo.write("AGENTS.md", "See `src/foo.py` and `docs/my notes.md`.\n")
    remove(monorepo, "src", "docs/my notes.md")
    assert len(findings(monorepo)) == 2


def test_a_name_deleted_elsewhere_before_the_map_was_written_is_chance(monorepo, findings):
    monorepo.write("apps/web/settings.json", "{}")
    remove(monorepo, "apps/web/settings.json")
    monorepo.write("AGENTS.md", "Users keep theirs in `settings.json`.\n")
    assert findings(monorepo) == []


def test_a_built_folder_whose_ignore_rule_went_is_gone(monorepo, findings):
    monorepo.write("docs/.gitignore", "preview/\n")
    monorepo.write("AGENTS.md", "The site is built into `docs/preview/`.\n")
    commit = remove(monorepo, "docs/.gitignore")
    [found] = findings(monorepo)
    assert f"stopped ignoring it in {commit}" in found.message


def test_a_diagram_reports_a_folder_and_not_what_was_in_it(monorepo, findings):
    monorepo.write(
        "AGENTS.md", "```\napps/\n└── web/\n    └── package.json\npackages/\ndocs/\n```\n"
    )
    remove(monorepo, "apps")
    assert [found.line for found in findings(monorepo)] == [2]


def test_links_anchors_and_imports_need_no_history(monorepo, findings):
    monorepo.write(
        "AGENTS.md",
        "# Map\n\n[ok](docs/guide.md#first-steps) [ok](#map)\n[a](docs/guide.md#first-step)\n"
        "[b](docs/gone.md)\n@docs/rules.md\n",
    )
    anchor, link, imported = findings(monorepo)
    assert (anchor.line, link.line, imported.line) == (4, 5, 6)
    assert "#first-steps" in anchor.hint


def test_skills_and_named_docs_are_read_but_not_records_or_other_docs(monorepo, findings):
    monorepo.write("AGENTS.md", "Read [this](docs/guide.md) and CHANGELOG.md.\n")
    for path in ("docs/guide.md", "docs/other.md", "CHANGELOG.md", ".agents/skills/pay/SKILL.md"):
        monorepo.write(path, f"See `{WEBHOOK}`.\n")
    remove(monorepo, WEBHOOK)
    assert [found.path for found in findings(monorepo)] == [
        ".agents/skills/pay/SKILL.md",
        "docs/guide.md",
    ]


def test_a_linked_adapter_and_a_repeated_reference_give_one_finding(monorepo, findings):
    monorepo.write("AGENTS.md", f"@CLAUDE.md\n\n`{WEBHOOK}`\n\n`{WEBHOOK}`\n")
    (monorepo.root / "CLAUDE.md").symlink_to("AGENTS.md")
    remove(monorepo, WEBHOOK)
    assert [found.place for found in findings(monorepo)] == ["AGENTS.md:3"]


def test_a_path_through_a_linked_folder_exists(monorepo, findings):
    (monorepo.root / "manual").symlink_to("docs")
    monorepo.write("AGENTS.md", "[The guide](manual/guide.md)\n")
    assert findings(monorepo) == []


def test_a_link_out_of_the_repository_is_not_read(monorepo, findings, tmp_path):
    (tmp_path / "private.md").write_text("[secret](nowhere.md)\n")
    (monorepo.root / "AGENTS.md").symlink_to(tmp_path / "private.md")
    assert findings(monorepo) == []


def test_an_uncommitted_deletion_counts(monorepo, findings):
    monorepo.write("AGENTS.md", f"`{WEBHOOK}`\n")
    (monorepo.root / WEBHOOK).unlink()
    [found] = findings(monorepo)
    assert "removed by this change" in found.message


def test_a_comment_silences_one_finding(monorepo, findings):
    monorepo.write(
        "AGENTS.md",
        "[a](a.md) <!-- handover:ignore -->\n\n<!-- handover:ignore -- planned -->\n[b](b.md)\n\n"
        "[c](c.md) and [d](d.md) <!-- handover:ignore c.md -->\n\n[e](e.md)\n",
    )
    assert [found.message.split("`")[1] for found in findings(monorepo)] == ["d.md", "e.md"]


def test_a_shallow_clone_says_what_it_could_not_check(monorepo, findings):
    monorepo.write("AGENTS.md", "See `apps/web/src/index.ts`.\n")
    remove(monorepo, "apps")
    clone = monorepo.clone("shallow", "--depth=1")
    assert findings(clone) == []
    assert "apps/web/src/index.ts" in findings(clone, "map-unresolved")[0].message
    assert "--unshallow" in findings(clone, "map-history")[0].hint


def test_crlf_a_bom_and_other_bytes_change_nothing(monorepo, findings):
    monorepo.write(
        "AGENTS.md", b"\xef\xbb\xbf```sh\r\nnpm run gone\r\n```\r\n\xff [x](caf\xc3\xa9.md)\r\n"
    )
    assert [found.line for found in findings(monorepo)] == [2, 4]


def test_a_repository_without_commits_can_be_audited(empty_repo, findings):
    empty_repo.write("AGENTS.md", "[x](gone.md) and `src/new.py`\n")
    assert len(findings(empty_repo)) == 1


def test_docs_that_no_map_names_are_checked_on_request(monorepo):
    monorepo.write("docs/other.md", "[x](gone.md)\n")
    found = monorepo.json("map", "audit", "--also", "docs", code=1)["findings"]
    assert found[0]["path"] == "docs/other.md"
    monorepo.handover("map", "audit", "--also", "manual", code=2)


@pytest.mark.parametrize(
    "text",
    [
        f"Do not use raw SQL outside `{WEBHOOK}`.",
        f"Do not commit without running `{WEBHOOK}`.",
        f"The old API lives in `{WEBHOOK}`.",
        f"If the cache does not exist, `{WEBHOOK}` builds it.",
        f"`{WEBHOOK}` drops sessions that are no longer valid.",
        "Never release without `npm run seed`.",
    ],
)
def test_a_sentence_older_than_a_removal_does_not_excuse_it(monorepo, findings, text):
    monorepo.write("AGENTS.md", f"{text}\n")
    monorepo.commit()
    monorepo.write("package.json", "{}")
    monorepo.git("rm", "-q", WEBHOOK)
    assert len(findings(monorepo)) == 1
    monorepo.commit()
    assert len(findings(monorepo)) == 1


@pytest.mark.parametrize("file", ["AGENTS.md", "apps/web/AGENTS.md"])
def test_a_sentence_that_tells_of_a_removal_or_forbids_a_file_is_right(monorepo, findings, file):
    forbidding = f"Do not create `a.ts`, `b.ts` or `{WEBHOOK}`.\n\n"
    monorepo.write("AGENTS.md", forbidding)
    monorepo.commit()
    monorepo.write(file, f"{forbidding}`{WEBHOOK}` and `npm run seed` were removed.\n")
    monorepo.write("package.json", "{}")
    monorepo.git("rm", "-q", WEBHOOK)
    assert findings(monorepo) == []
    monorepo.commit()
    assert findings(monorepo) == []


def test_a_tools_file_needs_no_extension(monorepo, findings):
    monorepo.write("Dockerfile", "FROM node\n")
    monorepo.write("AGENTS.md", "The image is built from `Dockerfile`. We have a `Procfile`.\n")
    remove(monorepo, "Dockerfile")
    [found] = findings(monorepo)
    assert "`Dockerfile` is gone" in found.message


def test_an_example_that_is_newer_than_a_removal_never_meant_that_file(monorepo, findings):
    monorepo.git("rm", "-q", "packages/billing/src/webhook.ts")
    monorepo.commit()
    monorepo.write("AGENTS.md", "Name it plainly (e.g., `packages/billing/src/webhook.ts`).\n")
    assert findings(monorepo) == []


def test_a_folder_that_is_missing_deep_inside_a_real_one_is_a_warning(monorepo, findings):
    monorepo.write("AGENTS.md", "- `apps/web/src/desktop/views/`: the desktop's code\n")
    assert len(findings(monorepo, "map-unresolved")) == 1
