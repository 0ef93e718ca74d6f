name: Tests

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 5 * * 1" # A new release of a dependency can break an install without any commit here.

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
          cache: pip
          cache-dependency-path: requirements-dev.txt
      - run: make lint
        if: runner.os == 'Linux'
      - name: Add the second loopback address that the tests of the plugin page use
        run: sudo ifconfig lo0 alias 127.0.0.2
        if: runner.os == 'macOS'
      - run: make test
      - run: make test-wheel
      # The other slow tests need root and the programs of .ci/parts. `.ci/run` runs them.
      - run: make test-slow ARGS=tests/shipping/test_installed.py
      - run: make test-slow ARGS=tests/shipping/test_macos.py
        if: runner.os == 'macOS'
