"""The Trials tab in a real browser, at a desk and on a phone."""

import shutil

import pytest
from playwright.sync_api import expect

import goodarm as ga
from goodarm.study.catalog import Catalog
from tests.support.browser import NARROW, WIDE, downloaded, look, press
from tests.support.serving import showing

YIELDS = {"XPhos": 92, "SPhos": 31, "RuPhos": 18}


def screen(**settings):
    arms = {name: {"base": "MTBD"} for name in YIELDS}
    return ga.Study(arms, goal=ga.Above(40), outcome=ga.Bounded(0, 100), seed=0, **settings)


def entry(page, id_):
    return page.get_by_label(f"Result of trial {id_},")


def ask(page, n, first):
    page.get_by_label("Batch size").fill(str(n))
    page.keyboard.press("Enter")
    expect(entry(page, first)).to_be_focused()


def keys(page, text):
    for key in text:
        page.keyboard.press({"\n": "Enter", "\t": "Tab"}.get(key, key))


def look_again(page):
    """Have the page ask the server for news now."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def is_uncovered(locator):
    return locator.evaluate("""(element) => {
        const { left, top, bottom } = element.getBoundingClientRect();
        return [top + 2, bottom - 2].every((y) => element.contains(document.elementFromPoint(left + 8, y)));
    }""")


def statuses(study):
    return study.export()["status"].to_list()


@pytest.mark.slow
def test_a_double_click_and_a_lost_answer_make_one_batch_each(page):
    with showing(study := screen()) as link:
        page.goto(link)
        page.get_by_role("button", name="Ask for trials").dblclick(delay=100)
        expect(entry(page, 1)).to_be_focused()
        assert study.result().pending == 24

        page.route("**/page/ask*", lambda route: (route.fetch(), route.abort()), times=1)
        page.get_by_label("Batch size").fill("3")
        press(page, "Ask for trials")
        expect(page.locator("#ask .said")).to_contain_text("did not answer")
        assert study.result().pending == 27
        press(page, "Ask for trials")
        expect(page.locator("#ask .said")).to_have_text("Asked for trials 25 to 27.")
        expect(entry(page, 25)).to_be_focused()
        assert is_uncovered(entry(page, 25))
        assert study.result().pending == 27


def test_a_refused_trial_is_a_press_away_and_enter_there_saves_what_was_held_with_it(page):
    with showing(study := screen()) as link:
        page.goto(link)
        ask(page, 4, first=1)
        keys(page, "255\t52 %\n")
        expect(entry(page, 1)).to_have_attribute("aria-invalid", "true")
        expect(entry(page, 2)).to_have_accessible_description("Not saved yet: check it, and save")
        press(page, "Go to trial 1")
        page.keyboard.type("25\n")
        expect(page.locator("#tell .said")).to_have_text("Saved 2 trials.")
        assert study.export()["value"].to_list() == [25, 52, None, None]

        study.cancel(3)
        page.keyboard.type("\nspoiled\n")
        expect(page.locator("#tell .footing .said")).to_contain_text("Trial 3 was already marked as not run.")
        expect(entry(page, 4)).to_be_focused()
        assert statuses(study) == ["told", "told", "cancelled", "pending"]


@pytest.mark.slow
@pytest.mark.parametrize("size", [WIDE, NARROW], ids=["desk", "phone"])
def test_rows_keep_still_when_a_colleague_saves_and_the_one_that_holds_others_up_is_marked(page, size):
    page.set_viewport_size(size)
    study = ga.Study(YIELDS.keys(), goal=ga.NearBest(1), outcome=ga.Bounded(0, 100), seed=0)
    with showing(study) as link:
        page.goto(link)
        ask(page, 24, first=1)
        entry(page, 5).click()
        place = pytest.approx(entry(page, 5).bounding_box()["y"], abs=1)
        study.tell_batch({2: 50, 4: 60})
        study.fail(6)
        look_again(page)
        expect(entry(page, 1)).to_have_accessible_description("Holds up 2 results: they count in the order asked")
        expect(entry(page, 3)).to_have_accessible_description("Holds up 1 result: they count in the order asked")
        expect(page.locator("#pending .holding")).to_have_count(2)
        expect(page.locator("#waits")).to_contain_text("Results 2 and 4 wait for trials 1 and 3. A result counts once")
        expect(page.locator(".sentence")).to_contain_text("before trial 1: give its result in the Trials tab")
        assert entry(page, 5).bounding_box()["y"] == place
        study.tell_batch({1: 50, 3: 60})
        look_again(page)
        expect(page.locator("#pending .holding")).to_have_count(0)
        assert entry(page, 5).bounding_box()["y"] == place
        expect(entry(page, 5)).to_be_focused()


@pytest.mark.slow
def test_marking_the_rest_has_a_way_back_and_leaves_a_colleagues_trials_alone(page):
    with showing(study := screen()) as link:
        page.goto(link)
        ask(page, 3, first=1)
        study.ask_batch(2)
        page.reload()
        entry(page, 1).fill("50")
        press(page, "Mark the rest as not run")
        expect(page.locator("#marked")).to_contain_text("Marked 2 trials. Save to confirm. Left alone: 2 trials")
        look(page, "marked")
        press(page, "Mark those too")
        expect(page.locator("#unsaved")).to_have_text("5 not saved yet")
        press(page, "Unmark them")
        expect(page.locator("#unsaved")).to_have_text("1 not saved yet")
        expect(page.locator("#kept")).to_contain_text(f"only in this browser, at this address ({link.split('/')[2]})")
        page.keyboard.press("Enter")
        press(page, "Save results")
        expect(page.locator("#tell .footing .said")).to_contain_text("Saved 3 trials, 2 as not run.")
        assert statuses(study) == ["told", "cancelled", "cancelled", "pending", "pending"]


def test_a_browser_that_keeps_nothing_says_so(page):
    page.add_init_script("Object.defineProperty(window, 'localStorage', { get() { throw new Error('off'); } })")
    with showing(screen()) as link:
        page.goto(link)
        ask(page, 2, first=1)
        expect(page.locator("#kept")).to_contain_text("lost if you leave or reload")


@pytest.mark.slow
def test_on_a_phone_a_batch_is_typed_in_sight_and_ends_in_a_verdict_and_a_report(page, tmp_path):
    page.set_viewport_size(NARROW)
    study = screen(budget=25, storage=tmp_path / "Ligand screen.db")
    study.fail(study.ask())
    with study, showing(study) as link:
        page.goto(link)
        expect(page.get_by_role("banner")).to_contain_text("Ligand screen Undecided Report", use_inner_text=True)
        assert is_uncovered(page.get_by_role("button", name="Ask for trials"))
        ask(page, 24, first=2)
        expect(page.locator("#raise")).to_contain_text("The budget of 25 trials is used up.")
        entry(page, 2).click()
        for trial in study.pending():
            assert is_uncovered(page.locator("#pending tr", has=entry(page, trial.id)))
            page.keyboard.type(str(YIELDS[trial.arm]))
            page.keyboard.press("Tab")
        press(page, "Save results")
        confirmation = page.locator("#tell .footing .said")
        expect(confirmation).to_contain_text("Saved 24 trials.")
        assert is_uncovered(confirmation)
        assert is_uncovered(page.locator(".sentence"))
        expect(page.get_by_role("heading", name="You can stop")).to_be_visible()
        expect(page.locator("#headline")).to_contain_text("Found")
        expect(page.get_by_role("button", name="Ask for trials")).to_be_hidden()
        look(page, "found")
        assert b"<bdi>Ligand screen</bdi>" in downloaded(page, "Download the report")
        press(page, "Run more anyway")
        expect(page.get_by_label("New budget")).to_be_focused()


def test_a_rule_of_thumb_is_not_shown_as_leave_to_stop(page):
    study = ga.Study(["a"], goal=ga.Above(0.5), outcome=ga.Binary(), stopping="heuristic")
    study.record("a", [1] * 50)
    with showing(study) as link:
        page.goto(link)
        expect(page.locator("#stop h2")).to_have_text("Stopped, with no proof")
        press(page, "Run more anyway")
        ask(page, 1, first=51)
        expect(page.locator("#ask .said")).to_have_text("Asked for trial 51.")


@pytest.mark.slow
def test_what_is_typed_in_a_study_stays_out_of_a_copy_of_its_file(page, tmp_path):
    with screen(storage=tmp_path / "first.db") as study:
        study.ask()
    shutil.copy(tmp_path / "first.db", tmp_path / "copy.db")
    with Catalog(tmp_path) as catalog, showing(catalog) as link:
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(link.replace("/?", "/studies/first/?"))
        entry(page, 1).fill("52")
        page.goto(link.replace("/?", "/studies/copy/?"))
        expect(entry(page, 1)).to_have_value("")
        page.goto(link.replace("/?", "/studies/first/?"))
        expect(entry(page, 1)).to_have_value("52")
