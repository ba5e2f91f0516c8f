"""What goodarm raises and warns of."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from goodarm.wording import Message, marked, setting

_NOTHING = " Nothing was recorded."
_MOST_ALIKE = 2  # choices in a message that differ only in their values


class _Marked(Exception):
    """It reads in Python's words, and keeps its marks for the other shells."""

    def __init__(self, message: object = "") -> None:
        super().__init__(str(Message(message)))
        self.marked = marked(message)


class GoodarmError(_Marked):
    """The base of every error that goodarm raises. Its message is one line with the cause and the mend.

    >>> import goodarm as ga
    >>> try:
    ...     ga.Bounded(100, 0)
    ... except ga.GoodarmError as error:
    ...     print(type(error).__name__)
    InputError
    """


class InputError(GoodarmError, ValueError):
    """A setting, value or file was refused, and nothing was changed.

    >>> import goodarm as ga
    >>> study = ga.Study(["old", "new"], goal=ga.Above(0.5), outcome=ga.Binary())
    >>> try:
    ...     study.tell(study.ask(), 7)
    ... except ga.InputError:
    ...     print(study.result().trials)
    0
    """


class ChoiceError(InputError):
    """A file was refused until its user says how to read it. The page shows the `cause`, and a button for each choice.

    `choices` words each way to go on, beside its settings. Those of `ignore`, `where`, `missing` and `values` add to
    what was given. An empty name, or a word without its number, is for the user to fill in. The message ends with the
    same choices, as settings.
    """

    def __init__(self, cause: object, choices: Mapping[str, Mapping[str, Any]] | None = None) -> None:
        self.cause, self.choices = Message(cause), choices or {}
        ways, alike = [], Counter[tuple[str, ...]]()
        for words, settings in self.choices.items():
            alike[tuple(settings)] += 1
            if alike[tuple(settings)] <= _MOST_ALIKE:
                named = " and ".join(setting(key, ... if value == "" else value) for key, value in settings.items())
                ways.append(f"{named} ({words[0].lower()}{words[1:]})")
        super().__init__(marked(cause) + f" To go on, give {', or '.join(ways)}." * bool(ways))


class BudgetError(InputError):
    """A trial was asked for after the budget was used up.

    >>> import goodarm as ga
    >>> study = ga.Study(["old", "new"], goal=ga.Above(0.5), outcome=ga.Binary(), budget=2)
    >>> trials = study.ask_batch(2)
    >>> try:
    ...     study.ask()
    ... except ga.BudgetError:
    ...     study.set_budget(10)
    >>> study.ask().id
    3
    """


class WaitError(GoodarmError):
    """The method needs the pending results before it can choose another trial.

    >>> import goodarm as ga
    >>> study = ga.Study(["a", "b", "c"], goal=ga.NearBest(0.1), outcome=ga.Binary(), method="halving", budget=60)
    >>> phase = study.ask_batch(60)
    >>> try:
    ...     study.ask()
    ... except ga.WaitError:
    ...     print(f"Tell the {len(phase)} pending trials first.")
    Tell the 30 pending trials first.
    """


class TrialError(GoodarmError):
    """A trial failed and stopped the search. `result` is the `Result` that was known by then.

    >>> import goodarm as ga
    >>> try:
    ...     ga.find(lambda trial: 1 / (trial.id < 3), ["a", "b"], goal=ga.Above(0.5), outcome=ga.Binary())
    ... except ga.TrialError as error:
    ...     print(error.result.trials)
    2
    """

    result: Any = None


class StorageError(GoodarmError):
    """A study or a file could not be read or written.

    >>> import tempfile
    >>> from pathlib import Path
    >>> import goodarm as ga
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = Path(folder, "notes.db").write_text("This is no study.")
    ...     try:
    ...         ga.Study.open(Path(folder, "notes.db"))
    ...     except ga.StorageError:
    ...         print("Refused")
    Refused
    """


class OutageError(StorageError):
    """A study's server is out of reach, and may come back."""


class GoodarmWarning(_Marked, UserWarning):
    """Something that the user should know, but that does not stop the work.

    >>> import warnings
    >>> import goodarm as ga
    >>> study = ga.Study(["old", "new"], goal=ga.Above(0.5), outcome=ga.Binary())
    >>> study.record("new", [1] * 30)
    >>> with warnings.catch_warnings(record=True, action="always", category=ga.GoodarmWarning) as caught:
    ...     trial = study.ask()  # though there is a verdict
    >>> [warning.category.__name__ for warning in caught]
    ['GoodarmWarning']
    """


def missing_extra(extra: str, need: str) -> InputError:
    """Return the error for a feature whose optional dependencies are not installed."""
    return InputError(f'{need} needs the {extra} extra. In goodarm\'s clone, run: pip install ".[{extra}]"')


@contextmanager
def nothing_recorded(place: str = "") -> Iterator[None]:
    """Have a refusal say where in a batch or a file it arose, and that the rest was refused with it."""
    try:
        yield
    except InputError as error:
        refusal = InputError(f"{place}{marked(error).removesuffix(_NOTHING)}{_NOTHING}")
        if isinstance(error, ChoiceError):
            error.cause, error.args, error.marked = Message(place + marked(error.cause)), refusal.args, refusal.marked
            raise
        raise refusal from None
