#!/bin/sh
# How release 0.1.0 made the sample repository. It ran in an empty folder, with a throwaway home
# that held demo/session.jsonl. `tests/release.py` then recorded the result.
set -eu

at() { faketime "2026-03-$1" sh -ec "$2"; }
id_of() { handover log --task "$1" --json | sed -n 's/^      "id": "\(.*\)",/\1/p'; }
write() { mkdir -p "$(dirname "$1")" && printf '%b\n' "$2" >"$1"; }

git init --quiet --initial-branch=main
write README.md '# Shop'
write AGENTS.md '# Shop\n\nRun `pytest`. The tax tables are in `packages/billing/tax.py`.'
write CODEOWNERS 'packages/billing/ @shop/payments'
write .claude/settings.json '{\n  "model": "opus"\n}'
write packages/billing/AGENTS.md '# Billing\n\nRun `pytest packages/billing`.'
write packages/billing/pyproject.toml '[project]\nname = "billing"\ndependencies = ["auth"]'
write packages/billing/webhooks.py 'import auth\n\ndef deliver(event): ...'
write packages/billing/tax.py 'RATE = 20'
write packages/auth/pyproject.toml '[project]\nname = "auth"'
write packages/auth/login.py 'def log_in(user): ...'
write packages/fax/send.py 'def send(page): ...'
write NOTES.md '# Log\n\n## 2026-02-02\n\n- Added the login page.\n\n### Next steps\n\n- Add a logout page.'
at '02 09:00' 'git add --all && git commit --quiet -m "Start the shop"'

# The user's own hooks: a program that is no shell script, and a link.
write .git/hooks/commit-msg '#!/usr/bin/env python3\nprint("own commit-msg hook")'
write .git/dispatch '#!/bin/sh\necho "own $(basename "$0") hook"'
chmod +x .git/hooks/commit-msg .git/dispatch
ln -s ../dispatch .git/hooks/pre-push
handover init --agent claude --agent codex --agent copilot --agent cursor --agent gemini --agent opencode
at '02 10:00' 'git add --all && git commit --quiet -m "Set up handover"'

write packages/fax/send.py 'def send(page, tries=2): ...'
at '03 10:00' 'handover add --task fax --completed "A fax is tried twice." --warning "The modem hangs up after a minute."
  git commit --quiet --all -m "Try a fax twice"'
at '04 09:00' 'handover archive --module packages/fax && git add --all && git commit --quiet -m "Archive the fax notes"'

write Makefile 'test:\n\tpytest'
at '05 10:00' 'handover add --task make --global --completed "One command runs the tests." --rule "Money is in whole cents."
  git add --all && git commit --quiet -m "Add a Makefile"'

write packages/billing/webhooks.py 'import auth\n\ndef deliver(event, tries=3): ...'
at '06 10:00' 'handover add --task tries --agent codex --completed "A webhook is tried three times." \
  --decision "Tries follow each other at once." --why "There is no queue." \
  --decision "Webhooks are signed with one key." --why "Merchants asked for it." \
  --todo "[high] Pause between tries." --todo "[low] Describe the retry header." --todo "Count the tries." \
  --warning "The sandbox in packages/billing/webhooks.py answers slowly." --validated "pytest: 11 passed" \
  --unverified "Behaviour under a clock change." --proposed "Record the signing key in an ADR."
  handover amend --strike t3 --rule "A webhook carries its event id."
  git commit --quiet --all -m "Try a webhook three times"'
# This leaves a dead path in AGENTS.md, for `map audit` to find.
git mv packages/billing/tax.py packages/billing/rates.py
write packages/billing/webhooks.py 'import auth\n\ndef deliver(event, tries=4): ...'
at '07 10:00' 'handover add --task rates --completed "The tax tables are called rates."
  git commit --quiet --all --no-verify -m "Rename the tax tables"'

git switch --quiet -c retry-webhooks
write packages/billing/retries.py 'PAUSES = [60, 600, 3600]'
tries=$(id_of tries)
at '09 14:00' "handover add --completed 'Failed webhooks are retried with growing pauses.' \
  --decision 'Tries are spread over a day.' --why 'Outages last hours.' --todo 'Show failed webhooks to merchants.' \
  --warning 'Pauses are in seconds.' --validated 'pytest: 12 passed' --unverified 'A week-long outage.' \
  --rule 'A retry keeps the first timestamp.' --proposed 'Record the pauses in an ADR.' \
  --closes $tries.t1 --supersedes $tries.d1
  git add --all && git commit --quiet -m 'Retry failed webhooks'
  handover compact ~/session.jsonl"
