"""The loop and a live study run one text, so the same outcomes must give the same trials and verdict, compiled or not.

The loop checks no premise, so here the live study checks none.
"""

from collections import defaultdict, deque

import numpy as np
import pytest

import goodarm as ga
from goodarm.core.answers import STATUS_WORDS
from goodarm.core.seeds import generators
from goodarm.designs import Items
from goodarm.factors import factors_of
from goodarm.goals.base import AGAINST_CONTROL, CHEAPEST, NEAR_BEST, THRESHOLD, TOP
from goodarm.methods.registry import METHODS
from goodarm.question import pose
from goodarm.simulation.chunks import Simulator
from goodarm.simulation.simulator import task_of
from tests.support.driving import drive

pytestmark = pytest.mark.usefixtures("unchecked")
both_ways = pytest.mark.parametrize(
    "compiled", [False, pytest.param(True, marks=pytest.mark.slow)], ids=["interpreted", "compiled"]
)

MEANS = np.array([0.45, 0.7, 0.2, 0.55, 0.4])
SIGMAS = [0.5, 0.7, 0.5, 1.0, 0.3]
COSTS = [1, 3, 1, 2, 0]
SKEWED = [[0.0, 0.1, 0.2, 1.0], [0.1, 0.8, 0.9, 1.0], [0.3, 0.35, 0.4, 0.5]]
AIMS = {
    THRESHOLD: ga.Above(0.5),
    NEAR_BEST: ga.NearBest(0.2),
    AGAINST_CONTROL: ga.Beats("3", 0.05, label_all=True),
    CHEAPEST: ga.Above(0.5, tolerance=0.1, cheapest=True),
    TOP: ga.NearBest(0.2, top=2),
}

# Each kind of arm, with the draw that the simulator makes from the same generator.
ARMS = {
    "normal": (ga.Instance.normal(MEANS, SIGMAS), lambda arm, rng: MEANS[arm] + SIGMAS[arm] * rng.standard_normal()),
    "binary": (ga.Instance.binary(MEANS), lambda arm, rng: rng.random() < MEANS[arm]),
    "data": (
        ga.Instance.from_data(dict(zip("123", SKEWED, strict=True))),
        lambda arm, rng: SKEWED[arm][int(4 * rng.random())],
    ),
    "flat": (ga.Instance.normal(np.zeros(60), 1), lambda arm, rng: rng.standard_normal()),
}


def settings_of(instance, goal, **more):
    usual = {"outcome": instance.outcome, "method": "auto", "stopping": "auto", "delta": 0.1, "confidence": None}
    return usual | {"goal": goal, "costs": COSTS if goal.cheapest else None} | more


def one_run(task, compiled):
    simulator = Simulator(task._replace(interpreted=0 if compiled else 10**9))
    list(simulator.play(0, 1))
    return simulator


def configs_of(factors):
    columns = [[levels[code] for code in codes] for levels, codes in zip(factors.levels, factors.codes, strict=True)]
    return [dict(zip(factors.names, row, strict=True)) for row in zip(*columns, strict=True)]


def assert_ends_alike(simulator, study):
    """Return the simulator's tally and the study's evidence."""
    tally, engine, result = simulator.job.run.tally, study._journal.current().engine, study.result()
    assert tally.counts[engine.slots].tolist() == [arm.trials for arm in result.arms]
    assert tally.labels.tolist() == engine.evidence.proof.labels.tolist()
    assert [STATUS_WORDS[status] for status in simulator.record.statuses] == [result.verdict]
    return tally, engine.evidence


def assert_same(compiled, kind, goal, method, stopping, outcome=None, budget=1500):
    instance, draw = ARMS[kind]
    settings = settings_of(instance, goal, method=method, stopping=stopping, budget=budget)
    settings["outcome"] = outcome or instance.outcome
    for seed in range(3 if compiled else 1):
        study, outcomes = ga.Study(instance.names, seed=seed, **settings), generators(seed)[1]
        drive(study, lambda trial, outcomes=outcomes: draw(int(trial.arm) - 1, outcomes))
        simulator = one_run(task_of(instance, pose(instance.names, **settings), seed), compiled)
        tally, evidence = assert_ends_alike(simulator, study)
        # Both take their outcomes from one stream in turn, so equal sums mean that every trial went to the same arm.
        assert tally.sums.tolist() == evidence.proof.sums.tolist()
        assert study.result().arm in (None, instance.names[evidence.problem.positions[tally.selected[0]]])


@pytest.mark.slow
@both_ways
@pytest.mark.parametrize(
    ("method", "goal"), [(kind(), goal) for kind in METHODS for goal in kind.goals if not kind.designs], ids=str
)
def test_every_method(method, goal, compiled):
    for kind in ("normal", "binary"):
        assert_same(compiled, kind, AIMS[goal], method, "glr", budget=1500 if compiled else 300)


