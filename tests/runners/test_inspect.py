"""`find_with_inspect`, against the real package and its mock model."""

import doctest
import importlib.util
import signal
import subprocess
import sys
import warnings
from collections import Counter
from types import SimpleNamespace

import pytest

import goodarm as ga
from goodarm.runners import retries
from goodarm.runners.inspecting import find
from tests.support.ci import lacking

GATE = {"goal": ga.Beats("old"), "outcome": ga.Binary(), "seed": 0}
ARMS = {"old": {"system_message": "wrong"}, "new": {"system_message": "right"}}
NOTEBOOK = """
import asyncio, importlib.machinery, sys, types
import goodarm as ga, inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes

kernel = types.SimpleNamespace(config={"IPKernelApp": {}})
sys.modules["IPython"] = types.SimpleNamespace(get_ipython=lambda: kernel)
sys.modules["ipywidgets"] = types.SimpleNamespace(__spec__=importlib.machinery.ModuleSpec("ipywidgets", None))

async def cell():
    task = inspect_ai.Task([Sample("q", target="a")], solver=[], scorer=includes())
    return ga.find_with_inspect(task, ["mockllm/a", "mockllm/b"], goal=ga.NearBest(0.1), outcome=ga.Binary())

print(asyncio.run(cell()).trials)
"""
slow = pytest.mark.slow


def answer(messages, *_):
    """Echo the question if told to be right. A reply that states its usage needs no tokenizer, which is a download."""
    from inspect_ai.model import ModelOutput, ModelUsage

    world = sys.modules["mock_world"]  # out of the sight of a cache
    told, question = messages[0].text, messages[-1].text
    world.calls[told, question] += 1
    output = ModelOutput.from_content("mockllm", world.reply(told, question, world.calls[told, question]))
    output.usage = ModelUsage(input_tokens=len(told), output_tokens=1, total_tokens=len(told) + 1, total_cost=0.25)
    return output


def echo(count=200, prefix="q", **settings):
    from inspect_ai import Task
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ChatMessageUser, get_model
    from inspect_ai.scorer import includes

    samples = [Sample([ChatMessageUser(content=f"{prefix}{n}.")], target=f"{prefix}{n}.") for n in range(count)]
    return Task(samples, model=get_model("mockllm/model", custom_outputs=answer), **{"scorer": includes(), **settings})


@pytest.fixture
def world(monkeypatch, tmp_path):
    if importlib.util.find_spec("inspect_ai") is None:
        lacking("Inspect is not installed")
    world = SimpleNamespace(calls=Counter(), reply=lambda told, question, _: question if "right" in told else "no")
    monkeypatch.setitem(sys.modules, "mock_world", world)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.delenv("INSPECT_LOG_DIR", raising=False)
    monkeypatch.delenv("INSPECT_EVAL_MODEL", raising=False)
    monkeypatch.setattr(retries, "FIRST_WAIT_SECONDS", 0)
    return world


def exported():
    with ga.Study.open("s.db") as study:
        return study.export()


def few(task, arms=ARMS, **more):
    """Run four trials, which prove nothing."""
    with ignoring():
        return ga.find_with_inspect(task, arms, **GATE | {"budget": 4} | more)


def ignoring():
    return warnings.catch_warnings(action="ignore", category=ga.GoodarmWarning)


def test_without_inspect_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "inspect_ai", None)
    with pytest.raises(ga.InputError, match=r"\[inspect\]"):
        ga.find_with_inspect(None, ["a", "b"], **GATE)


@slow
def test_its_example(world):
    assert doctest.testmod(find) == (0, 12)


@slow
def test_a_clear_gain_takes_one_small_batch_and_leaves_logs_that_both_tools_read(world, tmp_path):
    from inspect_ai.log import list_eval_logs, read_eval_log

    result = ga.find_with_inspect(task := echo(), ARMS, **GATE)
    assert (result.arm, result.trials, world.calls.total(), len(world.calls)) == ("new", 32, 32, 32)
    logs = {log.eval.metadata["goodarm_arm"]: log for log in map(read_eval_log, list_eval_logs("logs"))}
    assert {arm: log.results.scores[0].metrics["accuracy"].value for arm, log in logs.items()} == {"old": 0, "new": 1}
    assert all(sample.target == f"q{sample.id - 1}." for sample in logs["new"].samples)
    with ignoring():
        read = ga.analyze(sorted((tmp_path / "logs").iterdir()), goal=ga.Beats("old"), outcome=ga.Binary())
    assert {arm.arm: (arm.trials, arm.mean) for arm in read.arms} == {"old": (16, 0), "new": (16, 1)}
    assert (len(task.dataset), task.dataset[0].id, task.config.system_message) == (200, None, None)


