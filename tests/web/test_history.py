"""The History tab: changes, undo and limits."""

import time
from datetime import datetime

import pytest
from playwright.sync_api import expect

import goodarm as ga
from goodarm.study.log import reading
from goodarm.tables import Upload
from tests.support.browser import NARROW, look, press, tab
from tests.support.serving import client_for, showing


def new_study(**settings):
    return ga.Study(["a", "b"], goal=ga.Above(40), outcome=ga.Bounded(0, 100), max_arms=5, seed=0, **settings)


class History:
    def __init__(self, study):
        self.client = client_for(study)
        self.mark = self.client.get("/page/state").json()["study"]

    def get(self, **query):
        return self.client.get("/page/history", params=query).json()

    def post(self, route, **body):
        answer = self.client.post(f"/page/{route}", json=body, params={"study": self.mark})
        return " ".join(answer.json()["said"]) if answer.is_success else f"Refused: {answer.json()['error']}"

    def limit(self, budget=(None, None), max_cost=(None, None)):
        limits = {"budget": budget, "max_cost": max_cost}
        return self.post("limits", **{name: {"seen": seen, "value": value} for name, (seen, value) in limits.items()})


def eventful(study):
    """Make a change of every kind, pausing after each."""
    study.ask_batch(5)
    yield study.tell_batch({1: 50, 2: 30, 4: 20})
    yield study.fail(3)
    yield study.amend(1, 55)
    yield study.amend(2, None)
    table = "arm,yield\n" + "".join(f"{'ab'[row % 2]},{35.25 + row}\n" for row in range(12))
    yield study.record_file(Upload("one.csv", table.encode()), new=True)
    yield study.record_file(Upload("one.csv", table.replace("46.25", "4.625").encode()), replace=True)
    yield study.record_file(Upload("two.csv", b"arm,yield\na,17\nb,18\n"), new=True)
    yield study.add_arm("c")
    yield study.add_arm("d")
    yield study.retire("b")
    yield study.set_budget(1200)
    yield study.undo(1)
    yield study.record("d", 9)


def test_changes_are_worded_newest_first():
    study = new_study()
    list(eventful(study))
    first, second, third = (f'"{arm}"' for arm in study.export()["arm"][:3])
    assert [row["did"] for row in History(study).get()["changes"]] == [
        'Added the result 9 for "d", which nobody asked for.',
        "Undid change 1, which was: Saved 3 results, among trials 1 to 4.",
        "Set the budget to 1,200 trials.",
        'Retired the arm "b".',
        'Added the arm "d".',
        'Added the arm "c".',
        'Added 2 results from "two.csv".',
        'Added 12 results from "one.csv", in place of earlier ones.',
        'Added 12 results from "one.csv".',
        f"Dropped the result of trial 2, of {second}.",
        f"Corrected trial 1, of {first}, to 55.",
        f"Saved trial 3, of {third}, as spoiled.",
        "Saved 3 results, among trials 1 to 4.",
    ]


@pytest.mark.slow
@pytest.mark.parametrize("made", [9, 12, 13])
def test_undo_is_offered_just_where_the_study_allows_it(tmp_path, made):
    def study_so_far(**settings):
        study = new_study(**settings)
        return study, zip(range(made), eventful(study), strict=False)

    colleague, steps = study_so_far(storage=tmp_path / "s.db")
    with colleague, ga.Study.open(tmp_path / "s.db") as served:
        history = History(served)
        for _ in steps:
            rows = history.get()["changes"]
        assert [row["undone"] for row in rows] == [change.undone for change in reversed(colleague.changes())]
    assert any(row["obstacle"] for row in rows)
    for row in rows:
        twin, steps = study_so_far()
        list(steps)
        if row["undoing"]:
            twin.undo(row["change"])
        else:
            with pytest.raises(ga.InputError, match=row["obstacle"] or "already"):
                twin.undo(row["change"])


def test_an_undo_sent_twice_is_made_once():
    study = new_study()
    study.tell(study.ask(), 50)
    history = History(study)
    assert history.post("undo", change=1, seen=1) == "Change 1 is undone."
    assert history.post("undo", change=1, seen=1) == "Change 1 was already undone."
    assert (len(study.changes()), len(study.pending())) == (2, 1)


def test_an_undo_heeds_a_colleagues_correction_and_passes_over_their_new_results(tmp_path):
    with new_study(storage=tmp_path / "s.db") as study, ga.Study.open(tmp_path / "s.db") as colleague:
        study.tell(study.ask(), 50)
        history = History(study)
        colleague.amend(1, 5)
        assert "Refused: Someone made change 2 meanwhile" in history.post("undo", change=1, seen=1)
        assert study.pending() == []
        colleague.record("a", 7)
        assert history.post("undo", change=1, seen=2) == "Change 1 is undone."
        assert "Refused: There is no change 9" in history.post("undo", change=9, seen=4)


