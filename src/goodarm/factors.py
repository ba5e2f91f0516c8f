"""What arms have in common: the level of each factor that each one has."""

from typing import Any, NamedTuple

import numpy as np

from goodarm.core.arrays import Ints


class Factors(NamedTuple):
    """The arms' factors. Only steering and unproven estimates rest on them.

    Attributes:
        levels: Each factor's. If they are all numbers, they are in rising order.
        codes: A row for each factor, with each arm's place among its levels. The arms are in the user's order.
    """

    names: tuple[str, ...] = ()
    levels: tuple[tuple[Any, ...], ...] = ()
    codes: Ints = np.zeros((0, 0), np.int64)

    def is_numeric(self, factor: int) -> bool:
        """Say whether a factor's levels are numbers, so that neighbours are likely to be alike."""
        return all(isinstance(level, int | float) and not isinstance(level, bool) for level in self.levels[factor])


NO_FACTORS = Factors()
