name: test
on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - name: Install what the tests need
        run: |
          sudo apt-get update
          sudo apt-get install --yes shellcheck strace
          command -v google-chrome || sudo snap install chromium
          go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.7
      - run: .ci/run
