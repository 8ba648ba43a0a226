"""The servers and process runners that the tests and the benchmarks share.

model     ScriptedModel, and the replies that it can be told to give
github    FakeGitHub: git over HTTP, REST, GraphQL and the artifact service
repo      LocalRepo, a real work tree
cli       Cli, which runs the command line as a real process
action    Action, which runs the Action as a runner would
"""
