# Fails when a routine gives a wrong answer, or its cycles or bytes grow. Copy it to
# .github/workflows/, and commit the file that `present-bench run configs/ --export base.json` writes.
name: Cycles and bytes

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  # PLACEHOLDERS: the GitHub repository that you get present-bench from, and the tag of a release.
  BENCH_REPOSITORY: OWNER/REPOSITORY
  BENCH_TAG: vX.Y.Z

jobs:
  gate:
    # A fixed system has a fixed avr-gcc, and figures for C depend on the compiler.
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
      - name: Install avr-gcc, which only C and C++ need
        run: sudo apt-get update && sudo apt-get install -y gcc-avr avr-libc
      - name: Install present-bench
        working-directory: ${{ runner.temp }}
        run: |
          name=present-bench-x86_64-unknown-linux-gnu
          curl -fsSLO "https://github.com/$BENCH_REPOSITORY/releases/download/$BENCH_TAG/$name.tar.gz"
          tar xzf "$name.tar.gz"
          echo "$PWD/$name" >> "$GITHUB_PATH"
      - run: present-bench run configs/ --baseline base.json --tolerance 1 --format md >> "$GITHUB_STEP_SUMMARY"
