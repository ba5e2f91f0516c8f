"""What every storage promises. A stored study is opened afresh wherever `again` is called."""

import json
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

import goodarm as ga
from goodarm.study.log import journal
from goodarm.study.log.formats import FORMAT
from tests.support.postgres import run_sql
from tests.support.storage import new_study, play, refused, told, value_of

pytestmark = pytest.mark.filterwarnings("ignore:The study has its verdict")


@pytest.fixture
def again(storage):
    def reopened(study):
        study.close()
        return study if storage is None else ga.Study.open(storage)

    return reopened


def test_rule_1_nothing_told_is_lost_and_a_correction_can_withdraw_a_verdict(storage, again):
    study = new_study(storage, ["a"], outcome=ga.Binary())
    while not study.done:
        study.tell(last := study.ask(), 1)
    study = again(study)
    assert (study.result().verdict, study.result().trials) == ("found", last.id)
    study.amend(1, 0)
    study = again(study)
    assert study.result().verdict == "undecided"
    assert study.export()["value"].to_list() == [0] + [1] * (last.id - 1)
    assert study.export()["amended_from"][0] == 1


def test_rule_2_a_batch_is_one_look(storage, again):
    study, sorted_values = new_study(storage, ["a"]), [1] * 30 + [0] * 30
    study.tell_batch(zip(study.ask_batch(60), sorted_values, strict=True))
    study.record("a", sorted_values)
    result = again(study).result()
    assert (result.verdict, result.trials) == ("undecided", 120)


def test_rule_3_early_results_wait_for_the_trial_before_them(storage, again):
    study = new_study(storage, ["a"])
    slow, *fast = study.ask_batch(30)
    study.tell_batch((trial, 1) for trial in fast)
    study.record("a", [1, 1])
    study = again(study)
    assert (study.result().verdict, study.result().waiting, study.result().blocking) == ("undecided", 31, [1])
    study.cancel(slow)
    assert again(study).result().verdict == "found"


def test_rule_4_a_verdict_stays_until_it_is_contradicted(storage, again):
    study = new_study(storage)
    study.record("b", [1] * 40)
    study = again(study)
    assert (study.result().verdict, study.result().arm) == ("found", "b")
    study.record("b", [0] * 900)
    study = again(study)
    assert (study.result().verdict, study.result().arm, study.result().contradicted) == ("undecided", None, True)
    assert '"b" is above 0.5, and later ones contradict it' in study.result().withheld
    with pytest.warns(ga.GoodarmWarning, match="has its verdict"):
        study.ask()


def test_rule_5_pending_trials_steer_the_next_ask(storage, again):
    study, trials = new_study(storage), []
    for _ in range(9):
        study = again(study)
        trials.append(study.ask())
    assert Counter(trial.arm for trial in trials) == {"a": 3, "b": 3, "c": 3}
    assert again(study).pending() == trials


def test_rule_6_telling_twice_is_safe(storage, again):
    study = new_study(storage)
    study.tell(trial := study.ask(), 0.1 + 0.2)
    study = again(study)
    study.tell(trial, 0.1 + 0.2)
    with refused("amend", ga.InputError):
        study.tell(trial, 0.3)
    assert again(study).export()["value"].to_list() == [0.1 + 0.2]


def test_rule_7_bad_input_changes_nothing(storage, again):
    study = new_study(storage)
    study.ask_batch(2)
    for bad in ((2, float("nan")), (2, 1.5), (3, 1)):
        with refused("Row 2", ga.InputError):
            study.tell_batch([(1, 1), bad])
    with refused('Did you mean "a"', ga.InputError):
        study.record("A", [1])
    for result in (study.result(), again(study).result()):
        assert (result.trials, result.pending) == (0, 2)


@pytest.mark.parametrize(
    ("method", "goal", "steps"),
    [("murphy", ga.Above(0.5), 100), ("t3c", ga.NearBest(0.05), 30), ("eb-tc", ga.NearBest(0.05), 30)],
)
@pytest.mark.slow
def test_rule_8_restarts_do_not_change_the_trials(storage, again, monkeypatch, method, goal, steps):
    monkeypatch.setattr(journal, "_SNAPSHOT_EVERY", 25)

    def history(study, restart):
        rng, trials, pending = random.Random(0), [], []
        for step in range(steps):
            study = restart(study)
            trials += (batch := study.ask_batch(rng.randint(1, 3)))
            pending += batch
            trial = pending.pop(rng.randrange(len(pending)))
            rng.choice([study.fail, study.cancel, *[lambda t, s=study: s.tell(t, value_of(t.id))] * 6])(trial)
            if step % 13 == 12:
                study.amend(trial, 0.5)
                study.record("b", [0.25, 0.75])
            if step == 20:
                study.add_arm("d")
        return trials, study.result().to_dict()

    settings = {"method": method, "goal": goal, "max_arms": 4, "outcome": ga.Normal(0.5)}
    assert history(new_study(storage, **settings), again) == history(new_study(None, **settings), lambda study: study)


