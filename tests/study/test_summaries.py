import numpy as np
import polars as pl
import pytest
from scipy import stats

import goodarm as ga
from goodarm.core.answers import FOUND
from goodarm.evidence.summaries import worst_for_bets
from goodarm.study.log.applying import apply
from goodarm.study.log.events import Recorded
from goodarm.study.log.settings import new_settings
from goodarm.study.log.state import StudyState
from goodarm.tables import Upload

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.errors.GoodarmWarning")
SUMMARY = {"arm_column": "arm", "mean_column": "mean", "sd_column": "sd", "total_column": "n"}
RAW = {"arm_column": "arm", "value_column": "y"}


def results(draw, sizes=(31, 24, 1)):
    rows = [(day, arm, draw(shift)) for day, n in enumerate(sizes) for shift, arm in enumerate("abc") for _ in range(n)]
    return pl.DataFrame(rows, schema=["day", "arm", "y"], orient="row")


def summed(table):
    y = pl.col("y")
    return table.group_by("day", "arm", maintain_order=True).agg(mean=y.mean(), sd=y.std(), n=pl.len())


def numbers(result):
    keys = ("trials", "mean", "low", "high", "difference_low", "difference_high")
    return np.array([[getattr(row, key, None) for key in keys] for row in result.arms], float)


