"""`goodarm new`."""

from dataclasses import asdict

from goodarm.cli.items import ItemOptions
from goodarm.cli.options import (
    ArmOptions,
    BlockOptions,
    Budget,
    CostOptions,
    GoalOptions,
    MaxArms,
    MethodName,
    OutcomeOptions,
    ProofOptions,
    Seed,
    Split,
    Storage,
    shares,
)
from goodarm.cli.status import settings


def new(
    storage: Storage,
    *,
    arms: ArmOptions,
    goal: GoalOptions,
    outcome: OutcomeOptions,
    items: ItemOptions,
    blocks: BlockOptions,
    costs: CostOptions,
    proof: ProofOptions,
    method: MethodName = "auto",
    budget: Budget = None,
    max_arms: MaxArms = None,
    split: Split = None,
    seed: Seed = None,
) -> None:
    """Start a stored study, whose trials you run yourself.

    Example:

    goodarm new screen.db --arms XPhos,SPhos,RuPhos --above 40 --bounded 0 100
    """
    from goodarm.study import Study

    with Study(
        arms.required(),
        goal=goal.required(),
        outcome=outcome.required(),
        method=method,
        budget=budget,
        max_arms=max_arms,
        storage=storage,
        seed=seed,
        split=shares(split),
        **items.keywords(),
        **blocks.keywords(),
        **costs.keywords(arms.costs()),
        **asdict(proof),
    ) as study:
        print(settings(study))
    print("The study is saved. `goodarm ask` says what to try first, and `goodarm record` takes other results.")
