"""Wrong verdicts against a control are no more common than δ, in many compiled runs. `pytest -s` shows the rates."""

import pytest

import goodarm as ga
from tests.guarantee.test_error_rate import errs_more_than, simulate
from tests.support.hard_cases import CASES, HAIR, Case

DELTA = 0.3
POOLED = Case(ga.Normal(pooled=True), 3.0, 0.6, spread=2.0)
NOISES = {name: CASES[name] for name in ("unequal spreads", "coin", "rare success")}
NOISES |= {"skewed": CASES["skewed"]._replace(step=4.0), "pooled": POOLED}  # a wider step would leave the range

every_noise = pytest.mark.parametrize("case", NOISES.values(), ids=list(NOISES))

pytestmark = pytest.mark.slow


def beats(case, by=0.0, **options):
    """The control is the first arm."""
    return ga.Beats(case.arms([0, 0])["instance"].names[0], by, **options)


@every_noise
@pytest.mark.parametrize("arms", [2, 10])
def test_an_a_a_test_seldom_finds_a_winner(case, arms):
    assert not errs_more_than(DELTA, simulate(case, [0] * arms, beats(case), delta=DELTA, runs=100))


@every_noise
@pytest.mark.parametrize(
    ("steps", "hair", "relative", "minimize"),
    [(0.5, -HAIR, True, False), (-0.5, -HAIR, False, False), (0.5, HAIR, False, True), (-0.5, HAIR, True, True)],
)
def test_a_lone_arm_a_hair_from_the_margin_is_seldom_mislabelled(case, steps, hair, relative, minimize):
    margin = steps * case.step
    goal = beats(case, margin / (case.mean if relative else 1), relative=relative, minimize=minimize)
    assert not errs_more_than(DELTA, simulate(case, [0, goal.sign * (margin + hair)], goal, delta=DELTA, runs=60))


@every_noise
@pytest.mark.parametrize("option", ["label_all", "cheapest"])
def test_labels_on_both_edges_of_the_tolerance_are_seldom_wrong(case, option):
    goal = beats(case, -HAIR, tolerance=case.step - 2 * HAIR, **{option: True})
    shifts = [0, -case.step, -case.step, 0, -case.step, 0]
    runs = simulate(case, shifts, goal, costs=range(1, 7), delta=DELTA, runs=30, budget=200_000)
    assert runs.unfinished == 0
    assert not errs_more_than(DELTA, runs)


def test_the_test_fails_when_k_is_dropped_from_the_level():
    # The normal rules leave too much of δ unused for this to show in so few runs.
    case, delta, arms = NOISES["coin"], 0.009, 100
    settings = {"runs": 400, "budget": 5000}
    assert not errs_more_than(delta, simulate(case, [0] * arms, beats(case), delta=delta, **settings))
    assert errs_more_than(delta, simulate(case, [0] * arms, beats(case), delta=delta * (arms - 1), **settings))
