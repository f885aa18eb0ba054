name: handover
description: Require a handover entry for a pull request's work, and summarise what it leaves behind.
branding:
  icon: book-open
  color: blue

inputs:
  base:
    description: The revision to compare with. By default, the pull request's base branch.
    default: ""
  check:
    description: Set to `false` to install handover and do nothing else.
    default: "true"
  summary:
    description: Set to `false` to keep the knowledge report out of the job summary.
    default: "true"

outputs:
  handover:
    description: The path of the installed `handover` program.
    value: ${{ steps.install.outputs.handover }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false

    - id: install
      name: Install handover
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      # -I keeps the pull request's files from being imported in place of venv or pip.
      run: |
        venv="$RUNNER_TEMP/handover"
        "$PYTHON" -I -m venv "$venv"
        bin="$venv/bin"
        [ -d "$bin" ] || bin="$venv/Scripts"
        "$bin/python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        echo "handover=$bin/handover" >> "$GITHUB_OUTPUT"

    - id: check
      name: Check the entries
      if: inputs.check == 'true'
      shell: bash
      env:
        HANDOVER: ${{ steps.install.outputs.handover }}
        BASE: ${{ inputs.base }}
      # Anyone can write the description, so no shell sees it: `check` reads the event's file.
      run: |
        if [ -z "$BASE$GITHUB_BASE_REF" ]; then
          echo "::error title=handover::This is not a pull request, so set the input 'base'."
          exit 2
        fi
        # After a forced push no branch holds the old tip, so the checkout lacks it.
        if [[ $BASE =~ ^[0-9a-f]{40,}$ && $BASE == *[^0]* ]] && ! git cat-file -e "$BASE"; then
          git fetch --quiet origin "$BASE" || true
        fi
        "$HANDOVER" check --base="${BASE:-origin/$GITHUB_BASE_REF}" --format github

    - id: summary
      name: Write the knowledge report
      if: ${{ !cancelled() && steps.check.outcome != 'skipped' && inputs.summary == 'true' }}
      shell: bash
      env:
        HANDOVER: ${{ steps.install.outputs.handover }}
        BASE: ${{ inputs.base }}
      # The check alone decides whether the job passes.
      run: |
        "$HANDOVER" report --base="${BASE:-origin/$GITHUB_BASE_REF}" >> "$GITHUB_STEP_SUMMARY" ||
          echo "::notice title=handover::No knowledge report was written."
