"""`tell_file` on an evaluation tool's own log, and sheets as a batch API takes and returns them."""

import json

import pytest

import goodarm as ga
from goodarm.tables import Upload

QUESTION = {"goal": ga.Above(0.5), "outcome": ga.Bounded(0, 1), "method": "uniform", "seed": 0}
ITEMS = {f"q{number}": number for number in range(6)}


def inspect_log(model, grades, **spec):
    """`grades` has a letter for each epoch of an item, with E for an error."""

    def sample(id_, epoch, grade):
        ending = {"error": {"message": "overloaded"}} if grade == "E" else {"scores": {"match": {"value": grade}}}
        return {"id": id_, "epoch": epoch, "input": f"Question {id_}", **ending}

    samples = [sample(id_, *each) for id_, own in grades.items() for each in enumerate(own, 1)]
    spec = {"task": "qa", "model": model, "dataset": {"sample_ids": list(grades)}, **spec}
    return Upload("log.json", json.dumps({"status": "success", "eval": spec, "samples": samples}).encode())


def lines(name, rows):
    return Upload(name, "".join(json.dumps(row) + "\n" for row in rows).encode())


def promptfoo_log(prompts, variables):
    def result(test, column, prompt):
        arm = {"provider": {"id": "echo"}, "prompt": {"label": prompt, "raw": prompt}, "promptIdx": column}
        score = {"success": True, "score": (test + 1) / 10, "namedScores": {}}
        return {**arm, **score, "testIdx": test, "vars": variables[test]}

    return lines("out.jsonl", [result(test, *each) for test in range(len(variables)) for each in enumerate(prompts)])


def asked(arms, count, **more):
    study = ga.Study(arms, **{"items": ITEMS} | QUESTION | more)
    return study, study.ask_batch(count)


def results(study):
    return {(arm, item): value for arm, item, value in study.export().select("arm", "item", "value").iter_rows()}


def test_rows_reach_the_trials_of_their_arm_and_item_and_a_second_telling_changes_nothing():
    study, trials = asked(["small", "large"], 4)
    one, two = (trial.item_id for trial in trials if trial.arm == "large")
    log = inspect_log("large", {two: "C", one: "I"})
    assert str(study.tell_file(log)) == "Took 2 new results."
    assert results(study) == {("large", one): 0, ("large", two): 1, ("small", one): None, ("small", two): None}
    assert (str(study.tell_file(log)), len(study.changes())) == ("Took 0 new results (2 already known).", 1)


def test_rows_that_nobody_asked_for_wait_for_a_later_ask():
    study, _ = asked(["large"], 2)
    log = inspect_log("large", dict.fromkeys([*ITEMS, "foreign"], "C"))
    receipt = study.tell_file(log)
    assert (receipt.added, study.result().trials) == (2, 2)
    assert any("Left out 5 samples that nobody has asked for" in note for note in receipt.notes)
    study.ask_batch(3)
    assert (study.tell_file(log).added, study.pending()) == (3, [])


def test_an_error_leaves_its_trial_pending_and_a_rerun_replaces_no_result():
    study, (one, two) = asked(["large"], 2)
    receipt = study.tell_file(inspect_log("large", {one.item_id: "CI", two.item_id: "CE"}, config={"epochs": 2}))
    assert (receipt.added, receipt.empty, study.pending()) == (1, 1, [two])
    receipt = study.tell_file(inspect_log("large", {one.item_id: "CC", two.item_id: "II"}, config={"epochs": 2}))
    assert results(study) == {("large", one.item_id): 0.5, ("large", two.item_id): 0}
    assert any("keeps its first result of trial 1," in note for note in receipt.notes)


def test_an_error_can_be_given_a_score_and_epochs_follow_the_logs_reducer():
    study, (one, two) = asked(["large"], 2)
    config = {"epochs": 2, "epochs_reducer": ["max"]}
    study.tell_file(inspect_log("large", {one.item_id: "IC", two.item_id: "IE"}, config=config), values={"error": 0})
    assert results(study) == {("large", one.item_id): 1, ("large", two.item_id): 0}


