name: macOS sandbox

on:
  push:
    branches: [main]
  pull_request:
    paths: [reviewer/sandbox/**, tests/sandbox/**, requirements/**, .github/workflows/macos.yml]

permissions:
  contents: read

jobs:
  canaries:
    name: Canaries
    runs-on: macos-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: make setup
      - run: .venv/bin/pytest tests/sandbox/test_canaries.py
        env:
          REQUIRE_SANDBOX: sandbox-exec
