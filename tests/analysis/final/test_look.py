"""What a final look answers and says."""

import json
import pickle
import tracemalloc

import numpy as np
import pytest

import goodarm as ga
from goodarm.cli import main
from tests.support.data import data_file

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")
POOLED = ga.Normal(pooled=True)
TABLE = {"old": [9.9, 10, 10.1], "a": [14.9, 15, 15.1], "b": [11.9, 12, 12.1], "c": [7.9, 8, 8.1], "d": [9.9, 10, 10.2]}


def final(goal, table=TABLE, outcome=POOLED, **settings):
    return ga.analyze(table, goal=goal, outcome=outcome, final=True, **settings)


@pytest.mark.parametrize(
    ("goal", "verdict", "arm", "good", "bad"),
    [
        (ga.Beats("old"), "found", "a", "ab", "c"),
        (ga.Beats("old", minimize=True), "found", "c", "c", "ab"),
        (ga.Beats("old", by=6), "none", None, "", "abcd"),
        (ga.Beats("old", by=-1), "found", "a", "abd", "c"),
        (ga.Beats("old", by=0.3, relative=True), "found", "a", "a", "bcd"),
        (ga.Beats("old", by=0.1, relative=True, minimize=True), "found", "c", "c", "abd"),
        (ga.Beats("old", label_all=True), "undecided", None, "ab", "c"),
        (ga.Beats("old", tolerance=1, label_all=True), "found", "a", "abd", "c"),
        (ga.Above(13), "found", "a", "a", [*"bcd", "old"]),
        (ga.Below(8), "undecided", None, "", [*"abd", "old"]),
        (ga.NearBest(0), "found", "a", "a", ""),
        (ga.NearBest(0, minimize=True), "found", "c", "c", ""),
        (ga.NearBest(0, top=2), "found", "a", "ab", ""),
        (ga.NearBest(0, top=3), "undecided", None, "", ""),
        (ga.NearBest(1, top=3), "found", "a", "abd", ""),
    ],
    ids=str,
)
def test_each_goal_gets_its_answer(goal, verdict, arm, good, bad):
    result = final(goal)
    assert (result.verdict, result.arm, result.good, result.bad) == (verdict, arm, list(good), list(bad))
    assert result.proven == (verdict != "undecided")


@pytest.mark.parametrize(("price", "arm"), [(5, "b"), (2, "b"), (1.5, None)])
def test_the_cheapest_waits_for_every_cheaper_arms_label(price, arm):
    result = final(ga.Beats("old", cheapest=True), costs={"old": 0.5, "a": 3, "b": 2, "c": 1, "d": price})
    assert (result.arm, result.best_guess, result.cost) == (arm, "b", 3 * (6.5 + price))


@pytest.mark.parametrize("outcome", [POOLED, ga.Normal(), ga.Normal(0.5), ga.Binary(), ga.Bounded(0, 1)], ids=str)
@pytest.mark.parametrize("settings", [{}, {"by": -0.1}, {"by": 0.2, "relative": True, "minimize": True}], ids=str)
def test_the_bounds_agree_with_the_labels(outcome, settings):
    rng = np.random.default_rng(0)
    table = {
        str(count): np.arange(300) < 3 * count if outcome.is_bounded else rng.normal(count / 100, 0.5, 300)
        for count in (50, 15, 30, 34, 48, 59, 60, 90)
    }
    goal = ga.Beats("50", **settings)
    result, name = final(goal, table, outcome), "lift" if goal.relative else "difference"
    assert result.good
    assert result.bad
    for arm in (arm for arm in result.arms if arm.arm != "50"):
        worst, mean, best = (goal.sign * getattr(arm, name + end) for end in ("_low", "", "_high")[:: goal.sign])
        assert worst < mean < best
        assert worst >= goal.by if arm.arm in result.good else worst <= goal.by
        assert best <= goal.by if arm.arm in result.bad else best >= goal.by


@pytest.mark.parametrize(
    "goal", [ga.Beats("0", 0.01), ga.Beats("0", -0.5), ga.Beats("0", 0.001, relative=True)], ids=str
)
def test_a_difference_and_a_lift_never_disagree_on_the_sign(goal):
    table = {str(step): np.array([9.0, 10, 11]) + step / 20 for step in range(-70, 70)}
    for arm in (arm for arm in final(goal, table).arms if arm.arm != "0"):
        for pair in ((arm.difference_low, arm.lift_low), (arm.difference_high, arm.lift_high)):
            assert None in pair or pair[0] * pair[1] >= 0


