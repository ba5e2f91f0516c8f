"""The estimates of which levels matter, and how a result shows them."""

import json
import pickle

import numpy as np
import pytest

import goodarm as ga
from goodarm.views.page import page_html

LIGANDS, BASES = {"a": 12, "b": 0, "c": -4, "d": -8}, {"p": 6, "q": 0, "r": -6}
ARMS = ga.grid(ligand=list(LIGANDS), base=list(BASES), celsius=[60, 80, 100])
pytestmark = pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")


def mean_of(name):
    return 50 + LIGANDS[ARMS[name]["ligand"]] + BASES[ARMS[name]["base"]]


def new_study(arms=ARMS, **settings):
    return ga.Study(arms, **{"goal": ga.Above(99), "outcome": ga.Bounded(-100, 200), "seed": 0} | settings)


def effects(study, factor):
    return {level.level: level.effect for level in study.result().factors[factor]}


@pytest.mark.parametrize("goal", [ga.Above(99), ga.Below(1), ga.Beats("b / q / 60"), ga.NearBest(1)])
def test_effects_are_in_the_users_units_and_allow_for_the_other_factors(goal):
    study = new_study(goal=goal)
    for name in ARMS:
        if not name.startswith(("b / r", "a / p", "a / q / 60")):  # so the best ligand mostly met the worst base
            study.record(name, [mean_of(name)] * 2)
    assert effects(study, "ligand") == pytest.approx(LIGANDS, abs=0.1)
    assert effects(study, "base") == pytest.approx(BASES, abs=0.1)
    assert effects(study, "celsius") == pytest.approx({60: 0, 80: 0, 100: 0}, abs=0.1)
    assert [level[2:] for level in study.result().factors["ligand"]] == [(9, 5), (9, 6), (9, 9), (9, 9)]


def test_one_much_tried_arm_does_not_speak_for_its_levels():
    study, rng = new_study(), np.random.default_rng(0)
    for name in ARMS:
        study.record(name, rng.normal(mean_of(name), 3, 2))
    study.record("d / r / 60", rng.normal(mean_of("d / r / 60") + 30, 3, 5000))
    assert effects(study, "ligand") == pytest.approx(LIGANDS, abs=5)


def test_arms_on_a_high_plate_get_no_credit_for_it():
    study, rng = new_study(blocks=True), np.random.default_rng(0)
    for _ in range(12):
        plate = study.ask_batch(12)
        level = rng.normal(0, 25)
        study.tell_batch((trial, mean_of(trial.arm) + level + rng.normal(0, 1)) for trial in plate)
    assert effects(study, "base") == pytest.approx(BASES, abs=2.5)


def test_a_number_with_many_levels_is_fitted_in_ranges():
    study = new_study({f"rate {rate}": {"rate": rate} for rate in range(100)})
    for rate in range(0, 100, 2):
        study.record(f"rate {rate}", [rate])
    assert list(effects(study, "rate").values()) == pytest.approx(np.repeat(range(-45, 50, 10), 10), abs=1)
    assert "neighbours share an effect" in page_html(study.result())


@pytest.mark.parametrize("values", [[], [0], [7, 7], [1e-300, 2e-300], [1e150, -1e150]])
def test_few_or_extreme_results_give_plain_json_and_untried_levels_no_effect(values):
    study = new_study(outcome=ga.Bounded(-1e150, 1e150))
    for name, value in zip(ARMS, values, strict=False):
        study.record(name, [value])
    document = json.loads(json.dumps(pickle.loads(pickle.dumps(study.result())).to_dict(), allow_nan=False))
    assert document["factors"]["ligand"][1] == {"level": "b", "effect": None, "arms": 9, "tried": 0}
    assert "factors" not in study.result().to_dict(short=True)


def test_the_views_say_what_was_never_tried_and_call_the_effects_unproven():
    study = new_study()
    for name in list(ARMS)[::5]:
        study.record(name, [mean_of(name)])
    result = study.result()
    assert result.untried == 28
    assert result.sentence.endswith("Of the 36 arms, 28 were never tried.")
    assert "… and 28 more arms: 28 untried" in str(result)
    html = page_html(result)
    assert "Which levels seem to matter (not proven)" in html
    assert "<dt>untried arms</dt><dd>28</dd>" in html
    ligands = result.plot(which="factors").axes[0]
    assert [label.get_text() for label in ligands.get_yticklabels()] == list("abcd")
    study.ask()
    assert "28 have no result" in study.result().sentence


def test_arms_without_factors_have_no_effects_and_no_such_plot():
    result = new_study(["a", "b"]).result()
    assert result.factors == {}
    with pytest.raises(ga.InputError, match="no factors"):
        result.plot(which="factors")
