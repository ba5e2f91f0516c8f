import pytest

import goodarm as ga
from goodarm.tables import read_arms
from tests.support.tables import by_arm, read, refusal, upload


def instance(tmp_path, text, **columns):
    (tmp_path / "t.csv").write_text(text)
    return ga.Instance.from_data(tmp_path / "t.csv", **columns)


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("arm,y\n007,1\nNA,5\n007,3\nNA,7\n", {"arm_column": "arm", "value_column": "y"}),
        ("n,007,NA\n1,1,5\n2,3,7\n", {"wide": True, "ignore": "n"}),
        ("arm,r1,r2\n007,1,3\nNA,5,7\n", {"wide": True, "arm_column": "arm"}),
    ],
)
def test_every_shape_gives_the_same_arms(tmp_path, text, columns):
    arms = instance(tmp_path, text, **columns)
    assert (arms.names, arms.means.tolist(), arms.outcome) == (["007", "NA"], [2, 6], ga.Bounded(1, 7))


def test_a_value_that_is_no_number_is_refused_with_its_row(tmp_path):
    with pytest.raises(ga.InputError, match=r'row 3: .*"oops"'):
        instance(tmp_path, "arm,y\na,1\na,oops\n", arm_column="arm", value_column="y")


def test_several_columns_join_into_one_name_and_the_rest_travels_with_it(tmp_path):
    (tmp_path / "arms.csv").write_text("ligand,base,cost\nXPhos,MTBD,3\n")
    assert read_arms(tmp_path / "arms.csv", arm_column="ligand,base")[0]["XPhos / MTBD"]["cost"] == "3"


def test_a_list_of_arms_has_one_name_a_line():
    assert list(read_arms(upload("007\r\n\r\n a, b \r\nNA".encode("utf-16")))[0]) == ["007", "a, b", "NA"]
    with pytest.raises(ga.InputError, match=r"row 3: .* twice"):
        read_arms(upload("a\nb\na\n"))


def test_counts_are_never_expanded():
    found = read('arm,good,bad\na,"3,000,000,000",0\nb,1,2\n', counts={"good": 3, "bad": 1})
    assert (found.arms.tolist(), found.values.tolist()) == ([0, 1, 1], [3, 3, 1])
    assert found.times.tolist() == [3 * 10**9, 1, 2]


def test_an_empty_count_is_zero_and_a_count_has_no_decimals():
    found = read("arm;good;bad\na;1.200;\n", counts="good=3,bad=1")
    assert found.times.tolist() == [1200]
    assert "Read 1 empty count as 0, first in row 2." in found.notes


def test_remarks_and_dates_beside_a_wide_table_are_no_arms():
    found = read("when,a,b,Remarks\n2024-01-02,1,NA,\n2024-01-01,2,NA,checked\n", wide=True)
    assert (by_arm(found), found.periods.tolist()) == ({"a": [1, 2], "b": []}, [1, 0])
    assert '"when", "Remarks"' in found.notes[0]


def test_spellings_that_look_alike_are_one_arm():
    assert by_arm(read("arm,y\nCafé x,1\nCafe\u0301\xa0x ,2\n")) == {"Café x": [1, 2]}


def test_successes_and_totals():
    found = read("arm,k,n\na,1,3\nb,,\na,1,1\n", successes_column="k", total_column="n", outcome=ga.Binary())
    assert (by_arm(found), found.missing) == ({"a": [1, 0, 0, 1], "b": []}, 1)


def test_picked_columns_are_named():
    found = read("id,date,model,score\n1,2024-01-02,a,5\n2,2024-01-01,b,6\n")
    assert found.notes == ['Took the arms from "model" and the results from "score".']


def test_a_column_whose_name_holds_a_comma_wins():
    assert read('a,b,"a,b",y\np,q,r,1\n', arm_column="a,b", value_column="y").names == ["r"]


