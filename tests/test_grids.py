"""Grids, and the factors that configs give."""

import dataclasses
import enum
import itertools
import pickle
import warnings
from collections import namedtuple

import numpy as np
import pytest

import goodarm as ga
from goodarm.factors import factors_of
from goodarm.grids import typed_grid

QUESTION = {"goal": ga.Above(0.5), "outcome": ga.Binary()}
Colour = enum.Enum("Colour", "RED BLUE")


def listed(factors):
    """Return each arm's level of each factor."""
    return {name: [levels[code] for code in row] for name, levels, row in zip(*factors, strict=True)}


def test_a_grid_has_every_combination_in_order_with_plain_numbers():
    arms = ga.grid({"the ligand": ["XPhos", "SPhos"]}, celsius=np.array([80, 60]))
    assert list(arms) == ["XPhos / 80", "XPhos / 60", "SPhos / 80", "SPhos / 60"]
    assert arms["SPhos / 60"] == {"the ligand": "SPhos", "celsius": 60}
    assert type(arms["SPhos / 60"]["celsius"]) is int


def test_levels_go_by_the_names_that_they_have_or_are_given():
    arms = pickle.loads(pickle.dumps(ga.grid(prompt={"short": "Hi", "long": "x" * 5000}, by=[min, Colour.RED])))
    assert arms["long / min"] == {"prompt": "x" * 5000, "by": min}
    assert list(arms)[1] == "short / RED"
    assert factors_of(list(arms.values())).levels[0] == ("short", "long")


@pytest.mark.parametrize(
    ("factors", "cause"),
    [
        ({}, "needs factors"),
        ({"a": []}, "no levels"),
        ({"a": "abc"}, "Give a list"),
        ({"a": 3}, "Give a list"),
        ({"a": {1, 2}}, "is a set"),
        ({"a": ["x", " "]}, "empty level"),
        ({"a": ["x", "x"]}, '"x" twice'),
        ({"a": [1, 1.0]}, "1 twice"),
        ({"a": [1, "1"]}, "twice"),
        ({"": [1]}, "Give each a name"),
        ({"a": [object()]}, "with a mapping"),
        ({"a": ["x" * 2000]}, "with a mapping"),
        ({"a": ["x / y", "x"], "b": ["z", "y / z"]}, 'called "x / y / z"'),
        ({"a": range(1000), "b": range(101)}, "1,000 × 101"),
        ({"a": itertools.count()}, "more than 100,000"),
    ],
)
def test_a_grid_that_makes_no_sense_is_refused(factors, cause):
    with pytest.raises(ga.InputError, match=cause):
        ga.grid(factors)


def test_typed_numbers_become_numbers_unless_that_would_change_them():
    lines = ["lr=1e-3,0.5", "n = 2, -4", "python=3.9,3.10", "code=007,8", 'base="2,6-lutidine", KOH', "t=RT,60"]
    name, config = next(iter(typed_grid(lines).items()))
    assert name == "1e-3 / 2 / 3.9 / 007 / 2,6-lutidine / RT"
    assert config == {"lr": 0.001, "n": 2, "python": "3.9", "code": "007", "base": "2,6-lutidine", "t": "RT"}


@pytest.mark.parametrize("lines", [[], ["a"], ["a="], ["=1"], ["a=1,,2"], ["a=1,1.0"], ["a=1", "a=2"]])
def test_a_slip_in_a_typed_grid_is_refused(lines):
    with pytest.raises(ga.InputError):
        typed_grid(lines)


def test_a_mapping_of_lists_gets_a_pointer_to_grid_and_stands():
    with pytest.warns(ga.GoodarmWarning, match=r"6 combinations .* goodarm.grid\(arms\)"):
        study = ga.Study({"ligand": ["XPhos", "SPhos"], "celsius": [60, 80, 100]}, **QUESTION)
    assert study.ask().arm in ("ligand", "celsius")


@pytest.mark.parametrize("config", [(1, 2), [64, 64], [{"role": "user"}], [], "text"])
def test_a_config_that_is_no_list_of_levels_gets_no_pointer(config):
    with warnings.catch_warnings(action="error"):
        assert ga.Study({"a": config, "b": [1, 2]}, **QUESTION).ask().config in (config, [1, 2])


@pytest.mark.parametrize("kind", [dict, namedtuple("Config", "a b"), dataclasses.make_dataclass("Config", ["a", "b"])])
def test_the_fields_of_configs_are_factors(kind):
    factors = factors_of([kind(a=a, b=b) for a in "yx" for b in (10, 2)])
    assert factors.levels == (("y", "x"), (2, 10))
    assert listed(factors) == {"a": list("yyxx"), "b": [10, 2, 10, 2]}
    assert [factors.is_numeric(0), factors.is_numeric(1)] == [False, True]


def test_only_fields_by_which_one_arm_speaks_for_another_are_factors():
    columns = {"model": "aabb", "bottle": "ppqq", "same": "ssss", "one": [1] * 4, "prompt": "wxyz"}
    columns |= {"rate": ["0.50", "1e-2", "3", "4"], "decay": [4, 3, 2, 1.5], "python": ["3.1", "3.10", "3.10", "3.1"]}
    factors = factors_of([dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)])
    assert factors.names == ("model", "rate", "decay", "python")
    assert (factors.levels[1], factors.levels[3]) == ((0.01, 0.5, 3, 4), ("3.1", "3.10"))
    assert factors_of([0.3, 0.5, None, "text", (1, 2)]).names == ()


class Client:
    def __init__(self, size):
        self.size = size


def test_values_that_json_cannot_carry_go_by_their_contents():
    pairs = [(Client(1), Client(1)), ({1, 2}, {2, 1}), (np.ones(2), np.ones(2)), (float("nan"), float("nan"))]
    pairs += [("x" * 500 + "a",) * 2, ("x" * 500 + "b",) * 2, (Client(2), Client(2)), (len, len), ([1], [1])]
    factors = factors_of([{"thing": thing} for pair in pairs for thing in pair])
    assert factors.codes.tolist() == [np.repeat(range(len(pairs)), 2).tolist()]
    assert all(isinstance(level, str) and len(level) <= 80 and "0x" not in level for level in factors.levels[0])


def test_the_columns_that_name_a_tables_arms_are_factors(tmp_path):
    rows = [f"{a},{dose},{value}" for a in ("y / z", "x") for dose in (10, 2) for value in (0, 1, 1)]
    files = [tmp_path / name for name in ("all.csv", "one.csv", "two.csv")]
    for path, some in zip(files, (rows, rows[:6], rows[6:]), strict=True):
        path.write_text("\n".join(["drug,dose,ok", *some]))
    reading = {"arm_column": ["drug", "dose"], "value_column": "ok"}
    instance = ga.Instance.from_data(files[0], **reading)
    assert listed(instance.factors) == {"drug": ["y / z", "y / z", "x", "x"], "dose": [10, 2, 10, 2]}
    for table, final in ((files[0], False), (files[0], True), (files[1:], False)):
        with warnings.catch_warnings(action="ignore"):
            result = ga.analyze(table, **QUESTION, **reading, final=final)
        levels = listed(result.question.factors)
        assert [f"{a} / {b}" for a, b in zip(*levels.values(), strict=True)] == [arm.arm for arm in result.arms]
        assert [level.tried for level in result.factors["dose"]] == [2, 2]
