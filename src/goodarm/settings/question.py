"""The goal, the outcome and the proof as flat settings, and the objects that they make."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from goodarm.errors import InputError
from goodarm.settings.base import declare, given, number_or_share, only_one, refuse_without
from goodarm.wording import setting

if TYPE_CHECKING:
    from goodarm.goals import Goal
    from goodarm.outcomes import Outcome

Amount = float | str | None  # a number, or a percentage such as "5%"
Sigma = float | list[float] | None
STOPPING_RULES = ("auto", "stakes", "mixture", "glr", "glr-tables", "heuristic", "none")

_goal = partial(declare, panel="Goal: what counts as good")
_outcome = partial(declare, panel="Outcome: what one trial returns")
_proof = partial(declare, panel="Proof")
_BEATS, _NEAR_BEST, _NORMAL = setting("beats"), setting("near_best"), setting("normal")


def _any_of(*names: str) -> str:
    *others, last = (setting(name, True if name in ("binary", "number", "normal") else ...) for name in names)
    return f"{', '.join(others)} or {last}"


@dataclass(frozen=True)
class GoalSettings:
    """What counts as good."""

    above: float | None = _goal("Target", "An arm whose mean is above this.", "X")
    below: float | None = _goal("Target", "An arm whose mean is below this.", "X")
    beats: str | None = _goal("One that beats a control", "An arm that is better than this one.", "CONTROL")
    by: Amount = _goal("Margin", f"With {_BEATS}: by more than this, as 2 or 5%. Negative: no worse than this.", "X|X%")
    tolerance: Amount = _goal("Tolerance", "Accept an arm that misses by at most this.", "T")
    label_all: bool = _goal(
        "Stop when",
        "Go on until every arm is labelled.",
        choices={True: "every arm is known to be good or bad"},
        default=False,
    )
    cheapest: bool = _goal(
        "Stop when", "The good arm of least cost.", choices={True: "the cheapest good arm is found"}, default=False
    )
    near_best: Amount = _goal("The best", "An arm within this of the best, as 2 or 5%.", "EPS|EPS%")
    top: int | None = _goal("How many to pick", f"With {_NEAR_BEST}: this many of the best.", "M")
    minimize: bool = _goal(
        "Lower results are better", f"With {_BEATS} or {_NEAR_BEST}: lower is better.", default=False
    )

    def optional(self) -> "Goal | None":
        """Return the goal, or None if nothing was chosen."""
        from goodarm.goals import Above, Beats, Below, NearBest

        only_one(given(self, "above", "below", "beats", "near_best"))
        if self.near_best is None:
            refuse_without(_NEAR_BEST, given(self, "top"))
        labelling = {"label_all": self.label_all, "cheapest": self.cheapest}
        if self.beats is not None:
            return Beats(self.beats, minimize=self.minimize, **self._margins(), **labelling)
        refuse_without(_BEATS, given(self, "by"))
        if self.near_best is None:
            refuse_without(f"{_NEAR_BEST} or {_BEATS}", given(self, "minimize"))
        tolerance, is_share = number_or_share(self.tolerance, "tolerance")
        for kind, threshold in ((Above, self.above), (Below, self.below)):
            if threshold is not None:
                refuse_without(_BEATS, {f"{setting('tolerance')} in percent": is_share})
                return kind(threshold, tolerance=tolerance, **labelling)
        needed = f"{setting('above')}, {setting('below')} or {_BEATS}"
        refuse_without(needed, given(self, "tolerance", "label_all", "cheapest"))
        if self.near_best is None:
            return None
        within, is_share = number_or_share(self.near_best, "near_best")
        return NearBest(within, minimize=self.minimize, top=1 if self.top is None else self.top, relative=is_share)

    def required(self) -> "Goal":
        """Return the goal."""
        if (goal := self.optional()) is None:
            goals = _any_of("above", "below", "beats", "near_best")
            raise InputError(f"There is no goal. Say what counts as good with {goals}.")
        return goal

    def _margins(self) -> dict[str, Any]:
        by, by_share = number_or_share(self.by, "by")
        tolerance, tolerance_share = number_or_share(self.tolerance, "tolerance")
        if by and tolerance and by_share != tolerance_share:
            both = f"{setting('by')} and {setting('tolerance')}"
            raise InputError(f"Only one of {both} is a percentage. Give both with %, or both without.")
        return {"by": by, "tolerance": tolerance, "relative": by_share if by or not tolerance else tolerance_share}


@dataclass(frozen=True)
class OutcomeSettings:
    """What one trial returns."""

    binary: bool = _outcome("Pass or fail", "0 or 1.", default=False)
    bounded: tuple[float, float] | None = _outcome(
        "A number within limits", "A number in this range, of any shape.", "LOW HIGH"
    )
    number: bool = _outcome("Any number", "Any number, such as revenue. It needs a large sample.", default=False)
    per_column: str | None = _outcome(
        "Divided by the sum of", f"With {setting('number')}: a ratio of sums, with this as the denominator.", "COL"
    )
    quantile: float | None = _outcome(
        "A time, by its median or p95", "Any number, such as a time, judged by this quantile: 0.5 or 0.95.", "Q"
    )
    sigma: Sigma = _outcome("Standard deviation", "Normal, with this standard deviation (or one an arm).", "S[,S]")
    normal: bool = _outcome(
        "A number with bell-shaped noise", "Normal, with an unknown spread. Times and money are not.", default=False
    )
    pooled: bool = _outcome(
        "Unknown, but alike for all arms", f"With {_NORMAL}: all arms share one spread.", default=False
    )
    covariate: bool = _outcome(
        "Each result comes with a covariate",
        "Results come with a number that predicts them, and that no arm affects.",
        default=False,
    )

    def optional(self) -> "Outcome | None":
        """Return the outcome, or None if nothing was chosen."""
        if (outcome := self._kind()) is None:
            refuse_without(_any_of("binary", "bounded", "number", "normal"), given(self, "covariate"))
        return outcome and outcome.with_covariate(self.covariate)

    def _kind(self) -> "Outcome | None":
        from goodarm.outcomes import Binary, Bounded, Normal, Number, Quantile, Ratio

        if not self.number:
            refuse_without(setting("number", True), given(self, "per_column"))
        if not self.normal:
            refuse_without(_NORMAL, given(self, "pooled"))
        if only_one(given(self, "binary", "bounded", "number", "quantile", "sigma", "normal")) is None:
            return None
        if self.number:
            return Number() if self.per_column is None else Ratio(self.per_column)
        if self.quantile is not None:
            return Quantile(self.quantile)
        if self.bounded is not None:
            return Bounded(*self.bounded)
        return Binary() if self.binary else Normal(self.sigma, pooled=self.pooled)

    def required(self) -> "Outcome":
        """Return the outcome."""
        if (outcome := self.optional()) is None:
            kinds = _any_of("binary", "bounded", "number", "quantile", "sigma", "normal")
            raise InputError(f"There is no outcome, and the proof rests on it. Say what a trial returns with {kinds}.")
        return outcome


@dataclass(frozen=True)
class ProofSettings:
    """How sure a verdict must be, and by which rule."""

    confidence: float | None = _proof("Confidence", "How sure a verdict must be; 0.95 by default.", "C")
    delta: float | None = _proof("Risk", "The risk of a wrong verdict, or 1 - C.", "D")
    stopping: str = _proof(
        "Stopping rule",
        f"One of {', '.join(STOPPING_RULES)}. By default auto, which is stakes.",
        "RULE",
        default="auto",
    )
