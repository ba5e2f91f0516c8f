"""The error rate on items where a wrong answer misses by the least amount, and the power on a sample of items."""

import math
from functools import cache

import numpy as np
import polars as pl
import pytest
from scipy.optimize import brentq
from scipy.stats import binom, nct, t

import goodarm as ga
from goodarm.designs import Items
from goodarm.designs.items import ItemTable
from goodarm.evidence.over_items import ItemClaim, new_weighing, proves, with_scores
from goodarm.evidence.rule import PRIORS
from goodarm.study.engine import Engine
from tests.support.data import data_file

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")

DELTA, RUNS, JOBS, COUNT = 0.3, 40, 8, 40


def passes(first, last):
    return [float(first <= item < last) for item in range(COUNT)]


# In each, to find "b" is wrong. With one arm or one pair, no union bound leaves any slack.
CASES = {
    "sorted": (ga.Above(0.5), {"b": passes(0, 20)}),
    "rare zeros": (ga.Above(0.9), {"b": passes(0, 36)}),
    "rare disasters": (ga.Beats("a"), {"a": [0.9] * COUNT, "b": passes(0, 36)}),
    "opposed": (ga.NearBest(0), {"a": passes(19, 40), "b": passes(0, 20)}),
    "lift": (ga.Beats("a", 1.0, relative=True), {"a": passes(28, 40), "b": passes(0, 24)}),
}


def finds_b(goal, table, seed, *, generalize=False, fails=False):
    """Search with calls in flight. The one that most favours "b" comes back first, and its zeros may fail."""
    rng = np.random.default_rng(seed)
    rows = rng.integers(COUNT, size=COUNT) if generalize else range(COUNT)
    settings = {"outcome": ga.Bounded(0, 1), "items": COUNT, "generalize": generalize, "delta": DELTA}
    study, flying = ga.Study(list(table), goal=goal, seed=seed, **settings), []

    def score(trial):
        return table[trial.arm][rows[trial.item_id]]

    while not study.done:
        try:
            flying += study.ask_batch(JOBS - len(flying))
        except (ga.WaitError, ga.BudgetError):
            assert flying
        flying.sort(key=lambda trial: (score(trial) if trial.arm == "b" else 1 - score(trial), -trial.id))
        trial = flying.pop()
        study.fail(trial) if fails and trial.arm == "b" and not score(trial) else study.tell(trial, score(trial))
    return study.result().arm == "b"


def assert_within_delta(wrong, delta=DELTA):
    print(f"error rate {np.mean(wrong):.3f}")
    assert binom.sf(sum(wrong) - 1, len(wrong), delta) > 0.01


@pytest.mark.slow
@pytest.mark.parametrize("generalize", [False, True], ids=["set", "generalize"])
@pytest.mark.parametrize("case", CASES)
def test_the_error_rate_is_within_delta(case, generalize):
    assert_within_delta([finds_b(*CASES[case], seed, generalize=generalize) for seed in range(RUNS)])


def test_it_is_so_when_the_hard_items_fail():
    assert_within_delta([finds_b(*CASES["sorted"], seed, fails=True) for seed in range(RUNS)])


@pytest.mark.parametrize("case", CASES)
def test_each_set_fools_a_search_that_does_not_shuffle_it(case, monkeypatch):
    monkeypatch.setattr(Items, "order", lambda self, seed: np.arange(self.count))
    assert finds_b(*CASES[case], 0)


@pytest.mark.parametrize("then", ["goes on", "reopens", "retires"])
def test_an_arm_that_was_fitted_to_the_items_shown_gains_nothing_by_them(then, tmp_path, monkeypatch):
    monkeypatch.setattr("goodarm.study.log.journal._SNAPSHOT_EVERY", 10)
    settings = {"goal": ga.Above(0.5), "outcome": ga.Binary(), "items": 100, "max_arms": 3, "seed": 0}
    study, shown = ga.Study(["a", "z"], storage=tmp_path / "s.db", generalize=False, **settings), set()
    while len(shown) < 25:
        shown.add((trial := study.ask()).item_id)
        study.tell(trial, 0)
    study.add_arm("fitted")
    if then == "retires":
        study.retire("z")
    study.record("fitted", dict.fromkeys(shown, 1))
    if then == "reopens":
        study = ga.Study.open(tmp_path / "s.db")
    assert study.result().verdict == "undecided"
    assert study.result().arms[2].low == 0.25


def disagreeing(wins, losses):
    """Return what draws two binary arms, of which the second alone passes an item as often as `wins`."""

    def draw(rng, count):
        chance = rng.random(count)
        return np.array([chance > 1 - losses, chance < wins], float)

    return draw


def graded(gain, spread):
    """Return what draws two arms whose difference is a scaled Beta(4, 4), with a spread of up to 0.25."""

    def draw(rng, count):
        differences = gain + (rng.beta(4, 4, count) - 0.5) * 6 * spread
        return 0.5 + np.array([-differences, differences]) / 2

    return draw


