"""Slips at the keyboard, slow answers and colleagues' work put no value on the wrong trial, and lose none."""

import re

import pytest
from playwright.sync_api import expect

import goodarm as ga
from tests.support.browser import NARROW, WIDE, held, look, press, tab
from tests.support.serving import showing
from tests.web.test_trials_page import ask, entry, is_uncovered, keys, look_again, statuses

pytestmark = pytest.mark.slow
TAR = {"tar": (ga.Below(2), ga.Bounded(0, 20))}


def screen(**settings):
    return ga.Study(["a", "b", "c"], **{"goal": ga.Above(50), "outcome": ga.Bounded(0, 100), "seed": 0} | settings)


def values(study, column="value"):
    return study.export()[column].to_list()


def said(page):
    return page.locator("#tell .said")


@pytest.mark.parametrize(("size", "key"), [(WIDE, "\t"), (NARROW, "\n")], ids=["tab at a desk", "enter on a phone"])
def test_the_third_value_meets_trial_3_though_a_colleague_has_saved_it(page, size, key):
    page.set_viewport_size(size)
    with showing(study := screen()) as link:
        page.goto(link)
        ask(page, 6, first=1)
        keys(page, f"11{key}")
        study.tell_batch({2: 70, 3: 71})
        study.fail(4)
        look_again(page)
        expect(entry(page, 3)).to_have_value("71")
        keys(page, key.join(["22", "33", "44", "55\n"]))
        expect(said(page)).to_contain_text("Trial 2 already has the result 70")
        for id_ in (2, 3, 4):
            expect(entry(page, id_)).to_have_value(str(11 * id_))
        expect(page.locator("#unsaved")).to_have_text(f"{5 if key == chr(9) else 3} not saved yet")
        for id_ in (2, 3, 4):
            entry(page, id_).fill("")
        entry(page, 6).fill("66")
        press(page, "Save results")
        expect(page.get_by_text("No trial is pending.")).to_be_visible()
    assert values(study) == [11, 70, 71, None, 55, 66]


def test_a_trial_that_a_colleague_reopens_does_not_come_between_the_rows(page):
    study = screen()
    study.ask_batch(3)
    study.tell(2, 50)
    with showing(study) as link:
        page.goto(link)
        entry(page, 1).click()
        study.undo(1)
        look_again(page)
        expect(entry(page, 2)).to_have_value("")
        keys(page, "11\t33\n")
        expect(said(page)).to_have_text("Saved 2 trials.")
    assert values(study) == [11, None, 33]


@pytest.mark.parametrize("is_slow", [False, True], ids=["fast", "slow"])
@pytest.mark.parametrize("guards", [None, TAR], ids=["desk", "phone with a guard"])
def test_a_refusal_stays_while_the_typist_goes_on_and_each_entry_is_sent_once(page, guards, is_slow):
    page.set_viewport_size(NARROW if guards else WIDE)
    typed = [f"{text}\n" + f"{at}\n" * bool(guards) for at, text in enumerate(["41,1", "422", "43,3", "44,4"], 1)]
    sent = []
    page.on("request", lambda request: "/page/tell" in request.url and sent.append(request.post_data_json["results"]))
    with showing(study := screen(guards=guards)) as link:
        page.goto(link)
        ask(page, 5, first=1)
        if is_slow:
            with held(page, "tell"):
                keys(page, "".join(typed))
        else:
            for id_, text in enumerate(typed, 1):
                keys(page, text)
                expect(entry(page, id_)).to_have_accessible_description(re.compile("^Saved|^Not saved"))
        expect(entry(page, 4)).to_have_accessible_description(re.compile("^Saved as 44.4"))
        assert values(study) == [41.1, None, 43.3, 44.4, None]
        assert [[each["id"] for each in results] for results in sent] == [[1], [2], [3], [4]]
        expect(entry(page, 2)).to_have_value("422")
        expect(entry(page, 5)).to_be_focused()
        expect(said(page)).to_contain_text("Not saved. The result of trial 2 is 422")
        assert is_uncovered(said(page))
        if guards and is_slow:
            look(page, "refused")
        page.reload()
        expect(said(page)).to_contain_text("trial 2 is 422")
        press(page, "Go to trial 2")
        keys(page, "42,2\n" + "\n" * bool(guards))
        expect(said(page)).to_contain_text("Saved 42.2")
    assert values(study) == [41.1, 42.2, 43.3, 44.4, None]
    assert not guards or values(study, "tar") == [1, 2, 3, 4, None]


