"""The command line: thin shells over the public interface, one file a command."""

from goodarm.cli.app import main

__all__ = ["main"]
