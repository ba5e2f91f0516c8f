"""How to split the next traffic among the arms. Shares steer only: no verdict rests on them."""

from typing import NamedTuple

import numpy as np

from goodarm import checks
from goodarm.core.arrays import Floats
from goodarm.core.standing import shared_variance
from goodarm.errors import InputError
from goodarm.goals.base import ONE_ARM
from goodarm.premises.counts import ANY
from goodarm.results import Result
from goodarm.study.log.state import StudyState
from goodarm.study.summary import summarise
from goodarm.wording import action, counted, plain, setting

_NEEDS_ANY = (
    "Recorded counts are checked against a fixed split, so traffic that follows these shares would get no verdict. "
    f"Say that the split is free {action('declare')}: {setting('split', ANY)}."
)
_NEEDS_BLOCKS = (
    "If results drift while the shares change, an arm gets the credit for the days on which it had the traffic. "
    f"Unless they hold still, keep one split throughout, or record each day in a study with {setting('blocks', True)}."
)


class TrafficShares(NamedTuple):
    """Each arm's share, and what must hold for traffic that follows them to give a verdict."""

    shares: dict[str, float]
    notes: list[str]


def traffic_shares(state: StudyState, floor: object) -> TrafficShares:
    """Give the floor to each arm that is neither retired nor ruled out, and the rest to those that need it most."""
    least, question = checks.positive(floor, setting("floor")), state.question
    if question.design.has_items:
        raise InputError(f"A study with items chooses the item of each trial too. Get its trials {action('ask')}.")
    result = summarise(state)
    closed = {*result.bad, *result.retired}
    if not (names := [name for name in state.names if name not in closed]):
        raise InputError("Every arm is ruled out, so none should get traffic. Add an arm, or start a new study.")
    if least * len(names) > 1 + 1e-12:
        most = float(f"{1 / len(names):.2g}")
        most = most if most * len(names) <= 1 else float(f"{0.95 / len(names):.2g}")
        raise InputError(
            f"A floor of {plain(least)} for {counted(len(names), 'arm')} is more than all the traffic. "
            f"Give a smaller share, such as {setting('floor', most)}."
        )
    weights = _weights(state, result, names)
    split = least + max(0.0, 1 - least * len(names)) * weights / weights.sum()
    compares = question.goal.claims != ONE_ARM or question.control_name is not None
    notes = [_NEEDS_ANY] * (state.split != ANY and (compares or state.split is not None))
    notes += [_NEEDS_BLOCKS] * (compares and not question.design.blocked)
    return TrafficShares(dict.fromkeys(state.names, 0.0) | dict(zip(names, split.tolist(), strict=True)), notes)


def _weights(state: StudyState, result: Result, names: list[str]) -> Floats:
    """Weigh the arms by how near the lead they are. The one that all are compared with gets Dunnett's square root."""
    goal, engine = state.question.goal, state.engine
    is_control, is_good = np.array([name == state.question.control_name for name in names]), np.isin(names, result.good)
    if result.verdict != "undecided":
        return (is_good if result.good else is_control).astype(np.float64)
    tally, slots = engine.evidence.steering, np.array([engine.slots[state.numbers[name]] for name in names])
    is_open = ~is_control & ~is_good
    if result.withheld or not tally.results[slots].all() or not is_open.any():
        return np.ones(len(names))
    weights, shared = 1.0 * is_open, is_control
    if not (goal.label_all or goal.cheapest or state.question.guards or goal.wanted > 1 or len(names) == 1):
        means, noise = tally.means[slots], shared_variance(slots, engine.problem, tally) / tally.results[slots]
        leader = int(np.where(is_open, means, -np.inf).argmax())
        if goal.ranks:
            shared = np.arange(len(names)) == leader
        lags = np.where(is_open & ~shared, (means[leader] - means) ** 2 / (noise[leader] + noise), np.inf)
        weights = np.exp((lags.min() - lags) / 2)
    return np.where(shared, np.linalg.norm(weights), weights)
