"""No row counts twice, and no fresh file is taken for an old one."""

from pathlib import Path

import numpy as np
import pytest

import goodarm as ga

UPLOADS = Path(__file__).parent / "uploads"
COUNTS = {"arm_column": "variant", "successes_column": "conversions", "total_column": "visitors"}


def pages(**settings):
    return ga.Study(["current", "short-form", "video"], goal=ga.NearBest(0.002), outcome=ga.Binary(), **settings)


def record(study, name, **how):
    return study.record_file(UPLOADS / f"{name}.csv", **COUNTS, **how)


def counts_of(study):
    return [(arm.trials, round(arm.mean, 12)) for arm in study.result().arms]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("first", "first_key", "then", "key", "is_refused", "trials"),
    [
        ("day14", None, "day15_late", None, True, 45_027),
        ("day14", "date", "day15_late", "date", True, 45_027),
        ("day7", "date", "day8_late", None, True, 24_070),
        ("day7", "date", "day8", None, False, 24_070),
        ("day7", None, "roll8", "date", False, 24_070),
        ("day7", None, "roll8", None, True, 24_070),
        ("day8", None, "day8_de", None, True, 24_070),
        ("day8", "date", "day8_de", "date", True, 24_070),
        ("day7", "date", "day8_de", None, True, 24_070),
    ],
)
def test_an_overlap_is_counted_rightly_or_refused_with_the_choices(
    first, first_key, then, key, is_refused, trials, tmp_path
):
    study = pages(storage=tmp_path / "pages.db")
    record(study, first, key_column=first_key)
    before = counts_of(study)
    if is_refused:
        with pytest.raises(ga.InputError, match=r"replace=True.*new=True.* Nothing was recorded"):
            record(study, then, key_column=key)
        assert counts_of(study) == before
    for _ in range(2):
        record(study, then, key_column=key, replace=is_refused)
        result = ga.Study.open(tmp_path / "pages.db").result()
        assert (result.trials, result.verdict, result.failed, result.notes) == (trials, "undecided", 0, [])
    whole = pages()
    record(whole, "day8" if then == "roll8" else then)
    assert counts_of(study) == counts_of(whole)


def test_a_short_file_that_has_grown_is_refused_and_replaced():
    study = ga.Study(["XPhos", "SPhos", "RuPhos"], goal=ga.Above(40), outcome=ga.Bounded(0, 100))
    study.record_file(UPLOADS / "g1.csv")
    study.amend(1, 15.2)
    with pytest.raises(ga.InputError, match=r"holds all the rows of .*g1.csv. .change 1"):
        study.record_file(UPLOADS / "g2.csv")
    assert (
        str(study.record_file(UPLOADS / "g2.csv", replace=True))
        == "Took 8 new results in place of 5 (1 already known)."
    )
    assert counts_of(study)[0] == (3, round((15.2 + 55.1 + 58.8) / 3, 12))
    assert study.record_file(UPLOADS / "g2.csv", new=True).added == 9


def test_a_file_like_the_last_is_read_as_that_was():
    study = pages()
    record(study, "day7", key_column="date")
    receipt = study.record_file(UPLOADS / "day8.csv")
    assert study.result().trials == 24_070
    assert 'total_column="visitors", key_column="date"' in receipt.notes[0]
    assert study.record_file({"video": [1]}).notes == []


def test_a_replaced_row_cannot_come_back_beside_its_successor():
    study = pages()
    record(study, "day7", key_column="date")
    study.amend(41, None)
    assert record(study, "day8_late").replaced == 1047
    with pytest.raises(ga.InputError, match="was replaced"):
        study.amend(41, 1)
    record(study, "day9_rev7")
    with pytest.raises(ga.InputError, match="Undo change 4 first"):
        study.undo(3)
    study.undo(4)
    study.undo(3)
    assert (study.result().trials, study.result().failed) == (21_008 - 1047, 1047)


def table(rng, kind, size):
    arms = rng.choice(["a", "b"], size)
    values = {
        "binary": rng.random(size) < 0.5,
        "rare": rng.random(size) < 0.03,
        "ratings": rng.integers(1, 6, size) / 5,
        "yields": rng.normal(0.5, 0.1, size).round(3),
    }
    return {"arm": arms, "value": values[kind].astype(float)}


