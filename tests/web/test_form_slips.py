"""A form takes a number as it was meant, and says where and why it does not act."""

from pathlib import Path

import pytest
from playwright.sync_api import Page, Route, expect

import goodarm as ga
from goodarm.study.catalog import Catalog
from tests.support.browser import NARROW, held, look, press
from tests.support.serving import showing
from tests.web.test_new_page import field, made, says
from tests.web.test_several_files import choose
from tests.web.test_slips import TAR, said, screen, values
from tests.web.test_trials_page import ask, keys

pytestmark = pytest.mark.slow
MEANT = {"0,125": "0.125", "-1,25": "-1.25", "2,500": "2500", "1,000,000": "1000000", "1,000.125": "1000.125"}


def test_a_comma_in_a_setting_marks_decimals_or_thousands(page: Page, tmp_path: Path) -> None:
    with Catalog(tmp_path) as catalog, showing(catalog) as link:
        page.goto(link.replace("/?", "/new?"))
        field(page, "Name").fill("s")
        page.get_by_role("textbox", name="Arms").fill("a\nb")
        for label in ("A number within limits", "One that reaches a target"):
            field(page, label).check()
        field(page, "Lowest").fill("0")
        field(page, "Highest").fill("100")
        target = field(page, "Target")
        for text, meant in (MEANT | {"1.250": "1.250", "2,5": "2.5"}).items():
            for enter in (page.keyboard.insert_text, page.keyboard.type):
                target.clear()
                enter(text)
                expect(target).to_have_value(meant)
        says(page, "above 2.5")
        press(page, "Create the study")
        assert made(page, tmp_path, "s").goal == ga.Above(2.5)


def test_the_next_file_is_saved_while_the_study_is_still_being_read_again(page: Page) -> None:
    uploads: list[Route] = []
    with showing(study := screen()) as link:
        page.goto(f"{link}#upload")
        expect(page.locator(".drop")).to_be_visible()
        choose(page, {"one.csv": b"day,arm,yield\n1,a,11\n", "two.csv": b"day,arm,yield\n2,b,22\n2,b,33\n"})
        page.route("**/page/upload*", lambda route: uploads.append(route), times=1)
        press(page, "Save to the study")
        while not uploads:
            page.evaluate("0")  # lets Playwright hand it over
        with held(page, "state"):
            uploads[0].continue_()
            expect(page.locator("#effect")).to_contain_text("2 new results are added.")
            page.get_by_role("button", name="Save to the study").press("Enter")
        expect(page.locator("#upload > .said")).to_contain_text("Took 2 new results")
    assert values(study) == [11, 22, 33]


def test_a_guard_that_is_typed_without_its_result_is_marked_as_not_saved(page: Page) -> None:
    with showing(study := screen(guards=TAR)) as link:
        page.goto(link)
        ask(page, 2, first=1)
        keys(page, "\t1")
        press(page, "Save results")
        expect(said(page)).to_have_text("No result is filled in yet.")
        expect(page.locator("#remark-1")).to_have_text("Not saved: it needs its result too")
        page.get_by_label("Result of trial 1,").fill("60")
        press(page, "Save results")
        expect(said(page)).to_contain_text("for trial 1")
    assert (values(study)[0], values(study, "tar")[0]) == (60, 1)


def test_a_refusal_on_the_file_page_is_beside_its_field_unless_the_file_is_at_fault(page: Page, tmp_path: Path) -> None:
    page.set_viewport_size(NARROW)
    beside = page.locator("[data-refusal]:visible")

    def give(label: str, number: int) -> None:
        field(page, label).fill(str(number))
        field(page, label).blur()
        expect(page.locator(".preview")).to_have_attribute("aria-busy", "false")

    with Catalog(tmp_path) as catalog, showing(catalog) as link:
        page.goto(link.replace("/?", "/file?"))
        choose(page, {"runs.csv": b"arm,yield\na,1\na,2\nb,3\nb,4\n"})
        for label in ("A number within limits", "One that reaches a target"):
            field(page, label).check()
        for label, number in {"Lowest": 20, "Highest": 10, "Target": 50}.items():
            give(label, number)
        expect(beside).to_have_attribute("data-refusal", "outcome")
        give("Lowest", 0)
        press(page, "Get the verdict")
        expect(beside).to_have_attribute("data-refusal", "goal")
        expect(beside).to_contain_text("50")
        expect(beside).to_be_in_viewport()
        look(page, "file-refused")
        give("Target", 2)
        give("Highest", 3)
        expect(page.locator(".doubt")).to_contain_text("outside the range")
        expect(beside).to_have_count(0)
