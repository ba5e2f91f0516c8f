"""Several files at once, tools' logs, and the readings of items and units, in a browser."""

import pytest
from playwright.sync_api import expect

import goodarm as ga
from goodarm.study.catalog import Catalog
from tests.study.test_tool_logs import ITEMS, QUESTION, asked, inspect_log, results
from tests.support.browser import look, press
from tests.support.serving import showing
from tests.web.previewing import Uploads


def choose(page, files, where=".drop input"):
    page.locator(where).set_input_files([{"name": name, "mimeType": "", "buffer": files[name]} for name in files])


def pick(page, label, option):
    page.get_by_label(label, exact=True).select_option(option)
    expect(page.locator(".preview")).to_have_attribute("aria-busy", "false")


def verdict(page):
    press(page, "Get the verdict")
    return page.locator("#report .verdict")


@pytest.fixture
def weighing(page, tmp_path):
    with Catalog(tmp_path) as catalog, showing(catalog) as link:
        page.goto(link.replace("/?", "/file?"))
        yield page


def ask_whether_passes_beat(page, control):
    page.locator('[name="outcome"][value="binary"]').check()
    page.get_by_label("One that beats a control").check()
    page.get_by_role("combobox", name="Control").select_option(control)


@pytest.mark.slow
def test_a_log_for_each_model_gives_one_verdict(weighing):
    page, logs = weighing, {"old": "I", "new": "C"}
    logs = {name: inspect_log(name, {f"q{at}": grade for at in range(40)}).content for name, grade in logs.items()}
    choose(page, {"old.json": logs["old"]})
    expect(page.locator(".account")).to_contain_text("40")
    choose(page, {"new.json": logs["new"]}, '[data-part="more"] input')
    expect(page.get_by_role("button", name="Used: 80")).to_be_visible()
    ask_whether_passes_beat(page, "old")
    expect(verdict(page)).to_contain_text('Found: "new"')
    with page.expect_download() as download:
        press(page, "Download the report")
    assert download.value.suggested_filename == "old-and-1-more-report.html"
    choose(page, {"new.json": logs["new"]}, '[data-part="more"] input')
    expect(page.locator(".doubt")).to_contain_text('Two files are named "new.json"')


@pytest.mark.slow
def test_each_of_several_tables_has_its_own_preview_and_the_refused_one_is_shown(weighing):
    page, cells = weighing, weighing.locator(".preview tbody td:last-child")
    choose(page, {"a.csv": b"arm,yield\na,1\na,2\n", "b.csv": b"arm,yield\nb,3\nb,lost\nb,5\n"})
    expect(page.locator(".trouble")).to_contain_text("lost")
    press(page, '"lost" means no result')
    expect(page.locator(".account")).to_contain_text('"b.csv"')
    expect(cells).to_have_text(["1", "2"])
    press(page, "b.csv")
    expect(cells).to_have_count(3)
    press(page, "Used: 2")
    expect(cells).to_have_text(["3", "5"])
    look(page, "several-tables")
    press(page, "Remove: a.csv")
    expect(page.locator('[data-part="name"]')).to_have_text("b.csv")


@pytest.mark.slow
def test_the_menus_of_repeats_weights_subjects_and_units_change_the_verdicts_figures(weighing):
    page, mean = weighing, weighing.locator("#report tbody tr", has_text="new").locator("td").nth(1)
    rows = [
        f"{arm},q{at},{'law' if at < 10 else 'art'},{9 if at < 10 else 1},{int(arm == 'new' and at < 10 and turn)}"
        for arm in ("old", "new")
        for at in range(40)
        for turn in (0, 1)
    ]
    choose(page, {"runs.csv": "\n".join(["model,question,subject,worth,passed", *rows]).encode()})
    expect(page.locator(".preview")).to_have_attribute("aria-busy", "false")
    page.locator('[data-part="change"]').evaluate("details => (details.open = true)")
    for label, option in (
        ("Arms are named in", "model"),
        ("Results are in", "passed"),
        ("Items are named in", "question"),
    ):
        pick(page, label, option)
    ask_whether_passes_beat(page, "old")
    for label, option, expected in (
        ("An item's repeats count as", "max", 10 / 40),
        ("Items' weights are in", "worth", 90 / 120),
        ("Items' weights are in", "No weights", None),
        ("Subjects that count the same are in", "subject", 1 / 2),
        ("Items are named in", "None", None),
        ("Units are named in", "question", 5 / 40),
    ):
        pick(page, label, option)
        if expected is not None:
            expect(verdict(page)).to_be_visible()
            assert float(mean.inner_text()) == pytest.approx(expected, abs=0.006)


