"""What a study knows at one moment."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from goodarm import checks
from goodarm.core.answers import Verdict
from goodarm.core.arrays import Flags, Ints
from goodarm.errors import InputError
from goodarm.level_effects import LevelEffect, Rows, level_effects
from goodarm.question import Question
from goodarm.results.details import ArmResult, Details, FinalLook, Trace, Workings
from goodarm.results.trials import Gap, ItemScores, Paid
from goodarm.wording import PYTHON, Message, Wording, quote, suggest

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["ArmResult", "Details", "FinalLook", "GuardResult", "Result", "Trace", "Workings"]

_MOST_TRACES = 4
_ORDERS = ("rank", "arm", "trials", "mean", "low", "high", "difference")
_KEYS = (
    *("verdict", "proven", "arm", "best_guess", "good", "bad", "gap", "next"),
    *("trials", "pending", "waiting", "failed", "contradicted", "blocking", "missing", "read", "cost", "retired"),
    *("substituted", "cached", "withheld"),
)


@dataclass(frozen=True, repr=False)
class GuardResult:
    """What is known of one guard."""

    alone: Result  # as if it were the goal, but with no verdict to be read

    @property
    def passed(self) -> list[str]:
        """The arms that it has passed."""
        return self.alone.good

    @property
    def failed(self) -> list[str]:
        """The arms that it has ruled out."""
        return self.alone.bad

    @property
    def arms(self) -> list[ArmResult]:
        """Each arm's trials, mean and bounds on this metric, in the study's order."""
        return self.alone.arms

    def row(self, name: str) -> ArmResult:
        """Return the entry of `arms` with this `name`."""
        return self.alone.row(name)

    def to_dict(self, *, short: bool = False) -> dict[str, Any]:
        """Return its part of the command line's JSON document. A `short` one leaves out `arms`."""
        arms = {} if short else {"arms": [arm.to_dict() for arm in self.arms]}
        return {"passed": self.passed, "failed": self.failed, **arms}

    def __repr__(self) -> str:
        return f"<GuardResult: {len(self.passed):,} passed, {len(self.failed):,} failed>"


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """A verdict, a best guess and a table of the arms. It has no truth value: read `verdict`.

    Attributes:
        verdict: "found", "none" or "undecided".
        proven: Whether the verdict carries the guarantee. False if undecided, and under heuristic stopping.
        withheld: None, or how the data contradict a premise of the proof, and what to do. It is then undecided.
        arm: The arm that was found, else None.
        best_guess: The recommendation, which is no proof. None if no arm looks good.
        good: The arms labelled good.
        bad: The arms labelled bad.
        trials: The number of results told.
        pending: The number of trials asked for and not yet told.
        waiting: The number of results that wait for an earlier trial or item before they count towards the proof.
        failed: The number of failed trials and dropped results.
        blocking: The ids of the pending trials that other results wait for.
        missing: The number of missing values that `analyze` left out.
        read: Which columns and rows `analyze` read, and what it left out. None for a live study.
        cost: The price of all trials that were run, if the study has `costs` or a `Score` gave one.
        substituted: The number of failed trials that `on_failure` turned into values. They are among `trials`.
        cached: The number of results that a `cache` gave. They are among `trials`, and add nothing to `cost`.
        inherited: In a copy of another study, the number of results that it began with. Its guarantee holds only if
            its settings were not chosen because of those.
        prices: With `costs`, the price of a trial of each arm: the mean of the costs that its trials gave, if any did.
        batches: For a verdict on a threshold, how many batches it rests on, if its results came in batches.
        ran: How many trials the search ran that returned this. None unless it is from `find`.
        retired: The arms that were retired. The verdict speaks of the rest.
        final: The test that `analyze(final=True)` used. The verdict and the bounds then allow one look only.
        guards: By each guard's name, the arms that `passed` and `failed` it, and all `arms` with their bounds on it.
        question: The settings, as `Study.question` has them.
        seed: The study's seed. None for a table from `analyze`, whose trials were chosen elsewhere.

    >>> import goodarm as ga
    >>> result = ga.analyze({"old": [0, 1] * 20, "new": [1] * 40}, goal=ga.Above(0.7), outcome=ga.Binary())
    >>> result.verdict, result.arm, result.row("old").mean
    ('found', 'new', 0.5)
    >>> result.assert_found()
    """

    verdict: Verdict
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
    read: str | None = field(kw_only=True)
    cost: float | None = field(default=None, kw_only=True)
    substituted: int = field(default=0, kw_only=True)
    cached: int = field(default=0, kw_only=True)
    inherited: int = field(default=0, kw_only=True)
    retired: list[str] = field(default_factory=list, kw_only=True)
    final: FinalLook | None = field(default=None, kw_only=True)
    withheld: str | None = field(default=None, kw_only=True)
    prices: Mapping[str, float] | None = field(default=None, kw_only=True)
    batches: int | None = field(default=None, kw_only=True)
    ran: int | None = field(default=None, kw_only=True)
    guards: Mapping[str, GuardResult] = field(default_factory=dict, kw_only=True)
    question: Question = field(kw_only=True)
    seed: int | None = field(kw_only=True)
    _found: list[str] = field(kw_only=True)
    _replay: Callable[[Sequence[int]], list[Trace]] | None = field(kw_only=True)
    _work_out: Callable[[], Workings] = field(kw_only=True)
    _in_strata: Rows | None = field(default=None, kw_only=True)  # the results, if the arms have factors too
    _scope: str | None = field(default=None, kw_only=True)  # the design's, in the words of a table's own columns
    _paid: Paid | None = field(default=None, kw_only=True)  # None if there is nothing to tell apart
    _gaps: Sequence[Gap] = field(default=(), kw_only=True)
    _scores: ItemScores | None = field(default=None, kw_only=True)
    _limit: str | None = field(default=None, kw_only=True)  # "budget" or "max_cost", if it allows no more trials
    _wording: Wording = field(default=PYTHON, kw_only=True)

    def __post_init__(self) -> None:
        texts = {"withheld": self.withheld, "read": self.read}
        vars(self).update({key: Message(text, self._wording) for key, text in texts.items() if text})

    def worded(self, wording: Wording) -> Result:
        """Return the same result, with its texts in the `wording` of the command, the page or HTTP."""
        twin = replace(self, _wording=wording)
        vars(twin).update(vars(self) | vars(twin), _details=self._details)
        return twin

    def _withholding(self, why: str | None) -> Result:
        """Return the same result with no verdict and no label, if there is a reason."""
        if why is None:
            return self
        guards = {name: GuardResult(guard.alone._withholding(why)) for name, guard in self.guards.items()}
        nothing: dict[str, Any] = {"arm": None, "good": [], "bad": [], "_found": []}
        return replace(self, verdict="undecided", proven=False, withheld=why, guards=guards, **nothing)

    @cached_property
    def _details(self) -> Workings:
        return self._work_out()

    @cached_property
    def _ranks(self) -> Ints:
        """The arms' numbers in the order of `ranked`."""
        rows, sign, control = self.outlines, self.question.goal.sign, self.question.goal.control_name
        names, means = [row.arm for row in rows], np.array([row.mean for row in rows], float)
        ahead = np.zeros(len(rows))
        if control is not None:
            ahead = sign * np.array([0.0 if row.arm == control else row.difference for row in rows], float)

        def among(some: Sequence[str | None]) -> Flags:
            return np.fromiter(map(set(some).__contains__, names), bool) if some else np.zeros(len(rows), bool)

        groups = among(self.retired), ~among([self.best_guess]), ~among(self.good), np.isnan(means)
        return np.lexsort((-sign * np.nan_to_num(means), -ahead, *groups[::-1]))  # NaN comes last

    @cached_property
    def ranked(self) -> list[ArmResult]:
        """The arms: the verdict or guess, those labelled good, the rest by difference or mean, and the retired."""
        return list(map(self.arms.__getitem__, self._ranks.tolist()))

    def page(
        self,
        start: int = 0,
        size: int = 20,
        *,
        by: str = "rank",
        reverse: bool = False,
        among: Iterable[str] | None = None,
    ) -> list[ArmResult]:
        """Return `size` of the sorted arms from place `start` on, without working out the slow columns of the rest.

        Args:
            start: How many arms to pass over.
            size: The most arms to return.
            by: "rank" for the order of `ranked`, or "arm", "trials", "mean", "low", "high" or "difference", from the
                smallest up. Ties keep their rank, and what is not known comes last.
            reverse: Whether to sort the other way.
            among: The names of the only arms to take, such as those that match a search.
        """
        start, size = checks.whole(start, "start", least=0), checks.whole(size, "size", least=0)
        return self._details.rows(self._sorted(by, reverse, among)[start : start + size])

    def order(self, *, by: str = "rank", reverse: bool = False, among: Iterable[str] | None = None) -> list[str]:
        """Return the arms' names as `page` sorts them for this `by`, `reverse` and `among`, with no slow column."""
        rows = self.outlines
        return [rows[arm].arm for arm in self._sorted(by, reverse, among)]

    def _sorted(self, by: str, reverse: bool, among: Iterable[str] | None) -> list[int]:
        order: list[int] = self._ranks.tolist()
        rows = self.outlines
        if among is not None:
            names = {among} if isinstance(among, str) else set(among)
            order = [arm for arm in order if rows[arm].arm in names]
        if checks.one_of(by, "column", _ORDERS) != "rank":
            cells = [getattr(row, by) for row in rows]
            known = sorted((arm for arm in order if cells[arm] is not None), key=cells.__getitem__, reverse=reverse)
            order = known + [arm for arm in order if cells[arm] is None]
        elif reverse:
            order.reverse()
        return order

    @cached_property
    def traces(self) -> dict[str, Trace]:
        """The history of the verdict or guess, of any control, and of the few arms nearest to being proven good."""
        if self._replay is None:
            return {}
        sign = self.question.goal.sign

        def doubt(arm: ArmResult) -> tuple[bool, bool, float]:
            bound = arm.low if sign > 0 else arm.high
            return (
                arm.arm != self.best_guess,
                arm.arm != self.question.goal.control_name,
                math.inf if bound is None else -sign * bound,
            )

        arms = sorted(map(self.outlines.__getitem__, self._ranks.tolist()), key=doubt)
        names = [arm.arm for arm in arms if arm.trials and arm.arm not in self.retired][:_MOST_TRACES]
        traces = self._replay([self._numbers[name] for name in names])
        return {name: trace for name, trace in zip(names, traces, strict=True) if len(trace.trials)}

    @property
    def arms(self) -> list[ArmResult]:
        """Each arm's trials, mean and bounds, in the study's order."""
        return self._details.arms

    @property
    def outlines(self) -> list[ArmResult]:
        """The same, but against a control they may lack all but `difference`. The rest takes a search for each arm."""
        return self._details.outlines

    @cached_property
    def untried(self) -> int:
        """The number of arms that have no result."""
        return sum(not arm.trials for arm in self.outlines)

    @cached_property
    def factors(self) -> dict[str, list[LevelEffect]]:
        """Each factor's levels, with their `effect` on the mean and how many of their `arms` were `tried`.

        An effect is in the outcome's units, against the factor's average level. It is an estimate, and not proven.
        """
        if not self.question.factors.names:
            return {}
        if (rows := self._in_strata) is None:
            means = np.array([arm.mean for arm in self.outlines], float)
            counts = np.array([arm.trials for arm in self.outlines])
            tried = np.flatnonzero((counts > 0) & np.isfinite(means))
            rows = Rows(tried, means[tried], counts[tried])
        return level_effects(self.question.factors, len(self.outlines), rows)

    def row(self, name: str) -> ArmResult:
        """Return the entry of `arms` with this `name`, without working out the slow columns of the others."""
        if not isinstance(name, str) or name not in self._numbers:
            raise InputError(f"There is no arm {quote(name)}. {suggest(name, list(self._numbers))}")
        return self._details.rows([self._numbers[name]])[0]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {arm.arm: number for number, arm in enumerate(self.outlines)}

    @property
    def gap(self) -> float | None:
        """For `NearBest`, how far from the best the guess is proven to be at most."""
        return self._details.gap

    @property
    def next(self) -> list[str]:
        """The arms worth trying next."""
        return [] if self.withheld else self._details.next

    @property
    def contradicted(self) -> bool:
        """Whether later results prove a label wrong, or the verdict, which is then withheld."""
        return self._details.contradicted

    @property
    def certain(self) -> bool:
        """With items, whether counting alone gives the verdict, so that it has no chance of being wrong."""
        return self._details.certain

    @property
    def notes(self) -> list[str]:
        """Cautions about this result, as sentences."""
        return [Message(note, self._wording) for note in self._details.notes]

    @property
    def sentence(self) -> str:
        """What is known, in plain words."""
        from goodarm.views.sentence import sentence

        return Message(sentence(self, self._found), self._wording)

    def assert_found(self) -> None:
        """Raise an `AssertionError` that says what fell short, by how much and where, unless "found" is proven.

        One good arm is enough. To demand that all are good, use `assert_all_good`.
        `NearBest` always finds some arm in the end. To gate a change on its being better, or no worse, use `Beats`.
        """
        __tracebackhide__ = True  # pytest then shows the caller's line
        if self.verdict != "found" or not self.proven:
            from goodarm.views.gate.text import failure_text

            raise AssertionError(failure_text(self))

    @property
    def all_good(self) -> bool:
        """Whether every arm is proven good, but for a control and the retired. That takes a goal with `label_all`."""
        others = len(self.outlines) - len(self.retired) - (self.question.control_name is not None)
        return self.proven and len(self.good) == others

    def assert_all_good(self) -> None:
        """Raise an `AssertionError` as `assert_found` does, unless `all_good`."""
        __tracebackhide__ = True
        if not self.all_good:
            from goodarm.views.gate.text import failure_text

            raise AssertionError(f"Not every arm is proven good.\n\n{failure_text(self, of_all=True)}")

    def to_dict(self, *, short: bool = False) -> dict[str, Any]:
        """Return the command line's JSON document. A `short` one leaves out `arms` and `factors`."""
        document = {key: getattr(self, key) for key in _KEYS}
        document |= {key: str(document[key]) for key in ("withheld", "read") if document[key]}
        if self.inherited:
            document["inherited"] = self.inherited
        if self.final:
            document |= {"final": True, "test": self.final.test, "approximate": self.final.approximate}
        if self.guards:
            document["guards"] = {name: guard.to_dict(short=short) for name, guard in self.guards.items()}
        if not short:
            document["arms"] = [arm.to_dict() for arm in self.arms]
            document["factors"] = {name: [level._asdict() for level in some] for name, some in self.factors.items()}
        return {**document, "notes": [*map(str, self.notes)]}

    def plot(self, *, which: str | None = None) -> Figure:
        """Draw the arms' intervals, the evidence over time, where the trials went, and which levels seem to matter.

        Args:
            which: Draw only "intervals", "evidence", "trials" or "factors". Data from `analyze` has no evidence over
                time, and only arms with factors have the last.
        """
        from goodarm.views.plots.result import result_figure

        return result_figure(self, which)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained HTML page to `path`. It may replace an earlier report, and never any other file."""
        from goodarm.views.page import save_report

        save_report(self, path)

    def summary(self, path: str | os.PathLike[str] | None = None) -> str:
        """Return a summary in Markdown for a pull request, whatever the verdict, and add it to the end of `path`.

        The file must be new, empty, Markdown, an earlier summary, or the one that `GITHUB_STEP_SUMMARY` names.
        """
        from goodarm.views.gate.markdown import summary_markdown
        from goodarm.views.gate.saving import add_summary

        text = summary_markdown(self)
        if path is not None:
            add_summary(text, path)
        return text

    def _repr_html_(self) -> str:
        from goodarm.views.page import notebook_html

        return notebook_html(self)

    def __str__(self) -> str:
        from goodarm.views.text import note_text, result_text

        return "\n\n".join([result_text(self), *map(note_text, self.notes)])

    def __repr__(self) -> str:
        return f"<Result: {self.sentence}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self.to_dict() | {"read": None} == other.to_dict() | {"read": None}

    def __bool__(self) -> NoReturn:
        raise TypeError('A Result has no truth value. Call result.assert_found(), or test result.verdict == "found".')

    def __getstate__(self) -> dict[str, Any]:
        details = Details(*(getattr(self._details, name) for name in Details._fields))
        kept = {"_details": details, "traces": self.traces, "_scores": self._scores and self._scores.without_contents()}
        return {**vars(self), **kept, "_work_out": None, "_replay": None}
