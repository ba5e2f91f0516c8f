"""What can happen to a study. docs/format.md describes each field as it is stored."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, TypeAlias

import numpy as np

from goodarm.core.answers import Answer
from goodarm.core.arrays import Floats, Ints
from goodarm.core.groups import NO_STRATUM
from goodarm.core.records import SD, Records

# What became of a trial: its value, or the name of a status that has none.
Disposition: TypeAlias = float | str
# Columns of the user's own, with a cell for each of an event's rows.
Extra: TypeAlias = Mapping[str, Sequence[str | None]]
# Ids, as the first and last of each run.
Spans: TypeAlias = Sequence[Sequence[int]]


def spans_of(ids: Sequence[int] | Ints) -> Spans:
    """Return some ids as runs."""
    ids = np.unique(np.array(ids, np.int64))
    return [*zip(ids[~np.isin(ids - 1, ids)].tolist(), ids[~np.isin(ids + 1, ids)].tolist(), strict=True)]


def ids_in(spans: Spans | None) -> Ints:
    """Return the ids in some runs."""
    return np.concatenate([np.zeros(0, np.int64), *(np.arange(first, last + 1) for first, last in spans or ())])


@dataclass
class Event:
    """One change. It has an `answer` if it changed the verdict, and a `time` once it has been read back."""

    kind: ClassVar[str]
    revises: ClassVar[bool] = False  # whether it changes what earlier events mean

    _: KW_ONLY
    answer: Answer | None = None
    time: float | None = None

    @property
    def size(self) -> int:
        """How many ids it takes."""
        return 0


@dataclass
class Asked(Event):
    """New trials, with ids from `first`."""

    kind, revises = "ask", False

    first: int
    arms: Sequence[int]
    rng: Sequence[int]
    worker: str | None = None
    strata: Sequence[int] | None = None
    sheet: bool | None = None
    key: str | None = None
    wanted: int | None = None  # how many trials the key asked for

    @property
    def size(self) -> int:
        return len(self.arms)

    @property
    def ids(self) -> range:
        """Its trials' ids."""
        return range(self.first, self.first + len(self.arms))


@dataclass
class Told(Event):
    """Pending trials were closed, as one look."""

    kind, revises = "tell", False

    ids: Sequence[int]
    dispositions: Sequence[Disposition]
    extra: Extra | None = None
    extra_ids: Sequence[int] | None = None
    file: str | None = None
    costs: Sequence[float | None] | None = None
    substituted: Sequence[int] | None = None
    columns: Mapping[str, Sequence[Any]] | None = None  # None for a trial without a result
    key: str | None = None
    cached: Sequence[int] | None = None


@dataclass
class Recorded(Event):
    """Results that nobody asked for, as one look."""

    kind = "record"

    arms: Sequence[int] | Ints
    values: Sequence[float] | Floats
    times: Sequence[int] | Ints | None = None
    strata: Sequence[int] | Ints | None = None
    sds: Sequence[float | None] | Floats | None = None
    rows: Sequence[int] | Ints | None = None
    key: str | None = None
    file: str | None = None
    extra: Extra | None = None
    key_columns: Sequence[str] | None = None
    keys: Sequence[str] | None = None
    cautions: Sequence[str] | None = None
    header: Sequence[str] | None = None
    reading: Mapping[str, Any] | None = None
    replaces: Sequence[int] | None = None
    amended: Sequence[Sequence[Any]] | None = None  # an offset, then the value and each column
    batches: Sequence[int] | Ints | None = None
    blanks: Sequence[tuple[int, int]] | None = None
    columns: Mapping[str, Sequence[float] | Floats] | None = None
    costs: Sequence[float | None] | None = None
    holds: Spans | None = None  # the earlier results that its file has too
    series: int | None = None  # the change that began it, unless this one does
    said: str | None = None  # what its user last said of a file with these columns

    def records(self) -> Records:
        """Return its results, with the corrections that they inherit."""
        columns = {**(self.columns or {}), **({} if self.sds is None else {SD: self.sds})}
        times, strata = 1 if self.times is None else self.times, NO_STRATUM if self.strata is None else self.strata
        results = Records.of(self.arms, self.values, times, strata, columns)
        for offset, *numbers in self.amended or ():
            for column, number in zip((results.values, *results.columns.values()), numbers, strict=False):
                column[offset] = number
        return results

    @property
    def size(self) -> int:
        return len(self.arms)

    @property
    def revises(self) -> bool:  # type: ignore[override]
        return self.replaces is not None

    @property
    def results(self) -> int:
        """How many results it holds."""
        return self.size if self.times is None else int(np.sum(self.times))


@dataclass
class Amended(Event):
    """A result was corrected or dropped. Replay counts it as if it had been told so in the first place."""

    kind, revises = "amend", True

    id: int
    disposition: Disposition
    columns: Mapping[str, float] | None = None


@dataclass
class Undone(Event):
    """The event at that position of the log was taken back.

    A file's result counts while a file that holds it stands. So an undo `keeps` some, and `drops` some once kept.
    """

    kind, revises = "undo", True

    position: int
    keeps: Spans | None = None
    drops: Spans | None = None


@dataclass
class Adopted(Event):
    """A worker took over the trials of a dead one."""

    kind = "adopt"

    ids: Sequence[int]
    worker: str


@dataclass
class ArmAdded(Event):
    kind = "add"

    name: str
    config: Any = None
    cost: float | None = None
    levels: dict[str, Any] | None = None  # of its config's fields. Earlier formats have only the config


@dataclass
class Retired(Event):
    """No more trials of an arm are wanted. Replay weighs every look as if it had never been among the arms."""

    kind, revises = "retire", True

    name: str


@dataclass
class BudgetSet(Event):
    kind = "budget"

    budget: int | None = None
    max_cost: float | None = None


@dataclass
class Declared(Event):
    """The user said how the traffic was meant to be split, or that trials without a result are like the rest."""

    kind = "declare"
    split: Mapping[str, float] | str | None = None
    blanks: str | None = None


@dataclass
class Pinned(Event):
    """Hashes of what is run: of the configs that JSON cannot carry, and under the name "", of the command."""

    kind = "pin"
    contents: Mapping[str, str]


@dataclass(slots=True)
class Ask:
    """A request for up to `most` trials, which the state turns into an event by choosing their arms."""

    most: int
    worker: str | None = None
    sheet: bool = False
    key: str | None = None
    wanted: int | None = None
