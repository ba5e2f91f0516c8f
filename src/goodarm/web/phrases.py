"""The library's messages in the page's words. They advise commands and arguments, where the page has tabs."""

import re

_IN_HISTORY = "Raise it in the History tab."
_NEW_STUDY = "start a study that says so"
PHRASES = {
    # Limits
    "Raise it with amend --budget or set_budget.": _IN_HISTORY,
    "Raise it with amend --max-cost or set_budget.": _IN_HISTORY,
    "The max_cost of": "The spending limit of",
    "a max_cost of": "a spending limit of",
    "max_cost is": "The spending limit is",
    "max_cost needs the price of a trial. Give costs too, or": "A spending limit needs costs. Give those too, or",
    "with room in max_arms for": "with room for",
    # Pending trials
    "tell it, or close it as spoiled or never run": "enter its result, or mark it as spoiled or not run",
    "tell them, or close them as spoiled or never run": "enter their results, or mark them as spoiled or not run",
    "Tell them, then ask again.": "Enter them, then ask again.",
    "To ask, pass it to Study with resume=True.": "Only the program that has it can ask for trials.",
    "What it told is pending again.": "Its trials are pending again.",
    "so there is nothing to amend. Use tell.": "so there is nothing to correct. Enter its result in the Trials tab.",
    # Corrections
    "was cancelled.": "was already marked as not run.",
    "was failed.": "was already marked as spoiled.",
    "is now cancelled.": "is now marked as not run.",
    "is now failed.": "is now marked as spoiled.",
    "To change that, use amend.": "To change that, correct it in the Results tab.",
    "or tell or amend its trial.": "or enter or correct the result of its trial.",
    "or tell or amend that trial": "or enter or correct the result of that trial",
    "Tell or amend the one": "Enter or correct the result of the one",
    "no value of its own to amend.": "no value of its own to correct.",
    "amend those that": "correct those that",
    "amend that result": "correct that result",
    "Give new results a new key, or amend the old ones.": "Correct the old ones in the Results tab.",
    "Amend the failed trials: their scores": "Give the spoiled trials results in the Results tab: their scores",
    "See history for": "See the History tab for",
    "as history shows": "as the History tab shows",
    "which history shows": "which the History tab shows",
    "failed or cancelled": "spoiled or not run",
    "mark the trial cancelled": "mark the trial as not run",
    # Results
    '"failed" is for one with none.': "Spoiled is for one with none.",
    "Whether a trial failed or": "Whether a trial was spoiled or",
    "A failed or missing score": "A spoiled or missing score",
    "Correct it, or use a wider range.": "Correct it.",
    "Correct it, or use a bounded outcome.": "Correct it.",
    "Record a table that has a column of blocks (record --file FILE --block-column COL).": (
        "Upload a table that has a column of blocks."
    ),
    """Give each its item's id (--item ID, or "items" in JSON).""": "Give each its item's id.",
    "Give a mapping from items' ids to results, or record a table": "Give the item's id, or upload a table",
    " (record --file FILE --item-column COL)": "",
    # The question, and a new study
    "The threshold of": "The target of",
    "sigma is": "The standard deviation is",
    "max_arms is": "With those added later, the number of arms is",
    "cheapest needs the price of a trial of each arm. Give costs (--costs or --cost-column).": (
        "To find the cheapest, each arm needs a cost. Give a table with a column of costs."
    ),
    "Give Normal(pooled=True) (--normal --pooled), a sigma, or a range.": (
        "Say that repeats vary alike for all arms, or by a known amount."
    ),
    "Give Binary() (--binary) or Bounded(low, high) (--bounded LOW HIGH).": (
        "Choose “Pass or fail” or “A number within limits”."
    ),
    "Beats (--beats NAME).": "choose “One that beats a control”.",
    "Give a smaller share, such as 0.05 for 5%.": "Give a smaller one.",
    "is not a single list of names. Give --arm-column, and --sheet if it has several.": (
        "is not a single list of names. Read it as a table."
    ),
    # Its plan
    "Give spread, a guess of its standard deviation.": "Fill in the spread of repeats: their standard deviation.",
    "give spread, a guess of the standard deviation of repeats.": "fill in the spread of repeats.",
    "Give baseline, a guess of it.": "Fill in the control's usual average.",
    "Give baseline, a guess of its mean.": "Fill in its usual average.",
    "The baseline is": "The control's usual average is",
    " To see how many, simulate an earlier run's scores, with their item column.": "",
    # Withheld verdicts
    " with split (--split ARM=SHARE,ARM=SHARE), or --split any if the": ": the arms' shares, or that the",
    " (--split).": ".",
    "Amend those trials to the results": "In the Results tab, give those trials the results",
    ': declare(blanks="skip") (amend --blanks skip).': ".",
    "Amend any slip": "Correct any slip",
    "Use Binary() (--binary) or Bounded(low, high) (--bounded LOW HIGH),": (
        "Ask anew with “Pass or fail” or “A number within limits”,"
    ),
    "use Bounded(low, high) (--bounded LOW HIGH).": "ask anew with “A number within limits”.",
    "Give a sigma that": "Ask anew with a sigma that",
    ": Normal() (--normal).": ".",
    ": Normal() (--normal, without --pooled).": ": ask anew, and say that it may differ by arm.",
    "give blocks=True (--blocks), in a new study": "start a new study “In blocks”",
    # Cautions
    "so Normal() cannot estimate": "so this study cannot estimate",
    "Use Binary(), Bounded(low, high) or Normal(sigma).": (
        f"If results pass or fail, or have a fixed range or a known spread, {_NEW_STUDY}."
    ),
    "Use Binary(), Bounded(low, high) or a sigma.": "Say that they pass or fail, or give their limits or their spread.",
    "Give sigma, if known.": "Give their standard deviation, if it is known.",
    "a known --sigma": "a known spread",
    " (--pooled)": "",
    " (--sigma)": "",
    " (--normal --pooled, or --sigma)": "",
    " (analyze --final)": "",
    "`goodarm export` saves all that is sound.": "Whoever runs this server can still save all that is sound.",
}
# What stands in quotes is the user's own text, which may have quotes within it, and is passed over.
QUOTED = r'(?<![^\s(])"(?:(?<=[\s(="])"[^"\s][^"]*"(?!\w)|.)*?"(?!\w)'
_PATTERN = re.compile("|".join([*map(re.escape, sorted(PHRASES, key=len, reverse=True)), QUOTED]))


def for_page(message: str) -> str:
    """Return a message that advises only what the page offers.

    >>> for_page('Trial 2, of "was failed.", was failed.')
    'Trial 2, of "was failed.", was already marked as spoiled.'
    """
    return _PATTERN.sub(lambda match: PHRASES.get(match[0], match[0]), message)
