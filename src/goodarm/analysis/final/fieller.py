"""A lower bound on a ratio of two means (Fieller)."""

import numpy as np

from goodarm.core.arrays import Floats


def least_ratio(
    above: Floats | float, below: Floats | float, own: Floats | float, other: Floats | float, both: float = 0.0
) -> Floats:
    """Return the r from 0 up to which above − r·below > √(own − 2r·both + r²·other). It may be 0 or infinite."""
    with np.errstate(all="ignore"):
        # In units of `above` no product overflows, and the discriminant is expanded so that none cancels.
        unit = np.asarray(above, float)
        below, own, other, both = below / unit, own / unit**2, other / unit**2, both / unit**2
        root = below - both + np.sqrt(np.maximum(other + below**2 * own - 2 * below * both - own * other + both**2, 0))
        return np.where((unit > 0) & (own < 1), np.where(root > 0, (1 - own) / root, np.inf), 0.0)
