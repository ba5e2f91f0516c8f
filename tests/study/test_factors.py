"""A study's factors are the same in every process."""

import pytest

import goodarm as ga
from goodarm.storage.log import DamageError
from goodarm.study.log.formats import read_settings, settings_entry
from tests.support.format_3 import FIXTURES

QUESTION = {"goal": ga.Above(0.5), "outcome": ga.Binary(), "seed": 0}


def listed(study):
    factors = study.result().question.factors
    return {name: [levels[code] for code in row] for name, levels, row in zip(*factors, strict=True)}


def header_of(arms):
    return settings_entry(ga.Study(arms, **QUESTION)._journal.settings)


def test_opening_and_resuming_give_the_factors_of_configs_that_were_not_stored(tmp_path):
    arms, path = ga.grid(pick={"least": min, "most": max}, size=[8, 2]), tmp_path / "s.db"
    ga.Study(arms, **QUESTION, storage=path).close()
    with ga.Study.open(path) as opened, ga.Study(arms, **QUESTION, storage=path, resume=True) as resumed:
        assert opened.ask().config is None
        assert listed(opened) == listed(resumed) == {"pick": ["least", "least", "most", "most"], "size": [8, 2, 8, 2]}


@pytest.mark.parametrize("retire", [False, True])
def test_added_arms_extend_the_factors_and_may_make_new_ones(tmp_path, retire):
    path, arms = tmp_path / "s.db", {name: {"size": size, "stop": {"END"}} for name, size in (("a", 1), ("b", 4))}
    with ga.Study(arms, **QUESTION, storage=path, max_arms=5) as study:
        study.tell(study.ask(), 1)
        if retire:
            study.retire("a")
        study.add_arm("c", config={"size": 2, "stop": {"END"}})
        assert listed(study) == {"size": [1, 4, 2]}
        study.add_arm("d", config={"size": 1, "stop": "."})
        study.add_arm("e")
        study.undo(study.changes()[-1])
        study.tell_batch((trial, 0) for trial in study.ask_batch(4))
        levels = listed(study)
        assert levels["size"] == [1, 4, 2, 1]
        assert [stop == "." for stop in levels["stop"]] == [False, False, False, True]
        with ga.Study.open(path) as opened:
            assert (listed(opened), opened.result()) == (levels, study.result())


def test_a_header_without_factors_has_those_of_its_configs():
    header = header_of(ga.grid(a=["x", "y"], b=[2, 1]))
    del header["factors"]
    factors = read_settings(header | {"format": 2}, "s.db").question.factors
    assert (factors.levels, factors.codes.tolist()) == ((("x", "y"), (1, 2)), [[0, 0, 1, 1], [1, 0, 1, 0]])


def test_a_grids_factors_take_little_room():
    assert len(str(header_of(ga.grid(a=range(20), b=range(20), c=range(10)))["factors"])) < 2000


@pytest.mark.parametrize("change", [{"codes": "AAAA"}, {"codes": "?"}, {"levels": ["x"]}, {"levels": ["x", "y", "z"]}])
def test_factors_that_do_not_fit_the_arms_are_damage(change):
    header = header_of(ga.grid(a=["x", "y"], b=[2, 1]))
    header["factors"][0] |= change
    with pytest.raises(DamageError):
        read_settings(header, "s.db")


def test_the_stored_fixture_has_its_factors(tmp_path):
    (path := tmp_path / "s.db").write_bytes((FIXTURES.folder / "factors.db").read_bytes())
    with ga.Study.open(path) as study:
        assert listed(study) == {"colour": ["RED", "RED", "BLUE", "BLUE", "RED"], "size": [1, 4, 1, 4, 2]}
