"""Data that break a premise give no more wrong verdicts than δ, and sound data seldom lose theirs."""

from collections import defaultdict
from functools import cache

import numpy as np
import polars as pl
import pytest

import goodarm as ga
from tests.support.data import data_file
from tests.support.driving import names

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")

# At δ = 0.05, a rule that errs at twice δ fails 9 times in 10, and one at δ passes 19 times in 20.
RUNS, MOST_WRONG = 300, 21
POOLED = ga.Normal(pooled=True)


def live(arms, draw, seed, *, batch=1, **settings):
    """Run a study in which `draw(rng, arm, trial's id, batch's level)` gives each result."""
    rng, study = np.random.default_rng(seed), ga.Study(names(arms), seed=seed, **settings)
    while not study.done:
        level = rng.normal()
        study.tell_batch((trial, draw(rng, int(trial.arm), trial.id, level)) for trial in study.ask_batch(batch))
    return study.result()


def table(results, **settings):
    return ga.analyze({str(arm): list(values) for arm, values in enumerate(results)}, **settings)


@cache
def wmt():
    scores = defaultdict(list)
    for line in data_file("wmt_mqm/mqm_ted_ende.avg_seg_scores.tsv").read_text().splitlines()[1:]:
        system, score, _ = line.split()
        if score != "None":
            scores[system].append(float(score))
    assert max(map(np.mean, scores.values())) < -0.85
    return list(scores.values())


def translations(seed):
    return live(14, lambda rng, arm, *_: wmt()[arm][rng.integers(529)], seed, goal=ga.Above(-0.85), outcome=ga.Normal())


def sigma_too_small(seed):
    return live(5, lambda rng, arm, *_: rng.normal(48, 16 + 4 * arm), seed, goal=ga.Above(50), outcome=ga.Normal(10))


def sigma_too_small_against_a_control(seed):
    return live(3, lambda rng, *_: rng.normal(45, 24), seed, goal=ga.Beats("0"), outcome=ga.Normal(10))


def sigma_too_small_in_a_table(seed):
    results = np.random.default_rng(seed).normal(50, 20, (6, 4))
    return table(results, goal=ga.Above(50), outcome=ga.Normal(10))


def noisy_arms(seed, arms=24, noisy=4, replicates=3):
    results = np.random.default_rng(seed).normal(size=(arms, replicates))
    results[1 : 1 + noisy] *= 4
    return table(results, goal=ga.Beats("0"), outcome=POOLED, final=True)


def one_noisy_arm(seed):
    return noisy_arms(seed, arms=10, noisy=1, replicates=5)


def noisy_arms_live(seed):
    def draw(rng, arm, *_):
        return rng.normal(0, 5 if arm < 2 else 1)

    return live(8, draw, seed, batch=8, goal=ga.Above(0), outcome=POOLED, budget=160)


def timeouts_as_blanks(seed):
    times = np.random.default_rng(seed).normal(10, 1, (2, 400))
    results = [times[0], [time if time < 11.04 else None for time in times[1]]]
    return table(results, goal=ga.Beats("0", minimize=True), outcome=ga.Normal(1), final=True)


def timeouts_skipped(seed):
    rng = np.random.default_rng(seed)

    def evaluate(trial):
        if not (passed := rng.random() < 0.5) and trial.arm == "1" and rng.random() < 0.6:
            raise TimeoutError
        return passed

    return ga.find(evaluate, names(2), goal=ga.Beats("0"), outcome=ga.Binary(), on_failure="skip", seed=seed)


def lost_visitors(seed):
    rng = np.random.default_rng(seed)
    visitors = rng.multinomial(40_000, [0.5, 0.5])
    buyers = rng.binomial(visitors, 0.1)
    visitors[1] -= rng.binomial(visitors[1] - buyers[1], 0.25)
    counts = pl.DataFrame({"arm": names(2), "buyers": buyers, "visitors": visitors})
    columns = {"arm_column": "arm", "successes_column": "buyers", "total_column": "visitors"}
    return ga.analyze(counts, goal=ga.Beats("0"), outcome=ga.Binary(), **columns)


