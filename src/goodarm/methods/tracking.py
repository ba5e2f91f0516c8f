"""C-tracking (Garivier and Kaufmann): turn a stream of weights into trials."""

from goodarm.core.answers import NO_ARM
from goodarm.core.arrays import Floats, Ints
from goodarm.core.scans import At, Each, add_to, argmax
from goodarm.core.tally import Tally


def _arrears(at: At, owed: Floats, counts: Ints) -> Each:
    return owed[at] - counts[at]


def track(owed: Floats, weights: Floats, tally: Tally) -> int:
    """Add the weights to `owed`, which starts as ones, and return the arm that is furthest behind it."""
    add_to(owed, weights, 1)
    return argmax(_arrears, len(owed), NO_ARM, (owed, tally.counts))
