import datetime
import io
import re
import struct
import zipfile

import openpyxl
import pytest
import xlsxwriter

import goodarm as ga
from goodarm.tables import read_arms
from tests.support.tables import by_arm, read, refusal, upload

LONG = {"arm_column": "arm", "value_column": "y"}


def workbook(*rows, formats=(), merge=None, cells=(), before=None):
    book, content = openpyxl.Workbook(), io.BytesIO()
    sheet = book.active
    for row in (("arm", "y"), *rows):
        sheet.append(row)
    for address, code in dict(formats).items():
        sheet[address].number_format = code
    for address, value in dict(cells).items():
        sheet[address] = value
    if merge:
        sheet.merge_cells(merge)
    if before:
        other = book.create_sheet("Other", 0)
        for row in before:
            other.append(row)
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize("code", ["0%", "0.0%", "0.00%", "[Red]0.0\\ %"])
def test_a_percent_cell_never_passes_for_its_fraction(code):
    content = workbook(("a", 0.528), formats={"B2": code})
    assert by_arm(read(content, outcome=ga.Bounded(0, 100))) == {"a": [52.8]}
    assert by_arm(read(content, outcome=ga.Bounded(0, 1))) == {"a": [0.528]}
    assert "--percent" in refusal(content, outcome=ga.Normal())


def test_a_quoted_percent_sign_does_not_scale():
    assert by_arm(read(workbook(("a", 52.8), formats={"B2": '0.0"%"'}))) == {"a": [52.8]}


def test_numbers_as_names_are_spelled_as_shown_and_values_are_not_rounded():
    content = workbook((7, 1.2345), (7, 2), (1.1, 3), formats={"A3": "000", "A4": "0.00", "B2": "0.00"})
    assert by_arm(read(content, **LONG)) == {"7": [1.2345], "007": [2], "1.10": [3]}


def test_merged_cells_repeat_a_name_but_not_a_result():
    assert by_arm(read(workbook(("a", 1), (None, 2), merge="A2:A3"), **LONG)) == {"a": [1, 2]}
    assert by_arm(read(workbook(("a", 1), ("b", None), merge="B2:B3"), **LONG)) == {"a": [1], "b": []}


@pytest.mark.parametrize(
    ("cell", "message"),
    [("#DIV/0!", "error"), ("=1+1", "never worked out"), (datetime.date(2024, 1, 5), "a date")],
)
def test_a_cell_without_a_number_is_refused(cell, message):
    refused = refusal(workbook(("a", 1), ("a", cell)), **LONG)
    assert "row 3" in refused
    assert message in refused


def test_a_formula_is_read_only_if_its_result_was_stored():
    def saved(*result):
        content = io.BytesIO()
        with xlsxwriter.Workbook(content) as book:
            sheet = book.add_worksheet()
            sheet.write_column("A1", ["arm", "a"])
            sheet.write("B1", "y")
            sheet.write_formula("B2", "=1+1", None, *result)
        return content.getvalue()

    assert by_arm(read(saved(2), **LONG)) == {"a": [2]}
    assert "never worked out" in refusal(saved(), **LONG)


def test_a_stored_number_is_not_regrouped_by_text_beside_it():
    assert "row 2" in refusal(workbook(("a", 1.234), ("a", "2,5")), **LONG)


def test_the_sheet_is_picked_only_if_it_alone_fits():
    found = read(workbook(("a", 1), before=[("Read me first",)]))
    assert by_arm(found) == {"a": [1]}
    assert 'sheet "Sheet"' in found.notes[0]
    twins = workbook(("a", 1), before=[("arm", "y"), ("b", 2)])
    assert "--sheet" in refusal(twins, **LONG)
    assert by_arm(read(twins, sheet="other")) == {"b": [2]}
    assert 'Did you mean "Other"' in refusal(twins, sheet="Othr")


def test_arms_come_from_a_sheet():
    assert read_arms(upload(workbook(("total", 1), (7, 2))), arm_column="ARM")[0]["7"] == {"arm": "7", "y": "2"}


