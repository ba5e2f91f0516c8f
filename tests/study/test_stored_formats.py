"""Studies stored by earlier releases. Never make these files again: add a folder for each new format."""

import json
import shutil
import struct
import zlib
from pathlib import Path

import pytest

import goodarm as ga
from goodarm.evidence.registry import AUTO
from goodarm.study.files.salvage import salvaged
from goodarm.study.log import journal
from tests.support import format_2
from tests.support.pinned import OUTCOMES, go_on
from tests.support.postgres import run_sql


def stored(pattern):
    paths = sorted(Path(__file__).parent.glob(pattern))
    assert paths
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.stem)


def expected_of(path):
    return json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))


def assert_says(study, expected):
    """Later releases may add keys, to the result and to its arms."""
    result = study.result().to_dict()
    for key, value in expected.items():
        if key == "arms":
            shared = [{name: arm[name] for name in value[0]} for arm in result[key]]
            assert shared == [pytest.approx(arm) for arm in value]
        else:
            assert result[key] == pytest.approx(value), key


@pytest.mark.filterwarnings("ignore:The study has its verdict")
@stored("format_1/*.db")
def test_a_stored_study_opens_whole_with_the_same_result_and_goes_on(path, tmp_path):
    expected = expected_of(path)
    study = ga.Study.open(shutil.copy(path, tmp_path))
    assert_says(study, expected["result"])
    assert [[t.id, t.arm, t.config, t.index, t.seed] for t in study.pending()] == expected["pending"]
    assert [list(row) for row in study.export().select("id", "arm", "status", "value").rows()] == expected["rows"]

    study.tell_batch((trial, 50.0) for trial in [*study.pending(), study.ask()])
    assert (study.result().trials, study.result().waiting) == (expected["result"]["trials"] + 2, 0)


@stored("format_1/rules/*.db")
def test_the_call_that_began_a_study_resumes_it_under_its_own_rule(path, tmp_path):
    expected, storage = expected_of(path), shutil.copy(path, tmp_path)
    goal = getattr(ga, expected["goal"].pop("type"))(**expected["goal"])
    outcome = OUTCOMES[expected["outcome"]]
    study = ga.Study(list("abcde"), goal=goal, outcome=outcome, storage=storage, resume=True, **expected["call"])
    assert_says(study, expected["result"])
    assert go_on(study, expected["outcome"], 200) == expected["next"]
    assert_says(study, expected["then"])
    assert_says(ga.Study.open(storage), expected["then"])


@pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")
@stored("format_2/*.db")
def test_a_study_of_format_2_opens_whole_and_goes_on_under_the_same_call(path, tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "_SNAPSHOT_EVERY", 50)
    expected, storage = expected_of(path), shutil.copy(path, tmp_path)
    for said in (expected["result"], expected["then"]):
        del said["notes"]  # their wording may change
    study = ga.Study.open(storage)
    assert_says(study, expected["result"])
    assert format_2.pending_of(study) == expected["pending"]
    assert [{key: row[key] for key in expected["export"][0]} for row in format_2.exported(study)] == expected["export"]

    study = format_2.called(path.stem, storage)
    format_2.finish_pending(study)
    with study._journal.together():
        assert format_2.go_on(study, format_2.BATCHES, format_2.SIZE) == expected["next"]
    assert_says(study, expected["then"])
    assert_says(ga.Study.open(storage), expected["then"])


def test_every_call_of_format_2_has_its_stored_study():
    assert {path.stem for path in format_2.FOLDER.glob("*.db")} == set(format_2.STUDIES)


@stored("format_2/*.db")
def test_each_checksum_is_as_the_manual_specifies(path, tmp_path):
    for position, time, kind, body in run_sql(shutil.copy(path, tmp_path), "SELECT * FROM {log}"):
        covered = struct.pack(">qd", position, time) + kind.encode() + body[17:].encode()
        assert body[:17] == f'{{"crc":"{zlib.crc32(covered):08x}"'


@stored("format_2/*.db")
def test_entries_of_format_2_pass_the_checks_that_stand_in_for_checksums(path, tmp_path):
    storage = shutil.copy(path, tmp_path)
    run_sql(storage, "UPDATE {log} SET body = '{' || substr(body, 19)")
    assert_says(ga.Study.open(storage), {"arms": expected_of(path)["result"]["arms"]})


@stored("format_2/*.db")
def test_what_is_saved_of_a_damaged_study_agrees_with_its_export(path, tmp_path):
    storage, columns = shutil.copy(path, tmp_path), ("id", "arm", "value", "count")
    whole = ga.Study.open(storage).export()
    assert salvaged(storage).table.equals(whole.drop("change"))
    [(position,)] = run_sql(storage, "SELECT max(position) FROM {log} WHERE kind = 'ask' AND position < 10")
    run_sql(storage, f"UPDATE {{log}} SET body = '' WHERE position = {position}")
    table, lost = salvaged(storage)
    assert lost == [position]
    assert table["value"].sum() == pytest.approx(whole["value"].sum())
    assert set(table.select(columns).drop_nulls().rows()) < set(whole.select(columns).rows())


def test_auto_is_stored_resolved_so_a_later_default_resumes_the_study_under_its_rule(tmp_path, monkeypatch):
    call = {"goal": ga.Above(0.5), "outcome": ga.Normal(1), "storage": tmp_path / "study.db", "resume": True}
    first = ga.Study(["a"], **call).question.stopping
    for module in ("goodarm.evidence.registry", "goodarm.study.log.resuming"):
        monkeypatch.setattr(f"{module}.AUTO", (*AUTO, "glr"))
    assert ga.Study(["a"], goal=call["goal"], outcome=call["outcome"]).question.stopping == "glr"
    assert ga.Study(["a"], **call).question.stopping == first != "auto"
    with pytest.raises(ga.InputError, match="the stopping rule"):
        ga.Study(["a"], **call, stopping="glr")
