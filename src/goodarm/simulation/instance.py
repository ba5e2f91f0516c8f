"""Arms whose truth is known."""

import math
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeAlias, Unpack

import numpy as np

from goodarm import checks
from goodarm.core.arrays import Floats, Ints
from goodarm.core.groups import NO_STRATUM, grouped
from goodarm.core.problem import Problem
from goodarm.core.records import Records
from goodarm.errors import ChoiceError, GoodarmWarning, InputError
from goodarm.factors import NO_FACTORS
from goodarm.goals import Goal
from goodarm.goals.guards import Guards, checked_guards
from goodarm.outcomes import Binary, Bounded, Normal, Outcome
from goodarm.settings import Reading
from goodarm.simulation import published
from goodarm.simulation.world import Population
from goodarm.wording import marked, quote, setting

if TYPE_CHECKING:
    from goodarm.settings import Columns
    from goodarm.tables import Source
    from goodarm.tables.read import Observations


Means: TypeAlias = Iterable[float] | Mapping[str, float]


def named_means(means: Means) -> tuple[list[str], Floats]:
    """Return the arms' names and their means. Those of a list are numbered from 1."""
    values = checks.numbers_in(list(means.values()) if isinstance(means, Mapping) else means, "The means")
    arms = checks.arm_count(len(values))
    names = list(map(checks.arm_name, means)) if isinstance(means, Mapping) else list(map(str, range(1, arms + 1)))
    if len(set(names)) < arms:
        raise InputError("Two of the means have the same name. Give each arm a name of its own.")
    return names, values


