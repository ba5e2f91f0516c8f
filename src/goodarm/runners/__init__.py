"""Run a study's trials automatically: on a function, an executor or a command."""
