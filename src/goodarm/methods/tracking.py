"""C-tracking (Garivier and Kaufmann): turn a stream of weights into trials."""

from goodarm.core.problem import NO_ARM, Floats, Ints
from goodarm.core.scans import At, Each, argmax, fill
from goodarm.core.tally import Tally


def _sum(at: At, owed: Floats, weights: Floats) -> Each:
    return owed[at] + weights[at]


def _arrears(at: At, owed: Floats, counts: Ints) -> Each:
    return owed[at] - counts[at]


def track(owed: Floats, weights: Floats, tally: Tally) -> int:
    """Add the weights to `owed`, which starts as ones, and return the arm that is furthest behind it."""
    fill(owed, _sum, (owed, weights))
    return argmax(_arrears, len(owed), NO_ARM, (owed, tally.counts))
