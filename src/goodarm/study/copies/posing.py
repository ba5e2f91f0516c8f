"""A copy's question: the settings that change, and all that the original's trials have already settled."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from goodarm.costs import Costs, checked_costs
from goodarm.designs import Design, Items
from goodarm.designs.items import item_set
from goodarm.designs.rounds import Rounds, rounds_for
from goodarm.errors import InputError
from goodarm.factors import fields_of
from goodarm.goals import Goal
from goodarm.goals.base import ONE_ARM
from goodarm.goals.guards import Guards, checked_guards, control_of
from goodarm.outcomes import Outcome
from goodarm.question import Question, pose
from goodarm.study.log.settings import Settings, new_settings
from goodarm.study.log.state import StudyState
from goodarm.wording import action, quote, setting

_ANEW = f"Export the results {action('export')}, and record them in a new study."


class Changes(NamedTuple):
    """The settings in which a copy may differ, as `Study` takes them. What is None stays as it is."""

    goal: Goal | None = None
    outcome: Outcome | None = None
    guards: Guards = None
    confidence: float | None = None
    blocks: bool | int | None = None
    generalize: bool | None = None
    max_arms: int | None = None
    costs: Costs = None


def blocks_of(design: Design) -> bool | int:
    """Return a design as the setting `blocks`."""
    return getattr(design, "size", None) or design.blocked


def posed(first: Settings, state: StudyState, changes: Changes) -> tuple[Settings, Mapping[str, float] | None]:
    """Return what a copy begins with, and each arm's price. The seed stays, and with it the order of any items."""
    old, names = first.question, first.names
    goal, outcome = changes.goal or old.goal, changes.outcome or old.outcome
    guards = {name: (asked, kind) for name, asked, kind in old.guards} if changes.guards is None else changes.guards
    if (control := control_of(goal, checked_guards(guards))) in state.names[len(names) :]:
        raise InputError(f"{quote(control)} was added later, and a control must be there from the start. {_ANEW}")
    if (max_arms := changes.max_arms or old.max_arms) < old.max_arms:
        raise InputError(f"The study has room for {old.max_arms:,} arms, and a copy needs as much. Give more.")
    prices = state.question.costs if changes.costs is None else checked_costs(changes.costs, state.names)
    method = "uniform" if old.method.name == "uniform" else "auto"  # another may not fit, or plan its own rounds
    question = pose(
        names,
        goal=goal,
        outcome=outcome,
        guards=guards,
        method=method,
        stopping="auto",
        confidence=changes.confidence,
        delta=old.delta if changes.confidence is None else None,
        budget=old.budget,
        max_arms=max_arms,
        blocks=_blocks(old.design, changes.blocks, goal, outcome),
        items=_items(old.design, changes.generalize),
        costs=prices and {name: prices[name] for name in names},
        max_cost=old.max_cost,
        factors=old.factors,
    )
    _check_columns(old, question)
    if question.priors.stagger != old.priors.stagger:  # arms cannot begin at items of their own after the event
        question = replace(question, priors=question.priors._replace(stagger=0))
    fields = first.fields if first.fields.names else fields_of(first.configs)
    configs = dict(zip(names, first.configs, strict=True))
    return new_settings(question, configs, first.seed, auto=method == "auto", fields=fields), prices


def _blocks(design: Design, blocks: bool | int | None, goal: Goal, outcome: Outcome) -> bool | int:
    if not isinstance(design, Rounds):
        return blocks_of(design) if blocks is None else blocks
    if blocks is False or outcome.quantile is None:
        raise InputError(f"The runs were timed in rounds, which a copy keeps. {design.without_evidence}")
    return rounds_for(outcome.quantile, compares=goal.claims != ONE_ARM)  # type: ignore[return-value]


def _items(design: Design, generalize: bool | None) -> Items | None:
    if not isinstance(design, Items):
        return item_set(None, generalize=generalize).design
    if generalize in (None, design.generalize):
        return design
    if design.is_weighted or design.history:
        cause = "weights" if design.is_weighted else "cached scores"
        raise InputError(f"With {cause}, the items' order and its proof depend on {setting('generalize')}. Keep it.")
    bare = design.ids and item_set({id_: id_ for id_ in design.ids}, generalize=None).design
    if generalize and design.digest not in (None, bare and bare.digest):
        raise InputError(f"The items are not stored, so nothing shows that they differ. Keep {setting('generalize')}.")
    return replace(design, generalize=bool(generalize))


def _check_columns(old: Question, new: Question) -> None:
    for name in (name for name in new.columns if name not in old.columns):
        raise InputError(f"The results have no {quote(name)}, so a copy cannot ask about it. Leave it out.")
