# Include this from .gitlab-ci.yml, and turn on "Pipelines must succeed".

# GitLab heeds only a merge request's own pipeline. Without these rules that pipeline would hold
# this job alone, and your tests would no longer stop a merge. A `workflow` of yours replaces them.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

handover:
  # Any of your stages will do, as the job waits for no other.
  stage: test
  needs: []
  image: python:3.13
  inherit:
    default: [tags]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  before_script:
    - pip install --quiet "git+https://HOST/OWNER/handover.git@VERSION"
  script:
    # In a fork's pipeline `origin` is the fork, whose trunk may be behind or changed.
    - target="${CI_REPOSITORY_URL%"$CI_PROJECT_PATH.git"}$CI_MERGE_REQUEST_PROJECT_PATH.git"
    - base="$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - git fetch --quiet "$target" "+refs/heads/$base:refs/remotes/origin/$base"
    - handover check --base "origin/$base"
