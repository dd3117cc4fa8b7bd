.lane:
  image: python:3.12-bookworm
  variables:
    GIT_DEPTH: "0"
    GIT_STRATEGY: clone
  before_script:
    - pip install "$LANE_SOURCE"

# Fails a merge request whose merges lost somebody's work.
lane-classify:
  extends: .lane
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - base=$CI_MERGE_REQUEST_TARGET_BRANCH_NAME
    - git fetch origin "+refs/heads/$base:refs/remotes/origin/$base"
    - git lane classify --ref "refs/heads/$base" "origin/$base..HEAD"

# Merges the target into the merge request's branch through the lane, and pushes the result.
# The runner must let the job create user namespaces, for bubblewrap.
lane-resolve:
  extends: .lane
  needs: []
  resource_group: lane-$CI_COMMIT_REF_SLUG
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_PROJECT_ID
      when: manual
      allow_failure: true
  variables:
    LANE_SETTINGS: |
      version = 1
      resolver = "fixer"
      reviewer = "second"
      agents.fixer = { kind = "api", provider = "anthropic", model = "$LANE_MODEL" }
      agents.second = { kind = "api", provider = "anthropic", model = "$LANE_MODEL" }
  before_script:
    - apt-get update && apt-get install -y bubblewrap
    - pip install "$LANE_SOURCE"
    # Install here what the policy's checks need.
  script:
    - mkdir -p .git/lane
    - printf '%s\n' "$LANE_SETTINGS" > .git/lane/config.toml
    - git config user.name "Merge Lane"
    - git config user.email lane@localhost
    - git fetch origin '+refs/heads/*:refs/remotes/origin/*'
    - git switch -C "$CI_MERGE_REQUEST_SOURCE_BRANCH_NAME" "origin/$CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"
    - git lane run "origin/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - |
      git -c credential.helper= -c credential.helper='!f() { echo username=lane; echo "password=$LANE_PUSH_TOKEN"; }; f' \
        push "$CI_PROJECT_URL.git" HEAD

# For a branch that the lane pushes to directly. Set the variable LANE_SEALED_BRANCH to its name.
lane-verify:
  extends: .lane
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $LANE_SEALED_BRANCH && $CI_COMMIT_BRANCH == $LANE_SEALED_BRANCH
  script:
    - git fetch origin '+refs/lane/seals/*:refs/lane/remotes/origin/seals/*'
    - git merge-base --is-ancestor "$CI_COMMIT_BEFORE_SHA" HEAD
    - git lane verify --target "$CI_COMMIT_BRANCH" "$CI_COMMIT_BEFORE_SHA..HEAD"
