"""Guards in a study, its storage, its files and a finished table."""

import pickle
import random
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import goodarm as ga

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")

ARMS = {"old": (0.3, 0.05), "dirty": (0.95, 0.8), "clean": (0.85, 0.02), "poor": (0.1, 0.02)}
LIMIT = {"errors": (ga.Below(0.35), ga.Binary())}
AGAINST = {"errors": (ga.Beats("old", by=-0.3, minimize=True), ga.Binary())}
GOALS = [ga.Above(0.5), ga.Beats("old"), ga.NearBest(0.05)]
LOGS = Path(__file__).parents[1] / "tables" / "logs"


def score(trial):
    rng, (rate, errors) = random.Random(trial.seed), ARMS[trial.arm]
    return ga.Score(rng.random() < rate, guards={"errors": rng.random() < errors})


def study_of(goal=GOALS[0], guards=LIMIT, arms=ARMS, **settings):
    return ga.Study(list(arms), goal=goal, outcome=ga.Binary(), guards=guards, seed=1, **settings)


def play(study, batches, size=1):
    trials = []
    for _ in range(batches):
        batch = study.ask_batch(size)
        study.tell_batch((trial, score(trial)) for trial in batch)
        trials += [(trial.arm, trial.item_id) for trial in batch]
    return trials


def table(rows=150):
    rng = np.random.default_rng(0)
    cells = [(arm, item, *(1 * (rng.random(2) < rates))) for arm, rates in ARMS.items() for item in range(rows)]
    return pl.DataFrame(cells, ["arm", "item", "y", "errors"], orient="row")


@pytest.mark.parametrize("design", [{}, {"items": 400}, {"blocks": 8}], ids=str)
@pytest.mark.parametrize("guards", [LIMIT, AGAINST], ids=["limit", "control"])
@pytest.mark.parametrize("goal", GOALS, ids=str)
def test_the_arm_that_is_best_on_the_goal_is_passed_over_if_it_fails_a_guard(goal, guards, design):
    result = ga.find(score, list(ARMS), goal=goal, outcome=ga.Binary(), guards=guards, seed=1, budget=2000, **design)
    assert (result.arm, result.proven) == ("clean", True)
    assert 'passes the guard "errors"' in result.sentence
    assert "clean" in result.guards["errors"].passed
    assert result.row("dirty").trials < 80


@pytest.mark.parametrize("goal", GOALS, ids=str)
def test_none_names_the_guard_that_an_arm_failed(goal):
    arms = ["dirty"] if goal.ranks else ["old", "dirty"]
    result = ga.find(score, arms, goal=goal, outcome=ga.Binary(), guards=LIMIT, seed=1)
    assert (result.verdict, result.withheld, result.good) == ("none", None, [])
    assert '"dirty" failed the guard "errors".' in result.sentence
    assert result.guards["errors"].row("dirty").low >= 0.35
    assert pickle.loads(pickle.dumps(result)).to_dict()["guards"] == result.to_dict()["guards"]


def test_all_arms_are_labelled_or_the_cheapest_is_found():
    settings = {"outcome": ga.Binary(), "guards": LIMIT, "seed": 1}
    result = ga.find(score, list(ARMS), goal=ga.Above(0.6, label_all=True), **settings)
    assert (result.good, result.bad) == (["clean"], ["old", "dirty", "poor"])
    result = ga.find(score, list(ARMS), goal=ga.Above(0.6, cheapest=True), costs=[4, 1, 3, 2], **settings)
    assert (result.arm, result.bad) == ("clean", ["dirty", "poor"])


@pytest.mark.parametrize("goal", [ga.Above(0.5), ga.NearBest(0.3)], ids=str)
def test_among_many_arms_one_that_fails_a_guard_is_left_alone(goal):
    def evaluate(trial):
        is_clean = trial.config == {"a": 2, "b": 3}
        return ga.Score(is_clean or trial.config["a"] == 0, guards={"errors": trial.config["a"] == 0})

    asked = []
    study = ga.Study(ga.grid(a=range(5), b=range(6)), goal=goal, outcome=ga.Binary(), guards=LIMIT, seed=0)
    while not study.done:
        failed = study.result().guards["errors"].failed if len(asked) % 10 == 0 else []
        asked.append(trial := study.ask())
        assert trial.arm not in failed
        study.tell(trial, evaluate(trial))
    assert study.result().arm == "2 / 3"


