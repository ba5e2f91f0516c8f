"""Whether a call to resume a study describes the study that is stored."""

from collections.abc import Iterator

from goodarm.errors import quote
from goodarm.study.header import Header
from goodarm.study.state import State


def differences(given: Header, stored: Header, state: State, *, seeded: bool, capped: bool) -> Iterator[str]:
    """Yield each setting that differs. The first call's settings always fit, and so do the study's present ones.

    `seeded` and `capped` say whether the call named a seed and `max_arms`. A larger budget is no difference.
    """
    if set(given.names) not in (set(stored.names), set(state.names)):
        only_given = [name for name in given.names if name not in state.numbers]
        missing = [name for name in state.names if name not in set(given.names)] if not only_given else []
        yield (
            f"the arms ({quote(only_given[0])} is new)" if only_given else f"the arms ({quote(missing[0])} is missing)"
        )
    for name, config in zip(given.names, given.configs, strict=True):
        kept = state.configs[state.numbers[name]] if name in state.numbers else None
        if None not in (config, kept) and config != kept:
            yield f"the config of {quote(name)}"
            break
    new, old = given.question, stored.question
    pairs: dict[str, tuple[object, object]] = {
        "the goal": (new.goal, old.goal),
        "the outcome": (new.outcome, old.outcome),
        "the stopping rule": (new.stopping, old.stopping),
        "delta, or 1 − confidence": (new.delta, old.delta),
    }
    if not (given.auto and stored.auto):
        pairs["the method"] = str(new.method), str(old.method)
    if seeded:
        pairs["the seed"] = given.seed, stored.seed
    if capped:
        pairs["max_arms"] = new.max_arms, old.max_arms
    if new.budget != old.budget and not raises_budget(new.budget, state):
        pairs["the budget"] = new.budget, state.question.budget
    for what, (here, there) in pairs.items():
        if here != there:
            yield f"{what} ({quote(there)} there, {quote(here)} here)"


def raises_budget(budget: int | None, state: State) -> bool:
    """Say whether a budget is above the study's own."""
    return budget is not None and state.question.budget is not None and budget > state.question.budget
