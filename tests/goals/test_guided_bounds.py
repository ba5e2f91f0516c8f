"""What makes the bounds against a control quick must not change them."""

import numpy as np
import pytest

import goodarm as ga
from goodarm.evidence import bounded_pairs
from goodarm.goals import differences


def study_of(outcome, minimize=False):
    rng, sizes = np.random.default_rng(0), {"control": 300, "one": 1, "few": 10, "many": 5000, "none": 40, "all": 40}
    study = ga.Study(sizes, goal=ga.Beats("control", minimize=minimize), outcome=outcome, seed=0)
    for arm, size in sizes.items():
        shares = {"none": np.zeros(size), "all": np.ones(size)}.get(arm, rng.beta(2, 3, size))
        study.record(arm, shares.round() if outcome.is_binary else outcome.low + shares * (outcome.high - outcome.low))
    return study


def bounds(study):
    return np.array([[getattr(arm, name) for name in differences.COLUMNS] for arm in study.result().arms], float)


@pytest.mark.parametrize("how", [(ga.Binary(),), (ga.Bounded(0, 100),), (ga.Bounded(1, 3), True), (ga.Bounded(-5, 5),)])
def test_a_guided_search_finds_the_bounds_of_a_plain_one_even_if_its_guide_is_wrong(how, monkeypatch):
    guided = bounds(study_of(*how))
    monkeypatch.setattr(bounded_pairs, "rough_test", lambda *_: lambda *_: True)
    misled = bounds(study_of(*how))
    monkeypatch.setattr(differences, "_GUESSES", 0)
    plain = bounds(study_of(*how))
    np.testing.assert_array_equal(guided, plain)
    np.testing.assert_array_equal(misled, plain)


def test_another_arms_result_repeats_no_search(monkeypatch):
    study = study_of(ga.Bounded(0, 100))
    before = study.result().row("few").to_dict()
    study.record("many", 99)
    monkeypatch.delattr(differences, "_compared")
    assert study.result().row("few").to_dict() == before