@both_ways
@pytest.mark.parametrize("stopping", ["auto", "mixture"])
@pytest.mark.parametrize("goal", [ga.Below(0.3, tolerance=0.02, label_all=True), ga.NearBest(0.1)], ids=str)
@pytest.mark.parametrize(
    ("kind", "outcome"), [("normal", None), ("normal", ga.Normal()), ("binary", None), ("data", None)]
)
def test_the_default_rules_and_every_mixture(goal, kind, outcome, stopping, compiled):
    assert_same(compiled, kind, goal, "auto", stopping, outcome)


@both_ways
def test_any_number(compiled):
    assert_same(compiled, "data", ga.Beats("1", minimize=True), "auto", "auto", ga.Number())


@pytest.mark.parametrize("kind", ["normal", "binary"])
@pytest.mark.slow
def test_the_default_for_a_threshold_when_compiled(kind):
    assert_same(True, kind, ga.Above(0.5), "auto", "auto")


@both_ways
@pytest.mark.parametrize("stopping", ["auto", "mixture"])
@pytest.mark.parametrize(("kind", "outcome"), [("normal", ga.Normal(pooled=True)), ("binary", None)])
def test_a_relative_margin_on_a_control(kind, outcome, stopping, compiled):
    assert_same(compiled, kind, ga.Beats("4", 0.1, relative=True, cheapest=True), "auto", stopping, outcome)


@both_ways
def test_a_table_of_pairs_that_has_to_grow(monkeypatch, compiled):
    from goodarm.core import pairs
    from goodarm.methods import eb_tc

    monkeypatch.setattr(eb_tc, "new_pairs", lambda room: pairs.new_pairs(1))
    assert_same(compiled, "flat", ga.NearBest(0.1), "eb-tc", "glr", budget=600)
    assert_same_on_strata(compiled, ga.Instance.normal(MEANS), ga.NearBest(0.1), method="eb-tc", blocks=True)


@both_ways
def test_learners_that_have_to_grow(monkeypatch, compiled):
    from goodarm.methods import dkm

    monkeypatch.setattr(dkm, "_FIRST_LEARNERS", 1)
    assert_same(compiled, "normal", ga.NearBest(0.1), "dkm", "glr", budget=200)


def assert_same_on_strata(compiled, instance, goal, *, spread=0, items=None, generalize=None, batch=1, **more):
    """A study gets each arm's results in the order in which a run drew them, and must ask for just those."""
    settings, drawn = settings_of(instance, goal, **{"budget": 601} | more), defaultdict(deque)
    design = items and Items(items, generalize=generalize)
    question = pose(instance.names, items=design, factors=instance.factors, **settings)
    arms = dict(zip(instance.names, configs_of(instance.factors), strict=False)) or instance.names
    for seed in range(3 if compiled else 1):
        task = task_of(instance, question, seed, spread, batch)

        def noted(world, problem, arm, *rest, draw=task.strata.draw):
            drawn[instance.names[problem.positions[arm]]].append(value := draw(world, problem, arm, *rest))
            return value

        simulator = one_run(task._replace(strata=task.strata._replace(draw=noted)), False)
        simulator = one_run(task, True) if compiled else simulator
        study, rounds = ga.Study(arms, seed=seed, items=items, generalize=generalize, **settings), 0
        while not study.done:
            study.tell_batch([(trial, drawn[trial.arm].popleft()) for trial in study.ask_batch(task.size)])
            rounds += 1
        tally, evidence = assert_ends_alike(simulator, study)
        assert task.size == 1 or simulator.record.rounds[0] == rounds
        assert not any(drawn.values())
        assert tally.means == pytest.approx(evidence.steering.means)
        assert tally.squares == pytest.approx(evidence.steering.squares)
        assert simulator.record.costs[0] == (study.result().cost or study.result().trials)


@pytest.fixture(scope="module")
def graded_items():
    rng = np.random.default_rng(0)
    scores = (MEANS[:, None] + rng.normal(0, 0.2, 150) + rng.normal(0, 0.2, (5, 150))).clip(0, 1).round(1)
    table = {"item": range(150), **dict(zip("abcde", scores, strict=True))}
    arms = ga.Instance.from_data(table, wide=True, item_column="item", outcome=ga.Bounded(0, 1))
    arms.names = list("12345")
    return arms


ON_STRATA = [*AIMS.values(), ga.Below(0.45, label_all=True), ga.Beats("4", 0.1, relative=True)]


@both_ways
@pytest.mark.parametrize("generalize", [False, True])
@pytest.mark.parametrize("goal", [*ON_STRATA, ga.NearBest(0, minimize=True)], ids=repr)
def test_on_items(graded_items, goal, generalize, compiled):
    assert_same_on_strata(compiled, graded_items, goal, items=120, generalize=generalize)


@both_ways
@pytest.mark.parametrize(("method", "generalize"), [("auto", False), ("auto", True), ("uniform", True)])
def test_on_made_up_items(method, generalize, compiled):
    """Scores are graded, since compiled sums have other last digits, which could break a tie the other way."""
    scores = np.random.default_rng(0).beta(MEANS, 1 - MEANS, (30, 5)).T
    arms = ga.Instance.from_data(dict(zip("12345", scores.tolist(), strict=True)), outcome=ga.Bounded(0, 1))
    assert_same_on_strata(compiled, arms, ga.Beats("4"), method=method, items=100, generalize=generalize)


