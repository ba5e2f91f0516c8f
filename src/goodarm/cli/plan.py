"""`goodarm plan`."""

from dataclasses import asdict
from typing import Annotated

from goodarm.cli.options import GoalOptions, Json, MethodName, OutcomeOptions, ProofOptions, Seed, numbers, option
from goodarm.cli.output import print_json

_ARMS = "What you expect of the arms"


def plan(
    *,
    n_arms: Annotated[int | None, option("--n-arms", "N", "How many options you could try.", _ARMS)] = None,
    margin: Annotated[
        float | None,
        option("--margin", "M", "The smallest distance that matters, from the threshold or the best arm.", _ARMS),
    ] = None,
    means: Annotated[str | None, option("--means", "M,M", "In place of --margin: a guess for each arm.", _ARMS)] = None,
    spread: Annotated[
        float | None,
        option("--spread", "S", "With --bounded or --normal: a guess of the standard deviation of repeats.", _ARMS),
    ] = None,
    goal: GoalOptions,
    outcome: OutcomeOptions,
    proof: ProofOptions,
    budget: Annotated[int | None, option("--budget", "N", "Give the chance of a verdict within N trials.")] = None,
    method: MethodName = "auto",
    runs: Annotated[int | None, option("--runs", "N", "How many studies to simulate for each figure.")] = None,
    seed: Seed = None,
    jobs: Annotated[int | None, option("--jobs", "N", "How many cores to use.")] = None,
    as_json: Json = False,
) -> None:
    """Say how many trials to budget for, before the first one.

    Example:

    goodarm plan --n-arms 18 --above 40 --bounded 0 100 --margin 10 --spread 15 --budget 960
    """
    from goodarm import simulation

    result = simulation.plan(
        n_arms,
        goal=goal.required(),
        outcome=outcome.required(),
        margin=margin,
        means=None if means is None else numbers(means, "--means"),
        spread=spread,
        method=method,
        budget=budget,
        runs=runs,
        seed=seed,
        jobs=jobs,
        **asdict(proof),
    )
    if as_json:
        print_json(result.to_dict())
    else:
        print(result)
