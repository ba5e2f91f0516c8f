"""A result in GitHub's Markdown, for a pull request or a job's summary.

Users' text goes in code spans. A backslash would not do: GitHub finds mentions and references after it has rendered.
"""

import re
from collections.abc import Sequence

from goodarm.results import Result
from goodarm.views.arms import guard_table, how_to_read, labels, leading, table, the_rest
from goodarm.views.gate.examples import Examples
from goodarm.views.gate.findings import EXAMPLES, candidates, findings, next_step
from goodarm.views.gate.saving import OPENING
from goodarm.views.guards import asked, full_question
from goodarm.wording import marked, printable, quote, shorten

_MOST_ROWS, _LONGEST_NAME = 10, 80
_WORD = re.compile(r'(?:"[^"]*"|\S)+')
_PUNCTUATED = re.compile(r"(\(?)(.+?)(\)?[.,;:?]?)")
# Only letters and numbers are left outside a code span, so it does not matter where in a sentence a user's text lies.
_PLAIN = re.compile(r"[A-Za-z]+(?:['-][a-z]+)*|[+-]?\d{1,3}(?:,\d{3})*(?:\.\d+)?%?|[–…]")


def summary_markdown(result: Result) -> str:
    """Return the verdict, what fell short if anything did, the leading arms and any cautions."""

    def prose(text: str) -> str:
        return _prose(result._wording(text))  # noqa: SLF001

    of_all, step = result.question.goal.label_all, None
    parts = [f"{OPENING}\n### {_heading(result)}", prose(result.sentence)]
    if not (result.all_good if of_all else result.verdict == "found" and result.proven):
        for text, items in findings(result, of_all=of_all):
            parts.append(prose(text if items is None else f"{text} {items.counts} {EXAMPLES * bool(items.worst)}"))
            parts += [_items(items)] if items and items.worst else []
        parts.append(f"**Next:** {prose(step := next_step(result, of_all=of_all))}")
    parts += [f"**Note:** {prose(note)}" for note in map(marked, result.notes) if note != step]

    arms, label_of = leading(result, _MOST_ROWS), labels(result)
    names = ["arm", *(_cell(shorten(printable(arm.arm), _LONGEST_NAME)) for arm in arms)]
    words = ["", *(label_of.get(arm.arm, "") for arm in arms)]
    rows = [[name, *row, word] for name, row, word in zip(names, table(result, arms, brief=True), words, strict=True)]
    parts += [f"**{prose(full_question(result.question, result.question.text))}**", _table(rows)]
    parts += [prose(f"… and {rest}.")] if (rest := the_rest(result, arms)) else []
    for name, wanted in asked(result.question).items() if result.trials else ():
        rows = [[arm, *row] for arm, row in zip(names, guard_table(result.guards[name], arms), strict=True)]
        parts += [prose(f"Guard {quote(name)}: {wanted}."), _table(rows)]
    seed = "" if result.seed is None else f" Seed {result.seed}."
    parts.append(prose(f"{how_to_read(result)} {marked(result.read or '')}{seed}"))
    return "\n\n".join(parts) + "\n"


def _heading(result: Result) -> str:
    if result.withheld:
        return "⚠️ Withheld"
    if not result.proven:
        return "⚠️ Undecided" if result.verdict == "undecided" else "⚠️ Not proven"
    if result.verdict == "none":
        return "❌ Failed"
    if result.question.goal.ranks:  # some arm always wins, which is no pass
        return "Found"
    if result.all_good:
        return "✅ Passed"
    sign = "⚠️" if result.question.goal.label_all else "✅"
    return f"{sign} {len(result.good):,} of {len(candidates(result)):,} arms passed"


def _items(items: Examples) -> str:
    rows = [["item", *(_cell(shorten(printable(arm), _LONGEST_NAME)) for arm in items.arms), ""]]
    rows += [[_cell(shorten(each.item, _LONGEST_NAME)), *each.scores, _cell(each.excerpt)] for each in items.worst]
    return _table(rows)


def _table(rows: Sequence[Sequence[str]]) -> str:
    """Lay out a name, figures and a last column of words, which is left out if it is empty."""
    rule = [":--", *["--:"] * (len(rows[0]) - 2), ":--"]
    end = None if any(row[-1] for row in rows) else -1
    return "\n".join(f"| {' | '.join(row[:end])} |" for row in (rows[0], rule, *rows[1:]))


def _prose(text: str) -> str:
    return " ".join(map(_word, _WORD.findall(printable(text))))


def _word(word: str) -> str:
    parts = _PUNCTUATED.fullmatch(word)
    assert parts is not None
    before, core, after = parts.groups()
    if after.startswith(")") and core.count("(") > core.count(")"):
        core, after = f"{core})", after[1:]
    if _PLAIN.fullmatch(core):
        return word
    return before + _code(core[1:-1] if re.fullmatch(r'"[^"]+"', core) else core) + after


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    space = " " * (text[0] in "` " or text[-1] in "` ")
    return f"{fence}{space}{text}{space}{fence}"


def _cell(text: str) -> str:
    """A pipe ends a cell even within a code span."""
    return _code(text).replace("|", r"\|") if text else ""
