# Add to .gitlab-ci.yml, and turn on "Pipelines must succeed".
# Replace HOST, OWNER and VERSION with the place and the tag that you take handover from.
handover:
  image: python:3.13
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  before_script:
    - pip install --quiet "git+https://HOST/OWNER/handover.git@VERSION"
  script:
    - base="$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - git fetch --quiet origin "+refs/heads/$base:refs/remotes/origin/$base"
    - handover check --base "origin/$base"
