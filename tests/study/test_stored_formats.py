"""Stored studies of each format. Never make a released format's files again: add a folder for a new one.

Our own methods may improve. So a study that has one is fed the trials that it once chose, and its rule must agree.
"""

import itertools
import json
import re
import shutil
import struct
import zlib
from pathlib import Path

import pytest

import goodarm as ga
from goodarm.evidence.registry import AUTO
from goodarm.study.files.salvage import salvaged
from goodarm.study.log import journal
from goodarm.study.log.events import Asked
from tests.support import format_2, format_3, pinned
from tests.support.postgres import run_sql

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")
FIXTURES = {each.folder.name: each for each in (format_2.FIXTURES, format_3.FIXTURES)}
OUR_METHODS = ("shortfall", "apgai-moss", "moss", "open-tc", "top-tc", "paired")


def stored(pattern):
    paths = sorted(Path(__file__).parent.glob(pattern))
    assert paths
    return pytest.mark.parametrize("path", paths, ids=lambda path: f"{path.parent.name}-{path.stem}")


def expected_of(path):
    return json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))


def without_effects(factors):
    return {name: [level | {"effect": None} for level in levels] for name, levels in factors.items()}


def assert_says(study, expected):
    """Later releases may add keys, to the result and to its arms, and may reword its texts."""
    result = study.result().to_dict()
    for key, value in expected.items():
        if key == "arms":
            gapped = {gap.arm for gap in study.result()._gaps}  # a comparison now counts the scores beyond a gap too
            is_control = study.question.control_name in gapped
            arms = [
                {name: cell for name, cell in arm.items() if not name.startswith(("difference", "lift"))}
                if is_control or arm["arm"] in gapped
                else arm
                for arm in value
            ]
            shared = [{name: arm[name] for name in known} for arm, known in zip(result[key], arms, strict=True)]
            assert shared == [pytest.approx(arm) for arm in arms]
        elif key == "factors":  # their effects are estimates, which may improve
            assert without_effects(result[key]) == without_effects(value)
        elif key == "guards":
            for name, guard in value.items():
                assert result[key][name] == guard | {"arms": [pytest.approx(arm) for arm in guard["arms"]]}
        elif key == "withheld":
            assert (result[key] is None) == (value is None)
        elif key == "next" and study.question.method.name in OUR_METHODS:
            assert bool(result[key]) == bool(value)
        elif key == "waiting" and study.question.design.has_items:  # it also counts scores behind a gap with no trial
            assert result[key] >= value
        elif key != "notes":
            assert result[key] == pytest.approx(value), key


def fed(study, arms, strata=None):
    """Open trials as if the method had chosen them, and return them."""
    study._journal.write(
        lambda state: Asked(
            len(state.ledger) + 1, [state.numbers[arm] for arm in arms], state.engine.rng_state, strata=strata
        )
    )
    return study.pending()[-len(arms) :]


def feed_batches(study, text):
    """Run the trials that `format_2.go_on` returned."""
    design, trials = study.question.design, re.findall(r"(late|[a-d])(\S*)", text)
    batches = [trials[first : first + format_2.SIZE] for first in range(0, len(trials), format_2.SIZE)]
    if design.blocked:  # a round leaves out the arms that are settled
        batches = [list(block) for _, block in itertools.groupby(trials, lambda trial: trial[1])]
    for asked in batches:
        arms, places = zip(*asked, strict=True)
        strata = [int(place) - 1 if design.blocked else design.number_of(place) for place in places if place]
        batch = fed(study, arms, strata or None)
        assert [str(trial.item_id or trial.block or "") for trial in batch] == list(places)
        study.tell_batch((trial, format_2.score_of(trial, study.question)) for trial in batch)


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
    outcome = pinned.OUTCOMES[expected["outcome"]]
    study = ga.Study(list("abcde"), goal=goal, outcome=outcome, storage=storage, resume=True, **expected["call"])
    assert_says(study, expected["result"])
    with study._journal.together():
        if study.question.method.name in OUR_METHODS:
            for letter in expected["next"]:
                (trial,) = fed(study, ["late" if letter == "l" else letter])
                study.tell(trial, pinned.value_of(trial, expected["outcome"]))
        else:
            assert pinned.go_on(study, expected["outcome"], 200) == expected["next"]
    assert_says(study, expected["then"])
    assert_says(ga.Study.open(storage), expected["then"])
    assert study.pending() == [] != study.ask_batch(3)


@stored("format_[23]/*.db")
def test_a_study_of_a_later_format_opens_whole_and_goes_on_under_the_same_call(path, tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "_SNAPSHOT_EVERY", 50)
    expected, storage = expected_of(path), shutil.copy(path, tmp_path)
    study = ga.Study.open(storage)
    assert_says(study, expected["result"])
    assert format_2.pending_of(study) == expected["pending"]
    assert [{key: row[key] for key in expected["export"][0]} for row in format_2.exported(study)] == expected["export"]

    study = FIXTURES[path.parent.name].called(path.stem, storage)
    assert_says(study, expected["result"])
    format_2.finish_pending(study)
    with study._journal.together():
        feed_batches(study, expected["next"])
    assert_says(study, expected["then"])
    assert_says(ga.Study.open(storage), expected["then"])
    assert study.pending() == [] != study.ask_batch(3)


