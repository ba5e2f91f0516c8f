"""A withheld verdict, and the fields that release it, in a browser."""

import pytest
from playwright.sync_api import expect

import goodarm as ga
from goodarm.study.catalog import Catalog
from tests.support.browser import look, press, tab
from tests.support.serving import showing
from tests.web.withheld import TIMEOUTS, TRAFFIC, lopsided, spoiled, too_noisy


def choose(page, content):
    page.locator(".drop input").set_input_files({"name": "t.csv", "mimeType": "", "buffer": content})


def give_shares(part, old, new):
    part.get_by_label("Share of old").fill(str(old))
    part.get_by_label("Share of new").fill(str(new))
    part.get_by_label("Share of new").press("Enter")


@pytest.mark.slow
def test_a_split_is_declared_from_the_home_page_on_and_taken_back(page, tmp_path):
    lopsided(storage=tmp_path / "signup.db", budget=20_000).close()
    with Catalog(tmp_path) as catalog, showing(catalog) as link:
        page.goto(link)
        expect(page.locator(".badge")).to_have_text("Withheld")
        expect(page.locator(".answer")).to_contain_text("Say what was intended with “Intended shares”")
        expect(page.locator("progress")).to_be_hidden()
        look(page, "withheld-home")
        page.get_by_role("link", name="signup").click()
        headline, form = page.locator("#headline strong"), page.locator("#declare")
        expect(headline).to_have_text("Withheld")
        for name in ("Ask for trials", "Run more anyway", "For reasons unrelated"):
            expect(page.get_by_role("button", name=name)).to_be_hidden()
        look(page, "withheld-split")

        give_shares(form, 90, 0)
        expect(form.locator(".said")).to_contain_text('The share of "new"')
        give_shares(form, 50, 50)
        expect(form.locator(".said")).to_contain_text("still withheld")
        give_shares(form, 90, 10)
        expect(headline).to_have_text("Found")
        expect(form.get_by_label("Share of old")).to_be_hidden()

        tab(page, "History")
        change = page.get_by_role("listitem").filter(has_text="Declared a split of 90, 10.")
        look(page, "withheld-history")
        change.get_by_role("button").click()
        press(page, "Undo it")
        expect(headline).to_have_text("Withheld")
        press(page, "The shares were free")
        expect(headline).to_have_text("Found")


@pytest.mark.slow
def test_spoiled_trials_are_declared_to_be_like_the_rest(page):
    with showing(study := spoiled()) as link:
        page.goto(link)
        expect(page.locator(".cause")).to_contain_text('"a" has no result in 20 of its 60 trials')
        look(page, "withheld-blanks")
        press(page, "For reasons unrelated to the results")
        expect(page.locator("#headline strong")).to_have_text("Found")
    assert study.changes()[-1].kind == "declare"


def test_another_cause_has_no_form(page):
    with showing(too_noisy()) as link:
        page.goto(link)
        expect(page.locator("#stop-title")).to_have_text("The verdict is withheld")
        expect(page.locator("#declare button:visible")).to_have_count(0)


@pytest.mark.slow
def test_an_upload_gives_its_blanks_a_value_and_states_its_split(page):
    study = ga.Study(["a", "b"], goal=ga.Below(40), outcome=ga.Bounded(0, 100))
    with showing(study) as link:
        page.goto(f"{link}#upload")
        choose(page, TIMEOUTS)
        page.get_by_label("Their value").fill("100")
        look(page, "withheld-upload")
        page.get_by_label("Their value").press("Enter")
        expect(page.get_by_label("Choices in force")).to_contain_text("Empty results count as 100")
        press(page, "The shares were free")
        expect(page.locator("#effect")).to_contain_text("120 new results are added.The intended shares are declared")
        press(page, "Save to the study")
        expect(page.locator("#upload > .said")).to_contain_text("Took 120 new results")
    assert study.export().filter(arm="a")["value"].sum() == 40 * 20 + 20 * 100
    assert sorted(change.kind for change in study.changes()) == ["declare", "record"]


@pytest.mark.slow
def test_a_files_verdict_is_withheld_until_its_split_is_stated(page, tmp_path):
    with Catalog(tmp_path) as catalog, showing(catalog) as link:
        page.goto(link.replace("/?", "/file?"))
        choose(page, TRAFFIC)
        page.get_by_label("Pass or fail").check()
        page.get_by_label("One that beats a control").check()
        page.get_by_role("combobox", name="Control").select_option("old")
        press(page, "Get the verdict")
        expect(page.locator(".sentence")).to_contain_text("Withheld")
        page.locator("summary", has_text="Change the reading").click()
        look(page, "withheld-file")
        give_shares(page, 90, 10)
        expect(page.get_by_label("Choices in force")).to_contain_text("Intended shares: “old” 90, “new” 10")
        press(page, "Get the verdict")
        expect(page.locator(".sentence")).to_contain_text('Found: "new"')
