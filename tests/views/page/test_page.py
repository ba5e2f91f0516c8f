import os
from html.parser import HTMLParser

import pytest

import goodarm as ga
from goodarm.cli import main
from goodarm.views import premises
from goodarm.views.page import evidence_html, page_html, summary_html
from tests.support.viewed import AWKWARD, ODD_NAMES, recorded


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.texts.append(data)

    def values(self, *names):
        return [value for name, value in self.attributes if name in names]


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", AWKWARD)
def test_a_page_is_small_and_needs_nothing_outside_itself(case):
    html = page_html(AWKWARD[case]())
    page = Page(html)
    assert not {"script", "img", "link", "iframe"} & set(page.tags)
    ids = page.values("id")
    assert len(ids) == len(set(ids))
    assert set(page.values("href", "xlink:href", "src")) <= {f"#{id_}" for id_ in ids}
    assert any(value.startswith("default-src 'none'") for value in page.values("content"))
    assert len(html) < 500_000


@pytest.mark.parametrize("view", [page_html, ga.Result._repr_html_])
def test_names_stay_text(view):
    html = view(AWKWARD["odd names"]())
    page = Page(html)
    assert {*ODD_NAMES[:3], "$x$ $\\frac$", "a\\u202eb", "\\x1b[31mred\\n"} <= set(page.texts)
    assert ODD_NAMES[7] in page.values("title")
    assert not {"script", "img"} & set(page.tags)
    assert not {"\x1b", "\u202e"} & set(html)


def test_the_page_holds_the_verdict_plots_assumptions_and_settings():
    result = recorded({"a": [90] * 40, "b": [10] * 40}, ga.Above(40), ga.Bounded(0, 100), confidence=0.99)
    html = page_html(result)
    page, text = Page(html), " ".join(" ".join(Page(html).texts).split())
    assert 'Found: "a" is above 40, with 99% confidence, after 80 trials.' in text
    assert all(words in text for words in ("at most 1% ever", "outside 0 to 100", "Seed 41", "Stopping rule stakes"))
    assert page.values("role") == ["img"] * 3
    assert any('"a" comes first, with a mean of 90' in alt for alt in page.values("aria-label"))
    assert summary_html(result) + evidence_html(result) in html


@pytest.mark.parametrize("view", [page_html, ga.Result._repr_html_])
def test_a_withheld_verdict_gives_its_cause_as_text_and_no_arm_to_try(view):
    result = recorded({"<i>a": [-1.1, -0.9] * 200, "<i>b": [1, 3, 4, 7, 9] * 8}, ga.Above(0), ga.Normal(1))
    page = Page(view(result))
    assert {"Withheld: there is no verdict after 440 trials.", result.withheld} <= set(page.texts)
    assert "<i>b" in result.withheld
    assert "i" not in page.tags
    assert "verdict doubtful" in page.values("class")
    assert "next" not in page.values("class")


@pytest.mark.parametrize("stopping", ["heuristic", "none"])
def test_a_rule_without_a_proof_promises_no_error_rate(stopping):
    assert "%" not in premises.promise(recorded({"a": [1] * 50}, stopping=stopping))


def test_a_report_replaces_an_earlier_report_and_keeps_its_permissions(tmp_path):
    path = tmp_path / "report.html"
    recorded({"first": []}).report(path)
    path.chmod(0o600)
    recorded({"second": []}).report(path)
    assert "<bdi>second</bdi>" in path.read_text()
    assert path.stat().st_mode & 0o777 == 0o600
    assert os.listdir(tmp_path) == ["report.html"]


def test_a_report_replaces_nothing_else(tmp_path):
    result = recorded({"a": []})
    result.report(tmp_path / "report.html")
    (tmp_path / "mine.html").write_text("<!DOCTYPE html>\n<p>goodarm report</p>")
    (tmp_path / "empty").touch()
    (tmp_path / "folder").mkdir()
    (tmp_path / "link").symlink_to("report.html")
    for name in ("mine.html", "empty", "folder", "link"):
        with pytest.raises(ga.InputError, match="not a goodarm report"):
            result.report(tmp_path / name)
    with pytest.raises(ga.InputError, match="Check its folder"):
        result.report(tmp_path / "absent" / "report.html")
    assert (tmp_path / "mine.html").read_text() == "<!DOCTYPE html>\n<p>goodarm report</p>"


def test_a_failed_write_leaves_the_earlier_report_and_no_litter(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    recorded({"first": []}).report(tmp_path / "report.html")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(ga.GoodarmError, match="No space left"):
        recorded({"second": []}).report(tmp_path / "report.html")
    assert "<bdi>first</bdi>" in (tmp_path / "report.html").read_text()
    assert os.listdir(tmp_path) == ["report.html"]


def test_the_command_reports_on_a_stored_study_and_never_writes_over_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ga.Study(["a"], goal=ga.Above(0.5), outcome=ga.Binary(), storage="s.db") as study:
        study.record("a", [1] * 30)
    assert main(["report", "s.db", "--out", "s.db"]) == 2
    assert main(["report", "s.db", "--out", "report.html"]) == 0
    assert "after 30 trials" in (tmp_path / "report.html").read_text()
