import numpy as np
import pytest

import goodarm as ga
from goodarm.views import premises

pytestmark = pytest.mark.filterwarnings("ignore:The study has its verdict", "ignore:No item is left")

RATES = {"old": 0.5, "weak": 0.2, "new": 0.8}
PRICES = {"old": 1, "weak": 2, "new": 7}


def score(trial):
    return trial.item % 10 < 10 * RATES[trial.arm]


def search(goal, items=1000, **settings):
    return ga.find(score, list(RATES), items=items, goal=goal, outcome=ga.Binary(), seed=0, **settings)


def test_a_search_sets_its_trials_and_their_cost_beside_the_full_runs():
    result = search(ga.Beats("old"), costs=PRICES)
    cost = sum(PRICES[arm.arm] * arm.trials for arm in result.arms)
    assert not result.certain
    assert '"new" is better than "old" on items like these 1,000, with 95% confidence' in result.sentence
    taken = f"{result.trials / 3000:.1%} of them and {cost / 10_000:.1%} of the cost"
    assert result.sentence.endswith(f"The full run is 3,000 trials at a cost of 10,000: this took {taken}.")
    assert "<dt>full run</dt><dd>3,000</dd>" in result._repr_html_()


@pytest.mark.parametrize("goal", [ga.Above(0.7), ga.Above(0.8), ga.Beats("old"), ga.NearBest(0, top=2)], ids=repr)
def test_a_verdict_by_counting_states_no_confidence_unless_it_is_to_generalize(goal):
    assert "for certain" in search(goal, 10, generalize=False).sentence
    assert not search(goal, 10).certain


def test_a_verdict_by_bets_becomes_certain_once_the_rest_is_run():
    study = ga.Study(["a"], items=200, generalize=False, goal=ga.Above(0.5), outcome=ga.Binary(), seed=0)
    certain = []
    for _ in range(110):
        study.tell(study.ask(), 1)
        certain.append(study.result().certain)
    assert certain == [False] * 100 + [True] * 10


def test_a_wrong_verdict_is_not_called_certain_when_the_items_run_out():
    study = ga.Study(["a"], items=100, generalize=False, goal=ga.Above(0.5), outcome=ga.Binary(), seed=0)
    for told in range(100):
        study.tell(study.ask(), told < 50)
    assert (study.result().verdict, study.result().certain) == ("found", False)


def test_the_scope_leads_a_claim_of_several_parts_and_ends_the_gap():
    for generalize, scope in [(True, "on items like these 1,000"), (False, "on these 1,000 items in this run")]:
        top, early = search(ga.NearBest(0.02, top=2), generalize=generalize), {"budget": 9, "generalize": generalize}
        assert top.sentence.startswith(f'Found: {scope}, "new" and "old" are')
        assert f" of the best {scope}." in search(ga.NearBest(0.02), **early).sentence


def test_a_failed_item_needs_no_assumption_about_its_cause():
    study = ga.Study(["a"], items=20, goal=ga.Above(0.5), outcome=ga.Binary(), seed=0)
    study.fail(study.ask())
    points = " ".join(premises.assumptions(study.result()))
    assert "counts as the worst" in points
    assert "nothing to do with" not in points


@pytest.mark.parametrize("goal", [ga.Above(60), ga.Below(40)], ids=repr)
def test_a_trace_has_the_bounds_that_the_study_had_then(goal):
    study, seen = ga.Study(["a"], items=30, goal=goal, outcome=ga.Bounded(0, 100), seed=0), {}
    for told in range(30):
        trial = study.ask()
        study.fail(trial) if told == 0 else study.tell(trial, trial.item * 3)
        seen[told] = (result := study.result()).arms[0][2:]
        if told == 9:
            early = result
    trace = result.traces["a"]
    assert np.column_stack(trace[2:]) == pytest.approx(np.array([seen[own] for own in trace.own]), abs=0.1)
    assert (trace.own[-1], early.traces["a"].own[-1]) == (29, 9)
    assert len(result.plot(which="evidence").axes) == 1


def test_a_bar_of_trials_is_labelled_with_its_share_of_the_set():
    study = ga.Study(["a", "b"], items=10, goal=ga.Above(0.5), outcome=ga.Binary(), seed=0)
    study.record("a", {0: 1, 1: 0, 2: 1})
    labels = [text.get_text() for text in study.result().plot(which="trials").axes[0].texts]
    assert labels == ["3 (30% of the set)", "0 (0% of the set)"]
