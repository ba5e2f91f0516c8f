"""A finished table of items: how much each counts, and what a verdict leaves open of other items and empty cells."""

import hashlib
from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np

from goodarm.core.answers import GOOD
from goodarm.core.arrays import Ints
from goodarm.designs.items import ItemTable
from goodarm.designs.weights import by_number, by_subject, listed
from goodarm.errors import InputError
from goodarm.outcomes import Outcome
from goodarm.study.log.state import StudyState
from goodarm.study.premises.tables import is_export
from goodarm.tables import Observations
from goodarm.tables.blanks import value_of_blanks
from goodarm.tables.items import ItemNumbers
from goodarm.tables.weights import of_items
from goodarm.wording import counted, plain, quote, setting


def item_table(seen: Observations, weights: object, *, macro: bool, generalize: bool) -> tuple[Observations, ItemTable]:
    """Return the results on the items that count, and their design."""
    assert seen.items is not None
    ids, numbers = seen.items
    if seen.weights is not None:
        weighed = (by_subject if macro else by_number)(of_items(seen.weights, ids), ids)
    elif weights is None:
        return seen, ItemTable(len(ids), generalize=generalize)
    elif isinstance(weights, Mapping):
        weighed = by_number(listed(weights, len(ids), None, ids), ids)
    else:
        mend = f"Give a mapping from the items' ids, or {setting('weight_column')}."
        raise InputError(f"A table's items have no order for weights to follow. {mend}")
    if weightless := int((~weighed.kept).sum()):
        rows = weighed.kept[numbers]
        numbers = (np.cumsum(weighed.kept) - 1)[numbers[rows]]
        seen = seen._replace(
            **{name: getattr(seen, name)[rows] for name in ("arms", "values", "times", "rows")},
            columns={name: cells[rows] for name, cells in seen.columns.items()},
            items=ItemNumbers(list(compress(ids, weighed.kept)), numbers),
            notes=[*seen.notes, f"Left out {counted(weightless, 'item')} of weight 0."],
        )
    # The proof needs the classes in a random order. With one order for all tables, a benchmark's could be unlucky.
    ranks = np.unique(seen.values, return_inverse=True)[1][np.lexsort((seen.values, numbers))]
    salt = weighed.weights and int(hashlib.sha256(ranks.astype("<i8").tobytes()).hexdigest()[:16], 16)
    fields = {"weights": weighed.weights, "subjects": weighed.subjects}
    return seen, ItemTable(len(ids) - weightless, generalize=generalize, salt=salt or None, **fields)  # type: ignore[arg-type]


def on_other_items(exact: StudyState, general: StudyState) -> str:
    """Say whether an exact verdict is also proven of the population that the items were drawn from."""
    engine = general.engine
    proven = {*general.answer.arms, *engine.problem.positions[engine.labels == GOOD].tolist()}
    is_ranked = exact.question.goal.ranks or exact.question.goal.cheapest
    holds = general.answer.status == exact.answer.status and proven >= set(exact.answer.arms)
    if is_ranked:
        holds &= set(general.answer.arms) == set(exact.answer.arms)
    if holds:
        return "The verdict would also hold on other items like these, if they are a random sample."
    return "The verdict is exact for these scores. It is not proven for other items, or for another run."


def with_absent_items(seen: Observations, blanks: object, outcome: Outcome) -> Observations:
    """Take each item that an arm lacks for a blank, whether its row is empty or absent. Give it any stated value."""
    assert seen.items is not None
    lacking = len(seen.items.ids) - np.bincount(seen.arms, minlength=len(seen.names))
    if blanks is None and not is_export(seen):
        return seen._replace(blanks=lacking)
    if (value := value_of_blanks(blanks, outcome)) is None or not lacking.any():
        return seen
    for name in seen.columns:
        cause = f"Some arms lack some items, and each result needs its {quote(name)}"
        raise InputError(f"{cause}. Fill those in, or give {setting('blanks', 'skip')}.")
    scores = np.full((len(seen.names), len(seen.items.ids)), value)
    scores[seen.arms, seen.items.numbers] = seen.values
    arms, numbers = np.indices(scores.shape).reshape(2, -1)
    return seen._replace(
        arms=arms,
        values=scores.ravel(),
        times=np.ones_like(arms),
        items=seen.items._replace(numbers=numbers),
        notes=[*seen.notes, f"Counted {counted(int(lacking.sum()), 'absent score')} as {plain(value)}."],
    )


def empty_cells(names: Sequence[str], arms: Ints, items: int, *, generalize: bool, is_decided: bool) -> list[str]:
    """Say what was made of the arms' missing scores, if there are any."""
    lacking = items - np.bincount(arms, minlength=len(names))
    if not lacking.any():
        return []
    most = f"{quote(names[int(lacking.argmax())])} has no score on {lacking.max():,} of the {counted(items, 'item')}"
    if others := int(np.count_nonzero(lacking)) - 1:
        most += f", and {counted(others, 'more arm')} on some"
    if generalize:
        return [f"{most}. That biases the answer, unless it is unrelated to what the scores would have been."]
    if is_decided:
        return [f"{most}. The verdict holds whatever those scores would have been."]
    return [
        f"{most}, and the verdict depends on those scores. Run what is missing. Or, if the gaps are unrelated to "
        f"the scores, leave out {setting('generalize', False)}, and arms are compared on the items that they share."
    ]
