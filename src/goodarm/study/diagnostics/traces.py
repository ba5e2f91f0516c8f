"""How an arm's bounds moved as its results came in, replayed from the ledger only when a plot asks."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.core.groups import NO_STRATUM
from goodarm.core.problem import to_core
from goodarm.core.records import Records
from goodarm.core.tally import add_results, new_tally
from goodarm.designs import Items
from goodarm.designs.scores import LOST
from goodarm.evidence import many_claims, over_items, quantiles
from goodarm.evidence.bounds import mean_bounds
from goodarm.results import Trace
from goodarm.study.ledger import DROPPED, FAILED, RECORDED, TOLD
from goodarm.study.log.state import StudyState

_CHECKPOINTS = 40


class BoundsOverTime:
    """The results that counted towards the proof at one moment.

    It shares the ledger's columns. Rows before the first pending one of their queue never change, and no others count.
    """

    def __init__(self, state: StudyState) -> None:
        ledger, engine = state.ledger, state.engine
        self._columns = ledger.arms, ledger.statuses, ledger.values, ledger.times
        self._rows, self._one_queue = len(ledger), ledger.one_queue
        self._heads = {name: queue[0] for name, queue in ledger.queues.items() if queue}
        self._question, self._problem, self._slots = state.question, engine.problem, engine.slots

    def traces(self, wanted: Sequence[int]) -> list[Trace]:
        """BoundsOverTime these arms' results in the order of their ids."""
        # A slice is a copy. A view of the column itself would keep the live study from appending to it.
        arms, statuses, values, times = (np.asarray(column[: self._rows]) for column in self._columns)
        heads = np.full(len(self._slots), self._rows)
        heads[list(self._heads)] = list(self._heads.values())
        before_head = np.arange(self._rows) < heads[0 if self._one_queue else arms]
        counts = before_head & ((statuses == TOLD) | (statuses == RECORDED))
        arms, values, times = arms[counts], values[counts], times[counts]
        clock = np.cumsum(times)
        own_rows = (np.flatnonzero(arms == arm) for arm in wanted)
        return [
            self._trace(arm, clock[rows], values[rows], times[rows]) for arm, rows in zip(wanted, own_rows, strict=True)
        ]

    def _trace(self, arm: int, clock: Ints, values: Floats, times: Ints) -> Trace:
        question, scale, ends = self._question, self._question.scale, _checkpoints(clock, times)
        problem = self._problem._replace(arms=1, sigmas=self._problem.sigmas[[self._slots[arm]]])
        tally = new_tally(1, question.priors.points if problem.bounded else 0)
        scaled, seen = to_core(scale, values), np.zeros((3, len(ends)))
        evidence = question.evidence(question.metric, question.parts, problem) if question.evidence.replays else None
        if evidence:
            evidence.refresh()
        if is_ranked := question.outcome.quantile is not None:
            seen = quantiles.followed(question.metric, problem, scaled, times, ends)
        for place, (first, end) in enumerate(() if is_ranked else pairwise([0, *ends])):
            order = first + np.argsort(scaled[first:end])
            add_results(problem, tally, 0, scaled[order], times[order])
            tally.total[0] = clock[end - 1]  # some rules' levels grow with the results of all arms
            if evidence:
                evidence.weigh(Records.of(np.zeros_like(order), values[order], times[order], NO_STRATUM))
            low, high = (
                evidence.bounds() if evidence else mean_bounds(question.parts.lows, problem, question.priors, tally)
            )
            seen[:, place] = tally.means[0], low[0], high[0]
        means, lows, highs = scale.origin + scale.unit * seen
        own = np.cumsum(times)[ends - 1]
        return Trace(clock[ends - 1], own, means, np.minimum(lows, highs), np.maximum(lows, highs))


class ItemBoundsOverTime:
    """The scores of a study with items at one moment. Every one counts, so the columns that may change are copied."""

    def __init__(self, state: StudyState, design: Items) -> None:
        ledger, self._design, self._seed = state.ledger, design, state.seed
        self._columns = ledger.arms, ledger.statuses[:], ledger.values, ledger.indices, ledger.strata
        self._scale, self._problem = state.question.scale, state.engine.problem._replace(arms=1)
        self._priors = state.question.priors

    def traces(self, wanted: Sequence[int]) -> list[Trace]:
        """BoundsOverTime these arms' scores in the order of their ids."""
        rows = len(self._columns[1])
        arms, statuses, values, indices, strata = (np.asarray(column[:rows]) for column in self._columns)
        scored = np.isin(statuses, (TOLD, RECORDED))
        settled = scored | (statuses == FAILED) | ((statuses == DROPPED) & (indices >= 0))
        scores, clock = np.where(scored, to_core(self._scale, values), LOST), np.cumsum(scored, dtype=np.int64)
        places = np.argsort(self._design.order(self._seed))[strata]
        own_rows = (np.flatnonzero(settled & (arms == arm)) for arm in wanted)
        return [self._trace(clock[own], places[own], scores[own]) for own in own_rows]

    def _trace(self, clock: Ints, places: Ints, scores: Floats) -> Trace:
        weighing, own = over_items.new_weighing(self._problem, self._priors, self._design), np.cumsum(~np.isnan(scores))
        ends = _checkpoints(clock, np.ones_like(clock))
        ends = ends[own[ends - 1] > 0]
        seen = np.zeros((3, len(ends)))
        for place, (first, end) in enumerate(pairwise([0, *ends])):
            weighing = over_items.with_scores(weighing, 0, places[first:end].tolist(), scores[first:end].tolist())
            low, high = many_claims.bounds(weighing, self._problem)
            seen[:, place] = weighing.scores.sums[0] / own[end - 1], low[0], high[0]
        means, lows, highs = self._scale.origin + self._scale.unit * seen
        return Trace(clock[ends - 1], own[ends - 1], means, np.minimum(lows, highs), np.maximum(lows, highs))


def replay_of(state: StudyState) -> Callable[[Sequence[int]], list[Trace]] | None:
    """Return what replays some arms' bounds as they stand now, unless those cannot be followed over time."""
    if not state.question.bounds_stand_alone or state.ledger.sds:
        return None
    design = state.question.design
    if design.is_weighted or (design.has_items and state.question.outcome.quantile is not None):
        return None
    return ItemBoundsOverTime(state, design).traces if isinstance(design, Items) else BoundsOverTime(state).traces


def _checkpoints(clock: Ints, times: Ints) -> Ints:
    """Return after how many of an arm's rows to look: closely at first, where its bounds move fastest."""
    if not len(times):
        return times
    # Counts are sorted by value, not by time, so they are taken together with the arm's rows that adjoin them.
    adjoining = np.diff(clock) == times[1:]
    may_end = np.append(~adjoining | ((times[1:] == 1) & (times[:-1] == 1)), True)
    ends = np.flatnonzero(may_end) + 1
    picks = np.ceil(np.linspace(0, 1, _CHECKPOINTS) ** 2 * (len(ends) - 1)).astype(np.int64)
    return ends[np.unique(picks)]