@pytest.mark.slow
def test_logs_are_uploaded_in_turn_and_reach_their_pending_trials(page):
    study, trials = asked(["small", "large"], 4)
    grades = {"small.json": ("small", "I"), "other.json": ("vendor/big-2", "C")}
    with showing(study) as link:
        page.goto(f"{link}#upload")
        expect(page.locator(".drop")).to_be_visible()
        choose(
            page, {name: inspect_log(arm, dict.fromkeys(ITEMS, grade)).content for name, (arm, grade) in grades.items()}
        )
        expect(page.locator("#effect")).to_contain_text("2 new results are added.")
        expect(page.get_by_role("button", name="Not asked for: 4")).to_be_visible()
        look(page, "upload-log")
        press(page, "Save to the study")
        expect(page.locator("#upload > .said")).to_contain_text("Took 2 new results")
        press(page, 'It is a log of "large"')
        press(page, "Save to the study")
        expect(page.locator('[data-part="reading"]')).to_be_hidden()
    assert results(study) == {(trial.arm, trial.item_id): trial.arm == "large" for trial in trials}


def test_a_log_that_nobody_asked_for_is_recorded():
    uploads = Uploads(study := ga.Study(["large"], items=ITEMS, **QUESTION))
    assert uploads.upload(inspect_log("large", {"q0": "C"}).content).startswith("Took 1 new result")
    other = min(ITEMS.keys() - {"q0", study.ask().item_id})
    log = inspect_log("large", {other: "C"}).content
    ((_, way),) = uploads.preview(log)["choices"]
    assert uploads.upload(log, **way).startswith("Took 1 new result")
    assert len(study.pending()) == 1


@pytest.mark.parametrize("name", ["file", "new"])
def test_a_form_stays_hidden_until_its_script_can_take_what_is_entered(page, tmp_path, name):
    scripts = []
    page.route(f"**/{name}.js*", lambda script: scripts.append(script))
    with Catalog(tmp_path) as catalog, showing(catalog) as link:
        with page.expect_request(f"**/{name}.js*"):
            page.goto(link.replace("/?", f"/{name}?"), wait_until="commit")
        expect(page.locator("main form").first).to_be_attached()
        expect(page.locator("main")).to_be_hidden()
        while not scripts:
            page.evaluate("0")  # lets the handler run
        scripts[0].continue_()
        expect(page.locator("main")).to_be_visible()


def test_a_table_of_frequencies_is_read_by_the_refusals_button(weighing):
    counts = {"old": [41, 33, 20, 9, 4], "new": [3, 12, 25, 37, 58]}
    rows = [f"{arm},{stars},{count}" for arm in counts for stars, count in enumerate(counts[arm], 1)]
    choose(weighing, {"survey.csv": "\n".join(["arm,stars,replies", *rows]).encode()})
    expect(weighing.locator(".preview")).to_have_attribute("aria-busy", "false")
    weighing.locator('[data-part="change"]').evaluate("details => (details.open = true)")
    pick(weighing, "Results are in", "stars")
    weighing.get_by_role("button", name="counts the results").click()
    expect(weighing.get_by_label("Numbers of trials are in")).to_have_value("replies")
    expect(weighing.locator(".preview")).to_contain_text("10 rows")
    look(weighing, "frequencies")
    pick(weighing, "Each row is", "one result")
    pick(weighing, "Each row is", "a result, and how often it occurred")
    for label, column in (("Results are in", "stars"), ("Numbers of trials are in", "replies")):
        pick(weighing, label, column)
    expect(weighing.locator(".preview")).to_contain_text('Read 10 rows of "survey.csv"')
