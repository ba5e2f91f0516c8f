"""Results as they travel from a reader through the log to the evidence."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.core.groups import Group, grouped_with

# The column of a summary's standard deviation, which no outcome can name. Its value is a mean, and other rows have NaN.
SD = ""
NO_COLUMNS: Mapping[str, Any] = MappingProxyType({})


class Records(NamedTuple):
    """A row for each result, or for `times` equal ones, in the user's units.

    Attributes:
        strata: Each row's item or block.
        columns: What else is known of each row, by name.
    """

    arms: Ints
    values: Floats
    times: Ints
    strata: Ints
    columns: Mapping[str, Floats] = NO_COLUMNS

    @classmethod
    def of(cls, arms: Any, values: Any, times: Any, strata: Any, columns: Mapping[str, Any] = NO_COLUMNS) -> "Records":
        """Make records from lists. One number for `times` or `strata` stands for every row."""
        times, strata = (np.broadcast_to(np.asarray(each, np.int64), len(arms)) for each in (times, strata))
        named = {name: np.array(column, float) for name, column in columns.items()}
        return cls(np.asarray(arms, np.int64), np.array(values, float), times, strata, named)

    def only(self, rows: Any) -> "Records":
        """Return some of the rows."""
        columns = {name: column[rows] for name, column in self.columns.items()}
        return Records(self.arms[rows], self.values[rows], self.times[rows], self.strata[rows], columns)

    def groups(self) -> list[Group]:
        """Return each arm's values: the same whatever the order of the rows."""
        return grouped_with(self.columns.get(SD), self.arms, self.values, self.times, self.strata)


NO_RECORDS = Records.of((), (), (), ())
