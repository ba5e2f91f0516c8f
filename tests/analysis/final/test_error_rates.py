"""Each family of tests keeps its level, on A/A data and a hair from the margin."""

import numpy as np
import pytest
from scipy import stats

import goodarm as ga
from goodarm.analysis.final.cells import CellMatrix
from goodarm.analysis.final.look import weigh
from goodarm.core.answers import FOUND
from goodarm.question import pose
from tests.support.driving import names

DELTA, HAIR = 0.2, 1e-9
POOLED, KNOWN, OWN = ga.Normal(pooled=True), ga.Normal(1), ga.Normal()
BINARY, BOUNDED = ga.Binary(), ga.Bounded(0, 1)
PLAIN = np.array([[12], [5], [8], [20]])
BLOCKS = np.array([[9, 2, 3], [1, 6, 0], [2, 1, 8], [0, 4, 4]])  # shares differ, and plots are missing


def asked(goal, outcome, counts, delta=DELTA):
    settings = {"method": "auto", "stopping": "auto", "confidence": None, "budget": None}
    return pose(names(len(counts)), goal=goal, outcome=outcome, delta=delta, blocks=counts.shape[1] > 1, **settings)


def findings(goal, outcome, counts, means, runs=400, delta=DELTA):
    question, rng = asked(goal, outcome, counts, delta), np.random.default_rng(0)
    arms, blocks = (np.repeat(each.ravel(), counts.ravel()) for each in np.indices(counts.shape))
    levels = np.array([0, 0.25, -0.25])[blocks] * (1 if outcome.is_bounded else 100)
    centres = np.array(means)[arms] + levels
    for _ in range(runs):
        spreads = 1.0 + arms * (outcome == OWN)
        # Passes and fails are the hardest results for a bet.
        values = (rng.random(len(arms)) < centres) * 1.0 if outcome.is_bounded else rng.normal(centres, spreads)
        yield weigh(question, names(len(counts)), CellMatrix.of(len(counts), arms, values, np.ones_like(arms), blocks))[
            1
        ]


def assert_rare(errors, *, exactly=False):
    test = stats.binomtest(sum(errors), len(errors), DELTA, alternative="two-sided" if exactly else "greater")
    assert test.pvalue > 0.001, f"{test.statistic:.1%} are wrong"


FAMILIES = [(outcome, PLAIN) for outcome in (POOLED, KNOWN, OWN, BINARY, BOUNDED)]
FAMILIES += [(outcome, BLOCKS) for outcome in (POOLED, KNOWN, BINARY, BOUNDED)]
each_family = pytest.mark.parametrize(
    ("outcome", "counts"), FAMILIES, ids=lambda each: getattr(each, "evidence", None) or f"{each.shape[1]} blocks"
)


@pytest.mark.slow
@each_family
def test_identical_arms_seldom_beat_the_control(outcome, counts):
    runs = findings(ga.Beats("0"), outcome, counts, [0.5] * 4)
    assert_rare([bool(run.good) for run in runs], exactly=outcome in (POOLED, KNOWN))


@pytest.mark.slow
@each_family
def test_all_labels_hold_together_a_hair_from_the_margin(outcome, counts):
    runs = findings(ga.Beats("0", by=0.1, label_all=True), outcome, counts, [0.4, 0.5, 0.5 + HAIR, 0.5], runs=200)
    assert_rare([bool({1, 3} & {*run.good}) or 2 in run.bad for run in runs])


@pytest.mark.slow
@pytest.mark.parametrize("outcome", [POOLED, KNOWN, OWN, BINARY, BOUNDED], ids=str)
def test_a_relative_margin_and_a_threshold_keep_the_level(outcome):
    base = 0.5 if outcome.is_bounded else 20
    goal = ga.Beats("0", by=-0.2, relative=True, minimize=True)
    means = [base, 1.2 * base, 1.2 * base, 1.2 * base - HAIR]
    assert_rare([bool({1, 2} & {*run.good}) or 3 in run.bad for run in findings(goal, outcome, PLAIN, means, runs=200)])
    runs = findings(ga.Above(0.3), outcome, PLAIN, [0.3 - HAIR, 0.3 - HAIR, 0.3, 0.3], runs=200)
    assert_rare([bool({0, 1} & {*run.good} or {2, 3} & {*run.bad}) for run in runs])


