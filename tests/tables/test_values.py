import numpy as np
import pytest

import goodarm as ga
from goodarm.cli.wording import COMMAND
from goodarm.outcomes.typed import read_typed
from goodarm.settings import Reading
from goodarm.tables import load_table, read_values
from goodarm.tables.values import read_counts
from tests.support.tables import read, refusal, upload


def column(cells, separator="\t"):
    return f"arm{separator}y\n" + "".join(f"a{separator}{cell}\n" for cell in cells)


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["1,234.5", "2,000"], {}, [1234.5, 2000]),
        (["1.234,5", "2.000"], {}, [1234.5, 2000]),
        (["1,234", "0,5"], {}, [1.234, 0.5]),
        (["0,5", "NA", "1,234"], {}, [0.5, 1.234]),
        (["1.234", "2.000"], {}, [1.234, 2]),
        (["1,234"], {"decimal": "point"}, [1234]),
        (["1,234", "1.234"], {"decimal": "comma"}, [1.234, 1234]),
        (["1\u202f234,5", "2\xa0000", "3'000"], {}, [1234.5, 2000, 3000]),
        (["−1", "１２", " 3 ", "1E-2", "+4"], {}, [-1, 12, 3, 0.01, 4]),
        (["TRUE", "no", "Pass", "fail", "1"], {"outcome": ga.Binary()}, [1, 0, 1, 0, 1]),
        (["52.8%", "7 %"], {"outcome": ga.Bounded(0, 100)}, [52.8, 7]),
        (["52,8%", "0,5"], {"outcome": ga.Bounded(0, 1)}, [0.528, 0.5]),
        (["52.8%"], {"percent": "fraction"}, [0.528]),
        (["104.2", "-1", "3"], {"outcome": ga.Bounded(0, 100), "clip": True}, [100, 0, 3]),
    ],
)
def test_spellings_of_numbers(cells, options, expected):
    assert read(column(cells), **options).values.tolist() == expected


@pytest.mark.parametrize(
    ("cell", "options", "message"),
    [
        ("1,234", {}, "--decimal point (it is 1234), or --decimal comma (it is 1.234)"),
        ("1.5", {"decimal": "comma"}, "not a number with a decimal comma"),
        ("52.8%", {"outcome": ga.Normal()}, "--percent points (it is 52.8), or --percent fraction"),
        ("52.8%", {"outcome": ga.Bounded(0, 100)}, "--percent"),
        ("104.2", {"outcome": ga.Bounded(0, 100)}, "104.2, outside the range"),
        ("2024-03-01", {}, "a date"),
        ("#DIV/0!", {}, "error"),
        ("fail", {"outcome": ga.Bounded(0, 100)}, "not binary"),
        *[(cell, {}, "not a finite number") for cell in ("inf", "1e999", "<5", "5 mg", "1 2", "1,2,3", "10³", "%")],
    ],
)
def test_a_doubtful_cell_is_refused_with_its_row(cell, options, message):
    refused = refusal(column(["1", cell]), arm_column="arm", value_column="y", **options)
    assert 'row 3: "y" is' in refused
    assert message in refused


def test_a_point_before_three_digits_is_doubtful_between_semicolons():
    assert "--decimal" in refusal(column(["1.234", "15"], ";"))
    assert read(column(["1.234", "1.5"], ";")).values.tolist() == [1.234, 1.5]


def test_missing_values_are_counted_and_their_arm_stays():
    found = read("arm,y\na,1\nb,\nb,NA\nb,nan\nb,None\n", arm_column="arm", value_column="y")
    assert (found.names, found.missing) == (["a", "b"], 4)
    assert found.notes == ["Left out 4 missing values, first in row 3."]


def test_words_come_before_passes_and_fails():
    table = load_table(upload(column(["FAIL ", "pass", "", "0"])))
    found = read_values(table, ["y"], Reading(), outcome=ga.Binary(), words=["failed", "fail"])
    np.testing.assert_array_equal(found.numbers, [np.nan, 1, np.nan, 0])
    assert found.words.tolist() == [1, -1, -1, -1]


