"""What a reading made of each column and row, noted as it goes, so that even a refused one can be shown."""

from dataclasses import dataclass, field

from goodarm.core.arrays import Floats, Ints
from goodarm.tables.table import Loaded


@dataclass
class ReadingTrace(Loaded):
    """Rows go by the numbers that a person sees.

    Attributes:
        jobs: What each column that is used holds.
        fates: By a word for what became of them, some rows. A later word overrules an earlier one.
        sources: The columns of results or counts.
        rows, numbers: The rows whose `sources` were read, and the number taken from each of those cells, or NaN.
        arms, by_row: The arms' names, and for each of `rows` an index into them, where a column names the arm.
        account: One line on what was read. It is set last, when nothing was refused.
        notes: What was picked, guessed or passed over.
        files: Of several tables, each one's own trace by its name, as far as the reading got. A tool's logs are one.
    """

    jobs: dict[str, str] = field(default_factory=dict)
    fates: dict[str, Ints] = field(default_factory=dict)
    sources: list[str] = field(default_factory=list)
    rows: Ints | None = None
    numbers: Floats | None = None
    arms: list[str] = field(default_factory=list)
    by_row: Ints | None = None
    account: str | None = None
    notes: list[str] = field(default_factory=list)
    files: dict[str, "ReadingTrace"] = field(default_factory=dict)

    def of_file(self, name: str) -> "ReadingTrace":
        """Start the trace of one of several tables."""
        self.files[name] = ReadingTrace()
        return self.files[name]

    def employ(self, **jobs: list[str]) -> None:
        """Note the columns of each job."""
        self.jobs |= {name: job for job, columns in jobs.items() for name in columns}
