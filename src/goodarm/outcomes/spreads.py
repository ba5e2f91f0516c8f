"""How far results within a range can spread."""

import numpy as np

from goodarm.core.arrays import Flags, Floats, Ints
from goodarm.outcomes.base import Outcome


def cannot_spread(outcome: Outcome, means: Floats, sds: Floats, times: Floats | Ints) -> Flags:
    """Say of each summary whether no results in a bounded outcome's range have its mean and standard deviation."""
    slack = (outcome.high - outcome.low) / 200  # for rounding
    room = (means - outcome.low + slack) * (outcome.high - means + slack)
    return np.asarray(np.maximum(sds - slack, 0) ** 2 * (times - 1) > 1.05 * room * times)