@cache
def two_arms():
    question = ga.Study(["a", "b"], goal=ga.Beats("a"), outcome=ga.Bounded(0, 1), items=1).question
    return Engine(question, ["a", "b"], 0).problem


def proofs(draw, count, claim, runs, *, design=Items, delta=0.05, lost=0.0):
    """Say of each of many samples whether it proves a claim about arm 1, or about its lead over arm 0."""
    rng, items, proven = np.random.default_rng(0), design(count, generalize=True), []
    for _ in range(runs):
        weighing, scores = new_weighing(two_arms(), PRIORS, items), draw(rng, count)
        scores[1, (scores[1] == 0) & (rng.random(count) < lost)] = math.nan
        for arm in {claim.first, claim.second}:
            weighing = with_scores(weighing, arm, range(count), scores[arm].tolist())
        proven.append(proves(weighing, claim, -math.log(delta)))
    return proven


def ahead_by(margin, ratio=1.0):
    return ItemClaim(1, 0, 1.0, ratio, ratio + margin, True)


def above(threshold):
    return ItemClaim(1, 1, 1.0, 0.0, threshold, True)


DESIGNS = pytest.mark.parametrize("design", [Items, ItemTable], ids=["live", "table"])
ON_THE_MARGIN = {
    "even": (disagreeing(0.2, 0.2), ahead_by(1e-6)),
    "rare disagreements": (disagreeing(0.03, 0.03), ahead_by(1e-6)),
    "margin": (disagreeing(0.2, 0.1), ahead_by(0.1 + 1e-6)),
    "rare losses": (disagreeing(0, 0.04), ahead_by(-0.04 + 1e-6)),
    "lift": (disagreeing(0.45, 0.3), ahead_by(0, 1.5 + 1e-6)),
    "graded": (graded(0.05, 0.2), ahead_by(0.05 + 1e-6)),
    "rare passes": (disagreeing(0.02, 0), above(0.02 + 1e-6)),
    "rare failures": (disagreeing(0.96, 0), above(0.96 + 1e-6)),
}


@pytest.mark.slow
@DESIGNS
@pytest.mark.parametrize("case", ON_THE_MARGIN)
def test_a_sample_a_hair_from_the_margin_errs_within_delta(case, design):
    draw, claim = ON_THE_MARGIN[case]
    assert_within_delta(proofs(draw, 150, claim, 1000, design=design), 0.05)


def test_it_does_so_when_some_of_its_hard_items_fail():
    assert_within_delta(proofs(disagreeing(0.5, 0), 150, above(0.5), 1000, lost=0.02), 0.05)


def t_test_gain(spread, count, delta):
    """Return the gain that a one-sided paired t-test finds 9 times in 10. The spread may depend on the gain."""
    limit = t.isf(delta, count - 1)
    return brentq(
        lambda gain: nct.sf(limit, count - 1, gain / spread(gain) * math.sqrt(count)) - 0.9, 0, 3 / count**0.5
    )


def binomial_rate(threshold, count, delta):
    """Return the pass rate that an exact binomial test finds above a threshold 9 times in 10."""
    return brentq(lambda rate: binom.sf(binom.isf(delta, count, threshold), count, rate) - 0.9, threshold, 1)


def sign_test_wins(losses, count, delta):
    """Return the rate of wins that an exact sign test finds 9 times in 10."""
    differing = np.arange(count + 1)
    limits = binom.isf(delta, differing, 0.5)

    def power(wins):
        return binom.pmf(differing, count, wins + losses) @ binom.sf(limits, differing, wins / (wins + losses))

    return brentq(lambda wins: power(wins) - 0.9, losses + 1e-6, 1 - losses - 1e-6)


def one_look_case(name, count, delta):
    if name in ("sign test", "rare disagreements"):
        losses = 0.15 if name == "sign test" else 1 / count
        return disagreeing(sign_test_wins(losses, count, delta), losses), ahead_by(0)
    if name == "margin":
        gain = t_test_gain(lambda gain: math.sqrt(0.25 + gain - (0.05 + gain) ** 2), count, delta)
        return disagreeing(0.15 + gain, 0.1), ahead_by(0.05)
    if name == "graded":
        return graded(t_test_gain(lambda _: 0.25, count, delta) - 0.02, 0.25), ahead_by(-0.02)
    return disagreeing(binomial_rate(0.7, count, delta), 0), above(0.7)


def assert_three_in_four(found):
    print(f"power {np.mean(found):.3f}")
    assert binom.cdf(sum(found), len(found), 0.75) > 0.01


@pytest.mark.slow
@DESIGNS
@pytest.mark.parametrize("case", ["sign test", "rare disagreements", "margin", "graded", "threshold"])
@pytest.mark.parametrize(
    ("count", "rivals", "runs"),
    [
        (100, 1, 500),
        (400, 3, 300),
        pytest.param(2000, 9, 500, marks=pytest.mark.slow),
        pytest.param(10_000, 1, 400, marks=pytest.mark.slow),
    ],
)
def test_a_gain_that_one_look_finds_9_times_in_10_is_proven_3_times_in_4(count, rivals, runs, case, design):
    draw, claim = one_look_case(case, count, 0.05 / rivals)
    assert_three_in_four(proofs(draw, count, claim, runs, design=design, delta=0.05 / rivals))