def test_a_slow_batch_does_not_take_the_cursor_from_the_row_being_typed(page):
    with showing(study := screen()) as link:
        page.goto(link)
        ask(page, 2, first=1)
        with held(page, "ask"):
            page.get_by_label("Batch size").fill("1")
            press(page, "Ask for trials")
            entry(page, 1).click()
            keys(page, "4")
        expect(page.locator("#ask .said")).to_have_text("Asked for trial 3.")
        keys(page, "1\n")
        expect(said(page)).to_have_text("Saved 41 for trial 1.")
    assert values(study) == [41, None, None]


def test_results_that_nobody_asked_for_are_typed_on_and_a_refused_one_is_kept(page):
    with showing(study := screen()) as link:
        page.goto(link)
        page.get_by_text("Record a result that").click()
        page.get_by_label("Arm", exact=True).fill("a")
        with held(page, "record"):
            keys(page, "\t41\n422\n43\n")
        expect(page.locator("#record .said")).to_have_text('Recorded 43 for "a".')
        expect(page.locator("#unrecorded")).to_contain_text("a: 422")
        press(page, "Put it back")
        expect(page.get_by_label("Result", exact=True)).to_have_value("422")
    assert values(study) == [41, 43]


def test_an_undone_save_comes_back_to_its_fields_here_alone_and_stays_in_the_history(page):
    with showing(study := screen()) as link:
        page.goto(link)
        ask(page, 24, first=1)
        keys(page, "".join(f"{id_},5\t" for id_ in range(1, 11)))
        press(page, "Mark the rest as not run")
        press(page, "Save results")
        expect(said(page)).to_contain_text("Saved 24 trials, 14 as not run.")
        study.amend(10, 1 / 3)
        other = page.context.new_page()
        other.goto(link)
        tab(page, "History")
        expect(page.locator("#changes li")).to_have_count(2)
        press(page, "Undo change 1")
        press(page, "Undo it")
        expect(page.locator("#undo .said")).to_contain_text("has 10 results back in their fields")
        expect(page.get_by_text("Trial 9: 9.5")).to_be_visible()
        look(page, "undone")
        look_again(other)
        expect(entry(other, 1)).to_have_value("")
        tab(page, "Trials")
        page.reload()
        expect(entry(page, 9)).to_have_value("9.5")
        entry(page, 11).click()
        keys(page, "11\n")
        expect(said(page)).to_have_text("Saved 11 for trial 11.")
        press(page, "Save results")
        expect(said(page)).to_contain_text("Saved 10 trials.")
    assert values(study) == [*(id_ + 0.5 for id_ in range(1, 10)), 1 / 3, 11, *[None] * 13]


@pytest.mark.parametrize("is_reloaded", [False, True], ids=["another tab", "a reload"])
def test_asking_again_after_a_lost_answer_gives_the_same_batch(page, is_reloaded):
    with showing(study := screen()) as link:
        page.goto(link)
        page.route("**/page/ask*", lambda route: (route.fetch(), route.abort()), times=1)
        page.get_by_label("Batch size").fill("3")
        press(page, "Ask for trials")
        expect(page.locator("#ask .said")).to_contain_text("Ask again")
        tab(page, "Plates")
        tab(page, "Trials")
        if is_reloaded:
            page.reload()
            expect(page.locator("#ask .said")).to_contain_text("Ask again")
        else:
            page.get_by_label("Batch size").fill("5")
        press(page, "Ask for trials")
        expect(page.locator("#ask .said")).to_contain_text("Asked for trials 1 to 3.")
        ask(page, 2, first=4)
    assert study.result().pending == 5


