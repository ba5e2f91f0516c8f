import numpy as np
import pytest

import goodarm as ga
from tests.support.driving import drive, names, normal_arms, steps

MEANS = [0.7, 0.55, 0.5, 0.3, 0.0]
GOAL = ga.Above(0.5)


def z(counts, means):
    return np.sqrt(counts) * (means - 0.5)


@pytest.mark.parametrize("n0", [1, 3])
def test_apgai_tries_the_largest_z_after_n0_rounds(n0):
    for counts, means, arm in steps(f"apgai:n0={n0}", MEANS, goal=GOAL):
        if counts.min() < n0:
            assert counts[arm] == counts.min()
        else:
            assert arm == z(counts, means).argmax()


def test_forced_exploration_feeds_a_starved_arm():
    forced = 0
    for counts, means, arm in steps("apgai-fe", MEANS, goal=GOAL):
        if counts.min() <= np.sqrt(counts.sum()) - 5 / 2:
            forced += 1
            assert counts[arm] == counts.min()
        else:
            assert arm == z(counts, means).argmax()
    assert forced > 10


@pytest.mark.parametrize("seed", range(5))
def test_apgai_moss_follows_its_index_and_agrees_with_apgai_a_quarter_of_the_time(seed):
    clock = agreed = 0
    for rounds, (counts, means, arm) in enumerate(steps("apgai-moss", [0.4, 0.3, 0.45, 0, 0], goal=GOAL, seed=seed)):
        clock = counts.sum() if counts.sum() >= 1.05 * clock else clock
        index = means + np.sqrt(2 * np.maximum(0, np.log(clock / (5 * counts))) / counts)
        greedy = z(counts, means).argmax()
        assert arm == (greedy if agreed < rounds / 4 else index.argmax())
        agreed += arm == greedy


def test_uniform_goes_round_in_one_order():
    arms = [arm for _, _, arm in steps("uniform", MEANS, goal=GOAL, trials=25)]
    assert sorted(arms[:5]) == [0, 1, 2, 3, 4]
    assert arms == arms[:5] * 4


@pytest.mark.usefixtures("unchecked")
def test_apgai_leaves_an_arm_that_was_ruled_out_and_then_looks_good():
    study = ga.Study(names(2), goal=GOAL, outcome=ga.Normal(1), method="apgai", seed=0)
    study.record("0", [-3.0] * 10)
    study.record("0", [9.0] * 10)
    drive(study, normal_arms([2, -1]), limit=500)
    assert study.done
    assert study.result().withheld.startswith("Earlier results showed that no arm")
    assert study.result().contradicted


def test_an_unknown_spread_does_not_starve_an_arm_with_an_unlucky_start():
    study = ga.Study(names(3), goal=ga.Above(0), outcome=ga.Normal(), seed=0)
    study.record("0", [-200.0, -200.1])
    rng = np.random.default_rng(0)
    drive(study, lambda trial: rng.normal(100, 100) if trial.arm == "0" else rng.normal(0, 1), limit=3000)
    assert study.result().arm == "0"
