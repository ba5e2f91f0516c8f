"""The rules of a live study."""

import pickle
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

import goodarm as ga
from goodarm.study.engine import Engine
from tests.support.driving import binary_arms, drive, names

pytestmark = pytest.mark.filterwarnings("ignore:The study has its verdict")


def new_study(arms=1, goal=None, **settings):
    return ga.Study(names(arms), goal=goal or ga.Above(0.5), **{"outcome": ga.Binary(), "seed": 0, **settings})


def test_a_batch_is_one_look_so_sorting_it_cannot_force_a_verdict():
    values = [1] * 30 + [0] * 30
    at_once, one_by_one, recorded = new_study(), new_study(), new_study()
    at_once.tell_batch(zip(at_once.ask_batch(60), values, strict=True))
    recorded.record("0", values)
    for trial, value in zip(one_by_one.ask_batch(60), values, strict=True):
        one_by_one.tell(trial, value)
    assert [study.result().verdict for study in (at_once, recorded, one_by_one)] == ["undecided", "undecided", "found"]


@pytest.mark.parametrize("goal", [ga.Above(0.5), ga.NearBest(0.1)])
def test_the_order_of_a_batch_never_matters(goal):
    def result(order):
        study = new_study(4, goal, outcome=ga.Bounded(0, 1))
        pairs = [(trial, random.Random(trial.id).random()) for trial in study.ask_batch(50)]
        random.Random(order).shuffle(pairs)
        study.tell_batch(pairs)
        return study.result().to_dict(), study.ask_batch(10)

    assert result(1) == result(2)


@pytest.mark.parametrize("release", ["fail", "cancel"])
def test_early_results_wait_for_the_trial_before_them(release):
    study = new_study()
    slow, *fast = study.ask_batch(30)
    study.tell_batch((trial, 1) for trial in fast)
    study.record("0", [1, 1])
    result = study.result()
    assert (result.verdict, result.trials, result.waiting, result.pending) == ("undecided", 31, 31, 1)
    assert result.blocking == [slow.id]
    assert "trial 1" in result.sentence
    getattr(study, release)(slow)
    assert (study.result().verdict, study.result().waiting, study.result().failed) == ("found", 0, release == "fail")


@pytest.mark.parametrize(("goal", "waiting"), [(ga.Above(0.5), 0), (ga.NearBest(0.1), 1)])
def test_another_arms_trial_holds_a_result_up_only_for_a_near_best_goal(goal, waiting):
    study = new_study(2, goal)
    study.tell(study.ask_batch(2)[1], 1)
    assert study.result().waiting == waiting


@pytest.mark.parametrize("goal", [ga.Above(0.5), ga.NearBest(0.1)])
def test_a_verdict_stays_until_later_results_contradict_it(goal):
    study = new_study(2, goal)
    drive(study, binary_arms([1, 0]))
    study.record("0", [0, 1])
    assert (study.result().arm, study.result().contradicted) == ("0", False)
    study.record("0", [0] * 400)
    study.record("1", [1] * 400)
    result = study.result()
    assert (result.verdict, result.arm, result.contradicted) == ("undecided", None, True)
    assert "contradict" in result.withheld
    assert result.withheld in result.sentence
    with pytest.warns(ga.GoodarmWarning, match="has its verdict"):
        study.ask()


@pytest.mark.parametrize("outcome", [ga.Binary(), ga.Bounded(0, 1), ga.Normal(0.5)], ids=str)
@pytest.mark.parametrize(("passes", "contradicted"), [(580, False), (653, True)])
def test_a_near_best_verdict_is_contradicted_by_the_evidence_that_would_prove_one(outcome, passes, contradicted):
    study = ga.Study(["a", "b"], goal=ga.NearBest(0.05), outcome=outcome)
    study.record("a", [1] * 30)
    study.record("b", [0] * 30)
    assert study.result().arm == "a"
    study.record("a", [1] * 470 + [0] * 500)
    study.record("b", [1] * passes + [0] * (970 - passes))
    result = study.result()
    assert result.arms[1].low < result.arms[0].high + 0.05, "the bounds alone would not show it"
    assert (result.contradicted, result.gap > 0.05) == (contradicted, contradicted)
    assert ("later ones contradict it" if contradicted else "changed over time") in result.withheld


def test_a_label_can_be_contradicted_before_there_is_a_verdict():
    study = new_study(2, ga.Above(0.5, label_all=True))
    first_arms = [trial for trial in study.ask_batch(400) if trial.arm == "0"]
    for trial in first_arms:  # one by one, so that no check of the premises is due yet
        study.tell(trial, trial.index < 12)
    result = study.result()
    assert (result.verdict, result.good, result.contradicted) == ("undecided", ["0"], True)
    assert "contradict an arm's label" in result.sentence


def test_labels_by_a_rule_of_thumb_say_so():
    study = ga.Study(["a", "b"], goal=ga.Above(0.5, label_all=True), outcome=ga.Binary(), stopping="heuristic")
    study.record("a", [1] * 12)
    assert "by a rule of thumb with no proof" in study.result().sentence


@pytest.mark.parametrize("goal", [ga.Above(0.5), ga.NearBest(0.1)])
def test_pending_trials_spread_a_batch(goal):
    study = new_study(6, goal)
    assert set(Counter(trial.arm for trial in study.ask_batch(24)).values()) == {4}
    study.tell_batch((id_, id_ % 12 < 6) for id_ in range(1, 25))
    assert len({trial.arm for trial in study.ask_batch(24)}) >= 4


