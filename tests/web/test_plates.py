"""The Plates tab."""

import re

import pytest
from playwright.sync_api import expect

import goodarm as ga
from goodarm.study.plates import plate_shape, well_of
from goodarm.tables import Upload
from tests.support.browser import NARROW, WIDE, look, press, tab
from tests.support.serving import client_for, showing

YIELDS = {"XPhos": 62, "SPhos": 35, "<i>t</i>-BuBrettPhos Pd G3 with P2Et": 48}


def new_study(**settings):
    return ga.Study(list(YIELDS), **{"goal": ga.Beats("SPhos"), "outcome": ga.Normal(20), "seed": 0, **settings})


def plate_of(study, **query):
    return client_for(study).get("/page/plate", params=query).json()


@pytest.mark.parametrize(
    ("size", "shape", "last"),
    [
        (2, (2, 3), "A2"),
        (6, (2, 3), "B3"),
        (7, (3, 4), "B3"),
        (24, (4, 6), "D6"),
        (25, (6, 8), "D1"),
        (96, (8, 12), "H12"),
        (97, (16, 24), "E1"),
        (384, (16, 24), "P24"),
        (1536, (32, 48), "AF48"),
        (1538, (32, 48), "A2"),
    ],
)
def test_a_batch_fills_the_smallest_standard_plate_row_by_row(size, shape, last):
    assert (plate_shape(size), well_of(size - 1, size).name) == (shape, last)


def test_a_block_from_a_file_is_not_drawn_and_moves_no_well():
    study = new_study(blocks=True)
    study.ask_batch(4)
    table = b"arm,day,yield\nXPhos,mon,1\nXPhos,tue,2\nSPhos,mon,3\nSPhos,tue,4\n"
    assert not plate_of(study)["elsewhere"]
    study.record_file(Upload("old.csv", table), block_column="day")
    trials = study.ask_batch(7)
    study.tell(trials[0], 1)
    plate = plate_of(study)
    assert plate["elsewhere"]
    assert [choice["title"] for choice in plate["choices"]] == ["Block 1: trials 1 to 4", "Block 4: trials 9 to 15"]
    names = ["A1", "A2", "A3", "A4", "B1", "B2", "B3"]
    assert [(well["well"], well["arm"]) for well in plate["wells"]] == [
        (name, trial.arm) for name, trial in zip(names, trials, strict=True)
    ]
    listed = client_for(study).get("/page/state").json()["pending"]
    assert [row["columns"].split()[-1] for row in listed] == ["A1", "A2", "A3", "B1", *names[1:]]


def test_a_batch_beyond_the_largest_plate_goes_on_to_another():
    study = new_study(method="uniform")
    study.ask()
    study.ask_batch(1540)
    first, second = plate_of(study), plate_of(study, number=1)
    assert (first["count"], first["number"], first["elsewhere"], len(first["wells"])) == (2, 0, True, 1536)
    assert second["choices"][1]["title"] == "Batch 1, plate 2: trials 1538 to 1541"
    assert [well["well"] for well in second["wells"]] == ["A1", "A2", "A3", "A4"]


@pytest.mark.parametrize(
    ("outcome", "values", "figures", "shades"),
    [
        (ga.Normal(20), [10, 26.8886154, 41, 70], ["10", "26.9", "41", "70"], [0, 1, 3, 5]),
        (ga.Normal(20), [1000.1234, 1000.9876], ["1000.12", "1000.99"], [0, 5]),
        (ga.Normal(20), [7, 7], ["7", "7"], [3, 3]),
        (ga.Binary(), [1, 1], ["pass", "pass"], [5, 5]),
    ],
)
def test_wells_are_shaded_between_the_plates_lowest_and_highest(outcome, values, figures, shades):
    study = new_study(outcome=outcome)
    study.tell_batch(zip(study.ask_batch(len(values)), values, strict=True))
    wells = plate_of(study)["wells"]
    assert ([well["figure"] for well in wells], [well["shade"] for well in wells]) == (figures, shades)


