import json
import subprocess
import sys

import pytest

import goodarm as ga
from goodarm.cli import main
from goodarm.study.study import commands_of
from tests.support.serving import client_for, stored_study


@pytest.fixture
def path(tmp_path):
    return stored_study(tmp_path, budget=30)


@pytest.fixture
def study(path):
    with ga.Study.open(path) as opened:
        yield opened


@pytest.fixture
def client(study):
    return client_for(study)


def fates(study):
    return study.export().select("status", "value").rows()


def test_ask_gives_the_trials_that_python_gives_with_the_same_seed(client):
    twin = ga.Study(["a", "b", "c"], goal=ga.Above(40), outcome=ga.Bounded(0, 100), budget=30, seed=0)
    asked = client.post("/api/ask").json()["trials"] + client.post("/api/ask", json={"n": 5}).json()["trials"]
    assert asked == [{"id": trial.id, "arm": trial.arm} for trial in [twin.ask(), *twin.ask_batch(5)]]


def test_a_batch_may_mix_values_failures_and_cancellations_and_be_told_twice(client, study):
    study.ask_batch(5)
    results = [{"id": 1, "value": 52.8, "failed": False}, {"id": 2, "failed": True}, {"id": 3, "cancel": True}]
    first, again = (client.post("/api/tell", json={"results": results}).json() for _ in range(2))
    assert first == again
    assert client.post("/api/tell", json={"id": 4, "value": True}).json()["trials"] == 2
    assert fates(study) == [("told", 52.8), ("failed", None), ("cancelled", None), ("told", 1), ("pending", None)]


def test_a_batch_is_one_look_so_sorting_it_cannot_force_a_verdict():
    study = ga.Study(["a"], goal=ga.Above(0.5), outcome=ga.Binary(), seed=0)
    results = [{"id": trial.id, "value": trial.id <= 100} for trial in study.ask_batch(200)]
    assert client_for(study).post("/api/tell", json={"results": results}).json()["verdict"] == "undecided"


def test_the_result_is_the_command_lines_and_has_the_described_keys(client, path, capsys):
    recorded = client.post("/api/record", json={"arm": "b", "values": [90, 95] * 20}).json()
    main(["status", str(path), "--json"])
    assert recorded == client.get("/api/result").json() == json.loads(capsys.readouterr().out)
    assert (recorded["verdict"], recorded["arm"]) == ("found", "b")
    assert set(recorded) == {
        "arms",
        "factors",
        *client.get("/openapi.json").json()["components"]["schemas"]["ResultDocument"]["required"],
    }


def test_amend_corrects_and_drops(client, study):
    study.record("a", [10, 20])
    assert client.post("/api/amend", json={"id": 1, "value": 30}).json()["arms"][0]["mean"] == pytest.approx(25)
    assert client.post("/api/amend", json={"id": 2, "value": None}).json()["arms"][0]["mean"] == pytest.approx(30)


def test_a_key_counts_once_for_an_arm_even_after_a_restart_or_a_correction(client, path):
    monday = {"arm": "a", "values": [10, 20.5], "key": "monday"}
    assert [client.post("/api/record", json=monday).json()["trials"] for _ in range(2)] == [2, 2]
    with ga.Study.open(path) as reopened:
        reopened.amend(1, 11)
        other = client_for(reopened)
        assert other.post("/api/record", json=monday).json()["trials"] == 2
        assert "with other values" in other.post("/api/record", json={**monday, "values": [10]}).json()["error"]
        assert other.post("/api/record", json={**monday, "arm": "b"}).json()["trials"] == 4
    assert client.post("/api/record", json={**monday, "arm": "b"}).json()["trials"] == 4
    assert client.post("/api/record", json={**monday, "key": None}).json()["trials"] == 6


def test_another_process_can_work_on_the_study_meanwhile(client, path):
    client.post("/api/ask")
    assert client.get("/api/result").json()["pending"] == 1
    subprocess.run([sys.executable, "-m", "goodarm", "tell", path, "1", "52.8"], check=True, capture_output=True)
    assert client.get("/api/result").json()["pending"] == 0
    assert "already has the result 52.8" in client.post("/api/tell", json={"id": 1, "value": 3}).json()["error"]


def test_a_body_is_json_whatever_its_stated_type(client):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert len(client.post("/api/ask", content='{"n": 2}', headers=form).json()["trials"]) == 2


