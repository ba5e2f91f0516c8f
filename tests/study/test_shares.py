"""Shares keep their floor and change nothing, and traffic that follows them gives a sound verdict."""

import numpy as np
import polars as pl
import pytest

import goodarm as ga

ARMS = ["old", "a", "b", "c"]
COUNTS = {"arm_column": "arm", "successes_column": "sales", "total_column": "visits", "block_column": "day"}
GOALS = [ga.Beats("old"), ga.Beats("old", minimize=True), ga.Beats("old", label_all=True), ga.Above(0.3)]
GOALS += [ga.NearBest(0.01), ga.NearBest(0.01, top=2)]


def site(goal=GOALS[0], **settings):
    return ga.Study(ARMS, goal=goal, outcome=ga.Binary(), **{"blocks": True, "split": "any", "seed": 0} | settings)


def serve(study, day, rates, rng, visitors=2000):
    shares = study.shares()
    visits = rng.multinomial(visitors, list(shares.values()))
    table = pl.DataFrame({"day": day, "arm": ARMS, "visits": visits, "sales": rng.binomial(visits, rates)})
    study.record_file(table, key_column="day", **COUNTS)
    return shares


@pytest.mark.parametrize("goal", GOALS, ids=str)
def test_every_open_arm_keeps_its_floor_to_the_end(goal):
    study, rng = site(goal), np.random.default_rng(0)
    assert study.shares() == pytest.approx(dict.fromkeys(ARMS, 0.25))
    for day in range(8):
        serve(study, day, [0.3, 0.36, 0.29, 0.15], rng, 600)
        for floor in (0.01, 0.25):
            shares, bad = study.shares(floor), study.result().bad
            assert sum(shares.values()) == pytest.approx(1)
            assert all(share == 0 if arm in bad else share >= floor for arm, share in shares.items())


@pytest.mark.parametrize("minimize", [False, True])
def test_the_leader_and_the_control_get_the_most_and_the_retired_nothing(minimize):
    study = site(ga.Beats("old", minimize=minimize))
    sales = [300, 320, 280, 300]
    study.record_file(pl.DataFrame({"day": 1, "arm": ARMS, "visits": 1000, "sales": sales}), **COUNTS)
    study.retire("c")
    shares, (behind, ahead) = study.shares(), "ab" if minimize else "ba"
    assert shares["old"] > shares[ahead] > 2 * shares[behind] > shares["c"] == 0


def test_asking_for_shares_changes_nothing():
    asked, other = site(), site()
    for study in (asked, other):
        study.record_file(pl.DataFrame({"day": 1, "arm": ARMS, "visits": 50, "sales": [9, 12, 8, 7]}), **COUNTS)
    assert asked.shares() == asked.shares()
    assert (asked.result(), len(asked.changes())) == (other.result(), len(other.changes()))
    assert [trial.arm for trial in asked.ask_batch(12)] == [trial.arm for trial in other.ask_batch(12)]


@pytest.mark.parametrize("floor", [0, -0.1, 0.26, 10, float("nan"), "0.1", None])
def test_a_floor_that_cannot_hold_is_refused(floor):
    with pytest.raises(ga.InputError, match="floor"):
        site().shares(floor)


def test_a_study_with_items_or_no_arm_left_has_no_shares():
    with pytest.raises(ga.InputError, match=r"study\.ask"):
        site(blocks=False, split=None, items=10).shares()
    study = ga.Study(["a"], goal=ga.Above(0.5), outcome=ga.Binary())
    study.record("a", [0] * 40)
    with pytest.raises(ga.InputError, match="ruled out"):
        study.shares()


@pytest.mark.parametrize(
    ("settings", "mend"),
    [({"split": None}, 'split="any"'), ({"split": [7, 1, 1, 1]}, 'split="any"'), ({"blocks": False}, "blocks=True")],
)
def test_a_warning_says_what_such_traffic_needs(settings, mend):
    with pytest.warns(ga.GoodarmWarning, match=mend):
        site(**settings).shares()


def ends(rates, seed, days):
    """Follow the shares while all rates climb to four times their first."""
    study, rng = site(seed=seed), np.random.default_rng(seed)
    for day in range(days):
        serve(study, day, np.array(rates) * (1 + 3 * day / days), rng)
        if study.done:
            break
    return study.result()


def test_traffic_that_follows_the_shares_finds_the_winner():
    result = ends([0.05, 0.07, 0.05, 0.02], 0, 30)
    assert (result.verdict, result.arm, result.withheld) == ("found", "a", None)


@pytest.mark.slow
def test_drift_makes_no_winner_of_equal_arms():
    results = [ends([0.05] * 4, seed, 8) for seed in range(30)]
    assert sum(result.verdict == "found" for result in results) <= 3  # δ allows 1.5 on average
    assert not any(result.withheld for result in results)
