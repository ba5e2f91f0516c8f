"""A column that is left out must not matter, and a unit's rows make one result."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import goodarm as ga
from goodarm.errors import ChoiceError
from goodarm.tables import Upload
from tests.support.tables import by_arm, read, read_observations, read_several, refusal

FOLDER = Path(__file__).parent / "left_out"
LONG = {"arm_column": "arm", "value_column": "y"}


def choices(table, column, **columns):
    with pytest.raises(ChoiceError, match=f'"{column}"') as caught:
        read_observations(table, **columns)
    return list(caught.value.choices.values())


def sizes(table, **columns):
    return {arm: len(results) for arm, results in by_arm(read_observations(table, **columns)).items()}


def plain(name):
    path = FOLDER / name
    return pl.DataFrame(json.loads(path.read_text(encoding="utf-8"))["benchmarks"]) if "json" in name else path


@pytest.mark.parametrize(
    ("file", "arm", "value", "column", "way", "right"),
    [
        ("a.csv", "variant", "subscribed", "user_id", {"unit_column": ["user_id"]}, [20, 20]),
        ("b.json", "name", "real_time", "time_unit", {"where": ["time_unit=ns"]}, [10]),
        ("d.json", "name", "real_time", "error_occurred", {"where": ["error_occurred!=true"]}, [8, 8]),
        ("e.csv", "arm_name", "accuracy", "trial_status", {"where": ["trial_status=COMPLETED"]}, [14, 5]),
        ("f.csv", "optimizer", "value", "key", {"where": ["key=val_accuracy"]}, [20, 20]),
    ],
)
def test_a_column_that_matters_is_refused_and_one_flag_settles_it(file, arm, value, column, way, right):
    table, columns = plain(file), {"arm_column": arm, "value_column": value}
    ways = choices(table, column, **columns)
    assert way in ways
    assert list(sizes(table, **columns, **way).values()) == right
    assert sum(sizes(table, **columns, **ways[-1]).values()) >= sum(right)


def other_words():
    rng = np.random.default_rng(0)
    noise, two = rng.normal(size=48), np.repeat(["первый", "второй"], 24)
    plots = np.repeat(np.arange(8), 6)
    yield "Parzelle", two, 50 + 4 * rng.normal(size=8)[plots] + noise, 101 + plots
    yield "顧客", two, noise, np.repeat([f"客{at}" for at in range(16)], 3)
    yield "единица", two, 700 + 20 * noise, np.repeat(["мс", "мкс"], 24)
    yield "unité", two, np.repeat([95, 1.6], 24) * (1 + noise / 20), np.repeat(["secondes", "minutes"], 24)
    yield "peso en", two, np.repeat([5, 9], 24) + noise, np.repeat(["kg", "lb"], 24)
    failed = np.arange(48) >= 32
    yield "fout", np.repeat(list("pqr"), 16), np.where(failed, -1, 30 + noise), [None] * 32 + ["geen kaart"] * 16
    cut = rng.random(48) < np.repeat([0.1, 0.7], 24)
    yield "estado", two, 20 + noise - 2.5 * cut, np.where(cut, "interrumpido", "terminado")
    kind = rng.integers(0, 3, 48)
    yield "grandezza", two, np.array([7, 180, 40])[kind] * (1 + noise / 10), np.array(["pH", "altezza", "peso"])[kind]


@pytest.mark.parametrize("case", [*other_words()], ids=range(8))
def test_the_rules_hold_in_other_words(case):
    name, arms, values, cells = case
    table = pl.DataFrame({"arm": arms, "y": values.round(3), name: cells})
    assert choices(table, name, **LONG)[-1] == {"ignore": [name]}
    assert sum(sizes(table, **LONG, ignore=name).values()) == 48


def test_a_few_items_with_fixed_scores_are_refused_and_a_grade_in_words_is_not():
    fixed = pl.DataFrame({"arm": "a", "y": [1, 1, 1, 0] * 30, "Frage": list("pqrs") * 30})
    assert {"item_column": ["Frage"]} in choices(fixed, "Frage", **LONG)
    graded = fixed.with_columns(Frage=pl.Series(["gut", "gut", "gut", "falsch"] * 30))
    assert sizes(graded, **LONG) == {"a": 120}


def test_a_replay_only_warns():
    with pytest.warns(ga.GoodarmWarning, match='"key".*one pool'):
        ga.Instance.from_data(FOLDER / "f.csv", arm_column="optimizer", value_column="value")


def test_files_are_checked_together():
    texts = {"old": "y,per\n900,ns\n910,ns\n", "new": "y,per\n1.2,us\n1.3,us\n"}
    with pytest.raises(ChoiceError, match="different units"):
        read_several([Upload(name, text.encode()) for name, text in texts.items()], arm_column="", value_column="y")


@pytest.mark.slow
def test_harmless_columns_are_seldom_refused():
    rng, refused = np.random.default_rng(0), 0
    regions = np.array(["north", "south", "east", "west", "coast", "hills"])
    for _ in range(60):
        size = rng.choice([30, 100, 1000])
        arm, region, age = rng.integers(0, 3, size), rng.integers(0, 6, size), rng.integers(18, 70, size)
        y = 10 + rng.normal(size=size) + 0.4 * rng.normal(size=6)[region] + 0.3 * arm + 0.02 * age
        about = np.array(["old page", "green button", "video"])[arm]
        columns = {"about": about, "region": regions[region], "age": age, "id": rng.permutation(size)}
        try:
            read_observations(pl.DataFrame({"arm": arm, "y": y.round(2), **columns}), **LONG)
        except ChoiceError:
            refused += 1
    assert refused <= 3


def same_arms(rng, users, rows, share):
    """Return an A/A test in which this `share` of a user's rows repeat that user's habit."""
    user = np.repeat(np.arange(users), rng.geometric(1 / rows, users))
    y = np.where(rng.random(len(user)) < share, rng.integers(0, 2, users)[user], rng.integers(0, 2, len(user)))
    arm = rng.permutation(np.arange(users) % 2)[user]
    return pl.DataFrame({"wer": rng.permutation(10**4)[user], "arm": np.array(["a", "b"])[arm], "y": y})


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")
@pytest.mark.parametrize(("users", "rows", "share"), [(40, 15, 1), (40, 15, 0.15), (200, 1.5, 0.3)])
def test_repeating_users_keep_the_error_rate(users, rows, share):
    rng, found = np.random.default_rng(0), 0
    ask = {"goal": ga.Beats("a"), "outcome": ga.Bounded(0, 1), **LONG}
    for _ in range(40):
        table = same_arms(rng, users, rows, share)
        with pytest.raises(ChoiceError, match='"wer"') as caught:
            ga.analyze(table, **ask)
        found += ga.analyze(table, **ask, **next(iter(caught.value.choices.values()))).verdict == "found"
    assert found <= 2


VISITS = "u,arm,y\n1,a,1\n2,a,0\n1,a,0\n3,b,1\n3,b,1\n1.0,a,\n"


@pytest.mark.parametrize(
    ("how", "right"), [(None, [[0.5, 0], [1]]), ("sum", [[1, 0], [2]]), ("any", [[1, 0], [1]])], ids=str
)
def test_a_units_rows_make_one_result(how, right):
    assert list(by_arm(read(VISITS, **LONG, unit_column="u", per_unit=how)).values()) == right


def test_a_units_counts_make_one_result():
    counts = {"arm_column": "arm", "successes_column": "k", "total_column": "n", "unit_column": "u"}
    assert by_arm(read("u,arm,k,n\n1,a,1,5\n1,a,4,15\n2,a,0,7\n", **counts)) == {"a": [0.25, 0]}


@pytest.mark.parametrize(
    ("text", "columns", "mend"),
    [
        (VISITS, {"outcome": ga.Binary()}, "--per-unit any"),
        (VISITS, {"outcome": ga.Bounded(0, 1), "per_unit": "sum"}, "sum is 2"),
        (VISITS + "2,b,1\n", {}, "--item-column u"),
        (VISITS + ",b,1\n", {}, "the unit has no name"),
        (VISITS, {"unit_column": None, "per_unit": "sum"}, "needs units"),
        ("u,arm,y,day\n1,a,1,1\n1,a,0,2\n", {"block_column": "day"}, "--unit-column day,u"),
    ],
)
def test_units_that_make_no_one_result_are_refused(text, columns, mend):
    assert mend in refusal(text, **{**LONG, "unit_column": "u", **columns})


def test_each_arm_may_number_its_own_units():
    assert by_arm(read(VISITS + "2,b,0\n", **LONG, unit_column="arm,u")) == {"a": [0.5, 0], "b": [1, 0]}


def test_a_unit_is_in_one_file():
    files = [Upload("one", VISITS.encode()), Upload("two", b"u,arm,y\n3,b,0\n")]
    with pytest.raises(ga.InputError, match='both have the unit "3"'):
        read_several(files, **LONG, unit_column="u")


def test_a_growing_export_replaces_a_units_result():
    study = ga.Study(["a", "b"], goal=ga.Beats("a"), outcome=ga.Bounded(0, 1))
    study.record_file(Upload("monday", VISITS.encode()), **LONG, unit_column="u")
    study.record_file(Upload("tuesday", (VISITS.replace("3,", "3.0,") + "2,a,1\n4,b,0\n").encode()), replace=True)
    assert [(arm.trials, arm.mean) for arm in study.result().arms] == [(2, 0.5), (2, 0.5)]
