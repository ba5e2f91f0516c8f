"""A study keeps a file's days as batches, and no other column. So the others are checked while the file is at hand."""

import math
from collections.abc import Sequence

import numpy as np

from goodarm.core.arrays import Ints
from goodarm.core.groups import NO_STRATUM
from goodarm.core.records import SD, Records
from goodarm.errors import ChoiceError
from goodarm.premises.sample import Sample
from goodarm.study.log.state import StudyState
from goodarm.study.premises.review import CLEAR, of_the_clusters
from goodarm.study.premises.tables import groupings
from goodarm.tables import Observations
from goodarm.wording import action, quote


def check_groups(state: StudyState, seen: Observations, arms: Ints, new: Sequence[int]) -> None:
    """Refuse a file whose `new` results would bring a verdict that hangs on how a column's groups differ."""
    if state.is_over or seen.wide or not (state.is_watched and state.question.design.is_independent):
        return
    if not (found := [(groups, name) for name, _, groups in groupings(seen) if name not in seen.timing]):
        return
    sds = np.full(len(arms), math.nan) if seen.sds is None else seen.sds
    columns = seen.columns if seen.sds is None else seen.columns | {SD: sds}
    results, engine = (
        Records.of(arms, seen.values, seen.times, NO_STRATUM, columns).only(list(new)),
        state.engine.copy(),
    )
    engine.steer(results, asked=False)
    sample = Sample(state.names, arms, seen.values, seen.times, sds, np.zeros_like(arms), seen.columns)
    doubts = of_the_clusters(state.question, sample, engine.look(results), found)
    if names := [name for (_, name), doubt in zip(found, doubts, strict=True) if doubt.chance * len(found) < CLEAR]:
        raise ChoiceError(
            f"In {seen.place}, the results differ from one {quote(names[0])} to another by more than chance, and a "
            "verdict would hang on that. If those are batches, as plates or days are, record a file for each, or "
            f"weigh the table with {action('analyze')}.",
            {"They are no batches, as customers' regions are none": {"ignore": names}},
        )