BAD = [
    ("ask", '{"n": 0}', 422, '"n" is 0'),
    ("ask", '{"n": "2"}', 422, "integer"),
    ("ask", '{"n": true}', 422, "integer"),
    ("ask", '{"n": 10001}', 422, "10000"),
    ("ask", '{"count": 2}', 422, '"count" is unknown'),
    ("ask", '{"n": ', 400, "not JSON"),
    ("ask", b"\xff\xfe{", 400, "UTF-8"),
    ("ask", '{"n": ' + "9" * 5000 + "}", 400, "digits"),
    ("ask", "[" * 100_000, 400, "nested"),
    ("ask", "[" * 500 + "]" * 500, 400, "nested"),
    ("tell", "", 422, "body is missing"),
    ("tell", "[1, 50]", 422, "JSON object"),
    ("tell", '{"id": 1}', 422, "exactly one"),
    ("tell", '{"id": 1, "value": 0, "failed": true}', 422, "exactly one"),
    ("tell", '{"id": 1, "value": NaN}', 422, "finite"),
    ("tell", '{"id": 1, "value": 1e999}', 422, "finite"),
    ("tell", '{"id": 1, "value": ' + "9" * 400 + "}", 422, "number"),
    ("tell", '{"id": 1, "value": "cancelled"}', 422, "number"),
    ("tell", '{"id": 1, "value": 5, "value": 6}', 400, "twice"),
    ("tell", '{"id": 9, "value": 5}', 400, "no trial 9"),
    ("tell", '{"results": [{"id": 1, "value": 5}, {"id": 2, "value": "5"}]}', 422, "results[1].value"),
    ("tell", '{"results": [{"id": 1, "failed": true}, {"id": 2, "value": 104}]}', 400, "trial 2 is 104"),
    ("tell", '{"results": [{"id": 1, "failed": true}, {"id": 1, "value": 4}]}', 400, "twice"),
    ("record", '{"arm": "A", "values": [5]}', 400, 'Did you mean "a"'),
    ("record", '{"arm": "\\ud800\\n", "values": [5]}', 400, "\\ud800"),
    ("record", '{"arm": "a", "values": [5], "key": "\\ud800"}', 422, "\\ud800"),
    ("record", '{"arm": "a", "values": [5], "\\ud800": 1}', 422, "\\ud800"),
    ("record", '{"arm": "a", "values": [5, null]}', 422, "values[1]"),
    ("amend", '{"id": 1}', 422, '"value" is missing'),
    ("amend", '{"id": 1, "value": 5}', 400, "pending"),
    ("result", "", 405, "Not Allowed"),
    ("nothing", "", 404, "Not Found"),
]


@pytest.mark.parametrize(("route", "body", "status", "cause"), BAD, ids=lambda part: ascii(part)[:30])
@pytest.mark.slow
def test_a_bad_request_gets_one_line_with_the_cause_and_changes_nothing(client, study, route, body, status, cause):
    study.ask_batch(2)
    answer = client.post(f"/api/{route}", content=body)
    assert (answer.status_code, list(answer.json())) == (status, ["error"])
    assert cause in answer.json()["error"]
    assert answer.json()["error"].isprintable()
    assert fates(study) == [("pending", None)] * 2


def test_a_used_up_budget_is_a_conflict(client):
    assert len(client.post("/api/ask", json={"n": 50}).json()["trials"]) == 30
    answer = client.post("/api/ask")
    assert answer.status_code == 409
    assert "budget" in answer.json()["error"]


@pytest.mark.parametrize(("error", "status"), [(ga.WaitError, 409), (ga.StorageError, 503)])
def test_an_error_that_may_pass_has_a_status_of_its_own(client, study, monkeypatch, error, status):
    def refuse(*_, **__):
        raise error("Not now.")

    monkeypatch.setattr(commands_of(study), "ask", refuse)
    answer = client.post("/api/ask")
    assert (answer.status_code, answer.json()) == (status, {"error": "Not now."})


def test_the_description_lists_the_routes_and_the_token(client):
    description = client.get("/openapi.json").json()
    names = ("ask", "tell", "record", "amend", "declare", "shares", "result")
    assert set(description["paths"]) == {f"/api/{name}" for name in names}
    assert description["security"] == [{"token": []}]
    assert client.get("/docs").status_code == 404


def test_a_setting_in_the_address_is_refused_and_not_passed_over(client):
    answer = client.post("/api/ask?n=24")
    assert (answer.status_code, client.get("/api/result").json()["pending"]) == (400, 0)
    assert "JSON body" in answer.json()["error"]


def test_a_blocked_study_gives_whole_blocks_and_differences(tmp_path):
    settings = {"goal": ga.Beats("old"), "outcome": ga.Normal(1), "blocks": 4, "costs": [1, 1], "seed": 0}
    with ga.Study(["old", "new"], storage=tmp_path / "s.db", **settings) as study:
        client = client_for(study)
        trials = client.post("/api/ask").json()["trials"]
        assert [trial["block"] for trial in trials] == [1] * 4
        results = [{"id": trial["id"], "value": 50 + 9 * (trial["arm"] == "new")} for trial in trials]
        result = client.post("/api/tell", json={"results": results}).json()
    assert (result["arm"], result["cost"], result["arms"][1]["difference"]) == ("new", 4, pytest.approx(9))


def test_shares_are_those_of_python_and_a_bad_floor_is_refused(client, study):
    assert client.get("/api/shares?floor=0.2").json() == {"shares": study.shares(0.2), "notes": []}
    for floor, status in (("0.9", 400), ("nan", 400), ("0", 400), ("many", 422)):
        answer = client.get(f"/api/shares?floor={floor}")
        assert (answer.status_code, "floor" in answer.json()["error"]) == (status, True)
