name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - run: ./task check
      - run: ./task test
      # The tests have packaged this machine's release.
      - uses: ./.github/actions/install
        with:
          base-url: dist/release
      - run: debrief --version

  clients:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - run: ./task test:browser
      - run: ./task test:clients
