"""From a table's cells to its `Result`."""

import math
from collections.abc import Sequence
from functools import partial
from typing import cast

import numpy as np

from goodarm.analysis.final.ancova import Ancova, adjusted
from goodarm.analysis.final.answers import Finding, Screen, by_labels, by_rank
from goodarm.analysis.final.base import FinalTest
from goodarm.analysis.final.bets import Bets
from goodarm.analysis.final.cells import CellMatrix
from goodarm.analysis.final.counts import Counts
from goodarm.analysis.final.large_sample import LargeSample, ratio_cells
from goodarm.analysis.final.quantiles import Signs
from goodarm.analysis.final.t_tests import Banerjee, KnownSpread, OnBlockMeans, OneSample, PooledSpread
from goodarm.core.answers import NO_ARM, STATUS_WORDS, UNDECIDED
from goodarm.core.arrays import Floats
from goodarm.core.groups import NO_STRATUM, stand_ins
from goodarm.core.records import Records
from goodarm.errors import InputError
from goodarm.evidence.slopes import Line
from goodarm.goals.base import ONE_ARM
from goodarm.goals.labels import Labelling
from goodarm.outcomes import Ratio
from goodarm.question import Question
from goodarm.results import ArmResult, Details, FinalLook, Result
from goodarm.tables import Observations
from goodarm.wording import counted, quote

_LARGEST = 1e140  # so that no sum of squares overflows
# By the outcome's evidence: the test of one arm against a number, and that of two arms.
_TESTS: dict[str, tuple[type[FinalTest], type[FinalTest]]] = {
    "pooled": (PooledSpread, PooledSpread),
    "known": (KnownSpread, KnownSpread),
    "unknown": (OneSample, Banerjee),
    "binary": (Counts, Counts),
    "bounded": (Bets, Bets),
    "number": (LargeSample, LargeSample),
    "ratio": (LargeSample, LargeSample),
}


def weigh(
    question: Question, names: Sequence[str], cells: CellMatrix, line: Line | None = None, screen: Screen | None = None
) -> tuple[FinalTest, Finding]:
    """Choose the test, and apply it to the goal's claims. A covariate's `line` has been taken out of the cells."""
    goal = question.goal
    kind = _TESTS[question.outcome.evidence][goal.ranks or goal.control_name is not None]
    if question.design.averages:
        kind, cells = Bets if question.outcome.is_bounded else OnBlockMeans, cells.block_means()
    test = kind(cells, question.outcome, names, question.delta / max(1, goal.pairs(len(names), 0)))
    return _applied(test if line is None else Ancova(test, line), question, screen)


def _applied(test: FinalTest, question: Question, screen: Screen | None) -> tuple[FinalTest, Finding]:
    goal = question.goal
    return test, by_rank(test, question, screen) if goal.ranks else by_labels(test, question, cast(Labelling, goal))


def final_result(question: Question, seen: Observations, screen: Screen | None = None) -> Result:
    """Return the verdict of the only look. The bounds are worked out when they are first read."""
    names, notes = seen.names, list(seen.notes)
    if np.abs(seen.values).max(initial=0) > _LARGEST:
        raise InputError(
            f"The results are too large for a final look. Use a unit that keeps them within ±{_LARGEST:g}."
        )
    sds = np.zeros(len(seen.arms)) if seen.sds is None else seen.sds
    line, values = adjusted(question.outcome, seen) if question.outcome.covariate else (None, seen.values)
    rows, values, times = stand_ins(values, seen.times, sds)
    blocks = None if seen.blocks is None else seen.blocks[rows]
    cells = CellMatrix.of(len(names), seen.arms[rows], values, times, blocks, np.arange(len(rows)) >= len(sds))
    results = Records.of(seen.arms, seen.values, seen.times, NO_STRATUM, seen.columns)
    if isinstance(question.outcome, Ratio):
        cells = ratio_cells(len(names), results, question.outcome.per)
    if question.outcome.quantile is None:
        test, finding = weigh(question, names, cells, line, screen)
    else:
        test, finding = _applied(Signs(question, names, cells, results), question, screen)
    found, counts = [names[arm] for arm in finding.answer.arms], cells.trials
    cost = None if question.costs is None else counts @ [question.costs[name] for name in names]
    return Result(
        verdict=STATUS_WORDS[finding.answer.status],
        proven=finding.answer.status != UNDECIDED,
        arm=found[0] if found else None,
        best_guess=None if finding.guess == NO_ARM else names[finding.guess],
        good=[names[arm] for arm in (finding.good if question.goal.ranks else sorted(finding.good))],
        bad=[names[arm] for arm in sorted(finding.bad)],
        trials=int(counts.sum()),
        pending=0,
        waiting=0,
        failed=0,
        blocking=[],
        missing=seen.missing,
        read=seen.read,
        cost=None if cost is None else float(f"{cost:.12g}"),
        final=FinalLook(test.name, approximate=test.approximate, assumptions=test.assumptions),
        question=question,
        seed=None,
        _found=found,
        _replay=None,
        _work_out=partial(_details, question, test, finding, counts, notes),
    )


def _details(question: Question, test: FinalTest, finding: Finding, trials: Floats, notes: Sequence[str]) -> Details:
    bounds, counts = finding.bounds(), trials.astype(np.int64).tolist()
    rows = list(map(ArmResult, test.names, counts, *map(_known, (test.model.means, bounds.lows, bounds.highs))))
    for row, *cells in zip(rows, *map(_known, bounds.more.values()), strict=True):
        row.compared(**dict(zip(bounds.more, cells, strict=True)))
    return Details(
        arms=rows,
        gap=bounds.gap if math.isfinite(bounds.gap) else None,
        next=[],
        contradicted=False,
        notes=[*notes, *test.cautions(), *_uncompared(question, test, finding)],
    )


def _known(values: Floats) -> list[float | None]:
    return [value + 0.0 if math.isfinite(value) else None for value in values.tolist()]


def _uncompared(question: Question, test: FinalTest, finding: Finding) -> list[str]:
    """Name the arms that no block links with the control or the leader, and a margin that has no meaning."""
    control, names, notes = question.goal.control_name, test.names, []
    base = finding.guess if control is None else names.index(control)
    tried = [arm for arm in np.flatnonzero(test.cells.trials).tolist() if arm != base]
    if test.cells.is_blocked and (apart := [arm for arm in tried if math.isnan(test.pair_means(arm, base)[0])]):
        which = quote(names[apart[0]]) + f" and {counted(len(apart) - 1, 'more arm')}" * (len(apart) > 1)
        notes.append(f"No block links {which} with {quote(names[base])}, so they cannot be compared.")
    rival = None if base == NO_ARM or question.goal.claims == ONE_ARM else base
    if finding.answer.status == UNDECIDED and (waiting := test.waiting(rival)):
        return notes + waiting
    if finding.lacks_base:
        notes.append(
            f"The control's {question.outcome.statistic} is not proven to be above 0, so a share of it is no margin. "
            "Give one in the outcome's units."
        )
    return notes
