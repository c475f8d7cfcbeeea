name: Prices

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  compare:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - run: ./task prices --latest
      - name: Compare with the committed rate table
        run: |
          if ! git diff --exit-code -- core/history/rates; then
            echo "::error::Prices changed. Update the versions in tools/prices/sources.ts and run ./task prices."
            exit 1
          fi