@pytest.mark.slow
@both_ways
@pytest.mark.parametrize("goal", ON_STRATA, ids=repr)
@pytest.mark.parametrize(
    ("instance", "outcome"),
    [
        (ga.Instance.normal(MEANS, 0.4), ga.Normal(0.4)),
        (ga.Instance.normal(MEANS, 0.4), ga.Normal(pooled=True)),
        (ga.Instance.binary(MEANS), ga.Binary()),
    ],
    ids=["known", "pooled", "binary"],
)
def test_in_blocks(instance, outcome, goal, compiled):
    assert_same_on_strata(compiled, instance, goal, outcome=outcome, blocks=12, spread=0.1)


def test_a_block_that_the_money_cuts_short():
    arms = ga.Instance.normal(MEANS)
    assert_same_on_strata(False, arms, ga.Beats("4"), blocks=7, costs=[1, 3, 1, 2, 0.5], max_cost=100)


@pytest.mark.parametrize("goal", [*AIMS.values(), ga.NearBest(0.05)], ids=repr)
@pytest.mark.parametrize(
    ("kind", "outcome"), [("normal", ga.Normal(pooled=True)), ("normal", None), ("binary", None)], ids=str
)
def test_in_batches(kind, outcome, goal):
    instance = ARMS[kind][0]
    assert_same_on_strata(False, instance, goal, outcome=outcome or instance.outcome, batch=17, budget=300)


@pytest.mark.parametrize(
    ("method", "goal"), [(kind(), goal) for kind in METHODS for goal in kind.goals if not kind.designs], ids=str
)
def test_every_method_in_batches(method, goal):
    assert_same_on_strata(False, ARMS["normal"][0], AIMS[goal], method=method, stopping="glr", batch=8, budget=101)


@pytest.mark.parametrize("generalize", [False, True])
@pytest.mark.parametrize("goal", ON_STRATA, ids=repr)
def test_batches_on_items(graded_items, goal, generalize):
    assert_same_on_strata(False, graded_items, goal, items=40, generalize=generalize, batch=24)


def test_a_batch_that_the_money_cuts_short():
    arms = ga.Instance.normal(MEANS)
    assert_same_on_strata(False, arms, ga.Beats("4"), batch=7, costs=[1, 3, 1, 2, 0.5], max_cost=100)


def many_arms(count, *, has_factors, scores=0):
    """Return normal arms that a row and a column explain in part, or arms with so many graded scores."""
    rng, arms = np.random.default_rng(count), np.arange(count)
    means = 0.25 + 0.04 * (arms % 6) + 0.1 * (arms // 6 % 2) + rng.normal(0, 0.04, count)
    instance = ga.Instance.normal(means, 0.3)
    if scores:
        table = rng.beta(4 * means, 4 - 4 * means, (scores, count)).T
        table = {"item": range(scores), **{f"arm {arm}": row for arm, row in enumerate(table)}}
        instance = ga.Instance.from_data(table, wide=True, item_column="item", outcome=ga.Bounded(0, 1))
        instance.names = [str(arm + 1) for arm in arms]
    if has_factors:
        instance.factors = factors_of([{"row": "abcdef"[arm % 6], "column": arm // 6} for arm in range(count)])
    return instance


AMONG_MANY = [ga.Above(0.5), ga.Beats("3", 0.05), ga.NearBest(0.2)]


@pytest.mark.parametrize("has_factors", [False, True])
@pytest.mark.parametrize("goal", AMONG_MANY, ids=repr)
@pytest.mark.parametrize(
    "design",
    [{}, {"batch": 24}, {"blocks": 24}, {"items": 40}, {"items": 40, "generalize": False, "batch": 24}],
    ids=str,
)
@pytest.mark.slow
def test_many_arms(design, goal, has_factors):
    """The budget outlasts the model."""
    instance = many_arms(30, has_factors=has_factors, scores=design.get("items", 0))
    assert_same_on_strata(False, instance, goal, **{"generalize": "items" in design or None, "budget": 400} | design)


@pytest.mark.parametrize("batch", [1, 24])
@pytest.mark.parametrize("scores", [0, 20])
def test_stakes_that_follow_the_search(scores, batch):
    assert_same_on_strata(False, many_arms(150, has_factors=True, scores=scores), ga.Above(0.5), batch=batch)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("count", "goal", "design"),
    [
        (150, ga.Above(0.5), {}),
        (150, ga.Above(0.5), {"batch": 24}),
        (30, ga.NearBest(0.2), {"batch": 24}),
        (30, ga.Above(0.5), {"items": 40, "generalize": False, "batch": 24}),
        (30, ga.Beats("3", 0.05), {"blocks": 24}),
        (30, ga.Above(0.5), {"blocks": 24}),
    ],
    ids=str,
)
def test_many_arms_when_compiled(count, goal, design):
    assert_same_on_strata(True, many_arms(count, has_factors=True, scores=design.get("items", 0)), goal, **design)