def test_one_far_away_cell_is_refused():
    assert "stray cells" in refusal(workbook(("a", 1), cells={"XFD1048576": 1}))


@pytest.mark.parametrize(("stated", "message"), [(3 * 10**9, "unpacks to more than 500 MB"), (10, "damaged")])
def test_the_unpacked_size_is_limited_and_cannot_be_understated(stated, message):
    content = bytearray(workbook(("a", 1)))
    entry = content.rindex(b"xl/worksheets/sheet1.xml") - 46  # the fixed part of its entry in the zip's directory
    struct.pack_into("<I", content, entry + 24, stated)
    assert message in refusal(bytes(content))


def test_one_long_text_in_many_cells_counts_towards_the_limit():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        book.add_worksheet().write_column("A1", ["x" * 32_000] * 16_000)
    assert "unpacks to more than 500 MB" in refusal(content.getvalue())


def test_other_archives_and_cut_off_workbooks_are_refused():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("t.csv", "arm,y\n")
    assert "not an xlsx" in refusal(content.getvalue())
    assert "damaged" in refusal(workbook(("a", 1))[:2000])


def rewritten(content, part, old, new):
    source, changed = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO()
    with zipfile.ZipFile(changed, "w") as archive:
        for name in source.namelist():
            data = source.read(name)
            if name.endswith(part):
                data, changes = re.subn(old, new, data)
                assert changes
            archive.writestr(name, data)
    return changed.getvalue()


@pytest.mark.parametrize(("asked", "refused"), [(b"true", True), (b"1", True), (b"false", False), (b"0", False)])
def test_a_formula_of_zero_counts_unless_the_workbook_asks_to_be_recalculated(asked, refused):
    content = rewritten(workbook(("a", 1), ("a", "=1-1")), "sheet1.xml", rb"<v ?/>|<v></v>", b"<v>0</v>")
    content = rewritten(content, "workbook.xml", rb'(?<=fullCalcOnLoad=")1', asked)
    if refused:
        assert "never worked out" in refusal(content, **LONG)
    else:
        assert by_arm(read(content, **LONG)) == {"a": [1, 0]}


@pytest.mark.parametrize(
    ("days", "code"), [(-1e12, "yyyy-mm-dd"), (-1e12, "mm-dd-yy"), (-1e300, "h:mm"), (1e12, "[h]:mm:ss")]
)
def test_an_impossible_date_is_refused_with_its_cell(days, code, capfd):
    assert "row 2: column C" in refusal(workbook(("a", 1, days), formats={"C2": code}), **LONG)
    assert not capfd.readouterr().err


def test_a_huge_number_is_no_date():
    assert by_arm(read(workbook(("a", -1e12), formats={"B2": '[Red]0.0E+00 "days"'}), **LONG)) == {"a": [-1e12]}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (rb' r="\w+"', b""),
        (
            rb"<(/?)(?=\w)(.*?)(?:xmlns(?==))?(?=[>=])",
            lambda tag: b"<%bx:%b" % (tag[1], tag[0][1 + len(tag[1]) :].replace(b"xmlns", b"xmlns:x")),
        ),
        (rb"</worksheet>", b'<extLst><ext xmlns:xm="urn:x"><xm:f>A1:A2</xm:f></ext></extLst></worksheet>'),
    ],
    ids=["no addresses", "prefixes", "validation"],
)
def test_a_sheet_as_other_programs_write_it(old, new):
    content = rewritten(workbook(("a", 0.528), ("b", 7), formats={"B2": "0%"}), "sheet1.xml", old, new)
    assert by_arm(read(content, outcome=ga.Bounded(0, 100), **LONG)) == {"a": [52.8], "b": [7]}


@pytest.mark.parametrize(
    ("parts", "kind"),
    [
        ({"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": ""}, "spreadsheet (ods)"),
        ({"word/document.xml": ""}, "a Word document"),
        ({"xl/workbook.bin": ""}, "an xlsb workbook"),
        ({"t.csv": "arm,y\n"}, "a zip archive"),
        ({}, "a zip archive"),
    ],
)
def test_other_zips_are_called_what_they_are(parts, kind):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    assert kind in refusal(content.getvalue())
