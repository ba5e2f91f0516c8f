"""A kind of evidence that reads a second column needs one file, and its lines in the registries."""

import numpy as np
import polars as pl
import pytest

import goodarm as ga
from goodarm.evidence.registry import EVIDENCE
from goodarm.outcomes import OUTCOMES
from tests.evidence.gains import Gain, Gains

pytestmark = pytest.mark.filterwarnings("ignore:Took the arms")
QUESTION = {"goal": ga.Above(1), "outcome": Gain(1)}
GAINS, LEVELS = {"high": 0, "rising": 2}, {"high": 500, "rising": 100}


@pytest.fixture(autouse=True)
def registered():
    OUTCOMES.append(Gain)
    EVIDENCE.append(Gains)
    yield
    OUTCOMES.remove(Gain)
    EVIDENCE.remove(Gains)


def drawn(arm, rng):
    before = rng.normal(LEVELS[arm], 20)
    return before + rng.normal(GAINS[arm]), before


def table():
    rng = np.random.default_rng(0)
    return pl.DataFrame([(arm, *drawn(arm, rng)) for arm in [*GAINS] * 40], ["arm", "after", "before"], orient="row")


def test_it_runs_in_a_study_that_is_stored_amended_and_exported(tmp_path):
    def evaluate(trial):
        after, before = drawn(trial.arm, np.random.default_rng(trial.seed))
        return ga.Score(after, columns={"before": before})

    result = ga.find(evaluate, GAINS, **QUESTION, storage=tmp_path / "s.db", seed=0)
    study = ga.Study.open(tmp_path / "s.db")
    assert (result.arm, study.result()) == ("rising", result)
    study.amend(1, ga.Score(7, columns={"before": 5}))
    study.amend(1, 8)
    rows = study.export()
    assert rows.select("value", "before").row(0) == (8, 5)
    gains = rows.filter(arm="rising").select(pl.col("value") - pl.col("before")).mean().item()
    assert study.result().row("rising").mean == pytest.approx(gains)


def test_a_result_without_its_column_is_refused():
    study = ga.Study(GAINS, **QUESTION)
    with pytest.raises(ga.InputError, match='lacks its "before"'):
        study.tell(study.ask(), 3)


def test_it_reads_a_table_for_a_verdict_a_study_and_a_simulation():
    study = ga.Study(GAINS, **QUESTION)
    study.record_file(table())
    assert ga.analyze(table(), **QUESTION).arms == study.result().arms
    assert study.result().arm == "rising"
    runs = ga.simulate(ga.Instance.from_data(table(), outcome=Gain(1.2)), goal=ga.Above(1), runs=10, seed=0)
    assert (runs.error_rate, runs.unfinished) == (0, 0)
