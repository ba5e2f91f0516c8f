"""The Upload tab and the page for a file, in a browser."""

import pytest
from playwright.sync_api import expect

import goodarm as ga
from goodarm.study.catalog import Catalog
from goodarm.tables import Upload
from tests.support.browser import NARROW, look, press, tab
from tests.support.serving import showing

SCREEN = "Ligand screen, March\nligand,plate,yield,temp\n" + "".join(
    f"{name},{plate},{'lost' if (name, plate) == ('SPhos', 2) else mean + (plate * step) % 5},{60 + plate}\n"
    for plate in range(1, 7)
    for name, mean, step in (("XPhos", 71, 1), ("SPhos", 40, 2), ("<i>PPh3", 38, 3))
)


@pytest.fixture
def study():
    return ga.Study(["a", "b"], goal=ga.Above(90), outcome=ga.Bounded(0, 100), seed=0)


def choose(page, name, text):
    page.locator(".drop input").set_input_files({"name": name, "mimeType": "", "buffer": text.encode()})


def values(study):
    return study.export().filter(status="recorded")["value"].to_list()


@pytest.mark.slow
def test_an_upload_is_previewed_saved_once_and_leaves_no_choice_behind(page, study):
    with showing(study) as link:
        page.set_viewport_size(NARROW)
        page.goto(link)
        tab(page, "Upload")
        look(page, "upload-empty")
        choose(page, "monday.csv", "day,arm,yield\n1,a,100.4\n1,b,37\n1,b,\n")
        expect(page.locator(".doubt")).to_contain_text('row 2: "yield" is 100.4, outside the range')
        press(page, "Move such values into the range of 0 to 100")
        expect(page.get_by_role("cell", name="100.4 → 100")).to_be_visible()
        expect(page.get_by_label("Choices in force")).to_contain_text("moved to its nearest end")
        look(page, "upload-preview")
        assert values(study) == []
        page.get_by_role("button", name="Save to the study").dblclick()
        expect(page.locator("#upload > .said")).to_have_text("Took 2 new results (1 empty).")
        expect(page.locator("#upload > .said")).to_be_in_viewport()

        choose(page, "tuesday.csv", "day,arm,yield\n2,a,528\n")
        expect(page.locator(".doubt")).to_contain_text("528, outside the range")
        expect(page.get_by_role("button", name="Save to the study")).to_be_hidden()
    assert values(study) == [100, 37]


@pytest.mark.slow
def test_a_newer_version_replaces_by_keyboard_and_a_colleagues_change_is_shown_first(page, study):
    rows = "day,arm,yield\n" + "".join(f"{day},a,{day * 7.3:.1f}\n" for day in range(1, 7))
    with showing(study) as link:
        page.goto(link)
        tab(page, "Upload")
        choose(page, "week.csv", rows)
        expect(page.locator("#effect")).to_contain_text("6 new results are added.")
        study.record_file(Upload("early.csv", rows.replace("43.8", "4.38").encode()))
        page.get_by_role("button", name="Save to the study").press("Enter")
        expect(page.locator("#upload > .said")).to_contain_text("The study has changed since this preview")
        expect(page.locator(".doubt")).to_contain_text("results could count twice")
        look(page, "upload-overlap")
        page.locator(".drop input").focus()
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.locator("#effect")).to_contain_text("1 earlier result is replaced")
        for _ in range(12):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.name") == "save":
                break
        page.keyboard.press("Enter")
        expect(page.locator("#upload > .said")).to_have_text("Took 1 new result in place of 1 (5 already known).")
    assert values(study) == [7.3, 14.6, 21.9, 29.2, 36.5, 43.8]


