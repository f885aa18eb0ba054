#!/bin/sh
# Plays the whole loop in a scratch repository, with the `handover` on PATH.
# It stops at the first step that does not do what it should.
set -eu

if [ -z "${DEMO_SCRATCH-}" ]; then
	# Start again in a throwaway home folder, without your git settings or any agent's variables.
	scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
	env -i PATH="$PATH" LANG=C.UTF-8 HOME="$scratch" GIT_CONFIG_NOSYSTEM=1 \
		HANDOVER_KINGFISHER=off DEMO_SCRATCH="$scratch" sh "$0"
	exit
fi

step() { printf '\n\n━━ %s\n' "$1"; }
run() {
	printf '\n$ %s\n' "$1"
	eval "$1" >"$HOME/output" 2>&1 && status=0 || status=$?
	cat "$HOME/output"
	[ "$status" = "${2-0}" ]
}
shows() { grep -q "$1" "$HOME/output"; }

cp "$(dirname "$0")/session.jsonl" "$HOME/"
git config --global user.name "Sam Example"
git config --global user.email sam@example.com
git init --quiet --initial-branch=main "$HOME/shop"
cd "$HOME/shop"
mkdir -p packages/billing packages/auth
echo 'def deliver(event): ...' >packages/billing/webhooks.py
printf 'def read(pipe):\n    return pipe.read()[:2000]\n' >packages/auth/session.py
echo 'def log_in(user): ...' >packages/auth/login.py
echo '# Billing' >packages/billing/AGENTS.md
echo 'packages/billing/ @shop/payments' >CODEOWNERS
git add --all
git commit --quiet --message "Start the shop"

step "1. Set up"
run 'handover init'
run 'git add --all && git commit --quiet -m "Set up handover"'

step "2. Work without an entry is refused"
run 'git switch --quiet -c retry-webhooks'
echo 'PAUSES = [60, 600, 3600]' >packages/billing/retries.py
run 'git add --all && git commit --quiet -m "Retry failed webhooks"' 1
shows 'handover add'
run 'handover add --completed "Failed webhooks are retried for a day, with growing pauses."'
run 'git commit --quiet -m "Retry failed webhooks"'

step "3. Keep what the session learnt"
run 'handover compact ../session.jsonl'
run 'handover apply --all'
run 'git add --all && git commit --quiet -m "Record what the session learnt"'
run 'cat .handover/pending/*.md'

step "4. The next session starts with a brief"
run 'handover brief packages/billing'
shows 'Postgres'

step "5. A warning arrives unasked when an agent opens its file"
run 'handover amend --warning "Long replies are cut: \`session.read\` keeps 2000 bytes."'
run 'git commit --quiet -m "Record a warning"'
cat >"$HOME/read.json" <<'END'
{"session_id": "next", "hook_event_name": "PostToolUse", "tool_name": "Read",
 "tool_input": {"file_path": "packages/auth/session.py"}}
END
run 'handover hook tool --agent claude <../read.json'
shows 'Long replies are cut'

step "6. Whoever changes that code is asked whether it is still true"
printf 'def read(pipe):\n    return pipe.read()\n' >packages/auth/session.py
run 'handover add --completed "Replies are no longer cut."'
shows 'still true?'
warning=$(sed -n 's/.*handover close //p' "$HOME/output")
run 'handover verify'
shows 'changed'
run "handover close $warning --why 'Nothing is cut now.'"
run 'git add --all && git commit --quiet -m "Keep long replies"'

step "7. The report for the pull request"
run 'handover report'
shows 'Failed webhooks are retried'
run 'handover check --base main'
run 'git switch --quiet main && git merge --quiet retry-webhooks && handover fold'
shows 'packages/billing/HANDOVER.md'
