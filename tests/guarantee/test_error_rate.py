"""Wrong verdicts are no more common than δ, where they come easiest. `pytest -s` shows the rates."""

import pytest

import goodarm as ga
from tests.support.hard_cases import CASES, HAIR, exceeds

MIXTURES = [(name, "mixture") for name in CASES] + [(name, "stakes") for name in ["unequal spreads", "coin", "skewed"]]
GLR = [(name, "glr") for name in ["unequal spreads", "coin", "skewed"]]
GLR_TABLES = [(name, "glr-tables") for name, _ in GLR]

pytestmark = pytest.mark.slow


def simulate(case, shifts, goal, *, runs=300, budget=2000, **settings):
    arms, budget = case.arms(shifts), budget * case.patience
    return ga.simulate(
        arms["instance"], outcome=arms["outcome"], goal=goal, runs=runs, budget=budget, seed=0, jobs=1, **settings
    )


def errs_more_than(delta, simulation):
    print(f"error rate {simulation.error_rate:.3f} at δ = {delta}; {simulation.unfinished} runs unfinished")
    return exceeds(delta, round(simulation.error_rate * simulation.runs), simulation.runs)


def threshold_goal(side, case, *, inside=0.0, **options):
    """Return a goal whose threshold is `inside` beyond the case's mean, on the good side."""
    return side(case.mean + side.sign * inside, **options)


@pytest.mark.parametrize("arms", [1, 10])
@pytest.mark.parametrize("side", [ga.Above, ga.Below])
@pytest.mark.parametrize(("name", "stopping"), MIXTURES + GLR + GLR_TABLES)
def test_arms_a_hair_short_are_seldom_found(name, stopping, side, arms):
    case = CASES[name]
    goal = threshold_goal(side, case, inside=HAIR)
    assert not errs_more_than(0.3, simulate(case, [0] * arms, goal, stopping=stopping, delta=0.3))


@pytest.mark.parametrize("side", [ga.Above, ga.Below])
@pytest.mark.parametrize(("name", "stopping"), MIXTURES + GLR + GLR_TABLES)
def test_a_lone_arm_that_is_good_by_a_hair_is_seldom_ruled_out(name, stopping, side):
    case = CASES[name]
    goal = threshold_goal(side, case, inside=-HAIR)
    assert not errs_more_than(0.3, simulate(case, [0], goal, stopping=stopping, delta=0.3))


@pytest.mark.parametrize("side", [ga.Above, ga.Below])
@pytest.mark.parametrize(("name", "stopping"), MIXTURES + GLR + GLR_TABLES)
def test_arms_a_hair_outside_the_tolerance_are_seldom_found(name, stopping, side):
    case = CASES[name]
    goal = threshold_goal(side, case, inside=case.step / 2 + HAIR, tolerance=case.step / 2)
    assert not errs_more_than(0.3, simulate(case, [0] * 10, goal, stopping=stopping, delta=0.3))


@pytest.mark.parametrize(("name", "stopping"), MIXTURES + GLR + GLR_TABLES)
def test_labels_on_both_edges_of_the_tolerance_are_seldom_wrong(name, stopping):
    case = CASES[name]
    goal = threshold_goal(ga.Above, case, inside=-HAIR, tolerance=case.step - 2 * HAIR, label_all=True)
    simulation = simulate(case, [0, -case.step] * 3, goal, stopping=stopping, delta=0.3, runs=150, budget=200_000)
    assert simulation.unfinished == 0
    assert not errs_more_than(0.3, simulation)


@pytest.mark.parametrize("name", ["normal", "coin"])
def test_a_greedy_method_cannot_break_the_guarantee(name):
    case = CASES[name]
    goal = threshold_goal(ga.Above, case, inside=HAIR)
    assert not errs_more_than(0.3, simulate(case, [0] * 10, goal, method="apgai", delta=0.3))


@pytest.mark.parametrize("side", [ga.Above, ga.Below])
@pytest.mark.parametrize("name", CASES)
def test_the_test_fails_when_k_is_dropped_from_the_level(name, side):
    case, delta, arms = CASES[name], 0.05, 10
    goal = threshold_goal(side, case, inside=HAIR)
    assert not errs_more_than(delta, simulate(case, [0] * arms, goal, delta=delta, budget=5000))
    assert errs_more_than(delta, simulate(case, [0] * arms, goal, delta=delta * arms, budget=5000))


def near_best(case, arms, tolerance, *, minimize=False, **settings):
    """Simulate one best arm, with all the others a hair outside the tolerance."""
    behind = tolerance + HAIR
    shifts = [-behind] + [0] * (arms - 1) if minimize else [0] + [-behind] * (arms - 1)
    return simulate(case, shifts, ga.NearBest(tolerance, minimize=minimize), **settings)


@pytest.mark.parametrize("minimize", [False, True])
@pytest.mark.parametrize("arms", [2, 10])
@pytest.mark.parametrize(("name", "stopping"), MIXTURES + GLR)
def test_arms_a_hair_too_far_from_the_best_are_seldom_found(name, stopping, arms, minimize):
    case = CASES[name]
    simulation = near_best(
        case, arms, case.step, minimize=minimize, stopping=stopping, delta=0.3, runs=100, budget=10**6
    )
    assert simulation.unfinished == 0
    assert not errs_more_than(0.3, simulation)


def test_the_near_best_test_fails_when_k_is_dropped_from_the_level(monkeypatch):
    # A wrong answer must also beat the other wrong arms, so it takes many arms and a wide tolerance to show.
    case, delta, arms = CASES["coin"]._replace(mean=0.9), 0.009, 100
    assert not errs_more_than(delta, near_best(case, arms, 0.7, delta=delta, runs=1000, budget=10**6))
    monkeypatch.setattr("goodarm.methods.learning.FEWEST_ARMS", arms + 1)  # wrong leaders last longer without the model
    assert not errs_more_than(delta, near_best(case, arms, 0.7, delta=delta, runs=1000, budget=10**6))
    assert errs_more_than(delta, near_best(case, arms, 0.7, delta=delta * (arms - 1), runs=1000, budget=10**6))
