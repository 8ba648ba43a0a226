rules:
  # It asks for `uses: $/`, which actionlint doesn't know yet. And review.yml means the Action that it checked out.
  self-repository:
    disable: true
