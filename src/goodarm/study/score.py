"""A trial's result, with what it cost and what else is worth keeping."""

import json
from collections.abc import Callable, Mapping
from dataclasses import InitVar, dataclass, field
from typing import Any, TypeAlias

from goodarm import checks
from goodarm.errors import InputError
from goodarm.outcomes import Normal
from goodarm.outcomes.base import COVARIATE
from goodarm.outcomes.typed import CLOSINGS, read_typed
from goodarm.question import Question
from goodarm.wording import PYTHON, printable, quote, setting, term


@dataclass(frozen=True)
class Score:
    """A result with more to it than its value. `evaluate` may return one, and `tell` takes one.

    Attributes:
        value: The trial's outcome.
        cost: What the trial really cost. It takes the place of the arm's price in `Result.cost` and `max_cost`.
        info: What to keep for the export, as text. A mapping gives a column for each key, and anything else is `info`.
        columns: The further numbers that the study's outcome reads of each result, by name.
        guards: The trial's result on each of the study's guards, by name.
        covariate: A number that predicts the value, and that the arm cannot have affected. The outcome must say
            `covariate=True`. It is kept among the `columns`.

    >>> import goodarm as ga
    >>> study = ga.Study(["old", "new"], goal=ga.Above(0.5), outcome=ga.Binary())
    >>> study.tell(study.ask(), ga.Score(1, cost=0.002, info={"tokens": 12}))
    >>> study.result().cost
    0.002
    """

    value: float
    cost: float | None = None
    info: Any = None
    columns: Mapping[str, float] = field(default_factory=dict, hash=False)
    guards: Mapping[str, float] = field(default_factory=dict, hash=False, kw_only=True)
    covariate: InitVar[float | None] = field(default=None, kw_only=True)

    def __post_init__(self, covariate: float | None) -> None:
        if covariate is not None and isinstance(columns := self.columns or {}, Mapping):
            object.__setattr__(self, "columns", {**columns, COVARIATE: covariate})


class Substitute(Score):
    """The value that `on_failure` counts for a trial that gave none."""


class Cached(Score):
    """A score that an earlier search paid for. Its cost tells the arm's price, and is not spent again."""


class Closing(str):
    """What a row has in place of a result: the name of its status, such as "failed"."""


Given: TypeAlias = Score | Closing


def is_same(known: Given | None, given: Given, *, rounded: bool = False) -> bool:
    """Say whether a result repeats the known one. It may be `rounded` to the 15 digits that spreadsheets keep."""
    if not (isinstance(known, Score) and isinstance(given, Score)):
        return known == given or (known, given) == ("dropped", "failed")
    pairs = [(known.value, given.value), *((cell, given.columns[name]) for name, cell in known.columns.items())]
    return all(new == old or (rounded and new in (float(f"{old:.15g}"), float(f"{old:.16g}"))) for old, new in pairs)


def worded(score: Score, number: Callable[[float], str], question: Question | None) -> tuple[str, dict[str, str]]:
    """Return a result's value and its further columns, each in the words that the question's outcomes have for it."""
    kinds = {guard.name: guard.outcome for guard in question.guards} if question else {}
    columns = {name: kinds.get(name, Normal()).worded(cell, number) for name, cell in score.columns.items()}
    return (question.outcome if question else Normal()).worded(score.value, number), columns


def shown(given: Given | None, number: Callable[[float], str] = repr, question: Question | None = None) -> str:
    """Return a result within a message. With its question, a pass or a fail is called so."""
    if isinstance(given, Score):
        value, cells = worded(given, number, question)
        columns = ", ".join(f"{printable(name)} {cell}" for name, cell in cells.items())
        return value + f" ({columns})" * bool(columns)
    return term(given) if given in CLOSINGS else given or "pending"


def stamp(given: Given | None) -> str:
    """Return a text that differs whenever what became of a trial does."""
    return PYTHON(shown(given))


def typed_result(
    word: str,
    columns: Mapping[str, str],
    question: Question,
    what: str,
    old: Given | None = None,
    *,
    comma: bool = False,
) -> Given:
    """Read a result and its further columns as someone typed them, or a word that closes its trial with none.

    In a correction of an `old` result that has such columns, whatever is left empty stays as it was.
    """
    # Taken for a spoiled trial, the worst of results would be left out, and its arm would look better than it is.
    if (text := " ".join(word.lower().split())) == "failed":
        result = "fail" if question.outcome.is_binary else "its number"
        raise InputError(
            f'{what} is "failed". Did it turn out badly, or give no result at all? '
            f"Write {result} for the first, and spoiled for the second."
        )
    if text in CLOSINGS:
        return Closing(CLOSINGS[text])
    kept = old if isinstance(old, Score) and old.columns else None
    value = kept.value if kept and not text else read_typed(word, question.outcome, what, comma=comma)
    numbers = dict(kept.columns if kept else {})
    kinds = {guard.name: guard.outcome for guard in question.guards}
    for name in (name for name in columns if columns[name].strip()):
        kind = kinds.get(name, Normal())
        numbers[name] = read_typed(columns[name], kind, f"{what} has a {quote(name)} that", comma=comma)
    return Score(value, columns=numbers)


def further_of(score: Score, what: str) -> dict[str, float]:
    """Return all of a score's further numbers by name, unchecked."""
    for kind, given in (("columns", score.columns), ("guards", score.guards)):
        if not isinstance(given, Mapping | None):
            raise InputError(f"{what} has the {kind} {quote(given)}. Give a mapping from their names to numbers.")
    return {**(score.columns or {}), **(score.guards or {})}


def _checked_columns(given: Mapping[str, object], question: Question, what: str) -> dict[str, float]:
    """Return a result's further numbers, if it has just those that are read."""
    names, kinds = question.columns, {guard.name: guard.outcome.check for guard in question.guards}
    if COVARIATE in given and COVARIATE not in names:
        mend = f"Leave it out, or start a study whose outcome has {setting('covariate', True)}."
        raise InputError(f"{what} has a covariate, and the study was made without. {mend}")
    for name in given.keys() - set(names):
        raise InputError(f"{what} has {quote(name)}, which the study does not read. Leave it out, or keep it as info.")
    for name in (name for name in names if name not in given):
        raise InputError(f"{what} lacks its {quote(name)}. Give that with it.")
    return {name: kinds.get(name, checks.number)(given[name], f"{what} has a {quote(name)} that") for name in names}


def checked_score(given: object, question: Question, what: str) -> Score:
    """Return a bare value or a score as a score whose numbers are checked, and whose `info` is text by column."""
    outcome, names = question.outcome, question.columns
    if not isinstance(given, Score):
        return Score(outcome.check(given, what), columns=_checked_columns({}, question, what) if names else {})
    columns = further_of(given, what)
    cost = None if given.cost is None else checks.positive(given.cost, f"{what} has a cost that", or_zero=True)
    fields = given.info if isinstance(given.info, Mapping) else {"info": given.info}
    cells = {_text(key): _text(cell) for key, cell in fields.items() if cell is not None}
    return type(given)(outcome.check(given.value, what), cost, cells or None, _checked_columns(columns, question, what))


def _text(cell: object) -> str:
    """Return anything as text that can be stored: a paid result must not be refused for the sake of a remark."""
    try:
        text = cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False, default=_plainer)
    except (TypeError, ValueError):  # keys that JSON does not have, or a circle
        text = str(cell)
    return text.encode(errors="backslashreplace").decode()


def _plainer(value: Any) -> object:
    return value.tolist() if hasattr(value, "tolist") else str(value)