@pytest.mark.slow
@each_family
@pytest.mark.parametrize("top", [1, 2])
def test_an_arm_a_hair_too_far_from_the_best_is_seldom_chosen(outcome, counts, top):
    gap = 0.3 if outcome.is_bounded else 3
    means = [0.35 + gap + HAIR] * top + [0.35] * (4 - top)
    runs = findings(ga.NearBest(gap, top=top), outcome, counts, means, runs=100)
    assert_rare([run.answer.status == FOUND and max(run.answer.arms) >= top for run in runs])


def test_a_control_at_zero_seldom_allows_a_relative_margin():
    runs = findings(ga.Beats("0", by=0.05, relative=True), POOLED, PLAIN, [0, 9, 9, -9])
    assert_rare([bool(run.good or run.bad) for run in runs])


def every_table(goal, outcome, sizes, most=None):
    """Return the finding for each pair of counts, up to `most`."""
    question = asked(goal, outcome, np.array(sizes)[:, None])
    tables = np.empty([min(size, most or size) + 1 for size in sizes], object)
    for table in np.ndindex(tables.shape):
        times = np.array([*table, *np.subtract(sizes, table)])
        cells = CellMatrix.of(2, np.array([0, 1, 0, 1]), np.array([1.0, 1, 0, 0]), times, None)
        tables[table] = weigh(question, names(2), cells)[1]
    return tables


def chance(event, sizes, old, new):
    """Return the chance of a set of tables, where those that were left out count as in it."""
    laws = [stats.binom.pmf(range(count), *law) for count, *law in zip(event.shape, sizes, (old, new), strict=True)]
    return 1 - laws[0] @ ~event @ laws[1]


each_margin = pytest.mark.parametrize(("by", "relative"), [(0, False), (0.1, False), (-0.2, False), (0.5, True)])


@pytest.mark.slow
@pytest.mark.parametrize("outcome", [BINARY, BOUNDED], ids=str)
@each_margin
def test_no_pass_rate_on_the_margin_exceeds_the_level(outcome, by, relative):
    sizes, goal = (9, 14), ga.Beats("0", by=by, relative=relative)
    tables = every_table(goal, outcome, sizes)
    won, lost = (np.vectorize(lambda run, label=label: bool(getattr(run, label)))(tables) for label in ("good", "bad"))
    rates = [(old, new) for old in np.linspace(0, 1, 101) if 0 <= (new := goal.mean_to_beat(old, by)) <= 1]
    for claimed, level in ((won, DELTA), (lost, DELTA / 2)):
        worst = max(chance(claimed, sizes, *pair) for pair in rates)
        assert (level / 3 if outcome.is_binary else 0) < worst <= level


def assert_all_rates_are_covered(goal, outcome, sizes, rates, most=None):
    tables = every_table(goal, outcome, sizes, most)
    more = np.vectorize(lambda run: run.bounds().more)(tables)
    ends = {name: np.vectorize(lambda each, name=name: each[name][1])(more) for name in more[0, 0]}
    for old in rates:
        line = goal.mean_to_beat(old, goal.by)
        for new in np.append(rates, [line - HAIR, line + HAIR]).clip(0, 1):
            for name, truth in (("difference", new - old), ("lift", new / old - 1)):
                missed = (ends[f"{name}_low"] > truth) | (ends[f"{name}_high"] < truth)
                assert chance(missed, sizes, old, new) <= DELTA, (name, old, new)


@pytest.mark.parametrize("outcome", [BINARY, pytest.param(BOUNDED, marks=pytest.mark.slow)], ids=str)
def test_intervals_cover_all_pass_rates_beside_the_labels(outcome):
    assert_all_rates_are_covered(ga.Beats("0"), outcome, (6, 8), np.linspace(0.01, 0.99, 15))


@pytest.mark.slow
@each_margin
def test_intervals_cover_all_pass_rates_beside_a_margin(by, relative):
    assert_all_rates_are_covered(ga.Beats("0", by, relative=relative), BINARY, (9, 14), np.linspace(0.01, 0.99, 25))


@pytest.mark.slow
@pytest.mark.parametrize("outcome", [BINARY, BOUNDED], ids=str)
@pytest.mark.parametrize(("by", "relative"), [(0, False), (-0.002, False), (0.5, True)])
@pytest.mark.parametrize("sizes", [(1500, 1500), (300, 1500)], ids=str)
def test_intervals_cover_rare_rates(outcome, by, relative, sizes):
    goal = ga.Beats("0", by, relative=relative, minimize=True)
    assert_all_rates_are_covered(goal, outcome, sizes, np.geomspace(1e-5, 0.003, 12), most=14)


