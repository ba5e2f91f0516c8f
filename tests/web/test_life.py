"""Renaming, archiving, removing and restoring a study over HTTP. Nothing recorded is lost."""

import os
import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import quote

import pytest

import goodarm as ga
from goodarm.storage import moving, open_log, sqlite
from goodarm.study import survey
from tests.support.postgres import postgres_schema
from tests.support.serving import home_client
from tests.web.test_folder import contents, listed, posix, real_client, start, trials

pytestmark = pytest.mark.slow

MOVES = {
    "rename": lambda client, name: client.post(f"/api/studies/{name}/rename", json={"name": "moved"}),
    "remove": lambda client, name: client.delete(f"/api/studies/{name}"),
}
each_move = pytest.mark.parametrize("move", MOVES.values(), ids=MOVES)


@pytest.fixture
def client(tmp_path, monkeypatch):
    monkeypatch.setattr(survey, "PATIENCE", 60)
    with home_client(tmp_path) as opened:
        yield opened


def binned(client):
    return client.get("/api/bin").raise_for_status().json()["studies"]


def restore(client, removed, **body):
    return client.post(f"/api/bin/{removed['id']}/restore", json=body)


def as_moved(client):
    """Have a study that was removed end as one that was renamed."""
    for removed in binned(client):
        restore(client, removed, name="moved").raise_for_status()


def crashed_copy(source, target):
    """Copy a study as a crash in mid-write leaves it: changed, with the journal that undoes the change."""
    with closing(sqlite3.connect(source, isolation_level=None)) as writer:
        writer.executescript("PRAGMA cache_size = 1; BEGIN; DELETE FROM goodarm_log")
        writer.executemany("INSERT INTO goodarm_snapshot VALUES ('', 0, ?)", [(bytes(2000),)] * 100)
        for side in ("", "-journal"):
            shutil.copy(f"{source}{side}", f"{target}{side}")


def test_a_study_goes_through_its_whole_life_with_its_results(tmp_path, client):
    start(tmp_path / "a.db", 50)
    client.post("/api/studies/a/record", json={"arm": "a", "values": [60]})  # the server now has it open
    id = listed(client)["a"]["id"]
    assert client.post("/api/studies/a/archive").json() == {"archived": True}
    assert client.post("/api/studies/a/rename", json={"name": "b"}).json() == {"name": "b"}
    assert 'is now called "b"' in client.get("/api/studies/a/result").json()["error"]
    assert list(contents(tmp_path)) == ["b.db"]

    removed = client.delete("/api/studies/b").json()
    assert (listed(client), contents(tmp_path), removed["name"]) == ({}, {}, "b")
    gone = client.post("/api/studies/b/ask")
    assert (gone.status_code, "in the bin" in gone.text) == (404, True)
    assert len(list(tmp_path.glob(".goodarm/bin/*/b.db"))) == 1

    with home_client(tmp_path) as restarted:
        assert binned(restarted) == [removed]
        assert restore(restarted, removed).json() == {"name": "b"}
        assert listed(restarted)["b"].items() >= {"id": id, "archived": True, "trials": 2}.items()
    client.post("/api/studies/b/archive", json={"archived": False})
    assert (listed(client)["b"]["archived"], list((tmp_path / ".goodarm/bin").iterdir())) == (False, [])


def test_a_later_study_of_the_same_name_is_not_archived(tmp_path, client):
    path = start(tmp_path / "a.db")
    client.post("/api/studies/a/archive").raise_for_status()
    path.unlink()
    start(path)
    assert listed(client)["a"]["archived"] is False