@pytest.mark.parametrize("outcome", [ga.Binary(), ga.Bounded(0, 1)], ids=str)
@pytest.mark.parametrize("days", [1, 5])
@pytest.mark.parametrize(
    ("old", "new", "trials", "settings", "verdict"),
    [
        (0, 0, 1500, {"by": -0.01}, "found"),
        (0, 0, 100, {"by": -0.1}, "found"),
        (0, 2, 1500, {"by": -0.01}, "found"),
        (2, 0, 1500, {"by": -0.01}, "found"),
        (0, 0, 1500, {"by": 0.01}, "none"),
        (0, 0, 1500, {"by": -0.001}, "undecided"),
        (0, 0, 1500, {"by": -0.5, "relative": True}, "undecided"),
        (12, 0, 1500, {}, "found"),
        (0, 12, 1500, {}, "none"),
        (20, 0, 1500, {"by": 0.5, "relative": True}, "found"),
        (0, 20, 1500, {"by": -0.5, "relative": True}, "none"),
    ],
    ids=str,
)
def test_rare_events_get_a_verdict(old, new, trials, settings, verdict, days, outcome):
    table = {"arm": np.repeat(["old", "new"], trials), "day": (np.arange(2 * trials) % days).astype(str)}
    table["crashed"] = np.append(np.arange(trials) < old, np.arange(trials) < new) * 1.0
    columns = {"arm_column": "arm", "value_column": "crashed"} | ({"block_column": "day"} if days > 1 else {})
    result = final(ga.Beats("old", minimize=True, **settings), table, outcome, **columns)
    assert result.verdict == verdict
    assert result.row("new").difference_high - result.row("new").difference_low < 50 / trials


def test_no_crash_in_1500_bounds_the_difference_as_it_bounds_a_rate():
    result = final(ga.Beats("old", -0.01, minimize=True), {"old": [0] * 1500, "new": [0] * 1500}, ga.Binary())
    assert 1 - 0.025 ** (1 / 1500) < result.row("new").difference_high < 0.0026
    assert "Its difference is 0.0000 (-0.0026 to +0.0026)." in result.sentence


@pytest.mark.parametrize("outcome", [ga.Binary(), ga.Bounded(0, 1)], ids=str)
def test_a_large_arm_without_events_is_no_worse_than_a_small_one(outcome):
    table = {"old": [0] * 150, "new": [0] * 1500}
    assert final(ga.Beats("old", -0.01, minimize=True), table, outcome).verdict == "found"


def test_the_sentence_names_every_winner_or_counts_many_hundreds():
    def winners(count, goal):
        table = {f"arm {arm}": np.array([-1.0, 0, 1]) + 50 * (arm > 0) + arm / 1000 for arm in range(count + 1)}
        return final(goal, table)

    for goal in (ga.Beats("arm 0"), ga.Above(9, label_all=True), ga.NearBest(0, top=30)):
        result = winners(30, goal)
        listed = ", ".join(f'"arm {arm}"' for arm in range(30, 1, -1))
        assert f'The 30 good arms are {listed} and "arm 1".' in result.sentence
        assert sorted(result.to_dict()["good"]) == sorted(f"arm {arm}" for arm in range(1, 31))
    many = winners(400, ga.Above(9)).sentence
    assert 'The 400 good arms are "arm 400", ' in many
    assert '"arm 391" and 390 more.' in many


def test_few_replicates_are_pointed_to_a_pooled_spread():
    assert "Normal(pooled=True)" in final(ga.Beats("old"), outcome=ga.Normal()).notes[-1]
    plenty = dict(zip(["old", "new"], np.random.default_rng(0).normal(size=(2, 20)), strict=True))
    assert not final(ga.Beats("old"), plenty, ga.Normal()).notes


