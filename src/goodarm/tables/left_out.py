"""A column that is left out must not matter. Its groups of equal cells decide that, and never its name."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np
import polars as pl

from goodarm.core.arrays import Floats, Ints
from goodarm.errors import ChoiceError
from goodarm.tables import spelling
from goodarm.tables.grid import listed
from goodarm.tables.roles import are_numbered, kind, spread_sample
from goodarm.tables.table import Table
from goodarm.tables.where import keeping, leaving_out
from goodarm.wording import counted, plain, quote

_SIGMAS, _FEWER_SIGMAS = 3.3, 1.65  # one in 2,000 by chance, and one in 20
_FEW, _MANY, _MOST = 10, 20, 20_000  # groups
_MOST_COLUMNS = 100
_METRIC_PREFIX = r"^(?:мк|[pnuµμmcdkKMGTнмкМГ])?"
_Doubt = tuple[str, dict[str, dict[str, Any]]]


class Results(NamedTuple):
    """Some results, with each one's row, and its block or item."""

    arms: Ints
    values: Floats
    times: Ints
    rows: Ints
    sds: Floats | None
    strata: Ints | None


class LeftOut(NamedTuple):
    """The columns without a role.

    Attributes:
        cells: A cell of each column for each result.
        beside: The first column of text after the results.
        fixed: Those that were ignored as a wide table demands. Only repeated items count against them.
        arms: The table's own columns that name the arm.
    """

    cells: dict[str, pl.Series]
    beside: str | None = None
    fixed: Collection[str] = ()
    arms: Sequence[str] = ()

    @classmethod
    def of(cls, table: Table, free: list[str], fixed: list[str], sources: list[str], at: Ints) -> "LeftOut":
        """Take the cells of the rows `at`. Measurements form no groups."""
        order = table.frame.columns
        after = order[order.index(sources[-1]) + 1 :][:_MOST_COLUMNS] if sources else []
        beside = next((name for name in after if kind(table.frame[name]) == "text"), None)
        names = [name for name in [*fixed, *free][:_MOST_COLUMNS] if not _are_measurements(table.frame[name])]
        whole = np.array_equal(at, np.arange(table.frame.height))
        return cls({name: table.labels(name)[slice(None) if whole else at] for name in names}, beside, fixed)


def check_left_out(place: str, results: Results, left_out: LeftOut, *, repeats: bool) -> None:
    """Refuse until each column that matters has a role. `repeats` says whether rows count as independent."""
    columns, beside, fixed, arms = left_out
    if not columns or len(results.arms) < 3:
        return
    rows, doubts = _rows(results), dict[str, _Doubt]()
    for name, cells in columns.items():
        if (groups := _Groups(rows, cells.alias(name))).count < 2:
            continue
        doubt = None
        if name not in fixed:
            doubt = groups.other_units(is_beside=name == beside) or groups.placeholders()
            doubt = doubt or (groups.within_arms() if repeats else None)
            doubt = doubt or groups.scored_again(columns, None if repeats else results.strata)
        doubt = doubt or (groups.repeated_items() if repeats else None)
        if name not in fixed:
            doubt = doubt or groups.uneven() or groups.apart()
            if repeats and results.strata is None:
                doubt = groups.named_alike(arms, doubt)
        if doubt:
            doubts[name] = doubt
    if doubts:
        # A column that only some rows fill in marks them more plainly than one that all do.
        name = min(doubts, key=lambda each: not columns[each].has_nulls())
        (cause, ways), others = doubts[name], [each for each in doubts if each != name]
        cause += f" {listed(others)} may matter too." * bool(others)
        if results.strata is not None:  # another column of blocks would take the place of the one given
            ways = {words: way for words, way in ways.items() if not {"block_column", "item_column"} & way.keys()}
        if name in fixed:
            cause += " If each row is an independent trial, delete that column."
        else:
            ways["Pool the rows: each is a separate trial of the same kind"] = {"ignore": [name, *others]}
        raise ChoiceError(f"{place}: {cause}", ways)


