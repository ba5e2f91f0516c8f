"""Bets that are hedged by a history: they are fair, they fall with the margin, and they save calls."""

import itertools

import numpy as np
import pytest

import goodarm as ga
from goodarm.designs import Items
from goodarm.evidence import hedged
from goodarm.evidence.over_items import ItemClaim
from goodarm.evidence.predictions import stretch
from tests.support.history import searched, with_history

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")

NAN, UNREACHABLE = np.nan, 50.0


def weighing(table, items, goal, seed=None):
    study = ga.Study(list(table), goal=goal, outcome=ga.Bounded(0, 1), items=items, seed=seed)
    for arm, scores in table.items():
        study.record(arm, dict(enumerate(scores)))
    return study._journal.current().engine.evidence.views.state


def wealth(state, claim):
    state.hedges._bets.clear()
    state.hedges.win(state, claim, UNREACHABLE)
    return state.hedges._bets[claim.first, claim.second, not claim.own].wealth * np.exp(UNREACHABLE)


def test_over_every_order_a_bet_at_the_true_mean_is_fair(monkeypatch):
    table = {"a": [0.9, 0.2, 0.6, 0.1, 0.5], "b": [1.0, 0.3, 0.2, 0.4, 0.8]}
    items = with_history(5, {"a": table["a"], "b": [1, NAN, NAN, NAN, 0.8]}, [[0, 1, 1, 0.5, 0]])
    claim = ItemClaim(1, 0, 1.0, 1.0, 1 + np.mean(table["b"]) - np.mean(table["a"]), True)
    monkeypatch.setattr(hedged, "_FIRST_FIT", 2)
    hedged_ends, plain_ends = [], []
    for order in itertools.permutations(range(5)):
        monkeypatch.setattr(Items, "order", lambda self, seed, order=order: np.array(order))
        state = weighing(table, items, ga.Beats("a"))
        hedged_ends.append(wealth(state, claim))
        with monkeypatch.context() as patch:
            patch.setattr(hedged, "_FIRST_FIT", 5)
            plain_ends.append(wealth(state, claim))
    assert np.min(hedged_ends) > 0
    assert np.mean(hedged_ends, axis=0).sum() == pytest.approx(1)
    assert not np.allclose(hedged_ends, plain_ends)


def test_on_a_sample_each_spare_item_serves_once_and_is_never_bet_on():
    count, uses = 48, []
    for item in range(count):
        guesses = np.eye(count)[item]
        parts = [stretch(guesses, np.zeros(start), end, of_the_set=False) for start, end in [(0, 8), (8, 12)]]
        ease = np.concatenate([part.ease for part in parts])
        assert np.count_nonzero(ease) == 1
        uses.append(ease)
    assert np.sum(uses, axis=0) == pytest.approx(0)
    assert np.argmax(uses, axis=0).tolist() == list(range(12))


def judged(count, seed, gain=0.0):
    """Return two arms' passes on items of very different ease, and a judge's score of the new one, from 1 to 10."""
    rng = np.random.default_rng(seed)
    old, new = (1.0 * (rng.random(count) < rate) for rate in (0.6, 0.6 + gain))
    return {"old": old, "new": new}, 1 + 9 * np.where(rng.random(count) < 0.95, new, 1 - new)


@pytest.mark.parametrize("generalize", [False, True])
def test_wealth_falls_as_the_margin_or_the_lift_rises(generalize):
    table, judge = judged(200, 0, -0.1)
    items = with_history(200, {"old": table["old"]}, [judge], generalize=generalize)
    state = weighing(table, items, ga.Beats("old"), seed=0)
    margins = [wealth(state, ItemClaim(1, 0, 1.0, 1.0, 1 + by, True)) for by in np.linspace(0, 0.3, 7)]
    lifts = [wealth(state, ItemClaim(1, 0, 1.0, ratio, ratio, True)) for ratio in np.linspace(1, 1.5, 7)]
    assert (np.diff(margins, axis=0) < 0).all()
    assert (np.diff(lifts, axis=0) < 0).all()


@pytest.mark.slow
@pytest.mark.parametrize("generalize", [False, True])
def test_a_cheap_judge_saves_calls_and_a_useless_one_costs_few(generalize):
    table, judge = judged(4000, 0, 0.08)
    judges = {"good": [judge], "useless": [np.random.default_rng(1).permutation(judge)], "none": None}
    calls = {}
    for kind, others in judges.items():
        items = with_history(4000, {"old": table["old"]} if others else {}, others or (), generalize=generalize)
        studies = [searched(table, items, ga.Beats("old", by=-0.04), seed=seed) for seed in range(8)]
        calls[kind] = np.mean([study.result().row("new").trials for study in studies])
    assert calls["good"] < 0.6 * calls["none"]
    assert calls["useless"] < 1.25 * calls["none"]


def test_a_score_to_be_lowered_is_predicted_the_right_way_up():
    table, judge = judged(600, 0, 0.1)
    flipped = {arm: 1 - scores for arm, scores in table.items()}
    high = searched(table, with_history(600, {"old": table["old"]}, [judge]), ga.Beats("old"), seed=0)
    items = with_history(600, {"old": flipped["old"]}, [-judge])
    low = searched(flipped, items, ga.Beats("old", minimize=True), seed=0)
    assert (low.result().arm, low.result().trials) == ("new", high.result().trials)


def test_a_stored_study_needs_no_cache_to_open_and_to_be_corrected(tmp_path):
    table, judge = judged(600, 0, 0.1)
    items = with_history(600, {"old": table["old"]}, [judge])
    study = searched(table, items, ga.Beats("old"), seed=0, storage=tmp_path / "gate.db")
    first = study.result()
    assert (first.arm, first.row("new").difference_low >= 0) == ("new", True)
    with ga.Study.open(tmp_path / "gate.db") as again:
        assert again.result().to_dict() == first.to_dict()
        again.amend(first.trials, None)
        assert again.result().verdict == "undecided"
        again.undo(again.changes()[-1])
        assert again.result().arms == first.arms


def test_the_goals_history_is_not_taken_for_a_guards():
    table, judge = judged(300, 0, 0.2)
    guards = {"cost": (ga.Below(0.5), ga.Bounded(0, 1))}
    items = with_history(300, {"old": table["old"]}, [judge])
    study = ga.Study(list(table), goal=ga.Beats("old"), outcome=ga.Binary(), guards=guards, items=items, seed=0)
    while not study.done:
        trial = study.ask()
        study.tell(trial, ga.Score(table[trial.arm][trial.item_id], guards={"cost": 0.1}))
    assert study.result().arm == "new"
    assert [each.evidence is hedged.HedgedItems for each in study.question.metrics] == [True, False]
