"""Serving every study of a folder or a database."""

import os
import shutil
import sqlite3
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

import httpx2
import pytest

import goodarm as ga
from goodarm.cli import main
from goodarm.study import catalog as catalogs
from goodarm.study import survey
from goodarm.study.catalog import Catalog
from goodarm.web.app import study_app
from tests.support.postgres import postgres_schema, run_sql
from tests.support.serving import home_client, showing, stored_study
from tests.web.test_every_route import paths_of

pytestmark = pytest.mark.slow

posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such files.")


@contextmanager
def real_client(folder):
    """Unlike the test client, a real server decodes an address only once, and shares its threads among requests."""
    with Catalog(folder) as catalog, showing(catalog) as link:
        address, headers = link.partition("/?")[0], {"Authorization": "Bearer t"}
        with httpx2.Client(base_url=address, headers=headers, timeout=60, trust_env=False) as client:
            yield client


def start(storage, *values, arm="a"):
    with ga.Study([arm, "b"], goal=ga.Above(40), outcome=ga.Bounded(0, 100), storage=storage, budget=30) as study:
        for value in values:
            study.record(arm, value)
    return storage


def listed(client):
    return {study["name"]: study for study in client.get("/api/studies").raise_for_status().json()["studies"]}


def trials(client, name):
    return client.get(f"/api/studies/{quote(name, safe='')}/result").raise_for_status().json()["trials"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(survey, "PATIENCE", 60)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "lab").mkdir()
    return tmp_path / "lab"


@pytest.fixture
def client(folder):
    with home_client(folder) as opened:
        yield opened


def test_the_list_says_how_each_study_stands_and_follows_changes(folder, client):
    assert client.get("/api/studies").json() == {"studies": []}
    start(folder / "done.db", [99] * 50)
    start(folder / "Open.db")
    assert list(listed(client)) == ["done", "Open"]
    before = time.time()
    assert len(client.post("/api/studies/Open/ask", json={"n": 3}).json()["trials"]) == 3
    assert client.post("/api/studies/Open/tell?short=true", json={"id": 1, "value": 50}).json()["pending"] == 2
    after = time.time()
    os.utime(folder / "Open.db", (0, 0))
    done, under_way = listed(client).values()
    assert done.items() >= {"verdict": "found", "proven": True, "arm": "a", "trials": 50, "error": None}.items()
    assert under_way.items() >= {"verdict": "undecided", "trials": 1, "pending": 2, "spent": 3, "budget": 30}.items()
    assert "above 40" in under_way["question"]
    assert before <= datetime.fromisoformat(under_way["changed"]).timestamp() <= after
    assert client.get("/studies/Open/page/state").json()["name"] == "Open"


@posix
def test_a_study_is_served_whatever_its_file_is_called(folder):
    names = {
        "plain.db": "plain",
        "plain": "plain~",
        "plain.db.db": "plain.db",
        "old.sqlite": "old.sqlite",
        "Plain2.DB": "Plain2.DB",
        "触媒 #2 (50%)?.db": "触媒 #2 (50%)?",
        "cafe\u0301.db": "café",
        "%2e%2e.db": "%2e%2e",
        "...db": "...db",
        ".hidden": ".hidden",
        "~me.db": "~me",
        "a:b@c.db": "a:b@c",
        "back\\slash.db": "back\\slash",
        "two\nlines.db": "two\\nlines",
        "studies.db": "studies",
    } | ({os.fsdecode(b"\xff.db"): "\\udcff"} if sys.platform == "linux" else {})
    for count, file in enumerate(names, 1):
        start(f"sqlite:///{folder / file}", [50] * count)
    expected = {name: count for count, name in enumerate(names.values(), 1)}
    with real_client(folder) as client:
        assert {name: study["trials"] for name, study in listed(client).items()} == expected
        assert {name: trials(client, name) for name in expected} == expected


def test_a_study_of_the_first_format_is_served(folder, client):
    path = shutil.copy(Path(__file__).parents[1] / "study/format_1/threshold.db", folder)
    with ga.Study.open(path) as study:
        assert listed(client)["threshold"]["trials"] == trials(client, "threshold") == study.result().trials > 0


@posix
def test_other_files_are_passed_over_and_never_changed(folder, client):
    study = start(folder / "study.db", 50)
    (folder / "notes.txt").write_text("CREATE TABLE goodarm_log " * 100)
    (folder / "Thumbs.db").write_bytes(bytes(range(256)) * 50)
    (folder / "empty.txt").touch()
    (folder / "blank.db").write_bytes(bytes(8192))
    (folder / "gone.db-journal").write_bytes(bytes(512) + study.read_bytes())
    (folder / "inner.db").mkdir()
    start(folder / "inner.db" / "deep.db")
    os.mkfifo(folder / "pipe.db")
    (folder / "loop.db").symlink_to("loop.db")
    (folder / "alias.db").symlink_to("study.db")
    for name, mode, log in [("crashed.db", "DELETE", "-journal"), ("logged.db", "WAL", "-wal")]:
        with closing(sqlite3.connect(source := folder.parent / name, isolation_level=None)) as other:
            other.executescript(f"PRAGMA journal_mode={mode}; PRAGMA cache_size=1; CREATE TABLE t(x); BEGIN")
            other.executemany("INSERT INTO t VALUES (?)", [("x" * 1000,)] * 200)
            for suffix in ("", log):  # as a crash leaves them, to be tidied by whoever opens the database next
                shutil.copy(f"{source}{suffix}", folder)
    before = contents(folder)
    assert list(listed(client)) == ["alias", "study"]
    for name in {path.name.removesuffix(".db") for path in folder.iterdir()} - {"alias", "study"}:
        assert client.post(f"/api/studies/{name}/ask").status_code == 404
    for name in ("Thumbs", "blank", "crashed", "pipe", "loop", "inner"):
        with pytest.raises(ga.InputError, match="already has a file"):
            Catalog(folder).storage(name)
    assert contents(folder) == before


