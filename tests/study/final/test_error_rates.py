"""Each family of tests keeps its level, on A/A data and a hair from the margin."""

import numpy as np
import pytest
from scipy import stats

import goodarm as ga
from goodarm.core.answers import FOUND
from goodarm.question import pose
from goodarm.study.final.cells import Cells
from goodarm.study.final.look import weigh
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
        yield weigh(question, names(len(counts)), Cells.of(len(counts), arms, values, np.ones_like(arms), blocks))[1]


def assert_rare(errors, *, exactly=False):
    test = stats.binomtest(sum(errors), len(errors), DELTA, alternative="two-sided" if exactly else "greater")
    assert test.pvalue > 0.001, f"{test.statistic:.1%} are wrong"


FAMILIES = [(outcome, PLAIN) for outcome in (POOLED, KNOWN, OWN, BINARY, BOUNDED)]
FAMILIES += [(outcome, BLOCKS) for outcome in (POOLED, KNOWN, BINARY, BOUNDED)]
each_family = pytest.mark.parametrize(
    ("outcome", "counts"), FAMILIES, ids=lambda each: getattr(each, "evidence", None) or f"{each.shape[1]} blocks"
)


@each_family
def test_identical_arms_seldom_beat_the_control(outcome, counts):
    runs = findings(ga.Beats("0"), outcome, counts, [0.5] * 4)
    assert_rare([bool(run.good) for run in runs], exactly=outcome in (POOLED, KNOWN))


@each_family
def test_all_labels_hold_together_a_hair_from_the_margin(outcome, counts):
    runs = findings(ga.Beats("0", by=0.1, label_all=True), outcome, counts, [0.4, 0.5, 0.5 + HAIR, 0.5], runs=200)
    assert_rare([bool({1, 3} & {*run.good}) or 2 in run.bad for run in runs])


@pytest.mark.parametrize("outcome", [POOLED, KNOWN, OWN, BINARY, BOUNDED], ids=str)
def test_a_relative_margin_and_a_threshold_keep_the_level(outcome):
    base = 0.5 if outcome.is_bounded else 20
    goal = ga.Beats("0", by=-0.2, relative=True, minimize=True)
    means = [base, 1.2 * base, 1.2 * base, 1.2 * base - HAIR]
    assert_rare([bool({1, 2} & {*run.good}) or 3 in run.bad for run in findings(goal, outcome, PLAIN, means, runs=200)])
    runs = findings(ga.Above(0.3), outcome, PLAIN, [0.3 - HAIR, 0.3 - HAIR, 0.3, 0.3], runs=200)
    assert_rare([bool({0, 1} & {*run.good} or {2, 3} & {*run.bad}) for run in runs])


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


@pytest.mark.parametrize("outcome", [BINARY, BOUNDED], ids=str)
@pytest.mark.parametrize(("by", "relative"), [(0, False), (0.1, False), (-0.2, False), (0.5, True)])
def test_no_pass_rate_on_the_margin_exceeds_the_level(outcome, by, relative):
    """Sum over every table that could occur."""
    sizes, goal = np.array([[9], [14]]), ga.Beats("0", by=by, relative=relative)
    question, won, lost = asked(goal, outcome, sizes), np.zeros((10, 15)), np.zeros((10, 15))
    for table in np.ndindex(10, 15):
        rates = np.array(table)[:, None] / sizes
        finding = weigh(question, names(2), Cells(sizes * 1.0, rates, sizes * rates * (1 - rates)))[1]
        won[table], lost[table] = len(finding.good), len(finding.bad)
    controls = np.array([rate for rate in np.linspace(0, 1, 201) if 0 <= goal.mean_to_beat(rate, by) <= 1])[:, None]
    old, new = stats.binom.pmf(range(10), 9, controls), stats.binom.pmf(range(15), 14, goal.mean_to_beat(controls, by))
    worst = [np.einsum("ri,ij,rj->r", old, claimed, new).max() for claimed in (won, lost)]
    assert max(worst) <= DELTA
    assert min(worst) > (DELTA / 2 if outcome.is_binary else 0)


@pytest.mark.parametrize(("outcome", "counts"), [FAMILIES[at] for at in (0, 3, 4, 5)], ids=lambda each: "")
def test_the_bounds_on_differences_and_lifts_hold_together(outcome, counts):
    means, counts = np.array([0.5, 0.4, 0.7]) * (1 if outcome.is_bounded else 20), counts[:3]
    level = 0 if counts.shape[1] == 1 else counts.sum(axis=0) @ [0, 25, -25] / counts.sum()
    misses = []
    for run in findings(ga.Beats("0"), outcome, counts, means - level, runs=25 if outcome.is_binary else 60):
        more = run.bounds().more
        misses.append(
            [(more["difference_low"] > means - means[0]).any(), (more["lift_high"] < means / means[0] - 1).any()]
        )
    for column in np.transpose(misses).tolist():
        assert_rare(column)


def test_it_has_dunnetts_power_with_three_replicates():
    runs = findings(ga.Beats("0"), POOLED, np.full((24, 1), 3), [0, 3] + [0] * 22, runs=500, delta=0.05)
    # 2.775 is the critical value for 23 arms and 48 degrees of freedom.
    power = stats.nct.sf(2.775, 48, 3 / np.sqrt(2 / 3))
    assert stats.binomtest(sum(1 in run.good for run in runs), 500, power).pvalue > 0.001