@pytest.mark.slow
def test_a_file_goes_from_a_doubt_to_a_verdict_and_a_report(page, tmp_path):
    with Catalog(tmp_path) as catalog, showing(catalog) as link:
        page.goto(link.replace("/?", "/file?"))
        look(page, "file-empty")
        choose(page, "march.screen.csv", SCREEN)
        expect(page.locator(".doubt")).to_contain_text("does not show which column holds the results")
        look(page, "file-doubt")
        press(page, '"yield" holds the results')
        press(page, '"lost" means no result')
        press(page, "No result: 1")
        expect(page.locator(".preview tbody tr")).to_have_text(["7 No resultSPhos2lost62"])
        page.get_by_text("Change the reading").click()
        page.get_by_label("Blocks are named in", exact=True).select_option("plate")
        expect(page.locator(".account")).to_contain_text('blocks from "plate"')
        page.get_by_label("bell-shaped noise").check()
        page.get_by_label("How much do repeats vary?").select_option("pooled")
        page.get_by_label("One that beats a control").check()
        page.get_by_role("combobox", name="Control").select_option("<i>PPh3")
        page.get_by_label("this is the one final look").check()
        press(page, "Get the verdict")
        expect(page.locator(".sentence")).to_contain_text('Found: "XPhos"')
        look(page, "file-verdict")
        with page.expect_download() as download:
            press(page, "Download the report")
        assert download.value.suggested_filename == "march.screen-report.html"
        assert "march.screen.csv" in download.value.path().read_text("utf-8")
        assert page.locator("main i").count() == 0

        press(page, "Remove: “lost” means no result")
        expect(page.locator("#outcome")).to_be_hidden()
        choose(page, "april.csv", "arm,value\na,1\n")
        expect(page.locator(".account")).to_contain_text('"april.csv"')
        expect(page.get_by_label("Perhaps")).to_be_checked()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_shapes_rows_and_words_are_chosen_from_the_file_itself(page, tmp_path):
    def pick(label, option):
        page.get_by_label(label, exact=True).select_option(option)
        expect(page.locator(".preview")).to_have_attribute("aria-busy", "false")

    with Catalog(tmp_path) as catalog, showing(catalog) as link:
        page.goto(link.replace("/?", "/file?"))
        choose(page, "votes.csv", "caption,round,funny,unfunny\ncat,1,30,12\ndog,1,8,40\ncat,2,25,3\n")
        page.get_by_text("Change the reading").click()
        pick("Each row is", "how often each rating was given")
        for column, rating in (("funny", "3"), ("unfunny", "1")):
            pick("A column of counts", column)
            page.get_by_label("Its rating").fill(rating)
            page.get_by_label("Its rating").press("Enter")
            expect(page.get_by_label("Choices in force")).to_contain_text(f"“{column}” counts ratings of {rating}")
        pick("Use", "all but the rows")
        pick("whose column", "round")
        pick("holds", "2")
        press(page, "Choose these rows")
        expect(page.locator(".account")).to_contain_text(
            'counts from "funny", "unfunny". Left out 1 row by your choice'
        )

        choose(page, "scores.csv", "question,small,large\nq1,I,1\nq2,0,1\nq3,1,1\n")
        page.get_by_text("Change the reading").click()
        pick("Each row is", "one result of every arm, in a column each")
        pick("Items are named in", "question")
        page.get_by_label("The number for I").fill("0")
        press(page, 'Count "I" as a number')
        expect(page.get_by_role("cell", name="I → 0")).to_be_visible()
        expect(page.get_by_label("Items like these")).to_be_checked()
        expect(page.get_by_label("this is the one final look")).to_be_hidden()
        page.get_by_label("Pass or fail").check()
        page.get_by_label("One that beats a control").check()
        page.get_by_role("combobox", name="Control").select_option("small")
        press(page, "Get the verdict")
        expect(page.locator(".sentence")).to_contain_text("within noise")
        page.get_by_label("Only if scores never change").check()
        press(page, "Get the verdict")
        expect(page.locator(".sentence")).to_contain_text("on these 3 items in this run, for certain")
        look(page, "file-items")


@pytest.mark.slow
def test_a_verdict_goes_as_soon_as_the_reading_changes_even_if_a_turn_of_the_table_overtakes_it(page, tmp_path):
    with Catalog(tmp_path) as catalog, showing(catalog) as link:
        page.goto(link.replace("/?", "/file?"))
        choose(page, "runs.csv", "arm,value\n" + "a,0\n" + "a,1\n" * 19 + "a,lost\n" * 20)
        press(page, '"lost" means no result')
        page.get_by_label("Pass or fail").check()
        page.get_by_label("One that reaches a target").check()
        page.get_by_role("spinbutton", name="Target").fill("0.6")
        press(page, "Get the verdict")
        expect(page.locator(".sentence")).to_contain_text('Found: "a" is above 0.6', timeout=30_000)
        held = []
        page.route("**/page/file*", lambda route: held.append(route), times=1)
        press(page, "Remove: “lost” means no result")
        press(page, "Used: 20")
        expect(page.locator(".doubt")).to_be_visible()
        expect(page.locator("#outcome")).to_be_hidden()
        held[0].abort()
