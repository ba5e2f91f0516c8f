"""EB-TC (Jourdan, Degenne and Kaufmann): the empirical best arm against its closest challenger."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from goodarm import checks
from goodarm.core.answers import CROWDED
from goodarm.core.arrays import Floats
from goodarm.core.pairs import Pairs, grown, is_crowded, new_pairs, place_of
from goodarm.core.problem import Problem
from goodarm.core.scans import At, Each, argmax, smaller
from goodarm.core.standing import TINY, sample_variance, variance
from goodarm.core.tally import Tally
from goodarm.errors import InputError
from goodarm.goals.base import NEAR_BEST
from goodarm.methods.base import Method
from goodarm.wording import quote

# With a tolerance of 0, the slack is this share of the leader's spread.
SLACK_IN_SPREADS = 0.1


class _State(NamedTuple):
    slack: float  # ε₀, or 0 to take it from the leader's spread
    beta: float  # 0 for IDS
    estimated: bool
    noise: Floats  # the variance of each arm's mean
    steepness: Floats  # how an estimate of it grows with the distance to be proven
    ceiling: Floats  # what that can never exceed
    credits: Pairs  # the paper's T − Q − P: how many trials each challenger is owed against each leader


def steepness(problem: Problem, room: float, count: int) -> float:
    """Return what a unit of distance (squared, for an unknown spread) adds to the variance of a mean.

    Evidence about a bounded outcome grows no faster than distance/room a trial, however small the variance, where
    `room` is what lies between the mean and the end of the range that could surprise. This is Bernstein's term.
    """
    return (0.5 * min(abs(room), 1.0) if problem.bounded else 1.0) / count


def estimate_noise(state: Any, problem: Problem, tally: Tally, arm: int) -> None:
    """Bring an arm's noise, steepness and ceiling up to date."""
    count = max(1, tally.counts[arm])
    if not state.estimated:
        state.noise[arm] = problem.sigmas[arm] * problem.sigmas[arm] / count
        return
    # For a bounded outcome, the ¼/N keeps a few equal results from passing for certainty.
    state.noise[arm] = (sample_variance(arm, tally) + (0.25 / count if problem.bounded else TINY)) / count
    state.steepness[arm] = steepness(problem, 1 - tally.means[arm], count)
    state.ceiling[arm] = 0.25 / count if problem.bounded else math.inf


def _closeness(at: At, means: Floats, noise: Floats, target: float, leader_noise: float) -> Each:
    distance = target - means[at]
    return -distance * distance / (leader_noise + noise[at])


def _noises(at: At, state: _State, reach: Each, leader: tuple[float, float, float]) -> tuple[Each, Each]:
    """Return the estimated variances of the leader's mean and an arm's."""
    noise, steepness, ceiling = leader
    own = smaller(state.noise[at] + state.steepness[at] * reach, state.ceiling[at])
    return smaller(noise + steepness * reach, ceiling), own


def _estimated_closeness(
    at: At, state: _State, means: Floats, target: float, bounded: bool, leader: tuple[float, float, float]
) -> Each:
    distance = target - means[at]
    square = distance * distance
    leader_noise, noise = _noises(at, state, distance if bounded else square, leader)
    return -square / (leader_noise + noise)


def _challenge(state: _State, problem: Problem, tally: Tally, leader: int) -> tuple[int, float]:
    """Return the challenger, and the leader's share of their trials under IDS."""
    slack = state.slack or SLACK_IN_SPREADS * math.sqrt(variance(leader, problem, tally, 0.0))
    target, leader_noise = tally.means[leader] + slack, state.noise[leader]
    if state.estimated:
        terms = leader_noise, steepness(problem, tally.means[leader], tally.counts[leader]), state.ceiling[leader]
        arguments = state, tally.means, target, problem.bounded, terms
        challenger = argmax(_estimated_closeness, problem.arms, leader, arguments)
        distance = target - tally.means[challenger]
        leader_noise, noise = _noises(challenger, state, distance if problem.bounded else distance * distance, terms)
    else:
        challenger = argmax(_closeness, problem.arms, leader, (tally.means, state.noise, target, leader_noise))
        noise = state.noise[challenger]
    return challenger, leader_noise / (leader_noise + noise)


@dataclass(frozen=True, kw_only=True)
class EbTc(Method):
    """Share trials between the leader and the arm that is hardest to tell from it.

    Args:
        slack: ε₀, in the outcome's units. By default the goal's tolerance, or a tenth of the spread if that is 0.
        beta: The leader's share of the trials. By default it adapts (IDS).
        spread: "stated" takes half the range as a bounded outcome's spread, as the paper does; "own" estimates each
            arm's. An unknown spread is always estimated.

    Paper: Jourdan, Degenne and Kaufmann (2023), *An ε-Best-Arm Identification Algorithm for Fixed-Confidence and
    Beyond*.

    >>> import goodarm as ga
    >>> settings = {"goal": ga.NearBest(0.1), "outcome": ga.Binary(), "seed": 0}
    >>> method = ga.methods.EbTc(beta=0.5)
    >>> result = ga.find(lambda trial: trial.arm == "b", ["a", "b", "c"], method=method, **settings)
    >>> result.arm, [arm.trials for arm in result.arms]
    ('b', [5, 5, 4])
    """

    slack: float | None = None
    beta: float | None = None
    spread: str = "stated"

    name = "eb-tc"
    goals = (NEAR_BEST,)
    draws = False
    guarantee = "For a stated σ: the fewest trials as δ → 0 with IDS, and an anytime error bound with beta=0.5."

    def __post_init__(self) -> None:
        if self.slack is not None:
            object.__setattr__(self, "slack", checks.positive(self.slack, "slack"))
        if self.beta is not None and not 0 < checks.number(self.beta, "beta") < 1:
            raise InputError(f"beta is {quote(self.beta)}. Give a share between 0 and 1, or leave it out for IDS.")
        checks.one_of(self.spread, "spread", ("stated", "own"))

    def start(self, problem: Problem) -> _State:
        return _State(
            slack=self.slack / problem.unit if self.slack else problem.tolerance,
            beta=float(self.beta or 0),
            estimated=not problem.spread_known or (problem.bounded and self.spread == "own"),
            noise=np.ones(problem.arms),
            steepness=np.ones(problem.arms),
            ceiling=np.ones(problem.arms),
            credits=new_pairs(min(problem.arms, 8) * problem.arms),
        )

    def grow(self, state: _State) -> _State:
        return state._replace(credits=grown(state.credits))

    @staticmethod
    def choose(state: _State, problem: Problem, tally: Tally, rng: np.random.Generator) -> int:
        if is_crowded(state.credits):
            return CROWDED
        leader = int(tally.leader[0])
        challenger, share = _challenge(state, problem, tally, leader)
        pair = place_of(state.credits, leader, challenger)
        credit = state.credits.values[pair] + (1 - (state.beta or share))
        state.credits.values[pair] = credit - 1 if credit >= 0 else credit
        return challenger if credit >= 0 else leader

    observe = staticmethod(estimate_noise)
