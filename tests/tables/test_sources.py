import csv
import io
import json
import sys

import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import goodarm as ga
from goodarm.tables import Upload, grid, load_table
from goodarm.tables.sources import grids
from goodarm.tables.write import csv_text
from tests.support.tables import by_arm, read, read_observations, refusal

CLEAN = {"a": [1.5, 3], "b c": [-2]}
LONG = {"arm_column": "arm", "value_column": "y"}


@pytest.mark.slow
@pytest.mark.parametrize("columns", [LONG, {}], ids=["stated", "picked"])
@pytest.mark.parametrize(
    "text",
    [
        "arm,y\r\na,1.5\r\nb c,-2\r\na,3",
        "arm,y\ra,1.5\rb c,-2\ra,3\r",
        "arm,y\r\r\na,1.5\r\r\nb c,-2\na,3\n",
        "arm;y\na;1,5\nb c;-2\na;3\n",
        "sep=;\narm;y\na;1,5\nb c;-2\na;3\n",
        "arm\ty\na\t1,5\nb c\t−2\na\t3\n",
        "arm|y\na|1.5\nb c|-2\na|3\n",
        'arm   y\n a  1.5\n"b c"\t-2\na 3\n',
        'arm, y\na, "1.5"\n"b c" , -2\na , 3 \n',
        "arm,y,\na,1.5,\nb c,-2,\na,3,\n",
        ",,\n,arm,y\n,a,1.5\n,b c,-2\n,a,3\n",
        " ARM , Y \n\na,1.5\n,\n  \nb c,-2\na,3\n\n\n",
        "My results\n\narm,y\na,1.5\nb c,-2\na,3\n",
        "Operator,Kim\nSite,North\n\narm,y\na,1.5\nb c,-2\na,3\n",
        "# made by a script\narm,y\na,1.5\n# a remark\nb c,-2\na,3\n",
        "arm,y\n,(mg)\na,1.5\nb c,-2\na,3\n",
        "arm,y\na,1.5\narm,y\nb c,-2\na,3\n",
        "arm,y\na,1.5\nb c,-2\na,3\nTotal,2.5\n",
        "arm,y\na,1.5\nb c,-2\na,3\n\nMean,0.83\nSD,2.57\n",
        "arm,y\na,1.5\nb c,-2\na,3\n\nSource: the lab\n",
        "```csv\narm,y\na,1.5\nb c,-2\na,3\n```\n",
        "\ufeffarm,y\na,1.5\nb c,-2\na,3\n",
    ],
)
def test_text_as_people_save_it_gives_the_clean_result(text, columns):
    assert by_arm(read(text, **columns)) == CLEAN


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *[("Café", encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")],
        ("Первый вариант раствора для опыта", "cp1251"),
        ("これは日本語のテストです", "cp932"),
    ],
)
def test_encodings(name, encoding):
    assert by_arm(read(f"arm,y\n{name},1\n".encode(encoding), **LONG)) == {name: [1]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("arm,y\n", "no rows"),
        ("arm,y\na,1\nb,2,5\n", 'row 3: "5" lies beyond'),
        ("arm,y\n" + "a,1\n" * 200 + "b,2,5\n", 'row 202: "5" lies beyond'),
        ('arm,y\n"a,1\nb,2\n', "row 2: a quotation mark"),
        ('arm,y\n"a,1\nb,2\n"c",3\n', "row 2: a quotation mark"),
        ("arm y z\na 1 2\nb 2\nc 1 2\n", "row 3 has fewer cells"),
        ("arm,y,y\na,1,2\n", '2 columns named "y"'),
        ("arm,y\na,1\0\n", "row 2: a NUL"),
        (b"\xd0\xcf\x11\xe0", "old or password-protected"),
        ('{"arm": "a", "y": 1}\n{"arm": "a", "y": }', "line 2: this is not valid JSON"),
        ('{"arm": "a", "y": 1}\n\n{"arm": "a", "y": "x"}', 'row 3: "y" is "x"'),
        ('[{"arm": "a", "y": 1, "y": 2}]', 'key "y" twice'),
        ("[" * 100_000, "nested too deeply"),
        ("arm,y\n" + "a,1\n" * 5000 + "," * 50_000, "nearly all empty"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_a_broken_file_is_refused_with_its_place(content, message):
    assert message in refusal(content, **LONG)


def test_a_slip_after_a_gap_is_not_taken_for_the_header():
    assert 'row 4: "y" is "oops"' in refusal("arm,y\na,1\n\nb,oops\nc,2\n")


def test_one_column_with_decimal_commas():
    assert by_arm(read("a\n1,5\n2,5\n", wide=True)) == {"a": [1.5, 2.5]}


def test_a_header_written_as_a_comment():
    assert by_arm(read("# a b\n1 2\n3 4\n", wide=True)) == {"a": [1, 3], "b": [2, 4]}


def test_headers_that_look_like_patterns_are_names():
    assert by_arm(read("^a$,*\n1,2\n", wide=True)) == {"^a$": [1], "*": [2]}
    assert by_arm(read("^a$,*,y\np,q,2\n", arm_column="^a$,*", value_column="y", key_column="*")) == {"p / q": [2]}


def test_inch_marks_do_not_swallow_rows():
    assert by_arm(read('arm,y\n5" pipe,1\nb,2\n6" pipe,3\n', **LONG)) == {'5" pipe': [1], "b": [2], '6" pipe': [3]}


def test_rows_are_numbered_as_in_a_spreadsheet():
    assert read('Title\n\narm,y\n"a\nb",1\n\nc,2\n', **LONG).rows.tolist() == [4, 6]


def test_an_arm_named_like_a_summary_is_kept():
    found = read("arm,y\nzero,1\nknn,2\nmode,2\nmean,7\n", **LONG)
    assert found.names == ["zero", "knn", "mode", "mean"]
    assert "Row 5 was read as data" in found.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        '[{"arm": 1.10, "y": 1}, {"arm": "007", "y": 2}, {"arm": 1.10, "y": null}]',
        '{"arm": 1.10, "y": 1}\n{"y": 2, "arm": "007"}\n{"arm": 1.10}\n',
        '```jsonl\n{"arm": 1.10, "y": 1}\n{"y": 2, "arm": "007"}\n{"arm": 1.10}\n```',
        '{"arm": [1.10, "007", 1.10], "y": [1, 2, NaN]}',
        '{"arm": {"0": 1.10, "1": "007", "2": 1.10}, "y": {"0": 1, "1": 2}}',
        '{"version": 1, "rows": [{"arm": 1.10, "y": 1}, {"arm": "007", "y": 2}, {"arm": 1.10}]}',
        '[["arm", "y"], [1.10, 1], ["007", 2], [1.10]]',
    ],
)
def test_json_numbers_keep_their_spelling_as_names(text):
    found = read(text, **LONG)
    assert (by_arm(found), found.missing) == ({"1.10": [1], "007": [2]}, 1)