@pytest.mark.parametrize("design", [{}, {"items": 200}, {"blocks": 6}], ids=str)
@pytest.mark.parametrize("goal", GOALS, ids=str)
def test_a_stored_study_goes_on_as_a_live_one_does(goal, design, tmp_path):
    studies = [study_of(goal, AGAINST, storage=place, **design) for place in (None, tmp_path / "s.db")]
    for study in studies:
        first = study.ask_batch(6)
        study.fail(first[0])
        study.cancel(first[1])
        study.tell_batch((trial, score(trial)) for trial in first[2:])
        play(study, 3, 6)
    studies[1].close()
    with study_of(goal, AGAINST, storage=tmp_path / "s.db", resume=True, **design) as resumed:
        assert play(resumed, 3, 6) == play(studies[0], 3, 6)
        assert resumed.result() == studies[0].result()
    with pytest.raises(ga.InputError, match='the guard "errors"'):
        study_of(goal, LIMIT, storage=tmp_path / "s.db", resume=True, **design)


def test_a_correction_of_a_guard_withdraws_the_verdict_and_keeps_the_value():
    study = study_of(arms=["clean"])
    while not study.done:
        study.tell(study.ask(), ga.Score(1, guards={"errors": 0}))
    for id_ in (1, 2, 3):
        study.amend(id_, ga.Score(1, guards={"errors": 1}))
    assert study.result().verdict == "undecided"
    assert study.export()["errors"].to_list()[:4] == [1, 1, 1, 0]


def test_arms_are_added_and_retired():
    study = study_of(guards=AGAINST, arms=["old", "dirty", "poor"], max_arms=4)
    play(study, 20)
    study.add_arm("clean")
    study.retire("dirty")
    with pytest.raises(ga.InputError, match="control"):
        study.retire("old")
    while not study.done:
        play(study, 1, 4)
    result = study.result()
    assert result.arm == "clean"
    assert result.guards["errors"].row("dirty").mean > 0.4


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (1, 'lacks its "errors"'),
        (ga.Score(1, guards={"errors": 0.5}), '"errors"'),
        (ga.Score(1, guards=[1]), "mapping"),
    ],
)
def test_a_result_needs_a_possible_number_for_each_guard(given, words):
    study = study_of()
    with pytest.raises(ga.InputError, match=words):
        study.tell(study.ask(), given)
    assert study.result().trials == 0


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"guards": [1]}, "Give a mapping"),
        ({"guards": {"a": ga.Below(1)}}, "not a goal and an outcome"),
        ({"guards": {"a": (ga.NearBest(1), ga.Normal())}}, "whether one arm passes"),
        ({"guards": {"a": (ga.Below(2), ga.Binary())}}, 'The guard "a": The threshold'),
        ({"guards": {"a": (ga.Beats("none"), ga.Binary())}}, "none of the arms"),
        ({"guards": {"a": (ga.Below(2), ga.Normal())}, "items": 10}, "cannot leave a range"),
        ({"guards": AGAINST, "goal": ga.Beats("poor")}, "two controls"),
        ({"goal": ga.NearBest(0.1, top=2)}, "only one arm"),
        ({"method": "hdoc"}, "steers by one metric"),
        ({"stopping": "glr"}, "for one metric"),
    ],
)
def test_what_has_no_proof_is_refused(settings, words):
    with pytest.raises(ga.InputError, match=words):
        study_of(**settings)


def test_a_sheet_an_upload_the_export_and_the_report_carry_the_guard(tmp_path):
    study = study_of()
    trials = study.ask_batch(2)
    sheet = pl.DataFrame({"id": [each.id for each in trials], "result": [1, 0], "errors": ["no", "yes"]})
    with pytest.raises(ga.InputError, match="errors"):
        study.tell_file(sheet.with_columns(errors=pl.Series([0, 7])))
    study.tell_file(sheet)
    study.record_file(table().drop("item"), arm_column="arm", value_column="y", new=True)
    assert study.export()["errors"].to_list() == [0, 1, *table()["errors"]]
    study.export().write_csv(tmp_path / "all.csv")
    again = ga.analyze(
        tmp_path / "all.csv", goal=GOALS[0], outcome=ga.Binary(), guards=LIMIT, value_column="value", arm_column="arm"
    )
    assert again.guards["errors"].failed == study.result().guards["errors"].failed == ["dirty"]
    assert "Guard errors" in study.result()._repr_html_()


