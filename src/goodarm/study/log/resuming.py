"""Whether a call to resume a study describes the study that is stored."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from goodarm.designs import Items
from goodarm.errors import InputError
from goodarm.evidence.registry import AUTO
from goodarm.study.log.events import Pinned
from goodarm.study.log.settings import Settings
from goodarm.study.log.state import StudyState
from goodarm.wording import quote, setting


def differences(given: Settings, stored: Settings, state: StudyState, unstated: Collection[str]) -> Iterator[str]:
    """Yield each setting that differs. The first call's settings always fit, and so do the study's present ones.

    `unstated` names the keywords that the call left to their defaults. A larger budget is no difference.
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
    design = new.design
    if "generalize" in unstated and isinstance(design, Items) and isinstance(old.design, Items):
        design = replace(design, generalize=old.design.generalize)
    if (change := design.change_from(old.design)) is not None:
        yield change
    pairs: dict[str, tuple[object, object]] = {
        "the goal": (new.goal, old.goal),
        "the outcome": (new.outcome, old.outcome),
        "the stopping rule": (new.stopping, old.stopping),
        f"{setting('delta')}, or 1 − {setting('confidence')}": (new.delta, old.delta),
    }
    wanted, held = ({name: tuple(asked) for name, *asked in each.guards} for each in (new, old))
    pairs |= {f"the guard {quote(name)}": (wanted.get(name), held.get(name)) for name in wanted | held}
    if "stopping" in unstated and old.stopping in AUTO:
        del pairs["the stopping rule"]
    if not (given.auto and stored.auto):
        pairs["the method"] = str(new.method), str(old.method)
    if "seed" not in unstated:
        pairs["the seed"] = given.seed, stored.seed
    if "max_arms" not in unstated:
        pairs[setting("max_arms")] = new.max_arms, old.max_arms
    if new.budget != old.budget and not is_raised(new.budget, state.question.budget, or_same=True):
        pairs["the budget"] = new.budget, state.question.budget
    if new.max_cost != old.max_cost and not is_raised(new.max_cost, state.question.max_cost, or_same=True):
        pairs[setting("max_cost")] = new.max_cost, state.question.max_cost
    for name in given.names:
        price, paid = ((question.costs or {}).get(name) for question in (new, state.question))
        if price != paid and name in state.numbers:
            pairs[f"the cost of {quote(name)}"] = price, paid
            break
    for what, (here, there) in pairs.items():
        if here != there:
            yield f"{what} ({quote(there)} there, {quote(here)} here)"


COMMAND = ""  # no arm has this name


def pinning(state: StudyState, contents: Mapping[str, str], place: str) -> Pinned | None:
    """Return the event that notes what is run, if that is new. What has given results may not change."""
    news = {name: content for name, content in contents.items() if state.contents.get(name) != content}
    for name in (name for name in news if name in state.contents):
        if state.ledger.results if name == COMMAND else state.ledger.results_of(state.numbers[name])[0]:
            what = "another command" if name == COMMAND else f"another config of {quote(name)}"
            raise InputError(f"{place} holds the results of {what}, which say nothing of this one. Give another place.")
    return Pinned(news) if news else None


def is_raised(given: float | None, own: float | None, *, or_same: bool = False) -> bool:
    """Say whether a budget or a `max_cost` is above the study's own."""
    return given is not None and own is not None and (given > own or (or_same and given == own))
