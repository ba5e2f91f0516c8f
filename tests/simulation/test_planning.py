import numpy as np
import pytest

import goodarm as ga

SETTINGS = {"goal": ga.Above(0.5), "outcome": ga.Binary(), "seed": 0}


@pytest.mark.slow
def test_the_figures_are_those_of_an_independent_simulation():
    one = ga.plan(6, margin=0.2, budget=200, runs=1000, **SETTINGS).scenarios["one good"]
    arms = ga.Instance.binary([0.7] + [0.3] * 5)
    for cost, method, goal in [
        (one.planned, "auto", ga.Above(0.5)),
        (one.uniform, "uniform", ga.Above(0.5)),
        (one.tolerant, "auto", ga.Above(0.5, tolerance=0.1)),
    ]:
        trials = ga.simulate(arms, goal=goal, method=method, runs=2000, seed=1).trials
        assert [cost.median, cost.q95] == pytest.approx(np.quantile(trials, [0.5, 0.95]), rel=0.12)
        assert cost.within_budget == pytest.approx((trials <= 200).mean(), abs=0.06)


def test_an_arm_on_the_threshold_ends_only_with_a_tolerance():
    result = ga.plan(2, margin=0.3, runs=50, **SETTINGS)
    level = result.scenarios["on the threshold"]
    assert (level.planned.endless, level.planned.median) == (True, None)
    assert level.tolerant.unfinished == 0
    assert "proven only above 0.35" in " ".join(str(result).split())


def test_runs_that_were_cut_off_are_never_given_as_a_figure():
    result = ga.plan(means=[0.50001], budget=100, runs=3, **SETTINGS)
    cost = result.scenarios["your guess"].planned
    assert (cost.median, cost.q95, cost.within_budget, cost.unfinished) == (None, None, 0, 3)
    assert "may take over 1,000,000,000 trials" in str(result)


@pytest.mark.slow
def test_a_guess_of_small_noise_shortens_the_plan_and_each_says_what_it_assumed():
    settings = {"means": [50, 30], "goal": ga.Above(40), "outcome": ga.Bounded(0, 100), "runs": 100, "seed": 0}
    worst, steady = ga.plan(**settings), ga.plan(spread=5, **settings)
    assert steady.scenarios["your guess"].planned.q95 < worst.scenarios["your guess"].planned.median
    assert "every result is 0 or 100" in str(worst)
    assert "standard deviation of 5" in str(steady)


@pytest.mark.slow
def test_a_seed_fixes_the_plan_for_any_number_of_jobs():
    assert ga.plan(means=[0.9], jobs=1, **SETTINGS).to_dict() == ga.plan(means=[0.9], jobs=2, **SETTINGS).to_dict()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_arms": 3}, "either margin"),
        ({"margin": 0.1, "means": [0.5]}, "either margin"),
        ({"margin": 0.1}, "number of arms is missing"),
        ({"n_arms": 3, "means": [0.4]}, "one mean an arm"),
        ({"n_arms": 3, "margin": 0}, "above 0"),
        ({"n_arms": 3, "margin": 10}, "wider than the range"),
        ({"means": [0.4, 60]}, "arm 2 is 60"),
        ({"means": [0.4], "spread": 1}, "already fixes"),
        ({"means": [0.4], "outcome": ga.Normal()}, "Give spread"),
        ({"means": [0.4], "stopping": "none"}, "no verdict"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(ga.InputError, match=message):
        ga.plan(**(SETTINGS | settings))


@pytest.mark.parametrize(("means", "is_in_lots"), [([0.9, 0.2], False), ([0.51, 0.2], True)])
def test_a_plan_in_batches_counts_rounds(means, is_in_lots):
    plan = ga.plan(goal=ga.Above(0.5), outcome=ga.Binary(), means=means, batch=24, runs=5, seed=0)
    (cost,) = (scenario.planned for scenario in plan.scenarios.values())
    assert (cost.lot > 1, cost.q95_rounds) == (is_in_lots, -(-cost.q95 // 24))
    assert is_in_lots or cost.median == 24 * cost.median_rounds
    assert "of up to 24" in " ".join(repr(plan).split())
