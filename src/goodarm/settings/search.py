"""The settings of a search, of one look at a table, of a plan and of the trials' running."""

from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, Literal

from goodarm.settings.base import declare, only_one
from goodarm.settings.question import Amount, GoalSettings, OutcomeSettings, ProofSettings
from goodarm.wording import setting

PerArm = list[float] | dict[str, float] | None  # in the arms' order, or by name
Shares = list[float] | dict[str, float] | Literal["any"] | None

ARMS, ITEMS, COSTS = "Arms", "Items: a fixed test set", "Costs"
_blocks = partial(declare, panel="Blocks: plates, days, sites")
_guess = partial(declare, panel="What you expect of the arms")
_trials = partial(declare, "", panel="Running trials")  # the page has no field for these
_ABOUT = {True: "items like these", False: "these items, in this run"}
_OPT_OUT = "By default a verdict is on items like these. Opt out only if scores never change, and these alone matter."


@dataclass(frozen=True)
class SearchSettings:
    """What every search has, whether it is live, simulated or planned."""

    goal: GoalSettings
    outcome: OutcomeSettings
    proof: ProofSettings
    blocks: bool | int = _blocks("In blocks", "Each batch is a block, whose trials share a level.", default=False)
    block_size: int | None = _blocks(
        "Trials in a block", "Blocks of this many trials; by default two for each arm.", "N"
    )
    costs: PerArm = declare(
        "Costs", "The price of one trial of each arm, in order or by name.", "X,X|ARM=X,ARM=X", panel=COSTS
    )
    max_cost: float | None = declare("Spending limit", "Spend at most this much in all.", "X", panel=COSTS)

    def keywords(self, costs: dict[str, float] | None = None) -> dict[str, Any]:
        """Return all but the goal and the outcome as the library's keywords. `costs` are those of a table's column."""
        from goodarm.checks import whole

        only_one({setting("costs"): self.costs, setting("cost_column"): costs})
        blocks = self.blocks if self.block_size is None else whole(self.block_size, setting("block_size"), least=2)
        return {**asdict(self.proof), "blocks": blocks, "costs": costs or self.costs, "max_cost": self.max_cost}


@dataclass(frozen=True)
class StudySettings:
    """What a live study has besides."""

    method: str = declare("Method", "How to choose trials, such as eb-tc:beta=0.5.", "NAME", default="auto")
    budget: int | None = declare("Most trials in all", "Ask for at most this many trials, failed ones included.", "N")
    max_arms: int | None = declare(
        "Arms you may add later", "Leave room to add arms, up to this many in all.", "N", panel=ARMS
    )
    seed: int | None = declare("Seed", "Fix the randomness.", "N")


@dataclass(frozen=True)
class LookSettings:
    """What one look at a table has besides its question."""

    final: bool = declare(
        "The one final look",
        "The trials were fixed beforehand and this is the only look: classical tests.",
        default=False,
    )
    generalize: bool | None = declare("The verdict is about", _OPT_OUT, panel=ITEMS, choices=_ABOUT)
    split: Shares = declare(
        "Intended shares",
        "The intended shares of the traffic, in order or by name.",
        "X,X|ARM=X,ARM=X|any",
        choices={"any": "were free"},
    )


@dataclass(frozen=True)
class Guesses:
    """What a plan supposes of the arms."""

    n_arms: int | None = _guess("Arms", "How many options you could try.", "N")
    margin: Amount = _guess(
        "The difference", "The smallest distance that matters, from the mean to beat or the best.", "M|M%"
    )
    means: PerArm = _guess("Means", f"In place of {setting('margin')}: a guess for each arm.", "M,M|ARM=M,ARM=M")
    baseline: float | None = _guess(
        "The control's usual average", f"With {setting('margin')}: a guess of the control's mean.", "M"
    )
    spread: float | None = _guess(
        "Spread of repeats", "A guess of the standard deviation of repeats, if the outcome does not fix it.", "S"
    )


@dataclass(frozen=True)
class RunSettings:
    """How a command's trials are run."""

    exit_code: bool = _trials("Exit status 0 is a pass, 1 a fail, and others a failed trial.", default=False)
    time: bool = _trials("The result is the command's wall time in seconds, and lower is better.", default=False)
    warmup: int | None = _trials(f"With {setting('time')}: runs of each arm that never count; by default 1.", "N")
    timeout: float | None = _trials("Fail a trial that runs longer.", "SECONDS")
    retries: int = _trials("Run a failed trial again up to N times, after a growing wait.", "N", default=0)
    retry_timeouts: bool = _trials(
        f"Retry after {setting('timeout')} too. It can favour arms that are slow when bad.", default=False
    )
    on_failure: str = _trials("stop, skip (can bias the answer) or a value to count instead.", "WHAT", default="stop")
    jobs: int | None = _trials("Run this many trials at once: by default 1, or a cluster's threads.", "N")
    cache: str | None = _trials("Keep each score in this file, and never pay for it again.", "FILE")
    depends: list[str] | None = _trials(
        "A further file or folder that cached scores depend on. Repeat it.", "FILE", repeats=True
    )
