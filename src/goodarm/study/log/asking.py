"""Opening trials: new ones, and those that the log holds."""

from collections.abc import Sequence

import numpy as np

from goodarm.core.answers import WAIT
from goodarm.core.groups import NO_STRATUM
from goodarm.study.engine import Engine
from goodarm.study.gaps import refills
from goodarm.study.log.events import Ask, Asked
from goodarm.study.log.state import StudyState

_REPLICATES = 6  # the most pending trials of an arm whose verdict waits for replicates


def ask(state: StudyState, request: Ask) -> Asked | None:
    """Choose and open new trials. That comes to nothing if the method must wait."""
    ledger, engine = state.ledger, state.engine
    arms, strata = _choose(state, engine, request.most)
    if not arms:
        return None
    if state.question.design.blocked:
        arms = np.random.default_rng([state.seed, ledger.batches]).permutation(arms).tolist()
        state.has_diverged |= bool(state.retired) or len(arms) < request.most  # `reopen` will not choose them alike
    first = len(ledger.arms) + 1
    _open(state, arms, strata, request.worker)
    shared = None if strata[0] == NO_STRATUM else tuple(strata)
    rng, sheet = engine.rng_state, request.sheet or None
    return Asked(first, tuple(arms), rng, request.worker, shared, sheet, request.key, request.wanted)


def _choose(state: StudyState, engine: Engine, most: int) -> tuple[list[int], list[int]]:
    spending, limit = state.spending, state.question.max_cost
    arms: list[int] = []
    strata: list[int] = []
    due = refills(engine, state.ledger)
    for _ in range(most):
        if (limit is not None and not spending.allows(limit)) or (arm := engine.choose(arms, most)) == WAIT:
            break
        if len(arms) < len(due):
            arm = due[len(arms)]
        elif state.watch.replicated is not None and state.ledger.pending_count + len(arms) < _REPLICATES:
            arm = state.watch.replicated
        strata.append(engine.open(arm, state.ledger.batches))
        if spending.is_known:
            spending.commit(arm, 1)
        arms.append(arm)
    return arms, strata


def reopen(state: StudyState, event: Asked) -> None:
    """Open trials that were chosen earlier."""
    engine, strata = state.engine, event.strata or (NO_STRATUM,) * len(event.arms)
    if not (state.question.design.blocked and not state.retired and _chooses_again(state, event.arms)):
        for arm, stratum in zip(event.arms, strata, strict=True):
            engine.reopen(arm, stratum)
            state.spending.commit(arm, 1)
    _open(state, event.arms, strata, event.worker)
    engine.rng_state = event.rng


def _chooses_again(state: StudyState, arms: Sequence[int]) -> bool:
    """Count a block's trials if the method chooses the same. They were shuffled, so the log has not their order."""
    chosen, _ = _choose(state, state.engine, len(arms))
    if sorted(chosen) == sorted(arms):
        return True
    for arm in chosen:
        state.engine.withdraw(arm, NO_STRATUM, failed=False)
        state.spending.commit(arm, -1)
    return False


def _open(state: StudyState, arms: Sequence[int], strata: Sequence[int], worker: str | None) -> None:
    ledger = state.ledger
    is_batch = worker is None or state.question.design.blocked  # a runner's jobs only start together
    for place, arm in enumerate(arms):
        row = ledger.open(arm, strata[place], joins=is_batch and place > 0)
        if worker is not None:
            state.workers[row] = worker
    ledger.batches += 1
