"""The Results and Arms tabs, in a browser."""

from itertools import pairwise

import pytest
from playwright.sync_api import expect

import goodarm as ga
from tests.support.browser import NARROW, downloaded, held, look, press, tab
from tests.support.serving import showing

ABOVE = {"goal": ga.Above(40), "outcome": ga.Bounded(0, 100), "seed": 0}


def ids(page):
    return page.locator("#result-list tbody tr:not(.opened) > :first-child")


@pytest.mark.slow
def test_the_eighth_of_144_results_is_found_and_corrected_by_keyboard(page):
    study = ga.Study(["XPhos", "SPhos", "<b>RuPhos"], **ABOVE)
    study.tell_batch({trial: 5.28 if trial.id == 8 else 30 + trial.id % 17 for trial in study.ask_batch(144)})
    with showing(study) as link:
        page.goto(f"{link}#results")
        expect(page.get_by_text("1 to 20 of 144 results")).to_be_visible()
        page.get_by_role("button", name="Next").press("Enter")
        expect(ids(page).first).to_have_text("124")
        page.get_by_role("button", name="Result", exact=True).press("Enter")
        expect(page.locator("#result-list tbody .value").first).to_have_text("46")
        look(page, "results")

        page.get_by_role("searchbox").press_sequentially("5,28")
        expect(ids(page)).to_have_text(["8"])
        for _ in range(6):
            page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        page.keyboard.type("528\n")
        expect(page.locator("#correct .said")).to_contain_text("outside")
        page.get_by_label("Right result").fill("52.8")
        page.keyboard.press("Enter")
        expect(page.locator("#correct .said")).to_contain_text("is now 52.8. It was 5.28.")
        expect(page.get_by_role("button", name="Change result 8")).to_be_focused()
        for button, shown in (("Drop", "dropped"), ("Bring back", "52.8"), ("Spoiled", "spoiled")):
            page.keyboard.press("Enter")
            page.get_by_role("button", name=button, exact=True).press("Enter")
            expect(page.locator("#result-list tbody .value")).to_have_text(shown)
            expect(page.get_by_role("button", name="Change result 8")).to_be_focused()
        assert len(downloaded(page, "All results (CSV)").splitlines()) == 1 + 144
        assert page.locator("#result-list b").count() == 0


@pytest.mark.slow
def test_on_a_phone_a_colleagues_work_moves_nothing_and_is_not_overwritten_unseen(page):
    study = ga.Study(["a", "b"], **ABOVE)
    study.record("a", range(30, 55))
    page.set_viewport_size(NARROW)
    with showing(study) as link:
        page.goto(f"{link}#results")
        press(page, "Change result 15")
        page.keyboard.type("4")
        field, rows = page.get_by_label("Right result"), ids(page).all_inner_texts()
        top = field.bounding_box()["y"]
        study.record("b", [1, 2])
        study.amend(15, 14)
        expect(page.get_by_role("button", name="Show the latest")).to_be_visible()
        expect(page.locator("#result-list tr:has(+ .opened) .value")).to_have_text("14")
        assert ids(page).all_inner_texts() == rows
        assert abs(field.bounding_box()["y"] - top) <= 1
        page.keyboard.type("1\n")
        expect(page.locator("#correct .said")).to_contain_text("changed meanwhile, from 44 to 14. Yours was not saved.")
        assert study.export()["value"][14] == 14
        look(page, "conflict")

        with held(page, "correct"):
            press(page, "Save")
            expect(page.locator("#correct .working")).to_be_visible()
        expect(page.locator("#correct .said")).to_contain_text("is now 41. It was 14.")
        press(page, "Show the latest")
        expect(ids(page).first).to_have_text("27")