class Instance:
    """Arms to simulate. Make one with `normal`, `binary`, `from_data` or `named`.

    Attributes:
        names: The arms' names: "1", "2" and so on, unless the means came as a mapping.
        outcome: The outcome that `simulate` assumes unless it is given another.
        goal: A named instance's goal, else None.
        guards: Those that its table was read with, else None.
        costs: Those of a table's `cost_column`, else None.
        factors: What the arms have in common, if several columns of a table name them.

    >>> import goodarm as ga
    >>> arms = ga.Instance.binary({"old": 0.6, "new": 0.8})
    >>> arms.names, arms.outcome
    (['old', 'new'], Binary())
    """

    def __init__(self, source: Population, outcome: Outcome, names: Sequence[str] | None = None) -> None:
        self._source = source
        self._table: Floats | None = None  # each arm's score on each item
        self._rows: Records | None = None  # a table's results, where they have further columns
        self.outcome = outcome
        self.names = list(names or map(str, range(1, len(source.lowest) + 1)))
        self.goal: Goal | None = None
        self.guards: Guards = None
        self.costs: dict[str, float] | None = None
        self.factors = NO_FACTORS

    @property
    def items(self) -> int | None:
        """How many items its table has, if it was read with an `item_column`."""
        return None if self._table is None else self._table.shape[1]

    @property
    def means(self) -> Floats:
        """The arms' true means; their averages, where they are new in each run."""
        return (self._source.lowest + self._source.highest) / 2

    @classmethod
    def normal(cls, means: Means, sigma: float | Sequence[float] | Mapping[str, float] = 1) -> "Instance":
        """Return normal arms, with these `means`, and one standard deviation `sigma` or one for each."""
        (names, centres), outcome = named_means(means), Normal(sigma)
        if outcome.sigma is None:
            raise InputError("sigma is None. Give the spread to draw with; pass outcome=Normal() to have it estimated.")
        noise = outcome.sigmas(names)
        return cls(Population(centres, centres, noise, np.zeros(0, np.int64), np.zeros(0), np.zeros(0)), outcome, names)

    @classmethod
    def binary(cls, means: Means) -> "Instance":
        """Return arms that pass with the chances `means`, which a mapping also names."""
        names, rates = named_means(means)
        arms = len(names)
        if len(wrong := rates[(rates < 0) | (rates > 1)]):
            raise InputError(f"A binary arm has the mean {wrong[0]:g}. Give chances from 0 to 1.")
        chances = np.column_stack((rates, np.ones(arms))).ravel()
        source = Population(rates, rates, np.zeros(arms), 2 * np.arange(arms + 1), np.tile([1.0, 0.0], arms), chances)
        return cls(source, Binary(), names)

    @classmethod
    def from_data(
        cls, table: "Source", *, outcome: Outcome | None = None, guards: Guards = None, **columns: "Unpack[Columns]"
    ) -> "Instance":
        """Return arms that draw their own real results: with replacement or, given an `item_column`, item by item.

        Args:
            table: A file, a frame, or a mapping from each arm's name to its results.
            outcome: What the results are. By default binary if each is 0 or 1, and else bounded by the extremes.
            guards: As for `Study`. Each name is a column of the table, and a trial draws a whole row.
            columns: How to read the table, as for `analyze`. What the reader picked or passed over comes as warnings.
        """
        from goodarm.tables import read_observations
        from goodarm.tables.repeats import averaged

        if columns.get("block_column") is not None:
            mend = f"Give {setting('blocks', True)} and {setting('block_spread')} instead."
            raise InputError(f"A simulation draws blocks of its own. {mend}")
        for name in ("weight_column", "macro"):
            if columns.get(name) is not None:
                raise InputError(f"A simulation counts every item the same. Leave out {setting(name)}.")
        has_covariate = columns.get("covariate_column") is not None
        outcome = outcome.with_covariate() if outcome and has_covariate else outcome
        seen = read_observations(table, Reading(**columns), outcome=outcome, guards=checked_guards(guards), check=False)
        try:
            seen.check_left_out(seen.place)
        except ChoiceError as doubt:  # a replay draws from the rows, and proves nothing about where they came from
            seen.notes.append(f"{marked(doubt.cause)} The rows are drawn from one pool.")
        if seen.sds is not None:
            mend = f"Simulate normal arms with its {setting('means')}, and its spreads as {setting('sigma')}."
            raise InputError(f"A summary has no results to draw. {mend}")
        scores = averaged(seen)
        for note in scores.notes:
            warnings.warn(note, GoodarmWarning, stacklevel=2)
        if seen.items is None:
            instance = cls._resampled(seen.names, seen.arms, seen.values, seen.times)
        else:
            instance = cls._on_items(scores)
            if outcome is None and Binary().accepts(seen.values).all():
                outcome = Binary()
            if isinstance(outcome, Binary) and not outcome.accepts(instance._source.values).all():
                outcome = Bounded(0, 1)  # repeats were averaged
        if seen.columns:
            instance._rows = Records.of(seen.arms, seen.values, seen.times, NO_STRATUM, seen.columns)
        if guards and scores.items is not None:
            kept = (np.bincount(scores.items.numbers) == len(scores.names))[scores.items.numbers]
            instance._rows = Records.of(scores.arms, scores.values, 1, scores.items.numbers, scores.columns).only(kept)
        instance.guards = guards
        instance.outcome, instance.costs = outcome or instance.outcome.with_covariate(has_covariate), seen.costs
        instance.factors = seen.factors(instance.names)
        return instance

    @classmethod
    def _on_items(cls, seen: "Observations") -> "Instance":
        """The truth is the full run's, so only the items that every arm has can be used."""
        assert seen.items is not None
        arms, sizes = checks.arm_count(len(seen.names)), np.bincount(seen.arms, minlength=len(seen.names))
        is_shared = np.bincount(seen.items.numbers, minlength=len(seen.items.ids)) == arms
        shared, sparsest = int(is_shared.sum()), f"{quote(seen.names[sizes.argmin()])} has {sizes.min():,}"
        if not shared:
            raise InputError(
                f"{seen.place}: no item has a result of every arm, and {sparsest}. Check that the item column names "
                "what the arms share, or leave out the arms that have few."
            )
        if shared < len(is_shared):
            note = f"Used only the {shared:,} of {len(is_shared):,} items that every arm has a result for: {sparsest}."
            warnings.warn(note, GoodarmWarning, stacklevel=3)
        kept = is_shared[seen.items.numbers]
        instance = cls._resampled(seen.names, seen.arms[kept], seen.values[kept], seen.times[kept])
        instance._table = seen.values[kept].reshape(arms, shared)
        means = np.array([math.fsum(row) / shared for row in instance._table.tolist()])
        instance._source = instance._source._replace(lowest=means, highest=means)
        return instance

    @classmethod
    def _resampled(cls, names: list[str], arms: Ints, values: Floats, times: Ints) -> "Instance":
        totals = np.bincount(arms, times, checks.arm_count(len(names)))
        if not totals.all():
            raise InputError(f"The arm {quote(names[totals.argmin()])} has no results to draw. Leave it out.")
        means = np.bincount(arms, times * values) / totals
        groups = grouped(arms, values, times)
        starts = np.cumsum([0, *(len(some) for _, some, _, _ in groups)])
        chances = np.concatenate([np.cumsum(often) / often.sum() for _, _, often, _ in groups])
        source = Population(
            means, means, np.zeros(len(names)), starts, np.concatenate([some for _, some, _, _ in groups]), chances
        )
        low, high = float(values.min()), float(values.max())
        if Binary().accepts(values).all():
            return cls(source, Binary(), names)
        return cls(source, Bounded(low, high) if low < high else Normal(), names)

    @classmethod
    def named(cls, name: str) -> "Instance":
        """Return the papers' instance of this `name`, with its goal: "thr1", "two-best", "power:arms=100" and so on."""
        setting = published.setting(name)
        instance = cls.normal(setting.means, setting.sigma) if setting.sigma else cls.binary(setting.means)
        if setting.highest is not None:
            instance._source = instance._source._replace(highest=np.array(setting.highest, float))
        instance.goal = setting.goal
        return instance

    def _meets(self, problem: Problem) -> bool:
        """Say whether these arms are as the proof of a problem supposes, which has them in their own order."""
        source, sigmas = self._source, problem.sigmas * problem.unit
        if problem.bounded:
            return True
        if len(source.values):
            ranges = source.values[source.starts[1:] - 1] - source.values[source.starts[:-1]]
            return bool((np.abs(ranges) <= 2 * sigmas).all())  # Hoeffding's lemma
        return not (source.noise > sigmas).any() and not (problem.pooled and np.ptp(source.noise))

    def _check_fits(self, outcome: Outcome) -> None:
        """Refuse an outcome that these arms' results could fall outside."""
        source = self._source
        if not len(source.values) and outcome.is_bounded:
            raise InputError("Normal arms have no range. Use a normal outcome, or binary arms, or real data.")
        values = source.values if len(source.values) else source.highest
        if len(wrong := np.flatnonzero(~outcome.accepts(values))):
            arm = np.searchsorted(source.starts, wrong[0], "right") - 1 if len(source.values) else wrong[0]
            outcome.check(values[wrong[0]], f"A result of {quote(self.names[arm])}")

    def __repr__(self) -> str:
        return f"<Instance: {len(self.names):,} arms, {self.outcome}>"