@pytest.mark.parametrize(
    "damaged",
    [
        lambda sound: sound[:-100],
        lambda sound: sound[:4096],
        lambda sound: bytes(100) + sound[100:],
        lambda sound: sound.replace(b"51.5", b"91.5"),
    ],
    ids=["cut", "one page", "no header", "changed"],
)
def test_a_damaged_study_is_listed_with_its_error_and_left_alone(folder, client, damaged):
    sound = start(folder / "sound.db", 51.5).read_bytes()
    (folder / "hurt.db").write_bytes(damaged(sound))
    before, (hurt, other) = contents(folder), listed(client).values()
    assert "damaged" in hurt["error"]
    assert (hurt["verdict"], other["trials"]) == (None, 1)
    assert client.post("/api/studies/hurt/ask").status_code == 503
    assert contents(folder) == before
    (folder / "hurt.db").write_bytes(sound)
    assert listed(client)["hurt"]["error"] is None
    assert trials(client, "hurt") == 1


@posix
def test_no_name_reaches_outside_the_folder(folder, client):
    outside = start(folder.parent / "outside.db", 50)
    start(folder / "inside.db")
    (folder / "link.db").symlink_to(outside)
    (folder / "dangling.db").symlink_to(folder.parent / "made.db")
    (folder / "up").symlink_to(folder.parent)
    before = contents(folder.parent)
    names = ["../outside", "..\\outside", "up/outside", str(outside), str(outside)[:-3], "link", "dangling", ".", ".."]
    names += ["INSIDE", "inside ", "inside\0", "inside\n", "inside::$DATA", "C:outside", "x" * 300]
    names += ["CON", "nul.txt", "Com1", "LPT¹", "aux .db", "postgresql://lab", " ", ""]
    plain = ["inside.", "~", "%2e%2e%2foutside", "-x"]
    for name in names + plain:
        once = quote(name, safe="").replace(".", "%2E")
        for spelling in (once, quote(once)):
            assert client.post(f"/api/studies/{spelling}/ask").status_code == 404, name
            assert client.get(f"/studies/{spelling}/page/state").status_code == 404, name
            assert client.delete(f"/api/studies/{spelling}").status_code in (404, 405), name
    for name in names:
        with pytest.raises(ga.InputError):
            Catalog(folder).storage(name)
    assert [Catalog(folder).storage(name) for name in plain] == [f"sqlite:///{folder / name}.db" for name in plain]
    assert list(listed(client)) == ["inside"]
    assert contents(folder.parent) == before


@pytest.mark.parametrize("name", ["a", "Plate 2 (v1.5)", "उत्प्रेरक", "cafe\u0301", "x.db", "console", "Mum's 5% & #2"])
def test_a_new_study_is_found_under_the_name_it_was_given(folder, client, name):
    start(Catalog(folder).storage(name), 50)
    assert trials(client, name) == 1
    with pytest.raises(ga.InputError, match="already holds a study"):
        start(Catalog(folder).storage(name))


@posix
def test_a_file_that_is_replaced_or_deleted_is_noticed(folder, client):
    path = start(folder / "s.db", 50, arm="first")
    backup = path.read_bytes()

    def seen():
        result = client.get("/api/studies/s/result").json()
        assert listed(client)["s"]["sentence"].count(result["best_guess"]) == 1
        assert listed(client)["s"]["trials"] == result["trials"]
        return result["best_guess"], result["trials"]

    client.post("/api/studies/s/record", json={"arm": "first", "values": [60]})
    assert seen() == ("first", 2)
    path.write_bytes(backup)
    assert seen() == ("first", 1)
    path.write_bytes(start(folder.parent / "other.db", 50, arm="other").read_bytes())  # of the same size and length
    assert seen() == ("other", 1)
    start(folder.parent / "third.db", 50, 50, 50, arm="third").replace(path)
    assert seen() == ("third", 3)
    path.unlink()
    path.symlink_to(folder.parent / "other.db")
    assert client.post("/api/studies/s/ask").status_code == 404
    path.unlink()
    assert 'no study called "s"' in client.post("/api/studies/s/ask").json()["error"]
    assert (listed(client), contents(folder)) == ({}, {})
    folder.rmdir()
    assert client.get("/api/studies").status_code == 503


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")
def test_only_a_few_studies_stay_open_and_none_at_the_end(folder, monkeypatch):
    def open_files():
        return {path.resolve().name for path in Path("/proc/self/fd").iterdir() if path.resolve().parent == folder}

    monkeypatch.setattr(catalogs, "MOST_OPEN", 2)
    for name in "abcde":
        start(folder / name)
    studies, real_open = [], ga.Study.open
    monkeypatch.setattr(ga.Study, "open", lambda storage: (study := real_open(storage), studies.append(study))[0])
    with home_client(folder) as client:
        assert len(listed(client)) == 5
        assert len(open_files()) == 2
        assert [trials(client, name) for name in "abcad"] == [0] * 5
        assert open_files() == {"a", "d"}
        assert sum(study._journal._replay is not None for study in studies) == 2
    assert open_files() == set()


