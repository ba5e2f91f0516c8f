"""No verdict hangs on batches that differ, whatever their column is called, and sound tables keep theirs."""

import json
import re
from contextlib import suppress

import numpy as np
import polars as pl
import pytest

import goodarm as ga
from goodarm.errors import ChoiceError
from goodarm.premises.clusters import Claims, chance_of_clusters
from goodarm.premises.sample import Sample
from goodarm.study.premises.review import CLEAR

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")

# At δ = 0.05, a rule that errs at twice δ fails 9 times in 10, and one at δ passes 19 times in 20.
RUNS, MOST_WRONG = 300, 21
ROWS = {"arm_column": "arm", "value_column": "y"}
COUNTS = {"arm_column": "arm", "successes_column": "s", "total_column": "n"}
AB = {"goal": ga.Beats("a"), "outcome": ga.Binary(), **COUNTS}
ABOVE = {"goal": ga.Above(50), "outcome": ga.Normal(), **ROWS}


def plates(seed, *, mean=50, shared=5, own=0, gain=0, count=4, wells=24):
    """Two arms on each plate. The plates' levels are `shared` by the arms, or each arm's `own`."""
    rng = np.random.default_rng(seed)
    plate, arm, _ = np.indices((count, 2, wells)).reshape(3, -1)
    levels = rng.normal(mean, shared, (count, 1)) + rng.normal([0, gain], own, (count, 2))
    columns = {"Platte": [f"P{each}" for each in plate], "arm": np.array(["a", "b"])[arm]}
    return pl.DataFrame({**columns, "y": rng.normal(levels[plate, arm], 5)})


def days(seed, *, shared=0.0, own=0.3, lift=1.0, column="Tag"):
    """Two arms on 14 days, at rates about 0.1 that vary by a share of themselves."""
    rng = np.random.default_rng(seed)
    rates = 0.1 * rng.lognormal(-(shared**2) / 2, shared, (14, 1)) * rng.lognormal(-(own**2) / 2, own, (14, 2))
    visits = rng.poisson(1000, (14, 2))
    labels = [f"2026-03-{day:02}" if column == "date" else f"{day}. März" for day in range(1, 15) for _ in "ab"]
    sales = rng.binomial(visits, rates * [1, lift])
    return pl.DataFrame({column: labels, "arm": ["a", "b"] * 14, "n": visits.ravel(), "s": sales.ravel()})


def results_of(table, settings):
    """Analyze many tables. One that the reader refuses has no result."""
    for seed in range(RUNS):
        with suppress(ChoiceError):
            yield ga.analyze(table(seed), **settings)


def dismissal(result):
    return {"ignore": json.loads(re.search(r"ignore=(.*)\.$", result.withheld)[1])}


