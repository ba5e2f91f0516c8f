import pytest

import goodarm as ga
from goodarm.tables import read_arms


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
    assert read_arms(tmp_path / "arms.csv", arm_column="ligand,base")["XPhos / MTBD"]["cost"] == "3"
