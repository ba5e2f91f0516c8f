"""The page for a new study, in a browser."""

import re
from functools import partial

import pytest
from playwright.sync_api import expect

import goodarm as ga
from goodarm.study.catalog import Catalog
from tests.support.browser import NARROW, look, press
from tests.support.serving import showing, stored_study

MODELS = "model\tprovider\tcost\n<b>large</b>\tacme\t$0.50\nmedium\tacme\t$0.10\nsmall\tlocal\t$0.02\n"


@pytest.fixture
def form(page, tmp_path):
    with Catalog(tmp_path) as catalog, showing(catalog) as link:
        page.goto(link.replace("/?", "/new?"))
        yield page


def field(page, label):
    return page.get_by_label(re.compile(rf"^\s*{re.escape(label)}")).locator("visible=true")


def fill_in(page, **fields):
    for name, value in fields.items():
        control = page.locator(f"[name={name}]:visible").last
        if control.get_attribute("type") == "radio":
            page.locator(f"[name={name}][value={value}]").check()
        elif control.evaluate("element => element.tagName") == "SELECT":
            control.select_option(value)
        else:
            control.check() if value is True else control.fill(value)


def says(page, words):
    expect(page.locator("#summary")).to_contain_text(words)


def made(page, folder, name):
    page.wait_for_url(re.compile(r"/studies/.*/\?token=t"))
    with ga.Study.open(folder / f"{name}.db") as study:
        return study.question


@pytest.mark.slow
def test_a_table_with_costs_becomes_a_search_for_the_cheapest_that_is_no_worse(form, tmp_path):
    stored_study(tmp_path)
    look(form, "new-empty")
    field(form, "Name").fill("Screen")
    expect(form.get_by_text('There is already a study called "screen"')).to_be_visible()
    form.locator("[name=file]").set_input_files({"name": "m.tsv", "mimeType": "text/plain", "buffer": MODELS.encode()})
    expect(form.get_by_text("3 arms, named by “model”, with costs from “cost”.")).to_be_visible()
    expect(form.get_by_role("cell", name="<b>large</b>")).to_be_visible()
    for label in ("Pass or fail", "One that beats a control"):
        field(form, label).check()
    field(form, "Control").select_option("<b>large</b>")
    field(form, "A good arm is").select_option("no-worse")
    field(form, "Margin").fill("0.029")
    for summary in form.locator("summary:visible").all():
        summary.click()
    field(form, "Stop when").select_option("cheapest")
    field(form, "Cost of one trial").select_option("")
    says(form, "a table with a column of costs")
    field(form, "Cost of one trial").select_option("cost")
    field(form, "On a fixed test set").check()
    for label, text in {
        "Items": "q1\nq2\nq3\n",
        "Spending": "40",
        "Arms you may add": "2",
        "Confidence": "99.9",
    }.items():
        field(form, label).fill(text)
    says(form, "on items like these 3, with 99.9% confidence, within a cost of 40?")
    field(form, "Scores never change, and these items alone matter").check()
    says(form, "on these 3 items in this run, with")
    look(form, "new-full")
    press(form, "Create the study")
    expect(form.get_by_role("alert").last).to_contain_text("Choose another name")

    field(form, "Name").fill("Modèles (June) ")
    form.route("**/new/study*", lambda route: (route.fetch(), route.abort()), times=1)
    press(form, "Create the study")
    expect(form.get_by_role("alert").last).to_contain_text("cannot be reached")
    form.get_by_role("button", name="Create the study").dblclick()
    question = made(form, tmp_path, "Modèles (June)")
    assert question.goal == ga.Beats("<b>large</b>", -0.029, cheapest=True)
    assert question.costs == {"<b>large</b>": 0.5, "medium": 0.1, "small": 0.02}
    assert (question.design.ids, question.design.generalize) == (("q1", "q2", "q3"), False)
    assert (question.max_cost, question.max_arms, question.delta) == (40, 5, 0.001)


