"""`find_with_inspect`: a search whose trials are the samples of an Inspect task."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from goodarm.errors import missing_extra
from goodarm.goals.guards import checked_guards
from goodarm.runners.find import concluded, search

if TYPE_CHECKING:
    from goodarm.costs import Costs
    from goodarm.goals import Goal
    from goodarm.goals.guards import Guards
    from goodarm.outcomes import Outcome
    from goodarm.results import Result

_FIRST_BATCH = 32  # about what a clear gain takes
_FIRST_FOR_AN_ARM = 4


def find_with_inspect(
    task: Any,
    arms: Iterable[Any] | Mapping[str, Any],
    *,
    goal: Goal,
    outcome: Outcome,
    model: Any = None,
    scorer: str | None = None,
    options: Mapping[str, Any] | None = None,
    log_dir: str | os.PathLike[str] | None = None,
    batch: int = 1000,
    guards: Guards = None,
    generalize: bool | None = None,
    weights: Iterable[float] | Mapping[Any, float] | None = None,
    weight_column: str | None = None,
    macro: str | None = None,
    cache: str | os.PathLike[str] | None = None,
    depends: Any = None,
    costs: Costs = None,
    max_cost: float | None = None,
    confidence: float | None = None,
    delta: float | None = None,
    budget: int | None = None,
    storage: str | os.PathLike[str] | None = None,
    resume: bool = False,
    seed: int | None = None,
    retries: int = 0,
    on_failure: str | float = "stop",
    progress: bool | None = None,
) -> Result:
    """Do as `find` does, with Inspect running only those samples of a task that the search needs.

    A trial is one arm on one sample, with all its epochs. Each batch leaves an ordinary log for each of its arms.

    Args:
        task: An Inspect `Task`, or a function that returns one.
        arms: Models, or a mapping from each arm's name to a model, a solver, a `Task` or a mapping of settings. A
            setting is an argument of the task's function, or else of `task_with`, or else of `GenerateConfig`.
        model: The model of the arms that name none. By default the task's, or `INSPECT_EVAL_MODEL`.
        scorer: The name of the score that the goal speaks of, if the task has several.
        options: Settings that all arms share, such as `epochs`, and further arguments of Inspect's `eval`.
        log_dir: Where the logs go. By default where Inspect puts them.
        batch: The most trials in one call of Inspect. Batches start small, and grow with the search.
        guards: As for `Study`. Each is named for another score, or is "time", "tokens" or "cost".
        weight_column, macro: As for `Study`. A sample's field is named as in "metadata.subject".
        goal, outcome, generalize, weights, cache, depends, costs, max_cost, confidence, delta: As for `find`.
        budget, storage, resume, seed, retries, on_failure, progress: As for `find`.

    >>> import tempfile
    >>> import goodarm as ga
    >>> from inspect_ai import Task
    >>> from inspect_ai.dataset import Sample
    >>> from inspect_ai.scorer import includes
    >>> from inspect_ai.solver import solver
    >>> @solver
    ... def adding(error):
    ...     async def add(state, generate):
    ...         state.output.completion = str(sum(map(int, state.input.split("+"))) + error)
    ...         return state
    ...     return add
    >>> samples = [Sample(f"{n}+{n}", target=str(2 * n)) for n in range(500)]
    >>> sums = Task(samples, scorer=includes(), model="mockllm/model")
    >>> arms, gate = {"old": adding(1), "new": adding(0)}, {"goal": ga.Beats("old"), "outcome": ga.Binary()}
    >>> with tempfile.TemporaryDirectory() as logs:
    ...     result = ga.find_with_inspect(sums, arms, log_dir=logs, **gate)
    >>> result.arm, result.trials
    ('new', 32)
    """
    settings = dict(locals())
    for own in ("task", "arms", "model", "scorer", "options", "log_dir"):
        del settings[own]
    try:
        import inspect_ai  # noqa: F401
    except ImportError:
        raise missing_extra("inspect", "find_with_inspect") from None
    from goodarm.runners.inspecting.arms import Setup
    from goodarm.runners.inspecting.contents import described
    from goodarm.runners.inspecting.running import Evaluation

    setup = Setup.of(task, arms, model, options or {})
    evaluate = Evaluation(setup, scorer, [guard.name for guard in checked_guards(guards)], log_dir)
    configs, items = described(setup, scorer, is_cached=cache is not None)
    unused = dict.fromkeys(["reduce", "jobs", "executor", "retry_on", "timeout", "max_arms"])
    settings |= {"items": items, "blocks": False, "method": "auto", "stopping": "auto", **unused}
    first = max(_FIRST_BATCH, _FIRST_FOR_AN_ARM * len(configs))
    return concluded(search(evaluate, arms=configs, first_batch=first, **settings))
