"""A design limits the arms that are asked for, and its strata travel from the log to the evidence."""

from dataclasses import replace

import pytest

import goodarm as ga
from goodarm.designs import DESIGNS, Design
from goodarm.evidence import bets, table
from goodarm.question import pose


class Plates(Design):
    """Each batch is a plate, and there is reagent for four trials of an arm."""

    name = "plates"
    most_trials = 4

    @staticmethod
    def stratum(index, batch):
        return batch

    def trial_fields(self, stratum, contents=None):
        return {"block": stratum + 1}


@pytest.fixture
def seen(monkeypatch):
    """Register the design with a rule that notes what it is shown."""
    seen = []
    rule = bets.ARM._replace(
        observe=lambda _, arm, value, stratum: seen.append((value, 1, stratum)),
        observe_many=lambda _, group: seen.extend(zip(*group[1:], strict=True)),
    )
    monkeypatch.setitem(table._MIXTURES, ("plates", "binary"), table._Rules(rule, rule, bets.lows))
    monkeypatch.setattr(
        "goodarm.study.study.pose", lambda *args, **settings: replace(pose(*args, **settings), design=Plates())
    )
    DESIGNS.append(Plates)
    yield seen
    DESIGNS.remove(Plates)


def test_equal_results_of_different_strata_stay_apart_in_storage_too(seen, tmp_path):
    study = ga.Study(["a"], goal=ga.Above(0.5), outcome=ga.Binary(), storage=tmp_path / "study.db")
    trials = [*study.ask_batch(2), study.ask(), study.ask()]
    assert [trial.block for trial in trials] == [1, 1, 2, 3]
    study.tell_batch((trial, 1) for trial in trials[:3])
    study.tell(trials[3], 0)
    assert seen == [(1, 2, 0), (1, 1, 1), (0, 1, 2)]
    ga.Study.open(tmp_path / "study.db")
    assert seen[3:] == seen[:3]


@pytest.mark.parametrize("method", ["auto", "uniform", "hdoc", "murphy"])
def test_no_method_is_given_an_arm_that_is_not_eligible(seen, method):
    study = ga.Study(["good", "bad", "worse"], goal=ga.Above(0.5), outcome=ga.Binary(), method=method, seed=0)
    for _ in range(12):
        trial = study.ask()
        study.tell(trial, trial.arm == "good")
    assert [arm.trials for arm in study.result().arms] == [4, 4, 4]
    with pytest.raises(ga.WaitError):
        study.ask()
