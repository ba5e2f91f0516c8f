"""A verdict whose premise the data contradict is withheld, with the cause and the mend."""

import sys
from dataclasses import dataclass

import numpy as np
import pytest

import goodarm as ga
from goodarm.cli import main
from goodarm.tables import Upload
from tests.support.driving import drive, names

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")
YIELD, AB = ga.Bounded(0, 100), {"goal": ga.Beats("a"), "outcome": ga.Binary()}
COUNTS = {"arm_column": "arm", "successes_column": "sales", "total_column": "visits"}


def csv(*lines):
    return Upload("t.csv", "\n".join(lines).encode())


def traffic(first, second):
    return csv("arm,sales,visits", f"a,{first // 10},{first}", f"b,{second // 4},{second}")


@pytest.mark.parametrize(
    ("draw", "outcome", "cause"),
    [
        (lambda rng: rng.integers(1, 4, 60), ga.Normal(), "only 3 different values"),
        (lambda rng: rng.lognormal(size=200), ga.Normal(), "skewed"),
        (lambda rng: rng.normal(30, 3, 50), ga.Normal(1), "times the stated sigma"),
        (lambda rng: [*rng.normal(30, 0.5, 200), 38], ga.Normal(1), "sigmas from its mean"),
    ],
)
def test_a_study_and_a_table_withhold_alike(draw, outcome, cause):
    values, study = draw(np.random.default_rng(0)), ga.Study(["a"], goal=ga.Above(0), outcome=outcome)
    study.record("a", values)
    for result in (study.result(), ga.analyze({"a": values}, goal=ga.Above(0), outcome=outcome)):
        assert (result.verdict, result.proven, result.arm, result.good) == ("undecided", False, None, [])
        assert cause in result.to_dict()["withheld"]
        assert result.withheld in result.sentence
    assert study.done


def test_a_search_that_could_never_be_trusted_ends_without_a_budget():
    rng = np.random.default_rng(0)
    with pytest.warns(ga.GoodarmWarning, match="withheld"):
        result = ga.find(lambda _: rng.normal(0, 3), ["a"], goal=ga.Above(0), outcome=ga.Normal(1), seed=0)
    assert result.trials <= 512


def test_a_simulation_withholds_as_a_study_does():
    instance = ga.Instance.normal([0, 0, 0], sigma=3)
    runs = ga.simulate(instance, goal=ga.Above(0.01), outcome=ga.Normal(1), runs=30, seed=0)
    assert runs.unfinished >= 27


def test_a_stated_sigma_is_tested_on_replicates_unless_the_verdict_could_spare_it():
    def trials(mean):
        study = ga.Study(["0"], goal=ga.Above(0), outcome=ga.Normal(1), seed=0)
        return len(drive(study, lambda _: mean))

    assert (trials(7), trials(70)) == (2, 1)


def test_a_verdict_under_normal_names_its_premise():
    assert "assumes normal results" in ga.analyze({"a": [9, 8, 10]}, goal=ga.Above(0), outcome=ga.Normal(1)).sentence


@pytest.mark.parametrize(
    ("sizes", "split", "is_withheld"),
    [
        ((9000, 7000), None, True),
        ((9000, 7000), "any", False),
        ((9000, 7000), [50, 50], True),
        ((9000, 1000), [90, 10], False),
        ((9000, 1000), {"b": 0.1, "a": 0.9}, False),
        ((9000, 1000), [10, 90], True),
        ((9000, 9050), None, False),
        ((900, 300), None, False),
        ((900, 300), [1, 1], True),
    ],
)
def test_thousands_of_trials_in_unequal_shares_need_their_split(sizes, split, is_withheld):
    study = ga.Study(["a", "b"], **AB, split=split)
    study.record_file(traffic(*sizes), **COUNTS)
    for result in (study.result(), ga.analyze(traffic(*sizes), **AB, split=split, **COUNTS)):
        assert (result.verdict, "split" in (result.withheld or "")) == (
            "undecided" if is_withheld else "found",
            is_withheld,
        )


def test_declaring_the_split_releases_the_verdict_until_that_is_undone(tmp_path):
    study = ga.Study(["a", "b"], **AB, storage=tmp_path / "s.db")
    study.record_file(traffic(9000, 3000), **COUNTS)
    assert main(["amend", str(tmp_path / "s.db"), "--split", "a=75%,b=25%"]) == 0
    assert study.result().arm == "b"
    study.undo(study.changes()[-1])
    assert study.result().withheld


def test_a_split_that_is_stated_after_the_verdict_is_checked_too():
    study = ga.Study(["a", "b"], **AB)
    study.record_file(traffic(9000, 9000), split=[90, 10], **COUNTS)
    assert ("stated split" in study.result().withheld, study.result().next) == (True, [])


