name: Review

on:
  pull_request:
    types: [opened, reopened, synchronize, ready_for_review]

permissions: {}

concurrency:
  group: review-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    name: Review
    runs-on: ubuntu-latest
    timeout-minutes: 40
    permissions:
      contents: read
      pull-requests: write # posts the review
      actions: read # a push reuses the last review
    steps:
      # The base's Action does the review, so that a change which breaks the Action still gets one.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.base_ref }}
          persist-credentials: false
      - uses: ./
        with:
          api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          model: ${{ secrets.ANTHROPIC_API_KEY == '' && 'none' || '' }}
          exclude: benchmark/cases/**
