# The README's test command, from a bare Python, on the three systems that classes use.
name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    name: ${{ matrix.system }}, Python ${{ matrix.python }}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    strategy:
      fail-fast: false # a failure on one system says nothing about the others
      matrix:
        include:
          - { system: ubuntu-latest, python: "3.11" }
          - { system: ubuntu-latest, python: "3.13" }
          - { system: ubuntu-latest, python: "3.14" }
          - { system: windows-latest, python: "3.12" }
          # A Mac runner reports a GPU (MPS), and then fails to use it.
          - { system: macos-latest, python: "3.13", options: '-m "not gpu"' }
    env:
      PIP_NO_CACHE_DIR: "1" # Linux's torch is several GB, and a runner's disk is small
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      # `python` is the one just set up on every system; Windows' `py` may choose another.
      - run: python scripts/start.py test ${{ matrix.options }}