@pytest.mark.parametrize("split", [[1], {"a": 1}, {"a": 1, "c": 1}, [1, 0], "half"])
def test_a_split_that_does_not_fit_the_arms_is_refused(split):
    with pytest.raises(ga.InputError, match=r"split|share"):
        ga.Study(["a", "b"], **AB, split=split)


LONG = csv("arm,ok", *[f"a,{n % 2}" for n in range(200)], *[f"b,{'1' if n % 2 else ''}" for n in range(200)])


@pytest.mark.parametrize(
    ("blanks", "arm", "mean"), [(None, None, 1), ("skip", "b", 1), (0, None, 0.5), ("fail", None, 0.5)]
)
def test_blanks_in_one_arm_need_a_meaning(blanks, arm, mean):
    result = ga.analyze(LONG, **AB, blanks=blanks)
    assert (result.arm, result.row("b").mean, result.withheld is None) == (arm, mean, blanks is not None)


def test_a_study_asks_what_blanks_mean_before_it_records_them():
    study = ga.Study(["a", "b"], **AB)
    with pytest.raises(ga.InputError, match="100 of its 200"):
        study.record_file(LONG)
    assert study.record_file(LONG, blanks=0).added == 400


def test_a_shorter_column_has_no_blanks():
    wide = csv("a,b", *[f"{n % 2},{'1' * (n < 60)}" for n in range(200)])
    assert ga.analyze(wide, **AB, wide=True).arm == "b"


def test_items_that_one_arm_lacks_are_blanks():
    rows = [f"{arm},{n},{n % 2}" for n in range(200) for arm in "ab" if arm == "a" or n % 2]
    scores = {"table": csv("arm,item,ok", *rows), "item_column": "item", "goal": ga.Above(0.7), "outcome": ga.Binary()}
    assert "100 of its 200" in ga.analyze(**scores).withheld
    assert ga.analyze(**scores, blanks=0).verdict == "none"


def test_trials_that_fail_in_one_arm_withhold_until_they_are_declared_harmless():
    study = ga.Study(["a", "b"], **AB, seed=0)
    while not study.done:
        trial = study.ask()
        study.fail(trial) if trial.arm == "b" and trial.index % 2 else study.tell(
            trial, trial.arm == "b" or trial.index % 2
        )
    assert '"b" has no result in' in study.result().withheld
    study.declare(blanks="skip")
    assert study.result().arm == "b"


def test_fails_that_were_marked_as_failed_withhold():
    study = ga.Study(["a"], goal=ga.Above(0.7), outcome=ga.Binary())
    while not study.done:
        trial = study.ask()
        study.fail(trial) if trial.id % 2 else study.tell(trial, 1)
    assert "No result is 0" in study.result().withheld


def plate(study, level, rng):
    study.tell_batch((trial, level + rng.normal()) for trial in study.ask_batch(24))


def test_a_verdict_says_that_it_rests_on_one_batch_and_batches_that_differ_withdraw_it():
    rng, study = np.random.default_rng(0), ga.Study(["a"], goal=ga.Above(40), outcome=YIELD)
    plate(study, 70, rng)
    assert "Found" in study.result().sentence
    assert "rests on one batch" in study.result().sentence
    plate(study, 60, rng)
    assert "block" in study.result().withheld


def test_a_tables_plates_withhold_a_threshold_and_as_blocks_are_its_units():
    rng, levels = np.random.default_rng(0), [60, 64, 57, 62, 66, 59, 61]
    rows = [f"{number},a,{level + rng.normal():.2f}" for number, level in enumerate(levels) for _ in range(12)]
    settings = {"table": csv("plate,arm,y", *rows), "goal": ga.Above(50), "outcome": ga.Normal(1)}
    settings |= {"arm_column": "arm", "value_column": "y"}
    assert 'block_column="plate"' in ga.analyze(**settings | {"outcome": YIELD}).withheld
    result = ga.analyze(**settings, block_column="plate")
    assert "above 50 in a typical block" in result.sentence
    assert result.row("a").trials == 84
    assert result.row("a").low < np.mean(levels) - 2 * np.std(levels) / np.sqrt(7)


def test_under_a_threshold_each_block_holds_the_open_arms_evenly():
    study = ga.Study(names(5), goal=ga.Above(50), outcome=YIELD, blocks=True, seed=0)
    for _ in range(3):
        trials = study.ask_batch(12)
        assert sorted(np.bincount([int(trial.arm) for trial in trials])) == [2, 2, 2, 3, 3]
        study.tell_batch((trial, 10 * int(trial.arm) + 30) for trial in trials)


