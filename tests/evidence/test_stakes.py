"""The `stakes` rule against its definition, worked out slowly."""

import math
import random

import numpy as np
import pytest
from scipy.special import logsumexp

import goodarm as ga
from goodarm.core.levels import split_levels
from goodarm.evidence import staked_normal
from goodarm.evidence.stakes import MOST_STAKES

ARMS = list("abcdef")


def played(seed, trials, outcome=ga.Normal(1), **settings):  # noqa: B008
    """Return a study's engine, and each arm's results in the engine's order."""
    rng, values = random.Random(seed), {arm: [] for arm in ARMS}
    study = ga.Study(ARMS, goal=ga.NearBest(0.01), outcome=outcome, delta=0.1, seed=seed, **settings)
    for _ in range(trials):
        trial = study.ask()
        values[trial.arm].append(rng.gauss(0.1 * ARMS.index(trial.arm), 1))
        study.tell(trial, values[trial.arm][-1])
    engine = study._journal.current().engine
    return engine, {engine.slots[place]: np.array(values[arm]) for place, arm in enumerate(ARMS)}


def log_wealth(gains, bet, precision):
    """Integrate exp(λS − Nλ²/2) over a normal prior, on a grid. `gains` has a row for each mean."""
    bets = bet + np.linspace(-12, 12, 1201) / math.sqrt(precision)
    prior = -0.5 * precision * (bets - bet) ** 2
    return logsumexp(np.outer(gains.sum(1), bets) - 0.5 * gains.shape[1] * bets**2 + prior, axis=1) - logsumexp(prior)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")
@pytest.mark.parametrize("seed", range(4))
def test_a_pair_is_won_where_the_least_product_of_its_wealths_reaches_the_level(seed):
    engine, values = played(seed, 200)
    state, leader = engine.evidence.state, int(engine.evidence.proof.leader[0])
    held, priors = state.stakes, list(zip(state.log_weights, state.bets, state.precisions, strict=True))
    means = np.linspace(-3, 3, 601)[:, None]
    wealths = [held.fixed + weight + log_wealth(values[leader] - means, *prior) for weight, *prior in priors]
    for stake in np.flatnonzero(held.arms[: held.due[1]] == leader):
        before = int(held.counts[stake])
        wealths.append(held.weights[stake] + log_wealth(values[leader][before:] - means, 0.8 / before**0.5, 2 * before))
    arm = max(set(values) - {leader}, key=lambda arm: len(values[arm]))

    def least(tolerance):
        downward = [weight + log_wealth(means + tolerance - values[arm], *prior) for weight, *prior in priors]
        return (logsumexp(wealths, axis=0) + logsumexp(downward, axis=0)).min()

    def wins(tolerance):
        return staked_normal.beats(state, engine.problem, engine.evidence.proof, leader, arm, tolerance)

    first = next(tolerance for tolerance in np.arange(-1, 3, 0.005) if wins(tolerance))
    assert least(first) >= -1e-3
    assert least(first - 0.03) < 0


@pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")
def test_the_shares_of_delta_add_up_to_no_more_than_it():
    held = played(0, 400)[0].evidence.state.stakes
    placed = np.exp(held.weights[: held.due[1]])
    assert len(placed) == 6
    assert math.exp(held.fixed) * (len(ARMS) - 1) + math.exp(held.reserve) == pytest.approx(0.1)
    assert placed == pytest.approx([math.exp(held.reserve) * 4 / ((s + 4) * (s + 5)) for s in range(6)])
    assert sum(4 / ((s + 4) * (s + 5)) for s in range(MOST_STAKES)) < 1


def test_room_for_more_arms_leaves_no_reserve():
    assert played(0, 40, max_arms=7)[0].evidence.state.stakes.due[1] == 0


@pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")
def test_stakes_do_not_depend_on_the_order_in_which_results_arrive():
    def stakes(arrange):
        study = ga.Study(ARMS, goal=ga.NearBest(0), outcome=ga.Normal(1), seed=0)
        for group in arrange([(trial, random.Random(trial.id).gauss(0, 1)) for trial in study.ask_batch(110)]):
            study.tell_batch(group)
        held = study._journal.current().engine.evidence.state.stakes
        return held.due.tolist(), held.arms.tolist(), held.counts.tolist()

    in_order = stakes(lambda results: [[each] for each in results])
    assert in_order[0] == [192, 4]
    assert stakes(lambda results: [results]) == in_order
    assert stakes(lambda results: [[each] for each in sorted(results, key=lambda pair: pair[1])]) == in_order


@pytest.mark.parametrize("arms", [1, 4, 5, 1000])
@pytest.mark.parametrize("label_all", [False, True])
def test_split_levels_spend_no_more_than_delta(arms, label_all):
    names = list(map(str, range(arms)))
    study = ga.Study(names, goal=ga.Above(0, label_all=label_all), outcome=ga.Normal(1), delta=0.1)
    problem = study.question.problem(names, np.arange(arms))
    (good, bad), staked = np.exp(-np.array(split_levels(problem))), 0.75 * 0.1 * problem.reserve
    assert staked + max(arms * good, arms * bad if label_all else (arms - 1) * good + bad) == pytest.approx(0.1)
