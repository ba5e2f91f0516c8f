import numpy as np
import polars as pl
import pytest

import goodarm as ga
from goodarm.errors import ChoiceError
from tests.support.data import data_file
from tests.support.tables import read_observations

RATINGS = {"arm_column": "target_id", "counts": "funny=3,somewhat_funny=2,unfunny=1", "outcome": ga.Bounded(1, 3)}


def read(name, **columns):
    found = read_observations(data_file(name), **columns)
    counts = np.bincount(found.arms, found.times)
    means = np.bincount(found.arms, found.times * found.values) / counts
    return found, counts, dict(zip(found.names, means, strict=True))


def pooled(name, **columns):
    """Read a table with the one flag that its refusal ends with."""
    with pytest.raises(ChoiceError) as caught:
        read(name, **columns)
    return read(name, **columns, **list(caught.value.choices.values())[-1])


def above(means, threshold):
    return {name: mean for name, mean in means.items() if mean > threshold}


def test_reaction_yields_by_ligand_and_base():
    found, counts, means = pooled("buchwald_hartwig/data_table.csv", arm_column="ligand,base", value_column="yield")
    assert (len(means), counts.sum(), found.periods.max()) == (12, 4599, 2)
    best = {"t-BuXPhos / MTBD": 48.29, "t-BuBrettPhos / MTBD": 44.60, "AdBrettPhos / MTBD": 41.41}
    assert above(means, 40) == pytest.approx(best, abs=0.005)


def test_models_with_a_column_each():
    _, counts, means = read("gsm8k_models/gsm8k_correct_wide.csv", wide=True, ignore="question", outcome=ga.Binary())
    assert counts.tolist() == [1319] * 4
    assert above(means, 0.5) == pytest.approx({"175b_verification": 0.5625}, abs=5e-5)


def test_the_question_number_is_not_taken_for_a_model():
    with pytest.raises(ga.InputError, match=r'"question".*ignore="question"'):
        read("gsm8k_models/gsm8k_correct_wide.csv", wide=True)


def test_clicks():
    found, counts, means = read("open_bandit/random_men.csv", arm_column="item_id", value_column="click")
    assert (len(means), counts.sum(), found.values.sum(), above(means, 0.03)) == (34, 10_000, 46, {})


def test_counts_of_ratings():
    _, _, means = read("caption_contest/651_summary_no_captions.csv", **RATINGS)
    assert (len(means), len(above(means, 1.5)), above(means, 2)) == (9250, 204, {})


def test_counts_of_ratings_beside_free_text():
    _, _, means = read("caption_contest/509-round2_summary_RoundRobin.csv", **RATINGS)
    assert (len(means), set(above(means, max(means.values()) - 0.1))) == (27, {"18", "0"})


@pytest.mark.parametrize("columns", [{"arm_column": "system", "value_column": "mqm_avg_score"}, {}])
def test_tabs_and_spaces_mixed(columns):
    found, counts, means = read("wmt_mqm/mqm_ted_ende.avg_seg_scores.tsv", **columns)
    assert (counts.tolist(), found.missing) == ([529] * 14, 1078)
    assert set(above(means, -1.2)) == {"ref-A", "Facebook-AI", "Online-W"}


def test_a_workbook_with_a_column_for_each_variety():
    _, counts, means = read("agridat/shaw.oats.xlsx", wide=True, ignore="env,year,block")
    assert (counts.tolist(), set(above(means, 45)), above(means, 50)) == ([30] * 13, set("MLCJG"), {})


def test_tab_separated_counts_of_insects():
    _, _, means = pooled("agridat/beall.webworms.txt", arm_column="trt", value_column="y")
    low = {name: mean for name, mean in means.items() if mean < 0.6}
    assert (len(means), low) == (4, pytest.approx({"T4": 0.412, "T2": 0.505}, abs=5e-4))


ASOS = {"arm_column": "variant", "successes_column": "successes", "total_column": "n"}


@pytest.mark.slow
def test_running_totals_are_caught_and_read_in_every_ab_test():
    tests = pl.read_csv(data_file("asos/asos.csv"), infer_schema_length=None).filter(metric=1)
    for test in tests.partition_by("experiment"):
        with pytest.raises(ga.InputError, match="running totals"):
            read_observations(test, **ASOS)
        found = read_observations(test, **ASOS, cumulative=True)
        last = test.sort("day").group_by("variant").last()
        sums = zip(
            np.bincount(found.arms, found.times), np.bincount(found.arms, found.times * found.values), strict=True
        )
        right = {arm: (n, k) for arm, n, k in last.select("variant", "n", "successes").rows()}
        assert dict(zip(found.names, sums, strict=True)) == right


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({}, '"metric" is'),
        ({"where": "metric=1"}, "running totals"),
        ({"where": "metric=1", "cumulative": True}, 'for each "experiment"'),
    ],
)
def test_ab_tests_and_metrics_are_not_pooled(columns, message):
    with pytest.raises(ga.InputError, match=message):
        read("asos/asos.csv", **ASOS, **columns)


@pytest.mark.parametrize(
    ("name", "columns", "trials"),
    [
        ("mmlu_pro/mmlu_pro_models.csv", {"wide": True, "ignore": "item"}, 29 * 10_320),
        ("agridat/rothamsted.oats.csv", {"arm_column": "treatment", "value_column": "straw"}, 96),
        ("agridat/belamkar.wheat.csv", {"arm_column": "line", "value_column": "yield"}, 2700 - 9),
    ],
)
def test_items_and_blocks_beside_real_repeats_raise_no_doubt(name, columns, trials):
    assert read(name, **columns)[1].sum() == trials
