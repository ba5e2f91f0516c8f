"""Bounds that are searched for all arms at once must be those that the rule's own test gives, one claim at a time."""

import numpy as np
import pytest

import goodarm as ga
from goodarm.evidence import many_claims
from goodarm.goals import differences
from goodarm.study.summary import summarise

pytestmark = [pytest.mark.usefixtures("unchecked"), pytest.mark.filterwarnings("ignore:The study has its verdict")]
ARMS = [str(arm) for arm in range(12)]


def played(batches, goal, outcome, **design):
    """Return a study in which arms have met different numbers of strata, and some trials have failed."""
    rng, means = np.random.default_rng(batches), np.linspace(0.02, 0.98, len(ARMS))
    study = ga.Study(ARMS, goal=goal, outcome=outcome, seed=0, method="uniform", stopping="auto", **design)
    for size in [24] * batches + [7]:
        for trial in study.ask_batch(size):
            mean = means[int(trial.arm)]
            if rng.random() < 0.02:
                study.fail(trial)
            else:
                study.tell(trial, rng.random() < mean if outcome.is_binary else rng.beta(2 * mean, 2 - 2 * mean))
    return study


@pytest.mark.parametrize("goal", [ga.Beats("5", label_all=True), ga.Beats("7", 0.1, relative=True, minimize=True)])
@pytest.mark.parametrize(
    ("outcome", "design"),
    [
        (ga.Binary(), {"items": 200}),
        (ga.Bounded(0, 1), {"items": 42}),  # the closing bet takes over
        (ga.Binary(), {"items": 60, "generalize": False}),
        (ga.Bounded(0, 1.5), {"items": 60, "generalize": False}),
        (ga.Bounded(0, 1), {"blocks": True}),
        (ga.Normal(0.3), {"blocks": True}),
    ],
    ids=str,
)
@pytest.mark.slow
def test_all_arms_at_once_get_the_bounds_of_each_alone(monkeypatch, goal, outcome, design):
    study, rows = played(20, goal, outcome, **design), []
    for fewest in (1, 10**9):
        monkeypatch.setattr(many_claims, "_FEWEST", fewest)
        monkeypatch.setattr(differences, "_FEW", fewest)
        arms = summarise(study._journal.current()).arms
        rows.append(np.array([[*arm[1:], *(getattr(arm, key) for key in differences.COLUMNS)] for arm in arms], float))
    assert (np.abs(rows[0][:, 5:7]) < 1).any()
    np.testing.assert_allclose(*rows, rtol=1e-9)
