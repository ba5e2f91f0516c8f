import pytest

import goodarm as ga
from goodarm.cli import main
from tests.support.serving import client_for, stored_study


@pytest.fixture
def path(tmp_path):
    return stored_study(tmp_path, items={"q1": "x", "q2": "y", "<q3>": "z"})


def test_the_interface_and_the_page_name_each_trials_item(path):
    with ga.Study.open(path) as study:
        client = client_for(study)
        asked = client.post("/api/ask", json={"n": 4}).json()["trials"]
        items = [trial.item_id for trial in study.pending()]
        assert [trial["item"] for trial in asked] == items
        assert [row["item"] for row in client.get("/page/state").json()["pending"]] == items


def test_a_recorded_result_needs_its_item_and_a_retry_is_safe(path):
    with ga.Study.open(path) as study:
        client, body = client_for(study), {"arm": "a", "values": [10, 20], "key": "k"}
        sent = (None, ["q1"], ["q1", "q1"], ["q1", "q9"], ["q1", "q2"], ["q1", "q2"], ["q2", "q1"])
        statuses = [client.post("/api/record", json=body | {"items": items}).status_code for items in sent]
        assert statuses == [400, 400, 400, 400, 200, 200, 400]
        assert study.result().trials == 2


def test_the_commands_name_items(path, capsys):
    def run(command, *words):
        return main([command, str(path), *words]), "".join(capsys.readouterr())

    status, said = run("record", "a", "10")
    assert (status, "--item ID" in said) == (2, True)
    assert run("record", "a", "10", "20", "--item", "q1", "--item", "q2")[0] == 0
    id_, _, item = run("ask")[1].split()
    assert f'{id_} (item "{item}")' in run("status")[1]
