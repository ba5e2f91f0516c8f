"""A study's whole record as a table."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from goodarm.core.arrays import Floats
from goodarm.core.groups import NO_STRATUM
from goodarm.designs import Design, Items
from goodarm.study.history import CHANGES, source_of
from goodarm.study.ledger import RECORDED, STATUS_NAMES, TOLD
from goodarm.study.log.events import Event, Recorded, Told
from goodarm.study.log.revisions import revisions_in
from goodarm.study.log.state import StudyState
from goodarm.tables.further import heading_of
from goodarm.tables.write import text_columns, with_columns_beside


def export_table(mark: str, state: StudyState, events: Sequence[Event]) -> pl.DataFrame:
    """Return a row for each trial and recorded result, with its times, its arm's columns and its own.

    Each row bears the study's mark, so that the table cannot be recorded on top of the results that it shows.
    """
    ledger, size = state.ledger, len(state.ledger)
    asked, told, first, costs = np.full((4, size), np.nan)
    extras: dict[str, list[Any]] = {}
    number, rows, undone = 0, 0, revisions_in(events).undone
    changes, sources = np.zeros(size, np.int64), np.full(size, None, object)
    for position, event in enumerate(events, 1):
        at = noted = list(range(rows, rows + event.size))
        number, rows = number + isinstance(event, CHANGES), rows + event.size
        if isinstance(event, Told) and position not in undone:
            at, noted = ([id_ - 1 for id_ in ids] for ids in (event.ids, event.extra_ids or event.ids))
            first[at] = [np.nan if isinstance(given, str) else given for given in event.dispositions]
        elif isinstance(event, Recorded):
            first[at] = event.values
        else:
            asked[at] = event.time
            continue
        told[at], changes[at], sources[at] = event.time, number, source_of(event)
        costs[at] = np.array(event.costs, float)
        for name, cells in (event.extra or {}).items():
            column = extras[name] if name in extras else extras.setdefault(name, [None] * size)
            for row, cell in zip(noted, cells, strict=True):
                column[row] = cell or column[row]
    statuses, arms = np.array(ledger.statuses), np.array(ledger.arms)
    results = np.where(np.isin(statuses, (TOLD, RECORDED)), np.array(ledger.values), np.nan)
    table = pl.DataFrame(
        {
            "id": np.arange(1, size + 1),
            "arm": pl.Series(state.names).gather(arms),
            "status": pl.Series(STATUS_NAMES).gather(statuses),
            "value": results,
            "count": np.array(ledger.times),
            "amended_from": np.where(first == results, np.nan, first),
            "asked_at": asked,
            "told_at": told,
            "study": pl.repeat(mark, size, dtype=pl.String, eager=True),
        }
    ).fill_nan(None)
    table = table.with_columns((pl.col("asked_at", "told_at") * 1000).cast(pl.Int64).cast(pl.Datetime("ms", "UTC")))
    if not np.isnan(costs).all():
        table = table.with_columns(pl.Series("cost", costs, nan_to_null=True))
    marks = {"substituted": state.substituted, "cached": state.cached}
    table = table.with_columns(**{name: (pl.col("id") - 1).is_in(sorted(rows)) for name, rows in marks.items() if rows})
    table = table.hstack(
        [pl.Series(heading_of(name), np.array(cells)).fill_nan(None) for name, cells in ledger.columns.items()]
    )
    if ledger.sds:
        table = _with_summaries(table, ledger.sds, np.array(ledger.values))
    for strata in design_columns(state.question.design, ledger.strata):
        table.insert_column(2, strata)
    origins = [pl.Series("change", changes).replace(0, None), pl.Series("source", sources.tolist(), pl.String)]
    for more in (arm_columns(state.configs, arms), text_columns(extras), pl.DataFrame(origins)):
        table = with_columns_beside(table, more)
    return table


def _with_summaries(table: pl.DataFrame, sds: Mapping[int, float], means: Floats) -> pl.DataFrame:
    """Show a summary as its mean and standard deviation, and as no result."""
    spreads = np.full(len(table), np.nan)
    spreads[list(sds)] = list(sds.values())
    table.insert_column(5, pl.Series("mean", np.where(np.isnan(spreads), np.nan, means), nan_to_null=True))
    table.insert_column(6, pl.Series("sd", spreads, nan_to_null=True))
    is_result = pl.col("sd").is_null()
    return table.with_columns(
        pl.when(is_result).then(pl.col("value", "amended_from")),
        status=pl.when(is_result | (pl.col("status") != "recorded")).then("status").otherwise(pl.lit("summary")),
    )


def design_columns(design: Design, strata: Sequence[int]) -> list[pl.Series]:
    """Return the column by which people know these trials' blocks or items, if they have any."""
    numbers = np.array(strata, np.int64)
    if not isinstance(design, Items):
        return [pl.Series("block", numbers + 1).replace(NO_STRATUM + 1, None)] * ("block" in design.trial_fields(0))
    if design.ids is None:
        return [pl.Series("item", numbers)]
    return [pl.Series("item", [str(design.id_of(number)) for number in strata], pl.String)]


def arm_columns(configs: Sequence[Any], arms: Any) -> pl.DataFrame:
    """Return the columns that travel with these arms: the keys of their configs, or else the configs themselves."""
    configs = [
        config if isinstance(config, Mapping) else {} if config is None else {"config": config} for config in configs
    ]
    keys = dict.fromkeys(key for config in configs for key in config)
    columns = text_columns({key: [config.get(key) for config in configs] for key in keys})
    return columns[arms] if keys else columns