def test_names_and_configs_come_back_as_they_were(storage, again):
    arms = {"it's; --": {"t": [1, 0.1]}, "%s :x ?": "\0\ud800", "Ω 🧪": None}
    assert {trial.arm: trial.config for trial in again(new_study(storage, arms)).ask_batch(3)} == arms


def test_a_used_up_budget_can_be_raised_and_arms_added(storage, again):
    study = again(play(new_study(storage, budget=3, max_arms=4), 3))
    with refused("budget of 3", ga.BudgetError):
        study.ask()
    study.set_budget(7)
    study.add_arm("d", config=[5])
    trials = again(study).ask_batch(10)
    assert len(trials) == 4
    assert ("d", [5]) in [(trial.arm, trial.config) for trial in trials]


def test_threads_can_share_a_study(storage, again):
    study = new_study(storage, stopping="none")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(play, [study] * 6, [10] * 6))
    assert again(study).export()["value"].to_list() == [value_of(id_) for id_ in range(1, 61)]


def test_a_study_is_never_overwritten(database):
    play(new_study(database), 2)
    before = run_sql(database, "SELECT * FROM {log} ORDER BY position")
    with refused("already holds a study.*resume", ga.InputError):
        new_study(database)
    new_study(database, resume=True).amend(1, 0)
    assert run_sql(database, "SELECT * FROM {log} ORDER BY position")[:-1] == before


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"arms": ["a", "b", "z"]}, '"z" is new'),
        ({"arms": ["a", "b"]}, '"c" is missing'),
        ({"arms": {"a": 1, "b": 5, "c": 3}}, 'config of "b"'),
        ({"goal": ga.Above(0.6), "seed": 1}, r"the goal .*0\.5.*0\.6.*; the seed \(0 there, 1 here\)"),
        ({"outcome": ga.Binary()}, "the outcome"),
        ({"method": "uniform"}, "the method"),
        ({"confidence": 0.9}, "confidence"),
        ({"budget": 5}, r"the budget \(9 there, 5 here\)"),
        ({"max_arms": 8}, "max_arms"),
    ],
)
def test_resuming_with_other_settings_says_which_differ(database, changes, message):
    settings = {"arms": {"a": 1, "b": 2, "c": 3}, "budget": 9}
    new_study(database, **settings)
    with refused(message, ga.InputError):
        new_study(database, resume=True, **{**settings, "budget": 20, **changes})
    assert len(run_sql(database, "SELECT * FROM {log}")) == 1


def test_resuming_accepts_a_larger_budget_and_the_first_or_the_present_arms(database):
    play(new_study(database, budget=2, max_arms=4, resume=True), 2).add_arm("d")
    assert len(new_study(database, budget=5, resume=True).ask_batch(9)) == 3
    assert len(new_study(database, list("abcd"), budget=6, resume=True).ask_batch(9)) == 1


def test_opening_where_there_is_no_study_makes_none(database):
    for _ in range(2):
        with refused("There is no study", ga.InputError):
            ga.Study.open(database)


def test_a_newer_format_is_refused(database):
    new_study(database)
    run_sql(database, f"UPDATE {{log}} SET body = '{json.dumps({'format': FORMAT + 1})}'")
    for opening in (ga.Study.open, lambda place: new_study(place, resume=True)):
        with refused(f"format {FORMAT + 1}.*Upgrade"):
            opening(database)


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM {log} WHERE position = 0",
        "DELETE FROM {log} WHERE position = 2",
        "UPDATE {log} SET body = 'nonsense' WHERE position = 2",
        "UPDATE {log} SET body = '{}' WHERE position = 2",
        "UPDATE {log} SET kind = 'new' WHERE position = 2",
    ],
)
def test_a_damaged_log_is_refused(database, damage):
    play(new_study(database), 3)
    run_sql(database, damage)
    with refused("(?i)restore it"):
        ga.Study.open(database)


def test_a_damaged_snapshot_is_ignored(database):
    study = new_study(database)
    study.record("a", [0.25] * 2000)
    assert run_sql(database, "UPDATE {snapshot} SET data = substr(data, 1, 500) RETURNING length") == [(2,)]
    assert ga.Study.open(database).result().to_dict() == study.result().to_dict()


@pytest.mark.parametrize("trials", [1, 3, 5])
def test_a_study_never_writes_into_another_that_took_its_place(database, trials):
    study = play(new_study(database), 3)
    run_sql(database, "DROP TABLE {log}")
    run_sql(database, "DROP TABLE {snapshot}")
    play(new_study(database, seed=1), trials)
    for _ in range(2):
        with refused("replaced"):
            study.record("a", [1])
    assert len(told(database)) == trials
