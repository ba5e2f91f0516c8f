"""`Number()` and `Ratio`: their bounds, their late start, and what they say while they wait."""

import math

import numpy as np
import polars as pl
import pytest
from scipy import stats

import goodarm as ga
from tests.support.skewed import heavy_users

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")
NUMBER, BEATS = ga.Number(), ga.Beats("old")
BOTH_LOOKS = pytest.mark.parametrize("final", [False, True])
USERS = {"arm_column": "arm", "value_column": "clicks"}


def revenue(size, share=1.0, lift=0.0, seed=0):
    rng = np.random.default_rng(seed)
    return rng.lognormal(0, 1, size) * (rng.random(size) < share) * (1 + lift)


def users(size, lift=0):
    rng = np.random.default_rng(0)
    clicks, sessions = heavy_users(rng, 2 * size)
    clicks[size:] += rng.binomial((sessions - clicks)[size:].astype(int), lift)
    return pl.DataFrame({"arm": np.repeat(["old", "new"], size), "clicks": clicks, "sessions": sessions})


def test_without_skew_a_difference_has_the_normal_mixtures_interval():
    old, new = np.tile([-1.0, 1.0], 1000), np.tile([-2.0, 4.0], 1000)
    row = ga.analyze({"old": old, "new": new}, goal=BEATS, outcome=NUMBER).row("new")
    error = math.sqrt((old.var(ddof=1) + new.var(ddof=1)) / 2000)
    reach = error * math.sqrt((1 + 100 / 2000) * (2 * math.log(20) + math.log(1 + 2000 / 100)))
    assert (1 - row.difference_low, row.difference_high - 1) == pytest.approx((reach, reach), rel=2e-3)


@pytest.mark.parametrize("shift", [1, 0.01, -1])
def test_without_skew_a_final_interval_is_welchs(shift):
    old, new = np.tile([-1.0, 1.0], 1000), np.tile([-3.0, 3.0], 1000) + shift
    result = ga.analyze({"old": old, "new": new}, goal=BEATS, outcome=NUMBER, final=True)
    row, welch = result.row("new"), stats.ttest_ind(new, old, equal_var=False).confidence_interval()
    assert (row.difference_low, row.difference_high) == pytest.approx(tuple(welch), abs=1e-3)
    assert result.final.approximate


def test_a_bound_moves_out_on_the_side_of_the_tail_only():
    values = revenue(5000)
    row = ga.analyze({"a": values}, goal=ga.Above(0), outcome=NUMBER).row("a")
    error, critical = stats.sem(values), math.sqrt(1.02 * (2 * math.log(20) + math.log(51)))
    more = stats.skew(values) / math.sqrt(5000) * (2 * critical**2 + 1) / 6
    assert (row.mean - row.low, row.high - row.mean) == pytest.approx(
        (error * critical, error * (critical + more)), 1e-3
    )


@pytest.mark.parametrize("offset", [0, 1e9])
def test_results_one_by_one_give_the_bounds_of_a_table(offset):
    values, question = revenue(1500) + offset, {"goal": ga.Above(offset + 1.65), "outcome": NUMBER}
    study = ga.Study(["a"], **question)
    study.record("a", values[:700])
    for value in values[700:]:
        study.record("a", [value])
    live, whole = study.result().row("a"), ga.analyze({"a": values}, **question).row("a")
    assert live.high - offset == pytest.approx(whole.high - offset, rel=1e-5)


@BOTH_LOOKS
def test_it_waits_for_100_results_and_says_so(final):
    def result(size):
        return ga.analyze({"a": np.linspace(5, 6, size)}, goal=ga.Above(0), outcome=NUMBER, final=final)

    assert result(99).verdict == "undecided"
    assert '"a" has 99 results, and a verdict on it may wait for about 100: fewer' in result(99).notes[0]
    assert result(100).verdict == "found"
    assert "It is a large-sample verdict" in str(result(100))


@BOTH_LOOKS
def test_a_small_arm_waits_for_the_skew_that_the_large_one_has_shown(final):
    table = {"old": np.tile([0.0] * 99 + [100], 90), "new": np.tile([0, 0.01], 250)}
    result = ga.analyze(table, goal=BEATS, outcome=NUMBER, final=final, split="any")
    assert result.verdict == "undecided"
    assert 'wait for about 971: those of "old" are skewed (skewness 9.8)' in result.notes[-1]


@BOTH_LOOKS
def test_an_arm_that_has_seen_only_zeros_is_not_judged(final):
    for goal in (BEATS, ga.NearBest(0), ga.Below(0.1)):
        result = ga.analyze({"old": revenue(3000), "new": np.zeros(3000)}, goal=goal, outcome=NUMBER, final=final)
        assert result.verdict == "undecided"
        assert any('3,000 results of "new" are equal' in note for note in result.notes)


@BOTH_LOOKS
@pytest.mark.parametrize(
    ("size", "sd", "verdict"), [(999, 1, "undecided"), (1000, 1, "found"), (5000, 10, "undecided")]
)
def test_a_summary_is_supposed_to_be_skewed(final, size, sd, verdict):
    table = pl.DataFrame({"arm": ["old", "new"], "mean": [1.0001, 3.0001], "sd": [sd, sd], "n": [size, size]})
    columns = {"arm_column": "arm", "mean_column": "mean", "sd_column": "sd", "total_column": "n"}
    result = ga.analyze(table, goal=BEATS, outcome=NUMBER, final=final, **columns)
    assert result.verdict == verdict
    assert any("a summary hides the skew" in note for note in result.notes) == (verdict == "undecided")


