"""Checks of single settings, shared by everything that takes them from a user."""

import math
import numbers
import secrets
from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal

import numpy as np

from goodarm.core.arrays import Floats
from goodarm.errors import InputError
from goodarm.wording import quote, suggest

MOST_ARMS = 100_000
LONGEST_NAME = 1_000
LARGEST_BATCH = 1_000_000


def number(value: object, what: str) -> float:
    """Return a finite number as a float."""
    if not isinstance(value, (float, int)):
        if isinstance(value, np.ndarray) and value.ndim == 0:
            value = value.item()
        if not isinstance(value, numbers.Real | np.bool_ | Decimal):
            raise InputError(f"{what} is {quote(value)}, a {type(value).__name__}. Give a number.")
    try:
        value = float(value)
    except (OverflowError, ValueError):
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{what} is {'NaN' if math.isnan(value) else value}. Give a finite number.")
    return value


def positive(value: object, what: str, *, or_zero: bool = False) -> float:
    """Return a finite number above 0."""
    checked = number(value, what)
    if checked < 0 or (checked == 0 and not or_zero):
        raise InputError(f"{what} is {checked:g}. Give a number {'of 0 or more' if or_zero else 'above 0'}.")
    return checked


def whole(value: object, what: str, *, least: int = 1, most: int = 2**62) -> int:
    """Return a whole number within limits. A float such as 1e6 will do."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, int) and value.bit_length() > 1_000:  # Python refuses to write far longer ones
        raise InputError(f"{what} has over 300 digits. Give a whole number from {least:,} to {most:,}.")
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{what} is {quote(value)}. Give a whole number of {least:,} or more.")
    if int(value) > most:
        raise InputError(f"{what} is {quote(value)}. Give at most {most:,}.")
    return int(value)


def flag(value: object, what: str) -> bool:
    """Return True or False, refusing the likes of "no", which Python takes as true."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{what} is {quote(value)}. Give True or False.")
    return bool(value)


def is_many(value: object) -> bool:
    """Say whether something is a list of values, of whatever type, and not one value."""
    return isinstance(value, Iterable) and not isinstance(value, str | bytes) and getattr(value, "ndim", 1) != 0


def one_of(value: object, what: str, choices: Collection[str]) -> str:
    """Return one of a few words."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"There is no {what} {quote(value)}. {suggest(str(value), choices)}")
    return value


def seed_or_random(seed: object) -> int:
    """Return the user's seed, or a new one."""
    return secrets.randbits(48) if seed is None else whole(seed, "The seed", least=0, most=2**128)


def risk(confidence: object, delta: object) -> float:
    """Return δ from either way of stating it."""
    if confidence is not None and delta is not None:
        raise InputError("Both confidence and delta were given, and they say the same thing. Give one.")
    if delta is not None:
        checked = number(delta, "delta")
        if not 1e-300 <= checked < 1:
            raise InputError(f"delta is {checked:g}. Give a risk between 0 and 1, such as 0.05.")
        return checked
    checked = 0.95 if confidence is None else number(confidence, "The confidence")
    if not 1e-9 < checked < 1:
        raise InputError(f"The confidence is {checked:g}. Give a share between 0 and 1, such as 0.95.")
    return float(1 - Decimal(repr(checked)))  # so that 0.95 and delta=0.05 are the same study


def arm_name(name: object) -> str:
    """Return a name that every file and terminal can hold."""
    if not isinstance(name, str):
        raise InputError(f"The arm {quote(name)} is not text. Give names, or a mapping from each name to its config.")
    if not name.strip():
        raise InputError("An arm's name is empty. Give every arm a name.")
    if len(name) > LONGEST_NAME:
        raise InputError(f"The name {quote(name)} has {len(name):,} characters. Shorten it to {LONGEST_NAME:,}.")
    if "\0" in name or name != name.encode(errors="replace").decode():
        raise InputError(f"The name {quote(name)} has a character that text files cannot hold. Remove it.")
    return str(name)


def arm_count(arms: int) -> int:
    """Return a number of arms within the limits."""
    if arms == 0:
        raise InputError("There are no arms. Give at least one.")
    if arms > MOST_ARMS:
        raise InputError(f"There are {arms:,} arms. Give at most {MOST_ARMS:,}.")
    return arms


def numbers_in(values: object, what: str) -> Floats:
    """Return a list of finite numbers as an array."""
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"{what} are {quote(values)}. Give a list of numbers.")
    return np.array([number(value, f"{what}: number {place}") for place, value in enumerate(values, 1)], float)
