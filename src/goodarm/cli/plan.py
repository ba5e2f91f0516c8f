"""`goodarm plan`."""

from dataclasses import asdict
from typing import Annotated

from goodarm.choices import number_or_share
from goodarm.cli.options import (
    BlockOptions,
    CostOptions,
    Generalize,
    GoalOptions,
    Json,
    MethodName,
    OutcomeOptions,
    ProofOptions,
    Seed,
    option,
    per_arm,
)
from goodarm.cli.output import print_json
from goodarm.errors import InputError

_ARMS = "What you expect of the arms"


def plan(
    *,
    n_arms: Annotated[int | None, option("--n-arms", "N", "How many options you could try.", _ARMS)] = None,
    margin: Annotated[
        str | None,
        option("--margin", "M|M%", "The smallest distance that matters, from the mean to beat or the best.", _ARMS),
    ] = None,
    means: Annotated[
        str | None, option("--means", "M,M|ARM=M,ARM=M", "In place of --margin: a guess for each arm.", _ARMS)
    ] = None,
    baseline: Annotated[
        float | None, option("--baseline", "M", "With --margin: a guess of the control's mean.", _ARMS)
    ] = None,
    spread: Annotated[
        float | None,
        option("--spread", "S", "With --bounded or --normal: a guess of the standard deviation of repeats.", _ARMS),
    ] = None,
    items: Annotated[int | None, option("--items", "N", "The size of a test set that all arms share.", _ARMS)] = None,
    generalize: Generalize = None,
    goal: GoalOptions,
    outcome: OutcomeOptions,
    blocks: BlockOptions,
    costs: CostOptions,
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

    aim = goal.required()
    result = simulation.plan(
        n_arms,
        goal=aim,
        outcome=outcome.required(),
        margin=None if margin is None else _margin(margin, baseline, relative=aim.is_relative),
        baseline=baseline,
        means=None if means is None else per_arm(means, "--means", "mean"),
        spread=spread,
        items=items,
        generalize=generalize,
        method=method,
        budget=budget,
        runs=runs,
        seed=seed,
        jobs=jobs,
        **asdict(proof),
        **blocks.keywords(),
        **costs.keywords(),
    )
    if as_json:
        print_json(result.to_dict())
    else:
        print(result)


def _margin(text: str, baseline: float | None, *, relative: bool) -> float:
    """Read --margin, a percentage of the baseline or a distance, into the units of the goal's own margins."""
    margin, is_share = number_or_share(text, "--margin")
    if is_share == relative:
        return margin
    if not baseline:
        which = "--margin" if is_share else "--by"
        raise InputError(f"{which} is a percentage of the control's mean. Give --baseline, a guess of it other than 0.")
    return margin * abs(baseline) if is_share else margin / abs(baseline)
