"""The whole job, once, in a second browser."""

import pytest
from playwright.sync_api import expect

from goodarm.study.catalog import Catalog
from tests.support.browser import NARROW, fates, follow, look, press, tab
from tests.support.serving import showing

pytestmark = pytest.mark.parametrize("browser", ["firefox"], indirect=True)


def type_over(field, text):
    field.click()
    field.press("ControlOrMeta+a")
    field.press_sequentially(text)


def choose(page, path, text):
    path.write_text(text)
    page.locator(".drop input").set_input_files(path)


def ask_for_a_target(page, target):
    page.get_by_label("A number within limits").check()
    for name, limit in (("low", "0"), ("high", "100")):
        type_over(page.locator(f"[name={name}]"), limit)
    page.get_by_label("One that reaches a target").check()
    type_over(page.locator("[name=target]"), target)


@pytest.mark.slow
def test_a_study_is_started_run_corrected_and_finished_on_a_phone(page, tmp_path):
    page.set_viewport_size(NARROW)
    with Catalog(tmp_path) as catalog, showing(catalog) as link:
        page.goto(link)
        follow(page, "Start a study")
        type_over(page.locator("[name=name]"), "screen")
        type_over(page.get_by_label("Arms", exact=True), "a\nb")
        ask_for_a_target(page, "40")
        expect(page.locator("#summary")).to_contain_text("above 40")
        press(page, "Create the study")

        type_over(page.get_by_label("Batch size"), "2\n")
        expect(page.get_by_label("Result of trial 1,")).to_be_focused()
        for key in ("5", ",", "2", "Tab", "6", "1", "Enter"):
            page.keyboard.press(key)
        expect(page.locator(".sentence")).to_contain_text("after 2 trials")
        tab(page, "Results")
        page.get_by_role("button", name=" result 1").click()
        type_over(page.get_by_label("Right result"), "52\n")
        expect(page.locator("#correct .said")).to_contain_text("is now 52")

        tab(page, "Upload")
        choose(page, tmp_path / "more.csv", "arm,yield\n" + "".join(f"a,{70 + n}\n" for n in range(25)))
        press(page, "These are new results")
        press(page, "Save to the study")
        expect(page.locator(".sentence")).to_contain_text('Found: "a" is above 40')
        for name, sign in (("Arms", ".strip svg"), ("Plates", ".well"), ("Plots", "figure svg"), ("History", "li")):
            tab(page, name)
            expect(page.locator(f"[data-tab={name.lower()}] {sign}").first).to_be_visible()
        look(page, "firefox")
        press(page, "Undo change 3")
        press(page, "Undo it")
        expect(page.locator(".sentence")).to_contain_text("Undecided after 2 trials")
    assert fates(tmp_path / "screen.db")[:2] == [("told", 52), ("told", 61)]


@pytest.mark.slow
def test_a_finished_experiment_is_weighed(page, tmp_path):
    with Catalog(tmp_path) as catalog, showing(catalog) as link:
        page.goto(link)
        follow(page, "Weigh a finished experiment")
        choose(page, tmp_path / "t.csv", "arm,yield\n" + "".join(f"a,{70 + n}\nb,{n}\n" for n in range(25)))
        ask_for_a_target(page, "40")
        press(page, "Get the verdict")
        expect(page.locator(".sentence")).to_contain_text('Found: "a" is above 40')
