"""One page of a long list, as static/list.js asks for it and draws it."""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, Field

from goodarm.wording import printable, shorten

PAGE_SIZE = 20
_LONGEST_CELL = 200


class Column(NamedTuple):
    """A heading, what it sorts by if anything, and the class of its cells."""

    title: str
    by: str | None = None
    kind: str = ""


class ListCell(NamedTuple):
    """A cell's text, and smaller text beneath it."""

    text: str
    aside: str = ""


class ListQuery(BaseModel):
    """A search and a place in what it finds. With `keep`, the rows with those keys stay, wherever they now belong."""

    search: str = Field("", max_length=1000)
    closest: bool = True  # the closest matches come first, whatever the order
    reverse: bool = False
    start: int = Field(0, ge=0)
    keep: list[Annotated[int, Field(ge=0)]] = Field([], max_length=PAGE_SIZE)

    def start_among(self, total: int) -> int:
        """Return where the page begins. One beyond the end gives way to the last."""
        return min(self.start, max(0, total - 1) // PAGE_SIZE * PAGE_SIZE)

    def page(
        self, columns: Sequence[Column], rows: list[dict[str, Any]], keys: list[int], total: int
    ) -> dict[str, Any]:
        """Return the answer, given the `keys` that belong on the page now."""
        return {
            "columns": [column._asdict() for column in columns],
            "rows": rows,
            "start": self.start if self.keep else self.start_among(total),
            "size": PAGE_SIZE,
            "total": total,
            "moved": [row["key"] for row in rows] != keys,
        }


def arm_cell(name: str, columns: dict[str, str]) -> ListCell:
    """Return an arm's name above its own columns, but for one that only repeats it."""
    return ListCell(printable(name), config_text({title: cell for title, cell in columns.items() if cell != name}))


def config_text(columns: dict[str, str]) -> str:
    """Return an arm's own columns in one line."""
    return printable(" · ".join(f"{title}: {shorten(cell, _LONGEST_CELL)}" for title, cell in columns.items()))