@pytest.mark.slow
@pytest.mark.parametrize("plate", [pytest.param(6000, marks=pytest.mark.slow), 20])
def test_a_screen_in_blocks_takes_little_memory(plate):
    rng, size = np.random.default_rng(0), 6000
    plates = 2 * size // plate
    arms = np.concatenate([np.arange(size) + 1, rng.permutation(size) + 1, np.zeros(8 * plates, int)])
    blocks = np.append(np.arange(2 * size) // plate, np.repeat(np.arange(plates), 8))
    values = rng.normal(9 * (arms == 7) + rng.normal(0, 5, plates)[blocks])
    table = {"arm": arms.astype(str), "plate": blocks.astype(str), "y": values}
    tracemalloc.start()
    result = final(ga.Beats("0"), table, arm_column="arm", value_column="y", block_column="plate")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.good == ["7"]
    assert peak < size**2 * 8 / 2  # half of one matrix of the arms


def test_the_sentence_the_json_and_the_report_allow_one_look(tmp_path, capsys):
    rows = "".join(f"{arm},{value}\n" for arm, values in TABLE.items() for value in values)
    (tmp_path / "trial.csv").write_text(f"arm,value\n{rows}")
    flags = ["--beats", "old", "--normal", "--pooled", "--final", "--json", "--report", str(tmp_path / "report.html")]
    assert main(["analyze", str(tmp_path / "trial.csv"), *flags]) == 0
    document, page = json.loads(capsys.readouterr().out), (tmp_path / "report.html").read_text()
    assert (document["final"], document["test"], document["approximate"]) == (True, "Dunnett's test", False)
    assert document["next"] == []
    assert "allows one look" in final(ga.Beats("old")).sentence
    assert "This analysis allows one look" in page
    assert "however often" not in page


def test_rows_of_summaries_give_what_their_results_give():
    means, sds = np.mean([*TABLE.values()], axis=1), np.std([*TABLE.values()], axis=1, ddof=1)
    table = {"arm": list(TABLE), "m": means.tolist(), "s": sds.tolist(), "n": [3] * 5}
    result = final(ga.Beats("old"), table, arm_column="arm", mean_column="m", sd_column="s", total_column="n")
    for ours, theirs in zip(result.arms, final(ga.Beats("old")).arms, strict=True):
        assert ours.to_dict() == pytest.approx(theirs.to_dict())


def test_the_order_of_the_rows_and_a_pickle_change_nothing():
    result = final(ga.Beats("old"))
    assert final(ga.Beats("old"), {arm: values[::-1] for arm, values in reversed(TABLE.items())}) == result
    assert pickle.loads(pickle.dumps(result)) == result


@pytest.mark.parametrize(
    ("table", "outcome", "note"),
    [
        ({"old": [1], "new": [9]}, POOLED, "No replicate is left over"),
        ({"old": [0.1] * 3, "new": [0.7] * 3}, POOLED, "show no noise"),
        ({"old": [1, 1.1], "new": [9]}, ga.Normal(), '"new" cannot be tested'),
        ({"old": [-1, 0, 1], "new": [99, 100, 101]}, POOLED, "not proven to be above 0"),
    ],
)
def test_what_cannot_be_tested_is_undecided_and_says_why(table, outcome, note):
    result = final(ga.Beats("old", by=0.1, relative=True), table, outcome)
    assert result.verdict == "undecided"
    assert note in result.notes[0]
    assert result.arms[0].lift_low is None


@pytest.mark.parametrize("outcome", [POOLED, ga.Bounded(0, 100)], ids=str)
def test_an_arm_that_no_block_links_with_the_control_gets_no_label(outcome):
    rng = np.random.default_rng(0)
    table = {"arm": ["old", "a", "b", "c"] * 50, "day": ["mon", "mon", "tue", "tue"] * 50}
    table["y"] = (np.tile([5, 60, 90, 90], 50) + rng.random(200)).tolist()
    result = final(ga.Beats("old"), table, outcome, arm_column="arm", value_column="y", block_column="day")
    assert (result.good, result.bad, result.arms[1].difference) == (["a"], [], None)
    assert 'No block links "b" and 1 more arm with "old"' in result.notes[-1]


@pytest.mark.parametrize(("settings", "mend"), [({"max_arms": 9}, "max_arms"), ({"stopping": "none"}, "stopping")])
def test_settings_for_more_looks_are_refused(settings, mend):
    with pytest.raises(ga.InputError, match=f"Leave out {mend}"):
        final(ga.Beats("old"), **settings)


def test_the_oats_and_the_wheat_have_dunnetts_winners():
    oats = data_file("agridat/rothamsted.oats.csv")
    result = final(ga.Beats("control"), oats, arm_column="treatment", value_column="straw", block_column="block")
    assert (result.arm, result.good) == ("2se", ["1me", "2me", "2se", "2sl"])
    assert result.ranked[0].difference == pytest.approx(41.4, abs=0.05)
    assert 'The 4 good arms are "2se", "2me", "1me" and "2sl".' in result.sentence
    assert [line.split()[0] for line in str(result).splitlines() if line.endswith(" good")] == [
        "2se",
        "2me",
        "1me",
        "2sl",
    ]
    wheat = data_file("agridat/belamkar.wheat.csv")
    result = final(ga.Beats("Camelot"), wheat, arm_column="line", value_column="yield", block_column="block")
    assert (result.arm, len(result.good)) == ("NE16402", 21)


def test_results_whose_squares_would_overflow_are_refused():
    with pytest.raises(ga.InputError, match="too large for a final look"):
        ga.analyze({"a": [1e308, 9e307]}, goal=ga.Above(5e307), outcome=ga.Bounded(0, 1e308), final=True)


def test_a_studys_export_gets_no_final_look_unless_its_user_vouches_for_it():
    question = {"goal": ga.Above(0.5), "outcome": ga.Normal(1)}
    study = ga.Study(["a", "b"], seed=0, **question)
    for value in range(8):
        study.tell(study.ask(), value % 3)
    table, columns = study.export(), {"arm_column": "arm", "value_column": "value"}
    with pytest.raises(ga.InputError, match="chooses its trials by the results"):
        ga.analyze(table, final=True, **columns, **question)
    assert ga.analyze(table, **columns, **question).trials == 8
    assert ga.analyze(table.drop("asked_at"), final=True, **columns, **question).trials == 8