@pytest.mark.parametrize(
    ("goal", "good"),
    [
        (ga.Above(2), ["b"]),
        (ga.Below(0.7), ["c"]),
        (ga.Beats("a", 0.1, relative=True), ["b"]),
        (ga.Beats("a", minimize=True), ["c"]),
        (ga.NearBest(0.1), ["b"]),
        (ga.NearBest(0.1, top=2), ["a", "b"]),
    ],
)
@pytest.mark.parametrize("outcome", [NUMBER, ga.Ratio("n")], ids=str)
def test_a_search_serves_every_goal(goal, good, outcome):
    def evaluate(trial):
        rng = np.random.default_rng(trial.seed)
        value, size = rng.lognormal({"a": 0, "b": 1, "c": -1}[trial.arm], 0.3), rng.integers(1, 4)
        return ga.Score(value * size, columns={"n": size}) if outcome.columns else value

    result = ga.find(evaluate, ["a", "b", "c"], goal=goal, outcome=outcome, seed=0, budget=3000)
    assert (result.verdict, sorted(result.good)) == ("found", good)
    assert "large-sample" in result._repr_html_()


@pytest.mark.parametrize("design", [{"blocks": True}, {"items": list(range(50))}])
def test_blocks_and_items_are_refused_with_what_would_do(design):
    with pytest.raises(ga.InputError, match=r"no proof with .* Give Bounded\(low, high\)"):
        ga.Study(["old", "new"], goal=BEATS, outcome=NUMBER, **design)


def test_a_plan_and_a_simulation_count_the_start():
    plan = ga.plan(1, goal=ga.Above(0), outcome=NUMBER, margin=5, spread=1, runs=5, seed=0)
    assert plan.scenarios["one good"].planned.median == 100
    runs = ga.simulate(
        ga.Instance.from_data(users(300, 0.9), outcome=ga.Ratio("sessions"), **USERS), goal=BEATS, runs=2
    )
    assert (runs.error_rate, runs.unfinished) == (0, 0)
    assert runs.trials.min() >= 200


def test_a_ratio_has_the_delta_methods_interval():
    table = users(40_000)
    row = ga.analyze(table, goal=BEATS, outcome=NUMBER, per_column="sessions", final=True, **USERS).row("new")
    ratios, variances = [], []
    for arm in table.partition_by("arm"):
        above, below = arm["clicks"].to_numpy(), arm["sessions"].to_numpy()
        ratios.append(above.sum() / below.sum())
        slopes = np.array([1, -ratios[-1]]) / below.mean()
        variances.append(slopes @ np.cov(above, below) @ slopes / len(above))
    assert row.difference == pytest.approx(ratios[1] - ratios[0])
    assert row.difference_high - row.difference_low == pytest.approx(2 * 1.96 * math.sqrt(sum(variances)), rel=0.03)


def test_a_units_rows_are_summed_above_and_below():
    whole, question = users(3000, 0.2).with_row_index("user"), {"goal": BEATS, "outcome": ga.Ratio("sessions")}
    heavy = pl.col("sessions") > 2
    rows = pl.concat(
        [
            whole.with_columns(sessions=pl.col("sessions") - 2 * heavy),
            whole.filter(heavy).with_columns(clicks=0.0, sessions=2.0),
        ]
    )
    summed = ga.analyze(rows, **question, **USERS, unit_column="user")
    assert summed.arms == ga.analyze(whole.drop("user"), **question, **USERS).arms
    assert '"new" is better than "old", as a ratio to "sessions"' in str(summed)
    with pytest.raises(ga.InputError, match="Leave out per_unit"):
        ga.analyze(rows, **question, **USERS, unit_column="user", per_unit="mean")


def test_a_stored_study_of_a_ratio_takes_units_in_parts(tmp_path):
    table, question = users(3000, 0.2), {"goal": ga.Beats("old", minimize=True), "outcome": ga.Ratio("sessions")}
    study = ga.Study(["old", "new"], **question, storage=tmp_path / "s.db")
    for part in range(3):
        study.record_file(table.gather_every(3, part), new=True, **USERS)
    live, whole = ga.Study.open(tmp_path / "s.db").result(), ga.analyze(table, **question, **USERS)
    assert live.verdict == whole.verdict == "none"
    assert live.row("new").difference_low == pytest.approx(whole.row("new").difference_low, rel=1e-3)


@BOTH_LOOKS
def test_an_arm_without_a_denominator_has_no_ratio(final):
    table = users(500).with_columns(sessions=pl.col("sessions") * (pl.col("arm") == "old"))
    result = ga.analyze(table, goal=BEATS, outcome=ga.Ratio("sessions"), final=final, **USERS)
    assert (result.verdict, result.row("new").mean) == ("undecided", None)


def test_a_ratio_is_refused_with_another_outcome_or_a_covariate():
    with pytest.raises(ga.InputError, match=r"per_column needs Number\(\)"):
        ga.analyze(users(5), goal=BEATS, outcome=ga.Normal(), per_column="sessions")
    with pytest.raises(ga.InputError, match="no proof for a ratio"):
        ga.analyze(users(5), goal=BEATS, outcome=ga.Ratio("sessions"), covariate_column="sessions")


def test_bounds_over_time_end_at_the_results_own():
    study = ga.Study(["a"], goal=ga.Below(0), outcome=NUMBER)
    study.record("a", revenue(3000))
    result = study.result()
    (trace,) = result._replay([0])
    assert (trace.lows[-1], trace.highs[-1]) == pytest.approx((result.row("a").low, result.row("a").high))
    assert trace.highs[0] == math.inf
