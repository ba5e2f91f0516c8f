"""A change that was stored is never answered as refused, whatever becomes of the file right after."""

import pytest

import goodarm as ga
from goodarm.cli.app import main
from goodarm.storage.sql import SqlLog
from goodarm.tables import Upload
from tests.support.serving import client_for, home_client
from tests.support.storage import new_study, play, posix_only, refused, told

pytestmark = posix_only
FILE = Upload("more.csv", b"arm,y\na,0.25\n")


@pytest.fixture
def study(sqlite):
    with play(new_study(sqlite, max_arms=4), 1) as study:
        yield study


@pytest.fixture
def moved(sqlite, study, monkeypatch):
    """Where the file goes as the next change is being committed."""
    commit, moved = SqlLog._commit, sqlite.with_name("moved.db")

    def moving(*arguments):
        monkeypatch.setattr(SqlLog, "_commit", commit)
        sqlite.rename(moved)
        commit(*arguments)

    monkeypatch.setattr(SqlLog, "_commit", moving)
    return moved


@pytest.mark.slow
@pytest.mark.parametrize(
    ("route", "body", "results"),
    [
        ("/api/record", {"arm": "a", "values": [0.25]}, {2: 0.25}),
        ("/api/amend", {"id": 1, "value": 0.25}, {1: 0.25}),
        ("/page/record", {"arm": "a", "value": "0.25", "key": "k"}, {2: 0.25}),
    ],
)
def test_a_request_is_answered_from_what_it_stored_and_the_next_is_refused(study, moved, route, body, results):
    client, mark = client_for(study), {"study": study._journal.settings.mark} if "page" in route else {}
    first, second = (client.post(route, json=body, params=mark) for _ in range(2))
    assert (first.status_code, second.status_code) == (200, 503)
    assert second.json()["error"].endswith("Nothing was changed.")
    assert told(moved).items() >= results.items()
    assert len(ga.Study.open(moved).changes()) == 2


def test_so_is_one_to_a_study_in_a_folder(sqlite, moved):
    with home_client(str(sqlite.parent)) as client:
        answer = client.post("/api/studies/study/record", json={"arm": "a", "values": [0.25]})
    assert (answer.status_code, answer.json()["trials"], told(moved)[2]) == (200, 2, 0.25)


def test_so_is_a_command(sqlite, moved):
    assert main(["record", str(sqlite), "a", "0.25"]) == 0
    assert told(moved)[2] == 0.25


def test_so_is_a_file(study, moved):
    assert study.record_file(FILE, new=True).added == 1
    assert told(moved)[2] == 0.25


def test_so_is_a_batch_with_its_sheet(study, moved, tmp_path):
    assert study.ask_batch(2, out=tmp_path / "sheet.csv") == ga.Study.open(moved).pending()
    assert len((tmp_path / "sheet.csv").read_text().splitlines()) == 3


@pytest.mark.parametrize(
    "change",
    [lambda study: study.record_file(FILE, new=True, split="any"), lambda study: study.add_arm("d", config={1, 2})],
)
def test_a_change_of_two_entries_says_that_its_first_was_stored(study, moved, change):
    with refused(r"was stored, at least in part.*study\.changes") as caught:
        change(study)
    assert "Nothing" not in str(caught.value)
    assert len(ga.Study.open(moved).changes()) == 2
