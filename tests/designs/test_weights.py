import json
import math

import numpy as np
import polars as pl
import pytest

import goodarm as ga
from goodarm.designs.items import item_set
from goodarm.evidence import weighted_bets

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")
SUBJECTS = np.repeat([0, 1, 2], [30, 30, 140])
COUNT, WEIGHTS = len(SUBJECTS), 1 / np.bincount(SUBJECTS)[SUBJECTS]
RATES = {"old": [0.1, 0.1, 0.9], "new": [0.95, 0.95, 0.5]}  # "old" is better by the item, "new" by the subject
DRAWS = np.random.default_rng(0).random((2, COUNT))
SCORES = {arm: 1.0 * (draws < np.array(RATES[arm])[SUBJECTS]) for arm, draws in zip(RATES, DRAWS, strict=True)}
MEANS = {arm: np.average(scores, weights=WEIGHTS) for arm, scores in SCORES.items()}
GOALS = [ga.Above(0.65), ga.Beats("old"), ga.Beats("old", by=0.1, relative=True), ga.NearBest(0.01)]
READ = {"wide": True, "item_column": "item", "outcome": ga.Binary()}
WIDE = pl.DataFrame({"item": range(COUNT), "subject": SUBJECTS, **SCORES})


def row(result, name):
    return next(arm for arm in result.arms if arm.arm == name)


def score(trial):
    return SCORES[trial.arm][trial.item_id]


def study(**keywords):
    usual = {"goal": ga.Beats("old"), "outcome": ga.Binary(), "items": COUNT, "weights": WEIGHTS, "seed": 0}
    return ga.Study(list(SCORES), **usual | keywords)


def run(own, most=2 * COUNT, value=score):
    asked = []
    while len(asked) < most and own.result().verdict == "undecided" and (trials := own.ask_batch(10)):
        for trial in trials:
            own.tell(trial, value(trial))
        asked += [(trial.arm, trial.item_id) for trial in trials]
    return asked


@pytest.mark.parametrize("generalize", [True, False])
@pytest.mark.parametrize("goal", GOALS)
def test_the_verdict_follows_the_weights_live_and_on_a_table(goal, generalize):
    assert SCORES["old"].mean() > SCORES["new"].mean()
    run(own := study(goal=goal, generalize=generalize))
    assert (own.result().arm, "by their weights" in str(own.result())) == ("new", True)
    result = ga.analyze(WIDE, macro="subject", goal=goal, generalize=generalize, final=True, **READ)
    assert (result.arm, "each of 3 subjects counting the same" in str(result)) == ("new", True)
    for arm, mean in MEANS.items():
        assert row(result, arm).mean == pytest.approx(mean)
        assert row(result, arm).low - 1e-9 <= mean <= row(result, arm).high + 1e-9


@pytest.mark.parametrize("generalize", [True, False])
def test_equal_weights_give_the_unweighted_study(generalize):
    equal, plain = (study(weights=weights, generalize=generalize) for weights in ([2.5] * COUNT, None))
    assert run(equal, 100) == run(plain, 100)
    assert str(equal.result()) == str(plain.result())


def test_an_item_of_weight_0_is_never_asked_for_and_the_others_keep_their_ids():
    assert {trial.item_id for trial in study(items=5, weights=[1, 0, 2, 0, 1]).ask_batch(6)} == {0, 2, 4}
    table = WIDE.with_columns(subject=pl.col("subject") % 2)
    result = ga.analyze(table, weight_column="subject", goal=ga.Beats("old"), **READ)
    assert (result.trials, row(result, "new").mean) == (60, pytest.approx(SCORES["new"][30:60].mean()))


def test_weights_go_by_id_or_by_the_order_in_which_items_were_given():
    items = {
        "b": {"w": 1, "in": {"s": "x"}},
        "a": json.dumps({"w": "4", "in": {"s": "y"}}),
        "c": {"w": 1, "in": {"s": "x"}},
    }
    for way in ({"weights": [1, 4, 1]}, {"weights": {"c": 2, "a": 8, "b": 2}}, {"weight_column": "w"}):
        assert item_set(items, generalize=None, **way).design.weights == (1, 0.25, 0.25)
    assert item_set(items, generalize=None, macro="in.s").design.weights == (1, 0.5, 0.5)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"weights": [1, -1]}, "has the weight -1"),
        ({"weights": [1, math.inf]}, "has the weight inf"),
        ({"weights": [1, math.nan]}, "has no weight"),
        ({"weights": {0: 1}}, "has no weight"),
        ({"weights": [0, 0]}, "Every item has the weight 0"),
        ({"weights": [1, 1e-20]}, "lost in rounding"),
        ({"weights": [1]}, "1 number, for 2 items"),
        ({"weights": "heavy"}, "a number for each item"),
        ({"weights": [1, 2], "items": None}, "speaks of a set of items"),
        ({"weights": [1, 2], "outcome": ga.Quantile(0.5)}, "quantile has no proof"),
    ],
)
def test_bad_weights_are_refused(keywords, cause):
    with pytest.raises(ga.InputError, match=cause):
        study(**{"items": 2} | keywords)


