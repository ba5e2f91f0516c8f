"""A withheld verdict, and what releases it, without a browser."""

import html
import re

import pytest

import goodarm as ga
from goodarm.views.news import IS_WITHHELD
from goodarm.web.wording import API
from tests.support.serving import client_for, home_client
from tests.web.previewing import Uploads
from tests.web.withheld import TIMEOUTS, TRAFFIC, contradicted, lopsided, spoiled, too_noisy

pytestmark = pytest.mark.slow

RATES = {"beats": "old", "binary": True}
TIMES = {"below": 30, "bounded": [0, 100]}
CODE = re.compile(r"--[a-z]|\w\(|=True|\b[Aa]mend\b|_column")


def state(client):
    return client.get("/page/state").json()


def shown(report, part):
    return html.unescape(re.search(f'<p class="{part}">(.*?)</p>', report)[1])


def table(*rows, header="arm,value"):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]).encode()


@pytest.mark.parametrize(
    ("make", "wanted", "mend"),
    [
        (lopsided, "split", "Say what was intended"),
        (spoiled, "blanks", "results that they deserve, in the Results tab"),
        (too_noisy, None, "let it be estimated: “A number with bell"),
        (contradicted, None, "Correct any slip, or else start a new study."),
    ],
)
def test_every_view_says_withheld_with_the_mend_and_invites_no_trial(tmp_path, monkeypatch, make, wanted, mend):
    monkeypatch.setattr("goodarm.study.survey.PATIENCE", 60)  # or a busy machine lists the study unread
    with make(storage=tmp_path / "s.db", max_arms=3) as study, home_client(tmp_path) as home:
        client, why = client_for(study), study.result().withheld
        page = state(client)
        assert (page["headline"]["word"], page["withheld"], page["to_declare"]) == ("Withheld", True, wanted)
        assert "will not help" in page["stop"]
        for view in (page["summary"], client.get("/page/report.html").text):
            assert shown(view, "sentence").startswith("Withheld")
            assert mend in shown(view, "cause")
            assert not CODE.search(shown(view, "cause"))
            assert "trying next" not in view
        assert "withheld" in client.get("/page/arms").json()["adding"]["meaning"]
        (listed,) = home.get("/api/studies").json()["studies"]
        assert (listed["verdict"], listed["proven"], listed["withheld"]) == ("undecided", False, API(why))
        assert mend in home.get("/page/studies").json()["studies"][0]["withheld"]
        asked = client.post("/page/ask", json={"n": 1}, params={"study": page["study"]})
        assert asked.json()["said"][-1] == IS_WITHHELD


def test_the_save_that_has_a_verdict_withheld_says_so():
    client = client_for(ga.Study(["a"], goal=ga.Above(0), outcome=ga.Normal(10), seed=0))
    mark = {"study": state(client)["study"]}
    saves = [{"arm": "a", "value": value, "key": value} for value in ("1", "620", "3")]
    said = [client.post("/page/record", json=save, params=mark).json()["said"] for save in saves]
    assert ["is withheld" in lines[-1] for lines in said] == [False, True, False]


def test_an_arms_name_does_not_choose_the_form():
    study = too_noisy(name="run --split 2")
    assert "--split" in study.result().withheld
    assert state(client_for(study))["to_declare"] is None


@pytest.mark.parametrize(
    ("make", "body"),
    [
        (lopsided, {"split": [90, 10]}),
        (lopsided, {"split": {"new": 0.1, "old": 0.9}}),
        (lopsided, {"split": "any"}),
        (spoiled, {"blanks": "skip"}),
    ],
)
def test_a_declaration_releases_the_verdict_counts_once_and_can_be_undone(make, body):
    client = client_for(study := make())
    before = len(study.changes())
    for _ in range(2):
        answer = client.post("/api/declare", json=body).json()
        assert (answer["verdict"], answer["withheld"]) == ("found", None)
    last = client.get("/page/history").json()["changes"][0]
    assert (last["change"], last["did"].split()[0], last["obstacle"]) == (before + 1, "Declared", None)
    undo = {"change": last["change"], "seen": last["change"]}
    assert client.post("/page/undo", json=undo, params={"study": state(client)["study"]}).is_success
    assert state(client)["headline"]["word"] == "Withheld"


def test_a_split_that_the_counts_contradict_releases_nothing():
    client = client_for(lopsided())
    answer = client.post("/page/declare", json={"split": [50, 50]}, params={"study": state(client)["study"]})
    assert "still withheld" in answer.json()["said"][-1]
    assert state(client)["to_declare"] == "split"
    assert shown(state(client)["summary"], "cause").endswith("or correct “Intended shares”.")


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ({}, 422, 'needs a "split"'),
        ({"split": "90,10"}, 422, "a share for each arm"),
        ({"split": [True, 1]}, 422, "a share for each arm"),
        ({"blanks": 0}, 422, "skip"),
        ({"split": [90]}, 400, "1 share for 2 arms"),
        ({"split": [90, 0], "blanks": "skip"}, 400, 'The share of "new"'),
        ({"split": {"old": 9, "neu": 1}}, 400, "which is no arm"),
    ],
)
def test_a_bad_declaration_changes_nothing(body, status, words):
    study = lopsided()
    before, answer = study.changes(), client_for(study).post("/api/declare", json=body)
    assert (answer.status_code, words in answer.json()["error"], study.changes()) == (status, True, before)


