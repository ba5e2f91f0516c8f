import numpy as np
import pytest

import goodarm as ga
from goodarm.tables import load_table, read_values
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
        ("1,234", {}, "1234 with --decimal point, or 1.234 with --decimal comma"),
        ("1.5", {"decimal": "comma"}, "not a number with a decimal comma"),
        ("52.8%", {"outcome": ga.Normal()}, "52.8 with --percent points, or 0.528 with --percent fraction"),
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
    found = read_values(table, "y", outcome=ga.Binary(), words=["failed", "fail"])
    np.testing.assert_array_equal(found.numbers, [np.nan, 1, np.nan, 0])
    assert found.words.tolist() == [1, -1, -1, -1]
