"""Studies in blocks are simulated a block at a time."""

import numpy as np
import pytest

import goodarm as ga
from tests.support.worlds import world_of

ARMS = ga.Instance.normal({"new": 2, "old": 0, "dud": -1})
SETTINGS = {"goal": ga.Beats("old"), "outcome": ga.Normal(pooled=True), "blocks": 6, "runs": 10, "seed": 0}


def test_the_levels_of_the_blocks_change_no_run():
    flat, hilly = (ga.simulate(ARMS, block_spread=spread, **SETTINGS) for spread in (0, 50))
    assert flat.trials.tolist() == hilly.trials.tolist()
    assert (flat.error_rate, flat.unfinished, (flat.trials % 6).any()) == (0, 0, False)
    assert len(set(flat.trials)) > 1


def test_threads_change_no_run():
    one, two = (ga.simulate(ARMS, jobs=jobs, **SETTINGS).trials.tolist() for jobs in (1, 2))
    assert one == two


def test_a_checkpoint_within_a_block_has_the_answer_from_before_it():
    curve = ga.simulate(ga.Instance.normal({"old": 0, "new": 50}), checkpoints=[5, 6, 900], **SETTINGS).curve
    assert curve.error.tolist() == [1, 0, 0]


def test_max_cost_ends_a_run_and_the_cost_is_reported():
    ties = ga.Instance.normal({"old": 0, "new": 0})
    runs = ga.simulate(ties, costs={"old": 1, "new": 3}, max_cost=50, delta=1e-9, **SETTINGS)
    assert runs.unfinished == 10
    assert 44 < runs.costs.min() <= runs.costs.max() <= 50
    assert runs.to_dict()["cost"]["mean"] == runs.costs.mean()
    assert "mean cost" in repr(runs)


@pytest.mark.parametrize("relative", [False, True])
@pytest.mark.parametrize(
    "instance",
    [ga.Instance.binary([0.3, 0.6]), ga.Instance.from_data({"1": [0, 0.1, 0.8], "2": [0.2, 0.6, 1]})],
    ids=["binary", "bounded"],
)
def test_a_block_moves_all_means_alike_and_keeps_results_in_range(instance, relative):
    _, result = world_of(instance, goal=ga.Beats("1", relative=relative), blocks=True, spread=0.2)
    results = np.array([[[result(arm, block) for _ in range(3000)] for arm in range(2)] for block in range(6)])
    control, other = results.mean(axis=2).T
    assert instance.outcome.accepts(results).all()
    assert control.std() > 0.05
    assert other == pytest.approx(2 * control if relative else control + 0.3, abs=0.06)


def test_a_plan_counts_in_blocks_and_in_cost():
    settings = {"goal": ga.Beats("old"), "outcome": ga.Normal(1), "blocks": 6, "runs": 5, "seed": 0}
    plan = ga.plan(means={"new": 3, "old": 0}, costs=[2, 2], max_cost=1000, **settings)
    cost = plan.scenarios["your guess"].planned
    assert (cost.median_cost, cost.within_budget, plan.wider_tolerance) == (2 * cost.median, 1, 1.5)
    assert " of 6 trials" in repr(plan)
    assert "control 0, 1 at 3" in repr(plan)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"goal": ga.Beats("old", 0.1, relative=True)}, "Give baseline"),
        ({"goal": ga.Beats("old", 0.1, relative=True), "baseline": 0}, "no margin"),
        ({"goal": ga.Beats("old"), "baseline": 3}, "outside the range"),
        ({"goal": ga.Above(0.5), "baseline": 0.3}, "Leave out baseline"),
        ({"goal": ga.Beats("old"), "costs": {"old": 1}}, "costs for 1"),
    ],
)
def test_a_plan_refuses_what_it_cannot_suppose(settings, message):
    with pytest.raises(ga.InputError, match=message):
        ga.plan(3, outcome=ga.Binary(), margin=0.1, **settings)


def test_a_spread_of_levels_needs_blocks():
    with pytest.raises(ga.InputError, match="blocks=True"):
        ga.simulate(ARMS, goal=ga.Beats("old"), block_spread=1)


def test_a_table_gives_its_costs_and_not_its_blocks(tmp_path):
    table = tmp_path / "screen.csv"
    table.write_text("arm,value,price,plate\nold,0,2,p\nold,1,2,q\nnew,50,2,p\nnew,51,2,q\n")
    columns = {"arm_column": "arm", "value_column": "value", "cost_column": "price"}
    runs = ga.simulate(ga.Instance.from_data(table, ignore="plate", **columns), **SETTINGS)
    assert runs.costs.tolist() == (2 * runs.trials).tolist()
    with pytest.raises(ga.InputError, match="block_spread"):
        ga.Instance.from_data(table, block_column="plate", **columns)
