"""A question's guards, over HTTP and on the page."""

import pytest
from playwright.sync_api import expect

import goodarm as ga
from goodarm.study.catalog import Catalog
from tests.support.browser import look, press
from tests.support.serving import home_client, showing
from tests.web.test_new_page import field, made, says


def test_a_study_with_a_guard_is_made_told_and_amended(tmp_path):
    study = {"name": "s", "arms": ["a"], "above": 40, "bounded": [0, 100]}
    with home_client(tmp_path) as client:
        refused = client.post("/api/studies", json=study | {"guards": {"tar": {"below": 2}}})
        assert refused.json()["error"].startswith('The guard "tar": There is no outcome')
        client.post("/api/studies", json=study | {"guards": {"tar": {"below": 2, "bounded": [0, 20]}}})
        client.post("/api/studies/s/ask")
        told = client.post("/api/studies/s/tell", json={"id": 1, "value": 50, "guards": {"tar": 5}}).json()
        amended = client.post("/api/studies/s/amend", json={"id": 1, "value": 50, "guards": {"tar": 10}}).json()
    assert [each["guards"]["tar"]["arms"][0]["mean"] for each in (told, amended)] == [5, 10]


@pytest.mark.slow
def test_guards_are_added_on_the_form(page, tmp_path):
    with Catalog(tmp_path) as catalog, showing(catalog) as link:
        page.goto(link.replace("/?", "/new?"))
        field(page, "Name").fill("s")
        page.locator("[name=file]").set_input_files({"name": "a.txt", "mimeType": "text/plain", "buffer": b"a\nb\n"})
        for label in ("Pass or fail", "One that reaches a target"):
            field(page, label).check()
        field(page, "Target").fill("0.5")
        expect(page.get_by_text("Add a guard")).to_be_hidden()
        page.get_by_text("Guards, confidence").click()
        for name in ("tar", "seconds", "spare"):
            press(page, "Add a guard")
            field(page, "Guard's name").last.fill(name)
        page.get_by_text("Remove this guard").last.click()
        for label, text in {"From": "0", "To": "100", "Limit": "2"}.items():
            page.get_by_role("spinbutton", name=label, exact=True).first.fill(text)
        field(page, "It gives").last.select_option("quantile")
        field(page, "It must be").last.select_option("not-higher")
        field(page, "Than").select_option("a")
        page.locator("[name=guard_by]").last.fill("10")
        says(page, 'passing the guards "tar"')
        look(page, "new-guards")
        press(page, "Create the study")
        assert [tuple(guard) for guard in made(page, tmp_path, "s").guards] == [
            ("tar", ga.Below(2), ga.Bounded(0, 100)),
            ("seconds", ga.Beats("a", by=-0.1, relative=True, minimize=True), ga.Quantile(0.95)),
        ]
