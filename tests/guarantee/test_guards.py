"""How often a verdict with guards is wrong, a hair from each margin."""

import numpy as np
import polars as pl
import pytest

import goodarm as ga
from goodarm.core.answers import UNDECIDED
from goodarm.core.groups import NO_STRATUM
from goodarm.core.records import Records
from goodarm.question import pose
from goodarm.simulation.guarded import judged
from goodarm.study.guard_levels import judges
from goodarm.study.guarded import new_engine

DELTA, HAIR, RUNS = 0.3, 1e-4, 50
BELOW = ga.Below(0.3)
# The goal, the guard, and the arms' pass rates on the goal and on each guard.
CASES = {
    "each arm misses one metric": (
        ga.Above(0.5),
        BELOW,
        [[0.5 - HAIR, 0.9, 0.9], [0.05, 0.3 + HAIR, 0.05], [0.05, 0.05, 0.3 + HAIR]],
    ),
    "the good arm just passes all": (ga.Above(0.5), BELOW, [[0.5 + HAIR], *[[0.3 - HAIR]] * 3]),
    "among six, the guard goes against the goal": (
        ga.Above(0.5),
        BELOW,
        [[0.5 + HAIR] + [0.9] * 5, [0.3 - HAIR] + [0.3 + HAIR] * 5],
    ),
    "against a control": (
        ga.Beats("0"),
        ga.Beats("0", by=-0.1, minimize=True),
        [[0.5, 0.9, 0.5 - HAIR], [0.2, 0.3 + HAIR, 0.05]],
    ),
    "the best just passes": (ga.NearBest(0.1), BELOW, [[0.8, 0.7 - HAIR, 0.2], [0.3 - HAIR, 0.05, 0.05]]),
    "the best just fails": (ga.NearBest(0.1), BELOW, [[0.9, 0.9, 0.4], [0.3 + HAIR, 0.3 + HAIR, 0.05]]),
}


def posed(goal, guard, rates, delta=DELTA):
    names, guards = [*map(str, range(len(rates[0])))], {f"g{at}": (guard, ga.Binary()) for at in range(len(rates) - 1)}
    settings = {"method": "auto", "stopping": "auto", "confidence": None, "delta": delta, "budget": None}
    return pose(names, goal=goal, outcome=ga.Binary(), guards=guards, **settings), names


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_verdicts_are_wrong_at_most_delta_of_the_time(case):
    (question, names), rates = posed(*CASES[case]), np.array(CASES[case][2])
    rng, wrong = np.random.default_rng(0), 0
    for run in range(RUNS):
        engine = new_engine(question, names, run)
        for size in (8, 16, 40, 128, 320):
            arms = np.repeat(np.arange(len(names)), size)
            values, *others = rng.random(len(arms)) < rates[:, arms]  # a pass on the goal goes with a guard's fault
            results = Records.of(arms, values, 1, NO_STRATUM, dict(zip(question.columns, others, strict=True)))
            engine.steer(results, asked=False)
            if (answer := engine.look(results)).status != UNDECIDED:
                wrong += judged(engine, rates, answer.status, engine.slots[answer.arms[0]] if answer.arms else -1)[0]
                break
    assert wrong <= DELTA * RUNS


@pytest.mark.slow
def test_a_steered_search_is_seldom_wrong_where_every_arm_just_misses():
    row = np.arange(1000)
    arms = [("a", row < 499, row < 50), ("b", row < 900, row < 301)]
    table = pl.concat(pl.DataFrame({"arm": arm, "y": 1 * y, "g": 1 * g}) for arm, y, g in arms)
    instance = ga.Instance.from_data(table, guards={"g": (BELOW, ga.Binary())}, arm_column="arm", value_column="y")
    runs = ga.simulate(instance, goal=ga.Above(0.5), delta=DELTA, budget=100, runs=30, seed=0, progress=False)
    assert runs.error_rate <= DELTA


def test_passing_pays_nothing_for_more_metrics_and_failing_shares_delta():
    question, names = posed(*CASES["each arm misses one metric"])
    levels = [[each.delta for each in metric] for metric in judges(question, names, np.arange(3))]
    assert levels == [[DELTA, DELTA / 3]] * 3


def test_a_wrong_answer_is_known_for_one():
    question, names = posed(*CASES["the best just fails"])
    engine, rates = new_engine(question, names, 0), np.array(CASES["the best just fails"][2])
    assert [judged(engine, rates, 1, slot)[0] for slot in (*engine.slots, -1)] == [True, True, False, True]
