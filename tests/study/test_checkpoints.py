"""A correction replays only the end of the log, and gives the state of a whole replay."""

import random

import pytest

import goodarm as ga
from goodarm.cli.app import main
from goodarm.core.answers import FOUND, Answer
from goodarm.study.log import checkpoints, journal, replay
from goodarm.study.log.events import Recorded
from goodarm.tables import Upload
from tests.support.postgres import postgres_study, run_sql
from tests.support.replays import assert_is_as_replayed
from tests.support.storage import new_study, play

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")
RESULTS = 600


@pytest.fixture(autouse=True)
def scaled_down(monkeypatch):
    monkeypatch.setattr(journal, "_SNAPSHOT_EVERY", 15)
    monkeypatch.setattr(checkpoints, "_BYTES", 1000)
    monkeypatch.setattr(replay, "_BYTES_COPIED", 10**6)


@pytest.fixture
def taken(monkeypatch):
    """The events that have been replayed since the list was last cleared."""
    events, take = [], replay.Replay.take
    monkeypatch.setattr(
        replay.Replay, "take", lambda self, event, **how: events.append(event) or take(self, event, **how)
    )
    return events


@pytest.fixture(params=["memory", "sqlite", "postgres"])
def storage(request, tmp_path):
    if request.param == "postgres":
        with postgres_study() as url:
            yield url
    else:
        yield tmp_path / "study.db" if request.param == "sqlite" else None


def upload(study, value, **said):
    table = Upload("day.csv", f"day,arm,y\n1,a,{value}\n1,b,0.5\n".encode())
    study.record_file(table, arm_column="arm", value_column="y", key_column="day", **said)


def grown(storage=None, **settings):
    with (study := new_study(storage, delta=1e-9, **settings))._journal.together():
        play(study, RESULTS - 10)
        upload(study, 0.25, new=True)
        return play(study, 10)


CORRECTIONS = [
    lambda study: study.amend(RESULTS - 12, 1),
    lambda study: study.amend(RESULTS - 11, None),
    lambda study: upload(study, 0.75, replace=True),
    lambda study: study.undo(RESULTS - 12),
    lambda study: study.undo(len(study.changes())),
]


def test_each_late_correction_replays_under_a_tenth_for_its_writer_and_for_others(storage, taken):
    study = grown(storage)
    other = storage and ga.Study.open(storage)
    for turn, correct in enumerate(CORRECTIONS):
        taken.clear()
        correct(ga.Study.open(storage) if storage and turn % 2 else study)
        assert 0 < len(taken) < 2 * RESULTS / 10
        for reader in filter(None, [study, other]):
            taken.clear()
            assert_is_as_replayed(reader)
            assert len(taken) < 2 * RESULTS / 10


def test_so_does_the_command(tmp_path, taken):
    grown(path := tmp_path / "study.db").close()
    for words in ([RESULTS - 12, 1], ["--undo", RESULTS - 11]):
        taken.clear()
        assert main(["amend", str(path), *map(str, words)]) == 0
        assert 0 < len(taken) < 2 * RESULTS / 10
    assert run_sql(path, "SELECT count(*) FROM {snapshot}") == [(1,)]


@pytest.mark.parametrize("age", [30, 100, 300])
def test_a_correction_costs_in_step_with_its_age(age, taken):
    study = grown()
    study.amend(RESULTS - age, 1)
    assert 2 * age < len(taken) < 2 * age * 1.5
    assert_is_as_replayed(study)


def test_a_result_that_came_late_is_corrected_from_where_it_was_told(taken):
    slow = (study := new_study(None)).ask()
    play(study, RESULTS).tell(slow, 0)
    study.amend(slow, 1)
    assert len(taken) < 15
    assert_is_as_replayed(study)


def test_checkpoints_take_a_bounded_share_of_memory(monkeypatch):
    assert len(grown()._journal._replay.checkpoints) == checkpoints._MOST
    monkeypatch.setattr(checkpoints, "_BYTES", 16)
    kept = (replayed := grown()._journal._replay).checkpoints
    assert len(kept) == max(checkpoints._FEWEST, 16 * replayed.size // len(kept[-1].data))


def test_a_logged_verdict_that_this_release_would_not_reach_falls_with_a_later_correction(tmp_path):
    with play(new_study(path := tmp_path / "study.db", delta=1e-9), 30) as study:
        study._journal.write(lambda _: Recorded([0], [1.0], answer=Answer(FOUND, (0,))))
    study = play(ga.Study.open(path), 30)
    assert study.result().arm == "a"
    study.amend(60, 0.5)
    assert study.result().verdict == "undecided"
    assert_is_as_replayed(study)


def test_after_a_retirement_an_added_arm_costs_one_whole_replay(taken):
    (study := new_study(None, max_arms=4)).retire("c")
    play(study, 50).add_arm("d")
    play(study, 50)
    for id_, least, most in ((99, 200, 210), (98, 1, 20)):
        taken.clear()
        study.amend(id_, 0)
        assert least < len(taken) < most
        assert_is_as_replayed(study)


@pytest.mark.parametrize(
    "settings",
    [{}, {"goal": ga.NearBest(0.01)}, {"goal": ga.Beats("a")}, {"goal": ga.Beats("a"), "blocks": True}, {"items": 200}],
    ids=str,
)
def test_checkpoints_change_no_trial(settings, monkeypatch):
    def trials():
        study, rng, asked = new_study(None, **settings), random.Random(0), []
        for _ in range(60):
            asked += (batch := study.ask_batch(rng.randint(2, 3)))
            for trial in batch:
                study.tell(trial, rng.random())
        return asked, len(study._journal._replay.checkpoints) > 0

    with_some = trials()
    monkeypatch.setattr(journal, "_SNAPSHOT_EVERY", 10**6)
    assert trials() == (with_some[0], not with_some[1]) == (with_some[0], False)