@pytest.mark.parametrize(
    "frame",
    [
        pl.DataFrame({"arm": [7, 8, 7], "y": [0.1, 1.234, float("nan")]}),
        pd.DataFrame({"arm": [7.0, 8.0, 7.0], "y": [0.1, 1.234, None]}),
        pd.DataFrame({"arm": pd.Categorical(["7", "8", "7"]), "y": pd.array([0.1, 1.234, None], dtype="Float64")}),
        pd.DataFrame({"arm": ["7", "8", "7"], "y": ["0.1", 1.234, pd.NA]}).set_index("arm"),
    ],
)
def test_frames(frame):
    found = read_observations(frame, **LONG)
    assert (by_arm(found), found.missing) == ({"7": [0.1], "8": [1.234]}, 1)


def test_a_mapping_keeps_its_names_and_may_be_ragged():
    found = read_observations({"id": [1, 2, None], "ID": iter([1]), " x": []})
    assert (by_arm(found), found.missing) == ({"id": [1, 2], "ID": [1], " x": []}, 1)


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"arm,y\na,1\n")))
    assert by_arm(read_observations("-")) == {"a": [1]}


def test_files_past_the_limits_are_refused(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(grid.MOST_BYTES + 1)
    with pytest.raises(ga.InputError, match="more than 500 MB"):
        read_observations(tmp_path / "big.csv")
    assert "10,000,000 rows" in refusal(b"arm,y\n" + b"a,1\n" * 10_000_200)
    assert "100,001 arms" in refusal("arm,y\n" + "".join(f"a{arm},1\n" for arm in range(100_001)), **LONG)
    assert "row 3: The name" in refusal(f"arm,y\na,1\n{'b' * 1001},2\n", **LONG)


def test_text_that_was_written_to_be_harmless_comes_back_unchanged():
    names = ["=cmd()", "'=x", "'plain", "-1", "@a", " b ", "<script>", "\x1b[31m", "a\r\nb", "c\rd"]
    text = csv_text(pl.DataFrame({"trial": range(len(names)), "arm": names}))
    assert load_table(Upload("t.csv", text.encode()), expect=["trial"]).frame["arm"].to_list() == names


NAMES = st.sampled_from(["007", "1.10", "NA", "None", "1e3", "TRUE"]) | st.text('xzé7 ,;|"\t\n', min_size=1, max_size=6)
TABLES = st.dictionaries(
    NAMES.filter(lambda name: name == " ".join(name.split()) != ""),
    st.lists(st.integers(-(10**7), 10**7).map(lambda cents: cents / 100), min_size=1, max_size=4),
    min_size=2,
    max_size=4,
)


def laid_out(arms, shape):
    apart = {"similar_names": "keep"}  # "7" and "7;" may both be drawn
    if shape == "long":
        return [["arm", "y"], *([name, value] for name in arms for value in arms[name])], LONG | apart
    padded = [[name, *values, *[None] * (4 - len(values))] for name, values in arms.items()]
    rows = [["arm", "r1", "r2", "r3", "r4"], *padded]
    if shape == "across":
        return rows, {"wide": True, "arm_column": "arm"} | apart
    return [list(row) for row in zip(*rows, strict=True)], {"wide": True, "ignore": "arm"} | apart


@pytest.mark.slow
@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(
    arms=TABLES,
    shape=st.sampled_from(["long", "across", "down"]),
    separator=st.sampled_from(",;\t|"),
    mark=st.sampled_from(".,"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be"]),
    title=st.sampled_from([[], [["Screen of March"], []]]),
)
def test_random_tables_in_random_dialects_read_back(arms, shape, separator, mark, quoting, ending, encoding, title):
    rows, columns = laid_out(arms, shape)
    text = io.StringIO(newline="")
    csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=ending).writerows(
        [str(cell).replace(".", mark) if isinstance(cell, float) else cell for cell in row] for row in title + rows
    )
    assert by_arm(read(text.getvalue().encode(encoding), **columns)) == arms


@pytest.mark.slow
@settings(derandomize=True, deadline=None, max_examples=30, database=None)
@given(arms=TABLES, shape=st.sampled_from(["long", "across", "down"]))
def test_random_tables_read_back_from_workbooks_and_json(arms, shape):
    rows, columns = laid_out(arms, shape)
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(content)
    assert by_arm(read(content.getvalue(), **columns)) == arms
    lines = "\n".join(json.dumps(dict(zip(rows[0], row, strict=True))) for row in rows[1:])
    assert by_arm(read(lines, **columns)) == arms


def cells_of(content, **options):
    (found,) = grids(Upload("t.csv", content), sheet=None, expect=(), **options)
    return found


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        (["mąka żytnia", "gęsty słód", "śruta"], "cp1250"),
        (["žlutý ječmen", "pšenice", "řepka"], "cp1250"),
        (["Größe", "Müller", "Weiß"], "cp1252"),
        (["crème brûlée", "Gruyère", "façade"], "cp1252"),
    ],
)
def test_a_code_page_is_guessed_and_said(names, encoding):
    found = read(("arm;y\r\n" + "".join(f"{name};1,5\r\n" * 4 for name in names)).encode(encoding), **LONG)
    assert found.names == names
    assert "was guessed" in found.notes[0]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_down_counts(encoding):
    assert read(("arm,y\n" + "a,1\n" * 60_000 + "Müller,2\n").encode(encoding), **LONG).names == ["a", "Müller"]


