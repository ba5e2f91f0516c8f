"""Results and lists of arms from CSV files."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from goodarm import checks
from goodarm.core.problem import Floats, Ints
from goodarm.errors import InputError, quote, suggest

Names = str | Sequence[str] | None


class Observations(NamedTuple):
    """Results by row: an index into `names`, a value, and how often it occurred."""

    names: list[str]
    arms: Ints
    values: Floats
    times: Ints


def _read_bytes(path: str | os.PathLike[str]) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"{quote(os.fspath(path))} cannot be read: {error.strerror}. Check the path.") from None


def _read_csv(path: str | os.PathLike[str]) -> pl.DataFrame:
    try:
        return pl.read_csv(_read_bytes(path), infer_schema=False)
    except pl.exceptions.PolarsError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{quote(os.fspath(path))} is not a table: {quote(cause)}. Save it as UTF-8 CSV.") from None


def _columns(frame: pl.DataFrame, names: Names) -> list[str]:
    wanted = [name.strip() for name in names.split(",")] if isinstance(names, str) else list(names or ())
    for name in wanted:
        if name not in frame.columns:
            raise InputError(f"There is no column {quote(name)}. {suggest(name, frame.columns)}")
    return wanted


def _arm_names(frame: pl.DataFrame, columns: list[str], place: str) -> pl.Series:
    names = frame.select(pl.concat_str(columns, separator=" / ")).to_series()
    if names.has_nulls():
        raise InputError(f"{place}, row {names.is_null().arg_true()[0] + 2}: the arm has no name. Fill it in.")
    return names


def _numbers(column: pl.Series, place: str) -> Floats:
    numbers = column.str.strip_chars().cast(pl.Float64, strict=False)
    if len(wrong := (~numbers.is_finite().fill_null(False)).arg_true()):
        cell = quote(column[wrong[0]] or "")
        raise InputError(f"{place}, row {wrong[0] + 2}: {quote(column.name)} is {cell}. Give a finite number.")
    return numbers.to_numpy()


def read_observations(
    path: str | os.PathLike[str],
    *,
    arm_column: Names = None,
    value_column: str | None = None,
    wide: bool = False,
    ignore: Names = None,
) -> Observations:
    """Read a long table (a row a result) or a wide one (a column or a row an arm)."""
    frame, place = _read_csv(path), quote(os.fspath(path))
    if wide == (value_column is not None) or not (wide or arm_column):
        raise InputError(f"{place}: the shape is not stated. Give --arm-column and --value-column, or --wide.")
    if frame.is_empty():
        raise InputError(f"{place} has no rows. Give a file with results.")
    keys = _columns(frame, arm_column)
    skipped = {*keys, *_columns(frame, ignore)}
    sources = (
        _columns(frame, [value_column]) if value_column else [name for name in frame.columns if name not in skipped]
    )
    checks.arm_count(len(sources))
    values = np.concatenate([_numbers(frame[name], place) for name in sources])
    if keys:
        named = _arm_names(frame, keys, place)
        names = named.unique(maintain_order=True).to_list()
        arms = np.tile(named.cast(pl.Enum(names)).to_physical().to_numpy(), len(sources))
    else:
        names, arms = sources, np.repeat(np.arange(len(sources)), frame.height)
    return Observations(names, arms.astype(np.int64), values, np.ones(len(values), np.int64))


def read_arms(path: str | os.PathLike[str], *, arm_column: Names = None) -> dict[str, Any]:
    """Read one name a line, or a table whose other columns become each arm's config."""
    place = quote(os.fspath(path))
    configs: list[Any]
    if arm_column is None:
        try:
            names = [name for line in _read_bytes(path).decode("utf-8-sig").splitlines() if (name := line.strip())]
        except UnicodeDecodeError:
            raise InputError(f"{place} is not UTF-8 text. Save it as UTF-8.") from None
        configs = [None] * len(names)
    else:
        frame = _read_csv(path)
        names, configs = _arm_names(frame, _columns(frame, arm_column), place).to_list(), frame.to_dicts()
    arms: dict[str, Any] = {}
    for name, config in zip(names, configs, strict=True):
        if name in arms:
            raise InputError(f"{place}: the arm {quote(name)} is listed twice. Give each arm a name of its own.")
        arms[name] = config
    return arms
