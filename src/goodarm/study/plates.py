"""Where each trial of a batch lies on a plate."""

from bisect import bisect_left, bisect_right
from string import ascii_uppercase
from typing import NamedTuple

from goodarm.study.ledger import Ledger

# The standard microplates, from 6 wells to 1,536, as rows and columns.
_SHAPES = ((2, 3), (3, 4), (4, 6), (6, 8), (8, 12), (16, 24), (32, 48))
ROW_NAMES = (*ascii_uppercase, *(f"A{letter}" for letter in "ABCDEF"))
LARGEST = 1536


class Well(NamedTuple):
    """A place on one of a batch's plates. All three count from 0."""

    plate: int
    row: int
    column: int

    @property
    def name(self) -> str:
        """Its row's letter and its column's number, such as B7."""
        return f"{ROW_NAMES[self.row]}{self.column + 1}"


class Plate(NamedTuple):
    """The trials with these `ids`, of a batch that may take several plates. `number` is its block's, if it is one."""

    number: int
    ids: range
    batch: range
    time: float | None


def plates_of(number: int, batch: range, time: float | None) -> list[Plate]:
    """Return the plates that hold a batch."""
    return [Plate(number, batch[start : start + LARGEST], batch, time) for start in range(0, len(batch), LARGEST)]


def plate_shape(size: int) -> tuple[int, int]:
    """Return the rows and columns of the smallest standard plate that holds a batch, or else of the largest."""
    return next((shape for shape in _SHAPES if shape[0] * shape[1] >= size), _SHAPES[-1])


def well_of(place: int, size: int) -> Well:
    """Return the well of a batch's trial. They go row by row in the order of their ids, and on to further plates.

    >>> well_of(13, 96).name
    'B2'
    """
    rows, columns = plate_shape(size)
    plate, within = divmod(place, rows * columns)
    return Well(plate, *divmod(within, columns))


def well_in_block(ledger: Ledger, row: int) -> str:
    """Name the well of a trial that was asked for in a study with blocks, where a block's rows lie together."""
    block = ledger.strata[row]
    first, stop = bisect_left(ledger.strata, block), bisect_right(ledger.strata, block)
    well = well_of(row - first, stop - first)
    return well.name + f" of plate {well.plate + 1}" * (stop - first > LARGEST)
