"""A copy is the study that other settings would have made of the same trials."""

import random
import warnings

import numpy as np
import pytest
from scipy.stats import binomtest

import goodarm as ga
from goodarm.study.copies import making
from goodarm.study.copies.making import copy_study
from goodarm.study.copies.posing import Changes
from goodarm.study.study import commands_of
from goodarm.tables import Upload
from goodarm.web.flat import flat_question
from goodarm.web.questions import QuestionBody
from tests.support import format_2, format_3
from tests.support.format_2 import go_on, upload

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")
PERCENT = ga.Bounded(0, 100)
STORED = [(module.FIXTURES, name) for module in (format_2, format_3) for name in module.STUDIES]


@pytest.fixture
def copied(tmp_path):
    def copying(study, **changes):
        path = tmp_path / f"copy{len(list(tmp_path.glob('copy*.db')))}.db"
        copy_study(commands_of(study).queries, Changes(**changes), path)
        return ga.Study.open(path)

    return copying


def yields(**settings):
    return ga.Study(["a", "b", "c"], **{"goal": ga.Above(40), "outcome": PERCENT, "seed": 0, **settings})


def run(study, batches, size, value):
    for _ in range(batches):
        study.tell_batch((trial, value(trial)) for trial in study.ask_batch(size))
    return study


def noisy(trial):
    return {"a": 30, "b": 70, "c": 50}[trial.arm] + random.Random(trial.seed).gauss(0, 3)


@pytest.mark.slow
@pytest.mark.parametrize(("fixtures", "name"), STORED, ids=[name for _, name in STORED])
def test_every_kind_of_study_keeps_all_that_it_holds(fixtures, name, tmp_path, copied):
    (path := tmp_path / "original.db").write_bytes((fixtures.folder / f"{name}.db").read_bytes())
    with ga.Study.open(path) as study:
        before, asked = path.read_bytes(), QuestionBody(**flat_question(study.question)).keywords()
        assert (asked["goal"], asked["outcome"]) == (study.question.goal, study.question.outcome)
        with copied(study, **asked | {"confidence": 0.9}) as copy:
            assert copy.export().drop("study").equals(study.export().drop("study"))
            assert (copy.changes(), copy.pending()) == (study.changes(), study.pending())
            assert (copy.result().inherited, copy.question.delta) == (study.result().trials, pytest.approx(0.1))
            assert (copy.result().retired, copy.result().cost) == (study.result().retired, study.result().cost)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ({"goal": ga.Above(90)}, {"goal": ga.NearBest(2)}),
        ({"goal": ga.Beats("b")}, {"goal": ga.Beats("a", by=30)}),
        ({"outcome": ga.Bounded(0, 1000)}, {"outcome": PERCENT}),
        ({"goal": ga.Beats("a")}, {"blocks": True}),
        ({}, {"blocks": True}),
        ({"blocks": True}, {"blocks": False}),
        ({"items": 200}, {"goal": ga.Beats("a")}),
    ],
)
def test_it_gives_what_a_study_with_its_settings_makes_of_the_same_looks(wrong, right, copied, monkeypatch):
    study = run(yields(**wrong), 12, 6, noisy)
    twin, table = yields(**wrong | right), study.export()
    state, arms = twin._journal.current(), ["abc".index(arm) for arm in table["arm"]]
    monkeypatch.setattr(state.engine, "choose", lambda batch=(), _=1: arms[(len(state.ledger) + len(batch)) % 72])
    for start in range(0, 72, 6):
        values = {arm: iter(table[start : start + 6].filter(arm=arm)["value"]) for arm in "abc"}
        twin.tell_batch((trial, next(values[trial.arm])) for trial in twin.ask_batch(6))
    monkeypatch.undo()
    ours, theirs = copied(study, **right).result(), twin.result()
    assert (ours.verdict, ours.good, ours.bad) == (theirs.verdict, theirs.good, theirs.bad)
    for one, other in zip(ours.arms, theirs.arms, strict=True):
        assert one.to_dict() == pytest.approx(other.to_dict())


def test_a_copy_says_what_its_guarantee_needs_and_so_does_a_copy_of_it(copied):
    study = run(yields(goal=ga.Above(80), method="uniform"), 10, 6, noisy)
    copy = copied(study, goal=ga.Above(40))
    assert (copy.result().arm, copy.result().to_dict()["inherited"]) == ("b", 60)
    assert "holds only if the change was not chosen because of the 60 results that it began with." in str(copy.result())
    assert "the 66 results" in copied(run(copy, 1, 6, noisy), confidence=0.99).result().sentence
    assert "copy" not in study.result().sentence + copied(yields(), goal=ga.Above(50)).result().sentence
    assert "inherited" not in study.result().to_dict()