@pytest.mark.parametrize("name", FIXTURES)
def test_every_call_has_its_stored_study(name):
    assert {path.stem for path in FIXTURES[name].folder.glob("*.db")} == set(FIXTURES[name].studies)


@pytest.mark.parametrize(
    ("name", "marks"),
    [
        ("block_means", [r'"type":"BlockMeans"']),
        ("salted_items", [r'"salt":\d', r'"closing":0\.75']),
        ("pinned", [r'pin.*"contents":\{"a"', r'pin.*"contents":\{"late"']),
        ("series", [r'"holds":\[\[1,8\]\],"series":1,"said":"replace"', r'undo.*"keeps":\[\[', r'undo.*"drops":\[\[']),
        ("split", [r'declare.*"split":\{"a":4']),
        ("blanks_and_batches", [r'record.*"batches":\[0', r'record.*"blanks":\[\[0,1\]', r'declare.*"blanks":"skip"']),
    ],
)
def test_the_studies_of_format_3_hold_what_it_adds(name, marks, tmp_path):
    rows = run_sql(shutil.copy(format_3.FIXTURES.folder / f"{name}.db", tmp_path), "SELECT kind || body FROM {log}")
    assert [mark for mark in marks if not any(re.search(mark, row) for (row,) in rows)] == []


def test_the_same_traffic_has_a_verdict_only_where_its_split_is_declared():
    declared, withheld = (expected_of(format_3.FIXTURES.folder / name)["result"] for name in ("split", "withheld"))
    assert (declared["arm"], withheld["arm"], "split" in withheld["withheld"]) == ("b", None, True)


def test_a_stored_pin_refuses_another_config(tmp_path):
    storage = shutil.copy(format_3.FIXTURES.folder / "pinned.db", tmp_path)
    with pytest.raises(ga.InputError, match='another config of "b"'):
        format_3.FIXTURES.called("pinned", storage, arms=format_3.STOP_WORDS | {"b": {"stop": frozenset("b")}})


@pytest.mark.parametrize(
    ("name", "kind", "key", "value", "cause"),
    [
        ("pinned", "pin", "contents.a", "7", "a hash"),
        ("split", "declare", "split.a", "-4", "its split"),
        ("blanks_and_batches", "declare", "blanks", "'skid'", "of blanks"),
        ("blanks_and_batches", "record", "batches[0]", "-1", "a batch"),
        ("blanks_and_batches", "record", "batches[#]", "1", "its lists"),
        ("blanks_and_batches", "record", "blanks[0][0]", "9", "the blanks of an arm"),
        ("blanks_and_batches", "record", "blanks[0][1]", "-1", "a count"),
        ("blanks_and_batches", "record", "columns.before", "json_array(1)", "its lists"),
        ("series", "record", "holds[#]", "json_array(9, 2)", "an id"),
        ("series", "undo", "keeps[0][0]", "0", "an id"),
        ("pinned", "tell", "columns.before", "json_array(1, 2)", "its lists"),
    ],
)
def test_without_checksums_what_format_3_adds_must_make_sense(name, kind, key, value, cause, tmp_path):
    storage = shutil.copy(format_3.FIXTURES.folder / f"{name}.db", tmp_path)
    [(position,)] = run_sql(storage, f"SELECT min(position) FROM {{log}} WHERE kind = '{kind}'")
    run_sql(storage, "UPDATE {log} SET body = '{' || substr(body, 19)")
    run_sql(storage, f"UPDATE {{log}} SET body = json_set(body, '$.{key}', {value}) WHERE position = {position}")
    with pytest.raises(ga.StorageError, match=f"entry {position} of its log makes no sense.*{cause}"):
        ga.Study.open(storage)
    assert salvaged(storage).lost == [position]


@stored("format_3/*.db")
def test_without_its_header_a_study_still_gives_every_result(path, tmp_path):
    storage = shutil.copy(path, tmp_path)
    whole = ga.Study.open(storage).export().select("id", "status", "value")
    run_sql(storage, "UPDATE {log} SET body = '' WHERE position = 0")
    table, lost = salvaged(storage)
    assert (lost, table.select(whole.columns).rows()) == ([0], whole.rows())


@stored("format_[23]/*.db")
def test_each_checksum_is_as_the_manual_specifies(path, tmp_path):
    for position, time, kind, body in run_sql(shutil.copy(path, tmp_path), "SELECT * FROM {log}"):
        covered = struct.pack(">qd", position, time) + kind.encode() + body[17:].encode()
        assert body[:17] == f'{{"crc":"{zlib.crc32(covered):08x}"'


@pytest.mark.slow
@stored("format_[23]/*.db")
def test_entries_pass_the_checks_that_stand_in_for_checksums(path, tmp_path):
    storage = shutil.copy(path, tmp_path)
    run_sql(storage, "UPDATE {log} SET body = '{' || substr(body, 19)")
    assert_says(ga.Study.open(storage), {"arms": expected_of(path)["result"]["arms"]})


@pytest.mark.slow
@stored("format_[23]/*.db")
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
