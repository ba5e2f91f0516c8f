import csv
import io
import shutil
import subprocess

import openpyxl
import pytest

import goodarm as ga
from tests.support.ci import lacking

NAMES = [
    "007",
    "1.10",
    "NA",
    "=cmd()",
    "'=x",
    "-a",
    "@b",
    "<script>",
    "[red]",
    "\x1b[31m",
    "$x$",
    'é, "q"\n2',
    "two  spaces",
    "<r>&</r>",
]
both_formats = pytest.mark.parametrize("suffix", [".xlsx", ".csv"])


def new_study(arms=("a", "b"), **settings):
    return ga.Study(arms, **{"goal": ga.Above(40), "outcome": ga.Bounded(0, 100), "seed": 0, **settings})


def fill(path, column, cells):
    """Type into a sheet's rows, from 1, as a person would."""
    if path.suffix == ".xlsx":
        book = openpyxl.load_workbook(path)
        header = [cell.value for cell in book.active[1]]
        place = header.index(column) if column in header else len(header)
        for row, cell in {0: column, **cells}.items():
            book.active.cell(row + 1, place + 1).value = cell
        book.save(path)
        return
    with path.open(newline="", encoding="utf-8-sig") as file:
        rows = list(csv.reader(file))
    if column not in rows[0]:
        rows = [[*rows[0], column]] + [[*row, ""] for row in rows[1:]]
    place = rows[0].index(column)
    for row, cell in cells.items():
        rows[row][place] = cell
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


@both_formats
def test_a_plate_is_told_in_part_and_again_with_more_filled(tmp_path, suffix):
    study, path = (
        new_study({"a": {"ligand": "XPhos", "result": "mine"}, "b": {"ligand": "SPhos"}}),
        tmp_path / f"p{suffix}",
    )
    trials = study.ask_batch(6, out=path)
    fill(path, "result", {1: 52.8, 2: "Failed", 4: 0})
    fill(path, "remark", {2: "dropped it"})
    first = study.tell_file(path)
    fill(path, "result", {3: 7, 5: "cancelled"})
    second = study.tell_file(path)
    assert [(r.added, r.closed, r.known, r.empty) for r in (first, second)] == [(2, 1, 0, 3), (1, 1, 3, 1)]
    assert study.pending() == [trials[5]]
    table = study.export()
    assert table["value"].to_list() == [52.8, None, 7, 0, None, None]
    assert (table["status"][1], table["remark"][1]) == ("failed", "dropped it")
    assert set(table["ligand"]) == {"XPhos", "SPhos"}


@both_formats
def test_names_stay_text_and_come_back_unchanged(tmp_path, suffix):
    study, path = new_study({name: {"=note": name} for name in NAMES}), tmp_path / f"p{suffix}"
    trials = study.ask_batch(len(NAMES), out=path)
    if suffix == ".csv":
        cells = [cell for row in csv.reader(io.StringIO(path.read_text("utf-8-sig"))) for cell in row]
        assert not any(cell.startswith(("=", "-", "@", "+")) for cell in cells)
    else:
        assert {cell.data_type for row in openpyxl.load_workbook(path).active["B:C"] for cell in row} == {"s"}
    fill(path, "result", {trial.id: NAMES.index(trial.arm) for trial in trials})
    study.tell_file(path)
    study.export(tmp_path / f"all{suffix}")
    with pytest.warns(ga.GoodarmWarning):
        again = ga.analyze(
            tmp_path / f"all{suffix}", goal=ga.Above(40), outcome=ga.Bounded(0, 100), value_column="value"
        )
    assert {arm.arm: round(arm.mean) for arm in again.arms} == {name: place for place, name in enumerate(NAMES)}


def test_a_spreadsheet_may_turn_a_name_into_a_number(tmp_path):
    study, path = new_study(["007"]), tmp_path / "p.csv"
    study.ask_batch(1, out=path)
    fill(path, "arm", {1: "7"})
    fill(path, "result", {1: 5})
    assert study.tell_file(path).added == 1


