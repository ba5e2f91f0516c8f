"""Gaps in the arms' runs of items. The bets follow an arm's unbroken run, so its scores beyond a gap must wait."""

import math
from collections import Counter

import numpy as np

from goodarm.core.arrays import Floats
from goodarm.designs import Items
from goodarm.designs.scores import Scores, paired
from goodarm.evidence.base import Evidence
from goodarm.evidence.items import OverItems
from goodarm.results.trials import Gap
from goodarm.study.log.state import StudyState


def _held(evidence: Evidence) -> Scores | None:
    """Return the scores, if any lies beyond a gap."""
    return evidence.state.scores if isinstance(evidence, OverItems) and evidence.state.scores.ahead else None


def gaps(state: StudyState) -> list[Gap]:
    """Return each arm's first gap, the one that holds up most first."""
    engine, ledger, design = state.engine, state.ledger, state.question.design
    if (held := _held(engine.evidence)) is None or not isinstance(design, Items):
        return []
    pending, found = {}, []
    for row in ledger.pending():
        if (slot := engine.slots[ledger.arms[row]]) >= 0:
            pending[slot, int(engine.schedule.places(slot, ledger.strata[row]))] = row
    for slot, waiting in Counter(slot for (slot, _), score in held.ahead.items() if score == score).most_common():
        place, name = int(held.reached[slot]), state.names[engine.arm_of(slot)]
        if (own := pending.get((slot, place))) is not None:
            found.append(Gap(name, design.id_of(ledger.strata[own]), own + 1, waiting))
        else:
            places = engine.schedule.places(np.full(design.count, slot), np.arange(design.count))
            found.append(Gap(name, design.id_of(int(np.argmax(places == place))), None, waiting))
    return found


class PairMeans:
    """Two arms' means on all the items that both have, also beyond a gap, where their own means count them too."""

    def __init__(self, evidence: Evidence, *, is_decided: bool) -> None:
        self._evidence, self._is_decided = evidence, is_decided
        self._beyond: dict[int, dict[int, float]] = {}
        held = _held(evidence)
        for (slot, place), score in held.ahead.items() if held else ():
            self._beyond.setdefault(slot, {})[place] = score

    def __call__(self, first: int, second: int) -> tuple[float, float]:
        """Without a verdict, they are not known while gaps leave most scores of each arm without a partner."""
        if first not in self._beyond and second not in self._beyond:
            return self._evidence.pair_means(first, second)
        ours, theirs = self._by_place(first), self._by_place(second)
        both, fewer = ~np.isnan(ours + theirs), min(np.count_nonzero(~np.isnan(each)) for each in (ours, theirs))
        if not both.any() or (2 * both.sum() <= fewer and not self._is_decided):
            return math.nan, math.nan
        return float(ours[both].mean()), float(theirs[both].mean())

    def _by_place(self, slot: int) -> Floats:
        held, beyond = _held(self._evidence), self._beyond.get(slot, {})
        assert held is not None
        scores, run = np.full(held.items, math.nan), paired(held, None, slot, slot)[0]
        scores[: len(run)], scores[list(beyond)] = run, list(beyond.values())
        return scores