def file(rows, name="a.csv", header="arm,mean,sd,n"):
    return Upload(name, f"{header}\n{rows}".encode())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("outcome", "blocks"),
    [(ga.Normal(0.1), None), (ga.Normal(), None), (ga.Normal(pooled=True), None)]
    + [(outcome, "day") for outcome in (ga.Normal(0.1), ga.Normal(pooled=True), ga.Bounded(-1, 1))],
)
@pytest.mark.parametrize("final", [False, True])
def test_summaries_give_what_their_results_give(outcome, blocks, final):
    rng = np.random.default_rng(1)
    table = results(lambda shift: rng.normal(0.2 * shift, 0.1))
    question = {"goal": ga.Beats("a"), "outcome": outcome, "block_column": blocks, "final": final}
    raw, summary = ga.analyze(table, **RAW, **question), ga.analyze(summed(table), **SUMMARY, **question)
    assert (summary.verdict, summary.good, summary.notes) == ("found", raw.good, raw.notes)
    np.testing.assert_allclose(numbers(summary), numbers(raw), rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize(
    "goal", [ga.Above(0.4, label_all=True), ga.Beats("a"), ga.Beats("c", minimize=True), ga.NearBest(0.05)]
)
def test_bounded_summaries_prove_a_little_less_than_their_results(goal):
    rng = np.random.default_rng(2)
    table = results(lambda shift: rng.beta(2 + 3 * shift, 6), sizes=(150, 150))
    question = {"goal": goal, "outcome": ga.Bounded(0, 1)}
    raw, summary = ga.analyze(table, **RAW, **question), ga.analyze(summed(table), **SUMMARY, **question)
    assert (summary.verdict, summary.good) == ("found", raw.good)
    wider = (numbers(summary) - numbers(raw))[:, 2:] * [-1, 1, -1, 1]
    widths = numbers(raw)[:, 3] - numbers(raw)[:, 2]
    assert -1e-4 < np.nanmin(wider) <= np.nanmax(wider) < widths.min() / 2


def test_no_results_do_worse_for_a_bet_than_the_worst():
    rng = np.random.default_rng(3)
    for _ in range(500):
        values, (fraction, mean) = rng.beta(*rng.uniform(0.05, 3, 2), rng.integers(2, 30)), rng.uniform(0.01, 0.99, 2)
        for upward, seen in ((True, values), (False, 1 - values)):
            worst, often = worst_for_bets(np.array([len(values), values.sum(), values @ values]), upward=upward)
            excess, least = seen / mean - 1, often @ np.log1p(fraction * (worst / mean - 1))
            by_moments = fraction * excess.sum() + (np.log1p(-fraction) + fraction) * excess @ excess
            assert by_moments - 1e-7 <= least <= np.log1p(fraction * excess).sum() + 1e-7


@pytest.mark.slow
@pytest.mark.parametrize(
    ("goal", "outcome", "draw"),
    [
        (ga.Beats("a"), ga.Normal(pooled=True), lambda rng: rng.normal(size=3)),
        (ga.Beats("a"), ga.Bounded(0, 1), lambda rng: rng.beta(0.3, 0.1, 20)),
        (ga.Above(0.81), ga.Bounded(0, 1), lambda rng: (rng.random(20) < 0.9) * rng.uniform(0.8, 1, 20)),
    ],
)
def test_the_error_rate_holds_over_many_uploads(goal, outcome, draw):
    rng, wrong, runs, delta = np.random.default_rng(4), 0, 150, 0.1
    question = ga.Study(["a", "b"], goal=goal, outcome=outcome, delta=delta).question
    for _ in range(runs):
        state = StudyState(new_settings(question, dict.fromkeys("ab"), 0, auto=True))
        for _ in range(6):
            both = np.array([draw(rng), draw(rng)])
            apply(state, Recorded([0, 1], both.mean(axis=1), [both.shape[1]] * 2, sds=both.std(axis=1, ddof=1)))
        wrong += state.answer.status == FOUND
    assert stats.binomtest(wrong, runs, delta, alternative="greater").pvalue > 0.05


@pytest.mark.parametrize("outcome", [ga.Normal(), ga.Bounded(0, 10)])
def test_a_study_keeps_summaries_as_summaries(tmp_path, outcome):
    question = {"goal": ga.Beats("a"), "outcome": outcome}
    study = ga.Study(["a", "b"], storage=tmp_path / "s.db", **question)
    trial = study.ask()
    study.record_file(file("a,4.25,1.5,40\nb,6.75,1.25,41\n"), **SUMMARY)
    assert study.result().waiting == 81
    study.tell(trial, 5)
    for more in (1, 2000):  # the second is enough for a snapshot
        study.record("a", [4, 5] * more)
        np.testing.assert_allclose(numbers(ga.Study.open(tmp_path / "s.db").result()), numbers(study.result()))
    rows = study.export(tmp_path / "all.csv")[1:3].select("status", "value", "count", "mean", "sd").rows()
    assert rows == [("summary", None, 40, 4.25, 1.5), ("summary", None, 41, 6.75, 1.25)]
    again = ga.analyze(tmp_path / "all.csv", **question)
    np.testing.assert_allclose(numbers(again), numbers(study.result()), atol=0.02 * outcome.is_bounded + 1e-9)
    with pytest.raises(ga.InputError, match="is a summary"):
        study.amend(2, 3)
    study.amend(3, None)
    assert study.result().trials == again.trials - 41


def test_a_summary_counts_once_and_a_corrected_spread_replaces_it():
    study = ga.Study(["a", "b"], goal=ga.Beats("a"), outcome=ga.Normal())
    header, rows = "week,arm,mean,sd,n", "1,a,4.25,1.5,40\n1,b,6.75,1.25,41\n"
    study.record_file(file(rows, header=header), key_column="week", **SUMMARY)
    assert study.record_file(file(rows, "b.csv", header)).added == 0
    corrected = file(rows.replace("1.25", "12.5"), "c.csv", header)
    with pytest.raises(ga.InputError, match="replace=True"):
        study.record_file(corrected)
    assert study.result().verdict == "found"
    assert (study.record_file(corrected, replace=True).replaced, study.result().verdict) == (41, "undecided")


@pytest.mark.parametrize(
    ("rows", "more", "message"),
    [
        ("a,1.5,,3", {}, 'row 2 has no "sd"'),
        ("a,1.5,1,", {}, 'row 2 has no "n"'),
        ("a,1.5,-1,3", {}, '"sd" is -1'),
        ("a,1.5,1,1", {}, "one result has no spread"),
        ("a,1.5,1,2.5", {}, "row 2"),
        ("a,1.5,1,9000", {}, "rounded to 0.1"),
        ("a,1.5,9,30", {"outcome": ga.Bounded(0, 10)}, "no results in the range"),
        ("a,11.5,1,30", {"outcome": ga.Bounded(0, 10)}, '"mean" is 11.5'),
        ("a,0.5,0.5,30", {"outcome": ga.Binary()}, "successes_column"),
        ("a,1.5,1,3", {"sd_column": None}, "Give all three"),
        ("a,1.5,1,3\nb,1.5,1,3\nc,2.5,1,4\nAll,1.9,1.1,10\nd,1.5,,0", {}, "the sum, the mean or the spread"),
    ],
)
def test_refusals(rows, more, message):
    with pytest.raises(ga.InputError, match=message):
        ga.analyze(file(rows), **{"goal": ga.Above(0.5), "outcome": ga.Normal(), **SUMMARY, **more})


@pytest.mark.parametrize("name", ["SEM", "std_err", "yield se", "variance", "CV (%)"])
def test_another_measure_of_spread_is_refused(name):
    table = file("a,1.5,1,3", header=f"arm,mean,{name},n")
    with pytest.raises(ga.InputError, match="does not say that it is a standard deviation"):
        ga.analyze(table, goal=ga.Above(0), outcome=ga.Normal(), **{**SUMMARY, "sd_column": name})