def values_of(cells, separator="\t", outcome=None, words=(), **options):
    table = load_table(upload(column(cells, separator)), expect=["arm", "y"])
    return read_values(table, ["y"], Reading(**options), outcome=outcome, words=words)


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["1", "PENDING", " over ", "NA"], {"missing": "PENDING, OVER"}, [1, None, None, None]),
        (["1,5", "lost, sorry"], {"missing": ["Lost, sorry"]}, [1.5, None]),
        (["-999", "-999.0", "-9990"], {"missing": [-999], "outcome": ga.Bounded(-10_000, -1000)}, [None, None, -9990]),
        (["1,5", "-999,0"], {"missing": "-999"}, [1.5, None]),
        (["26.7", "88.4*", "3,1 *", "*"], {"missing": "*"}, [26.7, None, None, None]),
        (["C", "I", "c", "0.5", ""], {"values": "C=1,I=0"}, [1, 0, 1, 0.5, None]),
        (["[PASS] 2 lines", "[FAIL]\u00a0No", "pass: fine"], {"values": {"PASS": 1, "FAIL": 0}}, [1, 0, 1]),
        (["[PASS] 2 lines", "[FAIL]no"], {"values": ["[PASS]=1", "[FAIL]=0"]}, [1, 0]),
        (["good", "good enough", "good enough (just)"], {"values": "good=2,good enough=1"}, [2, 1, 1]),
        ([">100", ">=90", "none", "1,5"], {"values": ">100=100,>=90=90,none=0"}, [100, 90, 0, 1.5]),
        (["1", "2", "TRUE"], {"values": "1=0,2=1"}, [0, 1, 1]),
        (["failed", "passed"], {"values": "failed=0", "words": ["failed"]}, [0, 1]),
        (["52,125", "7"], {"outcome": ga.Bounded(0, 100)}, [52.125, 7]),
        (["52.125", "7"], {"outcome": ga.Bounded(0, 100), "separator": ";"}, [52.125, 7]),
        (["52,125"], {"outcome": ga.Bounded(50_000, 60_000)}, [52125]),
    ],
)
def test_flags_and_ranges_settle_cells(cells, options, expected):
    np.testing.assert_array_equal(values_of(cells, **options).numbers, np.array(expected, float))


@pytest.mark.parametrize(
    ("cell", "options", "message"),
    [
        ("PENDING", {}, '--missing PENDING ("PENDING" means no result)'),
        ("C", {}, "--values C=NUMBER"),
        ("[PASS] Fine, thanks", {}, "--values '[PASS]=NUMBER'"),
        ("88.4*", {}, "excluded value. To go on, give --missing '*'"),
        *[(cell, {}, "Write the number alone") for cell in ("5 mg", "about 12.5", "(3.5)")],
        *[(cell, {"values": "A=4,<5=2"}, "not a finite") for cell in ("A-", "A +", "AB", "<50", "<5 000")],
        ("C", {"values": "C=2", "outcome": ga.Binary()}, "is 2, but a binary"),
        ("C", {"values": "C"}, "Give each word a number"),
        ("C", {"values": "C=nan"}, "Give each word a number"),
        ("C", {"values": "=1"}, "without a word"),
        ("C", {"values": "C=1", "missing": "c"}, "two meanings"),
        ("1,020", {"outcome": ga.Bounded(0, 1000)}, "--decimal"),
        ("5,125", {"outcome": ga.Bounded(0, 100), "clip": True}, "--decimal"),
        ("1,000%", {"outcome": ga.Bounded(0, 20), "percent": "fraction"}, "--decimal"),
    ],
)
def test_a_refusal_names_the_mend(cell, options, message):
    with pytest.raises(ga.InputError) as refused:
        values_of(["1", cell], **options)
    assert message in COMMAND(refused.value)


@pytest.mark.parametrize("cell", ["OVER", "OVRFLW", ">100", "<LOD", "n.d.", "TNTC", "timeout", "inf"])
def test_a_result_beyond_measuring_is_not_to_be_left_out(cell):
    with pytest.raises(ga.InputError, match="would bias the mean") as refused:
        values_of(["1", cell])
    assert "empty the cell" not in str(refused.value)
    assert "biases" in values_of(["1", cell], missing=cell).notes[-1]


def test_counts_may_be_missing():
    found = read_counts(load_table(upload(column(["3", "tbd"]))), ["y"], Reading(missing="TBD"))
    np.testing.assert_array_equal(found.numbers, [3, np.nan])
    assert found.notes == ['Read "tbd" as missing in 1 cell.']


def test_a_typed_comma_needs_no_question_where_the_range_settles_it():
    assert read_typed("52,125", ga.Bounded(0, 100), comma=True) == 52.125
    for outcome in (ga.Normal(), ga.Bounded(0, 60_000), ga.Bounded(0, 50_000)):
        with pytest.raises(ga.InputError, match=r"52\.125 or 52125"):
            read_typed("52,125", outcome, comma=True)
