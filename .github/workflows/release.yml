name: Release

# A tag drafts a release. A run by hand only builds the files. Nothing is published to npm or PyPI.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # Each is built on its own platform, so that it can be tried there. `target` is its name in VS Code and in Node.
        include:
          - { target: linux-x64, runner: ubuntu-22.04 }
          - { target: linux-arm64, runner: ubuntu-22.04-arm }
          - { target: darwin-x64, runner: macos-15-intel }
          - { target: darwin-arm64, runner: macos-15 }
          - { target: win32-x64, runner: windows-2022 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: astral-sh/setup-uv@v6
      - run: cargo build --release --locked
      - run: .github/workflows/package.sh target/release ${{ matrix.target }} dist
        env:
          TAG: ${{ github.ref_type == 'tag' && github.ref_name || '' }}
      # The npm package that users install is the same on every platform, and a release can hold it only once.
      - if: matrix.target != 'linux-x64'
        run: rm dist/compaction-ls-"$(node -p 'require("./packages/npm/package.json").version')".tgz
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/*
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: sha256sum compaction[-_]ls-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" compaction[-_]ls-* SHA256SUMS --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
