"""The line that says what to do next, and the words that a summary explains."""

import re

import numpy as np
import pytest

import goodarm as ga
from goodarm.study.study import commands_of
from goodarm.views.page import page_html
from goodarm.views.words import words
from goodarm.web.sections.overview import advice_for
from tests.web.withheld import too_noisy

RATINGS = [1, 2, 3, 4, 5] * 100
STOP = "does not matter, stop here, or copy the study with a tolerance."


def advice(study):
    return advice_for(commands_of(study).queries, study.result())


def rated(goal, **ratings):
    study = ga.Study(list(ratings), goal=goal, outcome=ga.Bounded(1, 5), split="any")
    for arm, values in ratings.items():
        study.record(arm, values)
    return study


def gap_in(study, claim):
    line = advice(study)
    assert STOP in line
    return float(re.match(f"By the proven bounds, {claim.replace('GAP', '([0-9.]+)')}\\. ", line)[1])


def test_each_state_of_a_study_has_its_line():
    study = ga.Study(["a"], goal=ga.Above(0.5), outcome=ga.Binary(), budget=2)
    assert advice(study).startswith("Ask for a first batch of trials in the Trials tab")
    first = study.ask()
    assert advice(study).startswith("Run the 1 pending trial")
    study.tell(first, 1)
    assert advice(study) == "Ask for more trials in the Trials tab."
    study.tell(study.ask(), 1)
    assert advice(study).startswith("The budget is used up: raise it to go on.")
    study.record("a", [1] * 40)
    assert advice(study).startswith("Stop here: the answer is proven")
    assert "copy the study" in advice(too_noisy())


def test_a_study_that_is_out_of_items_asks_for_no_more():
    study = ga.Study(["a"], goal=ga.Above(0.5), outcome=ga.Binary(), items=2)
    study.tell_batch(zip(study.ask_batch(2), [0, 1], strict=True))
    assert advice(study).startswith("No item is left. Stop here")


def test_two_equal_recipes_are_within_what_their_bounds_allow_of_each_other():
    study = rated(ga.Beats("a"), a=RATINGS, b=RATINGS)
    gap, row = gap_in(study, '"b" and "a" are within GAP of each other'), study.result().row("b")
    assert 0 <= gap - max(row.difference_high, -row.difference_low) < 0.01

    study = rated(ga.NearBest(0), a=RATINGS, b=RATINGS)
    a, b = study.result().arms
    assert gap_in(study, '"a" and "b" are within GAP of each other') >= a.high - b.low


@pytest.mark.parametrize("goal", [ga.Above(3), ga.Below(3)])
def test_an_arm_on_its_target_is_as_near_as_any_open_arm_could_be_beyond_it(goal):
    study = rated(goal, a=RATINGS, b=np.array(RATINGS[:50]).clip(*((1, 4) if goal.sign > 0 else (2, 5))))
    gap, (a, b) = (
        gap_in(study, '"a" is within GAP of the target, and no open arm is further ahead'),
        study.result().arms,
    )
    assert 0 <= gap - max(a.high - 3, 3 - a.low, b.high - 3 if goal.sign > 0 else 3 - b.low) < 0.01


def test_stopping_is_offered_once_the_gap_is_below_the_noise_of_one_trial():
    for results in (5, 15, 25, 50, 100):
        study = rated(ga.Beats("a"), a=RATINGS[:results], b=RATINGS[:results])
        is_below = study.result().row("b").difference_high < np.std(RATINGS[:results], ddof=1)
        assert (STOP in advice(study)) == is_below
        assert is_below == (results == 100) or results not in (5, 100)
    assert STOP in advice(rated(ga.Beats("a"), a=[4] * 100, b=[4] * 100))
    assert re.search(
        r'"b" is within [0-9.]+% of "a"', advice(rated(ga.Beats("a", relative=True), a=RATINGS, b=RATINGS))
    )


def test_nothing_is_near_while_an_arm_is_untried():
    for goal in (ga.Above(3), ga.Beats("a"), ga.NearBest(0)):
        assert advice(rated(goal, a=RATINGS, b=RATINGS, c=[])) == "Ask for more trials in the Trials tab."


@pytest.mark.slow
def test_only_the_words_that_a_verdict_uses_are_explained():
    alone, compared = (rated(goal, a=[], b=[]).result() for goal in (ga.Above(3), ga.Beats("a")))
    assert list(words(alone)) == ["Arm", "Trial", "Low and high"]
    assert {"Control", "Lift", "A range in brackets"} < words(compared).keys()
    assert "<dt>Lift:</dt>" in page_html(compared)