def test_no_tab_saves_what_is_typed_in_another_and_a_closed_tabs_entries_can_be_had(page):
    with showing(study := screen()) as link:
        page.goto(link)
        ask(page, 4, first=1)
        keys(page, "9")
        other = page.context.new_page()
        other.goto(link)
        expect(entry(other, 1)).to_have_accessible_description("Typed in another tab: 9")
        entry(other, 2).fill("30")
        other.keyboard.press("Enter")
        expect(said(other)).to_have_text("Saved 30 for trial 2.")
        press(other, "Mark the rest as not run")
        expect(other.locator("#marked")).to_contain_text("Marked 2 trials.")
        press(other, "Unmark them")
        keys(page, "1")
        expect(entry(other, 1)).to_have_accessible_description("Typed in another tab: 91")
        page.goto("about:blank")
        press(other, "Bring them here")
        expect(entry(other, 1)).to_have_value("91")
        entry(other, 3).fill("40")
        other.keyboard.press("Enter")
        expect(said(other)).to_have_text("Saved 40 for trial 3.")
        press(other, "Save results")
        expect(said(other)).to_have_text("Saved 91 for trial 1.")
    assert values(study) == [91, 30, 40, None]


def test_failed_and_true_are_questions_where_results_are_numbers(page):
    with showing(study := screen()) as link:
        page.goto(link)
        ask(page, 2, first=1)
        keys(page, "failed\ntrue\n")
        expect(said(page)).to_contain_text("Refused too: trial 2.")
        expect(said(page)).to_contain_text("Did it turn out badly, or give no result at all?")
        entry(page, 1).fill("spoiled")
        expect(said(page)).to_contain_text("Which number do you mean?")
    assert statuses(study) == ["pending"] * 2


def test_the_list_marks_a_retired_arm_follows_a_correction_and_keeps_its_batches_apart(page):
    with showing(study := screen(outcome=ga.Binary(), goal=ga.Above(0.5))) as link:
        page.goto(link)
        ask(page, 3, first=1)
        ask(page, 2, first=4)
        entry(page, 2).click()
        keys(page, "1\n")
        expect(said(page)).to_have_text("Saved pass for trial 2.")
        study.amend(2, 0)
        study.retire(values(study, "arm")[2])
        look_again(page)
        expect(entry(page, 2)).to_have_value("fail")
        expect(entry(page, 3)).to_have_accessible_description("Its arm is retired. It need not be run")
        expect(page.locator("#at-hand")).to_have_text("Of this batch only: trials 1 to 3.")
        look(page, "listed")
        press(page, "Mark the rest as not run")
        press(page, "Save results")
        expect(said(page)).to_contain_text("2 as not run")
    assert statuses(study) == ["cancelled", "told", "cancelled", "pending", "pending"]


@pytest.mark.parametrize(
    ("limit", "cause"),
    [({"budget": 2}, "budget of 2 trials is used up"), ({"max_cost": 2, "costs": [1] * 3}, "limit of 2 cannot pay")],
)
def test_a_study_at_its_limit_offers_to_raise_it_and_invites_no_trials(page, limit, cause):
    study = screen(**limit)
    study.tell_batch((trial, 50) for trial in study.ask_batch(2))
    with showing(study) as link:
        page.goto(link)
        expect(page.locator("#raise")).to_contain_text(cause, use_inner_text=True)
        expect(page.get_by_role("button", name="Ask for trials")).to_be_hidden()
        expect(page.get_by_text("Ask for as many")).to_be_hidden()
        if "budget" in limit:
            look(page, "budget")
        page.locator("#raise input").fill("4")
        press(page, "Raise it")
        expect(page.locator("#ask .said")).to_contain_text("is now 4")
        ask(page, 2, first=3)
        expect(page.locator("#raise")).to_contain_text("Enter the results of the pending trials.")