def finds_the_last(means, goal, count, how, seed):
    scores = np.random.default_rng(seed).random((len(means), count)) < np.array(means)[:, None]
    table = {str(arm): own.astype(int).tolist() for arm, own in enumerate(scores)}
    call = {"goal": goal, "outcome": ga.Binary(), "generalize": True}
    if how == "analyze":
        result = ga.analyze(pl.DataFrame({"item": range(count), **table}), wide=True, item_column="item", **call)
    else:
        result = ga.find(lambda trial: table[trial.arm][trial.item_id], list(table), items=count, seed=seed, **call)
    return result.arm == str(len(means) - 1)


@pytest.mark.slow
@pytest.mark.parametrize("how", ["find", "analyze", "simulate"])
@pytest.mark.parametrize("arms", [2, 4])
@pytest.mark.parametrize("goal", [ga.Beats("0"), ga.NearBest(0), ga.Above(0.5)], ids=["beats", "near-best", "above"])
def test_a_user_finds_it_that_often(goal, arms, how):
    count, runs = 200, 300
    if isinstance(goal, ga.Above):
        means = [0.3] * (arms - 1) + [binomial_rate(0.5, count, 0.05 / arms)]
    else:
        gain = t_test_gain(lambda gain: math.sqrt(0.5 - gain**2), count, 0.05 / (arms - 1))
        means = [0.5, *[0.3] * (arms - 2), 0.5 + gain]
    if how == "simulate":
        instance = ga.Instance.binary({str(arm): mean for arm, mean in enumerate(means)})
        ends = ga.simulate(instance, goal=goal, items=count, generalize=True, runs=runs, seed=0, progress=False)
        assert_three_in_four(np.arange(runs) >= ends.unfinished + round(ends.error_rate * runs))
    else:
        assert_three_in_four([finds_the_last(means, goal, count, how, seed) for seed in range(runs)])


@pytest.mark.slow
@pytest.mark.parametrize("lead", [0.1, 0.15, 0.3])
def test_a_clear_gain_takes_at_most_a_twentieth_more_items_than_constant_bets_alone(lead):
    rng, items, used = np.random.default_rng(0), Items(1500, generalize=True), np.zeros(2)
    for _ in range(150):
        scores = disagreeing(0.2 + lead / 2, 0.2 - lead / 2)(rng, items.count).tolist()
        for side, priors in enumerate((PRIORS, PRIORS._replace(closing=0.0))):
            weighing, item = new_weighing(two_arms(), priors, items), 0
            while item < items.count and not proves(weighing, ahead_by(0), math.log(20)):
                for arm in (0, 1):
                    weighing = with_scores(weighing, arm, [item], [scores[arm][item]])
                item += 1
            used[side] += item
    print(f"ratio {used[0] / used[1]:.3f}")
    assert used[0] <= 1.05 * used[1]


@cache
def samples_of_one_model():
    """Return whether each of ten samples passed, for each of 800 items."""
    table = pl.read_csv(data_file("cruxeval/codellama_7b_samples.csv")).filter(pl.col("task") == "input")
    return table.sort("item", "sample")["passed"].to_numpy().reshape(800, 10)


def beats_itself(arms, how, seed, *, generalize=True):
    samples, rng = samples_of_one_model(), np.random.default_rng(seed)
    scores = {name: samples[np.arange(800), rng.integers(10, size=800)].tolist() for name in "abcd"[:arms]}
    call = {"goal": ga.Beats("a"), "outcome": ga.Binary(), "generalize": generalize}
    if how == "table":
        result = ga.analyze(pl.DataFrame({"item": range(800), **scores}), wide=True, item_column="item", **call)
        return result.verdict == "found"
    study = ga.Study(list(scores), items=800, seed=seed, **call)
    if how == "recorded":
        for name, own in scores.items():
            study.record(name, dict(enumerate(own)))
    else:
        while not study.done:
            study.tell_batch((trial, scores[trial.arm][trial.item_id]) for trial in study.ask_batch(50))
    return study.result().verdict == "found"


@pytest.mark.slow
@pytest.mark.parametrize("arms", [2, pytest.param(4, marks=pytest.mark.slow)])
@pytest.mark.parametrize("how", ["table", "recorded", pytest.param("asked", marks=pytest.mark.slow)])
def test_a_model_that_samples_does_not_beat_itself(how, arms):
    """A rule that errs at twice δ passes 600 runs once in a hundred times."""
    assert_within_delta([beats_itself(arms, how, seed) for seed in range(600)], 0.05)


def test_in_one_run_it_often_does():
    assert sum(beats_itself(2, "table", seed, generalize=False) for seed in range(40)) > 10