@both_formats
@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("result", 104.2, r"row 4: .*104\.2, outside"),
        ("result", "5o", r'row 4: .*"5o"'),
        ("id", 99, "row 4: There is no trial 99"),
        ("id", None, "row 4: The id is"),
        ("arm", "c", 'row 4: Trial 3 is of "a", not "c"'),
        ("id", 1, "row 4: Trial 1 already has the result 10.0. To change that, correct it with study.amend"),
        ("id", 2, "row 4: Trial 2 is there twice"),
        ("study", "goodarm-0123456789ab", "row 4: it belongs to the study"),
    ],
)
def test_one_bad_row_refuses_the_sheet(tmp_path, suffix, column, cell, message):
    study, path = new_study(["a"]), tmp_path / f"p{suffix}"
    study.tell(study.ask_batch(3, out=path)[0], 10)
    fill(path, "result", {2: 20, 3: 30})
    fill(path, column, {3: cell})
    with pytest.raises(ga.InputError, match=f"{message}.* Nothing was recorded.$"):
        study.tell_file(path)
    assert study.result().trials == 1


def test_a_sheet_never_overwrites_and_a_sheet_that_cannot_be_written_leaves_nothing_pending(tmp_path):
    study, path = new_study(), tmp_path / "p.csv"
    path.write_text("mine")
    for out in (path, tmp_path / "no" / "p.csv", tmp_path / f"{'long' * 100}.csv"):
        with pytest.raises(ga.InputError):
            study.ask_batch(2, out=out)
    assert (path.read_text(), study.pending()) == ("mine", [])


def test_a_lost_sheet_can_be_written_again(tmp_path):
    study = new_study()
    study.ask_batch(3, out=tmp_path / "first.csv")
    study.pending(out=tmp_path / "again.csv")
    assert (tmp_path / "first.csv").read_bytes() == (tmp_path / "again.csv").read_bytes()


def test_failed_is_refused_where_trials_pass_or_fail(tmp_path):
    study, path = new_study(goal=ga.Above(0.5), outcome=ga.Binary()), tmp_path / "p.csv"
    study.ask_batch(4, out=path)
    fill(path, "result", {1: "pass", 2: "Failed", 3: "fail", 4: "Not run"})
    with pytest.raises(ga.InputError, match=r"row 3.*spoiled"):
        study.tell_file(path)
    fill(path, "result", {2: "spoiled"})
    study.tell_file(path)
    assert study.export().select("status", "value").rows() == [
        ("told", 1),
        ("failed", None),
        ("told", 0),
        ("cancelled", None),
    ]


@both_formats
def test_another_studys_sheet_is_refused_however_it_comes(tmp_path, suffix):
    ours, theirs, path = new_study(), new_study(), tmp_path / f"theirs{suffix}"
    ours.ask_batch(2, out=tmp_path / "ours.csv")
    theirs.ask_batch(2, out=path)
    fill(path, "result", {1: 5, 2: 6})
    with pytest.raises(ga.InputError, match="another study's trials"):
        ours.record_file(path, value_column="result")
    fill(path, "study", {0: None, 1: None, 2: None})
    with pytest.raises(ga.InputError, match='lost its column "study"'):
        ours.tell_file(path)
    assert ours.result().trials == 0


def test_notes_are_kept_whenever_they_are_written(tmp_path):
    study, path = new_study(), tmp_path / "p.csv"
    study.ask_batch(3, out=path)
    fill(path, "result", {1: 5, 2: 6})
    fill(path, "note", {2: "cloudy"})
    study.tell_file(path)
    fill(path, "note", {1: "late", 3: "started"})
    assert [study.tell_file(path).noted for _ in range(2)] == [2, 0]
    assert study.export()["note"].to_list() == ["late", "cloudy", "started"]


