- id: handover-commit-msg
  name: handover
  description: Refuse a commit of work that has no handover entry.
  entry: handover hook commit-msg
  language: python
  stages: [commit-msg]
  always_run: true
  # pre-commit hides what a passing hook prints, and that is where the warnings are.
  verbose: true
  minimum_pre_commit_version: "3.2.0"

- id: handover-pre-push
  name: handover
  description: Refuse a push of work that has no handover entry.
  entry: handover hook pre-push
  language: python
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: "3.2.0"
