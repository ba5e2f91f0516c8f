import numpy as np
import pytest
from scipy import stats

import goodarm as ga
from tests.support.data import data_file

pytestmark = pytest.mark.slow


def test_the_same_seed_gives_the_same_runs_with_any_number_of_jobs():
    def trials(jobs, seed=5):
        return ga.simulate(ga.Instance.named("thr1"), runs=333, seed=seed, jobs=jobs).trials.tolist()

    assert trials(1) == trials(3) != trials(1, seed=6)


def test_without_stopping_the_error_and_regret_are_those_of_the_recommendation():
    settings = {"goal": ga.NearBest(0.1), "method": "uniform", "stopping": "none", "budget": 20, "seed": 0}
    runs = ga.simulate(ga.Instance.normal([0.3, 0]), runs=20_000, **settings)
    chance = stats.norm.cdf(-0.3 / np.sqrt(2 / 10))
    assert runs.error_rate == pytest.approx(chance, abs=0.012)
    assert runs.simple_regret == pytest.approx(0.3 * runs.error_rate)
    assert (runs.unfinished, set(runs.trials)) == (20_000, {20})


def test_a_run_that_reaches_the_budget_is_unfinished_and_not_wrong():
    runs = ga.simulate(ga.Instance.normal([0.01, -0.01]), goal=ga.Above(0), delta=1e-6, budget=50, runs=100, seed=0)
    assert (runs.unfinished, runs.error_rate, runs.to_dict()["trials"]["q95"]) == (100, 0, 50)


def test_a_lone_arm_is_near_the_best_at_once():
    assert ga.simulate(ga.Instance.normal([0]), goal=ga.NearBest(0.1), runs=3).trials.tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ga.simulate(ga.Instance.normal([1])), "no goal"),
        (lambda: ga.simulate([1, 2], goal=ga.Above(0)), "Instance.normal"),
        (lambda: ga.simulate(ga.Instance.named("thr1"), stopping="none"), "budget"),
        (lambda: ga.simulate(ga.Instance.named("thr1"), outcome=ga.Binary()), "no range"),
        (
            lambda: ga.simulate(ga.Instance.from_data({"a": [1, 9]}), goal=ga.Above(2), outcome=ga.Bounded(0, 5)),
            '"a" is 9',
        ),
        (lambda: ga.Instance.named("thr9"), "Did you mean"),
        (lambda: ga.Instance.named("power:k=3"), "no parameter"),
        (lambda: ga.Instance.binary([1.2]), "0 to 1"),
        (lambda: ga.Instance.normal([]), "no arms"),
        (lambda: ga.Instance.normal([float("nan")]), "NaN"),
        (lambda: ga.Instance.from_data({"a": [1], "b": []}), '"b" has no results'),
    ],
)
def test_bad_input_is_refused_before_any_work(call, message):
    with pytest.raises(ga.InputError, match=message):
        call()


def test_the_default_screens_real_reactions_in_few_trials():
    screen = ga.Instance.from_data(
        data_file("buchwald_hartwig/data_table.csv"), arm_column="ligand,base", value_column="yield"
    )
    runs = ga.simulate(screen, goal=ga.Above(40), outcome=ga.Bounded(0, 100), runs=1000, seed=0)
    assert runs.trials.mean() <= 520
    assert runs.error_rate <= 0.05


@pytest.mark.parametrize("label_all", [False, True])
def test_the_default_ends_on_rare_outcomes(label_all):
    rare = ga.Instance.binary([0.003] + [0.0005] * 9)
    runs = ga.simulate(rare, goal=ga.Above(0.001, label_all=label_all), runs=10 if label_all else 100, seed=0)
    assert runs.unfinished == 0
    assert label_all or runs.trials.mean() < 18_000


def test_checkpoints_give_the_error_and_regret_over_time_with_wilson_intervals():
    settings = {"goal": ga.NearBest(0.1), "method": "uniform", "stopping": "none", "seed": 0}
    curve = ga.simulate(ga.Instance.normal([0.3, 0]), checkpoints=[200, 2, 20], runs=20_000, **settings).curve
    assert curve.trials.tolist() == [2, 20, 200]
    assert curve.error == pytest.approx(stats.norm.cdf(-0.3 * np.sqrt(curve.trials / 4)), abs=0.012)
    assert curve.simple_regret == pytest.approx(0.3 * curve.error)
    assert curve.simple_regret_se == pytest.approx(0.3 * np.sqrt(curve.error * (1 - curve.error) / 19_999))
    interval = stats.binomtest(round(curve.error[2] * 20_000), 20_000).proportion_ci(method="wilson")
    assert (curve.error_low[2], curve.error_high[2]) == pytest.approx(tuple(interval))


def test_checkpoints_leave_the_runs_as_they_were_and_a_stopped_run_keeps_its_verdict():
    plain, watched = (
        ga.simulate(ga.Instance.named("thr1"), delta=0.5, runs=300, seed=0, checkpoints=checkpoints)
        for checkpoints in (None, [3, 10, 50, 10**6])
    )
    assert plain.trials.tolist() == watched.trials.tolist()
    assert watched.curve.error[-1] == plain.error_rate


def test_batches_are_counted_and_the_budget_cuts_the_last_short():
    arms = ga.Instance.normal([0.0, 0.0])
    runs = ga.simulate(arms, goal=ga.NearBest(0.1), stopping="none", budget=50, batch=24, runs=3, seed=0)
    assert (runs.trials.tolist(), runs.rounds.tolist()) == ([50] * 3, [3] * 3)
    assert "mean rounds" in repr(runs)
    with pytest.raises(ga.InputError, match="Each block is a batch already"):
        ga.simulate(arms, goal=ga.NearBest(0.1), blocks=True, batch=24)
    with pytest.raises(ga.InputError, match="The size of a batch"):
        ga.simulate(arms, goal=ga.NearBest(0.1), batch=0)