def test_an_arm_that_always_fails_gets_no_more_than_its_share():
    study, evaluate, failures = new_study(4), binary_arms([0, 0.3, 0.4, 0.7]), 0
    while not study.done:
        trial = study.ask()
        failures += trial.arm == "0"
        study.fail(trial) if trial.arm == "0" else study.tell(trial, evaluate(trial))
    assert study.result().arm == "3"
    assert failures <= study.result().trials / 3 + 1


def test_telling_twice_is_safe():
    study = new_study()
    told, failed = study.ask_batch(2)
    for _ in range(2):
        study.tell(told.id, True)
        study.fail(failed)
    for trial in (told, failed):
        with pytest.raises(ga.InputError, match="amend"):
            study.tell(trial, 0)
    assert (study.result().trials, study.result().failed) == (1, 1)


@pytest.mark.parametrize(
    ("value", "message"),
    [(float("nan"), "NaN"), (104.2, "104.2, outside the range of 0 to 100"), ("5", "a str"), (None, "None")],
)
def test_one_bad_value_refuses_the_whole_batch_and_names_its_row(value, message):
    study = new_study(2, ga.Above(40), outcome=ga.Bounded(0, 100))
    with pytest.raises(ga.InputError, match=f"Row 2 .*{message}.*Nothing was recorded"):
        study.tell_batch(zip(study.ask_batch(2), [50, value], strict=True))
    with pytest.raises(ga.InputError, match=f"Result 2 .*{message}"):
        study.record("0", [50, value])
    assert (study.result().trials, study.result().pending) == (0, 2)


def test_unknown_arms_and_trials_are_refused():
    study = ga.Study(["few-shot", "short"], goal=ga.Above(0.5), outcome=ga.Binary(), seed=0)
    with pytest.raises(ga.InputError, match='Did you mean "few-shot"'):
        study.record("Few shot", [1])
    study.ask()
    with pytest.raises(ga.InputError, match="no trial 7"):
        study.tell(7, 1)
    with pytest.raises(ga.InputError, match="another study"):
        study.tell(new_study().ask(), 1)


def test_a_correction_replays_the_looks_and_can_withdraw_a_verdict():
    study = new_study()
    drive(study, lambda trial: 1)
    study.amend(1, 0)
    assert study.result().verdict == "undecided"
    study.amend(1, 1)
    assert study.result().verdict == "found"
    study.amend(1, None)
    assert (study.result().verdict, study.result().failed) == ("undecided", 1)


def test_the_budget_counts_failed_trials_and_refunds_cancelled_ones():
    study = new_study(3, budget=4)
    batch = study.ask_batch(10)
    study.fail(batch[0])
    with pytest.raises(ga.BudgetError):
        study.ask()
    study.cancel(batch[1])
    assert (len(batch), len(study.ask_batch(10))) == (4, 1)


@pytest.mark.parametrize(
    ("goal", "reopened"), [(ga.Above(0.5), False), (ga.Below(0.5), True), (ga.NearBest(0.1), True)]
)
def test_an_added_arm_reopens_a_verdict_about_all_arms(goal, reopened):
    study = new_study(1, goal, max_arms=2)
    drive(study, lambda trial: 1)
    study.add_arm("1", config=5)
    assert study.done != reopened
    assert ("1", 5) in [(trial.arm, trial.config) for trial in study.ask_batch(2)]
    with pytest.raises(ga.InputError, match="max_arms"):
        study.add_arm("2")


def test_max_arms_is_the_k_of_the_evidence_level():
    def trials(max_arms):
        return len(drive(new_study(max_arms=max_arms), lambda trial: 1))

    assert trials(100) > trials(1)


def test_trials_carry_their_config_number_and_a_seed_of_their_own():
    trials = ga.Study({"a": 1, "b": 2}, goal=ga.Above(0.5), outcome=ga.Binary(), seed=3).ask_batch(2000)
    assert [trial.id for trial in trials] == list(range(1, 2001))
    assert [trial.index for trial in trials if trial.config == 2] == list(range(1000))
    assert len({trial.seed for trial in trials if 0 <= trial.seed < 2**31}) == 2000


def test_the_seed_decides_the_order_of_ties():
    assert len({new_study(5, seed=seed).ask().arm for seed in range(40)}) == 5


def test_an_interrupt_in_the_middle_of_a_tell_loses_nothing(monkeypatch):
    study = new_study()
    trial = study.ask()

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Engine, "_judge", interrupt)
        with pytest.raises(KeyboardInterrupt):
            study.tell(trial, 1)
    study.tell(trial, 1)
    assert (study.result().trials, study.result().waiting, study.result().pending) == (1, 0, 0)


def test_threads_can_share_a_study():
    study = new_study(3, stopping="none")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: study.tell(study.ask(), 1), range(500)))
    assert (study.result().trials, study.result().waiting) == (500, 0)


def test_a_result_is_a_snapshot_that_pickles_and_has_no_truth_value():
    study = new_study()
    study.record("0", [1, 0])
    result = study.result()
    study.record("0", [1] * 50)
    assert pickle.loads(pickle.dumps(result)).arms[0][:3] == ("0", 2, 0.5)
    with pytest.raises(TypeError, match="no truth value"):
        bool(result)
