"""Each test gives what SciPy or a plain slow version gives."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

import goodarm as ga
from goodarm.analysis.final import dunnett
from goodarm.analysis.final.cells import CellMatrix
from goodarm.analysis.final.linear_model import LinearModel
from tests.support.driving import names

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")
POOLED = ga.Normal(pooled=True)
SPENT = 0.999  # the share of δ that labels get


def final(groups, goal, outcome, **settings):
    table = dict(zip(names(len(groups)), map(list, groups), strict=True))
    return ga.analyze(table, goal=goal, outcome=outcome, final=True, **settings)


def in_blocks(arms, blocks, values, goal, outcome, **settings):
    table = {"arm": [str(arm) for arm in arms], "block": [f"b{block}" for block in blocks], "y": list(values)}
    columns = {"arm_column": "arm", "value_column": "y", "block_column": "block"}
    return ga.analyze(table, goal=goal, outcome=outcome, final=True, **columns, **settings)


def passes(count, trials):
    return [1] * count + [0] * (trials - count)


@pytest.mark.parametrize("sizes", [[3] * 9, [12, 2, 3, 4, 9], [2, 30, 30, 30]], ids=str)
@pytest.mark.parametrize("minimize", [False, True])
def test_without_blocks_it_is_scipys_dunnett_test(sizes, minimize):
    rng, sign = np.random.default_rng(0), -1 if minimize else 1
    groups = [sign * rng.normal(0.7 * arm, 1, size) for arm, size in enumerate(sizes)]
    result = final(groups, ga.Beats("0", minimize=minimize), POOLED)
    theirs = stats.dunnett(
        *groups[1:], control=groups[0], alternative="less" if minimize else "greater", random_state=0
    )
    assert result.good == [str(arm + 1) for arm in np.flatnonzero(theirs.pvalue < 0.05)]
    bounds = np.array([arm.difference_high if minimize else arm.difference_low for arm in result.arms[1:]])
    others = theirs.pvalue > 0.05
    assert bounds[others] == pytest.approx(theirs.confidence_interval()[minimize][others], abs=0.01)


@pytest.mark.parametrize(("arms", "freedom", "expected"), [(2, 5, 2.44), (9, 10, 2.81), (5, math.inf, 2.23)])
def test_critical_values_are_those_of_dunnetts_table(arms, freedom, expected):
    level, _ = dunnett.levels(np.full(arms, math.sqrt(0.5)), freedom, 0.05)
    assert dunnett.critical_value(level, freedom) == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("delta", [0.4, 0.05, 1e-9])
def test_the_quadrature_holds_far_in_the_tail(delta):
    level, freed = dunnett.levels(np.zeros(300), math.inf, delta)
    assert level == pytest.approx(-math.expm1(math.log1p(-delta) / 300), rel=1e-5, abs=0)
    assert freed == pytest.approx(np.full(300, level / 2 * (1 - level) ** 299), rel=1e-5, abs=0)
    for freedom in (1, 7, 1e7):
        assert dunnett.levels(np.array([0.98]), freedom, delta)[1] == pytest.approx([delta / 2], rel=1e-5, abs=0)


@pytest.mark.parametrize(("size", "width", "rows"), [(4, 9, 40), (12, 3, 50), (6, 6, 40)])
def test_the_model_is_least_squares_whichever_of_arms_and_blocks_are_fewer(size, width, rows):
    rng = np.random.default_rng(3)
    arms, blocks = rng.permutation(rows) % size, rng.permutation(rows) % width
    values, variances = rng.normal(arms + 9 * blocks), rng.uniform(1, 4, size)
    model, weights = (
        LinearModel(CellMatrix.of(size, arms, values, np.ones_like(arms), blocks), variances),
        1 / variances[arms],
    )
    levels = np.eye(width)[blocks]
    design = np.hstack([np.eye(size)[arms], (levels - np.average(levels, axis=0, weights=weights))[:, 1:]])
    inverse = np.linalg.inv(design.T * weights @ design)
    fit, covariance = inverse @ (design.T * weights @ values), inverse[:size, :size]
    assert model.means == pytest.approx(fit[:size])
    assert model.variances == pytest.approx(np.diag(covariance))
    assert model.covariance(1, 2) == pytest.approx(covariance[1, 2])
    assert (model.residual, model.freedom) == pytest.approx((weights @ (values - design @ fit) ** 2, rows - len(fit)))
    contrasts = np.eye(size)[1:] - 1.2 * np.eye(size)[0]
    between, (own, least) = contrasts @ covariance @ contrasts.T, model.differences(np.arange(1, size), 0, 1.2)
    assert own == pytest.approx(np.diag(between))
    assert 0.9 * between.min() < least <= between.min() + 1e-12


def test_with_missing_plots_it_is_least_squares():
    rng = np.random.default_rng(1)
    arms, blocks = rng.integers(4, size=30), rng.integers(5, size=30)
    values = arms + 40 * blocks + rng.standard_normal(30)
    design = np.hstack([np.eye(4)[arms, 1:], np.eye(5)[blocks]])
    fit, (residual,), rank, _ = np.linalg.lstsq(design, values)
    covariance = np.linalg.inv(design.T @ design)[:3, :3] * residual / (30 - rank)
    rows = in_blocks(arms, blocks, values, ga.Beats("0", by=9), POOLED).arms[1:]
    assert [row.difference for row in rows] == pytest.approx(fit[:3])
    reach = fit[:3] - [row.difference_low for row in rows]
    assert np.ptp(reach / np.sqrt(np.diag(covariance))) < 1e-9
    assert 0.9499 < stats.multivariate_t(shape=covariance, df=30 - rank, seed=0).cdf(reach, maxpts=50_000) < 0.957


def test_own_spreads_get_banerjees_and_students_tests():
    rng, level = np.random.default_rng(2), SPENT * 0.05 / 4
    groups = [rng.normal(0, 1, 5), rng.normal(9, 3, 8), rng.normal(1, 0.2, 4)]
    result = final(groups, ga.Beats("0"), ga.Normal())
    reach = math.hypot(*(stats.sem(group) * stats.t.isf(level, len(group) - 1) for group in groups[:2]))
    arm = result.arms[1]
    assert (arm.difference_low, arm.difference_high) == pytest.approx((arm.difference - reach, arm.difference + reach))
    assert "Banerjee's t test" in result.sentence
    theirs = stats.ttest_1samp(groups[1], 0.5).confidence_interval(1 - SPENT * 0.05 / 3)
    assert final(groups, ga.Above(0.5), ga.Normal()).arms[1][3:] == pytest.approx(theirs)


def test_a_known_spread_gets_a_z_interval():
    arm = final([[0, 2], [5, 6, 7]], ga.Beats("0"), ga.Normal({"0": 1, "1": 3})).arms[1]
    theirs = stats.norm.interval(1 - SPENT * 0.05, 5, math.sqrt(1 / 2 + 9 / 3))
    assert (arm.difference_low, arm.difference_high) == pytest.approx(theirs)


def test_a_lift_gets_fiellers_interval():
    groups = np.array([[9.0, 10, 12, 11], [15, 17, 14, 16]])
    arm = final(groups, ga.Beats("0"), POOLED).arms[1]
    reach = stats.t.isf(SPENT * 0.025, 6) ** 2 * groups.var(axis=1, ddof=1).mean() / 4
    roots = np.roots([10.5**2 - reach, -2 * 10.5 * 15.5, 15.5**2 - reach])
    assert (arm.lift_low, arm.lift_high) == pytest.approx(np.sort(roots) - 1)


@pytest.mark.parametrize("outcome", [POOLED, ga.Normal(), ga.Normal(1)], ids=str)
def test_a_threshold_in_blocks_gets_students_test_on_the_blocks_means(outcome):
    rng = np.random.default_rng(4)
    arms, blocks = rng.permutation(120) % 2, rng.integers(6, size=120)
    values = rng.normal(10 * arms + rng.normal(0, 2, 6)[blocks])
    result = in_blocks(arms, blocks, values, ga.Above(5), outcome)
    means = [values[(arms == 1) & (blocks == block)].mean() for block in range(6)]
    theirs = stats.ttest_1samp(means, 5).confidence_interval(1 - SPENT * 0.05 / 2)
    assert result.arms[1][1:] == pytest.approx((60, np.mean(means), *theirs))
    assert (result.good, result.bad, result.trials) == (["1"], ["0"], 120)


@pytest.mark.parametrize("outcome", [ga.Binary(), ga.Bounded(0, 1)], ids=str)
def test_a_threshold_in_blocks_bets_on_the_blocks_means(outcome):
    blocks = np.repeat(np.arange(30), np.arange(30) % 7 + 2)
    values = (np.random.default_rng(5).random(len(blocks)) < 0.8) * 1.0
    result = in_blocks(0 * blocks, blocks, values, ga.Above(0.5), outcome)
    alike = final([np.bincount(blocks, values) / np.bincount(blocks)], ga.Above(0.5), ga.Bounded(0, 1))
    assert result.verdict == "found"
    assert result.arms[0][2:] == pytest.approx(alike.arms[0][2:])


@pytest.mark.parametrize("table", [(2, 12, 7, 11), (0, 4, 4, 4), (500, 10_000, 560, 10_000)], ids=str)
def test_counts_get_fishers_test(table):
    old, tried, new, trials = table
    p_value = stats.fisher_exact([[new, trials - new], [old, tried - old]], "greater").pvalue
    groups = passes(old, tried), passes(new, trials)
    verdicts = [final(groups, ga.Beats("0"), ga.Binary(), delta=p_value * by).verdict for by in (1.0009, 1.0011)]
    assert verdicts == ["undecided", "found"]


def test_counts_in_blocks_get_the_exact_conditional_test():
    cells = [(1, 5, 3, 4), (4, 6, 6, 6), (0, 7, 2, 3)]
    laws = [stats.hypergeom(m + n, y + x, n).pmf(range(7)) for y, m, x, n in cells]
    ways = (way for way in itertools.product(range(7), repeat=3) if sum(way) >= 11)
    p_value = sum(math.prod(law[x] for law, x in zip(laws, way, strict=True)) for way in ways)
    rows = [
        (arm, block, value)
        for block, (y, m, x, n) in enumerate(cells)
        for arm, values in enumerate([passes(y, m), passes(x, n)])
        for value in values
    ]
    results = [
        in_blocks(*zip(*rows, strict=True), ga.Beats("0"), ga.Binary(), delta=p_value * by) for by in (1.0019, 1.0021)
    ]
    assert [result.verdict for result in results] == ["undecided", "found"]


def test_one_arms_count_gets_clopper_and_pearsons_bounds():
    (arm,) = final([passes(17, 20)], ga.Above(0.5), ga.Binary()).arms
    assert (arm.low, arm.high) == pytest.approx(stats.binomtest(17, 20).proportion_ci(1 - SPENT * 0.05))


def test_two_perfect_scores_prove_that_one_is_no_worse():
    # At worst the control always passes, and 0.95 ** 59 is the first power below 0.05.
    results = [final([[1] * size] * 2, ga.Beats("0", by=-0.05), ga.Binary()) for size in (58, 60)]
    assert [result.verdict for result in results] == ["undecided", "found"]
