"""`goodarm simulate`."""

from dataclasses import asdict, replace
from typing import Annotated, Any

from goodarm.cli.cluster import Cluster, connected
from goodarm.cli.guards import GuardOptions, guards_of
from goodarm.cli.options import Jobs, Json, numbers, option, per_arm
from goodarm.cli.output import print_json
from goodarm.errors import InputError
from goodarm.settings import Reading, SearchSettings, given, only_one, refuse_without

_INSTANCE = "Instance: the arms to simulate"


def simulate(
    *,
    name: Annotated[str | None, option("--instance", "NAME", "A published one, such as thr1.", _INSTANCE)] = None,
    means: Annotated[
        str | None,
        option("--means", "M,M|ARM=M,ARM=M", "Normal arms with --sigma (1 by default), or --binary ones.", _INSTANCE),
    ] = None,
    data: Annotated[str | None, option("--data", "FILE", "Draw each arm's rows of this table.", _INSTANCE)] = None,
    items: Annotated[
        int | None, option("--items", "N", "A test set of N items: made up, or of those in --item-column.", _INSTANCE)
    ] = None,
    generalize: bool | None,
    block_spread: Annotated[
        float, option("--block-spread", "S", "With --blocks: the standard deviation of their levels.", _INSTANCE)
    ] = 0.0,
    reading: Reading,
    search: SearchSettings,
    guards: GuardOptions = None,
    methods: Annotated[
        list[str] | None, option("--method", "NAME", "A method to simulate; auto by default. Repeat it to compare.")
    ] = None,
    runs: Annotated[int, option("--runs", "N", "How many searches to simulate.")] = 1000,
    budget: Annotated[int | None, option("--budget", "N", "End each search after this many trials.")] = None,
    batch: Annotated[int, option("--batch", "N", "Ask for N trials at a time, before any of their results.")] = 1,
    checkpoints: Annotated[
        str | None, option("--checkpoints", "N,N", "Also score the best guess after these numbers of trials.")
    ] = None,
    seed: int | None,
    jobs: Jobs = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Simulate many searches, to see how many trials they take and how often they err.

    Example:

    goodarm simulate --means 0.6,0.4,0.3 --above 0.5 --method auto,uniform
    """
    from goodarm import simulation
    from goodarm.question import pose
    from goodarm.simulation import Instance
    from goodarm.simulation.simulator import item_design
    from goodarm.views.runs import simulation_table

    goal, outcome = search.goal, search.outcome
    only_one({"--instance": name, "--means": means, "--data": data})
    if data is None:
        refuse_without("--data", given(reading) | {"--guard": guards})
    if name is not None:
        instance = Instance.named(name)
    elif data is not None:
        instance = Instance.from_data(data, outcome=outcome.optional(), guards=guards_of(guards), **asdict(reading))
    elif means is None:
        raise InputError("There is nothing to simulate. Give --instance NAME, --means 1,2 or --data FILE.")
    elif outcome.binary:
        instance = Instance.binary(_means(means, goal.beats))
    else:
        instance = Instance.normal(_means(means, goal.beats), sigma=1.0 if outcome.sigma is None else outcome.sigma)
        if outcome.normal or outcome.number or outcome.quantile is not None:
            # The arms have that spread, but the search is not told of it.
            outcome = replace(outcome, sigma=None)

    settings = {
        "goal": goal.optional() or instance.goal or goal.required(),
        "outcome": (data is None and outcome.optional()) or instance.outcome,
        "guards": instance.guards,
        "budget": budget,
        **search.keywords(instance.costs),
    }
    stops: Any = None if checkpoints is None else numbers(checkpoints, "--checkpoints")
    chosen = [method for text in methods or ["auto"] for method in split_methods(text)]
    # A slip in the last method must not cost the simulations before it.
    design = item_design(instance.items if items is None else items, generalize=generalize)
    for method in chosen:
        pose(instance.names, method=method, items=design, **settings)
    with connected(cluster) as client:
        settings |= {"runs": runs, "checkpoints": stops, "seed": seed, "jobs": jobs, "executor": client}
        settings |= {"block_spread": block_spread, "items": items, "generalize": generalize, "batch": batch}
        simulations = [simulation.simulate(instance, method=method, **settings) for method in chosen]
    if as_json:
        print_json({"results": [each.to_dict() for each in simulations]})
    else:
        print(simulation_table(simulations))


def _means(text: str, control: str | None) -> list[float] | dict[str, float]:
    """Read --means. Without names, a control that is no arm's number is the first arm."""
    means = per_arm(text, "--means")
    if isinstance(means, dict) or control is None or control.strip().isdecimal():
        return means
    return {control if arm == 1 else str(arm): mean for arm, mean in enumerate(means, 1)}


def split_methods(text: str) -> list[str]:
    """Split a list of methods at its commas, except those between one method's parameters.

    >>> split_methods("apgai, eb-tc:beta=0.5,slack=0.1,uniform")
    ['apgai', 'eb-tc:beta=0.5,slack=0.1', 'uniform']
    """
    methods: list[str] = []
    for part in map(str.strip, text.split(",")):
        if methods and ":" in methods[-1] and "=" in part and ":" not in part:
            methods[-1] += f",{part}"
        else:
            methods.append(part)
    return methods
