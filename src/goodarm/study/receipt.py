"""What came of giving a study a file."""

from dataclasses import dataclass

from goodarm.errors import counted


@dataclass(frozen=True)
class Receipt:
    """What came of giving a study a file.

    Attributes:
        added: How many results were new.
        known: How many the study already had.
        empty: How many cells held no result.
        notes: What was picked, passed over or looks wrong, as sentences.
    """

    added: int
    known: int
    empty: int
    notes: list[str]

    def __str__(self) -> str:
        rest = [f"{count:,} {what}" for count, what in ((self.known, "already known"), (self.empty, "empty")) if count]
        return f"Took {counted(self.added, 'new result')}" + (f" ({', '.join(rest)})." if rest else ".")
