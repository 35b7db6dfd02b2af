name: tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the upgrade tests build the released versions
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: tests/run
      - run: .ci/lowest
        if: matrix.os == 'ubuntu-latest' && matrix.python == '3.11'
      - run: .venv/bin/ruff check . && .venv/bin/mypy --strict && .venv/bin/lint-imports
