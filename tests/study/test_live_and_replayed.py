"""Whatever is done to a study, it says the same live, from a snapshot and from its whole log."""

import shutil
import tempfile
import warnings
from contextlib import ExitStack, suppress
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

import goodarm as ga
from goodarm.study.log import checkpoints, journal, replay
from tests.support.postgres import run_sql
from tests.support.replays import assert_is_as_replayed

ITEMS = {"outcome": ga.Binary(), "items": 5}
QUESTIONS = {
    "threshold": {"goal": ga.Above(0.3), "outcome": ga.Normal(0.2)},
    "pooled": {"goal": ga.NearBest(0.5), "outcome": ga.Normal(pooled=True)},
    "blocks": {"goal": ga.Beats("a"), "outcome": ga.Normal(0.3), "blocks": True},
    "block means": {"goal": ga.Above(0.2), "outcome": ga.Binary(), "blocks": True},
    "items": {"goal": ga.Beats("a"), **ITEMS},
    "this run": {"goal": ga.Above(0.5), **ITEMS, "generalize": False},
}
PICK, VALUE, ARM = st.integers(0, 40), st.sampled_from([0, 1, 1]), st.sampled_from("abcd")


def every_checkpoint():
    """So short a log would have none, as they are large beside it."""
    patches = ExitStack()
    patches.enter_context(patch.object(checkpoints, "_BYTES", 10**6))
    patches.enter_context(patch.object(replay, "_BYTES_COPIED", 10**9))
    return patches


class Life(RuleBasedStateMachine):
    def __init__(self, question):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.has_items = "items" in question
        self.study = ga.Study(list("abc"), **question, max_arms=4, delta=0.4, seed=0, storage=self.folder / "s.db")
        self.study.ask_batch(4)

    def attempt(self, name, *arguments, **keywords):
        with suppress(ga.InputError, ga.WaitError), every_checkpoint():
            length = self.study._journal.revision()
            getattr(self.study, name)(*arguments, **keywords)
            if any(event.revises for event in self.study._journal.events(length)):
                assert_is_as_replayed(self.study)

    @rule(size=st.integers(1, 4))
    def ask(self, size):
        self.attempt("ask_batch", size)

    @precondition(lambda self: self.study.pending())
    @rule(pick=PICK, fate=VALUE | st.sampled_from(["fail", "cancel"]), every=st.booleans())
    def close(self, pick, fate, every):
        pending = self.study.pending()
        for trial in pending if every else [pending[pick % len(pending)]]:
            self.attempt(fate, trial) if isinstance(fate, str) else self.attempt("tell", trial, fate)

    @rule(arm=ARM, item=st.integers(0, 4), value=VALUE)
    def record(self, arm, item, value):
        self.attempt("record", arm, {item: value} if self.has_items else [value, 1])

    @rule(pick=PICK, value=VALUE | st.sampled_from([None, "failed", "cancelled"]))
    def amend(self, pick, value):
        self.attempt("amend", pick % len(self.study.export()) + 1, value)

    @rule(pick=PICK)
    def undo(self, pick):
        self.attempt("undo", pick % max(len(self.study.changes()), 1) + 1)

    @rule(arm=ARM, change=st.sampled_from(["add_arm", "retire"]))
    def change_arms(self, arm, change):
        self.attempt(change, arm)

    @rule()
    def declare(self):
        self.attempt("declare", blanks="skip")

    @rule()
    def reopen(self):
        self.study.close()
        self.study = ga.Study.open(self.folder / "s.db")

    @invariant()
    def no_arm_meets_an_item_twice(self):
        if self.has_items:
            met = self.study.export()
            met = met.filter(met["status"].is_in(["pending", "told", "recorded", "failed"]))
            assert met.select("arm", "item").n_unique() == len(met)

    def teardown(self):
        said = self.study.result().to_dict(), self.study.pending(), self.study.done
        self.study.close()
        for _ in range(2):
            with ga.Study.open(self.folder / "s.db") as again:
                assert (again.result().to_dict(), again.pending(), again.done) == said
            run_sql(self.folder / "s.db", "DELETE FROM goodarm_snapshot")
        shutil.rmtree(self.folder)


@pytest.mark.slow
@pytest.mark.parametrize("name", QUESTIONS)
@pytest.mark.parametrize("lives", [6, pytest.param(60, marks=pytest.mark.slow)])
def test_a_live_a_reopened_and_a_replayed_study_agree(name, lives):
    with (
        patch.object(journal, "_SNAPSHOT_EVERY", 4),
        warnings.catch_warnings(action="ignore", category=ga.GoodarmWarning),
    ):
        run_state_machine_as_test(
            lambda: Life(QUESTIONS[name]),
            settings=settings(max_examples=lives, stateful_step_count=25, phases=[Phase.generate]),
        )


def one_item():
    return ga.Study(["a"], goal=ga.Above(0.5), outcome=ga.Binary(), items=3, generalize=False, seed=0)


def test_a_cancellation_is_not_undone_once_another_trial_has_its_item():
    study = one_item()
    study.cancel(study.ask())
    study.tell(study.ask(), 0)
    with pytest.raises(ga.InputError, match="Trials 1 and 2 would both be"):
        study.undo(1)
    assert (study.pending(), study.result().trials) == ([], 1)


def test_an_item_stays_taken_when_its_cancellation_is_undone_after_another_trial_gave_it_up():
    study = one_item()
    study.cancel(first := study.ask())
    study.cancel(study.ask())
    study.undo(1)
    assert first.item_id not in [trial.item_id for trial in study.ask_batch(3)]


def test_a_retired_arm_meets_no_item_twice():
    study = ga.Study(["a", "b"], goal=ga.Above(0.5), outcome=ga.Binary(), items=3)
    study.record("a", {0: 1})
    study.retire("a")
    with pytest.raises(ga.InputError, match="already"):
        study.record("a", {0: 0})


def test_a_dropped_score_is_not_brought_back_once_its_item_has_been_run():
    study = one_item()
    study.record("a", {0: 1})
    study.amend(1, None)
    study.tell_batch((trial, 0) for trial in study.ask_batch(3))
    with pytest.raises(ga.InputError, match="meets one twice"):
        study.amend(1, 1)
    assert study.result().verdict == "none"