def test_a_long_log_is_paged_and_read_once(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "PAGE", 16)
    with new_study(storage=tmp_path / "s.db") as study:
        times = [study.tell(study.ask(), 40) or time.time() for _ in range(70)]
        history = History(study)
        for query, top in (
            ({}, 70),
            ({"newest": 50}, 50),
            ({"newest": 7}, 7),
            ({"until": times[29]}, 30),
            ({"until": 0}, 1),
        ):
            assert [row["change"] for row in history.get(**query)["changes"]] == list(range(top, 0, -1))[:20]
        read, real = [], reading.read_event
        monkeypatch.setattr(reading, "read_event", lambda entry: read.append(entry) or real(entry))
        study.record("a", 40)
        assert history.get()["count"] == 71
        assert len(read) == 20


def test_limits_are_shown_and_changed():
    study = new_study(costs=[2.5, 2.5], budget=10)
    study.ask_batch(4)
    history = History(study)
    assert history.get()["limits"] == {
        "budget": {"value": 10, "use": "4 of 10 trials asked for."},
        "max_cost": {"value": None, "use": "10 taken by the trials asked for."},
    }
    for _ in range(2):
        assert history.limit((10, 20), (None, 99.5)) == "The budget is now 20 trials. The spending limit is now 99.5."
    assert history.limit((10, 10), (99.5, 120)) == "The spending limit is now 120."
    assert (study.question.budget, study.question.max_cost, len(study.changes())) == (20, 120, 2)
    assert History(new_study()).get()["limits"]["max_cost"] is None


@pytest.mark.parametrize(
    ("limits", "why"),
    [
        ({"budget": (10, 3)}, "4 or more"),
        ({"budget": (10, 12.5)}, "whole number"),
        ({"budget": (10, None)}, "cannot be removed"),
        ({"budget": (8, 30)}, "Someone changed"),
        ({"budget": (10, 30), "max_cost": (None, -1)}, "The spending limit is -1"),
        ({"budget": (10, 30), "max_cost": (None, 1)}, "costs 2.5"),
    ],
)
def test_a_bad_or_crossed_limit_changes_nothing(limits, why):
    study = new_study(costs=[2.5, 2.5], budget=10)
    study.ask_batch(4)
    said = History(study).limit(**limits)
    assert said.startswith("Refused")
    assert why in said
    assert study.changes() == []


@pytest.mark.slow
def test_a_mistake_is_found_and_undone_and_the_budget_raised(page):
    study = new_study(budget=100)
    list(eventful(study))
    for _ in range(12):
        study.record("a", 40)
    study.add_arm("<b>e</b>")
    with showing(study) as link:
        page.goto(link)
        tab(page, "History")
        rows, dialog = page.locator("#changes li"), page.get_by_role("dialog")
        expect(rows.first).to_contain_text('Added the arm "<b>e</b>".')
        made = datetime.fromisoformat(rows.first.locator("time").get_attribute("datetime"))
        assert made.replace(microsecond=0) == datetime.fromisoformat(study.changes()[-1].time)
        expect(rows.filter(has_text='Added the arm "d"')).to_contain_text("cannot be undone now")
        look(page, "history")

        page.set_viewport_size(NARROW)
        press(page, "Older")
        expect(rows).to_have_count(6)
        press(page, "Undo change 2")
        expect(dialog).to_contain_text("Trial 3 will be pending again")
        look(page, "undo")
        page.keyboard.press("Enter")  # the harmless button has the focus
        expect(dialog).to_be_hidden()
        page.keyboard.press("Enter")
        page.keyboard.press("Shift+Tab")
        page.keyboard.press("Enter")
        expect(page.locator("#undo .said")).to_contain_text("Change 2 is undone. The Trials tab has 1 result back")
        expect(page.locator("#undo .said")).to_be_in_viewport()
        expect(rows.filter(has_text="Change 2 ")).to_have_class("undone")

        press(page, "Newest")
        press(page, "Undo change 25")
        page.get_by_role("button", name="Undo it").dblclick()
        expect(page.locator("#undo .said")).to_have_text("Change 25 is undone.")
        expect(dialog).to_be_hidden()
        assert len(study.changes()) == 28

        page.get_by_label("Budget").fill("2000")
        study.set_budget(1500)
        expect(page.locator("#budget-use")).to_contain_text("of 1,500 trials")
        page.keyboard.press("Enter")
        expect(page.locator("#limits .said")).to_contain_text("Someone changed")
        page.keyboard.press("Enter")
        expect(page.locator("#limits .said")).to_have_text("The budget is now 2,000 trials.")
        assert study.question.budget == 2000
