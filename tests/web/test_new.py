"""POST /api/studies, and the routes behind the page for a new study."""

import itertools
import multiprocessing
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import goodarm as ga
from goodarm.web.home import forecasts
from goodarm.web.home.guesses import Guessed
from tests.support.postgres import postgres_schema
from tests.support.serving import home_client

pytestmark = pytest.mark.slow

DRAFT = {"arms": ["a", "b", "c"], "above": 40, "bounded": [0, 100]}
SCREEN = DRAFT | {"name": "screen"}
JARGON = r"--\w|\w\(|_|sigma|baseline|threshold"


@pytest.fixture
def client(tmp_path):
    with home_client(tmp_path) as client:
        yield client


def question(folder, name="screen"):
    with ga.Study.open(folder / f"{name}.db") as study:
        return study.question


def test_a_study_is_made_with_every_setting_and_serves_at_once(client, tmp_path):
    body = {"name": "screen", "arms": ["old", "b", "c"], "configs": {"b": {"dose": 2}}, "beats": "old", "by": "-5%"}
    body |= {"tolerance": "1%", "minimize": True, "cheapest": True, "normal": True, "pooled": True, "blocks": 6}
    body |= {"costs": {"old": 3, "b": 1, "c": 2}, "max_cost": 90, "budget": 60, "max_arms": 5, "confidence": 0.99}
    answer = client.post("/api/studies", json=body)
    assert (answer.status_code, answer.json()) == (201, {"name": "screen"})
    made = question(tmp_path)
    assert made.goal == ga.Beats("old", -0.05, relative=True, minimize=True, tolerance=0.01, cheapest=True)
    assert (made.outcome, made.design.size, made.costs) == (ga.Normal(pooled=True), 6, body["costs"])
    assert (made.max_cost, made.budget, made.max_arms, made.delta) == (90, 60, 5, 0.01)
    assert len(client.post("/api/studies/screen/ask").json()["trials"]) == 6
    with ga.Study.open(tmp_path / "screen.db") as study:
        assert {trial.arm: trial.config for trial in study.pending()}["b"] == {"dose": 2}


def test_a_study_is_made_in_a_database():
    with postgres_schema() as url, home_client(url) as client:
        assert [client.post("/api/studies", json=SCREEN).status_code for _ in range(2)] == [201, 409]
        assert client.get("/api/studies/screen/result").json()["trials"] == 0


def test_items_go_by_their_ids_and_the_seed_fixes_the_trials(client):
    asked = []
    for name in ("one", "two"):
        client.post("/api/studies", json=DRAFT | {"name": name, "items": list("uvwxyz"), "seed": 7})
        asked.append(client.post(f"/api/studies/{name}/ask", json={"n": 18}).json()["trials"])
    assert asked[0] == asked[1]
    assert {trial["item"] for trial in asked[0]} == set("uvwxyz")


@pytest.mark.parametrize(
    ("said", "general"), [({}, True), ({"generalize": None}, True), ({"generalize": False}, False)]
)
def test_items_generalize_in_a_study_and_in_its_estimate_unless_the_body_opts_out(client, tmp_path, said, general):
    client.post("/api/studies", json=SCREEN | {"items": 9} | said)
    assert question(tmp_path).design.generalize is general
    assert (
        Guessed(**DRAFT, items=9, distance=30.0, **said).estimate().simulated(2)._question.design.generalize is general
    )


def test_a_threshold_in_blocks_is_estimated_and_asks_for_whole_blocks(client, tmp_path):
    assert client.post("/api/studies", json=SCREEN | {"blocks": 6}).status_code == 201
    assert question(tmp_path).design.averages
    assert [trial["block"] for trial in client.post("/api/studies/screen/ask").json()["trials"]] == [1] * 6
    guessed = Guessed(**DRAFT, blocks=6, distance=35.0, spread=5.0)
    assert guessed.estimate().simulated(2).scenarios["one good"].planned.median % 6 == 0


def test_a_study_is_never_overwritten(client, tmp_path):
    client.post("/api/studies", json=SCREEN | {"key": "k"})
    stored = (tmp_path / "screen.db").read_bytes()
    for other in ({}, {"key": "other"}, {"key": "k", "budget": 9}, {"key": "k", "name": "SCREEN"}):
        answer = client.post("/api/studies", json=SCREEN | other)
        assert answer.status_code == 409
        assert answer.json()["error"] == 'There is already a study called "screen". Choose another name.'
    assert {path.name: path.read_bytes() for path in tmp_path.glob("[!.]*")} == {"screen.db": stored}


