"""Simulating and planning a search over a set of items."""

import numpy as np
import pytest

import goodarm as ga
from goodarm.designs import Items
from goodarm.simulation import spread
from goodarm.simulation.chunks import Simulator
from tests.support.worlds import world_of

COSTS = {"a": 3, "b": 2, "c": 1}
GOALS = [
    *(ga.Above(0.5), ga.Below(0.3, label_all=True), ga.Above(0.2, cheapest=True), ga.NearBest(0)),
    *(ga.NearBest(0.1, minimize=True), ga.NearBest(0, top=2), ga.Beats("a"), ga.Beats("a", -0.1, cheapest=True)),
    ga.Beats("a", 0.5, relative=True, label_all=True),
]


def instance_of(table):
    items = [f"q{item:03}" for item in range(len(next(iter(table.values()))))]  # ids are sorted as text
    return ga.Instance.from_data({"item": items, **table}, wide=True, item_column="item")


def nested(count, **means):
    """Return scores where an item that one arm passes, all better arms pass."""
    return {name: [int(item < round(mean * count)) for item in range(count)] for name, mean in means.items()}


@pytest.mark.parametrize("generalize", [False, True])
@pytest.mark.parametrize("goal", GOALS, ids=repr)
def test_a_simulated_run_takes_the_calls_of_a_live_search(goal, generalize, monkeypatch):
    table, settings = nested(60, a=0.3, b=0.8, c=0.5), {"goal": goal, "costs": COSTS, "generalize": generalize}
    simulators = []
    monkeypatch.setattr(spread, "new_player", lambda *task: simulators.append(Simulator(*task)) or simulators[0])
    runs = ga.simulate(instance_of(table), runs=1, seed=5, **settings)
    study = ga.Study(list(table), outcome=ga.Binary(), items=60, seed=5, **settings)
    rows = dict(zip(study.question.design.order(5), simulators[0].job.world.strata.items, strict=True))
    calls = []
    while not study.done:
        calls.append((trial := study.ask()).arm)
        study.tell(trial, table[trial.arm][rows[trial.item_id]])
    assert (runs.trials[0], runs.costs[0]) == (len(calls), sum(COSTS[arm] for arm in calls))
    assert (runs.full_run, runs.error_rate, runs.unfinished) == (180, 0, study.result().verdict == "undecided")
    assert generalize or not runs.unfinished


@pytest.mark.parametrize("goal", GOALS, ids=repr)
def test_ties_end_within_the_full_run_and_are_judged_by_the_runs_own_items(goal):
    means = {"a": 0.3, "b": 0.5, "c": 0.5}
    for arms in (instance_of(nested(20, **means)), ga.Instance.binary(means)):
        runs = ga.simulate(arms, goal=goal, items=10, generalize=False, costs=COSTS, delta=1e-30, runs=4, seed=0)
        assert (runs.error_rate, runs.unfinished) == (0, 0)
        assert runs.trials.max() <= runs.full_run == 30


def test_a_wrong_best_guess_is_counted():
    arms = instance_of(nested(100, a=0.5, b=0.52))
    curve = ga.simulate(arms, goal=ga.NearBest(0), generalize=False, checkpoints=[4, 200], runs=12, seed=0).curve
    assert curve.error[0] > 0 == curve.error[1]
    assert curve.simple_regret[0] == pytest.approx(0.02 * curve.error[0])


def test_made_up_items_have_the_means_that_they_are_judged_by():
    arms = ga.Instance.from_data({"a": [0, 0, 1], "b": [0.1, 0.5, 0.5, 0.9]})
    means, result = world_of(arms, goal=ga.Above(0.5), items=Items(50, generalize=False))
    assert [np.mean([result(arm, item) for item in range(50)]) for arm in (0, 1)] == pytest.approx(means)
    assert means == pytest.approx(arms.means, abs=1 / 50)


@pytest.mark.parametrize("count", [7, 20])
def test_a_set_of_real_items_has_none_twice_and_the_means_that_it_is_judged_by(count):
    arms = instance_of({"a": np.arange(20) / 20, "b": 1 - np.arange(20) / 20})
    means, result = world_of(arms, goal=ga.Above(0.5), items=Items(count, generalize=False))
    scores = np.array([[result(arm, item) for item in range(count)] for arm in (0, 1)])
    assert len(set(scores[0])) == count
    assert scores.sum(axis=0) == pytest.approx(1)
    assert scores.mean(axis=1) == pytest.approx(means)


def test_generalize_can_run_out_and_can_draw_more_items_than_the_table_has():
    arms, settings = instance_of(nested(10, a=0.8)), {"goal": ga.Above(0.5), "generalize": True, "runs": 3, "seed": 0}
    assert ga.simulate(arms, items=4, **settings).unfinished == 3
    assert ga.simulate(arms, items=500, **settings).unfinished == 0


def test_repeats_are_averaged_and_items_that_an_arm_lacks_are_left_out():
    rows = {"arm": list("aaaabb"), "item": list("xxyzyx"), "score": [0, 1, 1, 0, 0, 1]}
    with pytest.warns(ga.GoodarmWarning) as caught:
        arms = ga.Instance.from_data(rows, arm_column="arm", value_column="score", item_column="item")
    notes = " ".join(str(each.message) for each in caught)
    assert "Averaged" in notes
    assert "only the 2 of 3 items" in notes
    assert (arms.items, arms.means.tolist(), arms.outcome) == (2, [0.75, 0.5], ga.Bounded(0, 1))


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"items": 11, "generalize": False}, "has 10 items"),
        ({"items": [1, 2]}, "number of items"),
        ({"checkpoints": [21]}, "full run"),
        ({"blocks": True}, "Leave out blocks"),
        ({"outcome": ga.Normal()}, "Bounded"),
    ],
)
def test_what_cannot_be_simulated_is_refused(more, cause):
    with pytest.raises(ga.InputError, match=cause):
        ga.simulate(instance_of(nested(10, a=0.8, b=0.5)), goal=ga.Above(0.5), **more)


@pytest.mark.slow
@pytest.mark.parametrize("goal", GOALS, ids=repr)
def test_every_scenario_of_a_plan_ends_within_the_full_run(goal):
    baseline = None if goal.centre is not None else 0.4
    settings = {"outcome": ga.Binary(), "margin": 0.2, "baseline": baseline, "costs": COSTS}
    plan = ga.plan(3, goal=goal, items=10, generalize=False, runs=2, seed=0, **settings)
    assert all(0 < each.planned.q95 <= 30 and each.uniform is None for each in plan.scenarios.values())
    assert plan.to_dict()["full_run"] == 30
    assert "of the full run's 30" in " ".join(str(plan).split())


def test_a_plan_says_when_the_items_run_out():
    settings = {"goal": ga.Above(0.5), "outcome": ga.Binary(), "items": 4, "generalize": True, "budget": 100}
    plan = ga.plan(means=[0.6, 0.4], runs=3, seed=0, **settings)
    assert plan.scenarios["your guess"].planned.within_budget == 0
    assert "The items may run out" in str(plan)
    assert "over 8" not in str(plan)
