"""The error rate of bets that are hedged by a history, where that is as misleading as can be."""

import itertools

import numpy as np
import pytest

import goodarm as ga
from goodarm import checks
from goodarm.evidence import hedged
from goodarm.study import study as study_module
from tests.guarantee.test_item_sets import assert_within_delta
from tests.support.history import searched, with_history

pytestmark = [pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning"), pytest.mark.slow]

DELTA, RUNS, COUNT = 0.3, 60, 80
# The arms tie, so to find "new" is wrong.
OLD, NEW = 1.0 * (np.arange(COUNT) % 4 == 0), 1.0 * (np.arange(COUNT) < COUNT / 4)
HISTORIES = {
    "opposed": lambda old, new: ({"old": old}, [1 - new]),
    "flattering": lambda old, new: ({"old": 0 * old, "new": 0 * new + 1}, [new]),
    "only the best items": lambda old, new: ({"old": old, "new": np.where(new, new, np.nan)}, [old + new]),
    "only the control's worst": lambda old, new: ({"old": np.where(old, np.nan, old)}, [new]),
}


@pytest.fixture(autouse=True)
def _seeds(monkeypatch):
    """A study that is given a seed uses no rows with gaps, so these get theirs as if by chance."""
    seeds = itertools.count()
    monkeypatch.setattr(checks, "seed_or_random", lambda seed: next(seeds) if seed is None else seed)


def errors(history, *, generalize=False):
    wrong = []
    for run in range(RUNS):
        rows = np.random.default_rng(run).integers(COUNT, size=COUNT) if generalize else np.arange(COUNT)
        items = with_history(COUNT, *history(OLD[rows], NEW[rows]), generalize=generalize)
        study = searched({"old": OLD[rows], "new": NEW[rows]}, items, ga.Beats("old"), delta=DELTA)
        assert study.question.evidence is hedged.HedgedItems
        wrong.append(study.result().arm == "new")
    return wrong


@pytest.mark.parametrize("generalize", [False, True], ids=["set", "generalize"])
@pytest.mark.parametrize("history", HISTORIES)
def test_the_error_rate_is_within_delta(history, generalize):
    assert_within_delta(errors(HISTORIES[history], generalize=generalize), DELTA)


def test_a_cache_of_the_best_items_fools_bets_that_take_it_for_a_sample(monkeypatch):
    def about_the_cached(guesses, scores, end, *, of_the_set):
        fair = stretch(guesses, scores, end, of_the_set=of_the_set)
        return fair._replace(ease=guesses[len(scores) : end] - guesses.max())

    stretch = hedged.stretch
    monkeypatch.setattr(hedged, "stretch", about_the_cached)
    items = with_history(COUNT, {"new": np.where(NEW, NEW, np.nan)})
    runs = [searched({"new": NEW}, items, ga.Above(0.25), delta=DELTA) for _ in range(RUNS)]
    assert np.mean([study.result().arm == "new" for study in runs]) > 2 * DELTA


def rerun_finds(seed):
    """Run a search again under its seed, with the scores that it paid for before it was cut short."""
    scores = np.tile(NEW, 5)
    first = searched({"new": scores}, with_history(len(scores), {}), ga.Above(0.25), delta=DELTA, seed=seed, budget=100)
    paid = np.where(np.isin(np.arange(len(scores)), first.export()["item"].cast(int)), scores, np.nan)
    again = searched({"new": scores}, with_history(len(scores), {"new": paid}), ga.Above(0.25), delta=DELTA, seed=seed)
    return again.result().arm == "new"


def test_a_history_that_knows_the_order_does_not_predict(monkeypatch):
    assert_within_delta([rerun_finds(seed) for seed in range(30)], DELTA)
    monkeypatch.setattr(study_module, "whole_rows", lambda text: text)
    assert np.mean([rerun_finds(seed) for seed in range(30)]) > 2 * DELTA
