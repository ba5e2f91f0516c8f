"""`goodarm plan`."""

from dataclasses import asdict
from typing import Annotated

from goodarm.cli.options import Jobs, Json, option
from goodarm.cli.output import print_json
from goodarm.cli.wording import COMMAND
from goodarm.errors import InputError
from goodarm.settings import SETTINGS, Guesses, SearchSettings, number_or_share

_ITEMS = option("--items", "N", "The size of a test set that all arms share.", SETTINGS["n_arms"].panel)


def plan(
    *,
    guesses: Guesses,
    items: Annotated[int | None, _ITEMS] = None,
    generalize: bool | None,
    search: SearchSettings,
    budget: Annotated[int | None, option("--budget", "N", "Give the chance of a verdict within N trials.")] = None,
    batch: Annotated[int, option("--batch", "N", "Ask for N trials at a time, and answer in rounds too.")] = 1,
    per_day: Annotated[float | None, option("--per-day", "N", "A day brings N trials. Answer in days too.")] = None,
    final: Annotated[bool, option("--final", "", "Give the size of a fixed test, for analyze --final.")] = False,
    method: str,
    runs: Annotated[int | None, option("--runs", "N", "How many studies to simulate for each figure.")] = None,
    seed: int | None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Say how many trials to budget for, before the first one.

    Example:

    goodarm plan --n-arms 18 --above 40 --bounded 0 100 --margin 10 --spread 15 --budget 960
    """
    from goodarm import simulation

    goal = search.goal.required()
    settings = asdict(guesses) | search.keywords()
    settings["margin"] = _margin(guesses, relative=goal.is_relative)
    settings |= {"items": items, "generalize": generalize, "method": method, "budget": budget, "batch": batch}
    settings |= {"per_day": per_day, "final": final}
    result = simulation.plan(goal=goal, outcome=search.outcome.required(), runs=runs, seed=seed, jobs=jobs, **settings)
    if as_json:
        print_json(result.to_dict())
    else:
        print(COMMAND(result))


def _margin(guesses: Guesses, *, relative: bool) -> float | None:
    """Read --margin, a percentage of the baseline or a distance, into the units of the goal's own margins."""
    if guesses.margin is None:
        return None
    (margin, is_share), baseline = number_or_share(guesses.margin, "margin"), guesses.baseline
    if is_share == relative:
        return margin
    if not baseline:
        which = "--margin" if is_share else "--by"
        raise InputError(f"{which} is a percentage of the control's mean. Give --baseline, a guess of it other than 0.")
    return margin * abs(baseline) if is_share else margin / abs(baseline)