def test_a_new_study_takes_its_split_or_is_not_made(tmp_path):
    new = {"name": "signup", "arms": ["old", "new"], **RATES}
    with home_client(tmp_path) as client:
        assert client.post("/api/studies", json=new | {"split": [1, 2, 3]}).status_code == 400
        assert list(tmp_path.iterdir()) == []
        assert client.post("/api/studies", json=new | {"split": [90, 10]}).status_code == 201
    with ga.Study.open(tmp_path / "signup.db") as study:
        assert "Found" in Uploads(study).upload(TRAFFIC)


def test_an_upload_declares_its_split_only_when_it_is_saved():
    uploads = Uploads(study := ga.Study(["old", "new"], goal=ga.Beats("old"), outcome=ga.Binary()))
    assert 'no share for "new"' in uploads.preview(TRAFFIC, split={"old": 1})["refusal"]
    view = uploads.preview(TRAFFIC, split={"old": 90, "new": 10})
    assert "Give one for each" in uploads.store(TRAFFIC, view | {"how": view["how"] | {"split": [1]}})
    assert (view["split_among"], study.changes()) == (["old", "new"], [])
    assert "Found" in uploads.store(TRAFFIC, view)
    assert uploads.store(TRAFFIC, view).startswith("Took ")
    assert sorted(change.kind for change in study.changes()) == ["declare", "record"]


@pytest.mark.parametrize(("blanks", "filled"), [("skip", []), (100, [100] * 20), (0, [0] * 20)])
def test_an_upload_asks_what_its_blanks_mean_and_the_next_is_read_alike(blanks, filled):
    uploads = Uploads(study := ga.Study(["a", "b"], goal=ga.Below(30), outcome=ga.Bounded(0, 100)))
    view = uploads.preview(TIMEOUTS)
    assert ("such as the time limit" in view["refusal"], view["effect"]) == (True, None)
    uploads.upload(TIMEOUTS, blanks=blanks)
    assert sorted(study.export()["value"]) == sorted([20] * 40 + [50] * 60 + filled)
    assert uploads.preview(table(("a", 7), ("b", "")))["how"]["blanks"] == blanks


@pytest.mark.parametrize(
    ("content", "question", "how", "verdict"),
    [
        (TRAFFIC, RATES, {}, "Withheld"),
        (TRAFFIC, RATES, {"split": {"old": 90, "new": 10}}, "Found"),
        (TRAFFIC, RATES, {"split": {"old": 10, "new": 90}}, "Withheld"),
        (TRAFFIC, RATES, {"split": "any"}, "Found"),
        (TIMEOUTS, TIMES | {"below": 40}, {}, "Withheld"),
        (TIMEOUTS, TIMES | {"below": 40}, {"blanks": "skip"}, "Found"),
        (TIMEOUTS, TIMES | {"below": 40}, {"blanks": 0}, "Found"),
        (TIMEOUTS, TIMES | {"below": 40}, {"blanks": 100}, "Undecided"),
    ],
    ids=lambda value: "file" if isinstance(value, bytes) else None,
)
def test_the_file_page_takes_a_split_and_blanks(read, content, question, how, verdict):
    assert shown(read(content, question, {}, **how)["report"], "sentence").startswith(verdict)


NOISE = [-1.6, -1, -0.7, -0.4, -0.1, 0.2, 0.5, 0.8, 0.9, 1.4]
PLATES = table(
    *((plate, "a", 30 + 40 * (plate % 2) + noise) for plate in range(6) for noise in NOISE), header="plate,arm,value"
)
NORMAL = {"above": 0, "normal": True}
MENDS = {
    "Say what was intended with “Intended shares”. If": (TRAFFIC, RATES),
    "or 0: “Empty results”. Or, if being empty": (TIMEOUTS, TIMES),
    '“Blocks are named in” "plate". For a verdict on these batches alone, give “Leave out a column”': (PLATES, TIMES),
    "give “Any number” for the mean": (table(*(("a", 1.1**n) for n in range(80))), NORMAL),
    "which hold for any shape": (table(*(("a", n % 2) for n in range(40))), NORMAL),
    "let it be estimated: “A number with bell": (
        table(*(("a", 9 * noise) for noise in NOISE)),
        {"above": 0, "sigma": 1},
    ),
    "Otherwise ask anew with “Any number”": (
        table(*(("a", each) for each in [*NOISE * 90, 9])),
        {"above": 0, "sigma": 1},
    ),
    "ask anew without “Unknown, but alike for all arms”": (
        table(*((arm, spread * noise) for arm, spread in (("a", 1), ("b", 30)) for noise in NOISE)),
        NORMAL | {"pooled": True},
    ),
}


@pytest.mark.parametrize("mend", MENDS)
def test_the_file_page_keeps_each_mend_and_names_no_flag(read, mend):
    cause = shown(read(*MENDS[mend], {})["report"], "cause")
    assert mend in cause
    assert not CODE.search(cause)
