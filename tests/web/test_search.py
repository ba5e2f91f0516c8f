"""Search by words, in Results, Arms and the suggestions of arms."""

from urllib.parse import unquote

import pytest

import goodarm as ga
from goodarm.web.downloads import download
from tests.web.test_lists import ABOVE, Lists

ARMS = ["RuSPhos 25", "SPhos 125", "SPhos 0.25", "SPhos, 25 °C", "SPhos 25", "Crème brûlée", "XPhos / MTBD", "batch 9"]


@pytest.fixture(scope="module")
def lists():
    study = ga.Study(dict.fromkeys(ARMS) | {"ethanol": {"method": "Søren's"}}, method="uniform", **ABOVE)
    study.tell_batch(dict.fromkeys(study.ask_batch(45), 70.5))
    study.ask_batch(4)
    study.tell_batch({46: 71, 47: 71.5})
    study.fail(48)
    study.cancel(49)
    return Lists(study)


@pytest.mark.parametrize(
    ("search", "first", "others"),
    [
        ("SPhos 25", ["SPhos 25", "SPhos, 25 °C"], ARMS[:3]),
        ("25 sphos", ["SPhos 25", "SPhos, 25 °C"], ARMS[:3]),
        ("mtbd XPHOS", ["XPhos / MTBD"], []),
        ('"XPhos/MTBD"', ["XPhos / MTBD"], []),
        ("BRULEE creme", ["Crème brûlée"], []),
        ("method soren’s", ["ethanol"], []),
        ("eth", ["ethanol"], []),
        ("batch 9", ["batch 9"], []),
        ("SPhos MTBD", [], []),
    ],
)
def test_every_word_must_occur_and_the_closest_name_comes_first(lists, search, first, others):
    for found in (lists.names(search=search), lists.get("names", study=lists.mark, having=search)):
        assert (found[: len(first)], sorted(found[len(first) :])) == (first, sorted(others))


@pytest.mark.parametrize(
    ("search", "ids"),
    [
        ("trial 47", [47]),
        ("47 Trial", [47]),
        ("result #47", [47]),
        ("plate 2", [46, 47, 48, 49]),
        ("spoiled", [48]),
        ("spoil plate 2", [48]),
        ("spoiled plate 1", []),
        ("not run", [49]),
        ("plate 2 71", [46, 47]),
        ("71,5", [47]),
        ("pass", []),
        ("trial 0", []),
    ],
)
def test_results_are_found_by_trial_plate_and_fate(lists, search, ids):
    assert lists.ids(search=search) == ids


def test_the_results_of_the_exact_arm_lead_until_a_heading_is_pressed(lists):
    arm_of = dict(lists.study.export().select("id", "arm").rows())
    assert [arm_of[id_] for id_ in lists.ids(search="SPhos 25")[:5]] == ["SPhos 25"] * 5
    assert (ids := lists.ids(search="SPhos 25", closest=False)) == sorted(ids)
    assert lists.names(search="trial 47") == [arm_of[47]]


def test_a_study_of_passes_says_and_finds_pass_and_fail():
    lists = Lists(ga.Study(["arm 1", "arm 2"], goal=ga.Above(0.5), outcome=ga.Binary(), method="uniform", seed=0))
    lists.study.tell_batch(zip(lists.study.ask_batch(4), [1, 0, 1, 0], strict=True))
    assert [lists.ids(search=word) for word in ("pass", "FAIL", "0")] == [[1, 3], [2, 4], []]
    assert lists.correct(2, value="pass").endswith("is now pass. It was fail.")
    assert [well["result"] for well in lists.get("plate")["wells"]] == ["pass", "pass", "pass", "fail"]
    assert "Pass rate" in [column["title"] for column in lists.get("arms")["columns"]]


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("Mum's crème 100%", "Mum's crème 100%"),
        ('../a"\r\nb;\u202e', "_a___b;_"),
        ("試" * 99, f"{'試' * 30}…{'試' * 29}"),
    ],
)
def test_a_download_takes_any_name(name, saved):
    header = download(b"", name, "csv").headers["Content-Disposition"]
    assert (header.isascii(), header.isprintable(), header.count('"'), header.count(";")) == (True, True, 2, 2)
    assert unquote(header.split("UTF-8''")[1]) == f"{saved}.csv"
