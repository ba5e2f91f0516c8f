"""A study's whole record as a table."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from goodarm.storage import Entry
from goodarm.study.ledger import RECORDED, STATUS_NAMES, TOLD
from goodarm.study.state import State
from goodarm.tables.write import text_columns, with_columns_beside


def record_table(mark: str, state: State, entries: Sequence[Entry]) -> pl.DataFrame:
    """Return a row for each trial and recorded result, with its times, its arm's columns and its own.

    Each row bears the study's mark, so that the table cannot be recorded on top of the results that it shows.
    """
    ledger, rows, size = state.ledger, 0, len(state.ledger)
    asked, told, first = np.full(size, np.nan), np.full(size, np.nan), np.full(size, np.nan)
    extras: dict[str, list[Any]] = {}
    for entry in entries:
        if entry["kind"] == "tell":
            at, values = (
                [id_ - 1 for id_ in entry["ids"]],
                [np.nan if isinstance(fate, str) else fate for fate in entry["fates"]],
            )
        elif entry["kind"] in ("ask", "record"):
            at, values = list(range(rows, rows + len(entry["arms"]))), entry.get("values", [])
            rows += len(at)
        else:
            continue
        if entry["kind"] == "ask":
            asked[at] = entry["time"]
        else:
            told[at], first[at] = entry["time"], values
        for name, cells in entry.get("extra", {}).items():
            column = extras[name] if name in extras else extras.setdefault(name, [None] * size)
            for row, cell in zip(at, cells, strict=True):
                column[row] = cell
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
    return with_columns_beside(with_columns_beside(table, arm_columns(state.configs, arms)), text_columns(extras))


def arm_columns(configs: Sequence[Any], arms: Any) -> pl.DataFrame:
    """Return the columns that travel with these arms: the keys of their configs, or else the configs themselves."""
    configs = [
        config if isinstance(config, Mapping) else {} if config is None else {"config": config} for config in configs
    ]
    keys = dict.fromkeys(key for config in configs for key in config)
    columns = text_columns({key: [config.get(key) for config in configs] for key in keys})
    return columns[arms] if keys else columns
