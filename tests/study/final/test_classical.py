"""Each test gives what SciPy or a plain slow version gives."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

import goodarm as ga
from goodarm.study.final import dunnett
from tests.support.driving import names

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")
POOLED = ga.Normal(pooled=True)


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
    bounds = [arm.difference_high if minimize else arm.difference_low for arm in result.arms[1:]]
    assert bounds == pytest.approx(theirs.confidence_interval()[minimize], abs=0.01)


@pytest.mark.parametrize(("arms", "freedom", "expected"), [(2, 5, 2.44), (9, 10, 2.81), (5, math.inf, 2.23)])
def test_critical_values_are_those_of_dunnetts_table(arms, freedom, expected):
    level = dunnett.level_of_each(np.full(arms, math.sqrt(0.5)), freedom, 0.05)
    assert dunnett.critical_value(level, freedom) == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("delta", [0.4, 0.05, 1e-9])
def test_the_quadrature_holds_far_in_the_tail(delta):
    assert dunnett.level_of_each(np.zeros(300), math.inf, delta) == pytest.approx(-math.expm1(math.log1p(-delta) / 300))
    for freedom in (1, 7, 1e7):
        alone = dunnett.chances_alone(np.array([0.98]), freedom, delta)
        assert alone == pytest.approx([delta], rel=1e-5, abs=0)


def test_with_missing_plots_it_is_least_squares():
    rng = np.random.default_rng(1)
    arms, blocks = rng.integers(4, size=30), rng.integers(5, size=30)
    values = arms + 40 * blocks + rng.standard_normal(30)
    design = np.hstack([np.eye(4)[arms, 1:], np.eye(5)[blocks]])
    fit, (residual,), rank, _ = np.linalg.lstsq(design, values)
    covariance = np.linalg.inv(design.T @ design)[:3, :3] * residual / (30 - rank)
    rows = in_blocks(arms, blocks, values, ga.Beats("0"), POOLED).arms[1:]
    assert [row.difference for row in rows] == pytest.approx(fit[:3])
    reach = fit[:3] - [row.difference_low for row in rows]
    assert np.ptp(reach / np.sqrt(np.diag(covariance))) < 1e-9
    assert 0.9499 < stats.multivariate_t(shape=covariance, df=30 - rank, seed=0).cdf(reach, maxpts=50_000) < 0.957


def test_own_spreads_get_welchs_and_students_tests():
    rng = np.random.default_rng(2)
    groups = [rng.normal(0, 1, 5), rng.normal(4, 3, 8), rng.normal(1, 0.2, 4)]
    result = final(groups, ga.Beats("0"), ga.Normal())
    theirs = stats.ttest_ind(groups[1], groups[0], equal_var=False, alternative="greater")
    assert result.arms[1].difference_low == pytest.approx(theirs.confidence_interval(1 - 0.05 / 2).low)
    assert result.to_dict()["approximate"]
    assert "Welch's test, which is only approximate" in result.sentence
    result = final(groups, ga.Above(0.5), ga.Normal())
    theirs = stats.ttest_1samp(groups[2], 0.5, alternative="greater")
    assert result.arms[2].low == pytest.approx(theirs.confidence_interval(1 - 0.05 / 3).low)
    assert not result.final.approximate


def test_a_known_spread_gets_a_z_test():
    result = final([[0, 2], [5, 6, 7]], ga.Beats("0"), ga.Normal({"0": 1, "1": 3}))
    assert result.arms[1].difference_low == pytest.approx(5 - stats.norm.isf(0.05) * math.sqrt(1 / 2 + 9 / 3))


@pytest.mark.parametrize("table", [(2, 12, 7, 11), (0, 4, 4, 4), (500, 10_000, 560, 10_000)], ids=str)
def test_counts_get_fishers_test(table):
    old, tried, new, trials = table
    p_value = stats.fisher_exact([[new, trials - new], [old, tried - old]], "greater").pvalue
    groups = passes(old, tried), passes(new, trials)
    verdicts = [final(groups, ga.Beats("0"), ga.Binary(), delta=p_value * by).verdict for by in (0.9999, 1.0001)]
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
        in_blocks(*zip(*rows, strict=True), ga.Beats("0"), ga.Binary(), delta=p_value * by) for by in (0.9999, 1.0001)
    ]
    assert [result.verdict for result in results] == ["undecided", "found"]


def test_one_arms_count_gets_clopper_and_pearsons_bounds():
    (arm,) = final([passes(17, 20)], ga.Above(0.5), ga.Binary()).arms
    assert (arm.low, arm.high) == pytest.approx(stats.binomtest(17, 20).proportion_ci(0.9), abs=1e-3)


def test_two_perfect_scores_prove_that_one_is_no_worse():
    # At worst the control always passes, and 0.95 ** 59 is the first power below 0.05.
    results = [final([[1] * size] * 2, ga.Beats("0", by=-0.05), ga.Binary()) for size in (58, 60)]
    assert [result.verdict for result in results] == ["undecided", "found"]
