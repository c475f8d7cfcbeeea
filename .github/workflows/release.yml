name: Release

on:
  push:
    tags: ["v*"]
  # A dry run on a branch: it builds all five platforms and publishes nothing.
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      # This also installs the release, and runs its hooks and skills in this runner's shells.
      - run: ./task package
      - uses: actions/upload-artifact@v7
        with:
          name: build-${{ matrix.os }}
          path: dist/release
          if-no-files-found: error

  gather:
    needs: package
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - uses: actions/download-artifact@v8
        with:
          pattern: build-*
          path: dist/builds
      - run: ./task package:gather dist/release dist/builds/*
      - run: ruby -c dist/release/debrief.rb
      - uses: actions/upload-artifact@v7
        with:
          name: release
          path: dist/release
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: gather
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
      id-token: write
      attestations: write
      artifact-metadata: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: release
          path: dist/release
      # On most plans GitHub attests only for public repositories.
      - if: ${{ !github.event.repository.private }}
        uses: actions/attest@v4
        with:
          subject-path: dist/release/*
      - run: gh release create "$GITHUB_REF_NAME" dist/release/* --verify-tag --generate-notes --prerelease="$IS_PRERELEASE"
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          IS_PRERELEASE: ${{ contains(github.ref_name, '-') }}
