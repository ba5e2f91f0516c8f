"""The page in a real browser."""

import io
import re

import openpyxl
import pytest
from playwright.sync_api import expect

import goodarm as ga
from tests.support.browser import downloaded, fates, look, press, tab
from tests.support.serving import serving, showing, stored_study

YIELDS = {"XPhos": 72.5, "SPhos": 31.0, "RuPhos": 18.0}


def ask(page, n):
    tab(page, "Trials")
    page.get_by_label("Batch size").fill(str(n))
    page.get_by_label("Batch size").press("Enter")
    expect(page.locator("#ask .said")).to_contain_text("Asked for")


def entry(page, id_):
    return page.get_by_label(f"Result of trial {id_},")


def upload(page, name, content):
    tab(page, "Upload")
    page.locator(".drop input").set_input_files({"name": name, "mimeType": "", "buffer": content})


def filled(sheet):
    book, saved = openpyxl.load_workbook(io.BytesIO(sheet)), io.BytesIO()
    header, *rows = book.active.iter_rows()
    for row in rows:
        cells = {name.value: cell for name, cell in zip(header, row, strict=True)}
        cells["result"].value = YIELDS[cells["arm"].value] + cells["id"].value % 5
    book.save(saved)
    return saved.getvalue()


def test_a_study_goes_from_its_first_batch_to_a_verdict(page, tmp_path):
    path, arms = tmp_path / "screen.db", {name: {"base": "MTBD", "shelf": name[0]} for name in YIELDS}
    ga.Study(arms, goal=ga.Above(40), outcome=ga.Bounded(0, 100), storage=path, seed=0).close()
    with serving(path) as served:
        page.goto(served.link)
        expect(page.locator(".sentence")).to_have_text("Undecided after 0 trials.")
        look(page, "empty")

        ask(page, 6)
        expect(entry(page, 1)).to_be_focused()
        typed = [YIELDS[arm] for arm in page.locator("#pending bdi").all_inner_texts()[:4]]
        for text in (f"{typed[0]}".replace(".", ","), f"{typed[1] / 10}", f"{typed[2]}"):
            page.keyboard.type(f"{text}\n")
        expect(page.locator(".sentence")).to_contain_text("after 3 trials")
        page.keyboard.type("104\n")
        expect(page.locator("#tell .said")).to_contain_text("trial 4 is 104.0, outside the range")
        expect(entry(page, 4)).to_have_attribute("aria-invalid", "true")
        look(page, "typing")
        entry(page, 4).fill(str(typed[3]))
        page.get_by_label("What became of trial 5").select_option("Spoiled")
        press(page, "Mark the rest as not run")
        press(page, "Save results")
        expect(page.get_by_text("No trial is pending.")).to_be_visible()

        tab(page, "Results")
        press(page, "Change result 2")
        page.get_by_label("Right result").fill(str(typed[1]))
        page.keyboard.press("Enter")
        expect(page.locator("#correct .said")).to_contain_text(re.compile(rf"^Result 2, .* is now {typed[1]:g}\. "))
        assert fates(path) == [*(("told", value) for value in typed), ("failed", None), ("cancelled", None)]

        ask(page, 48)
        sheet = filled(downloaded(page, "Sheet (xlsx)"))
        upload(page, "plate.xlsx", sheet)
        press(page, "Save to the study")
        expect(page.locator("#upload .said")).to_contain_text('Took 48 new results. Found: "XPhos" is above 40')
        expect(page.locator(".sentence")).to_contain_text("with 95% confidence, after 52 trials.")
        upload(page, "plate.xlsx", sheet)
        expect(page.locator("#effect")).to_contain_text("48 results are already known")
        tab(page, "Results")
        tab(page, "Plots")
        expect(page.locator("#evidence figure")).to_have_count(3)
        look(page, "verdict")

        assert b"Found: &#34;XPhos&#34; is above 40" in downloaded(page, "Report")
        tab(page, "Results")
        assert len(downloaded(page, "All results (CSV)").splitlines()) == 1 + 54
        assert "Traceback" not in served.log()


@pytest.mark.slow
def test_what_is_typed_outlasts_other_peoples_work_a_dead_server_and_a_reload(page, tmp_path):
    path = stored_study(tmp_path)
    with serving(path) as first, ga.Study.open(path) as study:
        page.goto(first.link)
        ask(page, 3)
        entry(page, 2).fill("20")
        entry(page, 1).fill("5")
        study.tell_batch({2: 22, 3: 33})
        expect(entry(page, 3)).to_have_value("33")
        expect(entry(page, 2)).to_have_accessible_description("Not saved: it was already saved as 22")
        page.keyboard.type("1")
    press(page, "Save results")
    expect(page.locator("#tell .said")).to_contain_text("cannot be reached")
    expect(page.get_by_role("alert")).to_contain_text("out of date")

    with serving(path, port=first.port, token="another-token") as second:
        expect(page.get_by_role("alert")).to_contain_text("link is not valid")
        page.goto(second.link)
        expect(entry(page, 1)).to_have_value("51")
        press(page, "Save results")
        expect(page.locator("#tell .said")).to_contain_text("Trial 2 already has the result 22")
        entry(page, 2).fill("")
        press(page, "Save results")
        expect(page.locator("#tell .said")).to_have_text("Saved 51 for trial 1.")
    assert fates(path) == [("told", 51), ("told", 22), ("told", 33)]


