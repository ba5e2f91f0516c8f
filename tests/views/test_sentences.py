"""A verdict reads well in one breath."""

import re

import numpy as np
import pytest

import goodarm as ga

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")


def noisy(size=40, **means):
    rng = np.random.default_rng(0)
    return {name: rng.normal(mean, 0.1, size).tolist() for name, mean in means.items()}


@pytest.mark.parametrize("final", [False, True])
@pytest.mark.parametrize("relative", [False, True])
@pytest.mark.parametrize("minimize", [False, True])
def test_a_failed_gate_says_how_much_worse_the_change_is(minimize, relative, final):
    goal = ga.Beats("old", by=-0.02, relative=relative, minimize=minimize)
    result = ga.analyze(noisy(old=1, new=1.4 if minimize else 0.6), goal=goal, outcome=ga.Normal(), final=final)
    unit, allowed = ("%", "2%") if relative else ("", "0.02")
    number = rf"([\d.]+){unit}"
    words = (
        rf'Not good enough: "new" is {number} worse than "old" \({number} to {number}\), beyond the {allowed} allowed'
    )
    value, low, high = (float(each) / (100 if relative else 1) for each in re.match(words, result.sentence).groups())
    assert result.verdict == "none"
    assert 0.02 < low < value < high
    assert value == pytest.approx(abs(getattr(result.row("new"), "lift" if relative else "difference")), abs=0.006)


def test_an_arm_that_only_misses_the_margin_is_not_called_worse():
    result = ga.analyze(noisy(old=1, new=1.02), goal=ga.Beats("old", by=0.5), outcome=ga.Normal())
    assert result.sentence.startswith('Not good enough: "new" is not better than "old" by more than 0.5, with 95%')
    assert "Its difference is +0.0" in result.sentence


def test_several_failed_arms_are_led_by_the_nearest():
    result = ga.analyze(noisy(old=1, a=0.3, b=0.6), goal=ga.Beats("old", by=-0.1), outcome=ga.Normal())
    assert result.sentence.startswith('None: every other arm is at least 0.1 worse than "old", with 95% confidence')
    assert 'Even "b" is 0.394 worse than "old" (' in result.sentence


@pytest.mark.parametrize("minimize", [False, True])
@pytest.mark.parametrize("by", [0, 0.05])
@pytest.mark.parametrize("more", [{}, {"final": True}, {"item_column": "item"}, {"block_column": "item"}], ids=str)
@pytest.mark.parametrize("rare", [0, 1])
def test_no_lift_doubts_a_proven_gain(minimize, by, more, rare):
    import polars as pl

    low, high = [1] * rare + [0] * (60 - rare), [1, 1, 0] * 20
    table = {"arm": ["old"] * 60 + ["new"] * 60, "value": high + low if minimize else low + high}
    table |= {"item": [*range(60)] * 2} if more.keys() - {"final"} else {}
    goal = ga.Beats("old", by=by, minimize=minimize)
    result = ga.analyze(pl.DataFrame(table), goal=goal, outcome=ga.Binary(), value_column="value", **more)
    bound = getattr(result.row("new"), "lift_high" if minimize else "lift_low")
    assert result.verdict == "found"
    assert bound is None or goal.sign * bound >= 0
    assert not re.search(r"(least |\()-100(\.0*)?%", result.sentence)


@pytest.mark.parametrize("final", [False, True])
def test_a_finished_list_opens_with_its_hits(final):
    means = {f"hit {arm}": 2 for arm in range(113)} | {"dud": 0, "close": 1, "closer": 1}
    goal = ga.Above(1, label_all=True)
    result = ga.analyze(noisy(5, **means), goal=goal, outcome=ga.Normal(0.1), final=final)
    assert result.verdict == "undecided"
    assert re.match(r'113 of 116 arms, led by "hit \d+", are above 1, with 95% confidence', result.sentence)
    assert "Of the rest, 1 is ruled out and 2 stay open." in result.sentence


def test_a_list_under_way_says_so():
    study = ga.Study(["a", "b"], goal=ga.Above(0.5, label_all=True), outcome=ga.Binary(), seed=0)
    study.record("a", [1] * 30)
    said = 'So far, "a" is above 0.5, with 95% confidence, after 30 trials. Of the rest, 1 stays open.'
    assert study.result().sentence == said


def test_an_undecided_gate_still_says_where_the_change_stands():
    result = ga.analyze(noisy(10, old=1, new=0.95), goal=ga.Beats("old"), outcome=ga.Normal())
    assert 'No arm looks good so far, but that is not proven. For "new", the difference is -0.' in result.sentence


def test_a_guarded_gate_names_the_metric_that_failed():
    def sentence(right, tokens):
        def score(trial):
            return ga.Score(trial.arm == "old" or right, guards={"tokens": tokens if trial.arm == "new" else 100})

        guards = {"tokens": (ga.Below(400), ga.Bounded(0, 1000))}
        question = {"goal": ga.Beats("old", by=-0.05), "outcome": ga.Binary(), "guards": guards}
        return ga.find(score, ["old", "new"], **question, seed=0).sentence

    assert sentence(False, 100).startswith('Not good enough: "new" is 1.00 worse than "old"')
    assert "tokens" not in sentence(False, 100)
    assert sentence(True, 900).startswith('Not good enough: on the mean of "tokens", "new" is not below 400')


def test_tied_quantiles_have_no_rounding_error_for_bounds():
    counts = {arm: [2, 3, 3, 3, 3, 4] * 300 for arm in ("old", "new")}
    row = ga.analyze(counts, goal=ga.Beats("old", by=-0.5), outcome=ga.Quantile(0.5)).row("new")
    assert (row.difference_low, row.difference_high, row.lift_low, row.lift_high) == (0, 0, 0, 0)
