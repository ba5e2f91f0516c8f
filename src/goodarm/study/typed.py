"""A result that a person typed, on the command line or on the page."""

import re

from goodarm.errors import InputError, quote
from goodarm.outcomes import TRUTHS, Binary, Outcome
from goodarm.study.entries import nothing_recorded

# The words that close a trial with no result, and the fate of each.
CLOSINGS = {"failed": "failed", "cancelled": "cancelled", "canceled": "cancelled"}


def read_typed(word: str, outcome: Outcome, what: str = "The result", *, comma: bool = False) -> float:
    """Read one result that the outcome allows. With `comma`, a decimal comma will do where it can mean nothing else.

    >>> from goodarm import Normal
    >>> read_typed("−52,8", Normal(), comma=True)
    -52.8
    """
    text, binary = word.strip().lower().replace("−", "-"), isinstance(outcome, Binary)
    if binary and text in TRUTHS:
        return TRUTHS[text]
    with nothing_recorded():
        if comma and re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text):
            raise InputError(f"{what} is {quote(word)}. Write {text.replace(',', '.')} or {text.replace(',', '')}.")
        try:
            number = float((text.replace(",", ".") if comma else text).replace("_", " "))  # Python reads 1_0 as 10
        except ValueError:
            wanted = "1 or 0, true or false, pass or fail, or yes or no" if binary else "a number, such as 52.8"
            raise InputError(f"{what} is {quote(word)}, which cannot be read. Give {wanted}.") from None
        return outcome.check(number, what)
