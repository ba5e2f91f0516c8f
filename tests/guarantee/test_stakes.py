"""What only `stakes` risks: a shared level for "none", and δ that follows the leader. `pytest -s` shows the rates."""

import random

import pytest

import goodarm as ga
from tests.support.hard_cases import CASES, HAIR, exceeds

DELTA = 0.3


@pytest.mark.slow
@pytest.mark.parametrize("name", ["normal", "coin"])
def test_one_good_arm_among_many_is_seldom_ruled_out_with_them(name):
    case = CASES[name]
    arms = case.arms([0] + [-2 * case.step] * 19)
    goal = ga.Above(case.mean - HAIR)
    runs = ga.simulate(arms["instance"], outcome=arms["outcome"], goal=goal, delta=DELTA, runs=400, budget=5000, seed=0)
    print(f"error rate {runs.error_rate:.3f}")
    assert runs.error_rate > 0
    assert not exceeds(DELTA / 3, round(runs.error_rate * 400), 400)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["normal", "coin"])
def test_many_equal_arms_a_hair_too_far_behind_seldom_win(name):
    case = CASES[name]
    arms, goal = case.arms([0] + [-case.step - HAIR] * 49), ga.NearBest(case.step)
    runs = ga.simulate(arms["instance"], outcome=arms["outcome"], goal=goal, delta=DELTA, runs=300, seed=0)
    print(f"error rate {runs.error_rate:.3f}")
    assert runs.unfinished == 0
    assert not exceeds(DELTA, round(runs.error_rate * 300), 300)


def answer(seed, *, batch, added):
    """Tell each batch one by one, with the results that flatter a wrong arm first."""
    rng, means = random.Random(seed), {"best": 1 + HAIR} | dict.fromkeys("abcdefg", 0.0)
    names = list(means)[added:]
    settings = {"goal": ga.NearBest(1), "outcome": ga.Normal(1), "delta": DELTA, "max_arms": len(means), "seed": seed}
    study = ga.Study(names, **settings)
    while not study.done:
        results = [(trial, rng.gauss(means[trial.arm], 1)) for trial in study.ask_batch(batch)]
        for trial, value in sorted(results, key=lambda pair: pair[1] if pair[0].arm == "best" else -pair[1]):
            study.tell(trial, value)
        if added and "best" not in names:
            names.append("best")
            study.add_arm("best")
    return study.result().arm


@pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")
@pytest.mark.parametrize(("batch", "added"), [(5, False), (24, False), (5, True)])
@pytest.mark.slow
def test_delays_batches_and_added_arms_keep_the_error_rate(batch, added):
    wrong = sum(answer(seed, batch=batch, added=added) != "best" for seed in range(100))
    print(f"error rate {wrong / 100:.2f}")
    assert not exceeds(DELTA, wrong, 100)
