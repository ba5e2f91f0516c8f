"""The reader's messages without flags. The page has a control for each, and a refusal brings its own choices."""

import re

from goodarm.web.phrases import QUOTED, for_page
from goodarm.wording import printable

_UNDER = "under Change the reading"
_ALONE = "or weigh it as a finished experiment"
_SPREAD = "Say that all arms vary alike, by how much, or within which limits."
_PHRASES = {
    " with --decimal point,": "",
    " with --decimal comma": "",
    " with --percent points,": "",
    " with --percent fraction": "",
    " by --where": " by your choice",
    "meets every --where. Leave one out.": "meets all your choices of rows. Remove one.",
    "Correct it, or omit --decimal.": "Correct it, or remove your choice of decimal mark.",
    "Choose another with --sheet.": f"Another can be chosen {_UNDER}.",
    "give --encoding.": f"choose its alphabet {_UNDER}.",
    "Give --encoding, or": f"Choose its alphabet {_UNDER}, or",
    "Otherwise: correct it, or empty the cell.": "Say what it stands for, or correct the file.",
    "List in --ignore any column": "Leave out any column",
    "List it in --values, or in --missing if it is a gap.": "Say what it stands for.",
    "leaving it out with --missing would": "leaving it out would",
    "what the cell means with --values.": "what the cell means.",
    "list the word in --missing if": "say that the word means no result if",
    "has two meanings in --missing and --values.": "was given two meanings.",
    "give --values error=0.": f"give that word a number {_UNDER}.",
    "--values is for results, and these columns hold counts. Leave it out.": (
        "Words can stand for results, but not for counts. Remove their numbers."
    ),
    "--clip moves values into a range, and there is none. Give --bounded LOW HIGH.": (
        "Values can be moved only into a range. Complete the question with its limits, or remove that choice."
    ),
    "--clip moves results, and a summary does not show them. Leave it out.": (
        "A summary has no single results to move into the range. Remove that choice."
    ),
    "--item-column and --block-column": "Items and blocks",
    "--cumulative and --block-column": "they and blocks",
    "--cumulative and --item-column": "Running totals and items",
    'Name the column of blocks with --block-column, or give --block-column "" if': "Choose their column, unless",
    " with --item-column.": ".",
    "Check --arm-column.": "Check the column of arms.",
    "or check --arm-column.": "or check the column of arms.",
    "add a column to --key-column.": "add a column to those that identify a row.",
    "Give --summary-rows keep to read them.": f"They can be read as results {_UNDER}.",
    "and use --counts.": "and read it as counts of ratings.",
    "Give costs (--costs or --cost-column).": f"Choose the column of costs {_UNDER}.",
    "cheapest needs the": "Finding the cheapest needs the",
    "Give --costs instead.": "Give a table with a column of arms.",
    "Leave out --cost-column.": "Leave out the column of costs.",
    "leave out --no-generalize": "ask about items like these",
    "Say what was intended:": f"Say {_UNDER} what was intended:",
    ": blanks (--blanks VALUE).": f", {_UNDER}.",
    "give --blanks skip.": "say so there.",
    "--blanks VALUE is for results, and these columns hold counts. Leave it out.": (
        "An empty result can count as a value, but an empty count cannot. Remove that choice."
    ),
    "The value of --blanks": "The value for empty results",
    "give block_column (--block-column ": f"{_UNDER}, choose the column of blocks (",
    "these batches alone, give --ignore": "these batches alone, leave out the column",
    "Use Normal(pooled=True), a sigma, or a range.": _SPREAD,
    "Give Normal(pooled=True), a sigma, or a range.": _SPREAD,
    "Give Binary() or Bounded(low, high).": "Choose pass or fail, or a number within limits.",
    " (--normal --pooled)": "",
    " (--binary)": "",
    " (--bounded LOW HIGH)": "",
    "--final": "The one final look",
    "Record the file in a study made with --blocks, or use analyze.": f"Upload it to a study with blocks, {_ALONE}.",
    " in a study made with --blocks, or with analyze": (
        f". To compare within each, upload it to a study with blocks, {_ALONE}"
    ),
    "Record it in a study made with --items, or use analyze.": f"Upload it to a study with a test set, {_ALONE}.",
    "Keep one round, as with --where epoch=1, or use analyze, which averages them.": (
        f"Use only one round's rows {_UNDER}, {_ALONE}, which averages them."
    ),
    "Tell it as a sheet (tell --file), or": "Read it as this study's sheet, or",
    "Tell it to that study (tell --file); or if its results belong in this one too, give --new.": (
        "Upload it to that study."
    ),
    "Tell the study that it came from.": "Upload it to the study that it came from.",
    "Give a sheet from ask, or use record for other results.": "Read it as other results.",
    "and record this one without --replace.": "and upload this one without replacing.",
    " Nothing was recorded.": "",
}
_PHRASE = re.compile("|".join([*map(re.escape, sorted(_PHRASES, key=len, reverse=True)), QUOTED]))
_SENTENCE = re.compile(rf"(?:{QUOTED}|.)+?(?:[.?](?: |$)|$)")
_FLAG = re.compile(r"(?<![^\s(])--[a-z]")


def plainly(message: str) -> str:
    """Return a message in the page's words, without any further sentence that advises a flag.

    >>> plainly('"a. --b" has tables on several sheets: "x", "y". Choose one with --sheet.')
    '"a. --b" has tables on several sheets: "x", "y".'
    """
    text = re.sub(r'with --values ".*?=NUMBER"', "as a number", for_page(printable(message)))
    for _ in range(2):  # some phrases match only once a flag in brackets is gone
        text = _PHRASE.sub(lambda match: _PHRASES.get(match[0], match[0]), text)
    first, *rest = _SENTENCE.findall(text) or [""]
    return "".join([first, *(each for each in rest if not _FLAG.search(re.sub(QUOTED, "", each)))]).strip()