RATES = {"successes_column": "k", "total_column": "n"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("arm,x,y\na,1,2\n", {}, "--value-column"),
        ("p,q,y\na,b,2\n", {}, "--arm-column"),
        ("p,q\n1,2\n", {}, "--wide"),
        ("a,1\nb,2\n", {}, "no header"),
        ("a,pass\nb,fail\na,fail\n", {}, "no header"),
        ("a,1\nb,2\na,3\n", {"wide": True, "arm_column": "a"}, "no header"),
        ("arm,y\na,1\n", {"value_column": "yy"}, 'Did you mean "y"'),
        ("arm,y\na,1\n", {"value_column": "y", "wide": True}, "--value-column and --wide cannot be used together"),
        ("arm,y\na,1\n,2\n", {}, "row 3: the arm has no name"),
        ("arm,y\nab,1\nAB,2\n", {}, 'row 3: "AB" and "ab" differ only in case. To go on, give --similar-names'),
        ("arm,y\na,1\na Total,1\nb,2\n", {}, "row 3"),
        ("p,q,y\na / b,c,1\na,b / c,2\n", {"arm_column": "p,q"}, "join into one name"),
        ("t,a\n1,7\n2,7\n3,7\n4,7\n5,7\n", {"wide": True}, "--ignore"),
        ("arm,r1,r2,Mean\na,1,3,2\n", {"wide": True, "arm_column": "arm"}, "--ignore"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", {"wide": True}, 'row 2: "2" lies beyond'),
        ("arm,y\na,5\na,no\n", {}, "not binary"),
        ("a,a\n1,2\n", {"wide": True}, "2 columns"),
        ("a,b\n1,2\n3,4\n5,6\n9,12\n", {"wide": True}, "row 5 may be the sum"),
        ("arm,k,n\na,n/a,3\n", {"counts": "k=1,n=2"}, 'row 2: "k" is "n/a"'),
        ("a,b\n1,5 mg\n2,6 mg\n", {"wide": True}, 'row 2: "b" is "5 mg"'),
        ("arm,k,n\na,4,3\n", RATES, "row 2: 4 successes"),
        ("arm,k,n\na,,3\n", RATES, "row 2 has only one"),
        ("arm,k,n\na,0.5,3\n", RATES, "not a count"),
        ("arm,k,n\na,50%,100\n", RATES, "not a count"),
        ("arm,k,n\na,1,1e30\n", RATES, "too large"),
        ("arm,k,n\na,1,3\n", {"counts": "k=1,n"}, "--counts is"),
        ("arm,k,n\na,1,3\n", {"counts": "k=1,n=2", "outcome": ga.Binary()}, "results of 2"),
        ("id,arm,y\n1,a,1\n,a,2\n", {"key_column": "id"}, 'row 3: the key "id" is empty'),
        ("id,arm,y\n1,a,1\n1,a,2\n", {"key_column": "id"}, "rows 2 and 3"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_mend(text, columns, message):
    assert message in refusal(text, **columns)


def test_similar_names_are_merged_or_kept_as_asked():
    text = "arm,y\nab,1\nAB,2\nab ,3\n"
    assert by_arm(read(text, similar_names="merge")) == {"ab": [1, 2, 3]}
    assert by_arm(read(text, similar_names="keep")) == {"ab": [1], "AB": [2], "ab ": [3]}


def test_keys_stay_when_a_file_grows_and_is_reordered():
    columns = {"wide": True, "arm_column": "arm", "key_column": "day"}
    before = read("day,arm,r1,r2\n1,a,10,11\n1,b,12,\n", **columns)
    after = read("arm,R2,R1,day\na,15,14,2\nb,13,12,1\na,11,10,1\n", **columns)
    known = dict(zip(after.keys, after.values, strict=True))
    assert (len(known), [known[key] for key in before.keys]) == (6, [10, 11, 12])


def test_unused_columns_travel_with_each_result():
    found = read("arm,y,who\na,1,x\na,,y\nb,2,\n", arm_column="arm", value_column="y", keep_extra=True)
    assert found.extra == {"who": ["x", None]}


@pytest.mark.parametrize(
    ("name", "cells", "ranks"),
    [
        ("when", ["2024-02-01", "2024-01-15", "2024-02-01"], [1, 0, 1]),
        ("when", ["01/02/2024", "15/01/2024", "02/02/2024"], [1, 0, 2]),
        ("Plate", ["P10", "P9", "P1"], [2, 1, 0]),
        ("day", ["Mon", "Tue", "Mon"], [0, 1, 0]),
        ("who", ["1", "2", "3"], None),
    ],
)
def test_periods_rank_the_rows_in_time(name, cells, ranks):
    text = f"{name},arm,y\n" + "".join(f"{cell},a,1\n" for cell in cells)
    periods = read(text, arm_column="arm", value_column="y").periods
    assert (periods if periods is None else periods.tolist()) == ranks


def test_a_table_of_frequencies_is_not_taken_for_one_result_a_row():
    text = "arm,value,Count\na,1,10\na,0,990\n"
    assert '"Count" may say how often' in refusal(text)
    assert by_arm(read(text, ignore="count")) == {"a": [1, 0]}
