import numpy as np
import polars as pl
import pytest

import goodarm as ga
from goodarm.errors import InputError
from goodarm.tables import Upload
from tests.support.tables import read_observations, read_several

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.errors.GoodarmWarning")
QUESTION = {"goal": ga.Beats("old"), "outcome": ga.Normal(1)}
LONG = {"arm_column": "arm", "value_column": "y"}
# Within each plate "new" is 1, 2 and 3 ahead, with weights 1/2, 2/3 and 1/2.
PLATES = (
    "plate,well,arm,y\n1,a,old,10.5\n1,b,new,11.5\n2,a,old,50.25\n2,b,new,52\n2,c,new,52.5\n3,a,old,7\n3,b,new,10\n"
)


def file(text, name="a.csv"):
    return Upload(name, text.encode())


def difference(result):
    return next(row.difference for row in result.arms if row.arm == "new")


def blocked_study():
    return ga.Study(["old", "new"], blocks=True, seed=1, **QUESTION)


def test_a_blocks_level_cancels():
    result = ga.analyze(file(PLATES), block_column="plate", **LONG, **QUESTION)
    assert difference(result) == pytest.approx(2)
    assert 'blocks from "plate"' in result.read


@pytest.mark.parametrize(
    ("labels", "blocks"),
    [
        (["10", "9", "2.0", "2"], [2, 1, 0, 0]),
        (["13/01/2026", "02/02/2026", "31/12/2025", "13/01/2026"], [1, 2, 0, 1]),
        (["north", "east", " north ", "south"], [0, 1, 0, 2]),
        (["B1", "A1", "A2", "B1"], [0, 1, 2, 0]),
    ],
)
def test_blocks_go_in_time_order_or_as_they_appear(labels, blocks):
    text = "b,arm,y\n" + "".join(f"{label},x,{at}.5\n" for at, label in enumerate(labels))
    assert read_observations(file(text), block_column="b", **LONG).blocks.tolist() == blocks


def test_of_several_columns_the_time_comes_first():
    text = "site,week,arm,y\nn,2,x,1.5\nn,1,x,2.5\ns,1,x,7\ns,2,x,3\n"
    assert read_observations(file(text), block_column="site,week", **LONG).blocks.tolist() == [2, 0, 1, 3]


def test_a_wide_table_with_a_missing_plot_and_a_block_without_the_control():
    text = "field,old,new\nn,10,11\ne,50,53\ns,,90\nw,20,\n"
    result = ga.analyze(file(text), wide=True, block_column="field", **QUESTION)
    assert difference(result) == pytest.approx(2)
    assert any(note.startswith("2 results cannot be compared") for note in result.notes)


def test_files_share_blocks_unless_an_arm_has_one_twice():
    by_arm = [file("rep,y\n1,10\n2,50\n", "old.csv"), file("rep,y\n2,53\n1,11\n", "new.csv")]
    assert read_several(by_arm, value_column="y", block_column="rep").blocks.tolist() == [0, 1, 1, 0]
    by_site = [file("rep,arm,y\n1,old,10\n1,new,11\n"), file("rep,arm,y\n1,old,50\n1,new,53\n", "b.csv")]
    for column in ("rep", ""):
        assert read_several(by_site, block_column=column, **LONG).blocks.tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("text", "more", "message"),
    [
        ("b,arm,y\n1,old,1\n,new,2\n", {}, "row 3: the block has no name.*fill_down"),
        ("b,arm,y\nP,old,1\np,new,2\n", {}, "nearly alike"),
        ("b,arm,y\nplate 1,old,1\nplate1.,new,2\n", {}, "nearly alike"),
        ("b,arm,y\n1,old,1\n1,new,2\n", {"block_column": "arm"}, "two jobs"),
        ("b,arm,y\n1,old,1\n1,new,2\n", {"outcome": ga.Normal()}, "pooled=True"),
    ],
)
def test_refusals(text, more, message):
    with pytest.raises(InputError, match=message):
        ga.analyze(file(text), **{"block_column": "b", **LONG, **QUESTION, **more})


def test_a_file_and_its_study_must_agree_on_having_blocks():
    with pytest.raises(InputError, match="block_column"):
        blocked_study().record_file(file(PLATES), **LONG)
    with pytest.raises(InputError, match="made without blocks"):
        ga.Study(["old", "new"], **QUESTION).record_file(file(PLATES), block_column="plate", **LONG)


def test_the_next_file_has_blocks_of_its_own_and_the_export_reads_back(tmp_path):
    study = blocked_study()
    study.record_file(file(PLATES), block_column="plate", **LONG)
    study.record_file(file("plate,well,arm,y\n1,a,old,80.1\n1,b,new,82.1\n", "b.csv"), new=True)
    study.export(tmp_path / "all.csv")
    assert pl.read_csv(tmp_path / "all.csv")["block"].to_list() == [1, 1, 2, 2, 2, 3, 3, 4, 4]
    again = ga.analyze(tmp_path / "all.csv", block_column="block", **QUESTION)
    assert difference(again) == pytest.approx(2) == difference(study.result())


@pytest.mark.parametrize("key", [None, "plate,well"])
def test_a_newer_version_keeps_blocks_whole_and_corrections_standing(tmp_path, key):
    study = ga.Study(["old", "new"], blocks=True, storage=tmp_path / "s.db", **QUESTION)
    study.record_file(file(PLATES), block_column="plate", key_column=key, **LONG)
    study.amend(6, 6)
    with pytest.raises(InputError, match="replace=True"):
        study.record_file(file(PLATES.replace("new,10", "new,12"), "b.csv"))
    for value in (12, 14):
        study.record_file(file(PLATES.replace("new,10", f"new,{value}"), f"{value}.csv"), replace=True)
        expected = np.average([1, 2, value - 6], weights=[1 / 2, 2 / 3, 1 / 2])
        for result in (study.result(), ga.Study.open(tmp_path / "s.db").result()):
            assert (result.trials, difference(result)) == (7, pytest.approx(expected))


def test_a_sheet_names_its_block_and_comes_back(tmp_path):
    study = blocked_study()
    for block in (1, 2):
        study.ask_batch(4, out=(sheet := tmp_path / f"{block}.csv"))
        rows = pl.read_csv(sheet)
        assert (rows.columns, set(rows["block"])) == (["id", "arm", "block", "result", "study"], {block})
        rows.with_columns(result=pl.col("id") / 2).write_csv(sheet)
        assert study.tell_file(sheet).added == 4
    assert [name for name in study.export().columns if "block" in name] == ["block"]
