"""What makes answers quick with many arms changes none of their values."""

import json
import pickle

import numpy as np
import pytest

import goodarm as ga
from goodarm.cli import main
from goodarm.evidence import bets
from goodarm.evidence.bounds import alike
from goodarm.evidence.independent import IndependentResults
from goodarm.goals import differences
from tests.support.serving import client_for, stored_study

UNIT = ga.Bounded(0, 1)


def filled(goal, arms, each, outcome=UNIT, **settings):
    rng, names = np.random.default_rng(1), [f"a{number}" for number in range(arms)]
    study = ga.Study(names, goal=goal, outcome=outcome, seed=0, **settings)
    for name, mean in zip(names, rng.uniform(0.2, 0.8, arms), strict=True):
        size = rng.integers(each // 2, each)
        study.record(name, rng.random(size) < mean if outcome.is_binary else rng.beta(4 * mean, 4 - 4 * mean, size))
    return study


def counting(monkeypatch, module, name):
    calls, function = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *arguments: calls.append(arguments) or function(*arguments))
    return calls


@pytest.mark.parametrize(
    ("goal", "outcome", "stopping"),
    [
        (ga.NearBest(0.01), UNIT, "stakes"),
        (ga.NearBest(0.01, minimize=True), ga.Binary(), "stakes"),
        (ga.NearBest(0.01), UNIT, "mixture"),
        (ga.NearBest(0.01, top=2), UNIT, "stakes"),
    ],
)
def test_the_gap_is_that_of_testing_every_arm_and_no_screened_arm_would_fail(goal, outcome, stopping, monkeypatch):
    study = filled(goal, 40, 60, outcome, stopping=stopping)
    gap, engine = study.result().gap, study._journal.current().engine.copy()
    leader, test = int(engine.evidence.proof.leader[0]), engine.evidence.proven_test()
    rest = np.delete(np.arange(40), leader)
    passing = np.array([test(leader, arm, 0.7 * gap) for arm in rest.tolist()])
    screened = engine.evidence.shortcuts().screen(leader, rest, 0.7 * gap)
    assert not (screened & ~passing).any()
    assert 0.7 * passing.sum() < screened.sum() < len(rest)
    monkeypatch.setattr(IndependentResults, "shortcuts", lambda self: None)
    assert study.result().gap == gap


def test_only_changed_arms_get_new_bounds_and_they_equal_fresh_ones_to_the_last_digit(monkeypatch):
    study, twin = (filled(ga.Above(0.9), 300, 30) for _ in range(2))
    before, unread = study.result().arms, study.result()
    for each in (study, twin):
        each.record("a7", [0.25, 0.5])
    fresh, calls = twin.result().arms, counting(monkeypatch, bets, "_invert")
    assert study.result().arms == fresh != before
    assert [counts.shape[1] for counts, *_ in calls] == [1, 1]
    assert unread.arms == before


def test_rows_that_only_hash_alike_are_told_apart():
    rows = np.array([[1e20, 1.0], [1e20, 2.0], [3.0, 1.0], [1e20, 1.0]])
    firsts, kinds = alike(rows)
    assert len(firsts) == 3
    assert np.array_equal(rows[firsts][kinds], rows)


def test_a_page_is_a_stretch_of_the_sorted_arms():
    study = filled(ga.NearBest(0.01, minimize=True), 12, 8, max_arms=13)
    study.add_arm("untried")
    result = study.result()
    assert result.page(3, 4) == result.ranked[3:7]
    assert result.page(reverse=True) == result.ranked[::-1]
    assert result.page(99) == result.page(among=[]) == []
    assert [arm.arm for arm in result.page(1, by="arm", among=["a2", "a11", "a1"])] == ["a11", "a2"]
    for reverse in (False, True):
        *known, last = result.page(by="low" if reverse else "mean", reverse=reverse)
        cells = [arm.low if reverse else arm.mean for arm in known]
        assert cells == sorted(cells, reverse=reverse)
        assert last.arm == "untried"
    assert pickle.loads(pickle.dumps(result)).page(3, 4) == result.page(3, 4)
    with pytest.raises(ga.InputError, match="column"):
        result.page(by="luck")
    with pytest.raises(ga.InputError, match="no arm"):
        result.row("a99")


def test_only_the_arms_shown_are_compared_with_the_control_and_equal_ones_once(monkeypatch):
    study = ga.Study([f"a{number}" for number in range(60)], goal=ga.Beats("a0"), outcome=ga.Normal(1), seed=0)
    for number in range(60):
        study.record(f"a{number}", number / 100)
    calls, result = counting(monkeypatch, differences, "_compared"), study.result()
    assert "a59" in str(result)
    assert sum(len(call[2]) for call in calls) == 20
    assert [arm.to_dict() for arm in result.page(30, 2)] == [arm.to_dict() for arm in result.ranked[30:32]]
    assert [arm.difference for arm in result.outlines] == [arm.difference for arm in result.arms]
    calls.clear()
    equal = {"old": [0, 1] * 9, **{str(number): [1, 1, 0] * 3 for number in range(30)}}
    rows = ga.analyze(equal, goal=ga.Beats("old"), outcome=ga.Binary()).arms
    assert len(calls) == len({row.difference_low for row in rows if row.arm != "old"}) == 1


def test_a_short_answer_is_the_whole_one_without_its_arms(tmp_path, capsys):
    path = stored_study(tmp_path)
    with ga.Study.open(path) as study:
        client = client_for(study)
        short = client.post("/api/tell?short=true", json={"id": study.ask().id, "value": 50}).json()
        whole = client.get("/api/result").json()
        assert client.post("/api/ask?short=true").status_code == 400
        assert client.post("/api/record?short=perhaps", json={"arm": "a", "values": [1]}).status_code == 422
    assert whole.pop("arms")
    assert whole.pop("factors") == {}
    assert short == whole
    for words in (["status", str(path)], ["tell", str(path), "1", "50"]):
        assert main([*words, "--json", "--short"]) == 0
        assert json.loads(capsys.readouterr().out) == short
        assert main([*words, "--short"]) == 2
