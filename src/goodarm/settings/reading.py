"""How to read a table. docs/files.md describes each setting."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypedDict

from goodarm.settings.base import declare, declared
from goodarm.settings.search import COSTS
from goodarm.wording import setting

Names = str | Sequence[str] | None
Ratings = str | Mapping[str, float] | None
Where = str | Sequence[str] | Mapping[str, object] | None
Missing = str | Sequence[str | float] | None
Meanings = str | Sequence[str] | Mapping[Any, float] | None

_table = partial(declare, panel="Columns of a table")
_PERCENT = {"points": "52", "fraction": "0.52"}
_MARKS = {"point": "a point, as in 52.8", "comma": "a comma, as in 52,8"}
_CLIP = {True: "are moved to its nearest end"}
_ALIKE = {"merge": "are the same", "keep": "are different"}
_FILL = {True: "repeats the one before it"}
_RUNNING = {True: "running totals: use each arm's last row", False: "new trials in each row"}
_PER_UNIT = {"mean": "the mean of its rows", "sum": "the sum of its rows", "any": "1 if any of its rows is not 0"}
_SUMS = {"skip": "are left out", "keep": "are results"}


@dataclass(frozen=True)
class CellReading:
    """How to read one column of results."""

    value_column: str | None = _table("Results are in", "The column of outcomes.", "COL")
    sheet: str | None = _table("Sheet", "The workbook's sheet.", "NAME")
    percent: str | None = _table(
        "52% stands for", "Read 52.8% as 52.8, or as 0.528.", "points|fraction", choices=_PERCENT
    )
    decimal: str | None = _table(
        "The decimal mark is", "Read 1,234 as 1234, or as 1.234.", "point|comma", choices=_MARKS
    )
    clip: bool = _table(
        "Values outside the range", "Move stray values into the outcome's range.", choices=_CLIP, default=False
    )
    encoding: str | None = _table("The alphabet is", "The text's encoding, as cp1250.", "NAME")
    missing: Missing = _table("means no result", "More words for no value.", "WORD[,WORD]")
    values: Meanings = _table("counts as", "Words that stand for numbers, as in C=1,I=0.", "WORD=X,WORD=X")

    def __post_init__(self) -> None:
        from goodarm import checks

        for name, about in declared(self).items():
            if (value := getattr(self, name)) is not about.default and not about.metavar:
                checks.flag(value, name)
            elif value is not about.default and about.choices:
                checks.one_of(value, setting(name), about.choices)


@dataclass(frozen=True)
class Reading(CellReading):
    """How to read a table of any shape."""

    arm_column: Names = _table("Arms are named in", "The columns that name the arm.", "COL[,COL]")
    wide: bool = _table(
        "Each row is",
        f"One column an arm; with {setting('arm_column')}, one row an arm.",
        choices={True: "one result of every arm"},
        default=False,
    )
    ignore: Names = _table("Leave out a column", "Columns that hold no results and do not matter.", "COL[,COL]")
    successes_column: str | None = _table("Successes are in", "The column that counts successes.", "COL")
    total_column: str | None = _table("Numbers of trials are in", "The column that counts a row's trials.", "COL")
    mean_column: str | None = _table("Means are in", "The mean of a row's results.", "COL")
    sd_column: str | None = _table("Standard deviations are in", "Their standard deviation.", "COL")
    cost_column: str | None = declare(
        "The cost of a trial is in", "The column with the price of one trial of each arm.", "COL", panel=COSTS
    )
    block_column: Names = _table(
        "Blocks are named in", 'The plate, day or site of a row; "" for one a file.', "COL[,COL]"
    )
    item_column: Names = _table("Items are named in", "The column that names the item of a test set.", "COL[,COL]")
    reduce: str | None = _table(
        "An item's repeats count as", "How an item's repeats make one score; by default, mean.", "mean|max|min|pass@K"
    )
    weight_column: str | None = _table("Items' weights are in", "The column with how much each item counts.", "COL")
    macro: str | None = _table(
        "Subjects that count the same are in", "The column of subjects, which each count the same.", "COL"
    )
    unit_column: Names = _table("Units are named in", "The user or plot whose rows make one result.", "COL[,COL]")
    per_unit: str | None = _table(
        "A unit's result is", "How a unit's rows make one result; by default, mean.", "mean|sum|any", choices=_PER_UNIT
    )
    covariate_column: str | None = _table(
        "A covariate is in", "A number that predicts the result, and that no arm affects.", "COL"
    )
    counts: Ratings = _table("A column of counts", "Columns that count each value, as in good=3,bad=1.", "COL=X,COL=X")
    similar_names: str | None = _table(
        "Names spelled nearly alike",
        "Whether names that differ only in case are one arm.",
        "merge|keep",
        choices=_ALIKE,
    )
    where: Where = _table("Rows", "Keep only these rows; != leaves out. Repeatable.", "COL=VALUE", repeats=True)
    fill_down: bool = _table(
        "A blank name",
        "A blank name repeats the one above, a blank title the one before.",
        choices=_FILL,
        default=False,
    )
    cumulative: bool | None = _table("Counts are", "Whether counts are running totals.", choices=_RUNNING)
    summary_rows: str | None = _table(
        "Rows that may be totals or means", "What to do with rows that may sum up others.", "skip|keep", choices=_SUMS
    )
    blanks: float | str | None = _table(
        "Empty results", "Leave empty results out, or count them as VALUE.", "skip|VALUE"
    )

    @property
    def are_counts(self) -> bool:
        """Whether a row stands for several results."""
        return self.counts is not None or self.total_column is not None


@dataclass(frozen=True)
class UploadSettings:
    """How a table stands to those that a study has recorded."""

    key_column: Names = declare(
        "A row is identified by", "What tells rows apart, so that only new ones are added.", "COL[,COL]"
    )
    replace: bool = declare(
        "It replaces the last file", "The file takes the place of the last of its series.", default=False
    )
    replaces: str | None = declare(
        "It replaces", "The earlier file, or its change's number, whose place it takes.", "FILE"
    )
    update: bool = declare(
        "It updates some rows", "Rows with its keys are replaced or added, and the others stay.", default=False
    )
    new: bool = declare(
        "These are new results", "The file holds other results, however like earlier ones.", default=False
    )


class Columns(TypedDict, total=False):
    """The fields of a `Reading`, as the keywords of a public signature."""

    arm_column: Names
    value_column: str | None
    successes_column: str | None
    total_column: str | None
    mean_column: str | None
    sd_column: str | None
    block_column: Names
    item_column: Names
    reduce: str | None
    weight_column: str | None
    macro: str | None
    unit_column: Names
    per_unit: str | None
    covariate_column: str | None
    cost_column: str | None
    counts: Ratings
    wide: bool
    ignore: Names
    where: Where
    fill_down: bool
    cumulative: bool | None
    summary_rows: str | None
    sheet: str | None
    encoding: str | None
    missing: Missing
    values: Meanings
    blanks: float | str | None
    percent: str | None
    decimal: str | None
    similar_names: str | None
    clip: bool