@both_formats
@pytest.mark.parametrize("column", ["study", "yield", "ligand", ""])
def test_results_typed_beside_their_column_are_refused(tmp_path, suffix, column):
    study, path = new_study({"a": {"ligand": "XPhos", "heat": 60}}), tmp_path / f"p{suffix}"
    study.ask_batch(3, out=path)
    assert study.tell_file(path).empty == 3
    fill(path, column, {1: 52.8, 2: 31})
    with pytest.raises(ga.InputError, match=r'row 2: "result" is empty, and .* holds "52.8"'):
        study.tell_file(path)


def test_a_workbook_of_the_export_keeps_numbers_as_numbers(tmp_path):
    study, path = new_study({"7": {"heat": 60, "lot": "007"}}), tmp_path / "all.xlsx"
    study.tell_file({"id": [study.ask().id], "result": [0.1 + 0.2], "pH": [7.25]})
    study.export(path)
    cells = dict(zip(*openpyxl.load_workbook(path).active.values, strict=True))
    assert [cells[name] for name in ("arm", "heat", "lot", "pH")] == ["7", 60, "007", 7.25]


@pytest.mark.slow
@pytest.mark.parametrize(("suffix", "saved_as"), [(".csv", "csv"), (".csv", "xlsx"), (".xlsx", "xlsx")])
def test_a_sheet_that_libreoffice_saved_is_told(tmp_path, tmp_path_factory, suffix, saved_as):
    if (office := shutil.which("soffice")) is None:
        lacking("LibreOffice is not installed")
    names = ["10%", "1/2", "007", "1.10", "true", "3:1", "1e3", "2026-03-01", "Apr 2", "mąka", "=x"]
    study, path = new_study(names), tmp_path / f"plate{suffix}"
    trials = study.ask_batch(len(names), out=path)
    fill(path, "result", {trial.id: names.index(trial.arm) + 0.5 for trial in trials})
    utf8_guessing_dates = "44,34,76,1,,1033,false,true"
    reading = [f"--infilter=CSV:{utf8_guessing_dates}"] * (suffix == ".csv")
    writing = "csv:Text - txt - csv (StarCalc):44,34,76" if saved_as == "csv" else "xlsx"
    profile = f"-env:UserInstallation={(tmp_path_factory.getbasetemp() / 'office').as_uri()}"
    words = [office, profile, "--headless", *reading, "--convert-to", writing, "--outdir", tmp_path / "saved", path]
    subprocess.run(words, check=True, capture_output=True)
    saved = tmp_path / "saved" / f"plate.{saved_as}"
    assert saved_as != "csv" or ",007," not in saved.read_text("utf-8")
    assert study.tell_file(saved).added == len(names)
    assert [arm.mean for arm in study.result().arms] == pytest.approx([at + 0.5 for at in range(len(names))])


def test_a_sheet_can_be_told_again_after_one_of_its_results_was_amended(tmp_path):
    study, path = new_study(), tmp_path / "plate.csv"
    study.ask_batch(4, out=path)
    fill(path, "result", {1: 3.66, 2: "failed"})
    assert str(study.tell_file(path)) == "Took 1 new result (1 failed or cancelled, 2 empty)."
    study.amend(1, 36.6)
    study.amend(2, 20)
    fill(path, "result", {3: 50})
    receipt = study.tell_file(path)
    assert (receipt.added, receipt.known) == (1, 2)
    assert "correction of trials 1, 2" in receipt.notes[0]
    assert study.export()["value"].to_list() == [36.6, 20, 50, None]
    fill(path, "result", {1: 4})
    with pytest.raises(ga.InputError, match="already has the result"):
        study.tell_file(path)


def test_a_name_is_the_same_however_its_accents_are_encoded():
    study = new_study(["caf\u00e9"])
    study.ask()
    assert study.tell_file({"id": [1], "arm": ["cafe\u0301"], "result": [5]}).added == 1
    assert study.record_file({"cafe\u0301": [6]}, new=True).added == 1
