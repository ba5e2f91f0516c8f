import pytest

from tests.support.tables import by_arm, read, refusal

LONG = {"arm_column": "arm", "value_column": "y"}
SIGNS = "C|C++ C|C# 1.5|15 1-5|15 1_5|15 .5|5 -1|1 A|A- A+|A- A|A* 5|5' 5|5% 102|10² a|á か|が Buy|Buy! .|.. 7|007"


def table(first, second):
    return f"arm\ty\n{first}\t1\n{second}\t2\n{first}\t3\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("XPhos", "XPhos."),
        ("XPhos", "xphos ,"),
        ("XPhos", "'XPhos'"),
        ("XPhos", "X-Phos"),
        ("XPhos", "**XPhos**"),
        ("XPhos", "<b>XPhos</b>&nbsp;"),
        ("XPhos", "\x1b[32mXPhos\x1b[0m"),
        ("KB20", "ＫＢ２０"),
        ("KB20", "KB 20"),
        ("KB20", "КВ20"),
        ("short-form", "short_form"),
        ("1-5", "1–5"),
        ("5 µM", "5μM"),
        ("CO2", "CO₂"),
        ("Müller", "Muller"),
        ("Pd/C", "Pd / C"),
        ("baker's", "baker’s"),
    ],
)
def test_a_slip_of_typing_invents_no_arm(first, second):
    assert "--similar-names merge" in refusal(table(first, second), **LONG)
    assert by_arm(read(table(first, second), similar_names="merge", **LONG)) == {first: [1, 2, 3]}
    assert by_arm(read(table(first, second), similar_names="keep", **LONG)) == {first: [1, 3], second: [2]}


@pytest.mark.parametrize("pair", SIGNS.split())
def test_names_that_differ_in_a_sign_are_two_arms(pair):
    first, second = pair.split("|")
    assert by_arm(read(table(first, second), **LONG)) == {first: [1, 3], second: [2]}


def test_a_minus_sign_after_a_space_counts():
    assert read(table("shift 1", "shift -1"), **LONG).names == ["shift 1", "shift -1"]


def test_an_invisible_mark_is_no_part_of_a_name():
    assert by_arm(read(table("XPhos", "X\u200bPhos\ufeff"), **LONG)) == {"XPhos": [1, 2, 3]}


def test_every_merged_spelling_is_told_or_counted():
    found = read("arm,y\nab,1\nAB,1\nAb,1\naB,1\nab.,1\na-b,1\n", similar_names="merge", **LONG)
    assert found.notes[-1] == "Joined 2 more spellings to similar names."
