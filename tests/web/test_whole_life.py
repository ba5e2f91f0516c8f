"""A grid with a guard, from the empty form to its report, without a terminal."""

import re

import pytest
from playwright.sync_api import expect

import goodarm as ga
from goodarm.study.catalog import Catalog
from tests.support.browser import NARROW, WIDE, downloaded, follow, press, tab
from tests.support.serving import showing
from tests.web.test_new_page import field, says

GRID = "ligand = XPhos, SPhos\nbase = K3PO4, CsF"


def set_up(page, grid, target):
    follow(page, "Start a study")
    field(page, "Name").fill("Coupling")
    page.get_by_role("textbox", name="Arms").fill(grid)
    for label in ("A number within limits", "One that reaches a target"):
        field(page, label).check()
    page.get_by_text("Guards, confidence").click()
    press(page, "Add a guard")
    for label, text in {"Lowest": 0, "Highest": 100, "Target": target, "Guard's name": "tar", "From": 0}.items():
        field(page, label).fill(str(text))
    page.locator("[name=guard_high]").fill("20")
    field(page, "Limit").fill("10")
    says(page, '"tar"')
    press(page, "Create the study")
    expect(page.locator(".advice")).to_contain_text("Ask for a first batch")


def ask(page, first, size):
    page.get_by_label("Batch size").fill(str(size))
    press(page, "Ask for trials")
    expect(page.get_by_label(f"Result of trial {first},")).to_be_focused()


def enter(page, measure):
    """Type the pending trials' results and save them."""
    rows = page.locator("#pending tr:has(input)").all()
    for row in rows:
        numbers = measure(int(row.locator(".id").inner_text()), row.locator(".arm bdi").first.inner_text())
        for entry, number in zip(row.locator("input").all(), numbers, strict=True):
            entry.fill(str(number))
    press(page, "Save results")
    expect(page.locator("#tell .said")).to_contain_text(f"Saved {len(rows)} trials")


def measured(id_, arm):
    """XPhos yields well, and makes tar unless its base is CsF. The second result is mistyped."""
    return 0.5 if id_ == 2 else 95 if "XPhos" in arm else 10, 1 if "CsF" in arm else 18


@pytest.mark.slow
@pytest.mark.parametrize("screen", [WIDE, NARROW], ids=["desk", "phone"])
def test_a_grid_with_a_guard_is_set_up_run_mended_and_reported(page, tmp_path, screen):
    page.set_viewport_size(screen)
    with Catalog(tmp_path) as catalog, showing(catalog) as link:
        page.goto(link)
        set_up(page, GRID, target=3)  # 30 was meant
        ask(page, 1, 8)
        enter(page, measured)

        tab(page, "Results")
        press(page, "Change result 2")
        with ga.Study.open(tmp_path / "Coupling.db") as study:
            right = measured(0, study.export()["arm"][1])[0]
        page.get_by_label("Right result").fill(str(right))
        page.keyboard.press("Enter")
        expect(page.locator("#correct .said")).to_contain_text(f"is now {right}")
        tab(page, "Trials")
        ask(page, 9, 8)

        page.get_by_role("link", name="Copy with other settings").click()
        expect(field(page, "Guard's name")).to_have_value("tar")
        field(page, "Target").fill("30")
        press(page, "Make the copy")
        expect(page.locator("#name")).to_have_text("Coupling 2")
        expect(page.locator(".advice")).to_contain_text("Run the 8 pending trials")
        enter(page, measured)
        for first in range(17, 100, 8):
            if page.locator("#headline strong").inner_text() == "Found":
                break
            ask(page, first, 8)
            enter(page, measured)
        expect(page.locator(".advice")).to_contain_text("Stop here: the answer is proven")
        report = downloaded(page, "Download the report").decode()
    with ga.Study.open(tmp_path / "Coupling.db") as original, ga.Study.open(tmp_path / "Coupling 2.db") as copy:
        assert (original.question.goal, original.result().trials, original.result().pending) == (ga.Above(3), 8, 8)
        assert copy.export().select("value", "amended_from").row(1) == (right, 0.5)
        assert re.search("XPhos.*CsF", copy.result().arm)
    assert re.search("Found: .*XPhos.*CsF.*above 30.*not chosen because of the 8 results", report)
