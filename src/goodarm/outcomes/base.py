"""What an outcome is."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar

import numpy as np

from goodarm import checks
from goodarm.core.arrays import Floats
from goodarm.core.problem import Scale
from goodarm.core.records import Records
from goodarm.errors import InputError
from goodarm.wording import plain, setting

COVARIATE = "covariate"  # the name of its column


class Outcome(ABC):
    """Checks and scales a value, and names the evidence that it supports. Its fields are stored with a study."""

    low: float
    high: float
    usage: ClassVar[str]  # how a call is written, for messages
    is_binary: ClassVar[bool] = False
    sums_units: ClassVar[bool] = False  # whether a unit's result, and its further numbers, are sums of its rows
    caveat: ClassVar[str | None] = None  # what a verdict says of a premise that no check can vouch for
    pooled: bool = False
    covariate: bool = False
    columns: tuple[str, ...] = ()  # the further numbers that each result has, by name

    @property
    @abstractmethod
    def evidence(self) -> str:
        """The kind of evidence that is valid for it, as the kinds in `evidence` know it."""

    @property
    @abstractmethod
    def description(self) -> str:
        """The outcome in a few words."""

    @property
    @abstractmethod
    def assumption(self) -> str:
        """What must be true of the results for the guarantee to hold."""

    @abstractmethod
    def accepts(self, values: Any) -> Any:
        """Say, of a number or of each in an array, whether a trial can return it."""

    @abstractmethod
    def complaint(self) -> str:
        """Say what is wrong with a number that `accepts` refuses."""

    @abstractmethod
    def scale(self, sign: int, centre: float) -> Scale:
        """Return the map to the rules' outcomes, in which larger is better."""

    @abstractmethod
    def sigmas(self, names: Sequence[str]) -> Floats:
        """Return each arm's sub-Gaussian spread, or NaN if it is unknown."""

    @abstractmethod
    def planned_spread(self, guess: object) -> float | None:
        """Check a plan's guess of the standard deviation, which not every outcome needs or allows."""

    @property
    def is_bounded(self) -> bool:
        """Whether results have a range."""
        return self.high < math.inf

    @property
    def quantile(self) -> float | None:
        """Which quantile a goal speaks of, or None for the mean."""
        return None

    @property
    def statistic(self) -> str:
        """What a goal speaks of, in a word."""
        return "mean"

    @property
    def scope(self) -> str:
        """The same as the end of a claim, unless it goes without saying."""
        return ""

    @property
    def span(self) -> str:
        """The range in words."""
        return f"{plain(self.low)} to {plain(self.high)}"

    def worded(self, value: float, number: Callable[[float], str] = plain) -> str:
        """Return one result as people say it. `number` writes those that have no word."""
        return number(value)

    def truth(self, results: Records) -> float:
        """Return what a goal speaks of, for an arm that draws from these results."""
        return float(np.average(results.values, weights=results.times))

    def with_covariate(self, covariate: bool = True) -> "Outcome":
        """Return the same outcome for results that come with a covariate, or without."""
        if covariate:
            mend = f"Give {setting('number', True)} for the mean, or leave out the covariate."
            raise InputError(f"A covariate has no proof for the {self.statistic}. {mend}")
        return self

    def check_new_arm(self, names: Sequence[str], name: str) -> None:  # noqa: B027
        """Refuse an arm of which the outcome knows too little."""

    def example_arms(self) -> list[str]:
        """Return arms that will do to check other settings, before a table has named the real ones."""
        return ["arm"]

    def for_numbered_arms(self) -> "Outcome":
        """Return the same outcome for arms that have an order but no names."""
        return self

    def check(self, value: object, what: str = "The result") -> float:
        """Return one result as a float, or raise `InputError`."""
        checked = checks.number(value, what)
        if not self.accepts(checked):
            raise InputError(f"{what} is {checked!r}, {self.complaint()}")
        return checked


@dataclass(frozen=True, repr=False)
class Adjustable(Outcome):
    """An outcome whose results may come with a covariate."""

    covariate: bool = field(default=False, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "covariate", checks.flag(self.covariate, "covariate"))
        if self.covariate:
            object.__setattr__(self, "columns", (COVARIATE,))

    def __repr__(self) -> str:
        shown = [f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr]
        return f"{type(self).__name__}({', '.join(shown + ['covariate=True'] * self.covariate)})"

    def with_covariate(self, covariate: bool = True) -> Outcome:
        return replace(self, covariate=covariate)