@pytest.mark.slow
def test_names_stay_text_and_a_binary_study_works_by_keyboard(page, tmp_path):
    name, path = '<img src=x onerror="alert(1)">' + "W" * 300, tmp_path / "names.db"
    ga.Study(
        {name: {"<b>": "<script>alert(2)</script>"}}, goal=ga.Above(0.5), outcome=ga.Binary(), storage=path
    ).close()
    with serving(path) as served:
        page.goto(served.link)
        expect(page.locator(".sentence")).to_be_visible()
        page.get_by_label("Batch size").select_text()
        page.get_by_label("Batch size").focus()
        page.keyboard.type("4\n")
        expect(entry(page, 1)).to_be_focused()
        page.keyboard.type("pass\nno\nspoiled\n")
        expect(page.locator("#pending .open bdi")).to_have_text([name])
        expect(page.locator("#pending .open small")).to_have_text("<b>: <script>alert(2)</script>")

        page.get_by_text("Record a result that").click()
        page.get_by_label("Arm", exact=True).fill(name)
        page.get_by_label("Result", exact=True).fill("yes")
        page.keyboard.press("Enter")
        expect(page.locator("#record .said")).to_contain_text('Recorded pass for "<img')
        tab(page, "Results")
        press(page, "Change result 2")
        press(page, "Drop")
        expect(page.locator("#correct .said")).to_have_text(
            re.compile(r"^Result 2, .* is now dropped\. It was fail\.$")
        )

        upload(page, "<u>.csv", b"arm,value\nx,<i>\n")
        expect(page.locator(".doubt")).to_contain_text('"<u>.csv", row 2: "value" is "<i>"')
        look(page, "names")
        assert page.locator("main :is(img, script, b, i, u):not([class])").count() == 0
    assert fates(path) == [("told", 1), ("dropped", None), ("failed", None), ("pending", None), ("recorded", 1)]


def test_tab_goes_from_result_to_result_and_one_enter_too_many_asks_for_nothing(page, tmp_path):
    path = stored_study(tmp_path)
    with ga.Study.open(path) as study, showing(study) as link:
        page.goto(link)
        ask(page, 4)
        expect(entry(page, 1)).to_be_focused()
        for text in ("11", "22", "not run"):
            page.keyboard.type(text)
            page.keyboard.press("Tab")
        page.keyboard.type("44\n")
        expect(page.get_by_text("No trial is pending.")).to_be_visible()
        expect(page.locator("#tell .said")).to_be_focused()
        page.keyboard.press("Enter")
    assert fates(path) == [("told", 11), ("told", 22), ("cancelled", None), ("told", 44)]


@pytest.mark.slow
def test_a_slow_save_loses_no_record_and_a_withdrawn_verdict_leaves_the_page(page, tmp_path):
    path, held = tmp_path / "s.db", []
    with ga.Study(["a"], goal=ga.Above(0), outcome=ga.Normal(10), storage=path) as study, showing(study) as link:
        page.goto(link)
        page.route("**/page/record*", lambda route: held.append(route), times=1)
        page.get_by_text("Record a result that").click()
        page.get_by_label("Arm", exact=True).fill("a")
        for text in ("20", "38"):
            page.get_by_label("Result", exact=True).fill(text)
            page.keyboard.press("Enter")
        while not held:
            page.wait_for_timeout(20)
        held[0].continue_()
        expect(page.locator("#record .said")).to_contain_text("Found")
        assert fates(path) == [("recorded", 20), ("recorded", 38)]
        study.amend(2, 3.8)
        expect(page.locator(".sentence")).to_contain_text("Undecided")
        expect(page.locator("#record .said")).to_have_text("")


@pytest.mark.slow
def test_blocks_are_laid_out_and_weighed_against_the_control(page, tmp_path):
    path, settings = tmp_path / "plates.db", {"outcome": ga.Normal(pooled=True), "blocks": 9, "seed": 0}
    with ga.Study([*YIELDS, "gone"], goal=ga.Beats("SPhos", 5), costs=[3, 2, 1, 1], storage=path, **settings) as study:
        study.retire("gone")
    with ga.Study.open(path) as study, showing(study) as link:
        page.goto(link)
        expect(page.get_by_label("Batch size")).to_have_value("9")
        expect(page.locator("#record")).to_be_hidden()
        press(page, "Ask for trials")
        expect(page.locator("#ask .said")).to_contain_text("as block 1")
        expect(page.locator("#pending small")).to_contain_text(["block 1"] * 9)
        look(page, "block")
        for id_, arm in enumerate(page.locator("#pending bdi").all_inner_texts(), 1):
            entry(page, id_).fill(str(YIELDS[arm] + id_ / 10))
        press(page, "Save results")
        expect(page.locator(".sentence")).to_contain_text('of the rest "XPhos" is better than "SPhos" by more than 5')
        expect(page.locator(".counts")).to_contain_text("cost")
        tab(page, "Plots")
        expect(page.locator("#evidence figure").first).to_contain_text("Each arm against the control")
        look(page, "control")