def test_no_study_takes_a_name_that_is_in_use(tmp_path, client):
    for count in (1, 2):
        start(tmp_path / "café.db", [50] * count)
        client.delete("/api/studies/café").raise_for_status()
    start(tmp_path / "CAFÉ.db", [50] * 3)
    start(tmp_path / "other.sqlite")
    (tmp_path / "theirs.db").write_text("not a study")
    (tmp_path / "crashed.db-journal").write_text("it would be rolled back into a file of that name")
    before, (second, first) = contents(tmp_path), binned(client)
    assert restore(client, first).status_code == 409
    for name in ("Other.SQLite", "theirs", "THEIRS", "crashed"):
        assert restore(client, first, name=name).status_code == 409
        assert client.post("/api/studies/CAFÉ/rename", json={"name": name}).status_code == 409
    assert client.post("/api/studies/other.sqlite/rename", json={"name": "cafe\u0301"}).status_code == 409
    assert client.post("/api/studies/CAFÉ/rename", json={"name": "../out"}).status_code == 400
    assert restore(client, first, name="../out").status_code == 400
    assert restore(client, {"id": "0"}).status_code == 404
    assert (contents(tmp_path), binned(client)) == (before, [second, first])

    assert client.post("/api/studies/CAFÉ/rename", json={"name": "Café"}).json() == {"name": "Café"}
    restore(client, first, name="one")
    restore(client, second, name="two")
    assert [trials(client, name) for name in ("one", "two", "Café")] == [1, 2, 3]


@pytest.mark.parametrize("has_links", [True, False])
def test_a_file_that_takes_the_name_at_the_last_moment_is_kept(tmp_path, client, monkeypatch, has_links):
    def late_link(source, target, **how):
        target.write_text("theirs")
        if not has_links:
            raise PermissionError
        link(source, target, **how)

    start(tmp_path / "a.db", 50)
    link = os.link
    monkeypatch.setattr(os, "link", late_link)
    assert MOVES["rename"](client, "a").status_code == 409
    assert ((tmp_path / "moved.db").read_text(), trials(client, "a")) == ("theirs", 1)


def test_a_repeated_request_changes_nothing_more_though_the_name_is_taken_again(tmp_path, client):
    start(tmp_path / "a.db", 50)
    query = {"id": listed(client)["a"]["id"]}

    def twice(name, request):
        first = request()
        start(tmp_path / f"{name}.db")
        assert (first.status_code, request().json()) == (200, first.json())
        return first.json()

    twice("a", lambda: client.post("/api/studies/a/rename", json={"name": "b"}, params=query))
    assert client.delete("/api/studies/a", params=query).status_code == 409
    assert client.post("/api/studies/a/archive", params=query).status_code == 409
    removed = twice("b", lambda: client.delete("/api/studies/b", params=query))
    twice("d", lambda: restore(client, removed, name="c"))
    assert {name: study["trials"] for name, study in listed(client).items()} == {"a": 0, "b": 0, "c": 1, "d": 0}


@posix
@each_move
def test_another_program_is_refused_its_next_write_and_never_writes_to_the_names_next_holder(tmp_path, client, move):
    with ga.Study.open(start(tmp_path / "a.db")) as other:
        other.record("a", 50)
        move(client, "a").raise_for_status()
        with pytest.raises(ga.StorageError, match=r"was renamed, moved or removed.*Nothing was changed"):
            other.record("a", 60)
        assert not list(tmp_path.glob("a.db*"))
        start(tmp_path / "a.db", 10, 20, 30)
        with pytest.raises(ga.StorageError, match="was replaced"):
            other.record("a", 60)
    as_moved(client)
    assert (trials(client, "moved"), trials(client, "a")) == (1, 3)


@posix
@pytest.mark.parametrize("moment", ["closing", "writing"])
def test_the_journal_of_the_names_next_holder_stays_its_own(tmp_path, client, monkeypatch, moment):
    other = ga.Study.open(path := start(tmp_path / "a.db"))
    other.record("a", 50)
    seen = sqlite._file_at(path)
    MOVES["rename"](client, "a").raise_for_status()
    crashed_copy(start(tmp_path / "source.db", 10, 20, 30), path)
    if moment == "writing":  # it had just found its file in place
        real, stale = sqlite._file_at, [seen]
        monkeypatch.setattr(sqlite, "_file_at", lambda path: stale.pop() if stale else real(path))
        with pytest.raises(ga.StorageError):
            other.record("a", 60)
    other.close()
    assert (trials(client, "moved"), trials(client, "a")) == (1, 3)


