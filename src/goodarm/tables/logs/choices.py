"""Which of a tool's columns are the arm, the item and the score, and what only the user can choose."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from goodarm.core.arrays import Flags
from goodarm.errors import ChoiceError, InputError
from goodarm.settings import Reading
from goodarm.tables.grid import listed
from goodarm.tables.logs.gathering import Logs
from goodarm.tables.logs.log import ERROR
from goodarm.tables.shapes import ignored
from goodarm.tables.table import Table
from goodarm.tables.vocabulary import Vocabulary
from goodarm.tables.where import conditions, keeping, kept_rows
from goodarm.wording import counted, quote, setting


def chosen(logs: Logs, how: Reading, *, binary: bool) -> tuple[Table, Reading]:
    """Complete what the user said. In the table, an error's score is empty unless the user gave it a meaning."""
    table, dismissed = logs.table, ignored(logs.table, how.ignore)[0]
    rows, place = table.frame.filter(kept_rows(table, conditions(table, how.where))), table.place
    named = [name for name in logs.tool.arms if name in rows.columns]
    arms = table.columns(how.arm_column) or [name for name in named if rows[name].n_unique() > 1] or named[:1]
    items = table.columns(how.item_column)
    if how.item_column is None and "item" in rows.columns and "item" not in dismissed and how.block_column is None:
        items = ["task", "item"] if "task" in dismissed and "task" not in arms else ["item"]
    open_columns = [name for name in rows.columns if name not in {*arms, *items, *dismissed}]
    _check_one_kind(place, rows, open_columns, arms, named)
    if "item" in items and "content" in open_columns:
        _check_contents(place, rows, items)
    if "exit_code" in open_columns:
        _check_exits(place, rows)
    score = table.column(how.value_column) if how.value_column is not None else _score(logs, rows, binary=binary)
    if ERROR not in Vocabulary.of(how).meanings and (errors := int((rows[score] == ERROR).sum())):
        table.notes.append(
            f"{counted(errors, 'sample')} ended in an error, with no score. To count an error as 0, give "
            f"{setting('values', {ERROR: 0})}."
        )
        table = table.with_cells(table.frame[score].replace(ERROR, None))
    return table, replace(how, arm_column=arms, value_column=score, item_column=items or None)


def incomplete(table: Table, columns: Sequence[str], gaps: Flags) -> Flags:
    """Return the rows whose arm and item, which `columns` name, have a gap in any repeat.

    Errors may strike the repeats that would have scored badly, so the mean of the rest is not the item's score.
    """
    cells = table.frame.select(cell=pl.struct(*dict.fromkeys(columns)), gap=pl.Series(gaps))
    return cells.select(pl.col("gap").any().over("cell")).to_series().to_numpy()


def _check_one_kind(place: str, rows: pl.DataFrame, free: list[str], arms: list[str], named: Sequence[str]) -> None:
    """Refuse to pool tasks, filters, or runs that may have had other settings."""
    item: list[str] = [name for name in ("task", "item") if name in rows.columns]
    checks: dict[str, list[str]] = {"task": [], "filter": item, **dict.fromkeys(named, arms), "file": [*arms, *item]}
    for name, within in checks.items():
        if name not in free:
            continue
        levels = pl.col(name).n_unique()
        if (mixed := rows.filter((levels.over(within) if within else levels) > 1)[name]).is_empty():
            continue
        mixed = mixed.unique(maintain_order=True)
        cause = "has several runs of one arm" if name == "file" else f"has several values of {quote(name)}"
        ways = keeping(name, mixed) | {"Pool them": {"ignore": [name]}}
        if name != "filter":
            ways["Make each an arm"] = {"arm_column": [name] if name == "file" else [*arms, name]}
        raise ChoiceError(f"{place} {cause}: {listed(mixed.fill_null('').to_list())}.", ways)


def _check_contents(place: str, rows: pl.DataFrame, items: list[str]) -> None:
    for item in rows.filter(pl.col("content").drop_nulls().n_unique().over(items) > 1)["item"].head(1):
        raise ChoiceError(
            f"{place}: the item {quote(item)} is not the same question in every file.",
            {
                "The same items are numbered in two ways": {"item_column": ["content"]},
                "They differ only in wording": {"ignore": ["content"]},
            },
        )


def _check_exits(place: str, rows: pl.DataFrame) -> None:
    """A command that fails may do so quickly."""
    for run in rows.filter(pl.col("exit_code") != "0").head(1).iter_rows(named=True):
        raise ChoiceError(
            f"{place}: a run of {quote(run['command'])} failed (exit code {run['exit_code']}).",
            {"Leave out such runs": {"where": ["exit_code=0"]}, "Count their times": {"ignore": ["exit_code"]}},
        )


def _score(logs: Logs, rows: pl.DataFrame, *, binary: bool) -> str:
    scores = [name for name in logs.scores if (rows[name] != ERROR).any()]
    if not scores:
        raise InputError(f"{logs.table.place} has no sample with a score. {' '.join(logs.table.notes)}".strip())
    if logs.tool.usual is not None and (usual := logs.tool.usual[not binary]) in scores:
        return usual
    if len(scores) > 1:
        raise ChoiceError(
            f"{logs.table.place} has several scores: {listed(scores, 12)}.",
            {f"Use {quote(name)}": {"value_column": name} for name in scores[:12]},
        )
    return scores[0]
