"""What a design is, and the one in which trials share nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from goodarm.core.groups import NO_STRATUM
from goodarm.core.problem import Problem
from goodarm.designs.schedule import Schedule


@dataclass(frozen=True)
class Design:
    """Which arms may be asked for, and which item or block a trial belongs to. Its fields are stored with a study."""

    name: ClassVar[str]
    description: ClassVar[str] = ""  # among a study's settings
    is_independent: ClassVar[bool] = False  # whether every trial is a fresh draw of its arm
    has_items: ClassVar[bool] = False  # whether no arm meets a stratum twice
    blocked: ClassVar[bool] = False  # whether a batch is laid out, and weighed, as a whole
    cancels_levels: ClassVar[bool] = False  # whether arms are compared within blocks, and have no means of their own
    averages: ClassVar[bool] = False  # whether an arm's mean in a block counts as one result
    is_table: ClassVar[bool] = False  # whether its results are finished, and any of its strata may be missing
    layout: ClassVar[Any] = None  # a function of `designs.layouts`, where the method alone does not fill a batch
    generalize = True  # whether a verdict is about more trials like these
    without_evidence: ClassVar[str] = ""  # why an outcome that `evidence.registry` lacks is refused, and what would do

    @classmethod
    def chosen(cls, blocks: bool | int, items: "Design | None", *, compares: bool) -> "Design | None":
        """Return the design, if it is the one that these settings ask for under a goal that `compares` arms or not."""
        return None

    def schedule(self, problem: Problem, seed: int) -> Schedule:
        """Return what hands out the strata of one study's trials."""
        return Schedule(problem, self.stratum)

    @property
    def assumptions(self) -> tuple[str, ...]:
        """What a verdict takes for granted of the trials."""
        return (
            "An arm's trials are independent. Results that share a plate, a batch, a user or a cached answer are not.",
            "An arm's results did not drift while they were collected.",
        )

    @property
    def is_weighted(self) -> bool:
        """Whether its strata count unequally."""
        return False

    @property
    def scope(self) -> str:
        """What a verdict speaks of, as the end of its claim."""
        return ""

    def change_from(self, stored: "Design") -> str | None:
        """Say how it differs from the design of a study that is to be resumed, if it does."""
        return None if self == stored else f"the design ({stored!r} there, {self!r} here)"

    def batch_size(self, arms: int) -> int:
        """Return how many trials a search asks for at a time."""
        return 1

    @property
    def most_trials(self) -> int:
        """How many trials one arm can have, or 0 for any number."""
        return 0

    @staticmethod
    def stratum(index: int, batch: int) -> int:
        """Return a new trial's stratum, from its number within its arm and its batch's. `simulate` compiles this."""
        return NO_STRATUM

    def trial_fields(self, stratum: int, contents: Sequence[Any] | None = None) -> dict[str, Any]:
        """Return what a `Trial` shows of its stratum, given the strata's contents where this process has them."""
        return {}


class Independent(Design):
    """Every trial is a fresh draw."""

    name, is_independent = "independent", True

    @classmethod
    def chosen(cls, blocks: bool | int, items: Design | None, *, compares: bool) -> Design | None:
        return items or cls()
