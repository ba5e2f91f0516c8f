import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import goodarm as ga


def new_study(**more):
    return ga.Study(["a", "b"], goal=ga.Above(40), outcome=ga.Bounded(0, 100), seed=0, **more)


def sheet(trials, value):
    return {"id": [trial.id for trial in trials], "result": [value] * len(trials)}


def test_a_wrong_sheet_is_taken_back_with_its_verdict_and_the_right_one_told(tmp_path):
    study, other = new_study(storage=tmp_path / "s.db"), ga.Study.open(tmp_path / "s.db")
    trials = study.ask_batch(24)
    study.tell_file(sheet(trials, 99))
    study.amend(1, 98)
    assert other.result().verdict == "found"
    study.undo(study.changes()[0])
    assert (other.result().verdict, other.pending(), other.result().failed) == ("undecided", trials, 0)
    study.tell_file(sheet(trials, 41))
    assert [(c.change, c.kind, c.results, c.undone) for c in other.changes()] == [
        (1, "tell", 24, True),
        (2, "amend", 1, True),
        (3, "undo", 0, False),
        (4, "tell", 24, False),
    ]
    assert other.export().select("value", "amended_from", "change").unique().rows() == [(41, None, 4)]


def test_the_export_and_the_history_name_each_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # a long path is shown without its middle
    study, path = new_study(), (tmp_path / "more.csv").relative_to(tmp_path)
    path.write_text("arm,value\na,5\n")
    study.record("b", 7)
    study.record_file(path, new=True)
    study.ask()
    study.undo(2)
    assert study.export().select("status", "change", "source").rows() == [
        ("recorded", 1, None),
        ("undone", 2, str(path)),
        ("pending", None, None),
    ]
    assert [change.source for change in study.changes()] == [None, str(path), None]
    assert study.record_file(path, new=True).added == 1


def test_an_undo_can_be_taken_back_until_the_study_goes_on():
    study = new_study()
    study.record("a", [5, 6])
    study.undo(1)
    study.undo(2)
    assert study.result().trials == 2
    study.undo(1)
    study.record("a", [5, 6])
    for change, message in [(4, "has gone on"), (1, "already taken back"), (6, "from 1 to 5"), ("x", "change")]:
        with pytest.raises(ga.InputError, match=message):
            study.undo(change)


def test_a_budget_and_an_untried_arm_are_taken_back():
    study = new_study(max_arms=3, budget=10)
    study.set_budget(20)
    study.add_arm("typo")
    study.undo(1)
    study.undo(2)
    study.add_arm("c")
    assert ({trial.arm for trial in study.ask_batch(15)}, study.result().pending) == ({"a", "b", "c"}, 10)
    with pytest.raises(ga.InputError, match="has trials"):
        study.undo(5)


def test_one_closing_never_stands_in_for_the_other_and_amend_changes_it():
    study = new_study(budget=1)
    study.fail(trial := study.ask())
    with pytest.raises(ga.InputError, match=r"was already marked as failed. To change that, correct it"):
        study.cancel(trial)
    study.amend(trial, "not run")
    assert (study.done, study.result().failed) == (False, 0)
    with pytest.raises(ga.InputError, match="was already marked as cancelled"):
        study.fail(trial)
    study.amend(trial, "failed")
    assert (study.done, study.result().failed) == (True, 1)


@pytest.mark.slow
@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 100), st.booleans()), min_size=1, max_size=8))
def test_a_study_with_changes_undone_says_what_one_without_them_says(steps):
    study, plain = new_study(), new_study()
    for arm, value, is_kept in steps:
        for each in (study, plain) if is_kept else (study,):
            each.record(arm, [value] * 9)
    for number, (*_, is_kept) in enumerate(steps, 1):
        if not is_kept:
            study.undo(number)
    assert study.result() == plain.result()
