import numpy as np
import pytest

import goodarm as ga
from goodarm.study.log import journal

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.errors.GoodarmWarning")

SETTINGS = {"goal": ga.Above(0.5), "outcome": ga.Binary(), "seed": 0}


def test_a_real_cost_replaces_the_price_in_the_bill_and_the_limit():
    result = ga.find(lambda trial: ga.Score(trial.id % 2, cost=3), ["a"], costs=[1], max_cost=10, **SETTINGS)
    assert (result.trials, result.cost) == (4, 12)


@pytest.mark.parametrize("snapshot_every", [1, 1000])
def test_costs_info_and_substitutions_are_stored(tmp_path, monkeypatch, snapshot_every):
    def evaluate(trial):
        info = [{"answer": "=1+1", "tokens": np.int64(7), "arm": "\ud800"}, "plain", None][trial.index]
        return ga.Score(1 // (trial.id != 3), cost=0.25, info=info)

    monkeypatch.setattr(journal, "_SNAPSHOT_EVERY", snapshot_every)
    with pytest.warns(ga.GoodarmWarning, match="counted as 0"):
        first = ga.find(evaluate, ["a"], budget=3, on_failure=0, storage=tmp_path / "s.db", **SETTINGS)
    with ga.Study.open(tmp_path / "s.db") as study:
        result, table = study.result(), study.export(tmp_path / "all.csv")
        assert result == first
        assert (result.cost, result.to_dict()["substituted"]) == (0.5, 1)
        assert any("1 failed trial got a set value" in note for note in result.notes)
        assert table.select("arm", "cost", "substituted", "answer", "tokens", "info").rows() == [
            ("a", 0.25, False, "=1+1", "7", None),
            ("a", 0.25, False, None, None, "plain"),
            ("a", None, True, None, None, None),
        ]
        study.amend(3, 0)
        assert study.result().substituted == 0
        study.undo(1)
        assert study.result().cost == 0.25


def test_an_export_with_scores_can_be_analyzed(tmp_path):
    study = ga.Study(["a", "b"], **SETTINGS)
    study.tell_batch((trial, ga.Score(1, trial.id / 7, {"score": 0, "model": "x"})) for trial in study.ask_batch(20))
    study.export(tmp_path / "all.csv")
    again = ga.analyze(tmp_path / "all.csv", goal=ga.Above(0.5), outcome=ga.Binary())
    assert {arm.arm: (arm.trials, arm.mean) for arm in again.arms} == {"a": (10, 1), "b": (10, 1)}


def test_a_score_is_paid_for_once_and_a_bad_one_refuses_its_batch():
    study = ga.Study(["a"], costs=[1], **SETTINGS)
    first, second = study.ask_batch(2)
    with pytest.raises(ga.InputError, match=r"cost.*Nothing was recorded"):
        study.tell_batch({first: 1, second: ga.Score(1, cost=-1)})
    for _ in range(2):
        study.tell_batch({first: 1, second: ga.Score(1, cost=0.5)})
    assert study.result().cost == 1.5


@pytest.mark.parametrize(("value", "settings"), [(0, {}), (1, {"budget": 1}), (1, {"stopping": "heuristic"})])
def test_only_a_proven_find_passes_the_assertion(value, settings):
    ga.find(lambda trial: 1, ["new"], **SETTINGS).assert_found()
    result = ga.find(lambda trial: value, ["new"], **SETTINGS, **settings)
    with pytest.raises(AssertionError) as caught:
        result.assert_found()
    assert str(caught.value).startswith(f"{result.sentence}\n\narm ")
    with pytest.raises(TypeError, match="assert_found"):
        bool(result)
