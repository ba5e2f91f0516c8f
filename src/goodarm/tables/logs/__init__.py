"""What evaluation and benchmark tools write, as a table with a row for each score."""

from goodarm.tables.logs.choices import chosen, incomplete
from goodarm.tables.logs.gathering import Logs, recognised

__all__ = ["Logs", "chosen", "incomplete", "recognised"]
