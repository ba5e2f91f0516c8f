"""The compiled loop and a live study run one text, so the same outcomes must give the same trials and verdict.

The loop checks no premise, so here the live study checks none.
"""

import numpy as np
import pytest

import goodarm as ga
from goodarm.core.answers import STATUS_WORDS
from goodarm.core.seeds import generators
from goodarm.goals.base import AGAINST_CONTROL, CHEAPEST, NEAR_BEST, THRESHOLD, TOP
from goodarm.methods.registry import METHODS
from goodarm.question import pose
from goodarm.simulation.chunks import Simulator
from goodarm.simulation.task import Task
from tests.support.driving import drive, names

pytestmark = pytest.mark.usefixtures("unchecked")

MEANS = np.array([0.45, 0.7, 0.2, 0.55, 0.4])
SIGMAS = [0.5, 0.7, 0.5, 1.0, 0.3]
COSTS = [1, 3, 1, 2, 0]
SKEWED = [[0.0, 0.1, 0.2, 1.0], [0.1, 0.8, 0.9, 1.0], [0.3, 0.35, 0.4, 0.5]]
AIMS = {
    THRESHOLD: ga.Above(0.5),
    NEAR_BEST: ga.NearBest(0.2),
    AGAINST_CONTROL: ga.Beats("2", 0.05, label_all=True),
    CHEAPEST: ga.Above(0.5, tolerance=0.1, cheapest=True),
    TOP: ga.NearBest(0.2, top=2),
}

# Each kind of arm, with the draw that the simulator makes from the same generator.
ARMS = {
    "normal": (ga.Instance.normal(MEANS, SIGMAS), lambda arm, rng: MEANS[arm] + SIGMAS[arm] * rng.standard_normal()),
    "binary": (ga.Instance.binary(MEANS), lambda arm, rng: rng.random() < MEANS[arm]),
    "data": (
        ga.Instance.from_data(dict(zip("abc", SKEWED, strict=True))),
        lambda arm, rng: SKEWED[arm][int(4 * rng.random())],
    ),
    "flat": (ga.Instance.normal(np.zeros(60), 1), lambda arm, rng: rng.standard_normal()),
}


def assert_same(kind, goal, method, stopping, outcome=None, budget=1500):
    instance, draw = ARMS[kind]
    arms = names(len(instance.names))
    settings = {"goal": goal, "outcome": outcome or instance.outcome, "method": method, "stopping": stopping}
    settings |= {"delta": 0.1, "confidence": None, "budget": budget, "costs": COSTS if goal.cheapest else None}
    for seed in range(3):
        study, outcomes = ga.Study(arms, seed=seed, **settings), generators(seed)[1]
        drive(study, lambda trial, outcomes=outcomes: draw(int(trial.arm), outcomes))
        result = study.result()

        simulator = Simulator(Task(pose(arms, **settings), instance._source, arms, np.zeros(0, np.int64), seed))
        list(simulator.play(0, 1))
        tally, engine = simulator.job.run.tally, study._journal.current().engine
        # Both take their outcomes from one stream in turn, so equal sums mean that every trial went to the same arm.
        assert tally.sums.tolist() == engine.evidence.proof.sums.tolist()
        assert tally.counts[engine.slots].tolist() == [arm.trials for arm in result.arms]
        assert tally.labels.tolist() == engine.evidence.proof.labels.tolist()
        assert [STATUS_WORDS[status] for status in simulator.job.record.statuses] == [result.verdict]
        assert result.arm is None or engine.arm_of(tally.selected[0]) == int(result.arm)


@pytest.mark.parametrize(
    ("method", "goal"), [(kind(), goal) for kind in METHODS for goal in kind.goals if not kind.designs], ids=str
)
def test_every_method(method, goal):
    assert_same("normal", AIMS[goal], method, "glr")
    assert_same("binary", AIMS[goal], method, "glr")


@pytest.mark.parametrize("goal", [ga.Below(0.3, tolerance=0.02, label_all=True), ga.NearBest(0.1)], ids=str)
@pytest.mark.parametrize(
    ("kind", "outcome"), [("normal", None), ("normal", ga.Normal()), ("binary", None), ("data", None)]
)
def test_every_mixture(goal, kind, outcome):
    assert_same(kind, goal, "auto", "mixture", outcome)


@pytest.mark.parametrize(("kind", "outcome"), [("normal", ga.Normal(pooled=True)), ("binary", None)])
def test_a_relative_margin_on_a_control(kind, outcome):
    assert_same(kind, ga.Beats("3", 0.1, relative=True, cheapest=True), "auto", "mixture", outcome)


def test_a_table_of_pairs_that_has_to_grow(monkeypatch):
    from goodarm.core import pairs
    from goodarm.methods import eb_tc

    monkeypatch.setattr(eb_tc, "new_pairs", lambda room: pairs.new_pairs(1))
    assert_same("flat", ga.NearBest(0.1), "eb-tc", "glr", budget=600)


def test_learners_that_have_to_grow(monkeypatch):
    from goodarm.methods import dkm

    monkeypatch.setattr(dkm, "_FIRST_LEARNERS", 1)
    assert_same("normal", ga.NearBest(0.1), "dkm", "glr", budget=200)
