"""What a table's units make of its question, and what its verdict then speaks of."""

import re
from collections.abc import Sequence
from typing import Any

from goodarm.designs import Design
from goodarm.errors import InputError
from goodarm.goals import Goal
from goodarm.goals.base import ONE_ARM
from goodarm.goals.guards import Guard
from goodarm.outcomes import Bounded, Outcome
from goodarm.tables import Observations
from goodarm.wording import quote, setting

# A column's name that reads as a noun: a word, which may be followed by "id" or the like.
_NOUN = re.compile(r"([a-z]{3,20}?)(?:[ _.-](?:id|name|number|no))?")


def by_units(
    seen: Observations, goal: Goal, outcome: Outcome, guards: Sequence[Guard]
) -> tuple[Observations, dict[str, Any]]:
    """Return a table of units as it is to be weighed, and the settings that this changes.

    Units that meet several arms are items if results are bounded. Else they are blocks with one result of each arm,
    so that what an arm's effect varies between them counts as noise.
    """
    changed: dict[str, Any] = {}
    if outcome.is_binary and not outcome.accepts(seen.values).all():
        changed["outcome"] = Bounded(0, 1, covariate=outcome.covariate)
        seen = seen._replace(notes=[*seen.notes, "A unit's result is its share of passes, from 0 to 1."])
    changed["guards"] = {
        name: (asked, kind if kind.accepts(seen.columns[name]).all() else Bounded(0, 1)) for name, asked, kind in guards
    }
    if seen.items is None:
        return seen, changed
    if outcome.columns and goal.claims != ONE_ARM:
        raise InputError(
            f"In {seen.place} each unit meets several arms, and paired arms have no proof that reads "
            f"{quote(next(iter(seen.columns)))}. Leave that out."
        )
    if outcome.is_bounded:
        return seen._replace(blocks=None), changed | {"blocks": False}
    if outcome.pooled:
        return seen._replace(items=None, blocks=seen.items.numbers), changed | {"blocks": True}
    if all(
        each.claims == ONE_ARM for each in (goal, *(guard.goal for guard in guards))
    ):  # each claim rests on one arm's results, which are independent
        return seen._replace(items=None, blocks=None), changed | {"blocks": False}
    raise InputError(
        f"In {seen.place} each unit meets several arms, so they are paired. That has a proof with "
        f"{setting('pooled', True)}, or with {setting('bounded', ...)}. If each arm "
        f"numbers its own units, add the column of arms to {setting('unit_column')}."
    )


def scope_of(seen: Observations, design: Design) -> str | None:
    """Word what a verdict holds for, by the columns that name the units or the blocks."""
    units = seen.units
    is_paired = units is not None and len(units.ids) < len(seen.arms)
    if is_paired and (design.blocked or getattr(design, "generalize", True)):
        noun = _noun(seen.key_columns)
        return f" for a typical {noun or _quoted(seen.key_columns)}{getattr(design, 'weighting', '')}"
    if not (design.cancels_levels and seen.block_columns and seen.blocks is not None and seen.blocks.any()):
        return None
    if (noun := _noun(seen.block_columns)) is None:
        return f" at these values of {_quoted(seen.block_columns)}"
    plural = re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(ch|sh|x|ss)$", r"\1e", noun))
    return f" at these {plural}{'s' * (not plural.endswith('s'))}"


def _noun(columns: list[str]) -> str | None:
    found = _NOUN.fullmatch(columns[0].lower()) if len(columns) == 1 else None
    return found[1] if found else None


def _quoted(columns: list[str]) -> str:
    return " and ".join(map(quote, columns))
