"""Quantiles: the counting against plain versions, and what a user sees."""

import math
import re
from functools import partial

import numpy as np
import polars as pl
import pytest
from scipy.stats import binom

import goodarm as ga
from goodarm.analysis.final.quantiles import _critical, _score
from goodarm.evidence.quantiles import log_wealth
from goodarm.evidence.ranks import Ranks, rejects_every_cut

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")
MEDIAN, P95 = ga.Quantile(0.5), ga.Quantile(0.95)
NO_SLOWER = ga.Beats("old", by=-0.02, relative=True, minimize=True)


def ranked(values):
    ranks = Ranks()
    for value in values:
        ranks.add(float(value))
    return ranks


def seconds(trial):
    """The "new" arm is faster nine times in ten, and has the larger mean and p95."""
    rng = np.random.default_rng(trial.seed)
    return rng.normal(1, 0.03) * (1 if trial.arm == "old" else 50 if rng.random() < 0.1 else 0.9)


def test_ranks_agree_with_a_sorted_list():
    values = np.random.default_rng(0).integers(0, 300, 700).astype(float)
    ranks = ranked(values)
    assert [ranks.at(rank) for rank in range(702)] == [-math.inf, *sorted(values), math.inf]
    for cut in range(-1, 301):
        assert (ranks.up_to(cut), ranks.up_to(cut, inclusive=False)) == ((values <= cut).sum(), (values < cut).sum())


@pytest.mark.parametrize("chance", [0.05, 0.5, 0.95])
@pytest.mark.parametrize("unstaked", [0.0, 0.25])
def test_the_bets_are_fair(chance, unstaked):
    wealth = [math.exp(log_wealth(chance, unstaked, 6, hits)) for hits in range(7)]
    assert binom.pmf(range(7), 6, chance) @ wealth == pytest.approx(1)


@pytest.mark.parametrize("or_equal", [False, True])
def test_the_search_agrees_with_trying_every_cut(or_equal):
    rng, answers, score = np.random.default_rng(0), [], partial(log_wealth, 0.5, 0.25, 30)
    for _ in range(150):
        first, second, offset = rng.integers(0, 12, 30), rng.integers(0, 24, 30), int(rng.integers(0, 16))
        beyond = np.greater if or_equal else np.greater_equal
        cuts = np.arange(-20, 20, 0.25)
        least = min(score(int((first <= c).sum())) + score(int(beyond(second, 2 * c + offset).sum())) for c in cuts)
        sides = (ranked(first), score), (ranked(second), score)
        answers.append(rejects_every_cut(*sides, (2, offset), 3, or_equal=or_equal))
        assert answers[-1] == (least >= 3)
    assert 20 < sum(answers) < 130


@pytest.mark.parametrize(("sizes", "q"), [((10, 10), 0.5), ((40, 25), 0.5), ((90, 200), 0.95)])
def test_one_looks_critical_value_is_the_least_that_holds_its_level(sizes, q):
    sides = (sizes[0], q), (sizes[1], 1 - q)
    totals = np.add.outer(*([_score(n, p, hits) for hits in range(n + 1)] for n, p in sides))
    chances, critical = np.outer(*(binom.pmf(range(n + 1), n, p) for n, p in sides)), _critical(*sides, 0.05)
    assert chances[totals >= critical].sum() <= 0.05 < chances[totals >= critical - 1e-6].sum()


@pytest.mark.parametrize("goal", [ga.Above(0), ga.Below(0), ga.NearBest(1)])
@pytest.mark.parametrize("final", [False, True])
def test_the_quantile_is_the_least_value_that_enough_results_do_not_exceed(goal, final):
    for q, expected in (0.5, 50), (0.07, 7), (0.955, 96):
        result = ga.analyze({"a": [*range(1, 101)]}, goal=goal, outcome=ga.Quantile(q), final=final)
        assert result.row("a").mean == pytest.approx(expected)


def test_one_look_at_a_threshold_is_the_sign_test():
    def verdict(above):  # 15 or more of 20 has the chance 0.021, and 14 or more 0.058
        return ga.analyze({"a": [9] * above + [1] * (20 - above)}, goal=ga.Above(5), outcome=MEDIAN, final=True).verdict

    assert (verdict(14), verdict(15)) == ("undecided", "found")


@pytest.mark.parametrize("final", [False, True])
@pytest.mark.parametrize(
    ("goal", "verdict"),
    [
        (ga.Above(100), "found"),
        (ga.Above(115), "none"),
        (ga.Below(100), "none"),
        (ga.Beats("a", by=0.15, relative=True), "none"),
        (ga.Beats("a", by=-15, minimize=True), "none"),
        (ga.Beats("a", by=14), "found"),
        (ga.NearBest(0), "found"),
    ],
)
def test_a_tie_is_not_beyond_a_line(goal, verdict, final):
    result = ga.analyze({"a": [100] * 30, "b": [115] * 30}, goal=goal, outcome=MEDIAN, final=final)
    assert (result.verdict, result.notes) == (verdict, [])


@pytest.mark.parametrize("design", [{}, {"items": 3000}])
@pytest.mark.parametrize(
    ("goal", "outcome", "arm"),
    [
        (NO_SLOWER, MEDIAN, "new"),
        (NO_SLOWER, P95, None),
        (ga.Below(0.95), MEDIAN, "new"),
        (ga.Below(2), P95, "old"),
        (ga.NearBest(0.01, minimize=True), MEDIAN, "new"),
        (ga.NearBest(0.02, minimize=True, relative=True), P95, "old"),
    ],
)
def test_a_search_follows_its_quantile_and_never_speaks_of_a_mean(goal, outcome, arm, design):
    result = ga.find(seconds, ["old", "new"], goal=goal, outcome=outcome, seed=0, **design)
    assert (result.proven, result.arm) == (True, arm)
    assert outcome.statistic in result.sentence
    assert "mean" not in str(result)


