import random

import polars as pl
import pytest

import goodarm as ga
from tests.support.data import data_file

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")


@pytest.mark.parametrize("goal", [ga.Above(0.5), ga.Below(0.5, label_all=True), ga.NearBest(0.01)], ids=str)
@pytest.mark.parametrize("outcome", [ga.Bounded(0, 1), ga.Normal(0.3), ga.Normal()], ids=str)
def test_the_result_is_the_same_in_any_row_order(goal, outcome):
    rng = random.Random(0)
    rows = [(f"arm {arm}", round(rng.random(), 2)) for arm in range(12) for _ in range(20)]
    rows += [("twin", value) for arm, value in rows if arm == "arm 3"]

    def result(order):
        return ga.analyze(pl.DataFrame(order, schema=["arm", "y"], orient="row"), goal=goal, outcome=outcome).to_dict()

    assert result(rows) == result(rng.sample(rows, len(rows))) == result(sorted(rows, key=lambda row: -row[1]))
    assert [arm["arm"] for arm in result(rows)["arms"]][1:3] == ["arm 1", "arm 2"]


def test_an_undecided_result_says_what_to_try_next():
    results = {"hopeless": [0] * 60, "promising": [1, 1, 0, 1], "untried": []}
    result = ga.analyze(results, goal=ga.Above(0.5), outcome=ga.Binary())
    assert (result.verdict, result.bad, set(result.next)) == ("undecided", ["hopeless"], {"promising", "untried"})


def test_counts_in_the_billions_are_not_expanded():
    frame = pl.DataFrame({"arm": ["a", "b"], "won": [2_000_000_000, 2_001_000_000], "played": [4 * 10**9] * 2})
    columns = {"successes_column": "won", "total_column": "played"}
    result = ga.analyze(frame, goal=ga.NearBest(0), outcome=ga.Binary(), **columns)
    assert (result.arm, result.trials) == ("b", 8 * 10**9)


@pytest.mark.parametrize(
    ("name", "columns", "goal", "outcome", "expected"),
    [
        (
            "buchwald_hartwig/data_table.csv",
            {
                "arm_column": "ligand,base",
                "value_column": "yield",
                "ignore": "plate,row,col,aryl_halide_number,aryl_halide,aryl_halide_smiles,"
                "additive_number,additive,additive_smiles,product_smiles",
            },
            ga.Above(40),
            ga.Bounded(0, 100),
            "t-BuXPhos / MTBD",
        ),
        (
            "gsm8k_models/gsm8k_correct_wide.csv",
            {"wide": True, "ignore": "question"},
            ga.Above(0.65),
            ga.Binary(),
            "none",
        ),
        (
            "open_bandit/random_men.csv",
            {"arm_column": "item_id", "value_column": "click"},
            ga.Above(0.01),
            ga.Binary(),
            "undecided",
        ),
    ],
)
def test_real_data_gets_its_known_answer(name, columns, goal, outcome, expected):
    result = ga.analyze(data_file(name), goal=goal, outcome=outcome, **columns)
    assert (result.arm or result.verdict) == expected
    assert not any("pooling" in note for note in result.notes)


def test_what_the_reader_passed_over_is_a_warning(tmp_path):
    (tmp_path / "t.csv").write_text("arm,y\na,1\na,\n")
    with pytest.warns(ga.GoodarmWarning, match="missing"):
        assert ga.analyze(tmp_path / "t.csv", goal=ga.Above(0.5), outcome=ga.Binary()).missing == 1


def test_room_for_more_arms_raises_the_level_as_it_does_in_a_study():
    settings, values = {"goal": ga.Above(0.5), "outcome": ga.Binary()}, [1] * 10
    study = ga.Study(["a"], max_arms=50, **settings)
    study.record("a", values)
    roomy = ga.analyze({"a": values}, max_arms=50, **settings)
    assert (ga.analyze({"a": values}, **settings).verdict, roomy.verdict) == ("found", "undecided")
    assert roomy.arms == study.result().arms


def test_an_export_is_refused_while_results_have_overtaken_a_pending_trial():
    settings = {"goal": ga.Above(0.5), "outcome": ga.Binary()}
    study = ga.Study(["a"], **settings)
    trials = study.ask_batch(60)
    study.tell_batch((trial, 1) for trial in trials[::3])
    for table in (study.export(), study.export().sort("status", descending=True)):
        with pytest.raises(ga.InputError, match="still pending"):
            ga.analyze(table, **settings)
    study.tell_batch((trial, 0) for trial in study.pending())
    assert ga.analyze(study.export(), **settings).arms[0].mean == pytest.approx(1 / 3)
