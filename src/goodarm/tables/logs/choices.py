"""Which of a tool's columns are the arm, the item and the score, and what only the user can choose."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from goodarm.core.arrays import Flags
from goodarm.errors import ChoiceError, InputError
from goodarm.outcomes import Outcome
from goodarm.settings.reading import Names, Reading
from goodarm.tables.grid import fold, listed
from goodarm.tables.logs.epochs import reduced
from goodarm.tables.logs.figures import check_figures
from goodarm.tables.logs.gathering import Logs
from goodarm.tables.logs.log import ERROR, SUMMARY
from goodarm.tables.shapes import ignored
from goodarm.tables.table import Table
from goodarm.tables.vocabulary import Vocabulary
from goodarm.tables.where import conditions, keeping, kept_rows
from goodarm.wording import counted, quote, setting

_BY_CHANCE = 0.05


def chosen(logs: Logs, how: Reading, outcome: Outcome | None) -> tuple[Table, Reading]:
    """Complete what the user said. In the table, an error's score is empty unless the user gave it a meaning."""
    table, dismissed, how = logs.table, ignored(logs.table, how.ignore)[0], _in_our_names(logs, how)
    kept = kept_rows(table, conditions(table, how.where))
    rows, place = table.frame.filter(kept), table.place
    named = [name for name in logs.tool.arms if name in rows.columns]
    if "arm" in named:  # a search's logs name their arms, which says all; beside other logs that says too little
        named = named[1:] if rows["arm"].has_nulls() else named[:1]
    arms = table.columns(how.arm_column) or [name for name in named if rows[name].n_unique() > 1] or named[:1]
    items = table.columns(how.item_column)
    if how.item_column is None and "item" in rows.columns and "item" not in dismissed and how.block_column is None:
        items = ["task", "item"] if "task" in dismissed and "task" not in arms else ["item"]
    open_columns = [name for name in rows.columns if name not in {*arms, *items, *dismissed, *logs.scores}]
    _check_one_kind(place, rows, open_columns, arms, named)
    if "item" in items and "content" in open_columns:
        _check_contents(place, rows, items)
    if "exit_code" in open_columns:
        _check_exits(place, rows)
    score, words = _score(logs, rows, how.value_column, outcome), Vocabulary.of(how)
    cells = table.frame[score].set(pl.Series(logs.failed), ERROR)
    if (cells.filter(kept).drop_nulls() == ERROR).all():
        _check_errors(logs, cells.filter(kept), are_counted=ERROR in words.meanings)
    if "fork" in open_columns and "fork" not in table.columns(how.unit_column):
        table.notes.extend(_check_forks(place, rows, arms, score))
    if SUMMARY not in dismissed:
        check_figures(logs, rows.drop({"reducer"} & {*dismissed}), score, words)
    if ERROR not in words.meanings:
        if errors := int((cells.filter(kept) == ERROR).sum()):
            mend = f"To count an error as 0, give {setting('values', {ERROR: 0})}."
            is_score = "item" in rows.columns and score in logs.scores
            table.notes.append(f"{counted(errors, 'sample')} ended in an error, with no score.{f' {mend}' * is_score}")
        cells = cells.replace(ERROR, None)
    grades = logs.tool.grades(cells.filter(kept).drop_nulls().unique().to_list())
    graded = cells.replace({word: str(number) for word, number in grades.items()})
    cells = graded.zip_with(words.words_in(cells).is_null(), cells)
    table, how = table.with_cells(cells), replace(how, arm_column=arms, value_column=score, item_column=items or None)
    if "reducer" in open_columns + arms and score in logs.scores and (rows["reducer"] != "mean").any():
        return reduced(table, kept, logs.usage, how, outcome)
    return table, how


def incomplete(table: Table, columns: Sequence[str], gaps: Flags) -> Flags:
    """Return the rows whose arm and item, which `columns` name, have a gap in any repeat.

    Errors may strike the repeats that would have scored badly, so the mean of the rest is not the item's score.
    """
    cells = table.frame.select(cell=pl.struct(*dict.fromkeys(columns)), gap=pl.Series(gaps))
    return cells.select(pl.col("gap").any().over("cell")).to_series().to_numpy()


def _in_our_names(logs: Logs, how: Reading) -> Reading:
    """Let the user name a column by the tool's own field."""
    fields = {field: name for field, name in logs.tool.fields.items() if logs.table.find(field) is None}

    def renamed(names: Names) -> Names:
        if isinstance(names, str):
            return ",".join(fields.get(name.strip(), name) for name in names.split(","))
        return names and [fields.get(name, name) for name in names]

    value = how.value_column and fields.get(how.value_column, how.value_column)
    return replace(how, arm_column=renamed(how.arm_column), item_column=renamed(how.item_column), value_column=value)