@pytest.mark.parametrize(
    ("arms", "spec", "said"),
    [
        ({"old": {"model": "m0"}, "new": {"model": "m1", "top_p": 1}}, {}, {}),
        (["old", "new", "m1"], {"metadata": {"goodarm_arm": "new"}}, {}),
        (["old", "new"], {}, {"arm": "new"}),
    ],
)
def test_an_arm_is_known_by_its_config_the_logs_metadata_or_the_users_word(arms, spec, said):
    study, _ = asked(arms, len(arms))
    study.tell_file(inspect_log("m1", dict.fromkeys(ITEMS, "C"), **spec), **said)
    assert [arm for (arm, _), value in results(study).items() if value] == ["new"]


@pytest.mark.parametrize(
    ("arms", "log", "more", "cause"),
    [
        ({"a": {"model": "m"}, "b": {"model": "m", "top_p": 1}}, inspect_log("m", {"q0": "C"}), {}, "may be"),
        (["a", "b"], inspect_log("m", {"q0": "C"}), {}, "the study's arms are"),
        (["m"], inspect_log("m", {"other": "C"}), {}, "none of the trials"),
        (["m"], inspect_log("m", {"q0": "C"}), {"items": None}, "this study has none"),
        (["echo"], promptfoo_log(["a", "b"], [{"item": "q0"}]), {}, "would be"),
        (["a"], promptfoo_log(["a"], [{"text": "x"}, {"text": "y"}]), {"items": 6}, 'variable named "item"'),
    ],
)
def test_a_log_that_cannot_be_matched_for_sure_is_refused(arms, log, more, cause):
    study, trials = asked(arms, 2, **more)
    with pytest.raises(ga.InputError, match=cause):
        study.tell_file(log)
    assert study.pending() == trials


def test_promptfoo_tests_go_by_their_variable_and_not_by_their_place():
    study, trials = asked(["a", "b"], 4)
    one, two = dict.fromkeys(trial.item_id for trial in trials)
    study.tell_file(promptfoo_log(["b", "a"], [{"item": two}, {"item": one}]))
    assert results(study) == {("a", two): 0.1, ("b", two): 0.1, ("a", one): 0.2, ("b", one): 0.2}


def test_one_filter_of_the_harness_can_be_chosen():
    study, (trial,) = asked(["new"], 1, items=6)
    sample = {"doc_id": trial.item, "filtered_resps": ["4"], "metrics": ["exact_match"]}
    log = lines("s.jsonl", [sample | {"filter": way, "exact_match": way == "loose"} for way in ("strict", "loose")])
    with pytest.raises(ga.InputError, match="filter=loose"):
        study.tell_file(log, arm="new")
    study.tell_file(log, arm="new", where="filter=loose")
    assert results(study) == {("new", trial.item): 1}


def test_json_lines_keep_their_types_and_come_back_under_a_batch_apis_custom_id(tmp_path):
    config = {"temperature": 0.7, "stop": ["."], "stream": False}
    study = ga.Study({"a": config}, items={10: "x", 20: "y", 30: "z"}, **QUESTION)
    trials = study.ask_batch(3, out=tmp_path / "round.jsonl")
    requests = [*map(json.loads, (tmp_path / "round.jsonl").read_text().splitlines())]
    assert [{key: row[key] for key in ("id", "item", *config)} for row in requests] == [
        {"id": trial.id, "item": trial.item_id, **config} for trial in trials
    ]
    assert study.tell_file(lines("filled.jsonl", [requests[0] | {"result": 1}, *requests[1:]])).added == 1
    answers = [{"id": f"request_{id_}", "custom_id": str(id_), "result": id_ / 10} for id_ in (3, 2)]
    assert study.tell_file(lines("answers.jsonl", answers)).added == 2
    assert study.export()["value"].to_list() == [1, 0.2, 0.3]
