"""`goodarm export`."""

import io
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from goodarm.cli.options import Storage, option
from goodarm.cli.output import say
from goodarm.errors import StorageError
from goodarm.wording import counted, printable, quote

if TYPE_CHECKING:
    import polars

_MOST_PLACES = 10


def export(
    storage: Storage,
    *,
    out: Annotated[str | None, option("--out", "FILE", "Write a new .csv, .xlsx or .jsonl file instead.")] = None,
) -> None:
    """Print every trial and result as CSV. Of a damaged study, print all that is sound and exit with 1.

    Example:

    goodarm export screen.db --out screen.csv
    """
    from goodarm.storage.log import DamageError
    from goodarm.study import Study

    try:
        with Study.open(storage) as study:
            table = study.export()
    except DamageError as damage:
        from goodarm.study.files.salvage import salvaged

        table, lost = salvaged(storage)
        if table.is_empty():
            raise StorageError(
                f"{str(damage).partition(' Restore it')[0]} No result can be saved. Restore a backup."
            ) from None
        _write(table, out)
        raise StorageError(_account(lost)) from None
    _write(table, out)


def _account(lost: Sequence[int]) -> str:
    if not lost:
        return (
            "The study is damaged, though every entry that it still has is sound. Check that the last results are here."
        )
    places = ", ".join(map(str, lost[:_MOST_PLACES])) + ", …" * (len(lost) > _MOST_PLACES)
    return (
        f"The study is damaged, and this table lacks {len(lost):,} of its log's entries ({places}). "
        "Results and corrections may be missing: check it against your own records."
    )


def _write(table: "polars.DataFrame", out: str | None) -> None:
    from goodarm.tables.write import csv_text, write_table

    if out is not None:
        write_table(table, out)
        say(f"Wrote {counted(len(table), 'row')} to {quote(out)}.")
    elif sys.stdout.isatty():
        print("\n".join(map(printable, csv_text(table).split("\n"))), end="")
    else:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # A program reads this, so names must arrive unchanged whatever the locale.
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
        print(csv_text(table), end="")
