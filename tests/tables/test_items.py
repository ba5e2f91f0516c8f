"""Tables whose results belong to the items of a test set."""

import numpy as np
import polars as pl
import pytest

import goodarm as ga
from tests.support.tables import read_several

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")
ABOVE = {"goal": ga.Above(0.5), "outcome": ga.Binary()}
COUNTED = {"item_column": "question", "generalize": False, **ABOVE}


def long(scores, item="question"):
    rows = [(arm, f"q{at}", value) for arm, values in scores.items() for at, value in enumerate(values)]
    return pl.DataFrame(rows, ["arm", item, "value"], orient="row")


def summary(result):
    return result.verdict, result.arm, result.notes, [(arm.arm, arm.trials, arm.mean, arm.low) for arm in result.arms]


def test_a_full_table_gives_the_exact_verdict_and_says_whether_it_generalizes():
    close = ga.analyze(long({"a": [1] * 6 + [0] * 4}), **COUNTED)
    assert (close.verdict, close.proven, close.arms[0].low) == ("found", True, 0.6)
    assert "not proven for other items" in close.notes[-1]
    clear = ga.analyze(long({"a": [1] * 60 + [0] * 4}), **COUNTED)
    assert "would also hold" in clear.notes[-1]
    general = ga.analyze(long({"a": [1] * 6 + [0] * 4}), item_column="question", **ABOVE)
    assert general.verdict == "undecided"


def test_repeats_are_averaged_into_one_result():
    table = pl.concat([long({"a": [1, 0]}), long({"a": [0]}), long({"a": [1]}), long({"a": [1]})])
    arm = ga.analyze(table, item_column="question", **ABOVE).arms[0]
    assert (arm.trials, arm.mean) == (2, 0.375)
    counts = {"arm": ["a", "a"], "q": [1, 2], "passed": [3, 0], "runs": [4, 1]}
    arm = ga.analyze(counts, item_column="q", successes_column="passed", total_column="runs", **ABOVE).arms[0]
    assert (arm.trials, arm.mean) == (2, 0.375)


@pytest.mark.parametrize("generalize", [False, True])
def test_neither_order_nor_shape_matters(generalize):
    scores = dict(zip("ab", np.random.default_rng(0).random((2, 80)) ** [[1], [3]], strict=True))
    table, ask = long(scores), {"goal": ga.Beats("b"), "outcome": ga.Bounded(0, 1), "generalize": generalize}
    expected = summary(ga.analyze(table, item_column="question", **ask))
    assert expected[:2] == ("found", "a")
    assert (
        summary(ga.analyze(table.sample(fraction=1, shuffle=True, seed=1), item_column="question", **ask)) == expected
    )
    for wide, columns in [
        (table.pivot("arm", index="question"), {"item_column": "question"}),
        (table.pivot("question", index="arm"), {"item_column": "", "arm_column": "arm"}),
    ]:
        assert summary(ga.analyze(wide, wide=True, **columns, **ask))[3] == expected[3]


def test_pairing_proves_what_independent_rows_cannot():
    base = [1, 0] * 100
    table, ask = long({"old": base, "new": [1] * 30 + base[30:]}), {"goal": ga.Beats("old"), "outcome": ga.Binary()}
    assert ga.analyze(table, **ask).verdict == "undecided"
    assert ga.analyze(table, item_column="question", generalize=True, **ask).arm == "new"


@pytest.mark.slow
def test_generalizing_keeps_its_error_rate_when_items_are_repeated():
    rng, found = np.random.default_rng(0), 0
    for _ in range(60):
        table = pl.concat([long({"a": rng.integers(0, 2, 10)})] * 30)
        found += ga.analyze(table, item_column="question", generalize=True, delta=0.1, **ABOVE).verdict == "found"
    assert found <= 6


def test_empty_cells_count_as_the_worst():
    table = long({"a": [1] * 4 + [None] * 6, "b": [0] * 10})
    result = ga.analyze(table, **COUNTED)
    assert result.verdict == "undecided"
    assert '"a" has no score on 6 of the 10 items, and the verdict depends' in result.notes[-1]
    result = ga.analyze(long({"a": [1] * 6 + [None] * 5, "b": [0] * 10 + [None]}), **COUNTED)
    assert result.arm == "a"
    assert 'Left out 1 item without any result, such as "q10".' in result.notes


def test_files_share_their_items(tmp_path):
    for name, ids in (("old", [1, 2, 3]), ("new", [3.0, 2.0, 4.0])):
        pl.DataFrame({"doc": ids, "value": [1, 0, 1]}).write_csv(tmp_path / f"{name}.csv")
    seen = read_several([tmp_path / "old.csv", tmp_path / "new.csv"], item_column="doc")
    assert (seen.items.ids, seen.items.numbers.tolist()) == (["1", "2", "3", "4"], [0, 1, 2, 1, 2, 3])
    assert seen.values.tolist() == [1, 0, 1, 0, 1, 1]


@pytest.mark.parametrize("name", ["question", "doc_id", "sample", "prompt"])
def test_repeated_items_are_not_taken_for_trials(name):
    table = pl.concat([long({"a": [1] * 7 + [0] * 3}, name)] * 30)
    with pytest.raises(ga.InputError, match=f'about 30 times.*item_column="{name}"'):
        ga.analyze(table, **ABOVE)
    assert ga.analyze(table, ignore=name, **ABOVE).trials == 300
    with pytest.raises(ga.InputError, match="item_column="):
        ga.analyze(table.select(name, a="value"), wide=True, ignore=name, **ABOVE)


@pytest.mark.parametrize(("name", "levels"), [("question", 300), ("sample", 10), ("task", 3), ("site", 10)])
def test_look_alikes_are_trials(name, levels):
    values = np.random.default_rng(0).integers(0, 2, 300)
    table = pl.DataFrame({"arm": "a", name: [f"x{at % levels}" for at in range(300)], "value": values})
    assert ga.analyze(table, **ABOVE).trials == 300


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"generalize": True}, "speaks of a set of items"),
        ({"item_column": "question", "outcome": ga.Normal()}, "cannot leave a range"),
        (
            {"item_column": "question", "block_column": "", "goal": ga.NearBest(0.1)},
            "block_column and item_column cannot",
        ),
        ({"item_column": ""}, "is empty"),
        ({"item_column": "arm", "arm_column": "arm"}, "two jobs"),
    ],
)
def test_what_cannot_go_with_items_is_refused(keywords, cause):
    with pytest.raises(ga.InputError, match=cause):
        ga.analyze(long({"a": [1, 0], "b": [0, 1]}), **{**ABOVE, **keywords})


def test_a_result_needs_its_item_and_one_metric():
    with pytest.raises(ga.InputError, match="row 2: the item has no name"):
        ga.analyze({"arm": ["a", "a"], "q": ["x", None], "value": [1, 0]}, item_column="q", **ABOVE)
    both = pl.concat([long({"a": [1, 0, 1]}, "q").with_columns(kind=pl.lit(kind)) for kind in ("strict", "loose")])
    with pytest.raises(ga.InputError, match='where="kind=strict"'):
        ga.analyze(both, item_column="q", arm_column="arm", **ABOVE)