def test_a_stated_encoding_overrides_the_guess():
    content = "arm,y\nœ,1\n".encode("mac-roman")
    found = cells_of(content, encoding="mac-roman")
    assert (found.cells.row(1), found.notes) == (("œ", "1"), [])
    for encoding, message in [("utf-8", 'is not "utf-8" text'), ("klingon", "not known"), ("hex", "not known")]:
        with pytest.raises(ga.InputError, match=message):
            cells_of(content, encoding=encoding)


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "a picture"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF\0", "a picture"),
        (b"GIF89a\1\0\1\0", "a picture"),
        (b"%PDF-1.4\n", "a PDF file"),
        (b"\x1f\x8b\x08\0", "compressed"),
        (b"SQLite format 3\0", "a database"),
    ],
)
def test_other_files_are_called_what_they_are(content, kind):
    assert f"is {kind}." in refusal(content)


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.text('a,"\n', max_size=14))
def test_quotes_are_read_as_the_csv_module_reads_them(body):
    text = "sep=,\n" + body
    try:
        expected = list(csv.reader(io.StringIO(body), strict=True))
    except csv.Error:
        with pytest.raises(ga.InputError, match="quotation mark"):
            cells_of(text.encode())
        return
    filled = [{at: cell for at, cell in enumerate(row) if cell} for row in expected]
    rows = cells_of(text.encode()).cells.rows()[1:]
    assert [{at: cell for at, cell in enumerate(row) if cell is not None} for row in rows] == filled
