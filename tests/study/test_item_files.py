"""Sheets, uploads and the export of a study on items."""

import polars as pl
import pytest

import goodarm as ga

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")


def new_study(**settings):
    items = {f"q{at}": at for at in range(4)}
    return ga.Study(["a", "b"], goal=ga.Beats("a"), outcome=ga.Binary(), seed=0, **{"items": items, **settings})


def table(*rows):
    return pl.DataFrame([row.split() for row in rows], ["arm", "question", "value"], orient="row")


def counted(study):
    return [(arm.trials, arm.mean) for arm in study.result().arms]


@pytest.mark.parametrize("settings", [{}, {"items": 2}])
def test_a_sheet_names_its_items_and_checks_them(settings, tmp_path):
    study = new_study(**settings)
    batch = study.ask_batch(4, out=tmp_path / "sheet.csv")
    sheet = pl.read_csv(tmp_path / "sheet.csv")
    assert sheet["item"].to_list() == [trial.item_id for trial in batch]
    with pytest.raises(ga.InputError, match="is on the item"):
        study.tell_file(sheet.with_columns(pl.col("item").reverse(), result=1))
    assert study.tell_file(sheet.with_columns(result=pl.Series([1, None, None, None]))).added == 1
    assert study.tell_file(sheet.with_columns(result=1)).added == 3
    assert study.export()["item"].to_list() == sheet["item"].to_list()


def test_uploads_add_only_what_is_new_and_can_be_replaced_and_undone(tmp_path):
    study = new_study(storage=tmp_path / "study.db")
    first = ("a q0 0", "a q1 0", "b q0 1")
    assert study.record_file(table(*first), item_column="question").added == 3
    receipt = study.record_file(table(*first, "b q1 1"))
    assert (receipt.added, receipt.known) == (1, 3)
    newer = table("a q1 1", "b q1 1", "b q2 0")
    with pytest.raises(ga.InputError, match=r"as result 2.*replace=True"):
        study.record_file(newer)
    receipt = study.record_file(newer, replace=True)
    assert (receipt.added, receipt.replaced) == (2, 1)
    assert counted(study) == counted(ga.Study.open(tmp_path / "study.db")) == [(2, 0.5), (3, 2 / 3)]
    study.undo(3)
    assert counted(study) == [(2, 0), (2, 1)]
    assert {trial.item_id for trial in study.ask_batch(8)} == {"q2", "q3"}
    assert study.export()["item"].to_list()[:4] == ["q0", "q1", "q0", "q1"]


def test_a_correction_outlives_the_same_file():
    study = new_study()
    study.record_file(table("a q0 0", "a q1 0"), item_column="question")
    study.amend(1, 1)
    study.amend(2, None)
    assert study.record_file(table("a q0 0", "a q1 0"), replace=True).added == 0
    assert counted(study)[0] == (1, 1)


def test_an_export_gives_the_studys_verdict():
    study = new_study(generalize=False)
    study.record_file(
        table(*(f"{arm} q{at} {int(arm == 'b')}" for arm in "ab" for at in range(4))), item_column="question"
    )
    again = ga.analyze(study.export(), item_column="item", goal=ga.Beats("a"), outcome=ga.Binary(), generalize=False)
    assert (again.arm, again.trials) == (study.result().arm, 8) == ("b", 8)


@pytest.mark.parametrize(
    ("rows", "keywords", "cause"),
    [
        (["a q9 1"], {}, 'row 1: The study has no item "q9"'),
        (["a q1 1", "a q1 0"], {}, "row 2: .* several results"),
        (["a q0 1"], {"new": True}, "no arm meets an item twice"),
    ],
)
def test_unknown_and_repeated_items_are_refused(rows, keywords, cause):
    study = new_study()
    study.record("a", {"q0": 1})
    with pytest.raises(ga.InputError, match=cause):
        study.record_file(table(*rows), item_column="question", **keywords)
    assert study.result().trials == 1


def test_a_trials_item_is_not_replaced_by_a_file():
    study = new_study()
    trial = study.ask()
    with pytest.raises(ga.InputError, match="in trial 1"):
        study.record_file(table(f"{trial.arm} {trial.item_id} 1"), item_column="question", replace=True)


def test_a_file_and_a_study_must_agree_on_having_items():
    with pytest.raises(ga.InputError, match="belongs to an item"):
        new_study().record_file(table("a q0 1"), arm_column="arm")
    with pytest.raises(ga.InputError, match="made without"):
        new_study(items=None).record_file(table("a q0 1"), item_column="question")
