"""The model across arms: what it estimates, and what it saves."""

import random

import numpy as np
import pytest

import goodarm as ga
from goodarm.factors import factors_of
from goodarm.methods import model
from goodarm.methods.terms import terms_of

pytestmark = [pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning"), pytest.mark.usefixtures("unchecked")]
LETTERS = list("abcdefgh")
GRID = ga.grid(a=LETTERS, b=LETTERS, c=LETTERS)


def test_the_fit_is_the_posterior_mean_of_its_own_variances():
    rng, configs = np.random.default_rng(0), list(ga.grid(a=LETTERS[:4], b=LETTERS[:5], c=LETTERS[:3]).values())
    terms, arms, size = terms_of(factors_of(configs), 60), 60, 40
    fit, tried = model.new_fit(terms, arms), rng.permutation(arms)[:size]
    means, precisions = rng.normal(terms.groups[0][tried], 1), rng.integers(1, 6, size).astype(float)
    fit.places[0][:size], fit.tried[:3, :size] = tried, (means, precisions, precisions)
    model.suppose(fit, terms.shares, 1.0)
    model.refit(fit, terms, np.arange(arms), size, 0.1, 500)
    shared = sum(variance * (row[:, None] == row) for variance, row in zip(fit.variances, terms.groups, strict=True))
    covariance = shared[np.ix_(tried, tried)] + np.diag(fit.numbers[model.OWN] + 1 / precisions)
    level = fit.numbers[model.LEVEL]
    assert fit.expected == pytest.approx(
        level + shared[:, tried] @ np.linalg.solve(covariance, means - level), abs=1e-6
    )


def test_neighbouring_numbers_share_more_than_distant_ones():
    terms = terms_of(factors_of(list(ga.grid(celsius=range(20), base=["x", "y"]).values())), 40)
    likeness = [terms.shares[:-1] @ (terms.groups[:, 0] == terms.groups[:, 2 * step]) for step in (1, 4, 9, 19)]
    assert likeness == sorted(set(likeness), reverse=True)


def mean_trials(arms, result, runs=4, **settings):
    def one(seed):
        rng = random.Random(seed)
        found = ga.find(lambda trial: result(trial, rng), arms, seed=seed, **settings)
        assert found.verdict == "found"
        return found.trials

    return np.mean([one(seed) for seed in range(runs)])


@pytest.mark.parametrize(
    "settings",
    [
        {"goal": ga.Above(0.5)},
        {"goal": ga.Above(0.5), "items": 200},
        {"goal": ga.Beats("1")},
        {"goal": ga.Beats("1"), "items": 200},
    ],
    ids=["above", "above on items", "beats", "beats on items"],
)
def test_one_of_many_good_arms_is_found_without_trying_the_rest(settings):
    def result(trial, rng):
        return rng.random() < (0.3 if int(trial.arm) % 10 else 0.85)

    assert mean_trials(list(map(str, range(2000))), result, outcome=ga.Binary(), **settings) < 500


def test_strong_factors_save_trials_over_the_same_arms_without_them():
    def result(trial, rng):
        return rng.gauss(sum(map(LETTERS.index, trial.arm.split(" / "))), 1)

    settings = {"goal": ga.Above(19), "outcome": ga.Normal(1)}
    assert mean_trials(GRID, result, **settings) < mean_trials(list(GRID), result, **settings) / 2


def test_a_steady_leader_gets_the_wells_that_its_bets_need():
    study = ga.Study(GRID, goal=ga.Above(60), outcome=ga.Bounded(0, 100), seed=0, budget=240)
    while not study.done:
        study.tell_batch((each, 4 * sum(map(LETTERS.index, each.config.values()))) for each in study.ask_batch(24))
    assert study.result().verdict == "found"


def test_the_first_plate_tries_every_level_and_no_arm_twice():
    trials = ga.Study(GRID, goal=ga.Above(0.5), outcome=ga.Binary(), seed=0).ask_batch(24)
    assert len({trial.arm for trial in trials}) == 24
    assert all({trial.config[factor] for trial in trials} == set(LETTERS) for factor in "abc")


def test_a_paper_s_method_still_tries_every_arm_first():
    study = ga.Study(GRID, goal=ga.Above(0.5), outcome=ga.Binary(), method="apgai", seed=0)
    for _ in GRID:
        study.tell(study.ask(), 1)
    assert {arm.trials for arm in study.result().arms} == {1}


@pytest.mark.parametrize("items", [None, 12])
def test_a_stored_search_goes_on_as_if_it_had_never_stopped(items, tmp_path):
    def trials(path, reopen):
        rng, asked = random.Random(0), []
        study = ga.Study(GRID, goal=ga.Above(0.9), outcome=ga.Binary(), items=items, seed=0, storage=path)
        for _ in range(6):
            batch = study.ask_batch(8)
            study.tell_batch((trial, rng.random() < LETTERS.index(trial.config["a"]) / 9) for trial in batch)
            asked += [(trial.arm, trial.item_id) for trial in batch]
            if reopen:
                study.close()
                study = ga.Study.open(path)
        study.close()
        return asked

    assert trials(tmp_path / "one.db", False) == trials(tmp_path / "two.db", True)


def test_arms_begin_at_different_items_and_none_meets_an_item_twice():
    study = ga.Study(map(str, range(30)), goal=ga.Above(0.5), outcome=ga.Binary(), items=5, seed=0)
    met = {}
    while not study.done:
        trials = study.ask_batch(10)
        study.tell_batch((trial, trial.item_id % 2) for trial in trials)
        for trial in trials:
            met.setdefault(trial.arm, []).append(trial.item_id)
    assert {items[0] for items in met.values()} == set(range(5))
    assert all(len(set(items)) == len(items) for items in met.values())
    assert all(sum(item % 2 == 0 for item in items) == 3 for items in met.values())  # only then is it ruled out


ODD_RESULTS = {
    "equal": lambda rng: 1.0,
    "zero": lambda rng: 0.0,
    "mixed": lambda rng: float(rng.random() < 0.4),
    "failing": lambda rng: None if rng.random() < 0.5 else float(rng.random() < 0.5),
}
GOALS = [ga.Above(0.5), ga.Below(0.5, cheapest=True), ga.Beats("a / 0", 0.1, relative=True), ga.NearBest(0.1)]
DESIGNS = [(outcome, {}) for outcome in (ga.Binary(), ga.Normal(), ga.Normal(1), ga.Normal(pooled=True))]
DESIGNS += [(ga.Bounded(0, 1), {"items": 3}), (ga.Binary(), {"blocks": True}), (ga.Normal(pooled=True), {"blocks": 12})]


@pytest.mark.parametrize("goal", GOALS, ids=str)
@pytest.mark.parametrize(("outcome", "design"), DESIGNS, ids=str)
@pytest.mark.slow
def test_odd_results_and_changes_of_the_arms_do_not_upset_the_model(goal, outcome, design):
    arms = ga.grid(letter=LETTERS[:5], dose=range(6))
    costs = {"costs": {arm: 1 + config["dose"] for arm, config in arms.items()}} if goal.cheapest else {}
    for seed, result in enumerate(ODD_RESULTS.values()):
        rng = random.Random(seed)
        study = ga.Study(arms, goal=goal, outcome=outcome, seed=seed, max_arms=30 + seed % 2, **costs, **design)
        for plate in range(5):
            for trial in [] if study.done else study.ask_batch(12):
                study.fail(trial) if (value := result(rng)) is None else study.tell(trial, value)
            if plate == 1 and seed % 2:
                study.add_arm("new", config={"letter": "z", "dose": 2.5}, **({"cost": 1} if costs else {}))
            if plate == 2 and seed == 2:
                study.retire("e / 5")
        shown = study.result()
        assert shown.trials + shown.failed >= 24
        assert shown.best_guess is None or shown.row(shown.best_guess).trials