def test_steering_passes_over_an_arm_whose_mean_alone_is_good():
    def evaluate(trial):
        rng = np.random.default_rng(trial.seed)
        return rng.normal(0.5) if trial.arm == "steady" else rng.normal(-1) + 1000 * (rng.random() < 0.1)

    for goal in ga.Above(0), ga.NearBest(0.1), ga.Beats("lucky 0"):
        result = ga.find(evaluate, ["lucky 0", "lucky 1", "steady"], goal=goal, outcome=MEDIAN, seed=0)
        assert result.arm == "steady"
        assert result.row("lucky 1").trials <= result.row("steady").trials


@pytest.mark.parametrize("design", [{}, {"items": 2000}])
def test_a_stored_study_reopens_whole_with_added_and_retired_arms(tmp_path, design):
    settings = {"goal": ga.NearBest(0.01, minimize=True), "outcome": MEDIAN, "max_arms": 3, "seed": 0, **design}
    study = ga.Study(["old", "new"], **settings, storage=tmp_path / "s.db")
    for step in range(6):
        first, *rest = study.ask_batch(150)
        study.tell_batch((trial, seconds(trial)) for trial in rest)
        study.fail(first)
        if step == 2:
            study.add_arm("late")
    assert ga.Study.open(tmp_path / "s.db").result() == study.result()
    before = study.result().row("new").mean
    study.retire("new")
    assert study.result().row("new").mean == before


def test_a_change_over_time_withholds_the_verdict_and_a_stall_does_not():
    rng, days = np.random.default_rng(0), np.repeat(np.arange(1, 9), 40)

    def result(values):
        table = pl.DataFrame({"arm": "a", "day": days, "y": values})
        return ga.analyze(table, goal=ga.Below(20), outcome=MEDIAN, arm_column="arm", value_column="y")

    assert "by more than chance" in result(rng.normal(10, 1, 320) + 3 * (days > 4)).withheld
    assert result(np.append(1e6, rng.normal(10, 1, 319))).verdict == "found"


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"blocks": True}, "no proof in blocks"),
        ({"items": 9, "generalize": False}, "like these"),
        ({"stopping": "glr"}, "for means"),
    ],
)
def test_what_has_no_proof_is_refused(settings, words):
    with pytest.raises(ga.InputError, match=words):
        ga.Study(["old", "new"], goal=NO_SLOWER, outcome=MEDIAN, **settings)


def test_summaries_and_percentages_are_refused():
    table = pl.DataFrame({"arm": ["a"], "mean": [1.125], "sd": [0.5], "n": [9]})
    with pytest.raises(ga.InputError, match="show no median"):
        ga.analyze(table, goal=ga.Below(2), outcome=MEDIAN, mean_column="mean", sd_column="sd", total_column="n")
    with pytest.raises(ga.InputError, match=r"0\.95 for p95"):
        ga.Quantile(95)


def test_a_simulation_judges_by_the_true_quantile():
    skewed = ga.Instance.from_data({"a": [1, 1, 1, 100]})
    for instance, goal in (skewed, ga.Below(2)), (skewed, ga.Above(1)), (ga.Instance.normal([0]), ga.Above(0.1)):
        runs = ga.simulate(instance, goal=goal, outcome=ga.Quantile(0.5 if instance is skewed else 0.9), runs=5, seed=0)
        assert (runs.error_rate, runs.unfinished) == (0, 0)


def test_a_plan_supposes_quantiles():
    plan = ga.plan(1, goal=ga.Below(10), outcome=ga.Quantile(0.8), margin=2, spread=1, runs=5, seed=0)
    assert plan.scenarios["on the threshold"].planned.endless
    assert plan.scenarios["none good"].planned.median < plan.scenarios["one good"].planned.median < 60


@pytest.mark.slow
def test_the_report_speaks_of_the_median(tmp_path):
    for goal in ga.Below(0.95), NO_SLOWER, ga.NearBest(0.01, minimize=True):
        ga.find(seconds, ["old", "new"], goal=goal, outcome=MEDIAN, seed=0).report(tmp_path / "r.html")
        text = (tmp_path / "r.html").read_text().lower().replace("not about their mean", "")
        assert "at the median?" in text
        assert not re.findall(r".{20}\bmean\b.{20}", text)


def test_a_table_of_items_averages_repeats_and_can_be_simulated():
    rng = np.random.default_rng(0)
    rows = [
        (arm, item, item % 7 + shift + rng.random()) for arm, shift in (("old", 5), ("new", 0)) for item in range(80)
    ]
    table, columns = (
        pl.DataFrame(rows * 2, ["arm", "item", "y"], orient="row"),
        {"item_column": "item", "reduce": "mean"},
    )
    result = ga.analyze(table, goal=NO_SLOWER, outcome=MEDIAN, **columns)
    assert (result.arm, result.row("new").trials) == ("new", 80)
    runs = ga.simulate(ga.Instance.from_data(table, outcome=MEDIAN, **columns), goal=NO_SLOWER, runs=3, seed=0)
    assert (runs.error_rate, runs.unfinished) == (0, 0)
