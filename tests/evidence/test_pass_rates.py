"""Results that are all 0 or 1 take a shortcut through the bets on two bounded arms."""

import numpy as np
import pytest

from goodarm.evidence import bounded_pairs
from goodarm.evidence.rule import PRIORS


class Problem:
    pairs, delta, heuristic = 3, 0.05, False


@pytest.mark.parametrize("mean", [0.001, 0.2, 0.5, 0.97])
@pytest.mark.parametrize(("ones", "zeros"), [(0, 9), (7, 0), (30, 70), (600, 400), (40, 9000)])
def test_it_gives_the_same_evidence_and_its_ceiling_is_no_lower(ones, zeros, mean):
    state, histogram = bounded_pairs._start(Problem, PRIORS), np.zeros(PRIORS.points)
    histogram[[0, -1]] = zeros, ones
    evidence = bounded_pairs._log_evidence_from_ends(state, ones, zeros, mean)
    assert evidence == pytest.approx(bounded_pairs._log_evidence(state, state.above, histogram, mean))
    assert evidence == pytest.approx(bounded_pairs._log_evidence(state, state.below, histogram[::-1], mean))
    assert bounded_pairs._ceiling_from_ends(state, ones, zeros, mean) >= evidence - 1e-9
