"""From a study's state to its `Result`."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Literal

import numpy as np

from goodarm.core.problem import BAD, GOOD, NO_ARM, UNDECIDED, WAIT, Floats
from goodarm.results import ArmResult, Details, Result
from goodarm.stopping.bounds import mean_bounds, proven_gap
from goodarm.study.cautions import Sample, cautions
from goodarm.study.engine import Engine
from goodarm.study.history import History
from goodarm.study.ledger import DROPPED, FAILED
from goodarm.study.state import State

_MOST_NEXT = 5
_ASKS_AHEAD = 20


def summarise(state: State, *, ordered: bool = True, notes: Sequence[str] = (), missing: int = 0) -> Result:
    """Return what is known now. The slow parts work on a copy, when they are first read.

    Args:
        state: The study.
        ordered: Whether the order of its results is their order in time.
        notes: Cautions to put before the study's own.
        missing: How many missing values were left out of its data.
    """
    engine, names, verdict, ledger = state.engine.copy(), list(state.names), state.verdict, state.ledger
    guess = verdict
    if verdict == UNDECIDED:
        heard = engine.steering.results.any()
        guess = (
            engine.arm_of(engine.method.recommend(engine.method_state, engine.problem, engine.steering))
            if heard
            else NO_ARM
        )
    word: Literal["found", "none", "undecided"] = (
        "found" if verdict >= 0 else "none" if verdict == NO_ARM else "undecided"
    )
    good, bad = (np.sort(engine.problem.positions[engine.proof.labels == label]).tolist() for label in (GOOD, BAD))
    trials, failed = int(engine.steering.results.sum()), ledger.trials_with[FAILED] + ledger.trials_with[DROPPED]
    return Result(
        verdict=word,
        proven=verdict != UNDECIDED and engine.parts.proven,
        arm=names[verdict] if verdict >= 0 else None,
        best_guess=names[guess] if guess >= 0 else None,
        good=[names[arm] for arm in ([verdict] if engine.problem.near_best and verdict >= 0 else good)],
        bad=[names[arm] for arm in bad],
        trials=trials,
        pending=ledger.pending_count,
        waiting=trials - int(engine.proof.total[0]),
        failed=failed,
        blocking=[row + 1 for row in ledger.blocking()],
        missing=missing,
        _ordered=ordered,
        _seed=state.seed,
        _replay=History(state).traces if ordered else None,
        _question=state.question,
        _work_out=partial(_details, engine, names, verdict, guess, failed, Sample.of(state), (*notes, *state.cautions)),
    )


def _details(
    engine: Engine, names: list[str], verdict: int, guess: int, failed: int, sample: Sample | None, notes: Sequence[str]
) -> Details:
    problem, priors = engine.problem, engine.question.priors
    lows, highs = mean_bounds(engine.parts.lows, problem, priors, engine.proof)
    gap, contradicted = math.inf, _contradicted(engine, verdict, lows, highs)
    if problem.near_best and guess >= 0:
        gap = proven_gap(engine.parts.gauge, problem, priors, engine.proof, engine.slots[guess], highs)
        if verdict >= 0 and engine.parts.proven and not contradicted:
            gap = min(gap, problem.tolerance)
    return Details(
        arms=_arm_results(engine, names, *_with_labels(engine, lows, highs)),
        gap=gap * problem.unit if math.isfinite(gap) else None,
        contradicted=contradicted,
        notes=[*notes, *cautions(engine, names, failed, sample)],
        next=[names[arm] for arm in _next_arms(engine.copy())] if verdict == UNDECIDED else [],
    )


def _with_labels(engine: Engine, lows: Floats, highs: Floats) -> tuple[Floats, Floats]:
    """Tighten bounds to what a label proved at an earlier look, which the same evidence still guarantees."""
    if not engine.parts.proven:
        return lows, highs
    labels, threshold = engine.proof.labels, engine.problem.threshold
    accepted = threshold - engine.problem.tolerance
    return (
        np.where((labels == GOOD) & (highs >= accepted), np.maximum(lows, accepted), lows),
        np.where((labels == BAD) & (lows <= threshold), np.minimum(highs, threshold), highs),
    )


def _arm_results(engine: Engine, names: list[str], lows: Floats, highs: Floats) -> list[ArmResult]:
    scale, tally = engine.scale, engine.steering

    def column(values: Floats) -> list[float | None]:
        unscaled = (scale.origin + scale.unit * values[engine.slots]).tolist()
        return [value if math.isfinite(value) else None for value in unscaled]

    if scale.unit < 0:
        lows, highs = highs, lows
    means = column(np.where(tally.results > 0, tally.means, math.nan))
    return list(map(ArmResult, names, tally.results[engine.slots].tolist(), means, column(lows), column(highs)))


def _contradicted(engine: Engine, verdict: int, lows: Floats, highs: Floats) -> bool:
    problem, labels = engine.problem, engine.proof.labels
    if problem.near_best:
        return verdict >= 0 and _outdone(engine, engine.slots[verdict], lows, highs)
    wrong = np.where(labels == GOOD, highs < problem.threshold - problem.tolerance, lows > problem.threshold)
    return bool(wrong.any() if problem.label_all or verdict < 0 else wrong[engine.slots[verdict]])


def _outdone(engine: Engine, slot: int, lows: Floats, highs: Floats) -> bool:
    """Say whether an arm is now shown to be better than this one by more than the tolerance."""
    problem, tally, rule = engine.problem, engine.proof, engine.parts.gauge
    state = rule.start(problem, engine.question.priors)
    ahead = np.flatnonzero(tally.means > tally.means[slot] + problem.tolerance).tolist()
    by_bounds = bool(lows.max() > highs[slot] + problem.tolerance)
    return by_bounds or any(rule.test(state, problem, tally, other, slot, -problem.tolerance) for other in ahead)


def _next_arms(engine: Engine) -> list[int]:
    """Return the first few arms that a batch would hold."""
    arms: dict[int, None] = {}
    for _ in range(_ASKS_AHEAD):
        if len(arms) == _MOST_NEXT or (arm := engine.choose()) == WAIT:
            break
        arms[arm] = None
        engine.count(arm)
    return list(arms)