def test_results_that_overtook_another_arms_trial_wait_once_arms_are_compared(copied):
    study = yields()
    first, *later = study.ask_batch(30)
    study.tell_batch((trial, noisy(trial)) for trial in later)
    copy = copied(study, goal=ga.NearBest(5))
    assert (study.result().waiting, copy.result().waiting, copy.result().blocking) == (9, 29, [first.id])


def test_blocks_release_a_verdict_that_the_batches_had_withheld(copied):
    def by_plate(trial):
        return noisy(trial) / 4 + 12 * ((trial.id - 1) // 12 % 3)

    study = run(yields(goal=ga.Beats("a"), outcome=ga.Normal(1), method="uniform"), 6, 12, by_plate)
    assert study.result().withheld
    copy = copied(study, blocks=True)
    assert copy.result().arm == "b"
    assert copy.export()["block"].to_list() == [block for block in range(1, 7) for _ in range(12)]
    assert {trial.block for trial in copy.ask_batch(4)} == {7}


def test_a_result_that_does_not_fit_refuses_the_copy_with_its_place(copied, tmp_path):
    study = yields(outcome=ga.Bounded(0, 1000))
    study.tell_batch(zip(study.ask_batch(2), [41, 422], strict=True))
    study.record_file(upload("old.csv", "arm,y", "a,12", "c,104.2"), arm_column="arm", value_column="y", new=True)
    with pytest.raises(
        ga.InputError, match=r'Result 4, of "c" from "old.csv", is 104.2, outside the range of 0 to 100'
    ):
        copied(study, outcome=PERCENT)
    study.amend(4, None)
    with pytest.raises(ga.InputError, match=r"Result 2, of .* is 422, outside"):
        copied(study, outcome=PERCENT)
    assert list(tmp_path.iterdir()) == []
    study.amend(2, 42.2)
    copy = copied(study, outcome=PERCENT)
    with pytest.raises(ga.InputError, match=r"cannot take what that would bring back: Result 2, .* is 422"):
        copy.undo(copy.changes()[-1])
    assert copy.export()["value"].to_list() == [41, 42.2, 12, None]


def test_summaries_must_fit_too(copied):
    study = yields(outcome=ga.Normal())
    columns = {"arm_column": "arm", "mean_column": "mean", "sd_column": "sd", "total_column": "n"}
    study.record_file(upload("means.csv", "arm,mean,sd,n", "a,50.01,80,9"), **columns)
    for outcome, cause in ((ga.Quantile(0.5), "is a summary"), (PERCENT, "standard deviation of 80")):
        with pytest.raises(ga.InputError, match=cause):
            copied(study, outcome=outcome)


def test_what_the_trials_have_settled_cannot_change(copied):
    study = yields(max_arms=5)
    study.add_arm("late")
    study.retire("c")
    for changes, cause in [
        ({"goal": ga.Beats("late")}, "added later"),
        ({"goal": ga.Beats("c")}, "is retired"),
        ({"max_arms": 4}, "room for 5 arms"),
        ({"guards": {"tar": (ga.Below(5), PERCENT)}}, 'no "tar"'),
        ({"generalize": True}, "set of items"),
    ]:
        with pytest.raises(ga.InputError, match=cause):
            copied(study, **changes)
    with pytest.raises(ga.InputError, match="weights"):
        copied(yields(items=3, weights=[1, 2, 3]), generalize=False)
    with pytest.raises(ga.InputError, match="not stored"):
        copied(yields(items=["x", "x", "x"], generalize=False), generalize=True)


def test_a_programs_trials_are_in_no_batches(copied, tmp_path):
    path = tmp_path / "found.db"
    ga.find(lambda trial: trial.arm == "b", ["a", "b"], goal=ga.Above(0.5), outcome=ga.Binary(), storage=path, seed=0)
    with pytest.raises(ga.InputError, match="A program asked for trial 1"):
        copied(ga.Study.open(path), blocks=True)


def days(first, *counts):
    rows = (
        f"2024-03-{day:02},{arm},{round(count * day / 10)},{count}"
        for day, pair in enumerate(counts, first)
        for arm, count in zip("ab", pair, strict=True)
    )
    return upload(f"from{first}.csv", "date,arm,sales,visits", *rows)


def test_shares_that_changed_over_time_are_compared_only_within_days(copied):
    study = ga.Study(["a", "b"], goal=ga.Above(0.9), outcome=ga.Binary())
    study.record_file(
        days(1, (900, 100), (100, 900)), successes_column="sales", total_column="visits", arm_column="arm"
    )
    with pytest.raises(ga.InputError, match="shares differ from one batch to another"):
        copied(study, goal=ga.Beats("a"))
    within = copied(study, goal=ga.Beats("a"), blocks=True)
    assert (within.result().verdict, within.result().row("b").difference) == ("undecided", pytest.approx(0, abs=1e-9))
    with pytest.raises(ga.InputError, match="shares differ"):
        copied(within, blocks=False)
    assert within.record_file(days(1, (900, 100), (100, 900), (50, 50)), block_column="date").added == 100
    study.record_file(days(3, (50, 50)))
    with pytest.raises(ga.InputError, match="would count as two blocks"):
        copied(study, blocks=True)


def test_a_guard_that_is_removed_keeps_its_corrected_numbers(copied):
    study = yields(guards={"tar": (ga.Below(5), PERCENT), "hours": (ga.Below(9), PERCENT)})
    study.tell_batch((t, ga.Score(50, info={"by": "me"}, guards={"tar": 1, "hours": 2})) for t in study.ask_batch(2))
    study.record("a", ga.Score(60, guards={"tar": 3, "hours": 4}))
    study.amend(2, ga.Score(50, guards={"tar": 7, "hours": 8}))
    copy = copied(study, guards={"hours": (ga.Below(6), PERCENT)})
    assert copy.export().select("tar", "hours", "by").rows() == [("1", 2, "me"), ("7", 8, "me"), ("3", 4, None)]


def test_the_real_costs_reach_an_added_arm(copied):
    study = yields(costs=[1, 1, 1], max_arms=4)
    study.add_arm("late", cost=1)
    assert copied(study, costs=[1, 2, 3, 4]).question.costs == {"a": 1, "b": 2, "c": 3, "late": 4}


def test_arms_begin_at_items_of_their_own_only_if_they_did(copied):
    arms = [str(arm) for arm in range(300)]
    together = ga.Study(arms, goal=ga.Beats("0"), outcome=ga.Binary(), items=50)
    apart = ga.Study(arms, goal=ga.Above(0.5), outcome=ga.Binary(), items=50)
    assert copied(together, goal=ga.Above(0.6)).question.priors.stagger == 0
    assert copied(apart, goal=ga.Above(0.6)).question.priors.stagger == apart.question.priors.stagger > 0


def test_the_sheet_on_the_bench_goes_to_the_copy_and_a_later_one_does_not(copied):
    def filled(trials):
        sheet = commands_of(study).queries.sheet([trial.id for trial in trials]).with_columns(result=50)
        return Upload("plate.csv", sheet.write_csv().encode())

    study = yields()
    bench = filled(study.ask_batch(3))
    copy = copied(copied(study, goal=ga.Above(50)), goal=ga.Above(60))
    assert copy.tell_file(bench).added == 3
    copy.ask_batch(3)
    with pytest.raises(ga.InputError, match="belongs to the study"):
        copy.tell_file(filled(study.ask_batch(3)))
    study.tell_file(bench)
    with pytest.raises(ga.InputError, match="would then count twice"):
        copy.record_file(Upload("export.csv", study.export().write_csv().encode()), new=True)


def test_a_copy_goes_on_and_is_corrected_like_any_study(copied, tmp_path):
    study = ga.Study(list("abcd"), goal=ga.Above(0.95), outcome=ga.Bounded(0, 1), max_arms=5, seed=7)
    format_2.revised(study)
    copy = copied(study, goal=ga.Beats("c"))
    format_2.finish_pending(copy)
    go_on(copy, 15, 12)
    copy.amend(1, 0.5)
    assert copy.result().verdict == "found"
    assert ga.Study.open(tmp_path / "copy0.db").result() == copy.result()


@pytest.mark.slow
@pytest.mark.parametrize(
    "right", [{"goal": ga.Beats("a")}, {"goal": ga.Above(0.5)}, {"goal": ga.Beats("a"), "blocks": True}]
)
def test_a_question_that_was_fixed_beforehand_is_wrong_no_more_often_than_it_says(right, monkeypatch):
    """All arms are equal, and the original's search chases whichever leads, with passes that come back first."""
    logs, rng, runs, delta = [], np.random.default_rng(0), 100, 0.2
    monkeypatch.setattr(making, "_store", lambda _, settings, events: logs.append(events))
    for seed in range(runs):
        study = ga.Study(list("abc"), goal=ga.NearBest(0.01), outcome=ga.Binary(), seed=seed)
        with warnings.catch_warnings(action="ignore"):
            for _ in range(10):
                told = [(trial, float(rng.random() < 0.5)) for trial in study.ask_batch(12)]
                for value in (1, 0):
                    study.tell_batch(pair for pair in told if pair[1] == value)
        copy_study(commands_of(study).queries, Changes(confidence=1 - delta, **right), None)
    wrong = sum(any(event.answer and event.answer.arms for event in events) for events in logs)
    assert binomtest(wrong, runs, delta, alternative="greater").pvalue > 0.01