@pytest.mark.parametrize(
    "how", [{"ignore": "item"}, {"ignore": "item", "final": True}, {"item_column": "item"}], ids=str
)
@pytest.mark.parametrize("guards", [LIMIT, AGAINST], ids=["limit", "control"])
@pytest.mark.parametrize("goal", GOALS, ids=str)
def test_a_table_is_weighed_with_its_guards(goal, guards, how):
    result = ga.analyze(
        table(), goal=goal, outcome=ga.Binary(), guards=guards, arm_column="arm", value_column="y", **how
    )
    assert (result.arm, result.good, result.guards["errors"].failed) == ("clean", ["clean"], ["dirty"])
    assert result.guards["errors"].row("dirty").mean == pytest.approx(table().filter(arm="dirty")["errors"].mean())
    assert 'Guard "errors"' in str(result)


def test_a_units_rows_make_one_result_on_a_guard_too():
    rows = table().with_columns(item=pl.col("item") // 2)
    columns = {"arm_column": "arm", "value_column": "y", "unit_column": "item"}
    result = ga.analyze(rows, goal=GOALS[1], outcome=ga.Binary(), guards=LIMIT, **columns)
    dirty = result.guards["errors"].row("dirty")
    assert (result.arm, dirty.trials) == ("clean", 75)
    assert dirty.mean == pytest.approx(rows.filter(arm="dirty")["errors"].mean())


def test_later_results_that_contradict_a_guard_withhold_the_verdict():
    study = study_of(arms=["a"])
    study.record("a", [ga.Score(1, guards={"errors": 0})] * 30)
    assert study.result().arm == "a"
    study.record("a", [ga.Score(1, guards={"errors": 1})] * 300)
    assert "later ones contradict it" in study.result().withheld


def test_a_guard_whose_premise_fails_withholds_the_verdict():
    rng = np.random.default_rng(0)
    rows = pl.DataFrame({"arm": ["a"] * 200, "y": [1] * 200, "seconds": rng.normal(1, 5, 200)})
    guards = {"seconds": (ga.Below(3), ga.Normal(0.1))}
    result = ga.analyze(rows, goal=GOALS[0], outcome=ga.Binary(), guards=guards, arm_column="arm", value_column="y")
    assert result.withheld.startswith('On the guard "seconds"')
    assert (result.verdict, result.guards["seconds"].passed) == ("undecided", [])


@pytest.mark.parametrize(
    "guard",
    [
        (ga.Below(3), ga.Quantile(0.9)),
        (ga.Beats("old", by=-0.5, relative=True, minimize=True), ga.Quantile(0.5)),
        (ga.Below(3), ga.Number()),
        (ga.Below(3), ga.Normal()),
    ],
    ids=str,
)
def test_any_outcome_serves_as_a_guard(guard):
    def evaluate(trial):
        seconds = random.Random(trial.seed).gauss(6 if trial.arm == "dirty" else 1, 0.2)
        return ga.Score(trial.arm in ("dirty", "clean"), guards={"seconds": seconds})

    settings = {"goal": GOALS[0], "outcome": ga.Binary(), "guards": {"seconds": guard}, "budget": 2000, "seed": 0}
    result = ga.find(evaluate, list(ARMS), **settings)
    assert result.arm == "clean"
    assert result.guards["seconds"].row("clean").mean == pytest.approx(1, abs=0.4)


@pytest.mark.parametrize(
    ("file", "column"),
    [("inspect_max.eval", "time"), *(("promptfoo/graders.json", each) for each in ("time", "tokens", "cost"))],
)
def test_an_evaluation_tools_usage_can_be_a_guard(file, column):
    outcome, settings = ga.Bounded(0, 1e6), {"goal": ga.Above(0.5), "outcome": ga.Bounded(0, 1)}
    alone = ga.analyze(LOGS / file, goal=ga.Below(1000), outcome=outcome, value_column=column)
    result = ga.analyze(LOGS / file, guards={column: (ga.Below(1000), outcome)}, **settings)
    assert [arm.mean for arm in result.guards[column].arms] == pytest.approx([arm.mean for arm in alone.arms])
