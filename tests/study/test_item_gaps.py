"""A gap in an arm's run of items is named, and leaves no difference that the means belie."""

import pytest

import goodarm as ga


def score(arm, item):
    return int(item % 4 < (3 if arm == "old" else 2))


def new_study(**settings):
    return ga.Study(["old", "new"], items=500, goal=ga.Beats("old", by=-0.02), outcome=ga.Binary(), seed=3, **settings)


def tell(study, trials):
    study.tell_batch({trial: score(trial.arm, trial.item) for trial in trials})


def with_gap(how, place):
    study = new_study()
    trials = study.ask_batch(80)
    missed = trials.pop(place)
    tell(study, trials)
    if how == "undone":
        study.tell(missed, 1)
        study.undo(study.changes()[-1])
    if how == "cancelled":
        study.cancel(missed)
    return study, missed, trials


@pytest.mark.parametrize("place", range(4))
@pytest.mark.parametrize("how", ["cancelled", "pending", "undone"])
def test_the_difference_is_over_all_shared_items_and_the_gap_is_named(how, place):
    study, missed, trials = with_gap(how, place)
    result = study.result()
    old, new = ({trial.item for trial in trials if trial.arm == arm} for arm in ("old", "new"))
    expected = sum(score("new", item) - score("old", item) for item in old & new) / len(old & new)
    assert result.row("new").difference == pytest.approx(expected)
    assert expected == pytest.approx(result.row("new").mean - result.row("old").mean, abs=0.03)
    later = sum(trial.arm == missed.arm and trial.id > missed.id for trial in trials)
    assert (result.waiting, result.blocking) == (later, [] if how == "cancelled" else [missed.id])
    assert f'{later} results of "{missed.arm}" cannot count before item {missed.item}: ' in result.sentence


@pytest.mark.parametrize("place", range(4))
def test_a_cancelled_item_is_asked_for_next_and_blocks_until_it_is_told(place):
    study, missed, _ = with_gap("cancelled", place)
    again = study.ask()
    assert (again.arm, again.item, study.result().blocking) == (missed.arm, missed.item, [again.id])
    tell(study, [again])
    assert (study.result().waiting, study.result().blocking) == (0, [])


@pytest.mark.parametrize("goal", [ga.Beats("0"), ga.NearBest(0.01), ga.Above(0.6)], ids=str)
def test_among_many_arms_cancelled_items_go_before_the_methods_choice(goal):
    study = ga.Study([*"01234567"], items=500, goal=goal, outcome=ga.Binary(), seed=0)
    trials = study.ask_batch(48)
    missed = [trial for trial in trials if trial.arm == "5"][:2]
    for trial in missed:
        study.cancel(trial)
    study.tell_batch({trial: trial.arm != "5" for trial in trials if trial not in missed})
    assert study.result().next[0] == "5"
    assert [(trial.arm, trial.item) for trial in study.ask_batch(2)] == [(trial.arm, trial.item) for trial in missed]


@pytest.mark.parametrize(
    "settings", [{"outcome": ga.Quantile(0.5)}, {"weights": [1, 9] * 250}], ids=["median", "weights"]
)
def test_gaps_are_named_for_a_quantile_and_under_weights(settings):
    settings = {"outcome": ga.Binary(), "items": 500, "goal": ga.Beats("old"), "seed": 0} | settings
    study = ga.Study(["old", "new"], **settings)
    trials = study.ask_batch(120)
    study.cancel(missed := trials.pop(4))
    study.tell_batch({trial: int(trial.arm == "old" or trial.item % 2 == 0) for trial in trials})
    result = study.result()
    assert f'of "{missed.arm}" cannot count before item {missed.item}: ' in result.sentence
    assert result.row("new").difference == pytest.approx(result.row("new").mean - result.row("old").mean, abs=0.03)


def test_results_recorded_on_other_items_show_no_difference():
    study = new_study()
    study.record("old", {item: score("old", item) for item in range(101)})
    study.record("new", {item: score("new", item) for item in range(100, 200)})
    result, trial = study.result(), study.ask()
    assert result.row("new").difference is None
    assert f'of "{trial.arm}" cannot count before item {trial.item}: it is that arm\'s next trial' in result.sentence