def test_locked_studies_hold_up_no_other(folder, monkeypatch):
    start(folder / "free.db", 50)
    locks = [sqlite3.connect(start(folder / f"{name}.db"), isolation_level=None) for name in "abc"]
    with real_client(folder) as client, ThreadPoolExecutor(60) as pool:
        assert trials(client, "free") == 1
        for lock in locks:
            lock.execute("BEGIN EXCLUSIVE")
        try:
            waiting = [pool.submit(trials, client, name) for name in "abc" * 20]  # more than the usual 40 threads
            monkeypatch.setattr(survey, "PATIENCE", 1)
            while (studies := listed(client))["free"]["busy"]:
                pass
            assert [study["busy"] for study in studies.values()] == [True, True, True, False]
            assert client.post("/api/studies/free/ask").status_code == 200
            assert not any(request.done() for request in waiting)
        finally:
            for lock in locks:
                lock.close()
        assert [request.result() for request in waiting] == [0] * 60


def test_the_description_has_each_studys_routes(client):
    description = client.get("/openapi.json").json()
    own = paths_of(client.app._app) - {"/api/studies/{name}/{api:path}"}
    alone = paths_of(study_app(ga.Study(["a"], goal=ga.Above(0.5), outcome=ga.Binary())))
    routes = own | {path.replace("/api/", "/api/studies/{name}/") for path in alone}
    assert "/api/studies/{name}/ask" in routes
    assert set(description["paths"]) == {path for path in routes if path.startswith("/api/")}
    result = description["paths"]["/api/studies/{name}/result"]["get"]
    assert [parameter["name"] for parameter in result["parameters"]] == ["name", "short"]
    assert "404" in result["responses"]
    wanted = {part.partition("'")[0] for part in str(description).split("#/components/schemas/")[1:]}
    assert {"ResultDocument", "Standing"} <= wanted <= set(description["components"]["schemas"])


@pytest.fixture
def served_by(monkeypatch):
    """Run the command, and return what it would serve."""
    seen = []
    monkeypatch.delenv("GOODARM_TOKEN", raising=False)
    monkeypatch.setattr("goodarm.web.server.Server.run", lambda _: None)
    monkeypatch.setattr("goodarm.web.server.create_home", lambda catalog, *_, **__: seen.append(catalog.names()))
    monkeypatch.setattr("goodarm.web.server.create_app", lambda *_, **__: seen.append("one study"))

    def served_by(*words):
        main(["serve", *map(str, words), "--port", "0"])
        return seen.pop() if seen else None

    return served_by


def test_the_command_serves_the_current_folder_by_default(folder, served_by, monkeypatch):
    path = stored_study(folder)
    assert (served_by(folder), served_by(path), served_by(folder / "missing")) == (["screen"], "one study", None)
    monkeypatch.chdir(folder)
    assert served_by() == ["screen"]


def test_a_database_serves_all_its_studies_and_its_default_one_as_if_alone(served_by):
    with postgres_schema() as url, home_client(url) as client:
        assert (listed(client), client.get("/api/result").status_code) == ({}, 404)
        start(url, 50)
        start(Catalog(url).storage("default"), 50, 50)
        assert served_by(url) == ["default", "default-study"]
        assert served_by(f"{url}&study=default") == served_by(f"{url}&study=") == "one study"
        assert client.post("/api/ask", json={"n": 2}).json()["trials"][0]["id"] == 2
        assert client.post("/api/tell", json={"id": 2, "value": 1}).json()["trials"] == 2
        assert listed(client)["default-study"]["pending"] == 1
        client.post("/api/studies/default/record", json={"arm": "a", "values": [1]})
        assert [study["trials"] for study in listed(client).values()] == [3, 2]
        assert {"/api/ask", "/api/studies/{name}/ask"} < set(client.get("/openapi.json").json()["paths"])
        for name in ("Default", "a&dbname=postgres", "a; DROP TABLE goodarm_log"):
            assert client.get(f"/api/studies/{quote(name)}/result").status_code == 404
            with pytest.raises(ga.InputError):
                Catalog(url).storage(name)
        run_sql(f"{url}&study=default", "DROP TABLE {log}, {snapshot}")
        start(f"{url}&study=default", 50)
        assert listed(client)["default"]["trials"] == trials(client, "default") == 1
