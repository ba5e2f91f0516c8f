"""The engine of a threshold in blocks. An arm's mean in a block is one result, since its trials share a level."""

from collections.abc import Sequence

import numpy as np

from goodarm.core.answers import UNLABELLED
from goodarm.core.arrays import Floats
from goodarm.core.cells import cells_of
from goodarm.core.groups import NO_STRATUM, Group
from goodarm.study.engine import Engine


class BlockMeansEngine(Engine):
    """The method sees single trials, and the stopping rule their means."""

    def choose(self, batch: Sequence[int] = (), size: int = 1) -> int:
        """No open arm gets another trial in a block before all have as many: a further block tells far more."""
        eligible = self.steering.eligible
        is_open = eligible & ((self.proof.labels == UNLABELLED) | (not self.proof.labelled[UNLABELLED]))
        wells = np.bincount([self.slots[arm] + 1 for arm in batch], minlength=len(eligible) + 1)[1:]
        before, fewest = eligible.copy(), is_open & (wells == wells[is_open].min())
        self._allow(fewest)
        try:
            return super().choose()
        finally:
            self._allow(before)

    def _allow(self, arms: Sequence[bool] | np.ndarray) -> None:
        changed = np.flatnonzero(self.steering.eligible != arms).tolist()
        self.steering.eligible[:] = arms
        for slot in changed:
            self._steering.tried[0] = min(self._steering.tried[0], slot)
            self._observe(slot)

    def _weigh(self, groups: Sequence[Group]) -> list[int]:
        cells = cells_of(groups)
        means = cells.means.clip(self.question.outcome.low, self.question.outcome.high)
        units = zip(cells.arms.tolist(), means.tolist(), strict=True)
        return super()._weigh([Group(arm, (mean,), (1,), (NO_STRATUM,)) for arm, mean in units])  # type: ignore[arg-type]

    def means(self) -> Floats:
        return np.where(self.proof.results > 0, self.proof.means, super().means())
