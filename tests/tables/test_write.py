import csv
import io

import polars as pl
import pytest

from goodarm.errors import InputError
from goodarm.tables.write import csv_text, write_table

TABLE = pl.DataFrame({"arm": ["a"]})


@pytest.mark.parametrize(
    ("cell", "written"),
    [
        *((cell, f"'{cell}") for cell in ("=1+1", "+A1", "-1+2", "@SUM(A1)", " =1", "\tx", "\r=1", "'=1")),
        *((cell, cell) for cell in ("-1.5", "+2e-3", "a=b", "it's", 'a,"b"\nc')),
    ],
)
def test_only_what_a_spreadsheet_would_run_gets_an_apostrophe(cell, written):
    text = csv_text(pl.DataFrame({cell: [cell]}))
    assert list(csv.reader(io.StringIO(text, newline=""))) == [[written], [written]]


@pytest.mark.parametrize(("name", "content"), [("a", b"arm\na\n"), ("é", b"\xef\xbb\xbfarm\n\xc3\xa9\n")])
def test_a_file_has_a_byte_order_mark_only_if_it_needs_one(tmp_path, name, content):
    write_table(pl.DataFrame({"arm": [name]}), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == content


@pytest.mark.parametrize(("name", "cause"), [("old.csv", "exists"), ("no/out.csv", "folder"), ("out.ods", "CSV")])
def test_a_bad_name_is_refused_and_nothing_is_written(tmp_path, name, cause):
    (tmp_path / "old.csv").write_text("kept")
    with pytest.raises(InputError, match=cause):
        write_table(TABLE, tmp_path / name)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["kept"]