@pytest.mark.parametrize(("key", "statuses"), [("k", [201] * 4), (None, [201, 409, 409, 409])])
def test_requests_that_come_together_make_one_study(client, tmp_path, key, statuses):
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda _: client.post("/api/studies", json=SCREEN | {"key": key}), range(4))
    assert sorted(answer.status_code for answer in answers) == statuses
    assert [path.name for path in tmp_path.glob("[!.]*")] == ["screen.db"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"name": "../up"}, "cannot be a study's"),
        ({"name": ""}, "cannot be a study's"),
        ({"arms": []}, "There are no arms"),
        ({"arms": ["a", "a"]}, '"a" is listed twice'),
        ({"arms": "a,b"}, 'The field "arms"'),
        ({"configs": {"z": 1}}, '"z", which is no arm'),
        ({"above": None}, "There is no goal"),
        ({"above": "40"}, 'The field "above"'),
        ({"below": 3}, '"above" and "below" cannot be used together'),
        ({"by": 3}, '"by" applies only with "beats"'),
        ({"tolerance": "much"}, '"tolerance": "much" is not a number'),
        ({"tolerance": [1]}, 'The field "tolerance" is'),
        ({"bounded": None}, "There is no outcome"),
        ({"bounded": [0, "9"]}, 'The field "bounded[1]"'),
        ({"pooled": True}, '"pooled" applies only with "normal"'),
        ({"confidence": 95}, "such as 0.95"),
        ({"cheapest": True}, 'Give "costs", or'),
        ({"split": "even"}, 'The field "split" is'),
        ({"blocks": "yes"}, 'The field "blocks" is'),
        ({"items": ["x", "x"]}, '"x" is listed twice'),
        ({"items": [1.5]}, 'The field "items" is'),
        ({"generalize": True}, 'Give "items", or'),
        ({"seed": -1}, "The seed"),
        ({"storage": "elsewhere.db"}, '"storage" is unknown'),
    ],
)
def test_a_refusal_names_the_field_and_leaves_no_file(client, tmp_path, change, words):
    answer = client.post("/api/studies", json=SCREEN | change)
    assert answer.status_code in (400, 422)
    assert words in answer.json()["error"]
    assert "--" not in answer.json()["error"]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("content", [b"\xff\x00\x01", "název\nžluťoučký\nkůň".encode("cp1250")])
def test_a_file_of_arms_in_another_encoding_is_spoken_of_without_flags(client, content):
    read = client.post("/page/new/arms?name=arms.txt", content=content).json()
    assert re.search("[Ss]ave it as UTF-8 CSV, or give “", read["refusal"] or read["notes"][0])


def test_the_route_is_described_by_an_example_that_works(client):
    description = client.get("/openapi.json").json()
    assert {"201", "400", "409", "422"} <= description["paths"]["/api/studies"]["post"]["responses"].keys()
    [example] = description["components"]["schemas"]["NewStudy"]["examples"]
    assert client.post("/api/studies", json=example).status_code == 201


def test_whatever_the_form_can_send_is_said_back_or_refused_in_its_own_words(client):
    goals = [{"above": 0.5}, {"below": 700}, {"beats": "a", "by": "-5%"}, {"above": 0.5, "cheapest": True}]
    goals += [{"near_best": 0.1}, {"near_best": 900}, {"near_best": 0, "top": 3}, {"beats": "a", "by": "-100%"}]
    outcomes = [{"binary": True}, {"bounded": [-1, 1]}, {"sigma": 0}, {"normal": True}]
    designs = [
        {},
        {"blocks": True},
        {"items": 9},
        {"items": 9, "generalize": False},
        {"max_arms": 10**6},
        {"costs": dict.fromkeys("abc", 2), "max_cost": 1},
    ]
    said = set()
    for goal, outcome, design in itertools.product(goals, outcomes, designs):
        said |= {
            *client.post("/page/new/sentence", json={"arms": list("abc")} | goal | outcome | design).json().values()
        }
    assert "On average, is any arm above 0.5 on items like these 9, with 95% confidence?" in said
    assert "On average, is any arm above 0.5 on these 9 items in this run, with 95% confidence?" in said
    assert "On average, is any arm above 0.5 in a typical block, with 95% confidence?" in said
    assert [words for words in said if re.search(JARGON, words)] == []


