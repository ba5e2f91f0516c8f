"""One trial of the user's function, retries included.

Its exception comes back as a value. Whatever a future raises is then the executor's fault and not the trial's, so a
broken pool can never be counted as an arm's bad result.
"""

from __future__ import annotations

import functools
import inspect
import pickle
import threading
import traceback
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeGuard

from goodarm.errors import GoodarmError
from goodarm.runners.retries import CannotRunError, Patience
from goodarm.wording import marked, printable, shorten

if TYPE_CHECKING:
    from goodarm.study import Trial

Evaluate = Callable[[Any], Any]  # of a trial, or of a list of them

COROUTINE = "evaluate returned a coroutine. Make it an `async def` that awaits the call."


@dataclass(frozen=True)
class Raised:
    """The exception that a trial raised."""

    error: Exception

    def __reduce__(self) -> tuple[type[Raised], tuple[Exception]]:
        # Pickling drops the traceback, and an exception that cannot be unpickled would break the whole pool.
        try:
            copy: Exception = pickle.loads(pickle.dumps(self.error))
        except Exception:
            copy = GoodarmError(describe(self.error))
        copy.add_note("In the worker:\n" + "".join(traceback.format_exception(self.error)))
        return Raised, (copy,)


def attempt(evaluate: Evaluate, trial: Trial, patience: Patience, closing: threading.Event | None = None) -> object:
    """Return the trial's value, or what it raised."""
    try:
        value = patience.call(lambda: evaluate(trial), closing)
    except Exception as error:
        return Raised(error)
    if inspect.iscoroutine(value):
        value.close()
        return Raised(CannotRunError(COROUTINE))
    return value


async def attempt_async(evaluate: Evaluate, trial: Trial, patience: Patience) -> object:
    """Return the awaited value of the trial, or what it raised."""
    try:
        return await patience.call_async(lambda: evaluate(trial))
    except Exception as error:
        return Raised(error)


def is_async(evaluate: Evaluate) -> bool:
    """Tell whether this is an `async def`, an object with an async `__call__`, or a partial of either."""
    while isinstance(evaluate, functools.partial):
        evaluate = evaluate.func
    return inspect.iscoroutinefunction(evaluate) or inspect.iscoroutinefunction(type(evaluate).__call__)


def is_ordered(returned: object) -> TypeGuard[Iterable[Any]]:
    """Tell whether this holds results one after another. A set has lost their order, and the equal ones."""
    return isinstance(returned, Iterable) and not isinstance(returned, Mapping | str | bytes | set | frozenset)


def describe(error: BaseException) -> str:
    """Return an exception as part of a one-line message, without a final full stop."""
    if isinstance(error, GoodarmError):
        return marked(error).removesuffix(".")
    text = f"{type(error).__name__}: {error}" if str(error) else type(error).__name__
    return shorten(printable(text), 400).removesuffix(".")
