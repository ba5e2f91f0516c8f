"""A result that a person typed, or that a command printed."""

import re
from decimal import Decimal

import numpy as np

from goodarm.core.arrays import Floats
from goodarm.errors import InputError, nothing_recorded
from goodarm.outcomes.base import Outcome
from goodarm.wording import plain, quote

# How people write a pass and a fail. "failed" is not among them: it marks a trial with no result.
TRUTHS = {
    **dict.fromkeys(("true", "yes", "y", "pass", "passed", "success", "wahr", "vrai", "verdadero"), 1.0),
    **dict.fromkeys(("false", "no", "n", "fail", "failure", "falsch", "faux", "falso"), 0.0),
}
# The words that close a trial with no result, and the disposition of each.
CLOSINGS = {
    "failed": "failed",
    "cancelled": "cancelled",
    "canceled": "cancelled",
    "spoiled": "failed",
    "not run": "cancelled",
}


def parse_result(word: str, outcome: Outcome) -> float | None:
    """Return the number that a word stands for, if any.

    Words such as "pass" will do only for a binary outcome. A program's true or false also does for a score from 0 to 1.
    """
    text = word.strip().lower().replace("−", "-")
    is_a_score = text in ("true", "false") and (outcome.low, outcome.high) == (0, 1)
    if text in TRUTHS and (outcome.is_binary or is_a_score):
        return TRUTHS[text]
    try:
        return float(text)
    except ValueError:
        return None


def mark_by_range(outcome: Outcome, by_point: Floats, by_comma: Floats) -> str | None:
    """Return the decimal mark, "point" or "comma", if the range rules out the other reading of numbers like 52,125."""
    if not outcome.is_bounded:
        return None
    width = outcome.high - outcome.low
    for mark, taken, other in (("point", by_point, by_comma), ("comma", by_comma, by_point)):
        # In a range of 0 to 1000, "1,020" is as likely a result that overshot as it is 1.02.
        if outcome.accepts(taken).all() and ((other < outcome.low - width) | (other > outcome.high + width)).any():
            return mark
    return None


def percent_by_range(outcome: Outcome) -> str | None:
    """Return "points" if the range says that 52% is 52, and "fraction" if it says that it is 0.52."""
    if (outcome.low, outcome.high) == (0, 100):
        return "points"
    return "fraction" if 0 <= outcome.low < outcome.high <= 1 else None


def _without_percent(word: str, number: float, outcome: Outcome, what: str) -> float:
    fraction = float(Decimal(repr(number)) / 100)  # 52.8 / 100 is not the number that 0.528 stands for
    if (percent := percent_by_range(outcome)) is None:
        raise InputError(f"{what} is {quote(word)}. Write {plain(number)} or {plain(fraction)}, without the % sign.")
    return fraction if percent == "fraction" else number


def read_typed(word: str, outcome: Outcome, what: str = "The result", *, comma: bool = False) -> float:
    """Read one result that the outcome allows. With `comma`, a decimal comma will do where it can mean nothing else.

    So will a percentage, where the range says what it means.

    >>> from goodarm import Normal
    >>> read_typed("−52,8", Normal(), comma=True)
    -52.8
    """
    text = word.strip().replace("−", "-")
    if is_percent := not outcome.is_binary and re.search(r"\d\s*%$", text):
        text = text[:-1].rstrip()
    with nothing_recorded():
        if comma and re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text):
            small, large = text.replace(",", "."), text.replace(",", "")
            if (mark := mark_by_range(outcome, np.array([float(large)]), np.array([float(small)]))) is None:
                raise InputError(f"{what} is {quote(word)}. Write {small} or {large}.")
            text = large if mark == "point" else small
        if text.lower() in TRUTHS and not outcome.is_binary:
            raise InputError(f"{what} is {quote(word)}, but it must be a number. Which number do you mean?")
        number = parse_result(text.replace(",", ".") if comma else text, outcome)
        if number is None or (outcome.is_binary and not outcome.accepts(number)):
            wanted = "pass or fail" if outcome.is_binary else "a number, such as 52.8"
            raise InputError(f"{what} is {quote(word)}, which cannot be read. Give {wanted}.")
        return outcome.check(_without_percent(word, number, outcome, what) if is_percent else number, what)
