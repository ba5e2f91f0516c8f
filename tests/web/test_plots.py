"""The Plots tab."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

import goodarm as ga
from goodarm.views.plots import frame
from tests.support.browser import look, tab
from tests.support.serving import client_for, showing

YIELDS = {"XPhos": 62, "SPhos": 35, "RuPhos": 48}


def new_study(outcome=None, **settings):
    study = ga.Study(list(YIELDS), goal=ga.Beats("SPhos", by=25), outcome=outcome or ga.Normal(9), seed=0, **settings)
    study.tell_batch((trial, YIELDS[trial.arm] + trial.id % 7) for trial in study.ask_batch(18))
    return study


class SlowPen:
    """Stands in for Matplotlib, and counts the drawings. Each waits until it may go on."""

    def __init__(self, monkeypatch):
        self.count, self.began, self.go_on = 0, threading.Event(), threading.Event()
        monkeypatch.setattr(frame, "svg_of", self.draw)

    def draw(self, plot, name):
        self.count += name == "goodarm-intervals"
        self.began.set()
        assert self.go_on.wait(60)
        return "<svg></svg>"


@pytest.mark.parametrize("settings", [{"blocks": True}, {"outcome": ga.Normal(pooled=True)}])
def test_differences_from_the_control_are_plotted_with_bounds(settings):
    study = new_study(**settings)
    html = client_for(study).get("/page/evidence").text
    assert "Each arm against the control" in html
    means = dict(study.export().select("arm", "value").group_by("arm").mean().rows())
    middle, low, high = map(float, re.search(r"a difference of (\S+) \((\S+) to (\S+)\)", html).groups())
    assert low < middle < high
    assert middle == pytest.approx(means["XPhos"] - means["SPhos"], abs=0.5)
    assert "What this assumes" in html
    assert "<table" not in html


def test_saving_goes_on_while_plots_are_drawn_and_those_who_wait_share_one_drawing(monkeypatch):
    study, pen = new_study(), SlowPen(monkeypatch)
    client = client_for(study)
    with ThreadPoolExecutor(5) as pool:
        first = pool.submit(client.get, "/page/evidence")
        assert pen.began.wait(60)
        assert client.post("/api/record", json={"arm": "XPhos", "values": [60]}).is_success
        others = [pool.submit(client.get, "/page/evidence") for _ in range(4)]
        pen.go_on.set()
        assert "of 18 trials" in first.result().text
        assert all("of 19 trials" in other.result().text for other in others)
    assert pen.count == 2


@pytest.mark.slow
def test_plots_say_when_they_are_behind_the_verdict(page, monkeypatch):
    study, behind = new_study(), page.locator("#plots-behind")
    with showing(study) as link:
        page.goto(link)
        tab(page, "Plots")
        expect(page.locator("#evidence figure")).to_have_count(3)
        expect(behind).to_be_empty()
        look(page, "plots")
        pen, sent = SlowPen(monkeypatch), []
        page.on("request", lambda request: "evidence" in request.url and sent.append(request))
        for trials in (19, 20, 21):
            study.record("XPhos", 60)
            expect(page.locator(".sentence")).to_contain_text(f"{trials} trials")
            expect(behind).to_contain_text("has changed since these plots were drawn")
        pen.go_on.set()
        expect(behind).to_be_empty()
        expect(page.locator("figure.trials [role=img]")).to_have_attribute("aria-label", re.compile("of 21 trials"))
        assert len(sent) <= 2

        page.route("**/evidence*", lambda route: route.abort())
        study.record("XPhos", 60)
        expect(behind).to_contain_text("These plots are out of date")
