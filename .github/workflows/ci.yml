name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions: {}

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    name: Test
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt
      - run: scripts/fetch_corpus.py "$RUNNER_TEMP/corpus"
      - run: .ci/run
        env:
          IAMCHECK_CORPUS: ${{ runner.temp }}/corpus
          RUSTUP_TOOLCHAIN: "1.95"
