"""What a change to a study did, in the words that the command line and the page share."""

from goodarm.results import Result
from goodarm.wording import quote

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