NO_ARM_IS_GOOD = {
    "plates": (plates, ABOVE),
    "days": (lambda seed: days(seed, shared=0.3, own=0), AB | {"goal": ga.Above(0.1)}),
    "each arm's own days": (lambda seed: days(seed, column="date"), AB),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", NO_ARM_IS_GOOD)
def test_batches_that_differ_give_few_wrong_finds(name):
    wrong = sum(result.verdict == "found" for result in results_of(*NO_ARM_IS_GOOD[name]))
    print(f"{wrong / RUNS:.3f}")
    assert wrong <= MOST_WRONG


def one_look(rng, values, batches, base):
    """Say whether a z test at δ finds the second arm better, and whether the check then withholds that."""
    arms, once = rng.integers(2, size=len(batches)), np.ones_like(batches)
    values = np.choose(arms, values)
    first, second = values[arms == 0], values[arms == 1]
    gap, variance = second.mean(), second.var() / len(second)
    if base is not None:
        gap, variance = gap - first.mean(), variance + first.var() / len(first)
    sample, claims = Sample("ab", arms, values, once, once * np.nan, batches), Claims(once[:1], base, 1, 0, 0.025)
    is_found = gap > 1.645 * np.sqrt(variance)
    return is_found, is_found and chance_of_clusters(sample, batches, claims) < CLEAR


@pytest.mark.parametrize("base", [None, 0])
@pytest.mark.parametrize("count", [6, 14, 60])
def test_a_level_for_each_arm_in_each_batch_gives_few_wrong_finds(count, base):
    rng, wrong = np.random.default_rng(0), 0
    for _ in range(RUNS):
        levels, batches = rng.normal(0, 0.5, (2, count)), rng.integers(count, size=100 * count)
        found, withheld = one_look(rng, rng.normal(levels[:, batches]), batches, base)
        wrong += found and not withheld
    print(f"{wrong / RUNS:.3f}")
    assert wrong <= MOST_WRONG


NOISES = {
    "normal": lambda rng, size: rng.normal(size=size),
    "skewed": lambda rng, size: rng.exponential(size=size) - 1,
    "rare": lambda rng, size: (rng.random(size) < 0.02) / 0.14 - 1 / 7,
}


@pytest.mark.parametrize("base", [None, 0])
@pytest.mark.parametrize("noise", NOISES)
def test_few_sound_verdicts_are_withheld(noise, base):
    rng, looks = np.random.default_rng(0), []
    for count in rng.choice([2, 4, 14, 60], 2 * RUNS):
        batches = rng.choice(count, 1000, p=rng.dirichlet(np.full(count, 3)))
        looks.append(one_look(rng, NOISES[noise](rng, (2, 1000)) + np.c_[[0, 0.15]], batches, base))
    found, withheld = np.sum(looks, axis=0)
    print(f"{withheld} of {found}")
    assert withheld <= found / 100  # the other checks have their share


@pytest.mark.parametrize("varying", [{"own": 0.1, "lift": 1.5}, {"own": 0, "shared": 0.3, "lift": 1.3}])
def test_a_gain_is_found_though_it_varies_a_little_or_days_move_both_arms(varying):
    assert all(ga.analyze(days(seed, column="date", **varying), **AB).verdict == "found" for seed in range(10))


def test_one_result_for_each_arm_and_day_proves_a_gain_that_varies_much():
    mend = {"outcome": ga.Normal(pooled=True), "unit_column": "date"}
    assert (
        'unit_column="date", with Normal(pooled=True)' in ga.analyze(days(3, lift=1.15, column="date"), **AB).withheld
    )
    assert ga.analyze(days(3, lift=2, column="date"), **AB | mend).verdict == "found"


def test_one_flag_dismisses_every_column_in_doubt_and_keeps_those_dismissed_before():
    table = plates(2, mean=53, shared=2, wells=100).with_columns(Los="L" + pl.col("Platte"), Notiz=pl.lit("x"))
    result = ga.analyze(table, **ABOVE, ignore="Notiz")
    assert 'block_column="Platte"' in result.withheld
    assert dismissal(result) == {"ignore": "Notiz,Platte,Los"}
    assert ga.analyze(table, **ABOVE, **dismissal(result)).verdict == "found"


@pytest.mark.parametrize("outcome", [ga.Normal(), ga.Quantile(0.5)])
def test_a_threshold_is_withheld_only_while_it_hangs_on_the_groups(outcome):
    near, far = (
        ga.analyze(plates(2, mean=mean, shared=2, wells=100), **ABOVE | {"outcome": outcome}) for mean in (53, 66)
    )
    assert ("hangs on that" in near.withheld, far.verdict) == (True, "found")


def test_columns_that_follow_from_the_result_are_no_batches():
    rng = np.random.default_rng(0)
    passed = rng.random(600) < 0.6
    status, retries = np.where(passed, "ok", "wrong"), rng.poisson(np.where(passed, 0.2, 1))
    table = pl.DataFrame({"arm": "a", "y": passed.astype(int), "status": status, "retries": retries})
    assert ga.analyze(table, goal=ga.Above(0.5), outcome=ga.Binary(), **ROWS).verdict == "found"


@pytest.mark.parametrize(
    "settings",
    [
        {"goal": ga.Beats("a"), "outcome": ga.Normal()},
        {"goal": ga.Beats("b", by=0.01, relative=True, minimize=True), "outcome": ga.Bounded(20, 90)},
        {"goal": ga.Beats("b", by=-0.1), "outcome": ga.Normal()},
        {"goal": ga.NearBest(0.1), "outcome": ga.Normal()},
        {"goal": ga.Beats("a"), "outcome": ga.Quantile(0.5)},
        {"goal": ga.Beats("a"), "outcome": ga.Ratio("per")},
        {"goal": ga.Beats("a", by=-20), "outcome": ga.Normal(), "guards": {"copy": (ga.Beats("a"), ga.Normal())}},
    ],
)
def test_any_claim_is_withheld_only_while_it_hangs_on_the_batches(settings):
    def result(gain):
        shifts = pl.Series([2, 0, -2, 0, 0, 4, 0, -4]).gather(np.arange(3200) // 400)
        table = plates(0, shared=0, gain=gain, wells=400).with_columns(y=pl.col("y") + shifts, per=1)
        return ga.analyze(table.with_columns(copy="y").rename({"Platte": "plate"}), **settings, **ROWS)

    assert "hangs on that" in result(3).withheld
    assert result(14).verdict != "undecided"


def test_times_of_day_do_not_hide_the_days():
    day, arm, minute = np.indices((6, 2, 200)).reshape(3, -1)
    times = np.datetime64("2026-03-01T00:00") + 1440 * day + 2 * minute + arm
    table = plates(2, shared=0, own=3, gain=3, count=6, wells=200).select("arm", "y", Zeit=pl.Series(times.astype(str)))
    assert 'day of "Zeit"' in ga.analyze(table, **ABOVE | {"goal": ga.Beats("a")}).withheld


@pytest.mark.parametrize(("own", "lift", "verdict"), [(0.3, 1.15, "undecided"), (0.1, 1.5, "found")])
def test_a_study_checks_its_batches_alike(own, lift, verdict):
    study = ga.Study(["a", "b"], goal=ga.Beats("a"), outcome=ga.Binary())
    study.record_file(days(3, own=own, lift=lift, column="date"), **COUNTS)
    assert (study.result().verdict, bool(study.result().withheld)) == (verdict, verdict == "undecided")
