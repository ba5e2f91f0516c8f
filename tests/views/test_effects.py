import numpy as np
import pytest

import goodarm as ga
from goodarm.views.numbers import fixed
from goodarm.views.page import notebook_html, page_html

RESULTS = {"old": [0, 1] * 200, "new": [1, 1, 1, 0] * 100, "poor": [1, 0, 0, 0] * 100}


def study_of(goal, results=RESULTS, **settings):
    study = ga.Study(list(results), goal=goal, outcome=ga.Binary(), seed=0, **settings)
    for arm, values in results.items():
        study.record(arm, values)
    return study


def row(result, name):
    return next(line.split() for line in str(result).splitlines()[1:] if line.startswith(name))


def test_the_table_bounds_the_effect_that_the_margin_is_stated_in():
    result = study_of(ga.Beats("old", 0.05)).result()
    new, (_, _, mean, difference, low, high, lift, *_, label) = result.arms[1], row(result, "new")
    assert (float(mean), float(difference), lift, label) == (0.75, 0.25, "+50%", "good")
    assert new.difference_low - 0.01 < float(low) <= new.difference_low
    assert new.difference_high <= float(high) < new.difference_high + 0.01
    assert f"Its difference is {difference} ({low} to {high}), and its lift is +50% (" in result.sentence
    assert row(result, "old")[-1] == "control"
    relative = study_of(ga.Beats("old", 0.05, relative=True)).result()
    assert row(relative, "new")[3] == "+50%"
    assert 100 * relative.arms[1].lift_low - 1 < float(row(relative, "new")[4][:-1]) <= 100 * relative.arms[1].lift_low


@pytest.mark.parametrize(
    ("goal", "margin", "dots"),
    [
        (ga.Beats("old", 0.05), 0.05, [0.25, 0, -0.25]),
        (ga.Beats("old", 0.1, relative=True, minimize=True), -10, [-50, 0, 50]),
    ],
)
def test_the_plot_draws_effects_against_the_margin(goal, margin, dots):
    (axes,) = study_of(goal).result().plot(which="intervals").axes
    assert [line.get_xdata()[0] for line in axes.lines if len(line.get_xdata()) == 1] == pytest.approx(dots)
    assert [line.get_xdata()[0] for line in axes.lines if line.get_label().startswith("margin")] == [margin]


def test_the_control_is_shown_however_many_arms_lead_it():
    result = study_of(ga.Beats("old"), {"old": [0] * 9} | {f"arm {n}": [1, 0] for n in range(30)}).result()
    assert row(result, "old")[-1] == "control"
    assert "11 more arms" in str(result)
    assert '<tr class="control">' in notebook_html(result)


def test_costs_and_retired_arms_are_in_every_view():
    study = study_of(ga.Above(0.4, cheapest=True), costs=[2, 3, 0.5])
    study.retire("old")
    result = study.result()
    assert result.sentence.startswith('Found: with "old" retired, of the rest "new" is above 0.4, and no cheaper arm')
    assert "at a cost of 2,200" in result.sentence
    assert (row(result, "old")[-1], row(result, "poor")[2]) == ("retired", "0.5")
    assert "says nothing of a retired arm" in page_html(result)


def test_a_guess_at_the_top_few_names_them_all():
    result = study_of(ga.NearBest(0.01, top=2), {arm: values[:8] for arm, values in RESULTS.items()}).result()
    assert 'The best guess is "new" and "old", which is not proven' in result.sentence


@pytest.mark.parametrize("goal", [ga.Beats("a"), ga.NearBest(0.1)])
def test_a_blocked_report_states_its_assumptions_and_bounds_no_mean(goal):
    study, rng = (
        ga.Study(["a", "b", "c"], goal=goal, outcome=ga.Normal(pooled=True), blocks=True, seed=0),
        np.random.default_rng(0),
    )
    study.tell_batch((trial, rng.normal()) for trial in study.ask_batch(9))
    page = page_html(result := study.result())
    assert "A block shifts all arms alike" in page
    assert "same spread in every arm" in page
    assert "Evidence over time" not in page
    assert ("low" in row(result, "arm")) == (goal.control_name is not None)
    with pytest.raises(ga.InputError, match="In blocks"):
        result.plot(which="evidence")


@pytest.mark.parametrize(
    ("value", "towards", "text"),
    [
        (0.00042, 0, "0.0004"),
        (0.00049, -1, "0.00"),
        (-0.00049, 0, "-0.0005"),
        (0.00042, 1, "0.01"),
        (5e-17, 0, "0.00"),
    ],
)
def test_a_small_estimate_does_not_print_as_zero_and_a_bound_is_rounded_outwards(value, towards, text):
    assert fixed(value, 2, towards=towards) == text


@pytest.mark.parametrize("final", [False, True])
@pytest.mark.parametrize("goal", [ga.Beats("old"), ga.Above(0.5), ga.NearBest(0.01)], ids=str)
def test_small_rates_show_however_wide_the_intervals_are(goal, final):
    table = {"old": [1] * 3 + [0] * 24_997, "new": [0] * 9}
    assert row(ga.analyze(table, goal=goal, outcome=ga.Binary(), final=final, split="any"), "old")[2] == "0.00012"


@pytest.mark.parametrize(
    ("goal", "column"), [(ga.Above(1.005), 3), (ga.Beats("old", 0.105), 4), (ga.Beats("old", 0.0105, relative=True), 4)]
)
def test_rounding_takes_no_good_arms_bound_across_the_line(goal, column):
    line = goal.threshold if goal.control_name is None else goal.by * (100 if goal.relative else 1)
    base = 0 if goal.control_name is None else 9
    table = {"old": [base] * 4} | {f"arm{step}": [base + 1.5 + step / 10] * 4 for step in range(15)}
    result = ga.analyze(table, goal=goal, outcome=ga.Normal(1), final=True)
    assert min(float(row(result, f"{arm} ")[column].rstrip("%")) for arm in result.good) == pytest.approx(line)
