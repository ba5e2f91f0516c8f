"""Exact tests for passes and fails."""

import math
from collections.abc import Hashable
from functools import cached_property

import numpy as np
from scipy import special

from goodarm.analysis.final.base import RESERVE, Claim, Margin
from goodarm.analysis.final.bets import Bets
from goodarm.analysis.final.two_rates import TwoByTwo, Unconditional, conditional
from goodarm.core.answers import NO_ARM
from goodarm.core.arrays import Ints

_MOST_ENUMERATED = 10**8


class Counts(Bets):
    """Binomial tests for one arm, conditional ones for two without a margin, and unconditional ones with a margin.

    A margin within blocks has no such test, since each block has a pass rate of its own. Bets are exact there too.
    """

    name = "an exact test of counts"

    @property
    def assumptions(self) -> tuple[str, ...]:
        premise = "For this test, an arm that passes more often than another in one block does so in all."
        return (premise,) * self.cells.is_blocked

    @cached_property
    def _tallies(self) -> tuple[Ints, Ints]:
        """Each cell's passes and trials."""
        return np.rint(self.cells.counts * self.cells.means).astype(np.int64), self.cells.counts.astype(np.int64)

    @cached_property
    def _known(self) -> dict[Hashable, float]:
        """The bounds so far. Among many arms, few tables differ."""
        return {}

    def _tally(self, arm: int) -> tuple[int, int]:
        passes, trials = (int(each[self.cells.own(arm)].sum()) for each in self._tallies)
        return passes, trials

    def _table(self, claim: Claim) -> TwoByTwo | None:
        """Return two arms' counts, if all tables like it can be gone through."""
        table = None if self.cells.is_blocked else TwoByTwo(*self._tally(claim.higher), *self._tally(claim.lower))
        return table if table and all(0 < trials <= _MOST_ENUMERATED for trials in table[1::2]) else None

    def proves(self, claim: Claim, level: float) -> bool:
        if NO_ARM in (claim.higher, claim.lower):
            return self.largest(claim, "offset", level) > claim.offset
        table = self._table(claim)
        if _has_no_margin(claim):
            tallies = (each[at] for at in self.cells.shared(claim.higher, claim.lower) for each in self._tallies)
            return conditional(*tallies) <= level * (1 if table else 1 - RESERVE)
        if table is None:
            return super().proves(claim, level)
        test = Unconditional(table, "offset" if claim.ratio == 1 else "ratio", level, self.aim)
        return test.proves(claim.ratio, claim.offset)

    def largest(self, claim: Claim, kind: Margin, level: float, *, tested: bool = False) -> float:
        if claim.lower == NO_ARM:
            return _least_rate(*self._tally(claim.higher), level)
        if claim.higher == NO_ARM:
            passes, trials = self._tally(claim.lower)
            return _least_rate(trials - passes, trials, level) - 1
        with_fisher, arms = tested and _has_no_margin(claim), claim[:2]
        if (key := (self._pairs(*arms), *map(self._tally, arms), kind, level, with_fisher)) not in self._known:
            self._known[key] = self._bound(claim, kind, level, with_fisher=with_fisher)
        return self._known[key]

    def _bound(self, claim: Claim, kind: Margin, level: float, *, with_fisher: bool) -> float:
        if (table := self._table(claim)) is None:
            # Bets and the conditional test may err on different tables, so they share the level.
            return super().largest(claim, kind, level * (RESERVE if with_fisher else 1))
        test = Unconditional(table, kind, level, self.aim, with_fisher=with_fisher)
        return self._search(claim, kind, lambda each: test.proves(each.ratio, each.offset))


def _has_no_margin(claim: Claim) -> bool:
    return (claim.ratio, claim.offset) == (1, 0)


def _least_rate(passes: int, trials: int, level: float) -> float:
    """Return Clopper and Pearson's lower bound."""
    if not passes:
        return 0.0 if trials else math.nan
    return float(special.betaincinv(passes, trials - passes + 1, level))
