"""Track-and-Stop for a threshold, plain and sticky, against slow versions."""

import numpy as np
import pytest

import goodarm as ga
from goodarm.core.tally import count_trials, new_tally
from goodarm.methods.tracking import track
from tests.support.driving import steps

SOME_GOOD, NONE_GOOD = [-0.8, 0.3, -0.3, 0.6], [-0.9, -1.5, -0.6, -1.1]


def weights_for_none(means):
    return means**-2.0 / (means**-2.0).sum()


def test_tracking_gives_each_arm_its_share():
    tally, owed, arms = new_tally(2), np.ones(2), []
    tally.counts[:] = 1
    for _ in range(8):
        arms.append(track(owed, np.array([0.75, 0.25]), tally))
        count_trials(tally, arms[-1], 1)
    assert arms == [0, 0, 1, 0] * 2


@pytest.mark.parametrize("truth", [SOME_GOOD, NONE_GOOD])
def test_tas_explores_by_force_and_else_tracks_the_best_weights(truth):
    owed = np.ones(4)
    for counts, means, arm in steps("tas", truth, goal=ga.Above(0)):
        if counts.min() <= np.sqrt(counts.sum()) - 2:
            assert counts[arm] == counts.min()
            owed[arm] += 1
        else:
            owed += np.eye(4)[means.argmax()] if means.max() >= 0 else weights_for_none(means)
            assert (owed - counts)[arm] == pytest.approx((owed - counts).max())


@pytest.mark.parametrize("truth", [SOME_GOOD, NONE_GOOD])
@pytest.mark.parametrize(("order", "first"), [("ascending", 0), ("descending", -1)])
def test_sticky_tas_takes_the_first_plausible_arm_in_the_users_order(truth, order, first):
    owed, tracked = np.ones(4), 0
    for counts, means, arm in steps(f"sticky-tas:order={order}", truth, goal=ga.Above(0), trials=600):
        radii = np.sqrt(2 * np.log(counts.sum()) / counts)
        plausible = np.flatnonzero(means + radii >= max(0, (means - radii).max()))
        if len(plausible):
            assert arm == plausible[first]
            owed[arm] += 1
        else:
            owed += weights_for_none(means)
            tracked += 1
            assert (owed - counts)[arm] == pytest.approx((owed - counts).max())
    assert (tracked > 0) == (truth is NONE_GOOD)


def test_an_unknown_order_is_refused():
    with pytest.raises(ga.InputError, match="ascending"):
        ga.methods.StickyTas(order="up")
