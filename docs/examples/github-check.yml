# In .github/workflows/. Make the `handover` job a required check.
name: handover

on:
  pull_request:
    # `edited`, because a `Handover-Skip:` line in the description changes the result.
    types: [opened, edited, reopened, synchronize]
  merge_group:

permissions:
  contents: read

jobs:
  handover:
    # Whatever enters a merge queue has passed already, and a skipped job counts as passed.
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: OWNER/handover@VERSION