def own_units(column: str, arms: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Return the choice for units that each arm numbers afresh. Without a column of arms, pairing them is as sound."""
    way = {"arm_column": [*arms], "unit_column": [*arms, column]} if arms else {"unit_column": [column]}
    return {f"Each arm has its own {quote(column)}: make one result of each": way}


def _are_measurements(cells: pl.Series) -> bool:
    """Say whether cells are numbers with fractions, and too many to be levels such as doses."""
    some = spread_sample(cells).drop_nulls().unique()
    return len(some) > _FEW and kind(some) == "values" and 2 * some.str.contains(r"[.,]\d*[1-9]").sum() > len(some)


def _rows(results: Results) -> pl.DataFrame:
    """Return the results, with what each `miss`es its arm's mean by, and then its block's or item's."""
    times, misses = results.times.astype(float), results.values / (np.abs(results.values).max() or 1)
    spread = 0 if results.sds is None else np.nan_to_num(results.sds / (np.abs(results.values).max() or 1)) ** 2
    for by in (results.arms, results.strata):
        if by is not None:
            misses = misses - (np.bincount(by, times * misses) / np.maximum(np.bincount(by, times), 1))[by]
    starts = (np.diff(results.rows, prepend=-1) != 0) | (np.diff(results.arms, prepend=-1) != 0)
    columns = {"arm": results.arms, "value": results.values, "n": times, "miss": misses, "rows": starts}
    return pl.DataFrame({**columns, "sum": times * misses, "squares": times * misses**2 + (times - 1) * spread})


def _beyond_chance(squares: float, freedom: float, sigmas: float = _SIGMAS) -> bool:
    """The cube root of a chi-squared ratio is about normal (Wilson and Hilferty)."""
    return freedom > 0 and math.cbrt(squares / freedom) > 1 + sigmas * math.sqrt(2 / (9 * freedom)) - 2 / (9 * freedom)


class _Groups:
    """The results by one column's cells. A `pair` is a group in one arm. Of very many groups, some are taken whole."""

    def __init__(self, rows: pl.DataFrame, cells: pl.Series) -> None:
        self.name, self.is_text = cells.name, kind(cells) != "values"
        rows = rows.with_columns(group=cells)
        self.thinning = 1 if len(cells) <= _MOST else cast(int, cells.approx_n_unique()) // _MOST + 1
        self.rows = rows if self.thinning == 1 else rows.filter(cells.hash() % self.thinning == 0)
        sums = pl.col("n", "sum", "squares", "rows").sum()
        pairs = self.rows.group_by("arm", "group", maintain_order=True).agg(sums)
        self.pairs = pairs.with_columns(pl.col("group").fill_null(""), of_arm=pl.col("n").sum().over("arm"))
        same = (pl.col("n") * (pl.col("n") - 1)).sum()
        self.groups = self.pairs.group_by("group", maintain_order=True).agg(sums, same=same)
        self.labels, self.count, self.total = self.groups["group"], len(self.groups), float(self.groups["n"].sum())
        self.arms = self.pairs["arm"].n_unique()
        self.named = self.pairs.filter(pl.col("group") != "")
        # The number of results in a result's pair, on average. Dependence can multiply a variance by this at most.
        self.often = 1 + float((self.named["n"] * (self.named["n"] - 1)).sum()) / max(self.total, 1)

    def _explain(self, parts: pl.DataFrame, freedom: int) -> bool:
        """Say whether some parts' means differ beyond chance."""
        between, total = float((parts["sum"] ** 2 / parts["n"]).sum()), float(parts["squares"].sum())
        if total < 1e-20 or (rest := self.total - self.arms - freedom) < 3:
            return False
        return _beyond_chance(-(rest + freedom / 2 - 1) * math.log(max(1 - between / total, 1e-12)), freedom)

    @cached_property
    def matter(self) -> bool:
        """Whether an arm's results depend on the groups."""
        freedom = len(self.pairs) - self.arms
        return self._explain(self.pairs, freedom) or self._explain(self.groups, min(self.count - 1, freedom))

    @cached_property
    def _numbered(self) -> pl.DataFrame:
        return self.named.with_columns(number=pl.col("group").cast(pl.Float64, strict=False)).drop_nulls("number")

    def _are_amounts(self) -> bool:
        """Say whether each arm has its own range of numbers, with gaps, as counts of tokens have and ids do not."""
        if self.is_text or self._numbered.is_empty():
            return False
        number, arms = pl.col("number"), self._numbered.sort("number")["arm"]
        spans = self._numbered.group_by("arm").agg(span=number.max() - number.min() + 1)["span"]
        return 4 * arms.rle_id().n_unique() < len(arms) < 0.9 * float(spans.sum())

    def within_arms(self) -> _Doubt | None:
        """Find users or plots. No test of the results can clear them: a dependence too weak to see still misleads."""
        shared = self.groups.filter(pl.col("n") > 1, pl.col("group") != "")
        if self.often < 1.05 or len(self.pairs) == self.arms or shared.is_empty():
            return None
        chance = float((self.pairs["n"] * (self.pairs["of_arm"] - 1)).sum()) / (self.total * (self.total - 1))
        alike = float((shared["same"] / (shared["n"] * (shared["n"] - 1))).sum()) / len(shared)
        if alike < ((1 + chance) / 2 if self.count >= _FEW else 1) - 1e-9:
            return None
        if self._are_amounts() and not (self.matter and 2 * self._share_explained() > 1 + len(self.pairs) / self.total):
            return None
        split = 2 * float(self.named.filter(pl.len().over("arm") > 1)["n"].sum()) >= self.total
        is_plain = chance ** (float(self.named["rows"].sum()) - len(self.named)) < 0.01 / (1 if self.is_text else 10)
        are_many = self.is_text and self.count >= _MANY and (self.arms > 1 or self.count**2 >= self.total)
        if self.arms == 1 and not are_many:
            return None
        if not ((split and (is_plain or are_many)) or (self.count > 2 * self.arms and self.matter)):
            return None
        ways: dict[str, dict[str, Any]] = {f"Make one result of each {quote(self.name)}": {"unit_column": [self.name]}}
        cause = f"several results share one {quote(self.name)} within an arm, so they may not be independent trials."
        if self.arms == 1:
            ways["They are items of a test set"] = {"item_column": [self.name]}
        return cause, ways | (keeping(self.name, self.labels) if self.count < _FEW else {})

    def named_alike(self, arms: Sequence[str], doubt: _Doubt | None) -> _Doubt | None:
        """Find cages that each arm numbers afresh: one name goes with high results in one arm, and low in another.

        If there is another `doubt`, groups that are numbered add their choice to it.
        """
        if self.often < 2 or not self.matter or (not doubt and not self.is_text and self.count > _MANY):
            return doubt
        is_numbered = are_numbered(self.labels.head(_MANY))
        if (doubt and not is_numbered) or not self._interact(_FEWER_SIGMAS if is_numbered else _SIGMAS):
            return doubt
        if not is_numbered and self._gaps_are_steady():
            return None
        cause = (
            f"{quote(self.name)} is {listed(self.labels.to_list(), 3)}, and the arms compare differently in each. If "
            "an arm's rows of one share a cage or a plot, they are not independent trials."
        )
        cause, ways = doubt or (cause, {})
        return cause, ways | own_units(self.name, arms)

    def _gaps_are_steady(self) -> bool:
        """Say whether each arm's gap to the next is on average over twice its standard deviation across the groups.

        That is t > 2√k on k groups. Of equal arms in three cages each, a given one is so far ahead 4 times in 100.
        """
        if self.count < 3 or self.arms < 2 or len(self.named) < self.arms * self.count:
            return False
        pairs = self.rows.group_by("arm", "group").agg(mean=(pl.col("value") * pl.col("n") / pl.col("n").sum()).sum())
        means = pairs.sort("arm", "group")["mean"].to_numpy().reshape(self.arms, -1)
        gaps = np.diff(means[np.argsort(means.mean(axis=1))] / np.abs(means).max(), axis=0)
        return bool((gaps.mean(axis=1) > 2 * gaps.std(axis=1, ddof=1)).all())

    def _interact(self, sigmas: float) -> bool:
        """Say whether the pairs' means differ by more than an effect of the arm plus one of the group."""
        sizes, sums = self.pairs["n"].to_numpy(), self.pairs["sum"].to_numpy()
        freedom, rest = len(sizes) - self.arms - self.count + 1, self.total - len(sizes)
        if freedom < 1 or rest < 3:
            return False
        left, factors = sums / sizes, [self.pairs[name].rank("dense").to_numpy() - 1 for name in ("arm", "group")]
        for by in factors * _MANY:  # backfitting
            left = left - (np.bincount(by, sizes * left) / np.bincount(by, sizes))[by]
        total = float(self.pairs["squares"].sum())
        within = max(total - float((sums**2 / sizes).sum()), 1e-9 * total)
        return _beyond_chance((rest + freedom / 2 - 1) * math.log1p(sizes @ left**2 / within), freedom, sigmas)

    def repeated_items(self) -> _Doubt | None:
        """Find items that an arm meets again and again: many small groups, or five or more of one size."""
        if self.often < 1.5 or self.count < 5 or not self.matter:
            return None
        if not self._are_planned():
            if self.count < _MANY or (self.count * self.thinning) ** 2 < self.total * self.thinning:
                return None
            if not self.is_text and not self._are_ragged():
                return None
        return (
            f"{quote(self.name)} has {counted(self.count, 'value') if self.thinning == 1 else 'many values'}, and an "
            f"arm meets each about {self.often:.0f} times. Repeats of an item are not new items.",
            {"Average each item's repeats": {"item_column": [self.name]}, **self._as_block},
        )

    def _are_planned(self) -> bool:
        """Say whether nearly all pairs have one size, which chance does not bring about."""
        sizes = self.pairs["n"]
        return bool(5 * sizes.unique_counts().to_numpy().max() >= 4 * len(sizes) and sizes.median() != 1)

    def scored_again(self, columns: Mapping[str, pl.Series], items: Ints | None) -> _Doubt | None:
        """Find a few words, under each of which an arm has each item once. Another column may name the items."""
        sizes = self.pairs.group_by("arm").agg(least=pl.col("rows").min(), most=pl.col("rows").max())
        if not self.is_text or self.count > _FEW or len(self.pairs) < self.count * self.arms:
            return None
        if (sizes["least"] < 0.9 * sizes["most"]).any() or are_numbered(self.labels):
            return None
        for name, cells in columns.items() if items is None else [("", pl.Series(items))]:
            if items is None and cells.head(_MOST).n_unique() < 5:
                continue
            rows = self.rows.select("arm", "group", "rows", item=cells).filter("rows")
            rows = rows.filter(pl.col("item").hash() % (len(rows) // _MOST + 1) == 0)
            if rows.n_unique() == len(rows) >= 0.9 * self.count * rows.n_unique(["arm", "item"]) > 0:
                return self._kinds(f"every {quote(name) if name else 'item'} is counted once for each", {})
        return None

    def _are_ragged(self) -> bool:
        """Say whether neighbouring numbers have unlike results, as ids have and ages do not."""
        groups = self._numbered.group_by("number").agg(pl.col("n", "sum").sum()).sort("number")
        sizes, sums = groups["n"].to_numpy(), groups["sum"].to_numpy()
        within = float(self.groups["squares"].to_numpy().sum() - (sums**2 / sizes).sum()) / max(
            self.total - len(sizes), 1
        )
        steps = np.diff(sums / sizes) ** 2 / (1 / sizes[1:] + 1 / sizes[:-1])
        return _beyond_chance(steps.sum() / max(within, 1e-20) / 2, len(steps) / 2)

    def uneven(self) -> _Doubt | None:
        """Find groups that results depend on, and of which the arms have different shares."""
        if self.arms < 2 or 2 * self.count > int(self.groups["rows"].sum()) or not self.matter:
            return None
        if not self.is_text and self.count > _FEW:
            return None
        ratios = self.pairs.select(pl.col("n") ** 2 / pl.col("of_arm") / pl.col("n").sum().over("group")).to_series()
        if not _beyond_chance(self.total * (float(ratios.sum()) - 1), (self.arms - 1) * (self.count - 1)):
            return None
        return self._kinds("results depend on it, and the arms have different shares of each", self._as_block)

    def apart(self) -> _Doubt | None:
        """Find groups whose results hardly overlap. A column that only says the result again is harmless."""
        if self.count > (_MANY if self.is_text else _FEW) or len(self.pairs) == self.arms:
            return None
        if not self.matter and not (self.is_text and self.total < _MANY):
            return None
        rows = self.rows if len(self.rows) <= _MOST else self.rows.sample(_MOST, seed=0)
        if (rows["n"] > 1).any():  # counts and summaries: each pair's mean stands for its results
            rows = self.pairs.with_columns(miss=pl.col("sum") / pl.col("n"), value=pl.col("sum") / pl.col("n"))
            if self._share_explained() < 0.2:
                return None
        elif rows.n_unique(["group", "value"]) == rows["value"].n_unique() == self.count and not self._are_planned():
            return None
        # Too few results for a test must lie further apart than any group is wide.
        of, tail = (pl.col("miss"), 0.1) if self.matter else (pl.col("value"), 0)
        ends = rows.group_by("group").agg(low=of.quantile(tail), high=of.quantile(1 - tail), n=pl.len(), sd=of.std())
        lows, highs, sizes, sds = ends.filter((pl.col("n") > 1) | self.matter).drop("group").to_numpy().T
        if len(lows) < 2 or sizes.max() < 2:
            return None
        slack = 2 * np.where(sizes < 3, np.nanmedian(sds), sds) / np.sqrt(sizes)
        slack = slack if self.matter else (highs - lows).max() / 2
        if (lows - slack).max() <= (highs + slack).min():
            return None
        ways = {**self._as_block, "They are items of a test set": {"item_column": [self.name]}}
        return self._kinds("their results hardly overlap, as those of different measures do", ways)

    def _share_explained(self) -> float:
        return float((self.pairs["sum"] ** 2 / self.pairs["n"]).sum()) / max(float(self.pairs["squares"].sum()), 1e-20)

    def placeholders(self) -> _Doubt | None:
        """Find a group that has one number throughout, beyond all other results, as runs that failed have."""
        value = pl.col("value")
        if self.count > _MANY or self.rows["value"].head(_MOST).n_unique() < 4:
            return None
        ends = self.rows.group_by("group").agg(low=value.min(), high=value.max(), size=pl.len()).sort("low", "high")
        for (label, low, high, size), others in ((ends.row(0), ends[1:]), (ends.row(-1), ends[:-1])):
            is_marked = size > 2 or (low == 0 and (self.is_text or size > 1) and self.count < min(_FEW, self.total / 2))
            if low == high and is_marked and not ((others["low"] <= low) & (low <= others["high"])).any():
                rest = self.rows["value"].filter(self.rows["value"] != low).head(_MANY)
                if 4 * rest.n_unique() > 3 * len(rest):
                    return (
                        f"wherever {quote(self.name)} is {quote(label or '')}, the result is {plain(low)}, which may "
                        "stand for no result.",
                        {"Leave out such rows, though that may flatter an arm": leaving_out(self.name, label)},
                    )
        return None

    def other_units(self, *, is_beside: bool) -> _Doubt | None:
        """Find units: one symbol under several metric prefixes, or a symbol or word for each arm, by its place."""
        if not self.is_text or not 1 < len(words := self.labels.filter(~spelling.is_missing(self.labels))) <= _FEW:
            return None
        lengths = words.str.len_chars().to_numpy()
        if lengths.max() > 12 or words.str.contains(r"^[A-Z]$").all() or self.rows["value"].is_in([0.0, 1.0]).all():
            return None
        last = re.sub(_METRIC_PREFIX + "(?=.)", "", min(words, key=len))
        if not (re.match(r"[^\W\d]", last) and all(re.fullmatch(_METRIC_PREFIX + re.escape(last), w) for w in words)):
            if len(self.pairs) > self.arms or words.str.contains(r"\d").any():
                return None
            sizes = self.rows.group_by("group").agg(pl.col("value").abs().mean())["value"].to_numpy()
            are_symbols = lengths.max() <= 3 and (is_beside or sizes.max() > 2 * sizes.min())
            if not are_symbols and not (is_beside and sizes.max() > 10 * sizes.min()):
                return None
        cause = f"{quote(self.name)} is {listed(words.to_list(), 3)}, which may be different units"
        return f"{cause}. If so, convert the results to one.", keeping(self.name, words)

    def _kinds(self, cause: str, ways: Mapping[str, dict[str, Any]]) -> _Doubt:
        cause = f"{quote(self.name)} is {listed(self.labels.to_list(), 3)}, and {cause}."
        return cause, {**(keeping(self.name, self.labels) if self.count <= _FEW else {}), **ways}

    @property
    def _as_block(self) -> dict[str, dict[str, Any]]:
        return {f"Compare arms within each {quote(self.name)}": {"block_column": [self.name]}}
