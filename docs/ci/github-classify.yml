# Fails a pull request whose merges lost somebody's work. Make it a required check.
name: Classify merges
on: pull_request
permissions:
  contents: read
jobs:
  classify:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - name: Install Merge Lane
        env:
          LANE_SOURCE: ${{ vars.LANE_SOURCE }}
        run: pipx install "$LANE_SOURCE"
      - name: Classify
        env:
          BASE: ${{ github.base_ref }}
        run: git lane classify --format github --ref "refs/heads/$BASE" "origin/$BASE..HEAD"
