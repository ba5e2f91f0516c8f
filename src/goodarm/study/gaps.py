"""Gaps in the arms' runs of items. The proof follows an arm's unbroken run, so its scores beyond a gap must wait."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from goodarm.core.answers import NO_ARM, UNLABELLED
from goodarm.core.arrays import Floats, Ints
from goodarm.designs import Items
from goodarm.designs.scores import paired
from goodarm.evidence.base import Evidence
from goodarm.evidence.item_quantiles import QuantilesOverItems
from goodarm.evidence.items import OverItems
from goodarm.results.trials import Gap
from goodarm.study.engine import Engine
from goodarm.study.ledger import CANCELLED, Ledger


def _runs(evidence: Evidence) -> tuple[Ints, Mapping[tuple[int, int], float]]:
    """Return how far each slot's run reaches, and the scores beyond the runs by slot and place."""
    if isinstance(evidence, OverItems):
        return evidence.state.scores.reached, evidence.state.scores.ahead or {}
    return evidence.runs if isinstance(evidence, QuantilesOverItems) else (np.zeros(0, np.int64), {})


def gaps(engine: Engine, ledger: Ledger, names: Sequence[str]) -> list[Gap]:
    """Return each arm's first gap, beginning with the one that holds up most."""
    design, (reached, beyond) = engine.question.design, _runs(engine.evidence)
    if not beyond or not isinstance(design, Items):
        return []
    pending, found = {}, []
    for row in ledger.pending():
        if (slot := engine.slots[ledger.arms[row]]) != NO_ARM:
            pending[slot, engine.schedule.places(slot, ledger.strata[row])] = row
    for slot, waiting in Counter(slot for (slot, _), score in beyond.items() if not math.isnan(score)).most_common():
        place, name = int(reached[slot]), names[engine.arm_of(slot)]
        if (own := pending.get((slot, place))) is not None:
            found.append(Gap(name, design.id_of(ledger.strata[own]), own + 1, waiting))
        else:
            places = engine.schedule.places(slot, np.arange(design.count))
            found.append(Gap(name, design.id_of(int(np.argmax(places == place))), None, waiting))
    return found


def refills(engine: Engine, ledger: Ledger) -> list[int]:
    """Return an arm for each cancelled trial that later scores wait for, unless the arm has its label.

    Those go before the method's choice, since one call then makes many count. Gaps between recorded scores do not:
    there may be more of them than a proof needs.
    """
    if not ledger.trials_with[CANCELLED] or not (beyond := _runs(engine.evidence)[1]):
        return []
    rows, schedule = np.flatnonzero(np.array(ledger.statuses) == CANCELLED), engine.schedule
    slots, items = np.array(engine.slots)[np.array(ledger.arms)[rows]], np.array(ledger.strata)[rows]
    slots, items = slots[slots != NO_ARM], items[slots != NO_ARM]
    places = schedule.places(slots, items)
    is_open = (places >= schedule.fronts[slots]) & (engine.labels[slots] == UNLABELLED)
    cells = sorted(set(zip(*(each[is_open].tolist() for each in (places, slots, items)), strict=True)))
    last = dict(sorted(beyond)) if cells else {}
    return [
        engine.arm_of(slot)
        for place, slot, item in cells
        if place < last.get(slot, 0) and not schedule.is_taken(slot, item)
    ]


class PairMeans:
    """Two arms' means on all the items that both have, also beyond a gap, where their own means count them too."""

    def __init__(self, evidence: Evidence, *, is_decided: bool) -> None:
        self._evidence, self._is_decided = evidence, is_decided
        self._beyond: dict[int, dict[int, float]] = {}
        for (slot, place), score in _runs(evidence)[1].items() if isinstance(evidence, OverItems) else ():
            self._beyond.setdefault(slot, {})[place] = score

    def __call__(self, first: int, second: int) -> tuple[float, float]:
        """Without a verdict, they are not known while gaps leave most scores of each arm without a partner."""
        if first not in self._beyond and second not in self._beyond:
            return self._evidence.pair_means(first, second)
        ours, theirs = self._by_place(first), self._by_place(second)
        both, fewer = ~np.isnan(ours + theirs), min(np.count_nonzero(~np.isnan(each)) for each in (ours, theirs))
        if not both.any() or (2 * both.sum() <= fewer and not self._is_decided):
            return math.nan, math.nan
        return self._mean(np.flatnonzero(both), ours[both]), self._mean(np.flatnonzero(both), theirs[both])

    def _mean(self, places: Ints, scores: Floats) -> float:
        if not self._evidence.metric.design.is_weighted:
            return float(scores.mean())
        weights: Any = self._evidence.state.work
        return float(weights.mean(places, scores, is_table=False))

    def _by_place(self, slot: int) -> Floats:
        held, beyond = self._evidence.state.scores, self._beyond.get(slot, {})
        scores, run = np.full(held.items, math.nan), paired(held, None, slot, slot)[0]
        scores[: len(run)], scores[list(beyond)] = run, list(beyond.values())
        return scores
