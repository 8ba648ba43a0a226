"""The benchmark command: suites and graders."""
