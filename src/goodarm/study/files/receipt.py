"""What came of giving a study a file."""

from dataclasses import dataclass

from goodarm.wording import Message, counted, term


@dataclass(frozen=True)
class Receipt:
    """What came of giving a study a file.

    Attributes:
        added: How many results were new.
        known: How many the study already had.
        empty: How many cells held no result.
        notes: What was picked, passed over or looks wrong, as sentences.
        closed: How many trials it closed with no result, as failed or cancelled.
        replaced: How many earlier results no longer count, since these took their place.
        noted: How many trials gained a note and nothing else.
        read: What was read of a table of other results, in one line.
    """

    added: int
    known: int
    empty: int
    notes: list[str]
    closed: int = 0
    replaced: int = 0
    noted: int = 0
    read: str | None = None

    def __post_init__(self) -> None:
        vars(self).update(notes=[*map(Message, self.notes)], read=self.read and Message(self.read))

    def __str__(self) -> str:
        return str(Message(self))

    @property
    def marked(self) -> str:
        """Its sentence, for a shell to word."""
        others = {f"{term('failed')} or {term('cancelled')}": self.closed, "already known": self.known}
        others |= {"empty": self.empty, "with a new note": self.noted}
        rest = [f"{count:,} {what}" for what, count in others.items() if count]
        took = f"Took {counted(self.added, 'new result')}" + f" in place of {self.replaced:,}" * bool(self.replaced)
        return took + (f" ({', '.join(rest)})." if rest else ".")