def rows(columns, at):
    return {name: cells[at] for name, cells in columns.items()}


def add(study, columns, **how):
    return study.record_file(
        {name: cells.tolist() for name, cells in columns.items()}, arm_column="arm", value_column="value", **how
    )


def two_arms():
    return ga.Study(["a", "b"], goal=ga.Above(0.99), outcome=ga.Bounded(0, 1))


@pytest.mark.parametrize("kind", ["binary", "ratings", "yields"])
@pytest.mark.parametrize("later", [np.s_[:], np.s_[100:], np.s_[:150], "revised", "newest first", "sorted with ids"])
def test_an_export_without_keys_is_known_again_however_it_has_changed(kind, later):
    whole, study = table(np.random.default_rng(0), kind, 300), two_arms()
    first = np.s_[:200]
    if later == "newest first":
        first, later = np.s_[199::-1], np.s_[::-1]
    elif later == "sorted with ids":
        whole |= {"visit": np.array([f"v{row}" for row in range(300)]), "exported": np.full(300, "Monday")}
        later = np.argsort(whole["value"])
    add(study, rows(whole, first))
    if isinstance(later, str):
        whole["value"][[3, 150]], later = 1 - whole["value"][[3, 150]], np.s_[:]
    elif "exported" in whole:
        whole["exported"] = np.full(300, "Friday")
    with pytest.raises(ga.InputError, match="count twice"):
        add(study, rows(whole, later))


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["binary", "rare", "ratings", "yields"])
@pytest.mark.parametrize("wells", [False, True])
def test_fresh_files_of_the_same_layout_are_taken(kind, wells):
    rng, study = np.random.default_rng(1), two_arms()
    sizes = (96, 95, 500, 500) if kind == "rare" else (24, 25, 96, 95, 500, 500)  # 24 rare results are mostly all 0
    for size in sizes:
        add(study, table(rng, kind, size) | ({"well": np.arange(size)} if wells else {}))
    assert study.result().trials == sum(sizes)


def test_a_file_of_zeros_may_have_grown_from_a_shorter_one_so_the_user_is_asked():
    study, zeros = two_arms(), {"arm": np.tile(["a", "b"], 13), "value": np.zeros(26)}
    add(study, rows(zeros, np.s_[:24]))
    with pytest.raises(ga.InputError, match=r"holds all the rows of .* new=True"):
        add(study, zeros)
    assert add(study, zeros, new=True).added == 26


def test_totals_that_all_grew_are_running_totals_or_new_as_the_user_says():
    def totals(visitors):
        return {"variant": ["current", "video"], "conversions": [visitors // 20] * 2, "visitors": [visitors] * 2}

    for how, trials in (({"replace": True}, 4000), ({"new": True}, 6000), ({"cumulative": False}, 6000)):
        study = pages()
        study.record_file(totals(1000), **COUNTS)
        with pytest.raises(ga.InputError, match="larger totals"):
            study.record_file(totals(2000))
        study.record_file(totals(2000), **how)
        assert study.result().trials == trials


def test_a_day_that_was_exported_before_it_was_over_is_replaced_beside_another_sites():
    def day(conversions, visitors):
        return {"date": ["2026-03-01"], "variant": ["video"], "conversions": [conversions], "visitors": [visitors]}

    study = pages()
    study.record_file(day(20, 400), **COUNTS)
    with pytest.raises(ga.InputError, match="same days"):
        study.record_file(day(51, 1000))
    study.record_file(day(51, 1000), replace=True)
    study.record_file(day(7, 300), new=True)
    assert study.record_file(day(7, 300), replace=True).replaced == 300
    assert study.result().trials == 1300


def test_replace_with_nothing_to_replace_is_refused():
    study = two_arms()
    study.record_file({"a": [0.31, 0.52]}, replace=True)
    with pytest.raises(ga.InputError, match="not clear what it replaces"):
        study.record_file({"a": [0.77, 0.13, 0.4]}, replace=True)