@pytest.mark.slow
def test_an_arm_is_found_among_many_and_leads_to_its_results_and_arms_are_added_and_retired(page):
    arms = {f"ligand {number}": {"shelf": f"S{number}"} for number in range(70)}
    study = ga.Study(arms, costs=[1] * 70, max_arms=71, **ABOVE)
    study.record("ligand 6", [20, 30])
    study.record("ligand 66", [90] * 30)
    with showing(study) as link:
        page.goto(f"{link}#arms")
        expect(page.locator("#arm-list tbody tr").first).to_contain_text("good")
        page.get_by_role("searchbox").fill("s6")
        expect(page.get_by_text("11 matching arms")).to_be_visible()
        page.get_by_role("button", name="Results of ligand 6", exact=True).press("Enter")
        expect(ids(page)).to_have_text(["2", "1"])
        look(page, "results-of-an-arm")
        page.keyboard.press("Enter")
        expect(page.get_by_text("1 to 20 of 32 results")).to_be_visible()

        tab(page, "Arms")
        page.set_viewport_size(NARROW)
        press(page, "Retire ligand 66")
        expect(page.locator("#retire")).to_contain_text("The verdict names this arm, so it is withdrawn")
        expect(page.get_by_role("button", name="Cancel")).to_be_focused()
        look(page, "arms")
        press(page, "Retire this arm")
        expect(page.locator("#retire .said")).to_contain_text('The verdict for "ligand 66" is withdrawn.')

        page.get_by_label("Name", exact=True).fill("<i>new")
        page.get_by_label("Cost of a trial").fill("2,5")
        page.get_by_role("button", name="Add the arm").dblclick()
        expect(page.locator("#add-arm .said")).to_have_text('Added "<i>new".')
        expect(page.locator("#add-arm")).to_contain_text("no room for another arm")
    assert (study.result().retired, study.question.costs["<i>new"]) == (["ligand 66"], 2.5)


@pytest.mark.slow
def test_words_find_a_result_on_a_phone_and_downloads_bear_the_studys_name(page, tmp_path):
    with ga.Study(["RuSPhos", "SPhos"], storage=tmp_path / "Mum's crème.db", **ABOVE) as study, showing(study) as link:
        study.record("SPhos", [25.5, 60])
        study.record("RuSPhos", [25.9])
        page.set_viewport_size(NARROW)
        page.goto(f"{link}#results")
        page.get_by_role("searchbox").fill("25 sphos")
        expect(ids(page)).to_have_text(["1", "3"])
        press(page, "Result")
        expect(ids(page)).to_have_text(["3", "1"])
        for button, name in (("Report", "report.html"), ("All results (CSV)", "results.csv")):
            with page.expect_download() as download:
                press(page, button)
            assert download.value.suggested_filename == f"Mum's crème-{name}"


@pytest.mark.slow
def test_with_text_twice_as_large_a_phone_keeps_the_tabs_apart_and_all_in_sight(page):
    study = ga.Study(["old", "Staurosporine 100 nM"], goal=ga.Beats("old"), outcome=ga.Binary(), blocks=True, seed=0)
    study.tell_batch({trial: trial.id % 2 for trial in study.ask_batch(24)})
    page.set_viewport_size(NARROW)
    with showing(study) as link:
        page.goto(link)
        page.evaluate("document.documentElement.style.fontSize = '32px'; document.body.style.fontSize = '30px'")
        sights = {"Upload": ".drop", "Results": "#result-list td", "Arms": "#arm-terms li", "Plates": "#plate button"}
        for name, sight in sights.items():
            tab(page, name)
            expect(page.locator(sight).last).to_be_attached()
            assert page.evaluate("document.documentElement.scrollWidth") <= NARROW["width"], name
        text_box = "a => { const r = new Range(); r.selectNodeContents(a); return r.getBoundingClientRect().toJSON() }"
        boxes = [link.evaluate(text_box) for link in page.locator(".tabs a").all()]
        assert all(two["top"] >= one["bottom"] or two["left"] - one["right"] >= 16 for one, two in pairwise(boxes))
