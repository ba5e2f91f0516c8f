"""What a new study would take, and how that is said."""

import re

import pytest

from goodarm.simulation.estimate import Estimate
from goodarm.web.home.estimates import first_figure, simulated_figures
from goodarm.web.home.guesses import Guessed
from goodarm.web.wording import PAGE

YIELDS = {"arms": ["a", "b"], "bounded": [0, 100], "distance": 30.0, "spread": 10.0}
ABOVE = YIELDS | {"above": 50}
REVENUE = {"arms": ["a", "b"], "number": True, "beats": "a", "distance": 1.0, "spread": 1.0}


@pytest.fixture(autouse=True)
def few_runs(monkeypatch):
    simulated = Estimate.simulated
    monkeypatch.setattr(Estimate, "simulated", lambda self: simulated(self, 10))


def longest(settings):
    return max(each.planned.q95 or 0 for each in Guessed(**settings).estimate().simulated().scenarios.values())


@pytest.mark.parametrize(
    ("budget", "first", "then"), [(3, "is probably too small", "is too small"), (900, "will probably do", "will do")]
)
def test_both_figures_say_whether_the_budget_will_do(budget, first, then):
    estimate = Guessed(**ABOVE, budget=budget).estimate()
    assert f"Your limit of {budget} trials {first}" in first_figure(estimate)["advice"]
    figures = simulated_figures(estimate)
    assert f"Your limit of {budget} trials {then}" in figures["advice"]
    assert "exactly on the target, no number of trials is enough without a “Tolerance”" in PAGE(figures["advice"])
    assert not re.search(r"costliest|\d at \d|threshold", str(figures))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (ABOVE | {"guards": {"tar": {"below": 0.1, "binary": True}}, "budget": 900}, "the guards may need more"),
        (ABOVE | {"items": [*map(str, range(90))], "weights": [1, 9] * 45}, "Unequal weights"),
        (REVENUE | {"covariate": True}, "The covariate is not counted"),
        (REVENUE | {"per_column": "visits"}, "The ratio is taken as an average"),
    ],
)
def test_both_figures_say_what_they_leave_out(settings, words):
    estimate = Guessed(**settings).estimate()
    for figures in (first_figure(estimate), simulated_figures(estimate)):
        assert words in " ".join([figures["advice"], *figures["caveats"]])


@pytest.mark.slow
def test_room_for_more_arms_is_counted_but_adds_no_items_to_run():
    assert longest(YIELDS | {"beats": "a", "max_arms": 50}) > longest(YIELDS | {"beats": "a"})
    advice = simulated_figures(Guessed(**ABOVE, items=2, max_arms=9).estimate())["advice"]
    assert "the items may run out" in advice


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        ABOVE,
        YIELDS | {"near_best": 10},
        REVENUE,
        {"arms": ["a", "b", "c"], "binary": True, "beats": "a", "distance": 0.2},
    ],
)
def test_the_formula_is_within_a_factor_of_two_of_the_simulation(settings):
    assert 0.5 < Guessed(**settings).estimate().rough() / longest(settings) < 2