def misses(run, truths, name):
    bounds = run.bounds()
    lows, highs = (bounds.more[f"{name}_low"], bounds.more[f"{name}_high"]) if bounds.more else bounds[:2]
    return bool(((lows > truths) | (highs < truths)).any())


@pytest.mark.slow
@pytest.mark.parametrize("outcome", [POOLED, KNOWN], ids=str)
@pytest.mark.parametrize("gap", [-3, -0.01, 0.01, 3])
@pytest.mark.parametrize("goal", [ga.Beats("0"), ga.Below(0)], ids=str)
def test_an_interval_misses_as_often_as_it_may_wherever_the_truth_lies(outcome, gap, goal):
    means = np.array([0, gap] if goal.control_name else [gap])
    runs = findings(goal, outcome, PLAIN[: len(means)], means)
    assert_rare([misses(run, means, "difference") for run in runs], exactly=True)


@pytest.mark.slow
@each_family
@pytest.mark.parametrize("gaps", [(-1, -1, -1), (1, 1, 1), (-1, 1, 100), (-100, -1, 1)], ids=str)
def test_the_intervals_hold_together(outcome, counts, gaps):
    means = (0.5 + 0.002 * np.array([0, *gaps])) * (1 if outcome.is_bounded else 20)
    level = 0 if outcome.is_bounded or counts.shape[1] == 1 else counts.sum(axis=0) @ [0, 25, -25] / counts.sum()
    runs = list(findings(ga.Beats("0"), outcome, counts, means - level, runs=100 if outcome.is_bounded else 300))
    assert_rare([misses(run, means - means[0], "difference") for run in runs])
    if not outcome.is_bounded or counts.shape[1] == 1:
        assert_rare([misses(run, means / means[0] - 1, "lift") for run in runs])


@pytest.mark.parametrize(
    ("sizes", "spread"),
    [([16] + [2] * 40, 1), ([12] + [3] * 28, 1), ([2] + [16] * 20, 1), ([27, 3], 1), ([18, 2], 0.3), ([18, 2], 30)],
    ids=lambda each: f"{each[0]} and {len(each) - 1} of {each[1]}" if isinstance(each, list) else str(each),
)
def test_own_spreads_keep_the_level_with_few_replicates(sizes, spread):
    question, rng = asked(ga.Beats("0"), OWN, np.array(sizes)[:, None]), np.random.default_rng(0)
    arms, wrong = np.repeat(np.arange(len(sizes)), sizes), []
    for _ in range(200):
        values = rng.normal(0, np.where(arms > 0, spread, 1))
        wrong.append(
            bool(weigh(question, names(len(sizes)), CellMatrix.of(len(sizes), arms, values, arms**0, None))[1].good)
        )
    assert_rare(wrong)


@pytest.mark.parametrize("outcome", [POOLED, KNOWN, OWN, BINARY, BOUNDED], ids=str)
def test_a_threshold_keeps_the_level_on_plates_whose_levels_vary(outcome):
    counts, rng = np.full((3, 5), 8), np.random.default_rng(0)
    arms, blocks = (np.repeat(each.ravel(), 8) for each in np.indices(counts.shape))
    question, wrong = asked(ga.Above(0.5), outcome, counts), []
    for _ in range(200):
        if outcome.is_bounded:
            values = (rng.random(120) < rng.choice([0.1, 0.9], 5)[blocks]) * 1.0
        else:
            values = rng.normal(rng.normal(0.5, 1, 5)[blocks])
        wrong.append(bool(weigh(question, names(3), CellMatrix.of(3, arms, values, arms**0, blocks))[1].good))
    assert_rare(wrong)


def test_it_has_dunnetts_power_with_three_replicates():
    runs = findings(ga.Beats("0"), POOLED, np.full((24, 1), 3), [0, 3] + [0] * 22, runs=500, delta=0.05)
    # 2.775 is the critical value for 23 arms and 48 degrees of freedom.
    power = stats.nct.sf(2.775, 48, 3 / np.sqrt(2 / 3))
    assert stats.binomtest(sum(1 in run.good for run in runs), 500, power).pvalue > 0.001