@slow
def test_an_arm_is_a_model_a_solver_or_the_arguments_of_a_task(world):
    from inspect_ai.model import GenerateConfig, get_model
    from inspect_ai.solver import generate, system_message

    def task(prefix="q"):
        return echo(20, prefix)

    arms = {
        "old": get_model("mockllm/model", custom_outputs=answer, config=GenerateConfig(system_message="model")),
        "solver": [system_message("solver"), generate()],
        "arguments": {"prefix": "other", "system_message": "arguments"},
    }
    few(task, arms, budget=3)
    assert {(told, question.rstrip(".0123456789")) for told, question in world.calls} == {
        ("model", "q"),
        ("solver", "q"),
        ("arguments", "other"),
    }


@slow
@pytest.mark.parametrize(("reducer", "score"), [(None, 0.25), ("max", 1), ("pass_at_2", 0.5)])
def test_epochs_are_one_trial_under_the_tasks_reducer(world, reducer, score):
    from inspect_ai import Epochs

    world.reply = lambda told, question, call: question if call == 1 else "no"
    result = few(echo(epochs=Epochs(4, reducer)), outcome=ga.Bounded(0, 1), budget=2)
    assert ([arm.mean for arm in result.arms], world.calls.total(), result.cost) == ([score] * 2, 8, 2)


@slow
def test_an_error_in_one_epoch_fails_its_trial_and_a_resume_runs_that_alone(world):
    def reply(told, question, call):
        if told == "right" and not broken:
            broken.append(question)
            raise ValueError("overloaded")
        return question

    world.reply, broken, stored = reply, [], {"storage": "s.db", "resume": True, "options": {"epochs": 2}}
    with pytest.raises(ga.TrialError, match=r"\.eval ended in ValueError\('overloaded'\)"):
        few(echo(), **stored)
    assert sorted(exported()["status"]) == ["pending", "told", "told", "told"]
    world.calls.clear()
    assert few(echo(), **stored).trials == 4
    assert world.calls == {("right", broken[0]): 2}
    with pytest.raises(ga.InputError, match="config"):
        few(echo(), **stored | {"options": {"epochs": 3}})


@slow
def test_a_retry_runs_only_the_samples_that_failed(world):
    world.reply = lambda told, question, call: 1 / 0 if (told, call) == ("right", 1) else question
    assert few(echo(), retries=1).trials == 4
    assert sorted((told, calls) for (told, _), calls in world.calls.items()) == [("right", 2)] * 2 + [("wrong", 1)] * 2


@slow
@pytest.mark.parametrize(
    ("score", "cause"), [({"value": "I", "reason": "grader_failed"}, "no grade"), ({"value": "B"}, "neither a number")]
)
def test_a_score_that_is_no_grade_is_not_counted_as_wrong(world, score, cause):
    from inspect_ai.scorer import Score, scorer

    @scorer(metrics=[])
    def grader():
        async def grade(state, target):
            return Score(**score)

        return grade

    with pytest.raises(ga.TrialError, match=cause):
        few(echo(scorer=grader()), budget=2)


@slow
def test_time_tokens_cost_and_other_scores_are_guards(world):
    from inspect_ai.scorer import includes, match

    guards = {name: (ga.Below(500), ga.Bounded(0, 1000)) for name in ("time", "tokens", "cost", "match")}
    few(echo(scorer=[includes(), match()]), scorer="includes", guards=guards, storage="s.db")
    rows = exported()
    assert {*rows.select("arm", "tokens", "result.cost", "match").rows()} == {("old", 6, 0.25, 0), ("new", 6, 0.25, 1)}
    assert rows["time"].min() > 0


