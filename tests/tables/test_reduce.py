import json
from itertools import combinations

import numpy as np
import polars as pl
import pytest

import goodarm as ga

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")
PASSES = np.random.default_rng(0).random((2, 12, 6)) < np.linspace(0, 1, 12)[:, None]
READ = {"arm_column": "arm", "item_column": "item", "value_column": "value"}
EXACT = {"goal": ga.Above(0.5), "outcome": ga.Binary(), "generalize": False}


def row(result, name):
    return next(arm for arm in result.arms if arm.arm == name)


def table(passes=PASSES):
    arms, items, _ = np.indices(passes.shape).reshape(3, -1)
    return pl.DataFrame({"arm": np.array(["a", "b"])[arms], "item": items, "value": passes.ravel() * 1.0})


def by_enumeration(k):
    return [np.mean([[any(some) for some in combinations(item, k)] for item in arm]) for arm in PASSES]


def means(result):
    return [row(result, arm).mean for arm in "ab"]


@pytest.mark.parametrize(
    ("way", "expected"),
    [
        ("mean", PASSES.mean(axis=(1, 2))),
        ("max", PASSES.max(axis=2).mean(axis=1)),
        ("min", PASSES.min(axis=2).mean(axis=1)),
        *((f"pass@{k}", by_enumeration(k)) for k in (1, 3, 6)),
    ],
)
def test_repeats_become_one_score_in_an_analysis_a_study_and_an_instance(way, expected):
    assert means(ga.analyze(table(), reduce=way, **READ, **EXACT)) == pytest.approx(expected)
    study = ga.Study(["a", "b"], items=12, goal=ga.Above(0.5), outcome=ga.Bounded(0, 1))
    study.record_file(table(), reduce=way, **READ)
    assert means(study.result()) == pytest.approx(expected)
    assert list(ga.Instance.from_data(table(), reduce=way, **READ).means) == pytest.approx(expected)


def test_counts_of_passes_are_repeats():
    counts = table().group_by("arm", "item").agg(passed=pl.col("value").sum().cast(int), tries=pl.len())
    columns = {"arm_column": "arm", "item_column": "item", "successes_column": "passed", "total_column": "tries"}
    assert means(ga.analyze(counts, reduce="pass@3", **columns, **EXACT)) == pytest.approx(by_enumeration(3))


@pytest.mark.parametrize(
    ("rows", "keywords", "cause"),
    [
        (table(), {"reduce": "pass@7"}, '6 results of "a" on the item "0", and pass@7 needs 7'),
        (table(PASSES / 2), {"reduce": "pass@2", "outcome": ga.Bounded(0, 1)}, "counts passes and fails"),
        (table()[1:], {"reduce": "max"}, "no fair comparison"),
        (table(), {"reduce": "pass@0"}, "Give mean, max, min or pass@K"),
        (table(), {"reduce": 5}, "Give mean, max, min or pass@K"),
        (table(), {"reduce": "max", "item_column": None}, "reduce needs items"),
    ],
)
def test_what_cannot_be_reduced_is_refused(rows, keywords, cause):
    with pytest.raises(ga.InputError, match=cause):
        ga.analyze(rows, **READ | EXACT | keywords)


def test_a_study_of_passes_refuses_a_share():
    study = ga.Study(["a", "b"], items=12, **EXACT)
    with pytest.raises(ga.InputError, match="takes passes and fails"):
        study.record_file(table(), reduce="pass@2", **READ)
    assert study.result().trials == 0


def log(tmp_path, reducers):
    samples = [
        {"id": item, "epoch": epoch + 1, "scores": {"match": {"value": "C" if passed else "I"}}}
        | {"metadata": {"subject": "first" if item < 3 else "rest"}}
        for (item, epoch), passed in np.ndenumerate(PASSES[0])
    ]
    config = {"epochs": 6, "epochs_reducer": reducers}
    spec = {"task": "t", "model": "a", "dataset": {"sample_ids": list(range(12))}, "config": config}
    (path := tmp_path / "log.json").write_text(json.dumps({"status": "success", "eval": spec, "samples": samples}))
    return path


@pytest.mark.parametrize("reducers", [["mean"], ["max"], ["mean", "pass_at_2"]])
def test_it_takes_the_place_of_a_logs_reducers(tmp_path, reducers):
    result = ga.analyze(log(tmp_path, reducers), reduce="pass@3", **EXACT)
    assert row(result, "a").mean == pytest.approx(by_enumeration(3)[0])


def test_a_logs_metadata_gives_the_subjects(tmp_path):
    result, best = ga.analyze(log(tmp_path, ["max"]), macro="metadata.subject", **EXACT), PASSES[0].max(axis=1)
    assert row(result, "a").mean == pytest.approx((best[:3].mean() + best[3:].mean()) / 2)
