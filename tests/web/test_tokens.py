"""The link outlasts a restart, until it is renewed."""

import os
import socket
import stat
import sys

import pytest
from fastapi.testclient import TestClient

from goodarm.cli import main
from goodarm.storage import address_of
from goodarm.web.tokens import KeptToken
from tests.support.serving import stored_study

pytestmark = pytest.mark.slow
posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes.")


@pytest.fixture
def state(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("state")
    for name in ("XDG_STATE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(folder))
    return folder


@pytest.fixture
def serve(state, tmp_path, monkeypatch, capsys):
    """Run the command, and return its token, what it said, and a client of its app."""
    apps = []
    monkeypatch.delenv("GOODARM_TOKEN", raising=False)
    monkeypatch.setattr("goodarm.web.server.Server.run", lambda server: apps.append(server._server.config.app))

    def serve(*words, place=tmp_path):
        main(["serve", str(place), "--port", "0", *map(str, words)])
        out, err = capsys.readouterr()
        return out.strip().partition("token=")[2], err, TestClient(apps.pop(), "http://127.0.0.1") if apps else None

    return serve


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_each_place_keeps_a_token_of_its_own_outside_the_folder(serve, tmp_path, monkeypatch):
    path = stored_study(tmp_path)
    token = serve()[0]
    monkeypatch.chdir(tmp_path)
    assert serve(place=".")[0] == token != serve(place=path)[0]
    assert len(token) == 32
    assert not any(token.encode() in file.read_bytes() for file in files(tmp_path))


def test_a_new_token_ends_the_old_links_even_on_a_server_that_runs_on(serve):
    old, _, running = serve()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in serve("--new-token", "--port", taken.getsockname()[1])[1]
    assert running.get("/api/bin", params={"token": old}).status_code == 200
    new, _, renewed = serve("--new-token")
    for client in (running, renewed):
        assert [client.get("/api/bin", params={"token": token}).status_code for token in (old, new)] == [401, 200]
    assert serve()[0] == new


def test_the_environment_wins_and_its_token_is_not_kept(serve, state, monkeypatch):
    kept = serve()[0]
    monkeypatch.setenv("GOODARM_TOKEN", "mine")
    token, _, client = serve()
    assert (token, client.get("/api/bin", params={"token": kept}).status_code) == ("mine", 401)
    assert "GOODARM_TOKEN is set" in serve("--new-token")[1]
    assert [file.read_text() for file in files(state)] == [f"{kept}\n"]


@posix
def test_only_its_owner_can_ever_read_it(serve, state, monkeypatch):
    for name in ("chmod", "fchmod"):  # so the modes are those that it was made with
        monkeypatch.setattr(os, name, lambda *_, **__: None)
    mask = os.umask(0)
    try:
        serve()
    finally:
        os.umask(mask)
    (file,) = files(state)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (file, file.parent)] == [0o600, 0o700]


@posix
@pytest.mark.parametrize("spoil", [lambda file: file.chmod(0o640), lambda file: file.write_text("")])
def test_one_that_is_damaged_or_was_open_to_others_is_replaced(serve, state, spoil):
    old = serve()[0]
    spoil(*files(state))
    new, said, _ = serve()
    assert "the old ones are ended" in said
    assert old != new == serve()[0]


def test_with_nowhere_to_keep_it_the_link_lasts_for_one_start(serve, state):
    (state / "goodarm").touch()
    token, said, client = serve()
    assert "This link ends with the server" in said
    assert client.get("/api/bin", params={"token": token}).status_code == 200
    assert "have not been ended" in serve("--new-token")[1]


def test_a_database_is_known_without_its_password_and_apart_from_its_studies():
    url = "postgresql://me@host/lab"
    assert address_of(url) == address_of("postgresql://me:secret@host/lab")
    assert len({address_of(url + end) for end in ("", "?study=", "?study=a", "?options=-csearch_path%3Db")}) == 4


def test_no_test_keeps_a_token_in_the_real_home_folder(tmp_path_factory):
    assert KeptToken(".", renew=False, warn=pytest.fail)._path.is_relative_to(tmp_path_factory.getbasetemp())
