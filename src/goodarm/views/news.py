"""What a change to a study did, in the words that the command line and the page share."""

from goodarm.results import Result
from goodarm.wording import action, quote

NEEDS_NO_MORE = "The study has its verdict, so it needs no more trials."
IS_WITHHELD = "The study's verdict is withheld, and more trials like these will not help. See its result for the mend."


def verdict_news(before: Result, after: Result) -> list[str]:
    """Say if a verdict was withdrawn, and if one was reached."""
    if after.withheld and not before.withheld:
        return [after.sentence]
    if (before.verdict, before.arm) == (after.verdict, after.arm) and (
        before.verdict == "undecided" or before.question.goal.wanted == 1 or before.good == after.good
    ):
        return []
    earlier = "that no arm is good" if before.arm is None else f"for {quote(before.arm)}"
    withdrawn = [] if before.verdict == "undecided" else [f"The verdict {earlier} is withdrawn."]
    return withdrawn if after.verdict == "undecided" else [*withdrawn, after.sentence]


def short_batch(given: int, wanted: int) -> list[str]:
    """Say why a batch is smaller than was asked for, if it is."""
    why = "the budget or the method allows no more for now"
    return [f"That is {given:,} of the {wanted:,} trials: {why}."] if given < wanted else []


def amended(trial: int, arm: str, was: object, value: float | None) -> str:
    """Confirm a correction."""
    now = "no result" if value is None else f"the result {value:.15g}"
    before = f" It was {was:.15g}." if isinstance(was, float) and was != value else ""
    return f"Trial {trial}, of {quote(arm)}, now has {now}.{before}"


def counts_amended(result: int, arm: str, value: float, *, dropped: bool) -> str:
    """Confirm that a row of counts was dropped, or brought back."""
    row = f"The whole row of counts that holds result {result}, of {quote(arm)},"
    mend = f"To bring it back, correct that result to {value:.15g}, {action('amend')}."
    return f"{row} is dropped. {mend}" if dropped else f"{row} counts."