@posix
@each_move
def test_each_write_around_a_move_is_either_kept_or_refused(tmp_path, client, move):
    path, begun = start(tmp_path / "a.db"), threading.Barrier(4)

    def write():
        with ga.Study.open(path) as study:
            for kept in range(100_000):
                try:
                    study.record("a", 40)
                except ga.StorageError as error:
                    return kept, str(error)
                if kept == 0:
                    begun.wait(60)
                threading.Event().wait(0.005)  # so that the lock is sometimes free
        raise AssertionError

    with ThreadPoolExecutor(3) as pool:
        writers = [pool.submit(write) for _ in range(3)]
        begun.wait(60)
        while move(client, "a").status_code == 409:
            pass
        counts, errors = zip(*(writer.result() for writer in writers), strict=True)
    as_moved(client)
    assert all(error.endswith("Nothing was changed.") for error in errors)
    assert (trials(client, "moved"), list(listed(client))) == (sum(counts), ["moved"])


@each_move
def test_a_crashs_journal_is_rolled_back_before_the_file_leaves_it(tmp_path, tmp_path_factory, client, move):
    crashed_copy(start(tmp_path_factory.mktemp("source") / "a.db", 10, 20), tmp_path / "a.db")
    move(client, "a").raise_for_status()
    as_moved(client)
    assert list(contents(tmp_path)) == ["moved.db"]
    assert trials(client, "moved") == 2


@each_move
def test_writes_that_are_only_in_a_write_ahead_log_go_along(tmp_path, tmp_path_factory, client, move, monkeypatch):
    monkeypatch.setattr(moving, "PATIENCE", 0)
    source = start(tmp_path_factory.mktemp("source") / "a.db", 10, 20)
    with closing(sqlite3.connect(source, isolation_level=None)) as other:
        last = other.execute("SELECT * FROM goodarm_log WHERE position = 2").fetchone()
        other.executescript("DELETE FROM goodarm_log WHERE position = 2; PRAGMA journal_mode = WAL")
        other.execute("INSERT INTO goodarm_log VALUES (?, ?, ?, ?)", last)
        for side in ("", "-wal"):
            shutil.copy(f"{source}{side}", tmp_path)
        with home_client(source.parent) as there:
            assert "in use by another program" in move(there, "a").text
    move(client, "a").raise_for_status()
    as_moved(client)
    assert list(contents(tmp_path)) == ["moved.db"]
    assert trials(client, "moved") == 2


@each_move
def test_a_study_stays_while_a_write_or_a_search_is_under_way(tmp_path, client, move, monkeypatch):
    monkeypatch.setattr(moving, "PATIENCE", 0)
    with closing(open_log(start(tmp_path / "a.db", 50), create=False)) as log:
        for busy, words in [(log.writing(), "in use by another"), (log.working("0" * 16), "A search is running")]:
            with busy:
                answer = move(client, "a")
            assert (answer.status_code, words in answer.text) == (409, True)
    assert (trials(client, "a"), binned(client), list(tmp_path.glob(".goodarm/bin/*"))) == (1, [], [])
    (tmp_path / f"a.db-worker-{'1' * 16}").touch()  # of one that was killed
    move(client, "a").raise_for_status()
    assert not list(tmp_path.glob("a.db*"))


@posix
@each_move
def test_a_link_is_moved_itself_and_is_never_left_dangling(tmp_path, client, move):
    sound = start(tmp_path / "a.db", 50).read_bytes()
    (tmp_path / "link.db").symlink_to("a.db")
    assert "symbolic link" in move(client, "a").json()["error"]
    move(client, "link").raise_for_status()
    as_moved(client)
    assert (str((tmp_path / "moved.db").readlink()), (tmp_path / "a.db").read_bytes()) == ("a.db", sound)
    assert list(listed(client)) == ["a", "moved"]


LOSSES = {
    "emptied": lambda sound: b"",
    "zeroed page": lambda sound: bytes(4096) + sound[4096:],
    "garbled page": lambda sound: bytes(range(256)) * 16 + sound[4096:],
    "page cut off": lambda sound: sound[4096:],
}


