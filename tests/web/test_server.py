import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

import goodarm as ga
from goodarm.cli import main
from tests.support.ci import IN_CI
from tests.support.serving import client_of, serving, stored_study

CLIENTS = 16
TRIALS = 10_000 if IN_CI else 800


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.delenv("GOODARM_TOKEN", raising=False)
    return stored_study(tmp_path)


@pytest.mark.slow
def test_sixteen_clients_lose_nothing_across_a_kill_and_a_restart(path):
    told, deadline = [], time.monotonic() + 60 + TRIALS / 20

    def post(client, route, body):
        while time.monotonic() < deadline:
            try:
                return client.post(route, json=body).raise_for_status().json()
            except httpx2.TransportError:
                time.sleep(0.05)
        raise TimeoutError

    def work(served):
        with client_of(served) as client:
            for _ in range(TRIALS // CLIENTS):
                (trial,) = post(client, "/api/ask", None)["trials"]
                value = float(trial["id"] * 37 % 81)  # a mean of 40, so that the study stays undecided and busy
                before = len(told)
                assert post(client, "/api/tell", {"id": trial["id"], "value": value})["trials"] > before
                told.append((trial["id"], trial["arm"], value))

    with ThreadPoolExecutor(CLIENTS) as pool, serving(path) as first:
        workers = [pool.submit(work, first) for _ in range(CLIENTS)]
        while len(told) < TRIALS // 2 and not any(worker.done() for worker in workers):
            time.sleep(0.01)
        first.process.kill()
        first.process.wait()
        assert 0 < len(told) < TRIALS
        with serving(path, port=first.port, token=first.token) as second:
            for worker in workers:
                worker.result()
            assert len(first.log().splitlines()) == len(second.log().splitlines()) == 1

    with ga.Study.open(path) as study:
        assert len(told) == TRIALS
        assert study.export().filter(status="told").select("id", "arm", "value").rows() == sorted(told)
        assert len(study.pending()) <= CLIENTS  # asks that were saved, but whose answers died with the server


@pytest.mark.slow
def test_schemathesis_finds_no_server_error_and_no_answer_outside_the_description(path, tmp_path):
    with ga.Study.open(path) as study:
        study.set_budget(500)
        study.ask_batch(100)
    with serving(path) as served:
        checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{served.url}/openapi.json", "--checks", checks]
        command += ["--header", f"Authorization: Bearer {served.token}", "--seed", "0", "--max-examples", "50"]
        command += ["--phases", "examples,coverage,fuzzing"]
        environment = {**os.environ, "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
        run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert run.returncode == 0, run.stdout + run.stderr
        with client_of(served) as client:
            operations = sum(map(len, client.get("/openapi.json").json()["paths"].values()))
        assert f"Tested: {operations}" in run.stdout
        assert "Traceback" not in served.log()


@pytest.mark.slow
@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGHUP, 129)])
def test_a_signal_ends_it_quietly_though_a_client_is_connected(path, number, status):
    with serving(path, token="a&b/c+d") as served, client_of(served) as client:
        assert served.link == f"http://127.0.0.1:{served.port}/?token=a%26b%2Fc%2Bd"
        assert client.post("/api/record", json={"arm": "a", "values": [99] * 50}).json()["verdict"] == "found"
        assert client.post("/api/ask").status_code == 200  # in Python, this one warns
        served.process.send_signal(number)
        assert served.process.wait(30) == status
        assert len(served.log().splitlines()) == 1


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_request_under_way_is_finished_after_a_signal(path, number):
    with serving(path) as served, client_of(served) as client, client_of(served) as other:

        def body():
            yield b'{"arm": "a", '
            other.get("/api/result")  # the first request has reached the server by now
            served.process.send_signal(number)
            time.sleep(0.3)
            yield b'"values": [99]}'

        assert client.post("/api/record", content=body()).json()["trials"] == 1
        assert served.process.wait(30) == 128 + number


def refusal(capsys, *words):
    assert main(["serve", *map(str, words)]) == 2
    out, err = capsys.readouterr()
    (line,) = err.splitlines()
    assert not out
    return line


def test_an_address_that_cannot_be_used_is_refused_in_a_line(path, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in refusal(capsys, path, "--port", taken.getsockname()[1])
    assert "65,535" in refusal(capsys, path, "--port", 70_000)
    assert "Cannot listen" in refusal(capsys, path, "--host", "a..b")


@pytest.mark.parametrize("token", ["", "two words", "é", "line\n"])
def test_a_token_that_no_client_could_send_is_refused(path, capsys, monkeypatch, token):
    monkeypatch.setenv("GOODARM_TOKEN", token)
    assert "GOODARM_TOKEN" in refusal(capsys, path, "--port", 0)


def test_a_missing_extra_says_how_to_install_it(path, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert ".[web]" in refusal(capsys, path)


def test_leaving_loopback_warns_of_plain_http(path, capsys, monkeypatch):
    monkeypatch.setattr("goodarm.web.server.listen", lambda *_: socket.socket())  # unbound, so it reads as 0.0.0.0
    monkeypatch.setattr("goodarm.web.server.Server.run", lambda _: None)
    main(["serve", str(path), "--host", "0.0.0.0"])
    out, err = capsys.readouterr()
    assert "plain HTTP" in err
    assert out.startswith(f"http://{socket.gethostname()}:")
