"""δ that follows the search, and a search that ends whatever the model thinks. `pytest -s` shows the rates."""

import math
import random

import numpy as np
import pytest

import goodarm as ga
from goodarm.evidence import following
from tests.support.hard_cases import HAIR, exceeds

pytestmark = [pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning"), pytest.mark.usefixtures("unchecked")]
DELTA = 0.3
GRID = ga.grid(a=list("abcdefghij"), b=list("abcdefghij"), c=list("abcd"))
DRAWS = {
    "binary": (ga.Binary(), lambda rng, mean: float(rng.random() < mean)),
    "normal": (ga.Normal(0.5), lambda rng, mean: rng.gauss(mean, 0.5)),
}


def engine_of(study):
    return study._journal.current().engine


def is_fooled(kind, seed):
    """Half the arms are a hair short, and the factors favour them. Each plate's worst results come a plate late."""
    (outcome, draw), rng, late = DRAWS[kind], random.Random(seed), []
    study = ga.Study(GRID, goal=ga.Above(0.5), outcome=outcome, delta=DELTA, seed=seed, budget=720)
    while not study.done and (trials := study.ask_batch(12)):
        results = [(trial, draw(rng, 0.5 - HAIR if trial.config["a"] < "f" else 0.2)) for trial in trials]
        results.sort(key=lambda pair: -pair[1])
        for trial, value in results[:10] + late:
            study.tell(trial, value)
        late = results[10:]
    return study.result().verdict == "found"


@pytest.mark.slow
@pytest.mark.parametrize("kind", DRAWS)
def test_arms_a_hair_short_are_seldom_found_with_batches_delays_and_misleading_factors(kind):
    wrong = sum(is_fooled(kind, seed) for seed in range(60))
    print(f"error rate {wrong / 60:.2f}")
    assert not exceeds(DELTA, wrong, 60)


@pytest.mark.slow
def test_that_test_fails_when_every_stake_is_the_whole_reserve_many_times_over(monkeypatch):
    start = following._start
    rules = {
        own: rule._replace(start=lambda *settings: start(*settings)._replace(part=math.log(3)))
        for own, rule in following.FOLLOWING.items()
    }
    monkeypatch.setattr("goodarm.evidence.registry.FOLLOWING", rules)
    assert exceeds(DELTA, sum(is_fooled("binary", seed) for seed in range(30)), 30)


def staked(kind="binary", arms=400):
    """Return the rule's state, its problem and an empty tally."""
    names = list(map(str, range(arms)))
    evidence = engine_of(ga.Study(names, goal=ga.Above(0.5), outcome=DRAWS[kind][0], delta=DELTA, seed=0)).evidence
    return evidence.state, evidence.problem, evidence.proof


@pytest.mark.parametrize("kind", DRAWS)
def test_all_stakes_and_fixed_shares_add_up_to_the_good_labels_part_of_delta(kind):
    state, problem, tally = staked(kind)
    tally.means[:] = problem.threshold + 0.4
    for rung in range(1, 10):
        tally.results[:] = 3**rung
        for arm in range(problem.arms):
            following.stake(state, problem, tally, arm)
    stakes, fixed = np.exp(state.wealth[1:]).sum(), (problem.arms - 1) * math.exp(-state.own.good)
    assert stakes > 0.3 * DELTA
    assert 0.7 * DELTA < stakes + fixed <= 0.75 * DELTA


def test_a_stakes_wealth_is_fair_at_the_threshold():
    def after(value):
        state, problem, tally = staked()
        tally.means[0], tally.results[0] = 0.9, 9
        following.stake(state, problem, tally, 0)
        before = np.exp(state.wealth[1]).sum()
        following._settle(state, 0, value, 1)
        return np.exp(state.wealth[1]).sum() / before

    assert after(1.0) > 1.3
    assert (after(0.0) + after(1.0)) / 2 == pytest.approx(1)


def leading_study():
    study = ga.Study(map(str, range(400)), goal=ga.Above(0.5), outcome=ga.Binary(), delta=1e-9, seed=0)
    good = study.ask()
    study.tell(good, 1)
    return study, good.arm


def wealth_of(study, arm):
    engine = engine_of(study)
    state = engine.evidence.state
    return np.exp(state.wealth[state.rows[engine.slots[int(arm)]]]).sum() * (state.rows[engine.slots[int(arm)]] > 0)


def test_results_that_nobody_asked_for_forfeit_an_arms_stakes():
    study, good = leading_study()
    while not wealth_of(study, good):
        study.tell(trial := study.ask(), trial.arm == good)
    study.record(good, 1)
    assert wealth_of(study, good) == 0


def test_no_stake_is_placed_while_a_trial_of_the_arm_is_out():
    study, good = leading_study()
    while (held := study.ask()).arm != good:
        study.tell(held, 0)
    for _ in range(200):
        study.tell(trial := study.ask(), trial.arm == good)
    assert study.result().row(good).trials > 9
    assert wealth_of(study, good) == 0


@pytest.mark.parametrize("goal", [ga.Above(0.5), ga.Beats("control")], ids=["above", "beats"])
def test_a_search_ends_where_the_only_good_arm_is_the_one_that_the_model_likes_least(goal):
    """The best corner of the grid sits on the line, and the good arm is in the worst."""
    arms, rng = ga.grid(a=range(6), b=range(6)) | {"control": {"a": 0, "b": 0}}, random.Random(0)

    def result(trial):
        steps = trial.config["a"] + trial.config["b"]
        return rng.gauss(1.0 if steps == 10 else 0.5 - 0.3 * steps, 0.3)

    assert ga.find(result, arms, goal=goal, outcome=ga.Normal(0.3), seed=0, budget=20_000).arm == "5 / 5"