@slow
def test_ctrl_c_keeps_the_samples_that_had_finished(world):
    def reply(told, question, call):
        if world.calls.total() == 3:
            signal.raise_signal(signal.SIGINT)
        return question

    world.reply = reply
    with pytest.warns(ga.GoodarmWarning, match="Interrupted"):
        ga.find_with_inspect(echo(), ARMS, options={"max_samples": 1}, storage="s.db", **GATE)
    statuses = Counter(exported()["status"])
    assert (statuses["told"] in (2, 3), statuses["told"] + statuses["pending"]) == (True, 32)


@slow
def test_it_runs_in_a_notebook_whose_loop_is_running(world):
    # Inspect patches asyncio for good once it has seen a kernel.
    finished = subprocess.run([sys.executable, "-c", NOTEBOOK], capture_output=True, text=True, check=False)
    assert finished.stdout.split()[-1:] == ["2"], finished.stderr


@slow
def test_a_cache_spares_the_unchanged_arm(world):
    few(echo(2), cache="scores.db")
    world.calls.clear()
    result = few(echo(2), ARMS | {"new": {"system_message": "right again"}}, cache="scores.db")
    assert ({told for told, _ in world.calls}, result.cached, result.ran) == ({"right again"}, 2, 2)


def keys(task, arms=ARMS, *, is_cached=True, **options):
    from goodarm.runners.inspecting.arms import Setup
    from goodarm.runners.inspecting.contents import described

    configs, items = described(Setup.of(task, arms, None, options), None, is_cached=is_cached)
    return configs["new"], items[1]


@slow
@pytest.mark.parametrize("is_cached", [True, False])
def test_a_score_is_known_by_all_that_bears_on_it_and_by_nothing_else(world, is_cached):
    from inspect_ai import Epochs
    from inspect_ai.model import get_model
    from inspect_ai.scorer import includes, model_graded_qa
    from inspect_ai.solver import generate, solver, system_message

    @solver
    def saying(word):
        async def solve(state, generate):
            state.output.completion = word
            return state

        return solve

    def all_keys():
        changes = [
            {},
            {"prefix": "other"},
            *({"solver": [system_message(word), generate()]} for word in "ab"),
            *({"solver": [saying(word), generate()]} for word in "ab"),
            {"scorer": includes(ignore_case=False)},
            *({"scorer": model_graded_qa(model=get_model(f"mockllm/{name}", memoize=False))} for name in "ab"),
            *(
                {"epochs": epochs}
                for epochs in (2, 3, Epochs(2, "max"), Epochs(2, "pass_at_1"), Epochs(2, "pass_at_2"))
            ),
            {"token_limit": 9},
        ]
        found = [keys(echo(3, **change), is_cached=is_cached) for change in changes]
        found += [keys(echo(3), is_cached=is_cached, temperature=heat) for heat in (0, 1)]
        found += [keys(echo, {"old": {}, "new": {"prefix": prefix}}, is_cached=is_cached) for prefix in "ab"]
        return [*map(repr, found)]

    first = all_keys()
    assert (len(set(first)), all_keys()) == (len(first), first)
    assert repr(keys(echo(9, tags=["x"]), is_cached=is_cached, max_connections=3, display="plain")) == first[0]


@slow
@pytest.mark.parametrize(
    ("settings", "arms", "more", "cause"),
    [
        ({}, {"old": {}, "new": {"temprature": 1}}, {}, "temperature"),
        ({}, ARMS, {"options": {"limit": 5}}, "chooses the samples"),
        ({}, {"old": {}, "new": 3}, {}, "a model, a solver"),
        ({"scorer": None}, ARMS, {}, "no scorer"),
        (None, {"old": {"count": 5}, "new": {"count": 6}}, {}, "has the sample 6"),
    ],
)
def test_what_cannot_be_run_is_refused_before_any_call(world, settings, arms, more, cause):
    with pytest.raises(ga.InputError, match=cause):
        few(echo if settings is None else echo(**settings), arms, **more)
    assert not world.calls


@slow
def test_each_subject_in_the_samples_metadata_counts_the_same(world):
    task = echo(4)
    for sample, subject in zip(task.dataset, ["law", "law", "law", "art"], strict=True):
        sample.metadata = {"subject": subject}
    world.reply = lambda told, question, _: question if question == "q3." else "no"
    result = few(task, macro="metadata.subject", budget=8)
    assert [arm.mean for arm in result.arms] == [0.5, 0.5]
