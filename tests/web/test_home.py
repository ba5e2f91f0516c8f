"""The home page in a real browser, on the example studies."""

import runpy
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

import goodarm as ga
from goodarm.study.catalog import Catalog
from tests.support.browser import NARROW, WIDE, fates, look, press
from tests.support.postgres import postgres_schema
from tests.support.serving import home_client, showing, stored_study

make_samples = runpy.run_path(str(Path(__file__).parents[2] / "examples/sample_studies.py"))["main"]


def card(page, name):
    return page.get_by_role("listitem").filter(has=page.get_by_role("link", name=name, exact=True))


def names(page, group):
    return page.locator(f"#{group} h3")


def test_the_examples_never_overwrite_what_was_entered_and_never_come_back(tmp_path):
    make_samples(tmp_path)
    entered, removed, renamed = sorted(tmp_path.glob("*.db"))
    with ga.Study.open(entered) as study:
        study.amend(1, None)
    kept = entered.read_bytes()
    with Catalog(tmp_path) as catalog:
        catalog.remove(removed.stem)
        catalog.rename(renamed.stem, "mine")
    make_samples(tmp_path)
    assert set(tmp_path.glob("*.db")) == {entered, tmp_path / "mine.db"}
    shutil.rmtree(tmp_path / ".goodarm/examples")
    make_samples(tmp_path)
    assert (len(list(tmp_path.glob("*.db"))), entered.read_bytes()) == (4, kept)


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
        (tmp_path / "emptied.db").touch()
        expect(card(page, "cut short")).to_contain_text("Cannot be opened")
        expect(card(page, "emptied")).to_contain_text("Put a backup in its place")
        expect(card(page, "screen")).to_contain_text("Not started")
        expect(card(page, "Glue curing (example)").locator(".badge")).to_have_text("Found")
        seeds = card(page, "Seed germination (example)")
        for words in ("Undecided", "above 0.7", "60 results · 6 pending · 66 of 200 trials used", "Changed just now"):
            expect(seeds).to_contain_text(words)
        expect(page.get_by_text("There are no studies here yet")).to_be_hidden()
        groups = ["Needing work (1)", "Waiting (2)", "Finished (1)", "Damaged (2)"]
        expect(page.get_by_role("heading", level=2)).to_have_text(groups)
        look(page, "home")

        card(page, "screen").get_by_role("link").focus()
        with ga.Study.open(path) as study:
            study.record("a", [99] * 50)
        (tmp_path / "cut short.db").unlink()
        expect(card(page, "screen")).to_contain_text('Found: "a"')
        expect(card(page, "cut short")).to_have_count(0)
        expect(names(page, "finished")).to_have_text(["Glue curing (example)", "screen"])
        page.keyboard.press("Enter")
        expect(page.locator("#summary")).to_contain_text('Found: "a"')
        page.get_by_role("link", name="Studies").click()
        expect(names(page, "finished")).to_have_text(["screen", "Glue curing (example)"])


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
        expect(page.locator("#unmatched")).to_contain_text("No study has those words")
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
        expect(page.get_by_role("heading", level=3)).to_have_text(["second", "default-study"])
        expect(page.get_by_role("button")).to_have_count(0)


@pytest.mark.slow
@pytest.mark.parametrize("size", [WIDE, NARROW], ids=["desk", "phone"])
def test_a_study_is_renamed_archived_removed_and_restored(page, tmp_path, size):
    name, news = "Mum's brownies & 50% #2?", page.locator("#news")
    with ga.Study.open(stored_study(tmp_path)) as study:
        study.record("a", 50)
    for other in ("other", "third"):
        shutil.copy(tmp_path / "screen.db", tmp_path / f"{other}.db")
    page.set_viewport_size(size)
    with Catalog(tmp_path) as catalog, showing(catalog) as link:
        page.goto(link)
        press(card(page, "screen"), "Rename")
        page.keyboard.type("OTHER\n")
        expect(card(page, "screen")).to_contain_text('already a study called "other"')
        card(page, "screen").get_by_label("New name").fill(f" {name} ")
        page.keyboard.press("Enter")
        expect(card(page, name).get_by_role("button", name="Rename")).to_be_focused()

        press(card(page, name), "Archive")
        expect(news).to_contain_text("is archived")
        expect(card(page, name)).to_have_count(0)
        page.get_by_role("heading", name="Archived (1)").click()
        press(card(page, name), "Bring back")
        expect(news).to_contain_text("is back")

        card(page, "other").get_by_role("button", name="Remove").dblclick(delay=200)
        expect(news).to_contain_text("is in the bin")
        expect(names(page, "bin")).to_have_text(["other"])
        press(news, "Undo")
        expect(news).to_contain_text("is restored")

        press(card(page, name), "Remove")
        expect(news).to_contain_text("is in the bin")
        stored_study(tmp_path).rename(tmp_path / f"{name}.db")
        expect(card(page, name)).to_contain_text("Not started")
        page.get_by_role("heading", name="Bin (1)").click()
        press(page, "Restore")
        expect(page.locator("#bin")).to_contain_text("Choose another name")
        if size is WIDE:
            press(card(page, "third"), "Rename")
            look(page, "home-actions")
        page.get_by_label("Restore it as").fill("first try")
        press(page, "Restore")
        expect(card(page, "first try")).to_contain_text("1 result")
        card(page, name).get_by_role("link").click()
        expect(page.locator("#name")).to_have_text(name)


@pytest.mark.slow
def test_a_removal_whose_answer_is_lost_does_not_fall_on_the_names_next_holder(page, tmp_path):
    def lose(route):
        route.fetch()
        stored_study(tmp_path)
        route.abort()

    stored_study(tmp_path)
    with Catalog(tmp_path) as catalog, showing(catalog) as link:
        page.goto(link)
        expect(card(page, "screen")).to_be_visible()
        page.route("**/page/studies?*", lambda route: route.abort())
        expect(page.locator("#trouble")).to_contain_text("out of date")
        page.route("**/api/studies/*", lose, times=1)
        press(page, "Remove")
        expect(card(page, "screen")).to_contain_text("cannot be reached")
        press(page, "Remove")
        expect(page.locator("#news")).to_contain_text("is in the bin")
        assert (catalog.names(), len(catalog.site.removed())) == (["screen"], 1)


@pytest.mark.slow
def test_an_unsaved_entry_follows_a_study_that_someone_else_renames_but_not_to_a_copy(page, tmp_path):
    with ga.Study.open(stored_study(tmp_path)) as study:
        study.ask_batch(2)
    shutil.copy(tmp_path / "screen.db", tmp_path / "copy.db")
    field = page.locator("#tell input.result").first
    with Catalog(tmp_path) as catalog, showing(catalog) as link:
        page.goto(link)
        card(page, "screen").get_by_role("link").click()
        field.fill("52.8")
        catalog.rename("screen", "between")
        catalog.rename("between", "Mum's 5%")
        expect(page.locator("#trouble")).to_contain_text('is now called "Mum\'s 5%"')
        for name, typed in [("copy", ""), ("Mum's 5%", "52.8")]:
            page.get_by_role("link", name="Studies").click()
            card(page, name).get_by_role("link").click()
            expect(field).to_have_value(typed)
        field.press("Enter")
        expect(page.locator("#tell")).to_contain_text("Saved 52.8")
    assert fates(tmp_path / "Mum's 5%.db")[0] == ("told", 52.8)