@pytest.mark.slow
def test_a_plate_is_read_by_finger_and_by_keyboard(page):
    study = new_study(blocks=True)
    with showing(study) as link:
        page.goto(f"{link}#plates")
        expect(page.locator("#no-plates")).to_contain_text("no plate yet")
        study.ask_batch(5)
        expect(page.locator("#plate-title")).to_have_text("Block 1: trials 1 to 5")
        tab(page, "Trials")
        trials = study.ask_batch(90)
        study.tell_batch((trial, YIELDS[trial.arm] + trial.id % 17) for trial in trials[:60])
        study.fail(trials[60])
        study.cancel(trials[61])
        tab(page, "Plates")
        expect(page.locator("#plate button")).to_have_count(90)
        expect(page.locator("#plate-key")).to_contain_text("Not run")
        expect(page.locator("#plate .control")).to_have_count(sum(trial.arm == "SPhos" for trial in trials))
        expect(page.locator("#plate button").nth(60)).to_contain_text("spoiled")

        page.get_by_role("button", name="Print").focus()
        for key in ("Tab", "ArrowUp", "ArrowDown", "ArrowRight"):
            page.keyboard.press(key)
        expect(page.locator("#well")).to_contain_text(f"B2 · trial 19 · {YIELDS[trials[13].arm] + 2}{trials[13].arm}")
        study.amend(19, 1.5)
        study.ask_batch(2)
        expect(page.locator("#well")).to_contain_text("B2 · trial 19 · 1.5")
        expect(page.locator('#plate [data-id="19"]')).to_be_focused()
        look(page, "plate")

        page.set_viewport_size(NARROW)
        page.get_by_role("button", name="F12:").click()
        expect(page.locator("#well")).to_contain_text("F12 · trial 77 · pending")
        expect(page.locator("#well")).to_be_in_viewport(ratio=0.9)
        page.emulate_media(media="print")
        assert page.locator(".tray").evaluate("tray => tray.scrollWidth <= tray.clientWidth")
        page.emulate_media(media="screen")
        press(page, "Previous plate")
        expect(page.locator("#plate button")).to_have_count(5)


@pytest.mark.slow
@pytest.mark.parametrize("size", [WIDE, NARROW], ids=["desk", "phone"])
def test_after_a_step_back_and_a_new_ask_the_new_plate_is_shown_and_printed(page, size):
    study, title, held = new_study(blocks=True), page.locator("#plate-title"), []
    for _ in range(2):
        study.ask_batch(3)
    page.set_viewport_size(size)
    page.add_init_script(
        "print = () => (document.body.dataset.printed = document.getElementById('plate-title').innerText)"
    )
    with showing(study) as link:
        page.goto(f"{link}#plates")
        press(page, "Previous plate")
        expect(title).to_contain_text("Block 1")
        tab(page, "History")
        tab(page, "Plates")
        press(page, "Print")
        expect(page.locator("body")).to_have_attribute("data-printed", "Block 1: trials 1 to 3")

        tab(page, "Trials")
        page.locator("#ask [name=go]").click()
        expect(page.locator("#ask .said")).to_contain_text("block 3")
        page.route("**/page/plate?*", lambda route: held.append(route))
        with page.expect_request("**/page/plate?*"):
            tab(page, "Plates")
        press(page, "Print")
        page.emulate_media(media="print")
        expect(title).to_be_hidden()
        page.emulate_media(media="screen")
        page.unroute("**/page/plate?*")  # which releases them
        expect(page.locator("body")).to_have_attribute("data-printed", re.compile("Block 3"))

        study.ask_batch(3)
        expect(page.locator("#plate-newer")).to_be_visible()
        expect(title).to_contain_text("Block 3")
        press(page, "Show the newest")
        expect(title).to_contain_text("Block 4")


@pytest.mark.slow
@pytest.mark.parametrize("wells", [24, 96, 384])
def test_a_print_keeps_the_dose_cuts_no_label_and_has_its_key(page, wells):
    arms = ["DMSO", "Staurosporine (Sigma) 10 nM, 24 h", "Staurosporine (Sigma) 100 nM, 24 h", "Hydroxychloroquine"]
    study = ga.Study(arms, goal=ga.Beats("DMSO"), outcome=ga.Normal(20), blocks=True, seed=0)
    trials = study.ask_batch(wells)
    study.tell_batch(dict.fromkeys(trials[::2], 52.8))
    with showing(study) as link:
        page.goto(f"{link}#plates")
        expect(page.locator("#plate button")).to_have_count(wells)
        page.emulate_media(media="print")
        for trial, label in zip(trials, page.locator("#plate bdi").all_inner_texts(), strict=True):
            assert {"10", "100"} & {*label.split()} == {"10", "100"} & {*trial.arm.split()}
        is_cut = "well => well.scrollWidth > well.clientWidth || well.scrollHeight > well.clientHeight + 1"
        assert page.locator("#plate button").evaluate_all(f"wells => wells.filter({is_cut}).length") == 0
        expect(page.locator("#plate-marks").get_by_text("Hydroxychloroquine")).to_be_visible()