@pytest.mark.slow
def test_a_study_is_planned_and_made_by_keyboard_on_a_phone(form, tmp_path):
    def keys(*steps):
        for step in steps:
            form.keyboard.press(step[1:]) if step.startswith("!") else form.keyboard.type(step)

    def tab_to(locator):
        for _ in range(12):
            keys("!Tab")
            if locator.evaluate("element => element === document.activeElement"):
                return
        raise AssertionError(f"Tab does not reach {locator}")

    form.set_viewport_size(NARROW)
    tab_to(field(form, "Name"))
    keys("ligands", "!Tab", "XPhos\nSPhos\nRuPhos\nBrettPhos")
    tab_to(field(form, "Pass or fail"))
    keys("!ArrowDown", "!Tab", "0", "!Tab", "100")
    tab_to(field(form, "One that reaches"))
    keys("!Space", "!Tab", "!Tab", "40", "!Enter")
    tab_to(field(form, "Most trials"))
    keys("96")
    says(form, "On average, is any arm above 40, with 95% confidence, within 96 trials?")
    tab_to(field(form, "Likely distance"))
    keys("20", "!Tab", "15", "!Enter")
    expect(form.get_by_text(re.compile(r"Allow about \d+ trials.*Your limit of 96"))).to_be_visible(timeout=300_000)
    expect(form.get_by_role("row", name=re.compile("^one arm is good"))).to_contain_text("60 for 1 arm, 20 for 3 arms")
    look(form, "new-planned")
    assert list(tmp_path.iterdir()) == []
    keys("0")
    expect(form.locator("#figures")).to_be_hidden()
    tab_to(form.get_by_role("button", name="Create the study"))
    keys("!Enter")
    question = made(form, tmp_path, "ligands")
    assert (question.goal, question.outcome, question.budget) == (ga.Above(40), ga.Bounded(0, 100), 96)


@pytest.mark.slow
def test_the_form_asks_each_kind_of_question_and_hidden_fields_do_not_count(form):
    def asked():
        return form.evaluate("import('./static/question.js').then(({ questionOf }) => questionOf(document.forms.new))")

    fill = partial(fill_in, form)
    usual = {"confidence": 0.95, "label_all": False, "cheapest": False}
    form.get_by_text("Guards, confidence").click()
    fill(pasted="a, b, c", outcome="binary", goal="target", side="below")
    assert asked() is None
    fill(target="0.7", tolerance="0.1", until="all")
    assert asked() == usual | {"binary": True, "below": 0.7, "tolerance": 0.1, "label_all": True}
    fill(outcome="normal", noise="known", sigma="2", until="one", goal="control", control="b", minimize=True)
    fill(margin="better", by="5", scale="share")
    lower = {"sigma": 2, "minimize": True}
    assert asked() == usual | lower | {"beats": "b", "by": "5%", "tolerance": "0.1%"}
    fill(goal="best", top="2", within="1.5")
    assert asked() == lower | {"near_best": 1.5, "top": 2, "confidence": 0.95}
    fill(design="blocks", noise="own")
    says(form, "alike for all arms")
    expect(form.locator(".design")).to_contain_text("alike for all arms")
    look(form, "new-refused")
    fill(noise="pooled")
    says(form, "the lowest 2, to within 1.5, comparing arms within each block")
    fill(goal="target", outcome="bounded", low="0", high="100", tolerance="")
    says(form, "below 0.7 in a typical block, with 95% confidence?")
    expect(form.get_by_text("Arms are compared within each block")).to_be_hidden()
    expect(form.locator(".design")).not_to_contain_text("alike for all arms")


@pytest.mark.slow
def test_a_time_is_sent_to_a_quantile(form):
    form.locator("[name=pasted]").fill("a, b")
    form.get_by_label("A run time or a latency").check()
    form.locator("[name=percentile]").fill("95")
    form.locator("[name=goal][value=best]").check()
    form.locator("[name=within]").fill("2")
    form.locator("[name=within_scale]").select_option("share")
    says(form, "At p95, which arm is within 2% of the best")


@pytest.mark.slow
def test_a_cost_can_be_a_capped_number(form):
    form.get_by_label("a cost up to a cap").check()
    expect(form.get_by_label("Highest possible")).to_be_visible()
    expect(form.get_by_text("settle on a cap beforehand")).to_be_visible()
    expect(form.get_by_label("Never a time, a cost or revenue")).to_have_value("normal")


@pytest.mark.slow
def test_typed_factors_become_a_grid(form, tmp_path):
    field(form, "Name").fill("grid")
    fill_in(form, pasted="ligand = XPhos, SPhos\ncelsius = 80, 60")
    expect(form.get_by_text("SPhos / 60", exact=True).locator("visible=true")).to_be_visible()
    field(form, "Pass or fail").check()
    field(form, "One that beats a control").check()
    field(form, "Control").select_option("XPhos / 80")
    press(form, "Create the study")
    assert made(form, tmp_path, "grid").factors.levels == (("XPhos", "SPhos"), (60, 80))


@pytest.mark.slow
def test_the_box_for_a_covariate_is_part_of_the_question(form):
    form.locator("[name=outcome][value=number]").check()
    form.locator("[name=goal][value=best]").check()
    form.locator("[name=within]").fill("1")
    form.get_by_label("Each result comes with a covariate").check()
    asked = form.evaluate(
        """async () => {
            const url = performance.getEntriesByType("resource").find(({ name }) => name.includes("question.js")).name;
            return (await import(url)).questionOf(document.querySelector("form:has(.question)"));
        }"""
    )
    assert (asked["number"], asked["covariate"]) == (True, True)
