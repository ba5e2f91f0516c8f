import subprocess
import sys

import pytest

import goodarm as ga
from goodarm.tables import Upload
from tests.support.tables import read_observations, read_several

HEADER = "arm,price,value\n"


def file(rows, name="a.csv"):
    return Upload(name, (HEADER + rows).encode())


def test_a_cost_may_stand_once_or_in_every_row_and_bear_a_sign():
    seen = read_observations(file("a,$0.50,1\na,,0\nb,$2,1\nb,$2.00,1\nc,0,1\n"), cost_column="price")
    assert seen.costs == {"a": 0.5, "b": 2, "c": 0}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,1,1\nb,NA,0\n", 'row 3: "b" has no cost'),
        ("a,1,1\nb,-$2,0\n", "row 3: the cost is -2"),
        ("a,1,1\nb,2,0\na,3,1\n", 'rows 2 and 4: "a" costs both 1 and 3'),
        ("a,$1,1\nb,2 €,0\n", "one currency"),
        ("a,1,1\nb,free,0\n", 'row 3.*"free".*Give a number'),
    ],
)
def test_refusals(rows, message):
    with pytest.raises(ga.InputError, match=message):
        read_observations(file(rows), cost_column="price")


def test_files_and_a_study_must_agree():
    with pytest.raises(ga.InputError, match='"a" costs both 1 and 2'):
        read_several([file("a,1,1\n"), file("a,2,0\n", "b.csv")], cost_column="price")
    study = ga.Study(["a"], goal=ga.Above(0.5), outcome=ga.Binary(), costs=[1])
    with pytest.raises(ga.InputError, match=r"costs both 1 and 2.*Nothing was recorded"):
        study.record_file(file("a,2,0\n"), cost_column="price")


def test_the_cheapest_arm_by_its_column():
    table = file("dear,9,1\n" * 40 + "fair,2,1\n" * 30 + "poor,1,0\n" * 30)
    question = {"goal": ga.Above(0.5, cheapest=True), "outcome": ga.Binary()}
    result = ga.analyze(table, arm_column="arm", value_column="value", cost_column="price", **question)
    assert (result.arm, result.cost) == ("fair", 450)


@pytest.mark.slow
def test_a_file_of_arms_gives_a_new_study_its_costs(tmp_path):
    (tmp_path / "arms.csv").write_text("model;price\nsmall;0,03\nlarge;0,5\n")
    flags = "new s.db --arms-file arms.csv --arm-column model --cost-column price --above 0.5 --binary"
    subprocess.run([sys.executable, "-m", "goodarm", *flags.split()], cwd=tmp_path, check=True, capture_output=True)
    assert ga.Study.open(tmp_path / "s.db").question.costs == {"small": 0.03, "large": 0.5}
