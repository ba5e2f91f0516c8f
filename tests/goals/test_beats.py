"""A control, the top few and the cheapest, on results whose answer can be worked out by hand."""

import itertools
import math

import numpy as np
import pytest
from scipy.stats import norm

import goodarm as ga
from tests.support.driving import drive, names, normal_arms


def around(mean, count=50, spread=1.0):
    """Normal quantiles, with exactly that mean and root mean square deviation."""
    quantiles = norm.ppf((np.arange(count) + 0.5) / count)
    return mean + spread * quantiles / quantiles.std()


def radius(count, arms, delta=0.05):
    """The closed form for a known σ of 1 and equal counts, with ρ = 3."""
    level = 2 * math.log((arms - 1) / delta) + 2 * math.log(1 + count / 3)
    return math.sqrt(level * 2 * (count + 3)) / count


@pytest.mark.parametrize("minimize", [False, True])
def test_differences_have_the_closed_forms_bounds(minimize):
    results = {"new": around(12), "old": around(10), "worse": around(9.5)}
    goal = ga.Beats("old", minimize=minimize)
    new, old, worse = ga.analyze(results, goal=goal, outcome=ga.Normal(1), stopping="mixture").arms
    assert (new.difference, new.lift, old.difference, worse.lift) == pytest.approx((2, 0.2, None, -0.05))
    assert (2 - new.difference_low, new.difference_high - 2) == pytest.approx((radius(50, 3),) * 2, rel=2e-3)
    assert 2 - new.difference_low >= radius(50, 3)
    assert 0 < new.lift_low < 0.2 < new.lift_high


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("offset", "verdict"), [(1.001, "found"), (0.999, "undecided"), (-1.001, "none")])
@pytest.mark.parametrize("by", [0.5, 0, -0.5])
def test_a_verdict_comes_exactly_at_the_boundary(by, offset, verdict, sign):
    results = {"old": around(3), "new": around(3 + sign * (by + offset * radius(50, 2)))}
    goal = ga.Beats("old", by, minimize=sign < 0)
    assert ga.analyze(results, goal=goal, outcome=ga.Normal(1), stopping="mixture").verdict == verdict


OUTCOMES = [ga.Normal(1), ga.Normal(), ga.Normal(pooled=True), ga.Bounded(0, 30), ga.Bounded(5, 30)]


@pytest.mark.filterwarnings("ignore:The results look discrete")
@pytest.mark.parametrize("outcome", OUTCOMES, ids=str)
@pytest.mark.parametrize(("minimize", "good"), [(False, ["up 30%"]), (True, ["down 30%"])])
def test_a_relative_margin_is_a_share_of_the_controls_mean(outcome, minimize, good):
    means = {"old": 20, "up 30%": 26, "up 10%": 22, "down 10%": 18, "down 30%": 14}
    goal = ga.Beats("old", 0.2, relative=True, minimize=minimize, label_all=True)
    result = ga.analyze({arm: around(mean, 2000) for arm, mean in means.items()}, goal=goal, outcome=outcome)
    assert (result.good, len(result.bad)) == (good, 3)
    assert all(arm.lift_low < means[arm.arm] / 20 - 1 < arm.lift_high for arm in result.arms if arm.arm != "old")


@pytest.mark.parametrize("control", [0, -5])
def test_no_share_of_a_control_that_may_be_zero_is_proven(control):
    results = {"old": around(control), "new": around(50)}
    with pytest.warns(ga.GoodarmWarning, match="not above 0"):
        result = ga.analyze(results, goal=ga.Beats("old", 0.05, relative=True), outcome=ga.Normal(1))
    assert result.verdict == "undecided"
    assert {(arm.lift, arm.lift_low) for arm in result.arms} == {(None, None)}


def test_the_control_is_never_the_answer_even_where_no_worse_will_do():
    results = {"old": around(5), "new": around(1)}
    result = ga.analyze(results, goal=ga.Beats("old", -1), outcome=ga.Normal(1))
    assert (result.verdict, result.best_guess, result.good, result.bad) == ("none", None, [], ["new"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"goal": ga.Beats("Old")}, 'control "Old" is none of the arms.*"old"'),
        ({"goal": ga.Beats("old", 0.1, relative=True), "outcome": ga.Bounded(-1, 1)}, "may be 0 or less"),
        ({"goal": ga.Beats("old", 5)}, "covers the outcome's range"),
        ({"goal": ga.Beats("old", cheapest=True)}, "Give costs"),
        ({"costs": {"old": 1}}, '"new"'),
        ({"costs": [1, -2]}, '"new".*-2'),
        ({"max_cost": 5}, "costs"),
        ({"goal": ga.NearBest(0.1, top=2)}, "leaves none out"),
        ({"goal": ga.Above(0.5), "blocks": True, "stopping": "glr"}, '"glr"'),
        ({"outcome": ga.Normal(), "blocks": True}, "pooled"),
    ],
)
def test_a_question_without_an_answer_is_refused(settings, message):
    with pytest.raises(ga.InputError, match=message):
        ga.Study(["old", "new"], **{"goal": ga.Beats("old"), "outcome": ga.Binary()} | settings)