def _check_one_kind(place: str, rows: pl.DataFrame, free: list[str], arms: list[str], named: Sequence[str]) -> None:
    """Refuse to pool tasks, modes, reducers, filters, or runs that may have had other settings."""
    item: list[str] = [name for name in ("task", "item") if name in rows.columns]
    checks: dict[str, list[str]] = {"task": [], "mode": [], "reducer": [], "filter": item}
    checks |= {**dict.fromkeys(named, arms), "file": [*arms, *item]}
    for name, within in checks.items():
        if name not in free:
            continue
        levels = pl.col(name).n_unique()
        if (mixed := rows.filter((levels.over(within) if within else levels) > 1)[name]).is_empty():
            continue
        mixed = mixed.unique(maintain_order=True)
        cause = "has several runs of one arm" if name == "file" else f"has several values of {quote(name)}"
        ways = keeping(name, mixed)
        if name != "mode":  # modes have units of their own
            ways["Average the epochs" if name == "reducer" else "Pool them"] = {"ignore": [name]}
        if name not in ("filter", "mode", "reducer"):
            is_alone = name == "file" and rows.n_unique([name, *arms]) == rows[name].n_unique()
            ways["Make each an arm"] = {"arm_column": [name] if is_alone else [*arms, name]}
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


def _check_forks(place: str, rows: pl.DataFrame, arms: list[str], score: str) -> list[str]:
    """Refuse iterations as results if an F test finds that an arm's forks differ. Else return a note on the doubt."""
    from scipy.special import fdtrc

    if rows.n_unique(["file", "fork"]) == len(rows):
        return []
    value, fork = pl.col(score).cast(pl.Float64, strict=False), pl.struct("file", "fork")
    spreads = (
        rows.with_columns(of_fork=value.mean().over(fork))
        .group_by(arms)
        .agg(_forks=fork.n_unique(), _size=pl.len(), _all=value.var(0), _within=(value - pl.col("of_fork")).var(0))
    )
    for forks, size, whole, within in spreads.drop(arms).drop_nulls().iter_rows():
        ratio = (whole - within) * (size - forks) / max(within * (forks - 1), 1e-300)
        if 1 < forks < size and fdtrc(forks - 1, size - forks, ratio) < _BY_CHANCE:
            raise ChoiceError(
                f"{place}: each {quote('fork')} has a level of its own, so its iterations are not independent.",
                {"Make one result of each fork": {"unit_column": ["fork"]}, "Pool them": {"ignore": ["fork"]}},
            )
    mend = f"For one result a fork, give {setting('unit_column', 'fork')}."
    return [f"Counted each iteration as a trial, though those of a fork share a JVM. {mend}"]


def _check_errors(logs: Logs, cells: pl.Series, *, are_counted: bool) -> None:
    """Refuse cells that are all errors or empty, unless errors `are_counted`."""
    place, errors = logs.table.place, len(cells) - cells.null_count()
    if not errors:
        raise InputError(f"{place} has no sample with a score. {' '.join(logs.table.notes)}".strip())
    if not are_counted:
        ways = {"Count an error as 0": {"values": {ERROR: 0}}} if "item" in logs.table.headers else {}
        cause = f"{place} has no sample with a score: every one that ran ({errors:,}) ended in an error"
        raise ChoiceError(f"{cause}. Mend the cause, and run it again.", ways)


def _score(logs: Logs, rows: pl.DataFrame, asked: str | None, outcome: Outcome | None) -> str:
    if asked is not None:
        for file, log in logs.files:
            for name, cause in log.unfit.items():
                if fold(name) == fold(asked) and file.name in rows["file"]:
                    raise InputError(f"{file.place}: {quote(name)} {cause}.")
        return logs.table.column(asked)
    if not (scores := [name for name in logs.scores if (rows[name] != ERROR).any()]):
        return logs.scores[0]
    is_binary = outcome is None or outcome.is_binary
    if logs.tool.usual is not None and (usual := logs.tool.usual[not is_binary]) in scores:
        return usual
    if len(scores) > 1:
        raise ChoiceError(
            f"{logs.table.place} has several scores: {listed(scores, 12)}.",
            {f"Use {quote(name)}": {"value_column": name} for name in scores[:12]},
        )
    return scores[0]
