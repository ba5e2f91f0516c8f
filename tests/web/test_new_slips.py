"""Slips in the form for a new study that would cost data, and the kinds of study that it starts."""

import pytest
from playwright.sync_api import expect

import goodarm as ga
from tests.support.browser import NARROW, WIDE, look, press
from tests.web import test_new_page
from tests.web.test_files import choose
from tests.web.test_new_page import MODELS, field, fill_in, made, says

pytestmark = pytest.mark.slow
form = test_new_page.form
SALTS = ["Control, no salt", "Low, 1 g salt", "High, 5 g salt"]


def arms_are(page, names):
    expect(page.locator("#reading .names li:visible")).to_have_text(names)


@pytest.mark.parametrize("size", [WIDE, NARROW], ids=["desk", "phone"])
def test_each_pasted_line_is_an_arm_and_a_button_gives_any_other_reading(form, size):
    form.set_viewport_size(size)
    fill_in(form, pasted="\n".join(SALTS))
    arms_are(form, SALTS)
    press(form, "These are columns, under headings")
    expect(form.locator("#reading")).to_contain_text("2 arms, named by “Control”. The first row is headings.")
    press(form, "Each line is one arm")
    arms_are(form, SALTS)
    fill_in(form, pasted="Condition\nwet\ndry")
    expect(form.locator("#reading")).to_contain_text("3 arms, one a line, starting with “Condition”.")
    press(form, "“Condition” is a heading, not an arm")
    arms_are(form, ["wet", "dry"])
    fill_in(form, pasted="Condition\nwet\ndry\ndamp")
    arms_are(form, ["wet", "dry", "damp"])
    fill_in(form, pasted="Treatment\nControl")
    arms_are(form, ["Treatment", "Control"])


def test_a_pass_rate_is_typed_as_the_study_says_it(form, tmp_path):
    form.set_viewport_size(NARROW)
    fill_in(form, name="s", pasted="a\nb", outcome="binary", goal="target", target="70", tolerance="5")
    expect(form.get_by_text("A pass rate is from 0 to 1. For 70%, type 0.7.")).to_be_visible()
    expect(form.get_by_text("For 5 percentage points, type 0.05.").locator("visible=true")).to_be_visible()
    look(form, "new-rate")
    press(form, "Create the study")
    expect(field(form, "Target")).to_be_focused()
    fill_in(form, target="0.65", tolerance="0.05")
    expect(form.get_by_text("which is 65%")).to_be_visible()
    says(form, "above 0.65")
    press(form, "Create the study")
    assert made(form, tmp_path, "s").goal == ga.Above(0.65, tolerance=0.05)


def test_limits_are_asked_for_and_the_defaults_leave_room_for_arms(form, tmp_path):
    fill_in(form, name="s", pasted="a\nb", outcome="bounded", goal="best", within="0.3")
    press(form, "Create the study")
    expect(field(form, "Lowest possible")).to_be_focused()
    fill_in(form, low="1", high="5")
    press(form, "Create the study")
    question = made(form, tmp_path, "s")
    assert (question.outcome, question.max_arms) == (ga.Bounded(1, 5), 4)


def test_the_form_outlasts_reload_and_back_until_its_study_is_made(form, tmp_path):
    address = form.url
    fill_in(
        form, name="s", pasted="ligand = X, S\ncelsius = 80, 60", outcome="binary", goal="control", control="S / 60"
    )
    form.get_by_text("Guards, confidence").click()
    press(form, "Add a guard")
    fill_in(form, guard_name="tar", guard_low="0", guard_side="not-higher", guard_control="S / 60", guard_by="10")
    fill_in(form, design="blocks", block_size="8", room="0")
    form.reload()
    expect(form.locator("#reading")).to_contain_text("4 arms, from a grid")
    fill_in(form, guard_high="20", guard_scale="units", guard_by="2")
    form.goto(address.replace("/new?", "/?"))
    form.go_back()
    says(form, '"tar"')
    look(form, "new-restored")
    press(form, "Create the study")
    question = made(form, tmp_path, "s")
    assert (question.goal, question.design.size, question.max_arms) == (ga.Beats("S / 60"), 8, 4)
    assert tuple(*question.guards) == ("tar", ga.Beats("S / 60", by=-2, minimize=True), ga.Bounded(0, 20))
    form.go_back()
    expect(field(form, "Name")).to_have_value("")
    expect(form.locator(".guard")).to_have_count(0)


def test_a_file_of_arms_and_its_reading_outlast_a_reload_until_the_form_is_cleared(form):
    form.locator("[name=file]").set_input_files({"name": "m.tsv", "mimeType": "text/plain", "buffer": MODELS.encode()})
    form.get_by_text("Change how this is read").click()
    field(form, "Cost of one trial").select_option("")
    reading = form.get_by_text("3 arms, named by “model”. The")
    expect(reading).to_be_visible()
    form.wait_for_function("() => sessionStorage.length === 2")
    form.reload()
    expect(reading).to_be_visible()
    with form.expect_navigation():
        press(form, "Clear the form")
    expect(field(form, "Arms").first).to_have_value("")
    assert form.evaluate("sessionStorage.length") == 0


def test_ratios_covariates_quantiles_weights_and_subjects_are_started_from_the_form(form, tmp_path):
    def start(name, **fields):
        form.goto(address)
        fill_in(form, name=name, pasted="a\nb", **fields)
        press(form, "Create the study")
        return made(form, tmp_path, name)

    address, versus = form.url, {"goal": "control", "control": "a"}
    assert start("r", outcome="number", mean="ratio", per_column="visits", **versus).outcome == ga.Ratio("visits")
    assert start("c", outcome="number", **versus, covariate=True).outcome == ga.Number(covariate=True)
    assert start("q", outcome="quantile", percentile="95", **versus).outcome == ga.Quantile(0.95)
    on_items = {"outcome": "binary", **versus, "design": "items"}
    assert start("w", **on_items, counting="weights", items="q1, 1\nq2\t4").design.weights == (0.25, 1)
    assert start("s", **on_items, counting="subjects", items="q1, law\nq2, art\nq3, art").design.subjects == (0, 1, 1)


def test_a_files_question_may_be_of_a_ratio_and_one_with_no_proof_is_refused_with_its_mend(form):
    rows = "".join(
        f"{arm},{(user % 3 + 1) * gain},{user % 2 + 1}\n" for user in range(150) for arm, gain in (("a", 1), ("b", 2))
    )
    form.goto(form.url.replace("/new?", "/file?"))
    choose(form, "clicks.csv", "arm,value,visits\n" + rows)
    fill_in(form, outcome="number", mean="ratio", per_column="visits", goal="control", control="a", covariate=True)
    press(form, "Get the verdict")
    expect(form.locator("#weigh > .said")).to_contain_text("no proof for a ratio")
    form.locator("[name=covariate]").uncheck()
    press(form, "Get the verdict")
    expect(form.locator(".sentence")).to_contain_text('Found: "b"')
    expect(form.locator(".sentence")).to_contain_text("visits")


def test_the_first_figure_shows_while_the_simulation_runs(form):
    def first_only(route):
        answers.append(answers[0] if answers else route.fetch().json())
        route.fulfill(json=answers[0])

    answers = []
    form.route("**/new/forecast*", first_only)
    fill_in(form, pasted="a\nb", outcome="binary", goal="target", target="0.5", tolerance="0.3", budget="5")
    press(form, "Estimate")
    expect(form.locator("#advice")).to_contain_text("Your limit of 5 trials is probably too small.")
    expect(form.locator("#progress")).to_contain_text("That is a first figure.")
    form.unroute_all(behavior="wait")
