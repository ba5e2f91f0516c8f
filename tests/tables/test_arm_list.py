"""Arms that are pasted or uploaded with no word on how to read them."""

import io

import pytest
import xlsxwriter

from goodarm.tables import Upload
from goodarm.tables.arm_list import read_arm_list


def read(text, name="Arms", **choices):
    return read_arm_list(Upload(name, text.encode()), **choices)


@pytest.mark.parametrize(
    ("text", "arms", "costs"),
    [
        ("XPhos\r\n\r\n SPhos \r\n", ["XPhos", "SPhos"], None),
        ("XPhos, SPhos,RuPhos", ["XPhos", "SPhos", "RuPhos"], None),
        ("""["low, wet", 'high']""", ["low, wet", "high"], None),
        ("[Pd]Cl2; 3'-OH; [Ni]", ["[Pd]Cl2", "3'-OH", "[Ni]"], None),
        ("only one", ["only one"], None),
        ("low dose\nhigh dose\nno dose", ["low dose", "high dose", "no dose"], None),
        ("dose 10\ndose 20\ndose 30", ["dose 10", "dose 20", "dose 30"], None),
        ("30\n10\n20", ["30", "10", "20"], None),
        ("2,6-lutidine\n1,4-dioxane", ["2,6-lutidine", "1,4-dioxane"], None),
        ("water\nN,N-dimethylformamide\n1,4-dioxane", ["water", "N,N-dimethylformamide", "1,4-dioxane"], None),
        ("N,N-dimethylformamide\nwater\nethanol", ["N,N-dimethylformamide", "water", "ethanol"], None),
        ("N,N-dimethylformamide\n1,4-dioxane", ["N,N-dimethylformamide", "1,4-dioxane"], None),
        ("Treatment\nControl", ["Treatment", "Control"], None),
        ("Control, no salt\nLow, 1 g\nHigh, 5 g", ["Control, no salt", "Low, 1 g", "High, 5 g"], None),
        ("a; hot\nb; cold", ["a; hot", "b; cold"], None),
        ("a\t\n\tb\t\n", ["a", "b"], None),
        ("model\tcost\nsmall\t0.03\nlarge\t0.5", ["small", "large"], {"small": 0.03, "large": 0.5}),
        ("No\tLigand\tPrice (€)\n1\tXPhos\t1,5\n2\tSPhos\t2", ["XPhos", "SPhos"], {"XPhos": 1.5, "SPhos": 2}),
        ("ligand\tbase\nX\tp\nX\tq\nS\tp", ["X / p", "X / q", "S / p"], None),
        ("note\tarm\nfirst\ta\nsecond\tb", ["a", "b"], None),
    ],
)
def test_the_likeliest_reading_loses_no_arm_and_invents_none(text, arms, costs):
    found = read(text)
    assert (list(found.arms), found.costs, found.refusal) == (arms, costs, None)


@pytest.mark.parametrize("text", ["small\t0.03\nlarge\t0.5", "a\tx\t$3\nb\ty\t$4"])
def test_a_table_without_headings_does_not_lose_its_first_arm_to_them(text):
    found = read(text)
    assert found.arms == {}
    assert "Put a row of headings above it" in found.refusal
    assert list(read(text, heading=False).arms) == [line.split("\t")[0] for line in text.splitlines()]


@pytest.mark.parametrize("name", ["Arms", "arms.csv"])
@pytest.mark.parametrize("first", ["Condition", "Name", "Treatment"])
def test_the_first_line_of_a_list_is_a_heading_only_when_it_is_said_to_be(first, name):
    assert list(read(f"{first}\na\nb", name).arms) == [first, "a", "b"]
    found = read(f"{first}\na\nb", name, heading=True)
    assert (found.heading, list(found.arms)) == (first, ["a", "b"])


def test_commas_make_columns_in_a_csv_file_and_are_offered_as_columns_in_pasted_lines():
    text = 'model,cost\n"small, fast",0.03\nlarge,0.5'
    assert read(text, "m.csv").costs == read(text, shape="table").costs == {"small, fast": 0.03, "large": 0.5}
    assert (read(text).could_be_table, read("a, b\nc").could_be_table) == (True, False)
    assert len(read(text, "m.csv", shape="list").arms) == 3
    assert list(read('"low, wet"\r\n"5"" pot"\r\ndry', "m.csv").arms) == ["low, wet", '5" pot', "dry"]


def test_each_guess_can_be_overruled():
    text = "model,size,cost,tokens\nsmall,7B,1,30\nlarge,70B,2,40".replace(",", "\t")
    assert read(text, arm_columns=["size"], cost_column="tokens").costs == {"7B": 30, "70B": 40}
    assert read(text, cost_column="").costs is None
    assert read(text).arms["small"] == {"model": "small", "size": "7B", "cost": "1", "tokens": "30"}
    assert list(read("a,b", shape="list").arms) == ["a,b"]
    assert list(read("ligand\nXPhos", shape="table").arms) == ["XPhos"]
    assert list(read("name\t2024\na\t1\nb\t2", heading=True).arms) == ["a", "b"]


def test_a_refused_table_still_offers_its_columns():
    found = read("model,cost\nsmall,ask us\nlarge,2", "m.csv")
    assert (found.arms, found.columns, found.cost_column) == ({}, ["model", "cost"], "cost")
    assert "row 2" in found.refusal


def test_a_workbook_offers_its_sheets_and_takes_costs_from_the_chosen_one():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        book.add_worksheet("Empty")
        for name, cost in (("May", 1), ("June", 2)):
            sheet = book.add_worksheet(name)
            for at, row in enumerate([["arm", "cost"], ["a", cost], ["b", 5]]):
                sheet.write_row(at, 0, row)
    upload = Upload("arms.xlsx", content.getvalue())
    first = read_arm_list(upload)
    assert (first.sheets, first.sheet, first.costs) == (["May", "June"], "May", {"a": 1, "b": 5})
    assert read_arm_list(upload, sheet="June").costs == {"a": 2, "b": 5}


def test_lines_of_levels_are_a_grid_and_arms_named_by_their_settings_are_not():
    read = read_arm_list(Upload("Arms", b"base = MTBD, BTMG\n\ncelsius=60,80\n"))
    assert (read.shape, len(read.arms), read.arms["BTMG / 60"]) == ("grid", 4, {"base": "BTMG", "celsius": 60})
    for names in (b"lr=0.1\nlr=0.2", b"a=1\nb=2", b"lr=0.1, depth=3\nrate=0.2, depth=3"):
        assert read_arm_list(Upload("Arms", names)).shape != "grid"
