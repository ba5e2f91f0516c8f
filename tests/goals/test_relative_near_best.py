"""A tolerance that is a share of the best."""

import numpy as np
import pytest

import goodarm as ga
from goodarm.settings.question import GoalSettings

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")
OUTCOMES = [ga.Bounded(80, 120), ga.Normal(1), ga.Normal(), ga.Normal(pooled=True), ga.Quantile(0.5), ga.Number()]


@pytest.mark.parametrize("outcome", OUTCOMES)
@pytest.mark.parametrize("minimize", [False, True])
@pytest.mark.parametrize("final", [False, True])
def test_a_share_settles_a_tie_that_the_same_number_of_units_cannot(outcome, minimize, final):
    values = np.random.default_rng(0).normal(100, 1, 400)

    def result(**more):
        goal = ga.NearBest(0.02, minimize=minimize, **more)
        return ga.analyze({"a": values, "b": values}, goal=goal, outcome=outcome, final=final)

    assert "within 2% of the" in result(relative=True).sentence
    assert (result(relative=True).verdict, result().verdict) == ("found", "undecided")


@pytest.mark.parametrize("top", [1, 2])
@pytest.mark.parametrize("design", [{}, {"items": 5000}])
def test_a_search_ends_on_tied_arms_and_is_not_certain(top, design):
    def evaluate(trial):
        return np.random.default_rng(trial.seed).random() < (0.2 if trial.arm == "d" else 0.8)

    goal = ga.NearBest(0.2, relative=True, top=top)
    result = ga.find(evaluate, [*"abcd"], goal=goal, outcome=ga.Binary(), seed=0, **design)
    assert (result.verdict, result.certain, len(result.good)) == ("found", False, top)
    assert "d" not in result.good
    assert top > 1 or result.gap > 0


@pytest.mark.parametrize("method", ["lucb", "eb-tc", "uniform"])
def test_the_papers_methods_and_rule_take_a_share(method):
    settings = {"goal": ga.NearBest(0.02, relative=True), "outcome": ga.Normal(1), "stopping": "glr", "seed": 0}
    assert ga.find(lambda trial: 100 + (trial.arm == "b"), [*"ab"], method=method, **settings).arm == "b"


def test_a_percentage_is_relative():
    assert GoalSettings(near_best="2%").required() == ga.NearBest(0.02, relative=True)
    assert GoalSettings(near_best="2").required() == ga.NearBest(2)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"outcome": ga.Bounded(-1, 1)}, "may be 0 or less"),
        ({"outcome": ga.Binary(), "blocks": True}, "levels of their own"),
    ],
)
def test_a_share_without_a_meaning_or_a_proof_is_refused(settings, words):
    with pytest.raises(ga.InputError, match=words):
        ga.Study(["a", "b"], goal=ga.NearBest(0.02, relative=True), **settings)


def test_a_simulation_counts_a_miss_by_its_share():
    goal, settings = ga.NearBest(0.02, relative=True), {"stopping": "none", "budget": 2, "runs": 40, "seed": 0}
    near, far = (ga.simulate(ga.Instance.normal([100, other], 50), goal=goal, **settings) for other in (98.1, 97.9))
    assert near.error_rate == 0 < far.error_rate
