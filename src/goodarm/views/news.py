"""What a change to a study did, in the words that the command line and the page share."""

from goodarm.errors import quote
from goodarm.results import Result


def verdict_news(before: Result, after: Result) -> list[str]:
    """Say if a verdict was withdrawn, and if one was reached."""
    if (before.verdict, before.arm) == (after.verdict, after.arm):
        return []
    earlier = "that no arm is good" if before.arm is None else f"for {quote(before.arm)}"
    withdrawn = [] if before.verdict == "undecided" else [f"The verdict {earlier} is withdrawn."]
    return withdrawn if after.verdict == "undecided" else [*withdrawn, after.sentence]


def short_batch(given: int, wanted: int) -> list[str]:
    """Say why a batch is smaller than was asked for, if it is."""
    why = "the budget or the method allows no more for now"
    return [f"That is {given:,} of the {wanted:,} trials: {why}."] if given < wanted else []


def amended(trial: int, value: float | None) -> str:
    """Confirm a correction."""
    return f"Trial {trial} now has {'no result' if value is None else f'the result {value:.15g}'}."
