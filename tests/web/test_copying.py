"""Copying a study with other settings, over HTTP and on the page."""

import re

import pytest
from playwright.sync_api import expect

import goodarm as ga
from goodarm.study.catalog import Catalog
from tests.support.browser import look, press
from tests.support.serving import client_for, home_client, showing
from tests.web.test_new_page import field, made
from tests.web.withheld import too_noisy

pytestmark = pytest.mark.slow

PERCENT = ga.Bounded(0, 100)
COPY = "/api/studies/s/copy"


def stored(folder, **settings):
    goal = ga.Beats("a", by=0.07, relative=True, minimize=True, tolerance=0.01)
    with ga.Study(["a", "b"], **{"goal": goal, "outcome": PERCENT, **settings}, storage=folder / "s.db") as study:
        study.tell_batch((trial, 60) for trial in study.ask_batch(4)[:3])


def question(folder, name):
    with ga.Study.open(folder / f"{name}.db") as study:
        return study.question


def test_what_is_not_given_stays_and_another_kind_begins_afresh(tmp_path):
    stored(tmp_path, confidence=0.9)
    with home_client(tmp_path) as client:
        settings = client.get("/api/studies/s/settings").json()["settings"]
        for name, changes in {"t": {"beats": "b"}, "u": {"above": 0, "normal": True}, "v": settings}.items():
            assert client.post(COPY, json={"name": name, **changes}).json() == {"name": name}
        assert client.get("/api/studies/t/result").json()["inherited"] == 3
    assert (settings["by"], settings["tolerance"], settings["confidence"]) == ("7%", "1%", 0.9)
    assert question(tmp_path, "t").goal == ga.Beats("b", by=0.07, relative=True, minimize=True, tolerance=0.01)
    assert (question(tmp_path, "u").goal, question(tmp_path, "u").outcome) == (ga.Above(0), ga.Normal())
    assert question(tmp_path, "v") == question(tmp_path, "s")


def test_a_retry_makes_one_copy_even_after_a_restart(tmp_path):
    stored(tmp_path)
    body = {"name": "t", "tolerance": "2%", "key": "k"}
    for _ in range(2):
        with home_client(tmp_path) as client:
            assert client.post(COPY, json=body).status_code == 201
            others = body | {"tolerance": "3%"}, body | {"key": None}, body | {"name": "S"}
            assert [client.post(COPY, json=other).status_code for other in others] == [409] * 3
    assert sorted(path.name for path in tmp_path.glob("*.db")) == ["s.db", "t.db"]


def test_a_refusal_leaves_nothing_behind(tmp_path):
    stored(tmp_path)
    with home_client(tmp_path) as client:
        refused = client.post(COPY, json={"name": "t", "bounded": [0, 50]})
        assert refused.status_code == 400
        assert re.fullmatch(
            r"Result 1, of .* is 60, outside the range of 0 to 50\..*No copy was made\.", refused.json()["error"]
        )
        assert client.post(COPY, json={"name": "t", "arms": ["c"]}).status_code == 422
        assert client.post("/api/studies/gone/copy", json={"name": "t"}).status_code == 404
        assert client.get("/api/studies/gone/settings").status_code == 404
    assert list(tmp_path.glob("t*")) == []


def test_a_study_that_is_served_alone_says_where_to_copy_it():
    client = client_for(too_noisy())
    assert "Serve the folder" in client.post("/api/copy", json={"name": "t"}).json()["error"]
    assert "no place for another" in client.get("/").text


def test_a_withheld_verdict_is_mended_in_a_copy_whose_answer_was_lost_once(page, tmp_path):
    settings = {"goal": ga.Beats("a", tolerance=0.5), "outcome": ga.Normal(0.1), "seed": 0}
    with ga.Study(["a", "b"], **settings, storage=tmp_path / "s.db") as study:
        study.tell_batch((t, 40 + 20 * (t.arm == "b") + t.index % 5) for t in study.ask_batch(62)[:60])
    with Catalog(tmp_path) as catalog, showing(catalog) as link:
        page.goto(link.replace("/?", "/studies/s/?"))
        expect(page.locator(".advice")).to_contain_text("copy the study with other settings")
        page.get_by_text("What the words mean").click()
        expect(page.locator(".words")).to_contain_text('measured against, here "a"')
        look(page, "copy-withheld")
        page.get_by_role("link", name="Copy with other settings").click()
        expect(field(page, "Standard deviation")).to_have_value("0.1")
        expect(page.locator("main")).to_contain_text("also waits for its 2 pending trials")
        field(page, "A number within limits").check()
        for label, text in {"Tolerance": "", "Lowest": "0", "Highest": "50"}.items():
            field(page, label).fill(text)
        press(page, "Make the copy")
        expect(page.locator("#create .said")).to_contain_text("outside the range of 0 to 50")
        look(page, "copy-form")

        field(page, "Highest").fill("70")
        page.route("**/page/copy*", lambda route: (route.fetch(), route.abort()), times=1)
        press(page, "Make the copy")
        expect(page.locator("#create .said")).to_contain_text("cannot be reached")
        press(page, "Make the copy")
        asked = made(page, tmp_path, "s 2")
        expect(page.locator(".sentence")).to_contain_text(re.compile('^Found: "b".*because of the 60 results'))
    assert (asked.goal, asked.outcome) == (ga.Beats("a"), ga.Bounded(0, 70))
