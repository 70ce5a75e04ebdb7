name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    # The peers' versions, and so their known faults, are Debian 12's.
    container: rust:1.95-bookworm
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - run: bash .ci/run

  # The tests that need only Rust. `check` runs them on Linux.
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - run: rustup default 1.95
      - run: cargo test --locked --workspace --no-fail-fast

  hosts:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - run: rustup default 1.95
      - run: bash .ci/hosts

  semver:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      # The tool reads rustdoc's JSON, which changes with Rust.
      - run: rustup default 1.95
      - run: cargo install --locked --debug cargo-semver-checks@0.51.0
      - run: bash .ci/semver
