"""The home page in a real browser, on the example studies."""

import runpy
from pathlib import Path

import pytest
from playwright.sync_api import expect

import goodarm as ga
from goodarm.study.catalog import Catalog
from tests.support.browser import NARROW, look
from tests.support.postgres import postgres_schema
from tests.support.serving import home_client, showing, stored_study

make_samples = runpy.run_path(str(Path(__file__).parents[2] / "examples/sample_studies.py"))["main"]


def card(page, name):
    return page.get_by_role("listitem").filter(has=page.get_by_role("link", name=name, exact=True))


def test_the_examples_never_overwrite_what_was_entered(tmp_path):
    make_samples(tmp_path)
    entered, deleted, _ = before = sorted(tmp_path.iterdir())
    with ga.Study.open(entered) as study:
        study.amend(1, None)
    kept = entered.read_bytes()
    deleted.unlink()
    make_samples(tmp_path)
    assert (sorted(tmp_path.iterdir()), entered.read_bytes()) == (before, kept)


def test_each_example_has_room_for_an_arm_and_the_plates_keep_their_size(tmp_path):
    make_samples(tmp_path)
    with home_client(tmp_path) as client:
        pages = [f"/studies/{study['name']}/page" for study in client.get("/api/studies").json()["studies"]]
        assert [client.get(f"{page}/arms").json()["adding"]["room"] for page in pages] == [2, 2, 2]
        assert [client.get(f"{page}/state").json()["block_size"] for page in pages] == [None, 24, None]


@pytest.mark.slow
def test_home_begins_empty_and_follows_the_folder(page, tmp_path):
    with Catalog(tmp_path) as catalog, showing(catalog) as link:
        page.goto(link)
        expect(page.get_by_text("There are no studies here yet")).to_be_visible()
        expect(page.get_by_role("link", name="Start a study")).to_have_attribute("href", "new?token=t")
        expect(page.get_by_role("link", name="Weigh a finished")).to_have_attribute("href", "file?token=t")
        look(page, "home-empty")

        make_samples(tmp_path)
        path = stored_study(tmp_path)
        (tmp_path / "cut short.db").write_bytes(path.read_bytes()[:-100])
        expect(card(page, "cut short")).to_contain_text("Cannot be opened")
        expect(card(page, "screen")).to_contain_text("Not started")
        expect(card(page, "Glue curing (example)").locator(".badge")).to_have_text("Found")
        seeds = card(page, "Seed germination (example)")
        for words in ("Undecided", "above 0.7", "60 results · 6 pending · 66 of 200 trials used", "Changed just now"):
            expect(seeds).to_contain_text(words)
        expect(page.get_by_text("There are no studies here yet")).to_be_hidden()
        look(page, "home")

        card(page, "screen").get_by_role("link").focus()
        order = page.get_by_role("heading", level=2).all_inner_texts()
        with ga.Study.open(path) as study:
            study.record("a", [99] * 50)
        (tmp_path / "cut short.db").unlink()
        expect(card(page, "screen")).to_contain_text('Found: "a"')
        expect(card(page, "cut short")).to_have_count(0)
        expect(page.get_by_role("heading", level=2)).to_have_text([name for name in order if name != "cut short"])
        page.keyboard.press("Enter")
        expect(page.locator("#summary")).to_contain_text('Found: "a"')
        page.get_by_role("link", name="Studies").click()
        expect(page.get_by_role("heading", level=2).first).to_have_text("screen")


@pytest.mark.slow
def test_on_a_phone_a_study_is_found_among_many_and_only_a_proof_looks_like_one(page, tmp_path):
    odd = "<b>触媒 #2 & 50%"
    settings = {f"plate {n}": {} for n in range(6)} | {odd: {}, "thumb": {"stopping": "heuristic"}, "none": {}}
    for name, more in (settings | {"spent": {"budget": 1}}).items():
        with ga.Study(["a"], goal=ga.Above(0.5), outcome=ga.Binary(), storage=tmp_path / f"{name}.db", **more) as study:
            if name == "spent":
                study.tell(study.ask(), 1)
            elif not name.startswith("plate"):
                study.record("a", [name != "none"] * 50)
            if name == odd:
                study.record("a", [0] * 500)
    page.set_viewport_size(NARROW)
    with Catalog(tmp_path) as catalog, showing(catalog) as link:
        page.goto(link)
        badges = {"thumb": "Not proven", "none": "None is good", "spent": "At its limit", odd: "Withheld"}
        for name, badge in badges.items():
            expect(card(page, name).locator(".badge")).to_have_text(badge)
        look(page, "home-many")
        page.get_by_label("Find a study").fill("zinc")
        expect(page.get_by_role("status")).to_contain_text("No study has those words")
        page.get_by_label("Find a study").fill("触媒")
        page.get_by_role("listitem").click()
        expect(page.locator("#name")).to_have_text(odd)


def test_a_databases_link_leads_to_its_default_study_and_from_there_to_all(page):
    with postgres_schema() as url, Catalog(url) as catalog, showing(catalog) as link:
        for storage in (url, catalog.storage("second")):
            ga.Study(["a"], goal=ga.Above(0.5), outcome=ga.Binary(), storage=storage).close()
        page.goto(link)
        expect(page.locator("#name")).to_have_text("default-study")
        page.get_by_role("link", name="Studies").click()
        expect(page.get_by_role("heading", level=2)).to_have_text(["second", "default-study"])
