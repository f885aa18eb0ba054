# Save as .github/workflows/handover-fold.yml. It keeps one pull request open that moves the
# pending entries into their ledgers, for a trunk that takes no direct pushes.
# Replace OWNER and VERSION, and `main` if your trunk has another name.
name: handover fold

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

concurrency: handover-fold

jobs:
  fold:
    runs-on: ubuntu-latest
    env:
      TRUNK: main
      BRANCH: handover/fold
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ env.TRUNK }}
          fetch-depth: 0
          # What the job's own token pushes starts no workflow, so required checks need another.
          token: ${{ secrets.HANDOVER_TOKEN || github.token }}
      - id: install
        uses: OWNER/handover@VERSION
        with:
          check: false
      - id: fold
        name: Fold, and open or update the pull request
        shell: bash
        env:
          HANDOVER: ${{ steps.install.outputs.handover }}
          GH_TOKEN: ${{ secrets.HANDOVER_TOKEN || github.token }}
        run: |
          git switch --force-create "$BRANCH"
          "$HANDOVER" fold
          git add --all
          open=$(gh pr list --head "$BRANCH" --base "$TRUNK" --json number,isCrossRepository \
            --jq 'map(select(.isCrossRepository | not))[0].number // empty')
          if git diff --cached --quiet; then
            [ -z "$open" ] || gh pr close "$open" --comment "Nothing is left to fold."
            exit 0
          fi
          git -c user.name="github-actions[bot]" \
            -c user.email="41898282+github-actions[bot]@users.noreply.github.com" \
            commit --message "Fold pending handover entries"
          git push --force origin "$BRANCH"
          [ -n "$open" ] || gh pr create --head "$BRANCH" --base "$TRUNK" \
            --title "Fold pending handover entries" \
            --body "Moves pending entries into their ledgers, unchanged. Merge it at any time."