def plates(seed, outcome=POOLED, sizes=24):
    def draw(rng, arm, id_, level):
        return rng.normal(level) if not outcome.is_binary else rng.random() < 0.5 + 0.4 * np.tanh(level)

    goal = ga.Above(0.5 if outcome.is_binary else 0)
    return live(3, draw, seed, batch=sizes, goal=goal, outcome=outcome, blocks=True, budget=12 * sizes)


def plates_of_passes(seed):
    return plates(seed, ga.Binary(), 9)


def plates_of_any_size(seed):
    rng, study = np.random.default_rng(seed), ga.Study(["a"], goal=ga.Above(0), outcome=ga.Normal(1), blocks=True)
    for _ in range(25):
        if not study.done:
            study.record("a", rng.normal(0.2 * rng.normal(), 1, rng.choice([1, 24])))
    return study.result()


def step_in_time(seed):
    def draw(rng, arm, id_, level):
        return rng.normal(id_ > 100)

    return live(5, draw, seed, goal=ga.Beats("0"), outcome=ga.Normal(1), budget=250)


@pytest.mark.slow
@pytest.mark.parametrize(
    "case",
    [
        *(sigma_too_small_in_a_table, noisy_arms, timeouts_as_blanks, lost_visitors, translations),
        *(
            pytest.param(case, marks=pytest.mark.slow)
            for case in (
                *(sigma_too_small, sigma_too_small_against_a_control, one_noisy_arm, noisy_arms_live),
                *(timeouts_skipped, plates, plates_of_passes, plates_of_any_size, step_in_time),
            )
        ),
    ],
)
def test_no_arm_is_good_and_few_are_found(case):
    wrong = sum(case(seed).verdict == "found" for seed in range(RUNS))
    print(f"{wrong / RUNS:.3f}")
    assert wrong <= MOST_WRONG


MEANS = np.linspace(-1, 1, 12)
SOUND = {
    "a stated sigma": {"goal": ga.Above(0.3), "outcome": ga.Normal(1)},
    "each arm's spread": {"goal": ga.Above(0.3), "outcome": ga.Normal()},
    "one spread, in plates": {"goal": ga.Beats("3"), "outcome": POOLED, "batch": 24},
    "a threshold, in plates": {"goal": ga.Above(0.5), "outcome": POOLED, "batch": 24},
}


@pytest.mark.slow
@pytest.mark.parametrize("name", SOUND)
def test_sound_studies_keep_their_verdicts_and_take_few_more_trials(name, monkeypatch):
    def results():
        return [live(12, lambda rng, arm, *_: rng.normal(MEANS[arm]), seed, **SOUND[name]) for seed in range(RUNS)]

    checked = results()
    monkeypatch.setattr("goodarm.study.premises.watch.Watch.is_due", lambda *_, **__: False)
    ratio = sum(result.trials for result in checked) / sum(result.trials for result in results())
    withheld = sum(result.withheld is not None for result in checked)
    print(f"{withheld / RUNS:.3f} {ratio:.3f}")
    assert withheld <= RUNS / 50
    assert ratio <= 1.05


@pytest.mark.slow
@pytest.mark.parametrize("outcome", [ga.Normal(1), ga.Normal(), POOLED], ids=str)
def test_sound_tables_keep_their_verdicts(outcome):
    rng, withheld = np.random.default_rng(0), 0
    for _ in range(RUNS):
        results = rng.normal(size=(rng.choice([2, 6, 24]), rng.choice([3, 8, 40]))).round(2)
        withheld += table(results, goal=ga.Beats("0"), outcome=outcome, final=True).withheld is not None
    print(f"{withheld / RUNS:.3f}")
    assert withheld <= RUNS / 50


@pytest.mark.slow
def test_a_list_of_bad_arms_holds_among_many_barely_good_ones():
    rng = np.random.default_rng(0)
    lists = [table(rng.normal(1e-9, 1, (300, 8)), goal=ga.Above(0), outcome=ga.Normal(1)).bad for _ in range(40)]
    assert sum(map(bool, lists)) <= 2


def test_a_pooled_spread_takes_all_arms_results_in_the_order_asked():
    study = ga.Study(names(3), goal=ga.Above(0), outcome=POOLED)
    first, *rest = study.ask_batch(3)
    study.tell_batch((trial, 1.0) for trial in rest)
    assert (study.result().waiting, study.result().blocking) == (2, [first.id])
