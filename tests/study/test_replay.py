"""A live study, one reopened from a snapshot and one rebuilt from its log are always the same study."""

import tempfile
import warnings
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import goodarm as ga
from goodarm.study.log import journal, reading
from goodarm.study.log.applying import apply_logged
from goodarm.study.log.formats import read_event
from goodarm.study.log.revisions import UNREVISED, revisions_in
from goodarm.study.log.state import StudyState
from goodarm.study.summary import summarise
from tests.support.ci import IN_CI

VALUES = st.sampled_from([0.0, 0.0, 0.25, 1.0, 1.0, 1.0])
PICKS = st.integers(0, 1000)
QUESTIONS = [
    (ga.Above(0.4), "auto"),
    (ga.Below(0.6, label_all=True), "apgai-fe"),
    (ga.Above(0.4), "murphy"),
    (ga.NearBest(0.5), "auto"),
    (ga.NearBest(0.5), "t3c"),
    (ga.NearBest(0.5), "doubling-halving"),
]


class Machine(RuleBasedStateMachine):
    """`stored` is reopened at will, `twin` stays in memory, and `told` is what a notebook would say."""

    def __init__(self):
        super().__init__()
        self.folder, self.patch, self.quiet = (
            tempfile.TemporaryDirectory(),
            pytest.MonkeyPatch(),
            warnings.catch_warnings(),
        )
        self.path, self.pending, self.told = Path(self.folder.name) / "study.db", [], {}
        self.patch.setattr(journal, "_SNAPSHOT_EVERY", 7)
        self.patch.setattr(reading, "PAGE", 5)
        self.quiet.__enter__()
        warnings.simplefilter("ignore", ga.GoodarmWarning)

    def teardown(self):
        self.quiet.__exit__(None, None, None)
        self.patch.undo()
        self.folder.cleanup()

    @initialize(question=st.sampled_from(QUESTIONS), seed=st.integers(0, 9))
    def start(self, question, seed):
        goal, method = question
        given = {"goal": goal, "outcome": ga.Bounded(0, 1), "method": method, "delta": 0.5, "max_arms": 4, "seed": seed}
        self.arms = ["a", "b"]
        self.stored, self.twin = ga.Study(self.arms, storage=self.path, **given), ga.Study(self.arms, **given)

    def both(self, call):
        answers = [call(self.stored), call(self.twin)]
        assert answers[0] == answers[1]
        return answers[0]

    @rule(size=st.integers(1, 6))
    def ask(self, size):
        def asking(study):
            try:
                return study.ask_batch(size)
            except ga.WaitError:
                return []

        self.pending += self.both(asking)

    @precondition(lambda self: self.pending)
    @rule(first=PICKS, values=st.lists(VALUES, min_size=1, max_size=6))
    def tell(self, first, values):
        pairs = [(self.pending.pop(first % len(self.pending)), value) for value in values if self.pending]
        self.both(lambda study: study.tell_batch(pairs))
        self.told |= {trial.id: (trial.arm, value) for trial, value in pairs}

    @precondition(lambda self: self.pending)
    @rule(pick=PICKS, how=st.sampled_from(["fail", "cancel"]))
    def close(self, pick, how):
        trial = self.pending.pop(pick % len(self.pending))
        self.both(lambda study: getattr(study, how)(trial))
        self.told[trial.id] = trial.arm, None

    @rule(pick=PICKS, values=st.lists(VALUES, min_size=1, max_size=8))
    def record(self, pick, values):
        arm, first = self.arms[pick % len(self.arms)], len(self.told) + len(self.pending) + 1
        self.both(lambda study: study.record(arm, values))
        self.told |= {id_: (arm, value) for id_, value in enumerate(values, first)}

    @precondition(lambda self: self.told)
    @rule(pick=PICKS, value=st.none() | VALUES)
    def amend(self, pick, value):
        id_ = list(self.told)[pick % len(self.told)]
        self.both(lambda study: study.amend(id_, value))
        self.told[id_] = self.told[id_][0], value

    @precondition(lambda self: len(self.arms) < 4)
    @rule()
    def add_arm(self):
        self.arms = [*self.arms, "abcd"[len(self.arms)]]
        self.both(lambda study: study.add_arm(self.arms[-1]))

    @rule()
    def reopen(self):
        self.stored = ga.Study.open(self.path)

    @invariant()
    def all_agree(self):
        source = self.stored._journal
        events = source.events()
        rebuilt = StudyState(source.settings, revisions := revisions_in(events))
        # Without the logged verdicts, the rebuilt study has to reach them by itself.
        for position, event in enumerate(events, 1):
            apply_logged(rebuilt, position, event, revisions, weigh=True)
        result = self.both(lambda study: study.result().to_dict())
        assert result == summarise(rebuilt).to_dict()
        assert self.both(lambda study: study.pending()) == self.pending
        for arm in result["arms"]:
            values = [value for name, value in self.told.values() if name == arm["arm"] and value is not None]
            assert arm["trials"] == len(values)
            assert arm["mean"] == (pytest.approx(sum(values) / len(values)) if values else None)


TestMachine = pytest.mark.slow(Machine.TestCase)
TestMachine.settings = settings(max_examples=30 if IN_CI else 10, stateful_step_count=25)


def test_a_logged_verdict_wins_over_what_this_release_would_conclude():
    source = ga.Study(["a"], goal=ga.Above(0.5), outcome=ga.Binary())._journal
    state = StudyState(source.settings)
    apply_logged(state, 1, read_event({"kind": "record", "arms": [0], "values": [1.0], "verdict": 0}), UNREVISED)
    assert summarise(state).arm == "a"


def test_a_batch_may_be_a_generator_that_uses_the_study(tmp_path):
    with ga.Study(["a"], goal=ga.Above(0.5), outcome=ga.Binary(), storage=tmp_path / "study.db") as study:
        study.tell_batch((study.ask(), 1) for _ in range(3))
        assert study.result().trials == 3
    assert [path.name for path in tmp_path.iterdir()] == ["study.db"]
