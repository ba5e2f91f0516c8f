"""What a study knows at one moment."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, NoReturn

from goodarm.question import Question

_KEYS = (
    *("verdict", "proven", "arm", "best_guess", "good", "bad", "gap", "next"),
    *("trials", "pending", "waiting", "failed", "contradicted", "blocking", "missing"),
)


class ArmResult(NamedTuple):
    """One arm's results. `low` and `high` are one-sided bounds on its true mean, valid however often one looks."""

    arm: str
    trials: int
    mean: float | None
    low: float | None
    high: float | None


class Details(NamedTuple):
    """The parts of a result that take time to work out."""

    arms: list[ArmResult]
    gap: float | None
    next: list[str]
    contradicted: bool
    notes: list[str]


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """A verdict, a best guess and a table of the arms. It has no truth value: read `verdict`.

    Attributes:
        verdict: "found", "none" or "undecided".
        proven: Whether the verdict carries the guarantee. False if undecided, and under heuristic stopping.
        arm: The arm that was found, else None.
        best_guess: The recommendation, which is no proof. None if no arm looks good.
        good: The arms labelled good.
        bad: The arms labelled bad.
        trials: The number of results told.
        pending: The number of trials asked for and not yet told.
        waiting: The number of results that wait for an earlier trial before they count towards the proof.
        failed: The number of failed trials and dropped results.
        blocking: The ids of the pending trials that other results wait for.
        missing: The number of missing values that `analyze` left out.
    """

    verdict: Literal["found", "none", "undecided"]
    proven: bool
    arm: str | None
    best_guess: str | None
    good: list[str]
    bad: list[str]
    trials: int
    pending: int
    waiting: int
    failed: int
    blocking: list[int]
    missing: int = field(default=0, kw_only=True)
    _ordered: bool = field(default=True, kw_only=True)
    _question: Question = field(kw_only=True)
    _work_out: Callable[[], Details] = field(kw_only=True)

    @cached_property
    def _details(self) -> Details:
        return self._work_out()

    @property
    def arms(self) -> list[ArmResult]:
        """Each arm's trials, mean and bounds, in the study's order."""
        return self._details.arms

    @property
    def gap(self) -> float | None:
        """For `NearBest`, how far from the best the guess is proven to be at most."""
        return self._details.gap

    @property
    def next(self) -> list[str]:
        """The arms worth trying next."""
        return self._details.next

    @property
    def contradicted(self) -> bool:
        """Whether later results prove the verdict wrong."""
        return self._details.contradicted

    @property
    def notes(self) -> list[str]:
        """Cautions about this result, as sentences."""
        return self._details.notes

    @property
    def sentence(self) -> str:
        """What is known, in plain words."""
        from goodarm.views.sentence import sentence

        return sentence(self)

    def to_dict(self) -> dict[str, Any]:
        """Return the command line's JSON document."""
        document = {key: getattr(self, key) for key in _KEYS}
        return {**document, "arms": [arm._asdict() for arm in self.arms], "notes": self.notes}

    def __str__(self) -> str:
        from goodarm.views.text import result_text

        return result_text(self)

    def __repr__(self) -> str:
        return f"<Result: {self.sentence}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self.to_dict() == other.to_dict()

    def __bool__(self) -> NoReturn:
        raise TypeError('A Result has no truth value. Test result.verdict == "found", or result.proven.')

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_details": self._details, "_work_out": None}
