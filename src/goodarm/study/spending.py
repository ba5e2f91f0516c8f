"""What a study's trials cost."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from goodarm.core.arrays import Floats
from goodarm.core.records import Records
from goodarm.core.step import affordable
from goodarm.question import Question


class Spending:
    """`committed` is the price of the trials asked for, which `max_cost` limits. `cost` is that of those run."""

    def __init__(self, question: Question, names: Sequence[str]) -> None:
        self._prices = None if question.costs is None else [question.costs[name] for name in names]
        self._dearest = max(self._prices or [0.0])
        self.committed = self.cost = 0.0
        self.is_known = self._prices is not None
        self.paid: dict[int, list[float]] = {}  # the number, sum and sum of squares of each arm's reported costs

    def saved(self) -> dict[str, Any]:
        """Return notes for JSON. The prices follow from the study's arms."""
        return {"totals": (self.committed, self.cost, self.is_known), "paid": list(self.paid.items())}

    def load(self, notes: dict[str, Any]) -> None:
        """Take over what was saved."""
        (self.committed, self.cost, self.is_known), self.paid = notes["totals"], dict(notes["paid"])

    def allows(self, limit: float | None, trials: int = 1) -> bool:
        """Say whether that many more trials can be paid for, whichever arms they are of."""
        return limit is None or affordable(limit, self.committed + trials * self._dearest)

    def commit(self, arm: int, trials: int) -> None:
        """Count trials that were asked for, or take them back with a negative number."""
        if self._prices is not None:
            self.committed += trials * self._prices[arm]

    def settle(self, arm: int, *, was_run: bool, paid: float | None = None, is_free: bool = False) -> None:
        """Pay for a trial, at its arm's price unless it says what was `paid`, or get its price back."""
        if not was_run or is_free:
            self.commit(arm, -1)
            if was_run and paid is not None:
                self._note_price(arm, paid)
        elif paid is not None:
            self.commit(arm, -1)
            self.committed += paid
            self._pay(arm, paid)
        elif self._prices is not None:
            self.cost += self._prices[arm]

    def _pay(self, arm: int, paid: float) -> None:
        self.cost += paid
        self._note_price(arm, paid)

    def _note_price(self, arm: int, paid: float) -> None:
        self.is_known = True
        count, total, squares = self.paid.get(arm, (0, 0, 0))
        self.paid[arm] = [count + 1, total + paid, squares + paid * paid]

    def measured(self) -> tuple[Floats, Floats]:
        """Return each arm's price, as its trials reported it or else as it was stated, and the standard error."""
        prices, errors = np.array(self._prices), np.zeros(len(self._prices or ()))
        for arm, (count, total, squares) in self.paid.items():
            prices[arm], errors[arm] = total / count, math.sqrt(max(squares - total * total / count, 0)) / count
        return prices, errors

    def record(self, results: Records, paid: Floats | None = None) -> None:
        """Pay for results that nobody asked for: what was `paid`, or where that is NaN, their arms' prices."""
        if paid is not None:
            for row in np.flatnonzero(~np.isnan(paid)).tolist():
                self._pay(int(results.arms[row]), float(paid[row]))
            results = results.only(np.isnan(paid))
        if self._prices is not None:
            self.cost += float(np.array(self._prices)[results.arms] @ results.times)

    def add_arm(self, price: float, *, is_retired: bool) -> None:
        """Take note of a new arm's price."""
        assert self._prices is not None
        self._prices.append(price)
        self._dearest = max(self._dearest, 0.0 if is_retired else price)

    def leave_out(self, retired: Collection[str], costs: Mapping[str, float] | None) -> None:
        """Keep no money back for arms that will not be asked for."""
        self._dearest = max((price for name, price in (costs or {}).items() if name not in retired), default=0.0)