@pytest.mark.parametrize("loss", LOSSES.values(), ids=LOSSES)
def test_a_file_that_loses_its_start_is_damaged_and_does_not_vanish(tmp_path, client, loss):
    seen = [start(tmp_path / "seen.db", 50), start(tmp_path / "any.name", 50)]
    assert [study["group"] for study in listed(client).values()] == ["needs_work"] * 2
    sound = {path: path.read_bytes() for path in [*seen, start(tmp_path / "unseen.db", 50)]}
    for path, content in sound.items():
        path.write_bytes(loss(content))
    with home_client(tmp_path) as restarted:
        for each in (client, restarted):
            studies = listed(each)
            assert [study["group"] for study in studies.values()] == ["damaged"] * 3
            assert all("Put a backup in its place" in study["error"] for study in studies.values())
    assert client.post("/api/studies/seen/ask").status_code == 503
    for path, content in sound.items():
        assert path.read_bytes() == loss(content)
        path.write_bytes(content)
    assert [study["trials"] for study in listed(client).values()] == [1] * 3


@each_move
@pytest.mark.parametrize("loss", [LOSSES["emptied"], lambda sound: bytes(len(sound))], ids=["emptied", "zeroed"])
def test_a_damaged_study_moves_as_it_is_with_its_side_files(tmp_path, client, move, loss):
    path = start(tmp_path / "a.db", 50)
    listed(client)
    path.write_bytes(damaged := loss(path.read_bytes()))
    (tmp_path / "a.db-journal").write_bytes(bytes(600))
    move(client, "a").raise_for_status()
    as_moved(client)
    assert contents(tmp_path) == {"moved.db": damaged, "moved.db-journal": bytes(600)}
    assert listed(client)["moved"]["group"] == "damaged"


def test_a_study_that_is_being_started_is_not_damaged(tmp_path, client):
    with closing(open_log(tmp_path / "a.db", create=True)) as log:
        assert log.header() is None
        assert ((tmp_path / "a.db").stat().st_size, listed(client)) == (0, {})


def test_each_study_is_in_the_group_of_whoever_has_the_next_step(tmp_path, client):
    for name in ("new", "asked", "told", "spent", "found", "found early", "withheld"):
        path = tmp_path / f"{name}.db"
        with ga.Study(
            ["a"], goal=ga.Above(0.5), outcome=ga.Binary(), storage=path, budget=1 + 999 * (name != "spent")
        ) as study:
            if name in ("told", "spent"):
                study.tell(study.ask(), 1)
            if name in ("found", "found early", "withheld"):
                study.record("a", [1] * 50)
    for name in ("asked", "found early", "withheld"):
        if name == "withheld":
            client.post(f"/api/studies/{name}/record", json={"arm": "a", "values": [0] * 500})
        client.post(f"/api/studies/{name}/ask").raise_for_status()
    groups = {name: study["group"] for name, study in listed(client).items()}
    assert groups == dict.fromkeys(["new", "told", "spent", "withheld"], "needs_work") | {
        "asked": "waiting",
        "found": "finished",
        "found early": "finished",
    }


@posix
def test_the_names_that_people_type_stay_text(tmp_path):
    names = ["Mum's brownies", "R&D #2; 50%?", "100%25", "%2F", "-20 °C", "etc.", "Wait...", ".5 M"]
    names += [
        "a+b=c",
        "“Soufflé” à l’eau",
        "触媒\u3000試験？",
        "می\u200cخواهم",
        "👩\u200d🔬 [x] {y} $z @me!",
        "x" * 200,
        "~",
    ]
    start(tmp_path / "a.db", 50)
    with real_client(tmp_path) as client:
        old = "a"
        for name in names:
            client.post(f"/api/studies/{quote(old, safe='')}/rename", json={"name": name}).raise_for_status()
            assert (list(listed(client)), list(tmp_path.glob("*.db"))) == ([name], [tmp_path / f"{name}.db"])
            assert client.get(f"/studies/{quote(name, safe='')}/page/state").json()["name"] == name
            removed = client.delete(f"/api/studies/{quote(name, safe='')}").json()
            assert restore(client, removed).json() == {"name": name}
            old = name
        assert trials(client, old) == 1


def test_a_database_refuses_each_and_says_why():
    with postgres_schema() as url, home_client(url) as client:
        start(f"{url}&study=a", 50)
        for answer in [*(move(client, "a") for move in MOVES.values()), client.post("/api/studies/a/archive")]:
            assert (answer.status_code, "only one in a folder" in answer.text) == (400, True)
        assert (trials(client, "a"), listed(client)["a"]["id"], binned(client)) == (1, None, [])