def test_plans_are_made_one_at_a_time_with_no_queue_and_hold_up_nothing(client, monkeypatch):
    begun, release = [], threading.Event()

    def slow(estimate, is_wanted):
        begun.append(estimate._margin)
        release.wait(60)
        return {"state": "ready"} if estimate._margin == 1 else None

    def ask(distance):
        return client.post("/page/new/forecast", json=DRAFT | {"distance": distance}).json()

    def settled(distance):
        return next(answer for answer in map(ask, [distance] * 5000) if answer.get("state") != "working")

    monkeypatch.setattr(forecasts, "_in_a_process", slow)
    assert [ask(distance)["state"] for distance in (1, 2, 3, 1)] == ["working", "waiting", "waiting", "working"]
    assert all(ask(distance)["advice"].startswith("Allow roughly") for distance in (1, 2))
    assert client.post("/api/studies", json=SCREEN).status_code == 201
    release.set()
    assert settled(1)["state"] == ask(1)["state"] == "ready"
    assert "You can still create the study" in settled(4)["refusal"]
    assert begun == [1, 4]


def test_a_plan_that_nobody_waits_for_is_stopped():
    endless = Guessed(arms=[*map(str, range(2000))], above=0.0, sigma=1.0, distance=1e-6).estimate()
    before = multiprocessing.active_children()
    assert forecasts._in_a_process(endless, lambda: False) is None
    assert set(multiprocessing.active_children()) <= set(before)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"above": 1, "normal": True, "distance": 1}, "Give “Spread of repeats”"),
        ({"beats": "a", "by": "5%", "sigma": 1, "distance": "5%"}, "Give “The control's usual average”"),
        ({"beats": "a", "binary": True, "distance": 0.1, "baseline": 2}, "“The control's usual average” is 2"),
        ({"above": 0.5, "binary": True, "distance": 0}, "“The difference” is 0"),
    ],
)
def test_a_plan_that_lacks_a_guess_names_its_field(client, settings, words):
    error = client.post("/page/new/forecast", json={"arms": ["a", "b"]} | settings).json()["error"]
    assert words in error
    assert not re.search(JARGON, error)


@pytest.mark.parametrize(
    ("change", "beside", "mend"),
    [
        ({"bounded": [5, 1]}, "outcome", "low"),
        ({"above": 400}, "goal", "range"),
        ({"above": 400, "max_arms": 5, "blocks": True}, "goal", "range"),
        ({"bounded": None, "quantile": 0.5, "blocks": True, "max_arms": 5}, "design", "Leave them out"),
        ({"above": None, "beats": "a", "covariate": True, "items": 9}, "covariate", "covariate"),
        ({"guards": {"tar": {"below": 9, "bounded": [0, 1]}}, "blocks": True}, "guards", '"tar"'),
        ({"cheapest": True}, "stopping", "Costs"),
        ({"max_arms": 10**7}, "room", "at most"),
        ({"items": ["x", "y"], "weights": [1, "much"]}, "design", '"y" has the weight "much"'),
        ({"items": ["x", "y"], "subjects": ["law", ""]}, "design", '"y" has no subject'),
    ],
)
def test_a_refusal_says_which_part_of_the_form_it_belongs_beside(client, change, beside, mend):
    answer = client.post("/page/new/sentence", json=DRAFT | change).json()
    assert answer["beside"] == beside
    assert mend in answer["refusal"]


def test_over_http_a_study_has_no_room_unless_it_is_asked_for(client, tmp_path):
    client.post("/api/studies", json=SCREEN)
    assert question(tmp_path).max_arms == 3


def test_a_study_is_made_from_a_grid(client, tmp_path):
    body = {"name": "screen", "grid": {"ligand": ["XPhos", "SPhos"], "celsius": [80, 60.5]}, "above": 1, "sigma": 1}
    for slip in ({"arms": ["a"]}, {"grid": None}, {"grid": {"a": []}}, {"configs": {"XPhos / 80": 1}}):
        assert client.post("/api/studies", json=body | slip).status_code == 400
    assert client.post("/api/studies", json=body | {"grid": {"a": "xy"}}).status_code == 422
    assert client.post("/api/studies", json=body).status_code == 201
    assert question(tmp_path).factors.levels == (("XPhos", "SPhos"), (60.5, 80))
    levels = client.get("/api/studies/screen/result").json()["factors"]["celsius"]
    assert levels[1] == {"level": 80, "effect": None, "arms": 2, "tried": 0}