def test_a_table_gives_each_item_one_subject_and_no_simulation_or_study_ignores_it():
    long = WIDE.unpivot(list(SCORES), index=["item", "subject"], variable_name="arm")
    read = {"arm_column": "arm", "value_column": "value", "item_column": "item", "macro": "subject"}
    for wrong, cause in ((pl.int_range(pl.len()) // 300, "in another"), (pl.lit(None, pl.String), "has no subject")):
        with pytest.raises(ga.InputError, match=cause):
            ga.analyze(long.with_columns(subject=wrong), goal=ga.Beats("old"), outcome=ga.Binary(), **read)
    with pytest.raises(ga.InputError, match="counts every item the same"):
        ga.Instance.from_data(long, **read)
    with pytest.raises(ga.InputError, match="settled when it is made"):
        study().record_file(long, **read)


def test_a_subject_that_an_arm_lacks_counts_against_it():
    table = WIDE.with_columns(new=pl.when(pl.col("subject") > 0).then(1.0), old=pl.lit(0.0))
    keywords = {"macro": "subject", "blanks": "skip", **READ}
    assert ga.analyze(table, goal=ga.Above(0.5), **keywords).arm == "new"
    assert ga.analyze(table, goal=ga.Above(0.67), **keywords).verdict == "undecided"


def test_a_lost_score_counts_as_the_worst_by_its_weight():
    for lost, verdict in ((0, "undecided"), (1, "found")):
        own = ga.Study(["a"], items=3, weights=[8, 1, 1], generalize=False, goal=ga.Above(0.5), outcome=ga.Binary())
        for trial in own.ask_batch(3):
            own.fail(trial) if trial.item_id == lost else own.tell(trial, 1)
        assert own.result().verdict == verdict


@pytest.mark.slow
def test_a_stored_study_resumes_with_its_own_weights_only(tmp_path):
    run(first := study(storage=tmp_path / "s.db"), 30)
    assert str(study(storage=tmp_path / "s.db", resume=True).result()) == str(first.result())
    with pytest.raises(ga.InputError, match="the items' weights"):
        study(storage=tmp_path / "s.db", resume=True, weights=WEIGHTS[::-1])


@pytest.mark.parametrize("generalize", [True, False])
def test_a_guard_is_weighted_too(generalize):
    own = study(guards={"again": (ga.Beats("old"), ga.Binary())}, generalize=generalize)
    run(own, value=lambda trial: ga.Score(score(trial), guards={"again": score(trial)}))
    assert own.result().arm == "new"


@pytest.mark.parametrize("weights", [WEIGHTS, np.linspace(1, 2, COUNT)])
def test_an_added_arm_wins_nothing_on_the_items_that_were_shown(weights):
    own = study(goal=ga.Above(0.6), max_arms=3, weights=weights)
    shown = {item for _, item in run(own, 160, lambda trial: trial.item_id % 5 < 3)}
    own.add_arm("fitted")
    own.record("fitted", dict.fromkeys(shown, 1))
    assert len(shown) > 50
    assert row(own.result(), "fitted").low == 0


def test_many_arms_all_begin_at_the_first_item():
    keywords = {"items": 50, "goal": ga.Above(0.5), "outcome": ga.Binary(), "seed": 0}
    for weights, is_one in ((None, False), (range(1, 51), True)):
        firsts = {}
        for trial in ga.Study([f"arm {arm}" for arm in range(300)], weights=weights, **keywords).ask_batch(40):
            firsts.setdefault(trial.arm, trial.item_id)
        assert (len(set(firsts.values())) == 1) == is_one


def test_each_class_gets_a_part_of_the_stake_that_offsets_its_chance():
    classes, shares = np.random.default_rng(1).permutation(SUBJECTS), np.array([0.5, 0.3, 0.2])
    bets = weighted_bets.plan(classes, shares, is_table=False)
    assert len(bets.parts) > COUNT / 2
    for place, (part, square) in enumerate(zip(bets.parts, bets.squares, strict=True)):
        left = np.bincount(classes[place:], minlength=3)
        parts = shares / left / (shares / left).max()
        assert (part, square) == pytest.approx((parts[classes[place]], left @ parts**2 / left.sum()))


@pytest.mark.parametrize("top", [1, 2])
def test_a_full_run_ranks_by_the_weighted_means_after_a_correction_too(top):
    rows = {"a": [1, 0, 0, 0], "b": [0, 1, 1, 1], "c": [1, 1, 0, 0], "d": [0, 0, 1, 1]}
    own = ga.Study(
        rows.keys(), items=4, weights=[10, 1, 1, 1], generalize=False, goal=ga.NearBest(0, top=top), outcome=ga.Binary()
    )
    for arm, scores in rows.items():
        own.record(arm, dict(enumerate(scores)))
    assert set(own.result().good) == set(["c", "a"][:top])
    own.amend(9, 0)  # the heavy item of "c"
    assert set(own.result().good) == set(["a", "b"][:top])