def test_later_results_withdraw_a_verdict():
    study = ga.Study(["a"], goal=ga.Above(50), outcome=YIELD)
    study.record("a", [80, 82, 78] * 6)
    assert study.result().arm == "a"
    study.record("a", [19, 21] * 50)
    result = study.result()
    assert (result.verdict, result.contradicted) == ("undecided", True)
    assert "start a new study" in result.withheld


@pytest.mark.parametrize(("paid", "arm"), [(30, None), (1.5, "cheap")])
def test_the_cheapest_arm_must_be_so_by_what_it_really_cost(paid, arm):
    def evaluate(trial):
        return ga.Score(1, cost=paid if trial.arm == "cheap" else 2)

    goal, costs = ga.Above(0.5, cheapest=True), {"cheap": 1, "dear": 2}
    result = ga.find(evaluate, list(costs), goal=goal, outcome=ga.Binary(), costs=costs, items=100, seed=0)
    assert (result.arm, result.prices) == (arm, {"cheap": paid, "dear": 2})
    assert "really cost 30" in result.withheld if arm is None else "at a cost of 350" in result.sentence


def test_an_arm_is_listed_as_bad_only_once_its_bar_is_clear_of_the_threshold():
    results = {str(arm): [-arm / 10 - 0.5, -arm / 10 + 0.5] * 5 for arm in range(40)}
    result = ga.analyze(results, goal=ga.Above(0), outcome=ga.Normal(1))
    assert result.bad == [arm.arm for arm in result.arms if arm.high <= 0] != []


@pytest.mark.parametrize(("second", "status"), [(1, 0), (0, 3)])
def test_a_gate_can_demand_that_all_arms_are_good(second, status, tmp_path):
    goal = ga.Above(0.5, label_all=True)
    study = ga.Study(["a", "b"], goal=goal, outcome=ga.Binary(), storage=tmp_path / "s.db")
    drive_with = {"a": 1, "b": second}
    for arm, value in drive_with.items():
        study.record(arm, [value] * 30)
    study.result().assert_found()
    assert main(["status", str(tmp_path / "s.db"), "--check-all"]) == status
    if status:
        with pytest.raises(AssertionError, match="Not every arm"):
            study.result().assert_all_good()


@dataclass
class Prompt:
    text: str


class Plain:
    def __init__(self, text):
        self.text, self._calls = text, object()


def gate(tmp_path, config, **more):
    arms = {"a": None, "b": config}
    return ga.find(lambda trial: trial.arm == "b", arms, **AB, items=50, storage=tmp_path / "s.db", resume=True, **more)


@pytest.mark.parametrize("kind", [Prompt, Plain, lambda text: {"prompt": Prompt(text)}, lambda text: {text}])
def test_a_changed_config_is_not_resumed_and_an_unchanged_one_says_that_nothing_ran(kind, tmp_path):
    assert "ran nothing" not in gate(tmp_path, kind("Be brief.")).sentence
    assert "ran nothing" in gate(tmp_path, kind("Be brief.")).sentence
    with pytest.raises(ga.InputError, match='another config of "b"'):
        gate(tmp_path, kind("Be broken."))


def test_a_changed_command_is_not_resumed_once_it_has_given_results(tmp_path, capsys):
    def run(code):
        line = f"run --arms a --above 0.5 --binary --resume --study {tmp_path / 's.db'} --".split()
        return main([*line, sys.executable, "-S", "-c", code])

    assert [run("prnt(1)"), run("print(1)"), run("print(1)"), run("print(0)")] == [1, 0, 0, 2]
    assert "another command" in capsys.readouterr().err


def test_a_changed_arm_meets_the_items_in_a_new_order_under_the_same_seed():
    def order(text):
        study = ga.Study({"a": Prompt(text)}, goal=ga.Above(0.5), outcome=ga.Binary(), items=1000, seed=0)
        return [trial.item_id for trial in study.ask_batch(20)]

    assert order("one") == order("one")
    assert len({*order("one")} & {*order("two")}) < 5


def test_a_study_resumes_under_the_generalize_that_it_was_stored_with(tmp_path):
    assert "in this run" in gate(tmp_path, None, generalize=False).sentence
    assert "in this run" in gate(tmp_path, None).sentence
    with pytest.raises(ga.InputError, match="generalize"):
        gate(tmp_path, None, generalize=True)


def test_a_set_that_runs_out_says_which_arm_scored_higher():
    result = ga.find(lambda trial: trial.item % 2 or (trial.arm, trial.item) == ("b", 0), ["a", "b"], **AB, items=40)
    assert '"b" scored higher than "a"' in result.sentence
    assert "within noise" in result.sentence