def test_the_cheapest_waits_until_every_cheaper_arm_is_ruled_out():
    question = {"goal": ga.Above(0, cheapest=True), "outcome": ga.Normal(1), "costs": {"a": 1, "b": 2, "c": 9}}
    results = {"a": around(-0.1), "b": around(2), "c": around(5)}
    assert ga.analyze(results, **question).verdict == "undecided"
    result = ga.analyze(results | {"a": around(-2)}, **question)
    assert (result.arm, result.cost) == ("b", 600)


def test_a_search_for_the_cheapest_leaves_dear_arms_alone_and_within_max_cost():
    question = {"goal": ga.Above(0, cheapest=True), "outcome": ga.Normal(1), "costs": [1, 2, 50], "seed": 0}
    result = ga.find(normal_arms([-0.5, 0.5, 3]), names(3), **question)
    assert (result.arm, result.arms[2].trials) == ("1", 1)
    assert result.cost == np.dot([1, 2, 50], [arm.trials for arm in result.arms])
    short = ga.find(normal_arms([0, 0, 3]), names(3), max_cost=150, **question)
    assert (short.verdict, 100 < short.cost <= 150) == ("undecided", True)


def test_the_top_few_are_listed_best_first():
    study = ga.Study(names(6), goal=ga.NearBest(0.1, top=3), outcome=ga.Normal(1), seed=0)
    drive(study, normal_arms([0, 4, 0.5, 8, 2, 0]))
    assert (study.result().arm, study.result().good) == ("3", ["3", "1", "4"])


@pytest.mark.parametrize(("top", "retired"), [(1, 0), (1, 2), (2, 0), (2, 1), (3, 2)])
def test_the_level_of_the_top_few_counts_every_pair_that_a_wrong_answer_can_rest_on(top, retired):
    """Arm 0 is the best. A wrong answer's false claim pairs its worst arm with the best that it leaves out."""
    pairs = set()
    for gone in itertools.combinations(range(8), retired):
        rest = [arm for arm in range(8) if arm not in gone]
        for answer in itertools.combinations(rest, top):
            if (left_out := min(set(rest) - set(answer))) < max(answer):
                pairs.add((left_out, max(answer)))
    assert ga.NearBest(0, top=top).pairs(8, retired) == len(pairs)


@pytest.mark.parametrize("goal", [ga.Above(5), ga.Beats("control")], ids=str)
@pytest.mark.parametrize("outcome", [ga.Normal(), ga.Normal(pooled=True)], ids=str)
def test_the_best_guess_is_not_the_arm_whose_few_results_lie_close_together(goal, outcome):
    results = {"control": [4, 5, 6], "high": [7, 8.2, 9], "close": [5.99, 6, 6.01], "low": [3, 4.5, 5]}
    assert ga.analyze(results, goal=goal, outcome=outcome).best_guess == "high"


@pytest.mark.parametrize("goal", [ga.Beats("0"), ga.Above(4)], ids=["beats", "above"])
def test_with_a_pooled_spread_other_arms_results_can_prove_an_arm(goal):
    study = ga.Study(map(str, range(24)), goal=goal, outcome=ga.Normal(pooled=True))
    noise = np.random.default_rng(0).normal(size=(24, 2))
    for arm in range(24):
        study.record(str(arm), noise[arm] + 20 * (arm == 1))
    assert study.result().arm == "1"


@pytest.mark.parametrize("unit", [1e200, 1e308])
def test_a_range_near_the_largest_float_gives_the_same_answer_in_its_unit(unit):
    def rows(unit):
        study = ga.Study(["old", "new", "gone"], goal=ga.Beats("old"), outcome=ga.Bounded(0, unit), seed=0)
        for arm, values in {"gone": [1, 0.5] * 3, "old": [0, 0.1, 0.2] * 4, "new": [0.9] * 12}.items():
            study.record(arm, unit * np.array(values))
        study.retire("gone")
        _, new, gone = study.result().arms
        return [each / unit for each in (new.low, new.difference_low, new.difference_high, gone.mean)]

    assert rows(unit) == pytest.approx(rows(1), rel=1e-2)
