"""How many trials a result took. What was recorded or came from a cache is told apart from what was paid for."""

from goodarm.results import Result
from goodarm.views.numbers import money
from goodarm.wording import counted


def paid_trials(result: Result) -> int:
    """Return the trials that were run for this result, failed ones too."""
    return (result.trials if result._paid is None else result._paid.trials) + result.failed  # noqa: SLF001


def paid_cost(result: Result) -> float | None:
    """Return what they cost."""
    return result.cost if result._paid is None else result._paid.cost  # noqa: SLF001


def unpaid(result: Result) -> dict[str, int]:
    """Return how many results were "cached" and "recorded", where any were."""
    paid = result._paid  # noqa: SLF001
    counts = {} if paid is None else {"cached": result.cached, "recorded": paid.recorded}
    return {kind: count for kind, count in counts.items() if count}


def after(result: Result) -> str:
    """Say after how many trials, and at what cost."""
    cost, others = paid_cost(result), [counted(count, f"{kind} result") for kind, count in unpaid(result).items()]
    trials = paid_trials(result) - result.failed
    own = counted(trials, "paid trial" if others else "trial")
    if cost is not None and trials:
        own += f" (at a cost of {money(cost)})" if others else f" at a cost of {money(cost)}"
    return f"after {', '.join([own, *others[:-1]])}" + "".join(f" and {last}" for last in others[-1:])


def progress_note(result: Result, note: str) -> str:
    """Put what was not paid for before a progress bar's `note`. The bar counts `paid_trials`."""
    return ", ".join(filter(None, [*(f"{count:,} {kind}" for kind, count in unpaid(result).items()), note]))
